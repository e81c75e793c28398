"""Has the .NET processes of a command wait in the start-up hook `cs/Hook`, and hands the user's own to the session."""

import asyncio
import contextlib
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dea.api import Connection, Debuggee, Host, Notice, Skipped, Spawned, Target, is_user_source, programs_in
from dea.backends.dotnet import csharp, runtimes
from dea.backends.dotnet.failures import decode
from dea.backends.dotnet.joined import JoinedDebuggee
from dea.backends.dotnet.metadata.assembly import Assembly, read_assembly
from dea.dap import SourceMap

PLAIN, TESTS = b"p", b"t"
"""The answers to a process that is to wait for its debugger. Any other is hung up on."""
_NO_BUILD_SERVERS = {
    "MSBUILDDISABLENODEREUSE": "1",
    "DOTNET_CLI_USE_MSBUILD_SERVER": "0",
    "UseSharedCompilation": "false",
    "UseRazorBuildServer": "false",
}
"""One would be killed with the command, perhaps in the middle of somebody else's build."""
_TEST_NAMESPACES = ("Xunit", "NUnit.Framework", "Microsoft.VisualStudio.TestTools.UnitTesting")
_SINGLE_FILE = re.compile(
    r"""(?:\S*dotnet\s+(?:run\s+(?:(?!--\s)[^\s;&|]+[ \t]+)*?)?)?[^\s;&|]+\.cs['"]?(?![^\s;&|)])"""
)
"""Matches `dotnet run app.cs`, `dotnet app.cs` and `./app.cs`."""

Attach = Callable[[Target, Host], Awaitable[JoinedDebuggee]]


@dataclass
class _Process:
    """One that runs the user's code."""

    main: Path
    has_tests: bool
    under_test: bool
    debuggee: JoinedDebuggee | None = None


class CommandProcesses:
    """The .NET processes of one session."""

    def __init__(self, target: Target, host: Host, attach: Attach) -> None:
        self._target, self._host, self._attach = target, host, attach
        self._paths = SourceMap(target.source_map())
        self._wants_entry = target.stop_on_entry
        self._known: dict[int, _Process] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def prepare(self) -> Target:
        """Returns the command with which they join."""
        command, env, launcher = self._target.command or "", self._target.env, self._host.launcher
        runtime = runtimes.oldest(csharp.find_sdk().dotnet)
        hook = await csharp.compiled(
            csharp.SOURCES / "Hook", launcher, debuggable=True, also=[csharp.HANDLERS], runtime=runtime
        )
        added = {
            "DOTNET_STARTUP_HOOKS": os.pathsep.join(filter(None, (str(hook), env.get("DOTNET_STARTUP_HOOKS")))),
            "DEA_DOTNET_SOCKET": await launcher.listen(self._accept),
        }
        # A program that is meant to be trimmed, as a single file is by default, is otherwise built without hooks.
        if "publish" not in command.split():
            added["StartupHookSupport"] = "true"
        return replace(
            self._target, command=with_hooks_in_single_files(command), env={**env, **_NO_BUILD_SERVERS, **added}
        )

    def _accept(self, connection: Connection) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(connection)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: Connection) -> None:
        with contextlib.closing(connection), contextlib.suppress(OSError, ValueError):  # the process was killed
            debuggee = known.debuggee if (known := self._known.get(connection.pid)) else None
            match decode((await connection.reader.readline()).decode().rstrip("\n")):
                case ["start", main]:
                    await self._admit(connection, Path(main))
                case ["stop", thread] if debuggee:
                    connection.writer.write(bytes([debuggee.stop_for(int(thread) & 0xFFFFFFFF if thread else None)]))
                case ["failed", *report] if debuggee:
                    debuggee.note_failed(report)

    async def _admit(self, connection: Connection, main: Path) -> None:
        """Returns once the process has its debugger, or is to run without one."""
        self._known.pop(connection.pid, None)  # one that has had its id
        parent = next(filter(None, map(self._known.get, runtimes.ancestors(connection.pid))), None)
        is_child = bool(parent and not (parent.has_tests and parent.main == main))  # a runner may start itself again
        if is_child and self._target.options.get("follow") == "false":
            return
        if not (own := await asyncio.to_thread(self._own_assemblies, main)):
            self._explain(main)
            return
        has_tests = any(map(_has_tests, own))
        under_test = bool(parent and (parent.under_test or (parent.has_tests and is_child)))
        process = self._known[connection.pid] = _Process(main, has_tests, under_test)
        connection.writer.write(TESTS if has_tests and not under_test else PLAIN)
        self._host.emit(Spawned(connection.pid, partial(self._start, process, connection)))
        await connection.wait()

    async def _start(self, process: _Process, connection: Connection, host: Host) -> Debuggee:
        wants_entry, self._wants_entry = self._wants_entry, False
        target = replace(self._target, attach=connection.pid, program=process.main, stop_on_entry=False)
        if (main := read_assembly(process.main)) and main.optimized:
            way = "Build it for Debug" + ("" if process.has_tests else ", or pass it as program")
            host.emit(Notice(f"{process.main.name} is optimized, and takes no breakpoints in a command. {way}"))
        try:
            debuggee = process.debuggee = await self._attach(target, host)
        except BaseException:
            connection.close()
            raise
        debuggee.under_test = process.under_test
        debuggee.adapter.run(connection.wait()).add_done_callback(lambda _: connection.close())  # if attaching fails
        if wants_entry:
            await debuggee.stop_on_entry()
        return debuggee

    def _own_assemblies(self, main: Path) -> list[Assembly]:
        """Lists what was built from the user's sources, of a main assembly and those that it depends on."""
        assemblies = filter(None, map(read_assembly, runtimes.assemblies_of(main)))
        files = {it: map(self._paths.ours, it.symbols.files) for it in assemblies if it.symbols}
        return [it for it in files if any(map(is_user_source, files[it]))]

    def _explain(self, main: Path) -> None:
        """Tells the session why a program in the project is not debugged."""
        if main.is_relative_to(self._target.root.resolve()) and (assembly := read_assembly(main)):
            elsewhere = "was built from sources that are not here. Use the option source_map"
            why = elsewhere if assembly.symbols else f"has no symbols: {assembly.symbols_status}"
            self._host.emit(Skipped(f"{main.name} {why}"))


def with_hooks_in_single_files(command: str) -> str:
    """Asks for start-up hooks wherever a line runs a C# file, whose cached build takes no notice of the environment."""
    for word in reversed(list(programs_in(command))):
        if run := _SINGLE_FILE.match(command, word.start):
            command = f"{command[: run.end()]} -p:StartupHookSupport=true{command[run.end() :]}"
    return command


def _has_tests(assembly: Assembly) -> bool:
    tables = assembly.tables
    return any(tables.string(namespace) in _TEST_NAMESPACES for _, _, namespace in tables.rows("TypeRef"))
