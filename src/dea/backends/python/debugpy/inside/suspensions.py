"""Changes where pydevd's steps end, and what it keeps of a stop that is over."""

from __future__ import annotations

import contextlib
import sys
from _thread import get_ident
from dis import findlinestarts, get_instructions
from types import CodeType, FrameType, FunctionType, SimpleNamespace
from typing import Any

from ...inside.collector import collector
from ...inside.files import file_of
from ...inside.flow import COMPREHENSIONS
from ...inside.outline import NOT_PYTHON, outline_of
from ...inside.scopes import drop_locals_copy
from ...inside.stacks import callers, other_threads
from .internals import claim_own_suspension, debugger, module, passed_lines, program_frame, wrap

_STEPS = ("CMD_STEP_OVER", "CMD_STEP_OVER_MY_CODE", "CMD_STEP_INTO", "CMD_STEP_INTO_MY_CODE", "CMD_STEP_INTO_COROUTINE")

_postponed: dict[int, Any] = {}
"""By thread, the call that would end its step. Only the call that follows tells where the thread is."""
_waiting: dict[int, Any] = {}
"""By thread, its `Thread`, while it is stopped. Under gevent, `current_thread` would give one for the greenlet."""
_origins: dict[int, tuple[int, int]] = {}
"""By thread, the id of the frame that it last stopped in, and the line."""


def apply() -> None:
    db = debugger()
    if regular := sys.modules.get("_pydevd_bundle.pydevd_additional_thread_info_regular"):  # else it is compiled
        vars(regular)["_current_frames"] = _current_frames
    pydevd, retrace = vars(sys.modules["pydevd"]), type(db).set_tracing_for_untraced_contexts
    names = {**pydevd, "sys": SimpleNamespace(_current_frames=_current_frames)}
    type(db).set_tracing_for_untraced_contexts = FunctionType(retrace.__code__, names, None, retrace.__defaults__)
    wrap(sys.modules["pydevd"], "threadingCurrentThread", lambda original: _waiting.get(get_ident()) or original())
    wrap(db, "collect_return_info", _ends_of)
    wrap(type(db), "set_suspend", _suspend)
    wrap(type(db), "do_wait_suspend", _wait)
    wrap(type(db._threads_suspended_single_notification), "send_suspend_notification", _report_once)


def _current_frames() -> dict[int, FrameType]:
    """Stands in for the function of `sys`, whose result pydevd keeps in a cycle with every thread's frames."""
    own = program_frame()
    return {**other_threads(), **({get_ident(): own} if own else {})}


def _ends_of(original: Any, code: CodeType) -> list[Any]:
    """Adds the lines on which a coroutine leaves the stack only by an exception. Before 3.12, pydevd misses those."""
    starts, line, suspending = dict(findlinestarts(code)), 0, set()
    for instruction in get_instructions(code):
        line = starts.get(instruction.offset, line)
        suspending |= {line} if instruction.opname.startswith("YIELD") else set()
    return [*original(code), *(SimpleNamespace(return_line=it) for it in set(starts.values()) - suspending)]


def _suspend(original: Any, db: Any, thread: Any, reason: int, *arguments: Any, **named: Any) -> None:
    if any(reason == getattr(module("pydevd_comm_constants"), name) for name in _STEPS):
        _postponed[get_ident()] = lambda: original(db, thread, reason, *arguments, **named)
    else:
        original(db, thread, reason, *arguments, **named)


def _wait(original: Any, db: Any, thread: Any, frame: FrameType, event: str, *arguments: Any, **named: Any) -> None:
    if end_step := _postponed.pop(get_ident(), None):
        if _is_within_step(frame, event):
            return
        end_step()
    _origins[get_ident()] = id(frame), frame.f_lineno
    _waiting[get_ident()] = thread
    collector.hold()
    try:
        original(db, thread, frame, event, *arguments, **named)
    finally:
        _waiting.pop(get_ident(), None)
        passed_lines.discard(get_ident())
        for caller in callers(frame):
            drop_locals_copy(caller)
        if not _waiting:
            collector.release()


def _is_within_step(frame: FrameType, event: str) -> bool:
    """Says whether a step has only come to the next element of a comprehension."""
    address, line = _origins.get(get_ident(), (0, 0))
    if id(frame) != address:
        return frame.f_code.co_name in COMPREHENSIONS
    with contextlib.suppress(*NOT_PYTHON):
        if event == "line" and frame.f_lineno == line:
            return frame.f_lasti not in outline_of(file_of(frame.f_code)).starts(frame.f_code, line)
    return False


def _report_once(original: Any, notifier: Any, thread_id: str, thread: Any, reason: int) -> None:
    """Keeps a thread from reporting a hit that the server has already found by `threads_before_lines`."""
    if reason == module("pydevd_comm_constants").CMD_THREAD_SUSPEND or claim_own_suspension():
        original(notifier, thread_id, thread, reason)
