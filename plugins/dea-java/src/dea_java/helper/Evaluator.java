package dea.helper;

import com.sun.jdi.*;
import dea.helper.Expression.*;
import dea.helper.Shape.Kind;
import java.util.*;

/**
 * Evaluates an expression in a frame.
 *
 * <p>An operand is null, an {@link ObjectReference}, or a primitive or a string of
 * the helper's own. It differs from Java in what a debugger's user expects: private members are open, types are those
 * at run time, {@code ==} compares strings and boxes by value, and {@code []} also reads lists, sets and maps.
 */
final class Evaluator {
    private final Scope scope;
    private final Debugger debugger;
    private final Calls calls;
    private final Map<String, Object> patternVariables = new HashMap<>();

    Evaluator(Scope scope) {
        this.scope = scope;
        debugger = scope.debugger;
        calls = new Calls(scope);
    }

    Value value(Expression expression) throws Exception {
        return calls.mirror(operand(expression));
    }

    boolean holds(Expression condition) throws Exception {
        Object result = plain(condition);
        if (result instanceof Boolean truth) return truth;
        throw Failure.evaluation("A condition must be a boolean, not " + Operators.simpleTypeOf(result));
    }

    /** Finds the place that an expression names. Any other expression gives one that cannot be assigned to. */
    Slot slot(Expression expression) throws Exception {
        if (expression instanceof Name name && !name.name().equals("this")) return variable(name.name());
        if (expression instanceof Member member) return member(holder(member.holder()), member.name());
        if (expression instanceof Index index) return element(operand(index.holder()), operand(index.index()));
        return new Slot.ReadOnly("", value(expression));
    }

    private Object operand(Expression expression) throws Exception {
        if (expression instanceof Literal it) return it.value();
        if (expression instanceof Numbered it) return debugger.heap.withNumber(it.number());
        if (expression instanceof Unary it) return Operators.unary(it.operator(), plain(it.operand()));
        if (expression instanceof Binary it) return binary(it);
        if (expression instanceof Conditional it) return operand(holds(it.test()) ? it.then() : it.otherwise());
        if (expression instanceof Cast it) return cast(operand(it.operand()), it.type());
        if (expression instanceof InstanceOf it) return isInstance(it);
        if (expression instanceof Assign it) return assign(it);
        if (expression instanceof Call it) return call(it);
        if (expression instanceof New it)
            return calls.construct(debugger.classes.require(it.type(), scope), operands(it.arguments()));
        if (expression instanceof Name it && patternVariables.containsKey(it.name()))
            return patternVariables.get(it.name());
        if (expression instanceof Name it && it.name().equals("this")) {
            if (scope.self() == null) throw scope.unknown("this");
            return scope.self();
        }
        return Calls.operand(slot(expression).get());
    }

    private List<Object> operands(List<Expression> expressions) throws Exception {
        List<Object> operands = new ArrayList<>();
        for (Expression expression : expressions) operands.add(operand(expression));
        return operands;
    }

    private Object plain(Expression expression) throws Exception {
        return calls.plain(operand(expression));
    }

    /** Evaluates what stands before a dot, which may also be a class. */
    private Object holder(Expression expression) throws Exception {
        String dotted = dotted(expression);
        String first = dotted == null ? null : dotted.split("\\.")[0];
        if (dotted != null
                && !first.equals("this")
                && !patternVariables.containsKey(first)
                && scope.find(first) == null) {
            ReferenceType type = debugger.classes.find(dotted, scope);
            if (type != null) return type;
        }
        return operand(expression);
    }

    private static String dotted(Expression expression) {
        if (expression instanceof Name name) return name.name();
        return expression instanceof Member it && dotted(it.holder()) != null
                ? dotted(it.holder()) + "." + it.name()
                : null;
    }

    private Slot variable(String name) throws Exception {
        Slot slot = scope.find(name);
        if (slot != null) return slot;
        for (ReferenceType type : debugger.classes.staticallyImported(name, scope)) {
            if (type.fieldByName(name) != null) return member(type, name);
        }
        throw scope.unknown(name);
    }

    private Slot member(Object holder, String name) throws Exception {
        if (holder instanceof ReferenceType type) {
            if (name.equals("class")) return new Slot.ReadOnly("", type.classObject());
            for (ObjectReference outer : name.equals("this") ? scope.enclosingObjects() : List.<ObjectReference>of()) {
                if (Types.isInstance(outer.type(), type.name())) return new Slot.ReadOnly("", outer);
            }
            Field field = type.fieldByName(name);
            if (field != null && field.isStatic()) return new Slot.OfField(null, field);
            throw Failure.evaluation(Types.simpleName(type.name()) + " has no static field " + name);
        }
        if (holder instanceof ArrayReference array && name.equals("length"))
            return new Slot.ReadOnly("", debugger.vm.mirrorOf(array.length()));
        if (holder == null) throw Failure.evaluation("NullPointerException: cannot read " + name + " of null");
        if (holder instanceof ObjectReference object) {
            Field field = object.referenceType().fieldByName(name);
            for (Field hidden : debugger.heap.fieldsOf(object.referenceType())) {
                if (field == null && Values.hiddenName(hidden).equals(name)) field = hidden;
            }
            if (field != null) return new Slot.OfField(object, field);
        }
        throw Failure.evaluation(Operators.simpleTypeOf(holder) + " has no field " + name);
    }

    private Slot element(Object holder, Object key) throws Exception {
        if (holder == null) throw Failure.evaluation("NullPointerException: cannot index null");
        Shape shape = debugger.values.shapeOf(calls.mirror(holder));
        if (shape.kind() == Kind.LIST) {
            Object number = calls.plain(key);
            if (!Operators.widens(Operators.typeOf(number), "int")) throw Failure.evaluation("An index must be an int");
            int index = (int) Operators.cast(number, "int");
            if (index < 0 || index >= shape.length())
                throw Failure.evaluation("Index " + index + " is out of bounds for length " + shape.length());
            return holder instanceof ArrayReference array
                    ? new Slot.OfElement(array, index)
                    : new Slot.ReadOnly("", shape.read(index, 1).get(0).value());
        }
        if (shape.kind() != Kind.MAP && shape.kind() != Kind.SET)
            throw Failure.evaluation(Operators.simpleTypeOf(holder) + " cannot be indexed");
        Shape.Part part = new Shortcuts(calls, debugger).find(shape, key);
        if (part == null) throw Failure.evaluation("It has no such key");
        return new Slot.ReadOnly("", part.value());
    }

    private Object assign(Assign assign) throws Exception {
        Slot slot;
        if (assign.target() instanceof Index index) {
            Object holder = operand(index.holder());
            Object key = operand(index.index());
            Kind kind = holder instanceof ObjectReference it && !(it instanceof ArrayReference)
                    ? debugger.values.shapeOf(it).kind()
                    : null;
            if (kind == Kind.LIST || kind == Kind.MAP) {
                Object value = operand(assign.value());
                calls.call(holder, kind == Kind.LIST ? "set" : "put", Arrays.asList(key, value));
                return value;
            }
            slot = element(holder, key);
        } else {
            slot = slot(assign.target());
        }
        calls.store(slot, operand(assign.value()));
        return Calls.operand(slot.get());
    }

    private Object binary(Binary binary) throws Exception {
        String operator = binary.operator();
        if (operator.equals("&&")) return holds(binary.left()) && holds(binary.right());
        if (operator.equals("||")) return holds(binary.left()) || holds(binary.right());
        Object left = plain(binary.left());
        Object right = plain(binary.right());
        if (operator.equals("+") && (left instanceof String || right instanceof String))
            return text(left) + text(right);
        boolean isEquality = operator.equals("==") || operator.equals("!=");
        if (isEquality
                && (left == null || right == null || !(Operators.isPrimitive(left) || Operators.isPrimitive(right)))) {
            return Objects.equals(left, right) == operator.equals("==");
        }
        return Operators.binary(operator, left, right);
    }

    private String text(Object operand) throws Exception {
        return String.valueOf(
                operand instanceof ObjectReference ? calls.plain(calls.call(operand, "toString", List.of())) : operand);
    }

    private Object cast(Object operand, String type) throws Exception {
        if (Types.BOXES.containsKey(type)) return Operators.cast(calls.plain(operand), type);
        Value object = calls.boxed(operand);
        if (object == null || Types.isInstance(object.type(), type)) return object;
        throw Failure.evaluation("ClassCastException: " + Values.typeOf(object) + " is not a " + type);
    }

    private boolean isInstance(InstanceOf test) throws Exception {
        Value object = calls.boxed(operand(test.operand()));
        if (object != null && Types.isInstance(object.type(), test.type())) {
            if (test.name() != null) patternVariables.put(test.name(), object);
            return true;
        }
        String element = test.type().replace("[]", "");
        if (!Types.BOXES.containsKey(element)) debugger.classes.requireKnown(element, scope);
        return false;
    }

    private Object call(Call call) throws Exception {
        if (call.holder() != null) return calls.call(holder(call.holder()), call.name(), operands(call.arguments()));
        for (ObjectReference object : scope.enclosingObjects()) {
            if (!object.referenceType().methodsByName(call.name()).isEmpty())
                return calls.call(object, call.name(), operands(call.arguments()));
        }
        ReferenceType type = withMethod(scope.enclosingTypes(), call.name());
        if (type == null) type = withMethod(debugger.classes.staticallyImported(call.name(), scope), call.name());
        if (type == null) throw Failure.evaluation("No method is named " + call.name() + " here");
        return calls.call(type, call.name(), operands(call.arguments()));
    }

    private static ReferenceType withMethod(List<ReferenceType> types, String name) {
        return types.stream()
                .filter(type -> !type.methodsByName(name).isEmpty())
                .findFirst()
                .orElse(null);
    }
}
