package dea.helper;

import com.sun.jdi.*;
import java.util.List;

/**
 * A value as the user thinks of it: a text, or parts. It is worked out from fields, and runs none of the program's
 * code.
 *
 * @param text for a kind without parts, all of it; for an object, what comes before its parts
 * @param length the number of its parts or characters; -1 if it has neither
 */
record Shape(Kind kind, String text, int length, Parts parts) {
    enum Kind {
        /** A number, a string, a date and the like. */
        CONSTANT,
        /** A value that reads as one text, which can change. */
        TEXT,
        /** A thread, a stream or a class, say. It is compared by identity, and its fields are read only on request. */
        HANDLE,
        OBJECT,
        LIST,
        SET,
        MAP
    }

    /** A field with its name, an entry with its key, or an element with neither. */
    record Part(String name, Value key, Value value) {
        static Part element(Value value) {
            return new Part(null, null, value);
        }
    }

    interface Parts {
        List<Part> read(int start, int count);
    }

    static Shape constant(Object text) {
        return new Shape(Kind.CONSTANT, text.toString(), -1, null);
    }

    static Shape of(Kind kind, String text, List<Part> parts) {
        int size = parts.size();
        return new Shape(
                kind,
                text,
                size,
                (start, count) -> parts.subList(Math.min(start, size), (int) Math.min((long) start + count, size)));
    }

    List<Part> read(int start, int count) {
        return parts == null || start >= length ? List.of() : parts.read(start, Math.min(count, length - start));
    }

    boolean isText() {
        return kind == Kind.CONSTANT || kind == Kind.TEXT || kind == Kind.HANDLE;
    }

    boolean mayChange() {
        return kind != Kind.CONSTANT && kind != Kind.HANDLE;
    }
}
