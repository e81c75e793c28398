"""Runs a program backwards with GDB's `record`, which logs each instruction."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from dea.api import DeaError, Event, Notice, Option, Stopped
from dea.backends.native.gdb.mi import MiClient, MiError

RECORD_OPTION = Option("Record from main on, for reverse and trace_why. It is slow")
LIMIT = 2_000_000
"""Instructions kept. Older ones are dropped."""
RETURN_DEADLINE = 300
"""For replaying all of them."""

# GDB cannot record AVX or XSAVE. With these, glibc picks other string functions, and binds no symbol lazily.
_TUNABLES = "glibc.cpu.hwcaps=-AVX2,-AVX,-AVX512F,-AVX512VL,-AVX512BW,-AVX_Fast_Unaligned_Load,-XSAVEC,-XSAVE"
_OBSTACLE = re.compile(r"Process record[^\n]*? (?:does not|doesn't) support ([^\n]*?)\.?\n|failed to record")

Obstacle = Literal["none", "ahead", "here"]
"""Where the program stands to something that cannot be recorded, at which the log ends."""


class Mark(NamedTuple):
    position: str
    """As `record goto` takes it."""
    obstacle: Obstacle


def with_loggable_libc(env: Mapping[str, str]) -> dict[str, str]:
    tunables = ":".join(filter(None, (env.get("GLIBC_TUNABLES"), _TUNABLES)))
    return {**env, "LD_BIND_NOW": "1", "GLIBC_TUNABLES": tunables}


class ExecutionLog:
    """Starts and drops GDB's log of instructions, and explains the stops at its ends."""

    def __init__(self, mi: MiClient, emit: Callable[[Event], None]) -> None:
        self._mi = mi
        self._emit = emit
        self._obstacle: Obstacle = "none"
        self.absence = "Nothing is being recorded"
        """What to say when the program cannot run backwards."""

    async def begin(self) -> None:
        try:
            await self._mi.command("-gdb-set can-use-hw-watchpoints 0")  # a replay trips no debug register
            await self._mi.command(f"-gdb-set record full insn-number-max {LIMIT}")
            await self._mi.command("-gdb-set record full stop-at-limit off")
            await self._mi.console("record full")
        except MiError as error:
            self.absence = f"GDB cannot record this program: {error}"
            self._emit(Notice(self.absence))

    async def before_move(self, *, reverse: bool) -> None:
        """Drops the log before a move forwards past what GDB cannot record."""
        if self._obstacle == "here" and not reverse:
            await self._mi.console("record stop")
            self.absence = "The recording was dropped, to go on past what could not be recorded"
        if self._obstacle == "here":
            self._obstacle = "ahead" if reverse else "none"

    async def mark(self) -> Mark:
        """Notes where the program is in the log."""
        return Mark(await self._position(), self._obstacle)

    async def return_to(self, mark: Mark) -> None:
        """Replays as far as a mark, past every breakpoint."""
        if await self._position() != mark.position:
            await self._mi.console(f"record goto {mark.position}", RETURN_DEADLINE)
        self._obstacle = mark.obstacle

    async def _position(self) -> str:
        listing = await self._mi.console("info record")
        if "record-full" not in listing:
            raise DeaError("unsupported", self.absence, "A breakpoint at watch:NAME stops at the next write")
        replayed = re.search(r"Current instruction number is (\d+)", listing)
        return replayed[1] if replayed else "end"

    def at_edge(self, *, reverse: bool) -> str:
        """Notes that a replay has run out, and returns what to say of that."""
        if reverse or self._obstacle == "none":
            return f"This is the {'start' if reverse else 'end'} of the recording"
        self._obstacle = "here"
        return "This is the end of the recording; going on drops it"

    def explain(self, stop: Stopped, log: str) -> Stopped:
        """Rewrites a stop at what cannot be recorded, which GDB reports as a signal that has no name."""
        if obstacle := _OBSTACLE.search(log):
            cause = f"GDB cannot record {obstacle[1] or 'the next instruction'}"
        elif "inferior program stopped" in log:
            cause = "The program is about to exit"
        else:
            return stop
        self._obstacle = "here"
        message = f"{cause}. The recording ends here: reverse still works, and going on drops it"
        return Stopped(reason="pause", thread=stop.thread, thread_count=stop.thread_count, message=message)
