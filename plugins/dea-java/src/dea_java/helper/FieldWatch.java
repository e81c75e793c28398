package dea.helper;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.regex.*;

/** A watch on a field, in every thread: {@code account.balance} for one object's, {@code Account.balance} for all. */
final class FieldWatch extends Breakpoint {
    private static final Pattern OF_CLASS =
            Pattern.compile("((?:[a-z]\\w*\\.)*(?:[A-Z][\\w$]*\\.)*[A-Z][\\w$]*)\\.([\\w$]+)");
    /** The length of {@code putfield} and of {@code putstatic}. */
    private static final int WRITE_LENGTH = 3;

    private final String expression;
    private final Matcher ofClass;
    private Scope scope;
    /** Null for a field that is watched in every class of a name. */
    private Slot.OfField slot;

    FieldWatch(Debugger debugger, Json request) {
        super(debugger, request);
        expression = request.text("expression");
        ofClass = OF_CLASS.matcher(expression);
        if (request.has("thread"))
            scope = new Scope(debugger, debugger.threads.withId(request.number("thread")), request.number("frame"));
    }

    @Override
    void set() throws Exception {
        if (slot == null && scope != null) slot = findSlot();
        scope = null;
        if (slot != null) {
            watch(slot.field(), slot.object());
        } else if (ofClass.matches()) {
            why = "No loaded class has that field";
            bindInClasses("*" + Types.simpleName(ofClass.group(1)));
        } else {
            String message = "A watch on " + expression + " needs a stopped program";
            throw new Failure("wrong_state", message, "Set it at a stop where it is in scope, or watch Class.field");
        }
    }

    @Override
    void bindIn(ReferenceType type) {
        Field field = Types.isNamed(type.name(), ofClass.group(1)) ? type.fieldByName(ofClass.group(2)) : null;
        if (field != null) watch(field, null);
    }

    /** Refuses what the JVM cannot watch as {@code unsupported}, and dea then watches it by stepping. */
    private Slot.OfField findSlot() throws Exception {
        Slot found;
        try {
            found = new Evaluator(scope).slot(Parser.parse(expression));
        } catch (Failure failure) {
            if (ofClass.matches()) return null;
            found = null;
        }
        if (!(found instanceof Slot.OfField field))
            throw new Failure("unsupported", expression + " is not a field", "Watch a field");
        if (debugger.values.shapeOf(field.get()).mayChange()) {
            throw new Failure("unsupported", expression + " can change inside", "Watch one of its fields");
        }
        return field;
    }

    private void watch(Field field, ObjectReference object) {
        ModificationWatchpointRequest request = debugger.requests.createModificationWatchpointRequest(field);
        if (object != null && !field.isStatic()) request.addInstanceFilter(object);
        hits.add(request, (event, stop) -> beforeWrite((ModificationWatchpointEvent) event, stop));
        place = new Json();
    }

    /** The event comes before the write. The stop is one instruction later, so that the field has its new value. */
    private void beforeWrite(ModificationWatchpointEvent event, Stop stop) {
        Value before = event.valueCurrent();
        if (debugger.values.areSame(before, event.valueToBe())) return;
        Json change = Json.of("path", expression)
                .with("before", debugger.values.preview(before))
                .with("after", debugger.values.preview(event.valueToBe()));
        Location write = event.location();
        if (write.method().isNative()) {
            afterWrite(event, change, stop);
            return;
        }
        BreakpointRequest next = debugger.requests.createBreakpointRequest(
                write.method().locationOfCodeIndex(write.codeIndex() + WRITE_LENGTH));
        next.addThreadFilter(event.thread());
        Subscriptions once = new Subscriptions();
        once.add(next, (arrival, later) -> {
            once.clear();
            if (event.request().isEnabled()) afterWrite(event, change, later);
        });
    }

    private void afterWrite(ModificationWatchpointEvent event, Json change, Stop stop) {
        if (!holds(new Scope(debugger, event.thread(), 0), stop)) return;
        stop.hit(id, Stop.Reason.WATCH);
        stop.changes.add(change);
        stop.details.with("by", debugger.sources.place(event.location()));
    }
}
