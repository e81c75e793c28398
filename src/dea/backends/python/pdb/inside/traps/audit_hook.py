"""Adds an audit hook that can be removed. Any hook slows a trace function, whose reads of frames are audited."""

from __future__ import annotations

import gc
import sys
from itertools import count
from typing import Any, Callable

from ....inside.scopes import ctypes  # type: ignore[attr-defined]

_REMOVE = "dea.remove_hook"


class AuditHook:
    def __init__(self, handlers: dict[str, Callable[..., None]]) -> None:
        """Each handler gets the arguments of its event."""

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*arguments)

        self._handlers, self._hook = handlers, hook
        sys.addaudithook(hook)

    def remove(self) -> None:
        """Ends the calls of the handlers. If this is the only hook, Python then audits nothing at all."""
        self._handlers.clear()
        self._handlers[_REMOVE] = self._unlink
        sys.audit(_REMOVE)

    def _unlink(self) -> None:
        """Finds the interpreter's list of hooks by the iterator that is walking it, and clears the pointer to it."""
        self._handlers.clear()
        walked = gc.get_referents(*(it for it in gc.get_objects(0) if type(it) is type(iter([]))))
        for hooks in (it for it in walked if type(it) is list and len(it) == 1 and it[0] is self._hook):
            state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyInterpreterState_Get", ctypes.pythonapi))()
            words = map(ctypes.c_void_p.from_address, count(state, ctypes.sizeof(ctypes.c_void_p)))
            next(it for it in words if it.value == id(hooks)).value = None
            return
