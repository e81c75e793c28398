"""Stops the user's line that causes a warning, or that prints or logs a text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Protocol

from ...inside.stacks import StackEntry, callers, live_stack
from .breakpoint_table import BreakpointTable
from .breakpoints import Breakpoint, OutputBreakpoint, ThrowBreakpoint
from .issued_warnings import IssuedWarnings
from .printed_text import PrintedText, Text

MAX_MESSAGE = 2000


class Stopper(Protocol):
    """Stops the program if one of the breakpoints is due."""

    def __call__(
        self,
        points: Sequence[Breakpoint],
        frame: FrameType,
        error: BaseException | None = None,
        stack: Iterable[StackEntry] | None = None,
        *,
        message: str | None = None,
    ) -> bool: ...


class Symptoms:
    """Watches warnings and output only while a breakpoint asks for them. No engine has events for either."""

    def __init__(self, breakpoints: BreakpointTable, stop_if_due: Stopper) -> None:
        self._breakpoints, self._stop_if_due = breakpoints, stop_if_due
        breakpoints.on_change = self.update
        self._warnings = IssuedWarnings(self._on_warning)
        self.printed = PrintedText(self._on_text)
        self._throws: list[ThrowBreakpoint] = []
        self._outputs: list[OutputBreakpoint] = []

    def update(self, points: Sequence[Breakpoint]) -> None:
        self._throws = [it for it in points if isinstance(it, ThrowBreakpoint) and it.filter.may_mean_warnings()]
        self._outputs = [it for it in points if isinstance(it, OutputBreakpoint)]
        self._warnings.switch(bool(self._throws))
        self.printed.switch(bool(self._outputs))

    def _on_warning(self, warning: Warning, top: FrameType) -> None:
        points = [it for it in self._throws if it.filter.catches(warning)]
        for point in points:
            self._breakpoints.bind(point)
        if points and (frame := self._nearest(callers(top))):
            self._stop_if_due(points, frame, warning, live_stack(top))

    def _on_text(self, texts: list[Text], top: FrameType) -> None:
        found = {point: it for point in self._outputs for it in texts if point.is_new_in(it.text, it.seen)}
        if found and (frame := self._nearest(callers(top))):
            unseen = (it.text.strip()[:MAX_MESSAGE] for it in found.values() if not it.on_console)
            self._stop_if_due(list(found), frame, message=next(unseen, None))

    def _nearest(self, frames: Iterable[FrameType]) -> FrameType | None:
        return next((it for it in frames if self._breakpoints.info(it.f_code).user), None)
