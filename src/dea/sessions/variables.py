"""Looking inside a frame or a value."""

from collections.abc import Sequence
from typing import Any

from dea.api import DEADLINE, DeaError, Scope, Variable
from dea.sessions.focus import acknowledge, current_stop, frame_at
from dea.sessions.session import Session, Stop
from dea.wire.reply import Pairs, Reply, entries
from dea.wire.views import previews

BATCH = 100
"""Parts of a value fetched at a time: more than a page holds."""
MAX_EXPANDED = 2000


async def inspect(
    session: Session,
    *,
    path: str | None,
    frame: int | None,
    thread: int | None,
    scope: Scope,
    depth: int,
    start: int,
) -> Reply:
    async with session.turn:
        stop = current_stop(session)
        focus = await frame_at(session, stop.halt, thread, frame)
        if path is None:
            variables = (await session.debuggee.variables(focus, scope))[start:]
            fields: dict[str, Any] = {"vars": Pairs(previews(await _expand(session, variables, depth - 1)))}
        else:
            variable = await session.debuggee.evaluate(focus, path, whole=False, timeout=DEADLINE)
            fields = await _parts(session, stop, variable, depth, start)
    return Reply.of(**acknowledge(session, stop), **fields)


async def _parts(session: Session, stop: Stop, variable: Variable, depth: int, start: int) -> dict[str, Any]:
    length = variable.value.length
    if not variable.handle:
        return {"vars": Pairs(previews([variable])), "len": length}
    parts = await session.debuggee.children(variable.handle, start, BATCH if length else MAX_EXPANDED)
    unfetched = max(0, (length or 0) - start - len(parts)) if len(parts) == BATCH else 0
    if depth > 1:
        more = [f"{unfetched} more parts follow: pass start={start + len(parts)}"] if unfetched else []
        return {
            "vars": Pairs(previews(await _expand(session, parts, depth - 1))),
            "len": length,
            "warn": entries(more),
        }
    edits = stop.edits

    async def fetch(offset: int) -> Sequence[Any]:
        async with session.turn:
            if session.stop is not stop or stop.edits != edits:
                message = f"The program has moved on since stop {stop.number}"
                raise DeaError("stale", message, "Call state_inspect again")
            return previews(await session.debuggee.children(variable.handle, offset, BATCH))

    listed = Pairs(previews(parts), unfetched=unfetched, fetch=fetch if unfetched else None, offset=start)
    return {"vars": listed, "len": length}


async def _expand(session: Session, variables: Sequence[Variable], levels: int) -> Sequence[Variable]:
    """Puts its parts in the place of each value that has a few. A larger one keeps its preview."""
    for _ in range(levels):
        expanded: list[Variable] = []
        room = MAX_EXPANDED - len(variables)
        for variable in variables:
            small = variable.handle and (variable.value.length or 0) <= BATCH <= room
            parts = await session.debuggee.children(variable.handle, 0, BATCH + 1) if small else []
            expanded += parts if 0 < len(parts) <= BATCH else [variable]
            room -= len(parts)
        variables = expanded
    return variables
