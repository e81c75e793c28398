package dea.helper;

import java.util.*;

/** A JSON object. The JDK has no JSON of its own, and the helper needs nothing but the JDK. */
final class Json {
    private final Map<String, Object> members = new LinkedHashMap<>();

    static Json of(String name, Object value) {
        return new Json().with(name, value);
    }

    /** Adds a member, unless the value is null. */
    Json with(String name, Object value) {
        if (value != null) members.put(name, value);
        return this;
    }

    Json without(String name) {
        members.remove(name);
        return this;
    }

    boolean has(String name) {
        return members.containsKey(name);
    }

    String text(String name) {
        return (String) members.get(name);
    }

    int number(String name) {
        return ((Number) members.get(name)).intValue();
    }

    boolean flag(String name) {
        return Boolean.TRUE.equals(members.get(name));
    }

    /** Returns an empty list for a member that is absent. */
    <T> List<T> list(String name, Class<T> type) {
        List<T> items = new ArrayList<>();
        for (Object item : (List<?>) members.getOrDefault(name, List.of())) items.add(type.cast(item));
        return items;
    }

    @Override
    public String toString() {
        return write(this, new StringBuilder()).toString();
    }

    private static StringBuilder write(Object value, StringBuilder out) {
        String comma = "";
        if (value instanceof Json object) {
            out.append('{');
            for (var member : object.members.entrySet()) {
                write(
                        member.getValue(),
                        write(member.getKey(), out.append(comma)).append(':'));
                comma = ",";
            }
            return out.append('}');
        }
        if (value instanceof Collection<?> items) {
            out.append('[');
            for (Object item : items) {
                write(item, out.append(comma));
                comma = ",";
            }
            return out.append(']');
        }
        if (!(value instanceof String text)) return out.append(value);
        out.append('"');
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\') out.append('\\').append(c);
            else if (c < ' ' || c > '~') out.append("\\u").append(HexFormat.of().toHexDigits(c));
            else out.append(c);
        }
        return out.append('"');
    }

    /** Reads what dea writes: no white space between tokens, and no number but integers. */
    static Json parse(String line) {
        return (Json) new Reader(line).value();
    }

    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        Object value() {
            if (skip("{")) {
                Json object = new Json();
                for (; !skip("}"); skip(",")) {
                    String name = (String) value();
                    skip(":");
                    object.with(name, value());
                }
                return object;
            }
            if (skip("[")) {
                List<Object> items = new ArrayList<>();
                for (; !skip("]"); skip(",")) items.add(value());
                return items;
            }
            if (skip("\"")) return restOfString();
            if (skip("true")) return true;
            if (skip("false")) return false;
            if (skip("null")) return null;
            int start = at;
            while (",]}".indexOf(text.charAt(at)) < 0) at++;
            return Long.valueOf(text.substring(start, at));
        }

        private String restOfString() {
            StringBuilder out = new StringBuilder();
            while (!skip("\"")) {
                if (skip("\\u")) out.append((char) HexFormat.fromHexDigits(text, at, at += 4));
                else if (skip("\\")) out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
                else out.append(text.charAt(at++));
            }
            return out.toString();
        }

        private boolean skip(String token) {
            boolean found = text.startsWith(token, at);
            if (found) at += token.length();
            return found;
        }
    }
}
