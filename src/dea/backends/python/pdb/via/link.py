"""Starts the relay through the user's command, and calls it over that command's stdin and stdout."""

import asyncio
import base64
import contextlib
import json
import signal
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, get_args

from dea.api import Command, DeaError, Exited, Launcher, Process, Target, programs_in
from dea.backends.client import Caller, JsonLines
from dea.backends.messages import Call, Reply
from dea.backends.python.pdb.inside.relay.messages import PREFIX, RelayEvent, RelayOperations

START_DEADLINE = 60
GRACE = 3
"""Seconds that the relay gets to clean up, where it is among the server's own descendants."""
_DEA = Path(__file__).parents[4]
_BOOTSTRAP = _DEA / "backends/python/pdb/inside/relay/bootstrap.py"
_NOT_RUN = (126, 127)

P = ParamSpec("P")


class Link(Caller[RelayOperations]):
    def __init__(self, process: Process) -> None:
        self.process = process
        self.lines: JsonLines[RelayEvent] = JsonLines(process, "The other side", get_args(RelayEvent), PREFIX)

    async def exchange(self, call: Call, deadline: float) -> Reply:
        return await self.lines.exchange(call, deadline)

    async def interrupt_code(self) -> None:
        """The relay runs none of the program's."""

    def tell(
        self, operation: Callable[Concatenate[RelayOperations, P], None], /, *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Makes a call that has no reply."""
        if not self.process.writer.is_closing():
            self.process.writer.write(json.dumps(Call(operation.__name__, kwargs)).encode() + b"\n")

    async def close(self) -> None:
        """The end of its input tells the relay to end everything there."""
        with contextlib.suppress(OSError, TimeoutError):
            self.process.writer.write_eof()
            async with asyncio.timeout(GRACE):
                await self.process.wait()
        self.process.writer.close()


class FarConnection(asyncio.Transport):
    """Implements `dea.api.Connection` for a process on the other side."""

    def __init__(self, link: Link, number: int, pid: int) -> None:
        super().__init__()
        self._link, self._number, self.pid = link, number, pid
        self.reader = asyncio.StreamReader(1 << 28)
        self.writer = asyncio.StreamWriter(self, asyncio.Protocol(), None, asyncio.get_running_loop())
        self._lost = asyncio.Event()

    def receive(self, data: str | None) -> None:
        if data is None:
            self.reader.feed_eof()
            self._lost.set()
        else:
            self.reader.feed_data(data.encode("latin-1"))

    def write(self, data: Any) -> None:
        self._link.tell(RelayOperations.write, connection=self._number, data=bytes(data).decode("latin-1"))

    def is_closing(self) -> bool:
        return True  # else its writer would complain, when it is collected, that nobody has closed it

    async def wait(self) -> Exited:
        await self._lost.wait()
        return Exited()

    def signal(self, number: int) -> None:
        self._link.tell(RelayOperations.signal, connection=self._number, name=signal.Signals(number).name)

    def close(self) -> None:
        self._link.tell(RelayOperations.write, connection=self._number, data=None)


async def connect(target: Target, launcher: Launcher) -> Link:
    """Tries the names that a Python may have there, and then the one that the command gives it."""
    named = (it.text for it in programs_in(target.command or "") if Path(it.text).name.startswith("python"))
    for python in dict.fromkeys(("python3", "python", *named)):
        command = Command([*target.via, python, "-I", "-S", "-q", "-i"], target.cwd)
        process = await launcher.start_debugger(command, grace=GRACE)
        try:
            async with asyncio.timeout(START_DEADLINE):
                if await _start_relay(process):
                    return Link(process)
                code = (await process.wait()).code
        except TimeoutError:
            message = f"{target.via[0]} did not start a Python within {START_DEADLINE} s: {_complaint(process)}"
            raise DeaError("timeout", message, "It must ask for no password") from None
        if (
            code not in _NOT_RUN
            and "not found" not in _complaint(process)
            and "No such file" not in _complaint(process)
        ):
            break
    hint = "It must pass stdin on, as docker exec does with -i, and reach a Python 3.9 or newer"
    raise DeaError("launch_failed", f"{target.via[0]} started no Python: {_complaint(process)}", hint)


async def _start_relay(process: Process) -> bool:
    process.writer.write(f"exec({_BOOTSTRAP.read_text('utf-8')!a})\n".encode())
    with contextlib.suppress(ConnectionError):
        while line := await process.reader.readline():
            if not line.startswith(PREFIX):
                continue
            match line.removeprefix(PREFIX).decode(errors="replace").strip():
                case "ready":
                    process.writer.write(_package())
                case "started":
                    return True
                case cause:
                    raise DeaError(
                        "unsupported", f"dea cannot work through via: {cause}", "Change via, or what it reaches"
                    )
    return False


def _complaint(process: Process) -> str:
    return " ".join(process.complaints().replace(">>>", "").split())[-300:] or "it printed nothing"


@cache
def _package() -> bytes:
    """The code that runs inside a program, as one line."""
    folders = ("portable", "backends/inside", "backends/python/inside", "backends/python/pdb/inside")
    around = ("backends", "backends/python", "backends/python/pdb")
    files = [it for folder in folders for it in (_DEA / folder).rglob("*.py")]
    files += [_DEA / folder / name for folder in around for name in ("__init__.py", "messages.py", "loader.py")]
    texts = {it.relative_to(_DEA).as_posix(): it.read_text("utf-8") for it in files if it.exists()}
    return base64.b64encode(zlib.compress(json.dumps(texts).encode())) + b"\n"
