"""Lists the changes to each container and object, by its identity."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from dea.portable.recording import CHANGES, CREATES, LARGE, SIZE_SHIFT
from dea.recording.files.events import IDENTITY, Positions
from dea.recording.files.moments import Link, Moment, Moments
from dea.recording.files.units import Node
from dea.recording.files.values import Value

LONG = 500
"""A history of more changes is cut to those around the moment in question."""
KEYED = ("set", "delete", "pop", "remove", "default", "append")
"""The effects that concern one key of a map, or one member of a set."""
REMOVING = ("delete", "delete_field", "pop", "shift", "remove", "clear")
_GROWTH = {"append": 1, "insert": 1, "prepend": 1, "set": 0, "reorder": 0, "merge": 0} | dict.fromkeys(
    REMOVING[:-1], -1
)


class Action(NamedTuple):
    """What a statement does to the holder whose event marks it."""

    node: Node
    effect: str
    """A `portable.recording.Effect`; or `set`, `delete` or `merge`, which is an operator that works in place."""
    key: Node | None = None
    value: Node | None = None
    field: str | None = None


def action_of(holder: Node) -> Action:
    """`holder` is a node that has the role `CHANGES`."""
    if holder.is_in_place:
        return Action(holder, "merge", value=holder.children[1])
    assert holder.parent
    node, (_, *rest) = holder.parent, holder.parent.children
    if node.op == "store":
        return (
            Action(node, "set_field", None, rest[0], node.detail)
            if node.detail
            else Action(node, "set", rest[1], rest[0])
        )
    if node.op == "delete":
        return Action(node, "delete_field", field=node.detail) if node.detail else Action(node, "delete", rest[0])
    effect, listed = node.effect or "unknown", rest[1:] if holder is not node.children[0] else rest
    first, second, *_ = *listed, None, None
    if any(it.op == "spread" for it in listed):
        return Action(node, "unknown")
    if effect in ("insert", "default", "set_field"):
        return Action(node, effect, first, second)
    if effect in ("pop", "remove", "delete_field"):
        return Action(node, effect, first)
    return Action(node, effect, first if effect == "append" else None, first)


class Change(NamedTuple):
    position: int
    """That of the holder's event."""
    action: Action
    size: int
    """The container's, before the change; for `merge`, after it."""


class History:
    """The changes to whatever has had one identity. An object's own are those since it was made."""

    def __init__(self, histories: "Histories", positions: Positions) -> None:
        self._histories, self._events = histories, histories.moments.events
        self._all = positions
        self.positions = positions.data
        self._parts: dict[tuple[int, int], History] = {}

    def around(self, born: int, at: int) -> "History":
        """Leaves out most of what other containers with this identity have had: each was empty at its first change."""
        if len(self.positions) <= LONG:
            return self
        empty, index = self._when_empty, bisect_left(self.positions, at)
        following = int(empty.searchsorted(index))
        start = max(bisect_right(self.positions, born), int(empty[following - 1]) - 1 if following else 0)
        stop = int(empty[following]) if following < len(empty) else len(self.positions)
        if (start, stop) not in self._parts:
            self._parts[start, stop] = History(self._histories, self._all[start:stop])
        return self._parts[start, stop]

    @cached_property
    def _when_empty(self) -> Positions:
        return np.flatnonzero(self._events.payloads[self._all] >> SIZE_SHIFT == 0)

    def change(self, position: int) -> Change:
        events = self._events
        return Change(position, self._histories.action(events.site[position]), events.payload[position] >> SIZE_SHIFT)

    def between(self, after: int, before: int) -> Sequence[int]:
        return within(self.positions, after, before)

    @cached_property
    def _by_site(self) -> dict[int, Positions]:
        sites = self._events.sites[self._all]
        return {site: self._all[sites == site] for site in np.unique(sites).tolist()}

    def _where(self, test: Callable[[Action], bool]) -> Sequence[int]:
        found = [it for site, it in self._by_site.items() if test(self._histories.action(site))]
        return np.sort(np.concatenate(found)).data if found else ()

    @cached_property
    def fields(self) -> dict[str, Sequence[int]]:
        found: dict[Hashable, list[Positions]] = defaultdict(list)
        for site, positions in self._by_site.items():
            if (action := self._histories.action(site)).field:
                found[action.field].append(positions)
            elif action.effect in ("set_field", "delete_field"):
                for position in positions.tolist():
                    found[self._histories.key(position, action)].append(np.array([position]))
        return {name: np.sort(np.concatenate(it)).data for name, it in found.items() if isinstance(name, str)}

    @cached_property
    def keys(self) -> dict[Hashable, dict[str, list[int]]]:
        """For a map or a set: by key, the positions of what `puts` it, `removes` it, or gives it a `default`."""
        found: dict[Hashable, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position in self._where(lambda it: it.effect in KEYED and it.key is not None):
            action = self._histories.action(self._events.site[position])
            way = "removes" if action.effect in REMOVING else "default" if action.effect == "default" else "puts"
            found[self._histories.key(position, action)][way].append(position)
        return found

    def puts_like(self, key: Hashable) -> Sequence[int]:
        """Gives the positions of what puts a key that differs from this one only in type, case or spaces."""
        alike = (it for it in self._by_spelling.get(_loosely(key), ()) if it != key)
        return sorted(at for it in alike for way in ("puts", "default") for at in self.keys[it].get(way, ()))

    @cached_property
    def _by_spelling(self) -> dict[str, list[Hashable]]:
        found = defaultdict(list)
        for key in self.keys:
            found[_loosely(key)].append(key)
        return found

    @cached_property
    def wholesale(self) -> Sequence[int]:
        """For a map or a set: the changes that may concern any key."""
        return self._where(
            lambda it: it.effect not in (*KEYED, "reorder", "set_field") or (it.effect == "pop" and not it.key)
        )

    @cached_property
    def not_appends(self) -> Sequence[int]:
        return self._where(lambda it: it.effect != "append")

    @cached_property
    def reorderings(self) -> Sequence[int]:
        return self._where(lambda it: it.effect == "reorder")

    @cached_property
    def moving(self) -> Sequence[int]:
        """For a list: the changes that may put something where another element was."""
        return self._where(lambda it: it.effect not in ("append", "set") and not (it.effect == "pop" and not it.key))

    @cached_property
    def slots(self) -> dict[Hashable, list[int]]:
        """For a list: by index, the positions of the appends and the stores to it."""
        found: dict[Hashable, list[int]] = defaultdict(list)
        for position in self._where(lambda it: it.effect in ("append", "set")):
            _, action, size = self.change(position)
            index = self._appended_at(position) if action.effect == "append" else self._histories.key(position, action)
            found[(index + size * (index < 0)) if isinstance(index, int) else None].append(position)
        return found

    def _appended_at(self, position: int) -> int | None:
        """The size was recorded before the argument was evaluated, which may have changed the same list."""
        change, following = self.change(position), bisect_right(self.positions, position)
        if following < len(self.positions) and self.change(self.positions[following]).size == change.size:
            nested = self.between(position, self._histories.moment(change).at + 1)
            return self.size_after(self.change(nested[-1])) if nested else change.size
        return change.size

    def size(self, value: Value, born: int, at: int) -> int | None:
        """Gives a container's size at a position. Of changes within one another, the outer one is done last."""
        last = max(islice(self.done(self.positions, born, at), 8), key=lambda it: it[1].at, default=None)
        if last and last[0].action.effect == "append":
            return None if (index := self._appended_at(last[0].position)) is None or index == LARGE else index + 1
        return self.size_after(last[0]) if last else value.known_size

    def size_after(self, change: Change) -> int | None:
        effect, key = change.action.effect, change.action.key
        if change.size == LARGE or effect not in _GROWTH or (key and key.op == "compute" and not key.logged):
            return 0 if effect == "clear" else None
        return change.size + _GROWTH[effect]

    def done(self, positions: Sequence[int], after: int, before: int) -> Iterator[tuple[Change, Moment]]:
        """Yields those of the changes that were made between two positions, the last first."""
        for position in backwards(positions, after, before):
            moment = self._histories.moment(change := self.change(position))
            if moment.since is None and moment.at < before:
                yield change, moment


class Life(NamedTuple):
    """The changes to one container or object."""

    history: History
    born: int
    """Those before this position were to another that had the same identity."""
    known: int
    """Those before this one may have been: it then came from code that is not recorded."""


class Histories:
    def __init__(self, moments: Moments, key: Callable[[Moment], Hashable]) -> None:
        self.moments, self._events, self._key = moments, moments.events, key
        self._known: dict[Hashable, History] = {}
        self._actions: dict[int, Action] = {}

    def of(self, value: Value) -> History:
        if value.key not in self._known:
            if value.is_identified:
                found = _lookup(self._changes, value.data)
                found = found[self._events.kind_numbers[found] == value.kind.number]
            else:
                found = np.array(self._of_namespaces.get((value.family, value.data), ()), np.intp)
            self._known[value.key] = History(self, found)
        return self._known[value.key]

    def created(self, value: Value, before: int) -> int:
        """Gives the position at which a literal last took this identity, or -1."""
        found = _lookup(self._creations, value.data) if value.is_identified else ()
        return int(found[index - 1]) if (index := bisect_left(found, before)) else -1

    def stores_to_modules(self, ending: str, name: str, before: int) -> Iterator[Link]:
        """Yields the last store to this field of each module whose name ends so."""
        for (family, module), positions in self._of_namespaces.items():
            history = History(self, np.array(positions)) if family == "module" and module.endswith(ending) else None
            for change, moment in islice(history.done(history.fields.get(name, ()), -1, before), 1) if history else ():
                if change.action.value:
                    yield Link(self.moments.child(moment, change.action.value), via=(moment,))

    def action(self, site: int) -> Action:
        if site not in self._actions:
            self._actions[site] = action_of(self._events.node(site))
        return self._actions[site]

    def moment(self, change: Change) -> Moment:
        """Gives the evaluation of the whole change. If an exception has come before its end, that has a `since`."""
        return self.moments.completed(self.moments.calls.at(change.position), change.action.node, change.position)

    def end_of(self, change: Change) -> int:
        """Gives the position of a change's last event. That mostly follows soon, which saves indexing its call."""
        events, owner, last = self._events, self.moments.calls.owner, change.action.node.last_logged()
        near = range(change.position, min(change.position + 4, events.count))
        found = (it for it in near if last and events.site[it] == last.site and owner[it] == owner[change.position])
        return next(found, None) or self.moment(change).at

    def key(self, position: int, action: Action) -> Hashable:
        """Gives `Value.key` for a change's key; or `...`, if that is not known."""
        if not (node := action.key):
            return ...
        if node.op == "constant":
            return Value.of(node.detail).key
        events = self._events
        if position + 1 < events.count and events.site[position + 1] == node.site:
            value = events.value(position + 1)
            if value and value.family != "tuple":
                return value.key
        return self._key(self.moments.child(self.moment(Change(position, action, 0)), node))

    @cached_property
    def _marked(self) -> Positions:
        return self._events.where(self._events.roles & (CHANGES | CREATES))

    def _index(self, role: int, *families: str) -> tuple[Positions, Positions]:
        events, found = self._events, self._marked
        found = found[
            (events.roles[events.sites[found]] & role > 0) & events.kinds_of(*families)[events.kind_numbers[found]]
        ]
        identities = events.payloads[found] & IDENTITY
        order = np.argsort(identities, kind="stable")
        return identities[order], found[order]

    @cached_property
    def _changes(self) -> tuple[Positions, Positions]:
        return self._index(CHANGES, "list", "map", "set", "object")

    @cached_property
    def _creations(self) -> tuple[Positions, Positions]:
        return self._index(CREATES, "list", "map", "set")

    @cached_property
    def _of_namespaces(self) -> dict[tuple[str, str], list[int]]:
        """The stores to modules and classes, which are known by name."""
        events, found = self._events, defaultdict(list)
        for position in self._marked[events.kinds_of("module", "class")[events.kind_numbers[self._marked]]].tolist():
            if self.action(events.site[position]).effect.endswith("_field") and (value := events.value(position)):
                found[value.family, value.data].append(position)
        return found


def within(positions: Sequence[int], after: int, before: int) -> Sequence[int]:
    return positions[bisect_right(positions, after) : bisect_left(positions, before)]


def backwards(positions: Sequence[int], after: int, before: int) -> Iterator[int]:
    return (positions[it] for it in range(bisect_left(positions, before) - 1, bisect_right(positions, after) - 1, -1))


def _loosely(key: Hashable) -> str:
    return str(key).strip().lower()


def _lookup(index: tuple[Positions, Positions], identity: int) -> Positions:
    return index[1][index[0].searchsorted(identity) : index[0].searchsorted(identity, "right")]
