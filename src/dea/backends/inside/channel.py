"""Reads the server's calls, and writes replies and events, as lines of JSON. `client.JsonLines` is the other end."""

from __future__ import annotations

import contextlib
import json
import os
import select
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from typing import Generic, TypeVar

from ..messages import Call, Reply

CHECK_TIME = 1000
"""Milliseconds within which the reader notices that the program has closed its descriptor."""

Event = TypeVar("Event")

_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
"""The search for cycles would call `id` for each list, and an audit hook for each of those."""


class Channel(Generic[Event]):
    """A connection to the server over two descriptors, which may be the same. Any thread may send.

    A program can close a descriptor that is not its own, and open a file under that number. So each use is checked.
    """

    def __init__(self, incoming: int, outgoing: int, prefix: bytes = b"") -> None:
        """`prefix` starts each line that is sent, for a stream that others write to as well."""
        self._prefix = prefix and b"\n" + prefix
        self.open(incoming, outgoing)

    def open(self, incoming: int, outgoing: int) -> None:
        """Takes these descriptors, in place of any that have been closed."""
        self._incoming = incoming
        self._outgoing: int | None = outgoing
        self._writing = allocate_lock()
        self._files = {it: _identity(it) for it in (incoming, outgoing)}

    def calls(self) -> Iterator[Call]:
        """Yields each call as it comes, until the server has gone."""
        unread = b""
        with contextlib.suppress(OSError):
            while self._wait_for_input() and (data := os.read(self._incoming, 1 << 20)):
                *lines, unread = (unread + data).split(b"\n")
                yield from (Call(*json.loads(line)) for line in lines)

    def send(self, message: Event | Reply) -> None:
        """Writes a message at once, or drops it if the server has gone."""
        if self._outgoing is None or not self._is_ours(self._outgoing):
            return
        data = self._prefix + _encode((type(message).__name__, message)).encode() + b"\n"
        with self._writing:
            try:
                sent = os.write(self._outgoing, data)
                while sent < len(data):
                    sent += os.write(self._outgoing, memoryview(data)[sent:])
            except OSError as error:
                if not error.errno:  # a signal handler of the program's has raised TimeoutError
                    raise

    def close(self) -> None:
        outgoing, self._outgoing = self._outgoing, None
        if outgoing is not None and self._is_ours(outgoing):
            os.close(outgoing)

    def _is_ours(self, descriptor: int) -> bool:
        return _identity(descriptor) == self._files[descriptor]

    def _wait_for_input(self) -> bool:
        """Gives False if the channel is closed. A thread that waited in `read` would hide that from the server."""
        ready = False
        while self._outgoing is not None and self._is_ours(self._incoming):
            if ready or sys.platform != "linux":  # elsewhere `poll` is missing, or does not take every pipe
                return True
            waiting = select.poll()
            waiting.register(self._incoming, select.POLLIN)
            ready = bool(waiting.poll(CHECK_TIME))
        return False


def _identity(descriptor: int) -> int | None:
    if sys.platform == "win32":  # there, asking waits for the read that is under way
        return 0
    try:
        return os.fstat(descriptor).st_ino
    except OSError:
        return None
