"""The little that dea reads of 64-bit ELF files by itself, because debuggers do not all tell it."""

import contextlib
import mmap
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ELF64 = b"\x7fELF\x02\x01"
_ET_CORE, _PT_LOAD, _PT_NOTE = 4, 1, 4
_NT_BUILD_ID, _NT_SIGINFO, _NT_FILE = 3, 0x53494749, 0x46494C45
_DAMAGE = (OSError, ValueError, IndexError, OverflowError, struct.error)


@dataclass(frozen=True)
class Binary:
    """What is not known of a file reads as the case that needs no warning."""

    debug_info: bool = True
    optimised: bool = False
    panic: str | None = None
    """In a Rust program, the symbol that every panic passes through."""
    main: str = "main"
    """Where the user's code begins."""
    throws: bool = True
    build_id: bytes | None = None


@dataclass(frozen=True)
class Core:
    program: Path | None
    signal: int
    fault_address: int | None
    headers: list[bytes]
    """The first page of each program and library that was mapped, which holds its build id."""
    truncated: bool


def read_binary(path: Path | None) -> Binary:
    with contextlib.suppress(*_DAMAGE), _mapped(path) as data:
        sections = dict(_sections(data))
        strings, imports = (sections.get(name, (0, 0)) for name in (b".debug_str", b".dynstr"))
        build_id = next((body for name, kind, body in _notes(data) if (name, kind) == (b"GNU", _NT_BUILD_ID)), None)
        digits = (build_id or b"").hex()
        compilers = re.compile(rb"GNU C[^\0]*").findall(data, *strings)  # GCC records its flags
        symbols = sections.get(b".strtab", (0, 0))
        panic = re.compile(rb"\0((?:_R\w+rustc10)?rust_panic)\0").search(data, *symbols)
        return Binary(
            debug_info=not sections.keys().isdisjoint((b".debug_info", b".zdebug_info"))
            or os.path.exists(f"/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug")
            or (b".gnu_debuglink" in sections and os.path.exists(f"{path}.debug")),
            optimised=bool(compilers) and all(re.search(rb" -O(?:[123sz ]|fast)", it) for it in compilers),
            panic=panic[1].decode() if panic else None,
            main=_crate_main(data, symbols) if panic else "main",
            throws=data.find(b"++.so", *imports) >= 0 or b".gcc_except_table" in sections,
            build_id=build_id,
        )
    return Binary()


def read_core(path: Path) -> Core | None:
    """None if it is not a core in this format."""
    with contextlib.suppress(*_DAMAGE), _mapped(path) as data:
        if struct.unpack_from("<H", data, 16)[0] != _ET_CORE:
            return None
        notes = {kind: body for name, kind, body in reversed(list(_notes(data))) if name == b"CORE"}
        signal, _, code, _, address = struct.unpack_from("<iiiiQ", notes.get(_NT_SIGINFO, bytes(24)))
        program = None
        if files := notes.get(_NT_FILE):  # a count, a page size, three words for each file, and their names
            program = Path(os.fsdecode(files[16 + 24 * struct.unpack_from("<Q", files)[0] :].partition(b"\0")[0]))
        loads = list(_segments(data, _PT_LOAD))
        headers = [
            data[start : start + 4096] for start, end in loads if end > start and data[start : start + 6] == ELF64
        ]
        return Core(program, signal, address if code > 0 else None, headers, any(end > len(data) for _, end in loads))
    return None


def _crate_main(data: mmap.mmap, symbols: tuple[int, int]) -> str:
    """In either of Rust's manglings, a name is its length and its letters."""
    for found in re.compile(rb"\0(?:_ZN|_RNvCs[0-9A-Za-z]*_)(\d+)(\w+?)4main(?:17h|\0)").finditer(data, *symbols):
        if int(found[1]) == len(found[2]):
            return f"{found[2].decode()}::main"
    return "main"


@contextlib.contextmanager
def _mapped(path: Path | None) -> Iterator[mmap.mmap]:
    if not (path and path.is_file()):
        raise ValueError(path)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:6] != ELF64:
            raise ValueError(path)
        yield data


def _segments(data: mmap.mmap, wanted: int) -> Iterator[tuple[int, int]]:
    (table,), (stride, count) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<HH", data, 54)
    for index in range(count):
        kind, _, start, _, _, size = struct.unpack_from("<IIQQQQ", data, table + index * stride)
        if kind == wanted:
            yield start, start + size


def _sections(data: mmap.mmap) -> Iterator[tuple[bytes, tuple[int, int]]]:
    (table,), (stride, count, names) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HHH", data, 58)
    headers = [struct.unpack_from("<IIQQQQ", data, table + index * stride) for index in range(count)]
    for name, _, _, _, start, size in headers:
        at = headers[names][4] + name
        yield data[at : data.find(b"\0", at)], (start, start + size)


def _notes(data: mmap.mmap) -> Iterator[tuple[bytes, int, bytes]]:
    for at, end in _segments(data, _PT_NOTE):
        while at + 12 <= min(end, len(data)):
            name_size, size, kind = struct.unpack_from("<III", data, at)
            body = at + 12 + (name_size + 3) // 4 * 4
            yield data[at + 12 : at + 12 + name_size].rstrip(b"\0"), kind, data[body : body + size]
            at = body + (size + 3) // 4 * 4
