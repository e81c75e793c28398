"""Captures for a debugger that cannot record by itself: it stops, is read, and goes on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from dea.api import ALL_LOCALS, DEADLINE, Captured, DeaError, Debuggee, Frame, Move, Returned, Stopped, Variable
from dea.sessions.halts import Halt, find, look
from dea.sessions.parts import expand
from dea.sessions.traces.rows import Trace
from dea.source.locations import Request


@dataclass(frozen=True)
class _Call:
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


class Recorder:
    """Sees the end of each captured call by stepping out of it, in place of a move that would run past."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._numbers = count(-1, -1)  # a debugger's own count up
        self._calls: defaultdict[int, list[_Call]] = defaultdict(list)
        """Those under way in each thread, outermost first."""
        self._raised: dict[int, str] = {}
        """By thread, the exception that may be leaving them."""
        self._followed: int | None = None
        """The thread of the last move. Calls in any other may end unseen."""
        self._tells_values = True
        """As of the last return. If not, nothing is gained by stepping a thread that stands just anywhere."""

    async def record(self, debuggee: Debuggee, halt: Halt, id: int, request: Request, *, call: bool) -> None:
        """Raises if a value cannot be read."""
        if not (frame := halt.shown):
            raise DeaError("eval_failed", halt.trouble or "There is no frame to read", "")
        values = await expand(debuggee, await _read(debuggee, frame, request.capture, call), request.depth - 1)
        number = next(self._numbers)
        if call:
            calls = self._calls[frame.thread]
            if calls and calls[-1].frame.activation == frame.activation:  # an earlier call, in the same place
                self._trace.end(Returned(calls.pop().number, exception=self._raised.get(frame.thread)))
            self._raised.pop(frame.thread, None)
            self._trace.record(Captured(id, frame.thread, values, number, len(calls)))
            calls.append(_Call(number, frame, halt.frames[1] if len(halt.frames) > 1 else None))
        else:
            self._trace.record(Captured(id, frame.thread, values, number if halt.event.exception else None))
            self._trace.end(Returned(number, exception=halt.event.exception))

    async def settle(self, debuggee: Debuggee, halt: Halt) -> None:
        """Notes the end of each call that is no longer on the stack."""
        event, calls = halt.event, self._calls.get(halt.event.thread)
        if not (calls and halt.frames):
            return
        if event.exception:
            self._raised[event.thread] = event.exception
        elif calls[-1].has_returned(halt.frames[0], told=event.returned is not None):
            self._raised.pop(event.thread, None)
            self._tells_values = event.returned is not None
            self._trace.end(Returned(calls.pop().number, event.returned))
            return
        while calls and not await find(debuggee, halt, calls[-1].frame.activation):
            self._trace.end(Returned(calls.pop().number, exception=self._raised.get(event.thread)))

    async def shorten(self, debuggee: Debuggee, move: Move, halt: Halt) -> Move:
        made = await self._nearest_return(debuggee, move, halt) or move
        self._followed = made.frame.thread if made.frame else None
        return made

    def finish(self) -> None:
        """At the exit. In the thread that was followed, a call that no exception was leaving has never ended."""
        for thread, calls in self._calls.items():
            exception = self._raised.get(thread)
            for call in reversed(calls) if exception or thread != self._followed else ():
                self._trace.end(Returned(call.number, exception=exception))

    async def _nearest_return(self, debuggee: Debuggee, move: Move, halt: Halt) -> Move | None:
        if move.reverse or move.kind not in ("continue", "out") or halt.event.step_waits:
            return None
        busy = [it for it, calls in self._calls.items() if calls and (self._tells_values or it == halt.event.thread)]
        threads = [move.frame.thread] if move.frame else sorted(busy, key=lambda it: it != halt.event.thread)
        for thread in filter(busy.__contains__, threads):
            if thread != halt.event.thread:
                halt = await look(debuggee, Stopped(reason="step", thread=thread))
                await self.settle(debuggee, halt)
            calls = self._calls[thread]
            frame = await find(debuggee, halt, calls[-1].frame.activation) if calls else None
            if frame and not (move.frame and move.frame.index <= frame.index):
                return Move("out", frame)
        return None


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
