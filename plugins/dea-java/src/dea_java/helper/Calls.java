package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Calls methods and stores values for an evaluation, and converts between its operands and the program's values. */
final class Calls {
    private final Scope scope;
    private final Debugger debugger;

    Calls(Scope scope) {
        this.scope = scope;
        debugger = scope.debugger;
    }

    static Object operand(Value value) {
        return value instanceof PrimitiveValue primitive ? Operators.unwrap(primitive) : value;
    }

    /** Gives the program's strings and boxes as the helper's own. Any other operand stays as it is. */
    Object plain(Object operand) {
        if (operand instanceof StringReference string) return debugger.heap.text(string);
        boolean isBox = operand instanceof ObjectReference object
                && Types.BOXES.containsValue(object.referenceType().name());
        return isBox ? operand(debugger.heap.get((ObjectReference) operand, "value")) : operand;
    }

    Value mirror(Object operand) {
        if (operand instanceof String text) return debugger.invoker.keep(() -> debugger.vm.mirrorOf(text));
        return Operators.isPrimitive(operand) ? Operators.wrap(debugger.vm, operand) : (Value) operand;
    }

    Value boxed(Object operand) throws Exception {
        if (!Operators.isPrimitive(operand)) return mirror(operand);
        ReferenceType box = debugger.classes.require(Types.BOXES.get(Operators.typeOf(operand)), scope);
        return (Value) call(box, "valueOf", List.of(operand));
    }

    /** The holder is an operand, or a class for a static method. */
    Object call(Object holder, String name, List<Object> arguments) throws Exception {
        if (holder == null) throw Failure.evaluation("NullPointerException: cannot call " + name + " on null");
        Shortcuts shortcuts = new Shortcuts(this, debugger);
        Object known = shortcuts.onString(plain(holder), name, arguments);
        if (known != Shortcuts.NONE) return known;
        Mirror target = holder instanceof ReferenceType type ? type : boxed(holder);
        if (target instanceof VoidValue) throw Failure.evaluation("void has no method " + name);
        ReferenceType type = target instanceof ObjectReference object ? object.referenceType() : (ReferenceType) target;
        if (type instanceof ArrayType) type = debugger.classes.loaded("java.lang.Object", type);
        List<Method> methods = new ArrayList<>(type.methodsByName(name));
        methods.removeIf(method -> holder instanceof ReferenceType && !method.isStatic());
        if (methods.isEmpty()) {
            throw Failure.evaluation(Types.simpleName(type.name()) + " has no "
                    + (holder == target && holder == type ? "static " : "") + "method " + name);
        }
        // The JDK's private overloads are not what anyone means.
        if (Subscriptions.isJdk(type) && methods.stream().anyMatch(Method::isPublic))
            methods.removeIf(method -> !method.isPublic());
        if (target instanceof ObjectReference object && !debugger.invoker.canCallIn(scope.thread)) {
            known = shortcuts.withoutCalling(object, methods, arguments);
            if (known != Shortcuts.NONE) return known;
        }
        Overloads.Choice choice = new Overloads(scope, arguments).choose(methods);
        return operand(invoke(
                choice.method().isStatic() ? choice.method().declaringType() : target,
                choice.method(),
                convert(choice, arguments)));
    }

    Object construct(ReferenceType type, List<Object> arguments) throws Exception {
        List<Method> constructors = type.methods().stream()
                .filter(it -> it.isConstructor() && (it.isPublic() || !Subscriptions.isJdk(type)))
                .toList();
        if (constructors.isEmpty() || type.isAbstract())
            throw Failure.evaluation(Types.simpleName(type.name()) + " cannot be instantiated");
        Overloads.Choice choice = new Overloads(scope, arguments).choose(constructors);
        return invoke(type, choice.method(), convert(choice, arguments));
    }

    Value invoke(Mirror target, Method method, List<Value> arguments) throws Exception {
        for (Set<String> tried = new HashSet<>(); ; ) {
            try {
                return debugger.invoker.invoke(scope, target, method, arguments);
            } catch (ClassNotLoadedException missing) {
                loadOnce(missing, method.declaringType(), tried);
            }
        }
    }

    void store(Slot slot, Object operand) throws Exception {
        String type = slot.typeName();
        Object plain = plain(operand);
        if (Types.BOXES.containsKey(type)
                && Operators.isNumeric(plain)
                && !Operators.widens(Operators.typeOf(plain), type)) {
            boolean fits = plain instanceof Integer
                    && !type.equals("boolean")
                    && (boolean) Operators.binary("==", Operators.cast(plain, type), plain);
            if (!fits)
                throw Failure.evaluation("Storing this " + Operators.typeOf(plain) + " as " + type + " needs a cast");
        }
        Value value = convert(operand, type);
        for (Set<String> tried = new HashSet<>(); ; ) {
            try {
                slot.set(value);
                debugger.heap.forget();
                return;
            } catch (ClassNotLoadedException missing) {
                loadOnce(missing, slot instanceof Slot.OfField it ? it.field().declaringType() : scope.type(), tried);
            } catch (InvalidTypeException wrong) {
                throw Failure.evaluation(
                        "Cannot convert " + Operators.simpleTypeOf(operand) + " to " + Types.simpleName(type));
            }
        }
    }

    /** JDI checks a value against a declared type only once the declaring class's loader has been asked for that. */
    private void loadOnce(ClassNotLoadedException missing, ReferenceType user, Set<String> tried) throws Exception {
        String name = missing.className();
        if (!tried.add(name) || debugger.classes.load(forName(name), user.classLoader(), false, scope) == null) {
            throw Failure.evaluation(name + " is not loaded yet");
        }
    }

    private List<Value> convert(Overloads.Choice choice, List<Object> arguments) throws Exception {
        List<Value> values = new ArrayList<>();
        for (int i = 0; i < arguments.size(); i++)
            values.add(convert(arguments.get(i), choice.types().get(i)));
        if (!choice.spreads()) return values;
        List<String> declared = choice.method().argumentTypeNames();
        List<Value> rest = values.subList(declared.size() - 1, values.size());
        String name = declared.get(declared.size() - 1);
        ArrayType type = (ArrayType) debugger.classes.load(
                forName(name), choice.method().declaringType().classLoader(), false, scope);
        if (type == null) throw Failure.evaluation(name + " is not loaded yet");
        ArrayReference array = debugger.invoker.keep(() -> type.newInstance(rest.size()));
        if (!rest.isEmpty()) array.setValues(rest);
        rest.clear();
        values.add(array);
        return values;
    }

    private Value convert(Object operand, String type) throws Exception {
        return Types.BOXES.containsKey(type) ? mirror(Operators.cast(plain(operand), type)) : boxed(operand);
    }

    /** Spells a type as {@link Class#forName} takes it. */
    private static String forName(String type) {
        if (!type.endsWith("[]")) return type;
        String element = type.substring(0, type.length() - "[]".length());
        if (element.endsWith("[]")) return "[" + forName(element);
        return "["
                + switch (element) {
                    case "boolean" -> "Z";
                    case "long" -> "J";
                    default ->
                        Types.BOXES.containsKey(element)
                                ? element.substring(0, 1).toUpperCase(Locale.ROOT)
                                : "L" + element + ";";
                };
    }
}
