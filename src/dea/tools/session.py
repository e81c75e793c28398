"""Defines the tools that wait on, list, describe, reload and end sessions."""

from pydantic import Field

from dea.api import Target
from dea.sessions import features
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import reloading, waiting
from dea.sessions.starting import targets
from dea.sessions.states import State
from dea.tools.arguments import DEFAULT_TIMEOUT, Arguments, Seconds, SessionArguments
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Entries, Pairs, Reply, pairs, words


class Wait(SessionArguments):
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT


@tool(read_only=True)
async def session_wait(workspace: Workspace, args: Wait) -> Reply:
    """Wait for the next stop or the exit. If stopped already, show that stop with all its variables."""
    return await waiting.wait(workspace.sessions.find(args.sid), waiting.Wait.of(args.timeout, args.wait_for, args.sid))


class List(Arguments):
    select: str | None = Field(None, description="sid to use when a call gives none")


@tool()
async def session_list(workspace: Workspace, args: List) -> Reply:
    """List the sessions."""
    registry = workspace.sessions
    if args.select:
        registry.selected = registry.named(args.select) or registry.find(args.select)
    rows = [row for main in registry for row in _rows(main, registry.selected)]
    return Reply.of(sessions=Entries([{name: it for name, it in row.items() if it is not None} for row in rows]))


def _rows(main: DebuggedProcess, selected: DebuggedProcess | None) -> list[dict[str, object]]:
    """A row for each process. But a command with one child has one row, with the child's state."""
    rows: list[dict[str, object]] = [
        {
            "sid": process.sid,
            "state": process.state,
            "backend": main.session.backend.name,
            "program": main.session.title if process is main else None,
            "parent": None if process is main else main.sid,
            "pid": None if process.state is State.EXITED else process.pid,
            "selected": process is selected or None,
        }
        for process in dict.fromkeys([main, *main.family])
    ]
    if main.session.is_supervised and len(rows) == 2:
        own, child = rows
        return [
            own | {"state": child["state"], "child": child["sid"], "selected": own["selected"] or child["selected"]}
        ]
    return rows


class Capabilities(SessionArguments):
    program: str | None = Field(None, description="Check it without starting it")


@tool(read_only=True, about_session=False)
async def session_capabilities(workspace: Workspace, args: Capabilities) -> Reply:
    """What a session's debugger supports, and its options."""
    catalog, root, reply = workspace.catalog, workspace.root, Reply()
    if args.program:
        env = targets.environment([])
        program = targets.require_program(targets.find_program(root, root, args.program, env), args.program, root)
        target = Target(root=root, cwd=root, program=program, env=env)
        backend = await catalog.choose(target)
        found = await catalog.check(backend)
        reply.add(backend=backend.name, available=found.available, message=words(found.cause), hint=words(found.fix))
        reply.add(target=pairs(list((await catalog.describe(backend, target)).items())))
    else:
        backend = workspace.sessions.find(args.sid).session.backend
        reply.add(backend=backend.name)
    options = [(key, option.help) for key, option in features.options(backend).items()]
    return reply.add(capabilities=Pairs(list(features.capabilities(backend).items())), options=Pairs(options))


class Reload(SessionArguments):
    file: str | None = None


@tool()
async def session_reload(workspace: Workspace, args: Reload) -> Reply:
    """Apply edited functions to the live program, keeping its state."""
    return await reloading.reload(workspace.sessions.find(args.sid), args.file)


class Terminate(SessionArguments):
    kill: bool = Field(False, description="Also if attached")


@tool()
async def session_terminate(workspace: Workspace, args: Terminate) -> Reply:
    """End the program, or detach from it, and forget the session."""
    process = workspace.sessions.find(args.sid)
    if not args.sid or process.session.is_supervised:  # only a child that `follow` found can be let go by itself
        process = process.main
    target = process.session.target
    detaches = not (target.launches or target.core or args.kill or process.state is State.EXITED)
    await workspace.sessions.terminate(process, kill=args.kill)
    return Reply.of(state="detached" if detaches else "ended")
