"""Adds the `dea` command to GDB, through which the server calls the code in this package."""

from __future__ import annotations

import json

import gdb

from ....messages import Call, answer
from ...inside.crash_details import CrashDetails
from ...inside.python_frames import PythonFrames
from ...inside.traps import TrapBreakpoints
from ..messages import REPLY_PREFIX
from . import calls
from .conditions import ConditionFunctions
from .inspector import GdbInspector
from .looking_back import LookBack


class _Command(gdb.Command):
    def __init__(self, *parts: object) -> None:
        super().__init__("dea", gdb.COMMAND_DATA)
        self._parts = parts

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write(f"{REPLY_PREFIX}{json.dumps(answer(Call(*json.loads(argument)), self._parts))}\n")


def install() -> None:
    inspector = GdbInspector()
    _Command(
        inspector,
        TrapBreakpoints(inspector),
        CrashDetails(inspector),
        PythonFrames(inspector),
        ConditionFunctions(inspector),
        LookBack(inspector),
    )
    gdb.events.cont.connect(lambda _: calls.undone.clear())
    gdb.events.cont.connect(lambda _: inspector.forget_handles())
