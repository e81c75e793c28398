package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.ClassPrepareRequest;
import java.util.List;

/**
 * Has {@code java Main.java} compile with {@code -g}. No flag does that, and without it there are no local variables.
 */
final class SourceLauncher {
    static final String PACKAGE = "com.sun.tools.javac.launcher.";

    private SourceLauncher() {}

    /** Adds the option at the point where the compiler has read all the others. */
    static void keepLocals(Debugger debugger) {
        Subscriptions subscriptions = new Subscriptions();
        ClassPrepareRequest request = debugger.requests.createClassPrepareRequest();
        request.addClassFilter("com.sun.tools.javac.util.Options");
        subscriptions.add(request, (loaded, unused) -> {
            for (Method method : ((ClassPrepareEvent) loaded).referenceType().methodsByName("notifyListeners")) {
                subscriptions.add(
                        debugger.requests.createBreakpointRequest(method.location()),
                        (event, stop) -> addOption(new Scope(debugger, ((LocatableEvent) event).thread(), 0)));
            }
        });
    }

    private static void addOption(Scope scope) throws Exception {
        for (StackFrame frame : scope.thread.frames()) {
            String type = frame.location().declaringType().name();
            if (scope.debugger.sources.isUsers(frame.location())) return; // the program runs a compiler of its own
            if (type.startsWith(PACKAGE)) {
                new Calls(scope).call(scope.self(), "put", List.of("-g", "-g"));
                return;
            }
        }
    }
}
