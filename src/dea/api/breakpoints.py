"""Defines a breakpoint as a backend receives it, and the binding that the backend answers with."""

from dataclasses import dataclass
from typing import Literal

from dea.api.stops import Frame, Place
from dea.portable.hits import next_stop

OWN_BREAKPOINTS = range(-10, -100, -1)
"""Ids that dea never gives, for breakpoints that a backend sets for itself."""


@dataclass(frozen=True)
class Line:
    file: str
    """An absolute path; or, where dea found no such file, the end of one as the user gave it."""
    line: int


@dataclass(frozen=True)
class Function:
    name: str


@dataclass(frozen=True)
class Address:
    address: int


@dataclass(frozen=True)
class Throw:
    """An exception being raised, whether or not anything catches it."""

    type: str | None = None


@dataclass(frozen=True)
class Escape:
    """An exception leaving the user's code."""


@dataclass(frozen=True)
class Output:
    """The user's code printing or logging a text in which a regex matches."""

    pattern: str


@dataclass(frozen=True)
class Watch:
    """A change in a value."""

    expression: str


@dataclass(frozen=True)
class Within:
    """Every line of the one call that is `Breakpoint.frame`.

    A condition that names something unbound is false there. The breakpoint is pending, with that as the
    reason, until its condition has once been evaluated.
    """


Location = Line | Function | Address | Throw | Escape | Output | Watch | Within

ALL_LOCALS = "*"


@dataclass(frozen=True)
class Capture:
    """What a breakpoint records in place of stopping. If that fails, it stops with `condition_error`."""

    expressions: tuple[str, ...]
    """`ALL_LOCALS` among them stands for each local variable."""


@dataclass(frozen=True)
class HitRule:
    """Which hits stop. Only hits that meet the condition are counted."""

    test: Literal["==", ">=", "%"]
    count: int

    def next_stop(self, hits: int) -> int | None:
        """The number of the first hit after `hits` that stops; None if none will."""
        return next_stop(self.test, self.count, hits)


@dataclass(frozen=True)
class Breakpoint:
    id: int
    """Below 1, it is dea's own. A fault that would stop the program anyway is never put down to such a one."""
    location: Location
    condition: str | None = None
    hits: HitRule | None = None
    """Given only to a backend with `Feature.HIT_COUNTS`."""
    frame: Frame | None = None
    """The frame shown when it was set, whose names a watch means; None unless the program is stopped."""
    capture: Capture | None = None
    """Given for a line with `Feature.CAPTURE`, and for a function with `Feature.CALL_CAPTURE`."""
    reads: tuple[str, ...] = ()
    """Every expression that is evaluated at a hit, by dea or by the debugger: the condition, and what it captures."""


@dataclass(frozen=True)
class Binding:
    bound: bool
    place: Place | None = None
    why: str | None = None
    """Why it is not bound yet."""
