"""The `session_*` tools."""

from pydantic import Field

from dea.api import DeaError, Target
from dea.sessions import control, features, locations, targets
from dea.sessions.patterns import Pattern
from dea.sessions.session import Session
from dea.sessions.states import State
from dea.tools.arguments import DEFAULT_TIMEOUT, Arguments, Seconds, SessionArguments
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Entries, Pairs, Reply, words


def waiting(timeout: float, wait_for: str | None = None) -> control.Wait:
    return control.Wait(timeout, Pattern(wait_for, "wait_for") if wait_for else None)


class Start(Arguments):
    program: str | None = Field(None, description="Script or executable")
    module: str | None = Field(None, description="As for python -m")
    args: list[str] = Field([])
    breakpoints: list[str] = Field([], description="Locations, as for breakpoint_set")
    stop_on_entry: bool = False
    cwd: str | None = None
    env: list[str] = Field([], description="NAME=value; a bare NAME removes it")
    stdin: str | None = Field(None, description="All its input; else stdin stays open")
    runtime: str | None = Field(None, description="Interpreter; default: the project's venv")
    backend: str | None = Field(None, description="Default: by the file")
    options: list[str] = Field([], description="key=value, such as tty=true")
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT


@tool()
async def session_start(workspace: Workspace, args: Start) -> Reply:
    """Run a program under a debugger until its first stop. Crashes and uncaught exceptions stop it with no
    breakpoint set."""
    if bool(args.program) == bool(args.module):
        raise DeaError("bad_argument", "Give either program or module", 'For example: {"program":"main.py"}')
    wait = waiting(args.timeout, args.wait_for)
    requests = dict(enumerate(map(locations.parse, args.breakpoints), 1))
    cwd, env = targets.find_folder(workspace.root, args.cwd), targets.environment(args.env)
    program = targets.find_program(workspace.root, cwd, args.program, env) if args.program else None
    target = Target(
        root=workspace.root,
        cwd=cwd,
        program=program,
        invocation=args.program if args.program and cwd / args.program == program else None,
        module=args.module,
        args=args.args,
        env=env,
        stdin=args.stdin,
        runtime=args.runtime,
        stop_on_entry=args.stop_on_entry,
    )
    backend = workspace.catalog.named(args.backend) if args.backend else await workspace.catalog.choose(target)
    session = workspace.sessions.start(backend, targets.fit(target, backend, args.options), requests)
    return await _first_reply(workspace, session, wait)


async def _first_reply(workspace: Workspace, session: Session, wait: control.Wait) -> Reply:
    try:
        return await control.wait(session, wait, fresh=True)
    except DeaError:
        if session.state is State.EXITED and not session.output.mark:  # it leaves nothing to read
            await workspace.sessions.terminate(session)
        raise


class Wait(SessionArguments):
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT


@tool(read_only=True)
async def session_wait(workspace: Workspace, args: Wait) -> Reply:
    """Wait for the next stop or the exit. If stopped already, show that stop with all its variables."""
    return await control.wait(workspace.sessions.find(args.sid), waiting(args.timeout, args.wait_for))


class List(Arguments):
    select: str | None = Field(None, description="sid to use when a call gives none")


@tool()
async def session_list(workspace: Workspace, args: List) -> Reply:
    """List the sessions."""
    roster = workspace.sessions
    if args.select:
        roster.selected = roster.find(args.select)
    rows = [
        {
            "sid": session.sid,
            "state": session.state,
            "backend": session.backend.name,
            "program": session.target.module or session.sources.name(str(session.target.program)),
            "pid": None if session.state is State.EXITED else session.pid,
            "selected": session is roster.selected or None,
        }
        for session in roster
    ]
    return Reply.of(sessions=Entries([{name: it for name, it in row.items() if it is not None} for row in rows]))


class Capabilities(SessionArguments):
    program: str | None = Field(None, description="Check it without starting it")


@tool(read_only=True)
async def session_capabilities(workspace: Workspace, args: Capabilities) -> Reply:
    """What a session's debugger supports, and its options."""
    catalog, root = workspace.catalog, workspace.root
    if args.program:
        env = targets.environment([])
        program = targets.find_program(root, root, args.program, env)
        backend = await catalog.choose(Target(root=root, cwd=root, program=program, env=env))
    else:
        backend = workspace.sessions.find(args.sid).backend
    reply = Reply.of(backend=backend.name)
    if args.program and not (found := await catalog.check(backend)).available:
        reply.add(available=False, message=words(found.cause), hint=words(found.fix))
    options = [(key, option.help) for key, option in features.options(backend).items()]
    return reply.add(capabilities=Pairs(list(features.capabilities(backend).items())), options=Pairs(options))


class Restart(SessionArguments):
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT


@tool()
async def session_restart(workspace: Workspace, args: Restart) -> Reply:
    """Run the program again, with the same breakpoints, under a new sid. Use it after an edit or a rebuild."""
    roster, wait = workspace.sessions, waiting(args.timeout, args.wait_for)
    old = roster.find(args.sid)
    session = await roster.restart(old)
    if roster.selected is old:
        roster.selected = session
    return await _first_reply(workspace, session, wait)


class Terminate(SessionArguments):
    kill: bool = Field(False, description="Also end a process that dea did not start")


@tool()
async def session_terminate(workspace: Workspace, args: Terminate) -> Reply:
    """End the program and forget the session."""
    await workspace.sessions.terminate(workspace.sessions.find(args.sid))
    return Reply.of(state="ended")
