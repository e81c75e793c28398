"""Answers `trace_query` with some of the rows, or with a summary of each column."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dea.api import DeaError, Opaque, Value, Variable, literal, summarise
from dea.sessions.traces import groups
from dea.sessions.traces.filters import Filter, UntestableError
from dea.sessions.traces.rows import RETURNED, UNSEEN, Row, Trace, columns_of, possible_columns, value_of
from dea.wire.previews import Preview, preview
from dea.wire.reply import Entries, Lazy, Pairs, Reply, entries
from dea.wire.tables import Rows
from dea.wire.views import statistics

STRIDE = 2000
"""Rows tested before other calls get to run."""


@dataclass(frozen=True)
class Query:
    bp: int | None
    where: str | None
    tail: int | None
    since: int
    stats: bool
    group: str | None = None


async def query(trace: Trace, asked: Query) -> Reply:
    require_captures(trace)
    if asked.bp is not None and asked.bp not in trace.breakpoints:
        hint = f"Those that do are {', '.join(map(str, trace.breakpoints))}"
        raise DeaError("not_found", f"No breakpoint {asked.bp} captures", hint)
    if asked.since > trace.mark:
        raise DeaError("bad_argument", f"since is past the last mark, {trace.mark}", "Use a mark of this session")
    mark, dropped = trace.mark, trace.dropped_since(asked.since)
    rows = [row for row in trace.since(asked.since) if asked.bp in (None, row.bp)]
    columns, warnings = columns_of(rows), list[str]()
    if asked.where:
        rows = await _matching(rows, Filter(asked.where, possible_columns(trace.breakpoints.values())), warnings)
    reply, matching = Reply.of(total=len(rows)), len(rows)
    if asked.tail is not None:
        rows = rows[max(0, len(rows) - asked.tail) :]
    doubt = next(iter(warnings), None) or trace.never_bound(None if asked.bp is None else [asked.bp])
    lost = f"the oldest {dropped} rows were dropped: narrow the capture, or raise DEA_MAX_ROWS" * bool(dropped)
    reply.lacks(doubt or lost, "total")
    doubt = doubt or lost * (len(rows) == matching)  # a tail that leaves some rows out needs none that are older
    if asked.group:
        by = groups.columns_named(asked.group, possible_columns(trace.breakpoints.values()))
        counts = Lazy(groups.count_by(rows, by), lambda it: [*(_shown(trace, it[0], name) for name in by), it[1]])
        if cut := next((name for name in by if any(isinstance(row.cell(name), Value) for row in rows)), None):
            warnings.append(f"{cut} was not always recorded whole: values that start alike are counted together")
        reply.add(columns=Entries([*by, "count"]), rows=Entries(counts)).lacks(
            doubt or (cut and warnings[-1]), "rows", sound=False
        )
    elif asked.stats:
        measured = [name for name in columns if name not in ("bp", "hit", "thread") and _is_value(name, rows)]
        reply.lacks(doubt, "stats", sound=False)
        reply.add(stats=Pairs([(name, await _summary(trace, rows, name, reply)) for name in measured]))
    else:
        table = Lazy(rows, lambda row: [_shown(trace, row, column) for column in columns])
        reply.add(columns=Entries(columns), rows=Rows(table)).lacks(doubt, "rows")
    return reply.add(mark=mark, dropped=dropped or None, warn=entries(warnings))


def require_captures(trace: Trace, whose: str = "This session") -> None:
    if not trace.breakpoints:
        hint = 'Set one, such as breakpoint_set(at="app.py:12 capture index, total"), and run'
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


async def _summary(trace: Trace, rows: Sequence[Row], column: str, reply: Reply) -> dict[str, Any]:
    await asyncio.sleep(0)
    cells = [(row, cell) for row in rows if (cell := row.cell(column)) is not None]
    if any(isinstance(cell, Value) for _, cell in cells):
        reply.lacks(f"{column} was not always recorded whole", f"stats.{column}", sound=False)
    filled = [(row, cell) for row, cell in cells if cell is not UNSEEN]
    summary = summarise(
        [
            cell if isinstance(cell, int) else literal(cell) if isinstance(cell, str) else Opaque(place)
            for place, (_, cell) in enumerate(filled)
        ]
    )
    paths = ["" if at is None else _path(trace, filled[at][0], column) for at in (summary.at_min, summary.at_max)]
    return statistics(summary, paths, lambda index: filled[index][0].hit)


def _shown(trace: Trace, row: Row, column: str) -> Variable | Preview | int | str:
    cell = row.cell(column)
    if cell is None or isinstance(cell, int):
        return "" if cell is None else cell
    if cell is row.caller:
        return row.caller
    if cell is UNSEEN:
        return Preview(UNSEEN.text, UNSEEN.text, whole=False)
    if column in trace.breakpoints[row.bp].request.capture:  # it was asked for by name, so it is not masked
        return preview(value_of(cell))
    return Variable(_path(trace, row, column), value_of(cell))


def _path(trace: Trace, row: Row, column: str) -> str:
    """What a function returns is masked by the function's name."""
    return trace.breakpoints[row.bp].request.where if column == RETURNED else column


def _is_value(column: str, rows: Sequence[Row]) -> bool:
    return column != "pid" or any(column in row.names for row in rows)
