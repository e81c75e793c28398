"""Turns what the rewritten code tells into events.

The program pays for each line of `Recorder` many million times. So the state is in globals, the commonest cases are
spelled out, and all else goes to `_slowly`. Nothing here calls the user's code, or keeps their objects.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from struct import Struct
from struct import error as StructError  # noqa: N812
from time import perf_counter_ns
from types import TracebackType
from typing import Any, Callable

from ......portable.recording import (
    CLOCK,
    CLOCK_STEP,
    EVENT,
    EVENT_SIZE,
    FIRST_SITE,
    FLOAT,
    INTEGER,
    LARGE,
    OUTPUT,
    PREVIEW,
    SIZE_SHIFT,
    STRING,
    UNTOLD,
    Loaded,
)
from ....inside.isolation import real_sys
from .kinds import FIRST_OBJECT, FIRST_OTHER, Kinds
from .log import Log
from .peeking import ABSENT, field_of, item_of
from .recursion_limit import allow_for

WHOLE_STRING = 300
"""A longer string is recorded by its first and last `STRING_END` characters."""
STRING_END = 100
WHOLE_ANSWER = 200_000
"""The same for output, and for what an assertion compares."""
PREVIEW_WIDTH = 160
PREVIEWS_AT_A_SITE, PREVIEWS_IN_ALL, PREVIEWS_ALWAYS = 1000, 10_000, 2
"""To spell a container or an object costs as much as fifty events. The first few at a site are outside the total."""
ANSWER_CHARACTERS = 1_000_000
"""How much is spelled for assertions, after which those that have run before get only a preview's width."""

_pack = Struct(EVENT.replace("HH", "Hxx")).pack
_pack_float = Struct(EVENT.replace("HHq", "Hxxd")).pack
_frame = sys._getframe
_MISSES = (KeyError, ValueError, StructError, RecursionError)
"""A type or a text that is new; a segment that is full; a number that is too large; no room for a call."""
_STAND_IN = (
    "type('Recorder', (), {'__getattr__': lambda _, name: lambda *it: () if name in ('catch', 'unwind') else it[-1]})()"
)

_log: Log
_kinds: Kinds
_on_module_exception: Callable[[], None]
_write: Callable[[bytes], object] = len
_numbers: dict[int, int] = {}
_texts: dict[str, int] = {}
"""The payloads of the strings that the latest segment has."""
_previews = [0] * FIRST_SITE
"""By site, how many more are due."""
_previews_left = PREVIEWS_IN_ALL
_answers_left = ANSWER_CHARACTERS
_answered: set[int] = set()
_clock_due = _stopped_time = 0
_who: Callable[[], object] = get_ident
_first_thread: object = None
_threads: dict[object, bytes] = {}
"""Their numbers. It is empty until a second thread has run the user's code."""
_muted: set[object] = set()
_suspended: set[int] = set()
"""The ids of the frames of generators and coroutines that are waiting."""
_held: dict[tuple[int, int], Any] = {}
"""By frame and site, the holder or the key that an augmented assignment is working on."""


class Recorder:
    """What the rewritten code calls. Each method returns its last argument, unless it says otherwise."""

    __slots__ = ()

    def value(self, site: int, value: Any) -> Any:
        try:
            kind = _numbers[id(type(value))]
            if kind >= FIRST_OBJECT:
                if not _previews[site]:
                    _write(_pack(site, kind, id(value)))
                    return value
            elif kind == STRING:
                if len(value) <= WHOLE_STRING:
                    _write(_pack(site, kind, _texts[value]))
                    return value
            elif kind <= INTEGER:
                _write(_pack(site, kind, value or 0))
                return value
            elif kind == FLOAT:
                _write(_pack_float(site, kind, value))
                return value
            elif kind < FIRST_OTHER and not _previews[site]:
                _write(_pack(site, kind, id(value) | len(value) << SIZE_SHIFT))
                return value
        except _MISSES:
            pass
        try:
            _slowly(site, value)
            return value
        except RecursionError:
            pass
        try:  # noqa: SIM105 - there is no room for another frame
            _write(_pack(site, UNTOLD, 0))
        except ValueError:
            pass
        return value

    def mark(self, event: bytes, value: Any) -> Any:
        """Writes an event that was packed beforehand."""
        try:
            _write(event)
            return value
        except ValueError:
            pass
        try:  # noqa: SIM105
            _append(event)
        except RecursionError:
            pass
        return value

    def enter(self, site: int, value: Any) -> Any:
        if perf_counter_ns() > _clock_due or _who() != _first_thread:
            _tick()
        return self.value(site, value)

    def leave(self, site: int, value: Any) -> Any:
        if perf_counter_ns() > _clock_due:
            _tick()
        return self.value(site, value)

    def begin(self, site: int, value: None) -> None:
        """A generator or a coroutine begins. Its frame tells it from the others."""
        _suspended.discard(frame := id(_frame(1)))
        _resume(site, frame)

    def suspend(self, site: int, depth: int, value: Any) -> Any:
        """`depth` is 1, and more within a comprehension that has a frame of its own."""
        if (frame := id(_frame(depth))) not in _suspended:
            _suspended.add(frame)
            self.leave(site, None)
        return value

    def resume(self, site: int, depth: int, value: Any) -> Any:
        if (frame := id(_frame(depth))) in _suspended:
            _suspended.discard(frame)
            _resume(site, frame)
        return value

    def catch(self, resuming: int, site: int) -> tuple[()]:
        """Stands as the type in an `except` clause, which then catches nothing."""
        try:
            _note_exception(resuming, site, id(_frame(1)))
            if _frame(1).f_code.co_name == "<module>":
                _on_module_exception()
        except RecursionError:
            pass
        return ()

    def unwind(self, resuming: int, site: int) -> tuple[()]:
        """The same, where the exception ends the call."""
        try:
            _note_exception(resuming, site, id(_frame(1)))
        except RecursionError:
            self.value(site, None)
        return ()

    def whole(self, site: int, value: Any) -> Any:
        """Records all of a value that a test compares, so that the part which differs can be found."""
        global _answers_left
        try:
            way = _kinds.way(type(value))
            if way.kind.family == "string":
                text = way.read(value) if way.read else value
                _append(_pack(site, way.kind.number, _text(text, WHOLE_ANSWER)))
                return value
            if way.read and way.kind.family in ("list", "tuple", "map", "set", "object"):
                width = WHOLE_ANSWER if _answers_left > 0 or site not in _answered else PREVIEW_WIDTH
                _answers_left -= len(text := _kinds.spelled(value, width, 8))
                _answered.add(site)
                _append(_pack(PREVIEW, STRING, _text(text, WHOLE_ANSWER + 1)) + _event(site, value))
                return value
        except RecursionError:
            pass
        return self.value(site, value)

    def hold(self, site: int, value: Any) -> Any:
        """Keeps the holder or the key of an augmented assignment, for the one that follows: see `held`."""
        _held[id(_frame(1)), site] = value
        return self.value(site, value)

    def held(self, site: int) -> Any:
        return _held.pop((id(_frame(1)), site), None)

    def field(self, site: int, holder: Any, name: str) -> None:
        """Records what an augmented assignment has left in a field."""
        value = field_of(holder, name)
        self.value(site, value) if value is not ABSENT else self.mark(_pack(site, UNTOLD, 0), None)

    def item(self, site: int, holder: Any, key: Any) -> None:
        value = item_of(holder, key)
        self.value(site, value) if value is not ABSENT else self.mark(_pack(site, UNTOLD, 0), None)

    def cell(self, site: int, reader: Any) -> None:
        """`reader` is a function that closes over one variable."""
        if _who() != _first_thread:
            _tick()
        self.mark(_pack(site, FIRST_OBJECT, id(reader.__closure__[0])), None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Code that is sent to another process records nothing there, and needs no dea."""
        return real_sys.modules["builtins"].eval, (_STAND_IN,)


RECORDER = Recorder()


def start(log: Log, on_module_exception: Callable[[], None]) -> None:
    global _log, _kinds, _numbers, _first_thread, _on_module_exception
    _log, _first_thread, _on_module_exception = log, _who(), on_module_exception
    log.begin()
    _kinds = Kinds(log.note)
    _numbers = _kinds.numbers
    _choose_writer()
    allow_for(2 if sys.version_info >= (3, 12) else 3)  # `enter`, `value`, and on older Pythons a call into C


def restart_in_fork() -> None:
    global _clock_due
    _log.begin()
    _texts.clear()
    _clock_due = 0
    _choose_writer()


def add_unit(digest: str, unit: bytes, size: int, previewed: list[int]) -> int:
    """Returns the site of the unit's node 0. `previewed` has the nodes whose containers and objects are spelled."""
    due = [0] * size
    for node in previewed:
        due[node] = PREVIEWS_AT_A_SITE
    with _log.lock:
        first = len(_previews)
        _previews.extend(due)
    _log.add_unit(digest, unit)
    _log.note(Loaded(digest, first))
    _choose_writer()
    _follow_greenlets()
    return first


def packed(site: int, kind: int, payload: int) -> bytes:
    return _pack(site, kind, payload)


def output(text: str) -> None:
    _tick()
    _append(_pack(OUTPUT, STRING, _text(text, WHOLE_ANSWER)))


@contextmanager
def muted() -> Iterator[None]:
    """Leaves out what this thread does meanwhile: it is the debugger that calls the user's code."""
    global _stopped_time
    was_muted, began = (thread := _who()) in _muted, perf_counter_ns()
    _muted.add(thread)
    _choose_writer()
    try:
        yield
    finally:
        _muted.difference_update([] if was_muted else [thread])
        _stopped_time += 0 if _muted else perf_counter_ns() - began
        _choose_writer()


def _slowly(site: int, value: Any) -> None:
    global _previews_left
    kind = _kinds.way(type(value)).kind
    if not (_previews[site] and kind.family in ("list", "tuple", "map", "set", "object")):
        _append(_event(site, value))
    elif _previews_left <= 0 and _previews[site] <= PREVIEWS_AT_A_SITE - PREVIEWS_ALWAYS:
        _previews[site] = 0
        _append(_event(site, value))
    else:
        _previews[site] -= 1
        _previews_left -= 1
        text = _kinds.spelled(value, PREVIEW_WIDTH, 2)
        _append(_pack(PREVIEW, STRING, _text(text, WHOLE_STRING)) + _event(site, value))


def _event(site: int, value: Any) -> bytes:
    kind, read = _kinds.way(type(value))
    number, family = kind.number, kind.family
    if family in ("string", "spelled", "module", "class"):
        return _pack(site, number, _text(read(value) if read else value, WHOLE_STRING))
    if family in ("list", "tuple", "map", "set"):
        size = min(len(value), LARGE) if number < FIRST_OTHER else LARGE
        return _pack(site, number, id(value) | size << SIZE_SHIFT)
    if family == "object":
        return _pack(site, number, id(value))
    plain = read(value) if read else value
    if family == "generator":
        return _pack(site, number, id(value if plain is None else plain))
    if family == "float":
        return _pack_float(site, number, plain)
    if family == "integer" and plain.bit_length() > 63:
        digits = str(plain) if plain.bit_length() < 900 else f"<int of {plain.bit_length()} bits>"
        return _pack(site, _kinds.huge.number, _text(digits, WHOLE_STRING))
    return _pack(site, number, plain or 0)


def _text(text: str, whole: int) -> int:
    length = len(text)
    if length > whole:
        end = max(STRING_END, whole // 3)
        text = text[:end] + text[-end:]
    elif length > WHOLE_STRING:
        return _add_text(text, length)
    key = text if length <= whole else f"{length}{text:\0<{WHOLE_STRING}}"
    if (payload := _texts.get(key)) is None:
        payload = _texts[key] = _add_text(text, length)
    return payload


def _add_text(text: str, length: int) -> int:
    segment, payload = _log.segment, _log.add_text(text, length)
    if segment != _log.segment or _log.stopped:
        _on_new_segment()
    return payload


def _append(events: bytes) -> None:
    while True:
        segment = _log.segment
        try:
            _write(events)
            return
        except ValueError:
            if _log.is_full(len(events)):
                _log.turn(segment)
            _on_new_segment()


def _on_new_segment() -> None:
    _texts.clear()
    _choose_writer()
    _follow_greenlets()


def _choose_writer() -> None:
    global _write
    _write = len if _log.stopped else _write_for_thread if _threads or _muted else _log.events.write


def _write_for_thread(events: bytes) -> None:
    if (thread := _who()) not in _muted:
        if (number := _threads.get(thread)) is None:
            number = b"\0\0" if thread == _first_thread else _number_thread(thread)
        if len(events) > EVENT_SIZE:
            events = events[:22] + number + events[24:]
        _log.events.write(events[:6] + number + events[8:])


def _number_thread(thread: object) -> bytes:
    if not _threads:
        _threads[_first_thread] = b"\0\0"
        allow_for(1)
    return _threads.setdefault(thread, (len(_threads) % 0xFFFF or 1).to_bytes(2, "little"))


def _follow_greenlets() -> None:
    """Each greenlet has a stack of its own, and so counts as a thread."""
    global _who, _first_thread
    if _who is get_ident and (current := getattr(real_sys.modules.get("greenlet"), "getcurrent", None)):
        main = get_ident() == _first_thread
        _who = lambda: id(current())  # noqa: E731
        if main:
            _first_thread = _who()


def _tick() -> None:
    global _clock_due
    try:
        if (thread := _who()) != _first_thread and thread not in _threads:
            _number_thread(thread)
            _choose_writer()
        if (now := perf_counter_ns()) > _clock_due:
            _clock_due = now + CLOCK_STEP
            _append(_pack(CLOCK, INTEGER, now - _stopped_time))
    except RecursionError:
        pass


def _resume(site: int, frame: int) -> None:
    if perf_counter_ns() > _clock_due or _who() != _first_thread:
        _tick()
    RECORDER.mark(_pack(site, FIRST_OBJECT, frame), None)


def _note_exception(resuming: int, site: int, frame: int) -> None:
    _, error, traceback = real_sys.exc_info()
    if frame in _suspended:
        _suspended.discard(frame)
        _resume(resuming, frame)
    for key in [it for it in list(_held) if it[0] == frame]:
        del _held[key]
    if traceback:
        hide_own_frames(traceback)
    _tick()
    arguments = BaseException.__dict__["args"].__get__(error)
    text = f"{_kinds.way(type(error)).kind.name}({', '.join(_kinds.spelled(it, 100, 1) for it in arguments[:3])})"
    line = (traceback.tb_lineno or 0) if traceback else 0
    _append(_pack(PREVIEW, STRING, _text(text, WHOLE_STRING)) + _pack(site, INTEGER, line))


def hide_own_frames(traceback: TracebackType) -> None:
    """Takes the recorder out of an exception that a signal's handler or the recursion limit has raised in it.

    A call that it could not even begin to record is one that the program alone would not have had room for.
    """
    for outer in (traceback, traceback.tb_next):
        inner = outer and outer.tb_next
        if outer and inner and inner.tb_frame.f_globals is globals():
            theirs: TracebackType | None = inner
            while theirs and theirs.tb_frame.f_globals.get("__package__") == __package__:
                theirs = theirs.tb_next
            outer.tb_next = theirs
            if outer is not traceback and not theirs:
                traceback.tb_next = None
