package dea.helper;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jdi.*;
import java.io.*;
import java.util.*;
import java.util.concurrent.*;

/**
 * Brings dea's requests and the JVM's events to the helper's main thread, which does all the work and so needs no
 * locks. Messages to and from dea are lines of JSON.
 */
final class Mailbox {
    /** The end of one of the two connections. */
    enum Closed {
        DEA,
        JVM
    }

    private final BlockingDeque<Object> messages = new LinkedBlockingDeque<>();
    private final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), false, UTF_8);

    void listenToDea() {
        inBackground(() -> {
            try (var in = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
                for (String line; (line = in.readLine()) != null; ) post(Json.parse(line));
            } catch (IOException closed) {
                // the same as the end of the input
            }
            post(Closed.DEA);
        });
    }

    void listenTo(VirtualMachine vm) {
        inBackground(() -> {
            try {
                while (true) post(vm.eventQueue().remove());
            } catch (VMDisconnectedException | InterruptedException closed) {
                post(Closed.JVM);
            }
        });
    }

    void post(Object message) {
        messages.add(message);
    }

    Object take() throws InterruptedException {
        return messages.take();
    }

    /** Returns null once {@link System#nanoTime} has passed the deadline. */
    Object takeBefore(long deadline) throws InterruptedException {
        long left = deadline - System.nanoTime();
        return left > 0 ? messages.poll(left, TimeUnit.NANOSECONDS) : null;
    }

    /** Makes these the next to be taken, in their order. */
    void putBack(List<Object> taken) {
        for (int i = taken.size() - 1; i >= 0; i--) messages.addFirst(taken.get(i));
    }

    void send(Json message) {
        out.print(message + "\n");
        out.flush();
    }

    void emit(String event, Json details) {
        send(details.with("event", event));
    }

    void notice(String message) {
        emit("notice", Json.of("message", message));
    }

    static void inBackground(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }
}
