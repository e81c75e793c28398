package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

/** Some requests for events, each with its handler, that end together. An event suspends only its own thread. */
final class Subscriptions {
    /** The packages of the JDK itself, as JDI's class filters spell them. */
    static final List<String> JDK = List.of("java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*");

    interface Handler {
        void handle(Event event, Stop stop) throws Exception;
    }

    private final List<EventRequest> requests = new ArrayList<>();

    /** Enables a request, whose filters must have been added. */
    void add(EventRequest request, Handler handler) {
        request.putProperty(Handler.class, handler);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        requests.add(request);
        request.enable();
    }

    /** Events that are already on their way are dropped too. */
    void clear() {
        for (EventRequest request : requests) request.putProperty(Handler.class, null);
        retire();
    }

    /** Ends the requests. Events that are already on their way are still handled. */
    void retire() {
        for (EventRequest request : requests) {
            try {
                request.virtualMachine().eventRequestManager().deleteEventRequest(request);
            } catch (ObjectCollectedException | IllegalThreadStateException gone) {
                // it has ended with its thread or its class
            }
        }
        requests.clear();
    }

    static void dispatch(Event event, Stop stop) throws Exception {
        if (event.request() != null && event.request().getProperty(Handler.class) instanceof Handler handler) {
            handler.handle(event, stop);
        }
    }

    static boolean isJdk(ReferenceType type) {
        for (String pattern : JDK) {
            if (type.name().regionMatches(0, pattern, 0, pattern.length() - 1)) return true;
        }
        return false;
    }
}
