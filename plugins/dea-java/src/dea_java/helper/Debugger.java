package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.request.EventRequestManager;
import java.util.*;

/** Holds the parts that debug one JVM, and passes each of dea's requests to the part that answers it. */
final class Debugger {
    final VirtualMachine vm;
    final EventRequestManager requests;
    final Mailbox mailbox;
    final Sources sources;
    final Heap heap = new Heap();
    final Values values = new Values(heap);
    final Threads threads = new Threads(this);
    final Execution execution = new Execution(this);
    final Invoker invoker = new Invoker(this);
    final Classes classes = new Classes(this);
    final Breakpoints breakpoints = new Breakpoints(this);
    final Exceptions exceptions = new Exceptions(this);
    final Reloader reloader = new Reloader(this);
    private final boolean launched;

    Debugger(VirtualMachine vm, Mailbox mailbox, Json settings) {
        this.vm = vm;
        this.mailbox = mailbox;
        requests = vm.eventRequestManager();
        sources = new Sources(vm, settings);
        launched = settings.flag("launched");
        exceptions.begin(settings.flag("crashes_stop"));
        if (launched) SourceLauncher.keepLocals(this);
        if (settings.flag("entry")) breakpoints.addEntry();
    }

    Object answer(Json request) throws Exception {
        switch (request.text("request")) {
            case "add_breakpoint":
                return breakpoints.add(request);
            case "threads":
                return threads.describeAll();
            case "frames":
                return threads.frames(thread(request), request.number("start"), request.number("count"));
            case "waits":
                return new Waits(this).describe();
            case "variables":
                return values.variables(scope(request).variables(request.text("scope")));
            case "children":
                return values.children(request);
            case "texts":
                return values.texts(request.number("handle"));
            case "snapshot":
                return new Snapshot(values).of(scope(request).variables("locals"));
            case "track":
                return new Snapshot(values).of(Collections.singletonMap("", evaluate(request)));
            case "evaluate":
                return values.variable(request.text("expression"), evaluate(request), request.number("width"));
            case "holds":
                return new Evaluator(scope(request)).holds(Parser.parse(request.text("expression")));
            case "edits":
                return reloader.edits(request.text("file"));
            case "reload":
                return reloader.reload(request);
            case "remove_breakpoint":
                breakpoints.remove(request.number("breakpoint"));
                break;
            case "resume":
                execution.resume(request.text("kind"), request.has("thread") ? thread(request) : null);
                break;
            case "pause":
                execution.pause();
                break;
            case "kill":
                vm.exit(1);
                break;
            case "leave":
                leave();
                break;
            case "cancel":
                break; // the call that it was for has ended
            default:
                throw new IllegalArgumentException(request.text("request"));
        }
        return null;
    }

    /** Lets go of the JVM. One that dea launched is ended, or it would run on, and might open its port again. */
    void leave() {
        try {
            if (launched) vm.exit(1);
            else vm.dispose();
        } catch (VMDisconnectedException exited) {
            // there is nothing to leave
        }
    }

    private Value evaluate(Json request) throws Exception {
        Scope scope = scope(request);
        if (request.has("millis")) scope.allow(request.number("millis"));
        Expression expression = Parser.parse(request.text("expression"));
        if (request.has("assign")) expression = new Expression.Assign(expression, Parser.parse(request.text("assign")));
        return new Evaluator(scope).value(expression);
    }

    private ThreadReference thread(Json request) {
        return threads.withId(request.number("thread"));
    }

    private Scope scope(Json request) {
        return new Scope(this, thread(request), request.number("frame"));
    }
}
