"""Finds the call that each event belongs to.

A function runs in one stretch, from its entry to its end. A generator has a stretch for each time that it is resumed.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dea.portable.recording import CLOCK, CLOCK_STEP, ENTERS, FIRST_SITE, LEAVES
from dea.recording.files.events import Events, Positions
from dea.recording.files.units import Node, Scope

_FEW = 400
"""Up to so many elements, a loop is quicker than numpy."""


class Stretch(NamedTuple):
    call: "Call"
    start: int
    end: int
    """The position of its last event; or the number of all events, if it is still running."""


class Call:
    """One call of a function; or what a thread does outside any, or in one whose beginning has been dropped."""

    def __init__(self, calls: "Calls", number: int, start: int, end: int) -> None:
        self._calls, self.number = calls, number
        self.start, self.end = start, end
        self.scope: Scope | None = calls.events.scope_of(calls.events.site[start]) if number >= 0 else None

    @cached_property
    def own(self) -> Sequence[int]:
        """The positions of its events, without those of its callees."""
        events, stop = self._calls.events, min(self.end + 1, self._calls.events.count)
        if stop - self.start <= 40:
            owner, site = self._calls.owner, events.site
            return [at for at in range(self.start, stop) if owner[at] == self.number and site[at] >= FIRST_SITE]
        found = np.flatnonzero(self._calls.owners[self.start : stop] == self.number) + self.start
        return found[events.sites[found] >= FIRST_SITE].data

    @cached_property
    def by_site(self) -> dict[int, Sequence[int]]:
        events = self._calls.events
        if len(self.own) <= _FEW:
            found, site = defaultdict(list), events.site
            for at in self.own:
                found[site[at]].append(at)
            return dict(found)
        own = np.asarray(self.own)
        own = own[np.argsort(events.sites[own], kind="stable")]
        groups = np.split(own, np.flatnonzero(np.diff(events.sites[own])) + 1)
        return {events.site[it[0]]: it.data for it in groups}

    def last(self, site: int, before: int) -> int:
        """Gives the position of its last event of a site before another position, or -1."""
        positions = self.by_site.get(site)
        return positions[index - 1] if positions and (index := bisect_left(positions, before)) else -1

    def first(self, site: int) -> int:
        """Gives the position of its first event of a site, or -1. It is quick for a parameter."""
        events, owner = self._calls.events, self._calls.owner
        near = range(self.start, min(self.start + 20, events.count))
        found = next((at for at in near if events.site[at] == site and owner[at] == self.number), None)
        return self.by_site.get(site, [-1])[0] if found is None else found

    def latest(self, nodes: Iterable[Node], before: int) -> int:
        return max((self.last(it.site, before) for it in nodes), default=-1)

    def between(self, site: int, after: int, before: int) -> Sequence[int]:
        positions = self.by_site.get(site, ())
        return positions[bisect_right(positions, after) : bisect_left(positions, before)]

    @cached_property
    def exceptions(self) -> list[int]:
        """The positions at which one has come to it."""
        node = self._calls.events.node
        return sorted(at for site, positions in self.by_site.items() if node(site).op == "raised" for at in positions)

    def next_exception(self, position: int) -> int:
        index = bisect_right(self.exceptions, position)
        return self.exceptions[index] if index < len(self.exceptions) else self._calls.events.count

    def previous(self, position: int) -> int:
        return self.own[index - 1] if (index := bisect_left(self.own, position)) else -1

    def next(self, position: int) -> int:
        """Gives the position of its next event, or the number of all events."""
        index = bisect_right(self.own, position)
        return self.own[index] if index < len(self.own) else self._calls.events.count

    def __repr__(self) -> str:
        return f"<{self.scope and self.scope.name} at {self.start}>"


class Calls:
    def __init__(self, events: Events) -> None:
        self.events = events
        self.owners = np.empty(events.count, np.int32)
        """For each event, the number of its call: the position at which that began, or less than 0 if none is known."""
        bounds = events.where(events.roles & (ENTERS | LEAVES))
        self._functions, self._begins, self._resumes = self._describe_sites(bounds)
        self.starts = bounds[events.roles[events.sites[bounds]] & ENTERS > 0]
        """With `ends`, `callers` and `numbers`, a row for each stretch."""
        self.ends = np.full(len(self.starts), events.count, np.intp)
        self.callers = np.empty(len(self.starts), np.int32)
        self.numbers = self._join_stretches()
        self._unknown = 0
        if not events.has_threads:
            self._nest(bounds, np.arange(len(self.starts)), None)
        else:
            for mine in _groups(events.threads):
                own = np.flatnonzero(events.roles[events.sites[mine]] & (ENTERS | LEAVES))
                entered = mine[own][events.roles[events.sites[mine[own]]] & ENTERS > 0]
                self._nest(own, self.starts.searchsorted(entered), mine)
        self.owner, self._starts = self.owners.data, self.starts.data
        self._known: dict[int, Call] = {}
        self._by_scope: dict[Scope, Positions] = {}

    def at(self, position: int) -> Call:
        """Gives the call that an event belongs to."""
        return self.numbered(self.owner[position])

    def numbered(self, number: int, *, keep: bool = True) -> Call:
        """Without `keep`, it is for one of very many that are each looked at once."""
        if not (call := self._known.get(number)):
            call = Call(self, number, max(0, number), self.end_of(number))
            self._known.update({number: call} if keep else {})
        return call

    def end_of(self, number: int) -> int:
        if number < 0:
            return self.events.count
        last = self._last_ends.get(number) if self._begins[self.events.site[number]] else None
        return last or int(self.ends[bisect_left(self._starts, number)])

    def outermost(self) -> Call:
        """Gives what stands for the code that runs outside any function, in the first thread."""
        return self.numbered(-1)

    def caller(self, call: Call, at: int | None = None) -> Call | None:
        """Gives the call that has begun a call; or for a generator, that has last resumed it before `at`."""
        return self.numbered(int(self.callers[self._stretch_of(call, at)])) if call.number >= 0 else None

    def began(self, call: Call, at: int) -> int:
        """Gives the position at which the call's stretch began that holds another."""
        return self._starts[self._stretch_of(call, at)] if call.number >= 0 else 0

    def _stretch_of(self, call: Call, at: int | None) -> int:
        first = bisect_left(self._starts, call.start)
        if at is None or not self._begins[self.events.site[call.start]]:
            return first
        return first + int(np.flatnonzero(self.numbers[first : bisect_right(self._starts, at)] == call.number)[-1])

    def rows(self, call: Call, after: int, before: int) -> Sequence[int]:
        """Gives the rows of the stretches that a call has started between two positions."""
        first, stop = bisect_right(self._starts, after), bisect_left(self._starts, before)
        return (np.flatnonzero(self.callers[first:stop] == call.number) + first).data if stop > first else ()

    def stretch(self, row: int) -> Stretch:
        return Stretch(self.numbered(int(self.numbers[row])), self._starts[row], int(self.ends[row]))

    def of(self, scope: Scope) -> Positions:
        """Gives the numbers of a function's calls."""
        if scope not in self._by_scope:
            self._by_scope[scope] = self.starts[self._start_sites == scope.enter]
        return self._by_scope[scope]

    def of_frame(self, frame: int, after: int) -> Call | None:
        """Gives the generator that a value stands for, if it has begun. `after` is when it was made."""
        begun = self._generators[self.events.payloads[self._generators] == frame]
        return self.numbered(int(begun[index])) if (index := begun.searchsorted(after)) < len(begun) else None

    def made_at(self, frame: int, before: int) -> list[int]:
        """Gives the positions of the values that stand for a generator, between its making and its beginning."""
        begun = self._generators[self.events.payloads[self._generators] == frame]
        earlier = begun[begun < before]
        found = self._standing_for[self.events.payloads[self._standing_for] == frame]
        return found[(found < before) & (found > (earlier[-1] if len(earlier) else -1))][::-1].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _standing_for(self) -> Positions:
        return np.flatnonzero(self.events.kinds_of("generator")[self.events.kind_numbers])

    def clock(self, position: int) -> int:
        """Gives the last reading of the clock before an event, which compares between processes."""
        index = int(self._clocks.searchsorted(position))
        return self.events.payload[self._clocks[index - 1]] if index else 0

    def nanoseconds(self, positions: Positions) -> NDArray[np.float64]:
        """Gives the times of events. Between two readings of the clock, each event counts as taking equally long."""
        return np.interp(positions, *self._times) if len(self._clocks) else np.zeros(len(positions))

    @cached_property
    def _times(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """A reading is taken once its step has passed, so the events before the next were all within that step."""
        clocks = self._clocks
        times = (self.events.payloads[clocks] - self.events.payloads[clocks[0]]).astype(np.float64)
        last, quick = (
            np.append(clocks[1:], self.events.count) - 0.5,
            np.minimum(np.append(np.diff(times), 0), CLOCK_STEP),
        )
        return np.column_stack([clocks, last]).ravel(), np.column_stack([times, times + quick]).ravel()

    @cached_property
    def _clocks(self) -> Positions:
        return np.flatnonzero(self.events.sites == CLOCK)

    @cached_property
    def _start_sites(self) -> NDArray[np.uint32]:
        return self.events.sites[self.starts]

    @cached_property
    def _generators(self) -> Positions:
        return self.starts[self._begins[self._start_sites]]

    @cached_property
    def _last_ends(self) -> dict[int, int]:
        resumed = self.numbers != self.starts
        numbers, last = np.unique(self.numbers[resumed][::-1], return_index=True)
        return dict(zip(numbers.tolist(), self.ends[resumed][::-1][last].tolist(), strict=True))

    def _describe_sites(self, bounds: Positions) -> tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.bool_]]:
        """Gives, by site, the function that it enters or leaves; and whether it begins a generator, or resumes one."""
        events = self.events
        functions, begins = np.zeros(events.site_count, np.int32), np.zeros(events.site_count, np.bool_)
        for site in np.flatnonzero(np.bincount(events.sites[bounds])).tolist():
            scope = events.scope_of(site)
            functions[site], begins[site] = scope.enter, scope.kind == "generator" and scope.enter == site
        return functions, begins, (events.roles & ENTERS > 0) & (functions != np.arange(events.site_count))

    def _join_stretches(self) -> NDArray[np.int32]:
        """Gives each stretch the number of its call. Those of a generator have its frame as their payload."""
        numbers, sites = self.starts.astype(np.int32), self._start_sites
        rows = np.flatnonzero(self._begins[sites] | self._resumes[sites])
        rows = rows[np.argsort(self.events.payloads[self.starts[rows]], kind="stable")]
        frames = self.events.payloads[self.starts[rows]]
        is_first = self._begins[sites[rows]] | (frames != np.roll(frames, 1))
        numbers[rows] = numbers[rows[np.maximum.accumulate(np.where(is_first, np.arange(len(rows)), 0))]]
        return numbers

    def _nest(self, bounds: Positions, rows: Positions, mine: Positions | None) -> None:
        """Works out one thread's calls. `bounds` has the events that enter or leave one, as indices into `mine`."""
        events, count = self.events, self.events.count if mine is None else len(mine)
        positions = bounds if mine is None else mine[bounds]
        sites = events.sites[positions]
        enters = events.roles[sites] & ENTERS > 0
        steps = np.where(enters, np.int32(1), np.int32(-1))
        current = _innermost(steps, enters)
        left = current[:-1][~enters]
        if (self._functions[sites[left[left >= 0]]] != self._functions[sites[~enters][left >= 0]]).any():
            steps = _repaired(self._functions[sites].tolist(), enters.tolist())
            current = _innermost(steps, enters)
        row_of = np.zeros(len(bounds) + 1, np.int32)
        row_of[:-1][enters] = rows
        numbers = np.where(
            current >= 0, np.append(self.numbers, np.int32(0))[row_of[np.maximum(current, 0)]], current - self._unknown
        )
        self._unknown -= int(current.min())
        self.callers[rows] = numbers[:-1][enters]
        ending = (steps < 0) & (current[:-1] >= 0)
        self.ends[row_of[current[:-1][ending]]] = positions[ending]
        owners = np.repeat(numbers, np.diff(bounds + ~enters, prepend=0, append=count))
        self.owners[slice(None) if mine is None else mine] = owners


def _innermost(steps: NDArray[np.int32], enters: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Gives the entry that is open before the first bound and after each: its index, or less than 0 if it has none."""
    depths = np.zeros(len(steps) + 1, np.int32)
    np.cumsum(steps, out=depths[1:])
    depths -= depths.min()
    order = np.argsort(depths.astype(np.uint16) if depths.max() < 1 << 16 else depths, kind="stable").astype(np.int32)
    # At each depth an entry is followed by the bounds that return to it. Those that come before any have none.
    entered, counts = np.concatenate([[False], enters])[order], np.bincount(depths)
    is_first = entered.copy()
    is_first[(np.cumsum(counts) - counts)[counts > 0]] = True
    firsts = np.flatnonzero(is_first)
    found = np.where(entered[firsts], order[firsts] - 1, -1 - depths[order[firsts]])
    current = np.empty(len(order), np.int32)
    current[order] = np.repeat(found, np.diff(firsts, append=len(order)))
    return current


def _repaired(functions: list[int], enters: list[bool]) -> NDArray[np.int32]:
    """Gives the change of depth at each bound, where a signal's handler has raised as one was being recorded."""
    steps, stack = [], list[int]()
    for function, is_entry in zip(functions, enters, strict=True):
        if is_entry:
            stack.append(function)
            steps.append(1)
        elif function in stack[-3:]:
            steps.append(-1 - stack[:-4:-1].index(function))
            del stack[steps[-1] :]
        else:
            steps.append(0 if stack else -1)
    return np.array(steps, np.int32)


def _groups(numbers: NDArray[np.uint16]) -> list[Positions]:
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
