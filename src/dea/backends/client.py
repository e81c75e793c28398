"""Calls dea's code inside a debugger or a program, and decodes what comes back. `messages` says how to use it."""

import asyncio
import contextlib
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable
from functools import cache
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter

from dea.api import DEADLINE, Connection, DeaError, Process, Requests
from dea.backends.messages import Call, Reply

log = logging.getLogger(__name__)

CANCEL_TIME = 1.5
"""Seconds for which later calls wait for cancelled code to end."""

Ops = TypeVar("Ops")
Event = TypeVar("Event")
P = ParamSpec("P")
R = TypeVar("R")


class Caller(ABC, Generic[Ops]):
    """Calls the operations that the protocol `Ops` declares. A subclass supplies the transport."""

    unwind_time: float = 4
    """Seconds that the program's code gets to end, once it has been interrupted."""
    _cancelling: asyncio.Task[None] | None = None

    @abstractmethod
    async def exchange(self, call: Call, deadline: float) -> Reply:
        """Sends a call, and waits for its reply. Either end interrupts the program's code at `call.timeout`."""

    @abstractmethod
    async def interrupt_code(self) -> None:
        """Interrupts the program's code as its timeout would. It is repeated until `run_code`'s call has ended."""

    async def ask(self, operation: Callable[Concatenate[Ops, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Calls an operation that runs none of the program's code."""
        return await self.ask_within(DEADLINE, operation, *args, **kwargs)

    async def ask_within(
        self, deadline: float, operation: Callable[Concatenate[Ops, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Does the same with another deadline."""
        await self.settled()
        return self.received(_result(operation, await self.exchange(Call(operation.__name__, kwargs), deadline)))

    async def run_code(
        self, timeout: float, operation: Callable[Concatenate[Ops, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Calls an operation that runs the program's code, which is interrupted after `timeout` seconds.

        Cancelling it interrupts that code too.
        """
        await self.settled()
        call = Call(operation.__name__, kwargs, timeout)
        running = asyncio.create_task(self.exchange(call, timeout + self.unwind_time))
        try:
            return self.received(_result(operation, await asyncio.shield(running)))
        except asyncio.CancelledError:
            self._cancelling = asyncio.create_task(self._cancel(running))
            raise

    def received(self, message: R) -> R:
        """Lets a subclass change each result before it is used."""
        return message

    async def settled(self) -> None:
        """Waits until the code of a cancelled call has been interrupted. Every call does this first."""
        if self._cancelling and self._cancelling is not asyncio.current_task():
            await asyncio.wait([self._cancelling])

    async def _cancel(self, running: asyncio.Task[Reply]) -> None:
        with contextlib.suppress(DeaError, TimeoutError):
            async with asyncio.timeout(CANCEL_TIME):
                while not running.done():
                    await self.interrupt_code()
                    await asyncio.wait([running], timeout=CANCEL_TIME / 3)
        running.cancel()
        self._cancelling = None


class UnreadableMessageError(Exception):
    """A line from the other end is no message."""


class JsonLines(Generic[Event]):
    """A connection to a process that has an `inside.channel.Channel` at the other end."""

    def __init__(
        self, process: Process | Connection, peer: str, events: Iterable[type[Event]], prefix: bytes = b""
    ) -> None:
        """`peer` names the process in errors. Lines that lack the `prefix` are skipped."""
        self._process = process
        self._prefix = prefix
        types: list[type] = [Reply, *events]
        self._types = {kind.__name__: kind for kind in types}
        self._requests: Requests[Reply] = Requests(peer)

    async def exchange(self, call: Call, deadline: float) -> Reply:
        """Sends a call, and waits for its reply. That arrives only while `events` is being read."""

        def send(number: int) -> None:
            line = json.dumps(call._replace(number=number)).encode()
            log.debug("%d <- %.2000s", self._process.pid, line)
            self._process.writer.write(line + b"\n")

        return await self._requests.ask(send, deadline)

    async def events(self) -> AsyncIterator[Event]:
        """Yields each event until the process closes its end. Raises `UnreadableMessageError`."""
        try:
            with contextlib.suppress(ConnectionError):
                while (line := await self._process.reader.readline()).endswith(b"\n"):
                    if not line.startswith(self._prefix):
                        continue
                    log.debug("%d -> %.2000s", self._process.pid, line)
                    name, fields = json.loads(line.removeprefix(self._prefix).decode())
                    message = decoder(self._types[name])(fields)
                    if isinstance(message, Reply):
                        self._requests.answer(message.number, message)
                    else:
                        yield message
        except (ValueError, LookupError, TypeError) as error:
            raise UnreadableMessageError from error

    def close(self, error: DeaError) -> None:
        """Fails every call, waiting or still to come."""
        self._requests.close(error)


def _result(operation: Callable[..., R], reply: Reply) -> R:
    if reply.error:
        raise DeaError(*reply.error)
    result: R = _result_decoder(operation)(reply.result)
    return result


@cache
def _result_decoder(operation: Callable[..., object]) -> Callable[[object], Any]:
    return decoder(get_type_hints(operation)["return"])


@cache
def decoder(kind: Any) -> Callable[[object], Any]:
    """Makes the function that rebuilds a value of this type from JSON. Its errors quote none of the data."""
    return TypeAdapter(kind, config={"hide_input_in_errors": True}).validator.validate_python
