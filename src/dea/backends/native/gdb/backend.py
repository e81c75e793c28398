"""Registers the `gdb` backend, which finds GDB and starts it on a program."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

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
    RemoteCommand,
    Target,
    find_debugger,
    hookimpl,
)
from dea.backends.native import programs
from dea.backends.native.backend import FEATURES, FOLLOW, NativeBackend, start_debugger
from dea.backends.native.binaries import read_binary
from dea.backends.native.gdb.debuggee import GdbDebuggee
from dea.backends.native.gdb.reverse import RECORD_OPTION, with_loggable_libc
from dea.backends.native.gdb.startup import FIX, FarStub, Launch, Stub
from dea.backends.native.gdb.via import FarProgram
from dea.backends.native.inside import arithmetic

OLDEST = 13 if sys.platform == "win32" else 10  # there, an older one hears nothing while the program runs
GDBSERVER = Option("Launch under gdbserver, for faster conditions; by default, if it starts with a simple one")
# No start-up file runs, the debugged project's least of all.
FLAGS = ("-nx", "-quiet", "-iex", "set auto-load local-gdbinit off")


class Gdb(NativeBackend):
    name = "gdb"
    features = FEATURES | {Feature.HIT_COUNTS, Feature.REVERSE, Feature.UNTIL, Feature.CAPTURE, Feature.VIA}
    options = {"follow": FOLLOW, "record": RECORD_OPTION, "gdbserver": GDBSERVER}  # noqa: RUF012

    async def check(self, launcher: Launcher) -> Availability:
        probe = "python import sys; print('gdb', gdb.VERSION, sys.version_info >= (3, 9))"
        answer = await launcher.run(_gdb("-batch", "-ex", probe))
        found = re.search(r"^gdb \D*((\d+)[\d.]*).* True$", answer.output, re.MULTILINE)
        if not found or int(found[2]) < OLDEST:
            cause = f"dea needs GDB {OLDEST} or newer, built with Python 3.9 or newer"
            return Availability(available=False, version=found[1] if found else None, cause=cause, fix=FIX)
        return Availability(available=True, version=found[1])

    def suits(self, target: Target) -> int:
        return 10 if programs.is_native(target) else 0

    async def prepare(self, target: Target, host: Host) -> Target:
        env = with_loggable_libc(target.env) if target.flag("record") else target.env
        return await super().prepare(replace(target, env=env), host)

    async def start(self, target: Target, host: Host) -> Debuggee:
        target = programs.checked(target)
        files = [str(target.program)] if target.program else []
        command = _gdb("--interpreter=mi3", *files, *([f"--core={target.core}"] if target.core else []))
        launch = await _prepare_launch(target, host.launcher) if target.launches else ()
        return await start_debugger(command, target, host, partial(GdbDebuggee, launch=launch))

    async def start_via(self, target: Target, host: Host) -> RemoteCommand:
        for option in filter(target.flag, ("record", "follow")):
            raise DeaError("unsupported", f"On gdb, the option {option} does not work with via", "Leave it out")
        return FarProgram(target, host, _start_elsewhere)


async def _start_elsewhere(target: Target, host: Host, stub: FarStub) -> Debuggee:
    command = _gdb("--interpreter=mi3")
    return await start_debugger(command, target, host, partial(GdbDebuggee, launch=stub))


async def _prepare_launch(target: Target, launcher: Launcher) -> Launch:
    program = await programs.program_command(target, launcher)
    if sys.platform == "win32":
        return await launcher.start_program(program, held=True)
    if target.flag("record"):
        program = replace(program, env=with_loggable_libc(program.env or {}))
    wrapper = launcher.wrapper(program)
    # It tests simple conditions faster than GDB, but makes every other hit up to three times as slow.
    # It also stops every thread for each hit, which makes some waits fail. GDB stops only the one that hits.
    helps = any(map(arithmetic.parse, target.conditions)) and not read_binary(target.program).has_waits
    wanted = target.flag("gdbserver") if "gdbserver" in target.options else helps
    stub = find_debugger("gdbserver") if wanted and not (target.flag("record") or target.flag("follow")) else None
    if target.flag("gdbserver") and not stub:
        hint = "Install gdbserver, and leave out record and follow"
        raise DeaError("unavailable", "The program cannot run under gdbserver", hint)
    return Stub(stub, wrapper) if stub else wrapper


def _gdb(*arguments: str) -> Command:
    chosen = os.environ.get("DEA_GDB")
    path = find_debugger(chosen or "gdb")
    if not path:
        cause = f"DEA_GDB is {chosen}, which is not a program" if chosen else "gdb is not on PATH"
        raise DeaError("unavailable", cause, f"{FIX}; or set DEA_GDB to its path")
    return Command([path, *FLAGS, *arguments], env=programs.debugger_environment())


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Gdb()]
