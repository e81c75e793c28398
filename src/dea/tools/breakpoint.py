"""Defines the `breakpoint_*` tools."""

import asyncio

from pydantic import Field

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.sessions.breakpoints import listing
from dea.sessions.running import setting_breakpoints, waiting
from dea.sessions.running.report import take_warnings
from dea.source import locations
from dea.source.locations import Request
from dea.tools.arguments import SessionArguments
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Entries, Position, Reply, entries


class Set(SessionArguments):
    at: str
    condition: str | None = None
    hits: str | None = Field(None, description="5, >=5 or %5")
    capture: list[str] = Field([], description="Record these and go on; * is the locals")
    depth: int = Field(1, ge=1, le=4, description="Levels to capture")
    once: bool = False
    group: str | None = None

    def request(self) -> Request:
        request = locations.parse(self.at)
        if (self.condition and request.condition) or (self.hits and request.hits):
            raise DeaError("bad_argument", "A condition or hit count is given twice", "Give it in at, or apart")
        if self.group and (self.group == "all" or self.group.isdigit()):
            raise DeaError("bad_argument", f"A group cannot be called {self.group}", "Choose another name")
        hits = locations.parse_hits(self.hits) if self.hits else request.hits
        condition = (self.condition or "").strip() or request.condition
        capture = locations.parse_capture([*request.capture, *self.capture])
        if self.depth > 1 and not capture:
            raise DeaError("bad_argument", "depth goes with capture", 'Add capture, such as ["*"]')
        return Request(request.where, condition, hits, self.once, self.group, capture, self.depth)


@tool(traits=Traits("set breakpoint"), locations="at")
async def breakpoint_set(workspace: Workspace, args: Set) -> Reply:
    """Add a breakpoint, also while running. at: FILE:LINE, FILE:/text on the line/, FUNCTION, throw or
    throw:TYPE (when raised), throw:escaping (when it leaves your code, as for an HTTP 500), output:/regex/,
    watch:EXPR (when it changes), *ADDRESS. It may end in ' hits N', ' capture A, B' and ' if CONDITION'. A
    capture on a function also records each call's arguments and result."""
    process = workspace.sessions.find(args.sid)
    summary = await setting_breakpoints.set_breakpoint(process, args.request())
    return Reply.of(**summary).add(at=Position(summary["at"]), warn=entries(take_warnings(process)))


class List(SessionArguments):
    id: str = "all"


@tool(read_only=True)
async def breakpoint_list(workspace: Workspace, args: List) -> Reply:
    """List breakpoints, with their hit counts."""
    process = workspace.sessions.find(args.sid)
    await waiting.until_launched(process)
    members = (it for it in (process.main, *process.main.children) if it.launched)
    await asyncio.gather(*(it.breakpoints.update_hits(it.debuggee) for it in members))
    requested = process.session.breakpoints
    return Reply.of(breakpoints=Entries([listing.details(id, requested) for id in requested.select(args.id)]))


class Remove(SessionArguments):
    id: str = Field(description="A number, a group or all")


@tool()
async def breakpoint_remove(workspace: Workspace, args: Remove) -> Reply:
    """Remove breakpoints."""
    return Reply.of(
        removed=Entries(await setting_breakpoints.remove_breakpoints(workspace.sessions.find(args.sid), args.id))
    )
