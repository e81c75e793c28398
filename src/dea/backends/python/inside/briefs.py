"""Spells an object that is too long for a preview, starting with the fields that tell it from others of its class.

It works on the nodes of a copy, so it runs none of the program's code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Callable

from .shapes import MAPPING, OBJECT, SEQUENCE

SHORT = 56
"""A reply shows this many characters of a value however little room it has."""
BOOKKEEPING = ("_sa_instance_state", "_sa_adapter")
"""What an ORM adds to each row. Django's is known by its class."""
_BOOKKEEPING_CLASS = "ModelState"
_IDENTIFYING = re.compile(r"id|pk|key|name|title|label|slug|kind|type|tag|op|val|value|text")
_POSITION = re.compile(r"(end_)?(lineno|col_offset)|coord|ctx")
_DATETIME = re.compile(r"datetime\.datetime\(([\d, ]*\d)(.*)\)")
_ZONE = re.compile(r", tzinfo=(?:datetime\.timezone\.(utc)|zoneinfo\.ZoneInfo\(key='([^']*)'\))")
_WIDE_ATOM, _LONG_ATOM = 24, 48
_MOST_FIELDS = 48
_INNER_FIELDS = 2
_MAX_DEPTH = 5

NAMED, IDENTIFYING, PLAIN, WIDE, NESTED, LONG, PRIVATE, EMPTY, POSITION, AROUND = range(10)
"""The ranks of fields. `NAMED` ones are those that the class's own `__repr__` or `__str__` reads."""


class Brief:
    """The spelling of one value. `in_full` spells an atom or a node as it is."""

    def __init__(self, in_full: Callable[[Any], Iterator[str]]) -> None:
        self._in_full = in_full
        self.omits = False
        """Whether the pieces so far have left anything out."""

    def suits(self, node: Any, text: str, cut: bool) -> bool:
        """Says whether it would tell more than `text`, which has the fields in their own order."""
        if not _is_record(node):
            return (
                cut and _is_listing(node) and any(_is_record(node.items[at]) for at in range(min(len(node.items), 2)))
            )
        if any(map(_is_bookkeeping, *_fields(node))):
            return True
        return cut or (len(text) > SHORT and self._rank(node, node.keys[0], node.items[0], ()) > PLAIN)

    def pieces(self, item: Any, around: tuple[int, ...] = (), neighbour: Any = None) -> Iterator[str]:
        """`around` has the objects that are being spelled around it. `neighbour` is another element of its list."""
        if not (_is_record(item) or _is_listing(item)):
            yield self._atom(item)
        elif item.number in around or len(around) > _MAX_DEPTH:
            self.omits = True
            yield f"{item.shape.opener}...{item.shape.closer}"
        elif _is_record(item):
            yield from self._record(item, around, neighbour)
        else:
            yield from self._listing(item, (*around, item.number))

    def _listing(self, node: Any, around: tuple[int, ...]) -> Iterator[str]:
        yield node.shape.opener
        for index, item in enumerate(node.items):
            yield ", " * bool(index) + (f"{self._atom(node.keys[index])}: " if node.keys else "")
            yield from self.pieces(item, around, node.items[index - 1 if index else min(1, len(node.items) - 1)])
        self.omits |= node.partial
        yield ", ..." * node.partial + (",)" if (node.shape.opener, node.length) == ("(", 1) else node.shape.closer)

    def _record(self, node: Any, around: tuple[int, ...], neighbour: Any) -> Iterator[str]:
        fields = [(name, it) for name, it in zip(*_fields(node)) if not _is_bookkeeping(name, it)]
        ranked = [(self._rank(node, name, it, around), name, it) for name, it in fields]
        ranked.sort(key=lambda field: field[0])
        shown = self._inner(node, ranked, neighbour) if around else ranked
        told = {name for rank, name, _ in ranked if rank < EMPTY}.issubset(name for _, name, _ in shown)
        yield node.shape.opener
        for place, (_, name, item) in enumerate(shown):
            yield f"{', ' * bool(place)}{name}="
            yield from self.pieces(item, (*around, node.number))
        if len(shown) < len(fields) or node.length > _MOST_FIELDS or node.partial:
            self.omits = True
            yield ", ..." * (not told or node.length > _MOST_FIELDS or node.partial) if shown else "..."
        yield node.shape.closer

    def _inner(self, node: Any, ranked: list[tuple[int, str, Any]], neighbour: Any) -> list[tuple[int, str, Any]]:
        """Chooses the few fields that an object inside another gets."""
        plain = [it for it in ranked if it[0] <= WIDE and not _has_parts(it[2])]
        nested = [it for it in ranked if it[0] <= NESTED and _has_parts(it[2])]
        if _is_record(neighbour) and neighbour.number != node.number:
            theirs = dict(zip(*_fields(neighbour)))
            plain = [it for it in plain if self._atom(it[2]) != self._atom(theirs.get(it[1]))] or plain
        is_link = len(nested) == 1 and nested[0][2].shape.type == node.shape.type
        return plain[:_INNER_FIELDS] + nested * is_link if plain else nested or ranked[:1]

    def _rank(self, node: Any, name: str, item: Any, around: tuple[int, ...]) -> int:
        if _has_parts(item) and item.number in around:
            return AROUND
        if _POSITION.fullmatch(name):
            return POSITION
        if item is None or (type(item) is str and not item) or (_is_listing(item) and not item.length):
            return EMPTY
        is_named = name in node.shape.named or name.lstrip("_") in node.shape.named
        if name.startswith("_") and not is_named:
            return PRIVATE
        if _has_parts(item):
            return NESTED
        if is_named:
            return NAMED
        if (width := len(self._atom(item))) > _LONG_ATOM:
            return LONG
        return IDENTIFYING if _IDENTIFYING.fullmatch(name) else WIDE if width > _WIDE_ATOM else PLAIN

    def _atom(self, item: Any) -> str:
        text = ""
        for piece in self._in_full(item):
            if len(text := text + piece) > 4 * SHORT:
                break
        return moment(text)


def moment(text: str) -> str:
    """Shortens the repr of a datetime, to the likes of `datetime(2031-03-04 05:06:07 UTC)`. Any other text stays."""
    if not (found := _DATETIME.fullmatch(text)):
        return text
    year, month, day, hour, minute, second, micro = [*map(int, found[1].split(", ")), 0, 0, 0, 0][:7]
    time = f"{hour:02}:{minute:02}:{second:02}" + f".{micro:06}" * bool(micro)
    rest = _ZONE.sub(lambda zone: " UTC" if zone[1] else f" {zone[2]}", found[2])
    return f"datetime({year:04}-{month:02}-{day:02} {time}{rest})"


def _has_parts(item: Any) -> bool:
    return bool(getattr(item, "length", 0) and not item.leaf)


def _is_record(item: Any) -> bool:
    return _has_parts(item) and item.shape.kind == OBJECT and bool(item.keys) and not item.shape.grid and _named(item)


def _named(node: Any) -> bool:
    return all(type(node.keys[at]) is str for at in range(min(len(node.keys), _MOST_FIELDS)))


def _is_listing(item: Any) -> bool:
    shape = getattr(item, "shape", None)
    return bool(shape and shape.kind in (SEQUENCE, MAPPING) and shape.opener and not (shape.grid or item.leaf))


def _fields(node: Any) -> tuple[list[str], list[Any]]:
    places = range(min(len(node.items), _MOST_FIELDS))
    return [node.keys[at] for at in places], [node.items[at] for at in places]


def _is_bookkeeping(name: str, item: Any) -> bool:
    return name in BOOKKEEPING or (
        name == "_state" and hasattr(item, "shape") and item.shape.name == _BOOKKEEPING_CLASS
    )
