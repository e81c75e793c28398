"""Attaches the agent to a running Python 3.14 or newer, through `sys.remote_exec`."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from dea.api import DETACH_GRACE, Command, Connection, DeaError, Debuggee, Event, Host, Move, Stopped, Target
from dea.backends.debuggee import LOADER
from dea.backends.python.pdb.debuggee import JoinedDebuggee, PdbDebuggee
from dea.backends.python.pdb.messages import Settings

ANSWER_DEADLINE = 4
"""Seconds in which the program has to begin the script."""
LOAD_DEADLINE = 30
_INSIDE = Path(__file__).with_name("inside") / "attach"
_FUTEX = {"x86_64": "202", "aarch64": "98"}
_OTHER_WAY = 'Pass backend="debugpy"'


def is_within_reach(pid: int) -> bool:
    """Says whether attaching is likely to work: the main thread has to come back to Python, or be made to."""
    if sys.platform != "linux":
        return False
    with contextlib.suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        version = re.fullmatch(r"python3\.([0-9]+)t?", os.path.basename(process.exe()))
        if version and int(version[1]) >= 14 and process.uids().effective == os.geteuid():
            return Path(f"/proc/{pid}/syscall").read_text().split()[0] != _FUTEX.get(os.uname().machine)
    return False


async def attach(target: Target, host: Host, settings: Settings) -> Debuggee:
    assert target.attach
    if target.flag("follow"):
        raise DeaError("unsupported", "pdb cannot follow children after an attach", "Start it in dea, as a command")
    executable, started = _examine(pid := target.attach)
    connected: asyncio.Future[Connection] = asyncio.get_running_loop().create_future()
    socket = await host.launcher.listen(lambda it: it.close() if connected.done() else connected.set_result(it))
    script, text = Path(socket).with_name("attach.py"), (_INSIDE / "script.py").read_text("utf-8")
    script.write_text(f"{text}\nattach({str(LOADER.parents[1])!a}, {socket!a})\n", "utf-8")
    command = Command([executable, "-I", str(_INSIDE / "injector.py"), str(pid), str(script)])
    injector = await host.launcher.start_debugger(command, grace=DETACH_GRACE)
    ended: asyncio.Future[Any] = asyncio.ensure_future(injector.wait())
    try:
        await asyncio.wait([connected, ended], timeout=ANSWER_DEADLINE, return_when=asyncio.FIRST_COMPLETED)
        refused = ended.done()
        injector.writer.write(b"\n" * connected.done())
    finally:
        injector.writer.close()
        await asyncio.wait([ended], timeout=DETACH_GRACE)
    if not connected.done():
        raise _refusal(pid, injector.complaints().strip() if refused else None)
    connection = connected.result()
    connection.writer.write(json.dumps([settings, started]).encode() + b"\n")
    answer = b""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LOAD_DEADLINE):
            answer = await connection.reader.readline()
    if answer != b"ready\n":
        cause = answer.decode(errors="replace").strip() or "it did not answer"
        raise DeaError("launch_failed", f"The agent did not load in process {pid}: {cause}", _OTHER_WAY)
    debuggee = AttachedDebuggee(connection, host, stop_on_entry=target.stop_on_entry)
    await debuggee.start()
    return debuggee


class AttachedDebuggee(JoinedDebuggee):
    """A program that dea did not start. It runs on when the session ends."""

    def __init__(self, connection: Connection, host: Host, *, stop_on_entry: bool) -> None:
        self._entering = stop_on_entry

        def emit(event: Event) -> None:
            if isinstance(event, Stopped) and self._entering:
                self._entering = False
                event = replace(event, reason="entry") if event.reason == "pause" else event
            host.emit(event)

        super().__init__(connection, replace(host, emit=emit))

    async def resume(self, move: Move) -> None:
        await super().resume(move)
        if self._entering:
            await self.pause()

    async def kill(self) -> None:
        self._connection.signal(signal.Signals["SIGKILL"])

    async def close(self) -> None:
        """The agent takes itself out when its input ends, and then closes the connection."""
        await PdbDebuggee.close(self)
        with contextlib.suppress(OSError):
            self._connection.writer.write_eof()
        with contextlib.suppress(ConnectionError):
            await asyncio.wait([self._listening])
            while await self._connection.reader.read(1 << 16):
                pass
        self._connection.close()


def _examine(pid: int) -> tuple[str, float]:
    """Returns a process's executable, and the time of its start."""
    if sys.platform == "win32":
        raise DeaError("unsupported", "pdb does not attach on Windows", _OTHER_WAY)
    try:
        process = psutil.Process(pid)
        executable, owner, started = process.exe(), process.uids().effective, process.create_time()
    except psutil.Error:
        raise DeaError("launch_failed", f"Process {pid} cannot be examined", "Run dea as its user") from None
    if not os.path.basename(executable).lower().startswith("python"):
        raise DeaError("unsupported", f"Process {pid} is not Python", "Leave backend out")
    if owner != os.geteuid():  # dea would run that user's executable with its own rights
        raise DeaError(
            "unsupported", f"Process {pid} belongs to another user", f"Run dea as that user. Or: {_OTHER_WAY}"
        )
    return executable, started


def _refusal(pid: int, complaint: str | None) -> DeaError:
    if complaint is None:
        message = f"The main thread of process {pid} is blocked in a lock or in C code, and takes no request"
        return DeaError("timeout", message, _OTHER_WAY)
    if complaint.startswith("old "):
        message = f"pdb attaches to Python 3.14 or newer, and process {pid} runs {complaint.removeprefix('old ')}"
        return DeaError("unsupported", message, _OTHER_WAY)
    hint = "It needs leave to ptrace" if complaint.startswith("PermissionError") else _OTHER_WAY
    return DeaError("launch_failed", f"Cannot attach to process {pid}: {complaint[-200:]}", hint)
