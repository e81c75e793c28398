"""Finds the last writes to an expression, by watching it while the program runs backwards."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from dea.api import DEADLINE, Breakpoint, Change, DeaError, Exited, Frame, Move, Place, Watch
from dea.sessions.cancelling import uninterrupted
from dea.sessions.process import DebuggedProcess
from dea.sessions.states import ENDED, State
from dea.sessions.stops.causes import LAST_WRITES, WatchEnded
from dea.sessions.stops.stop import Stop, find_frame, with_frames
from dea.settings import settings
from dea.source.files import Sources
from dea.wire.masks import mask
from dea.wire.previews import clip, preview
from dea.wire.reply import Entries, Reply, words

CODE_WIDTH = 72


@dataclass(frozen=True)
class _Write:
    place: Place
    change: Change
    """As seen going backwards: `before` is what was written."""


async def last_writes(process: DebuggedProcess, expression: str) -> Reply:
    """Leaves the program at its stop, however the call ends."""
    async with process.lock:
        process.require("look back")
        await process.debuggee.check_read(expression)
        search = _Search(process, expression)
        task, seconds = asyncio.create_task(search.run()), settings().max_reverse_seconds
        end = f"It went back for {seconds:g} s, which is the limit"
        try:
            await process.evaluation.run(asyncio.wait([task], timeout=seconds))
        except DeaError:
            end = "run_pause ended the search"
        finally:
            search.halt(f"{end}: there may be earlier writes")
            try:
                await uninterrupted(task)
            finally:
                process.stops.end_run()
    return Reply.of(why=Entries(_folded(search.writes, expression, process.sources)), message=words(task.result()))


class _Search:
    """One trip into the past. Its task is never cancelled, since it has to bring the program back."""

    def __init__(self, process: DebuggedProcess, expression: str) -> None:
        self._process, self._debuggee = process, process.debuggee
        self._expression = expression
        self._halted: str | None = None
        self.writes: list[_Write] = []
        """Newest first."""

    def halt(self, why: str) -> None:
        self._halted = why
        self._process.stops.pause()

    async def run(self) -> str:
        """Returns what to say of how far it has gone."""
        origin = self._process.status.stop
        assert origin
        watch = Breakpoint(LAST_WRITES, Watch(self._expression), frame=origin.shown)
        async with self._debuggee.looking_back(watch):
            end = await self._go_back()
        origin.frames = (await with_frames(self._debuggee, origin)).frames
        return end

    async def _go_back(self) -> str:
        move, most = Move("continue", reverse=True), settings().max_reverse_writes
        caller: Frame | None = None
        """The user's frame, while the program is in a library call that has written."""
        while not self._halted:
            stop = await self._make(move)
            user = await find_frame(self._debuggee, stop, None)
            in_same_call = bool(caller and user and _same_line(caller, user))
            if stop.changes and not in_same_call and (place := stop.by or (user and user.place)):
                if len(self.writes) == most:
                    return f"These are the last {most} writes, which is the limit: there are earlier ones"
                self.writes.append(_Write(place, stop.changes[0]))
            elif isinstance(stop.cause, WatchEnded):
                return f"Nothing{' else' * bool(self.writes)} has changed it since its function was called"
            elif stop.message and not (stop.changes or stop.signal):
                return f"{stop.message}: no earlier write can be seen"
            # A call such as memcpy stores many times and counts once, so it is left before the next write is taken.
            caller = user if user and user.index and (stop.changes or in_same_call) else None
            if caller:
                move = Move("out", (await self._debuggee.frames(stop.thread, caller.index - 1, 1))[0], reverse=True)
            else:
                move = Move("continue", reverse=True)
        return self._halted

    async def _make(self, move: Move) -> Stop:
        process, patience = self._process, settings().max_reverse_seconds + DEADLINE
        await self._debuggee.resume(move)
        stop = asyncio.create_task(process.stops.get(self._debuggee))
        gone = asyncio.create_task(process.session.wait(lambda: process.state is State.EXITED, patience))
        try:
            await asyncio.wait([stop, gone], return_when=asyncio.FIRST_COMPLETED)
            if not stop.done():
                process.finish(Exited(), DeaError("outcome_unknown", "The program did not stop going back", ENDED))
                process.status.raise_failure()
                raise DeaError.exited()
        finally:
            stop.cancel()
            gone.cancel()
        return await with_frames(self._debuggee, stop.result())


def _same_line(a: Frame, b: Frame) -> bool:
    return (a.activation, a.place.line) == (b.activation, b.place.line)


def _folded(writes: Sequence[_Write], expression: str, sources: Sources) -> list[str]:
    """Gives an entry for each line, with its newest write. The last writer is first, and then the rarest."""
    by_line: dict[str, list[_Write]] = {}
    for write in writes:
        by_line.setdefault(sources.label(write.place), []).append(write)
    lines = list(by_line.items())
    lines[1:] = sorted(lines[1:], key=lambda line: len(line[1]))
    return [f"{at} {_worded(its[0], expression, sources)}" + f" ×{len(its)}" * (len(its) > 1) for at, its in lines]


def _worded(write: _Write, expression: str, sources: Sources) -> str:
    path = write.change.path
    value = mask().value(path, write.change.before)
    statement = clip(mask().code(sources.text_at(write.place) or ""), CODE_WIDTH)
    part = "" if path == expression else f"{mask().code(path)}="
    return f"{statement} → {part}{preview(value).tight}".lstrip()
