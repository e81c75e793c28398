"""Reads what the start-up hook in `cs/Hook` says of a test that fails."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Self
from urllib.parse import unquote

from dea.api import Place, is_user_source
from dea.dap import SourceMap

_ORIGIN = re.compile(r"\) \w+ (.+):\w+ (\d+)\.?$", re.MULTILINE)
"""Finds the file and line of a frame in an exception's trace, whose words are in the program's language."""
_TRACE_LINE = re.compile(r"^ +at [^\s(]+\(.*", re.MULTILINE)
"""Matches a line of the traces that NUnit puts into its messages."""


def decode(line: str) -> list[str]:
    """Returns the texts that `Server.Encode` has joined."""
    return [unquote(it) for it in line.split("&")]


@dataclass(frozen=True)
class Thrown:
    type: str
    message: str
    origin: Place | None
    """The line of the user's code that has thrown it, or has called the library that did."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.type, " ".join(_TRACE_LINE.sub("", self.message).split()))))

    @property
    def at(self) -> str:
        return f" at {PureWindowsPath(self.origin.file or '').name}:{self.origin.line}" if self.origin else ""


@dataclass(frozen=True)
class Failure:
    id: str
    """The same each time that the exception is thrown again."""
    test: str
    exception: Thrown
    causes: Sequence[Thrown]

    @classmethod
    def read(cls, fields: Sequence[str], paths: SourceMap) -> Self:
        id, test, *rest = fields
        exception, *causes = (
            Thrown(type.partition("`")[0], message, next(_places(trace, paths), None))
            for type, message, trace in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
        )
        return cls(id, test, exception, causes)

    def message(self, shown: Place | None) -> str | None:
        """Says where the exception comes from, if an `await` or a `throw;` has brought it to the line that is shown."""
        origin = self.exception.origin
        is_here = not origin or (shown and (origin.file, origin.line) == (shown.file, shown.line))
        thrown = [] if is_here else [f"thrown{self.exception.at}"]
        return "; ".join([*thrown, *(f"caused by {it}{it.at}" for it in self.causes)]) or None

    def warning(self) -> str:
        kind = self.exception.type
        return f"{self.test} failed with no stop: {kind}{self.exception.at}. The breakpoint throw:{kind} stops there"


def _places(trace: str, paths: SourceMap) -> Iterator[Place]:
    for theirs, line in _ORIGIN.findall(trace):
        if is_user_source(file := paths.ours(theirs)):
            yield Place(file=file, line=int(line))
