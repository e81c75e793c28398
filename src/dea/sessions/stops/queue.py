"""Passes a debugger's stops to the run that waits for them, and asks for one when a call wants the program paused."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from dea.api import DeaError, Debuggee, Stopped
from dea.sessions.stops.stop import Stop


@dataclass
class _BriefPause:
    """A call's request to have a running program held for a moment."""

    begun: asyncio.Future[Stop | None] = field(default_factory=asyncio.Future)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class StopQueue:
    def __init__(self) -> None:
        self.pause_wanted = False
        self._events: asyncio.Queue[Stopped | None] = asyncio.Queue()
        """Stops from the debugger; and None, which asks for one."""
        self._brief: _BriefPause | None = None
        self._withdrawn = 0
        """How many stops the program had made when it last left one by itself."""
        self._made = self._taken = 0

    def put(self, event: Stopped) -> None:
        self._made += 1
        self._events.put_nowait(event)

    def withdraw(self) -> None:
        """Notes that the program has gone on by itself, from every stop that it has made so far."""
        self._withdrawn = self._made

    @property
    def is_withdrawn(self) -> bool:
        """Whether the program has left the stop that `get` gave last."""
        return self._taken <= self._withdrawn

    async def get(self, debuggee: Debuggee) -> Stop:
        while (event := await self._events.get()) is None:
            if (self.pause_wanted or self._brief) and self._events.empty():
                with contextlib.suppress(DeaError):  # whoever asked has a deadline, and may ask again
                    await debuggee.pause()
        self._taken += 1
        return Stop.of(event)

    def pause(self) -> None:
        self.pause_wanted = True
        self._events.put_nowait(None)

    @contextlib.asynccontextmanager
    async def pause_briefly(self, timeout: float) -> AsyncIterator[Stop | None]:
        """Holds the program, and then lets the run go on. None means that the run ended by itself."""
        self._brief = brief = _BriefPause()
        self._events.put_nowait(None)
        try:
            try:
                async with asyncio.timeout(timeout):
                    stop = await brief.begun
            except TimeoutError:
                message = f"The program did not pause within {timeout:g} s"
                raise DeaError("timeout", message, "Set a breakpoint, and session_wait") from None
            yield stop
        finally:
            self._brief = None
            brief.over.set()

    async def lend(self, stop: Stop) -> None:
        """Lends a stop that the run passes over to each call that wants a brief pause, until that is done."""
        while brief := self._waiting():
            brief.begun.set_result(stop.as_pause())
            await brief.over.wait()

    def end_run(self) -> None:
        self.pause_wanted = False
        if brief := self._waiting():
            brief.begun.set_result(None)

    def fail(self, error: DeaError) -> None:
        """Tells a call that waits for a brief pause that the program will never stop again."""
        if brief := self._waiting():
            brief.begun.set_exception(error)

    def _waiting(self) -> _BriefPause | None:
        return self._brief if self._brief and not self._brief.begun.done() else None
