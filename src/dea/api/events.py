"""Defines the events that a debuggee reports to its session, and the host that it reports them through."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dea.api.breakpoints import Binding, Location
from dea.api.debuggee import Debuggee
from dea.api.errors import DeaError
from dea.api.launcher import Exited, Launcher
from dea.api.stops import Place, Stopped
from dea.portable.values import Value, Variable


@dataclass(frozen=True)
class Crashed:
    """The debugger is gone, or can no longer be trusted. The session ends."""

    message: str


@dataclass(frozen=True)
class Lost:
    """The program runs on, but out of the debugger's reach, as after an `exec`. `Exited` still follows."""

    error: DeaError
    """The answer to every call that needs the debugger."""

    @classmethod
    def because(cls, cause: str) -> "Lost":
        hint = "Debug what it runs in a session of its own; session_wait waits for its exit"
        return cls(DeaError("unsupported", f"The program is no longer debugged: {cause}", hint))


@dataclass(frozen=True)
class Rebound:
    """A breakpoint was bound, moved or unbound after it was added."""

    id: int
    binding: Binding


@dataclass(frozen=True)
class Forked:
    """The program started a child that may run the user's code, and that nothing debugs."""


@dataclass(frozen=True)
class Notice:
    """Something that would mislead if it went unsaid. It joins the next reply's `warn`."""

    message: str


@dataclass(frozen=True)
class Printed:
    """Output that did not pass through the session's console: a build's, or one that the debugger relays."""

    stream: Literal["stdout", "stderr"]
    text: str


@dataclass(frozen=True)
class Resumed:
    """A raw command, or the debugger by itself, has set the stopped program running. `Stopped` or `Exited` follows."""


@dataclass(frozen=True)
class Spawned:
    """A child process is held, waiting to be debugged with the session's breakpoints."""

    pid: int | None
    start: Callable[["Host"], Awaitable[Debuggee]]
    """Takes the place of `Backend.start`. If the process has ended meanwhile, it raises `DeaError.exited()`."""
    loaded: float | None = None
    """The `time.time()` at which it began to load the user's code, if not just now. A fork has its parent's."""


@dataclass(frozen=True)
class Covered:
    """A process of a command runs the user's code, and is `Spawned` only if it turns out to need a debugger."""

    wake: Callable[[], Awaitable[None]] | None = None
    """Has all such processes `Spawned`. It is called when a breakpoint is added, and before a pause."""


@dataclass(frozen=True)
class Skipped:
    """A command has run a program of the user's that cannot be debugged. That is told if nothing else was."""

    why: str


@dataclass(frozen=True)
class Mirrored:
    """The run is recorded elsewhere, and `Host.recording` holds a copy."""

    update: Callable[[], Awaitable[None]]
    """Brings that up to date. It is called before each question."""


@dataclass(frozen=True)
class Captured:
    """A breakpoint with a `capture` was hit, and the program has gone on."""

    id: int
    thread: int
    values: Sequence[Variable]
    """For a function, its arguments come first."""
    call: int | None = None
    """For a function: a number for this call, which `Returned` gives again."""
    depth: int | None = None
    """For a function: how many captured calls this one is inside."""
    caller: Place | None = None
    """For a function: the nearest line of the user's code that has led to this call."""


@dataclass(frozen=True)
class Returned:
    """A captured call has ended."""

    call: int
    value: Value | None = None
    exception: str | None = None


Event = (
    Stopped
    | Exited
    | Crashed
    | Lost
    | Rebound
    | Forked
    | Notice
    | Printed
    | Resumed
    | Spawned
    | Covered
    | Skipped
    | Mirrored
    | Captured
    | Returned
)


@dataclass(frozen=True)
class Host:
    """What a session lends its backend: a way to start processes, and a way to report."""

    launcher: Launcher
    emit: Callable[[Event], None]
    locations: Callable[[], Sequence[Location]] = tuple
    """Gives those of the session's breakpoints, by which a backend can tell that a process needs no debugger."""
    recording: Path | None = None
    """For `Feature.RECORDING`, and like that not for plugins: the folder to record in, which outlasts the program."""
