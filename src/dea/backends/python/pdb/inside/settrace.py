"""Supplies events on Python 3.9 to 3.11, through `sys.settrace`."""

from __future__ import annotations

import sys
import threading
import weakref
from _thread import get_ident, start_new_thread
from dis import findlinestarts, opmap
from functools import partial
from types import FrameType, MethodType, SimpleNamespace
from typing import Any, Callable

from ...inside.files import file_of
from ...inside.isolation import real_sys
from ...inside.jobs import MAIN_THREAD, own_threads
from ...inside.retracing import Reinstaller
from ...inside.scopes import LEAVES_COPY, WRITES_BACK, RenewOnReturn, drop_locals_copy
from ...inside.shapes import all_atoms
from ...inside.stacks import callers
from .breakpoint_table import CodeInfo
from .breakpoints import Tested
from .call_state import CallState, state_of
from .idle_spawns import before_spawning
from .recursion import HEADROOM, with_headroom
from .running_threads import trace_other_threads
from .tracer import Tracer

RETURN_VALUE, YIELD_VALUE = opmap["RETURN_VALUE"], opmap["YIELD_VALUE"]
YIELD_FROM, RESUME = opmap.get("YIELD_FROM"), opmap.get("RESUME")


TraceFunction = Callable[..., Any]
_settrace, _gettrace, _threading_settrace = sys.settrace, sys.gettrace, threading.settrace
_SKIPS_HANDLERS = sys.version_info < (3, 10)
_BEFORE_FIRST_ROUND = (opmap["GET_ITER"], opmap["GET_AITER"])
_pass_on = CallState.__call__
_NO_FUNCTION: Any = SimpleNamespace(theirs=None)
"""Is given to `threading` in place of None, so that it calls `sys.settrace` in each new thread."""


class SetTrace:
    """Gives the tracer its events. A thread has room for one trace function, so the program's is called from dea's.

    Each of dea's has the attribute `theirs`: the program's function that it calls, or None.
    """

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._main: weakref.ref[TraceFunction] | None = None
        """The main thread's trace function. Only the interpreter holds it."""
        self._widened = False
        self._idle = tracer.breakpoints.recording
        """Whether nothing is traced yet. A recording makes many more calls, and needs no events until it may stop."""

    @property
    def lost(self) -> bool:
        """Whether the main thread's trace function has been dropped after a RecursionError, or replaced from C."""
        return bool(self._main and not self._main())

    def start(self) -> None:
        CallState.__call__ = self._frame_tracer()  # type: ignore[method-assign,assignment]
        self._tracer.catch_fatal()  # now as well, for when tracing has been lost by then
        vars(real_sys).update(settrace=self._install, gettrace=_their_function)
        vars(threading).update(settrace=self._install_for_new_threads)
        vars(real_sys.modules["_thread"]).update(start_new_thread=self._start_thread)
        self._install_for_new_threads(None)
        if not self._idle:
            self.trace_lines(list(callers(sys._getframe()))[-1])
            trace_other_threads(MethodType(self._marked(self._call_tracer(), None), self))
        elif not self._tracer.follows:
            before_spawning(self._on_idle_spawn)

    def _on_idle_spawn(self, arguments: object) -> None:
        if self._idle:
            self._tracer.on_spawn(arguments)

    def _wake(self) -> None:
        self._idle = False
        self._install(_their_function())
        trace_other_threads(MethodType(self._marked(self._call_tracer(), None), self))
        if get_ident() in own_threads:
            _settrace(None)

    def trace_lines(self, frame: FrameType) -> None:
        if self._idle:
            self._wake()
        state_of(frame).traced = True
        frame.f_trace_lines = True

    def refresh(self) -> None:
        if self._idle and (self._tracer.step or not self._tracer.breakpoints.is_empty):
            self._wake()

    def stop(self) -> None:
        CallState.__call__ = _pass_on  # type: ignore[method-assign]
        self._main = None
        vars(real_sys).update(settrace=_settrace, gettrace=_gettrace)
        vars(threading).update(settrace=_threading_settrace)
        _threading_settrace(None)  # type: ignore[arg-type,unused-ignore]
        _settrace(_their_function())

    def _install(self, function: TraceFunction | None) -> None:
        """Stands in for `sys.settrace`."""
        ours, theirs = self._call_tracer(), getattr(function, "theirs", function)
        if self._idle and not theirs:
            _settrace(None)
            return

        def call_both(_: object, frame: FrameType, event: str, argument: Any) -> None:
            _ = WRITES_BACK and RenewOnReturn(getattr, frame, "f_locals")
            ours(self, frame, event, argument)
            if theirs and not file_of(frame.f_code).own:
                state = frame.f_trace if isinstance(frame.f_trace, CallState) else CallState(None, traced=False)
                state.displaced = self._call_theirs(theirs, frame, event, argument)
                frame.f_trace, frame.f_trace_lines = state, True

        function = self._marked(call_both if theirs else ours, theirs)
        installed = MethodType(function, self)  # unlike the function, this is kept alive by no traceback
        if get_ident() == MAIN_THREAD:
            self._main = weakref.ref(installed, partial(self._on_dropped, theirs))
        _settrace(installed)

    @staticmethod
    def _marked(function: TraceFunction, theirs: TraceFunction | None) -> TraceFunction:
        vars(function)["theirs"] = theirs
        return function

    def _on_dropped(self, theirs: TraceFunction | None, _: object) -> None:
        """Prepares to trace again, when Python ends the tracing because a signal handler has raised in dea's code."""
        if frame := sys._getframe().f_back:
            frame.f_trace = Reinstaller(frame, partial(self._install, theirs))

    def _call_theirs(self, function: TraceFunction, frame: FrameType, event: str, argument: Any) -> Any:
        """Calls the program's trace function. One that is written in C may install or remove itself meanwhile."""
        result = function(frame, event, argument)
        if not hasattr(_gettrace(), "theirs"):
            self._install(_gettrace())
        return result

    def _install_for_new_threads(self, function: TraceFunction | None) -> None:
        """Stands in for `threading.settrace`. coverage calls that once it has set or removed its tracer from C."""
        self._install(_gettrace())
        _threading_settrace(function or _NO_FUNCTION)

    def _start_thread(self, function: Any, *arguments: Any) -> int:
        """Stands in for `_thread.start_new_thread`, whose threads get no trace function from `threading`."""

        def run(*given: Any, **named: Any) -> None:
            real_sys.settrace(None)
            function(*given, **named)

        return start_new_thread(run if callable(function) else function, *arguments)

    def _call_tracer(self) -> TraceFunction:
        tracer, threads, breakpoints = self._tracer, self._tracer.threads, self._tracer.breakpoints
        infos = breakpoints.infos

        def on_call(_: object, frame: FrameType, event: str, argument: Any) -> None:
            """Returns early for most calls: every call in the program pays for the first four lines."""
            info = infos.get(id(frame.f_code))
            if WRITES_BACK and (not info or info.shares):
                _ = RenewOnReturn(getattr, frame, "f_locals")
            if info and info.quiet and not (tracer.step or threads.held or breakpoints.needs_every_call):
                return
            try:
                self._on_call(frame)
            except RecursionError:
                if not self._widened:  # for good: a few calls further down, there would be no room to make room
                    self._widened = True
                    sys.setrecursionlimit(sys.getrecursionlimit() + HEADROOM)
                with_headroom(self._on_call, frame)

        return on_call

    def _on_call(self, frame: FrameType) -> None:
        code, offset = frame.f_code.co_code, frame.f_lasti
        self._tracer.on_call(frame, fresh=offset < 0 or (code[offset], code[offset + 1]) == (RESUME, 0))
        if isinstance(frame.f_trace, CallState):
            frame.f_trace.raised_at = -1
        elif frame.f_back is None:  # the outermost frame: an exception that leaves it is fatal
            self.trace_lines(frame)

    def _frame_tracer(self) -> Callable[[CallState, FrameType, str, Any], None]:  # noqa: C901 - calls cost time
        tracer, threads, breakpoints = self._tracer, self._tracer.threads, self._tracer.breakpoints
        infos = breakpoints.infos

        def on_event(state: CallState, frame: FrameType, event: str, argument: Any) -> None:
            """Tests a line's only condition here, since a false one must cost as little as can be."""
            info, tested = infos.get(id(frame.f_code)), None
            if WRITES_BACK and (not info or info.shares):
                _ = RenewOnReturn(getattr, frame, "f_locals")
            if state.displaced and _their_function():
                state.displaced = self._call_theirs(state.displaced, frame, event, argument) or state.displaced
            if not state.traced:
                return
            if _SKIPS_HANDLERS and info and (event := _with_handlers(state, frame, event, info)) == "opcode":
                return
            if info and event == "line" and not (tracer.step or threads.held or breakpoints.watches):
                if (offset := frame.f_lasti) in info.tests:
                    condition = info.tests[offset]
                    try:
                        if not eval(condition.code, frame.f_globals, frame.f_locals):
                            if LEAVES_COPY and (info.shares or not all_atoms(frame.f_locals.values())):
                                drop_locals_copy(frame)
                            return
                        tested = Tested(condition, True)
                    except (Exception, SystemExit) as error:  # noqa: BLE001
                        tested = Tested(condition, error)
                elif info.hits and not (offset in info.hits or info.calls or breakpoints.until):
                    return
            try:
                self._dispatch(state, frame, event, argument, tested)
            except RecursionError:
                with_headroom(self._dispatch, state, frame, event, argument, tested)

        return on_event

    def _dispatch(self, state: CallState, frame: FrameType, event: str, argument: Any, tested: Tested | None) -> None:
        tracer = self._tracer
        if event == "line" and frame.f_lineno != tracer.breakpoints.info(frame.f_code).silent_line:
            wanted = tracer.on_line(frame, frame.f_lineno, frame.f_lasti, tested)
            if not (wanted or tracer.breakpoints.info(frame.f_code).hits):
                frame.f_trace_lines = bool(state.displaced)
        elif event == "exception":
            _, error, traceback = argument
            if not isinstance(error, (StopIteration, StopAsyncIteration)):
                state.raised_at = frame.f_lasti
                state.raised = (error, traceback) if tracer.breakpoints.escapes or state.calls else None
            tracer.on_raise(frame, error, traceback)
        elif event == "return":
            # The event is the same for a return, a yield and an exception. The instruction tells them apart.
            code, offset = frame.f_code.co_code, frame.f_lasti
            if code[offset] == RETURN_VALUE:
                state.raised = None
                tracer.on_return(frame, argument, suspending=False)
            elif offset != state.raised_at and (
                code[offset] == YIELD_VALUE or YIELD_FROM in list(code[offset + 2 : offset + 3])
            ):
                tracer.on_return(frame, argument, suspending=True)
            else:
                raised, state.raised = state.raised, None
                tracer.on_unwind(frame, *(raised or (None, None)))


def _with_handlers(state: CallState, frame: FrameType, event: str, info: CodeInfo) -> str:
    """Makes the line event that Python 3.9 may leave out, when an exception comes to a `finally` of one statement."""
    if event == "line":
        state.line_at = frame.f_lasti
    elif event == "exception" and not state.displaced and info.hits.keys() - dict(findlinestarts(frame.f_code)):
        frame.f_trace_opcodes = True
    elif event == "opcode":
        reported, state.line_at = state.line_at, -1
        if frame.f_lasti in info.hits and frame.f_lasti != reported:
            return event if frame.f_code.co_code[frame.f_lasti - 2] in _BEFORE_FIRST_ROUND else "line"
    return event


def _their_function() -> Any:
    """Stands in for `sys.gettrace`."""
    return getattr(_gettrace(), "theirs", _gettrace())
