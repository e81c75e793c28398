"""Defines the object that a breakpoint's place in the code calls."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import Callable, NamedTuple

from ...inside.expressions import Expression
from ...inside.scopes import ctypes  # type: ignore[attr-defined]

if ctypes:
    _thread_state = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int))(("PyThreadState_Get", ctypes.pythonapi))
    _POINTERS, _INTS = (3, 5) if sys.version_info >= (3, 11) else (4, 3)
    _TRACING = _POINTERS * ctypes.sizeof(ctypes.c_void_p) // ctypes.sizeof(ctypes.c_int) + _INTS
    """The place of `tracing` in a `PyThreadState`, counted in ints."""


def is_in_hook() -> bool:
    """Says whether the thread is in an audit hook, or in a trace or profile function, where Python gives no events.

    A trap must give none either. What it does is audited, so it would call that hook again without end.
    """
    return bool(_thread_state()[_TRACING])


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
        try:
            if is_in_hook():
                return
            frame = sys._getframe(1)
            if self.traced and id(frame) in self.traced:
                self.traced.remove(id(frame))
            else:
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
