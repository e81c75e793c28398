"""Decides which of a debugger's stops are reported, after the emulated hit counts, captures and watches."""

from dataclasses import replace

from dea.api import DeaError, Move
from dea.sessions.breakpoints.unbound_names import is_unbound
from dea.sessions.breakpoints.watches import WatchStepper
from dea.sessions.process import DebuggedProcess
from dea.sessions.stops.causes import (
    DESTINATION,
    PROBES,
    Arrived,
    ConditionFailed,
    Hit,
    Interrupted,
    StepDone,
    Thrown,
    UntilFailed,
)
from dea.sessions.stops.stop import Stop, find_frame, with_frames
from dea.source.files import Sources


class StopFilter:
    def __init__(self, process: DebuggedProcess, sources: Sources) -> None:
        self._debuggee = process.debuggee
        self._breakpoints = process.breakpoints
        self._stops = process.stops
        self._stepper = WatchStepper(process.debuggee, sources)

    async def reset_watches(self, stop: Stop) -> None:
        """Reads the watched values again, so that a change made by `state_eval` is not reported as the program's."""
        await self._stepper.check(self._breakpoints.stepped_watches(), stop)

    async def shorten(self, move: Move, stop: Stop) -> Move:
        """Returns the part of a move that runs past nothing which dea has to see."""
        if watches := self._breakpoints.stepped_watches():
            return await self._stepper.shorten(watches, move, stop)
        return await self._breakpoints.captures.shorten(self._debuggee, move, stop)

    async def to_report(self, stop: Stop) -> Stop | None:
        """Returns the stop as a reply should give it; or None if, by itself, it is no reason to end the run."""
        stop.conditions = self._breakpoints.conditions(stop.cause)  # now, since the stop may use them up
        await self._breakpoints.captures.note_returns(self._debuggee, stop)
        seen = await self._stepper.check(self._breakpoints.stepped_watches(), stop)
        if seen and not seen.changes and not await find_frame(self._debuggee, stop, None):
            await self._breakpoints.retire(seen.cause)  # `main` or a thread has ended, so there is nothing to show
            seen = None
        watched = await self._filtered(await with_frames(self._debuggee, seen)) if seen else None
        own = await self._filtered(stop)
        return _merged(own, watched) if own and watched else own or watched

    async def _filtered(self, stop: Stop) -> Stop | None:
        match stop.cause:
            case Interrupted() if self._stops.pause_wanted:
                return stop
            case StepDone() | Interrupted():
                return stop if stop.message else None
            case Thrown():
                return None
            case Hit():
                return await self._filtered_hit(stop)
            case UntilFailed() if await self._is_too_early(stop):
                return None
            case ConditionFailed():
                await self._breakpoints.count_hit([PROBES - id for id in stop.cause.breakpoints if id > DESTINATION])
                return stop
        await self._breakpoints.retire(stop.cause)
        return stop

    async def _filtered_hit(self, stop: Stop) -> Stop | None:
        """Counts the hit, makes its captures, and keeps the breakpoints that stop the program."""
        due = await self._breakpoints.count_hit(stop.cause.breakpoints)
        failed: dict[int, str] = {}
        for id, breakpoint in due.items():
            try:
                if breakpoint.request.capture:
                    await self._breakpoints.captures.capture(self._debuggee, stop, id, breakpoint)
            except DeaError as error:
                failed = {id: error.message} | failed
        stopping = (*failed, *(id for id, breakpoint in due.items() if not breakpoint.request.capture))
        await self._breakpoints.retire(Hit(tuple(due.keys() - failed)))
        if failed:
            return replace(stop, cause=ConditionFailed(stopping), message=failed[stopping[0]])
        if stopping == (DESTINATION,) and stop.cause.reason == "breakpoint":
            return replace(stop, cause=Arrived())
        return replace(stop, cause=replace(stop.cause, breakpoints=stopping)) if stopping else None

    async def _is_too_early(self, stop: Stop) -> bool:
        """Whether `until` failed because it names something that is not bound yet."""
        destination, complaint = self._breakpoints.destination, stop.message or ""
        if not (destination and destination.request.until and stop.shown):
            return False
        if early := await is_unbound(self._debuggee, stop.shown, destination.request.condition or "", complaint):
            destination.note_test(complaint)
        return early


def _merged(own: Stop, watched: Stop) -> Stop:
    """Makes one stop of the debugger's own and of what an emulated watch saw in the same place."""
    stop = replace(own, changes=watched.changes, by=watched.by, message=own.message or watched.message)
    if own.cause.reason == "breakpoint" and watched.changes:
        stop.cause = Hit(watched.cause.breakpoints + own.cause.breakpoints, "watch")
    return stop
