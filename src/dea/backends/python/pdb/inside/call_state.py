"""Keeps what the agent knows of one call of a function, without keeping its frame alive."""

from __future__ import annotations

import sys
from itertools import count
from types import FrameType, TracebackType
from typing import Any

FREEZES_LINES = sys.version_info < (3, 10)
"""Whether a frame that has a `CallState` learns its line only from line events. Tracing then cannot end."""

_serials = count(1)


class CallState:
    """The agent's notes on one call. They live in the frame's `f_trace`, its one slot for a debugger's object.

    Frames cannot be weakly referenced, and the next call often gets the same address.
    """

    __slots__ = ("calls", "depth", "displaced", "line_at", "raised", "raised_at", "scratch", "serial", "traced")

    def __init__(self, displaced: Any, *, traced: bool = True) -> None:
        self.serial = next(_serials)
        """Tells this call from every other."""
        self.displaced = displaced
        """The program's own trace function for this frame, such as coverage's."""
        self.traced = traced
        """False if it is there only for `displaced`."""
        self.scratch: dict[str, Any] = {}
        """Names that evaluations have made here."""
        self.raised: tuple[BaseException, TracebackType | None] | None = None
        self.raised_at = -1
        """The offset of the last exception. With `raised`, it tells `sys.settrace`'s unwinding from a yield."""
        self.line_at = -1
        """The offset of the last line event, on Python 3.9."""
        self.calls: tuple[int, ...] = ()
        """The numbers under which captures have recorded this call."""
        self.depth = 0

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        """Passes an event on to the program's trace function. The engine that is built on those replaces this."""
        if self.displaced:
            self.displaced = self.displaced(frame, event, argument) or self.displaced


def state_of(frame: FrameType) -> CallState:
    state = frame.f_trace
    if not isinstance(state, CallState):
        state = frame.f_trace = CallState(state)
    return state


def captured_call(frame: FrameType) -> CallState | None:
    """Gives the frame's state, if a capture is waiting for its end."""
    state = frame.f_trace
    return state if isinstance(state, CallState) and state.calls else None
