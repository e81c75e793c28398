"""Watches for a debugger that has none, or none for this value: step through the user's code, and compare."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace

from dea.api import Breakpoint, Change, DeaError, Debuggee, Delta, Frame, Move, Place, Stopped, Watch
from dea.sessions.emulation.conditions import is_unbound
from dea.sessions.halts import Halt, find, look
from dea.source.files import Sources

Tracker = Callable[[Frame, int, str], Awaitable[Delta]]


class SteppedWatch:
    def __init__(self, debuggee: Debuggee, track: Tracker, breakpoint: Breakpoint, warn: Callable[[str], None]) -> None:
        assert isinstance(breakpoint.location, Watch)
        self.id, self.expression = breakpoint.id, breakpoint.location.expression
        if not breakpoint.frame:
            message = f"A watch on {self.expression} needs a stopped program"
            raise DeaError("wrong_state", message, "Set it at a stop where it is in scope")
        self._debuggee, self._track, self._condition, self._warn = debuggee, track, breakpoint.condition, warn
        self.thread = breakpoint.frame.thread
        self.frame = breakpoint.frame
        """Its own, as it was last seen."""

    async def begin(self, frame: Frame) -> None:
        try:
            await self._look(frame)
        except DeaError as error:
            if error.code != "eval_failed":
                raise
            raise DeaError("not_found", error.message, "Set the watch at a stop where it is in scope") from None

    async def change(self, frame: Frame) -> Change | None:
        """Raises if it cannot be read, unless that is because its block has been left."""
        try:
            return await self._look(frame)
        except DeaError as error:
            if await is_unbound(self._debuggee, frame, self.expression, error.message):
                return None
            raise

    async def is_due(self, frame: Frame) -> bool:
        return not self._condition or await self._debuggee.holds(frame, self._condition)

    async def _look(self, frame: Frame) -> Change | None:
        delta = await self._track(frame, self.id, self.expression)
        if delta.unknown:
            self._warn(f"The watch sees only part of {self.expression}: it is too large, too deep or opaque")
        return next(iter(delta.changed), None)


class Watcher:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._left: Sequence[Frame] = ()
        """The user's frame that the last move began in, and its caller."""

    async def shorten(self, debuggee: Debuggee, watches: Sequence[SteppedWatch], move: Move, halt: Halt) -> Move:
        if not watches:
            return move
        halt = await _in_thread(debuggee, halt, move.frame.thread if move.frame else watches[0].thread)
        user = await find(debuggee, halt, None)
        self._left = [user, *halt.frames[user.index + 1 : user.index + 2]] if user else ()
        if not user or move.kind == "instruction":
            return move
        if user.index:  # a library's call counts as part of the user's line
            return Move("out", (await debuggee.frames(user.thread, user.index - 1, 1))[0], move.reverse)
        return Move("into", user, move.reverse)

    async def check(self, debuggee: Debuggee, watches: Collection[SteppedWatch], halt: Halt) -> Stopped | None:
        """A stop for those whose value has changed; or else for one that has ended, or whose condition fails."""
        stop = Stopped(reason="watch", thread=halt.event.thread, thread_count=halt.event.thread_count)
        seen: dict[int, Change] = {}
        ended: dict[int, str] = {}
        for watch in watches:
            frame = await find(debuggee, await _in_thread(debuggee, halt, watch.thread), watch.frame.activation)
            try:
                change = frame and await watch.change(frame)
            except DeaError as error:
                ended[watch.id] = f"{watch.expression} can no longer be read: {error.message}"
                continue
            if not frame:
                fate = "while its call is suspended" if self._sources.suspends(watch.frame.place) else "with its frame"
                ended[watch.id] = f"{watch.expression} is gone {fate}"
                continue
            watch.frame = frame
            try:
                if change and await watch.is_due(frame):
                    seen[watch.id] = change
            except DeaError as error:
                return replace(stop, reason="condition_error", breakpoints=(watch.id,), message=error.message)
        if seen:
            return replace(stop, breakpoints=tuple(seen), changes=list(seen.values()), by=self._culprit(halt))
        return replace(stop, breakpoints=tuple(ended), message="; ".join(ended.values())) if ended else None

    def _culprit(self, halt: Halt) -> Place | None:
        """A step off the end of a function may take in the rest of the line that called it."""
        for top, caller in zip(halt.frames, self._left[1:], strict=False):
            if top.activation == caller.activation and top.place.line != caller.place.line:
                return caller.place
        return self._left[0].place if self._left else None


async def _in_thread(debuggee: Debuggee, halt: Halt, thread: int) -> Halt:
    return halt if halt.event.thread == thread else await look(debuggee, Stopped(reason="step", thread=thread))
