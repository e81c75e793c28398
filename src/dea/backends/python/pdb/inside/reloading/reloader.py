"""Reloads the files that have been edited: all of them, or none."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .....messages import RefusalError
from ....inside import exceptions
from ....inside.classes import namespace_of, of_type
from ....inside.files import File, file_named, file_of, kept_files, loaded_modules, nested
from ....inside.jobs import Deadline, Job, OverdueError, in_own_thread
from ....inside.outline import compile_quietly
from ...messages import ReloadInfo
from ..tracer import Tracer
from .additions import Bindings
from .plan import RESTART, Plan
from .survey import survey

HOLD_TIME = 0.2
"""The switch interval while code is swapped, so that no other thread sees half of that."""


def plans_for(tracer: Tracer, path: str | None) -> list[Plan]:
    """Plans the reload of one file, or of each that has changed. Refuses if any cannot be applied."""
    real = path and file_named(path).real
    for file in keep_sources():
        if real in (None, file.real):
            message = f"{os.path.basename(file.path)} was edited before dea had seen the text that the program runs"
            raise RefusalError("unsupported", message, f"{RESTART}; or name another file")
    texts: dict[File, bytes] = {}
    for file in (it for it in kept_files() if real in (None, it.real)):
        with contextlib.suppress(OSError), open(file.real, "rb") as opened:
            if (text := opened.read()) != file.source():
                texts[file] = text
    loaded = survey([file.real for file in texts]) if texts else {}
    return [Plan(file, text, loaded[file.real], tracer.recording) for file, text in texts.items()]


def reload(tracer: Tracer, path: str | None, lines: dict[int, int], deadline: Deadline) -> ReloadInfo:
    """`lines` has the new line of each breakpoint in these files."""
    plans = plans_for(tracer, path)
    job = Job(lambda: _run_additions(plans), deadline)
    in_own_thread(job.run)
    try:
        job.result()
    except OverdueError:
        raise RefusalError("timeout", "An import or a definition that the edit adds does not end", RESTART) from None
    with _undisturbed():
        for plan in plans:
            plan.commit()
        bindings = tracer.breakpoints.follow_reload([plan.file for plan in plans], lines)
        tracer.engine.admit(None)
        tracer.update_running_calls()
    keep_sources()
    for plan in plans:
        plan.clear_caches()
    return ReloadInfo(
        [plan.file.path for plan in plans],
        [place for plan in plans for place in plan.functions()],
        [place for plan in plans for place in plan.under_way()],
        bindings,
        list(dict.fromkeys(note for plan in plans for note in plan.notes)),
    )


def keep_sources(started: float = 0) -> list[File]:
    """Reads the user's files that were loaded unseen. Returns those that no longer hold what the program runs.

    A file that is older than the time `started` is taken on trust.
    """
    known, differing = {it.real for it in kept_files()}, []
    for module, file in loaded_modules():
        if file.user and file.real not in known:
            with contextlib.suppress(OSError):
                if os.path.getmtime(file.real) < started or _compiles_to(file, namespace_of(module)):
                    file.keep_source()
                else:
                    differing.append(file)
    return differing


def _compiles_to(file: File, namespace: dict[str, Any]) -> bool:
    values = list(namespace.values())
    values += [it for kind in values if issubclass(type(kind), type) for it in of_type(kind, "__dict__").values()]
    running = {it.__code__ for it in values if type(it) is FunctionType and file_of(it.__code__).real == file.real}
    try:
        return not running or running <= set(nested(compile_quietly(file.source(), file.path)))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _run_additions(plans: list[Plan]) -> None:
    """A file whose import fails has another turn after the rest, since one of those may add what it imports."""
    bindings = Bindings()
    waiting = deque((plan, deque(plan.steps(bindings))) for plan in plans)
    failures = 0
    while waiting:
        plan, steps = waiting.popleft()
        try:
            while steps:
                steps[0][1]()
                steps.popleft()
                failures = 0
        except BaseException as error:
            if isinstance(error, ImportError) and (failures := failures + 1) <= len(waiting):
                waiting.append((plan, steps))
                continue
            bindings.restore()
            if isinstance(error, OverdueError):
                raise
            message = f"{os.path.basename(plan.file.path)}:{steps[0][0]} {exceptions.describe(error)}"
            raise RefusalError("build_failed", message, "No function has changed. Fix it, and reload again") from None


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Holds the GIL, and silences the warning that Python 3.13 gives when a function becomes a generator."""
    filters: Any = warnings.filters
    silence = ("ignore", None, DeprecationWarning, __name__.rpartition(".")[0] + ".plan", 0)
    interval = sys.getswitchinterval()
    filters.insert(0, silence)
    sys.setswitchinterval(HOLD_TIME)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        with contextlib.suppress(ValueError):
            filters.remove(silence)
