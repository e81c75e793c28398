"""Runs the relay until the link drops, and then ends every process of the command.

It forks first. Each of the two ends all its descendants as it leaves, so nothing is left if either is killed.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys
import time
from typing import NoReturn

assert sys.platform != "win32"

from .....inside.channel import Channel
from .....messages import Call, answer
from .messages import PATIENCE, PREFIX, RelayEvent
from .operations import Relay, in_thread

_SET_CHILD_SUBREAPER = 36
_SLOW = ("digests", "sample", "recorded")


def main(folder: str) -> NoReturn:
    _adopt_orphans()
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _leave(folder))
    if relay := os.fork():
        os.waitpid(relay, 0)
        _leave(folder)
    _adopt_orphans()
    channel: Channel[RelayEvent] = Channel(0, 1, PREFIX)
    operations, heard = Relay(folder, channel), [time.monotonic()]

    def respond(call: Call) -> None:
        reply = answer(call, [operations])
        if call.number:
            channel.send(reply)

    def watch() -> None:
        while time.monotonic() < heard[0] + PATIENCE:
            time.sleep(1)
        _leave(folder, operations)

    in_thread(watch)
    os.write(1, PREFIX + b"started\n")
    try:
        for call in channel.calls():
            heard[0] = time.monotonic()
            in_thread(respond, call) if call.operation in _SLOW else respond(call)
    finally:
        _leave(folder, operations)


def _adopt_orphans() -> None:
    """Makes this process the parent of any descendant that loses its own, where the system can."""
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _leave(folder: str, relay: Relay | None = None) -> NoReturn:
    if relay:
        relay.end_group()
    while sum(map(_kill, _children())):
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        time.sleep(0.01)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _kill(child: int) -> bool:
    try:
        os.kill(child, signal.SIGKILL)
    except OSError:  # it runs as another user
        return False
    return True


def _children() -> list[int]:
    found = []
    for name in filter(str.isdecimal, os.listdir("/proc") if os.path.isdir("/proc/self") else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            found += [int(name)] * (int(status.read().rpartition(b")")[2].split()[1]) == os.getpid())
    return found
