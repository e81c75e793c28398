package dea.helper;

import com.sun.jdi.*;
import java.util.*;
import java.util.regex.*;

/**
 * A breakpoint at the start of each method that a name matches: {@code total}, {@code Cart.total},
 * {@code shop.Cart.total(int, String)}, or {@code Cart} for its constructors. Without a class, only the user's match.
 */
class MethodBreakpoint extends Breakpoint {
    private static final Pattern NAME = Pattern.compile("(?:([^()\\s]+?)(?:\\.|#|::))?([^.#:()]+?)\\s*(?:\\((.*)\\))?");

    private final String owner;
    private final String name;
    /** The simple names of the parameters' types; null for every overload. */
    private final List<String> parameters;

    MethodBreakpoint(Debugger debugger, Json request) {
        super(debugger, request);
        Matcher parts = NAME.matcher(request.text("name"));
        if (!parts.matches()) {
            throw new Failure(
                    "bad_argument",
                    "Not a method: " + request.text("name"),
                    "Use total, Cart.total or Cart.total(int)");
        }
        owner = parts.group(1);
        name = parts.group(2);
        parameters = parts.group(3) == null
                ? null
                : simpleNames(
                        List.of(parts.group(3).replaceAll("<[^()]*?>+", "").split(",")));
    }

    @Override
    final void set() {
        why = "No loaded class has that method";
        if (owner == null) bindInClasses(null);
        else if (Character.isUpperCase(name.charAt(0))) bindInClasses("*"); // the name may be that of a class
        else bindInClasses("*" + Types.simpleName(owner));
    }

    @Override
    final void bindIn(ReferenceType type) {
        boolean constructs = Types.isNamed(type.name(), owner == null ? name : owner + "." + name);
        boolean owns = owner == null || Types.isNamed(type.name(), owner);
        if (!(constructs || owns) || (owner == null && debugger.sources.fileOf(type) == null)) return;
        for (Method method : type.methods()) {
            boolean named = (constructs && method.isConstructor())
                    || (owns && method.name().equals(name));
            if (!named || method.isBridge() || method.isAbstract() || method.isNative()) continue;
            List<String> has = simpleNames(method.argumentTypeNames());
            if (parameters == null || parameters.equals(has)) breakAt(firstLine(method));
            else why = "No overload matches. One takes (" + String.join(", ", has) + ")";
        }
    }

    /** Kotlin checks the arguments for null before the first line. */
    private static Location firstLine(Method method) {
        try {
            List<Location> lines = method.allLineLocations();
            return lines.isEmpty() ? method.location() : lines.get(0);
        } catch (AbsentInformationException stripped) {
            return method.location();
        }
    }

    private static List<String> simpleNames(List<String> types) {
        return types.stream()
                .filter(it -> !it.isBlank())
                .map(it -> Types.simpleName(it.strip().replace("...", "[]").split("\\s")[0]))
                .toList();
    }
}
