"""Walks call stacks as the user should see them: with the frames that an exception has left, and without dea's."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from collections.abc import Iterator
from itertools import takewhile
from types import FrameType, TracebackType
from typing import Any, NamedTuple

from ...messages import PlaceInfo
from .files import file_of
from .jobs import own_threads

_AWAITING = {
    "threading.py": ("join", "_shutdown"),
    "queue.py": ("join",),
    "_base.py": ("result", "exception", "wait", "as_completed"),
    "pool.py": ("get", "next"),
}
"""By their files, the standard library's functions that wait for the work of other threads."""


class StackEntry(NamedTuple):
    frame: FrameType
    line: int
    live: bool = True
    """False once the frame has returned, or an exception has left it."""


def place_at(entry: StackEntry) -> PlaceInfo:
    file, function = file_of(code := entry.frame.f_code), code.co_name
    line, text = file.line_now(entry.line)
    return PlaceInfo(file.real if file.path.startswith("<") else file.path, line, function, text=text)


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """Yields the frame, and each one that it was called from."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def other_threads() -> dict[int, FrameType]:
    """Gives each other thread's top frame. The caller's own would make a cycle, which would keep them all alive."""
    frames = sys._current_frames()
    frames.pop(get_ident(), None)
    return frames


def all_frames() -> list[FrameType]:
    """Lists the frames of every thread, in an order that stays as it is while those further in come and go."""
    tops = sorted({**other_threads(), get_ident(): sys._getframe(1)}.items())
    stacks = [[*callers(top)][::-1] for ident, top in tops if ident not in own_threads]
    return [frame for stack in stacks for frame in stack if _shows(frame)]


def locals_of(function: str, index: int = 0) -> Any:
    """Gives the variables of a call that is under way in any thread. An evaluation has it as `__locals__`."""
    frames = [it for it in all_frames() if it.f_code.co_name == function]
    if index >= len(frames):
        raise LookupError(f"that call of {function} is not under way")
    return frames[index].f_locals


def live_stack(frame: FrameType | None) -> Iterator[StackEntry]:
    return (StackEntry(it, it.f_lineno or it.f_code.co_firstlineno) for it in callers(frame) if _shows(it))


def unwound(traceback: TracebackType | None) -> list[StackEntry]:
    """Lists the frames of a traceback, innermost first."""
    entries = []
    while traceback is not None:
        if _shows(traceback.tb_frame):
            entries.append(StackEntry(traceback.tb_frame, traceback.tb_lineno, live=False))
        traceback = traceback.tb_next
    return entries[::-1]


def awaits_threads(top: FrameType) -> bool:
    """Says whether a thread only waits for others to finish. In a hang, their lines say more than its own."""
    for frame in takewhile(lambda it: not file_of(it.f_code).user, callers(top)):
        file = file_of(frame.f_code)
        if file.standard and frame.f_code.co_name in _AWAITING.get(os.path.basename(file.real), ()):
            return True
    return False


def is_from_signal(error: BaseException) -> bool:
    """Says whether a signal handler raised an exception. It is then the program's, wherever it has interrupted dea.

    A handler is known by its argument: the frame that it has interrupted.
    """
    outer = error.__traceback__
    while outer and (inner := outer.tb_next):
        for value in list(inner.tb_frame.f_locals.values()):
            if any(it is outer.tb_frame for it in (value[:3] if type(value) is tuple else [value])):
                return True
        outer = inner
    return False


def _shows(frame: FrameType) -> bool:
    return not file_of(frame.f_code).own
