package dea.helper;

import java.util.*;

/** What the events of one thread at one place add up to. The program stops if any of them has given a reason. */
final class Stop {
    /** dea's reasons. Of several, the last in this order is reported. */
    enum Reason {
        PAUSE,
        STEP,
        BREAKPOINT,
        ENTRY,
        WATCH,
        EXCEPTION,
        CONDITION_ERROR
    }

    final Json details = new Json();
    final List<Json> changes = new ArrayList<>();
    private final Set<Integer> hit = new LinkedHashSet<>();
    private Integer failed;
    private Reason reason;

    Stop because(Reason another) {
        if (reason == null || another.compareTo(reason) > 0) reason = another;
        return this;
    }

    void hit(int breakpoint, Reason why) {
        because(why).hit.add(breakpoint);
    }

    void fail(int breakpoint, String message) {
        if (failed != null) return;
        failed = breakpoint;
        because(Reason.CONDITION_ERROR).details.with("message", message);
    }

    Reason reason() {
        return reason;
    }

    Json toJson() {
        return details.with("reason", reason.name().toLowerCase(Locale.ROOT))
                .with("breakpoints", failed == null ? hit : List.of(failed))
                .with("changes", changes);
    }
}
