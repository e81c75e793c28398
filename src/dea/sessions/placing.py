"""Setting and removing breakpoints, in a session and in the child processes that it follows."""

import contextlib
from typing import Any

from dea.api import DeaError
from dea.sessions import states
from dea.sessions.session import Session
from dea.sessions.waiting import launched, to_its_end
from dea.source.locations import Request


async def set_breakpoint(session: Session, request: Request) -> dict[str, Any]:
    await launched(session)
    async with session.turn:
        states.require(session.state, "set a breakpoint")
        summary = await to_its_end(session.breakpoints.add(request, frame=session.frame))
    for child in session.followed:
        with contextlib.suppress(DeaError):
            await set_breakpoint(child, request)
    return summary


async def remove_breakpoints(session: Session, name: str) -> list[int]:
    await launched(session)
    async with session.turn:
        ids = session.breakpoints.select(name)
        removed = [session.breakpoints.requests()[id] for id in ids]
        await to_its_end(session.breakpoints.remove(ids))
    for child in session.followed:
        for id in [id for id, request in child.breakpoints.requests().items() if request in removed]:
            await remove_breakpoints(child, str(id))
    return ids
