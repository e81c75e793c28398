"""Implements the operations that the server can ask of the agent."""

from __future__ import annotations

import ast
from functools import partial
from types import CodeType, FrameType
from typing import Any

from .....portable.values import Growth, Observation, Variable
from ....messages import BindingInfo, FrameInfo, RefusalError, ThreadInfo
from ...inside import evaluation, plain_reads, program
from ...inside.files import file_named
from ...inside.heap.census import Census
from ...inside.inspector import Inspector
from ...inside.isolation import real_sys
from ...inside.jobs import MAIN_THREAD, Job, OverdueError, run_within
from ...inside.scopes import variables_of
from ...inside.stacks import StackEntry, all_frames, callers
from ...inside.task_table import TaskTable
from ...inside.templates import template_variables
from ...messages import AwaitersInfo, WaitsInfo
from ..messages import BreakpointSettings, InterpreterInfo, Operations, ReloadInfo, Settings, StepKind
from . import entering
from .breakpoints import (
    Breakpoint,
    EscapeBreakpoint,
    FunctionBreakpoint,
    LineBreakpoint,
    OutputBreakpoint,
    ThrowBreakpoint,
    WithinBreakpoint,
)
from .call_state import state_of
from .interpreter import describe_interpreter
from .notebook.cells import Change, Notebook
from .places import activation_of, place_of_frame
from .reloading import reloader
from .steps import Step
from .threads import Stack
from .tracer import Tracer
from .watches import WatchBreakpoint

WATCH_DEADLINE = 5


class AgentOperations(Inspector, Operations):
    def __init__(self, tracer: Tracer, settings: Settings) -> None:
        super().__init__()
        self._tracer = tracer
        self._threads = tracer.threads
        self._breakpoints = tracer.breakpoints
        self._settings = settings
        self._tasks = TaskTable(self._threads.new_number, self._threads.number)
        self._census = Census()
        self._first_step = Step("entry", None, MAIN_THREAD) if settings["stop_on_entry"] else None
        self._main: str | None = None
        """The file that will be `__main__`."""

    def check_program(self) -> InterpreterInfo | None:
        if (path := self._settings["program"]) and path.endswith(".ipynb"):
            self._prepare_notebook(path)
            return describe_interpreter()
        self._main = program.check(self._settings["program"], self._settings["module"])
        if self._main:
            file = file_named(self._main)
            file.user = file.user or self._settings["stop_on_entry"]
            file.keep_source()
            self._breakpoints.load(file)
        return describe_interpreter()

    def break_at_line(self, settings: BreakpointSettings, file: str, line: int) -> BindingInfo:
        return self._add(LineBreakpoint(settings, file, line))

    def break_at_function(self, settings: BreakpointSettings, name: str) -> BindingInfo:
        return self._add(FunctionBreakpoint(settings, name))

    def break_at_throw(self, settings: BreakpointSettings, type: str | None) -> BindingInfo:
        return self._add(ThrowBreakpoint(settings, type))

    def break_at_escape(self, settings: BreakpointSettings) -> BindingInfo:
        return self._add(EscapeBreakpoint(settings))

    def break_at_output(self, settings: BreakpointSettings, pattern: str) -> BindingInfo:
        return self._add(OutputBreakpoint(settings, pattern))

    def break_within_call(self, settings: BreakpointSettings) -> BindingInfo:
        return self._add(WithinBreakpoint(settings, self._shown_frame(settings), self._breakpoints.announce))

    def break_at_change(self, settings: BreakpointSettings, expression: str) -> BindingInfo:
        watch = WatchBreakpoint(settings, expression, self._shown_frame(settings), self._main)
        try:
            run_within(WATCH_DEADLINE, watch.check)
        except OverdueError:
            raise RefusalError("timeout", "The watched expression takes too long", "Watch a plain value") from None
        if watch.partial:
            self._tracer.notify(f"The watch sees only part of {expression}: it is too large or opaque")
        self._tracer.last_lines.reset()
        for ident, top in self._threads.top_frames().items():
            parked = self._threads.parked.get(ident)
            if frame := next(filter(self._tracer.is_user, callers(parked.frame if parked else top)), None):
                self._tracer.last_lines.note(frame, ident)
        return self._add(watch)

    def remove_breakpoint(self, id: int) -> None:
        self._breakpoints.remove(id)

    def function_names(self) -> list[str]:
        return self._breakpoints.function_names()

    def hit_counts(self) -> dict[int, int]:
        return self._breakpoints.hit_counts()

    def heap(self) -> list[Growth]:
        frames = all_frames()
        self._threads.examined.update(frames)
        return self._census.look(frames, own=[self, self._tracer, self._threads, self._breakpoints.infos])

    def resume(self) -> None:
        self._resume(self._first_step)

    def step(self, kind: StepKind, thread: int, index: int) -> None:
        ident, entry = self._ident(thread), self._entry(thread, index)
        if entry.live:
            self._resume(Step(kind, entry.frame, ident, anywhere=not self._tracer.is_user(entry.frame)))
            return
        # The frame has ended, so the step ends wherever the user's code next runs. For `out`, that is
        # not in the next call of a callback.
        outer = self._threads.stack(ident).slice(index, 1 << 20) if kind == "out" else []
        waiting = (it.frame for it in outer if it.live and self._tracer.is_user(it.frame))
        self._resume(Step("over", next(waiting, None), ident))

    def enter(self, expression: str, thread: int, index: int) -> None:
        (tree, awaits), frame = entering.parse(expression), self._examine(thread, index)
        work = partial(evaluation.run, tree, frame, self._threads.exception, state_of(frame).scratch)
        self._handles.release()
        entering.enter(self._tracer, self._runner(thread), self._tasks.in_context(thread, work), awaits=awaits)

    def proceed(self) -> None:
        self._resume(self._tracer.step)

    def pause(self) -> None:
        self._tracer.pause()

    def threads(self) -> list[ThreadInfo]:
        return self._threads.describe()

    def frames(self, thread: int, start: int, count: int) -> list[FrameInfo]:
        described = []
        for frame, line, _ in self._stack(thread).slice(start, count):
            described.append(FrameInfo(*place_of_frame(self._breakpoints, frame, line), activation_of(frame)))
        return described

    def check_reload(self, file: str | None) -> None:
        reloader.plans_for(self._tracer, file)

    def reload(self, file: str | None, lines: list[tuple[int, int]]) -> ReloadInfo:
        return reloader.reload(self._tracer, file, dict(lines), self.deadline)

    def waits(self) -> WaitsInfo:
        return self._tasks.describe(self._threads.top_frames())

    def awaiters(self, thread: int) -> AwaitersInfo:
        return self._tasks.awaiters(thread, (it.frame for it in self._stack(thread)))

    def observe(self, thread: int, index: int, base: int | None, keep: list[int]) -> Observation:
        return self._observe(self._variables(thread, index, "locals"), base, keep)

    def variables(self, thread: int, index: int, scope: str) -> list[Variable]:
        return self._list(self._variables(thread, index, scope))

    def evaluate(self, thread: int, index: int, expression: str, whole: bool) -> Variable:
        tree = evaluation.parse(expression) if whole else evaluation.reading(expression)
        return self._run(tree, evaluation.as_path(expression), thread, index, whole)

    def only_reads(self, thread: int, index: int, expression: str) -> bool:
        frame = self._examine(thread, index)
        return plain_reads.only_reads(expression, frame, state_of(frame).scratch)

    def assign(self, thread: int, index: int, path: str, expression: str) -> Variable:
        return self._run(evaluation.assignment(path, expression), path, thread, index, whole=True)

    def _prepare_notebook(self, path: str) -> None:
        notebook = Notebook(path)
        for cell in notebook.cells:
            self._breakpoints.load(cell)
        real_sys._dea_run_notebook = partial(notebook.run, self._tracer.on_fatal, self._recompile)

    def _recompile(self, plain: CodeType, source: bytes, change: Change, variant: str) -> CodeType:
        recording = self._tracer.recording
        return recording.code_for(plain, source, change, variant) if recording else plain

    def _variables(self, thread: int, index: int, scope: str) -> dict[str, Any]:
        frame = self._examine(thread, index)
        in_template = template_variables(frame) if scope == "locals" else None
        return variables_of(frame, scope) if in_template is None else in_template

    def _add(self, point: Breakpoint) -> BindingInfo:
        binding = self._breakpoints.add(point)
        self._tracer.engine.admit(point)
        self._tracer.update_running_calls()
        return binding

    def _resume(self, step: Step | None) -> None:
        self._first_step = None
        self._handles.release()
        self._tracer.resume(step)

    def _run(self, tree: ast.Module, path: str, thread: int, index: int, whole: bool) -> Variable:
        frame = self._examine(thread, index)

        def work() -> Variable:
            for watch in self._breakpoints.watches:
                watch.check()
            try:
                value = evaluation.run(tree, frame, self._threads.exception, state_of(frame).scratch)
            finally:
                for watch in self._breakpoints.watches:
                    watch.reset()
            return self._show(path, value, whole)

        job = Job(self._tasks.in_context(thread, work), self.deadline)
        self._threads.submit(self._runner(thread), job)
        value = evaluation.result_of(job)  # one that fails may be running still
        self._threads.on_running(not self._threads.stopped)
        return value

    def _shown_frame(self, settings: BreakpointSettings) -> FrameType | None:
        entry = settings["frame"] and self._entry(*settings["frame"])
        return entry.frame if entry and entry.live else None

    def _ident(self, thread: int) -> int:
        ident = self._threads.ident(thread)
        if ident is None:
            raise RefusalError("not_found", f"No thread {thread}", "state_stack lists the threads")
        return ident

    def _runner(self, thread: int) -> int | None:
        """Gives the ident of a thread, or of the one that runs a task's loop."""
        return self._tasks.thread(thread) if thread in self._tasks else self._ident(thread)

    def _stack(self, thread: int) -> Stack:
        return Stack(self._tasks.stack(thread)) if thread in self._tasks else self._threads.stack(self._ident(thread))

    def _entry(self, thread: int, index: int) -> StackEntry:
        for entry in self._stack(thread).slice(index, 1):
            return entry
        raise RefusalError("not_found", f"No frame {index}", "state_stack lists the frames")

    def _examine(self, thread: int, index: int) -> FrameType:
        """Gives a frame whose variables are about to be read."""
        frame = self._entry(thread, index).frame
        self._threads.examined.add(frame)
        return frame
