package dea.helper;

import com.sun.jdi.*;
import java.nio.file.Path;
import java.util.*;

/** A breakpoint at a line, in each class and lambda that has code there. */
final class LineBreakpoint extends Breakpoint {
    final Path file;
    int line;
    /** The line that it is bound at, which is a later one if its own has no code. */
    private int boundLine;

    private boolean isRepeated;
    private final Map<Set<Object>, Long> firstOfCopy = new HashMap<>();

    LineBreakpoint(Debugger debugger, Json request) {
        super(debugger, request);
        file = Path.of(request.text("file"));
        line = request.number("line");
    }

    @Override
    void set() {
        why = "No class from " + file.getFileName() + " is loaded";
        boundLine = Integer.MAX_VALUE;
        debugger.sources.prefer(file);
        String inPackage = debugger.sources.text(file).packageName;
        firstOfCopy.clear();
        bindInClasses(inPackage.isEmpty() || isKotlin() ? null : inPackage + ".*");
    }

    @Override
    void bindIn(ReferenceType type) throws AbsentInformationException {
        if (!isFromFile(type)) return;
        SourceText text = debugger.sources.text(file);
        // Only within its block, or a line of an inner class that is not loaded yet would move to the outer one.
        int last = Math.min(Math.max(line, text.endOfBlockAt(line)), boundLine);
        SortedMap<Integer, List<Location>> byLine = new TreeMap<>();
        for (Location location : type.allLineLocations(null, file.getFileName().toString())) {
            int at = location.lineNumber();
            if (at >= line
                    && at <= last
                    && !location.method().isBridge()
                    && file.equals(debugger.sources.fileOf(location))) {
                byLine.computeIfAbsent(at, key -> new ArrayList<>()).add(location);
            }
        }
        why = "No loaded class has code at that line";
        if (byLine.isEmpty()) return;
        if (byLine.firstKey() < boundLine) {
            hits.clear();
            place = null;
            boundLine = byLine.firstKey();
            isRepeated = text.isRepeated(boundLine);
        }
        Set<Method> seen = new HashSet<>();
        for (Location location : seeingMostNames(byLine.get(boundLine))) {
            // A statement comes back to its first line after its other lines, and that is no second hit.
            if (seen.add(location.method()) || isRepeated || isKotlin()) breakAt(location);
        }
    }

    @Override
    void reach(Scope scope, Stop stop) throws Exception {
        if (isRepeated || !isKotlin() || beginsCopy(scope.frame())) super.reach(scope, stop);
    }

    /**
     * Kotlin inlines a line any number of times in one method. Only the variables that mark each copy tell them apart.
     */
    private boolean beginsCopy(StackFrame frame) {
        Location location = frame.location();
        Set<Object> copy = new HashSet<>(Set.of(location.method()));
        try {
            frame.visibleVariables().stream()
                    .filter(it -> it.name().startsWith("$i$"))
                    .forEach(copy::add);
        } catch (AbsentInformationException none) {
            // it has inlined nothing
        }
        return firstOfCopy.merge(copy, location.codeIndex(), Math::min) == location.codeIndex();
    }

    private boolean isKotlin() {
        return file.toString().endsWith(".kt");
    }

    private boolean isFromFile(ReferenceType type) throws AbsentInformationException {
        String name = file.getFileName().toString();
        try {
            return type.sourceNames(null).contains(name);
        } catch (AbsentInformationException stripped) {
            if (name.equals(Types.simpleName(type.name()) + ".java")) throw stripped;
            return false;
        }
    }

    /**
     * Of a statement and the lambdas on its line, keeps those that have the variables which the breakpoint reads. The
     * head of a {@code for} begins before its variable exists, so there it keeps the later places.
     */
    private List<Location> seeingMostNames(List<Location> locations) {
        if (namesRead.isEmpty() || locations.size() == 1) return locations;
        Set<String> declared = debugger.sources.text(file).declaredByLoopAt(boundLine);
        boolean readsLoopVariable = !Collections.disjoint(declared, namesRead);
        SortedMap<Long, List<Location>> byCount = new TreeMap<>();
        for (Location location : locations.subList(readsLoopVariable ? 1 : 0, locations.size())) {
            byCount.computeIfAbsent(countNamesIn(location.method()), key -> new ArrayList<>())
                    .add(location);
        }
        return byCount.get(byCount.lastKey());
    }

    private long countNamesIn(Method method) {
        try {
            return method.variables().stream()
                    .map(LocalVariable::name)
                    .distinct()
                    .filter(namesRead::contains)
                    .count();
        } catch (AbsentInformationException stripped) {
            return 0;
        }
    }
}
