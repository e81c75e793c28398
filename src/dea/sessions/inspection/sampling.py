"""Answers `state_stack(sample=...)`: says where a running program spends its time, and leaves it running."""

import asyncio
import contextlib
import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dea.api import DeaError, Feature, Place, Sample
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.control import PAUSE_DEADLINE
from dea.sessions.running.waiting import until_any_joined
from dea.sessions.states import State
from dea.sessions.stops.causes import Interrupted
from dea.sessions.stops.stop import Stop, with_frames
from dea.wire.previews import clip
from dea.wire.reply import Entries, Reply, entries

INTERVAL = 0.02
"""Seconds that the program runs between two pauses, on average."""
FEW = 20
"""Pauses that say little."""
MAX_THREADS = 16
MAX_SOURCE = 60
LEAST_SHARE = 0.01


async def sample(asked: DebuggedProcess, seconds: float, *, family: bool) -> Reply:
    """With `family`, it covers every process of the session that is running, also one that starts meanwhile."""
    await until_any_joined(asked)
    sampled: dict[DebuggedProcess, asyncio.Task[list[Sample]]] = {}
    end, warnings = time.monotonic() + seconds, list[str]()

    def unsampled() -> list[DebuggedProcess]:
        running = (it for it in asked.family if it.launched and it.state is State.RUNNING and not it.lost)
        return [it for it in running if it not in sampled and (family or it is asked)]

    async def from_now_on(process: DebuggedProcess, left: float) -> list[Sample]:
        return [replace(it, share=it.share * left / seconds) for it in await _of_process(process, left, warnings)]

    if not unsampled():
        asked.require("sample")
        raise asked.lost or DeaError("wrong_state", "No debugged process is running", "session_list shows them")
    try:
        left = seconds
        while left > 0:
            sampled.update((it, asyncio.create_task(from_now_on(it, left))) for it in unsampled())
            await asked.session.wait(lambda: bool(unsampled()), left)
            left = end - time.monotonic()
        found = await asyncio.gather(*sampled.values())
    finally:
        for task in sampled.values():
            task.cancel()
    return Reply.of(
        state=State.RUNNING if any(it.state is State.RUNNING for it in sampled) else asked.main.current.state,
        hot=Entries(_hot(asked, [it for samples in found for it in samples])),
        warn=entries(warnings[:1]),
    )


async def _of_process(process: DebuggedProcess, seconds: float, warnings: list[str]) -> Sequence[Sample]:
    if Feature.SAMPLE in process.session.backend.features:
        if (samples := await process.debuggee.sample(seconds)) is not None:
            return samples
        warnings.append("It could only be sampled by pausing, which may put a line's time on the next")
    end, pauses = time.monotonic() + seconds, list[dict[int, Stop]]()
    while time.monotonic() < end and (stacks := await _pause(process)):
        pauses.append(stacks)
        await asyncio.sleep(random.uniform(0, 2 * INTERVAL))
    if len(pauses) < FEW and process.state is State.RUNNING:
        warnings.append(f"It could be paused only {len(pauses)} times: sample for longer")
    return _from_pauses(pauses)


async def _pause(process: DebuggedProcess) -> dict[int, Stop]:
    """Gives where each thread is; or nothing, if the program has stopped or ended by itself."""
    async with process.lock:
        if process.state is not State.RUNNING:
            return {}
        async with process.stops.pause_briefly(PAUSE_DEADLINE) as stop:
            with contextlib.suppress(DeaError):
                ids = [it.id for it in await process.debuggee.threads()][:MAX_THREADS] if stop else []
                return {id: await with_frames(process.debuggee, Stop(Interrupted(), id)) for id in ids}
    return {}


def _from_pauses(pauses: Sequence[dict[int, Stop]]) -> list[Sample]:
    """A thread counts as waiting if it was always at the same place in a library."""
    samples = []
    for thread in {id for stacks in pauses for id in stacks}:
        stops = [stacks[thread] for stacks in pauses if thread in stacks and stacks[thread].frames]
        waiting = len({it.frames[0].place for it in stops}) == 1 < len(stops) and not stops[0].frames[0].user
        for stop in stops:
            shown = stop.shown
            assert shown
            inside = stop.frames[max(0, shown.index - 1)].place.function if not stop.frames[0].user else None
            samples.append(Sample(shown.place if shown.user else None, inside, 1 / len(pauses), waiting))
    return samples


def _hot(process: DebuggedProcess, samples: Sequence[Sample]) -> list[str]:
    """Adds up the threads at each line. Those that only waited come last, and only if in the user's code."""
    lines: defaultdict[tuple[bool, Place | None], Counter[str | None]] = defaultdict(Counter)
    for it in samples:
        if it.place or not it.waiting:
            lines[it.waiting, it.place and replace(it.place, address=None)][it.inside] += it.share  # type: ignore[assignment]
    listed = []
    for (waiting, place), calls in sorted(lines.items(), key=lambda item: (item[0][0], -item[1].total())):
        if (share := calls.total()) >= LEAST_SHARE:
            source = place and process.sources.text_at(place)
            where = (
                process.sources.label(place) + f": {clip(source or '', MAX_SOURCE)}" * bool(source)
                if place
                else "libraries"
            )
            notes = [f"in {clip(it, MAX_SOURCE)}" for it, _ in calls.most_common(1) if it] + ["waiting"] * waiting
            listed.append(f"{min(share, 1):.0%} {where}" + f" ({', '.join(notes)})" * bool(notes))
    return listed
