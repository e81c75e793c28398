"""Carries the inspector protocol: from the agent's relay, or from the port of `--inspect`."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from dea.api import DEADLINE, Connection, DeaError
from dea_node.inspector import Json

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection


class Channel(Protocol):
    def send(self, text: str) -> None: ...

    def messages(self) -> AsyncIterator[str | bytes]:
        """Yields each one until the channel closes."""

    async def close(self) -> None: ...


class Relay:
    """A line of JSON a message, over the session's listener."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def facts(self) -> Json:
        """Reads what the process says of itself, before anything else."""
        if not (line := await self.connection.reader.readline()).endswith(b"\n"):
            raise DeaError.exited()
        return dict(json.loads(line))

    def send(self, text: str) -> None:
        if not self.connection.writer.is_closing():
            self.connection.writer.write(text.encode() + b"\n")

    async def messages(self) -> AsyncIterator[bytes]:
        with contextlib.suppress(ConnectionError):
            while (line := await self.connection.reader.readline()).endswith(b"\n"):
                yield line

    async def close(self) -> None:
        self.connection.close()


class WebSocket:
    """The inspector's own server."""

    def __init__(self, socket: "ClientConnection") -> None:
        self._socket = socket
        self._unsent: asyncio.Queue[str] = asyncio.Queue()
        self._sending = asyncio.create_task(self._send_all())

    @classmethod
    async def open(cls, host: str, port: int) -> "WebSocket":
        from websockets import WebSocketException  # slow to import, and a launch does not need it
        from websockets.asyncio.client import connect

        try:
            async with asyncio.timeout(DEADLINE):
                # Node refuses a request that names it by anything but `localhost` or an address.
                url = f"ws://localhost{await _path_at(host, port)}"
                return cls(await connect(url, host=host, port=port, proxy=None, max_size=None, ping_interval=None))
        except (OSError, ValueError, LookupError, TypeError, EOFError, WebSocketException) as error:
            cause = getattr(error, "strerror", None) or "it does not answer as one"
            message = f"No Node inspector was reached at {host}:{port}: {cause}"
            raise DeaError("launch_failed", message, "Start the program with node --inspect") from None

    def send(self, text: str) -> None:
        if not self._sending.cancelling():
            self._unsent.put_nowait(text)

    async def messages(self) -> AsyncIterator[str | bytes]:
        from websockets import ConnectionClosed

        with contextlib.suppress(ConnectionClosed):
            async for message in self._socket:
                yield message

    async def close(self) -> None:
        await self._unsent.join()
        self._sending.cancel()
        self._socket.transport.close()

    async def _send_all(self) -> None:
        from websockets import ConnectionClosed

        while True:
            with contextlib.suppress(ConnectionClosed):
                await self._socket.send(await self._unsent.get())
            self._unsent.task_done()


async def _path_at(host: str, port: int) -> str:
    """Asks the inspector for the secret path of its WebSocket."""
    reader, writer = await asyncio.open_connection(host, port)
    try:
        writer.write(b"GET /json/list HTTP/1.1\r\nHost: localhost\r\n\r\n")
        head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").lower()
        body = await reader.readexactly(int(head.partition("content-length:")[2].partition("\r")[0]))
    except asyncio.LimitOverrunError as error:
        raise ValueError from error
    finally:
        writer.close()
    return str(urlsplit(json.loads(body)[0]["webSocketDebuggerUrl"]).path)
