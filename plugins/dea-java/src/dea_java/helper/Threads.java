package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Numbers the program's threads, and describes their stacks. */
final class Threads {
    private static final Set<String> JVM_GROUPS = Set.of("system", "InnocuousThreadGroup", "CarrierThreads");
    private static final int MAX_VIRTUAL = 2000;

    private final Debugger debugger;
    private final Map<ThreadReference, Integer> ids = new HashMap<>();
    private final List<ThreadReference> byId = new ArrayList<>();
    private final Map<ThreadReference, Boolean> isJvms = new WeakHashMap<>();

    Threads(Debugger debugger) {
        this.debugger = debugger;
    }

    int id(ThreadReference thread) {
        if (ids.putIfAbsent(thread, byId.size() + 1) == null) byId.add(thread);
        return ids.get(thread);
    }

    ThreadReference withId(int id) {
        if (id > 0 && id <= byId.size()) return byId.get(id - 1);
        throw new Failure("not_found", "No thread " + id, "state_stack(thread=\"all\") lists them");
    }

    /** Counts the platform threads, and the one that has stopped. Finding the other virtual ones takes too long. */
    int count(ThreadReference stopped) {
        List<ThreadReference> threads = platformThreads();
        return threads.size() + (threads.contains(stopped) ? 0 : 1);
    }

    /** Lists those that run any code, without the JVM's own. */
    List<ThreadReference> all() {
        List<ThreadReference> threads = platformThreads();
        // JDWP lists virtual threads only with an option that older JVMs refuse, so they are looked for on the heap.
        for (ReferenceType type : debugger.vm.classesByName("java.lang.VirtualThread")) {
            if (!type.isInitialized()) continue;
            List<ObjectReference> instances = type.instances(MAX_VIRTUAL);
            if (instances.size() == MAX_VIRTUAL)
                debugger.mailbox.notice("Only " + MAX_VIRTUAL + " virtual threads were looked at");
            for (ObjectReference instance : instances) {
                if (instance instanceof ThreadReference thread && !threads.contains(thread)) threads.add(thread);
            }
        }
        threads.removeIf(thread -> depth(thread) == 0);
        return threads;
    }

    List<Json> describeAll() {
        return all().stream()
                .map(thread -> Json.of("id", id(thread)).with("name", thread.name()))
                .toList();
    }

    /** Chooses the thread in which to show a pause: at best, one that is at work in the user's code. */
    ThreadReference busiest() {
        ThreadReference best = null;
        int bestRank = -1;
        for (ThreadReference thread : all()) {
            int rank = !runsUsersCode(thread)
                    ? 0
                    : switch (thread.status()) {
                        case ThreadReference.THREAD_STATUS_RUNNING -> 3;
                        case ThreadReference.THREAD_STATUS_MONITOR -> 2;
                        default -> 1;
                    };
            if (rank > bestRank) {
                best = thread;
                bestRank = rank;
            }
        }
        return best != null ? best : debugger.vm.allThreads().get(0);
    }

    List<Json> frames(ThreadReference thread, int start, int count) throws IncompatibleThreadStateException {
        int hidden = debugger.invoker.hiddenFrames(thread);
        int depth = depth(thread) - hidden;
        List<Json> frames = new ArrayList<>();
        if (start >= depth) return frames;
        for (StackFrame frame : thread.frames(hidden + start, Math.min(count, depth - start))) {
            Location location = frame.location();
            int height = depth - start - frames.size();
            Json place = location.method().isObsolete() ? debugger.reloader.placeBefore(thread, height) : null;
            frames.add(Json.of("place", place != null ? place : debugger.sources.place(location))
                    .with("user", place != null || debugger.sources.isUsers(location))
                    .with(
                            "activation",
                            id(thread) + " " + height + " " + location.method().hashCode()));
        }
        return frames;
    }

    private List<ThreadReference> platformThreads() {
        List<ThreadReference> threads = new ArrayList<>();
        for (ThreadReference thread : debugger.vm.allThreads()) {
            if (isJvms.computeIfAbsent(thread, Threads::isJvms)) continue;
            id(thread);
            threads.add(thread);
        }
        return threads;
    }

    private boolean runsUsersCode(ThreadReference thread) {
        try {
            return thread.frames().stream().anyMatch(frame -> debugger.sources.isUsers(frame.location()));
        } catch (IncompatibleThreadStateException ended) {
            return false;
        }
    }

    private static boolean isJvms(ThreadReference thread) {
        ThreadGroupReference group = thread.threadGroup();
        return group == null
                || JVM_GROUPS.contains(group.name())
                || thread.name().equals("DestroyJavaVM");
    }

    private static int depth(ThreadReference thread) {
        try {
            return thread.frameCount();
        } catch (IncompatibleThreadStateException | IllegalThreadStateException | ObjectCollectedException ended) {
            return 0;
        }
    }
}
