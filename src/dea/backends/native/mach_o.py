"""Reads the programs of macOS. Their debug information lies in a `.dSYM` beside them, or in their object files."""

import contextlib
import mmap
import os
import platform
import re
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dea.api import is_user_source

THIN = b"\xcf\xfa\xed\xfe"
_UNIVERSAL = {b"\xca\xfe\xba\xbe": ">I4xI8x", b"\xca\xfe\xba\xbf": ">I4xQ16x"}
"""By its magic number, how a universal file gives each slice's processor and offset."""
_OLDEST_JAVA = 45
"""A Java class has the same magic number, and its version in the place of the count of slices."""
_PROCESSORS = {"x86_64": 0x1000007, "arm64": 0x100000C}
_LC_SYMTAB, _LC_LOAD_DYLIB, _LC_SEGMENT_64, _LC_UUID = 0x2, 0xC, 0x19, 0x1B
_N_OSO = 0x66
_COMPILE_UNIT, _APPLE_OPTIMIZED, _IMPLICIT_CONST = 0x11, 0x3FE1, 0x21
MAX_OBJECTS = 50
"""How many object files are read to tell whether a program is optimised."""


def is_mach_o(head: bytes) -> bool:
    return head[:4] == THIN or (head[:4] in _UNIVERSAL and 0 < int.from_bytes(head[4:8]) < _OLDEST_JAVA)


class MachO:
    """One program, library or object file; of a universal one, the slice for this machine. Damage raises."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._start = data, _slice(data)
        self.uuid: bytes | None = None
        self.libraries: list[bytes] = []
        self.sections: dict[str, range] = {}
        self._symbols = self._names = range(0)
        magic, count = struct.unpack_from("<4s12xI", data, self._start)
        if magic != THIN:
            raise ValueError("not a 64-bit Mach-O file")
        at = self._start + 32
        for _ in range(count):
            command, size = struct.unpack_from("<II", data, at)
            if size < 8:
                raise ValueError("a load command has no size")
            self._read_command(command, at)
            at += size

    @cached_property
    def names(self) -> bytes:
        """The names of its symbols, as C spells them, each between null bytes."""
        return (b"\0" + self._data[self._names.start : self._names.stop]).replace(b"\0_", b"\0")

    def objects(self) -> list[str]:
        """Lists the files with debug information that it was linked from. A member of an archive gives the archive."""
        symbols = struct.iter_unpack("<IB11x", self._data[self._symbols.start : self._symbols.stop])
        starts = (self._names.start + name for name, kind in symbols if kind == _N_OSO)
        paths = (os.fsdecode(self._data[it : self._data.find(b"\0", it)]) for it in starts)
        return list(dict.fromkeys(re.sub(r"\([^/]*\)$", "", it) for it in paths))

    def optimised_units(self) -> list[bool]:
        """Says of each kind of compilation unit whether Clang has marked it as optimised."""
        section = self.sections.get("__debug_abbrev", range(0))
        numbers, found = _numbers(self._data[section.start : section.stop]), []
        for _ in filter(None, numbers):  # an abbreviation's code; a table ends with 0
            tag, _, attributes = next(numbers), next(numbers), set()
            while (pair := (next(numbers), next(numbers))) != (0, 0):
                attributes.add(pair[0])
                if pair[1] == _IMPLICIT_CONST:
                    next(numbers)
            found += [_APPLE_OPTIMIZED in attributes] * (tag == _COMPILE_UNIT)
        return found

    def _read_command(self, command: int, at: int) -> None:
        if command == _LC_UUID:
            self.uuid = self._data[at + 8 : at + 24]
        elif command == _LC_LOAD_DYLIB:
            size, name = struct.unpack_from("<II", self._data, at + 4)
            self.libraries.append(self._data[at + name : at + size].rstrip(b"\0"))
        elif command == _LC_SYMTAB:
            symbols, count, names, size = struct.unpack_from("<4I", self._data, at + 8)
            self._symbols, self._names = self._span(symbols, 16 * count), self._span(names, size)
        elif command == _LC_SEGMENT_64:
            for index in range(struct.unpack_from("<I", self._data, at + 64)[0]):
                name, size, offset = struct.unpack_from("<16s24xQI", self._data, at + 72 + 80 * index)
                self.sections[name.rstrip(b"\0").decode()] = self._span(offset, size)

    def _span(self, offset: int, size: int) -> range:
        return range(self._start + offset, self._start + offset + size)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[MachO]:
    if not path.is_file():
        raise FileNotFoundError(path)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield MachO(data)


def debug_units(path: Path, program: MachO) -> list[bool] | None:
    """Says of the user's compilation units whether each is optimised. None if there is no debug information."""
    if program.sections.keys() & {"__debug_info", "__zdebug_info"}:
        return program.optimised_units()
    real = path.resolve()
    for owner in (path, real, *(it for it in real.parents if it.suffix in (".app", ".framework"))):
        for file in Path(f"{owner}.dSYM/Contents/Resources/DWARF").glob("*"):
            with contextlib.suppress(Exception), opened(file) as symbols:
                if symbols.uuid == program.uuid and "__debug_info" in symbols.sections:
                    return symbols.optimised_units()
    objects, units = list(filter(is_user_source, program.objects())), []
    for name in objects[:MAX_OBJECTS]:
        with contextlib.suppress(Exception), opened(Path(name)) as built:  # an archive is not read
            units += built.optimised_units()
    return units if objects else None


def _slice(data: mmap.mmap) -> int:
    if not (layout := _UNIVERSAL.get(data[:4])) or not is_mach_o(data[:8]):
        return 0
    offsets = dict(struct.iter_unpack(layout, data[8 : 8 + int.from_bytes(data[4:8]) * struct.calcsize(layout)]))
    return int(offsets.get(_PROCESSORS.get(platform.machine()), min(offsets.values())))


def _numbers(data: bytes) -> Iterator[int]:
    """Reads unsigned LEB128."""
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield number
            number = shift = 0
