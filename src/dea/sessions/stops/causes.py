"""Gives each cause of a stop a type of its own. Only `cause_of` reads a backend's reason and breakpoint ids."""

from dataclasses import dataclass

from dea.api import Reason, Stopped

DESTINATION = 0
"""The id of the unlisted breakpoint behind `to` and `until`."""
THROWS = -2
"""The id of the unlisted breakpoint that shows which exception ends a call, where dea does the capturing."""
LAST_WRITES = -3
"""The id of the unlisted watch with which `trace_why` goes backwards."""
PROBES = -100
"""Below this are the ids of those that show whether a breakpoint with a condition is reached: `PROBES - its id`."""


@dataclass(frozen=True)
class Cause:
    breakpoints: tuple[int, ...] = ()
    reason: Reason = "breakpoint"
    """What a reply calls it."""

    @property
    def listed_breakpoint(self) -> int | None:
        return next((id for id in self.breakpoints if id > DESTINATION), None)

    @property
    def is_unplanned(self) -> bool:
        """Whether the stop may have come anywhere, and so inside a library."""
        return self.reason in ("exception", "signal", "pause", "watch", "core", "entry")


class Hit(Cause):
    """A breakpoint was reached, or a watched value has changed. Hit counts and captures have yet to apply."""


class Thrown(Cause):
    """An exception was raised that matters only to the calls which dea captures."""


class Unprompted(Cause):
    """The debugger stopped by itself: at the entry, at a crash or a signal, or in a core."""


@dataclass(frozen=True)
class StepDone(Cause):
    """The debugger has made the step that was asked of it."""

    reason: Reason = "step"


@dataclass(frozen=True)
class CameBack(Cause):
    """A call that `state_eval` entered has ended, and the program is at the stop that it was made from."""

    reason: Reason = "step"
    to: Reason = "step"
    """The reason for that stop."""

    @property
    def is_unplanned(self) -> bool:
        return Cause(reason=self.to).is_unplanned


@dataclass(frozen=True)
class Interrupted(Cause):
    """The debugger has paused the program: for `run_pause`, for an evaluation, or too late for either."""

    reason: Reason = "pause"


@dataclass(frozen=True)
class CutShort(Cause):
    """dea made only a part of a move, in order to see a watched value or the return of a captured call."""

    reason: Reason = "pause"


@dataclass(frozen=True)
class Arrived(Cause):
    """The run has reached its `to`, or its `until` is true."""

    reason: Reason = "until"


@dataclass(frozen=True)
class WatchEnded(Cause):
    """A watched value is gone, mostly with its frame."""

    reason: Reason = "watch"


@dataclass(frozen=True)
class ConditionFailed(Cause):
    """A condition or a capture could not be evaluated."""

    reason: Reason = "condition_error"


class UntilFailed(ConditionFailed):
    """The condition was the run's `until`, which may only name something that is not bound yet."""


def cause_of(event: Stopped) -> Cause:
    ids = tuple(id for id in event.breakpoints if id != THROWS)
    match event.reason:
        case _ if event.back_to:
            return CameBack(to=event.back_to)
        case "step":
            return StepDone()
        case "pause":
            return Interrupted()
        case "condition_error":
            return UntilFailed(ids) if ids == (DESTINATION,) else ConditionFailed(ids)
        case reason if event.breakpoints and (reason in ("breakpoint", "exception") or event.changes):
            return Hit(ids, reason) if ids else Thrown((), reason)
        case "watch" if not event.changes:
            return WatchEnded(ids)
        case "until":
            return Arrived(ids)
    return Unprompted(ids, event.reason)
