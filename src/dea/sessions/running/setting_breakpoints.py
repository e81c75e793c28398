"""Sets and removes a session's breakpoints, in each of its processes."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from dea.api import Binding, DeaError, Function, Line, Watch
from dea.sessions.breakpoints import listing
from dea.sessions.breakpoints.requested import RequestedBreakpoint
from dea.sessions.cancelling import uninterrupted
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.waiting import until_all_joined, until_launched
from dea.sessions.states import State
from dea.sessions.stops.causes import DESTINATION
from dea.source.locations import Request


async def set_breakpoint(process: DebuggedProcess, request: Request) -> dict[str, Any]:
    await until_launched(process)
    async with process.lock:
        process.require("set a breakpoint")
        id, breakpoint = await uninterrupted(add(process, request))
    return listing.summary(id, breakpoint, process.sources)


async def add(process: DebuggedProcess, request: Request, id: int | None = None) -> tuple[int, RequestedBreakpoint]:
    """Adds one to the session, unless this process refuses it. The caller holds that one's lock."""
    requested = process.session.breakpoints
    id = requested.add(request, id)
    breakpoint = requested.by_id[id]
    if process.session.runs_command and isinstance(breakpoint.location, Line | Function):
        breakpoint.reached = False
    try:
        await _bind_everywhere(process, id, breakpoint)
    except DeaError:
        requested.discard(id)
        raise
    return id, breakpoint


async def set_destination(process: DebuggedProcess, to: Request) -> None:
    """Sets a run's `to` or `until`. The caller holds the process's lock."""
    await until_launched(process)
    requested = process.session.breakpoints
    if requested.destination and requested.destination.request == to:  # the call is repeated after a timeout
        return
    if not to.where and not process.frame:
        process.require("test until")
        raise DeaError("wrong_state", "There is no frame to test until in", "Give to as well")
    process.require("set a breakpoint")
    location = requested.locate(to)
    requested.destination = RequestedBreakpoint(to, location, requested.lines_of(location), local=not to.where)
    try:
        await uninterrupted(_bind_everywhere(process, DESTINATION, requested.destination))
    except DeaError:
        requested.destination = None
        raise
    if process.status.pending:  # it stopped meanwhile, and a destination lasts only until the next stop
        requested.destination = None
        await uninterrupted(process.breakpoints.remove([DESTINATION]))


async def remove_breakpoints(process: DebuggedProcess, name: str) -> list[int]:
    await until_launched(process)
    async with process.lock:
        ids = process.session.breakpoints.select(name)
        for id in ids:
            del process.session.breakpoints.by_id[id]
        await uninterrupted(_remove_everywhere(process, ids))
    return ids


async def bind_in_child(child: DebuggedProcess) -> None:
    """Gives a child that has joined the session's breakpoints, also those that are set meanwhile."""
    requested, tried = child.session.breakpoints, set[RequestedBreakpoint]()
    while missing := [(id, it) for id, it in requested.shared().items() if it not in tried]:
        for id, breakpoint in missing:
            tried.add(breakpoint)
            await _offer(child, id, breakpoint)


async def _bind_everywhere(process: DebuggedProcess, id: int, breakpoint: RequestedBreakpoint) -> None:
    breakpoint.local |= bool(process.frame) and isinstance(breakpoint.location, Watch)
    if process.launched:
        try:
            await process.breakpoints.add(id, breakpoint, process.frame)
        except DeaError as error:
            if breakpoint.local or error.code != "not_found" or not process.session.runs_command:
                raise
            _note_refusal(process, id, breakpoint, error)  # another of the command's programs may have that place
    if not breakpoint.local:
        await _in_others(process, lambda other: _offer(other, id, breakpoint))
        await until_all_joined(process)


async def _remove_everywhere(process: DebuggedProcess, ids: list[int]) -> None:
    await process.breakpoints.remove(ids)
    await _in_others(process, lambda other: other.breakpoints.remove(ids))


async def _in_others(process: DebuggedProcess, work: Callable[[DebuggedProcess], Awaitable[None]]) -> None:
    """Takes none of their locks, for which two calls could wait crosswise. A debuggee takes these calls at any time."""

    async def attempt(other: DebuggedProcess) -> None:
        with contextlib.suppress(DeaError):
            await work(other)

    others = (it for it in process.family if it is not process and it.launched and it.state is not State.STARTING)
    await asyncio.gather(*map(attempt, others))


async def _offer(process: DebuggedProcess, id: int, breakpoint: RequestedBreakpoint) -> None:
    try:
        await process.breakpoints.add(id, breakpoint)
    except DeaError as error:
        if error.code == "bad_argument" and id in process.session.breakpoints.unchecked:
            process.main.finish(process.main.exit, error)
        elif process.state is not State.EXITED and error.code != "wrong_state":
            _note_refusal(process, id, breakpoint, error)
    else:
        process.session.breakpoints.unchecked.discard(id)


def _note_refusal(process: DebuggedProcess, id: int, breakpoint: RequestedBreakpoint, error: DeaError) -> None:
    if not breakpoint.binding.bound:
        breakpoint.binding = Binding(bound=False, why=error.message)
    if error.code != "not_found":
        process.session.warnings.once(f"A process refused {f'bp {id}' if id else 'to'}: {error.message}")
