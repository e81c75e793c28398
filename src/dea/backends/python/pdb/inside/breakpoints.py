"""Defines the kinds of breakpoint, each with its condition and its hit count."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Callable, NamedTuple

from .....portable.hits import HitCounter
from ....messages import BindingInfo, PlaceInfo, RefusalError
from ...inside.exception_types import ExceptionFilter
from ...inside.expressions import Expression, is_unbound
from ...inside.files import File, file_named, find_source
from ...inside.functions import FunctionName, why_not_loaded, why_replaced
from ...inside.outline import NOT_PYTHON, names_in, outline_of, place_of
from ..messages import BreakpointSettings


class Tested(NamedTuple):
    """A condition that has already been evaluated for this hit, and so must not be evaluated again."""

    condition: Expression
    outcome: bool | BaseException


class Breakpoint:
    def __init__(self, settings: BreakpointSettings) -> None:
        condition, capture = settings["condition"], settings["capture"]
        self.id = settings["id"]
        self.counter = HitCounter(*settings["rule"])
        self.place: PlaceInfo | None = None
        self.why: str | None = None
        """Why it is pending; None once it is bound."""
        self.condition = Expression(condition, "condition") if condition else None
        self.capture = [None if it == "*" else Expression(it, "capture") for it in capture]
        """What it records in place of stopping. None among them is for all the locals."""

    def stops(self, frame: FrameType, tested: Tested | None = None) -> bool:
        """Counts a hit if the condition holds, and says whether that hit stops. Raises what the condition raises."""
        if tested and tested.condition is self.condition and not isinstance(tested.outcome, RecursionError):
            if isinstance(tested.outcome, BaseException):
                raise tested.outcome
            return tested.outcome and self.counter.hit()
        if self.condition and not self.condition.value_in(frame):
            return False
        return self.counter.hit()

    def binding(self) -> BindingInfo:
        return BindingInfo(self.why is None, self.place, self.why)

    def is_found_in(self, file: File) -> bool:
        """Says whether a file that has been loaded holds what this pending breakpoint waits for."""
        return False

    def why_unreachable(self) -> str | None:
        """Says why the program will not come here, though the code has been loaded."""
        file, line = self.place[:2] if self.place else (None, None)
        return why_replaced(file_named(file), line) if file and line else None


class LineBreakpoint(Breakpoint):
    def __init__(self, settings: BreakpointSettings, file: str, line: int) -> None:
        super().__init__(settings)
        path = find_source(file)
        if not path:
            raise RefusalError("not_found", f"No source file {file}", "Give its path from the project root")
        self.file = file_named(path)
        self.place = place_of(self.file, line)
        self.line = self.place.line or line
        self.why = why_not_loaded(self.file)
        self._loaded = False
        self._names = names_in(it.text for it in (self.condition, *self.capture) if it)
        self._offsets: dict[int, tuple[CodeType, set[int]]] = {}

    def is_found_in(self, file: File) -> bool:
        self._loaded |= file.real == self.file.real
        return file.real == self.file.real

    def why_unreachable(self) -> str | None:
        return super().why_unreachable() if self._loaded else why_not_loaded(self.file)

    def move(self, line: int, *, loaded: bool) -> None:
        """Binds it anew, in a file that has been reloaded."""
        self.line, self._offsets = line, {}
        try:
            self.place = place_of(self.file, line)
            self.line, self.why = self.place.line or line, None if loaded else why_not_loaded(self.file)
        except RefusalError as refusal:
            self.place, self.why = None, refusal.args[1]

    def offsets_in(self, code: CodeType, file: File, ignored: Iterable[int]) -> set[int]:
        """Gives the offsets at which a line event is a hit, in some code of this version of its file."""
        if id(code) not in self._offsets:
            offsets: set[int] = set()
            with contextlib.suppress(*NOT_PYTHON):
                if line := file.line_then(self.line):
                    offsets = outline_of(file).hits(code, line, self._names, ignored)
            self._offsets[id(code)] = code, offsets
        return self._offsets[id(code)][1]


class FunctionBreakpoint(Breakpoint):
    def __init__(self, settings: BreakpointSettings, name: str) -> None:
        super().__init__(settings)
        self.name = FunctionName(name)
        if why := self.name.why_never_called():
            raise RefusalError("unsupported", why, "Break at a line that calls it")
        self.why = f"no function {name} has been loaded"

    def is_found_in(self, file: File) -> bool:
        self.place = self.name.find_in(file)
        return self.place is not None

    def why_unreachable(self) -> str | None:
        return self.name.why_never_called() or super().why_unreachable()


class ThrowBreakpoint(Breakpoint):
    def __init__(self, settings: BreakpointSettings, type: str | None) -> None:
        super().__init__(settings)
        self.filter = ExceptionFilter(type)
        self.why = None if self.filter.is_defined() else f"no exception {type} has been defined"

    def is_found_in(self, file: File) -> bool:
        return self.filter.is_declared_in(file)


class OutputBreakpoint(Breakpoint):
    """Stops where the user's code prints or logs a match."""

    def __init__(self, settings: BreakpointSettings, pattern: str) -> None:
        super().__init__(settings)
        try:
            self._regex = re.compile(pattern, re.MULTILINE)
        except re.error as error:
            raise RefusalError("bad_argument", f"Python cannot read the regex: {error}", "Write it for re") from None

    def is_new_in(self, text: str, seen: str) -> bool:
        """Says whether a text matches, unless it has done so already with its first line cut to `seen`."""
        if seen and self._regex.search(seen):
            text = text.partition("\n")[2]
        return bool(text and self._regex.search(text))


class EscapeBreakpoint(Breakpoint):
    """Stops where an exception leaves the user's code."""


class WithinBreakpoint(Breakpoint):
    """Tests its condition on every line of one call, for `until`. It is pending until that has once succeeded."""

    def __init__(self, settings: BreakpointSettings, frame: FrameType | None, announce: Callable[[Breakpoint], None]):
        super().__init__(settings)
        if not frame:
            raise RefusalError("wrong_state", "That call has ended, so until has no line to test", "Give to as well")
        self.frame, self._announce = frame, announce
        self._bound = False

    def stops(self, frame: FrameType, tested: Tested | None = None) -> bool:
        try:
            stops = super().stops(frame)
        except NameError as error:
            if not is_unbound(error):
                raise
            if not (self._bound or self.why):
                self.why = str(error)
                self._announce(self)
            return False
        if not self._bound:
            self._bound, self.why = True, None
            self._announce(self)
        return stops

    def binding(self) -> BindingInfo:
        return BindingInfo(self._bound, why=self.why)
