package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Chooses among overloads in the three phases of section 15.12.2 of the Java Language Specification. */
final class Overloads {
    private enum Phase {
        STRICT,
        BOXING,
        VARARGS
    }

    /**
     * The types are those that the arguments are converted to. With {@code spreads}, the last ones make up an array.
     */
    record Choice(Method method, List<String> types, boolean spreads) {}

    private final Scope scope;
    private final List<Object> arguments;

    Overloads(Scope scope, List<Object> arguments) {
        this.scope = scope;
        this.arguments = arguments;
    }

    Choice choose(List<Method> methods) throws Exception {
        for (Phase phase : Phase.values()) {
            List<Choice> fitting = new ArrayList<>();
            for (Method method : methods) {
                List<String> types = parameterTypes(method, phase);
                if (types != null && accepts(types, phase))
                    fitting.add(new Choice(method, types, phase == Phase.VARARGS));
            }
            fitting.sort(Comparator.comparing(choice -> choice.method.isBridge()));
            for (Choice choice : fitting) {
                if (isMostSpecific(choice, fitting)) return choice;
            }
            if (!fitting.isEmpty())
                throw refusal(
                        "The call is ambiguous",
                        fitting.stream().map(Choice::method).toList());
        }
        throw refusal(
                "No overload takes ("
                        + String.join(
                                ", ",
                                arguments.stream().map(Operators::simpleTypeOf).toList()) + ")",
                methods);
    }

    private List<String> parameterTypes(Method method, Phase phase) {
        List<String> types = new ArrayList<>(method.argumentTypeNames());
        if (phase == Phase.VARARGS) {
            if (!method.isVarArgs()) return null;
            String array = types.remove(types.size() - 1);
            while (types.size() < arguments.size()) types.add(array.substring(0, array.length() - "[]".length()));
        }
        return types.size() == arguments.size() ? types : null;
    }

    private boolean accepts(List<String> types, Phase phase) throws Exception {
        for (int i = 0; i < types.size(); i++) {
            if (!accepts(types.get(i), arguments.get(i), phase != Phase.STRICT)) return false;
        }
        return true;
    }

    private boolean accepts(String type, Object argument, boolean boxing) throws Exception {
        String has = Operators.typeOf(argument);
        if (Types.BOXES.containsKey(type)) {
            return Operators.widens(has, type)
                    || (boxing && Operators.widens(Operators.typeOf(new Calls(scope).plain(argument)), type));
        }
        if (argument instanceof ObjectReference object) return Types.isInstance(object.type(), type);
        if (Operators.isPrimitive(argument)) return boxing && isSubtype(Types.BOXES.get(has), type);
        return argument == null || isSubtype(has, type);
    }

    private boolean isMostSpecific(Choice choice, List<Choice> others) throws Exception {
        for (Choice other : others) {
            for (int i = 0; i < arguments.size(); i++) {
                if (!isSubtype(choice.types.get(i), other.types.get(i))) return false;
            }
        }
        return true;
    }

    private boolean isSubtype(String type, String of) throws Exception {
        if (type.equals(of) || Types.BOXES.containsKey(type)) return Operators.widens(type, of);
        ReferenceType loaded = scope.debugger.classes.loaded(type, scope.type());
        if (loaded == null && Types.BOXES.containsValue(type)) loaded = scope.debugger.classes.find(type, scope);
        return loaded == null ? of.equals("java.lang.Object") : Types.isInstance(loaded, of);
    }

    private static Failure refusal(String message, List<Method> methods) {
        List<String> known = methods.stream()
                .filter(it -> !it.isBridge())
                .limit(4)
                .map(it -> "("
                        + String.join(
                                ", ",
                                it.argumentTypeNames().stream()
                                        .map(Types::simpleName)
                                        .toList()) + ")")
                .toList();
        return new Failure("eval_failed", message, methods.get(0).name() + " takes " + String.join(" or ", known));
    }
}
