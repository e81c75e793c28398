"""Takes Delve's call on Windows, where Python has no Unix sockets and Delve no named pipes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
HOST = "127.0.0.1"


class Loopback:
    """A port that is open only until Delve has called. Any user may reach it, so each caller is checked."""

    address = ""

    def __init__(self) -> None:
        self._calls = asyncio.Queue[Streams]()

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Loopback"]:
        server = await asyncio.start_server(lambda *streams: self._calls.put_nowait(streams), HOST, 0)
        self.address = f"{HOST}:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            server.close()
            while not self._calls.empty():
                self._calls.get_nowait()[1].close()

    async def call_from(self, pid: int) -> Streams:
        """Waits for the connection of a process or its descendant, and hangs up on every other."""
        while True:
            reader, writer = await self._calls.get()
            if owns(pid, writer.get_extra_info("peername"), writer.get_extra_info("sockname")):
                return reader, writer
            writer.close()


def owns(pid: int, near: tuple[str, int], far: tuple[str, int]) -> bool:
    """Says whether a connection is that process's own, or a descendant's, as behind a package manager's shim."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for process in (first := psutil.Process(pid), *first.children(recursive=True)):
            if any((it.laddr, it.raddr) == (near, far) for it in process.net_connections("tcp4")):
                return True
    return False
