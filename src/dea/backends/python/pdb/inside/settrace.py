"""Supplies events on Python 3.9 to 3.11, through `sys.settrace`."""

from __future__ import annotations

import sys
import threading
import weakref
from _thread import RLock, get_ident, start_new_thread
from dis import findlinestarts, opmap
from functools import partial
from types import FrameType, MethodType, SimpleNamespace
from typing import Any, Callable

from ...inside.expressions import Expression
from ...inside.files import file_of
from ...inside.isolation import real_sys
from ...inside.jobs import MAIN_THREAD, own_threads
from ...inside.retracing import Reinstaller
from ...inside.scopes import LEAVES_COPY, WRITES_BACK, RenewOnReturn, drop_locals_copy
from ...inside.shapes import all_atoms
from ...inside.stacks import callers
from .breakpoint_table import CodeInfo
from .breakpoints import Breakpoint, Tested
from .call_state import FREEZES_LINES, CallState, captured_call, state_of
from .idle_spawns import before_spawning
from .recursion import HEADROOM, at_any_depth, with_headroom
from .running_threads import trace_other_threads
from .tracer import Tracer
from .trap import Trap, is_in_hook
from .traps.placing import Traps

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

    Each of dea's has the attribute `theirs`: the program's function that it calls, or None. While traps suffice, a
    thread has none, except in a step or a stop.
    """

    _traps: Traps

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._main: weakref.ref[TraceFunction] | None = None
        """The main thread's trace function. Only the interpreter holds it."""
        self._on_call_event = self._marked(self._call_tracer(), None)
        self._active = self._widened = False
        self._resting = True
        """Whether some thread may have no trace function."""
        self._setting = RLock()
        """Is held to set a trace function. Python refuses one while another thread is in an audit hook for the last."""

    @property
    def lost(self) -> bool:
        """Whether the main thread's trace function has been dropped after a RecursionError, or replaced from C."""
        return bool(self._main and not self._main()) and not self._traps.suffice

    def start(self) -> None:
        self._traps = Traps(self._tracer, self._on_trap, self._on_end, self._trace_for_good)
        self._active = self._resting = True
        self._tracer.threads.on_running = self._traps.watch
        CallState.__call__ = self._frame_tracer()  # type: ignore[method-assign,assignment]
        self._tracer.catch_fatal()  # now as well, for when tracing has been lost by then
        vars(real_sys).update(settrace=self._install, gettrace=_their_function)
        vars(threading).update(settrace=self._install_for_new_threads)
        vars(real_sys.modules["_thread"]).update(start_new_thread=self._start_thread)
        self._install_for_new_threads(None)
        if not self._traps.suffice:
            self._trace_for_good()
        elif not self._tracer.follows:
            before_spawning(lambda arguments: None if _gettrace() else self._tracer.on_spawn(arguments))

    def admit(self, point: Breakpoint | None) -> None:
        self._traps.admit(point)

    def trace_lines(self, frame: FrameType) -> None:
        if self._needs_events():
            self._wake()
            state_of(frame).traced = True
            frame.f_trace_lines = True

    def refresh(self) -> None:
        if FREEZES_LINES and self._tracer.threads.stopped and self._traps.begun:
            self._traps.give_up()
        if self._needs_events():
            self._wake()

    def stop(self) -> None:
        CallState.__call__ = _pass_on  # type: ignore[method-assign]
        self._main, self._active, self._setting = None, False, RLock()  # after a fork, another thread may have had it
        self._traps.close()
        vars(real_sys).update(settrace=_settrace, gettrace=_gettrace)
        vars(threading).update(settrace=_threading_settrace)
        _threading_settrace(None)  # type: ignore[arg-type,unused-ignore]
        _settrace(_their_function())

    def _needs_events(self) -> bool:
        tracer, threads = self._tracer, self._tracer.threads
        if not self._traps.suffice or tracer.step or tracer.breakpoints.until:
            return self._active
        return bool(threads.held and threads.held.difference(threads.parked, [threads.leader]))

    def _wake(self) -> None:
        """Gives every thread a trace function."""
        if self._resting:
            with self._setting:
                self._resting = False
                self._set(self._function_for(_their_function(), get_ident() == MAIN_THREAD))
                trace_other_threads(partial(self._function_for, None))
                if get_ident() in own_threads:
                    _settrace(None)

    def _rest(self) -> None:
        """Takes the calling thread's trace function away, if nothing needs it."""
        if not (self._needs_events() or self._tracer.threads.held):
            self._set(None)

    def _set(self, function: TraceFunction | None) -> None:
        with self._setting:
            if not function:
                self._resting, self._main = True, None if get_ident() == MAIN_THREAD else self._main
            _settrace(function)
        if not function and self._needs_events():  # another thread has just changed that
            self._wake()

    def _trace_for_good(self) -> None:
        self._tracer.update_running_calls()
        for top in (*self._tracer.threads.top_frames().values(), sys._getframe()):
            self.trace_lines(list(callers(top))[-1])  # an exception that leaves it is fatal

    def _install(self, function: TraceFunction | None) -> None:
        """Stands in for `sys.settrace`."""
        theirs = getattr(function, "theirs", function)
        if theirs and self._traps.suffice:
            self._set(None)  # theirs must not see that work
            self._traps.give_up()
        is_needed = theirs or self._needs_events()
        self._set(self._function_for(theirs, get_ident() == MAIN_THREAD) if is_needed else None)

    def _function_for(self, theirs: TraceFunction | None, is_main_thread: bool) -> TraceFunction:
        ours = self._on_call_event

        def call_both(_: object, frame: FrameType, event: str, argument: Any) -> None:
            _ = WRITES_BACK and RenewOnReturn(getattr, frame, "f_locals")
            ours(self, frame, event, argument)
            if theirs and not file_of(frame.f_code).own:
                state = frame.f_trace if isinstance(frame.f_trace, CallState) else CallState(None, traced=False)
                state.displaced = self._call_theirs(theirs, frame, event, argument)
                frame.f_trace, frame.f_trace_lines = state, True

        function = self._marked(call_both, theirs) if theirs else ours
        installed = MethodType(function, self)  # unlike the function, this is kept alive by no traceback
        if is_main_thread:
            self._main = weakref.ref(installed, partial(self._on_dropped, theirs))
        return installed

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
        if get_ident() in self._tracer.in_event:
            return
        code, offset = frame.f_code.co_code, frame.f_lasti
        self._tracer.on_call(frame, fresh=offset < 0 or (code[offset], code[offset + 1]) == (RESUME, 0))
        if isinstance(frame.f_trace, CallState):
            frame.f_trace.raised_at = -1
        elif frame.f_back is None:  # the outermost frame: an exception that leaves it is fatal
            self.trace_lines(frame)
        if self._traps.suffice:
            if frame.f_code.co_name == "<module>":  # it may have begun just as a stop turned the audit hook off
                self._traps.on_exec(frame.f_code)
            self._rest()

    def _on_trap(self, frame: FrameType, trap: Trap, outcome: bool | BaseException | None) -> None:
        tracer, ident = self._tracer, get_ident()
        if isinstance(outcome, BaseException) and not isinstance(outcome, (Exception, SystemExit)):
            raise outcome
        if not self._active or ident in tracer.in_event:
            return
        try:
            tracer.in_event.add(ident)
            info = at_any_depth(tracer.breakpoints.info, frame.f_code)
            tested = Tested(trap.condition, outcome) if trap.condition and outcome is not None else None
            if not (tested or tracer.threads.held) and trap.offset in info.tests:
                tested = _test(info.tests[trap.offset], frame)
            if not tested or tested.outcome is not False:
                at_any_depth(tracer.on_trap, frame, trap, tested)
            if info.shares or not all_atoms(frame.f_locals.values()):
                drop_locals_copy(frame, in_trap=True)
        finally:
            tracer.in_event.discard(ident)

    def _on_end(self, raised: bool, outcome: Any) -> None:
        """Comes as a call ends whose function has a capture. The return event, if any, then finds that done."""
        if is_in_hook():
            return
        tracer, ident, frame = self._tracer, get_ident(), sys._getframe(1)
        if self._active and ident not in tracer.in_event and captured_call(frame):
            try:
                tracer.in_event.add(ident)
                at_any_depth(tracer.end_capture, frame, outcome, raised)
            finally:
                tracer.in_event.discard(ident)

    def _frame_tracer(self) -> Callable[[CallState, FrameType, str, Any], None]:
        tracer, threads, breakpoints = self._tracer, self._tracer.threads, self._tracer.breakpoints
        infos, trapped, in_event = breakpoints.infos, breakpoints.trapped, tracer.in_event

        def on_event(state: CallState, frame: FrameType, event: str, argument: Any) -> None:
            """Tests a line's only condition here, since a false one must cost as little as can be."""
            info, tested = infos.get(code := id(frame.f_code)), None
            if WRITES_BACK and (not info or info.shares):
                _ = RenewOnReturn(getattr, frame, "f_locals")
            if state.displaced and _their_function():
                state.displaced = self._call_theirs(state.displaced, frame, event, argument) or state.displaced
            if not state.traced or (ident := get_ident()) in in_event:
                return
            if _SKIPS_HANDLERS and info and (event := _with_handlers(state, frame, event, info)) == "opcode":
                return
            if code in trapped and event == "line" and frame.f_lasti in trapped[code].traps:
                trapped[code].traps[frame.f_lasti].traced.add(id(frame))
            is_busy = tracer.step or threads.held or breakpoints.watches or breakpoints.until or self._traps.suffice
            plain = info if event == "line" and not is_busy else None
            if plain and plain.hits and not (frame.f_lasti in plain.hits or plain.calls):
                return
            try:
                in_event.add(ident)
                if plain and frame.f_lasti in plain.tests:
                    tested = _test(plain.tests[frame.f_lasti], frame)
                    if tested.outcome is False:
                        if LEAVES_COPY and (plain.shares or not all_atoms(frame.f_locals.values())):
                            drop_locals_copy(frame)
                        return
                self._dispatch(state, frame, event, argument, tested)
            except RecursionError:
                with_headroom(self._dispatch, state, frame, event, argument, tested)
            finally:
                in_event.discard(ident)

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
        if self._traps.suffice:
            self._rest()


def _test(condition: Expression, frame: FrameType) -> Tested:
    try:
        return Tested(condition, bool(eval(condition.code, frame.f_globals, frame.f_locals)))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        return Tested(condition, error)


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
