"""Defines the `trace_*` tools."""

from pydantic import Field

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.sessions.process import DebuggedProcess
from dea.sessions.registry import SessionRegistry
from dea.sessions.states import State
from dea.sessions.traces import divergence, queries
from dea.tools.arguments import Arguments, Index, SessionArguments
from dea.tools.sets import ToolSet
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Reply


class Query(SessionArguments):
    bp: int | None = None
    where: str | None = Field(None, description="Such as: a != b * 2 or total < prev(total)")
    tail: Index | None = None
    since: int = Field(0, ge=0, description="An earlier mark")
    stats: bool = False
    group: str | None = Field(None, description="Count rows by a column, or by caller")
    clear: bool = False


@tool(ToolSet.TRACE, Traits(marks="rows"))
async def trace_query(workspace: Workspace, args: Query) -> Reply:
    """The rows that capture breakpoints have recorded, also after the exit."""
    trace = workspace.sessions.find(args.sid).session.trace
    if not trace.breakpoints and (
        others := [main.sid for main in workspace.sessions if main.session.trace.breakpoints]
    ):
        hint = f"Pass the sid of one that has: {', '.join(others[-4:])}"
        raise DeaError("not_found", "This session has no capture breakpoint", hint)
    where, group = ((it or "").strip() or None for it in (args.where, args.group))
    if group and args.stats:
        raise DeaError("bad_argument", "group does not go with stats", "Leave one out")
    asked = queries.Query(args.bp, where, args.tail, args.since, args.stats, group)
    reply = await queries.query(trace, asked)
    if args.clear:
        trace.clear(reply.fields["mark"])
    return reply


class Diff(Arguments):
    a: str | None = Field(None, description="sid; default: the last two that captured")
    b: str | None = None
    ignore: list[str] = Field([], description="Columns")

    def sessions(self, registry: SessionRegistry) -> dict[str, DebuggedProcess]:
        a, b = (registry.find(sid).main if sid else None for sid in (self.a, self.b))
        others = [main for main in registry if main.session.trace.breakpoints and main not in (a, b)]
        if len(others) < (a, b).count(None):
            hint = "Run the other case in a session of its own, or session_restart, before session_terminate"
            raise DeaError("not_found", "trace_diff needs two sessions with capture breakpoints", hint)
        b = b or others.pop()
        return {"a": a or others.pop(), "b": b}


@tool(ToolSet.TRACE, read_only=True)
async def trace_diff(workspace: Workspace, args: Diff) -> Reply:
    """The first row at which two sessions' traces differ, as [a, b]: good input against bad, old code against
    new."""
    sessions = args.sessions(workspace.sessions).values()
    a, b = (divergence.Side(it.sid, it.session.backend, it.session.trace, it.state is State.EXITED) for it in sessions)
    return await divergence.compare(a, b, args.ignore)
