"""Declares the operations and events of the relay. `backends.messages` says how they are used.

Bytes travel as text in Latin-1.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol, Union

from ...messages import SampleInfo

PREFIX = b"dea:"
"""Starts each of its lines, since a login script may print too."""
PATIENCE = 60
"""Seconds without a word from the server, after which the link counts as dropped."""


class FilePart(NamedTuple):
    """Bytes that have changed in a file of the recording."""

    name: str
    size: int | None
    """That of the whole file; None if it has been deleted."""
    offset: int = 0
    packed: str = ""
    """With zlib, and then in Base64."""


class RelayOperations(Protocol):
    def folders(self) -> tuple[str, str]:
        """Gives the one for PYTHONPATH, and an empty one for a recording."""

    def run(self, *, command: str, env: dict[str, str | None]) -> int:
        """Starts the command with these changes to the environment, and returns its id. None removes a variable."""

    def feed(self, *, data: str | None) -> None:
        """Writes to its stdin. None closes that."""

    def write(self, *, connection: int, data: str | None) -> None:
        """The same for a connection."""

    def signal(self, *, connection: int, name: str) -> None: ...

    def digests(self, *, pid: int, folders: list[str]) -> dict[str, str]:
        """Lists the Python files in these folders. A relative one starts where that process is."""

    def sample(self, *, pid: int, minor: int, agent: int, seconds: float) -> list[SampleInfo] | None: ...

    def recorded(self) -> list[FilePart]:
        """Gives a batch of what has changed in the recording since it was last asked for; nothing, after the last."""

    def ping(self) -> None: ...


class PrintedEvent(NamedTuple):
    stream: Literal["stdout", "stderr"]
    text: str


class ConnectedEvent(NamedTuple):
    connection: int
    pid: int


class ReceivedEvent(NamedTuple):
    connection: int
    data: str | None
    """None when it has closed."""


class EndedEvent(NamedTuple):
    """The command has."""

    code: int | None
    signal: str | None


RelayEvent = Union[PrintedEvent, ConnectedEvent, ReceivedEvent, EndedEvent]
