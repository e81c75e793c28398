"""Recognises a compiled program, checks it, and builds the command that runs it."""

import contextlib
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from dea.api import Command, DeaError, Launcher, Target
from dea.backends.native.binaries import ELF64, read_binary, read_core
from dea.backends.native.mach_o import is_mach_o

_MAGIC = (b"\x7fELF", *([b"MZ"] if os.name == "nt" else []))
_ASAN = (
    "abort_on_error=1",  # else it exits, and the frames are gone
    "detect_leaks=0",  # the leak check needs ptrace for itself, and fails under a debugger
    "print_legend=0",
    "verify_asan_link_order=0",  # it would refuse to start behind a preloaded library
)
_ON_MACOS = "macOS needs developer mode (see dea doctor), and get-task-allow on a program with a hardened runtime"
_YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")


def is_native(target: Target) -> bool:
    """Says whether a native debugger can take a target. It can take any process, if only as machine code."""
    if target.program:
        return (head := target.head(8)).startswith(_MAGIC) or is_mach_o(head)
    return target.attach is not None or target.core is not None


def checked(target: Target) -> Target:
    """Raises if a target cannot be debugged. Fills in its program, if a process or a core names that."""
    if target.program and not is_native(target):
        message = f"{target.program.name} is not a compiled program"
        raise DeaError("launch_failed", message, "Build it with -g, and pass that")
    if target.core:
        return _checked_core(target, target.core)
    if target.connect and not re.fullmatch(r"\w[\w.-]*|[0-9a-fA-F:]+", target.connect[0]):
        raise DeaError("bad_argument", f"{target.connect[0]} is not a host name", "Use HOST:PORT")
    if target.attach and not target.program:
        import psutil

        with contextlib.suppress(OSError, psutil.Error):
            file = f"/proc/{target.attach}/exe" if sys.platform == "linux" else psutil.Process(target.attach).exe()
            return replace(target, program=Path(file).resolve(strict=True) if file else None)
    if target.launches and target.program and not os.access(target.program, os.X_OK):
        raise DeaError("launch_failed", f"{target.program.name} is not executable", "Run chmod +x on it, or link it")
    return target


async def program_command(target: Target, launcher: Launcher) -> Command:
    env = dict(target.env)
    env["ASAN_OPTIONS"] = ":".join(filter(None, (*_ASAN, env.get("ASAN_OPTIONS"))))
    if not target.flag("tty") and target.head().startswith(ELF64):
        env |= await _unbuffered_output(target, launcher)
    return Command([str(target.program), *target.args], target.cwd, env)


def debugger_environment() -> dict[str, str]:
    """Builds an environment that keeps the user's Python settings from the debugger, and fetches no symbols."""
    foreign = ("PYTHONHOME", "PYTHONPATH", "PYTHONUNBUFFERED")  # with the last, GDB writes a byte at a time
    env = {name: value for name, value in os.environ.items() if name not in foreign}
    return env | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "DEBUGINFOD_URLS": ""}


def start_failure(target: Target, cause: str) -> DeaError:
    """Makes the error for a failed start from the debugger's words, and adds the likely reason."""
    cause = " ".join(cause.split())[-300:]
    if target.connect:
        message = f"Cannot connect to port {target.connect[1]} of {target.connect[0]}: {cause}"
        return DeaError("launch_failed", message, "Start gdbserver or lldb-server there first")
    if target.core:
        return DeaError("launch_failed", f"Cannot read {target.core.name}: {cause}", "Check that it is complete")
    if not target.attach:
        hint = "Check that it runs by itself on this machine, and that ptrace is allowed"
        hint = _ON_MACOS if sys.platform == "darwin" else hint
        return DeaError("launch_failed", f"Cannot start {target.program and target.program.name}: {cause}", hint)
    hint = "Attaching needs the same user and kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE"
    if os.name == "nt":
        hint = "Attaching needs the same user or an administrator, and no other debugger"
    elif sys.platform == "darwin":
        hint = _ON_MACOS
    with contextlib.suppress(OSError):
        if tracer := re.search(r"TracerPid:\s*([1-9]\d*)", Path(f"/proc/{target.attach}/status").read_text()):
            cause, hint = f"process {tracer[1]} is tracing it already", "Detach that debugger first"
        elif (scope := _YAMA.read_text().strip()) != "0":
            cause = f"kernel.yama.ptrace_scope is {scope}"
    return DeaError("launch_failed", f"Cannot attach to process {target.attach}: {cause}", hint)


def _checked_core(target: Target, path: Path) -> Target:
    core = read_core(path)
    if not core:
        if is_native(replace(target, program=path)) and not read_binary(path).build_id:
            return target  # of a kind that only the debugger reads
        raise DeaError("launch_failed", f"{path.name} is not a core file", "Pass the executable as program")
    program = target.program or core.program
    if not (program and program.is_file()):
        raise DeaError("not_found", f"{path.name} is a core of {program}, which is not here", "Pass it as program")
    build_id = read_binary(program).build_id
    if build_id and core.headers and not any(build_id in header for header in core.headers):
        origin = core.program.name if core.program else "program"
        message = f"{path.name} is not a core of this {program.name}: it came from a {origin} with another build id"
        raise DeaError("launch_failed", message, "Pass the very build that crashed as program")
    return replace(target, program=program)


async def _unbuffered_output(target: Target, launcher: Launcher) -> dict[str, str]:
    """Asks `stdbuf` for the variables that keep a C program from buffering what it prints to a pipe."""
    inherited = {name: target.env[name] for name in ("LD_PRELOAD",) if name in target.env}
    try:
        listed = await launcher.run(Command(["stdbuf", "-o0", "env"], env={"PATH": os.defpath, **inherited}))
    except DeaError:
        return {}
    return dict(re.findall(r"^(LD_PRELOAD|_STDBUF_O)=(.*)$", listed.output, re.MULTILINE))
