package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Says what each thread waits for. dea finds the deadlocks among those waits. */
final class Waits {
    private final Debugger debugger;
    private final List<ThreadReference> threads;

    Waits(Debugger debugger) {
        this.debugger = debugger;
        threads = debugger.threads.all();
    }

    List<Json> describe() throws IncompatibleThreadStateException {
        List<Json> waits = new ArrayList<>();
        for (ThreadReference thread : threads) {
            Json wait =
                    switch (thread.status()) {
                        case ThreadReference.THREAD_STATUS_MONITOR ->
                            waitFor("lock", ownerOf(thread.currentContendedMonitor()), true);
                        case ThreadReference.THREAD_STATUS_SLEEPING -> waitFor("sleep", null, false);
                        case ThreadReference.THREAD_STATUS_WAIT -> parkedOrWaiting(thread);
                        default -> null;
                    };
            if (wait != null) waits.add(wait.with("thread", debugger.threads.id(thread)));
        }
        return waits;
    }

    private Json parkedOrWaiting(ThreadReference thread) throws IncompatibleThreadStateException {
        boolean timed = false;
        for (StackFrame frame : thread.frames()) {
            Method method = frame.location().method();
            if (!Subscriptions.isJdk(method.declaringType())) break;
            timed |= method.name().matches("parkNanos|parkUntil");
            if (method.name().startsWith("sleep")) return waitFor("sleep", null, false);
            if (method.name().equals("join")
                    && method.signature().equals("()V")
                    && frame.thisObject() instanceof ThreadReference other) {
                return waitFor("thread", other, true);
            }
        }
        ObjectReference blocker = debugger.heap.object(thread, "parkBlocker");
        if (blocker == null) return waitFor("notify", null, false);
        String type = blocker.referenceType().name();
        if (type.contains("Lock$"))
            return waitFor("lock", (ThreadReference) debugger.heap.object(blocker, "exclusiveOwnerThread"), !timed);
        String kind = type.endsWith("$ConditionObject") ? "condition" : type.replaceAll(".*\\.|\\$.*", "");
        return waitFor(kind, null, false);
    }

    /** The JVM does not name an owner that is a virtual thread, so each thread is then asked what it owns. */
    private ThreadReference ownerOf(ObjectReference monitor) throws IncompatibleThreadStateException {
        if (monitor == null) return null;
        ThreadReference owner = monitor.owningThread();
        if (owner != null && threads.contains(owner)) return owner;
        for (ThreadReference thread : threads) {
            if (thread.ownedMonitors().contains(monitor)) return thread;
        }
        return null;
    }

    private Json waitFor(String kind, ThreadReference other, boolean certain) {
        return Json.of("on", kind)
                .with("others", other == null ? List.of() : List.of(debugger.threads.id(other)))
                .with("certain", certain);
    }
}
