"""Gives each module its traps as it loads, and knows whether those are enough for every breakpoint."""

from __future__ import annotations

import sys
from types import CodeType
from typing import Any, Callable

from ....inside.expressions import FILE
from ....inside.files import file_named, file_of, kept_files, loaded_modules, nested
from ....inside.isolation import real_sys
from ....inside.scopes import ctypes  # type: ignore[attr-defined]
from ....inside.stacks import all_frames
from .. import plain_code, script
from ..audit_hook import AuditHook
from ..breakpoints import Breakpoint, FunctionBreakpoint, LineBreakpoint, WithinBreakpoint
from ..call_state import FREEZES_LINES
from ..recursion import allow_for, at_any_depth
from ..tracer import Tracer
from ..trap import OnEnd, Report
from .inserting import with_traps

TRAP_FRAMES = 8
"""How deep a trap calls before it can make room for itself."""
MAX_AUDITED = 500_000
"""After this many events such as `id`, a recording goes on without the audit hook, which makes it half as slow again.

It has no traps. So the hook only notices a file that the program compiles itself, and that mostly comes early.
"""


class Traps:
    """Gives up for good at the first breakpoint that needs the trace function, such as one in code that has loaded."""

    def __init__(self, tracer: Tracer, report: Report, on_end: OnEnd, on_giving_up: Callable[[], None]) -> None:
        self._tracer, self._breakpoints = tracer, tracer.breakpoints
        self._report, self._on_end, self._on_giving_up = report, on_end, on_giving_up
        self._main = file_named(real_sys.argv[0])
        running = (file_of(it.f_code) for it in all_frames())
        self._loaded = {*(file for _, file in loaded_modules()), *running, *kept_files()}
        self.begun = False
        """Whether any of the user's code has loaded since."""
        self._has_script = False
        self._modules: int | None = None
        """How many there were when the hook was turned off."""
        self.suffice = bool(ctypes) and not self._main.path.endswith(".pyc")  # running one is not audited
        handlers: dict[str, Callable[..., None]] = {
            "exec": self.on_exec,
            "compile": self._on_compile,
            "function.__new__": self._check,
            "object.__setattr__": lambda _, name, value: self._check(value) if name == "__code__" else None,
            "sys.excepthook": lambda _, __, error, traceback: tracer.on_fatal(error, traceback),
        }
        patience = MAX_AUDITED if self._breakpoints.recording else 0
        self._hook = AuditHook(handlers, patience) if self.suffice else None

    def admit(self, point: Breakpoint | None) -> None:
        """Is told of each new breakpoint."""
        if isinstance(point, LineBreakpoint):
            is_early = all(file.real != point.file.real for file in list(self._loaded))
        elif isinstance(point, FunctionBreakpoint):
            is_early = not (
                self.begun or (point.capture and FREEZES_LINES) or any(map(point.name.find_in, list(self._loaded)))
            )
        else:
            is_early = isinstance(point, WithinBreakpoint)  # it has the trace function only while it lasts
        if not is_early or self._breakpoints.recording:
            self.give_up()
        elif self.suffice and not self._has_script and self._is_at_top_level(point):
            self._has_script = True
            script.take_over(self._trapped_script)

    def give_up(self) -> None:
        if self.suffice:
            self.suffice = False
            self._on_giving_up()
            self.close()

    def close(self) -> None:
        hook, self._hook = self._hook, None
        if hook:
            hook.remove()

    def watch(self, on: bool) -> None:
        """Turns the audit hook off while none of the program's code runs, as it slows the reading of values."""
        hook, before = self._hook, self._modules
        self._modules = None if on else len(sys.modules)
        if hook and not on:
            hook.suspend()
        elif hook:
            hook.resume()
            if before not in (None, len(sys.modules)):  # a signal handler may have imported something meanwhile
                unseen = {file for _, file in loaded_modules()} - self._loaded
                if any(point.is_found_in(file) for file in unseen for point in self._breakpoints.points):
                    self.give_up()

    def on_exec(self, code: object) -> None:
        if type(code) is CodeType and code.co_filename != FILE:
            at_any_depth(self._place_in, code)

    def _note_load(self, code: CodeType) -> None:
        self._loaded.add(file := file_of(code))
        self.begun |= file.user
        if code.co_name == "<module>":
            self._tracer.on_import(code)

    def _trapped_script(self, code: CodeType) -> CodeType:
        self._note_load(code)
        self._check(trapped := self._trapped(code))
        return trapped

    def _place_in(self, code: CodeType) -> None:
        """Changes the constants of code that is about to run. Its own instructions cannot be replaced any more."""
        self._note_load(code)
        if self._may_have_hits(code):
            for index, constant in enumerate(code.co_consts):
                if type(constant) is CodeType and (trapped := self._trapped(constant)) is not constant:
                    _set_item(code.co_consts, index, trapped)
            self._check(code)

    def _trapped(self, plain: CodeType) -> CodeType:
        """Gives the code with traps in it and in all that it defines, wherever those can be."""
        info, code = self._breakpoints.info(plain), plain
        if info.trapped:
            return plain
        constants = tuple(self._trapped(it) if type(it) is CodeType else it for it in plain.co_consts)
        if any(new is not old for new, old in zip(constants, plain.co_consts)):
            code = plain.replace(co_consts=constants)
        if info.hits or info.calls:
            hits = {offset: None if others else first.condition for offset, (first, *others) in info.hits.items()}
            on_end = self._on_end if any(it.capture for it in info.calls) else None
            if trapped := with_traps(code, hits, self._report, entry=bool(info.calls), on_end=on_end):
                allow_for(0 if self._breakpoints.trapped else TRAP_FRAMES)
                self._breakpoints.note_traps(trapped._replace(plain=plain))
                code = trapped.code
        if code is not plain:
            file_of(code)  # a relative name is looked up now, before the program changes its folder
            plain_code.pair(code, plain)
        return code

    def _check(self, code: Any) -> None:
        """Gives up if code that the program may run has a breakpoint and no trap."""
        if self._may_have_hits(code):
            infos = map(self._breakpoints.info, nested(code))
            if any((it.hits or it.calls) and not it.trapped for it in infos):
                self.give_up()

    def _may_have_hits(self, code: CodeType) -> bool:
        for point in self._breakpoints.points:
            if isinstance(point, LineBreakpoint) and point.file.real == file_of(code).real:
                return True
            if isinstance(point, FunctionBreakpoint) and any(map(point.name.matches, nested(code))):
                return True
        return False

    def _on_compile(self, source: object, name: object) -> None:
        """A program in C, such as uWSGI, can run what it compiles with no further event."""
        is_from_c = not sys._getframe(1).f_back
        if is_from_c and type(name) is str and not name.startswith("<") and file_named(name) is not self._main:
            self.give_up()

    def _is_at_top_level(self, point: Breakpoint | None) -> bool:
        if isinstance(point, LineBreakpoint) and point.place and point.file.real == self._main.real:
            return point.place.function == "<module>"
        return False


def _set_item(constants: tuple[Any, ...], index: int, value: object) -> None:
    """Writes into a tuple. It keeps its reference to the old item too, which is then never freed."""
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))(value)
    ctypes.c_void_p.from_address(id(constants) + tuple.__basicsize__ + index * tuple.__itemsize__).value = id(value)
