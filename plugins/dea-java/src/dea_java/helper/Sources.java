package dea.helper;

import com.sun.jdi.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.zip.ZipFile;

/**
 * Finds the source file of a place in the code. A class records only its package and its file's name, so the project is
 * searched for a file that has both. Code that has one is the user's.
 */
final class Sources {
    private static final int MAX_FOLDERS = 20_000;

    private final VirtualMachine vm;
    private final List<String> folders;
    /** Files that the user has named. They come before others of the same name and package. */
    private final Set<Path> named = new LinkedHashSet<>();

    private final Map<String, Optional<Path>> found = new HashMap<>();
    private final Map<Path, SourceText> texts = new HashMap<>();
    private final Map<ReferenceType, Optional<Path>> binaries = new HashMap<>();
    private Map<String, List<Path>> byName;

    Sources(VirtualMachine vm, Json settings) {
        this.vm = vm;
        folders = settings.list("folders", String.class);
        for (String file : settings.list("files", String.class)) prefer(Path.of(file));
    }

    void prefer(Path file) {
        if (named.add(file)) found.clear();
    }

    boolean isUsers(Location location) {
        return fileOf(location) != null;
    }

    /** Returns null for a library's code, and for code without lines, such as the class behind a lambda. */
    Path fileOf(Location location) {
        try {
            ReferenceType type = location.declaringType();
            if (fileOf(type) == null && type.defaultStratum().equals("Java")) return null;
            if (location.lineNumber() < 0) return null;
            return find(location.sourcePath(), location.sourceName());
        } catch (AbsentInformationException stripped) {
            return null;
        }
    }

    Path fileOf(ReferenceType type) {
        try {
            return find(type.name().replace('.', '/'), type.sourceName());
        } catch (AbsentInformationException stripped) {
            return null;
        }
    }

    SourceText text(Path file) {
        return texts.computeIfAbsent(file, SourceText::new);
    }

    /** Notes that the program runs a file as it is now, and no longer the class files that were built from it. */
    void noteReload(Path file, Collection<ReferenceType> types) {
        texts.remove(file);
        for (ReferenceType type : types) binaries.put(type, Optional.empty());
    }

    List<Path> all() {
        Set<Path> files = new LinkedHashSet<>(named);
        index().values().forEach(files::addAll);
        return new ArrayList<>(files);
    }

    /** Describes a location as dea's {@code Place}. */
    Json place(Location location) {
        Path file = fileOf(location);
        String type = Types.simpleName(location.declaringType().name());
        Method method = location.method();
        String name = method.isObsolete() ? "(old code)" : method.name();
        if (file == null) return Json.of("function", type + "." + name);
        String stem = file.getFileName().toString().replaceFirst("\\.\\w+$", "");
        boolean obvious = type.equalsIgnoreCase(stem) || type.equalsIgnoreCase(stem + "Kt");
        return Json.of("file", file.toString())
                .with("line", location.lineNumber())
                .with("function", method.isConstructor() ? type : obvious ? name : type + "." + name)
                .with(
                        "binary",
                        binaries.computeIfAbsent(location.declaringType(), this::binaryOf)
                                .map(Path::toString)
                                .orElse(null));
    }

    List<Path> classPath() {
        List<Path> entries = new ArrayList<>();
        if (vm instanceof PathSearchingVirtualMachine paths) {
            for (String entry : paths.classPath())
                entries.add(Path.of(paths.baseDirectory()).resolve(entry).normalize());
        }
        return entries;
    }

    /** The path is one in the class's package, with either kind of slash. */
    private Path find(String path, String name) {
        String dotted = path.replace('/', '.').replace('\\', '.');
        String inPackage = dotted.substring(0, Math.max(0, Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\'))));
        return found.computeIfAbsent(inPackage + "/" + name, key -> {
                    List<Path> candidates = new ArrayList<>(named);
                    candidates.addAll(index().getOrDefault(name, List.of()));
                    for (Path file : candidates) {
                        if (file.getFileName().toString().equals(name)
                                && text(file).packageName.equals(inPackage)) return Optional.of(file);
                    }
                    return Optional.empty();
                })
                .orElse(null);
    }

    /** Lists the sources under each folder in turn, the shallowest first. */
    private Map<String, List<Path>> index() {
        if (byName != null) return byName;
        byName = new HashMap<>();
        Set<File> seen = new HashSet<>();
        for (String top : folders) {
            Deque<File> queue = new ArrayDeque<>(List.of(new File(top)));
            for (int left = MAX_FOLDERS; left > 0 && !queue.isEmpty(); left--) {
                File folder = queue.remove();
                File[] entries = seen.add(folder) ? folder.listFiles() : null;
                for (File entry : entries == null ? new File[0] : entries) {
                    String name = entry.getName();
                    if (name.endsWith(".java") || name.endsWith(".kt")) {
                        byName.computeIfAbsent(name, key -> new ArrayList<>()).add(entry.toPath());
                    } else if (!name.startsWith(".")
                            && !name.endsWith(".class")
                            && !name.equals("node_modules")
                            && Files.isDirectory(entry.toPath(), LinkOption.NOFOLLOW_LINKS)) {
                        queue.add(entry);
                    }
                }
            }
        }
        return byName;
    }

    /** Finds the class file or the jar on the class path, by whose age dea tells a stale build. */
    private Optional<Path> binaryOf(ReferenceType type) {
        if (type.classLoader() == null
                || !type.classLoader().referenceType().name().endsWith("$AppClassLoader")) {
            return Optional.empty();
        }
        String name = type.name().replace('.', '/') + ".class";
        for (Path entry : classPath()) {
            if (Files.isRegularFile(entry.resolve(name))) return Optional.of(entry.resolve(name));
            try (ZipFile jar = new ZipFile(entry.toFile())) {
                if (jar.getEntry(name) != null) return Optional.of(entry);
            } catch (IOException notAJar) {
                // try the next
            }
        }
        return Optional.empty();
    }
}
