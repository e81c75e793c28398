"""Gives a trace function to threads that are already running, which Python before 3.12 has no call for."""

from __future__ import annotations

import sys
from typing import Any, Callable

from ...inside.jobs import MAIN_THREAD, own_threads
from ...inside.scopes import ctypes  # type: ignore[attr-defined]
from ...inside.stacks import other_threads

_gettrace = sys.gettrace
WORDS = 26
"""How much of a `PyThreadState` is read: up to its trace function and its thread's id."""
HOLD_TIME = 0.2
"""The switch interval meanwhile, so that no thread gets to end."""


def trace_other_threads(function_for: Callable[[bool], Any]) -> None:
    """Does `sys.settrace` in each thread of the program that has none. The caller's own must have one.

    `function_for` is told whether it is the main thread.
    """
    if not (ctypes and other_threads().keys() - own_threads):
        return
    pointer, interval = ctypes.c_void_p, sys.getswitchinterval()

    def call(name: str, *arguments: Any) -> Any:
        return ctypes.PYFUNCTYPE(pointer, *[pointer] * len(arguments))((name, ctypes.pythonapi))(*arguments)

    def words(state: int) -> list[int]:
        return list((pointer * WORDS).from_address(state))

    own = words(call("PyThreadState_Get"))
    slot = own.index(id(_gettrace()))  # `c_traceobj`. Two words before it is the C function that calls it
    sys.setswitchinterval(HOLD_TIME)
    try:
        state = call("PyInterpreterState_ThreadHead", call("PyInterpreterState_Get"))
        while state:
            if not words(state)[slot] and own_threads.isdisjoint(words(state)):
                function = function_for(MAIN_THREAD in words(state))
                call("_PyEval_SetTrace", state, own[slot - 2], id(function))
            state = call("PyThreadState_Next", state)
    finally:
        sys.setswitchinterval(interval)
