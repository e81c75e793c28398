"""Finds the program's source files, and names places in them."""

import copy
import os
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Self

from dea.api import DeaError, Place, Target
from dea.portable.sources import cell_number, file_on_disk
from dea.source.expressions import is_unfinished
from dea.source.folders import NOT_SOURCE, files_under
from dea.source.freshness import Freshness
from dea.source.texts import read_lines
from dea.wire.previews import ELLIPSIS

MAX_FUNCTION = 60
MAX_STATEMENT = 20
MAX_WIDTH = 400
"""How many lines of a statement are read, and how much of each."""
_MATCH = re.compile(r"(?P<file>.+?):(?P<line>[0-9]{1,9}) (?P<text>.+)", re.DOTALL)


class Sources:
    """The source files of one session: their names in replies, their lines, and whether they are what runs."""

    def __init__(self, target: Target, warn: Callable[[str], None]) -> None:
        self._root = target.root
        named = (target.cwd / word.strip("'\"").partition("::")[0] for word in (target.command or "").split())
        programs = [target.program] if target.program else filter(os.path.isfile, named)
        self._folders = [target.root, target.cwd, *(it.parent for it in programs)]
        self.freshness = Freshness(target, self.name, warn)
        self._lines: dict[str, list[str]] = {}
        self._current: dict[str, list[str]] = {}
        self._names: dict[str, str] = {}
        self._files: dict[str, str] = {}
        """The file for each name that a reply has used, so that a later call can use that name."""

    def since(self, loaded: float) -> Self:
        """Returns them for a process that loaded its code at this time, as a reloader's does after an edit."""
        other = copy.copy(self)
        other.freshness, other._lines = self.freshness.since(loaded), {}
        return other

    def name(self, file: str) -> str:
        """Returns the path from the project root or, for a file elsewhere, the shortest ending that no other has."""
        if os.name == "nt" and os.path.isabs(file):  # which has many spellings there
            file = os.path.realpath(file)
        if file not in self._names:
            name = next(name for name in self._possible_names(file) if self._files.get(name, file) == file)
            self._names[file], self._files[name] = name, file
        return self._names[file]

    def label(self, place: Place) -> str:
        """Returns `FILE:LINE FUNCTION`, or as much of it as is known."""
        function = _short_function(place.function or "")
        if place.file and place.line:
            return f"{self.name(place.file)}:{place.line} {function}".rstrip()
        if place.address is not None:
            return f"*{place.address:#x} {function}".rstrip()
        return function or "?"

    def suspends(self, place: Place) -> bool:
        """Tells whether the line awaits or yields, so that its call may leave the stack without having ended."""
        return bool(re.search(r"\b(await|yield)\b", self.text_at(place) or ""))

    def find(self, name: str) -> str | None:
        """Returns the file that a user means by a name."""
        if name in self._files:
            return self._files[name]
        if (number := cell_number(name)) is not None:
            return (notebook := self.find(file_on_disk(name))) and f"{notebook}:{number}"
        for folder in self._folders:
            if os.path.isfile(path := folder / os.path.expanduser(name)):
                return os.path.normpath(path)
        if os.path.isabs(name):
            return None
        found = list(islice(self._ending_in(name), 5))
        if len(found) > 1:
            names = ", ".join(sorted(map(self.name, found)))
            raise DeaError("ambiguous", f"Several files match {name}: {names}", "Give more of the path")
        return found[0] if found else None

    def lines(self, file: str) -> list[str]:
        """Returns the lines as they were when first read, since the program does not run later edits."""
        if file not in self._lines:
            self._lines[file] = read_lines(file)
        return self._lines[file]

    def current_lines(self, file: str) -> list[str]:
        """Returns the lines as they are now. Until they change, it is the same list each time."""
        lines = read_lines(file)
        if lines != self._current.get(file):
            self._current[file] = lines
        return self._current[file]

    def note_reload(self, files: Collection[str]) -> None:
        """Notes that the program runs these files as they are now."""
        reloaded = set(map(os.path.realpath, files))
        self.freshness.note_reload(reloaded)
        for file in (*files, *(it for it in self._lines if os.path.realpath(it) in reloaded)):
            self._lines[file] = read_lines(file)

    def text_at(self, place: Place) -> str | None:
        if not (place.file and place.line):
            return None
        self.freshness.check(place)
        if place.text is not None:
            return place.text
        lines = self.lines(place.file)
        return lines[place.line - 1].strip() if 0 < place.line <= len(lines) else None

    def statement_at(self, place: Place) -> str:
        """Returns the line, and those after it while its brackets are open."""
        if place.text is not None or not (place.file and place.line):
            return place.text or ""
        text = ""
        for line in self.lines(place.file)[place.line - 1 : place.line - 1 + MAX_STATEMENT]:
            text += " " + line.strip()[:MAX_WIDTH]
            if not is_unfinished(text):
                break
        return text

    def _possible_names(self, file: str) -> Iterator[str]:
        for path in (Path(file), Path(os.path.realpath(file))):
            if path.is_relative_to(self._root) and NOT_SOURCE.isdisjoint(path.parts):
                yield path.relative_to(self._root).as_posix()
        parts = Path(file).parts
        for length in range(2, len(parts)):
            if not os.path.exists(self._root.joinpath(*parts[-length:])):
                yield "/".join(parts[-length:])
        yield file

    def _ending_in(self, name: str) -> Iterator[str]:
        ending = os.sep + os.path.normpath(name)
        for folder, files in files_under(self._root):
            path = os.path.join(folder, os.path.basename(ending))
            if os.path.basename(ending) in files and path.endswith(ending):
                yield path


def without_source(location: str, root: Path) -> str:
    """Reduces a match of a search to its `FILE:LINE`, since an `if` in its text would read as a condition."""
    if found := _MATCH.fullmatch(location):
        lines, number, text = read_lines(root / found["file"]), int(found["line"]), found["text"]
        line = lines[number - 1].strip() if 0 < number <= len(lines) else ""
        if text == line or (text != text.strip(ELLIPSIS) and text.strip(ELLIPSIS) in line):
            return f"{found['file']}:{number}"
    return location


def _short_function(name: str) -> str:
    return name if len(name) <= MAX_FUNCTION else ELLIPSIS + name[-MAX_FUNCTION:]
