"""Opens the recording of a session: a run for each of its processes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from dea.api import DeaError
from dea.recording.copies.flow import Flow
from dea.recording.copies.following import MAX_EFFORT, Effort
from dea.recording.files.calls import Call
from dea.recording.files.events import Events, Positions, Segments
from dea.recording.files.moments import Moments
from dea.recording.files.units import Scope, UnitFile
from dea.recording.slicing.branches import Branches
from dea.wire.reply import Entries, Lazy

_DROPPED = "The oldest part of the recording is dropped, and calls count from there. DEA_MAX_RECORDING keeps more"
_STOPPED = "The recording ends early: its disk is full"


class Run:
    """One process, as far as it had come when it was read."""

    def __init__(self, segments: Segments, read: Callable[[str], UnitFile]) -> None:
        self.folder, self.size = segments.folder, dict(segments.counts)
        self.events = Events(segments.with_ancestors(), read)

    @cached_property
    def flow(self) -> Flow:
        return Flow(Moments(self.events))

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.flow)

    def begin_question(self) -> None:
        """Gives it the whole of its effort. What was found after the last one's had run out is forgotten."""
        if flow := vars(self).get("flow"):
            if flow.effort.left <= MAX_EFFORT // 2:
                self.flow = Flow(flow.moments)
                vars(self).pop("branches", None)
            self.flow.effort = Effort()

    def functions(self) -> Iterator[Scope]:
        return (scope for unit in self.events.units for scope in unit.scopes if scope.has_calls)

    def calls_of(self, scope: Scope) -> Positions:
        """Gives the numbers of a function's calls, without those that were a parent's before a fork."""
        numbers = self.flow.calls.of(scope)
        return numbers[numbers >= self.events.first_own]


class Recording:
    def __init__(self, folder: Path, name_file: Callable[[str], str]) -> None:
        """`name_file` says how a reply spells a path."""
        self._folder, self.name_file = folder, name_file
        self._read = cache(lambda digest: UnitFile(folder / f"{digest}.unit"))
        self.runs: list[Run] = []
        """In the order in which they began."""
        self._opened: WeakSet[Run] = WeakSet()
        self._is_closed = False
        self._names: dict[tuple[str, str], str] = {}
        self._calls: dict[tuple[str, str], list[tuple[Run, Positions]]] = {}

    def refresh(self) -> None:
        """Reads what has been recorded since the last time."""
        known, runs = {it.folder: it for it in self.runs}, []
        for folder in sorted(it.parent for it in self._folder.glob("*/index") if it.stat().st_size):
            segments, run = Segments(folder), known.pop(folder, None)
            if not run or run.size != segments.counts:
                run = None  # its memory is free before the new one is read
                run, self._names, self._calls = Run(segments, self._read), {}, {}
            run.begin_question()
            runs.append(run)
        self.runs = runs
        self._opened.update(runs)

    def listed(self, items: Sequence[Any], worded: Callable[[Any], str]) -> Entries:
        """Makes entries that are each worded when a page first needs them."""

        def make(item: Any) -> str:
            if self._is_closed:
                raise DeaError("stale", "That recording has gone with its session", "Record the run again")
            return worded(item)

        return Entries(Lazy(items, make))

    def close(self) -> None:
        """Frees the arrays, which a cursor would otherwise keep."""
        self._is_closed = True
        for run in self._opened:
            for part in (run.flow.calls, run.flow) if "flow" in vars(run) else ():
                vars(part).clear()
            vars(run.events).clear()

    def warnings(self) -> list[str]:
        events = [it.events for it in self.runs]
        return [_DROPPED] * any(it.dropped for it in events) + [_STOPPED] * any(it.stopped for it in events)

    def functions(self) -> dict[tuple[str, str], str]:
        """Names each function that was called, as briefly as tells it from the others."""
        if not self._names:
            called = {
                (it.unit.path, it.name) for run in self.runs for it in run.functions() if run.events.total(it.enter)
            }
            short, full = Counter(name.rpartition(".")[2] for _, name in called), Counter(name for _, name in called)
            for path, name in called:
                last = name.rpartition(".")[2]
                is_clear = short[last] == 1 and not last.startswith("__")
                self._names[path, name] = (
                    last if is_clear else name if full[name] == 1 else f"{self.name_file(path)}:{name}"
                )
        return self._names

    def calls(self, function: tuple[str, str]) -> list[tuple[Run, Positions]]:
        """Gives the calls of a function in each process. They are counted through all of them."""
        if function not in self._calls:
            found = self._calls[function] = []
            for run in self.runs:
                units = (it for it in run.events.units if it.path == function[0])
                numbers = [
                    run.calls_of(it) for unit in units for it in unit.scopes if it.name == function[1] and it.has_calls
                ]
                found += [(run, np.sort(np.concatenate(numbers)))] if numbers else []
        return self._calls[function]

    def label(self, run: Run, call: Call) -> str:
        """Spells a call as `FUNCTION#N`."""
        if not (call.scope and call.scope.has_calls):
            return ""
        function, before = (call.scope.unit.path, call.scope.name), 0
        name = self.functions().get(function, call.scope.name)
        for other, numbers in self.calls(function):
            is_inherited = call.number < run.events.first_own and other.events.first_own <= call.number
            index = int(numbers.searchsorted(call.number))
            if (other is run or is_inherited) and index < len(numbers) and numbers[index] == call.number:
                return f"{name}#{before + index + 1}"
            before += len(numbers)
        return name
