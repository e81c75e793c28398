"""Sees each warning as it is issued, from Python or from C, whatever the program's filters then do with it.

A filter of dea's stays first in the list, and has every warning shown. Showing it reports it, and issues it again past
that filter. So Python never notes it as shown, and does not pass over its repeats; dea keeps those notes in its place.
"""

from __future__ import annotations

import contextlib
import sys
import warnings
from _thread import get_ident
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import Any, Callable

from ...inside.stacks import callers

_names = vars(warnings)
_warn = warnings.warn_explicit
_MUTATED = "_filters_mutated_lock_held" if "_filters_mutated_lock_held" in _names else "_filters_mutated"


class IssuedWarnings:
    pattern = "(?!)"
    """To a library that copies the filters to its workers, this is a regex for modules that matches none."""

    def __init__(self, report: Callable[[Warning, FrameType], None]) -> None:
        self._report = report
        self._filter = ("always", None, Warning, self, 0)
        self._theirs: dict[str, Any] = {}
        """The functions of `warnings` that have been replaced."""
        self._on = False
        self._modules: dict[int, str] = {}
        """By thread, the module of the warning that the filter has just taken."""
        self._reissuing: set[int] = set()
        self._registries: dict[str, dict[Any, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["re"].compile, (self.pattern,)

    def switch(self, on: bool) -> None:
        if on and not self._theirs:
            self._theirs = {name: _names[name] for name in (_MUTATED, "_showwarnmsg")}
            _names.update({_MUTATED: self._on_new_filters, "_showwarnmsg": self._show})
        was_on, self._on = self._on, on
        if on and not was_on:
            _names["_filters_mutated"]()
        elif was_on and not on:
            self._place_filter()

    def match(self, module: str) -> bool:
        """Python calls this as it would a regex, to test the filter."""
        if not self._on or get_ident() in self._reissuing:
            return False
        self._modules[get_ident()] = module
        return True

    def _on_new_filters(self) -> None:
        self._place_filter()
        self._theirs[_MUTATED]()

    def _place_filter(self) -> None:
        filters = _names["_get_filters"]() if "_get_filters" in _names else _names["filters"]
        filters[:] = [self._filter] * self._on + [it for it in filters if it is not self._filter]

    def _show(self, issued: Any) -> None:
        __tracebackhide__ = True  # else pytest would blame this frame for a warning that is made an error
        module = self._modules.pop(get_ident(), None)
        if module is None:
            self._theirs["_showwarnmsg"](issued)
            return
        with _unlocked():
            self._report(issued.message, sys._getframe(1))
        file = issued.filename  # if no frame is there, it came from the compiler, which keeps no notes
        is_running = any(it.f_code.co_filename == file for it in callers(sys._getframe(1)))
        registry = self._registries.setdefault(file, {}) if is_running else None
        self._reissuing.add(get_ident())
        try:
            _warn(issued.message, issued.category, file, issued.lineno, module, registry, source=issued.source)
        finally:
            self._reissuing.discard(get_ident())


def was_issued(traceback: TracebackType | None) -> bool:
    """Says whether an exception is a warning that has been reported, and that a filter has then made an error."""
    while traceback and traceback.tb_frame.f_code is not IssuedWarnings._show.__code__:
        traceback = traceback.tb_next
    return traceback is not None


@contextlib.contextmanager
def _unlocked() -> Iterator[None]:
    """Python 3.14 shows a warning under a lock, which the agent's thread may need during the stop."""
    try:
        _names["_release_lock"]()
    except (KeyError, RuntimeError):
        yield
        return
    try:
        yield
    finally:
        _names["_acquire_lock"]()
