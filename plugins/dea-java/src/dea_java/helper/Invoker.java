package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

/**
 * Runs a method in one of the program's threads, while the others stay as they are.
 *
 * <p>JDI's call blocks, so it is made from another thread of the helper. Meanwhile this one passes over the breakpoints
 * that the method meets, and interrupts it at the deadline or when dea cancels.
 */
final class Invoker {
    private static final long GRACE = TimeUnit.SECONDS.toNanos(2);
    private static final int ALONE = ObjectReference.INVOKE_SINGLE_THREADED;
    private static final int MAX_KEPT = 1000;

    /** The frames are those that the call has added to the stack. */
    private record Stuck(int frames, int resumes) {}

    private final Debugger debugger;
    private final ExecutorService callers = Executors.newCachedThreadPool();
    /** Objects that an evaluation has made, and that nothing in the program holds. */
    private final Deque<ObjectReference> kept = new ArrayDeque<>();
    /** Threads whose call could not be interrupted, and ends only once the program runs. */
    private final Map<ThreadReference, Stuck> stuck = new HashMap<>();
    /** What is thrown in a thread to interrupt its call. It is made before the first call, since that takes one too. */
    private ObjectReference interruption;

    Invoker(Debugger debugger) {
        this.debugger = debugger;
    }

    /** The JVM runs a method only in a thread that an event has suspended, and not in one that was paused. */
    boolean canCallIn(ThreadReference thread) {
        return debugger.execution.isAtEvent(thread) && !stuck.containsKey(thread);
    }

    /**
     * Counts the frames of a call that is stuck. They are left out, so that the stop's own frames keep their numbers.
     */
    int hiddenFrames(ThreadReference thread) {
        Stuck call = stuck.get(thread);
        return call != null && call.resumes == debugger.execution.resumes() ? call.frames : 0;
    }

    /** The target is an object; or a class, for a static method or a constructor. */
    Value invoke(Scope scope, Mirror target, Method method, List<Value> arguments) throws Exception {
        ThreadReference thread = scope.thread;
        if (!canCallIn(thread)) {
            throw new Failure(
                    "eval_failed",
                    "The JVM calls " + method.name() + " only in the thread that a breakpoint or a step has stopped",
                    "Read fields, or run_step first");
        }
        if (interruption == null) {
            ClassType error =
                    (ClassType) debugger.vm.classesByName("java.lang.Error").get(0);
            Method constructor = error.concreteMethodByName("<init>", "()V");
            interruption = (ObjectReference) await(
                    new Scope(debugger, thread, 0), () -> error.newInstance(thread, constructor, List.of(), ALONE));
            interruption.disableCollection();
        }
        Value result = await(scope, () -> {
            if (target instanceof ObjectReference object) return object.invokeMethod(thread, method, arguments, ALONE);
            if (target instanceof InterfaceType type) return type.invokeMethod(thread, method, arguments, ALONE);
            ClassType type = (ClassType) target;
            return method.isConstructor()
                    ? type.newInstance(thread, method, arguments, ALONE)
                    : type.invokeMethod(thread, method, arguments, ALONE);
        });
        if (result instanceof ObjectReference object) hold(object);
        return result;
    }

    /** Makes an object that the collector leaves alone for now. While other threads run, it may take the first few. */
    <T extends ObjectReference> T keep(Supplier<T> maker) {
        while (true) {
            try {
                T object = maker.get();
                hold(object);
                return object;
            } catch (ObjectCollectedException tooLate) {
                // make another
            }
        }
    }

    void releaseObjects() {
        while (!kept.isEmpty()) kept.remove().enableCollection();
    }

    private void hold(ObjectReference object) {
        object.disableCollection();
        kept.add(object);
        if (kept.size() > MAX_KEPT) kept.remove().enableCollection();
    }

    private Value await(Scope scope, Callable<Value> call) throws Exception {
        ThreadReference thread = scope.thread;
        Field flag = thread.referenceType().fieldByName("interrupted");
        Value wasInterrupted = flag == null ? null : thread.getValue(flag);
        int depth = thread.frameCount();
        CompletableFuture<Value> result = new CompletableFuture<>();
        callers.execute(() -> {
            try {
                result.complete(call.call());
            } catch (Exception error) {
                result.completeExceptionally(error);
            }
            debugger.mailbox.post(result);
        });
        List<Object> postponed = new ArrayList<>();
        try {
            if (waitFor(result, thread, scope.deadline, postponed)) return result.get();
            if (!interrupt(result, thread, postponed)) {
                abandon(result, thread, depth);
                throw new Failure(
                        "timeout",
                        "The call is blocked, and goes on when the program does",
                        "It may need a lock that a stopped thread holds");
            }
            if (flag != null) thread.setValue(flag, wasInterrupted); // throwing in a thread also sets that
            throw new Failure(
                    "timeout",
                    "The call did not return in time, and was interrupted",
                    "Pass a longer timeout. Other threads do not run meanwhile");
        } catch (ExecutionException failed) {
            if (!(failed.getCause() instanceof InvocationException thrown)) throw (Exception) failed.getCause();
            String message = debugger.heap.text(thrown.exception(), "detailMessage");
            throw Failure.evaluation(Values.typeOf(thrown.exception()) + (message == null ? "" : ": " + message));
        } finally {
            debugger.mailbox.putBack(postponed);
            debugger.heap.forget();
        }
    }

    private boolean interrupt(Future<Value> result, ThreadReference thread, List<Object> postponed) throws Exception {
        try {
            if (interruption != null && !result.isDone()) thread.stop(interruption);
        } catch (UnsupportedOperationException | IllegalThreadStateException virtual) {
            thread.interrupt(); // the JVM throws in a virtual thread only while that is suspended
        }
        return waitFor(result, thread, System.nanoTime() + GRACE, postponed);
    }

    /** Returns false at the deadline, or when dea cancels or leaves. */
    private boolean waitFor(Future<Value> result, ThreadReference thread, long deadline, List<Object> postponed)
            throws InterruptedException {
        for (Object message; (message = debugger.mailbox.takeBefore(deadline)) != result; ) {
            if (message == null) return false;
            if (message instanceof EventSet events && Execution.threadOf(events) == null)
                debugger.execution.receive(events);
            else if (message instanceof EventSet events && thread.equals(Execution.threadOf(events))) events.resume();
            else postponed.add(message);
            if (message == Mailbox.Closed.DEA
                    || (message instanceof Json request
                            && request.text("request").equals("cancel"))) return false;
        }
        return true;
    }

    /** Suspends the thread in the middle of its call. The JVM suspends it once more when that ends. */
    private void abandon(CompletableFuture<Value> result, ThreadReference thread, int depth)
            throws IncompatibleThreadStateException {
        thread.suspend();
        stuck.put(thread, new Stuck(thread.frameCount() - depth, debugger.execution.resumes()));
        Runnable resume = () -> {
            stuck.remove(thread);
            thread.resume();
        };
        result.whenComplete((value, error) -> debugger.mailbox.post(resume));
    }
}
