"""Defines the tools that begin a session: `session_start` and `session_restart`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from dea.api import Backend, DeaError, Feature, Target
from dea.plans.traits import Traits
from dea.sessions import features
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import recordings, setting_breakpoints, waiting
from dea.sessions.starting import choice, commands, elsewhere, targets
from dea.sessions.states import State
from dea.source import locations
from dea.tools.arguments import DEFAULT_TIMEOUT, Arguments, Seconds, SessionArguments
from dea.tools.tool import Workspace, tool
from dea.wire.masks import mask
from dea.wire.reply import Reply

_FOR_LAUNCHES = ("command", "module", "args", "env", "stdin", "build", "repeat")
_NOT_FOR_COMMANDS = ("program", "module", "args", "runtime", "build")


class Start(Arguments):
    command: str | None = Field(None, description="The shell line that shows the bug, such as: uv run pytest -k total")
    why: str | None = Field(None, description="A wrong value, or ? for a failure: says where it came from")
    expected: str | None = None
    record: bool = Field(False, description="For trace_why and trace_calls")
    program: str | None = Field(None, description="Or a script, executable or project")
    module: str | None = Field(None, description="As for python -m")
    args: list[str] = Field([])
    breakpoints: list[str] = Field([], description="As for breakpoint_set")
    stop_on_entry: bool = False
    cwd: str | None = None
    env: list[str] = Field([], description="NAME=value; a bare NAME removes it")
    stdin: str | None = Field(None, description="All its input; else stdin stays open")
    runtime: str | None = Field(None, description="Interpreter; default: the project's venv")
    attach: str | None = Field(None, description="pid or process name")
    connect: str | None = Field(None, description="host:port")
    core: str | None = None
    build: str | None = Field(None, description="Project file to build first")
    backend: str | None = None
    options: list[str] = Field([], description="key=value, such as tty=true or via=docker exec -i web")
    repeat: int | None = Field(None, ge=1, le=100_000, description="Run up to this often, until it stops or fails")
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT

    def target(self, root: Path) -> Target:
        self.check()
        cwd, env = targets.find_folder(root, self.cwd), targets.environment(self.env)
        _learn_secrets(self.args, env)
        mask().command(self.command or "")  # which learns those in it
        activated = commands.with_project_path(root, cwd, env)
        program = targets.find_program(root, cwd, self.program, activated) if self.program else None
        if self.program and not self.build:  # which may be what makes it
            targets.require_program(program, self.program, root)
        return Target(
            root=root,
            cwd=cwd,
            cwd_given=bool(self.cwd),
            program=program,
            invocation=self.program if self.program and cwd / self.program == program else None,
            module=self.module,
            command=self.command,
            repeat=self.repeat or 1,
            attach=targets.find_pid(self.attach) if self.attach else None,
            connect=targets.parse_address(self.connect) if self.connect else None,
            core=targets.find_file(root, cwd, self.core, "core") if self.core else None,
            build=targets.find_file(root, cwd, self.build, "build") if self.build else None,
            args=self.args,
            env=env,
            env_given=[targets.variable_name(change) for change in self.env],
            stdin=self.stdin,
            runtime=self.runtime,
            stop_on_entry=self.stop_on_entry,
        )

    def all_options(self, backend: Backend, installed: Iterable[Backend]) -> list[str]:
        options = [*self.options, *["record"] * (self.record or self.why is not None)]
        cannot_record = "record" not in backend.options and any(it.partition("=")[0] == "record" for it in options)
        if cannot_record or (self.why is not None and Feature.RECORDING not in backend.features):
            raise recordings.refusal(backend, installed)
        return options

    def check(self) -> None:
        super().check()
        if self.expected is not None and self.why is None:
            raise DeaError(
                "bad_argument", "expected needs why", "Add why=THE_WRONG_VALUE, or why=? for the last output"
            )
        ways = [name for name in ("attach", "connect", "core") if getattr(self, name)]
        clashing = ways + [name for name in _FOR_LAUNCHES if ways and getattr(self, name)]
        if self.program and self.module:
            clashing = ["program", "module"]
        if self.command and not ways:
            clashing = ["command", *(name for name in _NOT_FOR_COMMANDS if getattr(self, name))]
        if len(clashing) > 1:
            raise DeaError("bad_argument", f"{clashing[0]} does not go with {clashing[1]}", "Leave one out")
        if not (ways or (self.command or "").strip() or self.program or self.module or self.build):
            hint = 'session_start(command="LINE") runs one. Or give program, module, attach, connect or core'
            raise DeaError("bad_argument", "There is nothing to debug", hint)


@tool(traits=Traits("start"), locations="breakpoints")
async def session_start(workspace: Workspace, args: Start) -> Reply:
    """Run a command or a program under a debugger until its first stop. Failing tests, crashes and uncaught
    exceptions stop it with no breakpoint set."""
    catalog, registry = workspace.catalog, workspace.sessions
    wait = waiting.Wait.of(args.timeout, args.wait_for)
    requests = dict(enumerate(map(locations.parse, args.breakpoints), 1))
    target = replace(args.target(workspace.root), options=dict(it.partition("=")[::2] for it in args.options))
    if process := registry.attached_to(target.attach):
        for request in requests.values():
            await setting_breakpoints.set_breakpoint(process, request)
    else:
        if args.command and not any(it.startswith("via=") for it in args.options):
            elsewhere.refuse_without_via(args.command)
        backend, target = await choice.choose(catalog, target, args.backend, args.program, list(requests.values()))
        options = args.all_options(backend, catalog.backends.values())
        process = registry.start(backend, targets.fit(target, backend, options), requests)
        process.session.question = None if args.why is None else (args.why, args.expected)
    expects_stop = target.launches or target.core or requests or args.stop_on_entry or args.wait_for
    return await _first_reply(workspace, process, wait if expects_stop else replace(wait, until_running=True))


class Restart(SessionArguments):
    build: bool | None = None
    args: list[str] | None = Field(None, description="In place of the old ones; so is env")
    env: list[str] | None = None
    wait_for: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT

    def target(self, backend: Backend, old: Target) -> Target:
        target = old
        if self.build:
            features.require(backend, Feature.BUILD)
        if self.build is not None:
            build = (old.build or old.program) if self.build else None
            target = replace(target, build=build, program=old.program or old.build)
        if not old.launches and (self.args is not None or self.env is not None):
            raise DeaError("bad_argument", "dea did not start this program", "Leave args and env out")
        if self.args is not None:
            if old.command:
                raise DeaError("bad_argument", "A command holds its own arguments", "Pass the new one to session_start")
            target = replace(target, args=self.args)
        if self.env is not None:
            given = [targets.variable_name(change) for change in self.env]
            target = replace(target, env=targets.environment(self.env), env_given=given)
        _learn_secrets(target.args, target.env)
        return target


@tool(traits=Traits("restart"))
async def session_restart(workspace: Workspace, args: Restart) -> Reply:
    """Run the program again, with the same breakpoints, under a new sid. Use it after an edit or a rebuild."""
    wait, old = waiting.Wait.of(args.timeout, args.wait_for), workspace.sessions.find(args.sid)
    process = await workspace.sessions.restart(old, args.target(old.session.backend, old.session.target))
    process.session.question = old.session.question  # after a fix, its answer shows whether the value still arises
    return await _first_reply(workspace, process, wait)


def _learn_secrets(words: Sequence[str], env: Mapping[str, str]) -> None:
    mask().learn([*words, *(f"{name}={value}" for name, value in env.items())])


async def _first_reply(workspace: Workspace, process: DebuggedProcess, wait: waiting.Wait) -> Reply:
    try:
        return await waiting.wait(process, wait, fresh=True)
    except DeaError:
        if process.state is State.EXITED and not process.session.output.mark:  # it leaves nothing to read
            await workspace.sessions.terminate(process)
        raise
