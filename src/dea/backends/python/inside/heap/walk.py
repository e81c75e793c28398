"""Finds every object that some roots lead to. Its loops over objects all run in C, as millions of them need."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from gc import get_referents
from itertools import compress, count, repeat
from operator import is_, not_
from sys import getrefcount
from typing import Any

CHUNK = 2000
"""Objects that are opened at once."""


def _references(objects: list[Any]) -> Iterator[int]:
    return map(getrefcount, objects)


_HELD_ONCE = next(_references([object()])) + 1
"""What `_references` gives for an object that one other holds."""


class Walk:
    """Goes breadth first. It holds all that it finds, so it must not outlive the look."""

    def __init__(self, barred: list[Any]) -> None:
        """No way leads through the `barred` objects, unless they are given as roots."""
        self.objects: list[Any] = []
        self._barred = dict(zip(map(id, barred), barred))
        self._seen = set(self._barred)
        self._opened = 0
        self._starts: list[int] = []
        """Where the objects start that each chunk has led to."""
        self._holders: list[range] = []
        """Where that chunk is. For roots, nowhere."""

    def add_roots(self, roots: list[Any]) -> range:
        """Adds them and all that they lead to. Returns where the roots themselves are."""
        places = range(len(self.objects), len(self.objects) + len(roots))
        self._seen.update(map(id, roots))
        self._add(roots, range(0))
        self._finish()
        return places

    def has_seen(self, number: int) -> bool:
        """Goes by the id of an object that more than one other holds."""
        return number in self._seen

    def is_barred(self, value: Any) -> bool:
        return id(value) in self._barred

    def add_keys(self, place: int) -> None:
        """Adds the keys of a dict. If they are all strings, it does not tell the garbage collector of them."""
        table = self.objects[place]
        if len(get_referents(table)) < 2 * dict.__len__(table):
            self._add(self._new(list(dict.keys(table))), range(place, place + 1))
            self._opened = len(self.objects)

    def holder_of(self, place: int) -> int | None:
        """Finds the object through which another was reached. None is for a root."""
        holders, held = self._holders[bisect_right(self._starts, place) - 1], self.objects[place]
        while len(holders) > 1:
            first, second = holders[: len(holders) // 2], holders[len(holders) // 2 :]
            holders = first if position(held, get_referents(*self.objects[first.start : first.stop])) >= 0 else second
        return next(iter(holders), None)

    def _finish(self) -> None:
        while chunk := self.objects[self._opened : self._opened + CHUNK]:
            holders = range(self._opened, self._opened + len(chunk))
            self._opened = holders.stop
            self._add(self._new(get_referents(*chunk)), holders)

    def _new(self, parts: list[Any]) -> list[Any]:
        """Most objects have one holder, and so cannot be met twice. Only the others are looked up and noted."""
        is_shared = list(map(_HELD_ONCE.__lt__, _references(parts)))
        if True not in is_shared:
            return parts
        shared = list(compress(parts, is_shared))
        by_id = dict(zip(map(id, shared), shared))
        fresh = list(compress(by_id.values(), map(not_, map(self._seen.__contains__, by_id))))
        self._seen.update(by_id)
        return [*fresh, *compress(parts, map(not_, is_shared))]

    def _add(self, found: list[Any], holders: range) -> None:
        if found:
            self._starts.append(len(self.objects))
            self._holders.append(holders)
            self.objects += found


def position(value: Any, among: Iterable[Any]) -> int:
    """Gives -1 if it is not there. Unlike `index`, it calls no `__eq__`."""
    return next(compress(count(), map(is_, among, repeat(value))), -1)
