"""Checks and builds a .NET target, and finds the adapter, for both .NET backends."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from dea.api import (
    Availability,
    Command,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Option,
    Target,
    data_folder,
    find_debugger,
)
from dea.backends.dotnet import projects, runtimes, solutions
from dea.backends.dotnet.commands import CommandProcesses
from dea.backends.dotnet.joined import JoinedDebuggee
from dea.backends.dotnet.runtimes import CORE
from dea.backends.dotnet.start_hook import has_async_methods, with_start_hook
from dea.dap import Adapter, DapBackend


class DotnetBackend(DapBackend):
    """Does all that does not depend on the adapter. A subclass gives its command line and launch arguments."""

    variable: str
    """The environment variable that names the adapter, or its folder."""
    rank: int
    always_hooks = False
    """Whether a program without async methods needs the hook `cs/Start` too."""
    commands = ("dotnet",)
    command_process = ".NET program that was built from your sources"
    markers = ("*.sln", "*.slnx", "*.csproj", "*.fsproj")
    suffixes = (".cs", ".fs", ".vb", ".razor", ".cshtml")
    features = frozenset(
        {
            *DapBackend.features,
            Feature.ATTACH,
            Feature.AWAITERS,
            Feature.BUILD,
            Feature.COMMAND,
            Feature.TTY,
            Feature.THROW,
            Feature.THROW_ESCAPING,
            Feature.MODULES,
            Feature.SOURCES,
            Feature.DELTAS,
            Feature.TRACK,
        }
    )
    options = MappingProxyType(
        {key: Option(text, flag=False) for key, text in projects.PROJECT_OPTIONS.items()}
        | {"follow": Option("For a command: debug the .NET processes that its programs start; on by default")}
    )

    def suits(self, target: Target) -> int:
        if target.attach:
            return self.rank if runtimes.has_clr(target.attach) or runtimes.main_assembly(target.attach) else 0
        file = target.program or target.build
        if not (file and target.launches):
            return 0
        if not (runtimes.is_app(file) or any(it and solutions.is_buildable(it) for it in (file, target.build))):
            return 0
        is_below = file.is_dir() and not any(any(file.glob(marker)) for marker in self.markers)
        return self.rank // 10 if is_below else self.rank  # the folder itself may be another language's

    def is_project(self, program: Path) -> bool:
        return solutions.is_buildable(program)

    async def check(self, launcher: Launcher) -> Availability:
        version, note = await self.version(self.find(), launcher), None
        if version not in (None, self.tested_version):
            unset = f"unset {self.variable}, and " if os.environ.get(self.variable) else ""
            note = f"dea was tested against {self.tested_version}. To use that, {unset}run dea setup {self.name}"
        return Availability(available=True, version=version, note=note)

    async def version(self, adapter: Path, launcher: Launcher) -> str | None:
        return None

    def find(self) -> Path:
        """Finds the adapter. What `dea setup` has installed comes before one on PATH."""
        given = os.environ.get(self.variable)
        if given and not os.path.isdir(given):
            found = find_debugger(given)
        else:
            own = data_folder(self.name)
            usual = (own / self.name, own, os.path.expanduser("~/.dotnet/tools"), os.environ.get("PATH", ""))
            found = find_debugger(self.name, path=given or os.pathsep.join(map(str, usual)))
        if not found:
            cause = (
                f"{self.variable} is {given}, where there is no {self.name}" if given else f"{self.name} was not found"
            )
            raise DeaError("unavailable", cause, f"Run dea setup {self.name}, put it on PATH, or set {self.variable}")
        return Path(found).absolute()

    def adapter_environment(self, target: Target) -> dict[str, str]:
        """Returns the server's environment with the program's `TMPDIR`, where a runtime and its debugger meet."""
        env = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
        temporary = (runtimes.environment_of(target.attach) if target.attach else target.env).get("TMPDIR")
        return env | ({"TMPDIR": temporary} if temporary else {})

    def program_command(self, target: Target) -> Command:
        assert target.program
        return Command([*runtimes.read_app(target.program).host(target.env), *target.args], target.cwd, target.env)

    async def build(self, target: Target, host: Host) -> Target:
        return await projects.build(target, host)

    async def prepare(self, target: Target, host: Host) -> Target:
        for option in target.options.keys() & projects.PROJECT_OPTIONS.keys():
            raise DeaError("bad_argument", f"Option {option} is for a project", "Say it in the command, as to dotnet")
        self.find()
        return await CommandProcesses(await with_start_hook(target, host), host, self._join).prepare()

    async def _join(self, target: Target, host: Host) -> JoinedDebuggee:
        """Attaches to a process of a command, which is never left to run without dea."""
        joined: type[JoinedDebuggee] = type("Joined", (JoinedDebuggee, self.debuggee), {})
        debuggee = joined(await Adapter.spawn(self.name, self.command(target, host), host, grace=0), target)
        await debuggee.open("attach", self.configuration(target))
        return debuggee

    async def start(self, target: Target, host: Host) -> Debuggee:
        if target.flag("follow"):
            raise DeaError("bad_argument", "Option follow is for a command", 'Use command="dotnet run"')
        program = target.program
        if target.attach:
            await runtimes.require_clr(target.attach)
            program = program or runtimes.main_assembly(target.attach)
        elif program and solutions.is_buildable(program):
            target = await projects.as_built(target, program, host.launcher)
            program = target.program
        for option in target.options.keys() & projects.PROJECT_OPTIONS.keys():
            raise DeaError("bad_argument", f"Option {option} is for a project", "Pass the project file as program")
        target = replace(target, program=program and runtimes.assembly_of(program))
        if target.launches:
            self.program_command(target)  # the adapters would start a missing or foreign program, and say nothing
            assert target.program
            if self.always_hooks or has_async_methods(target.program):
                target = await with_start_hook(target, host)
        return await super().start(target, host)

    async def describe(self, target: Target, launcher: Launcher) -> Mapping[str, str]:
        assert target.program
        program = target.program
        if solutions.is_buildable(program):
            program = (await projects.locate(target, solutions.project_of(program, target.root), launcher)).assembly
            if not program.exists():
                return {"built": "no: session_start builds it", "adapter": await self._describe_adapter(launcher)}
        app = runtimes.read_app(program)
        try:
            host = Path(app.host(target.env)[0])
            folder = app.runtime(host, CORE, target.env) if CORE in app.needs else None
            runtime = folder.name if folder else "its own"
        except DeaError as error:
            folder, runtime = None, f"missing: {error.message}"
        return {
            "framework": app.framework,
            "runtime": runtime,
            "adapter": await self._describe_adapter(launcher),
            "dbgshim": self._describe_shim(folder),
            "symbols": app.assembly.symbols_status + ("; the code is optimized" if app.assembly.optimized else ""),
        }

    async def _describe_adapter(self, launcher: Launcher) -> str:
        try:
            return (await self.check(launcher)).version or "installed"
        except DeaError as error:
            return f"missing: {error.message}"

    def _describe_shim(self, runtime: Path | None) -> str:
        """Describes the adapter's dbgshim, which only has to find the runtime's debugging library and load it."""
        try:
            home = self.find().resolve().parent
        except DeaError:
            return "missing"
        name = {"nt": "dbgshim.dll"}.get(os.name, "libdbgshim.*")
        if not (shim := next(home.glob(name), None) or next(home.glob(f".store/{self.name}*/**/{name}"), None)):
            return "not found beside the adapter"
        if runtime and not any(runtime.glob("*mscordbi.*")):
            return "unusable: the runtime has no mscordbi"
        if not (version := re.search(rb"@\(#\)Version (\d+)\.(\d+)", shim.read_bytes())):
            return "present, of unknown version"
        older = runtime and int(version[1]) < int(runtime.name.partition(".")[0])
        verdict = "older than the runtime: update it if starting fails" if older else "suits the runtime"
        return f"{int(version[1])}.{int(version[2])}" + (f", {verdict}" if runtime else "")
