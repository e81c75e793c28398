package cases;

import java.io.*;
import java.util.*;
import java.util.concurrent.*;

/** Throws in the way that its argument names. */
class Faults {
    static void load(String name) throws IOException {
        try (Reader reader = new StringReader(name)) {
            synchronized (Faults.class) {
                throw new FileNotFoundException(name); // @load
            }
        }
    }

    static int divide(int by) {
        return 1 / by; // @divide
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        try {
            load("caught");
        } catch (IllegalStateException | IOException expected) {
            System.out.println("handled");
        }
        try {
            Faults.class.getDeclaredMethod("divide", int.class).invoke(null, 0);
        } catch (java.lang.reflect.InvocationTargetException expected) {
            System.out.println("handled");
        }
        for (int left = args[0].equals("many") ? 100_000 : 0; left > 0; left--) {
            try {
                Long.parseLong("x");
            } catch (NumberFormatException expected) {
                if (left == 1) args[0] = "finally";
            }
        }
        try {
            if (args[0].equals("finally")) load("missing"); // @uncaught
            if (args[0].equals("pool")) pool.execute(() -> divide(0));
            if (args[0].equals("future")) pool.submit(() -> divide(0));
            if (args[0].equals("library")) Arrays.asList("x").forEach(text -> Integer.parseInt(text)); // @parse
        } catch (IllegalStateException other) {
            System.out.println("wrong");
        } finally {
            pool.shutdown();
        }
    }
}
