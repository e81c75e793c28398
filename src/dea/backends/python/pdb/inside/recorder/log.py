"""Writes one process's recording into files that are mapped into its memory, so that even a kill loses nothing."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
from _thread import RLock
from struct import Struct
from time import monotonic_ns
from typing import Any

from ......portable.recording import EVENT_SIZE, STOPPED, TEXT, Process

SMALLEST, LARGEST = 1 << 16, 1 << 24
"""The bytes in a file. Each is twice as large as the last one that was filled, so that a short run takes little."""

_header = Struct(TEXT).pack


class Log:
    def __init__(self, folder: str, limit: int) -> None:
        """Past `limit` bytes, the oldest segments are deleted."""
        self._folder, self._limit = folder, limit
        self._largest = max(SMALLEST, min(LARGEST, limit // 8 // SMALLEST * SMALLEST))
        self.lock = RLock()
        self._run: str | None = None
        self._lines = 0
        self.segment = -1
        self._sizes: dict[int, int] = {}
        """The bytes in each segment that is kept."""
        self._orphans: list[mmap.mmap] = []
        self.events: Any = None
        self._texts: Any = None
        self.stopped = False

    def begin(self) -> None:
        """Starts a run of this process's own. After a fork, that goes on from where its parent's was."""
        inherited = self.events.tell() // EVENT_SIZE if self.events else 0
        parent = self._run and os.path.basename(self._run)
        process = Process(os.getpid(), parent, self.segment + 1, inherited, self._lines)
        self._run = os.path.join(self._folder, f"{monotonic_ns():020}-{os.getpid()}")
        self.lock, self._sizes, self._lines = RLock(), {}, 0
        with contextlib.suppress(OSError):
            os.mkdir(self._run, 0o700)
        self.note(process)
        self._open(SMALLEST, SMALLEST)

    def note(self, record: tuple[Any, ...]) -> None:
        """Adds a line to the index."""
        assert self._run
        try:
            with open(os.path.join(self._run, "index"), "ab", buffering=0) as index:
                index.write(json.dumps([type(record).__name__, *record]).encode() + b"\n")
            self._lines += 1
        except OSError:
            self._stop()

    def add_unit(self, digest: str, unit: bytes) -> None:
        """Stores a unit where every process of the session finds it, unless another has."""
        if not os.path.exists(path := os.path.join(self._folder, f"{digest}.unit")):
            try:
                write_whole(path, unit)
            except OSError:
                self._stop()

    def add_text(self, text: str, length: int) -> int:
        """Returns the payload that names the text."""
        data = text.encode("utf-8", "surrogatepass")
        data = _header(len(data), length) + data
        while not self.stopped:
            texts, segment = self._texts, self.segment
            try:
                start = texts.tell()
                texts.write(data)
                if texts.tell() == start + len(data) and texts is self._texts:  # else another thread came between
                    return segment << 32 | start  # type: ignore[no-any-return]
            except ValueError:
                self.turn(segment, len(data))
        return 0

    def is_full(self, size: int) -> bool:
        with self.lock:
            return bool(self.events.tell() + size > len(self.events))

    def turn(self, full: int, text_size: int = 0) -> None:
        """Goes on to the next segment, unless another thread has done so since `full` was found to be."""
        with self.lock:
            if full == self.segment and not self.stopped:
                events, texts = (min(self._largest, max(SMALLEST, 2 * it.tell())) for it in (self.events, self._texts))
                self._open(events, texts + text_size)

    def _open(self, events_size: int, texts_size: int) -> None:
        number, old = self.segment + 1, (self.events, self._texts)
        while len(self._sizes) > 1 and sum(self._sizes.values()) + events_size + texts_size > self._limit:
            oldest = min(self._sizes)
            del self._sizes[oldest]
            for suffix in ("events", "texts"):
                with contextlib.suppress(OSError):
                    os.remove(f"{self._run}/{oldest}.{suffix}")
        try:
            texts = _mapped(f"{self._run}/{number}.texts", texts_size)
            events = _mapped(f"{self._run}/{number}.events", events_size - events_size % EVENT_SIZE)
        except OSError:
            self._stop()
            return
        self._sizes[number] = events_size + texts_size
        self.events, self._texts, self.segment = events, texts, number
        for it in filter(None, old):
            self._close(it)

    def _close(self, mapped: mmap.mmap) -> None:
        """A map has a descriptor. If the program has closed that, its number may be another file's by now."""
        with contextlib.suppress(OSError):
            if mapped.size() == len(mapped):
                mapped.close()
                return
        mapped.seek(0, os.SEEK_END)
        self._orphans.append(mapped)

    def _stop(self) -> None:
        self.stopped = True
        with contextlib.suppress(OSError), open(f"{self._run}/{STOPPED}", "wb"):
            pass


def write_whole(path: str, data: bytes) -> None:
    """Writes a file that no other process can find half-written."""
    partial = f"{path}.{os.getpid()}"
    with open(partial, "wb") as file:
        file.write(data)
    os.replace(partial, path)


def _mapped(path: str, size: int) -> mmap.mmap:
    """Takes the room on the disk first: a full one would otherwise kill the program, as it wrote to the map."""
    with open(partial := f"{path}.new", "w+b") as file:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            file.write(bytes(size))
    os.replace(partial, path)
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), size)
