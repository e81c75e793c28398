"""Reads the threads and frames of a CPython from its memory, with no debug information and none of its code.

It knows the 64-bit builds of 3.9 to 3.14 that have a GIL. The offsets are those of each version's headers, which do not
change between its releases. A native debugger reads a stopped program with it, and `pdb` a running one.
"""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Callable, NamedTuple

from ...portable.sources import file_on_disk, is_user_source

MAX_THREADS = 1000
MAX_FRAMES = 5000
MAX_TEXT = 1 << 20
_STANDARD = re.compile(r"/lib(64)?/python3\.\d+/")
_OWN = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
_PREVIOUS_THREAD, _NEXT_THREAD, _INTERPRETER = 0, 8, 16
_IS_ENTRY, _FIRST_OWNER_IN_C = 68, 3


class Offsets(NamedTuple):
    thread_id: int
    top_frame: tuple[int, ...]
    """The pointers that lead there from a thread's state."""
    caller: int
    code: int
    instruction: int
    owner: int
    globals: int
    variables: int
    first_line: int
    variable_names: int
    file: int
    """The code's name follows it."""
    line_table: int
    bytecode: int


OFFSETS = {
    9: Offsets(176, (24,), 24, 32, 104, 0, 48, 360, 40, 72, 104, 120, 0),
    10: Offsets(176, (24,), 24, 32, 96, 0, 48, 352, 40, 72, 104, 120, 0),
    11: Offsets(152, (56, 8), 48, 32, 56, 69, 8, 72, 72, 96, 112, 136, 184),
    12: Offsets(136, (56, 0), 8, 0, 56, 70, 24, 72, 68, 96, 112, 136, 192),
    13: Offsets(152, (72,), 8, 0, 56, 70, 24, 72, 68, 96, 112, 136, 200),
    14: Offsets(152, (72,), 8, 0, 56, 74, 24, 80, 68, 96, 112, 136, 208),
}
"""By minor version."""


class PythonFrame(NamedTuple):
    address: int
    file: str
    line: int
    function: str
    run: int
    """Frames that have the same number are run by one call of the interpreter's loop. The innermost has 0."""


class _Code(NamedTuple):
    file: str
    name: str
    first_line: int
    line_table: bytes


class CPython:
    """Any method raises what `read` raises, or `ValueError` for memory that does not hold what it should."""

    def __init__(self, read: Callable[[int, int], bytes], minor: int) -> None:
        self.read, self.minor, self.offsets = read, minor, OFFSETS[minor]
        self._codes: dict[int, _Code] = {}
        self._lines: dict[tuple[int, int], int] = {}

    def word(self, address: int, size: int = 8) -> int:
        return int.from_bytes(self.read(address, size), "little", signed=size < 8)

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self.read(address, 8 * count))

    def threads(self, known: int) -> list[int]:
        """Lists the states of all threads, the main one last, given one of them."""
        newer, older = (list(islice(self._linked(known, it), MAX_THREADS)) for it in (_PREVIOUS_THREAD, _NEXT_THREAD))
        return [*reversed(newer), known, *older]

    def is_newest_thread(self, state: int, interpreter: int) -> bool:
        return self.word(state + _INTERPRETER) == interpreter and not self.word(state + _PREVIOUS_THREAD)

    def pthread(self, state: int) -> int:
        return self.word(state + self.offsets.thread_id)

    def frames(self, state: int) -> Iterator[PythonFrame]:
        """Yields a thread's frames, innermost first."""
        at, frame, run = self.offsets, state, 0
        for offset in at.top_frame:
            frame = frame and self.word(frame + offset)
        for _ in range(MAX_FRAMES):
            if not frame:
                return
            data = self.read(frame, max(at.instruction + 8, at.owner + 1))
            if self.minor >= 12 and data[at.owner] >= _FIRST_OWNER_IN_C:
                run += 1
            else:
                yield PythonFrame(frame, *self._place(data), run)
                run += self.minor < 11 or (self.minor == 11 and data[_IS_ENTRY])
            (frame,) = struct.unpack_from("<Q", data, at.caller)

    def variables(self, frame: int) -> dict[str, int]:
        """Gives the address of the object in each of a function's variables that has one."""
        names = self.word((self.word(frame + self.offsets.code) & ~1) + self.offsets.variable_names)
        count = min(self.word(names + 16), MAX_FRAMES)
        pairs = zip(self.words(names + self.tuple_items, count), self.words(frame + self.offsets.variables, count))
        return {self.text(name): value & ~1 for name, value in pairs if value & ~1}  # 3.14 has a flag in that bit

    @property
    def tuple_items(self) -> int:
        return 32 if self.minor >= 14 else 24

    def text(self, address: int, most: int = MAX_TEXT) -> str:
        """Reads up to `most` characters of a `str`."""
        length, state = self.word(address + 16), self.word(address + 32, 4)
        width, is_compact, is_ascii = state >> 2 & 7, state & 32, state & 64
        if width not in (1, 2, 4):
            raise ValueError("it is no string")
        short, long = (40, 56) if self.minor >= 12 else (48, 72)
        start = address + (short if is_ascii else long) if is_compact else self.word(address + long)
        encoding = {1: "latin-1", 2: "utf-16-le", 4: "utf-32-le"}[width]
        return self.read(start, min(length, most) * width).decode(encoding, "surrogatepass")

    def data(self, address: int, most: int = MAX_TEXT) -> bytes:
        return self.read(address + 32, min(self.word(address + 16), most))

    def _linked(self, state: int, offset: int) -> Iterator[int]:
        while state := self.word(state + offset):
            yield state

    def _place(self, frame: bytes) -> tuple[str, int, str]:
        at = self.offsets
        address = struct.unpack_from("<Q", frame, at.code)[0] & ~1
        if address not in self._codes:
            file, name = map(self.text, self.words(address + at.file, 2))
            table = self.data(self.word(address + at.line_table))
            self._codes[address] = _Code(file, name, self.word(address + at.first_line, 4), table)
        code = self._codes[address]
        if self.minor >= 11:
            offset = struct.unpack_from("<Q", frame, at.instruction)[0] - address - at.bytecode
        else:
            offset = struct.unpack_from("<i", frame, at.instruction)[0] * (2 if self.minor == 10 else 1)
        if (address, offset) not in self._lines:
            find = _line_in_locations if self.minor >= 11 else _line_in_ranges if self.minor == 10 else _line_in_starts
            self._lines[address, offset] = code.first_line + find(code.line_table, offset)
        return code.file, self._lines[address, offset], code.name


def is_users_python(path: str) -> bool:
    """Tells by its path alone whether a file holds the user's Python. A template's lines are not those of its code."""
    folder, name = os.path.split(file_on_disk(path))
    suffix = os.path.splitext(name)[1]
    is_command = not suffix and os.path.basename(folder) == "bin"
    is_others = is_command or _STANDARD.search(path) or os.path.realpath(path).startswith(_OWN + os.sep)
    return not is_others and suffix in ("", ".py", ".pyw", ".ipynb") and is_user_source(path)


def _line_in_starts(table: bytes, offset: int) -> int:
    """Each of the three gives the lines from the code's first to that of an instruction. This is for `co_lnotab`."""
    line = 0
    for length, step in struct.iter_unpack("Bb", table):
        if (offset := offset - length) < 0:
            break
        line += step
    return line


def _line_in_ranges(table: bytes, offset: int) -> int:
    line = 0
    for length, step in struct.iter_unpack("Bb", table):
        line += step if step != -128 else 0
        if (offset := offset - length) < 0:
            break
    return line


def _line_in_locations(table: bytes, offset: int) -> int:
    line = 0
    for entry in re.findall(rb"[\x80-\xff][\0-\x7f]*", table):
        kind = entry[0] >> 3 & 15
        if kind in (13, 14):
            digits = re.match(rb"[\x40-\x7f]*.", entry[1:], re.DOTALL)
            number = sum((it & 63) << 6 * place for place, it in enumerate(digits[0] if digits else b""))
            line += -(number >> 1) if number & 1 else number >> 1
        elif 10 <= kind <= 12:
            line += kind - 10
        if (offset := offset - 2 * ((entry[0] & 7) + 1)) < 0:
            break
    return line
