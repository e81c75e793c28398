package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;

/** Replaces the bodies of methods with those of classes that dea has compiled from the edited sources. */
final class Reloader {
    private static final String RESTART = "session_restart runs the new code";

    private final Debugger debugger;
    private final long started = System.currentTimeMillis();
    private final Map<Path, Long> reloaded = new HashMap<>();
    /** The newest code by class name. A class that is loaded later comes from its old file, and gets this at once. */
    private final Map<String, byte[]> newest = new HashMap<>();

    private final Set<ReferenceType> current = new HashSet<>();
    private final Subscriptions loads = new Subscriptions();
    /** Where the calls were that go on in old code, by thread and height. JDI no longer knows their lines. */
    private final Map<List<Object>, Json> underWay = new HashMap<>();

    Reloader(Debugger debugger) {
        this.debugger = debugger;
    }

    /** Says which sources have been edited, and what a compiler needs to know of the program. */
    Json edits(String only) {
        List<Path> files = new ArrayList<>(only == null ? debugger.sources.all() : List.of(Path.of(only)));
        files.removeIf(file -> file.toFile().lastModified() <= reloaded.getOrDefault(file, only == null ? started : 0));
        int version = 0;
        for (ReferenceType type : debugger.vm.allClasses()) {
            if (type instanceof ArrayType || Subscriptions.isJdk(type) || debugger.sources.fileOf(type) == null)
                continue;
            version = Math.max(version, type.majorVersion());
        }
        return Json.of("files", files.stream().map(Path::toString).toList())
                .with(
                        "packages",
                        files.stream()
                                .map(file -> debugger.sources.text(file).packageName)
                                .toList())
                .with(
                        "class_path",
                        debugger.sources.classPath().stream()
                                .map(Path::toString)
                                .toList())
                .with("class_version", version);
    }

    Json reload(Json request) throws Exception {
        Map<String, byte[]> compiled = readClasses(Path.of(request.text("folder")));
        debugger.vm.suspend();
        try {
            Map<ReferenceType, byte[]> loaded = new HashMap<>();
            compiled.forEach((name, code) -> debugger.vm.classesByName(name).forEach(type -> loaded.put(type, code)));
            loaded.keySet().removeIf(type -> !type.isPrepared());
            Map<String, String> before = spellMethods(loaded.keySet(), new HashMap<>());
            Map<List<Object>, Json> calls = callsIn(loaded.keySet());
            redefine(loaded);
            follow(compiled, loaded.keySet());
            for (String file : request.list("files", String.class)) {
                reloaded.put(Path.of(file), System.currentTimeMillis());
                debugger.sources.noteReload(Path.of(file), loaded.keySet());
            }
            Map<String, Method> methods = new HashMap<>();
            List<Json> edited = new ArrayList<>();
            spellMethods(loaded.keySet(), methods).forEach((key, code) -> {
                if (!code.equals(before.get(key)))
                    edited.add(debugger.sources.place(methods.get(key).location()));
            });
            return Json.of("functions", edited)
                    .with("under_way", keepObsolete(calls))
                    .with("bindings", rebind(request));
        } finally {
            debugger.vm.resume();
        }
    }

    /** Gives a class that has just been loaded the newest code, before anything binds in it. */
    void catchUp(ReferenceType type) {
        if (!newest.containsKey(type.name()) || !current.add(type)) return;
        try {
            redefine(Map.of(type, newest.get(type.name())));
            debugger.sources.noteReload(null, List.of(type));
        } catch (Failure refused) {
            debugger.mailbox.notice(Types.simpleName(type.name()) + " runs its old code. " + refused.getMessage());
        }
    }

    Json placeBefore(ThreadReference thread, int height) {
        return underWay.get(List.of(thread, height, debugger.execution.resumes()));
    }

    private void redefine(Map<ReferenceType, byte[]> classes) {
        try {
            debugger.vm.redefineClasses(classes);
        } catch (UnsupportedOperationException | LinkageError refused) {
            String cause = String.valueOf(refused.getMessage()).replace(" not implemented", "");
            throw new Failure(
                    "unsupported",
                    "The JVM reloads only the bodies of methods, with no lambda added (" + cause + ")",
                    RESTART);
        }
    }

    private void follow(Map<String, byte[]> compiled, Set<ReferenceType> redefined) {
        current.removeIf(type -> compiled.containsKey(type.name()));
        current.addAll(redefined);
        compiled.forEach((name, code) -> {
            if (newest.put(name, code) != null) return;
            ClassPrepareRequest request = debugger.requests.createClassPrepareRequest();
            request.addClassFilter(name);
            loads.add(request, (event, stop) -> catchUp(((ClassPrepareEvent) event).referenceType()));
        });
    }

    private List<Json> rebind(Json request) throws Exception {
        Map<Integer, Integer> lines = new HashMap<>();
        for (Json moved : request.list("lines", Json.class))
            lines.put(moved.number("breakpoint"), moved.number("line"));
        List<Json> bindings = new ArrayList<>();
        for (Breakpoint breakpoint : debugger.breakpoints.all(Breakpoint.class)) {
            if (breakpoint instanceof LineBreakpoint atLine)
                atLine.line = lines.getOrDefault(breakpoint.id, atLine.line);
            breakpoint.reset();
            bindings.add(breakpoint.binding().with("breakpoint", breakpoint.id));
        }
        return bindings;
    }

    private Map<List<Object>, Json> callsIn(Set<ReferenceType> types) throws IncompatibleThreadStateException {
        Map<List<Object>, Json> calls = new LinkedHashMap<>();
        for (ThreadReference thread : debugger.threads.all()) {
            int height = thread.frameCount();
            for (StackFrame frame : thread.frames()) {
                Location at = frame.location();
                if (types.contains(at.declaringType()) && !at.method().isObsolete()) {
                    calls.put(
                            List.of(thread, height, debugger.execution.resumes()),
                            debugger.sources.place(at).without("binary"));
                }
                height--;
            }
        }
        return calls;
    }

    private List<Json> keepObsolete(Map<List<Object>, Json> calls) throws IncompatibleThreadStateException {
        List<Json> places = new ArrayList<>();
        for (var call : calls.entrySet()) {
            ThreadReference thread = (ThreadReference) call.getKey().get(0);
            thread.suspend();
            thread.resume(); // which makes JDI forget the frames that it has read
            if (thread.frame(thread.frameCount() - (int) call.getKey().get(1))
                    .location()
                    .method()
                    .isObsolete()) {
                underWay.put(call.getKey(), call.getValue());
                places.add(call.getValue());
            }
        }
        return places;
    }

    private static Map<String, String> spellMethods(Set<ReferenceType> types, Map<String, Method> methods) {
        Map<String, String> spelled = new TreeMap<>();
        for (ReferenceType type : types) {
            Bytecode bytecode = new Bytecode(type);
            for (Method method : type.methods()) {
                String key = type.name() + "." + method.name() + method.signature();
                spelled.put(key, bytecode.spell(method));
                methods.put(key, method);
            }
        }
        return spelled;
    }

    private static Map<String, byte[]> readClasses(Path folder) throws IOException {
        Map<String, byte[]> classes = new HashMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file :
                    files.filter(it -> it.toString().endsWith(".class")).toList()) {
                String name = folder.relativize(file).toString().replace(File.separatorChar, '.');
                classes.put(name.substring(0, name.length() - ".class".length()), Files.readAllBytes(file));
            }
        }
        return classes;
    }
}
