package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** The names of one frame, and the time that an expression may take there. */
final class Scope {
    private static final int USUAL_MILLIS = 10_000;

    final Debugger debugger;
    final ThreadReference thread;
    private final int index;
    /** By {@link System#nanoTime}. */
    long deadline;

    Scope(Debugger debugger, ThreadReference thread, int index) {
        this.debugger = debugger;
        this.thread = thread;
        this.index = index;
        allow(USUAL_MILLIS);
    }

    void allow(int millis) {
        deadline = System.nanoTime() + millis * 1_000_000L;
    }

    /** It is fetched each time, since a call into the program makes the last one invalid. */
    StackFrame frame() throws IncompatibleThreadStateException {
        return thread.frame(index + debugger.invoker.hiddenFrames(thread));
    }

    ReferenceType type() throws IncompatibleThreadStateException {
        return frame().location().declaringType();
    }

    ObjectReference self() throws IncompatibleThreadStateException {
        return frame().thisObject();
    }

    /** The kind is {@code args}, {@code locals}, or {@code globals} for the static fields of the frame's class. */
    Map<String, Value> variables(String kind) throws IncompatibleThreadStateException {
        Map<String, Value> byName = new LinkedHashMap<>();
        if (kind.equals("globals")) {
            for (Field field : type().visibleFields()) {
                if (field.isStatic() && !field.isSynthetic()) byName.put(field.name(), type().getValue(field));
            }
            return byName;
        }
        try {
            List<LocalVariable> visible = new ArrayList<>(frame().visibleVariables());
            visible.removeIf(it -> isCompilers(it.name()) || (kind.equals("args") && !it.isArgument()));
            visible.sort(Comparator.comparing((LocalVariable it) -> !it.isArgument())
                    .thenComparing(Comparator.naturalOrder()));
            Map<LocalVariable, Value> read = frame().getValues(visible);
            for (LocalVariable variable : visible) byName.put(variable.name(), read.get(variable));
        } catch (AbsentInformationException stripped) {
            byName.putAll(unnamedArguments());
            if (lacksNames()) debugger.mailbox.notice(namesAreMissing());
        }
        if (kind.equals("locals") && self() != null) byName.put("this", self());
        return byName;
    }

    /**
     * Finds a variable; or a field of {@code this}, of an object or a class around it, or one that a class has
     * captured.
     */
    Slot find(String name) throws IncompatibleThreadStateException {
        ObjectReference exception = debugger.exceptions.current();
        if (name.equals("$exception") && exception != null) return new Slot.ReadOnly("", exception);
        try {
            LocalVariable variable = frame().visibleVariableByName(name);
            if (variable != null) return new Slot.OfVariable(this, variable);
        } catch (AbsentInformationException stripped) {
            Map<String, Value> arguments = unnamedArguments();
            if (arguments.containsKey(name)) return new Slot.ReadOnly("", arguments.get(name));
        }
        for (ObjectReference object : enclosingObjects()) {
            // In a superclass's method, a name means that class's field, even if the object's own class hides it.
            ReferenceType type =
                    object.equals(self()) && type().fieldByName(name) != null ? type() : object.referenceType();
            for (String spelling : List.of(name, "val$" + name, "$" + name)) {
                if (type.fieldByName(spelling) != null) return new Slot.OfField(object, type.fieldByName(spelling));
            }
        }
        for (ReferenceType type : enclosingTypes()) {
            Field field = type.fieldByName(name);
            if (field != null && field.isStatic()) return new Slot.OfField(null, field);
        }
        return null;
    }

    Failure unknown(String name) throws IncompatibleThreadStateException {
        return Failure.evaluation(
                "Nothing is named " + name + " here" + (lacksNames() ? ". " + namesAreMissing() : ""));
    }

    /** Lists {@code this}, and the objects of the classes around its own. */
    List<ObjectReference> enclosingObjects() throws IncompatibleThreadStateException {
        List<ObjectReference> objects = new ArrayList<>();
        for (ObjectReference object = self(); object != null && !objects.contains(object); ) {
            objects.add(object);
            Field outer = object.referenceType().allFields().stream()
                    .filter(it -> it.name().startsWith("this$"))
                    .findFirst()
                    .orElse(null);
            object = outer == null ? null : (ObjectReference) object.getValue(outer);
        }
        return objects;
    }

    /** Lists the frame's class, and those around it that are loaded. */
    List<ReferenceType> enclosingTypes() throws IncompatibleThreadStateException {
        List<ReferenceType> types = new ArrayList<>(List.of(type()));
        for (String name = type().name(); name.lastIndexOf('$') > 0; ) {
            name = name.substring(0, name.lastIndexOf('$'));
            ReferenceType outer = debugger.classes.loaded(name, type());
            if (outer != null) types.add(outer);
        }
        return types;
    }

    private boolean lacksNames() throws IncompatibleThreadStateException {
        if (!debugger.sources.isUsers(frame().location())) return false;
        // A method without any variable has no table of them, even with -g.
        for (Method method : type().methods()) {
            try {
                if (!method.variables().isEmpty()) return false;
            } catch (AbsentInformationException stripped) {
                // look at the next
            }
        }
        return true;
    }

    private String namesAreMissing() throws IncompatibleThreadStateException {
        return Types.simpleName(type().name()) + " has no local variables: compile it with javac -g";
    }

    private Map<String, Value> unnamedArguments() throws IncompatibleThreadStateException {
        Map<String, Value> arguments = new LinkedHashMap<>();
        Method method = frame().location().method();
        if (method.isNative() || method.isObsolete()) return arguments;
        try {
            for (Value value : frame().getArgumentValues()) arguments.put("arg" + arguments.size(), value);
        } catch (InternalException dead) {
            // the JVM has dropped an argument that the method no longer uses
        }
        return arguments;
    }

    /** Kotlin marks inlined code with variables, and has those of an inlined function end in {@code $iv}. */
    private static boolean isCompilers(String name) {
        return name.startsWith("$i$")
                || name.endsWith("$iv")
                || name.equals("$continuation")
                || name.equals("$result")
                || name.equals("$completion");
    }
}
