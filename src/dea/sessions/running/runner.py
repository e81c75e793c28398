"""Moves a program toward a goal, until it makes a stop worth reporting."""

from dataclasses import replace

from dea.api import DeaError, Feature, Move
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.goals import AlreadyRunning, Goal
from dea.sessions.running.stop_filter import StopFilter
from dea.sessions.states import ENDED, State
from dea.sessions.stops.causes import Arrived, CutShort, Interrupted, StepDone
from dea.sessions.stops.stop import Stop, with_frames


def start(process: DebuggedProcess, goal: Goal) -> None:
    """Starts a run in a task of its own."""
    process.start_task(run_to_stop(process, goal, process.status.resume()))


async def run_to_stop(process: DebuggedProcess, goal: Goal, origin: Stop | None) -> None:
    process.moves = 0
    try:
        end = await _Run(process, goal).pursue(origin)
        if isinstance(end, Stop):
            await process.breakpoints.clear_destination(end.cause)
    finally:
        process.stops.end_run()
    process.session.console.drain()
    if (
        process.state is State.EXITED
    ):  # the backend said so while it refused the move, so this task is not cancelled yet
        return
    if isinstance(end, Stop):
        end.stepped = isinstance(end.cause, StepDone) or (isinstance(end.cause, Arrived) and goal.thread is not None)
        if end.sums_up:
            process.session.output.withhold(end.sums_up)
        process.baselines.doubt(end)
        process.session.stopped = True
        process.status.hold(end)
        if process.stops.is_withdrawn:
            start(process, AlreadyRunning())
    elif origin:
        process.status.refuse(origin, end)
    else:
        raise end


class _Run:
    """The moves from one reported stop to the next."""

    def __init__(self, process: DebuggedProcess, goal: Goal) -> None:
        self._process, self._debuggee = process, process.debuggee
        self._goal = goal
        self._filter = StopFilter(process, process.sources)
        self._can_proceed = Feature.PROCEED in process.session.backend.features
        self._shortened = False
        """Whether the last move was only a part of the one that the goal chose."""

    async def pursue(self, origin: Stop | None) -> Stop | DeaError:
        """Returns the stop to report; or the debugger's refusal of the first move, which leaves all as it was."""
        debuggee, stops = self._debuggee, self._process.stops
        if move := self._goal.first():
            if origin:
                await self._filter.reset_watches(origin)
            if refusal := await self._make(move, origin):
                return refusal
        while True:
            stop = await with_frames(debuggee, await stops.get(debuggee))
            reported = None if stops.is_withdrawn else await self._filter.to_report(stop)
            if stops.is_withdrawn:
                continue
            if reported:
                return reported
            proceeding = isinstance(stop.cause, Interrupted) and self._can_proceed
            stop = await self._as_the_goal_sees(stop)
            after = None if proceeding else await self._goal.after(stop)
            if isinstance(after, Stop):
                return after
            await stops.lend(stop)
            if stops.pause_wanted:
                return await with_frames(debuggee, stop.as_pause())
            if refusal := await self._make(after, stop):
                return await with_frames(debuggee, stop.as_pause(refusal.message))

    async def _as_the_goal_sees(self, stop: Stop) -> Stop:
        if isinstance(stop.cause, StepDone):
            if not self._shortened:
                return stop
            stop = replace(stop, cause=CutShort())
        thread = self._goal.thread
        if thread is None or thread == stop.thread:
            return stop
        return await with_frames(self._debuggee, replace(stop, thread=thread))

    async def _make(self, move: Move | None, stop: Stop | None) -> DeaError | None:
        """Makes a move, or as much of it as can pass unseen; or goes on with the last. Returns a refusal."""
        if move:
            made = await self._filter.shorten(move, stop) if stop else move
            self._process.moves += 1
            self._shortened, move = made != move, made
        try:
            await (self._debuggee.resume(move) if move else self._debuggee.proceed())
        except DeaError as error:
            if error.code == "timeout":  # asking again could move it twice
                raise DeaError("outcome_unknown", f"{error.message}, so the program may have moved", ENDED) from None
            if error.code == "backend_crashed":
                raise
            return error
        return None
