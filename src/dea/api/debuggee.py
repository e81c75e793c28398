"""Defines the calls that dea makes on one program under one debugger."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal

from dea.api.breakpoints import Binding, Breakpoint
from dea.api.errors import DeaError
from dea.api.machine import Instruction, Module
from dea.api.reloads import Reloaded
from dea.api.requests import DEADLINE
from dea.api.stops import Frame, Move, Sample, Thread
from dea.api.tasks import Awaiters, Waits
from dea.portable.summaries import Summary, literal
from dea.portable.values import Delta, Growth, Observation, Variable

Scope = Literal["locals", "args", "globals"]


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
        """Previews, made without running the program's code. The locals start with the arguments."""

    @abstractmethod
    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]: ...

    @abstractmethod
    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        """With `whole`, the text is the whole value, up to `WHOLE_WIDTH`; else a preview.

        If its task is cancelled, it interrupts the program's code as it would at the timeout. So does `assign`.
        """

    async def only_reads(self, frame: Frame, expression: str) -> bool:
        """Says whether evaluating it can change nothing. dea then saves the two snapshots for its delta."""
        return False

    async def holds(self, frame: Frame, condition: str) -> bool:
        """Tests a condition. Raises `eval_failed` if it fails; or `not_found`, if a name is known to be unbound."""
        value = (await self.evaluate(frame, condition, whole=False, timeout=DEADLINE)).value
        if value.error is not None:
            raise DeaError("eval_failed", value.error, "state_inspect lists this frame's names")
        return bool(literal(value.text))

    async def check_read(self, expression: str) -> None:  # noqa: B027
        """Raises if a condition, a capture, a watch or an `until` would assign. dea asks before it takes one."""

    async def close(self) -> None:  # noqa: B027
        """Lets go of the program. The launcher then ends every process that it started.

        One that dea did not start is detached from, with no breakpoint left in it.
        """

    async def kill(self) -> None:
        """For `Feature.ATTACH` and `Feature.CONNECT`: ends a program that dea did not start. `close` follows."""
        raise NotImplementedError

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

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        """For `Feature.TRACK`: how the value differs from when it was last asked for under this id.

        `Snapshots` does all but the copying.
        """
        raise NotImplementedError

    async def summarise(self, handle: int) -> Summary:
        """For `Feature.STATS`: of the parts that `children` would give, or of the first of very many."""
        raise NotImplementedError

    async def sample(self, seconds: float) -> Sequence[Sample] | None:
        """For `Feature.SAMPLE`: watches the running program for that long. With None, dea does it by pausing."""
        raise NotImplementedError

    async def heap(self) -> Sequence[Growth]:
        """For `Feature.HEAP`: the types that have grown since this was last asked, most first."""
        raise NotImplementedError

    async def proceed(self) -> None:
        """For `Feature.PROCEED`: goes on with the move that a pause interrupted."""
        raise NotImplementedError

    def looking_back(self, watch: Breakpoint) -> AbstractAsyncContextManager[None]:
        """Optional with `Feature.REVERSE`: sets a watch for the while, and no other breakpoint has any effect.

        dea then only moves backwards. A stop with a `message`, and no change or signal, says why it can go no further.
        On leaving, the program is put back as it was, with its pending signal and its variables' handles.
        """
        hint = "Set a breakpoint at watch:NAME, and run_continue(reverse=true)"
        raise DeaError("unsupported", "This backend cannot list the last writes", hint)

    async def reload(self, file: str | None, lines: Mapping[int, int]) -> Reloaded:
        """For `Feature.RELOAD`: applies the edits to a file, or to every source. It may come while the program runs.

        `lines` says by id where the line breakpoints in those files are now. They move as the code changes, and keep
        their hit counts. It raises `build_failed`, or `unsupported` with the edit named, and then changes nothing.
        """
        raise NotImplementedError

    async def check_reload(self, file: str | None) -> None:  # noqa: B027
        """For `Feature.RELOAD`: raises as `reload` would. Of several processes, each is asked before any reloads."""

    async def waits(self) -> Waits:
        """For `Feature.TASKS`. From then on, a task's id may stand for a thread in `frames`, and so in a `Frame`."""
        raise NotImplementedError

    async def awaiters(self, thread: int) -> Awaiters:
        """For `Feature.TASKS` or `AWAITERS`: of the task that has this id, or that runs in this thread."""
        raise NotImplementedError

    async def registers(self, frame: Frame) -> Mapping[str, str]:
        """For `Feature.REGISTERS`: the general ones."""
        raise NotImplementedError

    async def read_memory(self, frame: Frame, at: str, count: int) -> tuple[int, bytes]:
        """For `Feature.MEMORY`: the address that an expression gives, and as many bytes there as can be read."""
        raise NotImplementedError

    async def write_memory(self, frame: Frame, at: str, data: bytes) -> None:
        """For `Feature.MEMORY`."""
        raise NotImplementedError

    async def disassemble(self, frame: Frame, at: str | None, count: int) -> Sequence[Instruction]:
        """For `Feature.DISASSEMBLY`: from an address or a function; by default, from where the frame is."""
        raise NotImplementedError

    async def modules(self) -> Sequence[Module]:
        """For `Feature.MODULES`. It may be asked while the program runs."""
        raise NotImplementedError

    async def sources(self) -> Sequence[str]:
        """For `Feature.SOURCES`: the files that the loaded code was built from."""
        raise NotImplementedError

    async def builds(self) -> Mapping[str, Collection[str]]:
        """The loaded binaries, each with the sources it was built from, so that dea can tell a stale build."""
        return {}

    async def command(self, command: str, arguments: Mapping[str, Any] | None, frame: Frame | None) -> str:
        """For `Feature.RAW_COMMAND`: the debugger's own command, and what it prints.

        `frame` is None while the program runs. If the command resumes it, emit `Resumed` before returning.
        """
        raise NotImplementedError
