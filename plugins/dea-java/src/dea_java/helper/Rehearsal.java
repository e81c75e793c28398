package dea.helper;

import java.io.IOException;
import java.net.URI;
import java.nio.file.*;
import java.util.stream.Stream;

/**
 * Loads the classes that a session needs. dea runs it once and has the JVM archive them, so that sessions start sooner.
 */
public final class Rehearsal {
    private Rehearsal() {}

    public static void main(String[] args) throws Exception {
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(System.getProperty("java.class.path")))) {
            loadAll(jar.getPath("/"), "dea");
        }
        Path jdi = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/jdk.jdi");
        loadAll(jdi, "com/sun/jdi");
        loadAll(jdi, "com/sun/tools/jdi");
        com.sun.jdi.Bootstrap.virtualMachineManager();
    }

    private static void loadAll(Path root, String folder) throws IOException, ClassNotFoundException {
        try (Stream<Path> files = Files.walk(root.resolve(folder))) {
            for (Path file :
                    files.filter(it -> it.toString().endsWith(".class")).toList()) {
                String name =
                        root.relativize(file).toString().replace(".class", "").replace('/', '.');
                Class.forName(name, false, Rehearsal.class.getClassLoader());
            }
        }
    }
}
