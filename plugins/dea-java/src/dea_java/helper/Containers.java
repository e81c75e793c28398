package dea.helper;

import com.sun.jdi.*;
import dea.helper.Shape.Kind;
import dea.helper.Shape.Part;
import java.util.*;
import java.util.function.*;

/** Reads arrays and the JDK's collections as their contents, from the private fields of Java 8 to 25. */
final class Containers {
    private static final int SLOTS_AT_ONCE = 512;

    /** Offers each part in turn, until one is declined. */
    private interface Walk {
        void each(Predicate<Part> wanted);
    }

    private final Heap heap;

    Containers(Heap heap) {
        this.heap = heap;
    }

    /** Returns null for an object of any other kind. */
    Shape shapeOf(ObjectReference object) {
        if (object == null) return null;
        if (object instanceof ArrayReference array) return slice(array, 0, array.length());
        for (ClassType type = (ClassType) object.referenceType(); type != null; type = type.superclass()) {
            Shape shape = type.name().startsWith("java.util.")
                    ? shapeAs(type.name().substring("java.util.".length()), object)
                    : null;
            if (shape != null) return shape;
        }
        return null;
    }

    private Shape shapeAs(String type, ObjectReference it) {
        return switch (type) {
            case "ArrayList" -> slice(heap.array(it, "elementData"), 0, heap.number(it, "size"));
            case "Vector" -> slice(heap.array(it, "elementData"), 0, heap.number(it, "elementCount"));
            case "PriorityQueue" -> slice(heap.array(it, "queue"), 0, heap.number(it, "size"));
            case "ArrayList$SubList" ->
                slice(
                        heap.array(heap.object(it, heap.get(it, "root") == null ? "this$0" : "root"), "elementData"),
                        heap.number(it, "offset"),
                        heap.number(it, "size"));
            case "Arrays$ArrayList" -> shapeOf(heap.object(it, "a"));
            case "ImmutableCollections$ListN" -> shapeOf(heap.object(it, "elements"));
            case "concurrent.CopyOnWriteArrayList" -> shapeOf(heap.object(it, "array"));
            case "ArrayDeque" -> deque(it);
            case "concurrent.ArrayBlockingQueue" ->
                ring(heap.array(it, "items"), heap.number(it, "takeIndex"), heap.number(it, "count"));
            case "LinkedList" -> chain(heap.object(it, "first"), heap.number(it, "size"));
            case "concurrent.LinkedBlockingQueue" ->
                chain(heap.object(heap.object(it, "head"), "next"), heap.number(heap.object(it, "count"), "value"));
            case "ImmutableCollections$List12" -> few(Kind.LIST, it);
            case "ImmutableCollections$Set12" -> few(Kind.SET, it);
            case "Collections$SingletonList" ->
                Shape.of(Kind.LIST, null, List.of(Part.element(heap.get(it, "element"))));
            case "Collections$SingletonSet" -> Shape.of(Kind.SET, null, List.of(Part.element(heap.get(it, "element"))));
            case "Collections$SingletonMap" -> Shape.of(Kind.MAP, null, List.of(entry(it, "k", "v")));
            case "ImmutableCollections$Map1" -> Shape.of(Kind.MAP, null, List.of(entry(it, "k0", "v0")));
            case "Collections$EmptyList" -> Shape.of(Kind.LIST, null, List.of());
            case "Collections$EmptySet" -> Shape.of(Kind.SET, null, List.of());
            case "Collections$EmptyMap" -> Shape.of(Kind.MAP, null, List.of());
            case "Collections$UnmodifiableCollection", "Collections$SynchronizedCollection" ->
                shapeOf(heap.object(it, "c"));
            case "Collections$UnmodifiableMap", "Collections$SynchronizedMap" -> shapeOf(heap.object(it, "m"));
            case "Properties" -> shapeOf(heap.object(it, "map"));
            case "HashSet", "concurrent.ConcurrentHashMap$KeySetView" ->
                view(Kind.SET, heap.object(it, "map"), Part::key);
            case "TreeSet", "Collections$SetFromMap" -> view(Kind.SET, heap.object(it, "m"), Part::key);
            case "HashMap$KeySet", "LinkedHashMap$LinkedKeySet" ->
                isReversed(it) ? null : view(Kind.SET, heap.object(it, "this$0"), Part::key);
            case "HashMap$Values", "LinkedHashMap$LinkedValues" ->
                isReversed(it) ? null : view(Kind.LIST, heap.object(it, "this$0"), Part::value);
            case "HashMap" -> buckets(it, heap.number(it, "size"), "value");
            case "Hashtable" -> buckets(it, heap.number(it, "count"), "value");
            case "concurrent.ConcurrentHashMap" ->
                heap.get(it, "nextTable") == null ? buckets(it, concurrentSize(it), "val") : null;
            case "LinkedHashMap" ->
                walked(
                        Kind.MAP,
                        heap.number(it, "size"),
                        wanted -> follow(
                                heap.object(it, "head"), "after", node -> wanted.test(entry(node, "key", "value"))));
            case "TreeMap" ->
                walked(Kind.MAP, heap.number(it, "size"), wanted -> inOrder(heap.object(it, "root"), wanted));
            case "ImmutableCollections$SetN" ->
                walked(
                        Kind.SET,
                        heap.number(it, "size"),
                        wanted -> slots(heap.array(it, "elements"), 1, slot -> wanted.test(Part.element(slot.get(0)))));
            case "ImmutableCollections$MapN" ->
                walked(
                        Kind.MAP,
                        heap.number(it, "size"),
                        wanted -> slots(
                                heap.array(it, "table"),
                                2,
                                slot -> wanted.test(new Part(null, slot.get(0), slot.get(1)))));
            case "EnumMap" -> enumMap(it);
            case "RegularEnumSet" -> enumSet(it);
            default -> null;
        };
    }

    private static Shape slice(ArrayReference array, int offset, int size) {
        return new Shape(Kind.LIST, null, size, (start, count) -> Heap.elements(array, offset + start, count).stream()
                .map(Part::element)
                .toList());
    }

    private Shape deque(ObjectReference deque) {
        ArrayReference array = heap.array(deque, "elements");
        int head = heap.number(deque, "head");
        return array == null
                ? null
                : ring(array, head, Math.floorMod(heap.number(deque, "tail") - head, array.length()));
    }

    private static Shape ring(ArrayReference array, int head, int size) {
        return new Shape(Kind.LIST, null, size, (start, count) -> {
            List<Value> values = new ArrayList<>(Heap.elements(array, (head + start) % array.length(), count));
            values.addAll(Heap.elements(array, 0, count - values.size()));
            return values.stream().map(Part::element).toList();
        });
    }

    private Shape chain(ObjectReference first, int size) {
        return walked(
                Kind.LIST,
                size,
                wanted -> follow(first, "next", node -> wanted.test(Part.element(heap.get(node, "item")))));
    }

    /** A missing second element is null, or a marker. */
    private Shape few(Kind kind, ObjectReference it) {
        Value second = heap.get(it, "e1");
        Part first = Part.element(heap.get(it, "e0"));
        ReferenceType holder = it.virtualMachine().classesByName("java.util.ImmutableCollections").stream()
                .findAny()
                .orElse(null);
        Field marker = holder == null || !holder.isPrepared() ? null : holder.fieldByName("EMPTY");
        boolean isSingle = second == null || (marker != null && second.equals(holder.getValue(marker)));
        return Shape.of(kind, null, isSingle ? List.of(first) : List.of(first, Part.element(second)));
    }

    private Shape view(Kind kind, ObjectReference map, Function<Part, Value> side) {
        Shape entries = shapeOf(map);
        return entries == null
                ? null
                : new Shape(kind, null, entries.length(), (start, count) -> entries.read(start, count).stream()
                        .map(side)
                        .map(Part::element)
                        .toList());
    }

    private boolean isReversed(ObjectReference view) {
        return heap.number(view, "reversed") != 0;
    }

    /** A ConcurrentHashMap keeps a crowded bucket's entries under a node of another kind, as its {@code first}. */
    private Shape buckets(ObjectReference map, int size, String valueField) {
        return walked(
                Kind.MAP,
                size,
                wanted -> slots(heap.array(map, "table"), 1, slot -> {
                    ObjectReference bucket = (ObjectReference) slot.get(0);
                    boolean isSpecial = valueField.equals("val") && heap.number(bucket, "hash") < 0;
                    return follow(
                            isSpecial ? heap.object(bucket, "first") : bucket,
                            "next",
                            node -> wanted.test(entry(node, "key", valueField)));
                }));
    }

    private int concurrentSize(ObjectReference map) {
        int size = heap.number(map, "baseCount");
        for (Value cell : Heap.elements(heap.array(map, "counterCells"), 0, Integer.MAX_VALUE))
            size += heap.number((ObjectReference) cell, "value");
        return Math.max(0, size);
    }

    private Shape enumMap(ObjectReference map) {
        List<Value> keys = Heap.elements(heap.array(map, "keyUniverse"), 0, Integer.MAX_VALUE);
        List<Value> values = Heap.elements(heap.array(map, "vals"), 0, Integer.MAX_VALUE);
        List<Part> entries = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            Value value = values.get(i);
            if (value != null)
                entries.add(
                        new Part(null, keys.get(i), value.type().name().equals("java.util.EnumMap$1") ? null : value));
        }
        return Shape.of(Kind.MAP, null, entries);
    }

    private Shape enumSet(ObjectReference set) {
        List<Value> universe = Heap.elements(heap.array(set, "universe"), 0, Long.SIZE);
        BitSet bits = BitSet.valueOf(new long[] {heap.wide(set, "elements")});
        return Shape.of(
                Kind.SET,
                null,
                bits.stream().mapToObj(universe::get).map(Part::element).toList());
    }

    private Part entry(ObjectReference node, String key, String value) {
        return new Part(null, heap.get(node, key), heap.get(node, value));
    }

    private boolean inOrder(ObjectReference node, Predicate<Part> wanted) {
        return node == null
                || (inOrder(heap.object(node, "left"), wanted)
                        && wanted.test(entry(node, "key", "value"))
                        && inOrder(heap.object(node, "right"), wanted));
    }

    private boolean follow(ObjectReference first, String link, Predicate<ObjectReference> wanted) {
        for (ObjectReference node = first; node != null; node = heap.object(node, link)) {
            if (!wanted.test(node)) return false;
        }
        return true;
    }

    /** Offers each slot of a hash table that is in use. A slot is {@code width} elements. */
    private static void slots(ArrayReference table, int width, Predicate<List<Value>> wanted) {
        for (int start = 0; table != null && start < table.length(); start += SLOTS_AT_ONCE) {
            List<Value> some = Heap.elements(table, start, SLOTS_AT_ONCE);
            for (int at = 0; at < some.size(); at += width) {
                if (some.get(at) != null && !wanted.test(some.subList(at, at + width))) return;
            }
        }
    }

    private static Shape walked(Kind kind, int size, Walk walk) {
        return new Shape(kind, null, size, (start, count) -> {
            List<Part> parts = new ArrayList<>();
            walk.each(part -> parts.add(part) && parts.size() < start + count);
            return parts.subList(Math.min(start, parts.size()), parts.size());
        });
    }
}
