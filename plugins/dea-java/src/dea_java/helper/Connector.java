package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.connect.Connector.Argument;
import java.io.IOException;
import java.util.Map;

/** Makes the JDWP connection to a JVM. */
final class Connector {
    private static final String ATTACH_MILLIS = "10000";

    private final VirtualMachineManager manager = Bootstrap.virtualMachineManager();
    private ListeningConnector listener;
    private Map<String, Argument> listening;

    /** Opens a port on loopback for one JVM to connect to, and returns its address. */
    String listen() throws IOException, IllegalConnectorArgumentsException {
        listener = (ListeningConnector) named("SocketListen");
        listening = listener.defaultArguments();
        listening.get("localAddress").setValue("127.0.0.1");
        listening.get("port").setValue("0");
        String address = listener.startListening(listening);
        return "127.0.0.1" + address.substring(address.lastIndexOf(':'));
    }

    /** Returns the JVM with all its threads suspended once. */
    VirtualMachine open(Json request) throws IllegalConnectorArgumentsException, InterruptedException {
        try {
            VirtualMachine vm = listener != null ? accept() : attach(request);
            if (request.flag("launched")) vm.eventQueue().remove(); // its start, at which it suspends itself
            else vm.suspend();
            return vm;
        } catch (IOException error) {
            String hint = "Start it with -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:5005";
            throw new Failure("launch_failed", "No JVM's debug agent was reached: " + error.getMessage(), hint);
        }
    }

    private VirtualMachine accept() throws IOException, IllegalConnectorArgumentsException {
        try {
            return listener.accept(listening);
        } finally {
            listener.stopListening(listening);
        }
    }

    private VirtualMachine attach(Json request) throws IOException, IllegalConnectorArgumentsException {
        var connector = (AttachingConnector) named(request.has("pid") ? "ProcessAttach" : "SocketAttach");
        Map<String, Argument> arguments = connector.defaultArguments();
        arguments.get("timeout").setValue(ATTACH_MILLIS);
        if (request.has("pid")) {
            arguments.get("pid").setValue(String.valueOf(request.number("pid")));
        } else {
            arguments.get("hostname").setValue(request.text("host"));
            arguments.get("port").setValue(String.valueOf(request.number("port")));
        }
        return connector.attach(arguments);
    }

    private com.sun.jdi.connect.Connector named(String name) {
        for (var connector : manager.allConnectors()) {
            if (connector.name().equals("com.sun.jdi." + name)) return connector;
        }
        throw new Failure("unavailable", "This JDK has no " + name + " connector", "Set DEA_JDK to a whole JDK");
    }
}
