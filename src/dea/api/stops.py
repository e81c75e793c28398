"""Defines where a program is, how it can move, and what a backend says when it stops."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from dea.portable.values import Change, Value


@dataclass(frozen=True, kw_only=True)
class Place:
    file: str | None = None
    line: int | None = None
    function: str | None = None
    address: int | None = None
    binary: str | None = None
    """The executable or library that holds the code, if it is compiled."""
    text: str | None = None
    """The line's source, if the code is older than a reload. `line` is then where that statement has gone."""


@dataclass(frozen=True, kw_only=True)
class Frame:
    """One frame at one stop. dea never hands it back after a resume."""

    thread: int
    index: int
    """0 for the innermost."""
    place: Place
    user: bool
    """Whether it runs the user's code: see `is_user_source`."""
    activation: Hashable
    """Equal for one call of a function, from stop to stop.

    Without `Feature.ACTIVATIONS` it need only differ from that of every other frame on a stack, as a
    stack address or a depth does.
    """


@dataclass(frozen=True)
class Thread:
    id: int
    name: str = ""


@dataclass(frozen=True)
class Sample:
    """Where one thread has spent a part of the time."""

    place: Place | None
    """The user's nearest line; None if the thread ran none."""
    inside: str | None
    """The library's function that this has called. Without a `place`, the innermost."""
    share: float
    """Of the whole time, from 0 to 1."""
    waiting: bool = False
    """Whether the thread has done no work in all that time."""


@dataclass(frozen=True, kw_only=True)
class Crash:
    """What a program's output tells of a fatal signal at which it could not be stopped."""

    signal: str
    stack: Sequence[Place]
    """The user's frames, innermost first."""
    hint: str
    """The call with which to find out more."""
    sums_up: str
    """As in `Stopped`."""


MoveKind = Literal["continue", "over", "into", "out", "instruction"]


@dataclass(frozen=True)
class Move:
    kind: MoveKind
    frame: Frame | None = None
    """The frame to step: the innermost of its thread, but for `out`.

    A debugger that can only leave the innermost frame does that, and dea asks again.
    """
    reverse: bool = False
    expression: str | None = None
    """For `Feature.ENTER`, with `into`: evaluates this in the frame, as far as the first line of the user's code."""


Reason = Literal[
    "entry", "breakpoint", "step", "pause", "exception", "signal", "watch", "until", "condition_error", "core"
]


@dataclass(frozen=True, kw_only=True)
class Stopped:
    """The whole program has stopped, and stays so until `Debuggee.resume`."""

    reason: Reason
    thread: int
    thread_count: int = 1
    breakpoints: tuple[int, ...] = ()
    """Each one that was hit, or the one whose condition failed."""
    returned: Value | None = None
    exception: str | None = None
    signal: str | None = None
    message: str | None = None
    """A stop that has one is always reported, as at the end of a recording."""
    changes: Sequence[Change] = ()
    """What the watches saw. A watch stop without any means that the watch has ended with its frame."""
    by: Place | None = None
    """The code that made those changes."""
    test: str | None = None
    """The test that has failed here."""
    step_waits: bool = False
    """Whether it cut short a step that a continue will still bring to its end, such as one waiting at an `await`."""
    sums_up: str | None = None
    """A regex for the start of a report that the program has printed, and that `message` stands for in the reply."""
    back_to: Reason | None = None
    """If a `Move.expression` has ended: the reason for the stop that it came from, where the program is again."""
