package dea.helper;

import com.sun.jdi.*;
import dea.helper.Shape.Kind;
import dea.helper.Shape.Part;
import java.util.*;

/** Describes values to dea: their shapes, their previews, and their parts with the paths that lead to them. */
final class Values {
    static final int PREVIEW_WIDTH = 120;
    private static final int MAX_KEY = 60;
    private static final int MAX_SUMMARISED = 10_000;
    private static final int MAX_SUMMARISED_PRIMITIVES = 1_000_000;
    private static final List<String> HANDLES = List.of(
            "java.lang.AutoCloseable",
            "java.lang.Thread",
            "java.lang.ThreadGroup",
            "java.lang.ClassLoader",
            "java.lang.Module",
            "java.lang.Process",
            "java.lang.reflect.Member",
            "java.lang.ref.Reference",
            "java.util.concurrent.Executor",
            "java.util.concurrent.locks.Lock",
            "java.util.logging.Logger");

    private record Handle(String path, Value value) {}

    final Heap heap;
    private final Scalars scalars;
    private final Containers containers;
    private final Map<ReferenceType, Boolean> isHandle = new HashMap<>();
    private final List<Handle> handles = new ArrayList<>();

    Values(Heap heap) {
        this.heap = heap;
        scalars = new Scalars(heap);
        containers = new Containers(heap);
    }

    void dropHandles() {
        handles.clear();
    }

    Shape shapeOf(Value value) {
        if (value instanceof PrimitiveValue primitive) return Shape.constant(Scalars.spell(primitive));
        if (!(value instanceof ObjectReference object)) return Shape.constant(value == null ? "null" : "void");
        if (object instanceof ClassObjectReference type)
            return Shape.constant(Types.simpleName(type.reflectedType().name()) + ".class");
        Shape shape = scalars.shapeOf(object);
        if (shape != null) return shape;
        shape = containers.shapeOf(object);
        return shape == null ? byFields(object) : withOwnFields(shape, object);
    }

    /** Says whether two values are one object, or constants that read alike. */
    boolean areSame(Value one, Value other) {
        if (Objects.equals(one, other)) return true;
        Shape shape = shapeOf(one);
        return shape.kind() == Kind.CONSTANT
                && typeOf(one).equals(typeOf(other))
                && shape.text().equals(shapeOf(other).text());
    }

    static String typeOf(Value value) {
        return value == null ? "" : Types.simpleName(value.type().name());
    }

    Json preview(Value value) {
        return describe(value, shapeOf(value), PREVIEW_WIDTH);
    }

    /** Returns dea's {@code Value}. */
    Json describe(Value value, Shape shape, int width) {
        Preview preview = new Preview(this, width).add(value, shape);
        return Json.of("text", preview.text())
                .with("type", typeOf(value))
                .with("length", shape.length() < 0 ? null : shape.length())
                .with("cut", preview.isCut() ? true : null)
                .with("record", shape.kind() == Kind.OBJECT || shape.kind() == Kind.HANDLE ? true : null);
    }

    /** Returns dea's {@code Variable}. */
    Json variable(String path, Value value, int width) {
        Shape shape = shapeOf(value);
        boolean hasParts = shape.parts() != null && shape.length() > 0;
        if (hasParts) handles.add(new Handle(path, value));
        return Json.of("path", path)
                .with("value", describe(value, shape, width))
                .with("handle", hasParts ? handles.size() : 0);
    }

    List<Json> variables(Map<String, Value> byPath) {
        List<Json> variables = new ArrayList<>();
        byPath.forEach((path, value) -> variables.add(variable(path, value, PREVIEW_WIDTH)));
        return variables;
    }

    List<Json> children(Json request) {
        Handle handle = handles.get(request.number("handle") - 1);
        String holder = Parser.parse(handle.path).canBeFollowed() ? handle.path : "(" + handle.path + ")";
        return variables(partsByPath(holder, shapeOf(handle.value), request.number("start"), request.number("count")));
    }

    /** Spells a value's first parts, for a summary. One that is more than a text is given as null. */
    List<String> texts(int handle) {
        Value value = handles.get(handle - 1).value;
        List<String> texts = new ArrayList<>();
        for (Part part : shapeOf(value).read(0, isPrimitiveArray(value) ? MAX_SUMMARISED_PRIMITIVES : MAX_SUMMARISED)) {
            Shape shape = shapeOf(part.value());
            texts.add(shape.isText() ? shape.text() : null);
        }
        return texts;
    }

    static boolean isPrimitiveArray(Value value) {
        return value instanceof ArrayReference && value.type().signature().length() == "[I".length();
    }

    /** Lists, sets and maps are indexed as arrays are, which {@link Evaluator} accepts. */
    Map<String, Value> partsByPath(String holder, Shape shape, int start, int count) {
        Map<String, Value> parts = new LinkedHashMap<>();
        for (Part part : shape.read(start, count)) {
            Value key = shape.kind() == Kind.MAP ? part.key() : part.value();
            String path = holder
                    + (part.name() != null
                            ? "." + part.name()
                            : "[" + (shape.kind() == Kind.LIST ? start + parts.size() : spellKey(key)) + "]");
            parts.put(
                    parts.containsKey(path) ? holder + "[@" + heap.numberOf((ObjectReference) key) + "]" : path,
                    part.value());
        }
        return parts;
    }

    /** Spells a key as a literal if it has a short one, and else by its number. */
    private String spellKey(Value key) {
        if (!(key instanceof ObjectReference object)) return "null";
        if (Scalars.isEnum(object)) {
            ClassType type = (ClassType) object.referenceType();
            return Types.simpleName((type.isEnum() ? type : type.superclass()).name()) + "."
                    + heap.text(object, "name");
        }
        String literal =
                switch (object.referenceType().name()) {
                    case "java.lang.String", "java.lang.Integer", "java.lang.Character", "java.lang.Boolean" ->
                        shapeOf(key).text();
                    case "java.lang.Long" -> shapeOf(key).text() + "L";
                    default -> null;
                };
        return literal != null && literal.length() <= MAX_KEY ? literal : "@" + heap.numberOf(object);
    }

    private Shape byFields(ObjectReference object) {
        ReferenceType type = object.referenceType();
        String name = Types.simpleName(type.name());
        if (isHandle.computeIfAbsent(type, Values::isHandle)) {
            return Shape.of(Kind.HANDLE, name + "@" + heap.numberOf(object), fields(object, false));
        }
        if (type.name().equals("java.util.Optional")) {
            return heap.get(object, "value") == null
                    ? Shape.constant("Optional.empty")
                    : Shape.of(Kind.OBJECT, name, fields(object, false));
        }
        List<Part> fields = fields(object, false);
        if (Types.isInstance(type, "java.lang.Throwable")) {
            fields = fields(object, true);
            if (heap.get(object, "cause") != null && !object.equals(heap.get(object, "cause")))
                fields.add(0, new Part("cause", null, heap.get(object, "cause")));
            fields.add(0, new Part("detailMessage", null, heap.get(object, "detailMessage")));
        }
        return fields.isEmpty()
                ? Shape.of(Kind.HANDLE, name + "@" + heap.numberOf(object), fields)
                : Shape.of(Kind.OBJECT, name, fields);
    }

    /** A class that extends one of the JDK's collections has its own fields after the contents. */
    private Shape withOwnFields(Shape contents, ObjectReference object) {
        List<Part> own = object instanceof ArrayReference || Subscriptions.isJdk(object.referenceType())
                ? List.of()
                : fields(object, true);
        if (own.isEmpty()) return contents;
        Shape fields = Shape.of(Kind.OBJECT, null, own);
        return new Shape(contents.kind(), null, contents.length() + own.size(), (start, count) -> {
            List<Part> parts = new ArrayList<>(contents.read(start, count));
            parts.addAll(fields.read(Math.max(0, start - contents.length()), count - parts.size()));
            return parts;
        });
    }

    /** A field that a subclass hides is named with its class: {@code Base$count}. */
    private List<Part> fields(ObjectReference object, boolean withoutJdks) {
        List<Part> parts = new ArrayList<>();
        List<Field> fields = heap.fieldsOf(object.referenceType());
        for (Field field : fields) {
            if (withoutJdks && Subscriptions.isJdk(field.declaringType())) continue;
            boolean isHidden = false;
            for (Field later : fields.subList(fields.indexOf(field) + 1, fields.size()))
                isHidden |= later.name().equals(field.name());
            parts.add(new Part(isHidden ? hiddenName(field) : field.name(), null, heap.get(object, field)));
        }
        return parts;
    }

    static String hiddenName(Field field) {
        return Types.simpleName(field.declaringType().name()) + "$" + field.name();
    }

    private static boolean isHandle(ReferenceType type) {
        if (Types.isInstance(type, "org.slf4j.Logger")) return true;
        return Subscriptions.isJdk(type) && HANDLES.stream().anyMatch(name -> Types.isInstance(type, name));
    }
}
