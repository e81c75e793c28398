"""Starts Node processes so that they join the session: one program, or all those of a command."""

import asyncio
import contextlib
import json
import os
import shlex
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import psutil

from dea.api import Command, Connection, DeaError, Exited, Host, Spawned, Target, is_user_source
from dea_node.channels import Relay
from dea_node.debuggee import NodeDebuggee
from dea_node.inspector import AGENT

PRELOAD = str(AGENT / "preload.cjs")
_WRAPPER = """#!/bin/sh
# Puts dea back into a NODE_OPTIONS that a script has replaced, and runs the next node on the PATH.
option={option}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$option $NODE_OPTIONS" ;; esac
found=$(PATH=${{PATH#*{folder}:}}; command -v node) && [ "$found" != "$0" ] && exec "$found" "$@"
echo "node: command not found" >&2
exit 127
"""


class Family:
    """Takes in the processes of one session."""

    def __init__(self, target: Target, host: Host, *, follow: bool) -> None:
        self._target = target
        self._host = host
        self._follow = follow
        self._first: asyncio.Future[Connection] | None = None
        self._debuggees: WeakValueDictionary[int, NodeDebuggee] = WeakValueDictionary()

    async def launch(self, node: Sequence[str]) -> NodeDebuggee:
        """Starts the program, and holds it. `node` is the interpreter with its flags."""
        target, first = self._target, asyncio.get_running_loop().create_future()
        self._first = first
        argv = [node[0], "--require", PRELOAD, *node[1:], str(target.program), *target.args]
        process = await self._host.launcher.start_program(Command(argv, target.cwd, await self._environment()))
        ended = asyncio.ensure_future(process.wait())
        try:
            await asyncio.wait([first, ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            ended.cancel()
        if first.done():
            return await self._open(first.result(), self._host, process.wait)
        hint = "state_output has what it printed; check runtime and NODE_OPTIONS"
        raise DeaError("launch_failed", "Node ended before the program began", hint)

    async def prepare(self) -> Target:
        """Returns the command's target, with an environment in which each Node process loads the agent first."""
        env = await self._environment()
        folder = Path(env["DEA_NODE_SOCKET"]).parent
        wrapper = folder / "node"
        wrapper.write_text(_WRAPPER.format(option=shlex.quote(_option()), folder=folder))
        wrapper.chmod(0o700)
        path = os.pathsep.join([str(folder), env.get("PATH", os.defpath)])
        return replace(self._target, env=_preloading(env) | {"PATH": path})

    async def _environment(self) -> dict[str, str]:
        env = {**self._target.env, "DEA_NODE_SOCKET": await self._host.launcher.listen(self._accept)}
        return _preloading(env) | {"DEA_NODE_FOLLOW": "1"} if self._follow else env

    def _accept(self, connection: Connection) -> None:
        if self._first and not self._first.done():
            self._first.set_result(connection)
        else:
            self._host.emit(Spawned(connection.pid, partial(self._open, connection)))

    async def _open(
        self, connection: Connection, host: Host, ended: Callable[[], Awaitable[Exited]] | None = None
    ) -> NodeDebuggee:
        relay, target = Relay(connection), self._target
        facts = await relay.facts()
        debuggee = self._debuggees[connection.pid] = NodeDebuggee(relay, host, target, ended)
        debuggee.pid, debuggee.follows = connection.pid, self._follow
        entry = facts["entry"] if is_user_source(facts["entry"]) else ""
        debuggee.main.exceptions.looks_at_all = bool(entry and facts["hooked"])  # Node then loads it as a module
        debuggee.main.exceptions.crashes_stop = not self._was_started_by_test(connection.pid)
        if target.stop_on_entry and (ended or target.command):
            debuggee.main.breakpoints.entry = entry
        await debuggee.open()
        return debuggee

    def _was_started_by_test(self, pid: int) -> bool:
        testing = {id for id, it in self._debuggees.items() if it.runs_tests}
        with contextlib.suppress(psutil.Error):
            return bool(testing) and any(it.pid in testing for it in psutil.Process(pid).parents())
        return False


def _option() -> str:
    return f"--require {json.dumps(PRELOAD, ensure_ascii=False)}"


def _preloading(env: dict[str, str]) -> dict[str, str]:
    options = env.get("NODE_OPTIONS", "")
    return env if _option() in options else env | {"NODE_OPTIONS": f"{_option()} {options}".strip()}
