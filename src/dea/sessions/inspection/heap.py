"""Answers `state_inspect(scope="heap")`: the types that have grown since the last look, and what holds them."""

from typing import Any

from dea.api import Feature, Growth
from dea.sessions import features
from dea.sessions.inspection.frames import delivering
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.control import PAUSE_DEADLINE
from dea.sessions.running.waiting import until_any_joined
from dea.wire.reply import Entries, Reply

NOTABLE = 100_000
"""Bytes."""


async def look(process: DebuggedProcess) -> Reply:
    """A running program is paused for it, and then resumed."""
    features.require(process.session.backend, Feature.HEAP)
    if not process.launched:
        await until_any_joined(process)
        process = process.main.current
    async with process.lock:
        process.require("look at the heap")
        if stop := process.status.stop:
            return delivering(process, stop, await _answer(process))
        if process.lost:
            raise process.lost
        async with process.stops.pause_briefly(PAUSE_DEADLINE):
            process.require("look at the heap")
            return (await _answer(process)).add(state=process.state)


async def _answer(process: DebuggedProcess) -> Reply:
    found = await process.debuggee.heap()
    reply = Reply.of(sid=process.sid if len(process.family) > 2 else None, heap=Entries(list(map(_entry, found))))
    is_first = any(it.grown is None for it in found)
    return reply.add(hint="This is the first look: repeat the work, and look again" if is_first else None)


def _entry(growth: Growth) -> dict[str, Any]:
    size = f"{'+' * (growth.grown is not None)}{growth.size / 1e6:.1f} MB" if growth.size >= NOTABLE else None
    fields = {"type": growth.type, "grew": growth.grown, "count": growth.total, "size": size, "path": growth.path}
    return {name: it for name, it in fields.items() if it is not None}
