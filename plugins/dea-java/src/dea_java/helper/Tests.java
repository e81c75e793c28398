package dea.helper;

import com.sun.jdi.*;
import java.util.List;

/** Tells an exception that fails a JUnit test from one that the test expects. */
final class Tests {
    private static final List<String> RUNNERS = List.of("org.junit.", "junit.framework.");
    /** An assumption that does not hold skips the test. */
    private static final List<String> SKIPS =
            List.of("org.opentest4j.IncompleteExecutionException", "org.junit.internal.AssumptionViolatedException");

    private Tests() {}

    /** Returns the name of the test that an exception fails, or null. */
    static String failedBy(Thrown thrown, ThreadReference thread, Heap heap) throws IncompatibleThreadStateException {
        if (!thrown.escapes() || SKIPS.stream().anyMatch(it -> Types.isInstance(thrown.exception.referenceType(), it)))
            return null;
        boolean underRunner = false;
        for (int index = thrown.outermost + 1; index < thrown.stack.size(); index++) {
            String caller = thrown.stack.get(index).declaringType().name();
            if (caller.startsWith("org.junit.") && expects(caller, thread.frame(index), thrown.exception, heap))
                return null;
            underRunner |= RUNNERS.stream().anyMatch(caller::startsWith);
        }
        if (!underRunner) return null;
        Location test = thrown.stack.get(thrown.outermost);
        ObjectReference instance = thread.frame(thrown.outermost).thisObject();
        ReferenceType type = instance == null ? test.declaringType() : instance.referenceType();
        return Types.simpleName(type.name()) + "#" + test.method().name().replaceFirst("lambda\\$(.+)\\$\\d+", "$1");
    }

    /** Looks for JUnit 4's {@code @Test(expected = ...)} and its rule {@code ExpectedException}. */
    private static boolean expects(String caller, StackFrame frame, ObjectReference exception, Heap heap) {
        if (caller.endsWith(".ExpectException")) {
            return heap.object(frame.thisObject(), "expected") instanceof ClassObjectReference expected
                    && Types.isInstance(
                            exception.referenceType(), expected.reflectedType().name());
        }
        if (!caller.endsWith("$ExpectedExceptionStatement")) return false;
        ObjectReference builder = heap.object(heap.object(frame.thisObject(), "this$0"), "matcherBuilder");
        return heap.number(heap.object(builder, "matchers"), "size") > 0;
    }
}
