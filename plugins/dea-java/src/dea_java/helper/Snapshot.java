package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/**
 * Copies what some variables reach, level by level and within limits, in the form that dea's {@code read_snapshot}
 * takes.
 */
final class Snapshot {
    private static final int MAX_OBJECTS = 300;
    private static final int MAX_PARTS = 1000;
    private static final int MAX_PARTS_IN_ALL = 3000;
    /** Of arrays of primitives, which are read in one round trip each. */
    private static final int MAX_ELEMENTS = 200_000;
    /** A longer text is compared by its hash. */
    private static final int MAX_TEXT = 2000;
    /** In the path of a part, this stands for the path of what holds it. */
    private static final String HOLDER = "\0";

    private record Unopened(ObjectReference object, Shape shape, Json copy) {}

    private final Values values;
    private final List<Json> copies = new ArrayList<>();
    private final Map<Value, Integer> indices = new HashMap<>();
    /** What is still to be opened of the variable whose turn it is. */
    private Deque<Unopened> unopened = new ArrayDeque<>();

    private final Set<Value> roots = new HashSet<>();
    private int partsLeft = MAX_PARTS_IN_ALL;
    private int elementsLeft = MAX_ELEMENTS;

    Snapshot(Values values) {
        this.values = values;
    }

    /** The variables take turns, so that one large value cannot use up the limits. */
    Json of(Map<String, Value> variables) {
        roots.addAll(variables.values());
        List<Object> names = refer(variables);
        Deque<Deque<Unopened>> turns = new ArrayDeque<>();
        for (Unopened root : unopened) turns.add(new ArrayDeque<>(List.of(root)));
        for (int opened = 0; !turns.isEmpty(); opened++) {
            unopened = turns.remove();
            if (opened < MAX_OBJECTS && partsLeft > 0) open(unopened.remove());
            else leaveClosed(unopened.remove());
            if (!unopened.isEmpty()) turns.add(unopened);
        }
        return Json.of("names", names).with("copies", copies);
    }

    private void leaveClosed(Unopened it) {
        int width = roots.contains(it.object) ? Values.PREVIEW_WIDTH : 0;
        it.copy.with("partial", true).with("value", values.describe(it.object, it.shape, width));
    }

    private List<Object> refer(Map<String, Value> byPath) {
        List<Object> references = new ArrayList<>();
        byPath.forEach((path, value) ->
                references.add(List.of(path, indices.containsKey(value) ? indices.get(value) : refer(value))));
        return references;
    }

    /** Returns a short constant itself, and for anything else the index of its copy. */
    private Object refer(Value value) {
        Shape shape = values.shapeOf(value);
        if (shape.isText() && shape.kind() != Shape.Kind.HANDLE && shape.text().length() <= MAX_TEXT) {
            return Arrays.asList(shape.text(), Values.typeOf(value), shape.length() < 0 ? null : shape.length());
        }
        ObjectReference object = (ObjectReference) value;
        Json copy = Json.of("identity", values.heap.numberOf(object));
        if (shape.isText())
            copy.with("value", values.describe(value, shape, Values.PREVIEW_WIDTH))
                    .with("stamp", hash(shape.text()));
        else unopened.add(new Unopened(object, shape, copy));
        indices.put(value, copies.size());
        copies.add(copy);
        return copies.size() - 1;
    }

    private void open(Unopened it) {
        int read;
        if (it.object instanceof ArrayReference array && Values.isPrimitiveArray(array)) {
            List<Value> elements = Heap.elements(array, 0, elementsLeft);
            StringJoiner texts = new StringJoiner("\t");
            for (Value element : elements) texts.add(Scalars.spell((PrimitiveValue) element));
            it.copy.with("elements", List.of(((ArrayType) array.type()).componentTypeName(), texts.toString()));
            elementsLeft -= read = elements.size();
        } else {
            Map<String, Value> parts = values.partsByPath(HOLDER, it.shape, 0, Math.min(MAX_PARTS, partsLeft));
            it.copy.with("parts", refer(parts));
            partsLeft -= read = parts.size();
        }
        it.copy
                .with("partial", read < it.shape.length())
                .with("value", values.describe(it.object, it.shape, Values.PREVIEW_WIDTH));
    }

    /** FNV-1a. {@link String#hashCode} is the same for texts as close as "Aa" and "BB". */
    private static String hash(String text) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < text.length(); i++) hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
        return Long.toHexString(hash);
    }
}
