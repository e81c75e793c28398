"""Defines the `state_*` tools."""

import asyncio
from typing import Literal

from pydantic import Field

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.sessions.inspection import earlier_stops, evaluation, heap, sampling, stack, variables
from dea.sessions.output import last_lines
from dea.sessions.running.waiting import Wait
from dea.source.patterns import Pattern
from dea.tools.arguments import DEFAULT_TIMEOUT, Index, Seconds, SessionArguments
from dea.tools.tool import Workspace, tool
from dea.wire.budget import Answer
from dea.wire.reply import Reply, Text


class Stack(SessionArguments):
    thread: str | None = Field(None, description="An id, or all", pattern=r"^(all|[0-9]{1,18})$")
    full: bool = Field(False, description="Fold nothing")
    sample: float | None = Field(None, gt=0, le=60, description="Seconds to find a running program's hot lines")


@tool(read_only=True)
async def state_stack(workspace: Workspace, args: Stack) -> Reply:
    """The call stack, or where every thread and async task is."""
    process = workspace.sessions.find(args.sid)
    if args.sample:
        if args.full or args.thread not in (None, "all"):
            raise DeaError("bad_argument", "sample covers every thread", "Leave thread and full out")
        return await sampling.sample(process, args.sample, family=args.sid in (None, process.main.sid))
    if args.thread == "all":
        return await stack.threads(process, full=args.full)
    return await stack.frames(process, int(args.thread) if args.thread else None, full=args.full)


class Inspect(SessionArguments):
    path: str | None = Field(None, description="Such as rows[3].items")
    frame: Index | None = None
    thread: int | None = None
    scope: Literal["locals", "args", "globals", "heap"] = Field("locals", description="heap: what has grown")
    depth: int = Field(1, ge=1, le=16)
    start: Index = 0
    stats: bool = Field(False, description="Summarise path: range, nulls, duplicates, order")
    stop: int | None = Field(None, description="An earlier stop, also after the exit")
    since: int | None = Field(None, description="What changed since that stop")

    def refuse_beside(self, chosen: str, *allowed: str) -> None:
        given = self.model_dump(exclude_defaults=True).keys() - {"sid", "path", chosen, *allowed}
        if given:
            raise DeaError("bad_argument", f"{chosen} does not go with {min(given)}", "Leave one out")


@tool(traits=Traits(marks="stops"), read_only=True)
async def state_inspect(workspace: Workspace, args: Inspect) -> Reply:
    """A frame's variables, or the elements and fields of the value at path."""
    process, path = workspace.sessions.find(args.sid), (args.path or "").strip() or None
    if args.scope == "heap":
        args.refuse_beside("scope")
        if path:
            raise DeaError("bad_argument", "heap takes no path", "Leave it out")
        return await heap.look(process)
    current = process.status.stop
    if args.since is not None or args.stop not in (None, current and current.number):
        args.refuse_beside("stop" if args.since is None else "since", "stop")
        return await earlier_stops.inspect(process, args.stop, args.since, path)
    if args.stats:
        args.refuse_beside("stats", "frame", "thread", "stop")
        if not path:
            raise DeaError("bad_argument", "stats needs a path", "Name a collection, such as rows")
        return await variables.summarise(process, path, args.frame, args.thread)
    return await variables.inspect(
        process,
        path=path,
        frame=args.frame,
        thread=args.thread,
        scope=args.scope,
        depth=args.depth,
        start=args.start,
    )


class Eval(SessionArguments):
    expr: str = Field(pattern=r"\S")
    assign: str | None = Field(None, description="An expression to store in expr")
    enter: bool = Field(False, description="Step into the call")
    frame: Index | None = None
    thread: int | None = None
    timeout: Seconds = DEFAULT_TIMEOUT


@tool()
async def state_eval(workspace: Workspace, args: Eval) -> Reply:
    """Evaluate in the program's language, and get the whole value. A running program is paused for it, then
    resumed."""
    timeout = max(args.timeout, evaluation.MIN_TIMEOUT)
    question = evaluation.Question(args.expr.strip(), args.assign, args.frame, args.thread, timeout)
    process = workspace.sessions.find(args.sid)
    if args.enter:
        return await evaluation.enter(process, question, Wait.of(args.timeout, sid=args.sid))
    return await evaluation.evaluate(process, question)


class Output(SessionArguments):
    tail: Index | None = Field(None, description="Lines")
    search: str | None = Field(None, description="Regex: only matching lines")
    stream: Literal["stdout", "stderr"] | None = None
    since: int = Field(0, ge=0, description="An earlier mark")
    clear: bool = False


@tool(traits=Traits(marks="output"))
async def state_output(workspace: Workspace, args: Output) -> Reply:
    """What the program has printed, also after its exit."""
    output = workspace.sessions.find(args.sid).session.output
    if args.since > output.mark:
        raise DeaError("bad_argument", f"since is past the last mark, {output.mark}", "Use a mark of this session")
    # Taken together, since the program may print more during the search.
    text, mark, dropped = output.since(args.since, args.stream), output.mark, output.dropped_since(args.since)
    if args.search:
        text = await asyncio.to_thread(Pattern(args.search, "search").matching_lines, text)
    kept = len(text)
    if args.tail is not None:
        text = last_lines(text, args.tail)
    if args.clear:
        output.clear(mark)
    reply = Reply.of(text=Text(text), mark=mark, dropped=dropped or None)
    if dropped and len(text) == kept:
        reply.lacks(f"the oldest {dropped} characters were dropped: raise DEA_MAX_OUTPUT", "text")
    return reply


class Page(SessionArguments):
    cursor: str


@tool(traits=Traits(not_in_plans="expect already sees every page"), read_only=True, about_session=False)
async def state_page(workspace: Workspace, args: Page) -> Answer:
    """The next page of a reply that gave a cursor."""
    return await workspace.budget.page(args.cursor)
