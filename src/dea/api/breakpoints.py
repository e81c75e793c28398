"""Breakpoints as a backend receives them, and what it makes of them."""

from dataclasses import dataclass
from typing import Literal

from dea.api.stops import Frame, Place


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
class Watch:
    """A change in a value."""

    expression: str


Location = Line | Function | Address | Throw | Escape | Watch


@dataclass(frozen=True)
class HitRule:
    """Which hits stop. Only hits that meet the condition are counted."""

    test: Literal["==", ">=", "%"]
    count: int

    def next_stop(self, hits: int) -> int | None:
        """The number of the first hit after `hits` that stops; None if none will."""
        if self.test == "%":
            return (hits // self.count + 1) * self.count
        if self.test == ">=":
            return max(hits + 1, self.count)
        return self.count if hits < self.count else None


@dataclass(frozen=True)
class Breakpoint:
    id: int
    location: Location
    condition: str | None = None
    hits: HitRule | None = None
    """Given only to a backend with `Feature.HIT_COUNTS`."""
    frame: Frame | None = None
    """The frame shown when it was set, whose names a watch means; None unless the program is stopped."""


@dataclass(frozen=True)
class Binding:
    bound: bool
    place: Place | None = None
    why: str | None = None
    """Why it is not bound yet."""
