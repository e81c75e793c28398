"""Reads facts from executables and core files that debuggers do not all tell. ELF and Mach-O are understood.

pyelftools reads only the parts that are asked for. LIEF knows more formats, but loads a whole core into memory.
"""

import contextlib
import mmap
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dea.backends.native import mach_o

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

ELF64 = b"\x7fELF\x02\x01"
_PANIC = re.compile(rb"\0((?:_R\w+rustc10)?rust_panic)\0")
_WAITS = re.compile(
    rb"\0(epoll_p?wait2?|sigtimedwait|sigwaitinfo|sem(timed)?op|setsockopt|uv_run|event_base_\w+|ev_run)[\0@]"
)


@dataclass(frozen=True)
class Binary:
    """Describes an executable or a library. The defaults, for a file that cannot be read, call for no warning."""

    debug_info: bool = True
    missing: str = "build it with -g for lines and variables"
    """What to do if it has no debug information."""
    optimised: bool = False
    panic: str | None = None
    """In a Rust program, the symbol that every panic passes through."""
    main: str = "main"
    """The function in which the user's code begins."""
    throws: bool = True
    has_waits: bool = False
    """Whether one thread may be in a system call that fails when another is stopped, such as `epoll_wait`."""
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
    with contextlib.suppress(Exception), opened(path) as (elf, data):  # a damaged file can raise anything
        sections = {it.name: (it["sh_offset"], it["sh_offset"] + it["sh_size"]) for it in elf.iter_sections()}
        strings, imports, symbols = (sections.get(name, (0, 0)) for name in (".debug_str", ".dynstr", ".strtab"))
        build_id = _notes(elf, "GNU").get("NT_GNU_BUILD_ID", "")
        compilers = re.compile(rb"GNU C[^\0]*").findall(data, *strings)  # GCC records its flags
        panic = _PANIC.search(data, *symbols)
        return Binary(
            debug_info=elf.has_dwarf_info(strict=True)
            or os.path.exists(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
            or (".gnu_debuglink" in sections and os.path.exists(f"{path}.debug")),
            optimised=bool(compilers) and all(re.search(rb" -O(?:[123sz ]|fast)", it) for it in compilers),
            panic=panic[1].decode() if panic else None,
            main=_crate_main(data, symbols) if panic else "main",
            throws=data.find(b"++.so", *imports) >= 0 or ".gcc_except_table" in sections,
            has_waits=bool(_WAITS.search(data, *imports) or _WAITS.search(data, *symbols)),
            build_id=bytes.fromhex(build_id) or None,
        )
    with contextlib.suppress(Exception):
        return _read_mach_o(path) if path else Binary()
    return Binary()


def _read_mach_o(path: Path) -> Binary:
    with mach_o.opened(path) as program:
        units, names = mach_o.debug_units(path, program), program.names
        panic, has_lost = _PANIC.search(names), units is None and not all(map(os.path.exists, program.objects()))
        return Binary(
            debug_info=units is not None,
            missing="its object files are gone. Keep them, or run dsymutil first" if has_lost else Binary.missing,
            optimised=bool(units and all(units)),
            panic=panic[1].decode() if panic else None,
            main=_crate_main(names, (0, len(names))) if panic else "main",
            throws=any(b"/libc++" in it for it in program.libraries) or b"\0__cxa_throw\0" in names,
            build_id=program.uuid,
        )


def read_core(path: Path) -> Core | None:
    """Returns None for a file that is not an ELF core."""
    with contextlib.suppress(Exception), opened(path) as (elf, data):
        if elf["e_type"] == "ET_CORE":
            notes = _notes(elf, "CORE")
            signal, _, code, address = struct.unpack_from("iiiP", notes.get("NT_SIGINFO", bytes(24)))
            program = Path(os.fsdecode(notes["NT_FILE"]["filename"][0])) if "NT_FILE" in notes else None
            loads = [(it["p_offset"], it["p_filesz"]) for it in elf.iter_segments("PT_LOAD")]
            headers = [data[at : at + 4096] for at, size in loads if size and data[at : at + 6] == ELF64]
            truncated = any(at + size > len(data) for at, size in loads)
            return Core(program, signal, address if code > 0 else None, headers, truncated)
    return None


def _crate_main(data: mmap.mmap | bytes, symbols: tuple[int, int]) -> str:
    """Finds the `main` of a Rust program. In both of Rust's manglings, a name is its length and its letters."""
    for found in re.compile(rb"\0(?:_ZN|_RNvCs[0-9A-Za-z]*_)(\d+)(\w+?)4main(?:17h|\0)").finditer(data, *symbols):
        if int(found[1]) == len(found[2]):
            return f"{found[2].decode()}::main"
    return "main"


@contextlib.contextmanager
def opened(path: Path | None) -> Iterator[tuple["ELFFile", mmap.mmap]]:
    """Opens a file both parsed and as bytes, so that a large section can be searched without a copy."""
    from elftools.elf.elffile import ELFFile

    if not (path and path.is_file()):
        raise FileNotFoundError(path)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield ELFFile(file), data


def _notes(elf: Any, owner: str) -> dict[str, Any]:
    """Returns the first note of each type. In a core, that is the one of the thread that crashed."""
    notes = [note for segment in elf.iter_segments("PT_NOTE") for note in segment.iter_notes()]
    return {note["n_type"]: note["n_desc"] for note in reversed(notes) if note["n_name"] == owner}
