"""Copies objects into a table of records, within bounds, and holds no reference to any of them but atoms.

A record names what its object holds by id. So it is quick to make, two records compare in one step, and only the
objects that lead to a difference are ever looked at again.
"""

from __future__ import annotations

from _weakref import ref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from gc import get_referents
from itertools import chain, compress, repeat
from operator import is_not
from typing import Any, NamedTuple, Optional

from ....portable.values import Value
from .arrays import Cells
from .classes import of_type
from .readers import Readers
from .shapes import ATOM_TYPES, OBJECT, Plain, Reader, Shape, all_atoms

LIBRARY_DEPTH = 4
"""Levels below an object of a library's class that count as its own. From there, the whole process may be in reach."""
LARGE = 1000
CELLS_AN_ITEM = 16
"""An array's memory is so much cheaper to copy than a list."""
UNREADABLE = "unreadable"
"""The kind of an object that could not be read."""
_ANY_DEPTH = 1 << 30
_MANY_ATOMS = 50
_FEW = 4
_SHAPES: dict[type, Shape] = {it: Readers().add(it).shape for it in (dict, list, tuple)}

Record = tuple[Shape, Optional[Plain], int, Any, Any, tuple[str, ...], tuple[int, ...]]
"""An object's shape, label and length; its keys and its items; the names of its attributes; and its other parts.

Keys and items are a tuple of ids, `Atoms` or `Cells`. The other parts are its attributes, and then the unnamed ones.
An object that was only identified has None for its items.
"""
_Queue = dict[int, list[Any]]
"""The objects that are yet to be copied, by how many levels below them count as near."""


class Bounds(NamedTuple):
    objects: int
    items: int
    width: int
    """Items of one object."""
    distant: int
    """Objects that lie more than `LIBRARY_DEPTH` below a library's."""
    shown_only: bool = False
    """Whether the copy is only for a preview, and will not be compared."""


class Atoms(list[Any]):
    """A long run of atoms, kept as they are. To compare two with `==` would take 1 for True."""

    def __eq__(self, other: object) -> bool:
        return self is other


class Differences(NamedTuple):
    """Which objects of one copy need a closer look in a later one, by id. Any other is the same in both."""

    changed: set[int]
    """Those that hold, at any depth, one whose record is not the same."""
    unsure: set[int]
    """Those that hold one that was not read in full."""
    matched: dict[tuple[int, int], Sequence[int | None]]
    """For each pair of maps or sets that has been looked at, where the later one's keys were."""


class Copy:
    """Objects as they were at one moment, by id."""

    def __init__(self) -> None:
        self.records: dict[int, Record] = {}
        self.atoms: dict[int, Any] = {}
        """As these are held, a later copy that has one of their ids has the same atom."""
        self.incomplete: set[int] = set()
        """The objects that were read in part, or not at all."""
        self.marks: list[object] = []
        """Keeps what `_identity` gives the id of."""
        self.previews: dict[int, Value] = {}
        """Those that have been spelled. A comparison passes on the ones that still hold."""
        self._compared: tuple[ref[Copy], Differences] | None = None

    def differences(self, later: Copy) -> Differences:
        if not (self._compared and self._compared[0]() is later):
            theirs = later.records.get
            changed = {number for number, record in self.records.items() if theirs(number, record) != record}
            changed.update(later.atoms.keys() & self.records.keys())
            unsure = self.incomplete | later.incomplete
            holders = self._holders() if changed or unsure else {}
            changed, unsure = _with_holders(changed, holders), _with_holders(unsure, holders)
            same = (self.previews.keys() & later.records.keys()) - changed - unsure
            later.previews.update((number, self.previews[number]) for number in same)
            self._compared = ref(later), Differences(changed, unsure, {})
        return self._compared[1]

    def _holders(self) -> dict[int, list[int]]:
        holders: dict[int, list[int]] = {}
        atoms = self.atoms
        for number, (_, _, _, keys, items, _, others) in self.records.items():
            for parts in (keys, items, others):
                if type(parts) is tuple:
                    for part in parts:
                        if part not in atoms:
                            holders.setdefault(part, []).append(number)
        return holders


def _with_holders(found: set[int], holders: dict[int, list[int]]) -> set[int]:
    waiting = list(found)
    while waiting:
        for holder in holders.get(waiting.pop(), ()):
            if holder not in found:
                found.add(holder)
                waiting.append(holder)
    return found


class Copier:
    """Copies breadth first. Large containers and the depths of libraries come last, so the bounds cut those."""

    def __init__(self, bounds: Bounds, earlier: Copy | None = None) -> None:
        """The new copy shares the records of `earlier` that still hold."""
        self._bounds, self._items = bounds, bounds.items
        self._small = min(_MANY_ATOMS, bounds.width)
        self._earlier = earlier.records if earlier else {}
        self._copy, self._readers = Copy(), Readers()
        self._met: dict[int, Any] = {}  # a temporary must not pass its id on to another
        self._variables: set[int] = set()
        self._near: _Queue = defaultdict(list)
        self._large: _Queue = defaultdict(list)
        self._distant: _Queue = defaultdict(list)

    def copy(self, values: Sequence[Any]) -> Copy:
        self._variables = set(self._note(values, self._near[_ANY_DEPTH]))
        room, far_room = max(self._bounds.objects, len(values)), self._bounds.distant
        while queue := self._near or self._large or self._distant:
            depth = next(iter(queue))
            level = queue.pop(depth)
            taken = min(len(level), room, far_room if queue is self._distant else room)
            room, far_room = room - taken, far_room - taken * (queue is self._distant)
            self._copy.incomplete.update(map(id, level[taken:]))
            self._add_level(level[:taken], depth)
        return self._copy

    def _add_level(self, values: list[Any], depth: int) -> None:
        records, plain = self._copy.records, defaultdict(list)
        for value in values:
            kind = type(value)
            if (kind is dict or kind is list or kind is tuple) and len(value) <= self._small and len(values) > _FEW:
                plain[kind].append(value)
                continue
            number = id(value)
            earlier = self._earlier.get(number)
            try:
                record = self._record(value, depth, earlier)
            except Exception as error:  # noqa: BLE001 - one unreadable value must not hide the others
                record = _unreadable(value, error)
                self._copy.incomplete.add(number)
            records[number] = earlier if record == earlier else record
        for kind, alike in plain.items():
            self._add_plain(kind, alike, _below(depth))

    def _add_plain(self, kind: type, values: list[Any], depth: int) -> None:
        """Does what `_record` does for many short lists, tuples or dicts at once, with its loops in C."""
        numbers, keys, parts = list(map(id, values)), repeat(None), list(map(kind, values))  # no thread changes these
        waiting = self._queue(depth)
        if kind is dict:
            keys = self._note_each(parts, waiting)  # type: ignore[assignment]
            parts = list(map(dict.values, parts))
        lengths = list(map(len, parts))
        self._items -= sum(lengths)
        fields = repeat(_SHAPES[kind]), repeat(None), lengths, keys, self._note_each(parts, waiting)
        made = zip(zip(*fields, repeat(()), repeat(())), map(self._earlier.get, numbers))
        self._copy.records.update(zip(numbers, [old if new == old else new for new, old in made]))

    def _note_each(self, groups: list[Any], waiting: list[Any]) -> list[tuple[int, ...]]:
        """Does `_note` for each group. Groups with the same parts, as the keys of rows are, share one tuple of ids."""
        numbers = list(map(tuple, map(map, repeat(id), groups)))
        distinct = dict(zip(numbers, groups))
        self._keep(chain.from_iterable(distinct), chain.from_iterable(distinct.values()), waiting)
        if len(distinct) > len(numbers) // 2:
            return numbers
        return list(map(dict(zip(distinct, distinct)).__getitem__, numbers))

    def _queue(self, depth: int, *, large: bool = False) -> list[Any]:
        return (self._distant if not depth else self._large if large else self._near)[depth]

    def _record(self, value: Any, depth: int, earlier: Record | None) -> Record:
        reader = self._readers.get(id(type(value))) or self._readers.add(type(value))
        if reader.refine:
            reader = reader.refine(value)
        shape, read, label, attributes, unnamed, by_identity, _, is_users, facts = reader
        if is_users and id(value) not in self._variables:
            if earlier and self._identifies(earlier, value):
                return earlier
            if not is_users(value):
                return shape, self._label(reader, value), 0, None, None, (), ()
        if shape.kind == OBJECT:
            depth = _ANY_DEPTH if not shape.library else LIBRARY_DEPTH if depth > LIBRARY_DEPTH else depth
        depth = _below(depth)
        waiting = self._queue(depth)
        keys: Any = None
        items: Any = ()
        length = 0
        if read:
            stop = self._items if self._items > LARGE else LARGE
            keys, items, length = read(value, 0, min(self._bounds.width, stop * CELLS_AN_ITEM if shape.grid else stop))
            if len(items) < length:
                self._copy.incomplete.add(id(value))
            if length > _MANY_ATOMS or type(items) is Cells:
                keys, items = self._note_many(keys, items, depth, earlier)
            else:
                keys, items = keys and self._note(keys, waiting), self._note(items, waiting)
                self._items -= length
        if shape.hidden:
            self._copy.incomplete.add(id(value))
        shape = shape._replace(facts=facts()) if facts and not self._bounds.shown_only else shape
        if not (label or attributes or unnamed or by_identity):
            return shape, None, length, keys, items, (), ()
        if self._bounds.shown_only:
            return shape, self._label(reader, value), length, keys, items, (), ()
        named = attributes(value) if attributes else {}
        others = self._note([*named.values(), *(unnamed(value) if unnamed else ())], waiting)
        return shape, self._label(reader, value), length, keys, items, tuple(named), others

    def _identifies(self, record: Record, value: Any) -> bool:
        """Says whether a record is that of this very function, class or module, which was then only identified."""
        _, label, _, _, items, _, _ = record
        return bool(items is None and label and label.state and label.state[1] == self._identity(value))

    def _label(self, reader: Reader, value: Any) -> Plain | None:
        label = reader.label(value) if reader.label else None
        if not reader.by_identity or self._bounds.shown_only:
            return label
        content, template, state = label or Plain("")
        return Plain(content, template, (state, self._identity(value)))

    def _identity(self, value: Any) -> object:
        """Gives what tells an object from any other, even from a later one at its address.

        An object has one plain weak reference for as long as anything holds that. A bare `object()` is itself held.
        """
        try:
            mark = value if type(value) is object else ref(value)
        except TypeError:
            return id(value), *map(id, get_referents(value))
        self._copy.marks.append(mark)
        return id(mark)

    def _note(self, parts: Sequence[Any], waiting: list[Any]) -> tuple[int, ...]:
        """Gives the ids of an object's parts, and sees that they are copied too."""
        numbers = tuple(map(id, parts))
        self._keep(numbers, parts, waiting)
        return numbers

    def _keep(self, numbers: Iterable[int], parts: Iterable[Any], waiting: list[Any]) -> None:
        met, atoms = self._met, self._copy.atoms
        for number, part in zip(numbers, parts):
            if id(type(part)) in ATOM_TYPES:
                atoms[number] = part
            elif number not in met:
                met[number] = part
                waiting.append(part)

    def _note_many(self, keys: Any, items: Any, depth: int, earlier: Record | None) -> tuple[Any, Any]:
        if type(items) is Cells:
            self._items -= len(items) // CELLS_AN_ITEM
            return None, items
        self._items -= len(items)
        waiting = self._queue(depth, large=len(items) > LARGE)
        old_keys, old_items = earlier[3:5] if earlier else (None, None)
        keys = keys and (_atoms(keys, old_keys) or self._note(keys, waiting))
        return keys, _atoms(items, old_items) or self._note(items, waiting)


def _below(depth: int) -> int:
    return depth - 1 if 0 < depth < _ANY_DEPTH else depth


def _atoms(parts: Sequence[Any], earlier: Any) -> Atoms | None:
    """Gives the parts as `Atoms` if they all are. The earlier ones serve again if they are the very same."""
    if type(earlier) is not Atoms:
        return Atoms(parts) if all_atoms(parts) else None
    fresh = [*compress(parts, map(is_not, parts, earlier)), *parts[len(earlier) :]]
    if not fresh and len(parts) == len(earlier):
        return earlier
    return Atoms(parts) if all_atoms(fresh) else None


def _unreadable(value: Any, error: Exception) -> Record:
    name = of_type(type(value), "__name__")
    return Shape(name, UNREADABLE, hidden=True), Plain(f"<{name}: {type(error).__name__}>"), 0, None, None, (), ()
