"""What a debuggee tells its session, through `Host.emit`."""

from dataclasses import dataclass

from dea.api.breakpoints import Binding
from dea.api.stops import Stopped


@dataclass(frozen=True)
class Exited:
    """The program has ended. With neither field set, nobody knows how."""

    code: int | None = None
    signal: str | None = None


@dataclass(frozen=True)
class Crashed:
    """The debugger is gone, or can no longer be trusted. The session ends."""

    message: str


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


Event = Stopped | Exited | Crashed | Rebound | Forked | Notice
