"""Counts the lines and columns of a text as V8 and source maps do."""

import re
from bisect import bisect_right
from functools import cached_property

from dea.api import LINE_END

_LINE_END = re.compile(f"{LINE_END}|\u2028|\u2029")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Text:
    """Holds a text with one character for each UTF-16 unit, so that V8's columns are indices into it."""

    def __init__(self, text: str) -> None:
        self.units = text if text.isascii() else _ASTRAL.sub(_surrogates, text)

    def offset(self, line: int, column: int = 0) -> int:
        """Both count from 0."""
        return self._starts[line] + column if 0 <= line < len(self._starts) else len(self.units)

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        return line, offset - self._starts[line]

    def editor_line(self, offset: int) -> int:
        """Returns the line as dea counts: from 1, and with none ending at a Unicode separator."""
        return bisect_right(self._editor_starts, offset)

    def editor_span(self, line: int) -> range:
        bounds = [*self._editor_starts[line - 1 : line + 1], len(self.units) + 1, len(self.units) + 1]
        return range(bounds[0], bounds[1])

    def lines(self) -> list[str]:
        """Leaves out a byte order mark, and the empty lines at the end."""
        return re.split(LINE_END, self.units.removeprefix("\ufeff").rstrip())

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.units))]

    @cached_property
    def _editor_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(LINE_END, self.units))]


def joined(units: str) -> str:
    """Turns a part of `Text.units` back into an ordinary string."""
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _surrogates(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
