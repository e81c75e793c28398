"""Talks to the helper, the Java program in `helper/` that debugs one JVM. Each message is a line of JSON."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from typing import Any

from dea.api import DEADLINE, DeaError, Process, Requests

Json = dict[str, Any]


class Client:
    def __init__(self, process: Process, on_event: Callable[[Json], None], on_end: Callable[[str], None]) -> None:
        """`on_end` is called with the cause, if the helper ends before it is closed."""
        self._process = process
        self._requests = Requests[Any]("The Java helper")
        self._reading = asyncio.create_task(self._read(on_event, on_end))

    async def ask(self, request: str, *, timeout: float = DEADLINE, **arguments: Any) -> Any:
        return await self._requests.ask(lambda id: self.tell(request, id=id, **arguments), timeout)

    def tell(self, request: str, *, id: int = 0, **arguments: Any) -> None:
        """Sends a request whose answer nobody waits for."""
        if not self._process.writer.is_closing():
            message = json.dumps({"request": request, "id": id, **arguments}, separators=(",", ":"))
            self._process.writer.write(message.encode() + b"\n")

    def close(self) -> None:
        self._requests.close(DeaError.exited())
        self._reading.cancel()

    async def _read(self, on_event: Callable[[Json], None], on_end: Callable[[str], None]) -> None:
        with contextlib.suppress(ConnectionError, ValueError):
            while (line := await self._process.reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if "event" in message:
                    on_event(message)
                else:
                    answer = DeaError(**message["error"]) if "error" in message else message.get("result")
                    self._requests.answer(message["id"], answer)
        cause = ": ".join(["The Java helper has ended", *self._process.complaints().splitlines()[:1]])
        self._requests.close(DeaError("backend_crashed", cause, "Use session_restart"))
        on_end(cause)
