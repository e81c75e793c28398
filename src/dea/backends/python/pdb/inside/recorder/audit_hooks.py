"""Keeps the recorder's work from the program's audit hooks. One that is recorded would else call itself without end."""

from __future__ import annotations

import sys
from _thread import get_ident
from functools import wraps
from typing import Any, Callable

from ....inside.isolation import real_sys

Hook = Callable[[str, tuple[Any, ...]], Any]

_add_hook = sys.addaudithook
_looking: set[int] = set()
"""The threads that are finding out who has raised an event, which raises others."""


def take_over() -> None:
    real_sys.addaudithook = _add_filtered


@wraps(_add_hook)
def _add_filtered(hook: Hook) -> None:
    def filtered(event: str, arguments: tuple[Any, ...]) -> None:
        if (thread := get_ident()) in _looking:
            return
        try:
            _looking.add(thread)
            caller = sys._getframe().f_back
        finally:
            _looking.discard(thread)
        if not (caller and caller.f_globals.get("__builtins__") is globals()["__builtins__"]):
            hook(event, arguments)

    _add_hook(filtered)
