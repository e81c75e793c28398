package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.EventSet;

/** Debugs one JVM through JDI, the Java Debug Interface, on behalf of dea. */
public final class Main {
    private final Mailbox mailbox = new Mailbox();
    private final Connector connector = new Connector();
    private Debugger debugger;

    public static void main(String[] args) throws InterruptedException {
        new Main().run();
    }

    private void run() throws InterruptedException {
        mailbox.listenToDea();
        for (Object message; (message = mailbox.take()) != Mailbox.Closed.DEA; ) {
            try {
                if (message instanceof Json request) reply(request);
                else if (message instanceof EventSet events) debugger.execution.receive(events);
                else if (message instanceof Runnable work) work.run();
                else if (message == Mailbox.Closed.JVM) mailbox.emit("exited", new Json());
            } catch (VMDisconnectedException exited) {
                // Closed.JVM follows
            }
        }
        if (debugger != null) debugger.leave();
        Runtime.getRuntime().halt(0);
    }

    private void reply(Json request) {
        Json reply = Json.of("id", request.number("id"));
        try {
            reply.with("result", answer(request));
        } catch (Exception | StackOverflowError error) {
            reply.with("error", Failure.of(error).toJson());
        }
        mailbox.send(reply);
    }

    private Object answer(Json request) throws Exception {
        switch (request.text("request")) {
            case "listen":
                return connector.listen();
            case "open":
                VirtualMachine vm = connector.open(request);
                debugger = new Debugger(vm, mailbox, request);
                mailbox.listenTo(vm);
                return null;
            default:
                return debugger.answer(request);
        }
    }
}
