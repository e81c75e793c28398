"""Checks what stands between a working debugger and its user: the system's rules, the display, and the clients."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dea.api import Availability, Command, DeaError
from dea.cli.clients import Client, clients
from dea.process.launcher import SessionLauncher

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
STATUS = Path("/proc/self/status")
X11_SOCKETS = Path("/tmp/.X11-unix")
CAP_SYS_PTRACE = 19
START_DEADLINE = 30
_OK = Availability(True)


async def of_machine(platform: str = sys.platform) -> dict[str, Availability]:
    if platform == "darwin":
        return {"developer tools": await _developer_tools(), "developer mode": await _developer_mode()}
    return {"ptrace": _ptrace(), "display": _display()} if platform == "linux" else {}


async def of_clients() -> dict[str, Availability]:
    """Checks each client whose configuration names dea."""
    known = clients()
    found = await asyncio.gather(*(_client(name, client) for name, client in known.items()))
    return {name: it for name, it in zip(known, found, strict=True) if it}


def _ptrace() -> Availability:
    scope = int(YAMA.read_text()) if YAMA.exists() else 0
    held = re.search(r"CapEff:\s*(\w+)", STATUS.read_text(errors="replace")) if STATUS.exists() else None
    if scope == 0 or (scope < 3 and held and int(held[1], 16) >> CAP_SYS_PTRACE & 1):
        return _OK
    what = "attach to a running process" if scope == 1 else "debug native, Go or .NET code, or attach"
    fix = "sudo sysctl kernel.yama.ptrace_scope=0. In a container, --cap-add SYS_PTRACE"
    if scope == 3:
        fix = "Set it to 0 in /etc/sysctl.d, and restart the machine: 3 cannot be lowered before"
    return Availability(False, cause=f"kernel.yama.ptrace_scope is {scope}, so dea cannot {what}", fix=fix)


def _display() -> Availability:
    display = os.environ.get("DISPLAY", "")
    if not display:
        fix = "Install Xwayland" if os.environ.get("WAYLAND_DISPLAY") else "Start the client in a desktop, or xvfb-run"
        return Availability(False, cause="DISPLAY is not set. Only programs with windows need it", fix=fix)
    local = re.fullmatch(r":(\d+)(\.\d+)?", display)
    if local and not (X11_SOCKETS / f"X{local[1]}").exists():
        cause = f"DISPLAY is {display}, and no X server has a socket for it in {X11_SOCKETS}"
        return Availability(False, cause=cause, fix="Set it to that of your desktop. In a container, mount that folder")
    return _OK


async def _developer_tools() -> Availability:
    code, folder = await _run("xcode-select", "--print-path")
    if code == 0 and os.path.isdir(folder):
        return _OK
    cause = "Apple's command line tools are missing. lldb and delve need their debugserver"
    return Availability(False, cause=cause, fix="xcode-select --install")


async def _developer_mode() -> Availability:
    _, said = await _run(shutil.which("DevToolsSecurity") or "/usr/sbin/DevToolsSecurity", "-status")
    if "enabled" in said:
        return _OK
    cause = "Developer mode is off, so macOS asks for a password before it lets a debugger start"
    return Availability(False, cause=cause, fix="sudo DevToolsSecurity -enable")


async def _client(name: str, client: Client) -> Availability | None:
    try:
        entry = client.entry()
    except (OSError, ValueError, RecursionError) as error:
        return Availability(False, cause=f"{client.file} cannot be read: {error}", fix="Repair that file")
    if entry is None or "command" not in entry:
        return None
    cause = await _start_failure(entry)
    if not cause and (withheld := client.withheld(entry)):
        cause = f"It withholds {', '.join(withheld[:3])}" + " and others" * (len(withheld) > 3)
    return Availability(False, cause=cause, fix=f"dea setup --client {name} --write") if cause else _OK


async def _start_failure(entry: Mapping[str, Any]) -> str | None:
    """Says why an entry would start no server. Only a Python that is to run dea is tried, and no other command."""
    command, args = str(entry["command"]), entry.get("args")
    if "${" in command:  # the client fills that in
        return None
    if not shutil.which(command):
        return f"Its command {command} is {'gone' if os.path.isabs(command) else 'not on PATH'}"
    if isinstance(args, list) and args[:2] == ["-m", "dea"] and command != sys.executable and "env" not in entry:
        code, said = await _run(command, "-m", "dea", "--version")
        if code != 0:
            return f"{command} cannot run dea: {said.rpartition(chr(10))[2].removeprefix(f'{command}: ')}"
    return None


async def _run(*argv: str) -> tuple[int | None, str]:
    launcher = SessionLauncher()
    try:
        done = await launcher.run(Command(argv), START_DEADLINE)
    except DeaError as error:
        return None, error.message
    finally:
        await launcher.close()
    return done.code, done.output.strip()
