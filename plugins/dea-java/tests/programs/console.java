import java.io.*;
import java.nio.file.*;

class Console {
    static final BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

    static void describe(String[] arguments) throws IOException {
        for (String argument : arguments) {
            System.out.println("arg [" + argument + "]");
        }
        boolean terminal = Files.readSymbolicLink(Paths.get("/proc/self/fd/0")).startsWith("/dev/pts");
        System.out.println("env [" + System.getenv("DEA_SAMPLE") + "]");
        System.out.println("cwd [" + System.getProperty("user.dir") + "]");
        System.out.println("tty [" + (terminal ? 1 : 0) + "]");
        System.err.println("complaint");
    }

    public static void main(String[] args) throws IOException {
        describe(args);
        int lines = 0;
        while (true) {
            System.out.print("name? ");
            String line = input.readLine(); // @read
            if (line == null) {
                break;
            }
            lines += 1; // @count
            System.out.println("hello " + line);
        }
        System.exit(lines);
    }
}
