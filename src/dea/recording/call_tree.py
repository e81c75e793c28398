"""Answers `trace_calls` about all functions: which called which, and which took the time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dea.recording.naming import Function
from dea.recording.run import Recording, Run
from dea.wire.reply import Reply


@dataclass
class _Edge:
    """The calls of one function by another."""

    run: Run
    first: int
    count: int = 0
    events: int = 0


def tree(recording: Recording) -> Reply:
    """Each function's callees are listed once, under the first place where it stands, the busiest first."""
    edges: dict[Function | None, dict[Function, _Edge]] = defaultdict(dict)
    for run in recording.runs:
        for caller, callee, first, count, events in _edges(run):
            edge = edges[caller].setdefault(callee, _Edge(run, first))
            edge.count, edge.events = edge.count + count, edge.events + events
    listed, opened = list[tuple[Function | None, _Edge]](), set[Function | None]()
    waiting: list[tuple[Function | None, Function | None]] = [(None, None)]
    while waiting:
        caller, function = waiting.pop()
        listed += [(caller, edges[caller][function])] if function else []
        if function not in opened:
            opened.add(function)
            waiting += [(function, it) for it in sorted(edges[function], key=lambda it: edges[function][it].events)]

    def worded(entry: tuple[Function | None, _Edge]) -> str:
        caller, edge = entry
        label = recording.label(edge.run, edge.run.flow.calls.numbered(edge.first))
        return (
            label
            + f" ×{edge.count}" * (edge.count > 1)
            + (f" in {recording.functions().get(caller, caller[1])}" if caller else "")
        )

    return Reply.of(total=sum(it.count for _, it in listed), calls=recording.listed(listed, worded))


def _edges(run: Run) -> Iterator[tuple[Function | None, Function, int, int, int]]:
    calls, events = run.flow.calls, run.events
    rows = np.flatnonzero((calls.numbers == calls.starts) & (calls.starts >= events.first_own))
    callers = np.where(calls.callers[rows] >= 0, events.sites[np.maximum(calls.callers[rows], 0)], 0).astype(np.int64)
    pairs, firsts, groups = np.unique(
        callers << 32 | events.sites[calls.starts[rows]], return_index=True, return_inverse=True
    )
    counts, sizes = np.bincount(groups), np.bincount(groups, (calls.ends - calls.starts)[rows])
    for pair, first, count, size in zip(
        pairs.tolist(), calls.starts[rows][firsts].tolist(), counts.tolist(), sizes.tolist(), strict=True
    ):
        caller = _function(run, pair >> 32) if pair >> 32 else None
        yield caller, _function(run, pair & 0xFFFFFFFF), first, count, int(size)


def _function(run: Run, site: int) -> Function:
    scope = run.events.scope_of(site)
    return scope.unit.path, scope.name


def by_own_time(recording: Recording) -> Reply:
    """Each function is named by its longest call. Its own time includes that of the libraries that it calls."""
    times = Counter[Function]()
    slowest: dict[Function, tuple[float, Run, int]] = {}
    for run in recording.runs:
        calls, events = run.flow.calls, run.events
        rows = np.flatnonzero(calls.starts >= events.first_own)
        whole = (calls.nanoseconds(calls.ends[rows]) - calls.nanoseconds(calls.starts[rows])) / 1e6
        sites, callers = events.sites[calls.numbers[rows]], calls.callers[rows]
        own = np.bincount(sites, whole, events.site_count)
        own -= np.bincount(events.sites[callers[callers >= 0]], whole[callers >= 0], events.site_count)
        most = np.zeros(events.site_count)
        np.maximum.at(most, sites, whole)
        longest_rows = np.flatnonzero(whole == most[sites])
        for site, row in dict(zip(sites[longest_rows].tolist(), longest_rows.tolist(), strict=True)).items():
            function, longest = _function(run, site), (float(whole[row]), run, int(calls.numbers[rows[row]]))
            times[function] += own[site]
            slowest[function] = max(slowest.get(function, longest), longest, key=lambda it: it[0])

    def worded(function: Function) -> str:
        _, run, number = slowest[function]
        count = sum(len(it) for _, it in recording.calls(function))
        label = recording.label(run, run.flow.calls.numbered(number))
        return f"{label} {times[function]:.1f} ms" + f" in {count} calls" * (count > 1)

    return Reply.of(total=len(times), calls=recording.listed([it for it, _ in times.most_common()], worded))
