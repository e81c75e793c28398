"""Starts recording in a process: its modules, its output and its forks."""

from __future__ import annotations

import ast
import contextlib
import os
import sys
from contextlib import AbstractContextManager
from functools import wraps
from types import CodeType
from typing import Any, Callable

from ....inside.isolation import real_sys
from ...messages import RecordSettings
from . import events, plain_code, script
from .compiling import Compiler
from .importing import Importer
from .log import Log


class Recording:
    """Opens the log at the first of the user's modules, so that a Python which runs none leaves no files."""

    def __init__(self, settings: RecordSettings, warn: Callable[[str], None], on_failure: Callable[[], None]) -> None:
        """`on_failure` is called when an exception comes to the top level of a module, and so may end the program."""
        self._settings, self._on_failure = settings, on_failure
        self._started = False
        self.compiler = Compiler(settings["cache"], settings["version"], warn, self._start_log)
        self._importer = Importer(self.compiler, settings["include"])
        self._importer.start()
        script.take_over(self._importer.recording)
        if real_sys.argv[0] == "-c":
            warn("The code after -c is not recorded, but the modules that it imports are")

    def code_for(
        self, plain: CodeType, source: bytes, change: Callable[[ast.Module], None] | None = None, variant: str = ""
    ) -> CodeType:
        """Gives the recording twin of code that dea has compiled itself."""
        return self.compiler.recording(plain, source, change, variant)

    def plain_twin(self, code: CodeType) -> CodeType:
        """Gives code as it was written, whether or not it records."""
        return plain_code.twin_of(code)

    def muted(self) -> AbstractContextManager[None]:
        return events.muted() if self._started else contextlib.nullcontext()

    def _start_log(self) -> None:
        if not self._started:
            self._started = True
            events.start(Log(self._settings["folder"], self._settings["limit"]), self._on_failure)
            if sys.platform != "win32":
                os.register_at_fork(after_in_child=events.restart_in_fork)
            for stream in {id(it): it for it in (real_sys.__stdout__, real_sys.__stderr__, real_sys.stdout)}.values():
                with contextlib.suppress(AttributeError):
                    stream.write = _recorded(stream.write)


def _recorded(write: Callable[[str], int]) -> Callable[[str], int]:
    @wraps(write)
    def write_and_record(text: Any) -> int:
        try:
            count = write(text)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        try:
            if type(text) is str and text:
                events.output(text)
        except RecursionError:
            pass
        return count

    return write_and_record
