"""Builds the reply that says where a session stands: at a stop, running, or exited."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dea.api import Crash, DeaError, Frame, Variable
from dea.sessions.breakpoints import listing
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import recordings
from dea.sessions.running.hangs import Context, context_of
from dea.sessions.states import State
from dea.sessions.stops.baselines import Baseline
from dea.sessions.stops.history import StopView
from dea.sessions.stops.stop import CALLERS, Stop
from dea.source.expressions import names_used
from dea.wire.reply import Essential, Pairs, Position, Reply, entries, words
from dea.wire.views import add_delta, by_path, changes


async def report(process: DebuggedProcess, *, pending: bool = False) -> Reply:
    """Delivers the stop or the exit that is pending, if there is one. The caller holds the lock."""
    reply, status = Reply.of(sid=process.sid), process.status
    stop = status.stop
    view = await _observe(process, stop) if stop and not status.failure else None
    context = await context_of(process, stop) if stop and _needs_context(stop, view) else Context()
    answer = await recordings.first_answer(process)
    # Nothing is awaited from here on, so a call that was cancelled has changed nothing.
    is_new = status.deliver()
    status.raise_failure()
    if answer:
        process.session.answered = True
    if stop and stop is status.stop:
        _add_stop(reply, process, stop, view, is_new, context)
    elif process.state is State.EXITED:
        reply.add(state=process.state, exit_code=process.exit.code, signal=process.exit.signal)
        if crash := process.is_main and process.session.crash:
            _add_crash(reply, process, crash)
    else:
        moves = process.moves
        reply.add(state=process.state, pid=process.pid, steps=moves if moves > 1 else None)
    if answer:
        recordings.add_answer(reply, answer, process.session.warnings.add)
    session, others = process.session, [it for it in process.family if it.status.stop and it is not process]
    if process.is_busy and (shown := [it.sid for it in others if not it.status.pending]):
        session.warnings.add(f"Process {shown[0]} is still stopped")
    reply.add(runs=session.runs if session.target.repeat > 1 else None, others_stopped=len(others) or None)
    return reply.lacks(process.session.trace.never_bound(), "captured").add(
        captured=process.session.trace.take_unreported(),
        **process.session.output.take_unreported(),
        pending=(pending and is_new) or None,
        warn=entries(take_warnings(process)),
    )


def take_warnings(process: DebuggedProcess) -> list[str]:
    session = process.session
    # A command has not had its chance to bind a breakpoint until something has stopped.
    if process.main.state is not State.EXITED and (session.stopped or not session.is_supervised):
        process.breakpoints.warn_of_destination(final=False)
        for warning in listing.unbound(session.breakpoints, final=False):
            session.warnings.add(warning)
    return session.warnings.take()


def why_and_where(process: DebuggedProcess, stop: Stop) -> dict[str, Any]:
    frame = stop.shown
    return {
        "reason": stop.cause.reason,
        "bp": stop.cause.listed_breakpoint,
        "thread": stop.thread if stop.thread_count > 1 else None,
        "test": stop.test and Position(stop.test),
        "exception": words(stop.exception),
        "signal": stop.signal,
        "message": words(stop.message or stop.stack_error),
        "frame": (frame and frame.index) or None,
        "at": frame and Position(process.sources.label(frame.place)),
    }


async def remember_stop(process: DebuggedProcess) -> None:
    """Puts the current stop in the history, if no reply has shown its variables."""
    stop, latest = process.status.stop, process.history.latest
    if stop and not (latest and latest.stop == stop.number) and (view := await _observe(process, stop)):
        process.history.add(view)


async def _observe(process: DebuggedProcess, stop: Stop) -> StopView | None:
    if not (frame := stop.shown):
        return None
    baseline = process.baselines.of(frame)
    base = baseline.snapshot if baseline else None
    try:
        observation = await process.baselines.observe(frame, base)
    except DeaError as error:
        if process.status.stop is stop:
            process.session.warnings.add(f"The variables could not be read: {error.message}")
        return None
    return StopView(stop.number, process.sources.label(frame.place), observation, base)


def _needs_context(stop: Stop, view: StopView | None) -> bool:
    """A step within a call that a reply has shown does not repeat who awaits it."""
    return stop.cause.is_unplanned or not (view and view.observation.delta)


def _add_stop(
    reply: Reply, process: DebuggedProcess, stop: Stop, view: StopView | None, is_new: bool, context: Context
) -> None:
    sources, frame = process.sources, stop.shown
    baseline = process.baselines.of(frame) if frame else None
    delta = view.observation.delta if view and is_new and baseline and baseline.sure else None
    where = why_and_where(process, stop)
    reply.add(stop=stop.number, base=delta and baseline and baseline.stop, reason=where["reason"], **context.fields)
    reply.add(**where)
    if delta or not view:
        reply.lacks("this stop does not list the variables: use state_inspect", "vars")
    if not (delta or stop.changes):
        reply.lacks("this stop was not compared with an earlier one", "changed", "new", "gone")
    if not frame:
        return
    reply.add(
        src=words(sources.text_at(frame.place)),
        returned=stop.returned and Variable("", stop.returned),
        by=stop.by and words(sources.label(replace(stop.by, function=None) if stop.by.line else stop.by)),
        regs=changes(stop.registers),
    )
    if stop.cause.reason in ("exception", "signal", "core") or context.awaiting:
        stack = [*stop.frames[: context.depth], *context.awaiting] if context.awaiting else stop.frames
        callers = (sources.label(caller.place) for caller in stack[frame.index + 1 :] if caller.user)
        reply.add(callers=entries(list(dict.fromkeys(callers))[:CALLERS]))
    if view:
        if delta:
            add_delta(reply, delta)
        else:
            reply.add(vars=Pairs(by_path(_telling_first(process, stop, frame, view.observation.variables))))
        process.baselines.move(frame, Baseline(stop.number, view.observation.snapshot))
        process.history.add(view)
    if watched := {change.path: change for change in stop.changes}:
        others = (change for change in (delta.changed if delta else ()) if change.path not in watched)
        reply.add(changed=changes([*watched.values(), *others]))


def _add_crash(reply: Reply, process: DebuggedProcess, crash: Crash) -> None:
    reply.add(signal=crash.signal)
    if crash.stack:
        at, *callers = dict.fromkeys(map(process.sources.label, crash.stack))
        reply.add(
            at=Position(at), src=words(process.sources.text_at(crash.stack[0])), callers=entries(callers[:CALLERS])
        )
    reply.add(hint=Essential(crash.hint))


def _telling_first(process: DebuggedProcess, stop: Stop, frame: Frame, variables: Sequence[Variable]) -> list[Variable]:
    """Puts first the names that the stopped statement and the condition use. The backend's order holds otherwise."""
    used = set(names_used(" ".join([process.sources.statement_at(frame.place), *stop.conditions])))
    return sorted(variables, key=lambda variable: variable.path not in used)
