"""Defines the `debugpy` backend: which targets it suits, and how its adapter is started."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from dataclasses import replace
from importlib import metadata, util
from types import MappingProxyType

from dea.api import (
    Availability,
    Backend,
    Command,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Option,
    Target,
    hookimpl,
)
from dea.backends.python.debugpy import private_adapter
from dea.backends.python.debugpy.debuggee import DebugpyDebuggee, Secrets
from dea.backends.python.interpreters import find_interpreter, is_notebook, is_python
from dea.dap import Adapter, Body, DapBackend

USUAL_PORT = 5678


class Debugpy(DapBackend):
    name = "debugpy"
    suffixes = (".py", ".pyw")
    features = frozenset(
        {
            *DapBackend.features,
            Feature.MODULE,
            Feature.RUNTIME,
            Feature.TTY,
            Feature.ATTACH,
            Feature.CONNECT,
            Feature.THROW,
            Feature.THROW_ESCAPING,
            Feature.ASSIGN,
            Feature.DELTAS,
            Feature.TRACK,
            Feature.STATS,
            Feature.TASKS,
        }
    )
    grace = 1  # its adapter never exits while the program lives, and the program lets go when the adapter dies
    options = MappingProxyType({"follow": Option("Make each Python child process a session of its own")})

    async def check(self, launcher: Launcher) -> Availability:
        _folder()
        return Availability(available=True, version=metadata.version("debugpy"))

    def suits(self, target: Target) -> int:
        if target.attach:
            return 30 if _runs_python(target.attach) else 0
        if target.connect and not target.program:
            return 30 if target.connect[1] == USUAL_PORT else 5
        if target.core or not is_python(target):
            return 0
        return 10 if target.launches else 30  # pdb launches sooner, and runs faster

    def command(self, target: Target, host: Host) -> Command:
        return Command([sys.executable, "-P", private_adapter.__file__])

    def configuration(self, target: Target) -> Body:
        shared = {"justMyCode": True, "showReturnValue": True, "redirectOutput": not target.launches}
        if target.attach:
            return {"processId": target.attach, **shared}
        if target.connect:
            return {"connect": {"host": target.connect[0], "port": target.connect[1]}, **shared}
        return shared  # with `listen`, the adapter would drop its token

    async def start(self, target: Target, host: Host) -> Debuggee:
        """Starts a session. The program always connects to the adapter, so even a launch is an `attach`."""
        if is_notebook(target):
            raise DeaError("unsupported", "debugpy does not run notebooks", "Leave backend out")
        if target.attach:
            _check_attach(target, target.attach)
        # Run by its path, debugpy needs no installing in the program's environment.
        python = [(await find_interpreter(target, host.launcher)).path, "-u", _folder()] if target.launches else []
        if target.connect:
            debuggee = DebugpyDebuggee(await self.reach(target, host), target, Secrets())
        else:
            keys = Secrets(secrets.token_hex(), secrets.token_hex() if target.flag("follow") else "")
            env = {**os.environ, private_adapter.TOKEN: keys.token, private_adapter.PASSWORD: keys.password}
            command, grace = replace(self.command(target, host), env=env), 0 if target.launches else self.grace
            debuggee = DebugpyDebuggee(await Adapter.spawn(self.name, command, host, grace=grace), target, keys, python)
        await debuggee.open("attach", self.configuration(target))
        return debuggee


def _folder() -> str:
    spec = util.find_spec("debugpy")
    if not (spec and spec.origin):
        raise DeaError("unavailable", "debugpy is not installed", f"Run {sys.executable} -m pip install debugpy")
    return os.path.dirname(spec.origin)


def _check_attach(target: Target, pid: int) -> None:
    if not _runs_python(pid):
        raise DeaError("unsupported", f"Process {pid} is not Python", "Leave backend out")
    if target.flag("follow"):
        raise DeaError("unsupported", "debugpy cannot follow children after an attach", "Start it in dea, or connect")
    if sys.platform == "linux" and not shutil.which("gdb"):
        hint = "Install gdb; or call debugpy.listen(PORT) in the program, and connect"
        raise DeaError("unavailable", "debugpy attaches by way of gdb, which is not on PATH", hint)


def _runs_python(pid: int) -> bool:
    import psutil

    try:
        process = psutil.Process(pid)
        executable = "".join(process.cmdline()[:1]) if os.name == "nt" else process.exe()  # Wine gives no `exe`
        return os.path.basename(executable).lower().startswith("python")
    except psutil.Error:
        return False


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Debugpy()]
