"""Finds what differs between two snapshots of a frame, and names it by the most exact path that reads well."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

from .snapshot import SHARED, UNNAMED, Node
from .values import Change, Delta, Observation, Variable

MANY = 2000
"""A container with more changed parts than this is reported whole. So is a name with more paths."""
FEW = 6
"""A container that was replaced, shifted or resized is reported whole past this many parts."""


def compare(before: Mapping[str, Node], after: Mapping[str, Node], *, overviews: bool = True) -> Delta:
    """The delta between two snapshots, each a map from a name to its value. See `Node.overview` for `overviews`."""
    graph = _Graph()
    roots = {name: graph.pair(before[name], node) for name, node in after.items() if name in before}
    graph.explore()
    changed: list[Change] = []
    new = [Variable(name, node.show()) for name, node in after.items() if name not in before]
    gone = [name for name in before if name not in after]
    told: set[_Pair] = set()
    describe = partial(_describe, told=told, overviews=overviews)
    deltas = [describe(name, root, again=True) for name, root in roots.items() if root.changed]
    if any(pair.changed for pair in graph.shared):
        deltas += [describe(path, pair, again=False) for path, pair in _shared_parts(roots) if pair.changed]
    for delta in deltas:
        changed += delta.changed
        new += delta.new
        gone += delta.gone
    graph.release()
    return Delta(changed, new, gone, [name for name, root in roots.items() if root.unsure])


def change_of(path: str, old: Node, new: Node) -> Delta:
    """A delta with one change at most: the one part of a value that differs, or else the whole."""
    delta = compare({path: old}, {path: new}, overviews=False)
    if not (delta.new or delta.gone or len(delta.changed) > 1):
        return delta
    return Delta([Change(path, old.show(new), new.show(old))], unknown=delta.unknown)


class Snapshots:
    """The snapshots that a debuggee keeps between calls of `Debuggee.observe` and `Debuggee.track`."""

    def __init__(self) -> None:
        self._kept: dict[int, Mapping[str, Node]] = {}
        self._tracked: dict[int, Node] = {}
        self._numbers = count(1)

    def observe(self, snapshot: Mapping[str, Node], base: int | None, keep: Collection[int]) -> Observation:
        before = None if base is None else self._kept.get(base)
        number = next(self._numbers)
        self._kept = {n: kept for n, kept in self._kept.items() if n in keep}
        self._kept[number] = snapshot
        delta = None if before is None else compare(before, snapshot)
        return Observation(number, [Variable(name, node.show()) for name, node in snapshot.items()], delta)

    def track(self, id: int, path: str, node: Node) -> Delta:
        """How one value differs from the last that was given under this id, as one change at most."""
        before, self._tracked[id] = self._tracked.get(id, node), node
        return change_of(path, before, node)


class _Pair:
    """Two versions of one value."""

    __slots__ = ("added", "changed", "holders", "inner", "new", "old", "removed", "unsure", "whole")

    def __init__(self, old: Node, new: Node) -> None:
        self.old, self.new = old, new
        self.whole = old.differs(new)
        self.changed = self.whole
        self.unsure = not self.whole and (old.partial or new.partial)
        self.inner: list[tuple[Any, _Pair]] = []
        self.added: list[tuple[Any, Node]] = []
        self.removed: list[Any] = []
        self.holders: list[tuple[Any, _Pair]] = []

    def as_change(self, path: str) -> Change:
        return Change(path, self.old.show(self.new), self.new.show(self.old))

    def reads_better_whole(self, changed_parts: int) -> bool:
        resized = len(self.added) + len(self.removed)
        edits = changed_parts + resized
        if self.whole or edits > MANY or resized > FEW:
            return True
        if self.old.identity != self.new.identity:
            old, new = self.old.show(), self.new.show()
            return edits > FEW or (old.text != new.text and not (old.cut or new.cut))
        return resized > 0 and changed_parts > FEW // 2


class _Graph:
    """Compares each pair of nodes once, however many paths lead to it."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[int, int], _Pair] = {}
        self._waiting: list[_Pair] = []
        self.shared: set[_Pair] = set()

    def pair(self, old: Node, new: Node) -> _Pair:
        addresses = old.address(), new.address()
        pair = self._pairs.get(addresses)
        if pair is None:
            pair = self._pairs[addresses] = _Pair(old, new)
            if not pair.whole:
                self._waiting.append(pair)
        return pair

    def explore(self) -> None:
        while self._waiting:
            self._open(self._waiting.pop())
        self._spread("changed", through_shared=False)
        self._spread("unsure", through_shared=True)

    def release(self) -> None:
        """Unlinks the pairs, so that they and their snapshots are freed without waiting for the collector."""
        for pair in self._pairs.values():
            pair.inner = pair.holders = []

    def _open(self, pair: _Pair) -> None:
        edits = 0
        for key, old, new in pair.old.pair(pair.new):
            if old is not None and new is not None:
                part = self.pair(old, new)
                part.holders.append((key, pair))
                pair.inner.append((key, part))
                if key is SHARED:
                    self.shared.add(part)
                elif part.whole:
                    edits += 1
            elif new is not None and not pair.old.partial:  # else it may have been there, uncopied
                pair.added.append((key, new))
                edits += 1
            elif old is not None and not pair.new.partial:
                pair.removed.append(key)
                edits += 1
            if edits > MANY:
                break
        pair.changed = edits > 0

    def _spread(self, flag: str, *, through_shared: bool) -> None:
        """Sets a flag on every pair that holds, at any depth, one that has it."""
        flagged = [pair for pair in self._pairs.values() if getattr(pair, flag)]
        while flagged:
            for key, holder in flagged.pop().holders:
                if not getattr(holder, flag) and (through_shared or key is not SHARED):
                    setattr(holder, flag, True)
                    flagged.append(holder)


def _shared_parts(roots: Mapping[str, _Pair]) -> Iterator[tuple[str, _Pair]]:
    """Each shared part, by the shortest path to it."""
    met, found = set(roots.values()), set()
    queue = deque(roots.items())
    while queue:
        path, pair = queue.popleft()
        for key, part in pair.inner:
            if key is SHARED and part not in found:
                found.add(part)
                yield pair.new.path(path, key), part
            if key is not UNNAMED and part not in met:
                met.add(part)
                queue.append((pair.new.path(path, key), part))


def _describe(name: str, root: _Pair, *, told: set[_Pair], again: bool, overviews: bool) -> Delta:
    """The paths under one name that lead to a difference. `again` is whether they may lead to one that is `told`."""
    changed: list[Change] = []
    new: list[Variable] = []
    gone: list[str] = []
    first_depth: dict[_Pair, int] = {}
    queue = deque([(name, root, 0)])
    while queue:
        path, pair, depth = queue.popleft()
        parts = [(key, part) for key, part in pair.inner if part.changed and key is not SHARED]
        # A row that a grid holds three times is reported three times, since that is often the bug. A
        # longer way round to a value whose parts lead further is not: it may be a cycle.
        if first_depth.setdefault(pair, depth) < depth and not all(part.whole for _, part in parts):
            continue
        if not again and pair in told:
            continue
        told.add(pair)
        unnamed = any(key is UNNAMED and part not in first_depth for key, part in parts)
        whole = unnamed or pair.reads_better_whole(len(parts))
        if overviews and (overview := pair.old.overview(path, pair.new, whole=whole)):
            changed += overview.changed
            new += overview.new
            gone += overview.gone
        if whole:
            changed.append(pair.as_change(path))
            continue
        new += [Variable(pair.new.path(path, key), node.show()) for key, node in pair.added]
        gone += [pair.old.path(path, key) for key in pair.removed]
        queue += [(pair.new.path(path, key), part, depth + 1) for key, part in parts if key is not UNNAMED]
        if len(changed) + len(new) + len(gone) + len(queue) > MANY:
            overview = (overviews and root.old.overview(name, root.new, whole=True)) or Delta()
            return overview._replace(changed=[*overview.changed, root.as_change(name)])
    return Delta(changed, new, gone)
