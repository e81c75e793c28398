"""The server's hold on one child process, by way of the guardian that is its parent."""

import asyncio
import contextlib
import marshal
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL

from dea.api import Command, DeaError, Exited

LINE_LIMIT = 256 * 1024 * 1024
"""The longest line that a debugger may send: a whole value, with every character escaped."""
COMPLAINT_SIZE = 4000
END_DEADLINE = 5


def script(name: str) -> list[str]:
    """The command line for a script in `standalone`, deaf to the user's Python settings."""
    return [sys.executable, "-E", "-S", str(Path(__file__).with_name("standalone") / name)]


def write_order(command: Command, stdio: Sequence[int], inherited: Sequence[int] = ()) -> int:
    """A nameless file that tells those scripts what to run. No other user can read it."""
    order = {
        "argv": list(command.argv),
        "cwd": command.cwd and str(command.cwd),
        "env": dict(os.environ if command.env is None else command.env),
        "stdio": list(stdio),
        "inherited": list(inherited),
    }
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(marshal.dumps(order))
        return os.dup(file.fileno())


class Child:
    """Implements `dea.api.Process`."""

    pid: int
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def __init__(self, grace: float) -> None:
        self._grace = grace
        self._guardian: asyncio.subprocess.Process | None = None
        self._line: asyncio.StreamWriter | None = None
        self._exit: asyncio.Task[Exited]
        self._complaints = ""
        self.cleanup = contextlib.ExitStack()
        """What to close once it has ended."""

    async def open_channel(self) -> socket.socket:
        """Sets `reader` and `writer`, and returns their far end."""
        near, far = socket.socketpair()
        self.cleanup.enter_context(far)
        self.reader, self.writer = await asyncio.open_connection(sock=near, limit=LINE_LIMIT)
        self.cleanup.callback(self.writer.transport.abort)
        return far

    async def start(self, command: Command, stdio: Sequence[int], inherited: Sequence[int] = ()) -> None:
        near, far = socket.socketpair()
        with far, open(write_order(command, stdio, inherited), "rb") as order:  # noqa: ASYNC230
            news, self._line = await asyncio.open_connection(sock=near)
            self._guardian = await asyncio.create_subprocess_exec(
                *script("guardian.py"),
                str(far.fileno()),
                str(order.fileno()),
                str(self._grace),
                stdin=DEVNULL,
                stdout=DEVNULL,
                pass_fds={far.fileno(), order.fileno(), *stdio, *inherited},
                start_new_session=True,  # a client that kills the server's whole group must spare it
            )
        word, _, rest = (await news.readline()).decode(errors="replace").strip().partition(" ")
        if word != "pid":
            cause = rest or "its guardian process died"
            hint = "Check that it exists, is executable and was built for this machine"
            raise DeaError("launch_failed", f"Cannot run {command.argv[0]}: {cause}", hint)
        self.pid = int(rest)
        self._exit = asyncio.create_task(_read_exit(news))

    async def wait(self) -> Exited:
        return await asyncio.shield(self._exit)

    def signal(self, number: int) -> None:
        if self._line and not self._line.is_closing():
            self._line.write(bytes([number]))

    def complain(self, text: str) -> None:
        self._complaints = (self._complaints + text)[-COMPLAINT_SIZE:]

    def complaints(self) -> str:
        return self._complaints.strip()

    async def end(self) -> bool:
        """Ends it and its descendants. False if one of them has outlasted the deadline."""
        if self._line:
            self.signal(signal.SIGKILL)  # its grace is only for when the server cannot see it off
            self._line.close()
        try:
            if self._guardian:
                await asyncio.wait_for(self._guardian.wait(), END_DEADLINE)
        except TimeoutError:
            return False
        finally:
            self.cleanup.close()
        return True


async def _read_exit(news: asyncio.StreamReader) -> Exited:
    try:
        status = int((await news.readline()).removeprefix(b"exit "))
    except (ValueError, ConnectionError):
        return Exited()
    if status >= 0:
        return Exited(status)
    names = {member.value: member.name for member in signal.Signals}
    return Exited(signal=names.get(-status, f"SIG{-status}"))
