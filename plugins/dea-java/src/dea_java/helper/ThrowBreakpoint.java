package dea.helper;

import com.sun.jdi.*;

/**
 * A breakpoint at {@code throw}, {@code throw:Type} or {@code throw:escaping}. {@link Exceptions} brings it its events.
 */
final class ThrowBreakpoint extends Breakpoint {
    private final boolean escaping;
    private final String type;

    ThrowBreakpoint(Debugger debugger, Json request) {
        super(debugger, request);
        escaping = request.text("kind").equals("escape");
        type = request.text("type");
    }

    @Override
    void set() {
        place = new Json();
    }

    boolean isEscaping() {
        return escaping;
    }

    /** What the JDK throws and catches within one call is passed over. So is a library's, unless its type is named. */
    boolean concerns(Thrown thrown) {
        if (escaping) return thrown.escapes();
        if (type == null) return thrown.reachesUsersCode();
        return Types.isInstance(thrown.exception.referenceType(), type)
                && (thrown.reachesUsersCode() || thrown.isCaughtByLibrary());
    }
}
