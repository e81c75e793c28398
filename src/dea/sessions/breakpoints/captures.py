"""Emulates captures for a debugger that cannot make them itself: the program stops, is read, and goes on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from dea.api import ALL_LOCALS, DEADLINE, Captured, DeaError, Debuggee, Frame, Function, Move, Place, Returned, Variable
from dea.sessions.breakpoints.breakpoint import BoundBreakpoint
from dea.sessions.stops.parts import expand
from dea.sessions.stops.stop import Stop, find_frame, frames_up_to, in_thread
from dea.sessions.traces.rows import TraceWriter


@dataclass(frozen=True)
class _Call:
    """A captured call that has not ended."""

    number: int
    frame: Frame
    caller: Frame | None

    def has_returned(self, frame: Frame, *, told: bool) -> bool:
        """Whether the thread is where a plain return leads, unlike an exception. The debugger may have said so."""
        caller = self.caller
        if not caller or caller.activation != frame.activation:
            return False
        here, there = frame.place, caller.place
        return told or (here.address == there.address if there.address else here.line == there.line)


class EmulatedCaptures:
    """Adds a row at each hit. It sees a captured call end by stepping out of it, where a move would run past."""

    def __init__(self, trace: TraceWriter) -> None:
        self._trace = trace
        self._numbers = count(-1, -1)  # negative, since a debugger numbers its own calls upward
        self._calls: defaultdict[int, list[_Call]] = defaultdict(list)
        """Those under way in each thread, outermost first."""
        self._raised: dict[int, str] = {}
        """By thread, the exception that may be leaving them."""
        self._followed: int | None = None
        """The thread of the last move. Calls in any other may end unseen."""
        self._tells_values = True
        """Whether the debugger gave the value of the last return. If not, other threads are not worth stepping."""

    async def capture(self, debuggee: Debuggee, stop: Stop, id: int, breakpoint: BoundBreakpoint) -> None:
        """Raises if a value cannot be read."""
        request, call = breakpoint.request, isinstance(breakpoint.location, Function)
        if not (frame := stop.shown):
            raise DeaError("eval_failed", stop.stack_error or "There is no frame to read", "")
        values = await expand(debuggee, await _read(debuggee, frame, request.capture, call), request.depth - 1)
        number = next(self._numbers)
        if call:
            calls = self._calls[frame.thread]
            if calls and calls[-1].frame.activation == frame.activation:  # an earlier call, in the same place
                self._trace.end(Returned(calls.pop().number, exception=self._raised.get(frame.thread)))
            self._raised.pop(frame.thread, None)
            self._trace.add(
                Captured(id, frame.thread, values, number, len(calls), await _caller(debuggee, stop, frame))
            )
            calls.append(_Call(number, frame, stop.frames[1] if len(stop.frames) > 1 else None))
        else:
            self._trace.add(Captured(id, frame.thread, values, number if stop.exception else None))
            self._trace.end(Returned(number, exception=stop.exception))

    async def note_returns(self, debuggee: Debuggee, stop: Stop) -> None:
        """Notes the end of each call that is no longer on the stack."""
        calls = self._calls.get(stop.thread)
        if not (calls and stop.frames):
            return
        if stop.exception:
            self._raised[stop.thread] = stop.exception
        elif calls[-1].has_returned(stop.frames[0], told=stop.returned is not None):
            self._raised.pop(stop.thread, None)
            self._tells_values = stop.returned is not None
            self._trace.end(Returned(calls.pop().number, stop.returned))
            return
        while calls and not await find_frame(debuggee, stop, calls[-1].frame.activation):
            self._trace.end(Returned(calls.pop().number, exception=self._raised.get(stop.thread)))

    async def shorten(self, debuggee: Debuggee, move: Move, stop: Stop) -> Move:
        made = await self._nearest_return(debuggee, move, stop) or move
        self._followed = made.frame.thread if made.frame else None
        return made

    def finish(self) -> None:
        """Ends the open calls at the exit. In the thread that was stepped, only an exception can have ended one."""
        for thread, calls in self._calls.items():
            exception = self._raised.get(thread)
            for call in reversed(calls) if exception or thread != self._followed else ():
                self._trace.end(Returned(call.number, exception=exception))

    async def _nearest_return(self, debuggee: Debuggee, move: Move, stop: Stop) -> Move | None:
        if move.reverse or move.kind not in ("continue", "out") or stop.step_waits:
            return None
        busy = [it for it, calls in self._calls.items() if calls and (self._tells_values or it == stop.thread)]
        threads = [move.frame.thread] if move.frame else sorted(busy, key=lambda it: it != stop.thread)
        for thread in filter(busy.__contains__, threads):
            if thread != stop.thread:
                stop = await in_thread(debuggee, stop, thread)
                await self.note_returns(debuggee, stop)
            calls = self._calls[thread]
            frame = await find_frame(debuggee, stop, calls[-1].frame.activation) if calls else None
            if frame and not (move.frame and move.frame.index <= frame.index):
                return Move("out", frame)
        return None


async def _caller(debuggee: Debuggee, stop: Stop, called: Frame) -> Place | None:
    def is_caller(frame: Frame) -> bool:
        return frame.user and frame.index > called.index

    return next((it.place for it in await frames_up_to(debuggee, stop.frames, is_caller) if is_caller(it)), None)


async def _read(debuggee: Debuggee, frame: Frame, expressions: Sequence[str], call: bool) -> list[Variable]:
    values = list(await _arguments(debuggee, frame)) if call else []
    for expression in expressions:
        if expression == ALL_LOCALS:
            values += () if call else await debuggee.variables(frame, "locals")
        elif all(expression != known.path for known in values):
            try:
                variable = await debuggee.evaluate(frame, expression, whole=False, timeout=DEADLINE)
            except DeaError as error:
                raise DeaError(error.code, f"capture {expression}: {error.message}", error.hint) from None
            values.append(variable._replace(path=expression))
    return values


async def _arguments(debuggee: Debuggee, frame: Frame) -> Sequence[Variable]:
    try:
        return await debuggee.variables(frame, "args")
    except DeaError as error:
        if error.code != "unsupported":
            raise
    return await debuggee.variables(frame, "locals")
