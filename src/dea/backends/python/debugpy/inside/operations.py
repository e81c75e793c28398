"""Implements the operations that the server can ask of the program, and connects them to pydevd."""

from __future__ import annotations

import ast
import contextlib
import os
import pkgutil  # noqa: F401 - `runpy` imports it late, when the program's files could hide what it needs
import signal
import sys
import threading
from _thread import get_ident
from functools import partial
from types import TracebackType
from typing import Any, Callable

from .....portable.values import Delta, Observation, Variable
from ....messages import BindingInfo, Call, FrameInfo, RefusalError, Reply, answer
from ...inside import evaluation, exceptions, failed_tests, jobs, plain_reads, program
from ...inside.exception_types import ExceptionFilter, is_fault
from ...inside.expressions import Expression
from ...inside.files import File, file_named, file_of, loaded_modules
from ...inside.functions import FunctionName, why_not_loaded, why_replaced
from ...inside.inspector import Inspector
from ...inside.outline import place_of
from ...inside.scopes import drop_locals_copy, variables_of
from ...inside.snapshots import Snapshotter, preview
from ...inside.stacks import awaits_threads, callers, other_threads, place_at, unwound
from ...inside.task_table import TaskTable
from ...inside.tasks import goes_to_user, uses_asyncio
from ...messages import AwaitersInfo, WaitsInfo
from ..messages import ExceptionInfo, HitInfo, Operations, ReturnInfo
from . import hits, internals, launch, patches, shielding, suspensions

HEADROOM = 150
"""Levels of recursion for debugpy's frames, below the program's and above them."""
_PYDEVD_VARIABLES = ("__exception__", internals.RETURNED)


class ProgramOperations(Inspector, Operations):
    def __init__(self) -> None:
        super().__init__()
        self._main: list[File] = []
        """The file that will be `__main__`, if that is known."""
        self._failed: str | None = None
        self._busy: set[str] = set()
        """The suspended threads that are in an evaluation. One that is blocked may stay there past its timeout."""
        self._tasks = TaskTable(internals.new_id, lambda ident: next(iter(internals.thread_numbers([ident])), 0))
        self._task_of: dict[int, int] = {}
        """By the number of a task's frame."""

    def accept(self, call: Call) -> Callable[[], Reply]:
        """Starts a call's deadline before the next call, which may be to interrupt it, is read."""
        if call.timeout is not None:
            self.deadline = jobs.Deadline(call.timeout)
        return partial(answer, call, [self])

    def prepare_launch(self, file: str | None, module: str | None, stop_on_entry: bool) -> None:
        del os.environ["DEBUGPY_EXTRA_ARGV"]  # it holds the adapter's token
        self._main = [file_named(it) for it in [program.check(file, module)] if it]
        vars(sys.modules["debugpy.common.log"])["describe_environment"] = id  # it would import the program's files
        imported = list(sys.modules)
        program.unhide(imported[imported.index("site") + 1 :] if "site" in imported else (), file)
        launch.take_over(module)
        shielding.set_socket_aside()
        sys.setrecursionlimit(sys.getrecursionlimit() + HEADROOM)
        failed_tests.report_to(self._on_failed_test)
        if stop_on_entry:
            internals.stop_on_entry()

    def let_children_run(self) -> None:
        patches.let_children_run()

    def check_expression(self, text: str) -> None:
        Expression(text, "text")

    def find_line(self, file: str, line: int) -> BindingInfo:
        source = file_named(file)
        if not os.path.isfile(file):
            return BindingInfo(False, why=why_not_loaded(source))
        internals.trace_file(source)
        place = place_of(source, line)
        loaded = any(it.real == source.real for it in self._files())
        why = _why_unreachable(source, place.line or line) if loaded else why_not_loaded(source)
        if not (loaded or source.user):  # only the user's files are announced
            why = f"{os.path.basename(file)} was not loaded when it was set, nor hit since"
        return BindingInfo(why is None, place, why)

    def find_function(self, name: str) -> BindingInfo:
        function = FunctionName(name)
        if why := function.why_never_called():
            raise RefusalError("unsupported", why, "Break at a line that calls it")
        for file in self._files():
            if place := function.find_in(file):
                internals.trace_file(file)
                why = _why_unreachable(file, place.line or 0)
                return BindingInfo(why is None, place, why)
        hits.awaited.append(function)
        return BindingInfo(False, why=f"no function {name} was loaded when it was set, nor called since")

    def hits_at(self, frame: int) -> HitInfo:
        return hits.at(internals.frame_of(frame))

    def find_exception(self, type: str | None) -> bool:
        wanted = ExceptionFilter(type)
        return wanted.is_defined() or any(map(wanted.is_declared_in, self._main))

    def trace_libraries(self) -> None:
        internals.trace_libraries()

    def is_in(self, frame: int, name: str) -> bool:
        return FunctionName(name).matches(internals.frame_of(frame).f_code)

    def exception(self, frame: int, types: list[str | None]) -> ExceptionInfo | None:
        if not (stop := internals.exception_in(internals.suspended_thread(frame))):
            return None
        error = stop.error
        text, causes = exceptions.describe(error), "; ".join(filter(None, (self._failed, exceptions.causes(error))))
        if stop.kind == "UNHANDLED":
            return ExceptionInfo("uncaught", text, causes or None, not isinstance(error, SystemExit), [])
        if stop.kind == "USER_UNHANDLED":
            return ExceptionInfo("escaping", text, causes or None, is_fault(error) and not goes_to_user(stop.frame), [])
        # pydevd stops again in each frame that an exception passes through.
        first = next((it.frame for it in unwound(stop.traceback) if file_of(it.frame.f_code).user), None)
        caught_by = [it for it in types if ExceptionFilter(it).catches(error)]
        return ExceptionInfo("raised", text, causes or None, first is stop.frame, caught_by)

    def begin_step(self, frame: int) -> bool:
        if thread := internals.suspended_thread(frame):
            internals.returned_to(internals.frame_of(frame).f_back).clear()
        return bool(thread)

    def is_later_call(self, frame: int) -> bool:
        found = internals.frame_of(frame)
        return any(name.rpartition(".")[2] == found.f_code.co_name for name in internals.returned_to(found.f_back))

    def returned(self, frame: int, function: str) -> ReturnInfo:
        caller = internals.frame_of(frame)
        values = internals.returned_to(caller)
        found = [value for name, value in values.items() if name.rpartition(".")[2] == function]
        values.clear()
        raised = internals.is_unwinding(caller)
        return ReturnInfo(preview(found[-1]) if found and not raised else None, raised)

    def threads_before_lines(self) -> list[int]:
        return internals.threads_before_lines()

    def awaiting_threads(self) -> list[int]:
        return internals.thread_numbers(ident for ident, top in other_threads().items() if awaits_threads(top))

    def waits(self) -> WaitsInfo:
        return self._tasks.describe(internals.program_threads())

    def task_frames(self, task: int) -> list[FrameInfo]:
        described = []
        for entry in self._tasks.stack(task):
            number = -1 - len(internals.task_frames)
            internals.task_frames[number], self._task_of[number] = entry.frame, task
            described.append(FrameInfo(place_at(entry), file_of(entry.frame.f_code).user, number))
        return described

    def awaiters(self, thread: int, frames: list[int]) -> AwaitersInfo:
        if thread in self._tasks:
            return self._tasks.awaiters(thread, map(internals.frame_of, frames))
        shown = [internals.address_of(it) for it in frames] if uses_asyncio() else []
        stacks = (list(callers(top)) for top in other_threads().values() if shown)
        stack = next((it for it in stacks if not set(shown).isdisjoint(map(id, it))), [])
        depth, awaiting = self._tasks.awaiters(thread, stack)
        of_loop = set(map(id, stack[depth:]))
        return AwaitersInfo(next((index for index, it in enumerate(shown) if it in of_loop), len(shown)), awaiting)

    def observe(self, frame: int, base: int | None, keep: list[int]) -> Observation:
        return self._observe(_variables(frame, "locals"), base, keep)

    def variables(self, frame: int, scope: str) -> list[Variable]:
        return self._list(_variables(frame, scope))

    def track(self, frame: int, id: int, expression: str) -> Delta:
        found, watched = internals.frame_of(frame), Expression(expression, "watch")
        try:
            value = watched.value_in(found)
        except Exception as error:  # noqa: BLE001
            raise evaluation.failure(error, 0) from None
        return self._snapshots.track(id, expression, Snapshotter().take({"": value})[""])

    def release_handles(self) -> None:
        self._handles.release()
        self._task_of.clear()
        while internals.task_frames:
            drop_locals_copy(internals.task_frames.popitem()[1])

    def evaluate(self, frame: int, expression: str, whole: bool) -> Variable:
        tree = evaluation.parse(expression) if whole else evaluation.reading(expression)
        return self._run(tree, evaluation.as_path(expression), frame, whole)

    def only_reads(self, frame: int, expression: str) -> bool:
        return plain_reads.only_reads(expression, internals.frame_of(frame), {})

    def assign(self, frame: int, path: str, expression: str) -> Variable:
        return self._run(evaluation.assignment(path, expression), path, frame, whole=True)

    def _files(self) -> list[File]:
        """Lists the files that the program has loaded, or is about to."""
        return list(dict.fromkeys([*self._main, *(file for _, file in loaded_modules()), *list(hits.loaded)]))

    def _on_failed_test(self, name: str, error: BaseException, traceback: TracebackType | None) -> None:
        self._failed = f"{name} failed"
        internals.stop_as_uncaught(error, traceback)
        self._failed = None

    def _run(self, tree: ast.Module, path: str, number: int, whole: bool) -> Variable:
        """Evaluates in the frame's own thread if that is free, since its thread-local state and its locks are there."""
        frame, thread = internals.frame_of(number), internals.suspended_thread(number)
        stop = internals.exception_in(thread)

        def work() -> Variable:
            return self._show(path, evaluation.run(tree, frame, stop.error if stop else None, frame.f_locals), whole)

        job = jobs.Job(self._tasks.in_context(self._task_of.get(number, 0), work), self.deadline)
        if thread and thread not in self._busy:
            internals.run_in(thread, partial(self._run_here, job, thread))
        else:
            jobs.in_own_thread(job.run)
        return evaluation.result_of(job)

    def _run_here(self, job: jobs.Job[Variable], thread: str) -> None:
        self._busy.add(thread)
        with contextlib.ExitStack() as restore:
            restore.callback(self._busy.discard, thread)
            if get_ident() == jobs.MAIN_THREAD and hasattr(signal, "SIGURG"):
                theirs = signal.signal(signal.SIGURG, job.on_sigurg)
                restore.callback(signal.signal, signal.SIGURG, theirs or signal.SIG_DFL)
            job.run()


def _why_unreachable(file: File, line: int) -> str | None:
    for loaded, home in loaded_modules():
        if home.real == file.real and file.standard and getattr(loaded.__spec__, "origin", None) == "frozen":
            return f"{os.path.basename(file.real)} is frozen into Python, where only backend=pdb can stop"
    return why_replaced(file, line)


def _variables(frame: int, scope: str) -> dict[str, Any]:
    found = variables_of(internals.frame_of(frame), scope)
    return {name: value for name, value in found.items() if name not in _PYDEVD_VARIABLES}


def install(imported: set[str]) -> None:
    """Connects dea's code to pydevd. `imported` names the modules that were imported for it."""
    program.unhide(imported, None)
    vars(jobs)["start_new_thread"] = internals.start_unseen_thread
    jobs.MAIN_THREAD = threading.main_thread().ident or 0
    internals.start_spare_threads()
    hits.apply()
    suspensions.apply()
    shielding.apply()
    patches.apply(ProgramOperations().accept)
