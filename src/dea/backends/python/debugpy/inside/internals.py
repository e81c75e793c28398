"""Reads and drives pydevd, the debugger within debugpy, through its private interfaces."""

from __future__ import annotations

import dis
import os
import sys
import threading
from _queue import SimpleQueue
from collections.abc import Iterable, Iterator
from types import FrameType, TracebackType
from typing import Any, Callable, NamedTuple

from ....messages import RefusalError
from ...inside.files import File, file_of
from ...inside.stacks import callers, other_threads

RETURNED = "__pydevd_ret_val_dict"
"""The variable in which pydevd notes, during steps, the values that were returned to a frame."""
MONITORING = bool(getattr(sys.modules["_pydevd_bundle.pydevd_constants"], "PYDEVD_USE_SYS_MONITORING", False))
STATE_SUSPEND = 2
SPARE_THREADS = 4

passed_lines: set[int] = set()
"""The threads that were paused while they tested a condition, and found it false."""
task_frames: dict[int, FrameType] = {}
"""The frames of tasks that the server has been told of at this stop, by numbers that are no DAP ids."""
_idle: list[SimpleQueue[Callable[[], None]]] = []


class ExceptionStop(NamedTuple):
    """An exception at which pydevd has suspended a thread."""

    kind: str
    """`HANDLED`, `USER_UNHANDLED` or `UNHANDLED`."""
    error: BaseException
    traceback: TracebackType | None
    frame: FrameType


def module(name: str) -> Any:
    return sys.modules[f"_pydevd_bundle.{name}"]


def debugger() -> Any:
    return module("pydevd_constants").get_global_debugger()


def wrap(holder: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function with one that calls `wrapper(original, ...)`. An earlier session's wrapper is dropped."""
    current = getattr(holder, name)
    original = getattr(current, "before_dea", current)

    def replacement(*arguments: Any, **named: Any) -> Any:
        return wrapper(original, *arguments, **named)

    vars(replacement)["before_dea"] = original
    setattr(holder, name, replacement)


def announce(text: str) -> None:
    """Sends the server an `output` event."""
    if db := debugger():
        db.writer.add_command(db.cmd_factory.make_console_message(text))


def start_unseen_thread(work: Callable[[], None], arguments: tuple[()]) -> None:
    """Works in a thread that pydevd takes for its own, and so neither lists nor stops."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = _new_thread()
    inbox.put(work)


def start_spare_threads() -> None:
    """Starts threads ahead of their work, since the program may mock `threading`, or turn it over to gevent."""
    _idle.extend(_new_thread() for _ in range(SPARE_THREADS))


def _new_thread() -> SimpleQueue[Callable[[], None]]:
    """The thread never ends: under `sys.monitoring`, one that is ending passes for a new one of the program's."""

    def serve() -> None:
        while True:
            inbox.get()()
            _idle.append(inbox)

    inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
    thread = threading.Thread(target=serve, name="dea", daemon=True)
    vars(thread).update(is_pydev_daemon_thread=True, pydev_do_not_trace=True)
    thread.start()
    return inbox


def frame_of(number: int) -> FrameType:
    """Finds a frame by its DAP id. A thread that is blocked in C never suspends, so pydevd does not know its frames."""
    if number in task_frames:
        return task_frames[number]
    address, thread = address_of(number), suspended_thread(number)
    found: FrameType | None = debugger().suspended_frames_manager.find_frame(thread, address) if thread else None
    found = found or next((frame for frame in _live_frames() if id(frame) == address), None)
    if not found:
        raise RefusalError("stale", "That frame has ended: its thread was not yet stopped", "Call state_stack again")
    return found


def suspended_thread(frame: int) -> str | None:
    """Gives pydevd's id for a frame's thread, if that is suspended and so takes requests."""
    thread: str | None = debugger().suspended_frames_manager.get_thread_id_for_variable_reference(address_of(frame))
    return thread


def address_of(frame: int) -> int:
    return id(task_frames[frame]) if frame in task_frames else _schema()._translate_id_from_dap(frame)


def new_id() -> int:
    """Gives a number that no thread will get."""
    return int(_schema()._next_dap_id())


def program_threads() -> dict[int, FrameType]:
    """Gives the top frame of each thread that pydevd lists."""
    listed = (it for it in list(vars(threading)["_active"].values()) if not getattr(it, "is_pydev_daemon_thread", 0))
    tops = other_threads()
    return {it.ident: tops[it.ident] for it in listed if it.ident in tops}


def run_in(thread: str, work: Callable[[], None]) -> None:
    """Hands work to a suspended thread."""
    debugger().post_method_as_internal_command(thread, lambda _: work())


def threads_before_lines() -> list[int]:
    """Claims the suspensions at the start of a line that are yet to be reported, and gives their threads' DAP ids."""
    waits = (it for it in _waits(_live_frames()) if it["event"] == "line" and it["thread"].ident not in passed_lines)
    return [_schema()._translate_id_to_dap(wait["thread_id"]) for wait in waits if _claim(wait)]


def thread_numbers(idents: Iterable[int]) -> list[int]:
    """Gives the DAP ids of threads."""
    threads = filter(None, map(vars(threading)["_active"].get, idents))
    return [_schema()._translate_id_to_dap(module("pydevd_constants").get_thread_id(it)) for it in threads]


def program_frame() -> FrameType | None:
    """Gives the calling thread's innermost frame that is neither pydevd's nor dea's."""
    return next((it for it in callers(sys._getframe(1)) if not is_debuggers(it)), None)


def is_debuggers(frame: FrameType) -> bool:
    return "pydev" in frame.f_code.co_filename or file_of(frame.f_code).own


def claim_own_suspension() -> bool:
    """Says whether it falls to the calling thread to report that it is suspended."""
    return all(map(_claim, _waits(callers(sys._getframe()))))


def exception_in(thread: str | None) -> ExceptionStop | None:
    for wait in _waits(_live_frames()):
        if wait["thread_id"] == thread and wait["exception_type"]:
            return ExceptionStop(wait["exception_type"], wait["arg"][1], wait["arg"][2], wait["frame"])
    return None


def stop_as_uncaught(error: BaseException, traceback: TracebackType | None) -> None:
    if db := debugger():
        thread = threading.current_thread()
        info = module("pydevd_additional_thread_info").set_additional_thread_info(thread)
        info.is_tracing += 1  # else it would trace its own way to the stop
        try:
            module("pydevd_breakpoints").stop_on_unhandled_exception(db, thread, info, (type(error), error, traceback))
        finally:
            info.is_tracing -= 1


def returned_to(caller: FrameType | None) -> dict[str, Any]:
    """Gives the values that steps have seen returned to a frame, by the function's qualified name."""
    return (caller.f_locals.get(RETURNED) if caller else None) or {}


def is_unwinding(caller: FrameType) -> bool:
    """Says whether an exception is ending the call that a step has left. Before 3.12, pydevd says it returned None."""
    callee = next((it for it in _live_frames() if it.f_back is caller and "pydev" not in it.f_code.co_filename), None)
    if not callee or sys.version_info >= (3, 12):
        return False
    return not dis.opname[callee.f_code.co_code[callee.f_lasti]].startswith(("RETURN", "YIELD", "LOAD_CONST"))


def stop_on_entry() -> None:
    module("pydevd_api").PyDevdAPI().stop_on_entry()


def trace_libraries() -> None:
    module("pydevd_api").PyDevdAPI().set_use_libraries_filter(debugger(), False)


def trace_file(file: File) -> None:
    """Makes pydevd trace a file. It skips libraries, and any file with one of a few names, such as `queue.py`."""
    kinds, name = module("pydevd_dont_trace_files"), os.path.basename(file.real)
    if kinds.DONT_TRACE.get(name) == kinds.LIB_FILE:
        del kinds.DONT_TRACE[name]
        debugger().get_cache_file_type().clear()
    if not file.user:
        trace_libraries()


def _schema() -> Any:
    return module("_debug_adapter.pydevd_base_schema").BaseSchema


def _live_frames() -> Iterator[FrameType]:
    return (frame for top in other_threads().values() for frame in callers(top))


def _waits(frames: Iterable[FrameType]) -> Iterator[dict[str, Any]]:
    """Yields the variables of each call in which pydevd holds a thread."""
    calls = (frame.f_locals for frame in frames if frame.f_code.co_name == "do_wait_suspend")
    return (it for it in calls if "thread_id" in it)  # another function of that name only passes the call on


def _claim(wait: dict[str, Any]) -> bool:
    """Gives True to the first who asks. The mark is on the wait, since a thread may not wake between two stops."""
    mark = object()
    return wait.setdefault("dea: reported", mark) is mark
