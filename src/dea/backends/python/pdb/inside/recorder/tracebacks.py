"""Keeps the recorder out of the exceptions that signal handlers and the recursion limit raise while it works."""

from __future__ import annotations

from types import TracebackType

from ....inside.files import file_of
from ....inside.stacks import is_from_signal
from . import is_recording
from .recursion_limit import NO_ROOM

REACH = 12
"""How far into a traceback to look. Near the recursion limit, the first calls that it leaves have no room for that."""


def pass_on_signal(error: BaseException) -> None:
    """Raises an exception that the recorder has caught, if it is the program's."""
    is_theirs = not NO_ROOM if type(error) is RecursionError else is_from_signal(error)
    if is_theirs:
        raise error


def hide_own_frames(error: BaseException, traceback: TracebackType) -> None:
    """Changes the traceback in place. Its first entry is that of a call which is recorded."""
    outer = traceback
    for _ in range(REACH):
        inner = _past_the_recorder(outer.tb_next)
        if inner and type(error) is RecursionError and _has_not_begun(inner):
            inner = None  # the program alone would have had no room for that call
        if inner and inner.tb_lineno is None and is_recording(code := inner.tb_frame.f_code):
            inner = TracebackType(inner.tb_next, inner.tb_frame, inner.tb_lasti, code.co_firstlineno)
        if inner is not outer.tb_next:
            outer.tb_next = inner
        if inner is None:
            return
        outer = inner


def _past_the_recorder(entry: TracebackType | None) -> TracebackType | None:
    """Skips the recorder's calls, and those that it has made of the standard library."""
    if entry and entry.tb_frame.f_globals.get("__package__") == __package__:
        while entry and not _is_the_programs(entry):
            entry = entry.tb_next
    return entry


def _is_the_programs(entry: TracebackType) -> bool:
    file = file_of(entry.tb_frame.f_code)
    return not (file.own or file.standard)


def _has_not_begun(entry: TracebackType) -> bool:
    code = entry.tb_frame.f_code
    return entry.tb_lineno == code.co_firstlineno and not _past_the_recorder(entry.tb_next) and is_recording(code)
