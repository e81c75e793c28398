"""Converts line numbers for a language that ends lines at other characters than editors do."""

import contextlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path

LINE_END = "\r\n|\r|\n"
"""A regex for what ends a line in an editor, and in every line number that dea takes or gives."""


class LineNumbers:
    """Maps between dea's line numbers (`ours`) and a compiler's (`theirs`). Both count from 1.

    `line_ends` gives, for a pattern of file names such as `*.cs`, a regex for what ends a line in those files. Each
    file is read once, as UTF-8.
    """

    def __init__(self, line_ends: Mapping[str, str]) -> None:
        self._line_ends = line_ends
        self._starts: dict[str, list[list[int]]] = {}
        """By file, the offsets at which our lines and theirs begin. It is empty where they agree."""

    def ours(self, file: str, line: int) -> int:
        return _convert(line, *reversed(starts)) if (starts := self._read(file)) else line

    def theirs(self, file: str, line: int) -> int:
        return _convert(line, *starts) if (starts := self._read(file)) else line

    def forget(self, files: Iterable[str]) -> None:
        """Has files read again, after a reload."""
        for file in files:
            self._starts.pop(file, None)

    def _read(self, file: str) -> list[list[int]]:
        if file not in self._starts:
            self._starts[file] = []
            for theirs in (end for pattern, end in self._line_ends.items() if fnmatch(file, pattern)):
                with contextlib.suppress(OSError):
                    data = Path(file).read_bytes() if Path(file).is_file() else b""
                    starts = [[0, *(it.end() for it in re.finditer(end.encode(), data))] for end in (LINE_END, theirs)]
                    self._starts[file] = starts if starts[0] != starts[1] else []
        return self._starts[file]


def _convert(line: int, source: list[int], target: list[int]) -> int:
    """Finds the line of `target` in which a line of `source` begins."""
    return bisect_right(target, source[line - 1]) if 0 < line <= len(source) else line
