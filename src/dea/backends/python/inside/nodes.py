"""Defines the snapshot nodes for Python objects: how each is spelled, compared and reached by a path."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from keyword import iskeyword
from marshal import dumps
from operator import is_not, ne, or_
from typing import Any, Optional

from ....portable.snapshot import SHARED, UNNAMED, Node, spell, window
from ....portable.values import LEAD_WIDTH, PREVIEW_WIDTH, Delta, Value
from .arrays import Cells
from .briefs import SHORT, Brief, moment
from .copies import UNREADABLE, Atoms, Copy
from .readers import CLASS
from .shapes import MAPPING, OBJECT, SET, Plain, Shape
from .table_changes import table_changes

MAX_KEY = 200
MAX_DIGITS = 4000
_CHUNK = 1024
_KEY_DEPTH = 8
_ALWAYS_SHOWN = 40

Pairing = Iterator[tuple[Any, Optional[Node], Optional[Node]]]


class Leaf(Node):
    """A value with no parts."""

    __slots__ = ("plain", "type")

    def __init__(self, type: str, plain: Plain, *, partial: bool = False) -> None:
        self.type, self.plain, self.identity, self.partial = type, plain, None, partial

    def show(self, unlike: Node | None = None, width: int = PREVIEW_WIDTH) -> Value:
        content, template, _ = self.plain
        length, start, lead = None, 0, ""
        if template and isinstance(content, (str, bytes)):
            length = len(content)
            if isinstance(unlike, Leaf) and type(unlike.plain.content) is type(content):
                start = window(content, unlike.plain.content)
                before = content[max(0, start - LEAD_WIDTH) : start]
                lead = before if isinstance(before, str) else before.decode("latin-1")
            content = content[start : start + width]
        text = template % _repr(content) if template else content
        cut = len(text) > width
        return Value(text[:width], self.type, len(text) if cut and length is None else length, cut, start, lead=lead)

    def differs(self, other: Node) -> bool:
        if self is UNSEEN or other is UNSEEN:
            return False
        return not (isinstance(other, Leaf) and _equal_atoms(self.plain.content, other.plain.content)) or (
            (self.type, self.plain.template) != (other.type, other.plain.template)
        )

    def pair(self, later: Node) -> Iterable[tuple[Any, Node | None, Node | None]]:
        return ()


UNSEEN = Leaf("", Plain("..."), partial=True)
"""Stands for whatever lay beyond the bounds of a snapshot, or could not be read."""


class _Parts(Sequence[Any]):
    """The parts of a branch, each looked up by its id when it is needed."""

    def __init__(self, copy: Copy, numbers: tuple[int, ...]) -> None:
        self._copy, self.numbers = copy, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        return item_of(self._copy, self.numbers[index])


class Branch(Node):
    """One object of a copy. Its keys and items are atoms or nodes.

    A part's key for `path` is its position, the complement of that for a map's key, or the name of an attribute.
    """

    __slots__ = (
        "_copy",
        "_names",
        "_opened",
        "_others",
        "items",
        "keys",
        "label",
        "length",
        "number",
        "shape",
    )

    def __init__(self, copy: Copy, number: int) -> None:
        self.shape, self.label, self.length, keys, items, self._names, self._others = copy.records[number]
        self.keys: Any = _Parts(copy, keys) if type(keys) is tuple else keys
        self.items: Any = _Parts(copy, items) if type(items) is tuple else () if items is None else items
        self._opened = items is not None
        self._copy, self.number = copy, number
        self.identity = number if self.shape.type else None  # a table's column is made anew for each look
        self.partial = len(self.items) < self.length

    def address(self) -> int:
        return -self.number

    @property
    def leaf(self) -> Leaf | None:
        """What is shown in its place, if its parts are not."""
        return Leaf(self.shape.name, self.label) if self.label and not (self.shape.opener and self.length) else None

    def holds_array(self) -> bool:
        """Says whether its copy has an array or a table anywhere."""
        return any(shape.grid for shape, *_ in self._copy.records.values())

    def show(self, unlike: Node | None = None, width: int = PREVIEW_WIDTH) -> Value:
        if unlike or width != PREVIEW_WIDTH:
            return self._spelled(unlike, width)
        if self.number not in (previews := self._copy.previews):
            previews[self.number] = self._spelled(None, width)
        return previews[self.number]

    def _spelled(self, unlike: Node | None, width: int) -> Value:
        if leaf := self.leaf:
            shown = leaf.show(unlike.leaf if isinstance(unlike, Branch) else unlike, width)
            return shown._replace(text=moment(shown.text)) if len(shown.text) > SHORT and not shown.cut else shown
        longest = max(width, MAX_KEY + 1)
        text, cut = spell(self._pieces((), longest), width)
        start = 0
        if width == PREVIEW_WIDTH and (brief := self._brief(text, cut, unlike)):
            text, cut = brief
        elif cut and isinstance(unlike, Branch) and unlike.shape.kind == self.shape.kind and not unlike.leaf:
            if self.shape.kind == SET:  # show the members that only this one has
                theirs = set(map(_token, unlike.items))
                only = (index for index, item in enumerate(self.items) if _token(item) not in theirs)
                text, _ = spell(self._pieces((), longest, only), width)
            elif start := self._first_difference(unlike):
                pieces = self._pieces((), longest, range(start, len(self.items)))
                next(pieces)  # the opener
                text, cut = spell(pieces, width)
        return Value(text, self.shape.name, self.length, cut or self.partial, start, record=self.shape.kind == OBJECT)

    def _brief(self, text: str, cut: bool, unlike: Node | None) -> tuple[str, bool] | None:
        """Gives its telling fields first, if that says more than `text`, and does not hide how `unlike` differs."""
        if not (brief := Brief(pieces_of)).suits(self, text, cut):
            return None
        text, cut = spell(brief.pieces(self))
        if (
            isinstance(unlike, Branch)
            and text[:_ALWAYS_SHOWN] == spell(Brief(pieces_of).pieces(unlike), _ALWAYS_SHOWN)[0]
        ):
            return None
        return text, cut or brief.omits

    def differs(self, other: Node) -> bool:
        if not isinstance(other, Branch):
            return other is not UNSEEN
        if self._is_same(other) or UNREADABLE in (self.shape.kind, other.shape.kind):
            return self.shape.name != other.shape.name
        ours, theirs = self.shape, other.shape
        if (ours.type, ours.kind, self.label) != (theirs.type, theirs.kind, other.label):
            return True
        if len(self._others) - len(self._names) != len(other._others) - len(other._names):
            return True
        if ours.grid and ours.grid.differs(theirs.grid):
            return True
        if self.partial or other.partial:
            return self.length != other.length
        if ours.kind == SET:
            return self.length != other.length or None in self._matches(other)
        if ours.kind == MAPPING and type(matches := self._matches(other)) is list:
            kept = [was for was in matches if was is not None]
            return kept != sorted(kept) and len(kept) == self.length == other.length  # only the order has changed
        return False

    def pair(self, later: Node) -> Pairing:
        if not isinstance(later, Branch):
            return
        changed, unsure, _ = self._copy.differences(later._copy)
        if self._is_same(later):
            yield from [(UNNAMED, UNSEEN, UNSEEN)] * (self.number in unsure)
            return
        if self.shape.hidden or later.shape.hidden or (unsure and self._keeps_any(unsure, later)):
            yield UNNAMED, UNSEEN, UNSEEN
        if self._opened and later._opened:
            yield from self._pair_items(later, changed)
            yield from self._pair_others(later, changed)

    def path(self, own: str, key: Any) -> str:
        if not isinstance(key, int):
            return attribute_path(own, key if isinstance(key, str) else CLASS)
        if key < 0:
            return f"list({own})[{~key}]"
        return part_path(own, self.shape, key, self.keys, key)

    def overview(self, own: str, later: Node, *, whole: bool) -> Delta | None:
        if not (isinstance(later, Branch) and self.shape.facts and self.shape.name == later.shape.name):
            return None
        return later.shape.facts and table_changes(own, self.shape.facts, later.shape.facts, list_columns=whole)

    def _is_same(self, later: Branch) -> bool:
        return self.number == later.number and self.number not in self._copy.differences(later._copy).changed

    def _keeps_any(self, numbers: set[int], later: Branch) -> bool:
        """Says whether both hold one of these objects."""
        ours, theirs = (
            numbers.intersection([*it._others, *getattr(it.keys, "numbers", ()), *getattr(it.items, "numbers", ())])
            for it in (self, later)
        )
        return not ours.isdisjoint(theirs)

    def _matches(self, later: Branch) -> Sequence[int | None]:
        """For each of the later one's keys, or members, gives the position that it has here."""
        changed, _, matched = self._copy.differences(later._copy)
        if (both := (self.number, later.number)) not in matched:
            old, new = (it.items if it.shape.kind == SET else it.keys or () for it in (self, later))
            matched[both] = _match(old, new, changed)
        return matched[both]

    def _pair_items(self, later: Branch, changed: set[int]) -> Pairing:
        """Pairs parts by position, key or membership. Each is named by its later position, if it still has one."""
        old, new = self.items, later.items
        matches = self._matches(later) if self.keys or later.keys or self.shape.kind == SET else range(0)
        if type(matches) is range:
            shared = min(len(old), len(new))
            moved = ((index, index) for index in _may_differ_at(old, new, changed))
            added, removed = range(shared, len(new)), range(shared, len(old))
        else:
            was, now = _numbers(old), _numbers(new)
            kept = [(it, index) for index, it in enumerate(matches) if it is not None]
            moved = ((it, index) for it, index in kept if was[it] != now[index] or was[it] in changed)
            added = (index for index, it in enumerate(matches) if it is None)  # type: ignore[assignment]
            removed = sorted(set(range(len(old))).difference(matches))  # type: ignore[assignment]
            if self.shape.kind == MAPPING:
                yield from self._pair_keys(later, kept, changed)
        for before, after in moved:
            if not _equal_atoms(first := old[before], second := new[after]):
                yield after, node_of(first), node_of(second)
        yield from ((index, None, node_of(new[index])) for index in added)
        yield from ((index, node_of(old[index]), None) for index in removed)

    def _pair_keys(self, later: Branch, kept: list[tuple[int, int]], changed: set[int]) -> Pairing:
        was, now = _numbers(self.keys or ()), _numbers(later.keys or ())
        for before, after in kept:
            if (was[before] != now[after] or was[before] in changed) and isinstance(self.keys[before], Node):
                yield ~after, self.keys[before], node_of(later.keys[after])

    def _pair_others(self, later: Branch, changed: set[int]) -> Pairing:
        old, new = dict(zip(self._names, self._others)), dict(zip(later._names, later._others))
        named = ((SHARED if name == CLASS else name, old.get(name), new.get(name)) for name in {**old, **new})
        unnamed = zip(self._others[len(old) :], later._others[len(new) :])
        for key, was, now in [*named, *((UNNAMED, *numbers) for numbers in unnamed)]:
            if was != now or was in changed:
                yield key, self._node(was), later._node(now)

    def _node(self, number: int | None) -> Any:
        return None if number is None else node_of(item_of(self._copy, number))

    def _first_difference(self, other: Branch) -> int:
        if self.shape.grid and other.shape.grid and (self.shape.opener != other.shape.opener or self.keys):
            return 0  # their shapes say most
        shared = min(len(self.items), len(other.items))
        by_memory = type(self.items) is type(other.items) is not _Parts and not self.keys
        for index in _may_differ_at(self.items, other.items, set()) if by_memory else range(shared):
            entries = ([it.items[index], it.keys[index] if it.keys else None] for it in (self, other))
            if any(old is not new and node_of(old).show() != node_of(new).show() for old, new in zip(*entries)):
                return index
        return max(0, shared - 1)

    def _pieces(self, around: tuple[int, ...], longest: int, indices: Iterable[int] | None = None) -> Iterator[str]:
        """Spells it, or its parts at `indices`. `around` has the objects that are being spelled around it."""
        shape = self.shape
        if self.number in around:
            yield f"{shape.opener}...{shape.closer}"
            return
        if shape.kind == SET and not self.length:
            yield f"{shape.name}()"
            return
        around = (*around, self.number)
        yield shape.opener
        for place, index in enumerate(range(len(self.items)) if indices is None else indices):
            yield ", " if place else ""
            if self.keys and shape.kind == OBJECT:
                yield f"{key}=" if type(key := self.keys[index]) is str else ""
            elif self.keys:
                yield from pieces_of(self.keys[index], around, longest)
                yield ": "
            yield from pieces_of(self.items[index], around, longest)
        yield ", ..." if self.partial else ""
        yield ",)" if (shape.opener, self.length) == ("(", 1) else shape.closer


def item_of(copy: Copy, number: int) -> Any:
    """Gives the atom or the node that a copy has under an id."""
    return Branch(copy, number) if number in copy.records else copy.atoms.get(number, UNSEEN)


def node_of(item: Any) -> Any:
    """Gives the node for an item of a branch, where an atom stands for itself."""
    if isinstance(item, Node):
        return item
    return Leaf("", item) if type(item) is Plain else Leaf(type(item).__name__, Plain(item, "%s"))


def part_path(own: str, shape: Shape, index: int, keys: Any, place: int) -> str:
    """Gives the path of the part at `index`, whose key is at `place` in `keys`."""
    if shape.grid:
        return str(shape.grid.path(own, index))
    if not keys:
        return shape.route.format(own, index)
    key = keys[place]
    if shape.kind == OBJECT and type(key) in (str, int):
        return attribute_path(own, key) if type(key) is str else f"{own}[{key}]"
    holder = f"vars({own})" if shape.kind == OBJECT else own
    if _is_literal(key):
        text, cut = spell(pieces_of(key), MAX_KEY)
        if not (cut or _has_namesake(key, keys)):
            return f"{holder}[{text}]"
    return f"list({holder}.values())[{index}]"


def attribute_path(own: str, name: str) -> str:
    private = name.startswith("__") and not name.endswith("__")  # inside a class it would be read as another
    return f"{own}.{name}" if name.isidentifier() and not (private or iskeyword(name)) else f"vars({own})[{name!r}]"


def pieces_of(item: Any, around: tuple[int, ...] = (), longest: int = MAX_KEY + 1) -> Iterator[str]:
    if isinstance(item, Branch) and not item.leaf:
        yield from item._pieces(around, longest)
    else:
        shown = node_of(item).show(width=longest)
        yield shown.text + "..." * shown.cut


def _is_literal(key: Any) -> bool:
    if isinstance(key, Branch) and key.label:  # an enum's member
        names = key.label.content.split(".") if key.label.template is None else ()
        return len(names) == 2 and all(map(str.isidentifier, names))
    if isinstance(key, Branch):
        return key.shape.opener == "(" and not key.partial and all(map(_is_literal, key.items))
    return key is not UNSEEN and (not isinstance(key, (float, complex)) or key - key == 0)


def _has_namesake(key: Any, keys: Any) -> bool:
    """Says whether another key is spelled like this member of an enum, as one of a reloaded class is."""
    return isinstance(key, Branch) and bool(key.label) and sum(getattr(it, "label", 0) == key.label for it in keys) > 1


def _numbers(parts: Any) -> Sequence[int]:
    return parts.numbers if type(parts) is _Parts else tuple(map(id, parts))


def _may_differ_at(old: Any, new: Any, changed: set[int]) -> Iterable[int]:
    if type(old) is Cells or type(new) is Cells:
        return old.differing(new) if type(old) is type(new) else range(min(len(old), len(new)))
    if type(old) is type(new) is Atoms:
        return _differing_atoms(old, new)
    was, now = _numbers(old), _numbers(new)
    return compress(count(), map(or_, map(ne, was, now), map(changed.__contains__, was)))


def _differing_atoms(old: Atoms, new: Atoms) -> Iterator[int]:
    """Passes quickly over runs of equal atoms that were made anew, as a table's cells are for each look."""
    for start in range(0, 0 if old is new else min(len(old), len(new)), _CHUNK):
        ours, theirs = old[start : start + _CHUNK], new[start : start + _CHUNK]
        others = list(compress(count(start), map(is_not, ours, theirs)))
        if len(others) < _CHUNK // 8 or dumps(ours, 2) != dumps(theirs, 2):  # this version records no sharing
            yield from others


def _match(old: Any, new: Any, changed: set[int]) -> Sequence[int | None]:
    """Gives each of the `new` keys its position among the `old`, or None; a range if they all have kept theirs.

    A key is matched with the same object if that is unchanged, else with an equal value, else with itself as it was.
    """
    was, now = _numbers(old), _numbers(new)
    if was == now and changed.isdisjoint(was):
        return range(len(now))
    first = dict(zip(reversed(was), range(len(was) - 1, -1, -1)))
    matches = [None if number in changed else first.pop(number, None) for number in now]
    left = set(range(len(was))).difference(matches)
    equal: dict[object, deque[int]] = {}
    for place in sorted(left):
        equal.setdefault(_token(old[place]), deque()).append(place)
    for index in [index for index, it in enumerate(matches) if it is None] if left else ():
        if places := equal.get(_token(new[index])):
            matches[index] = place = places.popleft()
            left.remove(place)
    for index in [index for index, it in enumerate(matches) if it is None and first.get(now[index]) in left]:
        if isinstance(key := new[index], Branch) and key.shape.kind == OBJECT and not key.label:
            matches[index] = first.pop(now[index])
    return matches


def _token(item: Any, depth: int = _KEY_DEPTH) -> object:
    """Gives what makes a key, or a set's member, the same one from snapshot to snapshot."""
    if not isinstance(item, Branch):
        return type(item), repr(item) if isinstance(item, (float, complex)) else item
    if not (item.shape.by_value and depth):
        return item.number
    parts = [_token(it, depth - 1) for it in ([] if item.shape.grid else item.items)]
    return item.shape.type, item.label and item.label[:2], frozenset(parts) if item.shape.kind == SET else tuple(parts)


def _equal_atoms(old: Any, new: Any) -> bool:
    """Says whether two atoms are the same value, without making nodes of them. NaN is itself, and -0.0 is not 0.0."""
    if type(old) is not type(new) or isinstance(old, Node):
        return False
    return repr(old) == repr(new) if isinstance(old, (float, complex)) else bool(old == new)


def _repr(atom: Any) -> str:
    if isinstance(atom, int) and atom.bit_length() > 3 * MAX_DIGITS:  # decimal is slow, or refused
        return hex(atom)
    return repr(atom)
