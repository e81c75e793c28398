"""Sets aside what a trip into the recording would disturb, and puts it back."""

from __future__ import annotations

import contextlib

import gdb

from ..messages import LookBackOperations
from .inspector import GdbInspector

_HALT = "dea_halt"


class LookBack(LookBackOperations):
    def __init__(self, inspector: GdbInspector) -> None:
        self._inspector = inspector
        self._undo = contextlib.ExitStack()

    def set_aside(self) -> None:
        self._undo.enter_context(self._inspector.undisturbed())
        gdb.set_convenience_variable(_HALT, 0)
        watch = gdb.Breakpoint(f"${_HALT}", gdb.BP_WATCHPOINT, internal=True)  # type: ignore[call-overload,unused-ignore]
        self._undo.callback(watch.delete)

    def halt_replay(self) -> None:
        gdb.set_convenience_variable(_HALT, 1)

    def put_back(self) -> None:
        self._undo.close()
