"""Defines values, and the differences between them.

The records are named tuples because those cross to the server as JSON arrays with no further code. Use them by
field name: fields may be added.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

PREVIEW_WIDTH = 120
"""No reply shows more characters of a value than this, unless it was asked for whole."""

WHOLE_WIDTH = 16_000_000
"""The most characters fetched of a value that was asked for whole."""

LEAD_WIDTH = 4000
"""The most characters in `Value.lead`: enough to reach back to the first line of a private key."""


class Value(NamedTuple):
    """A value, spelled as its language spells it."""

    text: str
    type: str = ""
    length: int | None = None
    """The true number of its elements, fields or characters."""
    cut: bool = False
    """Whether `text` stops before the value does."""
    start: int = 0
    """How many elements or characters come before those in `text`."""
    error: str | None = None
    """Why it could not be read."""
    record: bool = False
    """Whether `length` counts the fields of an object, which is not what its language calls its length."""
    lead: str = ""
    """For a string with a `start`: up to `LEAD_WIDTH` of the characters before it.

    No reply shows them. Masking reads them, to tell whether `text` begins in the middle of a credential.
    """


class Variable(NamedTuple):
    path: str
    """An expression for it, which `Debuggee.evaluate` accepts."""
    value: Value
    handle: int = 0
    """For `Debuggee.children`, until the next resume; 0 if it has none."""

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Variable:
        return cls(data[0], Value(*data[1]), *data[2:])


class Change(NamedTuple):
    path: str
    before: Value
    after: Value

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Change:
        return cls(data[0], Value(*data[1]), Value(*data[2]))


class Delta(NamedTuple):
    changed: Sequence[Change] = ()
    new: Sequence[Variable] = ()
    gone: Sequence[str] = ()
    unknown: Sequence[str] = ()
    """Names that could not be compared in full. Any name mentioned nowhere is unchanged."""

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Delta:
        changed, new, gone, unknown = data
        return cls(
            [Change.from_json(change) for change in changed],
            [Variable.from_json(variable) for variable in new],
            gone,
            unknown,
        )


class Growth(NamedTuple):
    """The objects of one type in a program's heap."""

    type: str
    total: int
    grown: int | None
    """How many more there are than at the last look; None at the first."""
    size: int
    """Roughly the bytes that they have gained, or at the first look, that they take."""
    path: str
    """An expression for what holds them."""


class Observation(NamedTuple):
    """One look at a frame: its variables, and their delta if there was a snapshot to compare with."""

    snapshot: int
    """Names the snapshot just taken."""
    variables: Sequence[Variable] = ()
    delta: Delta | None = None

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Observation:
        snapshot, variables, delta = data
        return cls(
            snapshot,
            [Variable.from_json(variable) for variable in variables],
            None if delta is None else Delta.from_json(delta),
        )
