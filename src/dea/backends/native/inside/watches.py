"""Remembers what watched memory holds, and finds the call with which a watched local ends."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ....portable.values import Change
from .differences import Comparison
from .raw import RawValue
from .reader import Source
from .snapshots import Snapshot
from .spelling import preview

REGISTERS = 4
"""Debug registers on x86-64, and on most Arm cores."""
RED_ZONE = 128
"""Bytes below the stack pointer in which a function that calls nothing keeps its variables."""


class OwningCall(NamedTuple):
    """The call whose frame holds a watched variable. It has returned once the stack has shrunk to `limit`."""

    thread: int
    returns_to: int
    limit: int


class WatchedMemory:
    def __init__(self, path: str, source: Source, raw: RawValue, owner: OwningCall | None, *, rust: bool) -> None:
        self.address, self.size, self.owner = raw.offset, raw.type.size, owner
        self.path, self._source, self._type, self._rust = path, source, raw.type, rust
        self._seen = self._look()

    def change(self) -> Change | None:
        """Returns what has changed since this was last asked."""
        (old_bytes, old), (new_bytes, new) = self._seen, self._look()
        self._seen = (new_bytes, new)
        if old_bytes == new_bytes:
            return None
        whole = Change(self.path, *(preview(it.views[self.path], follow=False) for it in (old, new)))
        return next(iter(Comparison(old, new).as_one_change(self.path).changed), whole)

    def pieces(self) -> list[tuple[int, int]]:
        """Splits the memory into the aligned runs that one debug register can cover, as addresses and sizes."""
        pieces, address, end = [], self.address, self.address + self.size
        while address < end:
            size = next(size for size in (8, 4, 2, 1) if address % size == 0 and address + size <= end)
            pieces.append((address, size))
            address += size
        return pieces

    def _look(self) -> tuple[bytes, Snapshot]:
        snapshot = Snapshot(self._source, None, rust=self._rust)
        raw = snapshot.at(self._type, self.address)
        data = raw.data()
        snapshot.take({self.path: raw}, None)
        preview(snapshot.views[self.path], follow=False)  # which copies the text that a `char *` points to
        snapshot.freeze()
        return data, snapshot


def owner_of(address: int, thread: int, stack: Iterable[tuple[int, int]]) -> OwningCall | None:
    """Finds the call whose frame holds an address, from each frame's program counter and stack pointer."""
    for index, (pc, sp) in enumerate(stack):
        if index == 0 and address < sp - RED_ZONE:
            break
        if index and address < sp:
            return OwningCall(thread, pc, sp)
    return None
