"""Describes one stop of a program, and fetches as much of its stack as is needed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from dea.api import Change, DeaError, Debuggee, Frame, Place, Stopped, Value
from dea.sessions.stops.causes import Cause, Interrupted, StepDone, cause_of

NEAR = 8
"""Frames fetched at every stop."""
CALLERS = 3
"""How many are named when something has gone wrong."""
FAR = 2000
"""Frames searched for a particular one."""


@dataclass
class Stop:
    """A backend's `Stopped`, with a type for its cause, and what dea has found out since."""

    cause: Cause
    thread: int
    thread_count: int = 1
    returned: Value | None = None
    exception: str | None = None
    signal: str | None = None
    message: str | None = None
    changes: Sequence[Change] = ()
    by: Place | None = None
    test: str | None = None
    step_waits: bool = False
    sums_up: str | None = None

    frames: Sequence[Frame] = ()
    """The innermost frames of the thread, as far as the one shown at least."""
    stack_error: str | None = None
    """Why there are none."""
    registers: Sequence[Change] = ()
    """Those that an instruction step changed."""
    conditions: Sequence[str] = ()
    """Those of the breakpoints that it is for."""
    stepped: bool = False
    """Whether steps led here, so that no call on the stack can have ended and been replaced by its like."""
    number: int = 0
    """From 1, for the stops that end a run."""
    edits: int = 0
    """How often a call has changed the program here."""

    @classmethod
    def of(cls, event: Stopped) -> "Stop":
        details = {name: it for name, it in vars(event).items() if name not in ("reason", "breakpoints", "back_to")}
        return cls(cause_of(event), **details)

    @property
    def shown(self) -> Frame | None:
        """The frame that the stop is about: where a library was interrupted, the user's nearest."""
        innermost = next(iter(self.frames), None)
        return next((frame for frame in self.frames if frame.user), innermost) if self.cause.is_unplanned else innermost

    def as_pause(self, message: str | None = None) -> "Stop":
        return Stop(Interrupted(), self.thread, self.thread_count, message=message, frames=self.frames)


async def with_frames(debuggee: Debuggee, stop: Stop) -> Stop:
    try:
        frames = await debuggee.frames(stop.thread, 0, NEAR)
        if stop.cause.is_unplanned:
            frames = await frames_up_to(debuggee, frames, lambda frame: frame.user)
            shown = next((frame.index for frame in frames if frame.user), 0)
            frames = await frames_up_to(debuggee, frames, lambda frame: frame.index >= shown + CALLERS)
    except DeaError as error:
        return replace(stop, frames=(), stack_error=error.message)
    return replace(stop, frames=frames, stack_error=None)


async def in_thread(debuggee: Debuggee, stop: Stop, thread: int) -> Stop:
    """The same stop as another thread has it, with only its innermost frames."""
    return stop if stop.thread == thread else await with_frames(debuggee, Stop(StepDone(), thread))


async def frames_up_to(debuggee: Debuggee, frames: Sequence[Frame], wanted: Callable[[Frame], bool]) -> Sequence[Frame]:
    """Extends the innermost frames until one of them is wanted, or the search gives out."""
    while NEAR <= len(frames) < FAR and not any(map(wanted, frames)):
        count = 3 * len(frames)
        more = await debuggee.frames(frames[0].thread, len(frames), count)
        frames = [*frames, *more]
        if len(more) < count:
            break
    return frames


async def find_frame(debuggee: Debuggee, stop: Stop, activation: Hashable) -> Frame | None:
    """Finds the frame of an activation in the stop's thread; for None, the user's nearest."""

    def wanted(frame: Frame) -> bool:
        return frame.user if activation is None else frame.activation == activation

    return next(filter(wanted, await frames_up_to(debuggee, stop.frames, wanted)), None)
