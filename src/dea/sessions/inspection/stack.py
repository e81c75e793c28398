"""Answers `state_stack`: lists the frames of a thread, or says where each thread and task is."""

import os
from typing import Any

from dea.api import Frame, Place
from dea.sessions.inspection.frames import current_stop, delivering, require_thread
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.hangs import awaiting_in, graph_of
from dea.sessions.stops.causes import Interrupted
from dea.sessions.stops.stop import Stop, with_frames
from dea.sessions.stops.waits import MAX_IDS, MAX_SOURCE, listed
from dea.wire.previews import clip
from dea.wire.reply import Entries, Pairs, Reply, entries, words
from dea.wire.stacks import fold

MAX_FRAMES = 5000


async def frames(process: DebuggedProcess, thread: int | None, *, full: bool) -> Reply:
    async with process.lock:
        stop = current_stop(process)
        if thread is not None:
            await require_thread(process, thread)
        thread = stop.thread if thread is None else thread
        found = list(await process.debuggee.frames(thread, 0, MAX_FRAMES + 1))
        depth, awaiting = await awaiting_in(process, thread)
        found[depth:depth] = awaiting
    labels = [_label(process, frame) for frame in found[:MAX_FRAMES]]
    if full:
        shown = [(str(index), label) for index, label in enumerate(labels)]
    else:
        shown = fold(labels, [frame.user for frame in found])
    reply = delivering(process, stop, Reply())
    if len(found) > MAX_FRAMES:
        shown.append((f"{MAX_FRAMES}+", "not read"))
        reply.lacks(f"only the innermost {MAX_FRAMES} frames were read", "frames")
    return reply.add(frames=Pairs(shown))


async def threads(process: DebuggedProcess, *, full: bool = False, delivers: bool = True) -> Reply:
    """Groups the threads whose stacks are alike, and the tasks. Those that run none of the user's code come last."""
    groups: dict[tuple[bool, tuple[str, ...], str | None], dict[str, Any]] = {}
    places: dict[int, Place] = {}
    async with process.lock:
        stop = current_stop(process)
        graph = await graph_of(process)
        for thread in await process.debuggee.threads():
            there = await with_frames(process.debuggee, Stop(Interrupted(), thread.id))
            if shown := there.shown:
                places[thread.id] = shown.place
            entry: dict[str, Any] = {"ids": [], "at": _label(process, shown) if shown else "?"}
            if shown and (source := process.sources.text_at(shown.place)):
                entry["src"] = clip(source, MAX_SOURCE)
            if shown and shown.index and (function := there.frames[shown.index - 1].place.function):
                entry["in"] = function
            stack = tuple(_label(process, frame) for frame in there.frames if frame.user or frame is shown)
            groups.setdefault((not (shown and shown.user), stack, graph.kind(thread.id)), entry)["ids"].append(
                thread.id
            )
    ordered = [groups[key] for key in sorted(groups, key=lambda key: key[0])]
    ordered = [group | ({"on": on} if (on := graph.describe_wait(group["ids"])) else {}) for group in ordered]
    reply = Reply.of(deadlock=words(graph.deadlock(places)))
    for name, kind, found in (("threads", Entries, ordered), ("tasks", entries, graph.task_groups())):
        reply.add(**{name: kind([part for group in found for part in listed(group, full=full)])})
        if not full and any(len(group["ids"]) > MAX_IDS for group in found):
            reply.lacks("a large group lists only its first ids: pass full", name)
    return delivering(process, stop, reply) if delivers else reply


def _label(process: DebuggedProcess, frame: Frame) -> str:
    place = frame.place
    if not place.file and place.binary and place.function:  # says more than an address, in fewer tokens
        return f"{os.path.basename(place.binary)} {place.function}"
    return process.sources.label(place)
