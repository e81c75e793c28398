"""Sends dea's breakpoints as an adapter wants them: a whole file's at a time, and one to a line."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from dea.api import Binding, Breakpoint, DeaError, Function, Line, LineNumbers, Place, Rebound
from dea.dap.adapter import Adapter
from dea.dap.client import Body, RefusedError
from dea.dap.paths import SourceMap

Site = Line | Function


@dataclass(frozen=True)
class Plan:
    """Says where the adapter is to stop for one of dea's breakpoints."""

    sites: Sequence[Site] = ()
    filters: Sequence[str] = ()
    """The adapter's exception filters that it needs."""
    function: str | None = None
    """The function that it is in, where the adapter does not say."""
    why: str | None = None
    """What keeps it from binding, where that is known better than the adapter tells it."""
    doubtful: bool = False
    """Whether it is pending until it is hit, whatever the adapter says."""
    keeps_condition: bool = False
    """Whether dea tests its condition at every hit, since the adapter would hide a failure at a later one."""


@dataclass
class Point:
    """Holds one of dea's breakpoints, with its plan and what is known of it so far."""

    breakpoint: Breakpoint
    plan: Plan
    trusted: bool
    """Whether its condition may be left to the adapter."""
    reached: bool = False
    binding: Binding = field(default_factory=lambda: Binding(bound=False))


class AdapterBreakpoints:
    """Keeps the adapter's lists of breakpoints in step with dea's, and announces each change of binding."""

    def __init__(
        self, adapter: Adapter, paths: SourceMap, lines: LineNumbers, either: str, always: Sequence[str]
    ) -> None:
        self._adapter = adapter
        self._paths = paths
        self._lines = lines
        self._either = either
        self._always = always
        self.points: dict[int, Point] = {}
        self.lock = asyncio.Lock()
        """Held while the adapter's list and this one may differ."""
        self._states: dict[Site, Body] = {}
        self._early: dict[int, Body] = {}
        """Events that overtook the reply which tells whose id they carry."""
        self._removed: set[tuple[str, int]] = set()
        self._filters: list[str] | None = None

    async def add(self, point: Point) -> Binding:
        async with self.lock:
            self.points[point.breakpoint.id] = point
            try:
                await self._send(point.plan.sites)
            except RefusedError as refusal:
                del self.points[point.breakpoint.id]
                raise DeaError("bad_argument", refusal.message, "Try another location") from None
            point.binding = self._binding(point)
            self._announce()
            return point.binding

    async def remove(self, id: int) -> None:
        async with self.lock:
            if point := self.points.pop(id, None):
                self._removed.update(self._position(site) for site in point.plan.sites if isinstance(site, Line))
                await self._send(point.plan.sites)

    async def complete(self) -> None:
        """Sends the exception filters, if no breakpoint has brought them along yet."""
        async with self.lock:
            await self._send([])

    async def confirm(self, point: Point) -> None:
        """Notes that the program has reached a breakpoint, and that its condition has worked there."""
        async with self.lock:
            point.reached = True
            if not (point.trusted or point.plan.keeps_condition):
                point.trusted = True
                await self._send(point.plan.sites if point.breakpoint.condition else [])
            self._announce()

    def settle(self, point: Point) -> None:
        """Leaves it to the adapter whether a breakpoint is bound, now that the doubt in its plan is gone."""
        point.plan = replace(point.plan, why=None, doubtful=False)
        if not self.lock.locked():
            self._announce()

    async def distrust(self) -> None:
        """Makes the adapter stop at the next hit of each breakpoint, whatever its condition."""
        async with self.lock:
            conditional = [it for it in self.points.values() if it.breakpoint.condition and it.trusted]
            for point in conditional:
                point.trusted = False
            await self._send([site for point in conditional for site in point.plan.sites])

    def changed(self, state: Body) -> None:
        """Takes in a `breakpoint` event."""
        if (id := state.get("id")) is None:
            return
        self._early[id] = state
        for known in self._states.values():
            if known.get("id") == id:
                known.update({"message": None, **state})
        if not self.lock.locked():
            self._announce()

    def removed(self, id: int | None) -> None:
        """Unbinds a breakpoint that the adapter has dropped, until its list is next sent."""
        gone = {site for site, state in self._states.items() if id is not None and state.get("id") == id}
        for point in self.points.values():
            point.reached &= gone.isdisjoint(point.plan.sites)
        self.changed({"id": id, "verified": False, "message": f"{self._adapter.client.peer} has removed it"})

    def hit(self, event: Body, place: Place, names: Callable[[str], bool]) -> list[Point]:
        """Finds the breakpoints behind a stop. Many adapters do not say, and ids change when a list is sent again."""
        ids = event.get("hitBreakpointIds") or ()
        here = _position(place.file or "", place.line or 0)

        def is_hit(site: Site) -> bool:
            if self._states.get(site, {}).get("id") in ids:
                return True
            return self._position(site) == here if isinstance(site, Line) else names(site.name)

        return [point for point in self.points.values() if any(map(is_hit, point.plan.sites))]

    def was_at(self, place: Place) -> bool:
        """Says whether a breakpoint has been removed from a place: its last hit may have been on its way."""
        return _position(place.file or "", place.line or 0) in self._removed

    def line_of(self, site: Site) -> int | None:
        """Returns the line on which the adapter has put a breakpoint, if it has said."""
        return self._bound_line(site) if isinstance(site, Line) else self._states.get(site, {}).get("line")

    def _position(self, site: Line) -> tuple[str, int]:
        state = self._states.get(site, {})
        return _position((state.get("source") or {}).get("path") or site.file, self._bound_line(site), self._paths)

    def _bound_line(self, site: Line) -> int:
        line = self._states.get(site, {}).get("line")
        return self._lines.ours(site.file, line) if line else site.line

    async def _send(self, changed: Sequence[Site]) -> None:
        sites = list(dict.fromkeys(site for point in self.points.values() for site in point.plan.sites))
        for file in dict.fromkeys(site.file for site in changed if isinstance(site, Line)):
            lines = [site for site in sites if isinstance(site, Line) and site.file == file]
            await self._set("setBreakpoints", lines, source={"path": self._paths.theirs(file)})
        if any(isinstance(site, Function) for site in changed):
            await self._set("setFunctionBreakpoints", [site for site in sites if isinstance(site, Function)])
        self._states = {site: state for site, state in self._states.items() if site in sites}
        filters = sorted({*self._always, *(name for point in self.points.values() for name in point.plan.filters)})
        if filters != self._filters and self._adapter.capabilities.get("exceptionBreakpointFilters"):
            await self._adapter.client.request("setExceptionBreakpoints", {"filters": filters})
            self._filters = filters

    async def _set(self, command: str, sites: Sequence[Site], **arguments: Body) -> None:
        self._early.clear()
        reply = await self._adapter.client.request(
            command, {**arguments, "breakpoints": list(map(self._request_entry, sites))}
        )
        for site, state in zip(sites, reply.get("breakpoints") or (), strict=False):
            self._states[site] = state if state.get("verified") else state | self._early.get(state.get("id"), {})

    def _request_entry(self, site: Site) -> Body:
        spelled: Body = (
            {"line": self._lines.theirs(site.file, site.line)} if isinstance(site, Line) else {"name": site.name}
        )
        sharing = [point for point in self.points.values() if site in point.plan.sites]
        if all(point.breakpoint.condition and point.trusted for point in sharing):
            first, *others = dict.fromkeys(point.breakpoint.condition for point in sharing)
            spelled["condition"] = f" {self._either} ".join(f"({it})" for it in (first, *others)) if others else first
        return spelled

    def _announce(self) -> None:
        for id, point in self.points.items():
            if (binding := self._binding(point)) != point.binding:
                point.binding = binding
                self._adapter.host.emit(Rebound(id, binding))

    def _binding(self, point: Point) -> Binding:
        plan = point.plan
        if not plan.sites:
            return Binding(plan.why is None, why=plan.why)
        site = next((site for site in plan.sites if self._states.get(site, {}).get("verified")), plan.sites[0])
        state = self._states.get(site, {})
        place = Place(function=plan.function) if plan.function else None
        if isinstance(site, Line):
            place = Place(file=site.file, line=self._bound_line(site), function=plan.function)
        elif path := (state.get("source") or {}).get("path"):
            file, line = self._paths.ours(path), state.get("line")
            place = Place(file=file, line=line and self._lines.ours(file, line), function=plan.function or site.name)
        if point.reached or (state.get("verified") and not plan.doubtful):
            return Binding(True, place)
        return Binding(False, place, plan.why or state.get("message"))


def _position(file: str, line: int, paths: SourceMap | None = None) -> tuple[str, int]:
    return os.path.normcase(os.path.realpath(paths.ours(file) if paths else file)), line
