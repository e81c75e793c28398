"""Asking a trace for some of its rows, or for a summary of each column."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from dea.api import DeaError, Opaque, literal, summarise
from dea.sessions.traces.filters import Filter, UntestableError
from dea.sessions.traces.rows import UNSEEN, Cell, Row, Trace, columns_of, possible_columns, value_of
from dea.wire.previews import preview
from dea.wire.reply import Entries, Pairs, Reply, entries
from dea.wire.views import statistics

STRIDE = 2000
"""Rows tested before other calls get their turn."""


@dataclass(frozen=True)
class Query:
    bp: int | None
    where: str | None
    tail: int | None
    since: int
    stats: bool


async def query(trace: Trace, asked: Query) -> Reply:
    require_captures(trace)
    if asked.bp is not None and asked.bp not in trace.sources:
        hint = f"Those that do are {', '.join(map(str, trace.sources))}"
        raise DeaError("not_found", f"No breakpoint {asked.bp} captures", hint)
    if asked.since > trace.mark:
        raise DeaError("bad_argument", f"since is past the last mark, {trace.mark}", "Use a mark of this session")
    mark, dropped = trace.mark, trace.dropped_since(asked.since)
    rows = [row for row in trace.since(asked.since) if asked.bp in (None, row.bp)]
    columns, warnings = columns_of(rows), list[str]()
    if asked.where:
        rows = await _matching(rows, Filter(asked.where, possible_columns(trace.sources.values())), warnings)
    reply = Reply.of(total=len(rows))
    if asked.tail is not None:
        rows = rows[max(0, len(rows) - asked.tail) :]
    if asked.stats:
        measured = [name for name in columns if name not in ("bp", "hit", "thread")]
        reply.add(stats=Pairs([(name, await _summary(rows, name)) for name in measured]))
    else:
        reply.add(columns=Entries(columns), rows=Entries(_Table(rows, columns)))
    return reply.add(mark=mark, dropped=dropped or None, warn=entries(warnings))


def require_captures(trace: Trace, whose: str = "This session") -> None:
    if not trace.sources:
        hint = "Set a breakpoint such as 'app.py:12 capture index, total', and run"
        raise DeaError("not_found", f"{whose} has no capture breakpoint", hint)


async def _matching(rows: Sequence[Row], test: Filter, warnings: list[str]) -> list[Row]:
    matching, causes = [], []
    last: dict[int, Row] = {}
    for number, row in enumerate(rows):
        try:
            if test(row, last.get(row.bp)):
                matching.append(row)
        except UntestableError as error:
            causes.append((row.hit, str(error)))
        last[row.bp] = row
        if not number % STRIDE:
            await asyncio.sleep(0)
    if causes:
        warnings.append("{} rows could not be tested, from hit {}: {}".format(len(causes), *causes[0]))
    return matching


async def _summary(rows: Sequence[Row], column: str) -> dict[str, Any]:
    await asyncio.sleep(0)
    filled = [(row.hit, cell) for row in rows if (cell := row.cell(column)) is not None and cell is not UNSEEN]
    items = [
        cell if isinstance(cell, int) else literal(cell) if isinstance(cell, str) else Opaque(place)
        for place, (_, cell) in enumerate(filled)
    ]
    return statistics(summarise(items), lambda index: filled[index][0])


class _Table(Sequence[list[Any]]):
    """Rows as a reply shows them, each made when a page needs it."""

    def __init__(self, rows: Sequence[Row], columns: Sequence[str]) -> None:
        self._rows = rows
        self._columns = columns

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> list[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Any]]: ...
    def __getitem__(self, index: int | slice) -> list[Any]:
        return list(map(self._line, self._rows[index])) if isinstance(index, slice) else self._line(self._rows[index])

    def _line(self, row: Row) -> list[Any]:
        return [_shown(row.cell(column)) for column in self._columns]


def _shown(cell: Cell | int | None) -> Any:
    if cell is None or cell is UNSEEN:
        return UNSEEN.text if cell else ""
    return cell if isinstance(cell, int) else preview(value_of(cell))
