"""Keeps a project's sessions between commands, until it is stopped or has long been idle."""

import asyncio
import contextlib
import marshal
import os
import signal
import sys
from typing import Any

from dea.api import Connection
from dea.sessions.states import State
from dea.settings import settings
from dea.shell import messages
from dea.shell.address import Address
from dea.shell.calls import Command, Request, open_workspace
from dea.shell.client import INTERRUPTED, installation
from dea.tools.log import log_if_asked

DIED = "The last server was killed, with its sessions. If a sandbox did that, join commands with &&"
OUTDATED = "The server has another dea version or other settings, and live sessions: `dea stop --all` replaces it"


class Server:
    def __init__(self, root: str, address: Address) -> None:
        self._workspace, self._address = open_workspace(root), address
        self._farewell = address.path.with_suffix(".ended")
        """Where a server says why it has ended, for the next one to pass on."""
        self._commands: set[asyncio.Task[None]] = set()
        self._ending = asyncio.Event()
        self._idle: asyncio.TimerHandle | None = None
        self._used = False
        self._notices: list[str] = []

    async def run(self) -> None:
        with contextlib.suppress(OSError):
            self._notices.append(self._farewell.read_text())
            self._farewell.unlink()
        if sys.platform != "win32":
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._end, "was told to end")
        with contextlib.ExitStack() as cleanup:
            await self._address.listen(self._accept, cleanup)
            self._wait_idly()
            await self._ending.wait()
            await self._workspace.close()
            if self._commands:  # with their programs gone, each has its answer
                await asyncio.wait(self._commands, timeout=5)

    def _accept(self, line: Connection) -> None:
        if self._idle:
            self._idle.cancel()
        self._commands.add(task := asyncio.create_task(self._serve(line)))
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._commands.discard(task)
        self._used = self._used or any(self._workspace.sessions) or self._workspace.holds_more
        if self._commands:
            return
        if self._used:
            self._wait_idly()
        else:  # it has only given help or errors, or there was nothing to stop
            self._end()

    def _wait_idly(self) -> None:
        seconds = settings().max_idle
        self._idle = asyncio.get_running_loop().call_later(seconds, self._end, f"was idle for {seconds} s")

    def _end(self, why: str | None = None) -> None:
        """Takes the address away at once, so that the next command starts another server."""
        if self._ending.is_set():
            return
        self._ending.set()
        with contextlib.suppress(OSError):
            if self._address.is_ours():
                if why and any(self._workspace.sessions):
                    self._farewell.write_text(f"The last server {why}, and ended its sessions")
                self._address.withdraw()

    async def _serve(self, line: Connection) -> None:
        with contextlib.closing(line):
            kind, data = await _receive(line)
            if kind == messages.CALL and not self._ending.is_set():
                await self._answer(line, Request.read(data))
        await line.wait()  # until the last of the answer has gone out

    async def _answer(self, line: Connection, request: Request) -> None:
        given: asyncio.Future[str | bool] = asyncio.Future()

        def send(kind: str, value: object = None) -> None:
            line.writer.write(messages.pack(kind, value))

        async def read_input(wait: bool) -> str | bool:
            send(messages.INPUT, wait)
            return await given

        async def cancel_when_told() -> None:
            while (message := await _receive(line))[0] == messages.INPUT:
                given.set_result(message[1])
            answering.cancel()

        command = Command(request, self._workspace, lambda text: send(messages.PRINT, text), read_input)
        if not self._takes(command):
            return
        send(messages.BEGUN)
        answering, listening = asyncio.create_task(command.answer()), asyncio.create_task(cancel_when_told())
        await asyncio.wait([answering])
        listening.cancel()
        send(messages.EXIT, INTERRUPTED if answering.cancelled() else answering.result())

    def _takes(self, command: Command) -> bool:
        """A server of another installation makes way for a new session, unless that would end a live one."""
        if command.starts_session and command.request.installation != installation():
            if all(it.state is State.EXITED for it in self._workspace.sessions) and len(self._commands) == 1:
                self._end("had another dea version or other settings")
                return False
            command.notices.append(OUTDATED)
        if command.stops_all:
            self._end()
        command.notices += [*self._notices, *[DIED] * command.request.died]
        self._notices = []
        return True


async def _receive(line: Connection) -> tuple[str | None, Any]:
    """The kind is None once the client has gone."""
    try:
        size = int.from_bytes(await line.reader.readexactly(messages.HEADER))
        kind, value = marshal.loads(await line.reader.readexactly(size))
    except (EOFError, ConnectionError):
        return None, None
    return kind, value


def main(root: str) -> None:
    address = Address()
    settings()
    log_if_asked()
    os.chdir(root)
    asyncio.run(Server(root, address).run())
