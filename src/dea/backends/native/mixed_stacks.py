"""Shows the frames of Python in the place of the interpreter's own, on the stack of a native program."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

from dea.api import DeaError, Frame, Observation, Place, Scope, Variable
from dea.backends.debuggee import EmbeddedDebuggee, MovedFrame
from dea.backends.inside.cpython import PythonFrame, is_users_python
from dea.backends.native.messages import NativeOperations

_LOOP = re.compile(r"_PyEval_EvalFrameDefault\b|_TAIL_CALL_")
"""The interpreter's loop. Python exports it, so it has its name without debug information too."""
_BINARY = re.compile(r"^(lib)?python\d|\.(cpython-|abi3\.)")
_OUTERMOST = re.compile(r"main|Py_BytesMain|_start|start_thread|_*clone3?")

Ops = TypeVar("Ops", bound=NativeOperations)


@dataclass(frozen=True, kw_only=True)
class _InPython(MovedFrame):
    """To the debugger, it is the frame of the loop that runs it."""

    address: int


class MixedStacks(EmbeddedDebuggee[Ops]):
    _runs_python = False
    """Whether Python has been seen. From then on, a frame's index depends on all the frames inside it."""

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        if not self._runs_python:
            native = await super().frames(thread, start, count)
            if not any(map(_is_of_python, native)):
                return native
            self._runs_python = True
        native = await super().frames(thread, 0, start + count)
        python = (
            await self.ask(NativeOperations.python_frames, thread=thread) if any(map(_is_of_python, native)) else []
        )
        is_cut = len(native) < start + count and not any(_OUTERMOST.fullmatch(it.place.function or "") for it in native)
        return [replace(it, index=index) for index, it in enumerate(_merged(native, python, is_cut=is_cut))][
            start : start + count
        ]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        if isinstance(frame, _InPython):
            return await self._of_python(frame, is_module=scope == "globals")
        return await super().variables(frame, scope)

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        if isinstance(frame, _InPython):
            return Observation(0, await self._of_python(frame))
        return await super().observe(frame, base, keep)

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        if not isinstance(frame, _InPython):
            return await super().evaluate(frame, expression, whole=whole, timeout=timeout)
        for is_module in (False, True):
            for variable in await self._of_python(frame, is_module=is_module, whole=whole):
                if variable.path == expression:
                    return variable
        message = "In a frame of Python, this debugger can only read a variable by its name"
        raise DeaError("eval_failed", message, "state_inspect lists them. For C, pass a native frame")

    async def _of_python(self, frame: _InPython, *, is_module: bool = False, whole: bool = False) -> list[Variable]:
        is_module |= frame.place.function == "<module>"
        return await self.ask(
            NativeOperations.python_variables, address=frame.address, is_module=is_module, whole=whole
        )


def _is_of_python(frame: Frame) -> bool:
    return bool(_LOOP.match(frame.place.function or "") or _BINARY.search(os.path.basename(frame.place.binary or "")))


def _merged(native: Sequence[Frame], python: Sequence[PythonFrame], *, is_cut: bool) -> list[Frame]:
    """If the debugger could not unwind the whole stack, the rest of Python's frames follow what it has."""
    runs = (list(run) for _, run in groupby(python, lambda it: it.run))
    merged: list[Frame] = []
    for frame in native:
        run = next(runs, []) if _LOOP.match(frame.place.function or "") else []
        merged += [_in_python(it, frame) for it in run] or [MovedFrame(**vars(frame), own_index=frame.index)]
    return merged + [_in_python(it, native[-1]) for run in (runs if is_cut else ()) for it in run]


def _in_python(frame: PythonFrame, loop: Frame) -> _InPython:
    return _InPython(
        thread=loop.thread,
        index=0,
        place=Place(file=frame.file, line=frame.line, function=frame.function),
        user=is_users_python(frame.file),
        activation=(loop.activation, frame.address),
        own_index=loop.index,
        address=frame.address,
    )
