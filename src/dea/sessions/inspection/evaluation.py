"""Answers `state_eval`: evaluates or assigns, and gives the delta of whatever that changed."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dea.api import DeaError, Feature, Frame, Observation
from dea.sessions import features
from dea.sessions.inspection.frames import current_stop, delivering, frame_at
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import runner
from dea.sessions.running.control import PAUSE_DEADLINE
from dea.sessions.running.goals import Enter
from dea.sessions.running.report import remember_stop
from dea.sessions.running.waiting import Wait, run_and_wait
from dea.sessions.states import State
from dea.sessions.stops.baselines import Baseline
from dea.sessions.stops.history import StopView
from dea.sessions.stops.stop import Stop
from dea.wire.masks import mask
from dea.wire.previews import ELLIPSIS, clip, size_note
from dea.wire.reply import Position, Reply, Text, words
from dea.wire.views import add_delta

MAX_PATH = 40
MIN_TIMEOUT = 0.25
"""An evaluation cannot go on in the background as a run does, so even `timeout=0` gives it this long."""


@dataclass(frozen=True)
class Question:
    expression: str
    assign: str | None
    frame: int | None
    thread: int | None
    timeout: float


async def evaluate(process: DebuggedProcess, question: Question) -> Reply:
    if question.assign is not None:
        features.require(process.session.backend, Feature.ASSIGN)
    async with process.lock:
        process.require("evaluate")
        if stop := process.status.stop:
            return delivering(process, stop, await _answer(process, question, stop, expected=True))
        if process.lost:
            raise process.lost
        async with process.stops.pause_briefly(PAUSE_DEADLINE) as stop:
            if stop:
                return (await _answer(process, question, stop, expected=False)).add(state=State.RUNNING)
        # It stopped by itself just then. That stop stays pending: the agent is not expecting it.
        return (await _answer(process, question, current_stop(process), expected=False)).add(state=State.STOPPED)


async def enter(process: DebuggedProcess, question: Question, how: Wait) -> Reply:
    """Answers with a stop, as a step does."""
    features.require(process.session.backend, Feature.ENTER)
    if question.assign is not None:
        raise DeaError("bad_argument", "enter does not go with assign", "Leave one out")

    async def begin() -> None:
        process.require("step")
        await remember_stop(process)
        frame = await frame_at(process, current_stop(process), question.thread, question.frame)
        process.require("step")
        runner.start(process, Enter(frame, question.expression))

    return await run_and_wait(process, replace(how, own_first=True), begin)


async def _answer(process: DebuggedProcess, question: Question, stop: Stop, *, expected: bool) -> Reply:
    """`expected` is whether the agent takes the program to be stopped. If not, the reply says where it was."""
    debuggee = process.debuggee
    frame = await frame_at(process, stop, question.thread, question.frame)
    at, baseline = process.sources.label(frame.place), process.baselines.of(frame)
    shown = baseline if expected and baseline and baseline.stop == stop.number else None
    only_reads = question.assign is None and await debuggee.only_reads(frame, question.expression)
    before = None if only_reads else shown or await _observe(process, frame, None)
    if question.assign is None:
        work = debuggee.evaluate(frame, question.expression, whole=True, timeout=question.timeout)
    else:
        work = debuggee.assign(frame, question.expression, question.assign, timeout=question.timeout)
    value = (await process.evaluation.run(work)).value
    after = await _observe(process, frame, before.snapshot) if before else None
    _note_unrecorded(process, [question.expression] if question.assign is not None else _paths(after))
    if value.error is not None:
        raise DeaError("eval_failed", value.error, "state_inspect shows what can be read here")
    reply = Reply.of(value=Text(value.text), type=words(value.type), at=None if expected else Position(at))
    if value.cut:
        reply.add(value=Text(value.text + ELLIPSIS + size_note(value)))
        reply.lacks("the debugger gave only the start of the value", "value")
    if after and (delta := after.delta) and (delta.changed or delta.new or delta.gone):
        add_delta(reply, delta)
        stop.edits += 1
        if shown:  # the agent has now seen these changes, so the next stop does not repeat them
            process.baselines.move(frame, Baseline(stop.number, after.snapshot))
            process.history.add(StopView(stop.number, at, after, shown.snapshot))
    process.session.console.drain()
    return reply.add(**process.session.output.take_unreported())


def _paths(after: Observation | None) -> list[str]:
    """Lists what an evaluation has changed."""
    delta = after and after.delta
    return [*(it.path for it in delta.changed), *(it.path for it in delta.new), *delta.gone] if delta else []


def _note_unrecorded(process: DebuggedProcess, paths: Sequence[str]) -> None:
    if paths and process.session.target.flag("record"):
        changed = clip(mask().code(paths[0]), MAX_PATH) + " and more" * (len(paths) > 1)
        process.session.unrecorded.once(f"state_eval changed {changed}, which answers may miss or blame on the program")


async def _observe(process: DebuggedProcess, frame: Frame, base: int | None) -> Observation | None:
    with contextlib.suppress(DeaError):  # a frame whose variables are unreadable can still evaluate
        return await process.baselines.observe(frame, base)
    return None
