package dea.helper;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;

/** What a Java or Kotlin file tells that JDI does not: its package, its imports, and its blocks in braces. */
final class SourceText {
    private static final Pattern PACKAGE = Pattern.compile("\\bpackage\\s+([\\p{L}\\w.`]+)");
    private static final Pattern IMPORT = Pattern.compile("\\bimport\\s+(?:static\\s+)?([\\p{L}\\w.*]+)");
    private static final Pattern LOOP = Pattern.compile("\\s*(?:\\w+:\\s*)?for\\s*\\((?:[^=;:]*\\s(\\w+)\\s*=)?");
    private static final Pattern CATCH = Pattern.compile("\\s*catch\\s*\\(([^{]*)\\)\\s*");

    /** The head is the code between the last brace and this block's own. */
    private record Block(String head, int headLine, int first, int last, Block previous) {}

    /** A {@code catch} at a line, with the words between its brackets. */
    record Catch(int line, List<String> words) {}

    final String packageName;
    /** The text, with comments and literals blanked. */
    private final String code;

    private List<Block> blocks;

    SourceText(Path file) {
        code = blank(read(file).replace("\r\n", "\n").replace('\r', '\n'));
        Matcher declared = PACKAGE.matcher(code);
        packageName = declared.find() ? declared.group(1).replace("`", "") : "";
    }

    List<String> imports() {
        return IMPORT.matcher(code).results().map(found -> found.group(1)).toList();
    }

    int lineCount() {
        return (int) code.lines().count();
    }

    /** Returns the last line of the innermost block that is open at the end of a line; 0 if none is. */
    int endOfBlockAt(int line) {
        for (Block block : blocks()) {
            if (block.first <= line && line < block.last) return block.last;
        }
        return 0;
    }

    /** Says whether the compiler puts a line's code in several places: the head of a loop, and a {@code finally}. */
    boolean isRepeated(int line) {
        if (LOOP.matcher(line(line)).lookingAt()) return true;
        return blocks().stream()
                .anyMatch(it ->
                        it.first <= line && line <= it.last && it.head.strip().equals("finally"));
    }

    /** Returns the variable that a {@code for (int i = ...)} on a line declares, if there is one. */
    Set<String> declaredByLoopAt(int line) {
        Matcher loop = LOOP.matcher(line(line));
        return loop.lookingAt() && loop.group(1) != null ? Set.of(loop.group(1)) : Set.of();
    }

    /** Says whether a line is in a block whose head has one of some words, given as a regex. */
    boolean isInside(int line, String words) {
        Pattern head = Pattern.compile("\\b(" + words + ")\\b");
        return blocks().stream()
                .anyMatch(it -> it.headLine <= line
                        && line <= it.last
                        && head.matcher(it.head).find());
    }

    /** Lists the {@code catch} clauses of each {@code try} that a line is in. */
    List<Catch> catchesAround(int line) {
        List<Catch> found = new ArrayList<>();
        for (Block block : blocks()) {
            Matcher clause = CATCH.matcher(block.head);
            if (!clause.matches()) continue;
            Block tried = block;
            while (tried.previous != null && CATCH.matcher(tried.head).matches()) tried = tried.previous;
            int resources = tried.head.lastIndexOf("try");
            int first = resources < 0 ? tried.first : tried.headLine + newlines(tried.head, resources);
            if (first <= line && line <= tried.last) {
                int at = block.headLine + newlines(block.head, block.head.indexOf("catch"));
                found.add(new Catch(at, List.of(clause.group(1).split("[^\\p{L}\\w$]+"))));
            }
        }
        return found;
    }

    /** Lists them in the order in which they end, so an inner one comes before those around it. */
    private List<Block> blocks() {
        if (blocks != null) return blocks;
        blocks = new ArrayList<>();
        Deque<Block> open = new ArrayDeque<>();
        Block previous = null;
        for (int at = 0, line = 1, head = 0, headLine = 1; at < code.length(); at++) {
            char c = code.charAt(at);
            if (c == '\n') line++;
            if (c != '{' && c != '}') continue;
            if (c == '{') {
                open.push(new Block(code.substring(head, at), headLine, line, 0, previous));
            } else if (!open.isEmpty()) {
                Block begun = open.pop();
                previous = new Block(begun.head, begun.headLine, begun.first, line, begun.previous);
                blocks.add(previous);
            }
            head = at + 1;
            headLine = line;
        }
        return blocks;
    }

    private String line(int number) {
        return code.lines().skip(number - 1).findFirst().orElse("");
    }

    private static int newlines(String text, int end) {
        return (int) text.chars().limit(end).filter(c -> c == '\n').count();
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException unreadable) {
            return "";
        }
    }

    private static String blank(String text) {
        char[] code = text.toCharArray();
        for (int at = 0; at < code.length; ) {
            int end = endOfLiteral(text, at);
            if (end == at) at++;
            for (; at < end; at++) code[at] = code[at] == '\n' ? '\n' : ' ';
        }
        return new String(code);
    }

    /** Returns the end of the comment, string or character that starts here; if none does, the start. */
    private static int endOfLiteral(String text, int start) {
        char c = text.charAt(start);
        if (c != '/' && c != '"' && c != '\'' && c != '`') return start;
        String opening = text.startsWith("\"\"\"", start)
                ? "\"\"\""
                : c == '/' ? text.substring(start, Math.min(start + 2, text.length())) : "" + c;
        if (c == '/' && !opening.equals("//") && !opening.equals("/*")) return start;
        String closing = opening.equals("//") ? "\n" : opening.equals("/*") ? "*/" : opening;
        int at = start + opening.length();
        while (at < text.length()
                && !text.startsWith(closing, at)
                && !(closing.length() == 1 && text.charAt(at) == '\n')) {
            at += c != '/' && text.charAt(at) == '\\' ? 2 : 1;
        }
        return Math.min(at + closing.length(), text.length());
    }
}
