"""Configures GDB, and has it start the program or attach to it."""

import asyncio
import contextlib
import os
import shlex
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from dea.api import DeaError, Process, Target, is_user_source
from dea.backends.debuggee import LOADER
from dea.backends.native.debuggee import LOAD_DEADLINE, ROUTINE_SIGNALS
from dea.backends.native.gdb.mi import MiClient, MiError


@dataclass(frozen=True)
class Stub:
    """A gdbserver that is to start the program, and speak to GDB through a pipe."""

    path: str
    wrapper: Sequence[str]


@dataclass(frozen=True)
class FarStub:
    """A gdbserver elsewhere, and the program that it is to start."""

    via: Sequence[str]
    argv: Sequence[str]
    env: Mapping[str, str | None]
    """Changes to the environment there. None removes a variable."""
    output: Path
    """A named pipe for the stub's stderr."""


Launch = Sequence[str] | Stub | FarStub | Process
"""A wrapper for GDB to run; or, on Windows, the program itself, held."""

FIX = {
    "linux": "apt install gdb, or dnf install gdb",
    "darwin": "brew install gdb",
    "win32": "In MSYS2, pacman -S mingw-w64-ucrt-x86_64-gdb",
}.get(sys.platform, "Install GDB")
SETTINGS = (
    "mi-async on",
    "confirm off",
    "pagination off",
    "width 0",
    "max-value-size 67108864",
    "print frame-arguments none",
    "print null-stop on",
    "print thread-events off",
    "print static-members off",
    "backtrace past-main on",  # so that `main` has a caller to return to
    "breakpoint always-inserted on",
    "tcp auto-retry off",
    "dcache line-size 1024",  # a frame's locals then take one read
)
_IF_KNOWN = ("host-charset UTF-8", "unwindonsignal on", "unwind-on-signal on")  # one needs iconv; one was renamed
_FOR_RESCUE = ("maint set worker-threads 0", "set displaced-stepping off")
"""With one thread, a dying GDB closes its files before it lets go; and the program never runs a copy of its code."""
_REAL_TIME = " ".join(f"SIG{number}" for number in range(32, 65))


async def configure(mi: MiClient, target: Target) -> None:
    await mi.command("-list-features", LOAD_DEADLINE)
    await asyncio.gather(*(mi.command(f"-gdb-set {setting}") for setting in SETTINGS))
    for setting in _IF_KNOWN:
        with contextlib.suppress(MiError):
            await mi.command(f"-gdb-set {setting}")
    for kind in ("scripts-directory", "safe-path"):  # a GDB from elsewhere would not find the system's formatters
        await mi.console(f"add-auto-load-{kind} /usr/share/gdb/auto-load")
    await _embed(mi)
    await mi.console(f"handle {' '.join(ROUTINE_SIGNALS)} {_REAL_TIME} nostop noprint pass")
    await mi.console(f"handle SIGINT stop print {'nopass' if target.connect else 'pass'}")  # a stub pauses with it
    await mi.console("handle SIGSTOP stop print nopass")
    for theirs, ours in target.source_map():
        await mi.console(f"set substitute-path {_word(theirs)} {_word(str(target.root / ours))}")
    if target.flag("follow"):
        await mi.command("-gdb-set follow-fork-mode child")


async def start_or_attach(mi: MiClient, target: Target, launch: Launch) -> None:
    """Gets the program stopped under GDB; a new one, at its first instruction. GDB has loaded a core by itself."""
    if target.attach:
        await mi.command(f"-target-attach {target.attach}", LOAD_DEADLINE)
        for setting in _FOR_RESCUE:
            await mi.console(setting)
    elif isinstance(launch, FarStub):
        await _start_elsewhere(mi, target, launch)
    elif target.connect:
        host, port = target.connect
        if host in ("localhost", "127.0.0.1", "::1"):  # else every library is copied over the connection
            await mi.command("-gdb-set sysroot /")
        await mi.command(f"-target-select remote tcp:{f'[{host}]' if ':' in host else host}:{port}", LOAD_DEADLINE)
    elif isinstance(launch, Stub):
        await mi.command("-gdb-set sysroot /")
        # It hands the wrapper to a shell as it is. The wrapper knows the program, and ignores the name given here.
        command = [launch.path, "--once", "--wrapper", shlex.join(launch.wrapper), "--", "-", "/bin/sh"]
        await mi.console(f"target remote | exec {shlex.join(command)} 2>/dev/null", LOAD_DEADLINE)
    elif not isinstance(launch, Sequence):
        await mi.command(f"-target-attach {launch.pid}", LOAD_DEADLINE)
        launch.release()
    elif not target.core:
        await mi.console(f"set exec-wrapper {shlex.join(launch)}")
        await mi.console("starti", LOAD_DEADLINE)


async def _start_elsewhere(mi: MiClient, target: Target, stub: FarStub) -> None:
    """The program and its arguments go through GDB, since `ssh` would hand them to a shell, and `docker` would not."""
    link = shlex.join([*stub.via, "gdbserver", "--multi", "--once", "-"])
    await mi.console("maint set target-non-stop on")  # else a gdbserver whose program runs would miss a dropped link
    await mi.console(f"target extended-remote | exec {link} 2>{stub.output}", LOAD_DEADLINE)
    await mi.console(f"set remote exec-file {stub.argv[0]}")
    await mi.console(f"set args {shlex.join(stub.argv[1:])}")
    for name, value in stub.env.items():
        await mi.console(f"unset environment {name}" if value is None else f"set environment {name}={value}")
    await mi.console("starti", LOAD_DEADLINE)
    listed = (await mi.command("-file-list-exec-source-files", LOAD_DEADLINE)).fields["files"]
    sources = {it.get("fullname", "") for it in listed} if not target.source_map() else set()
    for theirs, ours in await asyncio.to_thread(_twin_folders, sources, target.root):
        await mi.console(f"set substitute-path {_word(theirs)} {_word(ours)}")


def _twin_folders(sources: set[str], root: Path) -> list[tuple[str, str]]:
    """Finds the project's folder for the one that a program was built in, by the ends of its sources' paths."""
    theirs = {
        PurePosixPath(it) for it in sources if it.startswith("/") and not it.startswith(("/usr/include/", "/usr/lib/"))
    }
    names, votes = {it.name for it in theirs}, Counter[tuple[str, str]]()
    for folder, inner, files in os.walk(root):
        inner[:] = [it for it in inner if not it.startswith(".") and it != "node_modules"]
        for file in (Path(folder, it) for it in names.intersection(files)):
            for source in (it for it in theirs if it.name == file.name and is_user_source(str(file))):
                there, here, shared = source, file, 0
                while there.name == here.name and here != root:
                    there, here, shared = there.parent, here.parent, shared + 1
                votes[str(there), str(here)] += shared
    return [pair for pair, _ in votes.most_common(1)]


async def _embed(mi: MiClient) -> None:
    folder = {"folder": str(LOADER.parent.parent)}
    try:
        await mi.console(f"python exec(open({str(LOADER)!a}, 'rb').read(), {folder!a})")
        await mi.console("python __import__('_dea.backends.native.gdb.inside.command', fromlist='*').install()")
    except MiError as error:
        message = f"This GDB cannot run dea's Python code: {error}"
        raise DeaError("unavailable", message, f"It needs Python 3.9+ built in. {FIX}") from None


def _word(text: str) -> str:
    """Quotes one argument of a console command."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
