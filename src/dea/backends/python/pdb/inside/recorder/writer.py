"""Gives events their threads and times, and writes them and their texts to the log."""

from __future__ import annotations

from _thread import get_ident
from functools import partial
from struct import Struct
from time import perf_counter_ns
from typing import Any, Callable

from ......portable.recording import CLOCK, CLOCK_STEP, EVENT, EVENT_SIZE, INTEGER, OUTPUT, STRING
from ....inside.isolation import real_sys
from ....inside.jobs import own_threads
from ..recursion import allow_for
from .log import Log
from .recursion_limit import NO_ROOM
from .tracebacks import pass_on_signal

WHOLE_STRING = 300
"""A longer string is recorded by its first and last `STRING_END` characters."""
STRING_END = 100
WHOLE_ANSWER = 200_000
"""The same for output, and for what an assertion compares."""
KNOWN_TEXTS = 100_000
"""How many are remembered, so that each is written once."""

pack = Struct(EVENT.replace("HH", "Hxx")).pack
"""Makes an event of the first thread from its site, kind and payload."""
pack_float = Struct(EVENT.replace("HHq", "Hxxd")).pack
_FIRST_THREAD = bytes(2)
_THREAD_AT = 6
"""Where an event has the number of its thread."""


class Writer:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.write: Callable[[bytes], object] = len
        """Writes one event or two, or raises `ValueError` if the segment is full. `append` does not."""
        self.who: Callable[[], object] = get_ident
        """Identifies the current thread."""
        self.on_change: Callable[[], None] = lambda: None
        """Is called when one of those two has been replaced."""
        self.threads: dict[object, bytes] = {get_ident(): _FIRST_THREAD}
        """The numbers of those that have run the user's code."""
        self.texts: dict[object, int] = {}
        """The payloads of the strings that the latest segment has."""
        self.named: dict[int, tuple[int, object]] = {}
        """The same by id for classes, modules and members of enums, each with the weak reference that removes it."""
        self.clock_due = self._last_time = self._muted_since = self._muted_time = 0
        self._muted: set[object] = set()

    def begin(self) -> None:
        """Starts this process's run, also after a fork."""
        self._log.begin()
        self._muted &= {self.who()}
        self.clock_due = 0
        self._follow_log()

    def append(self, events: bytes) -> None:
        while True:
            segment = self._log.segment
            try:
                self.write(events)
                return
            except ValueError as miss:
                pass_on_signal(miss)
            if self._log.is_full(len(events)) and not self._log.turn(segment):
                return
            self._follow_log()

    def text(self, text: str, whole: int = WHOLE_STRING) -> int:
        """Returns the payload for a text, of which no more than `whole` characters are kept."""
        length, key = len(text), None
        if length > whole:
            end = max(STRING_END, whole // 3)
            text = text[:end] + text[-end:]
        if len(text) <= WHOLE_STRING:
            key = (length, text) if length > whole else text
            if (known := self.texts.get(key)) is not None:
                return known
        segment, payload = self._log.segment, self._log.add_text(text, length)
        if segment != self._log.segment or self._log.stopped or len(self.texts) > KNOWN_TEXTS:
            self._follow_log()
        if key is not None:
            self.texts[key] = payload
        return payload

    def output(self, text: str) -> None:
        self.tick()
        self.append(pack(OUTPUT, STRING, self.text(text, WHOLE_ANSWER)))

    def tick(self) -> None:
        """Numbers the current thread if it is new, and writes the time if that is due."""
        try:
            if self.who is get_ident and "greenlet" in real_sys.modules:
                self._follow_greenlets()
            thread = self.who()
            if thread in self._muted or thread in own_threads:
                return
            if thread not in self.threads:
                self._add_thread(thread)
            if (now := perf_counter_ns()) > self.clock_due:
                self.clock_due = now + CLOCK_STEP
                self._last_time = max(self._last_time, now - self._muted_time)
                self.append(pack(CLOCK, INTEGER, self._last_time))
        except NO_ROOM:
            pass

    def mute(self, thread: object) -> bool:
        """Leaves out a thread's events, those of dea's own, and the time. Says whether that is a change."""
        if thread in self._muted:
            return False
        if not self._muted:
            self._muted_since = perf_counter_ns()
        self._muted.add(thread)
        self._choose_write()
        return True

    def unmute(self, thread: object) -> None:
        self._muted.discard(thread)
        if not self._muted:
            self._muted_time += perf_counter_ns() - self._muted_since
        self._choose_write()

    def _follow_log(self) -> None:
        self.texts.clear()
        self.named.clear()
        self._choose_write()

    def _choose_write(self) -> None:
        chosen = None
        while chosen != (wanted := self._wanted_write()):  # another thread may change the choice meanwhile
            self.write = chosen = wanted
            self.on_change()

    def _wanted_write(self) -> Callable[[bytes], object]:
        if self._log.stopped or self._log.events is None:
            return len
        return self._write_for_thread if self._muted or len(self.threads) > 1 else self._log.events.write

    def _write_for_thread(self, events: bytes) -> None:
        thread = self.who()
        if thread in self._muted or thread in own_threads:
            return
        number = self.threads[thread] if thread in self.threads else self._add_thread(thread)
        if number is not _FIRST_THREAD:
            events = events[:_THREAD_AT] + number + events[_THREAD_AT + 2 :]
            if len(events) > EVENT_SIZE:
                events = events[: EVENT_SIZE + _THREAD_AT] + number + events[EVENT_SIZE + _THREAD_AT + 2 :]
        self._log.events.write(events)

    def _add_thread(self, thread: object) -> bytes:
        with self._log.lock:
            if len(self.threads) == 1:
                allow_for(1)  # `_write_for_thread`
            number = self.threads.setdefault(thread, (len(self.threads) % 0xFFFF or 1).to_bytes(2, "little"))
        self._choose_write()
        return number

    def _follow_greenlets(self) -> None:
        """Each greenlet has a stack of its own, and so counts as a thread."""
        if current := getattr(real_sys.modules["greenlet"], "getcurrent", None):
            self.who = partial(_greenlet_or_thread, current)
            self.on_change()


class Muting:
    """Mutes the current thread within a `with`."""

    __slots__ = ("_is_outermost", "_thread", "_writer")

    def __init__(self, writer: Writer) -> None:
        self._writer, self._thread = writer, writer.who()

    def __enter__(self) -> None:
        self._is_outermost = self._writer.mute(self._thread)

    def __exit__(self, *_: object) -> None:
        if self._is_outermost:
            self._writer.unmute(self._thread)


def _greenlet_or_thread(current: Callable[[], Any]) -> int:
    greenlet = current()
    return get_ident() if greenlet.parent is None else id(greenlet)
