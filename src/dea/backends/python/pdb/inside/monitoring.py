"""Supplies events on Python 3.12 and later, through `sys.monitoring`. Code with no breakpoint runs at full speed."""

from __future__ import annotations

import contextlib
import sys
from _thread import get_ident
from types import CodeType, FrameType
from typing import Any, Callable

from ...inside.scopes import LEAVES_COPY, drop_locals_copy
from ...inside.shapes import all_atoms
from .breakpoints import Breakpoint, Tested
from .recursion import require_room, with_headroom
from .tracer import Tracer
from .watches import WatchBreakpoint

monitoring: Any = getattr(sys, "monitoring", None)
DISABLE = getattr(monitoring, "DISABLE", None)

TOOL_IDS = (4, 3, 0)
"""The unassigned ones first: a debugger that the program starts itself would want 0."""


class Monitoring:
    """Gives the tracer its events, and turns off those that it has no use for."""

    lost = False

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._tool = next(tool for tool in TOOL_IDS if monitoring.get_tool(tool) is None)
        self._active = False
        monitoring.use_tool_id(self._tool, "dea")

    def start(self) -> None:
        tracer, events = self._tracer, monitoring.events
        self._on(events.PY_START, lambda frame, *_: tracer.on_call(frame, fresh=True))
        self._on(events.PY_RESUME, lambda frame, *_: tracer.on_call(frame, fresh=False))
        monitoring.register_callback(self._tool, events.LINE, self._line_callback())
        self._on(events.JUMP, self._on_jump)
        self._on(events.PY_RETURN, lambda frame, _, value: tracer.on_return(frame, value, suspending=False))
        self._on(events.PY_YIELD, lambda frame, _, value: tracer.on_return(frame, value, suspending=True))
        self._on_exception(events.PY_THROW, lambda frame, _: tracer.on_call(frame, fresh=False))
        self._on_exception(events.RAISE, lambda frame, it: tracer.on_raise(frame, it, it.__traceback__))
        self._on_exception(events.PY_UNWIND, lambda frame, it: tracer.on_unwind(frame, it, it.__traceback__))
        self._active = True
        self.refresh()

    def admit(self, point: Breakpoint | None) -> None:
        """Any breakpoint will do, since events are turned off place by place."""

    def trace_lines(self, frame: FrameType) -> None:
        events = monitoring.events
        wanted = events.LINE | events.JUMP | events.PY_RETURN | events.PY_YIELD
        with contextlib.suppress(ValueError):  # dea has left while this thread was in an event
            monitoring.set_local_events(self._tool, frame.f_code, wanted)

    def refresh(self) -> None:
        if self._active:
            events = monitoring.events
            raises = events.RAISE if self._tracer.step or self._tracer.breakpoints.throws else 0
            monitoring.set_events(
                self._tool, events.PY_START | events.PY_RESUME | events.PY_THROW | events.PY_UNWIND | raises
            )
            monitoring.restart_events()

    def stop(self) -> None:
        self._active = False
        monitoring.set_events(self._tool, 0)
        for bit in range(monitoring.events.PY_THROW.bit_length()):
            monitoring.register_callback(self._tool, 1 << bit, None)

    def leave(self) -> None:
        """Stops for good, and gives up the tool's id. From 3.14 that clears the events of each code object too."""
        self.stop()
        monitoring.free_tool_id(self._tool)

    def _on(self, event: int, handler: Callable[..., Any]) -> None:
        """Registers a handler, which gets the frame. If it returns false, the event is turned off at that place."""
        caller = sys._getframe

        def callback(code: CodeType, *arguments: Any) -> Any:
            try:
                return None if handler(caller(1), *arguments) else DISABLE
            except RecursionError:
                try:
                    require_room()
                    with_headroom(handler, caller(1), *arguments)
                except RecursionError:  # there is no room even for that, and the program's own error must stay as it is
                    return None
                return None

        monitoring.register_callback(self._tool, event, callback)

    def _on_exception(self, event: int, handler: Callable[[FrameType, BaseException], object]) -> None:
        """Does the same for an event that Python cannot turn off at one place, and so must pass over it quickly."""
        tracer, threads, breakpoints = self._tracer, self._tracer.threads, self._tracer.breakpoints
        infos, caller = breakpoints.infos, sys._getframe

        def callback(code: CodeType, offset: int, error: BaseException) -> None:
            info, frame = infos.get(id(code)), caller(1)
            is_busy = tracer.step or threads.held or breakpoints.needs_every_call
            if is_busy or frame.f_trace or not (info and info.quiet):
                try:
                    handler(frame, error)
                except RecursionError:
                    try:
                        require_room()
                        with_headroom(handler, frame, error)
                    except RecursionError:
                        return

        monitoring.register_callback(self._tool, event, callback)

    def _line_callback(self) -> Callable[[CodeType, int], Any]:
        tracer, threads, breakpoints, caller = (
            self._tracer,
            self._tracer.threads,
            self._tracer.breakpoints,
            sys._getframe,
        )
        infos, last_lines, is_unchanged = breakpoints.infos, tracer.last_lines.lines, WatchBreakpoint.is_unchanged

        def callback(code: CodeType, line: int) -> Any:
            """Sees to a false condition and an unchanged watch here, since those must cost as little as can be."""
            frame, tested = caller(1), None
            offset, info = frame.f_lasti, infos.get(id(code))
            if info and offset in info.tests and not (tracer.step or threads.held or breakpoints.watches):
                condition = info.tests[offset]
                try:
                    if not eval(condition.code, frame.f_globals, frame.f_locals):
                        if LEAVES_COPY and not all_atoms(frame.f_locals.values()):
                            drop_locals_copy(frame)
                        return None
                    tested = Tested(condition, True)
                except (Exception, SystemExit) as error:  # noqa: BLE001
                    tested = Tested(condition, error)
            elif breakpoints.watches and info and info.quiet and info.user and not LEAVES_COPY:
                is_busy = tracer.step or threads.held or breakpoints.until or breakpoints.recording
                if not is_busy and all(map(is_unchanged, breakpoints.watches)):
                    last_lines[get_ident()] = code, line
                    return None
            try:
                return None if tracer.on_line(frame, line, offset, tested) else DISABLE
            except RecursionError:
                with_headroom(tracer.on_line, frame, line, offset, tested)
                return None

        return callback

    def _on_jump(self, frame: FrameType, source: int, destination: int) -> bool:
        """Reports each round of a loop that is all on one line, for which Python gives no line event."""
        if destination > source:
            return False
        line = _line_at(frame.f_code, destination)
        if line != _line_at(frame.f_code, source):  # on 3.12, the frame itself is at the destination already
            return False
        info = self._tracer.breakpoints.info(frame.f_code)
        if info.rewritten and source in info.rewritten.failed:  # it only returns from a test's handler
            return False
        if line and destination in info.hits:
            return self._tracer.on_line(frame, line, destination)
        self._tracer.threads.park_if_held(frame)
        return bool(self._tracer.threads.held)


def _line_at(code: Any, offset: int) -> int | None:
    return next((line for start, end, line in code.co_lines() if start <= offset < end), None)
