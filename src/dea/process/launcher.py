"""The processes of one session."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from dea.api import CHANNEL_VARIABLE, Command, Completed, DeaError
from dea.process.child import Child
from dea.process.console import Console, Outlet
from dea.process.orders import order, script
from dea.process.system import describe_channel, open_pipe, write_order


class SessionLauncher:
    """Implements `dea.api.Launcher`, and ends all that it started when it is closed."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console
        self._children: list[Child] = []
        self._orders: list[int] = []

    async def run(self, command: Command, timeout: float = 10) -> Completed:
        child = self._adopt()
        output: list[str] = []
        try:
            with open(os.devnull, "rb") as nothing:  # noqa: ASYNC230
                sink = _collect(child, output.append)
                await child.start(order(command, (nothing.fileno(), sink, sink)))
            exited = await asyncio.wait_for(child.wait(), timeout)
        except TimeoutError:
            message = f"{command.argv[0]} did not finish within {timeout:g} s"
            raise DeaError("timeout", message, "Run it in a shell, to see what it waits for") from None
        finally:
            await child.end()
        return Completed(exited.code, "".join(output))

    async def start_debugger(self, command: Command, *, grace: float = 0) -> Child:
        child = self._adopt(grace)
        inherited = [*self._orders, *set(self._console_ends())] if self._orders else []
        channel = await child.open_channel()
        await child.start(order(command, (*channel.far, _collect(child, child.complain)), inherited))
        return child

    async def start_program(self, command: Command, *, channel: bool = False, held: bool = False) -> Child:
        child = self._adopt()
        inherited: Sequence[int] = ()
        if channel:
            line = await child.open_channel()
            env = {**(os.environ if command.env is None else command.env), CHANNEL_VARIABLE: describe_channel(line)}
            command, inherited = replace(command, env=env), line.far
        await child.start(order(command, self._console_ends(), inherited) | {"held": held})
        return child

    def wrapper(self, command: Command) -> Sequence[str]:
        self._orders.append(write_order(order(command, self._console_ends())))
        return [*script("become.py"), str(self._orders[-1])]

    async def close(self) -> bool:
        """False if some process could not be ended."""
        while self._orders:
            os.close(self._orders.pop())
        return all(await asyncio.gather(*(child.end() for child in self._children)))

    def _adopt(self, grace: float = 0) -> Child:
        self._children.append(Child(grace))
        return self._children[-1]

    def _console_ends(self) -> Sequence[int]:
        assert self._console, "only a session can start a program"
        return self._console.ends


def _collect(child: Child, receive: Callable[[str], None]) -> int:
    """A descriptor for the child to write to, whose text goes to `receive`."""
    near, far = open_pipe(outward=False)
    child.cleanup.callback(Outlet(near, receive).close)
    child.cleanup.callback(os.close, far)
    return far
