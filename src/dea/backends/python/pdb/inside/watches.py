"""Implements watches: a value is copied, and compared again at each line of the user's code."""

from __future__ import annotations

import builtins
import contextlib
import symtable
import sys
from _thread import get_ident
from types import CodeType, FrameType
from typing import Any

from .....portable.delta import change_of
from .....portable.snapshot import Node
from .....portable.values import Change
from ....messages import PlaceInfo, RefusalError, StopInfo
from ...inside.expressions import Expression, is_unbound
from ...inside.files import file_of
from ...inside.nodes import Leaf
from ...inside.outline import NOT_PYTHON
from ...inside.scopes import is_local
from ...inside.shapes import Plain
from ...inside.snapshots import Snapshotter
from ...inside.stacks import is_from_signal, other_threads
from ..messages import BreakpointSettings
from .breakpoints import Breakpoint
from .fingerprints import Fingerprint


class WatchBreakpoint(Breakpoint):
    """Stops when the value of an expression changes."""

    def __init__(self, settings: BreakpointSettings, expression: str, frame: FrameType | None, main: str | None):
        """Takes the frame whose names the expression uses. Without one, they are the globals of the file `main`."""
        super().__init__(settings)
        self._path, self.expression = expression, Expression(expression, "watch")
        self.expression = self.expression.within(frame.f_code) if frame else self.expression
        roots = {it.get_name() for it in symtable.symtable(self.expression.text, "", "eval").get_symbols()}
        local = {name for name in roots if frame and is_local(frame, name)}
        self.owner = frame if local else None
        """The call that it ends with. One on globals never ends."""
        self._globals = frame.f_globals if frame else vars(sys.modules["__main__"])
        known = {*local, *self._globals, *vars(builtins), *_declared(self._globals.get("__file__", main))}
        if unknown := roots - known:
            message = f"There is no {min(unknown)} in {'this frame' if frame else 'the main module'}"
            raise RefusalError("not_found", message, "Set the watch at a stop where it is in scope")
        self._global = self.expression.text if self.expression.text in roots - local else None
        """Its name, if it is only a global variable."""
        self._snapshotter = Snapshotter()
        self._seen: Node | None = None
        self._fingerprint: Fingerprint | None = None
        """That of what was seen."""
        self.change: Change | None = None
        """What has been seen, and not yet reported."""
        self.partial = False

    def is_unchanged(self) -> bool:
        """Is quick, and gives False where only `check` can tell."""
        fingerprint, name = self._fingerprint, self._global
        if not fingerprint or self.change:
            return False
        try:
            return fingerprint.matches(self._globals[name] if name else self._value())
        except Exception as error:
            if is_from_signal(error):
                raise
            return False

    def check(self) -> Change | None:
        """Reads the value again, and gives the change that is waiting to be reported."""
        before, fingerprint = self._seen, None
        try:
            value = self._value()
        except Exception as error:
            if isinstance(error, RecursionError) or is_from_signal(error):
                raise
            node: Node = Leaf("", Plain("<unbound>" if is_unbound(error) else f"<{type(error).__name__}>"))
        else:
            if self._fingerprint and self._fingerprint.matches(value):
                return self.change
            taken = Fingerprint(value)
            node = self._snapshotter.take({"": value})[""]
            fingerprint = taken if taken.is_whole and taken.matches(value) else None  # another thread may be at it
        if self._seen is before:  # else another thread has looked meanwhile, and later
            self._seen, self._fingerprint = node, fingerprint
            delta = change_of(self._path, before or node, node)
            self.change, self.partial = next(iter(delta.changed), self.change), bool(delta.unknown)
        return self.change

    def reset(self) -> None:
        """Reads the value again, so that a change made by an evaluation is not reported as the program's."""
        waiting = self.change
        self.check()
        self.change = waiting

    def _value(self) -> Any:
        return self.expression.value(self._globals, self.owner.f_locals if self.owner else self._globals)


class LastLines:
    """Remembers the user's line that each thread is running, to say which line changed a watched value."""

    def __init__(self) -> None:
        self.lines: dict[int, tuple[CodeType, int]] = {}
        """By thread."""

    def note(self, frame: FrameType, thread: int | None = None) -> None:
        self.lines[thread or get_ident()] = (frame.f_code, frame.f_lineno)

    def reset(self) -> None:
        self.lines.clear()

    def attribute(self, stop: StopInfo) -> StopInfo:
        """Names the calling thread's last line as the cause of a stop's changes."""
        code, line = self.lines.get(get_ident(), (None, None))
        others = self.lines.keys() & other_threads().keys()
        message = "Other threads are running too: by is this thread's last line" if others else None
        by = PlaceInfo(file_of(code).path, file_of(code).line_now(line)[0]) if code and line else None
        return stop._replace(by=by, message=message)


def _declared(path: str | None) -> set[str]:
    """Lists the globals that a file has, or is yet to make."""
    with contextlib.suppress(*NOT_PYTHON), open(path or "", "rb") as file:
        source: Any = file.read()
        symbols = symtable.symtable(source, path or "", "exec").get_symbols()
        return {it.get_name() for it in symbols if it.is_assigned() or it.is_imported() or it.is_declared_global()}
    return set()
