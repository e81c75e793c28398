"""Speaks GDB's machine interface, MI. dea reads the stream itself, and matches each reply by its token."""

import asyncio
import contextlib
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pygdbmi.gdbmiparser import parse_response

from dea.api import DEADLINE, DeaError, Process, Requests
from dea.backends.native.gdb.messages import EVENT_PREFIX, REPLY_PREFIX

log = logging.getLogger(__name__)

MiRecord = dict[str, Any]

_REPLY_START = "~" + json.dumps(REPLY_PREFIX + "[").removesuffix('"')
_STRING = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"')
_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | {ord("\\"): "\\\\", ord('"'): '\\"'}


class MiError(Exception):
    """GDB's answer to a command that it would not carry out."""


@dataclass(frozen=True)
class MiResult:
    failed: bool
    fields: MiRecord
    console: str
    """What the command printed."""


def quote(text: str) -> str:
    """Quotes any text as one argument, so that a line break in it cannot begin another command."""
    return f'"{text.translate(_ESCAPES)}"'


class MiClient:
    """Sends MI commands to GDB, and passes on what GDB says unasked."""

    def __init__(
        self, process: Process, notify: Callable[[str, MiRecord], None], lost: Callable[[str], DeaError]
    ) -> None:
        """`notify` gets each asynchronous record, the text streams (`console`, `target`, `log`) and `dea`'s events.

        `lost` gets the cause when GDB has gone, and returns the error for all commands from then on.
        """
        self._process = process
        self._notify = notify
        self._lost = lost
        self._requests: Requests[MiResult] = Requests("GDB")
        self._console: list[str] = []
        self._running: int | None = None
        """The token of the last command that set the program running."""
        self._reading = asyncio.create_task(self._read())

    async def command(self, text: str, deadline: float = DEADLINE) -> MiResult:
        def send(token: int) -> None:
            log.debug("gdb <- %d%s", token, text)
            self._process.writer.write(f"{token}{text}\n".encode(errors="surrogateescape"))

        result = await self._requests.ask(send, deadline)
        if result.failed:
            raise MiError(result.fields.get("msg", "GDB refused").strip())
        return result

    async def console(self, text: str, deadline: float = DEADLINE) -> str:
        return (await self.command(f"-interpreter-exec console {quote(text)}", deadline)).console

    def close(self, error: DeaError) -> None:
        self._requests.close(error)
        self._reading.cancel()

    async def _read(self) -> None:
        try:
            with contextlib.suppress(ConnectionError):
                while (line := await self._process.reader.readline()).endswith(b"\n"):
                    self._receive(line.decode(errors="surrogateescape").rstrip("\r\n"))
            cause = f"GDB ended unexpectedly. {self._process.complaints()[-300:]}".strip()
        except (ValueError, LookupError, TypeError):
            log.exception("unreadable output from GDB")
            cause = "GDB sent something that is not MI"
        self._requests.close(self._lost(cause))

    def _receive(self, line: str) -> None:
        log.debug("gdb -> %.2000s", line)
        # dea's own lines are JSON, which is ASCII, so MI's quoting of it is JSON's own. pygdbmi is slow on long ones.
        if line.startswith(f'~"{EVENT_PREFIX}'):
            self._notify("dea", json.loads(json.loads(line[1:]).removeprefix(EVENT_PREFIX)))
            return
        if line.startswith(_REPLY_START):
            self._console.append(json.loads(line[1:]))
            return
        if not re.match(r"\d*[\^*=~@&]", line):
            return
        bare = _STRING.sub("", line)
        if bare.count("[") != bare.count("]"):  # pygdbmi would look for the missing bracket for ever
            raise ValueError(line)
        record = parse_response(line)
        kind, payload = record["type"], record["payload"]
        if kind == "result" and record["token"] is not None and record["token"] == self._running:
            self._notify("aborted", payload or {})  # a second answer: the program did not run after all
        elif kind == "result":
            if record["message"] == "running":
                self._running = record["token"]
                self._notify("running", {})  # GDB's own notice may come after the caller has gone on
            console, self._console = "".join(self._console), []
            self._requests.answer(record["token"], MiResult(record["message"] == "error", payload or {}, console))
        elif kind == "notify":
            self._notify(record["message"], payload or {})
        elif kind in ("console", "target", "log"):
            if kind != "log":
                self._console.append(payload)
            self._notify(kind, {"text": payload})
