"""Reads the Python frames that a thread of a native program runs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ....portable.values import PREVIEW_WIDTH, WHOLE_WIDTH, Value, Variable
from ...inside.cpython import CPython, PythonFrame
from ..messages import PythonOperations
from .machine import MachineInspector
from .python_objects import PythonObjects
from .raw import UnreadableError
from .views import PAGE

MAX_STACK = 1 << 30
_RUNTIME_WORDS, _INTERPRETER_WORDS = 128, 1024
"""How far into each the pointer to the next is looked for. Its place differs between releases of one version."""
_DEFINITIONS = ("module", "function", "type", "builtin_function_or_method")


class PythonFrames(PythonOperations):
    def __init__(self, machine: MachineInspector) -> None:
        self._machine = machine

    def python_frames(self, thread: int) -> list[PythonFrame]:
        frames: list[PythonFrame] = []
        with contextlib.suppress(UnreadableError, ValueError):  # those that were read before a corrupt one stand
            if (python := self._python()) and (state := self._state_of(python, thread)):
                frames.extend(python.frames(state))
        return frames

    def python_variables(self, address: int, is_module: bool, whole: bool) -> list[Variable]:
        python = self._python()
        assert python
        objects = PythonObjects(python)
        if is_module:
            named = ((python.text(key), it) for key, it in objects.items(python.word(address + python.offsets.globals)))
            found = {name: it for name, it in named if name[:2] != "__" and objects.type_name(it) not in _DEFINITIONS}
        else:
            found = python.variables(address)
        return [
            Variable(name, _value(objects, it, WHOLE_WIDTH if whole else PREVIEW_WIDTH)) for name, it in found.items()
        ]

    def _python(self) -> CPython | None:
        minor = self._machine.python_version()
        return CPython(self._machine.read, minor) if minor else None

    def _state_of(self, python: CPython, thread: int) -> int | None:
        """The C library keeps its record of a thread just above that thread's stack, but for the main one's."""
        newest = next(self._newest_threads(python), None)
        states = python.threads(newest) if newest else []
        _, stack = next(self._machine.frame_addresses(thread))
        above = {python.pthread(it) - stack: it for it in states if 0 < python.pthread(it) - stack < MAX_STACK}
        return above[min(above)] if above else next(reversed(states), None)

    def _newest_threads(self, python: CPython) -> Iterator[int]:
        """Finds an interpreter in the runtime by its pointer to a thread that points back at it."""
        runtime = self._machine.address_of("_PyRuntime")
        for interpreter in _pointers(python, runtime, _RUNTIME_WORDS) if runtime else ():
            for state in _pointers(python, interpreter, _INTERPRETER_WORDS):
                with contextlib.suppress(UnreadableError):
                    if python.is_newest_thread(state, interpreter):
                        yield state


def _pointers(python: CPython, address: int, count: int) -> Iterator[int]:
    with contextlib.suppress(UnreadableError):
        for start in range(0, count, 32):
            yield from (it for it in python.words(address + 8 * start, 32) if 256 * PAGE < it < 1 << 56 and not it % 8)


def _value(objects: PythonObjects, address: int, width: int) -> Value:
    try:
        text, cut = objects.text(address)
        return Value(text[:width], objects.type_name(address), cut=cut or len(text) > width)
    except UnreadableError as error:
        return Value("", error=str(error))
