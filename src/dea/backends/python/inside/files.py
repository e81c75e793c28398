"""Says whose a source file is (the user's, the standard library's or dea's), and what it held when it was loaded."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from os.path import dirname, isabs
from types import CodeType, ModuleType
from weakref import ref

from ....portable.edits import follow
from ....portable.sources import cell_number
from .isolation import real_sys
from .ownership import STANDARD, is_standard, is_users

_BACKENDS = dirname(dirname(dirname(os.path.realpath(__file__))))
_FOLDERS = [os.path.join(_BACKENDS, *parts) for parts in ([], ["python"], ["python", "pdb"])]
_OWN = (
    *(os.path.join(folder, name) for folder in _FOLDERS for name in (f"inside{os.sep}", "messages.py")),
    os.path.join(dirname(_BACKENDS), "portable", ""),
)

_names_of = vars(ModuleType)["__dict__"].__get__
_loaded_sources: dict[str, bytes] = {}
_of_code: dict[int, tuple[ref[CodeType], File]] = {}
"""By its id, the file of code that was compiled under a relative or a false name, or is older than a reload."""


class File:
    __slots__ = ("own", "path", "real", "standard", "user")
    is_earlier = False

    def __init__(self, path: str) -> None:
        self.path = path
        self.real = _source_of_frozen(path) if path.startswith("<") else os.path.realpath(path)
        self.own = self.real.startswith((*_OWN, "<dea>/"))
        """Whether it is dea's own, and so never shows."""
        self.standard = is_standard(self.real)
        self.user = not self.own and is_users(self.real)

    def source(self) -> bytes:
        """Gives the text that the program has loaded, if that was kept, and else what the file holds now."""
        if self.real in _loaded_sources:
            return _loaded_sources[self.real]
        with open(self.real, "rb") as file:
            return file.read()

    def keep_source(self) -> None:
        """Reads a file of the user's that is being loaded, since it may be edited while the program runs."""
        if cell_number(self.real):  # the notebook has given its text
            return
        _loaded_sources.pop(self.real, None)
        if self.user:
            with contextlib.suppress(OSError):
                _loaded_sources[self.real] = self.source()

    def replace_source(self, text: bytes, codes: Iterable[CodeType]) -> None:
        """Takes the text that a reload has applied. These codes remain of the text that they were."""
        before = self.source()
        earlier = cache(lambda path: EarlierFile(path, before))
        for code in codes:
            if not (file := file_of(code)).is_earlier:
                _of_code[id(code)] = ref(code), earlier(file.path)
        _loaded_sources[self.real] = text

    def line_now(self, line: int) -> tuple[int, str | None]:
        """Gives where a line of this text is in the latest one; and its source, if this is not that one."""
        return line, None

    def line_then(self, line: int) -> int | None:
        """Gives the line of this text that has become that line of the latest one, if any has."""
        return line


class EarlierFile(File):
    """A file as it was before a reload. Calls that were under way then still run its code."""

    __slots__ = ("_text",)
    is_earlier = True

    def __init__(self, path: str, text: bytes) -> None:
        super().__init__(path)
        self._text = text

    def source(self) -> bytes:
        return self._text

    def line_now(self, line: int) -> tuple[int, str | None]:
        lines = _lines(self._text)
        return _follow(line, self._text, super().source()), lines[line - 1].strip() if 0 < line <= len(lines) else ""

    def line_then(self, line: int) -> int | None:
        then = _follow(line, super().source(), self._text)
        return then if self.line_now(then)[0] == line else None


def kept_files() -> list[File]:
    """Lists the files whose loaded text is known."""
    return [file_named(path) for path in list(_loaded_sources)]


def note_sources(texts: dict[str, bytes]) -> None:
    """Takes the texts, by their real paths, of the files that were loaded before the agent was."""
    _loaded_sources.update(texts)


def file_named(name: str) -> File:
    """Gives the one `File` for a path. A relative one starts at the current folder."""
    if not (name.startswith("<") or isabs(name)):
        try:
            name = os.path.abspath(name)
        except (OSError, ValueError):  # the current folder is gone, or it is no path
            name = f"<{name}>"
    return _file_at(name)


def file_of(code: CodeType) -> File:
    """Gives a code object's file. A relative name keeps the meaning that it had when the code was first seen."""
    name = code.co_filename
    known = _of_code.get(id(code))
    if known and known[0]() is code:
        return known[1]
    if name.startswith("<") or isabs(name):
        return _file_at(name)
    file = file_named(name)
    _of_code.update((id(inner), (ref(inner), file)) for inner in nested(code))
    return file


def mark_as_own(code: CodeType) -> None:
    """Has code that was compiled under another name count as dea's, with all that it defines."""
    _of_code.update((id(it), (ref(it), _file_at(f"<dea>/{code.co_name}"))) for it in nested(code))


def find_source(name: str) -> str | None:
    """Finds a file by its whole path, or by one that starts in a folder of `sys.path`."""
    if cell_number(name):
        return name if file_named(name).real in _loaded_sources else None
    return next(filter(os.path.isfile, (os.path.join(folder, name) for folder in real_sys.path)), None)


def loaded_modules() -> Iterator[tuple[ModuleType, File]]:
    """Yields each module that has a file. One that loads itself lazily is not made to."""
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType) and isinstance(name := _names_of(module).get("__file__"), str):
            yield module, file_named(name)


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yields a code object, and all those that it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(4096)
def _follow(line: int, before: bytes, after: bytes) -> int:
    lines = _lines(before)
    return max(1, follow(line, lines, _lines(after)).line) if 0 < line <= len(lines) else line


def _lines(text: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in text.splitlines()]


def _source_of_frozen(name: str) -> str:
    """Gives the file behind a name such as `<frozen os>`, and any other name as it is."""
    if name.startswith("<frozen "):
        source = os.path.join(STANDARD, *name[len("<frozen ") : -1].split(".")) + ".py"
        return os.path.realpath(source) if os.path.isfile(source) else name
    return name


@cache
def _file_at(path: str) -> File:
    try:
        return File(path if path.startswith("<") else os.path.normpath(path))
    except ValueError:  # it holds a null
        return File(f"<{path}>")
