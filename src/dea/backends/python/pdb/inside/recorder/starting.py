"""Starts recording in a process: its modules, its output and its forks."""

from __future__ import annotations

import ast
import contextlib
import os
import sys
from _thread import RLock
from contextlib import AbstractContextManager
from functools import wraps
from types import CodeType
from typing import Any, Callable

from ......portable.recording import Loaded
from ....inside.files import File
from ....inside.isolation import real_sys
from ...messages import RecordSettings
from .. import script
from ..recursion import allow_for
from . import audit_hooks, events, is_recording
from .compiling import Compiled, Compiler
from .importing import Importer
from .kinds import Kinds
from .log import Log
from .recursion_limit import CALL_FRAMES, NO_ROOM
from .values import Values
from .writer import Muting, Writer


class Recording:
    """Opens the log at the first of the user's modules, so that a Python which runs none leaves no files."""

    def __init__(
        self,
        settings: RecordSettings,
        warn: Callable[[str], None],
        on_load: Callable[[File], None],
        on_failure: Callable[[], None],
    ) -> None:
        """`on_failure` is called when an exception comes to the top level of a module, and so may end the program."""
        self._on_failure = on_failure
        self._log = Log(settings["folder"], settings["limit"])
        self._writer = Writer(self._log)
        self._values: Values | None = None
        self._starting = RLock()
        self._compiler = Compiler(settings["cache"], settings["version"], warn, self._add_unit)
        importer = self._importer = Importer(self._compiler, settings["include"], on_load)
        importer.start()
        script.take_over(importer.recording)
        audit_hooks.take_over()

    def code_for(
        self, plain: CodeType, source: bytes, change: Callable[[ast.Module], None] | None = None, variant: str = ""
    ) -> CodeType:
        """Gives the recording twin of code that dea has compiled itself."""
        return self._compiler.recording(plain, source, change, variant)

    def check(self, code: CodeType) -> None:
        path = code.co_filename
        if path.endswith(".py") and path not in self._importer.seen and not is_recording(code):
            self._importer.seen.add(path)
            self._compiler.warn(f"{os.path.basename(path)} is not recorded: the program has compiled it itself")

    def muted(self) -> AbstractContextManager[None]:
        return Muting(self._writer)

    def _add_unit(self, digest: str, compiled: Compiled) -> int:
        with self._starting:
            values = self._values = self._values or self._start()
            first = values.add_sites(compiled.size, compiled.previewed)
        self._log.add_unit(Loaded(digest, first), compiled.unit)
        self._writer.tick()  # the module may be the first that its thread runs
        return first

    def _start(self) -> Values:
        self._writer.begin()
        values = Values(self._writer, Kinds(self._log.note))
        events.connect(self._writer, values, self._on_failure)
        allow_for(CALL_FRAMES)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._after_fork)
        for stream in {id(it): it for it in (real_sys.__stdout__, real_sys.__stderr__, real_sys.stdout)}.values():
            with contextlib.suppress(AttributeError):
                stream.write = _recorded(stream.write, self._writer)
        return values

    def _after_fork(self) -> None:
        self._starting = RLock()
        self._writer.begin()


def _recorded(write: Callable[[str], int], writer: Writer) -> Callable[[str], int]:
    @wraps(write)
    def write_and_record(text: Any) -> int:
        try:
            count = write(text)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        try:
            if type(text) is str and text:
                writer.output(text)
        except NO_ROOM:
            pass
        return count

    return write_and_record
