"""Samples a running Python from outside, by reading its memory. It runs in the server, or under `via` in the relay.

A thread inside the program would get the GIL only where Python offers it, at calls and at the ends of loops, and so
would put the time of `key in items` on a later line. From here the program is not slowed, and is seen in C calls too.
"""

from __future__ import annotations

import contextlib
import os
import random
import struct
import sys
import threading
import time
from collections import Counter
from functools import cache
from typing import Optional

from ....inside.cpython import OFFSETS, CPython, is_users_python
from ....messages import PlaceInfo
from ..messages import InterpreterInfo, SampleInfo

INTERVAL = 0.005
"""On average. It varies, so as not to keep step with a loop."""
IDLE = 0.03
"""A thread with less than this share of a processor has only waited."""
_PTHREAD_SIZE = 1024
_TICKS = 100
"""A second, as Linux counts a thread's time."""

_Where = tuple[Optional[PlaceInfo], Optional[str]]


def sample(pid: int, interpreter: InterpreterInfo, seconds: float, ended: threading.Event) -> list[SampleInfo] | None:
    """Blocks for that long, or until `ended` is set. Gives None if it cannot read that Python, or may not."""
    if sys.platform != "linux" or interpreter.minor not in OFFSETS:
        return None
    with contextlib.suppress(OSError), open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:

        def read(address: int, size: int) -> bytes:
            if len(data := os.pread(memory.fileno(), size, address)) < size:
                raise ValueError("it is not mapped")
            return data

        return _Sampler(pid, CPython(read, interpreter.minor), interpreter.agent).run(seconds, ended)
    return None


class _Sampler:
    def __init__(self, pid: int, python: CPython, agent: int) -> None:
        self._pid, self._python, self._agent = pid, python, agent
        self._is_users = cache(is_users_python)

    def run(self, seconds: float, ended: threading.Event) -> list[SampleInfo]:
        before, end = self._processor_times(), time.monotonic() + seconds
        seen: Counter[tuple[int, _Where]] = Counter()
        ticks = 0
        while not ended.wait(random.uniform(0, 2 * INTERVAL)) and (time.monotonic() < end or not ticks):
            ticks += 1
            with contextlib.suppress(OSError, ValueError, OverflowError):
                for state in self._python.threads(self._agent):
                    with contextlib.suppress(OSError, ValueError, OverflowError):  # it has moved on meanwhile
                        if state != self._agent and (where := self._where(state)):
                            seen[self._python.pthread(state), where] += 1
        used = {id: it - before.get(id, 0) for id, it in self._processor_times().items()}
        is_idle = cache(lambda pthread: self._used_by(pthread, used) < IDLE * seconds)
        return [SampleInfo(*where, count / ticks, is_idle(pthread)) for (pthread, where), count in seen.items()]

    def _where(self, state: int) -> _Where | None:
        """Gives the user's nearest line, and the function that it has called; else only the innermost function."""
        innermost, called = None, None
        for frame in self._python.frames(state):
            if self._is_users(frame.file):
                return PlaceInfo(file=frame.file, line=frame.line, function=frame.function), called
            innermost = innermost or frame
            called = frame.function if f"{os.sep}inside{os.sep}" not in frame.file else None
        return innermost and (None, innermost.function)

    def _processor_times(self) -> dict[int, float]:
        times, tasks = {}, f"/proc/{self._pid}/task"
        with contextlib.suppress(OSError):
            for thread in os.listdir(tasks):
                with contextlib.suppress(OSError), open(f"{tasks}/{thread}/stat", "rb") as status:
                    times[int(thread)] = sum(map(int, status.read().rpartition(b")")[2].split()[11:13])) / _TICKS
        return times

    def _used_by(self, pthread: int, used: dict[int, float]) -> float:
        """The C library's record of a thread holds its id. One that is not found has ended, so it was at work."""
        with contextlib.suppress(OSError, ValueError):
            for (number,) in struct.iter_unpack("i", self._python.read(pthread, _PTHREAD_SIZE)):
                if number in used and number > 1:
                    return used[number]
        return float("inf")
