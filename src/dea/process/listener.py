"""Lets the processes of a session connect to the server, on a socket that only its user can reach."""

import asyncio
import contextlib
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from dea.api import Connection, DeaError, Exited
from dea.process.spawning import LINE_LIMIT

_PLAIN_FOLDER = re.compile(r"[\w/.+-]{1,59}", re.ASCII)
"""A socket's whole path has to fit in about 100 bytes, and a `#!` line or a PATH cannot quote one."""
BACKLOG = 1024
_REMOVE_LATER = 'read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }'
"""Removes a folder if the server is killed, which closes its stdin. A process that is being ended may still write."""


class Peer(asyncio.StreamReaderProtocol):
    """Implements `dea.api.Connection`."""

    pid: int
    writer: asyncio.StreamWriter

    def __init__(self, accept: Callable[[Connection], None], open_peers: set["Peer"]) -> None:
        self.reader = asyncio.StreamReader(LINE_LIMIT)
        self._accept, self._open_peers, self._lost = accept, open_peers, asyncio.Event()
        super().__init__(self.reader, self._connected)

    def eof_received(self) -> bool:
        super().eof_received()
        return False

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(None)  # a reset only means that the process ended with something unread
        self._open_peers.discard(self)
        self._lost.set()

    async def wait(self) -> Exited:
        await self._lost.wait()
        return Exited()

    def signal(self, number: int) -> None:
        if not self._lost.is_set():
            with contextlib.suppress(OSError):
                os.kill(self.pid, number)

    def close(self) -> None:
        self.writer.close()

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.writer, self.pid = writer, _pid_of(writer.get_extra_info("socket"))
        self._open_peers.add(self)
        self._accept(self)


def private_folder(cleanup: contextlib.ExitStack) -> Path:
    home = None if _PLAIN_FOLDER.fullmatch(tempfile.gettempdir()) or sys.platform == "win32" else "/tmp"
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dea-", dir=home, ignore_cleanup_errors=True))
    if sys.platform != "win32":
        argv, nowhere = ["/bin/sh", "-c", _REMOVE_LATER, folder], subprocess.DEVNULL
        remover = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True)
        cleanup.callback(cleanup.enter_context(remover).kill)
    return Path(folder)


async def listen(accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> str:
    """Returns the socket's path. `cleanup` removes it, and closes every connection."""
    if sys.platform == "win32":
        raise DeaError("unsupported", "Processes cannot join a session on Windows", "Pass program, or run dea in WSL")
    bound = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    bound.bind(path := str(private_folder(cleanup) / "socket"))
    await serve(bound, accept, cleanup)
    return path


async def serve(bound: socket.socket, accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> None:
    """Accepts connections on a socket that has its path, until `cleanup` closes it and them."""
    peers = set[Peer]()
    server = await asyncio.get_running_loop().create_server(lambda: Peer(accept, peers), sock=bound, backlog=BACKLOG)

    @cleanup.callback
    def close() -> None:
        server.close()
        for peer in peers:
            peer.writer.transport.abort()


def _pid_of(connection: socket.socket) -> int:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack_from("i", credentials)[0])
    sol_local, local_peerpid = 0, 2  # macOS's
    return connection.getsockopt(sol_local, local_peerpid)
