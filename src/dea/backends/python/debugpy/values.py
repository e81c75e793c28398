"""Sends dea's code into the program through `evaluate` requests, and calls it in the same way."""

import base64
import json
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from dea.api import DeaError, Scope, Variable
from dea.backends.client import Caller
from dea.backends.messages import Call, Reply
from dea.backends.python.debugpy.messages import CALL_PREFIX, Operations
from dea.backends.python.gil import signalling
from dea.dap import Client, RefusedError, Values

_HOME = Path(__file__).parents[3]
_SENT = (
    "portable/*.py",
    "backends/messages.py",
    "backends/python/messages.py",
    "backends/python/inside/*.py",
    "backends/python/debugpy/messages.py",
    "backends/python/debugpy/inside/*.py",
)


class PythonValues(Values, Caller[Operations]):
    """Reads values with dea's code in the program, and carries the backend's other calls to that code too."""

    def __init__(self, client: Client, send_signal: Callable[[int], None]) -> None:
        super().__init__(client)
        self._send_signal = send_signal
        self.holding = False
        """Whether handles have been given out."""

    async def install(self) -> None:
        try:
            await self.client.request("evaluate", {"expression": _installer(), "context": "clipboard"})
        except RefusedError as refusal:
            message = f"dea's code did not load in the program: {refusal.reason[-200:]}"
            raise DeaError("launch_failed", message, "It needs Python 3.9 and debugpy 1.8, or newer") from None

    async def exchange(self, call: Call, deadline: float) -> Reply:
        with signalling(call, self._send_signal):
            reply = await self.client.request("evaluate", {"expression": CALL_PREFIX + json.dumps(call)}, deadline)
        return Reply(*json.loads(reply["result"]))

    async def interrupt_code(self) -> None:
        await self.ask(Operations.interrupt)

    async def variables(self, frame: int, scope: Scope) -> Sequence[Variable]:
        self.holding = True
        return await self.ask(Operations.variables, frame=frame, scope=scope)

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return await self.ask(Operations.children, handle=handle, start=start, count=count)

    async def evaluate(self, frame: int, expression: str, *, whole: bool, timeout: float) -> Variable:
        self.holding |= not whole
        return await self.run_code(timeout, Operations.evaluate, frame=frame, expression=expression, whole=whole)

    async def assign(self, frame: int, path: str, expression: str, *, timeout: float) -> Variable:
        return await self.run_code(timeout, Operations.assign, frame=frame, path=path, expression=expression)


@cache
def _installer() -> str:
    """Gives an expression that runs `inside/bootstrap.py` on the sources of all that the program needs."""
    files = [file for pattern in _SENT for file in _HOME.glob(pattern)]
    sources = {
        ".".join(("_dea_dap", *it.relative_to(_HOME).with_suffix("").parts)): it.read_text("utf-8") for it in files
    }
    script = f"exec({sources['_dea_dap.backends.python.debugpy.inside.bootstrap']!r}, {{'sources': {sources!r}}})"
    packed = base64.b64encode(zlib.compress(script.encode(), 1))
    return (
        f"__import__('builtins').exec(__import__('zlib').decompress(__import__('base64').b64decode({packed!r})), {{}})"
    )
