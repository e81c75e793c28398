"""Turns what the rewritten code tells into events.

The program pays for each line of `Recorder` many million times. So what it reads is in globals, the commonest cases are
spelled out, and all else goes to `values`. Nothing here calls the user's code, or keeps their objects.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from struct import error as StructError  # noqa: N812
from time import perf_counter_ns
from typing import Any, Callable

from ......portable.recording import FLOAT, INTEGER, NOTHING, SIZE_SHIFT, STRING, TRUTH, UNTOLD
from ....inside.isolation import real_sys
from .kinds import FIRST_CONTAINER, FIRST_OBJECT, FIRST_OTHER
from .peeking import ABSENT, field_of, item_of
from .recursion_limit import NO_ROOM
from .tracebacks import hide_own_frames, pass_on_signal
from .values import Values
from .writer import WHOLE_STRING, Writer, pack, pack_float

_frame = sys._getframe
_MISSES = (KeyError, ValueError, StructError)
"""A type that is new; a segment that is full; a number that is too large."""
_STAND_IN = """type('Recorder', (), {
    '__getattr__': lambda _, name: lambda *it: () if name in ('catch', 'drop') else it[-1]
})()"""

_writer: Writer
_values: Values
_on_module_exception: Callable[[], None]
# These are the writer's and the values', to spare each event the look-up.
_write: Callable[[bytes], object]
_who: Callable[[], object] = get_ident
_threads: dict[object, bytes]
_texts: dict[object, int]
_named: dict[int, tuple[int, object]]
_numbers: dict[int, int]
_previews: list[int]

_suspended: set[int] = set()
"""The ids of the frames of generators and coroutines that are waiting."""
_held: dict[tuple[int, int], Any] = {}
"""By frame and site, the holder or the key that an augmented assignment is working on."""


class Recorder:
    """What the rewritten code calls. Each method returns its last argument, unless it says otherwise."""

    __slots__ = ()

    def value(self, site: int, value: Any) -> Any:  # noqa: C901 - a call costs as much as a case
        try:
            owner = type(value)
            if owner is str:
                if len(value) <= WHOLE_STRING and value in _texts:
                    _write(pack(site, STRING, _texts[value]))
                    return value
            elif owner is int:
                _write(pack(site, INTEGER, value))
                return value
            elif value is None:
                _write(pack(site, NOTHING, 0))
                return value
            elif owner is bool:
                _write(pack(site, TRUTH, value))
                return value
            elif (kind := _numbers[id(owner)]) >= FIRST_OBJECT:
                if not _previews[site]:
                    _write(pack(site, kind, id(value)))
                    return value
            elif kind >= FIRST_OTHER:
                if named := _named.get(id(value)):
                    _write(pack(site, kind, named[0]))
                    return value
            elif kind < FIRST_CONTAINER:
                _write(pack_float(site, FLOAT, value))
                return value
            elif not _previews[site]:
                _write(pack(site, kind, id(value) | len(value) << SIZE_SHIFT))
                return value
        except _MISSES as miss:
            if miss.__traceback__.tb_next:  # type: ignore[union-attr]
                pass_on_signal(miss)
        try:
            _values.record(site, value)
            return value
        except NO_ROOM:
            pass
        try:  # noqa: SIM105 - there is no room for another frame
            _write(pack(site, UNTOLD, 0))
        except ValueError:
            pass
        return value

    def mark(self, event: bytes, value: Any) -> Any:
        """Writes an event that was packed beforehand."""
        try:
            _write(event)
            return value
        except ValueError as miss:
            if miss.__traceback__.tb_next:  # type: ignore[union-attr]
                pass_on_signal(miss)
        try:  # noqa: SIM105
            _writer.append(event)
        except NO_ROOM:
            pass
        return value

    def enter(self, site: int, value: Any) -> Any:
        if perf_counter_ns() > _writer.clock_due or _who() not in _threads:
            _writer.tick()
        return self.value(site, value)

    def leave(self, site: int, value: Any) -> Any:
        if perf_counter_ns() > _writer.clock_due:
            _writer.tick()
        return self.value(site, value)

    end_call = leave
    """The same past the last statement. By this name, `inside.flow` knows that no statement starts there."""

    def arrive(self, value: None) -> None:
        """A lambda begins. That has no event, but it may be the first that a thread runs."""
        if _who() not in _threads:
            _writer.tick()

    def begin(self, site: int, value: None) -> None:
        """A generator or a coroutine begins. Its frame tells it from the others."""
        _suspended.discard(frame := id(_frame(1)))
        if perf_counter_ns() > _writer.clock_due or _who() not in _threads:
            _writer.tick()
        self.mark(pack(site, FIRST_OBJECT, frame), None)

    def suspend(self, site: int, depth: int, value: Any) -> Any:
        """`depth` is 1, and more within a comprehension that has a frame of its own."""
        if (frame := id(_frame(depth))) not in _suspended:
            _suspended.add(frame)
            if perf_counter_ns() > _writer.clock_due:
                _writer.tick()
            self.mark(pack(site, NOTHING, 0), None)
        return value

    def resume(self, site: int, depth: int, value: Any) -> Any:
        if (frame := id(_frame(depth))) in _suspended:
            _suspended.discard(frame)
            if perf_counter_ns() > _writer.clock_due or _who() not in _threads:
                _writer.tick()
            self.mark(pack(site, FIRST_OBJECT, frame), None)
        return value

    def catch(self, resuming: int, site: int) -> tuple[()]:
        """Stands as the type in an `except` clause, which then catches nothing. The exception may resume the call."""
        _writer.tick()
        if (frame := id(_frame(1))) in _suspended:
            _suspended.discard(frame)
            self.mark(pack(resuming, FIRST_OBJECT, frame), None)
        try:
            _note_exception(site, _frame(1).f_code.co_name == "<module>")
            return ()
        except NO_ROOM:
            pass
        self.mark(pack(site, NOTHING, 0), None)
        return ()

    def whole(self, site: int, value: Any) -> Any:
        """Records all of a value that a test compares, so that the part which differs can be found."""
        try:
            _values.record(site, value, whole=True)
            return value
        except NO_ROOM:
            pass
        return self.value(site, value)

    def hold(self, site: int, value: Any) -> Any:
        """Keeps the holder or the key of an augmented assignment, until `held` returns it."""
        _held[id(_frame(1)), site] = value
        return self.value(site, value)

    def held(self, site: int) -> Any:
        return _held.pop((id(_frame(1)), site), None)

    def drop(self, *sites: int) -> tuple[()]:
        """Lets go of what an assignment that has failed was holding. It stands where `catch` does."""
        for site in sites:
            _held.pop((id(_frame(1)), site), None)
        return ()

    def left(self, site: int, holder: Any, key: Any, is_field: bool) -> None:
        """Records what an augmented assignment has left in a field or an item."""
        try:
            value = (field_of if is_field else item_of)(holder, key)
        except NO_ROOM:
            value = ABSENT
        if value is ABSENT:
            self.mark(pack(site, UNTOLD, 0), None)
        else:
            self.value(site, value)

    def cell(self, site: int, reader: Any) -> None:
        """`reader` is a function that closes over one variable."""
        if _who() not in _threads:
            _writer.tick()
        self.mark(pack(site, FIRST_OBJECT, id(reader.__closure__[0])), None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Code that is sent to another process records nothing there, and needs no dea."""
        return real_sys.modules["builtins"].eval, (_STAND_IN,)


RECORDER = Recorder()


def connect(writer: Writer, values: Values, on_module_exception: Callable[[], None]) -> None:
    """Has to be called before any rewritten code runs."""
    global _writer, _values, _on_module_exception, _threads, _texts, _named, _numbers, _previews
    _writer, _values, _on_module_exception = writer, values, on_module_exception
    _threads, _texts, _named = writer.threads, writer.texts, writer.named
    _numbers, _previews = values.kinds.numbers, values.previews
    writer.on_change = _follow_writer
    _follow_writer()


def _follow_writer() -> None:
    global _write, _who
    _write, _who = _writer.write, _writer.who


def _note_exception(site: int, in_module: bool) -> None:
    _, error, traceback = real_sys.exc_info()
    if in_module:
        _on_module_exception()
    if traceback:
        hide_own_frames(error, traceback)
    _values.record_exception(site, error, (traceback and traceback.tb_lineno) or 0)
