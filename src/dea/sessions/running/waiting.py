"""Waits until a session has something to report: a stop, its exit, or the output that a call expects."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Self

from dea.sessions.cancelling import uninterrupted
from dea.sessions.output import ExpectedOutput
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.report import report
from dea.sessions.states import State
from dea.source.patterns import Pattern
from dea.wire.reply import Reply

GRACE = 0.5
"""Seconds for which a run keeps its lock, so that calls sent together act in order if it is quick."""
REST_OF_LINE = 0.2
"""Seconds that a line gets to end, once its beginning has matched `wait_for`."""
LAUNCH_DEADLINE = 20
JOIN_DEADLINE = 3


@dataclass(frozen=True)
class Wait:
    """How long a call waits, and what ends the wait besides a stop."""

    timeout: float
    pattern: Pattern | None = None
    sid: str | None = None
    """The one that the call gave."""
    until_running: bool = False
    """For an attach that set nothing to stop at."""
    own_first: bool = False
    """Whether the process gets `GRACE` for its move, before the stop of another may answer."""

    @classmethod
    def of(cls, timeout: float, wait_for: str | None = None, sid: str | None = None) -> Self:
        return cls(timeout, Pattern(wait_for, "wait_for") if wait_for else None, sid)


async def wait(process: DebuggedProcess, how: Wait, *, fresh: bool = False) -> Reply:
    """`fresh` is for the call that launched the session: no stop of that can have come unawaited."""
    return await run_and_wait(process, how, None, pending=not fresh)


async def until_launched(process: DebuggedProcess) -> None:
    await process.session.wait(lambda: process.state not in (State.BUILDING, State.STARTING), LAUNCH_DEADLINE)


async def until_all_joined(process: DebuggedProcess) -> None:
    """Brings in each process that runs the user's code without a debugger, since it may need one from now on."""
    session = process.session
    while session.wakers:
        await uninterrupted(session.wakers.pop()())
        await session.wait(lambda: all(it.state is not State.STARTING for it in process.family), LAUNCH_DEADLINE)


async def until_any_joined(process: DebuggedProcess) -> None:
    """Does the same, and gives a command that has only just started a moment to reach the user's code."""
    main = process.main
    await until_all_joined(main)
    if main.session.is_supervised:
        await main.session.wait(lambda: main.current.launched or main.state is State.EXITED, JOIN_DEADLINE)


async def run_and_wait(
    process: DebuggedProcess,
    how: Wait,
    begin: Callable[[], Awaitable[None]] | None,
    explain: Callable[[bool], None] = lambda began: None,
    *,
    pending: bool = True,
) -> Reply:
    """A stop that is pending is delivered in place of `begin`. `explain` is told which it was, and may warn."""
    session, answering = process.session, process
    async with contextlib.AsyncExitStack() as locks:
        await locks.enter_async_context(process.lock)
        waiting = _has_unreported(process, how)
        if not waiting:
            end = _End(process, how)
            if begin:
                await begin()
            await session.wait(end.own if how.own_first else end.any, min(how.timeout, GRACE))
            if how.timeout > GRACE and not end.any():
                await locks.aclose()
                await session.wait(end.any, how.timeout - GRACE)
                await locks.enter_async_context(process.lock)
            if not end.is_settled():
                await session.wait(end.is_settled, REST_OF_LINE)
            answering = end.answering()
        explain(not waiting)
        if answering is not process:
            await locks.aclose()
            await locks.enter_async_context(answering.lock)
        return await report(answering, pending=pending and waiting)


class _End:
    """The end of one wait: a stop of any process, the exit, or a match in output that no reply has shown."""

    def __init__(self, process: DebuggedProcess, how: Wait) -> None:
        self._process, self._how = process, how
        self._expected = ExpectedOutput(process.session.output, how.pattern) if how.pattern else None

    def own(self) -> bool:
        process = self._process
        if self._how.until_running and process.state is State.RUNNING:
            return True
        over = _tells_exit(process, self._how) if process.state is State.EXITED else process.state is State.STOPPED
        return over or process.main.state is State.EXITED or bool(self._expected and self._expected.met())

    def any(self) -> bool:
        return self.own() or any(it.status.pending for it in self._process.family)

    def is_settled(self) -> bool:
        is_running = self._process.state is State.RUNNING
        return not (is_running and self._expected and self._expected.is_line_unfinished())

    def answering(self) -> DebuggedProcess:
        """Returns the process that the reply is about."""
        process, how = self._process, self._how
        if _has_unreported(process, how) or (process.state is State.STOPPED and _is_named(process, how)):
            return process
        if held := [it for it in process.family if it.status.pending]:
            return min(held, key=lambda it: it.status.since)
        if process.state is State.EXITED:
            return process if _tells_exit(process, how) else process.main
        return process if process.is_named else process.main


def _has_unreported(process: DebuggedProcess, how: Wait) -> bool:
    """Whether it has a stop, an exit or a failure that no reply has told of."""
    told = process.state is not State.EXITED or _tells_exit(process, how)
    return told and (process.status.pending or process.status.failure is not None)


def _tells_exit(process: DebuggedProcess, how: Wait) -> bool:
    """A child's exit is no event in a command. With `follow`, it is one for a call that names that child."""
    return process.is_main or (_is_named(process, how) and not process.session.is_supervised)


def _is_named(process: DebuggedProcess, how: Wait) -> bool:
    return process.is_named and how.sid == process.sid
