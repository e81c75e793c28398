"""Stops every thread of the program together, and lets them all go again."""

from __future__ import annotations

import sys
import threading
from _queue import SimpleQueue
from _thread import RLock, get_ident
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count, islice
from types import FrameType
from typing import Any, Callable, NamedTuple

from ....messages import ThreadInfo
from ...inside.collector import collector
from ...inside.jobs import MAIN_THREAD, Job, OverdueError, in_own_thread, own_threads
from ...inside.scopes import drop_locals_copy
from ...inside.stacks import StackEntry, live_stack, other_threads


class Stack:
    """One thread's frames at one stop, walked only as far as they are asked for."""

    def __init__(self, entries: Iterable[StackEntry]) -> None:
        self._rest = iter(entries)
        self._entries: list[StackEntry] = []

    def slice(self, start: int, count: int) -> list[StackEntry]:
        self._entries += islice(self._rest, max(0, start + count - len(self._entries)))
        return self._entries[start : start + count]

    def __iter__(self) -> Iterator[StackEntry]:
        yield from self.slice(0, sys.maxsize)


class ParkedThread:
    """A thread that is waiting out a stop. Meanwhile it runs the evaluations that are meant for it."""

    def __init__(self, frame: FrameType | None) -> None:
        self.frame = frame
        self.jobs: SimpleQueue[Job[Any] | None] = SimpleQueue()
        self.job: Job[Any] | None = None


class LeftStop(NamedTuple):
    """A stop that one thread has left, to run a call that has been entered."""

    parked: ParkedThread | None
    frozen: frozenset[int]
    stacks: dict[int, Stack]
    exception: BaseException | None


class Threads:
    """The program's threads: their numbers, their stacks, and whether they are stopped."""

    def __init__(self) -> None:
        self.unrecorded: Callable[[], AbstractContextManager[None]] = nullcontext
        """Keeps what a thread does for the debugger out of the recording, if there is one."""
        self.on_running: Callable[[bool], None] = lambda _: None
        """Is told when the program's code ceases to run, and when it runs again, if only for an evaluation."""
        self.reset()

    def reset(self) -> None:
        """Forgets every thread, as a forked child has to."""
        self._lock = RLock()  # a signal handler may come here while its thread is here already
        self.stopped = False
        self.abandoned = False
        """Whether the server is out of reach, so that nothing may stop."""
        self.held: frozenset[int] = frozenset()
        """The threads that park at their next event. One that is blocked in C does so when it wakes."""
        self.frozen: frozenset[int] = frozenset()
        """The threads that stay stopped between stops, while another runs a call that has been entered."""
        self.leader: int | None = None
        """The thread that began the stop."""
        self.parked: dict[int, ParkedThread] = {}
        self.exception: BaseException | None = None
        self.examined: set[FrameType] = set()
        """The frames whose variables have been read in this stop."""
        self._stacks: dict[int, Stack] = {}
        self._numbers = {threading.main_thread().ident or MAIN_THREAD: 1}
        self._next_number = count(2)

    def top_frames(self) -> dict[int, FrameType]:
        """Leaves out the calling thread."""
        return {ident: frame for ident, frame in other_threads().items() if ident not in own_threads}

    def number(self, ident: int) -> int:
        """Gives a thread's id in replies, where the real one would cost six tokens."""
        if ident not in self._numbers:
            self._numbers[ident] = self.new_number()
        return self._numbers[ident]

    def new_number(self) -> int:
        return next(self._next_number)

    def ident(self, number: int) -> int | None:
        return next((ident for ident, known in list(self._numbers.items()) if known == number), None)

    def describe(self) -> list[ThreadInfo]:
        names = {thread.ident: thread.name for thread in list(threading._active.values())}  # type: ignore[attr-defined]
        return sorted(ThreadInfo(self.number(ident), names.get(ident, "")) for ident in self.top_frames())

    def is_exempt(self) -> bool:
        """Says whether the calling thread is doing the debugger's work."""
        ident = get_ident()
        working = ident in own_threads or ident in self.parked or ident == self.leader
        return working or self.abandoned or sys.is_finalizing()

    def stack(self, ident: int) -> Stack:
        if ident not in self._stacks:
            parked = self.parked.get(ident)
            self._stacks[ident] = Stack(live_stack(parked.frame if parked else self.top_frames().get(ident)))
        return self._stacks[ident]

    def begin_stop(self) -> bool:
        """Begins a stop, unless one is in force."""
        with self._lock:
            if self._must_wait():
                return False
            collector.hold()
            self.stopped, self.leader = True, get_ident()
            self.held = frozenset({*self.top_frames(), get_ident()} - own_threads)
            return True

    def show(self, entries: Iterable[StackEntry], exception: BaseException | None) -> None:
        """Says what the calling thread's stack is to look like in this stop."""
        self._stacks[get_ident()] = Stack(entries)
        self.exception = exception

    def park_if_held(self, frame: FrameType) -> None:
        """Waits out a stop that another thread has begun."""
        if get_ident() in self.held and not self.is_exempt():
            self.park(frame)

    def park(self, frame: FrameType | None, on_parked: Callable[[], object] | None = None) -> None:
        """Waits until the stop is over. `on_parked` is called once this thread is ready for jobs."""
        with self.unrecorded():
            self._wait(ParkedThread(frame), on_parked)

    def _wait(self, parked: ParkedThread, on_parked: Callable[[], object] | None) -> None:
        ident = get_ident()
        with self._lock:
            if not self._must_wait():
                return
            self.parked[ident] = parked
        if on_parked:
            on_parked()
        interruption = None
        while True:
            interruption = _serve(parked) or interruption
            with self._lock:
                if not self._must_wait():  # else the next stop began before this thread could move
                    del self.parked[ident]
                    break
        if interruption:
            raise interruption

    def submit(self, ident: int | None, job: Job[Any]) -> None:
        """Runs a job in the thread itself if that is free, since its thread-local state and its locks are there."""
        parked = self.parked.get(ident or 0)
        self.on_running(True)
        if parked and not parked.job:
            parked.jobs.put(job)
        else:
            in_own_thread(job.run)

    def abandon(self) -> None:
        """Lets the program run on for good."""
        self.abandoned, self.frozen = True, frozenset()
        self.release()

    def release(self) -> None:
        """Ends the stop."""
        while self.examined:
            drop_locals_copy(self.examined.pop())
        self.on_running(True)
        with self._lock:
            self.stopped, self.leader, self.held = False, None, self.frozen.difference(self.parked)
            self.exception, self._stacks = None, {}
            collector.release()
            for parked in self.parked.values():
                parked.jobs.put(None)

    def leave_stop(self) -> LeftStop:
        """Ends the stop for the calling thread alone, which is running a job."""
        with self._lock:
            left = LeftStop(self.parked.pop(get_ident(), None), self.frozen, self._stacks, self.exception)
            self.frozen = self.held - {get_ident()}
            self.release()
        return left

    def return_to_stop(self, left: LeftStop, is_own: bool) -> None:
        """Puts that stop back in force. With `is_own`, the calling thread becomes one of dea's again."""
        while not self.begin_stop():
            self.park(None)
        with self._lock:
            self.frozen, self._stacks, self.exception = left.frozen, left.stacks, left.exception
            if is_own:
                own_threads.add(get_ident())
                self.held -= {get_ident()}
            if left.parked:
                left.parked.job = None  # it is all but done, so the next one need not go to another thread
                self.parked[get_ident()] = left.parked
        if self.abandoned:
            self.abandon()

    def _must_wait(self) -> bool:
        return self.stopped or get_ident() in self.frozen


def _serve(parked: ParkedThread) -> BaseException | None:
    """Runs jobs until released. Returns what the program's signal handlers raised meanwhile, to raise later."""
    interruption = None
    while True:
        try:
            parked.job = parked.jobs.get()
            if parked.job is None:
                return interruption
            parked.job.run()
        except OverdueError:
            pass
        except BaseException as error:  # noqa: BLE001
            interruption = error
        finally:
            parked.job = None
