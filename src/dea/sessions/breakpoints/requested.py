"""Keeps a session's breakpoints as the agent asked for them, and what has become of each in any of its processes."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from dea.api import (
    Address,
    Backend,
    Binding,
    DeaError,
    Escape,
    Feature,
    Function,
    Line,
    Location,
    Output,
    Throw,
    Watch,
    Within,
    is_user_source,
)
from dea.portable.edits import follow
from dea.sessions.features import require
from dea.sessions.stops.causes import DESTINATION
from dea.sessions.traces.rows import CaptureBreakpoint, Trace
from dea.settings import settings
from dea.source import locations
from dea.source.files import Sources
from dea.source.locations import Request

_NEEDS = {
    Function: Feature.FUNCTION_BREAKPOINTS,
    Address: Feature.ADDRESS_BREAKPOINTS,
    Throw: Feature.THROW,
    Escape: Feature.THROW_ESCAPING,
    Output: Feature.OUTPUT_BREAKPOINTS,
}


@dataclass(eq=False)
class RequestedBreakpoint:
    """One breakpoint of a session."""

    request: Request
    location: Location
    lines: list[str] = field(default_factory=list)
    """For a line: its file, as that was when the breakpoint was set."""
    local: bool = False
    """Whether it is only for the process in which it was set, as a watch on a frame's variable is."""
    binding: Binding = Binding(bound=False)  # noqa: RUF009
    """Among several processes, the last in which it was bound."""
    hits: int = 0
    reached: bool | None = None
    """Whether its place has run, whatever the condition gave; None unless dea is finding that out."""
    announced: bool = False
    """Whether a warning has said that it is pending."""


class RequestedBreakpoints:
    def __init__(
        self,
        backend: Backend,
        installed: Collection[Backend],
        sources: Sources,
        trace: Trace,
        requests: Mapping[int, Request],
    ) -> None:
        _require_room(len(requests))
        self.backend = backend
        self.sources = sources
        self.initial = dict(requests)
        """Those that the session starts with. They are added once the program has been built."""
        self.by_id: dict[int, RequestedBreakpoint] = {}
        self.last_id = max(requests, default=0)
        self.destination: RequestedBreakpoint | None = None
        """The `to` or `until` of the run that is under way."""
        self.several_processes = False
        self.unchecked: set[int] = set()
        """Those that a command was started with, until a debugger has taken them. A malformed one ends the session."""
        self._installed = installed
        self._trace = trace
        self._unadded = dict(requests)

    def add(self, request: Request, id: int | None = None) -> int:
        id = self.last_id + 1 if id is None else id
        self._unadded.pop(id, None)
        _require_room(len(self.by_id) + 1)
        location = self.locate(request)
        lines = self.lines_of(location)
        self.by_id[id], self.last_id = RequestedBreakpoint(request, location, lines), max(self.last_id, id)
        if request.capture:
            self._trace.breakpoints[id] = CaptureBreakpoint(request, request.where)
        return id

    def discard(self, id: int) -> None:
        """Takes back one that the debugger has refused."""
        self.by_id.pop(id, None)
        self._trace.breakpoints.pop(id, None)
        self.last_id -= id == self.last_id and id not in self.initial

    def shared(self) -> dict[int, RequestedBreakpoint]:
        """Returns those that hold in every process."""
        destination = {DESTINATION: self.destination} if self.destination else {}
        return {id: it for id, it in (self.by_id | destination).items() if not it.local}

    def hits_of(self, id: int) -> int:
        capture = self._trace.breakpoints.get(id)
        return max(self.by_id[id].hits, capture.hit if capture else 0)

    def locate(self, request: Request) -> Location:
        """Checks all that can be checked without the debugger."""
        location = locations.resolve(request.where, self.sources) if request.where else Within()
        if feature := _NEEDS.get(type(location)):
            require(self.backend, feature)
        if request.condition and not isinstance(location, Within | Watch):
            require(self.backend, Feature.CONDITIONS)
        return location

    def lines_of(self, location: Location) -> list[str]:
        return self.sources.current_lines(location.file) if isinstance(location, Line) else []

    def select(self, name: str) -> list[int]:
        """Returns the ids that a number, a group or `all` stands for."""
        ids = [id for id, it in self.by_id.items() if name in ("all", str(id), it.request.group)]
        if not ids and name != "all":
            raise DeaError("not_found", f"No breakpoint or group {name}", "breakpoint_list shows them")
        return ids

    def after_edits(self, warn: Callable[[str], None]) -> dict[int, Request]:
        """Returns the requests for the next run: a `FILE:LINE` goes where an edit has moved its statement."""
        return self._unadded | {id: self._after_edits(id, it, warn) for id, it in self.by_id.items()}

    def follow_edits(self, sources: Sources, warn: Callable[[str], None]) -> None:
        """Does the same for the processes to come, when one has started that runs these sources."""
        self.sources = sources
        for id, it in self.by_id.items():
            if isinstance(old := it.location, Line) and not sources.freshness.changed_since_start(old.file):
                request = self._after_edits(id, it, warn)
                it.location = old if request is it.request else self.locate(request)
                it.request, it.lines = request, sources.current_lines(old.file)

    def moves(self, file: str | None, warn: Callable[[str], None]) -> dict[int, RequestedBreakpoint]:
        """Works out what the line breakpoints in a file, or in all of the user's, will be once that is reloaded."""
        moves = {}
        for id, it in (self.by_id | self.shared()).items():
            if not (isinstance(old := it.location, Line) and is_user_source(old.file)):
                continue
            if (lines := self.lines_of(old)) and (not file or os.path.realpath(file) == os.path.realpath(old.file)):
                # A `/text/` was looked up in the loaded file, even if it was set after the edit.
                before = it.lines if locations.with_line(it.request.where, 1) else self.sources.lines(old.file)
                line = follow(old.line, before, lines).line if old.line <= len(before) else old.line
                request = self._after_edits(id, it, warn) if id != DESTINATION else it.request
                moves[id] = replace(it, request=request, location=Line(old.file, line), lines=lines)
        return moves

    def move(self, moves: Mapping[int, RequestedBreakpoint]) -> None:
        for id, it in (self.by_id | self.shared()).items():
            if moved := moves.get(id):
                it.request, it.location, it.lines = moved.request, moved.location, moved.lines

    def other_language(self, location: Location) -> DeaError | None:
        """Says which backend is the one for a line's file, if this one is not."""
        if not isinstance(location, Line):
            return None
        file, own = PurePath(location.file), self.backend.suffixes
        names = [f'backend="{it.name}"' for it in self._installed if file.suffix.lower() in it.suffixes]
        if not (names and own) or file.suffix.lower() in own:
            return None
        message = f"{file.name} is not in a language that {self.backend.name} debugs"
        return DeaError("unsupported", message, f"Launch or attach to the program with {' or '.join(names)}")

    def _after_edits(self, id: int, breakpoint: RequestedBreakpoint, warn: Callable[[str], None]) -> Request:
        request, location, before = breakpoint.request, breakpoint.location, breakpoint.lines
        if not isinstance(location, Line) or location.line > len(before):
            return request
        if not (after := self.sources.current_lines(location.file)) or after is before:
            return request
        line, intact = follow(location.line, before, after)
        if not (where := locations.with_line(request.where, line)) or (intact and line == location.line):
            return request
        fate = "followed its statement" if intact else "was on a line that has been edited, and went"
        warn(f"bp {id} {fate} to line {line}")
        return replace(request, where=where)


def _require_room(count: int) -> None:
    if count > (most := settings().max_breakpoints):
        hint = "Remove some, or raise DEA_MAX_BREAKPOINTS"
        raise DeaError("limit", f"A session has at most {most} breakpoints", hint)
