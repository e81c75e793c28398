"""Has the JVMs of a command wait for the helper, and hands each to the session."""

import asyncio
import contextlib
import json
import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dea.api import Connection, DeaError, Debuggee, Host, Skipped, Spawned, Target, programs_in
from dea_java import build_tools
from dea_java.client import Json
from dea_java.debuggee import JavaDebuggee
from dea_java.programs import agent_flag, waiting_agent_flag
from dea_java.wrappers import JOINED, Wrappers

_WRAPPED = ("java", "kotlin", "mvn", "mvnw", "gradle", "gradlew")
"""A script goes before these in the command, which may name a path, or set its own `JAVA_HOME`."""
_FLAG_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


class Programs:
    """The JVMs of one session."""

    _wrappers: Wrappers

    def __init__(self, target: Target, host: Host) -> None:
        self._target, self._host = target, host
        self._wants_entry = target.stop_on_entry
        self._debugged: dict[int, bool] = {}
        """By pid, whether each runs tests."""
        self._tasks: set[asyncio.Task[None]] = set()

    async def prepare(self) -> Target:
        """Returns the command with which they join."""
        self._wrappers = Wrappers(Path(await self._host.launcher.listen(self._accept)))
        command, env = self._target.command or "", self._target.env
        for word in reversed(list(programs_in(command))):
            if os.path.basename(word.text) in _WRAPPED:
                command = f"{command[: word.start]}{self._wrappers.run} {command[word.start :]}"
        return replace(self._target, command=command, env={**env, **self._wrappers.redirecting(env)})

    def _accept(self, connection: Connection) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(connection)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: Connection) -> None:
        with contextlib.closing(connection):
            if line := await connection.reader.readline():
                connection.writer.write(os.fsencode(await self._answer(json.loads(line))))

    async def _answer(self, question: Json) -> str:
        """Returns the shell code that a wrapper runs, before it executes its arguments."""
        argv, env, wrappers = question["argv"], question["env"], self._wrappers
        if argv[0] == JOINED and question["pid"] in self._debugged:
            # Its helper has died, so it has opened its port again, and would run on with that.
            with contextlib.suppress(ProcessLookupError):
                os.kill(question["pid"], signal.SIGTERM)
            return ""
        if argv[0] == JOINED:
            self._host.emit(Spawned(question["pid"], partial(self._reach, question)))
            return ""
        if not argv[0].endswith("/java") or wrappers.owns(argv[0]):
            return _exporting(wrappers.redirecting(env))
        return _exporting(wrappers.restoring(env)) + _inserting(await self._additions(question))

    async def _additions(self, question: Json) -> Mapping[int, Sequence[str]]:
        argv = question["argv"]
        main = build_tools.main_index(argv)
        if main is None or (self._target.options.get("follow") == "false" and self._ancestors(question["pid"])):
            return {}
        joined = self._wrappers.joined
        if (added := build_tools.additions(argv, main, waiting_agent_flag(joined), joined.parent)) is not None:
            if why := build_tools.why_nothing_runs(argv, main):
                self._host.emit(Skipped(why))
            return added
        flags = " ".join([*argv[:main], *(question["env"].get(it, "") for it in _FLAG_VARIABLES)])
        if "-agentlib:jdwp" in flags or "-Xrunjdwp" in flags:
            self._host.emit(Skipped("its JVM has a debug agent already. Leave that flag out, or use connect"))
            return {}
        listening = asyncio.get_running_loop().create_future()
        self._host.emit(Spawned(question["pid"], partial(self._take, question, listening)))
        address = await listening
        return {1: [agent_flag(address)]} if address else {}

    async def _take(self, question: Json, listening: "asyncio.Future[str | None]", host: Host) -> Debuggee:
        """Debugs a JVM that is yet to start. If the helper fails, it starts without one."""
        address = None
        try:
            debuggee = await self._start(question, host, runs_tests=any("org.junit." in it for it in question["argv"]))
            address = await debuggee.listen()
        finally:
            listening.set_result(address)
        sources = [
            os.path.normpath(os.path.join(question["cwd"], it)) for it in question["argv"] if it.endswith(".java")
        ]
        opened = asyncio.create_task(debuggee.open(crashes_stop=self._crashes_stop(question), sources=sources[:1]))
        try:
            while not (await asyncio.wait([opened], timeout=1))[0]:
                if not _is_alive(question["pid"]):  # as after a flag that it does not know
                    raise DeaError.exited()
        finally:
            opened.cancel()
        return opened.result()

    async def _reach(self, question: Json, host: Host) -> Debuggee:
        """Debugs a build tool's JVM, which waits at a port."""
        debuggee = await self._start(question, host, runs_tests=True)
        port = int(question["argv"][-1].rpartition(":")[2])
        return await debuggee.open(crashes_stop=self._crashes_stop(question), host="127.0.0.1", port=port)

    async def _start(self, question: Json, host: Host, *, runs_tests: bool) -> JavaDebuggee:
        self._debugged[question["pid"]] = runs_tests
        target, self._wants_entry = replace(self._target, stop_on_entry=self._wants_entry), False
        # Of two modules' sources with one name and package, that under the JVM's own folder is meant.
        cwd = Path(question["cwd"])
        debuggee = await JavaDebuggee.start(replace(target, cwd=cwd), host)
        debuggee.pid = question["pid"]
        return debuggee

    def _crashes_stop(self, question: Json) -> bool:
        """A program that a test has started may be meant to fail."""
        return not any(self._debugged[it] for it in self._ancestors(question["pid"]))

    def _ancestors(self, pid: int) -> list[int]:
        """Lists the debugged JVMs that a process descends from."""
        if not self._debugged.keys() - {pid}:
            return []
        import psutil  # slow to import

        with contextlib.suppress(psutil.Error):
            return [it.pid for it in psutil.Process(pid).parents() if it.pid in self._debugged]
        return []


def _is_alive(pid: int) -> bool:
    import psutil

    with contextlib.suppress(psutil.Error):
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return False


def _exporting(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def _inserting(additions: Mapping[int, Sequence[str]]) -> str:
    """The user's own arguments stay in the shell's hands, and are never quoted or parsed again."""
    return "".join(f'set -- "${{@:1:{at}}}" {shlex.join(words)} "${{@:{at + 1}}}"\n' for at, words in additions.items())
