"""Defines the goals of a run. A goal chooses each move, so that one call can take the debugger several."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from dea.api import Change, DeaError, Debuggee, Frame, Move, MoveKind, Value
from dea.sessions.breakpoints.breakpoint import BoundBreakpoint
from dea.sessions.breakpoints.unbound_names import is_unbound
from dea.sessions.stops.causes import Arrived, Hit, StepDone, UntilFailed
from dea.sessions.stops.stop import Stop, frames_up_to
from dea.source.files import Sources


class Goal(Protocol):
    @property
    def thread(self) -> int | None:
        """The thread that it follows, if only one."""

    def first(self) -> Move | None:
        """Returns the first move; None if the program is moving already."""

    async def after(self, stop: Stop) -> Move | Stop:
        """Returns the next move, or the stop to report.

        It is asked when a step has ended, and when a stop that is not reported has cut a move short.
        """


@dataclass(frozen=True)
class Continue:
    reverse: bool = False
    thread = None

    def first(self) -> Move:
        return Move("continue", reverse=self.reverse)

    async def after(self, stop: Stop) -> Move:
        return self.first()


class AlreadyRunning:
    """Waits for the end of a run that dea did not begin, as after a raw command."""

    thread = None

    def first(self) -> None:
        return None

    async def after(self, stop: Stop) -> Move | Stop:
        return stop if isinstance(stop.cause, StepDone) else Move("continue")


@dataclass(frozen=True)
class Enter:
    """Evaluates an expression, as far as the first line of the user's code that it calls."""

    frame: Frame
    expression: str
    thread = None

    def first(self) -> Move:
        return Move("into", self.frame, expression=self.expression)

    async def after(self, stop: Stop) -> Move | Stop:
        """A breakpoint on that line may have taken the step's place, and be no reason to stop itself."""
        return replace(stop, cause=StepDone()) if stop.frames and stop.frames[0].user else Move("continue")


class InstructionStep:
    """Steps by machine instructions, and notes the registers that change."""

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

    async def after(self, stop: Stop) -> Move | Stop:
        self._left -= isinstance(stop.cause, StepDone)
        if not stop.frames:
            return stop
        if self._left:
            return replace(self._move, frame=stop.frames[0])
        now = await self._debuggee.registers(stop.frames[0]) if self._registers else {}
        moved = [(name, old, now.get(name, old)) for name, old in self._registers.items()]
        return replace(stop, registers=[Change(name, Value(old), Value(new)) for name, old, new in moved if old != new])


class Step:
    """Steps from the frame shown, passing through library code and calls other than the target."""

    def __init__(
        self,
        debuggee: Debuggee,
        start: Stop,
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

    async def after(self, stop: Stop) -> Move | Stop:
        self._frames = stop.frames
        if stop.step_waits:
            return Move("continue")
        if not stop.frames:
            return stop
        stepped = self._direct and isinstance(stop.cause, StepDone)
        depth = None if stepped and self._kind != "into" else await self._depth_of_origin()
        top = stop.frames[0]
        at_breakpoint = isinstance(stop.cause, Hit) and not stop.cause.is_unplanned
        if self._kind == "into" and depth == 1 and at_breakpoint:  # on the callee's first line
            stepped = self._direct
        if depth:
            return self._finish(stop, entered=True) if stepped and self._worth_entering(top) else self._toward(depth)
        if depth == 0 and not stepped:
            if self._kind == "out" or top.place.line == self._origin.place.line:
                return self._toward(0)
            stop = replace(stop, returned=None)  # that of a call passed over
        if self._origin.user and not top.user:
            return await self._back_to_user_code()
        return self._finish(stop)

    def _toward(self, depth: int) -> Move:
        self._direct = depth == 0
        if self._direct or self._kind == "out":
            return Move(self._kind, self._frames[depth], self._reverse)
        return Move("out", self._frames[depth - 1], self._reverse)

    def _finish(self, stop: Stop, *, entered: bool = False) -> Move | Stop:
        if self._target and not entered:
            self._warn(f"That line made no call to {self._target} that can be entered")
        self._left -= 1
        self._target = None
        if not self._left:
            return replace(stop, cause=StepDone())
        self._origin = stop.frames[0]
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
        frames: Sequence[Frame] = await frames_up_to(self._debuggee, self._frames, wanted)
        self._frames = frames
        return next((frame.index for frame in frames if wanted(frame)), None)


class Until:
    """Steps through one call, and tests a condition at each of its lines."""

    def __init__(
        self, debuggee: Debuggee, start: Stop, until: BoundBreakpoint, sources: Sources, *, reverse: bool
    ) -> None:
        assert start.shown
        self._debuggee = debuggee
        self._condition = until.request.condition or ""
        self._note_test = until.note_test
        self._sources = sources
        self._last = start.shown
        self._from = partial(Step, debuggee, kind="over", reverse=reverse)
        self._step = self._from(start)
        self.thread = start.shown.thread

    def first(self) -> Move:
        return self._step.first()

    async def after(self, stop: Stop) -> Move | Stop:
        after = await self._step.after(stop)
        if isinstance(after, Move) or not after.frames or not self._is_same_call(after.frames[0]):
            return after
        self._last = after.frames[0]
        try:
            if await self._debuggee.holds(after.frames[0], self._condition):
                return replace(after, cause=Arrived(), returned=None)
            self._note_test(None)
        except DeaError as error:
            unbound = error.code == "not_found"
            if not (unbound or await is_unbound(self._debuggee, after.frames[0], self._condition, error.message)):
                return replace(after, cause=UntilFailed(), message=error.message)
            self._note_test(error.message)
        self._step = self._from(after)
        return self._step.first()

    def _is_same_call(self, frame: Frame) -> bool:
        """After an `await`, a call goes on from another place on the stack."""
        here, before = frame.place, self._last.place
        resumed = (here.file, here.function) == (before.file, before.function) and self._sources.suspends(before)
        return frame.activation == self._last.activation or resumed


def _is_named(frame: Frame, name: str) -> bool:
    """Whether the frame's function is `name`. Either may carry qualifiers or parameters."""
    return _bare(frame.place.function or "") == _bare(name)


def _bare(function: str) -> str:
    return re.split(r"::|\.", re.sub(r"(?<=\w)<.*>|\(.*", "", function))[-1]
