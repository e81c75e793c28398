"""Compares the objects that a program holds with those of the last look. Between looks it keeps only numbers."""

from __future__ import annotations

import gc
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from heapq import nlargest
from itertools import compress, count, islice
from operator import add, sub
from types import FrameType, ModuleType
from typing import Any, Callable, NamedTuple

from .....portable.values import Growth
from ..classes import is_users, is_users_module, namespace_of, of_type
from ..files import file_of
from ..isolation import own_namespaces
from .paths import module_path, path_along
from .walk import Walk

MAX_TYPES = 10
NOISE = 4096
"""Bytes that libraries gain by themselves, or by the look itself."""
LARGE, LARGE_BUFFER = 8, 4096
"""The lengths from which a container or a buffer is followed from look to look."""
SUSPECTS = 40
"""How many of the containers that have grown most are looked into."""
PROBED, PROBE_DEPTH, PROBE_WIDTH = 20, 4, 2000
"""How many of the newest parts of one are looked into, how deep, and at how many objects."""
MAX_STEPS = 12
"""A longer path is cut, and so names a holder further up."""
_OVERHEAD = 32
_CONTAINERS = {dict: 40, list: 8, set: 32, deque: 8, tuple: 8}
_BUFFERS = {str: 1, bytes: 1, bytearray: 1}
"""Both with the bytes that each element takes."""


class _Tally(NamedTuple):
    """The objects of one type."""

    total: int = 0
    size: int = 0
    users_size: int = 0
    """The bytes of those that the user's modules and frames lead to."""


class Census:
    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], _Tally] | None = None
        """By the module and the name of the type."""
        self._lengths: dict[int, int] = {}
        """By id, those of the large containers."""

    def look(self, frames: list[FrameType], own: list[Any]) -> list[Growth]:
        """The program is stopped in these frames. No way leads through the `own` objects, which are dea's."""
        return self._compare(_Heap(frames, own))

    def _compare(self, heap: _Heap) -> list[Growth]:
        now: dict[tuple[str, str], _Tally] = {}
        kinds: dict[tuple[str, str], int] = {}
        for kind, total in reversed(heap.counts.most_common()):
            name = _name(heap.kinds[kind])
            now[name] = _Tally(*map(add, now.get(name, _Tally()), (total, heap.sizes[kind], heap.users_sizes[kind])))
            kinds[name] = kind
        before, lengths = self._tallies, self._lengths
        self._tallies, self._lengths = now, {id(heap.objects[place]): it for place, it in heap.lengths.items()}
        gains = {name: _Tally(*map(sub, it, (before or {}).get(name, _Tally()))) for name, it in now.items()}
        least = max(0, max(it.size for it in gains.values()) // 100)
        names = [it for it in nlargest(MAX_TYPES, gains, key=lambda it: gains[it].size) if gains[it].size > least]
        names = [it for it in names if gains[it].users_size > 0 or gains[it].size > NOISE]
        holders = heap.holders({at: it - lengths.get(id(heap.objects[at]), 0) for at, it in heap.lengths.items()})
        chains = [heap.chain_to(kinds[name], holders, gains[name]) for name in names]  # spelling may give objects dicts
        paths = dict(zip(names, map(heap.spell, chains)))
        order = list(paths.values())
        names.sort(key=lambda name: (order.index(paths[name]), not is_users(heap.kinds[kinds[name]])))
        return [
            Growth(it[1], now[it].total, gains[it].total if before else None, gains[it].size, paths[it]) for it in names
        ]


class _Heap:
    """All the objects that modules and frames lead to. The user's come first, so that paths start from them."""

    def __init__(self, frames: list[FrameType], own: list[Any]) -> None:
        modules = {
            id(it): (name, it) for name, it in list(sys.modules.items())[::-1] if issubclass(type(it), ModuleType)
        }
        namespaces = [namespace_of(it) for _, it in modules.values()]
        self._walk = Walk([*own, *own_namespaces, *frames, *namespaces, *(it for _, it in modules.values())])
        self._roots: dict[int, tuple[str, Any]] = {}
        """By place: the expression for a root; or for its module, with that."""
        self.objects = self._walk.objects
        self._type_ids: list[int] = []
        self.kinds: dict[int, type] = {}
        self.counts: Counter[int] = Counter()
        self.sizes: Counter[int] = Counter()
        """These three are by the id of the type."""
        self.lengths: dict[int, int] = {}
        """By place, those of the large containers and buffers."""
        variables = list(_variables(frames))
        for users in (True, False):
            self.users_sizes, self._users_end = self.sizes.copy(), len(self.objects)
            self._add_roots(
                [
                    (module_path(name), it, namespace_of(it))
                    for name, it in modules.values()
                    if is_users_module(it) == users
                ]
            )
            found = {id(it): (path, None, it) for path, it, is_theirs in reversed(variables) if is_theirs == users}
            self._add_roots([root for number, root in found.items() if not self._walk.has_seen(number)])

    def holders(self, grown: dict[int, int]) -> dict[int, tuple[float, int]]:
        """Given how much containers have grown: for each type, the most bytes of it that one has gained, and which."""
        found: dict[int, tuple[float, int]] = {}
        weights = {number: _measure(kind)[1] for number, kind in self.kinds.items()}
        buffers = {place for place in grown if weights[self._type_ids[place]] == 1}
        for place in [
            it for group in (grown.keys() - buffers, buffers) for it in nlargest(SUSPECTS, group, key=grown.__getitem__)
        ]:
            container, probed = self.objects[place], min(grown[place], PROBED)
            gains: defaultdict[int, float] = defaultdict(float)
            gains[id(type(container))] = grown[place] * weights[id(type(container))]
            for part in self._below(_newest(container, probed) if probed > 0 and place not in buffers else []):
                length_of, weight = _measure(type(part))
                gains[id(type(part))] += (_fixed_size(type(part)) + weight * length_of(part)) * grown[place] / probed
            found.update((kind, (it, place)) for kind, it in gains.items() if it > found.get(kind, (0,))[0])
        return found

    def chain_to(self, kind: int, holders: dict[int, tuple[float, int]], gain: _Tally) -> list[int]:
        """Leads to the container which explains a type's growth; else to its deepest object where it has grown."""
        gained, place = holders.get(kind, (0, 0))
        if gained > gain.size / 10 and (chain := self._chain(place)):
            return chain
        among = self._type_ids[: self._users_end] if 2 * gain.users_size > gain.size else self._type_ids
        return self._chain(len(among) - 1 - among[::-1].index(kind)) or self._chain(among.index(kind), len(among)) or []

    def spell(self, chain: list[int]) -> str:
        start, module = self._roots[chain[0]]
        return path_along(start, [module] * (module is not None) + [self.objects[it] for it in chain[:MAX_STEPS]])

    def _chain(self, place: int | None, most: int = 10 * MAX_STEPS) -> list[int] | None:
        chain: list[int] = []
        while place is not None:
            if len(chain) == most:
                return None
            chain.append(place)
            place = self._walk.holder_of(place)
        return chain[::-1]

    def _add_roots(self, roots: list[tuple[str, Any, Any]]) -> None:
        places = self._walk.add_roots([it for _, _, it in roots])
        self._roots.update(zip(places, (it[:2] for it in roots)))
        self._count()
        for place in [it for it in self.lengths if it >= places.start and issubclass(type(self.objects[it]), dict)]:
            self._walk.add_keys(place)
        self._count()

    def _count(self) -> None:
        """Counts and measures the objects that have been found since it was last called."""
        for start in range(len(self._type_ids), len(self.objects), 20_000):
            chunk = self.objects[start : start + 20_000]
            kinds = list(map(type, chunk))
            self._type_ids += (numbers := list(map(id, kinds)))
            for number, total in Counter(numbers).items():
                if number not in self.kinds:
                    self.kinds[number] = kinds[numbers.index(number)]
                kind = self.kinds[number]
                self.counts[number] += total
                self.sizes[number] += total * _fixed_size(kind)
                length_of, weight = _measure(kind)
                if weight:
                    chosen = list(map(number.__eq__, numbers))
                    lengths = list(map(length_of, compress(chunk, chosen)))
                    self.sizes[number] += weight * sum(lengths)
                    if max(lengths) >= (large := LARGE if weight > 1 else LARGE_BUFFER):
                        measured = zip(compress(count(start), chosen), lengths)
                        self.lengths.update(compress(measured, map(large.__le__, lengths)))

    def _below(self, objects: list[Any]) -> Iterator[Any]:
        """Yields them and what they hold. Classes, modules and namespaces are held by many, and so do not count."""
        seen: set[int] = set()
        for _ in range(PROBE_DEPTH):
            fresh = {
                id(it): it
                for it in objects[:PROBE_WIDTH]
                if not (issubclass(type(it), type) or self._walk.is_barred(it))
            }
            objects = [it for number, it in fresh.items() if number not in seen]
            seen.update(fresh)
            yield from objects
            objects = gc.get_referents(*objects)


def _variables(frames: list[FrameType]) -> Iterator[tuple[str, Any, bool]]:
    """Yields the expression for each variable, its value, and whether its frame is the user's."""
    calls: Counter[str] = Counter()
    for frame in frames:
        code = frame.f_code
        start = f"__locals__({code.co_name!r}{f', {calls[code.co_name]}' * bool(calls[code.co_name])})"
        calls[code.co_name] += 1
        for name, value in list(frame.f_locals.items()) if frame.f_locals is not frame.f_globals else ():
            yield f"{start}[{name!r}]", value, file_of(code).user


def _name(kind: type) -> tuple[str, str]:
    return str(of_type(kind, "__module__")), of_type(kind, "__name__")


def _measure(kind: type) -> tuple[Callable[[Any], int], int]:
    """Gives the function for the length of such an object, and the bytes of each element, which may be none."""
    for base, weight in {**_CONTAINERS, **_BUFFERS}.items():
        if issubclass(kind, base):
            return len if kind is base else base.__len__, weight
    if _name(kind) == ("numpy", "ndarray"):
        return lambda array: array.nbytes if array.base is None else 0, 1
    return lambda _: 0, 0


def _fixed_size(kind: type) -> int:
    return int(of_type(kind, "__basicsize__")) + _OVERHEAD


def _newest(container: Any, count: int) -> list[Any]:
    """Gives the last few parts, and with a dict's, their keys."""
    if issubclass(type(container), dict):
        return [part for item in islice(reversed(dict.items(container)), count) for part in item]
    if issubclass(type(container), tuple):
        return list(tuple.__getitem__(container, slice(-count, None)))
    base: Any = next(it for it in (list, deque, set) if issubclass(type(container), it))
    return list(islice(base.__iter__(container) if base is set else base.__reversed__(container), count))
