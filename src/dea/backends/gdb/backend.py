"""The `gdb` backend: finding GDB, and starting it on a program."""

import os
import re
import shutil
import sys
from collections.abc import Iterable

from dea.api import (
    Availability,
    Backend,
    Command,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Target,
    hookimpl,
)
from dea.backends.gdb.debuggee import GdbDebuggee
from dea.backends.native.programs import is_native, program_command

OLDEST = 10
FIX = {"linux": "apt install gdb, or dnf install gdb", "darwin": "brew install gdb"}.get(sys.platform, "Install GDB")
# No start-up file runs, the debugged project's least of all, and no symbols are fetched from a network.
FLAGS = ("-nx", "-quiet", "-iex", "set auto-load local-gdbinit off")


class Gdb(Backend):
    name = "gdb"
    features = frozenset(
        {
            Feature.TTY,
            Feature.CONDITIONS,
            Feature.HIT_COUNTS,
            Feature.FUNCTION_BREAKPOINTS,
            Feature.ADDRESS_BREAKPOINTS,
            Feature.THROW,
            Feature.INSTRUCTION_STEPS,
            Feature.ASSIGN,
            Feature.DELTAS,
        }
    )

    async def check(self, launcher: Launcher) -> Availability:
        probe = "python import sys; print('gdb', gdb.VERSION, sys.version_info >= (3, 9))"
        answer = await launcher.run(_gdb("-batch", "-ex", probe))
        found = re.search(r"^gdb \D*((\d+)[\d.]*).* True$", answer.output, re.MULTILINE)
        if not found or int(found[2]) < OLDEST:
            cause = f"dea needs GDB {OLDEST} or newer, built with Python 3.9 or newer"
            return Availability(available=False, version=found[1] if found else None, cause=cause, fix=FIX)
        return Availability(available=True, version=found[1])

    def suits(self, target: Target) -> int:
        return 10 if is_native(target) else 0

    async def start(self, target: Target, host: Host) -> Debuggee:
        command = _gdb("--interpreter=mi3", str(target.program))
        wrapper = host.launcher.wrapper(await program_command(target, host.launcher))
        debuggee = GdbDebuggee(await host.launcher.start_debugger(command), target, host)
        try:
            await debuggee.load(wrapper)
        except BaseException:
            await debuggee.close()
            raise
        return debuggee


def _gdb(*arguments: str) -> Command:
    chosen = os.environ.get("DEA_GDB")
    path = shutil.which(chosen or "gdb")
    if not path:
        cause = f"DEA_GDB is {chosen}, which is not a program" if chosen else "gdb is not on PATH"
        raise DeaError("unavailable", cause, f"{FIX}; or set DEA_GDB to its path")
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    return Command(
        [path, *FLAGS, *arguments], env=env | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "DEBUGINFOD_URLS": ""}
    )


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Gdb()]
