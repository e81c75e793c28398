"""The session protocol: what a backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from types import MappingProxyType
from typing import Literal

import pluggy

from dea.api.breakpoints import Binding, Breakpoint
from dea.api.host import Host, Launcher
from dea.api.stops import Frame, Move, Thread
from dea.api.targets import Option, Target
from dea.api.values import Observation, Variable

hookimpl = pluggy.HookimplMarker("dea")
hookspec = pluggy.HookspecMarker("dea")

Scope = Literal["locals", "args", "globals"]


class Feature(StrEnum):
    """What a debugger does by itself. dea emulates or refuses the rest."""

    MODULE = "module"
    RUNTIME = "runtime"
    TTY = "tty"
    CONDITIONS = "conditions"
    HIT_COUNTS = "hit_counts"
    FUNCTION_BREAKPOINTS = "function_breakpoints"
    ADDRESS_BREAKPOINTS = "address_breakpoints"
    THROW = "throw"
    THROW_ESCAPING = "throw_escaping"
    INSTRUCTION_STEPS = "instruction_steps"
    ASSIGN = "assign"
    DELTAS = "deltas"
    """It takes and compares snapshots where the values live: `Debuggee.observe`."""
    ACTIVATIONS = "activations"
    """`Frame.activation` is never reused, so deltas carry across a continue."""
    PROCEED = "proceed"
    """A step survives a pause: `Debuggee.proceed`."""


@dataclass(frozen=True)
class Availability:
    available: bool
    version: str | None = None
    cause: str | None = None
    fix: str | None = None


class Debuggee(ABC):
    """One program under one debugger.

    Every call answers or raises `DeaError` within a deadline of the backend's own. `pause`, `close` and
    the breakpoint calls may come while the program runs; the others come only while it is stopped.
    """

    pid: int | None = None

    @abstractmethod
    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        """Raises if it can never bind, or if its condition cannot be parsed."""

    @abstractmethod
    async def remove_breakpoint(self, id: int) -> None: ...

    @abstractmethod
    async def resume(self, move: Move) -> None:
        """Returns once the program runs; `Stopped` or `Exited` follows. The first call starts it."""

    @abstractmethod
    async def pause(self) -> None:
        """Asks for a stop. dea copes if another comes first, and this one late or never."""

    @abstractmethod
    async def threads(self) -> Sequence[Thread]: ...

    @abstractmethod
    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        """Fewer than `count` means that the stack ends there."""

    @abstractmethod
    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        """Previews, made without running the program's code. The locals include the arguments."""

    @abstractmethod
    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]: ...

    @abstractmethod
    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        """With `whole`, the text is the whole value, up to `WHOLE_WIDTH`; else a preview."""

    async def close(self) -> None:  # noqa: B027
        """Lets go of the program. The launcher then ends every process that it started."""

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        """For `Feature.ASSIGN`. Answers with the new value."""
        raise NotImplementedError

    async def hit_counts(self) -> Mapping[int, int]:
        """For `Feature.HIT_COUNTS`: hits by breakpoint id. It is also asked after the exit."""
        raise NotImplementedError

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        """For `Feature.DELTAS`: snapshots the locals, and compares them with snapshot `base`.

        Earlier snapshots that are not in `keep` can go. `Snapshots` does all but the copying.
        """
        raise NotImplementedError

    async def proceed(self) -> None:
        """For `Feature.PROCEED`: goes on with the move that a pause interrupted."""
        raise NotImplementedError


class Backend(ABC):
    """A kind of debugger. Making one must cost nothing: all are made whenever one is needed."""

    name: str
    features: Collection[Feature] = ()
    options: Mapping[str, Option] = MappingProxyType({})

    @abstractmethod
    async def check(self, launcher: Launcher) -> Availability: ...

    @abstractmethod
    def suits(self, target: Target) -> int:
        """0 if it cannot debug the target. Otherwise the highest that is available gets it."""

    @abstractmethod
    async def start(self, target: Target, host: Host) -> Debuggee:
        """Loads the program, and holds it before any of its code runs."""


@hookspec
def dea_backends() -> Iterable[Backend]:
    """The one hook. A module in the entry point group `dea` implements it, marked with `hookimpl`."""
    raise NotImplementedError
