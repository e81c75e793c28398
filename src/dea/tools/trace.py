"""Defines the `trace_*` tools."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.sessions.process import DebuggedProcess
from dea.sessions.registry import SessionRegistry
from dea.sessions.running import recordings
from dea.sessions.states import State
from dea.sessions.traces import divergence, queries
from dea.source.expressions import names_used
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


class OfRecording(SessionArguments):
    def sessions(self, registry: SessionRegistry) -> dict[str, DebuggedProcess]:
        return {"sid": registry.find_recorded(self.sid).main}


class Why(OfRecording):
    value: str | None = Field(None, description="As printed")
    expr: str | None = Field(None, description="Or a variable, field or element")
    output: str | None = Field(None, description="Or a regex for output")
    line: str | None = Field(None, description="Or FILE:LINE: why it ran, or did not")
    call: str | None = Field(None, description="FUNCTION#N")
    expected: str | None = None

    def check(self) -> None:
        super().check()
        given = [name for name in ("value", "expr", "output", "line") if getattr(self, name) is not None]
        given += ["call"] * bool(self.call and given[:1] in (["value"], ["output"]))
        given += ["expected"] * (given == ["line"] and self.expected is not None)
        if len(given) > 1:
            raise DeaError("bad_argument", f"{given[0]} does not go with {given[1]}", "Leave one out")


@tool(ToolSet.TRACE, read_only=True)
async def trace_why(workspace: Workspace, args: Why) -> Reply:
    """Where a value came from in a recorded run: its statements and branches, rarest first. Default: the stopped
    line."""
    args.check()
    process = workspace.sessions.find_recorded(args.sid)
    asked = recordings.Why(args.value, args.expr, args.output, args.line, args.call, args.expected)
    return await recordings.why(process, asked)


class Calls(OfRecording):
    function: str | None = None
    where: str | None = Field(None, description="Over arguments, returned, exception, ms")
    sort: Literal["time"] | None = None
    call: str | None = Field(None, description="FUNCTION#N: each line that it ran")

    def check(self) -> None:
        super().check()
        if self.call and (other := next((it for it in ("function", "where", "sort") if getattr(self, it)), None)):
            raise DeaError("bad_argument", f"call does not go with {other}", "Leave one out")
        if self.where and not self.function:
            raise DeaError("bad_argument", "where needs a function", "trace_calls() lists them")


def _is_timed(arguments: Mapping[str, Any]) -> bool:
    return bool(arguments.get("sort")) or "ms" in names_used(arguments.get("where") or "")


@tool(ToolSet.TRACE, Traits(listing="calls", is_timed=_is_timed), read_only=True)
async def trace_calls(workspace: Workspace, args: Calls) -> Reply:
    """The calls of a recorded run, with arguments and results."""
    args.check()
    function, call = (None, args.function) if "#" in (args.function or "") else (args.function, args.call)
    process = workspace.sessions.find_recorded(args.sid)
    return await recordings.calls(process, function, (args.where or "").strip(), call, by_time=bool(args.sort))


class Diff(Arguments):
    a: str | None = Field(None, description="FUNCTION#N, or sid; default: the last two sessions")
    b: str | None = None
    ignore: list[str] = Field([], description="Columns")
    sid: str | None = None

    @property
    def is_of_calls(self) -> bool:
        return "#" in f"{self.a}{self.b}"

    def sessions(self, registry: SessionRegistry) -> dict[str, DebuggedProcess]:
        if self.is_of_calls:
            return {"sid": registry.find_recorded(self.sid).main}
        if unknown := next((it for it in (self.a, self.b) if it and not registry.named(it)), None):
            hint = "session_list shows them. A call is FUNCTION#N, as trace_calls lists it"
            raise DeaError("no_session", f"No session {unknown}", hint)
        a, b = (registry.find(sid).main if sid else None for sid in (self.a, self.b))
        others = [main for main in registry if main not in (a, b)]
        capturing = [it for it in others if it.session.trace.breakpoints]
        others = capturing if len(capturing) >= (a, b).count(None) else [it for it in others if it.session.recorded]
        if len(others) < (a, b).count(None):
            hint = "Run the other case in a session of its own, or session_restart, before session_terminate"
            hint += ". Or name two calls as FUNCTION#N" * any(it.session.recorded for it in registry)
            raise DeaError("not_found", "trace_diff needs two sessions with capture breakpoints or recordings", hint)
        b = b or others.pop()
        return {"a": a or others.pop(), "b": b}


@tool(ToolSet.TRACE, read_only=True)
async def trace_diff(workspace: Workspace, args: Diff) -> Reply:
    """Where two recorded calls, or two sessions' captures or recordings, first differ, as [a, b]. With one call:
    what it alone did."""
    sessions = list(args.sessions(workspace.sessions).values())
    if args.is_of_calls:
        first, *second = filter(None, (args.a, args.b))
        return await recordings.compare_calls(sessions[0], first, next(iter(second), None))
    if all(it.session.recorded for it in sessions) and not all(it.session.trace.breakpoints for it in sessions):
        return await recordings.compare_runs(*sessions)
    a, b = (divergence.Side(it.sid, it.session.backend, it.session.trace, it.state is State.EXITED) for it in sessions)
    return await divergence.compare(a, b, args.ignore)
