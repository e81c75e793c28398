"""Adds an audit hook that can be turned off. Any hook is called for each `id()`, and dea makes many."""

from __future__ import annotations

import gc
import sys
from itertools import count
from typing import Any, Callable

from ...inside.scopes import ctypes  # type: ignore[attr-defined]

_FIND = "dea.find_hooks"


class AuditHook:
    """Python has no call that removes a hook. So this clears the interpreter's pointer to its list of them."""

    def __init__(self, handlers: dict[str, Callable[..., None]], patience: int = 0) -> None:
        """Each handler gets the arguments of its event. With `patience`, the hook leaves after that many others."""

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            nonlocal patience
            if event in handlers:
                handlers[event](*arguments)
            elif patience and not (patience := patience - 1):
                try:
                    self.remove()
                except RecursionError:  # the program is at its limit, so this is left to the next event
                    patience = 1

        vars(hook)["is_deas"] = True
        self._handlers, self._hook = handlers, hook
        self._hooks: list[Any] = []
        self._pointer: Any = None
        sys.addaudithook(hook)
        if ctypes and "t" not in getattr(sys, "abiflags", ""):
            handlers[_FIND] = self._find_hooks
            sys.audit(_FIND)
            del handlers[_FIND]

    def suspend(self) -> None:
        """Turns auditing off, unless the program has a hook of its own."""
        if self._pointer is not None and all(hasattr(it, "is_deas") for it in self._hooks):
            self._pointer.value = None

    def resume(self) -> None:
        if self._pointer is not None and self._pointer.value is None:
            self._pointer.value = id(self._hooks)
        elif self._pointer is not None and self._pointer.value != id(self._hooks):  # the program has begun a new list
            self._pointer = None
            sys.addaudithook(self._hook)

    def remove(self) -> None:
        self._handlers.clear()
        self.resume()
        self.suspend()
        self._pointer = None

    def _find_hooks(self) -> None:
        """Finds the list by the iterator that is walking it."""
        walked = gc.get_referents(*(it for it in gc.get_objects(0) if type(it) is type(iter([]))))
        for hooks in walked:
            if type(hooks) is list and hooks and hooks[-1] is self._hook:
                state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyInterpreterState_Get", ctypes.pythonapi))()
                address, size = id(hooks), ctypes.sizeof(ctypes.c_void_p)
                words = map(ctypes.c_void_p.from_address, count(state, size))
                self._hooks, self._pointer = hooks, next(it for it in words if it.value == address)
                return
