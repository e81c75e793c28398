package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

/** Stops at exceptions: those that end a thread or fail a test, and those that a breakpoint asks for. */
final class Exceptions {
    /** Each costs its thread a round trip, so a class that has thrown this many harmless ones is passed over. */
    private static final int MAX_HARMLESS = 2000;

    private static final int MAX_CAUSES = 10;
    /** These throw and catch many as a matter of course. */
    private static final List<String> NOISY = List.of(
            "java.lang.ClassLoader",
            "java.net.URLClassLoader*",
            "jdk.internal.loader.*",
            "java.lang.invoke.*",
            "com.sun.tools.javac.*");

    private final Debugger debugger;
    private Subscriptions caught = new Subscriptions();
    /**
     * The last exception that each breakpoint, or with a null key the program's own fault, has stopped a thread for.
     */
    private final Map<ThreadReference, Map<Integer, ObjectReference>> reported = new WeakHashMap<>();

    private boolean crashesStop;
    /** By the name of the class that threw them. */
    private final Map<String, Integer> harmless = new HashMap<>();

    private List<String> passedOver;
    private ObjectReference current;

    Exceptions(Debugger debugger) {
        this.debugger = debugger;
    }

    void begin(boolean crashesStop) {
        this.crashesStop = crashesStop;
        new Subscriptions().add(debugger.requests.createExceptionRequest(null, false, true), this::handle);
        update();
    }

    /** Asks for the caught exceptions that are needed now: all for a breakpoint, and errors in any case. */
    void update() {
        List<String> busy = new ArrayList<>(harmless.keySet());
        busy.removeIf(name -> harmless.get(name) < MAX_HARMLESS);
        if (!debugger.breakpoints.all(ThrowBreakpoint.class).isEmpty()) busy.clear();
        if (busy.equals(passedOver)) return;
        passedOver = busy;
        Subscriptions old = caught;
        caught = new Subscriptions();
        ExceptionRequest request = debugger.requests.createExceptionRequest(null, true, false);
        NOISY.forEach(request::addClassExclusionFilter);
        busy.forEach(request::addClassExclusionFilter);
        caught.add(request, this::handle);
        for (String name : busy) {
            ReferenceType error = debugger.vm.classesByName("java.lang.Error").get(0);
            ExceptionRequest ofErrors = debugger.requests.createExceptionRequest(error, true, false);
            ofErrors.addClassFilter(name);
            caught.add(ofErrors, this::handle);
        }
        old.retire();
    }

    /** Returns the exception that is being thrown, if that is why the program has stopped or a condition is tested. */
    ObjectReference current() {
        return current;
    }

    void forgetCurrent() {
        current = null;
    }

    private void handle(Event raised, Stop stop) throws Exception {
        ExceptionEvent event = (ExceptionEvent) raised;
        ThreadReference thread = event.thread();
        Thrown thrown = new Thrown(event, debugger.sources);
        current = thrown.exception;
        String test = Tests.failedBy(thrown, thread, debugger.heap);
        if ((test != null || (crashesStop && thrown.isUncaught())) && isNew(thread, null, thrown.exception, true)) {
            stop.because(Stop.Reason.EXCEPTION).details.with("test", test);
        }
        for (ThrowBreakpoint breakpoint : debugger.breakpoints.all(ThrowBreakpoint.class)) {
            if (breakpoint.concerns(thrown)
                    && isNew(thread, breakpoint.id, thrown.exception, breakpoint.isEscaping())
                    && breakpoint.holds(new Scope(debugger, thread, thrown.innermost), stop)) {
                stop.hit(breakpoint.id, Stop.Reason.EXCEPTION);
            }
        }
        if (stop.reason() != null) stop.details.with("exception", describe(thrown.exception, thread));
        else countHarmless(event.location().declaringType().name());
    }

    private void countHarmless(String thrower) {
        if (harmless.merge(thrower, 1, Integer::sum) != MAX_HARMLESS) return;
        update();
        if (!passedOver.contains(thrower)) return;
        debugger.mailbox.notice(Types.simpleName(thrower) + " has thrown " + MAX_HARMLESS
                + " caught exceptions, so its next may stop late or not at all. throw:escaping sees each");
    }

    /**
     * An exception is thrown again by each {@code finally} that it passes, and may be wrapped in another on its way.
     */
    private boolean isNew(ThreadReference thread, Integer breakpoint, ObjectReference exception, boolean orWrapped) {
        ObjectReference last =
                reported.computeIfAbsent(thread, key -> new HashMap<>()).put(breakpoint, exception);
        return last == null || !(orWrapped ? causes(exception) : List.of(exception)).contains(last);
    }

    /** Lists an exception, its cause, and so on. */
    private List<ObjectReference> causes(ObjectReference exception) {
        List<ObjectReference> chain = new ArrayList<>();
        for (ObjectReference it = exception; it != null && !chain.contains(it) && chain.size() < MAX_CAUSES; ) {
            chain.add(it);
            boolean isReflective = it.referenceType().name().equals("java.lang.reflect.InvocationTargetException");
            it = debugger.heap.object(it, isReflective ? "target" : "cause");
        }
        return chain;
    }

    private String describe(ObjectReference exception, ThreadReference thread) {
        List<ObjectReference> chain = causes(exception);
        String text = typeAndMessage(exception, thread);
        if (chain.size() == 1) return text;
        String root = typeAndMessage(chain.get(chain.size() - 1), thread);
        return text.contains(root) ? text : text + "; caused by " + root;
    }

    /**
     * A library's own {@code getMessage} is called, since that of a NullPointerException makes up the text. The user's
     * is not.
     */
    private String typeAndMessage(ObjectReference exception, ThreadReference thread) {
        Value message = debugger.heap.get(exception, "detailMessage");
        Method getter =
                ((ClassType) exception.referenceType()).concreteMethodByName("getMessage", "()Ljava/lang/String;");
        if (!getter.declaringType().name().equals("java.lang.Throwable")
                && debugger.sources.fileOf(getter.declaringType()) == null) {
            try {
                message = new Calls(new Scope(debugger, thread, 0)).invoke(exception, getter, List.of());
            } catch (Exception failed) {
                // the field will do
            }
        }
        return Types.simpleName(exception.referenceType().name())
                + (message instanceof StringReference text ? ": " + text.value() : "");
    }
}
