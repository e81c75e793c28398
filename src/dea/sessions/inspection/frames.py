"""Finds the stop and the frame that a question is about."""

import contextlib

from dea.api import DeaError, Feature, Frame
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.hangs import awaiting_in
from dea.sessions.running.report import why_and_where
from dea.sessions.stops.causes import Interrupted
from dea.sessions.stops.stop import Stop, with_frames
from dea.wire.reply import Reply


def current_stop(process: DebuggedProcess) -> Stop:
    process.require("inspect")
    assert process.status.stop
    return process.status.stop


async def require_thread(process: DebuggedProcess, thread: int) -> None:
    """Accepts a task's id too."""
    ids = [known.id for known in await process.debuggee.threads()]
    if thread not in ids and not await _is_task(process, thread):
        message = f"No thread {thread}: the program has thread{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
        raise DeaError("not_found", message, 'state_stack(thread="all") shows where each is')


async def frame_at(process: DebuggedProcess, stop: Stop, thread: int | None, index: int | None) -> Frame:
    """By default, the frame that the stop showed; in another thread, the user's nearest."""
    if thread is not None and thread != stop.thread:
        await require_thread(process, thread)
        stop = await with_frames(process.debuggee, Stop(Interrupted(), thread))
    if index is None:
        frame = stop.shown
    elif index and (awaiting := await awaiting_in(process, stop.thread))[1] and index >= awaiting[0]:
        depth, frames = awaiting
        beyond = index - depth - len(frames)
        frame = (
            frames[beyond]
            if beyond < 0
            else next(iter(await process.debuggee.frames(stop.thread, depth + beyond, 1)), None)
        )
    elif index < len(stop.frames):
        frame = stop.frames[index]
    else:
        frame = next(iter(await process.debuggee.frames(stop.thread, index, 1)), None)
    if not frame:
        raise DeaError("not_found", f"No frame {index or 0} in this thread", "state_stack lists the frames")
    return frame


def delivering(process: DebuggedProcess, stop: Stop, reply: Reply) -> Reply:
    """Lets a reply deliver a stop that no call waited for, and so say which stop it is from."""
    if process.status.stop is stop and process.status.deliver():
        reply.fields = Reply.of(stop=stop.number, **why_and_where(process, stop)).fields | reply.fields
    return reply


async def _is_task(process: DebuggedProcess, id: int) -> bool:
    if Feature.TASKS in process.session.backend.features:
        with contextlib.suppress(DeaError):
            return bool(await process.debuggee.frames(id, 0, 1))
    return False
