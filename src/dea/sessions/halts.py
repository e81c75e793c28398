"""A stopped program, as far as dea has looked at it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from dea.api import Change, DeaError, Debuggee, Frame, Stopped

NEAR = 8
"""Frames fetched at every stop."""
CALLERS = 3
"""How many are named when something has gone wrong."""
FAR = 2000
"""Frames searched for a particular one."""


@dataclass(frozen=True)
class Halt:
    event: Stopped
    frames: Sequence[Frame] = ()
    """The innermost frames of the thread, as far as the one shown at least."""
    trouble: str | None = None
    """Why there are none."""
    registers: Sequence[Change] = ()
    """Those that an instruction step changed."""
    stepped: bool = False
    """Whether steps led here, so that no call on the stack can have ended and been replaced by its like."""

    @property
    def shown(self) -> Frame | None:
        """The frame that the stop is about: where a library was interrupted, the user's nearest."""
        innermost = next(iter(self.frames), None)
        if _unplanned(self.event):
            return next((frame for frame in self.frames if frame.user), innermost)
        return innermost


async def look(debuggee: Debuggee, event: Stopped) -> Halt:
    try:
        frames = await debuggee.frames(event.thread, 0, NEAR)
        if _unplanned(event):
            frames = await reaching(debuggee, frames, lambda frame: frame.user)
            shown = next((frame.index for frame in frames if frame.user), 0)
            frames = await reaching(debuggee, frames, lambda frame: frame.index >= shown + CALLERS)
    except DeaError as error:
        return Halt(event, trouble=error.message)
    return Halt(event, frames)


async def reaching(debuggee: Debuggee, frames: Sequence[Frame], wanted: Callable[[Frame], bool]) -> Sequence[Frame]:
    """The innermost frames, extended until one of them is wanted or the search gives out."""
    while NEAR <= len(frames) < FAR and not any(map(wanted, frames)):
        count = 3 * len(frames)
        more = await debuggee.frames(frames[0].thread, len(frames), count)
        frames = [*frames, *more]
        if len(more) < count:
            break
    return frames


async def find(debuggee: Debuggee, halt: Halt, activation: Hashable) -> Frame | None:
    """The frame of an activation in the halted thread; for None, the user's nearest."""

    def wanted(frame: Frame) -> bool:
        return frame.user if activation is None else frame.activation == activation

    return next(filter(wanted, await reaching(debuggee, halt.frames, wanted)), None)


def _unplanned(event: Stopped) -> bool:
    return event.reason in ("exception", "signal", "pause", "watch", "core", "entry")
