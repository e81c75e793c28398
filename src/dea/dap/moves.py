"""Resumes and pauses a program, and reports each of its stops once and in order."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from typing import Any

from dea.api import DeaError, Move, Resumed, Stopped, Target
from dea.dap.adapter import Adapter
from dea.dap.client import Body, RefusedError
from dea.dap.stops import STAND_IN, DapStops

QUIET = 0.1
"""Seconds without a stop, after which a request is unlikely to meet one."""
BUSY_QUIET = 1
BUSY_SPAN = 3
"""The same, after five hits within `BUSY_SPAN` seconds. On a loaded machine the next may be that late."""
MOVES = {"continue": "continue", "over": "next", "into": "stepIn", "out": "stepOut", "instruction": "next"}


class DapMoves(DapStops):
    """Knows whether the program runs, and changes that. It is the third layer of `DapDebuggee`."""

    silent_pause: float | None = None
    """If `stopped` may not follow `pause`: the seconds after which the program counts as paused anyway."""
    false_continued = False
    """Whether it may send `continued` for a program that stays stopped. The event is then ignored."""

    def __init__(self, adapter: Adapter, target: Target) -> None:
        super().__init__(adapter, target)
        self.waiting: deque[Body] = deque()
        """Stops of other threads, each to be reported in place of a move."""
        self._thread: int | None = None
        """The thread that stopped; None while the program runs."""
        self._stop_came = asyncio.Event()
        self._hit_times = deque([-math.inf] * 5, maxlen=5)
        self._moving = asyncio.Lock()
        """Keeps a stop from being reported ahead of the move that led to it."""
        self._begun = False
        self._reporting: asyncio.Task[None] | None = None

    async def resume(self, move: Move) -> None:
        await self.adapter.require_program()
        if not self._begun:
            await self.breakpoints.complete()
            self._begun = True  # not before: if the session ends meanwhile, an attached program is still held
            await self.adapter.begin()
            self.pid = self.adapter.program.pid if self.adapter.program else self.pid
            if self.target.stop_on_entry and not self.target.launches:
                self.adapter.run(self.pause())
                self._entering = True
        elif self.waiting:  # another thread stopped at the same moment
            self._thread = None
            self._stopped(self.waiting.popleft())
        else:
            arguments: Body = {"threadId": move.frame.thread if move.frame else self._thread}
            self._stepped_from = None if move.kind == "instruction" else move.frame
            if move.kind != "continue":  # which may yet bring the last step to its end
                self._step_origins = {
                    frame.activation: frame.place for frame, _ in self.stacks.get(arguments["threadId"], ())
                }
            await self._go(
                MOVES[move.kind], arguments | ({"granularity": "instruction"} if move.kind == "instruction" else {})
            )

    async def pause(self) -> None:
        for _ in range(100):  # a program that is only just starting has no thread to name
            if (threads := await self.threads()) or self._thread is not None:
                break
            await asyncio.sleep(0.05)
        if self._thread is None and threads:
            self.pausing = True
            await self.request("pause", {"threadId": threads[0].id})
            if self.silent_pause is not None:
                self.adapter.run(self._assume_paused(threads[0].id, self.silent_pause))

    @contextlib.asynccontextmanager
    async def between_hits(self) -> AsyncIterator[None]:
        """Holds the program at its next stop, if one comes soon, for a request that goes wrong if it meets a hit."""
        await self.adapter.require_program()
        async with self._moving:
            if self._begun and self._thread is None:
                self._stop_came.clear()
                is_busy = time.monotonic() - self._hit_times[0] < BUSY_SPAN
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(BUSY_QUIET if is_busy else QUIET):
                        await self._stop_came.wait()
            yield

    async def _go(self, command: str, arguments: Mapping[str, Any], *, announce: bool = False) -> Body:
        # All is forgotten first, as the next stop may overtake the reply.
        before = self._thread, self.stacks, self.values
        self._thread, self.stacks, self.values = None, {}, self.read_values()
        try:
            async with self._moving:
                body = await self.request(command, arguments)
                if announce:
                    self.emit(Resumed())
        except RefusedError:
            self._thread, self.stacks, self.values = before
            raise
        return body

    def _stopped(self, event: Body) -> None:
        if self._thread is None:
            self._thread, self.stacks = event.get("threadId") or 0, {}
            self._stop_came.set()
            self._hit_times += [time.monotonic()] * ("breakpoint" in event["reason"])
            self._reporting = self.adapter.run(self._report(event))
        elif event["reason"] not in ("pause", "step") and event.get("threadId") != self._thread:
            self.waiting.append(event)

    def _continued(self, event: Body) -> None:
        """Follows a program that has left its stop with no request of dea's."""
        if self._thread is None or self.false_continued:
            return
        thread, is_all = event.get("threadId"), event.get("allThreadsContinued", True)
        self.waiting = deque(it for it in self.waiting if not is_all and it.get("threadId") != thread)
        if is_all or thread == self._thread:
            self._thread, self.stacks, self.values = None, {}, self.read_values()
            if not (self._reporting and self._reporting.cancel()):  # else the session has not heard of that stop
                self.emit(Resumed())
            if self.waiting:
                self._stopped(self.waiting.popleft())

    async def _assume_paused(self, thread: int, patience: float) -> None:
        run = self.values
        await asyncio.sleep(patience)
        if self.values is run:
            self._stopped({"reason": "pause", "threadId": thread})

    async def _report(self, event: Body) -> None:
        try:
            stop = await self.explain(event)
            if stop.reason != "pause" or event["reason"] == "pause":
                await self.breakpoints.remove(STAND_IN)
        except DeaError as error:
            if error.code == "backend_crashed" or (error.code == "wrong_state" and not isinstance(error, RefusedError)):
                return  # the end has been reported
            reason: Any = (
                event["reason"] if event["reason"] in ("step", "exception", "pause", "entry") else "breakpoint"
            )
            stop = Stopped(reason=reason, thread=self._thread or 0, message=error.message)
        self._thread = stop.thread
        async with self._moving:
            self.emit(stop)
