"""Finds out whether a process runs the project's code, and what in it needs a debugger."""

import contextlib
import mmap
import os
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dea.api import Function, Line, Location, Target, is_user_source, programs_in
from dea.backends.native import procfs
from dea.backends.native.binaries import opened, read_binary
from dea.backends.native.inside.names import is_system
from dea.backends.native.messages import Framework

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import Section

MAX_UNITS = 200
"""How many compilation units are searched for one of the project's. A linker puts those before the libraries'."""
_BUILD_STEP = re.compile(r"/(build[-_]script[-_][\w-]+|conftest|cmTC_\w+)$")
"""Cargo's build scripts, and the probes of Autoconf and CMake."""
_PYTHON = re.compile(r"python[\d.]*")
_RUNS_PYTHON = re.compile(
    r".*\.py|pytest|uv|poetry|pipenv|pdm|hatch|tox|nox|flask|django-admin|gunicorn|uvicorn|celery"
)
_TEST_LIBRARY = re.compile(r"/lib(gtest|Catch2)[^/]*$")
_FRAMEWORKS: dict[Framework, tuple[bytes | None, bytes]] = {
    "gtest": (None, rb"_ZN7testing8internal35DefaultGlobalTestPartResultReporter20ReportTestPartResultE\w+"),
    "catch2": (None, rb"_ZN5Catch10RunContext14assertionEndedE\w+"),
    "libtest": (rb"4test16test_main_static\w*", rb"(?<=\0)_\w+?23attempt_print_to_stderr\w*"),
}
"""The symbol that marks each, if that is not the next: the function that a failed check or an `Err` passes through."""
_SYMBOL = struct.Struct("<IxxHQ8x")
_COMPRESSED = 0x800


class Site(NamedTuple):
    """A place in a file at which a process needs a debugger."""

    module: "Module"
    offset: int
    code: bytes
    """What a trap there replaces."""


@dataclass(eq=False)
class Module:
    """An executable or a library."""

    path: str
    is_own: bool = False
    """Whether it has debug information for sources in the project."""
    is_python: bool = False
    """Whether it is a Python that may load the project's extensions, or crash in another's."""
    is_native: bool = False
    is_static: bool = False
    has_debug_info: bool = False
    may_hold_anything: bool = False
    """Whether it loads plugins, or its debug information cannot be searched."""
    handles_signals: bool = False
    """Whether it may replace the hook's handlers with its own. Those of Rust and the frameworks do no harm."""
    framework: Framework | None = None
    failures: list[Site] = field(default_factory=list)
    """The start of each function that a failed check or a panic passes through."""
    check_symbol: str | None = None
    string_size: int = 32
    """That of `std::string`."""
    sites: dict[Location, list[Site]] = field(default_factory=dict)
    """In an executable: where each breakpoint was bound in an earlier process of it."""
    _mentions: dict[str, bool] = field(default_factory=dict)

    def site(self, offset: int) -> Site:
        with open(self.path, "rb") as file:
            file.seek(offset)
            return Site(self, offset, file.read(len(procfs.TRAP)))

    def may_hold(self, location: Location) -> bool:
        if self.may_hold_anything or not isinstance(location, Line | Function):
            return True
        name = os.path.basename(location.file) if isinstance(location, Line) else _last_word(location.name)
        if name not in self._mentions:
            self._mentions[name] = True
            with contextlib.suppress(Exception), opened(Path(self.path)) as (_, data):
                self._mentions[name] = data.find(os.fsencode(name)) >= 0
        return self._mentions[name]


@dataclass(frozen=True)
class Image:
    """What a process has loaded at its start: its executable first."""

    modules: list[Module]
    code: list[tuple[Module, range, int]]
    """The addresses of each mapping, and its offset in the file."""

    @property
    def program(self) -> Module:
        return self.modules[0]

    @property
    def is_own(self) -> bool:
        return (self.program.is_python or any(it.is_own for it in self.modules)) and not _BUILD_STEP.search(
            self.program.path
        )

    @property
    def tests(self) -> Module | None:
        """The module that holds a test framework."""
        return next((it for it in self.modules if it.framework), None)

    def traps(self, locations: Iterable[Location], *, failures: bool) -> dict[int, bytes] | None:
        """Returns the code at each address that needs a trap. None if only a debugger can tell where those are."""
        sites = [site for it in self.modules for site in it.failures if failures]
        for location in locations:
            if location in self.program.sites:
                sites += self.program.sites[location]
            elif any(it.may_hold(location) for it in self.modules if it.is_own or it is self.program):
                return None
        traps = {self._address(site): site.code for site in sites}
        return None if 0 in traps else traps

    def note_binding(self, location: Location, addresses: Iterable[int]) -> None:
        """Keeps where a debugger has put a breakpoint, for the program's later processes."""
        with contextlib.suppress(OSError):
            sites = [self._site(address) for address in addresses]
            if sites and all(sites) and isinstance(location, Line | Function):
                self.program.sites[location] = list(filter(None, sites))

    def _address(self, site: Site) -> int:
        spans = (
            span[site.offset - offset :]
            for it, span, offset in self.code
            if it is site.module and offset <= site.offset
        )
        return next((span.start for span in spans if span), 0)

    def _site(self, address: int) -> Site | None:
        for module, span, offset in self.code:
            if address in span and module.is_own:
                return module.site(offset + address - span.start)
        return None


class Images:
    """Reads each file once. Its calls block, and raise `OSError` for a file or a process that is gone."""

    def __init__(self, target: Target) -> None:
        self._root = os.path.realpath(target.root)
        self._source_map = [(theirs, str(target.root / ours)) for theirs, ours in target.source_map()]
        self._modules: dict[tuple[str, int, int], Module] = {}
        self._about_python = _is_about_python(target)

    def of_process(self, pid: int) -> Image:
        program, code = os.readlink(f"/proc/{pid}/exe"), procfs.code_mappings(pid)
        libraries = (path for path, _, _ in code if _TEST_LIBRARY.search(path) or not is_system(path))
        modules = {path: self.module(path) for path in (program, *libraries)}
        mapped = [(modules[path], span, offset) for path, span, offset in code if path in modules]
        return Image(list(modules.values()), mapped)

    def module(self, path: str) -> Module:
        status = os.stat(path)
        if (key := (path, status.st_ino, status.st_mtime_ns)) not in self._modules:
            self._modules[key] = self._read(path)
        return self._modules[key]

    def is_in_project(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)

    def _read(self, path: str) -> Module:
        module = Module(path)
        if self._about_python and _PYTHON.fullmatch(os.path.basename(path)):
            module.is_python = module.may_hold_anything = module.handles_signals = True
        with contextlib.suppress(Exception), opened(Path(path)) as (elf, data):  # a damaged file can raise anything
            module.is_native, module.is_static = True, not any(elf.iter_segments("PT_INTERP"))
            if info := elf.get_section_by_name(".debug_info"):
                module.is_own = any(map(self._is_own_source, islice(_sources(elf), MAX_UNITS)))
            elif elf.get_section_by_name(".gnu_debuglink") and self.is_in_project(path):
                module.is_own = read_binary(Path(path)).debug_info
            if module.is_own or _TEST_LIBRARY.search(path):
                is_hidden = not info or bool(info["sh_flags"] & _COMPRESSED)
                module.may_hold_anything = is_hidden or bool(_find_name(elf, data, rb"\0dlopen"))
                _read_failures(module, elf, data)
                module.handles_signals = not module.failures and _find_name(
                    elf, data, rb"\0(\w*signal|sigaction|__[tm]san_init)"
                )
                module.string_size = 24 if _find_name(elf, data, rb"_ZNSt3__1\w+") else 32  # libc++'s namespace
            module.has_debug_info = bool(info) and not _find_name(elf, data, rb"rust_panic")  # else it is std's
        return module

    def _is_own_source(self, path: str) -> bool:
        for theirs, ours in self._source_map:
            path = ours + path.removeprefix(theirs) if path.startswith(theirs) else path
        path = os.path.join(self._root, path)
        return self.is_in_project(path) and is_user_source(path)


def _is_about_python(target: Target) -> bool:
    """Says whether Python is what a command runs. Elsewhere it is a build's tool, which a debugger would only slow."""
    names = (os.path.basename(it.text) for it in programs_in(target.command or ""))
    marked = (folder / name for folder in (target.cwd, target.root) for name in ("pyproject.toml", "setup.py"))
    return any(_PYTHON.fullmatch(it) or _RUNS_PYTHON.fullmatch(it) for it in names) or any(map(os.path.isfile, marked))


def _sources(elf: "ELFFile") -> Iterator[str]:
    """Yields the main source of each compilation unit."""
    for unit in elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
        facts = unit.get_top_DIE().attributes
        names = ("DW_AT_comp_dir", "DW_AT_dwo_name", "DW_AT_GNU_dwo_name", "DW_AT_name")
        parts = [os.fsdecode(facts[name].value) for name in names if name in facts]
        yield os.path.join("", *parts[:1], *parts[1:][-1:]).partition("/@/")[0]  # Rust adds the unit's own name


def _read_failures(module: Module, elf: "ELFFile", data: mmap.mmap) -> None:
    """Finds the test framework, and the functions that a failed check and a panic pass through."""
    for framework, (mark, check) in _FRAMEWORKS.items():
        if _find_name(elf, data, mark or check):
            found = _find_function(elf, data, check)
            module.framework = framework if found or mark else None
            if found:
                module.check_symbol, module.failures = found[0], [module.site(found[1])]
            break
    if (panic := read_binary(Path(module.path)).panic) and (found := _find_function(elf, data, panic.encode())):
        module.failures.append(module.site(found[1]))


def _find_name(elf: "ELFFile", data: mmap.mmap, pattern: bytes) -> bool:
    tables = filter(None, map(elf.get_section_by_name, (".dynstr", ".strtab")))
    return any(re.compile(pattern + b"\0").search(data, *_span(it)) for it in tables)


def _find_function(elf: "ELFFile", data: mmap.mmap, pattern: bytes) -> tuple[str, int] | None:
    """Finds the name and the offset of a function. pyelftools would take seconds over a large table of symbols."""
    for table in filter(None, map(elf.get_section_by_name, (".symtab", ".dynsym"))):
        start, end = _span(elf.get_section(table["sh_link"]))
        names = {it.start() - start: it[1] for it in re.compile(b"(%s)\0" % pattern).finditer(data, start, end)}
        for name, section, address in _SYMBOL.iter_unpack(data[slice(*_span(table))] if names else b""):
            if name in names and section:
                return names[name].decode(), next(elf.address_offsets(address))
    return None


def _span(section: "Section") -> tuple[int, int]:
    return section["sh_offset"], section["sh_offset"] + section["sh_size"]


def _last_word(function: str) -> str:
    return str([" ", *re.findall(r"\w+", re.split(r"[(<]", function.rpartition("::")[2])[0])][-1]).strip()
