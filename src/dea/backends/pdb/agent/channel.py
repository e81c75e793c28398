"""The agent's end of the private channel to the server."""

from __future__ import annotations

import contextlib
import json
import os
from _thread import allocate_lock
from collections.abc import Iterator
from os import read, write  # bound now, since libraries such as gevent replace them
from typing import Any


class RefusalError(Exception):
    """A request that cannot be met. Its arguments are an error code, the cause and a hint."""


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._descriptor: int | None = descriptor
        self._writing = allocate_lock()

    def requests(self) -> Iterator[Any]:
        unread = b""
        with contextlib.suppress(OSError):
            while self._descriptor is not None and (data := read(self._descriptor, 1 << 20)):
                *lines, unread = (unread + data).split(b"\n")
                yield from map(json.loads, lines)

    def send(self, **message: Any) -> None:
        if self._descriptor is None:
            return
        data = memoryview(json.dumps(message).encode() + b"\n")
        with self._writing, contextlib.suppress(OSError):
            while data:
                data = data[write(self._descriptor, data) :]

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with contextlib.suppress(OSError):
                os.close(descriptor)
