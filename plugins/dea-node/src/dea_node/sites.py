"""Sets V8's breakpoints at exact places, and says whose they are when one is hit."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import count

from dea.api import DeaError
from dea_node.inspector import Inspector, Json
from dea_node.scripts import Script, Scripts


@dataclass(frozen=True)
class Site:
    owner: Hashable
    url: str
    hash: str
    at: tuple[int, int]
    condition: str

    def is_at(self, location: Json) -> bool:
        return self.at == _at(location)


class Sites:
    """Holds the breakpoints of one thread. Each also holds in later copies of its script, as Jest loads them."""

    def __init__(self, inspector: Inspector, scripts: Scripts) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._by_id: dict[str, Site] = {}
        self._numbers = count()
        self._fresh: list[Site] = []

    async def add(self, owner: Hashable, script: Script, location: Json, condition: str = "") -> None:
        site = Site(owner, script.url, script.hash, _at(location), condition)
        reply = await self._inspector.ask(
            "Debugger.setBreakpointByUrl",
            # V8 refuses a second one with the same pattern and place, so each pattern is made unlike the rest.
            urlRegex=f"^{re.escape(script.url)}$(?:{next(self._numbers)}){{0}}",
            lineNumber=site.at[0],
            columnNumber=site.at[1],
            condition=condition,
        )
        self._by_id[reply["breakpointId"]] = site
        self._fresh.append(site)

    async def remove(self, unwanted: Callable[[Site], bool]) -> None:
        for id in [id for id, site in self._by_id.items() if unwanted(site)]:
            if self._by_id.pop(id, None):
                await self._inspector.ask("Debugger.removeBreakpoint", breakpointId=id)

    def hit(self, pause: Json) -> list[Site]:
        """Leaves out those that have landed in another script with the same URL."""
        script = self._scripts.at(pause["callFrames"][0]["location"])
        found = (self._by_id.get(id) for id in dict.fromkeys(pause.get("hitBreakpoints", ())))
        return [site for site in found if site and site.hash == script.hash]

    def take_fresh(self, location: Json | None = None) -> list[Site]:
        """Lists those at a place that were set since the last call. V8 passes one that is set where it stands."""
        fresh, self._fresh = self._fresh, []
        return [it for it in fresh if location and (it.hash, it.at) == (self._scripts.at(location).hash, _at(location))]


class Traps:
    """Holds the temporary breakpoints that end a move."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._ids: list[str] = []

    async def set(self, call: Json, wanted: Callable[[Json], bool]) -> None:
        """Sets one at each wanted place in a frame's function."""
        with contextlib.suppress(DeaError):  # V8 has no places for some functions
            start = call["functionLocation"]
            found = await self._inspector.ask("Debugger.getPossibleBreakpoints", start=start, restrictToFunction=True)
            for location in filter(wanted, found["locations"]):
                reply = await self._inspector.ask("Debugger.setBreakpoint", location=location)
                self._ids.append(reply["breakpointId"])

    def hit(self, pause: Json) -> bool:
        return any(id in self._ids for id in pause.get("hitBreakpoints", ()))

    async def clear(self) -> None:
        ids, self._ids = self._ids, []
        await asyncio.gather(*(self._inspector.ask("Debugger.removeBreakpoint", breakpointId=it) for it in ids))


def _at(location: Json) -> tuple[int, int]:
    return location["lineNumber"], location.get("columnNumber", 0)
