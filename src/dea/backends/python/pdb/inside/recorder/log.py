"""Writes one process's recording into files that are mapped into its memory, so that even a kill loses nothing."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
from _thread import RLock, get_ident
from collections.abc import Iterator
from struct import Struct
from time import monotonic_ns
from typing import Any, BinaryIO

from ......portable.recording import EVENT_SIZE, STOPPED, TEXT, Loaded, Process
from .tracebacks import pass_on_signal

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
        self.stopped = self._is_turning = False

    def begin(self) -> None:
        """Starts a run of this process's own. After a fork, that goes on from where its parent's was."""
        inherited = self.events.tell() // EVENT_SIZE if self.events else 0
        parent = self._run and os.path.basename(self._run)
        process = Process(os.getpid(), parent, self.segment + 1, inherited, self._lines)
        self._run = os.path.join(self._folder, f"{monotonic_ns():020}-{os.getpid()}")
        self.lock, self._sizes, self._lines = RLock(), {}, 0
        self._is_turning = False
        with contextlib.suppress(OSError):
            os.mkdir(self._run, 0o700)
        self.note(process)
        if not self.stopped:
            self._open(SMALLEST, SMALLEST)

    def note(self, record: tuple[Any, ...]) -> None:
        """Adds a line to the index."""
        if self.stopped:  # the last line may be cut short, or the unit missing
            return
        try:
            with open(f"{self._run}/index", "ab") as index:
                index.write(json.dumps([type(record).__name__, *record]).encode() + b"\n")
            self._lines += 1
        except OSError:
            self._stop()

    def add_unit(self, loaded: Loaded, unit: bytes) -> None:
        """Stores a unit where every process of the session finds it, unless another has."""
        if not (self.stopped or os.path.exists(path := os.path.join(self._folder, f"{loaded.digest}.unit"))):
            try:
                write_whole(path, unit)
            except OSError:
                self._stop()
        self.note(loaded)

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
            except ValueError as miss:
                pass_on_signal(miss)
                if not self.turn(segment, len(data)):
                    break
        return 0

    def is_full(self, size: int) -> bool:
        with self.lock:
            return bool(self.events.tell() + size > len(self.events))

    def turn(self, full: int, text_size: int = 0) -> bool:
        """Goes on to the next segment, unless another thread has done so since `full` was found to be.

        Returns false to a signal handler or a finalizer that has interrupted just that. Its events are lost.
        """
        with self.lock:
            if self._is_turning:
                return False
            if full == self.segment and not self.stopped:
                events, texts = [min(self._largest, max(SMALLEST, 2 * it.tell())) for it in (self.events, self._texts)]
                try:
                    self._is_turning = True
                    self._open(events, texts + text_size)
                finally:
                    self._is_turning = False
            return True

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
        """Ends the recording. To fill the segment sends each writer the way by which it learns that."""
        self.stopped = True
        if self.events and not self.events.closed:
            self.events.seek(0, os.SEEK_END)
        with contextlib.suppress(OSError), open(f"{self._run}/{STOPPED}", "wb"):
            pass


def write_whole(path: str, data: bytes) -> None:
    with _new_file(path) as file:
        file.write(data)


def _mapped(path: str, size: int) -> mmap.mmap:
    """Takes the room on the disk first: a full one would otherwise kill the program, as it wrote to the map."""
    with _new_file(path) as file:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            file.write(bytes(size))
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), size)


@contextlib.contextmanager
def _new_file(path: str) -> Iterator[BinaryIO]:
    """Makes a private file that nobody can find half-written, and that takes no room if it cannot be finished."""
    partial = f"{path}.{os.getpid()}.{get_ident()}"
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
        os.replace(partial, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.remove(partial)
        raise
