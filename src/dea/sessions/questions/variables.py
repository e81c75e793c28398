"""Looking inside a frame or a value."""

from collections.abc import Sequence
from typing import Any

from dea.api import DEADLINE, DeaError, Scope, Summary, Variable
from dea.sessions.parts import BATCH, MAX_EXPANDED, expand, summary_of
from dea.sessions.questions.focus import acknowledge, current_stop, frame_at
from dea.sessions.session import Session, Stop
from dea.wire.previews import preview
from dea.wire.reply import Pairs, Reply, entries
from dea.wire.views import previews, statistics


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
            fields: dict[str, Any] = {"vars": Pairs(previews(await expand(session.debuggee, variables, depth - 1)))}
        else:
            variable = await session.debuggee.evaluate(focus, path, whole=False, timeout=DEADLINE)
            fields = await _parts(session, stop, variable, depth, start)
    return Reply.of(**acknowledge(session, stop), **fields)


async def summarise(session: Session, path: str, frame: int | None, thread: int | None) -> Reply:
    async with session.turn:
        stop = current_stop(session)
        focus = await frame_at(session, stop.halt, thread, frame)
        variable = await session.debuggee.evaluate(focus, path, whole=False, timeout=DEADLINE)
        length = variable.value.length
        if not variable.handle and length != 0:
            raise DeaError("bad_argument", f"{path} is not a collection", "state_eval gives its value")
        summary = (
            await summary_of(session.backend, session.debuggee, variable.handle) if variable.handle else Summary(0)
        )
    partly = [f"Only the first {summary.examined} were examined"] if summary.examined < (length or 0) else []
    stats = Pairs(list(statistics(summary).items()))
    return Reply.of(**acknowledge(session, stop), len=length, stats=stats, warn=entries(partly))


async def _parts(session: Session, stop: Stop, variable: Variable, depth: int, start: int) -> dict[str, Any]:
    length = variable.value.length
    if not variable.handle:
        return {"vars": Pairs([(variable.path, preview(variable.value))]), "len": length}  # by name, so not masked
    parts = await session.debuggee.children(variable.handle, start, BATCH if length else MAX_EXPANDED)
    unfetched = max(0, (length or 0) - start - len(parts)) if len(parts) == BATCH else 0
    if depth > 1:
        more = [f"{unfetched} more parts follow: pass start={start + len(parts)}"] if unfetched else []
        return {
            "vars": Pairs(previews(await expand(session.debuggee, parts, depth - 1))),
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
