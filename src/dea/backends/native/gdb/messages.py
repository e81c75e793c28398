"""Declares the messages that only GDB has. Both sides import it, so it keeps to Python 3.9."""

from __future__ import annotations

from typing import NamedTuple, Protocol, Union

from ....portable.values import Value
from ...messages import ReboundEvent
from ..messages import NativeOperations

REPLY_PREFIX, EVENT_PREFIX = "\ndea:", "dea!"
"""These mark dea's own JSON in GDB's console stream."""


class CapturedEvent(NamedTuple):
    """A breakpoint has captured values, and the program has gone on."""

    id: int
    thread: int
    values: dict[str, Value]


GdbEvent = Union[CapturedEvent, ReboundEvent]


class ConditionOperations(Protocol):
    """Prepares the functions that dea puts in conditions, each for one breakpoint's id."""

    def defer_condition(self, *, id: int, condition: str) -> None:
        """Has `$dea_holds(id)` test a condition."""

    def is_plain(self, *, condition: str, addresses: list[int]) -> bool:
        """Says whether GDB tests a condition rightly by itself at these addresses."""

    def arm_capture(self, *, id: int, expressions: list[str]) -> None:
        """Has `$dea_capture(id)` send the values of expressions."""

    def arm_within(self, *, id: int, thread: int, index: int, condition: str) -> list[int]:
        """Has `$dea_within(id)` test a condition in one frame. Returns where each line of its function starts."""


class ControlOperations(Protocol):
    """Does what running a program needs, and MI cannot."""

    def returned(self, *, thread: int) -> Value | None:
        """Previews the value that a step out has just returned."""

    def unsafe_return(self, *, thread: int, index: int) -> int | None:
        """Says where a frame returns to, if it returns a Rust struct. GDB 13 dies on an enum after a `finish`."""

    def execute(self, *, command: str, thread: int | None, index: int) -> str:
        """Runs a raw command. From here, one that wants further lines finds their end, and not the server's."""

    def signal_program(self, *, name: str) -> None:
        """Sends the program a signal. While GDB traces it, its pid cannot be reused."""

    def hold_open(self, *, path: str) -> None:
        """Opens a file for writing, and never closes it."""


class LookBackOperations(Protocol):
    """Serves `Debuggee.looking_back`."""

    def set_aside(self) -> None:
        """Disables every breakpoint, and keeps the handles of this stop."""

    def halt_replay(self) -> None:
        """Stops the replay at its next instruction. A signal would not, since the program itself does not run."""

    def put_back(self) -> None: ...


class GdbOperations(NativeOperations, ConditionOperations, ControlOperations, LookBackOperations, Protocol):
    """All that the `dea` command in GDB offers."""
