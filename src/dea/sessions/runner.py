"""Moves a program until it makes a stop worth reporting."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from dea.api import Backend, DeaError, Debuggee, Feature, Move, Stopped
from dea.sessions.breakpoints import DESTINATION, Breakpoints
from dea.sessions.goals import Goal
from dea.sessions.halts import Halt, look


class RefusedMoveError(Exception):
    """The debugger would not make a run's first move, so the program is where it was."""

    def __init__(self, error: DeaError) -> None:
        self.error = error


@dataclass
class _Visit:
    """A call that wants a running program held for a moment."""

    begun: asyncio.Future[Halt | None] = field(default_factory=asyncio.Future)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Runner:
    def __init__(self, backend: Backend, breakpoints: Breakpoints) -> None:
        self._proceeds = Feature.PROCEED in backend.features
        self._breakpoints = breakpoints
        self._inbox: asyncio.Queue[Stopped | None] = asyncio.Queue()
        """Stops from the debugger; and None, which asks for one."""
        self._pause_wanted = False
        self._visit: _Visit | None = None

    def stopped(self, event: Stopped) -> None:
        self._inbox.put_nowait(event)

    def pause(self) -> None:
        self._pause_wanted = True
        self._inbox.put_nowait(None)

    @contextlib.asynccontextmanager
    async def visit(self, timeout: float) -> AsyncIterator[Halt | None]:
        """Holds the program, and then lets the run go on. None means that the run ended by itself."""
        self._visit = visit = _Visit()
        self._inbox.put_nowait(None)
        try:
            try:
                halt = await asyncio.wait_for(visit.begun, timeout)
            except TimeoutError:
                message = f"The program did not pause within {timeout:g} s"
                raise DeaError("timeout", message, "Set a breakpoint, and session_wait") from None
            yield halt
        finally:
            self._visit = None
            visit.over.set()

    async def run(self, debuggee: Debuggee, goal: Goal) -> Halt:
        try:
            halt = await self._pursue(debuggee, goal)
            await self._breakpoints.retire(halt.event)
            return halt
        finally:
            self._pause_wanted = False
            if self._visit and not self._visit.begun.done():
                self._visit.begun.set_result(None)

    async def _pursue(self, debuggee: Debuggee, goal: Goal) -> Halt:
        if (first := goal.first()) and (refusal := await _try(debuggee, first)):
            raise RefusedMoveError(refusal)
        while True:
            event = await self._next_stop(debuggee)
            if reported := self._as_reported(event):
                return await look(debuggee, reported)
            if event.reason != "step" and goal.thread is not None:
                event = replace(event, thread=goal.thread)
            halt = await look(debuggee, event)
            move = None if event.reason == "pause" and self._proceeds else await goal.after(halt)
            if isinstance(move, Halt):
                return move
            await self._receive_visit(halt)
            if self._pause_wanted:
                return await look(debuggee, _as_pause(event))
            if refusal := await _try(debuggee, move):
                return await look(debuggee, _as_pause(event, refusal.message))

    async def _next_stop(self, debuggee: Debuggee) -> Stopped:
        while (event := await self._inbox.get()) is None:
            if (self._pause_wanted or self._visit) and self._inbox.empty():
                with contextlib.suppress(DeaError):  # whoever asked has a deadline, and may ask again
                    await debuggee.pause()
        return event

    def _as_reported(self, event: Stopped) -> Stopped | None:
        """None for an event that, by itself, is no reason to end the run."""
        if event.reason == "step" or (event.reason == "pause" and not self._pause_wanted):
            return event if event.message else None
        if not event.breakpoints or not (event.reason in ("breakpoint", "exception") or event.change):
            return event
        stopping = self._breakpoints.stopping(event.breakpoints)
        if stopping == (DESTINATION,) and event.reason == "breakpoint":
            return replace(event, reason="until", breakpoints=())
        return replace(event, breakpoints=stopping) if stopping else None

    async def _receive_visit(self, halt: Halt) -> None:
        while (visit := self._visit) and not visit.begun.done():
            visit.begun.set_result(replace(halt, event=_as_pause(halt.event)))
            await visit.over.wait()


async def _try(debuggee: Debuggee, move: Move | None) -> DeaError | None:
    """Makes a move, or goes on with the last. Returns the debugger's refusal."""
    try:
        await (debuggee.resume(move) if move else debuggee.proceed())
    except DeaError as error:
        if error.code in ("timeout", "backend_crashed"):  # nobody knows whether it runs
            raise
        return error
    return None


def _as_pause(event: Stopped, message: str | None = None) -> Stopped:
    return Stopped(reason="pause", thread=event.thread, thread_count=event.thread_count, message=message)
