"""Reads one process's events into arrays, and finds events by their sites and values."""

import json
import mmap
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dea.portable import recording as stored
from dea.portable.recording import FIRST_SITE, PASSED, PREVIEW, SIZE_SHIFT, STOPPED, UNTOLD, Kind, Loaded, Process
from dea.recording.files.units import Node, Scope, Unit, UnitFile
from dea.recording.files.values import CONTAINERS, IDENTIFIED, TEXTS, Value

Positions = NDArray[np.intp]
IDENTITY = (1 << SIZE_SHIFT) - 1
CHUNK = 1 << 20

_EVENT = np.dtype([("site", "<u4"), ("kind", "<u2"), ("thread", "<u2"), ("payload", "<i8")])
_HEADER = struct.Struct(stored.TEXT)


class Segments:
    """The files of one process as they are now, and those that it has from before a fork."""

    def __init__(self, folder: Path, before: int | None = None, inherited: int = 0) -> None:
        """With `before`, only up to that segment, and `inherited` events of the last."""
        self.folder = folder
        numbers = sorted(int(it.stem) for it in folder.glob("*.events") if before is None or int(it.stem) < before)
        self.counts = {number: _count(folder / f"{number}.events") for number in numbers}
        # It is read last, so that it has all that those events name.
        self.index = [json.loads(line) for line in (folder / "index").read_bytes().split(b"\n")[:-1]]
        self.process = Process(*self.index[0][1:])
        if before is not None and before - 1 in self.counts:
            self.counts[before - 1] = inherited
        self.dropped = numbers[:1] != [self.process.segment]
        self.stopped = (folder / STOPPED).exists()
        self.folders = dict.fromkeys(numbers, folder)
        self.own = sum(self.counts.values())
        """How many of the events are this process's."""

    def with_ancestors(self) -> "Segments":
        if self.process.parent:
            parent = Segments(self.folder.with_name(self.process.parent), self.process.segment, self.process.inherited)
            parent.index = parent.index[: self.process.lines]
            self.index = parent.with_ancestors().index + self.index
            if not self.dropped:
                self.counts, self.folders = parent.counts | self.counts, parent.folders | self.folders
                self.dropped = parent.dropped
        return self


def _count(path: Path) -> int:
    try:
        sites = np.memmap(path, _EVENT, "r")["site"]
    except (OSError, ValueError):  # the recorder has just dropped it
        return 0
    return bisect_left(range(len(sites)), True, key=lambda index: not sites[index])


class Events:
    def __init__(self, segments: Segments, read_unit: Callable[[str], UnitFile]) -> None:
        self.pid, self.dropped, self.stopped = segments.process.pid, segments.dropped, segments.stopped
        self._folders = segments.folders
        self._texts: dict[int, bytes | mmap.mmap] = {}
        self._positions: dict[int, Sequence[int]] = {}
        self._nodes: dict[int, Node] = {}
        self._read(segments)
        self.first_own = max(0, self.count - segments.own)
        """The position of the first event that is not a parent's, from before a fork."""
        self.kinds = {it[1]: Kind(*it[1:]) for it in segments.index if it[0] == "Kind"}
        loaded = sorted((Loaded(*it[1:]) for it in segments.index if it[0] == "Loaded"), key=lambda it: it.first_site)
        self.units = [Unit(read_unit(it.digest), it.first_site) for it in loaded]
        self._first_sites = [it.first_site for it in self.units]
        self.site_count = max([FIRST_SITE, *(it.first_site + len(it.stored.roles) for it in self.units)])
        self.roles = np.zeros(self.site_count, np.uint8)
        for unit in self.units:
            digits = np.frombuffer(unit.stored.roles.encode(), np.uint8)
            self.roles[unit.first_site :][: len(digits)] = np.where(digits > 57, digits - 87, digits - 48)

    def _read(self, segments: Segments) -> None:
        total, done = sum(segments.counts.values()), 0
        columns = {name: np.empty(total, _EVENT[name]) for name in ("site", "kind", "thread", "payload")}
        for number, count in segments.counts.items():
            try:
                part = np.fromfile(self._folders[number] / f"{number}.events", _EVENT, count)
            except FileNotFoundError:
                self.dropped, done = True, 0
                continue
            for name, column in columns.items():
                column[done : done + count] = part[name]
            done += count
        self.count = done
        self.sites, self.kind_numbers, self.threads, self.payloads = (it[:done] for it in columns.values())
        # One element is read from these in a third of the time.
        self.site, self.kind, self.payload = self.sites.data, self.kind_numbers.data, self.payloads.data

    def unit_of(self, site: int) -> Unit:
        return self.units[bisect_right(self._first_sites, site) - 1]

    def unit_at(self, file: str) -> Unit | None:
        """Gives a file as it was last loaded."""
        return next((it for it in reversed(self.units) if file in (it.path, it.real_path)), None)

    def node(self, site: int) -> Node:
        if not (node := self._nodes.get(site)):
            unit = self.unit_of(site)
            node = self._nodes[site] = unit.nodes[site - unit.first_site]
        return node

    def scope_of(self, site: int) -> Scope:
        """Gives the function, class or module that a site is in, without making its unit's nodes."""
        unit = self.unit_of(site)
        number: int = unit.stored.statements[unit.stored.nodes[site - unit.first_site][1]][0]
        return unit.scopes[number].host

    def node_at(self, position: int) -> Node:
        return self.node(self.site[position])

    def value(self, position: int) -> Value | None:
        if (number := self.kind[position]) == UNTOLD:
            return None
        kind, payload = self.kinds[number], self.payload[position]
        family = kind.family
        if family in TEXTS:
            return Value(kind, *found) if (found := self.text(payload)) else None
        if family in IDENTIFIED:
            size = payload >> SIZE_SHIFT if family in CONTAINERS else None
            return Value(kind, payload & IDENTITY, size, self.preview(position))
        if family == "float":
            return Value(kind, struct.unpack("<d", struct.pack("<q", payload))[0])
        return Value(kind, None if family == "nothing" else bool(payload) if family == "truth" else payload)

    def is_identified(self, position: int) -> bool:
        """Says whether an event's value is a container or an object, or may be."""
        return self.kind[position] == UNTOLD or self.kinds[self.kind[position]].family in IDENTIFIED

    def preview(self, position: int) -> str | None:
        found = position and self.site[position - 1] == PREVIEW and self.text(self.payload[position - 1])
        return found[0] if found else None

    def text(self, payload: int) -> tuple[str, int] | None:
        """Gives a text and its true length, unless its segment has been dropped."""
        texts, start = self._segment_texts(payload >> 32), payload & 0xFFFFFFFF
        if not texts:
            return None
        size, length = _HEADER.unpack_from(texts, start)
        return texts[start + _HEADER.size : start + _HEADER.size + size].decode("utf-8", "surrogatepass"), length

    def texts_with(self, text: str, *, whole: bool) -> Iterator[int]:
        """Yields the payloads of the texts that are this one, or that hold it."""
        wanted = text.encode("utf-8", "surrogatepass")
        wanted = _HEADER.pack(len(wanted), len(text)) + wanted if whole else wanted
        for number in self._folders:
            texts, start = self._segment_texts(number), 0
            while (found := texts.find(wanted, start)) >= 0:
                start = found if whole else start
                while (end := start + _HEADER.size + _HEADER.unpack_from(texts, start)[0]) <= found:
                    start = end
                yield number << 32 | start
                start = end

    def _segment_texts(self, number: int) -> bytes | mmap.mmap:
        if number not in self._texts:
            try:
                with (self._folders[number] / f"{number}.texts").open("rb") as file:
                    self._texts[number] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            except (KeyError, OSError):
                self._texts[number] = b""
        return self._texts[number]

    def kinds_of(self, *families: str) -> NDArray[np.bool_]:
        """Makes a table that says, by a kind's number, whether it is of one of these families."""
        table = np.zeros(1 << 16, np.bool_)
        table[[number for number, kind in self.kinds.items() if kind.family in families]] = True
        return table

    def where(self, by_site: NDArray[Any], start: int = 0, stop: int | None = None) -> Positions:
        """Gives the positions of the events whose sites are true in a table."""
        stop = self.count if stop is None else stop
        chunks = (
            np.flatnonzero(by_site.take(self.sites[at : min(stop, at + CHUNK)])) + at
            for at in range(start, stop, CHUNK)
        )
        return np.concatenate([np.empty(0, np.intp), *chunks])

    def positions(self, site: int) -> Sequence[int]:
        if site not in self._positions:
            rare, sites = self._rare
            found = rare[sites.searchsorted(site) : sites.searchsorted(site, "right")]
            self._positions[site] = (
                found if len(found) or not self.total(site) else np.flatnonzero(self.sites == site)
            ).data
        return self._positions[site]

    def last(self, site: int, before: int) -> int:
        """Gives the position of a site's last event before another, or -1."""
        positions = self.positions(site)
        return positions[index - 1] if (index := bisect_left(positions, before)) else -1

    @cached_property
    def _rare(self) -> tuple[Positions, NDArray[np.uint32]]:
        """The events of the sites that have few, sorted by site. Any other site is worth a search of its own."""
        totals = self.totals.reshape(-1, 2).sum(axis=1)
        found = self.where(totals <= max(100, self.count // 50_000))
        order = np.argsort(self.sites[found], kind="stable")
        return found[order], self.sites[found][order]

    def keys(self, where: slice | Positions) -> NDArray[np.intp]:
        """Gives each event a number for its site and, where that is a test, its outcome."""
        keys: NDArray[np.intp] = self.sites[where].astype(np.intp) * 2 + (self.kind_numbers[where] == PASSED)
        return keys

    def key(self, position: int) -> int:
        return self.site[position] * 2 + (self.kind[position] == PASSED)

    def tally(self, start: int, stop: int) -> NDArray[np.intp]:
        """Counts the events of each key."""
        counts = np.zeros(self.site_count * 2, np.intp)
        for at in range(start, stop, CHUNK):
            counts += np.bincount(self.keys(slice(at, min(stop, at + CHUNK))), minlength=len(counts))
        return counts

    @cached_property
    def totals(self) -> NDArray[np.intp]:
        return self.tally(0, self.count)

    @cached_property
    def has_threads(self) -> bool:
        return bool(self.threads.any())

    def functions_named(self, name: str) -> list[Scope]:
        return self._functions.get(name, [])

    @cached_property
    def _functions(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for scope in (it for unit in self.units for it in unit.scopes if it.has_calls):
            found[scope.short_name].append(scope)
        return found

    def has_calls(self, unit: Unit) -> bool:
        """Says whether any of a unit's functions was called; or it is the first, whose top level is the program."""
        return unit is self.units[0] or any(self.total(it.enter) for it in unit.scopes if it.has_calls)

    def total(self, site: int) -> int:
        return int(self.totals[site * 2] + self.totals[site * 2 + 1])
