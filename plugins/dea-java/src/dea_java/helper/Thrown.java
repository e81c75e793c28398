package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.ExceptionEvent;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Pattern;

/**
 * Works out where an exception will go, while its frames are still alive.
 *
 * <p>The JVM names only the first handler, and to it a {@code finally}, a {@code synchronized} and a try-with-resources
 * are handlers too. In the user's code, the source tells those from a {@code catch}. A library's handler is waited for:
 * if it throws again, there is another event.
 */
final class Thrown {
    /** Classes that wrap an exception in another, of which the JVM's search for a handler knows nothing. */
    private static final Pattern REFLECTION = Pattern.compile("(jdk\\.internal|sun|java\\.lang)\\.reflect\\..*");
    /** Classes at the bottom of a stack that let an exception end the thread. */
    private static final Pattern STARTERS = Pattern.compile(String.join(
            "|",
            REFLECTION.pattern(),
            Pattern.quote(SourceLauncher.PACKAGE) + ".*",
            "java\\.lang\\.(Thread|VirtualThread|invoke\\.).*",
            "jdk\\.internal\\.vm\\..*",
            "java\\.util\\.TimerThread",
            "java\\.util\\.concurrent\\.(ThreadPoolExecutor.*|ThreadPerTaskExecutor\\$TaskRunner)",
            "kotlin\\.concurrent\\..*",
            ".*\\$\\$Lambda.*"));

    final ObjectReference exception;
    final List<Location> stack = new ArrayList<>();
    /** The indices of the user's innermost and outermost frames; -1 if there is none. */
    final int innermost, outermost;

    private final Sources sources;
    private final BitSet users = new BitSet();
    /** The index of the frame with the first handler; the stack's size if there is none. */
    private final int handler;

    private final Location handlerLocation;

    Thrown(ExceptionEvent event, Sources sources) throws IncompatibleThreadStateException {
        this.sources = sources;
        exception = event.exception();
        handlerLocation = event.catchLocation();
        for (StackFrame frame : event.thread().frames()) {
            users.set(stack.size(), sources.isUsers(frame.location()));
            stack.add(frame.location());
        }
        innermost = users.nextSetBit(0);
        outermost = users.length() - 1;
        int index = 0;
        while (index < stack.size()
                && (handlerLocation == null || !stack.get(index).method().equals(handlerLocation.method()))) index++;
        handler = index;
    }

    boolean reachesUsersCode() {
        return innermost >= 0 && handler >= innermost;
    }

    boolean isCaughtByLibrary() {
        return handler < innermost && !Subscriptions.isJdk(handlerLocation.declaringType());
    }

    /** Says whether it is sure to leave the user's outermost frame. */
    boolean escapes() {
        if (!reachesUsersCode()) return false;
        for (int index = innermost; index <= outermost; index++) {
            if (mayStopAt(index)) return false;
        }
        return true;
    }

    /** Says whether it is sure to end its thread. */
    boolean isUncaught() {
        if (handlerLocation == null
                && stack.stream()
                        .noneMatch(it -> is(REFLECTION, it) || it.method().isStaticInitializer())) return true;
        if (!escapes()) return false;
        Method entry = stack.get(outermost).method();
        boolean isMain = entry.name().equals("main") && entry.isStatic(); // whichever launcher has called it
        return isMain || stack.subList(outermost + 1, stack.size()).stream().allMatch(it -> is(STARTERS, it));
    }

    private boolean mayStopAt(int index) {
        Location location = stack.get(index);
        if (!users.get(index)) {
            boolean isGenerated =
                    location.lineNumber() < 0 && !location.method().isNative();
            return is(REFLECTION, location) || (index >= handler && !isGenerated);
        }
        if (index < handler) return false;
        Path file = sources.fileOf(location.declaringType());
        if (file == null) return true;
        SourceText text = sources.text(file);
        int line = location.lineNumber("Java");
        // Kotlin inlines handlers whose source is elsewhere, and numbers inlined code past the end of the file.
        if (line > text.lineCount() || text.isInside(line, "runCatching")) return true;
        if (index == handler && !text.isInside(line, "try|catch|synchronized")) return true;
        return text.catchesAround(line).stream()
                .anyMatch(clause -> isIn(location.method(), clause.line()) && matches(clause));
    }

    private boolean matches(SourceText.Catch clause) {
        return clause.words().stream().anyMatch(word -> Types.isInstance(exception.referenceType(), word));
    }

    /** A lambda may be written inside a {@code try} that belongs to the method around it. */
    private static boolean isIn(Method method, int line) {
        try {
            return !method.locationsOfLine("Java", null, line).isEmpty();
        } catch (AbsentInformationException stripped) {
            return true;
        }
    }

    private static boolean is(Pattern classes, Location location) {
        return classes.matcher(location.declaringType().name()).matches();
    }
}
