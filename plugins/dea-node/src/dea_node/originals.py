"""Finds the files that a script was made from, and checks that they are still what it was made from."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from dea.api import Target, is_user_source
from dea_node import sourcemaps
from dea_node.sourcemaps import SourceMap
from dea_node.syntax import Source, source_of
from dea_node.texts import Text

MAX_WRAPPER_LINES = 6
"""How many lines a loader may add after a file's own."""


class Originals:
    """Resolves the paths of one process, and warns of each map that cannot be trusted."""

    def __init__(self, target: Target, warn: Callable[[str], None]) -> None:
        self._target = target
        self._warn = warn
        self.faults: dict[str, str] = {}
        """By file, why its lines cannot be found in the code that runs."""

    def path(self, url: str) -> str:
        """Returns the file of a script's URL. Any other name, such as `node:fs`, stays as it is."""
        path = url2pathname(urlsplit(url).path) if url.startswith("file:") else url
        for theirs, ours in self._target.source_map():
            if path.startswith(theirs.rstrip("/") + "/"):
                return os.path.join(ours, path[len(theirs) :].lstrip("/"))
        return path

    def read_map(self, file: str, url: str) -> tuple[SourceMap, list[str], float | None] | None:
        """Returns a script's map, the paths of its sources, and the time at which it was written, if it was."""
        inline = url.startswith("data:")
        holder = file if inline else os.path.join(os.path.dirname(file), unquote(self.path(url)))
        try:
            found = sourcemaps.parse(url if inline else Path(holder).read_bytes())
        except (OSError, ValueError) as error:
            state = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
            self._warn(f"The source map of {self._name(file)} is {state}: lines are those of the generated code")
            return None
        files = [self._resolve(it, os.path.dirname(holder)) for it in found.sources]
        return found, files, None if file in files else _modified(holder)

    def mapped(self, file: str, content: str | None, built: float | None, loaded: float) -> Source | None:
        """Returns a source as its map knows it; or None, if its lines have moved since the map was made."""
        current, modified = _read(file), _modified(file)
        source = source_of(file, content or current)
        if not is_user_source(file) or modified > loaded:  # dea itself warns of an edit after the start
            return source if source.units else None
        then, now = source.lines(), Text(current).lines()
        if _have_moved(then, now):
            self._fault(file, f"The source map of {self._name(file)} is stale, so its lines are not used: rebuild")
            return None
        if then != now or (content is None and built and modified > built):
            self._warn(f"{self._name(file)} is newer than its source map: rebuild, or lines may be wrong")
        return source

    def unmapped(self, file: str, text: str, loaded: float) -> Source | None:
        """Returns a script as its own source; or None, if a loader has rewritten the file and left no map."""
        source = source_of(file, text)
        if is_user_source(file) and _modified(file) <= loaded and _is_rewritten(source, Text(_read(file))):
            self._fault(file, f"{self._name(file)} is transformed with no source map, so its lines are not known")
            return None
        return source

    def _resolve(self, source: str, folder: str) -> str:
        """A bundler may name a source by a scheme of its own, and from the project's folder."""
        path = self.path(re.sub(r"^(?!file:)[a-z][\w-]+://[^/]*/|\?.*", "", source))
        bases = (folder, self._target.cwd, self._target.root)
        tried = [os.path.realpath(os.path.join(base, it)) for base in bases for it in (path, unquote(path))]
        return next(filter(os.path.isfile, tried), tried[0])

    def _fault(self, file: str, why: str) -> None:
        self.faults[file] = why
        self._warn(why)

    def _name(self, file: str) -> str:
        path, root = Path(file), self._target.root
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name


def _have_moved(then: list[str], now: list[str]) -> bool:
    """An edit within a line moves none. A line that now stands where another stood has moved."""
    changed = [(old, new) for old, new in zip(then, now, strict=False) if old != new]
    return len(then) != len(now) or not {old for old, _ in changed}.isdisjoint(new for _, new in changed)


def _is_rewritten(script: Text, file: Text) -> bool:
    """Node's type stripping only blanks words, and a loader's wrapper only adds some to the first and last lines."""
    running, written = script.lines(), file.lines()
    if len(running) - len(written) > MAX_WRAPPER_LINES:
        return True
    if len(running) < len(written):  # stripping may have left the last lines empty
        return not all(set(_words(ours)) <= set(_words(theirs)) for ours, theirs in zip(running, written, strict=False))
    pairs = zip(running[1:], written[1:-1], strict=False)
    return any(ours != theirs and not set(_words(ours)) <= set(_words(theirs)) for ours, theirs in pairs)


def _words(line: str) -> list[str]:
    return re.findall(r"[A-Za-z_$][\w$]*", line, re.ASCII)


def _read(file: str) -> str:
    with contextlib.suppress(OSError):
        if os.path.isfile(file):
            return Path(file).read_bytes().decode(errors="replace")
    return ""


def _modified(file: str) -> float:
    try:
        return os.path.getmtime(file)
    except OSError:
        return 0
