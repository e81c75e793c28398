"""A session's breakpoints: their ids and bindings, and the rules that a debugger does not apply itself."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from dea.api import (
    Address,
    Backend,
    Binding,
    Breakpoint,
    DeaError,
    Debuggee,
    Escape,
    Feature,
    Frame,
    Function,
    Line,
    Location,
    Stopped,
    Throw,
    Watch,
)
from dea.sessions import locations
from dea.sessions.features import require
from dea.sessions.locations import Request
from dea.sessions.sources import Sources

DESTINATION = 0
"""The id of the unlisted breakpoint behind `run_continue(to=...)`."""

_NEEDS = {
    Function: Feature.FUNCTION_BREAKPOINTS,
    Address: Feature.ADDRESS_BREAKPOINTS,
    Throw: Feature.THROW,
    Escape: Feature.THROW_ESCAPING,
    Watch: Feature.WATCH,
}


@dataclass
class Entry:
    request: Request
    location: Location
    binding: Binding
    hits: int = 0


class Breakpoints:
    def __init__(self, backend: Backend, sources: Sources, warn: Callable[[str], None]) -> None:
        self._backend = backend
        self._sources = sources
        self._warn = warn
        self._native_counts = Feature.HIT_COUNTS in backend.features
        self._entries: dict[int, Entry] = {}
        self._announced: set[int] = set()
        self.last_id = 0
        self.debuggee: Debuggee | None = None
        """Where they are set; None before the launch and after the exit."""

    def requests(self) -> dict[int, Request]:
        return {id: entry.request for id, entry in self._entries.items() if id != DESTINATION}

    def locate(self, request: Request) -> Location:
        """Checks all that can be checked without the debugger."""
        location = locations.resolve(request.where, self._sources)
        if feature := _NEEDS.get(type(location)):
            require(self._backend, feature)
        if request.condition:
            require(self._backend, Feature.CONDITIONS)
        return location

    async def add(self, request: Request, id: int | None = None, frame: Frame | None = None) -> dict[str, Any]:
        """Returns its summary, which a `once` breakpoint may not live long enough to be asked for."""
        assert self.debuggee
        location = self.locate(request)
        id = self.last_id + 1 if id is None else id
        await self.remove([id])
        # Listed before the debugger answers, as the first hit may overtake the answer.
        entry = self._entries[id] = Entry(request, location, unanswered := Binding(bound=False))
        try:
            hits = request.hits if self._native_counts else None
            binding = await self.debuggee.add_breakpoint(Breakpoint(id, location, request.condition, hits, frame))
        except DeaError:
            self._entries.pop(id, None)
            raise
        if isinstance(location, Line) and not binding.bound and not os.path.isfile(location.file):
            await self.remove([id])
            raise locations.no_such_file(location.file)
        self.last_id = max(self.last_id, id)
        if entry.binding is unanswered:
            entry.binding = binding
            self.rebind(id, binding)
        return self._summary(id, entry)

    async def remove(self, ids: Iterable[int]) -> None:
        for id in ids:
            self._announced.discard(id)
            if self._entries.pop(id, None) and self.debuggee:
                await self.debuggee.remove_breakpoint(id)

    def select(self, name: str) -> list[int]:
        """The ids that a number, a group or `all` stands for."""
        requests = self.requests()
        ids = [id for id, request in requests.items() if name in ("all", str(id), request.group)]
        if not ids and name != "all":
            raise DeaError("not_found", f"No breakpoint or group {name}", "breakpoint_list shows them")
        return ids

    def rebind(self, id: int, binding: Binding) -> None:
        if not (entry := self._entries.get(id)):
            return
        entry.binding = binding
        if place := binding.place:
            self._sources.check_fresh(place)
            if isinstance(entry.location, Line) and place.line not in (None, entry.location.line):
                self._warn(f"{_name(id)} moved to line {place.line}: line {entry.location.line} has no code")

    def stopping(self, hit: Collection[int]) -> tuple[int, ...]:
        """Counts a hit of each of these, and returns those that stop the program."""
        stopping = []
        for id in sorted(hit):
            if entry := self._entries.get(id):  # else it was removed while the hit was on its way
                entry.hits += 1
                rule = None if self._native_counts else entry.request.hits
                if rule is None or rule.next_stop(entry.hits - 1) == entry.hits:
                    stopping.append(id)
        return tuple(stopping)

    async def retire(self, event: Stopped) -> None:
        """Removes those that this stop was the last of."""
        hit = () if event.reason == "condition_error" else event.breakpoints
        ended = event.reason == "watch" and event.change is None
        spent = [id for id, request in self.requests().items() if id in hit and (request.once or ended)]
        await self.remove([DESTINATION, *spent])

    async def update_hits(self, debuggee: Debuggee) -> None:
        if self._native_counts:
            for id, hits in (await debuggee.hit_counts()).items():
                if id in self._entries:
                    self._entries[id].hits = hits

    def warn_unbound(self, *, final: bool) -> None:
        """Once while there is hope that each will bind, and again when there is none."""
        for id, entry in self._entries.items():
            if not entry.binding.bound and not entry.hits and (final or id not in self._announced):
                self._announced.add(id)
                why = entry.binding.why or entry.request.where
                self._warn(f"{_name(id)} {'never bound' if final else 'is pending'}: {why}")
            elif final and id == DESTINATION:
                self._warn(f"{entry.request.where} was never reached")

    def _summary(self, id: int, entry: Entry) -> dict[str, Any]:
        place = entry.binding.place
        return {
            "bp": id,
            "at": self._sources.label(place) if place else entry.request.where,
            "status": "bound" if entry.binding.bound else "pending",
        }

    def details(self, id: int) -> dict[str, Any]:
        entry = self._entries[id]
        request, rule = entry.request, entry.request.hits
        extras = {
            "condition": request.condition,
            "stops_at": rule and f"{rule.test.replace('==', '')}{rule.count}",
            "once": request.once,
            "group": request.group,
        }
        return self._summary(id, entry) | {"hits": entry.hits} | {name: it for name, it in extras.items() if it}


def _name(id: int) -> str:
    return "to" if id == DESTINATION else f"bp {id}"
