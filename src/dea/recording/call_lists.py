"""Answers `trace_calls`: with the tree of calls, with those of one function, or with the lines of one call."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dea.api import Value as Shown
from dea.recording.files.calls import Call
from dea.recording.files.events import Positions
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node, Statement
from dea.recording.files.values import Value
from dea.recording.naming import Function, find_call, find_function
from dea.recording.run import Recording, Run
from dea.recording.wording import OPERAND_WIDTH, RESULT_WIDTH, Wording
from dea.wire.masks import mask
from dea.wire.previews import clip
from dea.wire.reply import Entries, Lazy, Reply

OWN_COLUMNS = ("returned", "exception", "ms")
MAX_CALLEES = 3


@dataclass
class CallRow:
    """One call, as a `where` reads it."""

    run: Run
    number: int

    @cached_property
    def call(self) -> Call:
        return self.run.flow.calls.numbered(self.number, keep=False)

    @property
    def ms(self) -> float:
        began, ended = self.run.flow.calls.nanoseconds(np.array([self.call.start, self.call.end]))
        return round(float(ended - began) / 1e6, 3)

    def argument(self, parameter: Node) -> Value | None:
        position = self.call.first(parameter.site)
        return self.run.events.value(position) if position >= 0 else None

    @property
    def returned(self) -> Value | None:
        result = self.run.flow.moments.ending(self.call)
        return result and self.run.flow.value(result)

    @property
    def exception(self) -> str | None:
        raised = self.run.flow.moments.raised(self.call)
        return raised and (self.run.events.preview(raised.at) or "?")

    def cell(self, column: str) -> str | Shown | None:
        if column in ("ms", "exception"):
            return repr(found) if (found := getattr(self, column)) is not None else None
        assert self.call.scope
        parameter = next((it for it in self.call.scope.parameters if it.detail[0] == column), None)
        value = self.returned if column == "returned" else self.argument(parameter) if parameter else None
        if value is None:
            return None
        is_whole = not (value.is_cut or value.spelling.endswith("…") or (value.is_identified and not value.preview))
        number = value.data if value.family == "spelled" and value.kind.name.startswith("Decimal") else None
        return number or value.spelling if is_whole else Shown(value.spelling, cut=True)


Filter = Callable[[Sequence[str], Iterator[CallRow]], Iterator[CallRow]]
"""Takes the columns and the rows, and yields those that match."""


def of_function(recording: Recording, name: str, matching: Filter | None, *, by_time: bool) -> Reply:
    function = find_function(recording, name)
    listed = recording.calls(function)
    rows: Sequence[tuple[Run, int]] = [(run, it) for run, numbers in listed for it in numbers.tolist()]
    if by_time:
        rows = [
            rows[it] for it in np.argsort(-np.concatenate([_durations(*it) for it in listed]), kind="stable").tolist()
        ]
    if matching:
        scopes = (it for run, _ in listed for it in run.functions() if (it.unit.path, it.name) == function)
        columns = [*dict.fromkeys(it.detail[0] for scope in scopes for it in scope.parameters), *OWN_COLUMNS]
        rows = [(it.run, it.number) for it in matching(columns, (CallRow(*it) for it in rows))]
    return Reply.of(
        total=len(rows), calls=Entries(Lazy(rows, lambda it: _worded(recording, CallRow(*it), timed=by_time)))
    )


def _durations(run: Run, numbers: Positions) -> np.ndarray:
    calls = run.flow.calls
    return calls.nanoseconds(np.array([calls.end_of(it) for it in numbers.tolist()], np.intp)) - calls.nanoseconds(
        numbers
    )


def _worded(recording: Recording, row: CallRow, *, timed: bool = False) -> str:
    wording, call = Wording(recording, row.run), row.call
    assert call.scope
    values = ((it.detail[0], row.argument(it)) for it in call.scope.parameters)
    shown = ((name, it) for name, it in values if it and not (name in ("self", "cls") and not it.preview))
    arguments = ", ".join(f"{name}={wording.spelled(name, it, OPERAND_WIDTH * 2)}" for name, it in shown)
    if returned := row.returned:
        outcome = f"→ {wording.spelled(call.scope.short_name, returned, RESULT_WIDTH * 2)}"
    elif exception := row.exception:
        outcome = f"raised {clip(mask().text(exception), RESULT_WIDTH * 2)}"
    else:
        outcome = "has not returned"
    return f"{recording.label(row.run, call)} ({arguments}) {outcome}" + f" {row.ms:g} ms" * timed


# The tree.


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

    return Reply.of(total=sum(it.count for _, it in listed), calls=Entries(Lazy(listed, worded)))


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
        order = np.argsort(-whole, kind="stable")
        for site, row in zip(*(it.tolist() for it in np.unique(sites[order], return_index=True)), strict=True):
            function, longest = (
                _function(run, site),
                (float(whole[order[row]]), run, int(calls.numbers[rows[order[row]]])),
            )
            times[function] += own[site]
            slowest[function] = max(slowest.get(function, longest), longest, key=lambda it: it[0])

    def worded(function: Function) -> str:
        _, run, number = slowest[function]
        count = sum(len(it) for _, it in recording.calls(function))
        label = recording.label(run, run.flow.calls.numbered(number))
        return f"{label} {times[function]:.1f} ms" + f" in {count} calls" * (count > 1)

    return Reply.of(total=len(times), calls=Entries(Lazy([it for it, _ in times.most_common()], worded)))


# One call.


def lines_of(recording: Recording, name: str) -> Reply:
    """Each statement stands once, where it first ran; a branch, once for each way that it went."""
    run, call = find_call(recording, name)
    events, moments, wording = run.events, run.flow.moments, Wording(recording, run)
    passes: dict[tuple[Statement, bool | None], list[Sequence[int]]] = defaultdict(list)
    for site, positions in call.by_site.items():
        node = events.node(site)
        if node.op == "test":
            truths = events.payloads[np.asarray(positions)]
            for truth in (it for it in (0, 1) if node.detail[it] is not None and (truths == it).any()):
                passes[node.statement, node.detail[truth]].append(np.asarray(positions)[truths == truth].data)
        elif node is _telling(node.statement):
            passes[node.statement, None].append(positions)
    listed = sorted((np.sort(np.concatenate(it)) for it in passes.values()), key=lambda it: it[0])
    callees = _callees(run, call)

    def worded(positions: Positions) -> str:
        first, last = (moments.at(int(positions[it])) for it in (0, -1))
        subject, text = _subject(run, last), ""
        if (
            len(positions) > 1
            and last.node.op != "test"
            and (value := run.flow.value(first))
            and not value.equals(run.flow.value(last))
        ):
            text = f", first {wording.spelled(last.node.statement.text, value, OPERAND_WIDTH)}"
        entry = wording.entry(
            subject,
            count=f" ×{len(positions)}{text}" * (len(positions) > 1),
            label=False,
            brief=last.node.op != "test" and subject.node.op != "call",
        )
        return entry + _called(recording, run, callees.get(last.node.statement, []))

    entries = Lazy(
        [*listed, *filter(None, [moments.raised(call)])],
        lambda it: _failure(wording, run, it) if isinstance(it, Moment) else worded(it),
    )
    return Reply.of(call=_worded(recording, CallRow(run, call.number)), lines=Entries(entries))


def _telling(statement: Statement) -> Node | None:
    """Gives the node of which each pass through a statement has one event, unless that is a branch."""
    element = next((it for it in statement.nodes if it.op == "element"), None)
    root = statement.roots[-1] if statement.roots else None
    return element or (root.last_logged() if root and root.op not in ("condition", "definition") else None)


def _subject(run: Run, last: Moment) -> Moment:
    roots = last.node.statement.roots
    return last if last.node.op in ("test", "element") else run.flow.moments.around(last, roots[-1])


def _failure(wording: Wording, run: Run, raised: Moment) -> str:
    statement = raised.node.unit.statement_at(run.events.payload[raised.at], raised.node.scope.host)
    root = statement.roots[-1] if statement and statement.roots else None
    exception = clip(mask().text(run.events.preview(raised.at) or ""), RESULT_WIDTH * 2)
    place = (
        wording.entry(run.flow.moments.unfinished(raised.call, root, raised.at), label=False)
        if root
        else wording.place(raised.node)
    )
    return f"{place} raised {exception}"


def _callees(run: Run, call: Call) -> dict[Statement, list[int]]:
    """Gives the numbers of the calls that each statement of a call has made."""
    calls, events, found = run.flow.calls, run.events, defaultdict[Statement, list[int]](list)
    for row in calls.rows(call, call.start, call.end)[:100_000]:
        start = int(calls.starts[row])
        before, after = call.previous(start), call.next(start)
        opening = events.node_at(before) if before >= 0 else None
        is_opened = opening and any(
            it.op == "call" and not it.logged and it.last_logged() is opening for it in opening.statement.nodes
        )
        position = before if is_opened or after >= events.count or events.node_at(after).op == "raised" else after
        if position >= 0 and (number := int(calls.numbers[row])) not in found[events.node_at(position).statement][-1:]:
            found[events.node_at(position).statement].append(number)
    return found


def _called(recording: Recording, run: Run, numbers: list[int]) -> str:
    by_function: dict[int, list[int]] = defaultdict(list)
    for number in dict.fromkeys(numbers):
        by_function[run.events.site[number]].append(number)
    labels = (
        recording.label(run, run.flow.calls.numbered(it[0])) + f" ×{len(it)}" * (len(it) > 1)
        for it in list(by_function.values())[:MAX_CALLEES]
    )
    return f" [{', '.join(labels)}]" if numbers else ""
