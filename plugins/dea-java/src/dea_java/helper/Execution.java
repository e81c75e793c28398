package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import java.util.*;

/**
 * Stops and resumes the program.
 *
 * <p>An event suspends only its own thread, so that a false condition holds up no other.
 * All are suspended once it turns out to be a stop. JDI counts suspensions, and at a stop each thread's count is one,
 * as calling a method needs.
 */
final class Execution {
    private final Debugger debugger;
    private final Step step;
    /** Events that other threads met just as the program stopped. They are looked at before it runs again. */
    private final Deque<EventSet> waiting = new ArrayDeque<>();
    /** The threads that are still where an event has suspended them. */
    private final Set<ThreadReference> atEvents = new HashSet<>();

    private boolean stopped = true;
    private int resumes;

    Execution(Debugger debugger) {
        this.debugger = debugger;
        step = new Step(debugger);
    }

    /** Returns a number that changes whenever the program is resumed. */
    int resumes() {
        return resumes;
    }

    boolean isAtEvent(ThreadReference thread) {
        return atEvents.contains(thread);
    }

    void receive(EventSet events) {
        ThreadReference thread = threadOf(events);
        if (thread != null) atEvents.add(thread);
        Stop stop = new Stop();
        if (stopped && thread != null) waiting.add(events);
        else stop = handle(events);
        if (stop.reason() != null) debugger.vm.suspend();
        else if (!stopped) atEvents.remove(thread);
        events.resume();
        if (stop.reason() != null) report(stop, thread);
    }

    /** The kind is one of dea's moves; or {@code proceed}, to go on with the one that a pause interrupted. */
    void resume(String kind, ThreadReference thread) throws IncompatibleThreadStateException {
        if (!kind.equals("proceed")) step.cancel();
        while (!waiting.isEmpty()) {
            EventSet events = waiting.remove();
            Stop stop = handle(events);
            if (stop.reason() != null) {
                report(stop, threadOf(events));
                return;
            }
        }
        if (!kind.equals("proceed") && !kind.equals("continue")) step.begin(kind, thread);
        debugger.values.dropHandles();
        debugger.invoker.releaseObjects();
        atEvents.clear();
        stopped = false;
        resumes++;
        debugger.vm.resume();
    }

    void pause() {
        if (stopped) return;
        debugger.vm.suspend();
        debugger.heap.forget();
        debugger.exceptions.forgetCurrent();
        report(new Stop().because(Stop.Reason.PAUSE), debugger.threads.busiest());
    }

    /** Returns null for events that are at no place in the code, such as the loading of a class. */
    static ThreadReference threadOf(EventSet events) {
        return events.eventIterator().next() instanceof LocatableEvent event ? event.thread() : null;
    }

    private Stop handle(EventSet events) {
        Stop stop = new Stop();
        debugger.heap.forget();
        if (threadOf(events) != null) debugger.exceptions.forgetCurrent();
        for (Event event : events) {
            try {
                Subscriptions.dispatch(event, stop);
            } catch (VMDisconnectedException exited) {
                throw exited;
            } catch (Exception error) {
                debugger.mailbox.notice(
                        "A stop may have been missed. " + Failure.of(error).getMessage());
            }
        }
        return stop;
    }

    private void report(Stop stop, ThreadReference thread) {
        stopped = true;
        debugger.heap.forget(); // other threads ran while the events were looked at
        if (stop.reason() != Stop.Reason.PAUSE) step.cancel();
        Threads threads = debugger.threads;
        debugger.mailbox.emit(
                "stopped",
                stop.toJson().with("thread", threads.id(thread)).with("thread_count", threads.count(thread)));
    }
}
