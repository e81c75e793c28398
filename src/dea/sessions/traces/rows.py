"""Keeps the rows that a session's capture breakpoints have recorded."""

import sys
from collections import deque
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from dea.api import Captured, Place, Returned, Value
from dea.settings import settings
from dea.source.locations import Request

ROW_WEIGHT = 100
"""The characters that rows may hold on average."""

Cell = str | Value
"""A value that is whole is kept as its bare text, in a third of the memory."""

RETURNED, EXCEPTION, CALLER = "returned", "exception", "caller"
UNSEEN = Value("?", cut=True)
"""What a call returned, where the debugger did not tell."""
_OWN_COLUMNS = ("hit", "bp", "thread", "depth", RETURNED, EXCEPTION)


@dataclass(slots=True)
class Row:
    """One hit; on a function, one call."""

    bp: int
    hit: int
    pid: int | None
    thread: int
    names: tuple[str, ...]
    cells: tuple[Cell, ...]
    depth: int | None
    began: int
    """On the trace's clock, which ticks at each hit and each return."""
    caller: str | None = None
    """For a call: the user's line that it came from. It is a column only for `where` and `group`."""
    ended: int | None = None
    outcome: tuple[str, Cell] | None = None
    """`RETURNED` or `EXCEPTION`, with its value."""

    def cell(self, column: str) -> Cell | int | None:
        if column in self.names:
            return self.cells[self.names.index(column)]
        if self.outcome and column == self.outcome[0]:
            return self.outcome[1]
        if column == CALLER:
            return self.caller
        return {"hit": self.hit, "bp": self.bp, "pid": self.pid, "thread": self.thread, "depth": self.depth}.get(column)

    @property
    def weight(self) -> int:
        return sum(len(text_of(cell)) + 1 for cell in self.cells)


@dataclass
class CaptureBreakpoint:
    """What the trace knows of a breakpoint. It stays after the breakpoint is removed, as the rows do."""

    request: Request
    at: str
    bound: bool = False
    """Whether it has ever had a place in the program's code."""
    hit: int = 0
    """The number of the last that was recorded."""
    columns: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    """The names of a row by the paths of its values, so that rows share them."""


class Trace:
    def __init__(self, rows: int | None = None) -> None:
        self._most = rows or settings().max_rows
        self.breakpoints: dict[int, CaptureBreakpoint] = {}
        """By id, in the order in which they were set."""
        self.mark = 0
        """How many rows there have ever been."""
        self._rows: deque[Row] = deque()
        self._open: dict[tuple[int | None, int], Row] = {}
        self._clock = count()
        self._weight = self._cleared = self._reported = 0

    def add(self, event: Captured, pid: int | None = None, caller: str | None = None) -> None:
        capture = self.breakpoints[event.id]
        rule = capture.request.hits
        capture.hit = (rule and rule.next_stop(capture.hit)) or capture.hit + 1
        values = {variable.path: variable for variable in event.values}
        paths = tuple(values)
        if paths not in capture.columns:
            capture.columns[paths] = tuple(f"_{path}" if path in _OWN_COLUMNS else path for path in paths)
        cells = tuple(_cell(variable.value) for variable in values.values())
        row = Row(
            event.id, capture.hit, pid, event.thread, capture.columns[paths], cells, event.depth, next(self._clock)
        )
        row.caller = caller and sys.intern(caller)
        if event.call is not None:
            self._open[pid, event.call] = row
        self._rows.append(row)
        self.mark += 1
        self._weight += row.weight
        while len(self._rows) > self._most or (self._weight > self._most * ROW_WEIGHT and len(self._rows) > 1):
            self._weight -= self._rows.popleft().weight
        if len(self._open) > self._most:  # generators that nobody finishes
            del self._open[next(iter(self._open))]

    def end(self, event: Returned, pid: int | None = None) -> None:
        if row := self._open.pop((pid, event.call), None):
            returned = _cell(event.value) if event.value else UNSEEN
            row.outcome = (EXCEPTION, event.exception) if event.exception else (RETURNED, returned)
            row.ended = next(self._clock)

    def since(self, mark: int) -> list[Row]:
        return list(islice(self._rows, max(0, mark - self.first), None))

    @property
    def first(self) -> int:
        """The mark before the oldest row that is kept."""
        return self.mark - len(self._rows)

    def dropped_since(self, mark: int) -> int:
        return max(0, self.first - max(mark, self._cleared))

    def never_bound(self, ids: Container[int] | None = None) -> str | None:
        """Names a capture that can have missed hits, since it had no place in the program."""
        unbound = (it for id, it in self.breakpoints.items() if (ids is None or id in ids) and not (it.bound or it.hit))
        return next((f"the capture at {it.request.where} never bound" for it in unbound), None)

    def clear(self, mark: int) -> None:
        """Rows that came after the mark have not been seen, and stay."""
        while self.first < mark:
            self._weight -= self._rows.popleft().weight
        self._cleared = max(self._cleared, mark)

    def take_unreported(self) -> int | None:
        """The number of rows recorded so far, if it has grown since a reply last gave it."""
        grown, self._reported = self.mark > self._reported, self.mark
        return self.mark if grown else None


@dataclass
class TraceWriter:
    """Adds the rows of one process to its session's trace."""

    trace: Trace
    label: Callable[[Place], str]
    pid: int | None = None

    def add(self, event: Captured) -> None:
        if event.id in self.trace.breakpoints:
            self.trace.add(event, self.pid, self.label(event.caller) if event.caller else None)

    def end(self, event: Returned) -> None:
        self.trace.end(event, self.pid)


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Those that any of the rows has something in."""
    shapes = dict.fromkeys((row.bp, row.names, row.depth is not None) for row in rows)
    outcomes = {row.outcome[0] for row in rows if row.outcome and row.outcome[1] is not UNSEEN}
    return [
        *["bp"] * (len({bp for bp, _, _ in shapes}) > 1),
        "hit",
        *["pid"] * (len({row.pid for row in rows}) > 1 and not any("pid" in names for _, names, _ in shapes)),
        *["thread"] * (len({row.thread for row in rows}) > 1),
        *["depth"] * any(nested for _, _, nested in shapes),
        *dict.fromkeys(name for _, names, _ in shapes for name in names),
        *(column for column in (RETURNED, EXCEPTION) if column in outcomes),
    ]


def possible_columns(captures: Iterable[CaptureBreakpoint]) -> list[str]:
    named = (
        name for capture in captures for names in (capture.request.capture, *capture.columns.values()) for name in names
    )
    return list(dict.fromkeys(name for name in (*named, *_OWN_COLUMNS, "pid", CALLER) if name != "*"))


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def value_of(cell: Cell) -> Value:
    return Value(cell) if isinstance(cell, str) else cell


def _cell(value: Value) -> Cell:
    return value if value.cut or value.error is not None else value.text
