"""Answers `state_inspect` at the current stop: a frame's variables, a value's parts, or their summary."""

from collections.abc import Sequence
from typing import Any

from dea.api import DEADLINE, DeaError, Scope, Summary, Variable
from dea.sessions.inspection.frames import current_stop, delivering, frame_at
from dea.sessions.process import DebuggedProcess
from dea.sessions.stops.parts import BATCH, MAX_EXPANDED, expand, summary_of
from dea.sessions.stops.stop import Stop
from dea.wire.previews import preview
from dea.wire.reply import Fetch, Pairs, Reply, entries
from dea.wire.views import by_path, statistics

COLUMNS_AT_ONCE = 5
SMALL_COLUMNS, SMALL_CELLS = 200, 1_000_000
"""A table within both is read at once, and its stats start with its nulls and NaNs in all."""
_OF_A_COLUMN = ("nans", "duplicates", "min", "max", "mean")


async def inspect(
    process: DebuggedProcess,
    *,
    path: str | None,
    frame: int | None,
    thread: int | None,
    scope: Scope,
    depth: int,
    start: int,
) -> Reply:
    async with process.lock:
        stop = current_stop(process)
        focus = await frame_at(process, stop, thread, frame)
        reply = Reply()
        if path is None:
            variables = (await process.debuggee.variables(focus, scope))[start:]
            reply.add(vars=Pairs(by_path(await expand(process.debuggee, variables, depth - 1))))
        else:
            variable = await process.evaluation.run(
                process.debuggee.evaluate(focus, path, whole=False, timeout=DEADLINE)
            )
            reply = await _parts(process, stop, variable, depth, start)
    return delivering(process, stop, reply)


async def summarise(process: DebuggedProcess, path: str, frame: int | None, thread: int | None) -> Reply:
    async with process.lock:
        stop = current_stop(process)
        focus = await frame_at(process, stop, thread, frame)
        variable = await process.evaluation.run(process.debuggee.evaluate(focus, path, whole=False, timeout=DEADLINE))
        length = variable.value.length
        if not variable.handle and length != 0:
            raise DeaError("bad_argument", f"{path} is not a collection", "state_eval gives its value")
        handle, debuggee = variable.handle, process.debuggee
        summary = await summary_of(process.session.backend, debuggee, handle) if handle else Summary(0)
        if summary.column_types:
            return delivering(process, stop, await _by_column(process, stop, handle, summary))
        extremes = [
            () if at is None else await debuggee.children(handle, at, 1) for at in (summary.at_min, summary.at_max)
        ]
    partly = f"Only the first {summary.examined} were examined" * (summary.examined < (length or 0))
    stats = Pairs(list(statistics(summary, [part[0].path if part else path for part in extremes]).items()))
    reply = Reply.of(len=length, stats=stats, warn=entries([partly] if partly else []))
    return delivering(process, stop, reply.lacks(partly, "stats", sound=False))


async def _by_column(process: DebuggedProcess, stop: Stop, handle: int, table: Summary) -> Reply:
    """Summarises a table's columns. Those of a large one are read as pages need them."""
    types = table.column_types or ()
    is_small = len(types) <= SMALL_COLUMNS and table.examined * len(types) <= SMALL_CELLS
    at_once = len(types) if is_small else COLUMNS_AT_ONCE

    async def columns(start: int) -> list[tuple[str, dict[str, Any]]]:
        listed = []
        for place, column in enumerate(await process.debuggee.children(handle, start, at_once), start):
            summary = await process.debuggee.summarise(column.handle) if column.handle else Summary(0)
            fields = statistics(summary, [column.path] * 2)
            brief = {name: fields[name] for name in _OF_A_COLUMN if fields.get(name)}
            partly = {"of_first": summary.examined} if summary.examined < table.examined else {}
            listed.append((column.path, {"type": types[place], "nulls": summary.nulls} | brief | partly))
        return listed

    first = await columns(0)
    partly = "only the first rows were examined" * any("of_first" in it for _, it in first)
    totalled = ("nulls", "nans") if is_small and not partly else ()
    totals = [(name, sum(it.get(name) or 0 for _, it in first)) for name in totalled]
    fetch = None if is_small else _while_at(process, stop, columns)
    stats = Pairs([*totals, *first], unfetched=len(types) - len(first), fetch=fetch)
    return Reply.of(len=table.examined, stats=stats).lacks(partly, "stats", sound=False)


def _while_at(process: DebuggedProcess, stop: Stop, fetch: Fetch) -> Fetch:
    """Lets later pages read the program, for as long as it stays as it is at this stop."""
    edits = stop.edits

    async def checked(offset: int) -> Sequence[Any]:
        async with process.lock:
            if process.status.stop is not stop or stop.edits != edits:
                message = f"The program has moved on since stop {stop.number}"
                raise DeaError("stale", message, "Call state_inspect again")
            return await fetch(offset)

    return checked


async def _parts(process: DebuggedProcess, stop: Stop, variable: Variable, depth: int, start: int) -> Reply:
    length = variable.value.length
    if not variable.handle:
        return Reply.of(vars=Pairs([(variable.path, preview(variable.value))]), len=length)  # by name, so not masked
    parts = await process.debuggee.children(variable.handle, start, BATCH if length else MAX_EXPANDED)
    unfetched = max(0, (length or 0) - start - len(parts)) if len(parts) == BATCH else 0
    reply = Reply().lacks(f"only its first {MAX_EXPANDED} parts were read" * (len(parts) == MAX_EXPANDED), "vars")
    if depth > 1:
        more = f"{unfetched} more parts follow: pass start={start + len(parts)}" * bool(unfetched)
        opened = Pairs(by_path(await expand(process.debuggee, parts, depth - 1)))
        return reply.lacks(more, "vars").add(vars=opened, len=length, warn=entries([more] if more else []))

    async def later(offset: int) -> Sequence[Any]:
        return by_path(await process.debuggee.children(variable.handle, offset, BATCH))

    fetch = _while_at(process, stop, later)
    listed = Pairs(by_path(parts), unfetched=unfetched, fetch=fetch if unfetched else None, offset=start)
    return reply.add(vars=listed, len=length)
