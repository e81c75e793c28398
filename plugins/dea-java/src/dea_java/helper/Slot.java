package dea.helper;

import com.sun.jdi.*;

/** A place that holds a value: a variable, a field or an element. */
interface Slot {
    String typeName();

    Value get() throws Exception;

    void set(Value value) throws Exception;

    record OfVariable(Scope scope, LocalVariable variable) implements Slot {
        public String typeName() {
            return variable.typeName();
        }

        public Value get() throws Exception {
            return scope.frame().getValue(variable);
        }

        public void set(Value value) throws Exception {
            scope.frame().setValue(variable, value);
        }
    }

    /** The object is null for a static field. */
    record OfField(ObjectReference object, Field field) implements Slot {
        public String typeName() {
            return field.typeName();
        }

        public Value get() {
            return field.isStatic() ? field.declaringType().getValue(field) : object.getValue(field);
        }

        public void set(Value value) throws Exception {
            if (field.isFinal()) throw Failure.evaluation(field.name() + " is final");
            if (field.isStatic()) ((ClassType) field.declaringType()).setValue(field, value);
            else object.setValue(field, value);
        }
    }

    record OfElement(ArrayReference array, int index) implements Slot {
        public String typeName() {
            return ((ArrayType) array.type()).componentTypeName();
        }

        public Value get() {
            return array.getValue(index);
        }

        public void set(Value value) throws Exception {
            array.setValue(index, value);
        }
    }

    record ReadOnly(String typeName, Value get) implements Slot {
        public void set(Value value) {
            throw Failure.evaluation("That cannot be assigned to");
        }
    }
}
