"""Finds the stop and the frame that a question is about."""

from dea.api import DeaError, Frame
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.report import why_and_where
from dea.sessions.stops.causes import Interrupted
from dea.sessions.stops.stop import Stop, with_frames
from dea.wire.reply import Reply


def current_stop(process: DebuggedProcess) -> Stop:
    process.require("inspect")
    assert process.status.stop
    return process.status.stop


async def require_thread(process: DebuggedProcess, thread: int) -> None:
    ids = [known.id for known in await process.debuggee.threads()]
    if thread not in ids:
        message = f"No thread {thread}: there are {', '.join(map(str, ids))}"
        raise DeaError("not_found", message, 'state_stack(thread="all") shows where each is')


async def frame_at(process: DebuggedProcess, stop: Stop, thread: int | None, index: int | None) -> Frame:
    """By default, the frame that the stop showed; in another thread, the user's nearest."""
    if thread is not None and thread != stop.thread:
        await require_thread(process, thread)
        stop = await with_frames(process.debuggee, Stop(Interrupted(), thread))
    if index is None:
        frame = stop.shown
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
