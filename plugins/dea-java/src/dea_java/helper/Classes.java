package dea.helper;

import com.sun.jdi.*;
import java.nio.file.Path;
import java.util.*;

/** Finds the class that a name means in a frame, by its file's imports, and has the program load it if need be. */
final class Classes {
    private final Debugger debugger;
    private final Map<List<Object>, ReferenceType> found = new HashMap<>();

    Classes(Debugger debugger) {
        this.debugger = debugger;
    }

    /** Returns null if there is none. */
    ReferenceType find(String name, Scope scope) throws Exception {
        List<Object> key = List.of(name, scope.type());
        if (!found.containsKey(key)) {
            ReferenceType type = search(name, scope);
            if (type == null) return null;
            if (!type.isInitialized()) load(type.name(), type.classLoader(), true, scope);
            found.put(key, type);
        }
        return found.get(key);
    }

    ReferenceType require(String name, Scope scope) throws Exception {
        ReferenceType type = find(name, scope);
        if (type == null) throw Failure.evaluation("No class is named " + name + " here");
        return type;
    }

    /** Refuses a misspelt class, with which a test would always be false. It runs no static initializer. */
    void requireKnown(String name, Scope scope) throws Exception {
        List<Object> key = List.of(name, scope.type(), "known");
        if (found.containsKey(key)) return;
        ReferenceType type = search(name, scope);
        if (type == null && debugger.invoker.canCallIn(scope.thread))
            throw Failure.evaluation("No class is named " + name + " here");
        if (type != null) found.put(key, type);
    }

    /** Lists the classes from which the frame's file may import a static member. */
    List<ReferenceType> staticallyImported(String member, Scope scope) throws Exception {
        List<ReferenceType> types = new ArrayList<>();
        for (String imported : imports(scope)) {
            if (!imported.endsWith("." + member) && !imported.endsWith(".*")) continue;
            ReferenceType type = find(imported.substring(0, imported.lastIndexOf('.')), scope);
            if (type != null) types.add(type);
        }
        return types;
    }

    /** Of several classes with one name, prefers that of the same loader as another class. */
    ReferenceType loaded(String name, ReferenceType near) {
        ReferenceType best = null;
        for (ReferenceType type : debugger.vm.classesByName(name)) {
            if (type.isPrepared() && (best == null || Objects.equals(type.classLoader(), near.classLoader())))
                best = type;
        }
        return best;
    }

    /** Returns null if the loader has no such class, or if the thread cannot make a call. */
    ReferenceType load(String name, ClassLoaderReference loader, boolean initialize, Scope scope) throws Exception {
        ReferenceType type = loaded("java.lang.Class", scope.type());
        Method forName = type.methodsByName("forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;")
                .get(0);
        Calls calls = new Calls(scope);
        try {
            return ((ClassObjectReference) calls.invoke(
                            type, forName, Arrays.asList(calls.mirror(name), calls.mirror(initialize), loader)))
                    .reflectedType();
        } catch (Failure failure) {
            if (!failure.code.equals("eval_failed")) throw failure;
            return null;
        }
    }

    private ReferenceType search(String name, Scope scope) throws Exception {
        String last = name.substring(name.lastIndexOf('.') + 1);
        List<String> candidates = candidates(name, scope);
        for (String candidate : candidates) {
            ReferenceType type = loaded(candidate, scope.type());
            if (type != null) return type;
        }
        if (!Character.isUpperCase(last.charAt(0))) return null;
        for (String candidate : candidates) {
            ReferenceType type = load(candidate, scope.type().classLoader(), false, scope);
            if (type != null) return type;
        }
        // A path may name an enum that the file does not import.
        return debugger.vm.allClasses().stream()
                .filter(type -> Types.isNamed(type.name(), name) && type.isPrepared())
                .min(Comparator.comparing(Subscriptions::isJdk))
                .orElse(null);
    }

    /** Lists the full names that it may have, in the order in which Java looks. */
    private List<String> candidates(String name, Scope scope) throws Exception {
        String first = name.split("\\.")[0];
        String here = scope.type().name();
        List<String> names = new ArrayList<>();
        for (String outer = here + "$"; outer.contains("$"); ) {
            outer = outer.substring(0, outer.lastIndexOf('$'));
            names.add(outer + "$" + name);
        }
        for (String imported : imports(scope)) {
            if (imported.endsWith("." + first)) names.add(imported + name.substring(first.length()));
        }
        names.add(here.substring(0, here.lastIndexOf('.') + 1) + name);
        for (String imported : imports(scope)) {
            if (imported.endsWith(".*")) names.add(imported.replace("*", name));
        }
        names.addAll(List.of("java.lang." + name, name, "java.util." + name));
        return names.stream().map(Classes::binaryName).distinct().toList();
    }

    /** Puts a dollar before each inner class, taking the first part with a capital for the outer one. */
    private static String binaryName(String dotted) {
        StringBuilder name = new StringBuilder();
        boolean inClass = false;
        for (String part : dotted.split("\\.")) {
            name.append(name.isEmpty() ? "" : inClass ? "$" : ".").append(part);
            inClass |= Character.isUpperCase(part.charAt(0)) || part.contains("$");
        }
        return name.toString();
    }

    private List<String> imports(Scope scope) throws IncompatibleThreadStateException {
        Path file = debugger.sources.fileOf(scope.type());
        return file == null ? List.of() : debugger.sources.text(file).imports();
    }
}
