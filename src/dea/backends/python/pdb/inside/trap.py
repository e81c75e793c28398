"""Defines the object that a breakpoint's place in the code calls."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import Callable, NamedTuple

from ...inside.expressions import Expression


class Trap:
    """Reports that a frame has come to one instruction, unless a line event has just done so.

    Tracing can therefore start and end at any moment, and each hit still counts once.
    """

    __slots__ = ("condition", "is_entry", "offset", "report", "traced")

    def __init__(self, report: Report, condition: Expression | None, *, is_entry: bool) -> None:
        self.report = report
        self.condition = condition
        """What the code tests by itself, before it calls."""
        self.is_entry = is_entry
        """Whether only a call that begins comes here."""
        self.offset = 0
        """That of its first instruction, where the line event is."""
        self.traced: set[int] = set()
        """The ids of the frames that have had that event. While there are any, the code leaves the condition alone."""

    def __call__(self, outcome: bool | BaseException | None) -> None:
        """`outcome` is that of the condition, if the code has tested it."""
        frame = sys._getframe(1)
        if self.traced and id(frame) in self.traced:
            self.traced.remove(id(frame))
            return
        try:  # noqa: SIM105 - there may be no room for another frame
            self.report(frame, self, outcome)
        except RecursionError:  # the program is past its own limit, and is about to hear of that
            pass


Report = Callable[[FrameType, Trap, "bool | BaseException | None"], None]
OnEnd = Callable[[bool, object], None]
"""Is told whether a call has raised, and gets its exception or its result."""


class TrappedCode(NamedTuple):
    code: CodeType
    plain: CodeType
    traps: dict[int, Trap]
    """By offset."""
    offsets: dict[int, list[int]]
    """For each offset in the plain code, those at which its line events now come."""
    testing: frozenset[int]
    """The offsets of the conditions' instructions."""
