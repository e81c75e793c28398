package dea.helper;

import java.util.*;
import java.util.regex.*;

/** Splits an expression into tokens, and reads its literals. */
final class Lexer {
    private static final Pattern TOKEN = Pattern.compile(String.join(
            "|",
            "\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*",
            "0[xXbB][\\p{XDigit}_]+[lL]?",
            "(?:\\d[\\d_]*(?:\\.[\\d_]*)?|\\.\\d[\\d_]*)(?:[eE][+-]?\\d+)?[lLfFdD]?",
            "\"(?:[^\"\\\\\\n]++|\\\\.)*+\"",
            "'(?:[^'\\\\\\n]++|\\\\.)++'",
            "->|::|\\+\\+|--|&&|\\|\\||(?:<<|>>>?|[-+*/%&|^<>=!])=?",
            "\\S"));
    private static final Pattern UNICODE_ESCAPE = Pattern.compile("\\\\(?:u+(\\p{XDigit}{4})|.)");

    private Lexer() {}

    static List<String> tokens(String text) {
        List<String> tokens = new ArrayList<>();
        for (Matcher token = TOKEN.matcher(text); token.find(); ) tokens.add(token.group());
        return tokens;
    }

    static boolean isName(String token) {
        return !token.isEmpty() && Character.isJavaIdentifierStart(token.codePointAt(0));
    }

    static boolean isNumber(String token) {
        return !token.isEmpty()
                && Character.isDigit(token.charAt(token.length() > 1 && token.charAt(0) == '.' ? 1 : 0));
    }

    static boolean isQuoted(String token) {
        return token.length() > 1 && (token.charAt(0) == '"' || token.charAt(0) == '\'');
    }

    /** The sign is read with it, since the least int has no positive. */
    static Object number(String sign, String token) {
        String digits = token.replace("_", "").toLowerCase(Locale.ROOT);
        int radix = digits.startsWith("0x") ? 16 : digits.startsWith("0b") ? 2 : digits.matches("0\\d+l?") ? 8 : 10;
        if (radix == 10 && digits.endsWith("f")) return Float.valueOf(sign + digits);
        if (radix == 10 && !digits.matches("\\d+l?")) return Double.valueOf(sign + digits);
        boolean isLong = digits.endsWith("l");
        digits = digits.substring(radix == 16 || radix == 2 ? 2 : 0, digits.length() - (isLong ? 1 : 0));
        if (radix == 10) return isLong ? (Object) Long.valueOf(sign + digits) : (Object) Integer.valueOf(sign + digits);
        int factor = sign.isEmpty() ? 1 : -1;
        return isLong
                ? (Object) (factor * Long.parseUnsignedLong(digits, radix))
                : (Object) (factor * Integer.parseUnsignedInt(digits, radix));
    }

    /** Returns a String or a Character. */
    static Object quoted(String token) {
        String text = UNICODE_ESCAPE
                .matcher(token.substring(1, token.length() - 1))
                .replaceAll(escape -> {
                    String plain = escape.group(1) == null
                            ? escape.group()
                            : String.valueOf((char) Integer.parseInt(escape.group(1), 16));
                    return Matcher.quoteReplacement(plain.equals("\\") ? "\\\\" : plain);
                })
                .translateEscapes();
        if (token.charAt(0) == '"') return text;
        if (text.length() != 1) throw new IllegalArgumentException("a string takes double quotes");
        return text.charAt(0);
    }
}
