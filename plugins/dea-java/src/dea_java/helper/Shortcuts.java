package dea.helper;

import com.sun.jdi.*;
import dea.helper.Shape.Kind;
import dea.helper.Shape.Part;
import java.util.*;

/**
 * Answers some calls by reading alone. That is faster, and works in a thread that was paused, which can make no call.
 */
final class Shortcuts {
    /** The answer for a call that has to be made. */
    static final Object NONE = new Object();

    private static final int MAX_SEARCHED = 100_000;

    private final Calls calls;
    private final Debugger debugger;

    Shortcuts(Calls calls, Debugger debugger) {
        this.calls = calls;
        this.debugger = debugger;
    }

    Object onString(Object holder, String name, List<Object> arguments) {
        if (!(holder instanceof String text) || arguments.size() > 1) return NONE;
        if (arguments.isEmpty())
            return name.equals("length")
                    ? (Object) text.length()
                    : name.equals("isEmpty") ? (Object) text.isEmpty() : NONE;
        if (name.equals("equals")) return text.equals(calls.plain(arguments.get(0)));
        if (!(calls.plain(arguments.get(0)) instanceof String other)) return NONE;
        return switch (name) {
            case "startsWith" -> text.startsWith(other);
            case "endsWith" -> text.endsWith(other);
            case "contains" -> text.contains(other);
            default -> NONE;
        };
    }

    /** Answers for a getter that only returns a field, and for the simplest questions to the JDK's collections. */
    Object withoutCalling(ObjectReference object, List<Method> overloads, List<Object> arguments) {
        Method method = overloads.stream()
                .filter(it -> it.argumentTypeNames().size() == arguments.size())
                .findFirst()
                .orElse(null);
        if (method == null) return NONE;
        Field field = arguments.isEmpty() ? Bytecode.returnedField(method) : null;
        if (field != null) return Calls.operand(object.getValue(field));
        Shape shape = debugger.values.shapeOf(object);
        if (shape.isText() || shape.kind() == Kind.OBJECT || !Subscriptions.isJdk(object.referenceType())) return NONE;
        if (method.name().equals("size")) return shape.length();
        if (method.name().equals("isEmpty")) return shape.length() == 0;
        if (!method.name().equals("get") || arguments.size() != 1) return NONE;
        if (shape.kind() == Kind.LIST
                && arguments.get(0) instanceof Integer index
                && index >= 0
                && index < shape.length()) {
            return shape.read(index, 1).get(0).value();
        }
        Part entry = shape.kind() == Kind.MAP ? find(shape, arguments.get(0)) : null;
        return entry == null ? NONE : entry.value();
    }

    /** Finds the entry of a map or the element of a set by that very key, or else by an equal string or box. */
    Part find(Shape shape, Object key) {
        Part equal = null;
        Object plain = calls.plain(key);
        for (int start = 0, batch = 16;
                start < Math.min(shape.length(), MAX_SEARCHED) && equal == null;
                start += batch, batch *= 2) {
            for (Part part : shape.read(start, batch)) {
                Value candidate = shape.kind() == Kind.MAP ? part.key() : part.value();
                if (part.name() != null) continue;
                if (Objects.equals(candidate, key)) return part;
                if (equal == null && plain != null && plain.equals(calls.plain(candidate))) equal = part;
            }
        }
        if (equal == null && shape.length() > MAX_SEARCHED)
            throw Failure.evaluation("It is too large to search: call get or contains");
        return equal;
    }
}
