"""Defines how a backend starts processes, so that each of them ends with its session."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

CHANNEL_VARIABLE = "DEA_CHANNEL"
"""The environment variable that gives a program the descriptor of its private channel.

On Windows it holds two handles, `READ,WRITE`.
"""
DETACH_GRACE = 5
"""The `grace` for a debugger that is attached to a program which dea did not start."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path | None = None
    env: Mapping[str, str] | None = None
    """The whole environment; None for the server's."""


@dataclass(frozen=True)
class Exited:
    """The program has ended. With neither field set, nobody knows how."""

    code: int | None = None
    signal: str | None = None


@dataclass(frozen=True)
class Completed:
    code: int | None
    output: str
    """Both of its streams."""


class Process(Protocol):
    """A running child. It and all its descendants end with the session."""

    pid: int
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def wait(self) -> Exited: ...

    def signal(self, number: int) -> None:
        """Signals it if it still lives. No other process that has taken its id can be hit.

        Windows has only SIGINT, which arrives as Ctrl-C.
        """

    def release(self) -> None:
        """Lets a program run that was started `held`."""

    def complaints(self) -> str:
        """The end of what it wrote to stderr."""


class Connection(Protocol):
    """A process that has connected to `Launcher.listen`. It is closed when the session ends."""

    pid: int
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def wait(self) -> Exited:
        """Returns once the connection has closed. Only its parent learns how a process ended."""

    def signal(self, number: int) -> None:
        """Signals the process, while the connection is open."""

    def close(self) -> None: ...


class RemoteCommand(Protocol):
    """A command that runs elsewhere."""

    async def wait(self) -> Exited:
        """Raises if the link to it drops."""

    async def end(self) -> None:
        """Ends all that it has started there."""


class Launcher(Protocol):
    """The only way in which a backend starts a process. Each call raises `launch_failed` if it cannot."""

    async def run(self, command: Command, timeout: float = 10) -> Completed:
        """Runs a short command to its end."""

    async def start_debugger(self, command: Command, *, grace: float = 0) -> Process:
        """Starts a process whose stdin and stdout are the `writer` and `reader`.

        If the server dies, it finds its stdin closed, and has `grace` seconds to detach and exit.
        """

    async def start_program(self, command: Command, *, channel: bool = False, held: bool = False) -> Process:
        """Starts a process on the session's console, where its input and output belong.

        With `channel`, `reader` and `writer` are a private line to it: see `CHANNEL_VARIABLE`.
        `held` is for Windows, in the place of `wrapper`: the program is suspended, for a debugger to attach.
        """

    def console_input(self) -> AsyncGenerator[bytes, None]:
        """Yields what is written to the program's stdin, for a program that is not on the session's console."""

    def wrapper(self, command: Command) -> Sequence[str]:
        """A command line that turns into `command` on the session's console, with one `exec`.

        It is for a debugger that has to be the program's parent, and works in the next one started. The
        arguments, folder and environment then pass through no shell and no debugger command. Windows has none.
        """

    async def listen(self, accept: Callable[[Connection], None]) -> str:
        """Returns the path of a Unix socket in a `private_folder` of its own, which the backend may use too.

        On Windows, it is the name of a pipe that only this user's processes can join on.
        """

    def private_folder(self) -> Path:
        """Makes an empty folder that only this user can open, and that goes with the session.

        On POSIX, its path needs no quoting.
        """
