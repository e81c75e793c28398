"""Holds what the `gdb` and `lldb` backends offer alike, and starts a debugger for either."""

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dea.api import DETACH_GRACE, Backend, Command, DeaError, Debuggee, Feature, Host, Launcher, Option, Process, Target
from dea.backends.native import programs
from dea.backends.native.binaries import read_binary
from dea.backends.native.commands.hook import with_hook
from dea.backends.native.commands.processes import CommandProcesses
from dea.backends.native.debuggee import NativeDebuggee

FEATURES = frozenset(
    {
        Feature.COMMAND,
        Feature.TTY,
        Feature.ATTACH,
        Feature.CONNECT,
        Feature.CORE,
        Feature.SOURCE_MAP,
        Feature.CONDITIONS,
        Feature.FUNCTION_BREAKPOINTS,
        Feature.ADDRESS_BREAKPOINTS,
        Feature.THROW,
        Feature.INSTRUCTION_STEPS,
        Feature.WATCH,
        Feature.ASSIGN,
        Feature.REGISTERS,
        Feature.MEMORY,
        Feature.DISASSEMBLY,
        Feature.MODULES,
        Feature.SOURCES,
        Feature.RAW_COMMAND,
        Feature.DELTAS,
        Feature.TRACK,
        Feature.STATS,
    }
)
FOLLOW = Option("At a fork, debug the child and let the parent run free. With command, false frees the children")


class NativeBackend(Backend):
    suffixes = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".rs", ".s")
    addresses = r"0x[0-9a-f]{5,}"
    commands = ("cargo", "rustc", "ctest", "cmake", "meson", "cc", "c++", "gcc", "g++", "clang", "clang++")
    markers = ("Cargo.toml", "CMakeLists.txt", "meson.build", "configure.ac")
    command_process = "dynamically linked program with debug information for the project's sources"

    async def prepare(self, target: Target, host: Host) -> Target:
        """Has each process of the command preload a library, which connects to the session."""
        if sys.platform != "linux":
            raise DeaError("unsupported", "A command's native programs are debugged only on Linux", _as_program(target))
        if target.flag("gdbserver"):
            raise DeaError("unsupported", "The option gdbserver does not work with command", _as_program(target))
        socket = await host.launcher.listen(CommandProcesses(target, host, self.start).accept)
        return await with_hook(target, Path(socket).parent, host.launcher)

    def command_for(self, target: Target) -> str | None:
        if sys.platform != "linux" or not target.program:
            return None
        is_near = target.program.is_relative_to(target.cwd)
        return shlex.join(
            [f"./{target.program.relative_to(target.cwd)}" if is_near else str(target.program), *target.args]
        )

    async def describe(self, target: Target, launcher: Launcher) -> Mapping[str, str]:
        binary = read_binary(programs.checked(target).program)
        facts = {"debug_info": "yes" if binary.debug_info else "no"}
        return facts | {"optimised": "yes"} if binary.optimised else facts


async def start_debugger(
    command: Command, target: Target, host: Host, make: Callable[[Process, Target, Host], NativeDebuggee[Any]]
) -> Debuggee:
    """Starts a debugger, has `make` wrap it, and loads the program. If that fails, it lets go of the program."""
    grace = 0 if target.launches or target.command else DETACH_GRACE
    debuggee = make(await host.launcher.start_debugger(replace(command, cwd=target.cwd), grace=grace), target, host)
    try:
        await debuggee.load()
    except BaseException:
        with contextlib.suppress(DeaError):
            await debuggee.close()
        raise
    return debuggee


def _as_program(target: Target) -> str:
    """Gives the arguments that launch a command's executable, if the command is no more than that."""
    with contextlib.suppress(ValueError):
        word, *args = shlex.split(target.command or "")
        if os.path.dirname(word) and programs.is_native(replace(target, program=target.cwd / word)):
            return f"Use program={json.dumps(word)}" + f", args={json.dumps(args)}" * bool(args)
    return "Build the executable, and pass it as program, with args"
