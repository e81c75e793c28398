"""Reads memory and machine code, and declares the primitives that a debugger gives for that and for traps."""

from __future__ import annotations

import re
import sys
from abc import abstractmethod
from collections.abc import Iterable
from functools import partial
from itertools import islice

from ....portable.values import Value
from ...inside.cpython import OFFSETS
from ...messages import PlaceInfo, RefusalError
from ..messages import MachineOperations
from .inspector import Inspector
from .raw import Type, UnreadableError
from .reader import ValueReader
from .returns import returned
from .spelling import preview
from .views import PAGE

MAX_MESSAGE = 400


class MachineInspector(Inspector, MachineOperations):
    """Adds memory, instructions and traps to `Inspector`."""

    _expected: tuple[int, tuple[int, int], Type] | None = None
    _python_version: int | None = None

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def address_of(self, name: str) -> int | None:
        """Finds a function or a global variable, with or without debug information."""

    @abstractmethod
    def call(self, thread: int, function: str, *arguments: int) -> int:
        """Runs a function of the program that takes words and returns one."""

    @abstractmethod
    def instructions(self, address: int, count: int) -> list[tuple[int, str]]: ...

    @abstractmethod
    def set_trap(self, key: str, where: int | str) -> None:
        """Sets a trap, which is a breakpoint of dea's own, at an address or on a function that may load later."""

    @abstractmethod
    def set_watch_trap(self, key: str, pieces: list[tuple[int, int]]) -> None:
        """Sets a trap for changes to memory, given as addresses and sizes."""

    @abstractmethod
    def set_buffer_trap(self, key: str, functions: Iterable[str], watched: range) -> None:
        """Sets a trap for the calls whose second and third arguments are a buffer that overlaps `watched`."""

    @abstractmethod
    def remove_trap(self, key: str) -> None:
        """Removes a trap, if there is one."""

    @abstractmethod
    def traps_hit(self) -> set[str]:
        """Returns the keys of the traps that were hit since this was last asked."""

    @abstractmethod
    def register_bytes(self, thread: int, name: str) -> bytes:
        """Reads the low word of a register."""

    def threads_at_trap(self, key: str, thread: int) -> list[int]:
        """Lists those that have hit a trap, where a debugger makes one stop of several. `thread` is that stop's."""
        return [thread]

    def expect_return(self, thread: int, index: int, type: Type) -> None:
        """Notes that a frame of Rust is being stepped out of, and what it returns."""
        for caller in islice(self.frame_addresses(thread), index + 1, index + 2):
            self._expected = (thread, caller, type)

    def rust_result(self, thread: int) -> Value | None:
        """Previews what that frame has returned, if the thread has just come back from it."""
        expected, self._expected = self._expected, None
        if not expected or expected[:2] != (thread, next(self.frame_addresses(thread))) or sys.platform == "win32":
            return None
        reader = ValueReader(self, rust=True)
        try:
            return preview(reader.view(returned(reader, expected[2], partial(self.register_bytes, thread))))
        except UnreadableError:  # another processor
            return None

    def python_version(self) -> int | None:
        if not self._python_version and self.word_size() == 8 and self.address_of("PyCMethod_New"):  # new in 3.9
            exact = self.address_of("Py_Version")
            minor = self.read(exact + 2, 1)[0] if exact else 10 if self.address_of("Py_IsNone") else 9
            has_gil = not self.address_of("_Py_DecRefShared")
            self._python_version = minor if minor in OFFSETS and has_gil else None
        return self._python_version

    def user_frame(self, thread: int) -> tuple[int, PlaceInfo] | None:
        """Finds the nearest frame of the user's code, as its index and its place."""
        frames = enumerate(self.frames(thread=thread, start=0, count=64))
        return next(((index, frame.place) for index, frame in frames if frame.user), None)

    def arguments(self, thread: int) -> list[int]:
        """Reads the first three arguments of a function that has just been entered."""
        registers = self.registers(thread=thread, index=0)
        return [int(registers[name], 16) for name in ("rdi", "rsi", "rdx", "x0", "x1", "x2") if name in registers]

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 8), "little")

    def text_at(self, address: int) -> str:
        data = self.read(address, PAGE - address % PAGE)
        if b"\0" not in data:
            data += self.read(address + len(data), PAGE)
        return data.partition(b"\0")[0][:MAX_MESSAGE].decode(errors="replace")

    def read_memory(self, thread: int, index: int, at: str, count: int) -> tuple[int, str]:
        address, data = self._locate(thread, index, at), bytearray()
        try:
            while len(data) < count:
                here = address + len(data)
                data += self.read(here, min(count - len(data), PAGE - here % PAGE))
        except UnreadableError:
            if not data:
                raise _unmapped(address) from None
        return address, data.hex()

    def write_memory(self, thread: int, index: int, at: str, data: str) -> None:
        address, new = self._locate(thread, index, at), bytes.fromhex(data)
        try:
            self.read(address, len(new))  # so that none of it is written, if not all can be
            self.write(address, new)
        except UnreadableError:
            raise _unmapped(address) from None

    def disassemble(self, thread: int, index: int, at: str | None, count: int) -> list[tuple[str, PlaceInfo]]:
        address = (
            self._locate(thread, index, at)
            if at
            else self.frames(thread=thread, start=index, count=1)[0].place.address or 0
        )
        try:
            self.read(address, 1)
        except UnreadableError:
            raise _unmapped(address) from None
        return [(" ".join(text.split()), self.place_at(where)) for where, text in self.instructions(address, count)]

    def _locate(self, thread: int, index: int, at: str) -> int:
        """Turns an expression into an address: the value of a pointer or an integer, else the place where it lies."""
        if number := re.fullmatch(r"\*?(0x[0-9a-fA-F]{1,16})", at):
            return int(number[1], 16)
        try:
            raw = self.find(thread, index, at).raw
        except UnreadableError:
            if address := self.address_of(at):
                return address
            raise
        if raw and raw.type.kind in ("pointer", "signed", "unsigned"):
            return raw.integer() % (1 << 64)
        if address := (raw and raw.address()) or self.address_of(at):
            return address
        raise RefusalError("bad_argument", f"{at} gives no address", "Use a pointer, &name or a number")


def _unmapped(address: int) -> RefusalError:
    return RefusalError("not_found", f"Cannot access memory at {address:#x}", "Use an address of this run")
