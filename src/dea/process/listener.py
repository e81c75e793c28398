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
from typing import Any

from dea.api import Connection, Exited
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
        self.writer, self.pid = writer, _pid_of(writer)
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
        return await _listen_on_pipe(accept, cleanup)
    bound = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    bound.bind(path := str(private_folder(cleanup) / "socket"))
    await serve(bound, accept, cleanup)
    return path


async def serve(bound: socket.socket, accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> None:
    """Accepts connections on a socket that has its path, until `cleanup` closes it and them."""
    peers = set[Peer]()
    server = await asyncio.get_running_loop().create_server(lambda: Peer(accept, peers), sock=bound, backlog=BACKLOG)
    cleanup.callback(_abort, peers)
    cleanup.callback(server.close)


def _abort(peers: set[Peer]) -> None:
    for peer in peers:
        peer.writer.transport.abort()


async def _listen_on_pipe(accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> str:
    """Any user may open a named pipe for reading, so each process is checked to be this user's."""
    import psutil  # slow to import

    def accept_own(peer: Connection) -> None:
        with contextlib.suppress(psutil.Error):
            if psutil.Process(peer.pid).username() == psutil.Process().username():
                return accept(peer)
        return peer.close()

    name, peers = rf"\\.\pipe\dea-{os.urandom(16).hex()}", set[Peer]()
    loop: Any = asyncio.get_running_loop()
    cleanup.callback(_abort, peers)
    for server in await loop.start_serving_pipe(lambda: Peer(accept_own, peers), name):
        cleanup.callback(server.close)
    return name


def _pid_of(writer: asyncio.StreamWriter) -> int:
    if sys.platform == "win32":
        import win32pipe

        return int(win32pipe.GetNamedPipeClientProcessId(writer.get_extra_info("pipe").handle))
    connection: socket.socket = writer.get_extra_info("socket")
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack_from("i", credentials)[0])
    sol_local, local_peerpid = 0, 2  # macOS's
    return connection.getsockopt(sol_local, local_peerpid)
