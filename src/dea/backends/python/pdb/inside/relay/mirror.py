"""Finds what has changed in the files of a recording. They are mapped into memory, so their times say nothing."""

from __future__ import annotations

import contextlib
import os
import zlib
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice

from .messages import FilePart

BLOCK = 1 << 18
BATCH = 32
_ORDER = (".events", ".texts", "index", "stopped", ".unit")
"""Each file comes after those that refer to it, so that a copy taken while the program runs lacks nothing."""


class Changes:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._sent: dict[str, dict[int, tuple[int, int]]] = {}
        """By file and offset, the length and the checksum of each block."""
        self._round: Iterator[FilePart] | None = None

    def next_batch(self) -> list[FilePart]:
        self._round = self._round or self._parts()
        if not (batch := list(islice(self._round, BATCH))):
            self._round = None
        return batch

    def _parts(self) -> Iterator[FilePart]:
        present: set[str] = set()
        for ending in _ORDER:
            paths = (os.path.join(folder, it) for folder, _, names in os.walk(self._folder) for it in names)
            for path in [it for it in paths if it.endswith(ending)]:
                present.add(name := os.path.relpath(path, self._folder))
                with contextlib.suppress(OSError):
                    yield from self._parts_of(name, path, whole=ending == ".unit")
        for name in self._sent.keys() - present:
            del self._sent[name]
            yield FilePart(name, None)

    def _parts_of(self, name: str, path: str, *, whole: bool) -> Iterator[FilePart]:
        """A file that is sent `whole` never changes."""
        if whole and name in self._sent:
            return
        sent = self._sent.setdefault(name, {})
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            for offset in range(0, size or 1, size + 1 if whole else BLOCK):
                data = file.read(size if whole else min(BLOCK, size - offset))
                if sent.get(offset) != (mark := (len(data), zlib.crc32(data))):
                    sent[offset] = mark
                    yield FilePart(name, size, offset, b64encode(zlib.compress(data, 1)).decode())
