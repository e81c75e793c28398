package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Reads the program's objects, and remembers them until it has run again. Each read is a round trip to the JVM. */
final class Heap {
    private static final int MAX_REMEMBERED = 50_000;
    private static final int MAX_TEXT_KEPT = 8_000_000;

    private final Map<ObjectReference, Map<Field, Value>> objects = new HashMap<>();
    private final Map<ReferenceType, List<Field>> fieldsByType = new HashMap<>();
    /** Strings never change, so they are kept from stop to stop. */
    private final Map<StringReference, String> strings = new HashMap<>();

    private long textKept;
    /** JDWP keeps an object's number only while its mirror lives. These hold no object alive in the program. */
    private final Map<Long, ObjectReference> numbered = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Long, ObjectReference> eldest) {
            return size() > MAX_REMEMBERED;
        }
    };

    void forget() {
        objects.clear();
    }

    /** Returns a number by which an expression can name the object: {@code @12}. */
    long numberOf(ObjectReference object) {
        numbered.put(object.uniqueID(), object);
        return object.uniqueID();
    }

    ObjectReference withNumber(long number) {
        if (!numbered.containsKey(number)) throw Failure.evaluation("No object is known as @" + number);
        return numbered.get(number);
    }

    /** Lists the fields of a type's instances, starting with those of its furthest superclass. */
    List<Field> fieldsOf(ReferenceType type) {
        List<Field> fields = fieldsByType.get(type);
        if (fields == null) {
            fields = new ArrayList<>(
                    type instanceof ClassType it && it.superclass() != null ? fieldsOf(it.superclass()) : List.of());
            for (Field field : type.fields()) {
                if (!field.isStatic()) fields.add(field);
            }
            fieldsByType.put(type, fields);
        }
        return fields;
    }

    Value get(ObjectReference object, Field field) {
        return objects.computeIfAbsent(object, it -> it.getValues(fieldsOf(it.referenceType())))
                .get(field);
    }

    /** Reads a field of one of the JDK's classes. It is null if the object is, or if this JDK has no such field. */
    Value get(ObjectReference object, String name) {
        if (object == null) return null;
        for (Field field : fieldsOf(object.referenceType())) {
            if (field.name().equals(name)) return get(object, field);
        }
        return null;
    }

    ObjectReference object(ObjectReference object, String name) {
        return (ObjectReference) get(object, name);
    }

    ArrayReference array(ObjectReference object, String name) {
        return (ArrayReference) get(object, name);
    }

    long wide(ObjectReference object, String name) {
        return get(object, name) instanceof PrimitiveValue value ? value.longValue() : 0;
    }

    int number(ObjectReference object, String name) {
        return (int) wide(object, name);
    }

    String text(ObjectReference object, String name) {
        return get(object, name) instanceof StringReference string ? text(string) : null;
    }

    String text(StringReference string) {
        String text = strings.get(string);
        if (text == null) {
            if (textKept > MAX_TEXT_KEPT || strings.size() > MAX_REMEMBERED) {
                strings.clear();
                textKept = 0;
            }
            strings.put(string, text = string.value());
            textKept += text.length();
        }
        return text;
    }

    /** Returns as many of those elements as there are. */
    static List<Value> elements(ArrayReference array, int start, int count) {
        int length = array == null ? 0 : Math.min(count, array.length() - start);
        return length > 0 ? array.getValues(start, length) : List.of();
    }
}
