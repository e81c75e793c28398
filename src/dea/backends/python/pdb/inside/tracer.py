"""Decides, at each event of the program, whether it stops. An engine supplies the events."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from time import sleep
from types import CodeType, FrameType, TracebackType
from typing import Any, Protocol

from .....portable.values import Value
from ....inside.channel import Channel
from ....messages import ForkedEvent, StopInfo
from ...inside import exceptions
from ...inside.evaluation import is_expression
from ...inside.exception_types import is_fault
from ...inside.files import file_of
from ...inside.isolation import real_sys
from ...inside.jobs import MAIN_THREAD, own_threads
from ...inside.scopes import LEAVES_COPY, drop_locals_copy
from ...inside.shapes import all_atoms
from ...inside.snapshots import preview
from ...inside.stacks import StackEntry, awaits_threads, callers, is_from_signal, live_stack, unwound
from ...inside.tasks import goes_to_user
from ..messages import Event, NoticeEvent, StoppedEvent
from .breakpoint_table import BreakpointTable, CodeInfo
from .breakpoints import Breakpoint, LineBreakpoint, Tested
from .call_state import captured_call
from .captures import CaptureError, CaptureSender
from .issued_warnings import was_issued
from .recorder import Recording
from .recursion import at_any_depth, with_headroom
from .steps import Step
from .symptoms import Symptoms
from .threads import Threads
from .trap import Trap
from .watches import LastLines, WatchBreakpoint

SETTLE_TIME = 0.002
"""Seconds given to other threads to reach their next line, before a stop is announced."""
PAUSE_TIME = 0.03
"""The same, for a pause."""

_NOTHING = nullcontext()
_AT_BREAKPOINT, _AT_EXCEPTION = StopInfo("breakpoint"), StopInfo("exception")
_TRANSPARENT = (
    "contextlib",
    "importlib._bootstrap",
    "importlib._bootstrap_external",
    "importlib",
    "runpy",
    "asyncio.tasks",
)
"""Modules that an exception passes through on its way from the user's code to more of it."""


class Engine(Protocol):
    """A source of events: `sys.monitoring` or `sys.settrace`."""

    @property
    def lost(self) -> bool:
        """Whether events have ceased, so that breakpoints miss."""

    def start(self) -> None: ...

    def admit(self, point: Breakpoint | None) -> None:
        """Is told of each new breakpoint; or of None, when code has been reloaded."""

    def trace_lines(self, frame: FrameType) -> None:
        """Reports this frame's lines and its end from now on."""

    def refresh(self) -> None:
        """Forgets which events were of no interest, because that has changed."""

    def stop(self) -> None: ...


class Tracer:
    """Applies the breakpoints and the step to each event, and stops the program when one is due."""

    engine: Engine

    def __init__(self, channel: Channel[Event], breakpoints: BreakpointTable, threads: Threads) -> None:
        self._channel = channel
        self.breakpoints = breakpoints
        self.threads = threads
        self.step: Step | None = None
        self.last_lines = LastLines()
        self._captures = CaptureSender(channel, breakpoints)
        self.symptoms = Symptoms(breakpoints, self._stop_if_due)
        self._entering: set[int] = set()
        """Frames that have a function breakpoint, and have not reached their first line."""
        self.in_event: set[int] = set()
        """The threads that are handling a trap or a line event. Python would let either come in the other."""
        self._last_fatal: int | None = None
        self.announced = StopInfo("entry"), MAIN_THREAD
        """The last stop, and the ident of its thread."""
        self.recording: Recording | None = None
        self.follows = False
        """Whether the program's children are debugged too."""
        self.in_test = False
        """Whether a test has started this process, which may then be meant to crash."""

    # Events. Those that return a bool say whether this place in the code is still of interest.

    def on_call(self, frame: FrameType, *, fresh: bool) -> bool:
        """Comes when a frame begins, or when a generator resumes, which is not `fresh`."""
        if self.threads.held:
            self.threads.park_if_held(frame)
        if frame.f_code.co_name == "<module>":
            self.on_import(frame.f_code)
        info = self.breakpoints.info(frame.f_code)
        if self._is_own_work(info):
            return False
        self.symptoms.printed.follow()
        if fresh and info.calls:
            self._entering.add(id(frame))
        if info.spawns:
            self.on_spawn(frame.f_locals.get("args"))
        if self._wants_lines(info):
            self.engine.trace_lines(frame)
        # Since 3.13, a line event on the line of the `def` or the `lambda` comes only after an event for the call.
        return bool(info.calls or info.spawns or info.hits_first_line or self.threads.held)

    def on_line(self, frame: FrameType, line: int, offset: int, tested: Tested | None = None) -> bool:
        info = self.breakpoints.info(frame.f_code)
        if line == info.silent_line or (info.rewritten and offset in info.rewritten.testing):
            return False
        if info.rewritten:
            tested = info.rewritten.tested(offset, line)
        if tested and isinstance(tested.outcome, BaseException) and is_from_signal(tested.outcome):
            raise tested.outcome
        if self.threads.held:
            if self._is_own_work(info):
                return False
            self.threads.park_if_held(frame)
            info = self.breakpoints.info(frame.f_code)
        if self._awaits_definitions(info):
            self.breakpoints.inlined.install(info.file, frame.f_globals)
        points: Sequence[Breakpoint] = info.hits.get(offset, ())
        if info.calls and (id(frame) in self._entering or info.is_entry_trap(offset)):
            points, info.entry = [*points, *info.calls], offset
        if (until := self.breakpoints.until) and until.frame is frame:
            points = [*points, until]
        if not self._stop_if_due(points, frame, watching=info.user, tested=tested):
            step = self.step
            if step and step.ends_at_line(frame, info):
                self._end_step(step, frame, live_stack(frame))
        self._entering.discard(id(frame))
        info = self.breakpoints.info(frame.f_code)
        points = info.hits.get(offset, ())
        if info.rewritten and tested and not tested.outcome:  # when that condition is true, the event comes elsewhere
            points = [point for point in points if point.condition is not tested.condition]
        return bool(points or (info.calls and info.entry in (None, offset))) or self._busy(info)

    def on_trap(self, frame: FrameType, trap: Trap, tested: Tested | None) -> None:
        """Comes in place of the line event at a breakpoint, in a frame that is not traced."""
        if tested and isinstance(tested.outcome, BaseException) and is_from_signal(tested.outcome):
            raise tested.outcome
        if self.threads.held:
            self.threads.park_if_held(frame)
        info = self.breakpoints.info(frame.f_code)
        self._entering.discard(id(frame))
        self._stop_if_due([*info.hits.get(trap.offset, ()), *info.calls * trap.is_entry], frame, tested=tested)

    def on_return(self, frame: FrameType, value: Any, *, suspending: bool) -> bool:
        """Comes when a frame returns, or yields, which is `suspending`."""
        if self.threads.held:
            self.threads.park_if_held(frame)
        if self.breakpoints.watches and self.is_user(frame):
            self._stop_if_due((), frame, watching=True)
            self.last_lines.note(next(filter(self.is_user, callers(frame.f_back)), frame))
        if not suspending:
            self._on_end(frame, value, None, raised=False)
        step, until = self.step, self.breakpoints.until
        if step and frame is step.frame and not (suspending and (until or step.outlasts_yield(frame))):
            caller = frame.f_back
            if caller and step.may_end_in(self.breakpoints.info(caller.f_code)):
                self._end_step(step, frame, live_stack(caller), preview(value))
            elif frame.f_code.co_name == "<module>" or (caller and is_expression(caller)):
                self._carry_on(step, None)
            else:  # a callback or a task: its last line says more than the library that called it
                stack = chain([StackEntry(frame, frame.f_lineno, live=False)], live_stack(caller))
                self._end_step(step, frame, stack, preview(value))
        info = self.breakpoints.info(frame.f_code)
        if info.loads:
            self.breakpoints.unbind_unreachable()
        return bool(any(it.capture for it in info.calls) or captured_call(frame)) or self._busy(info)

    def on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        """Comes in the frame that raises, and again in each that the exception reaches."""
        if frame.f_lasti in self.breakpoints.testing.get(id(frame.f_code), ()):
            return
        if self.step and frame is self.step.frame and is_fault(error):
            self.step.exception = error
        points = [point for point in self.breakpoints.throws if point.filter.catches(error)]
        for point in points:
            self.breakpoints.bind(point)
        if points and self.is_user(frame) and not was_issued(traceback):
            deeper = unwound(traceback.tb_next if traceback else None)
            if not any(self.is_user(entry.frame) for entry in deeper):
                self._stop_if_due(points, frame, error, chain(deeper, live_stack(frame)))

    def on_unwind(self, frame: FrameType, error: BaseException | None, traceback: TracebackType | None) -> None:
        """Comes when an exception ends a frame."""
        caller = frame.f_back
        self._on_end(frame, None, error, raised=True)
        if self.step and frame is self.step.frame:
            self._carry_on(self.step, caller)
        if caller is None:
            self.catch_fatal()
        elif self.breakpoints.escapes and error and is_fault(error) and self._escapes(frame, caller):
            stack = unwound(traceback)
            if not any(self._leaves_user_code(inner.frame, outer.frame) for inner, outer in zip(stack, stack[1:])):
                self._stop_if_due(self.breakpoints.escapes, frame, error, chain(stack, live_stack(caller)))

    def end_capture(self, frame: FrameType, outcome: Any, raised: bool) -> None:
        if state := captured_call(frame):
            with self.unrecorded():
                self._captures.send_return(state, outcome, raised=raised)

    def on_fatal(self, error: BaseException, traceback: TracebackType | None) -> None:
        is_new = id(error) != self._last_fatal and not (self.in_test or isinstance(error, SystemExit))
        if is_new and (stack := unwound(traceback)):
            self._last_fatal = id(error) if get_ident() == MAIN_THREAD else None  # hooks may be chained there
            self._stop(_AT_EXCEPTION, None, stack, error)

    def on_failed_test(self, stop: StopInfo, error: BaseException, traceback: TracebackType | None) -> None:
        if not self.in_test:
            self._stop(stop, None, unwound(traceback), error)

    def on_import(self, code: CodeType) -> None:
        (file := file_of(code)).keep_source()
        self.breakpoints.load(file)
        if self.recording and file.user:
            self.recording.check(code)
        if file.standard and "interpreters" in file.real.split(os.sep)[-2] and self.breakpoints.points:
            self.notify("Breakpoints do not hit in subinterpreters")

    def on_spawn(self, arguments: object) -> None:
        if not self.follows and "python" in preview(arguments).text.lower():
            self._channel.send(ForkedEvent())

    def on_breakpoint_call(self, frame: FrameType) -> None:
        self._stop(_AT_BREAKPOINT, frame, live_stack(frame))

    def catch_fatal(self) -> None:
        """Puts a hook in front of `sys.excepthook`. It is done at the last moment, so that none displaces it."""
        theirs = real_sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
            self.on_fatal(error, traceback)
            theirs(kind, error, traceback)

        if get_ident() == MAIN_THREAD and getattr(theirs, "__code__", None) is not hook.__code__:
            real_sys.excepthook = hook

    def notify(self, message: str) -> None:
        self._channel.send(NoticeEvent(message))

    def is_user(self, frame: FrameType) -> bool:
        return self.breakpoints.info(frame.f_code).user

    # Requests, from the agent's thread.

    def update_running_calls(self) -> None:
        """Applies a change of breakpoints, or a stop, to the calls that are already under way."""
        self.engine.refresh()
        for top in (*self.threads.top_frames().values(), None if get_ident() in own_threads else sys._getframe(1)):
            for frame in callers(top):
                if self._wants_lines(self.breakpoints.info(frame.f_code)):
                    self.engine.trace_lines(frame)

    def resume(self, step: Step | None) -> None:
        self.step = step
        if step and step.frame is None:
            self.update_running_calls()
        elif step and step.frame:
            self.engine.trace_lines(step.frame)
        self.engine.refresh()
        self.threads.release()

    def pause(self) -> None:
        """Stops the program. The step is left alone, so that it can proceed."""
        if self.threads.begin_stop():
            self.update_running_calls()
            sleep(PAUSE_TIME)
            tops = self.threads.top_frames()

            def interest(ident: int) -> tuple[bool, ...]:
                top = tops[ident]
                user = any(map(self.is_user, callers(top)))
                moved = ident not in self.threads.frozen
                return moved, user, not awaits_threads(top), ident in self.threads.parked, ident == MAIN_THREAD

            self.announce(StopInfo("pause"), max(tops, key=interest, default=MAIN_THREAD))

    # Decisions.

    def _is_own_work(self, info: CodeInfo) -> bool:
        """Says whether dea runs its code or the standard library's in a stop. Events would make that far slower."""
        is_dea_code = info.file.standard or info.file.own
        return bool(self.threads.held) and info.quiet and is_dea_code and get_ident() in own_threads

    def _wants_lines(self, info: CodeInfo) -> bool:
        if info.hits or info.calls or info.loads or self._busy(info) or self._awaits_definitions(info):
            return not info.file.own
        return info.user and self.breakpoints.needs_every_call

    def _awaits_definitions(self, info: CodeInfo) -> bool:
        """Says whether this is a module that is yet to define a function whose condition will be inlined."""
        return info.code.co_name == "<module>" and bool(self.breakpoints.inlined.waiting.get(info.file.real))

    def _busy(self, info: CodeInfo) -> bool:
        """Says whether a step, a stop or a watch needs every line of this code."""
        step = self.step
        if step and (step.may_enter(info) or (step.frame and step.frame.f_code is info.code)):
            return True
        return bool(self.threads.held or (self.breakpoints.watches and info.user)) and not info.file.own

    def _escapes(self, frame: FrameType, caller: FrameType) -> bool:
        """Says whether an exception that ends this frame leaves the user's code. The caller of a task gets none."""
        if not file_of(frame.f_code).user:
            return False
        awaited = goes_to_user(frame)
        return self._leaves_user_code(frame, caller) if awaited is None else not awaited

    def _leaves_user_code(self, frame: FrameType, caller: FrameType) -> bool:
        inner, outer = (self.breakpoints.info(it.f_code).file for it in (frame, caller))
        return inner.user and not outer.user and caller.f_globals.get("__name__") not in _TRANSPARENT

    def _carry_on(self, step: Step, caller: FrameType | None) -> None:
        """Carries a step on, from a frame that has ended without a stop."""
        usable = caller is not None and step.may_end_in(self.breakpoints.info(caller.f_code))
        step.kind, step.frame = "over", caller if usable else None
        self.update_running_calls()

    def _on_end(self, frame: FrameType, value: Any, error: BaseException | None, *, raised: bool) -> None:
        self.end_capture(frame, error if raised else value, raised)
        for watch in self.breakpoints.watches:
            if watch.owner is frame:
                self.breakpoints.remove(watch.id)
                gone = f"{watch.expression.text} is gone with its frame"
                if any(map(self.is_user, callers(frame.f_back))):
                    self._stop(
                        StopInfo("watch", breakpoints=(watch.id,), message=gone), frame, live_stack(frame.f_back)
                    )
                else:
                    self.notify(gone)

    def _stop_if_due(
        self,
        points: Sequence[Breakpoint],
        frame: FrameType,
        error: BaseException | None = None,
        stack: Iterable[StackEntry] | None = None,
        *,
        watching: bool = False,
        tested: Tested | None = None,
        message: str | None = None,
    ) -> bool:
        """Stops if any of the breakpoints is due or, with `watching`, any watch. Says whether it did."""
        watches = self.breakpoints.watches if watching else ()
        if not (points or watches) or self.threads.is_exempt() or self.breakpoints.is_testing(frame):
            return False
        stop = _AT_BREAKPOINT if error is None else _AT_EXCEPTION
        stop = stop._replace(message=message) if message else stop
        if watches:
            with self.unrecorded():
                points = [*filter(WatchBreakpoint.check, watches), *points]
        stop = self._apply_all(points, frame, stop, tested)
        if stop.reason == "condition_error":
            error, stack = None, None
        if LEAVES_COPY and (self.breakpoints.info(frame.f_code).shares or not all_atoms(frame.f_locals.values())):
            drop_locals_copy(frame)  # nothing can tell that an atom lives on
        if watches:
            self.last_lines.note(frame)
        if stop.breakpoints:
            self._stop(stop, frame, stack or _stack_at(frame, points, stop), error)
        return bool(stop.breakpoints)

    def _apply_all(
        self, points: Sequence[Breakpoint], frame: FrameType, stop: StopInfo, tested: Tested | None
    ) -> StopInfo:
        for point in points:
            try:
                with self.unrecorded():
                    stop = self._apply(point, frame, stop, tested)
            except (Exception, SystemExit) as failure:
                if isinstance(failure, RecursionError) and not failure.__context__:
                    raise  # there was no room even to begin; the engine tries again with some
                if is_from_signal(failure):
                    raise
                message = str(failure) if isinstance(failure, CaptureError) else exceptions.describe(failure)
                failure.__traceback__ = None  # it holds the engine's frame, which holds it and the program's
                return StopInfo("condition_error", breakpoints=(point.id,), message=message)
        return stop

    def _apply(self, point: Breakpoint, frame: FrameType, stop: StopInfo, tested: Tested | None) -> StopInfo:
        """Counts a hit of one breakpoint. If the hit is due, captures its values or adds it to the stop."""
        if isinstance(point, WatchBreakpoint):
            change, point.change = point.change, None
            if not (change and at_any_depth(point.stops, point.owner or frame)):
                return stop
            stop = self.last_lines.attribute(stop._replace(reason="watch", changes=(*stop.changes, change)))
        elif not at_any_depth(point.stops, frame, tested):
            return stop
        elif point.capture:
            at_any_depth(self._captures.send_row, point, frame, self.threads.number(get_ident()))
            return stop
        return stop._replace(breakpoints=(*stop.breakpoints, point.id))

    def _end_step(self, step: Step, frame: FrameType, stack: Iterable[StackEntry], value: Value | None = None) -> None:
        if not self.breakpoints.is_testing(frame):
            stop = StopInfo("entry" if step.kind == "entry" else "step", returned=value)
            self._stop(stop, frame, stack, step.exception, step)

    def _stop(
        self,
        stop: StopInfo,
        frame: FrameType | None,
        stack: Iterable[StackEntry],
        error: BaseException | None = None,
        step: Step | None = None,
    ) -> None:
        """Stops the program, and returns when it is resumed."""

        def wait(stop: StopInfo) -> None:
            while not self.threads.begin_stop():  # another thread's stop comes first; this one is not lost
                self.threads.park(frame)
                if step and self.step is not step:
                    return
            self.step = None
            self.threads.show(stack, error)
            if len(self.threads.held) > 1:
                self.update_running_calls()
                sleep(SETTLE_TIME)
            if error is not None:
                message = "; ".join(filter(None, (stop.message, exceptions.causes(error))))
                stop = stop._replace(exception=exceptions.describe(error), message=message or None)
            self.threads.park(frame, lambda: self.announce(stop, get_ident()))

        if not self.threads.is_exempt():
            with self.unrecorded():
                with_headroom(wait, stop)

    def unrecorded(self) -> AbstractContextManager[None]:
        return self.recording.muted() if self.recording else _NOTHING

    def announce(self, stop: StopInfo, ident: int) -> None:
        self.announced = stop, ident
        self.threads.on_running(False)
        stop = stop._replace(thread=self.threads.number(ident), thread_count=len(self.threads.held))
        self._channel.send(StoppedEvent(stop, self.breakpoints.hit_counts()))


def _stack_at(frame: FrameType, points: Sequence[Breakpoint], stop: StopInfo) -> Iterable[StackEntry]:
    """Shows a statement that is hit at its first line, though the first of its code to run may be on a later one."""
    hit = (it for it in points if isinstance(it, LineBreakpoint) and it.id in stop.breakpoints)
    lines = [line for it in hit if (line := file_of(frame.f_code).line_then(it.line))]
    return chain([StackEntry(frame, min(lines))], live_stack(frame.f_back)) if lines else live_stack(frame)
