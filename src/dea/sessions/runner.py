"""Moves a program until it makes a stop worth reporting."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from dea.api import Backend, DeaError, Debuggee, Feature, Move, Stopped
from dea.sessions.breakpoints import Breakpoints
from dea.sessions.emulation.referee import Referee
from dea.sessions.goals import Goal
from dea.sessions.halts import Halt, look
from dea.sessions.states import ENDED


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
    def __init__(self, backend: Backend, breakpoints: Breakpoints, referee: Referee) -> None:
        self._proceeds = Feature.PROCEED in backend.features
        self._breakpoints = breakpoints
        self._referee = referee
        self.moves = 0
        """How many the current run has taken."""
        self._shortened = False
        self._inbox: asyncio.Queue[Stopped | None] = asyncio.Queue()
        """Stops from the debugger; and None, which asks for one."""
        self._pause_wanted = False
        self._visit: _Visit | None = None

    def stopped(self, event: Stopped) -> None:
        self._inbox.put_nowait(event)

    def pause(self) -> None:
        self._pause_wanted = True
        self._inbox.put_nowait(None)

    def give_up(self, error: DeaError) -> None:
        """The program will never stop again, so a call that waits for that need not."""
        if self._visit and not self._visit.begun.done():
            self._visit.begun.set_exception(error)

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

    async def run(self, debuggee: Debuggee, goal: Goal, start: Halt | None) -> Halt:
        self.moves = 0
        try:
            halt = await self._pursue(debuggee, goal, start)
            await self._breakpoints.arrive(halt.event)
            reason = halt.event.reason
            return replace(halt, stepped=reason == "step" or (reason == "until" and goal.thread is not None))
        finally:
            self._pause_wanted = False
            if self._visit and not self._visit.begun.done():
                self._visit.begun.set_result(None)

    async def _pursue(self, debuggee: Debuggee, goal: Goal, start: Halt | None) -> Halt:
        if move := goal.first():
            if start:
                await self._referee.rebase(debuggee, start)
            if refusal := await self._make(debuggee, move, start):
                raise RefusedMoveError(refusal)
        while True:
            event = await self._next_stop(debuggee)
            halt = await look(debuggee, event)
            if told := await self._referee.judge(debuggee, halt, pausing=self._pause_wanted):
                return told
            proceeding = event.reason == "pause" and self._proceeds
            if event.reason == "step" and self._shortened:  # to the goal, its move was cut short
                halt = replace(halt, event=(event := replace(event, reason="pause")))
            if event.reason != "step" and goal.thread not in (None, event.thread):
                halt = await look(debuggee, event := replace(event, thread=goal.thread))
            after = None if proceeding else await goal.after(halt)
            if isinstance(after, Halt):
                return after
            await self._receive_visit(halt)
            if self._pause_wanted:
                return await look(debuggee, _as_pause(event))
            if refusal := await self._make(debuggee, after, halt):
                return await look(debuggee, _as_pause(event, refusal.message))

    async def _make(self, debuggee: Debuggee, move: Move | None, halt: Halt | None) -> DeaError | None:
        """Makes a move, or as much of it as can pass unseen; or goes on with the last. Returns a refusal."""
        if move:
            made = await self._referee.shorten(debuggee, move, halt) if halt else move
            self.moves, self._shortened, move = self.moves + 1, made != move, made
        try:
            await (debuggee.resume(move) if move else debuggee.proceed())
        except DeaError as error:
            if error.code == "timeout":  # asking again could move it twice
                raise DeaError("outcome_unknown", f"{error.message}, so the program may have moved", ENDED) from None
            if error.code == "backend_crashed":
                raise
            return error
        return None

    async def _next_stop(self, debuggee: Debuggee) -> Stopped:
        while (event := await self._inbox.get()) is None:
            if (self._pause_wanted or self._visit) and self._inbox.empty():
                with contextlib.suppress(DeaError):  # whoever asked has a deadline, and may ask again
                    await debuggee.pause()
        return event

    async def _receive_visit(self, halt: Halt) -> None:
        while (visit := self._visit) and not visit.begun.done():
            visit.begun.set_result(replace(halt, event=_as_pause(halt.event)))
            await visit.over.wait()


def _as_pause(event: Stopped, message: str | None = None) -> Stopped:
    return Stopped(reason="pause", thread=event.thread, thread_count=event.thread_count, message=message)
