"""Asks a debugger who waits for what, for the replies that explain a hang or a stop inside a task."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from dea.api import DeaError, Feature, Frame, Place, Waits
from dea.sessions.process import DebuggedProcess
from dea.sessions.stops.causes import Interrupted
from dea.sessions.stops.stop import Stop, with_frames
from dea.sessions.stops.waits import WaitGraph, listed
from dea.wire.reply import entries, words

MAX_AWAITERS = 20
MAX_TASK_FRAMES = 200
MAX_THREADS = 64
"""How many of the waiting threads a pause looks at."""


@dataclass
class Context:
    """What a stop's reply says of the tasks and threads around it."""

    fields: dict[str, Any] = field(default_factory=dict)
    depth: int = 0
    awaiting: list[Frame] = field(default_factory=list)
    """The frames that await the stopped task. They belong at `depth` in its stack."""


async def context_of(process: DebuggedProcess, stop: Stop) -> Context:
    """A stop is reported even if this cannot be found out."""
    context = Context()
    with contextlib.suppress(DeaError):
        context.depth, context.awaiting = await awaiting_in(process, stop.thread)
        if Feature.TASKS in process.session.backend.features and isinstance(stop.cause, Interrupted):
            context.fields = await _who_waits(process, stop)
    return context


async def graph_of(process: DebuggedProcess) -> WaitGraph:
    knows = Feature.TASKS in process.session.backend.features
    return WaitGraph(await process.debuggee.waits() if knows else Waits((), {}), process.sources)


async def awaiting_in(process: DebuggedProcess, thread: int) -> tuple[int, list[Frame]]:
    """Gives the depth at which the task on a stack ends, and the frames of the tasks that await it."""
    if {Feature.TASKS, Feature.AWAITERS}.isdisjoint(process.session.backend.features):
        return 0, []
    awaiters = await process.debuggee.awaiters(thread)
    stacks = [await process.debuggee.frames(task, 0, MAX_TASK_FRAMES) for task in awaiters.tasks[:MAX_AWAITERS]]
    return awaiters.depth, [frame for stack in stacks for frame in stack]


async def _who_waits(process: DebuggedProcess, stop: Stop) -> dict[str, Any]:
    """Says nothing of a program that was at work, unless some part of it is deadlocked."""
    graph = await graph_of(process)
    is_idle = graph.tasks and not any(it.running and it.user for it in graph.tasks.values())
    if not (graph.circle or is_idle or graph.kind(stop.thread)):
        return {}
    places: dict[int, Place] = {}
    groups: dict[tuple[str, str | None], list[int]] = {}
    by_interest = sorted(graph.waiting_threads, key=lambda it: (it not in graph.circle, graph.kind(it) != "lock"))
    for thread in by_interest[:MAX_THREADS]:
        if frame := (await with_frames(process.debuggee, Stop(Interrupted(), thread))).shown:
            places[thread] = frame.place
            if frame.user:
                groups.setdefault((process.sources.label(frame.place), graph.kind(thread)), []).append(thread)
    threads = [{"ids": ids, "at": at, "on": graph.describe_wait(ids)} for (at, _), ids in groups.items()]
    tasks = graph.task_groups(only_users=True) or graph.task_groups()
    return {
        "deadlock": words(graph.deadlock(places)),
        "threads": entries([part for group in threads for part in listed(group)]),
        "tasks": entries([part for group in tasks for part in listed(group)]),
    }
