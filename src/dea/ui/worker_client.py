"""Calls the UI drivers in a worker process, where they may block without holding up the server."""

import asyncio
import contextlib
import os
import pickle
import secrets
import sys
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from dea.api import Command, DeaError, Process, Requests
from dea.process.launcher import SessionLauncher
from dea.ui.drivers import errors
from dea.ui.drivers.messages import HEADER, frame

DEADLINE = 30
GRACE = 2
"""Seconds that the worker gets to release keys and put settings back."""
DESKTOP_VARIABLES = (
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
    "AT_SPI_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
)
SIGNATURE = secrets.randbelow(2**31 - 1) + 1
"""Goes with all input that this server sends, so that the input watcher can tell it from anyone else's."""

P = ParamSpec("P")
R = TypeVar("R")
DriverMethod = Callable[Concatenate[Any, P], R]
"""A method of a driver's class, such as `Screen.windows`. The worker supplies the instance."""


class WorkerClient:
    """Starts the worker when it is first needed, and again after it has been lost."""

    def __init__(self, env: Mapping[str, str], pid: int = 0) -> None:
        # The desktop is the program's, but its Python settings would break the worker.
        ours = {name: value for name, value in os.environ.items() if name not in DESKTOP_VARIABLES}
        theirs = {name: env[name] for name in DESKTOP_VARIABLES if name in env}
        argv = [sys.executable, "-P", "-m", "dea.ui.drivers.worker", str(pid), str(SIGNATURE)]
        self._command = Command(argv, env=ours | theirs)
        self._launcher = SessionLauncher()
        self._worker: asyncio.Task[tuple[Process, Requests[Any]]] | None = None
        self._listener: asyncio.Task[None] | None = None
        self._closed = False

    async def call(self, method: DriverMethod[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Runs a driver's method in the worker. If the answer is lost, the error is `outcome_unknown`."""
        if self._closed:
            raise DeaError.exited()
        self._worker = self._worker or asyncio.create_task(self._start())
        worker, requests = await asyncio.shield(self._worker)

        def send(number: int) -> None:
            worker.writer.write(frame((number, method.__qualname__, args, kwargs)))

        try:
            failure, result = await requests.ask(send, DEADLINE)
        except DeaError as error:
            if error.code == "timeout":
                worker.writer.close()
                self._worker = None
            raise errors.unknown_outcome(error.message) from None
        if failure:
            raise DeaError(*failure)
        return cast(R, result)

    async def aclose(self) -> None:
        self._closed = True
        if self._worker:
            with contextlib.suppress(DeaError, TimeoutError):
                worker, _ = await self._worker
                worker.writer.close()
                async with asyncio.timeout(GRACE):
                    await worker.wait()
        await self._launcher.close()

    async def _start(self) -> tuple[Process, Requests[Any]]:
        worker = await self._launcher.start_debugger(self._command, grace=GRACE)
        requests: Requests[Any] = Requests("The UI driver")
        self._listener = asyncio.create_task(self._listen(worker, requests))
        return worker, requests

    async def _listen(self, worker: Process, requests: Requests[Any]) -> None:
        started = self._worker
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (size,) = HEADER.unpack(await worker.reader.readexactly(HEADER.size))
                number, *answer = pickle.loads(await worker.reader.readexactly(size))
                requests.answer(number, answer)
        if self._worker is started:
            self._worker = None
        cause = worker.complaints().rpartition("\n")[2]
        requests.close(DeaError("backend_crashed", f"The UI driver ended. {cause}".strip(), "Try again"))
