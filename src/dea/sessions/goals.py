"""What a run is for. A goal chooses each move, so that one request can take the debugger several."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from dea.api import Change, DeaError, Debuggee, Frame, Move, MoveKind, Value
from dea.sessions.emulation.conditions import is_unbound
from dea.sessions.halts import Halt, reaching
from dea.source.files import Sources


class Goal(Protocol):
    @property
    def thread(self) -> int | None:
        """The thread that it follows."""

    def first(self) -> Move | None:
        """None if the program is moving already."""

    async def after(self, halt: Halt) -> Move | Halt:
        """The next move, or the stop to report.

        It is asked when a step has ended, and when something that nobody need hear of cut a move short.
        """


@dataclass(frozen=True)
class Continue:
    reverse: bool = False
    thread = None

    def first(self) -> Move:
        return Move("continue", reverse=self.reverse)

    async def after(self, halt: Halt) -> Move:
        return self.first()


class Accompany:
    """Sees out a run that a raw command began."""

    thread = None

    def first(self) -> None:
        return None

    async def after(self, halt: Halt) -> Move | Halt:
        return halt if halt.event.reason == "step" else Move("continue")


class InstructionStep:
    def __init__(
        self, debuggee: Debuggee, frame: Frame, registers: Mapping[str, str], *, count: int, reverse: bool
    ) -> None:
        self._debuggee = debuggee
        self._move = Move("instruction", frame, reverse)
        self._registers = registers
        self._left = count
        self.thread = frame.thread

    def first(self) -> Move:
        return self._move

    async def after(self, halt: Halt) -> Move | Halt:
        self._left -= halt.event.reason == "step"
        if not halt.frames:
            return halt
        if self._left:
            return replace(self._move, frame=halt.frames[0])
        now = await self._debuggee.registers(halt.frames[0]) if self._registers else {}
        moved = [(name, old, now.get(name, old)) for name, old in self._registers.items()]
        return replace(halt, registers=[Change(name, Value(old), Value(new)) for name, old, new in moved if old != new])


class Step:
    """Steps from the frame shown, passing through library code and calls other than the target."""

    def __init__(
        self,
        debuggee: Debuggee,
        start: Halt,
        kind: MoveKind,
        *,
        count: int = 1,
        target: str | None = None,
        reverse: bool = False,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        assert start.shown
        self._debuggee = debuggee
        self._frames = start.frames
        self._origin = start.shown
        self._kind = kind
        self._left = count
        self._target = target
        self._reverse = reverse
        self._warn = warn
        self._direct = True
        """Whether the last move was the step itself, and not a way back to the origin."""
        self.thread = self._origin.thread

    def first(self) -> Move:
        return self._toward(self._origin.index)

    async def after(self, halt: Halt) -> Move | Halt:
        self._frames = halt.frames
        if not halt.frames:
            return halt
        if halt.event.step_waits:
            return Move("continue")
        stepped = self._direct and halt.event.reason == "step"
        depth = None if stepped and self._kind != "into" else await self._depth_of_origin()
        top = halt.frames[0]
        if (self._kind, halt.event.reason, depth) == ("into", "breakpoint", 1):  # one on the callee's first line
            stepped = self._direct
        if depth:
            return self._finish(halt, entered=True) if stepped and self._worth_entering(top) else self._toward(depth)
        if depth == 0 and not stepped:
            if self._kind == "out" or top.place.line == self._origin.place.line:
                return self._toward(0)
            halt = replace(halt, event=replace(halt.event, returned=None))  # that of a call passed over
        if self._origin.user and not top.user:
            return await self._back_to_user_code()
        return self._finish(halt)

    def _toward(self, depth: int) -> Move:
        self._direct = depth == 0
        if self._direct or self._kind == "out":
            return Move(self._kind, self._frames[depth], self._reverse)
        return Move("out", self._frames[depth - 1], self._reverse)

    def _finish(self, halt: Halt, *, entered: bool = False) -> Move | Halt:
        if self._target and not entered:
            self._warn(f"That line made no call to {self._target} that can be entered")
        self._left -= 1
        self._target = None
        if not self._left:
            return replace(halt, event=replace(halt.event, reason="step", breakpoints=()))
        self._origin = halt.frames[0]
        self.thread = self._origin.thread
        return self._toward(0)

    def _worth_entering(self, frame: Frame) -> bool:
        if self._target:
            return _is_named(frame, self._target)
        return frame.user or not self._origin.user

    async def _depth_of_origin(self) -> int | None:
        return await self._depth_of(lambda frame: frame.activation == self._origin.activation)

    async def _back_to_user_code(self) -> Move:
        depth = await self._depth_of(lambda frame: frame.user)
        self._direct = False
        return Move("out", self._frames[depth - 1], self._reverse) if depth else Move("continue", None, self._reverse)

    async def _depth_of(self, wanted: Callable[[Frame], bool]) -> int | None:
        frames: Sequence[Frame] = await reaching(self._debuggee, self._frames, wanted)
        self._frames = frames
        return next((frame.index for frame in frames if wanted(frame)), None)


class Until:
    """Steps through one call, and tests a condition at each of its lines."""

    def __init__(
        self,
        debuggee: Debuggee,
        start: Halt,
        condition: str,
        tested: Callable[[str | None], None],
        sources: Sources,
        *,
        reverse: bool,
    ) -> None:
        """`tested` hears each time whether a name was unbound, and what the debugger said of it."""
        assert start.shown
        self._debuggee = debuggee
        self._condition = condition
        self._tested = tested
        self._sources = sources
        self._last = start.shown
        self._from = partial(Step, debuggee, kind="over", reverse=reverse)
        self._step = self._from(start)
        self.thread = start.shown.thread

    def first(self) -> Move:
        return self._step.first()

    async def after(self, halt: Halt) -> Move | Halt:
        after = await self._step.after(halt)
        if isinstance(after, Move) or not after.frames or not self._is_same_call(after.frames[0]):
            return after
        self._last = after.frames[0]
        try:
            if await self._debuggee.holds(after.frames[0], self._condition):
                return replace(after, event=replace(after.event, reason="until", returned=None))
            self._tested(None)
        except DeaError as error:
            unbound = error.code == "not_found"
            if not (unbound or await is_unbound(self._debuggee, after.frames[0], self._condition, error.message)):
                return replace(after, event=replace(after.event, reason="condition_error", message=error.message))
            self._tested(error.message)
        self._step = self._from(after)
        return self._step.first()

    def _is_same_call(self, frame: Frame) -> bool:
        """After an `await`, it goes on from another place on the stack."""
        here, before = frame.place, self._last.place
        resumed = (here.file, here.function) == (before.file, before.function) and self._sources.suspends(before)
        return frame.activation == self._last.activation or resumed


def _is_named(frame: Frame, name: str) -> bool:
    """Whether the frame's function is `name`. Either may carry qualifiers or parameters."""
    return _bare(frame.place.function or "") == _bare(name)


def _bare(function: str) -> str:
    return re.split(r"::|\.", re.sub(r"(?<=\w)<.*>|\(.*", "", function))[-1]
