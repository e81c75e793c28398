"""The reply that says where a session stands: at a stop, running, or exited."""

from dataclasses import replace
from typing import Any

from dea.api import DeaError, Observation
from dea.sessions.baselines import Baseline
from dea.sessions.halts import CALLERS, Halt
from dea.sessions.session import Session, Stop
from dea.sessions.states import State
from dea.wire.previews import spelled
from dea.wire.reply import Pairs, Position, Reply, entries, words
from dea.wire.views import changes, delta_fields, previews


async def report(session: Session, *, pending: bool = False) -> Reply:
    """Delivers the session's news, if it has any. The caller holds its turn."""
    reply = Reply.of(sid=session.sid)
    stop = session.stop
    view = await _look(session, stop) if stop and not session.failure else None
    # Nothing is awaited from here on, so a call that was cancelled has changed nothing.
    news, session.news = session.news, False
    if failure := session.failure:
        session.failure = None
        raise failure
    if stop and stop is session.stop:
        reply.add(**_stop_fields(session, stop, view))
    elif session.state is State.EXITED:
        reply.add(state=session.state, exit_code=session.exit.code, signal=session.exit.signal)
    else:
        reply.add(state=session.state, pid=session.pid)
    return reply.add(
        **session.output.take_unreported(),
        pending=(pending and news) or None,
        warn=entries(session.take_warnings()),
    )


def whereabouts(session: Session, halt: Halt) -> dict[str, Any]:
    """Why the program stopped, and where."""
    event, frame = halt.event, halt.shown
    return {
        "reason": event.reason,
        "bp": next(filter(None, event.breakpoints), None),
        "thread": event.thread if event.thread_count > 1 else None,
        "exception": words(event.exception),
        "signal": event.signal,
        "message": words(event.message or halt.trouble),
        "frame": (frame and frame.index) or None,
        "at": frame and Position(session.sources.label(frame.place)),
    }


async def _look(session: Session, stop: Stop) -> Observation | None:
    if not (frame := stop.halt.shown):
        return None
    baseline = session.baselines.of(frame) if session.news else None
    try:
        return await session.baselines.observe(frame, baseline.snapshot if baseline else None)
    except DeaError as error:
        if session.stop is stop:
            session.warn(f"The variables could not be read: {error.message}")
        return None


def _stop_fields(session: Session, stop: Stop, view: Observation | None) -> dict[str, Any]:
    event, frame = stop.halt.event, stop.halt.shown
    baseline = session.baselines.of(frame) if frame and view and view.delta else None
    fields = {"stop": stop.number, "base": baseline and baseline.stop, **whereabouts(session, stop.halt)}
    if not frame:
        return fields
    fields["src"] = words(session.sources.text_at(frame.place))
    fields["returned"] = event.returned and words(spelled(event.returned, 80))
    fields["by"] = event.by and words(
        session.sources.label(replace(event.by, function=None) if event.by.line else event.by)
    )
    fields["regs"] = changes(stop.halt.registers)
    if event.reason in ("exception", "signal", "core"):
        callers = [caller for caller in stop.halt.frames[frame.index + 1 :] if caller.user]
        labels = dict.fromkeys(session.sources.label(caller.place) for caller in callers)
        fields["callers"] = entries(list(labels)[:CALLERS])
    if view:
        fields |= delta_fields(view.delta) if view.delta else {"vars": Pairs(previews(view.variables))}
        session.baselines.move(frame, Baseline(stop.number, view.snapshot))
    if watched := event.change:
        others = view.delta.changed if view and view.delta else ()
        fields["changed"] = changes([watched, *(change for change in others if change.path != watched.path)])
    return fields
