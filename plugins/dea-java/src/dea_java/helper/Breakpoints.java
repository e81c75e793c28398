package dea.helper;

import java.util.*;

/** Keeps dea's breakpoints by their ids. */
final class Breakpoints {
    private final Debugger debugger;
    private final Map<Integer, Breakpoint> byId = new LinkedHashMap<>();

    Breakpoints(Debugger debugger) {
        this.debugger = debugger;
    }

    /** Returns its binding. */
    Json add(Json request) throws Exception {
        Breakpoint breakpoint =
                switch (request.text("kind")) {
                    case "line" -> new LineBreakpoint(debugger, request);
                    case "function" -> new MethodBreakpoint(debugger, request);
                    case "watch" -> new FieldWatch(debugger, request);
                    default -> new ThrowBreakpoint(debugger, request);
                };
        try {
            breakpoint.set();
        } catch (Exception refused) {
            breakpoint.clear();
            throw refused;
        }
        byId.put(breakpoint.id, breakpoint);
        debugger.exceptions.update();
        return breakpoint.binding();
    }

    void remove(int id) {
        Breakpoint breakpoint = byId.remove(id);
        if (breakpoint != null) breakpoint.clear();
        debugger.exceptions.update();
    }

    <T extends Breakpoint> List<T> all(Class<T> kind) {
        List<T> found = new ArrayList<>();
        for (Breakpoint breakpoint : byId.values()) {
            if (kind.isInstance(breakpoint)) found.add(kind.cast(breakpoint));
        }
        return found;
    }

    /** Stops the program once, as it enters a {@code main} of the user's. */
    void addEntry() {
        new MethodBreakpoint(debugger, Json.of("breakpoint", 0).with("name", "main")) {
            @Override
            void reach(Scope scope, Stop stop) {
                stop.because(Stop.Reason.ENTRY);
                clear();
            }

            @Override
            void announce() {}
        }.set();
    }
}
