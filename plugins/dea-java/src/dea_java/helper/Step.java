package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;

/** The step that is under way, if there is one. */
final class Step {
    private final Debugger debugger;
    private final Subscriptions subscriptions = new Subscriptions();
    private Json returned;

    Step(Debugger debugger) {
        this.debugger = debugger;
    }

    /** The kind is {@code over}, {@code into} or {@code out}. */
    void begin(String kind, ThreadReference thread) throws IncompatibleThreadStateException {
        int depth =
                switch (kind) {
                    case "into" -> StepRequest.STEP_INTO;
                    case "over" -> StepRequest.STEP_OVER;
                    default -> StepRequest.STEP_OUT;
                };
        Location from = thread.frame(0).location();
        StepRequest request = debugger.requests.createStepRequest(thread, StepRequest.STEP_LINE, depth);
        if (depth == StepRequest.STEP_INTO && !Subscriptions.isJdk(from.declaringType())) {
            Subscriptions.JDK.forEach(request::addClassExclusionFilter);
        }
        subscriptions.add(request, (event, stop) -> arrive((StepEvent) event, stop));
        if (depth == StepRequest.STEP_OUT && debugger.sources.isUsers(from)) awaitResult(thread, from);
    }

    void cancel() {
        subscriptions.clear();
        returned = null;
    }

    private void arrive(StepEvent event, Stop stop) throws IncompatibleThreadStateException {
        Method method = event.location().method();
        if (method.isBridge() || (method.isSynthetic() && method.name().startsWith("access$"))) {
            Json result = returned;
            cancel();
            begin("into", event.thread()); // through the compiler's own method, whichever way the step was going
            returned = result;
        } else {
            stop.because(Stop.Reason.STEP).details.with("returned", returned);
        }
    }

    /** Events for the exits of methods slow every call, so they are asked for only at the return itself. */
    private void awaitResult(ThreadReference thread, Location from) throws IncompatibleThreadStateException {
        int frames = thread.frameCount();
        for (long index : Bytecode.valueReturns(from.method())) {
            if (index == from.codeIndex()) {
                noteNextExit(thread);
                return;
            }
            BreakpointRequest request =
                    debugger.requests.createBreakpointRequest(from.method().locationOfCodeIndex(index));
            request.addThreadFilter(thread);
            subscriptions.add(request, (event, stop) -> {
                if (thread.frameCount() == frames) noteNextExit(thread);
            });
        }
    }

    private void noteNextExit(ThreadReference thread) {
        MethodExitRequest request = debugger.requests.createMethodExitRequest();
        request.addThreadFilter(thread);
        request.addCountFilter(1);
        subscriptions.add(
                request, (event, stop) -> returned = debugger.values.preview(((MethodExitEvent) event).returnValue()));
    }
}
