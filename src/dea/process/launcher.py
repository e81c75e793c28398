"""Starts the processes of one session."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dea.api import CHANNEL_VARIABLE, Command, Completed, Connection, DeaError
from dea.process import listener
from dea.process.child import Child
from dea.process.console import Console, TextReader
from dea.process.spawning import CHUNK, script, spawn_spec
from dea.process.system import guardian, pipes


class SessionLauncher:
    """Implements `dea.api.Launcher`, and ends all that it started when it is closed."""

    def __init__(self, console: Console | None = None) -> None:
        self.console = console
        self._children: list[Child] = []
        self._spec_files: list[int] = []
        self._cleanup = contextlib.ExitStack()

    async def run(self, command: Command, timeout: float = 10) -> Completed:
        child = self._new_child()
        output: list[str] = []
        try:
            with open(os.devnull, "rb") as nothing:  # noqa: ASYNC230
                sink = _collect(child, output.append)
                await child.start(spawn_spec(command, (nothing.fileno(), sink, sink)))
            async with asyncio.timeout(timeout):
                exited = await child.wait()
        except TimeoutError:
            message = f"{command.argv[0]} did not finish within {timeout:g} s"
            raise DeaError("timeout", message, "Run it in a shell, to see what it waits for") from None
        finally:
            await child.end()
        return Completed(exited.code, "".join(output))

    async def start_debugger(self, command: Command, *, grace: float = 0) -> Child:
        child = self._new_child(grace)
        inherited = [*self._spec_files, *set(self._console_ends())] if self._spec_files else []
        channel = await child.open_channel()
        await child.start(spawn_spec(command, (*channel.far, _collect(child, child.complain)), inherited))
        return child

    async def start_program(self, command: Command, *, channel: bool = False, held: bool = False) -> Child:
        child = self._new_child()
        inherited: Sequence[int] = ()
        if channel:
            line = await child.open_channel()
            env = {
                **(os.environ if command.env is None else command.env),
                CHANNEL_VARIABLE: pipes.describe_channel(line),
            }
            command, inherited = replace(command, env=env), line.far
        await child.start(spawn_spec(command, self._console_ends(), inherited) | {"held": held})
        return child

    async def console_input(self) -> AsyncGenerator[bytes, None]:
        reader, pipe = asyncio.StreamReader(), os.fdopen(os.dup(self._console_ends()[0]), "rb", 0)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), pipe
        )
        with contextlib.closing(transport):
            while data := await reader.read(CHUNK):
                yield data

    def wrapper(self, command: Command) -> Sequence[str]:
        self._spec_files.append(guardian.write_spec(spawn_spec(command, self._console_ends())))
        return [*script("become.py"), str(self._spec_files[-1])]

    async def listen(self, accept: Callable[[Connection], None]) -> str:
        return await listener.listen(accept, self._cleanup)

    def private_folder(self) -> Path:
        return listener.private_folder(self._cleanup)

    async def end(self, child: Child) -> None:
        """Ends one child and its descendants."""
        if await child.end():
            self._children.remove(child)

    async def close(self) -> bool:
        """Ends every child. Returns False if some process may be left."""
        while self._spec_files:
            os.close(self._spec_files.pop())
        with self._cleanup:
            return all(await asyncio.gather(*(child.end() for child in self._children)))

    def _new_child(self, grace: float = 0) -> Child:
        self._children.append(Child(grace))
        return self._children[-1]

    def _console_ends(self) -> Sequence[int]:
        assert self.console, "only a session can start a program"
        return self.console.ends


def _collect(child: Child, receive: Callable[[str], None]) -> int:
    """Returns a descriptor for the child to write to, whose text goes to `receive`."""
    near, far = pipes.open_pipe(outward=False)
    child.output = TextReader(near, receive)
    child.cleanup.callback(child.output.close)
    child.cleanup.callback(os.close, far)
    return far
