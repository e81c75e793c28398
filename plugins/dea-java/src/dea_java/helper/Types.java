package dea.helper;

import com.sun.jdi.*;
import java.util.*;

/** Spells and compares the names of types. */
final class Types {
    /** The box of each primitive type. */
    static final Map<String, String> BOXES = Map.of(
            "boolean",
            "java.lang.Boolean",
            "char",
            "java.lang.Character",
            "byte",
            "java.lang.Byte",
            "short",
            "java.lang.Short",
            "int",
            "java.lang.Integer",
            "long",
            "java.lang.Long",
            "float",
            "java.lang.Float",
            "double",
            "java.lang.Double");

    private Types() {}

    /** Leaves out the package and the outer classes. An anonymous class keeps its outer one: {@code Cart$1}. */
    static String simpleName(String name) {
        int lambda = name.indexOf("$$Lambda");
        if (lambda > 0) return simpleName(name.substring(0, lambda)) + "$$Lambda";
        String local = name.substring(name.lastIndexOf('.') + 1);
        int start = local.lastIndexOf('$') + 1;
        while (start > 0 && start < local.length() && Character.isDigit(local.charAt(start))) start++;
        return start < local.length() && local.charAt(start) != '[' ? local.substring(start) : local;
    }

    /** Says whether a class's full name ends with what the user wrote, with dots or dollars before inner classes. */
    static boolean isNamed(String name, String written) {
        return ("." + name.replace('$', '.')).endsWith("." + written.replace('$', '.'))
                || simpleName(name).equals(written);
    }

    /** Says whether a type is, extends or implements one of that name. */
    static boolean isInstance(Type type, String name) {
        if (isNamed(type.name(), name)) return true;
        if (type instanceof PrimitiveType) return false;
        if (isNamed("java.lang.Object", name)) return true;
        if (type instanceof ArrayType array) {
            try {
                return name.endsWith("[]") && isInstance(array.componentType(), name.substring(0, name.length() - 2));
            } catch (ClassNotLoadedException unknown) {
                return false;
            }
        }
        for (ReferenceType parent : parents((ReferenceType) type)) {
            if (isInstance(parent, name)) return true;
        }
        return false;
    }

    private static List<ReferenceType> parents(ReferenceType type) {
        if (!(type instanceof ClassType child)) return List.copyOf(((InterfaceType) type).superinterfaces());
        List<ReferenceType> parents = new ArrayList<>(child.interfaces());
        if (child.superclass() != null) parents.add(child.superclass());
        return parents;
    }
}
