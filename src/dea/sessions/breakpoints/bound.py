"""Keeps the breakpoints of one process: where each is bound, how often it was hit, and when it is used up."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from dea.api import Binding, DeaError, Debuggee, Feature, Frame, Function, Line, Throw, Within
from dea.portable.sources import file_on_disk
from dea.sessions.breakpoints.breakpoint import UNANSWERED, BoundBreakpoint
from dea.sessions.breakpoints.captures import EmulatedCaptures
from dea.sessions.breakpoints.requested import RequestedBreakpoint, RequestedBreakpoints
from dea.sessions.breakpoints.watches import SteppedWatch
from dea.sessions.stops.causes import DESTINATION, PROBES, THROWS, Arrived, Cause, ConditionFailed, StepDone, WatchEnded
from dea.sessions.traces.rows import Trace, TraceWriter
from dea.sessions.warnings import Warnings
from dea.source import locations
from dea.source.files import Sources
from dea.source.locations import Request


class BoundBreakpoints:
    """Sets the session's breakpoints in one debugger, and notes in them what becomes of each there."""

    def __init__(self, requested: RequestedBreakpoints, sources: Sources, trace: Trace, warnings: Warnings) -> None:
        self.debuggee: Debuggee | None = None
        """Where they are set; None before the launch and after the exit."""
        self.rows = TraceWriter(trace, sources.label)
        self.captures = EmulatedCaptures(self.rows)
        self._requested = requested
        self._features, self._sources = requested.backend.features, sources
        self._trace = trace
        self._warnings = warnings
        self._by_id: dict[int, BoundBreakpoint] = {}

    @property
    def destination(self) -> BoundBreakpoint | None:
        """The breakpoint behind the run's `to` or `until`."""
        return self._by_id.get(DESTINATION) if self._is_wanted(DESTINATION) else None

    def stepped_watches(self) -> list[SteppedWatch]:
        return [breakpoint.watch for breakpoint in self._by_id.values() if breakpoint.watch]

    def conditions(self, cause: Cause) -> list[str]:
        """Returns those of a stop's breakpoints, and the run's `until`."""
        breakpoints = filter(None, map(self._by_id.get, (*cause.breakpoints, DESTINATION)))
        return [it.request.condition for it in breakpoints if it.request.condition]

    async def add(self, id: int, requested: RequestedBreakpoint, frame: Frame | None = None) -> None:
        await self.remove([id])
        try:
            binding = await self._set(id, requested, frame)
        except DeaError:
            self._by_id.pop(id, None)
            raise
        await self._update_throws()
        if id in self._by_id and self._by_id[id].binding is UNANSWERED:
            self.rebind(id, binding)
        elif not requested.binding.bound:  # a `once` breakpoint may not live until the debugger has answered
            requested.binding = binding
        if id > DESTINATION and requested.reached is False and requested.request.condition:
            await self.add(PROBES - id, RequestedBreakpoint(Request(requested.request.where), requested.location))

    async def remove(self, ids: Iterable[int]) -> None:
        for id in ids:
            breakpoint = self._by_id.pop(id, None)
            if breakpoint and breakpoint.in_debugger and self.debuggee:
                await self.debuggee.remove_breakpoint(id)
                await self._update_throws()
            if id > DESTINATION:
                await self.remove([PROBES - id])

    def rebind(self, id: int, binding: Binding) -> None:
        if not (breakpoint := self._by_id.get(id)):
            return
        breakpoint.binding, location, capture = binding, breakpoint.location, self._trace.breakpoints.get(id)
        if binding.bound or not (self._requested.several_processes and breakpoint.requested.binding.bound):
            breakpoint.requested.binding = binding
        if isinstance(location, Within) and (binding.bound or binding.why):
            breakpoint.note_test(binding.why)
        if capture:
            capture.bound |= binding.bound
        if (place := binding.place) and id >= DESTINATION:
            self._sources.freshness.check(place)
            if capture:
                capture.at = self._sources.label(place)
            if isinstance(location, Line) and place.line not in (None, location.line):
                name, warn = ("to", self._warnings.add) if id == DESTINATION else (f"bp {id}", self._warnings.once)
                warn(f"{name} moved to line {place.line}: line {location.line} has no code")

    def lines_after(self, moves: Mapping[int, RequestedBreakpoint]) -> dict[int, int]:
        """Gives by id the lines that these moves put this process's breakpoints on."""
        moved = {id: moves.get(PROBES - id if id < PROBES else id) for id in self._by_id}
        return {id: it.location.line for id, it in moved.items() if it and isinstance(it.location, Line)}

    def follow_reload(self, bindings: Mapping[int, Binding]) -> None:
        for id, binding in bindings.items():
            if breakpoint := self._by_id.get(id):
                breakpoint.request, breakpoint.location = breakpoint.requested.request, breakpoint.requested.location
                self.rebind(id, binding)

    async def count_hit(self, ids: Collection[int]) -> dict[int, BoundBreakpoint]:
        """Counts a hit of each of these, and returns those whose hit count is due."""
        for id in ids:
            if id < PROBES and (probed := self._requested.by_id.get(PROBES - id)):
                probed.reached = True
        # One may have been removed while its hit was on the way, or used up in another process.
        await self.remove([id for id in ids if not self._is_wanted(id)])
        return {id: it for id in sorted(ids) if (it := self._by_id.get(id)) and it.count_hit()}

    async def retire(self, cause: Cause) -> None:
        """Removes those that have made their last stop."""
        listed, ended = self._requested.by_id, isinstance(cause, WatchEnded)
        spent = [id for id in cause.breakpoints if id in listed and (ended or listed[id].request.once)]
        for id in spent:
            del listed[id]
        await self.remove(spent)

    async def clear_destination(self, cause: Cause) -> None:
        """Ends a run's `to` or `until`, and warns if the run stopped for another cause."""
        destination = self.destination
        if destination and destination.request.until and not isinstance(cause, Arrived | ConditionFailed):
            if destination.untested:
                self._warnings.add(_untested(destination))
            elif isinstance(destination.location, Within) and isinstance(cause, StepDone):
                self._warnings.add("until was never true before the call was left")
        if destination:
            self._requested.destination = None
        await self.remove([DESTINATION])

    async def update_hits(self, debuggee: Debuggee) -> None:
        if Feature.HIT_COUNTS in self._features:
            for id, hits in (await debuggee.hit_counts()).items():
                if breakpoint := self._by_id.get(id):
                    breakpoint.count_up_to(hits)

    def warn_of_destination(self, *, final: bool) -> None:
        """Warns if `until` could not be tested; and at the exit, if the run's end was never reached."""
        if not (destination := self.destination):
            return
        request, requested = destination.request, destination.requested
        if destination.untested and (final or not requested.announced):
            requested.announced = True
            self._warnings.add(_untested(destination))
        elif final and (requested.binding.bound or requested.hits or not request.where):
            self._warnings.add("until was never true" if request.until else f"{request.where} was never reached")

    def _is_wanted(self, id: int) -> bool:
        wanted = self._requested.destination if id == DESTINATION else self._requested.by_id.get(id)
        return id in self._by_id and self._by_id[id].requested is wanted

    async def _set(self, id: int, requested: RequestedBreakpoint, frame: Frame | None) -> Binding:
        assert self.debuggee
        location, foreign = requested.location, self._requested.other_language(requested.location)
        # It is listed before the debugger answers, as the first hit may overtake the answer.
        breakpoint = self._by_id[id] = BoundBreakpoint(requested, self._features)
        try:
            binding = await breakpoint.set(self.debuggee, id, frame, self._warnings)
        except DeaError as error:
            raise foreign if foreign and error.code in ("bad_argument", "not_found") else error from None
        if isinstance(location, Line) and not binding.bound and not os.path.isfile(file_on_disk(location.file)):
            await self.remove([id])
            raise locations.no_such_file(location.file)
        if foreign and not binding.bound:  # it may yet: GDB knows more languages than it is chosen for
            binding = replace(binding, why=f"{foreign.message}. {foreign.hint}")
        return binding

    async def _update_throws(self) -> None:
        """Breaks on every exception for as long as dea captures calls by itself, to see which one ends a call."""
        wanted = Feature.THROW in self._features and any(
            it.request.capture and isinstance(it.location, Function) and not it.captures_natively
            for it in self._by_id.values()
        )
        if wanted != (THROWS in self._by_id):
            await (
                self.add(THROWS, RequestedBreakpoint(Request("throw"), Throw())) if wanted else self.remove([THROWS])
            )


def _untested(destination: BoundBreakpoint) -> str:
    """At a `to`, the debugger tells only of the tests that fail."""
    how = "be" if isinstance(destination.location, Within) else "always be"
    return f"until could not {how} tested: {destination.untested}"
