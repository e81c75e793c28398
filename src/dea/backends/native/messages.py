"""Declares what the server asks of every native debugger. Both sides import it, so it keeps to Python 3.9."""

from __future__ import annotations

from typing import Literal, Protocol

from ...portable.values import Delta, Value, Variable
from ..inside.cpython import PythonFrame
from ..messages import Inspection, PlaceInfo, StopInfo

Framework = Literal["gtest", "catch2", "libtest"]
"""A test framework. The last is Rust's own."""


class ValueOperations(Inspection, Protocol):
    """Adds to `Inspection` the questions that evaluate an expression without showing it."""

    def track(self, *, thread: int, index: int, id: int, expression: str) -> Delta: ...

    def test(self, *, thread: int, index: int, condition: str) -> bool:
        """Tests a condition. A name that has no value yet is refused with `not_found`."""


class MachineOperations(Protocol):
    """Reads the program below its source. `at` is an expression for an address, and bytes travel as hex."""

    def registers(self, *, thread: int, index: int) -> dict[str, str]: ...

    def read_memory(self, *, thread: int, index: int, at: str, count: int) -> tuple[int, str]: ...

    def write_memory(self, *, thread: int, index: int, at: str, data: str) -> None: ...

    def disassemble(self, *, thread: int, index: int, at: str | None, count: int) -> list[tuple[str, PlaceInfo]]: ...

    def rust_result(self, *, thread: int) -> Value | None:
        """Previews the struct that a step out of a Rust function has just returned."""

    def restart_waits(self) -> None:
        """Makes the system calls go on that the stop has interrupted."""

    def module_paths(self) -> list[str]: ...

    def fault_address(self, *, thread: int) -> int | None:
        """Returns None for a signal that was sent, and for a fault of which the processor gives no address."""


class CrashOperations(Protocol):
    """Explains an abort."""

    def sanitizer_report(self, *, thread: int) -> str | None:
        """Sums up what AddressSanitizer has printed, which is far longer than a reply."""

    def abort_message(self) -> str | None:
        """Reads what glibc last printed before it aborted."""


class PythonOperations(Protocol):
    """Reads the Python that a program runs."""

    def python_frames(self, *, thread: int) -> list[PythonFrame]:
        """Lists none for a Python whose layout is not known."""

    def python_variables(self, *, address: int, is_module: bool, whole: bool) -> list[Variable]: ...


class TrapOperations(Protocol):
    """Sets the breakpoints on watches, throws and panics, which dea builds from traps so that debuggers agree."""

    def catch_panics(self, *, symbol: str) -> None:
        """Stops at every panic. Nothing can tell whether one will be caught, and at the exit its frames are gone."""

    def catch_failed_checks(self, *, framework: Framework, symbol: str, string_size: int) -> None:
        """Stops at each check that fails a test. `string_size` is that of `std::string`."""

    def running_test(self, *, thread: int) -> str | None:
        """Asks that framework for the name of its test, at a crash."""

    def add_throw(self, *, id: int, type: str | None, condition: str | None) -> None: ...

    def add_watch(
        self, *, id: int, thread: int, index: int, expression: str, condition: str | None, hardware: bool
    ) -> None: ...

    def remove_watch_or_throw(self, *, id: int) -> None: ...

    def reset_watches(self) -> None:
        """Reads the watched values again, so that a change made by an evaluation is not reported as the program's."""

    def trap_stops(self, *, thread: int, reverse: bool, only: int | None) -> list[StopInfo]:
        """Lists the stops that are due to them, or `only` to one watch, now that the program has stopped."""


class NativeOperations(ValueOperations, MachineOperations, CrashOperations, PythonOperations, TrapOperations, Protocol):
    """All that GDB and LLDB both offer."""
