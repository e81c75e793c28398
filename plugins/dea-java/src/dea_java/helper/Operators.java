package dea.helper;

import com.sun.jdi.*;
import java.util.List;

/** Java's operators and conversions on primitives, which an evaluation holds in the helper's own boxes. */
final class Operators {
    /** The numeric types, each of which widens to the later ones. A char widens to an int. */
    private static final List<String> WIDTHS = List.of("byte", "short", "int", "long", "float", "double");

    private Operators() {}

    static Object unwrap(PrimitiveValue value) {
        if (value instanceof IntegerValue it) return it.value();
        if (value instanceof LongValue it) return it.value();
        if (value instanceof DoubleValue it) return it.value();
        if (value instanceof BooleanValue it) return it.value();
        if (value instanceof CharValue it) return it.value();
        if (value instanceof ByteValue it) return it.value();
        if (value instanceof ShortValue it) return it.value();
        return value.floatValue();
    }

    static PrimitiveValue wrap(VirtualMachine vm, Object value) {
        return switch (typeOf(value)) {
            case "boolean" -> vm.mirrorOf((boolean) value);
            case "char" -> vm.mirrorOf((char) value);
            case "byte" -> vm.mirrorOf((byte) value);
            case "short" -> vm.mirrorOf((short) value);
            case "int" -> vm.mirrorOf((int) value);
            case "long" -> vm.mirrorOf((long) value);
            case "float" -> vm.mirrorOf((float) value);
            default -> vm.mirrorOf((double) value);
        };
    }

    static boolean isPrimitive(Object value) {
        return value instanceof Boolean || isNumeric(value);
    }

    static boolean isNumeric(Object value) {
        return value instanceof Number || value instanceof Character;
    }

    /** Returns the full name of any operand's type. */
    static String typeOf(Object value) {
        if (value instanceof Value mirror) return mirror.type().name();
        if (!isPrimitive(value))
            return value == null ? "null" : value.getClass().getName();
        return value instanceof Integer
                ? "int"
                : value instanceof Character
                        ? "char"
                        : value.getClass().getSimpleName().toLowerCase(java.util.Locale.ROOT);
    }

    static boolean widens(String from, String to) {
        int start = WIDTHS.indexOf(from.equals("char") ? "int" : from);
        return from.equals(to) || (start >= 0 && start <= WIDTHS.indexOf(to));
    }

    static Object cast(Object value, String type) {
        if (value instanceof Boolean && type.equals("boolean")) return value;
        if (!isNumeric(value) || type.equals("boolean"))
            throw Failure.evaluation("Cannot convert " + simpleTypeOf(value) + " to " + type);
        Number number = number(value);
        return switch (type) {
            case "char" -> (Object) (char) number.intValue();
            case "byte" -> (Object) number.byteValue();
            case "short" -> (Object) number.shortValue();
            case "int" -> (Object) number.intValue();
            case "long" -> (Object) number.longValue();
            case "float" -> (Object) number.floatValue();
            default -> (Object) number.doubleValue();
        };
    }

    static Object unary(String operator, Object value) {
        if (operator.equals("!") && value instanceof Boolean truth) return !truth;
        if (operator.equals("!") || !isNumeric(value))
            throw Failure.evaluation(operator + " does not apply to " + simpleTypeOf(value));
        return operator.equals("~") ? binary("^", value, -1) : binary("*", value, operator.equals("-") ? -1 : 1);
    }

    static Object binary(String operator, Object left, Object right) {
        Object result = null;
        if (left instanceof Boolean a && right instanceof Boolean b) {
            result = logical(operator, a, b);
        } else if (isNumeric(left) && isNumeric(right)) {
            String type = promoted(left, right);
            boolean isFloating = widens("float", type);
            if (operator.startsWith("<<") || operator.startsWith(">>")) type = promoted(left, 0);
            Number a = (Number) cast(left, type);
            Number b = (Number) cast(right, type);
            result = isFloating
                    ? floating(operator, a.doubleValue(), b.doubleValue())
                    : integral(operator, a.longValue(), b.longValue(), type);
            if (result instanceof Number) result = cast(result, type);
        }
        if (result == null)
            throw Failure.evaluation(
                    operator + " does not apply to " + simpleTypeOf(left) + " and " + simpleTypeOf(right));
        return result;
    }

    static String simpleTypeOf(Object value) {
        return Types.simpleName(typeOf(value));
    }

    private static String promoted(Object left, Object right) {
        return WIDTHS.get(
                Math.max(WIDTHS.indexOf("int"), Math.max(WIDTHS.indexOf(typeOf(left)), WIDTHS.indexOf(typeOf(right)))));
    }

    private static Number number(Object value) {
        return value instanceof Character c ? (Number) (int) c : (Number) value;
    }

    private static Object logical(String operator, boolean a, boolean b) {
        return switch (operator) {
            case "&" -> a & b;
            case "|" -> a | b;
            case "^", "!=" -> a ^ b;
            case "==" -> a == b;
            default -> null;
        };
    }

    private static Object integral(String operator, long a, long b, String type) {
        if (b == 0 && (operator.equals("/") || operator.equals("%")))
            throw Failure.evaluation("ArithmeticException: / by zero");
        boolean isInt = type.equals("int");
        long distance = b & (isInt ? Integer.SIZE - 1 : Long.SIZE - 1);
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> a / b;
            case "%" -> a % b;
            case "&" -> a & b;
            case "|" -> a | b;
            case "^" -> a ^ b;
            case "<<" -> a << distance;
            case ">>" -> a >> distance;
            case ">>>" -> (isInt ? Integer.toUnsignedLong((int) a) : a) >>> distance;
            default -> floating(operator, Long.compare(a, b), 0); // a comparison
        };
    }

    private static Object floating(String operator, double a, double b) {
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> a / b;
            case "%" -> a % b;
            case "==" -> a == b;
            case "!=" -> a != b;
            case "<" -> a < b;
            case ">" -> a > b;
            case "<=" -> a <= b;
            case ">=" -> a >= b;
            default -> null;
        };
    }
}
