"""The calls that let a program run, and wait for what comes of it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self

from dea.api import DeaError, Feature, MoveKind
from dea.sessions import features, states
from dea.sessions.breakpoints import DESTINATION
from dea.sessions.goals import Continue, InstructionStep, Step
from dea.sessions.locations import Request
from dea.sessions.output import Expectation
from dea.sessions.patterns import Pattern
from dea.sessions.report import report
from dea.sessions.session import Session
from dea.sessions.states import State
from dea.wire.reply import Reply

GRACE = 0.5
"""Seconds for which a run keeps its turn, so that calls sent together act in order if it is quick."""
PAUSE_DEADLINE = 10
LAUNCH_DEADLINE = 20


@dataclass(frozen=True)
class Wait:
    timeout: float
    pattern: Pattern | None = None
    until_running: bool = False
    """For an attach that set nothing to stop at."""

    @classmethod
    def of(cls, timeout: float, wait_for: str | None = None) -> Self:
        return cls(timeout, Pattern(wait_for, "wait_for") if wait_for else None)


async def wait(session: Session, how: Wait, *, fresh: bool = False) -> Reply:
    """`fresh` is for the call that launched the session: no stop of that can have come unawaited."""
    return await _run(session, how, None, pending=not fresh)


async def resume(
    session: Session, how: Wait, *, to: Request | None, text: str | None, eof: bool, reverse: bool
) -> Reply:
    async def begin() -> None:
        states.require(session.state, "continue")
        if reverse:
            features.require(session.backend, Feature.REVERSE)
        if (text or eof) and not session.target.launches:
            raise DeaError(
                "unsupported", "dea did not start this program, so has no hold of its stdin", "Leave input out"
            )
        if text and not session.console.accepts_input:
            raise DeaError("wrong_state", "The program's stdin is closed", "Start it without stdin, to give input")
        if to:
            await launched(session)
            states.require(session.state, "set a breakpoint")
            await asyncio.shield(session.breakpoints.add(to, DESTINATION, session.frame))
            if session.news:  # it stopped meanwhile, and a destination lasts only until the next stop
                await asyncio.shield(session.breakpoints.remove([DESTINATION]))
        session.console.write(text or "")
        if eof:
            session.console.end_input()
        if session.state is State.STOPPED and not session.news:
            session.run(Continue(reverse))

    def explain(began: bool) -> None:
        if not began and (text or eof):
            session.warn("The input was not sent: this came first")
        elif text and not eof and not text.endswith("\n") and session.state is State.RUNNING:
            session.warn("The input has no newline: the program may be waiting for one")

    return await _run(session, how, begin, explain)


async def step(session: Session, how: Wait, kind: MoveKind, *, count: int, target: str | None, reverse: bool) -> Reply:
    async def begin() -> None:
        states.require(session.state, "step")
        if reverse:
            features.require(session.backend, Feature.REVERSE)
        if not (session.stop and session.frame):
            raise DeaError("wrong_state", "There is no frame to step", "Use run_continue")
        debuggee, halt = session.debuggee, session.stop.halt
        if kind != "instruction":
            session.run(Step(debuggee, halt, kind, count=count, target=target, reverse=reverse, warn=session.warn))
            return
        features.require(session.backend, Feature.INSTRUCTION_STEPS)
        registers = await debuggee.registers(halt.frames[0]) if Feature.REGISTERS in session.backend.features else {}
        states.require(session.state, "step")
        session.run(InstructionStep(debuggee, halt.frames[0], registers, count=count, reverse=reverse))

    return await _run(session, how, begin)


async def pause(session: Session) -> Reply:
    pending = session.news
    if not pending:
        states.require(session.state, "pause")
    if _busy(session):
        session.runner.pause()
        await session.wait(lambda: not _busy(session), PAUSE_DEADLINE)
        if _busy(session):
            session.warn("It has not paused yet: session_wait delivers the stop when it does")
    async with session.turn:
        return await report(session, pending=pending)


async def launched(session: Session) -> None:
    await session.wait(lambda: session.state not in (State.BUILDING, State.STARTING), LAUNCH_DEADLINE)


async def set_breakpoint(session: Session, request: Request) -> dict[str, Any]:
    await launched(session)
    async with session.turn:
        states.require(session.state, "set a breakpoint")
        # Shielded, or a cancellation could leave the debugger with a breakpoint that dea does not list.
        summary = await asyncio.shield(session.breakpoints.add(request, frame=session.frame))
    for child in session.followed:
        with contextlib.suppress(DeaError):
            await set_breakpoint(child, request)
    return summary


async def remove_breakpoints(session: Session, name: str) -> list[int]:
    await launched(session)
    async with session.turn:
        ids = session.breakpoints.select(name)
        removed = [session.breakpoints.requests()[id] for id in ids]
        await asyncio.shield(session.breakpoints.remove(ids))
    for child in session.followed:
        for id in [id for id, request in child.breakpoints.requests().items() if request in removed]:
            await remove_breakpoints(child, str(id))
    return ids


async def _run(
    session: Session,
    how: Wait,
    begin: Callable[[], Awaitable[None]] | None,
    explain: Callable[[bool], None] = lambda began: None,
    *,
    pending: bool = True,
) -> Reply:
    async with contextlib.AsyncExitStack() as turn:
        await turn.enter_async_context(session.turn)
        waiting = session.news or session.failure is not None
        if not waiting:
            done = _watch(session, how)
            if begin:
                await begin()
            await session.wait(done, min(how.timeout, GRACE))
            if how.timeout > GRACE and not done():
                await turn.aclose()
                await session.wait(done, how.timeout - GRACE)
                await turn.enter_async_context(session.turn)
        explain(not waiting)
        if child := _stopped_child(session):
            await turn.enter_async_context(child.turn)
            return await report(child)
        return await report(session, pending=pending and waiting)


def _watch(session: Session, how: Wait) -> Callable[[], bool]:
    """A test for the end of a wait: a stop, the exit, or a match in output that no reply has shown."""
    expected = Expectation(session.output, how.pattern) if how.pattern else None

    def done() -> bool:
        running = how.until_running and session.state is State.RUNNING
        return running or not _busy(session) or bool(_stopped_child(session) or (expected and expected.met()))

    return done


def _stopped_child(session: Session) -> Session | None:
    """A followed child with a stop to tell of. That ends a wait on its parent, which is waiting for it too."""
    for child in session.followed if _busy(session) else ():
        if found := child if child.stop and child.news else _stopped_child(child):
            return found
    return None


def _busy(session: Session) -> bool:
    return session.state not in (State.STOPPED, State.EXITED)
