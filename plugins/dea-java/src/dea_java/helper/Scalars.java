package dea.helper;

import com.sun.jdi.*;
import java.math.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;

/** Spells the values that read as one text. A date or a big number is rebuilt here from its fields. */
final class Scalars {
    private final Heap heap;

    Scalars(Heap heap) {
        this.heap = heap;
    }

    /** Returns null for an object of any other kind. */
    Shape shapeOf(ObjectReference object) {
        if (object instanceof StringReference string) return quoted(Shape.Kind.CONSTANT, heap.text(string));
        String type = object.referenceType().name();
        if (Types.BOXES.containsValue(type)) return Shape.constant(spell((PrimitiveValue) heap.get(object, "value")));
        if (isEnum(object)) return Shape.constant(String.valueOf(heap.text(object, "name")));
        try {
            return switch (type) {
                case "java.lang.StringBuilder", "java.lang.StringBuffer" ->
                    quoted(Shape.Kind.TEXT, builderText(object));
                case "java.util.concurrent.atomic.AtomicInteger", "java.util.concurrent.atomic.AtomicLong" ->
                    changing(heap.wide(object, "value"));
                case "java.util.concurrent.atomic.AtomicBoolean" -> changing(heap.wide(object, "value") != 0);
                // A setter leaves the time in a calendar, and the field out of date.
                case "java.util.Date" ->
                    heap.get(object, "cdate") == null || heap.wide(heap.object(object, "cdate"), "normalized") != 0
                            ? changing(Instant.ofEpochMilli(heap.wide(object, "fastTime")))
                            : null;
                default -> {
                    Object rebuilt = rebuild(object);
                    yield rebuilt == null ? null : Shape.constant(rebuilt);
                }
            };
        } catch (DateTimeException
                | IllegalArgumentException
                | NullPointerException
                | IndexOutOfBoundsException halfMade) {
            return null; // its constructor is still running, so it is shown by its fields
        }
    }

    static boolean isEnum(ObjectReference object) {
        return object.referenceType() instanceof ClassType type
                && type.superclass() != null
                && (type.superclass().name().equals("java.lang.Enum")
                        || type.superclass().isEnum());
    }

    static String spell(PrimitiveValue value) {
        return value instanceof CharValue c
                ? quote(String.valueOf(c.value()), '\'')
                : Operators.unwrap(value).toString();
    }

    static String quote(String text, char quote) {
        StringBuilder out = new StringBuilder(text.length() + 2).append(quote);
        text.codePoints().forEach(c -> {
            int escape = "\\\n\r\t\b\f".indexOf(c);
            if (escape >= 0) out.append('\\').append("\\nrtbf".charAt(escape));
            else if (c == quote) out.append('\\').append(quote);
            else if (Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)
                out.append("\\u").append(HexFormat.of().toHexDigits((char) c));
            else out.appendCodePoint(c);
        });
        return out.append(quote).toString();
    }

    private static Shape quoted(Shape.Kind kind, String text) {
        return new Shape(kind, quote(text, '"'), text.length(), null);
    }

    private static Shape changing(Object text) {
        return new Shape(Shape.Kind.TEXT, text.toString(), -1, null);
    }

    private Object rebuild(ObjectReference it) {
        return switch (it.referenceType().name()) {
            case "java.math.BigInteger" -> bigInteger(it);
            case "java.math.BigDecimal" ->
                new BigDecimal(
                        heap.wide(it, "intCompact") == Long.MIN_VALUE
                                ? bigInteger(heap.object(it, "intVal"))
                                : BigInteger.valueOf(heap.wide(it, "intCompact")),
                        heap.number(it, "scale"));
            case "java.time.LocalDate" ->
                LocalDate.of(heap.number(it, "year"), heap.number(it, "month"), heap.number(it, "day"));
            case "java.time.LocalTime" ->
                LocalTime.of(
                        heap.number(it, "hour"),
                        heap.number(it, "minute"),
                        heap.number(it, "second"),
                        heap.number(it, "nano"));
            case "java.time.LocalDateTime" -> part(it, "date") + "T" + part(it, "time");
            case "java.time.OffsetDateTime" -> part(it, "dateTime") + part(it, "offset");
            case "java.time.ZonedDateTime" ->
                part(it, "dateTime")
                        + part(it, "offset")
                        + (part(it, "zone").equals(part(it, "offset")) ? "" : "[" + part(it, "zone") + "]");
            case "java.time.ZoneOffset", "java.time.ZoneRegion" -> heap.text(it, "id");
            case "java.time.YearMonth" -> YearMonth.of(heap.number(it, "year"), heap.number(it, "month"));
            case "java.time.Instant" -> Instant.ofEpochSecond(heap.wide(it, "seconds"), heap.wide(it, "nanos"));
            case "java.time.Duration" -> Duration.ofSeconds(heap.wide(it, "seconds"), heap.wide(it, "nanos"));
            case "java.time.Period" ->
                Period.of(heap.number(it, "years"), heap.number(it, "months"), heap.number(it, "days"));
            case "java.util.UUID" -> new UUID(heap.wide(it, "mostSigBits"), heap.wide(it, "leastSigBits"));
            case "java.util.Currency" -> heap.text(it, "currencyCode");
            case "java.util.regex.Pattern" -> "Pattern(" + quote(heap.text(it, "pattern"), '"') + ")";
            case "java.io.File", "sun.nio.fs.WindowsPath" -> heap.text(it, "path");
            case "sun.nio.fs.UnixPath" ->
                new String(bytes(heap.array(it, "path"), Integer.MAX_VALUE), StandardCharsets.UTF_8);
            case "java.net.URI" -> heap.text(it, "string");
            default -> null;
        };
    }

    private String part(ObjectReference object, String name) {
        return rebuild(heap.object(object, name)).toString();
    }

    private BigInteger bigInteger(ObjectReference it) {
        List<Value> words = Heap.elements(heap.array(it, "mag"), 0, Integer.MAX_VALUE);
        ByteBuffer magnitude = ByteBuffer.allocate(words.size() * Integer.BYTES);
        for (Value word : words) magnitude.putInt(((IntegerValue) word).value());
        return new BigInteger(heap.number(it, "signum"), magnitude.array());
    }

    /**
     * Java 8 keeps chars. Later ones keep Latin-1, or with a {@code coder} of 1, UTF-16 in the machine's byte order.
     */
    private String builderText(ObjectReference builder) {
        ArrayReference value = heap.array(builder, "value");
        int count = heap.number(builder, "count");
        if (value.referenceType().name().equals("byte[]")) {
            int coder = heap.number(builder, "coder");
            byte[] bytes = bytes(value, count << coder);
            return coder == 0
                    ? new String(bytes, StandardCharsets.ISO_8859_1)
                    : ByteBuffer.wrap(bytes)
                            .order(java.nio.ByteOrder.nativeOrder())
                            .asCharBuffer()
                            .toString();
        }
        StringBuilder text = new StringBuilder();
        for (Value c : Heap.elements(value, 0, count)) text.append(((CharValue) c).value());
        return text.toString();
    }

    private static byte[] bytes(ArrayReference array, int count) {
        List<Value> values = Heap.elements(array, 0, count);
        byte[] bytes = new byte[values.size()];
        for (int i = 0; i < bytes.length; i++) bytes[i] = ((ByteValue) values.get(i)).value();
        return bytes;
    }
}
