"""Sends the values that a breakpoint captures, and the end of each call that was captured."""

from __future__ import annotations

from itertools import count
from types import FrameType
from typing import Any

from .....portable.values import Value
from ....inside.channel import Channel
from ...inside import exceptions
from ...inside.scopes import variables_of
from ...inside.snapshots import preview
from ...inside.stacks import callers, is_from_signal
from ..messages import CapturedEvent, Event, ReturnedEvent
from .breakpoint_table import BreakpointTable
from .breakpoints import Breakpoint, FunctionBreakpoint
from .call_state import CallState, state_of
from .places import nearest_caller


class CaptureError(Exception):
    """Says which expression failed, and why."""


class CaptureSender:
    """Sends each row at once: one that waited in a buffer would be lost with a crash."""

    def __init__(self, channel: Channel[Event], breakpoints: BreakpointTable) -> None:
        self._breakpoints = breakpoints
        self._channel = channel
        self._numbers = count(1)

    def send_row(self, point: Breakpoint, frame: FrameType, thread: int) -> None:
        call = isinstance(point, FunctionBreakpoint)
        values = variables_of(frame, "args") if call else {}
        shown = {name: preview(value) for name, value in values.items()}
        for expression in point.capture:
            if expression:
                try:
                    shown[expression.text] = preview(expression.value_in(frame))
                except (Exception, SystemExit) as error:
                    if isinstance(error, RecursionError) or is_from_signal(error):
                        raise
                    raise CaptureError(f"capture {expression.text}: {exceptions.describe(error)}") from None
            elif not call:
                shown.update((name, preview(value)) for name, value in variables_of(frame, "locals").items())
        if not call:
            self._channel.send(CapturedEvent(point.id, thread, shown))
            return
        number, depth, state = next(self._numbers), _depth(frame), state_of(frame)
        caller = nearest_caller(self._breakpoints, frame)
        self._channel.send(CapturedEvent(point.id, thread, shown, number, depth, caller))
        state.calls, state.depth = (*state.calls, number), depth

    def send_return(self, state: CallState, outcome: Any, *, raised: bool) -> None:
        """`outcome` is the result, or the exception if that is known."""
        returned: Value | None = None if raised else preview(outcome)
        exception = exceptions.describe(outcome) if raised and outcome is not None else None
        while state.calls:
            self._channel.send(ReturnedEvent(state.calls[-1], returned, exception))
            state.calls = state.calls[:-1]


def _depth(frame: FrameType) -> int:
    for caller in callers(frame.f_back):
        if isinstance(caller.f_trace, CallState) and caller.f_trace.calls:
            return caller.f_trace.depth + 1
    return 0
