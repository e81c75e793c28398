"""Sends breakpoints to SharpDbg so that changing one loses no hit of another."""

import os
from collections.abc import Awaitable, Callable, Sequence

from dea.api import Line, LineNumbers
from dea.backends.dotnet.assemblies import Assemblies, Lambda
from dea.dap import Adapter, AdapterBreakpoints, Body, Point, Site, SourceMap


class SharpdbgBreakpoints(AdapterBreakpoints):
    """Gives each site a list of its own.

    SharpDbg makes every breakpoint of a list anew when the list is sent, and drops the hits that other threads have
    queued for the old ones. It keeps a list for each spelling of a path, so `./` is repeated to tell them apart.
    """

    def __init__(
        self,
        adapter: Adapter,
        paths: SourceMap,
        lines: LineNumbers,
        assemblies: Assemblies,
        can_take_condition: Callable[[Point], Awaitable[bool]],
    ) -> None:
        super().__init__(adapter, paths, lines, "||", ())
        self._assemblies = assemblies
        self._can_take_condition = can_take_condition
        self._sent: dict[Site, Body | None] = {}
        """Each site that has ever had a list, with its entry there."""

    async def confirm(self, point: Point) -> None:
        """Keeps a condition until it can be handed over."""
        keeps = point.trusted or point.plan.keeps_condition or not point.breakpoint.condition
        if keeps or await self._can_take_condition(point):
            await super().confirm(point)
        else:
            point.reached = True
            self._announce()

    async def _set(self, command: str, sites: Sequence[Site], **arguments: Body) -> None:
        if command == "setFunctionBreakpoints":
            await super()._set(command, [site for site in sites if not isinstance(site, Lambda)])
        wanted = {site for point in self.points.values() for site in point.plan.sites}
        self._sent |= {site: None for site in sites if line_of(site) and site not in self._sent}
        for number, (site, sent) in enumerate(self._sent.items()):
            entry = self._request_entry(site) if site in wanted else None
            if entry != sent and (line := line_of(site)):
                path = self._paths.theirs(line.file)
                name = os.path.basename(path)
                source = {"path": path.removesuffix(name) + "./" * number + name}
                await super()._set("setBreakpoints", [site] if entry else [], source=source)
                self._sent[site] = entry

    def _request_entry(self, site: Site) -> Body:
        """Adds a column where lambdas share the line. Without one, SharpDbg takes the last of them."""
        entry, line = super()._request_entry(site), line_of(site)
        if line and isinstance(site, Lambda):
            del entry["name"]
            return entry | {"line": self._lines.theirs(line.file, line.line), "column": site.column}
        compiled = line and self._assemblies.compiled(line.file)
        here = [it for it in compiled.statements if it.first == line.line] if line and compiled else []
        return entry | ({"column": min(it.column for it in here)} if len({it.method for it in here}) > 1 else {})


def line_of(site: Site) -> Line | None:
    return site.line if isinstance(site, Lambda) else site if isinstance(site, Line) else None
