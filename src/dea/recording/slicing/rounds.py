"""Says how unusual a line was: in how few rounds of the work around it, such as items or tests, it ran at all."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dea.portable.recording import FIRST_SITE
from dea.recording.copies.flow import Flow
from dea.recording.files.calls import Call
from dea.recording.files.events import Positions
from dea.recording.files.moments import Moment
from dea.recording.slicing.branches import keys_of

FEW, ENOUGH = 4, 16
"""The outermost work with enough rounds is taken; else that with the most, unless even those are few."""
MAX_ROUNDS = 300
MAX_EVENTS = 5_000_000
"""How many rounds are looked through, evenly chosen, and how many events in all."""
MAX_WORKS = 8


class Work(NamedTuple):
    """A loop, or the calls of a function, or those that a library makes, as a test runner does."""

    identity: Hashable
    starts: Positions
    end: int


class Presence(NamedTuple):
    """Of some of the other rounds of the work around a moment, those in which its like came too."""

    starts: Positions
    ends: Positions
    present: NDArray[np.bool_]
    are_peers: bool
    """Whether what was asked about has a round of its own in that work, as one result or one test among others."""


class Rounds:
    def __init__(self, flow: Flow) -> None:
        self._flow, self._events, self._calls = flow, flow.events, flow.calls
        self._outside: dict[Call, Work | None] = {}
        self._works: dict[Hashable, Work] = {}

    def presences(self, moments: Sequence[Moment], subject: Moment) -> list[Presence | None]:
        """A moment that is in no repeated work has none. Nor has a module's top level, wherever that was imported."""
        peers = self._work_at(subject)
        events, groups = self._events, defaultdict(list)
        for index, moment in enumerate(moments):
            if work := self._work_at(moment):
                groups[work.identity].append(index)
        found: list[Presence | None] = [None] * len(moments)
        chosen = sorted(groups, key=lambda it: -len(groups[it]))[:MAX_WORKS]
        for identity in chosen:
            keys = np.array([events.key(moments[it].at) for it in groups[identity]])
            starts, ends, table = self._look(self._works[identity], keys, MAX_EVENTS * len(keys) // len(moments))
            for index, present in zip(groups[identity], table.T, strict=True):
                others = (starts > moments[index].at) | (ends <= moments[index].at)
                found[index] = Presence(
                    starts[others], ends[others], present[others], bool(peers and peers.identity == identity)
                )
        return found

    def _look(self, work: Work, keys: Positions, most: int) -> tuple[Positions, Positions, NDArray[np.bool_]]:
        """Gives some rounds, and a row for each that says which of the keys it has."""
        count = len(work.starts)
        wanted = min(count, MAX_ROUNDS, max(ENOUGH, count * most // max(1, work.end - int(work.starts[0]))))
        rounds = np.unique(np.linspace(0, count - 1, wanted).astype(np.intp))
        starts, ends = work.starts[rounds], np.append(work.starts, work.end)[rounds + 1]
        distinct, columns = np.unique(keys, return_inverse=True)
        numbers = np.zeros(self._events.site_count * 2, np.intp)
        numbers[distinct] = np.arange(1, len(distinct) + 1)
        table = np.zeros((len(rounds), len(distinct) + 1), np.bool_)
        for row, start, end in zip(table, starts.tolist(), ends.tolist(), strict=True):
            row[numbers.take(self._events.keys(slice(start, min(end, start + MAX_EVENTS // ENOUGH))))] = True
        return starts, ends, table[:, columns + 1]

    def _work_at(self, moment: Moment) -> Work | None:
        call, node, at, _ = moment
        position = at if moment.has_event else call.previous(at + 1)
        around = self._work_around(call) if node.scope.host.has_calls else None
        return _best([around, *self._loops(call, position)]) if at < self._events.count else around

    def _work_around(self, call: Call) -> Work | None:
        stack: list[Call] = []
        while call not in self._outside and call.number >= 0 and (caller := self._calls.caller(call)):
            stack.append(call)
            call = caller
        for inner in stack[::-1]:
            best = self._outside.get(call)
            if not (best and len(best.starts) >= ENOUGH):
                best = _best([best, *self._loops(call, call.previous(inner.start)), *self._repeated(inner, call)])
            self._outside[call := inner] = best
        return self._outside.get(call)

    def _loops(self, call: Call, position: int) -> Iterator[Work]:
        """Yields those of a call that one of its events is in, the outermost first."""
        if not 0 <= position < self._events.count or self._events.site[position] < FIRST_SITE:
            return
        node = self._events.node_at(position)
        own = [(node, True)] * (node.op == "element")
        for branch, _ in [*own, *(it for it in node.unit.needs(node.statement) if it[1])][::-1]:
            if (call, branch) not in self._works:
                sites = {key // 2 for key in keys_of(branch, True)}
                passes = np.sort(np.concatenate([np.asarray(call.by_site.get(it, ()), np.intp) for it in sites or [0]]))
                last = call.latest(branch.statement.nodes, self._events.count)
                starts = passes[np.isin(self._events.keys(passes), keys_of(branch, True))]
                has_ended = len(starts) and last > starts[-1]
                self._works[call, branch] = Work(
                    (call, branch), starts, last if has_ended else min(call.end + 1, self._events.count)
                )
            yield self._works[call, branch]

    def _repeated(self, call: Call, caller: Call) -> Iterator[Work]:
        calls, end = self._calls, self._events.count
        if caller.number < 0 and not self._flow.moments.under_way(caller, call.start):
            if None not in self._works:
                self._works[None] = Work(None, calls.starts[(calls.callers < 0) & (calls.numbers == calls.starts)], end)
            yield self._works[None]
        if call.scope:
            yield self._works.setdefault(call.scope, Work(call.scope, calls.of(call.scope), end))


def _best(works: list[Work | None]) -> Work | None:
    listed = [it for it in works if it and len(it.starts) >= FEW]
    return next(
        (it for it in listed if len(it.starts) >= ENOUGH), max(listed, key=lambda it: len(it.starts), default=None)
    )
