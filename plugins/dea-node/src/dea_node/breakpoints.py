"""Binds dea's breakpoints in each script that a thread loads from their files."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from tree_sitter import Node

from dea.api import Binding, Breakpoint, Escape, Function, Line, Place, Throw
from dea_node.inspector import AGENT_OBJECT, Inspector, Json
from dea_node.names import Names, translate
from dea_node.placement import Placement, Spot
from dea_node.scripts import Origin, Script, Scripts
from dea_node.sites import Sites

ENTRY = "entry"
"""Owns the site at the program's first statement."""
_IS_CAPTURING = f"typeof {AGENT_OBJECT} === 'undefined' || {AGENT_OBJECT}.capturing"


@dataclass(frozen=True)
class Return:
    """Owns a site at which a call ends that this breakpoint captures."""

    id: int


class V8Breakpoints:
    """Holds the user's breakpoints for one thread. Its calls must not overlap."""

    def __init__(
        self, inspector: Inspector, scripts: Scripts, sites: Sites, rebound: Callable[[int, Binding], None]
    ) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._sites = sites
        self._rebound = rebound
        self.by_id: dict[int, Breakpoint] = {}
        self._tried: dict[int, set[tuple[str, str]]] = {}
        """By id, the URLs and hashes of the scripts that it was looked for in."""
        self.entry: str | None = None
        """The file at whose first statement to stop. Empty, it is the first of the user's that is loaded."""

    def of_kind(self, *kinds: type) -> list[Breakpoint]:
        return [it for it in self.by_id.values() if isinstance(it.location, kinds)]

    def catching(self, lineage: Collection[str], *, escapes: bool) -> list[Breakpoint]:
        """Finds the `throw` breakpoints for an exception, given the names of its class and that class's bases."""
        wanted = {Throw(), *map(Throw, lineage), *[Escape()] * escapes}
        return [breakpoint for breakpoint in self.by_id.values() if breakpoint.location in wanted]

    def holds(self) -> Json:
        """Says which scripts the agent is to pause for: see agent/holds.cjs."""
        places = [it.location for it in self.by_id.values()]
        files = {
            _plain_part(os.path.basename(file))
            for it in places
            if isinstance(it, Line)
            for file in (it.file, os.path.realpath(it.file))
        }
        words = {_plain_part(it.name.rpartition(".")[2]) for it in places if isinstance(it, Function)}
        return {"files": sorted(files), "words": sorted(words), "all": self.entry is not None}

    async def remove(self, id: int) -> None:
        self.by_id.pop(id, None)
        self._tried.pop(id, None)
        await self._sites.remove(lambda site: site.owner in (id, Return(id)))

    async def bind(self, new: Iterable[Script]) -> None:
        """Sets each breakpoint in the new scripts, and each new breakpoint in all of them."""
        new = list(new)
        for breakpoint in self.of_kind(Line, Function):
            scripts = new if breakpoint.id in self._tried else list(self._scripts.named)
            tried = self._tried.setdefault(breakpoint.id, set())
            for script in scripts:
                if (script.url, script.hash) not in tried and self._may_hold(script, breakpoint):
                    tried.add((script.url, script.hash))
                    await self._bind_in(await self._scripts.load(script), breakpoint)
        for script in (it for it in new if not it.is_library):
            await self._trap_entry(script)

    def _may_hold(self, script: Script, breakpoint: Breakpoint) -> bool:
        if not isinstance(line := breakpoint.location, Line):
            return not script.is_library
        if any(_is_same(file, line.file) for file in (*script.files, script.file)):
            return True
        if script.is_library or script.map:
            return False
        path, wanted = PurePath(script.file), PurePath(line.file)
        if path.stem == wanted.stem and path.suffix != wanted.suffix:
            why = f"{path.name} runs with no source map that leads to {wanted.name}: build with source maps"
            self._rebound(breakpoint.id, Binding(False, why=why))
        return False

    async def _bind_in(self, script: Script, breakpoint: Breakpoint) -> None:
        owners = (breakpoint.id, Return(breakpoint.id))
        await self._sites.remove(lambda it: it.owner in owners and it.url == script.url and it.hash != script.hash)
        if isinstance(wanted := breakpoint.location, Function):
            for placement in self._placements(script, lambda file: "node_modules" not in file):
                for function in placement.source.functions_named(wanted.name):
                    await self._bind_function(script, breakpoint, placement, function)
            return
        assert isinstance(wanted, Line)
        names = re.findall(r"[\w$]+", " ".join(breakpoint.reads))
        placements = self._placements(script, lambda file: _is_same(file, wanted.file))
        spots = [spot for it in placements for spot in await it.on_line(wanted.line, names)]
        if script.map and not any(_is_same(it, wanted.file) for it in script.files) and os.path.isfile(script.file):
            script = script.without_map()
            spots = [spot for it in self._placements(script, bool) for spot in await it.on_line(wanted.line, names)]
        await self._set(script, breakpoint, spots)
        if not spots:
            why = self._scripts.originals.faults.get(os.path.realpath(wanted.file), "No code was made from that line")
            self._rebound(breakpoint.id, Binding(False, why=why))

    async def _bind_function(
        self, script: Script, breakpoint: Breakpoint, placement: Placement, function: Node
    ) -> None:
        spots = await placement.in_function(function)
        await self._set(script, breakpoint, spots[:1], placement.source.name_of(function))
        for location, _ in spots if breakpoint.capture else ():
            if location.get("type") == "return":
                await self._sites.add(Return(breakpoint.id), script, location, _IS_CAPTURING)

    async def _set(
        self, script: Script, breakpoint: Breakpoint, spots: list[Spot], function: str | None = None
    ) -> None:
        for location, origin in spots:
            await self._sites.add(breakpoint.id, script, location, guarded(breakpoint, script, origin))
        for location, origin in spots[:1]:
            place = Place(file=origin.source.file, line=script.line(location), function=function)
            self._rebound(breakpoint.id, Binding(True, place))

    async def _trap_entry(self, script: Script) -> None:
        if (entry := self.entry) is None:
            return
        await self._scripts.load(script)
        for placement in reversed(self._placements(script, lambda file: not entry or _is_same(file, entry))):
            if placement.source.is_users and self.entry is not None:
                for location, _ in await placement.first_statement():
                    await self._sites.add(ENTRY, script, location)
                    self.entry = None

    def _placements(self, script: Script, wanted: Callable[[str], bool]) -> list[Placement]:
        indices = (index for index, file in enumerate(script.files) if wanted(file) and script.source(index))
        return [Placement(self._inspector, script, index) for index in indices]


def guarded(breakpoint: Breakpoint, script: Script, origin: Origin | None) -> str:
    """Wraps a condition so that it stops and records the error if it throws. V8 would take it to be false."""
    if not breakpoint.condition:
        return ""
    condition = translate(breakpoint.condition, Names(script, origin) if script.map and origin else None)
    failure = f"typeof {AGENT_OBJECT} === 'undefined' || !!{AGENT_OBJECT}.fail({breakpoint.id}, error)"
    return f"try {{ !!({condition}\n) }} catch (error) {{ {failure} }}"


def _is_same(file: str, wanted: str) -> bool:
    """`wanted` may be only the end of a path."""
    file = os.path.normcase(file)
    return file in _spellings(wanted) if os.path.isabs(wanted) else file.endswith(os.path.normcase(os.sep + wanted))


@lru_cache(maxsize=1024)
def _spellings(file: str) -> tuple[str, str]:
    return os.path.normcase(file), os.path.normcase(os.path.realpath(file))


def _plain_part(name: str) -> str:
    """Returns the longest part of a name that neither a URL nor JSON escapes."""
    return max(re.findall(r"[\w.-]+", name, re.ASCII), key=len, default="")
