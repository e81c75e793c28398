package dea.helper;

import com.sun.jdi.*;
import dea.helper.Shape.Kind;
import dea.helper.Shape.Part;
import java.util.*;

/** Spells a value with its parts, reading no more of them than fit a width. */
final class Preview {
    /** Each object costs a round trip or two, so even a value that is asked for whole is cut after this many. */
    private static final int MAX_OBJECTS = 10_000;

    private static final int MAX_DEPTH = 200;

    private final Values values;
    private final int width;
    private final StringBuilder text = new StringBuilder();
    private final Set<Value> holders = new HashSet<>();
    private int objects;
    private boolean cut;

    Preview(Values values, int width) {
        this.values = values;
        this.width = width;
    }

    String text() {
        return text.toString();
    }

    boolean isCut() {
        return cut;
    }

    Preview add(Value value, Shape shape) {
        if (shape.isText()) return add(shape.text());
        if (!holders.add(value)) return add(Values.typeOf(value) + "@" + values.heap.numberOf((ObjectReference) value));
        boolean isOptional = value.type().name().equals("java.util.Optional");
        boolean square = shape.kind() != Kind.MAP && (shape.kind() != Kind.OBJECT || isOptional || isRecord(value));
        add((shape.kind() == Kind.OBJECT ? shape.text() : "") + (square ? "[" : "{"));
        int shown = 0;
        for (int batch = 8; shown < shape.length() && !cut; batch *= 2) {
            List<Part> parts = shape.read(shown, batch);
            cut = parts.isEmpty(); // another thread was stopped in the middle of changing it
            for (Part part : parts) {
                if (shown++ > 0) add(", ");
                if (part.name() != null && !isOptional) add(part.name() + "=");
                else if (shape.kind() == Kind.MAP) addPart(part.key()).add("=");
                addPart(part.value());
            }
        }
        holders.remove(value);
        return add(square ? "]" : "}");
    }

    private Preview addPart(Value value) {
        cut |= value instanceof ObjectReference && (++objects > MAX_OBJECTS || holders.size() > MAX_DEPTH);
        return cut ? this : add(value, values.shapeOf(value));
    }

    private Preview add(String piece) {
        if (cut) return this;
        int room = width - text.length();
        cut = piece.length() > room;
        text.append(
                piece,
                0,
                !cut
                        ? piece.length()
                        : room > 0 && Character.isHighSurrogate(piece.charAt(room - 1)) ? room - 1 : room);
        return this;
    }

    private static boolean isRecord(Value value) {
        return value.type() instanceof ClassType type
                && type.superclass() != null
                && type.superclass().name().equals("java.lang.Record");
    }
}
