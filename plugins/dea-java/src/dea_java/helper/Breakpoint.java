package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.ClassPrepareRequest;
import java.util.*;

/** What every kind of breakpoint has: a condition, a capture, and a way to bind in classes as they are loaded. */
abstract class Breakpoint {
    final Debugger debugger;
    final int id;
    final Subscriptions hits = new Subscriptions();
    private final Subscriptions loads = new Subscriptions();
    private final Expression condition;
    private final List<String> captures;
    private final Map<String, Expression> parsed = new HashMap<>();
    /** The names in its condition and its captures. */
    final Set<String> namesRead = new HashSet<>();
    /** Where it is bound, as dea's {@code Place}; null until it is. */
    Json place;
    /** Why it is not bound. */
    String why;

    Breakpoint(Debugger debugger, Json request) {
        this.debugger = debugger;
        id = request.number("breakpoint");
        captures = request.list("capture", String.class);
        for (String text : request.list("reads", String.class)) {
            try {
                parsed.put(text, Parser.parse(text));
                namesRead.addAll(Lexer.tokens(text));
            } catch (Failure malformed) {
                throw new Failure("bad_argument", malformed.getMessage(), malformed.hint);
            }
        }
        condition = parsed.get(request.text("condition"));
    }

    abstract void set() throws Exception;

    /** Binds it in one class, if it belongs there. */
    void bindIn(ReferenceType type) throws Exception {}

    void clear() {
        loads.clear();
        hits.clear();
    }

    /** Sets it anew, since the JVM drops the breakpoints of a class that is redefined. */
    void reset() throws Exception {
        clear();
        place = null;
        set();
    }

    Json binding() {
        return Json.of("bound", place != null).with("place", place).with("why", place == null ? why : null);
    }

    /** Tells dea that the binding has changed. */
    void announce() {
        debugger.mailbox.emit("rebound", binding().with("breakpoint", id));
    }

    /**
     * Binds it in the classes that match, now and later. A pattern starts or ends with {@code *}; null is all but the
     * JDK.
     */
    final void bindInClasses(String pattern) {
        ClassPrepareRequest request = debugger.requests.createClassPrepareRequest();
        if (pattern == null) Subscriptions.JDK.forEach(request::addClassExclusionFilter);
        else request.addClassFilter(pattern);
        Set<ReferenceType> seen = new HashSet<>();
        loads.add(request, (event, stop) -> {
            String before = binding().toString();
            ReferenceType type = ((ClassPrepareEvent) event).referenceType();
            debugger.reloader.catchUp(type);
            if (seen.add(type)) tryToBindIn(type);
            if (!binding().toString().equals(before)) announce();
        });
        for (ReferenceType type : debugger.vm.allClasses()) {
            if (matches(type, pattern) && !(type instanceof ArrayType) && type.isPrepared() && seen.add(type))
                tryToBindIn(type);
        }
    }

    final void breakAt(Location location) {
        hits.add(
                debugger.requests.createBreakpointRequest(location),
                (event, stop) -> reach(new Scope(debugger, ((LocatableEvent) event).thread(), 0), stop));
        if (place == null) place = debugger.sources.place(location);
    }

    void reach(Scope scope, Stop stop) throws Exception {
        if (!holds(scope, stop)) return;
        if (captures.isEmpty()) stop.hit(id, Stop.Reason.BREAKPOINT);
        else capture(scope, stop);
    }

    /** Tests the condition. One that fails stops the program. */
    final boolean holds(Scope scope, Stop stop) {
        try {
            return condition == null || new Evaluator(scope).holds(condition);
        } catch (Exception error) {
            stop.fail(id, Failure.of(error).getMessage());
            return false;
        }
    }

    private void capture(Scope scope, Stop stop) {
        List<Json> row = new ArrayList<>();
        for (String text : captures) {
            try {
                Map<String, Value> read = text.equals("*")
                        ? scope.variables("locals")
                        : Collections.singletonMap(text, new Evaluator(scope).value(parsed.get(text)));
                read.forEach(
                        (name, value) -> row.add(Json.of("path", name).with("value", debugger.values.preview(value))));
            } catch (Exception error) {
                stop.fail(id, "capture " + text + ": " + Failure.of(error).getMessage());
                return;
            }
        }
        debugger.mailbox.emit(
                "captured",
                Json.of("breakpoint", id)
                        .with("thread", debugger.threads.id(scope.thread))
                        .with("values", row));
    }

    private void tryToBindIn(ReferenceType type) {
        try {
            bindIn(type);
        } catch (AbsentInformationException stripped) {
            why = Types.simpleName(type.name()) + " has no line numbers: compile it with javac -g";
        } catch (ObjectCollectedException unloaded) {
            // none of its code can run any more
        } catch (Exception error) {
            throw Failure.of(error);
        }
    }

    private static boolean matches(ReferenceType type, String pattern) {
        if (pattern == null) return !Subscriptions.isJdk(type);
        String part = pattern.replace("*", "");
        return pattern.startsWith("*")
                ? type.name().endsWith(part)
                : type.name().startsWith(part);
    }
}
