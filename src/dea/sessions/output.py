"""Keeps what a program has printed. A mark is the number of characters printed before it."""

import re
from array import array
from collections import deque
from dataclasses import dataclass, field
from itertools import islice, pairwise

from dea.process.console import Stream
from dea.settings import settings
from dea.source.patterns import Pattern
from dea.wire.reply import Tail

OVERLAP = 4096
"""The longest match that an expectation finds when it arrives in pieces."""
CHUNK = 4096
"""Short writes are joined up to this size. It is also more than any reply can show of them."""
MAX_REPORT = 1 << 18
"""How far back the start of a crash's report is looked for."""


@dataclass
class _Chunk:
    """Holds both streams, since a program may change between them at every character."""

    start: int
    text: str = ""
    switches: "array[int]" = field(default_factory=lambda: array("H"))
    """The offsets at which the stream changes. It begins as stdout."""

    def add(self, stream: Stream, text: str) -> None:
        if (stream == "stderr") != len(self.switches) % 2:
            self.switches.append(len(self.text))
        self.text += text

    def since(self, mark: int, stream: Stream | None) -> str:
        first = max(0, mark - self.start)
        if stream is None:
            return self.text[first:]
        runs = islice(pairwise([0, *self.switches, len(self.text)]), int(stream == "stderr"), None, 2)
        return "".join(self.text[max(first, start) : end] for start, end in runs)


class Output:
    def __init__(self, retained: int | None = None) -> None:
        self._retained = retained or settings().max_output
        self._chunks: deque[_Chunk] = deque()
        self.mark = 0
        self.floor = 0
        """The mark of the oldest character kept."""
        self.cleared = 0
        self.reported = 0
        """The mark up to which replies have carried the output."""
        self._unreported: dict[Stream, Tail] = {}

    def append(self, stream: Stream, text: str) -> None:
        if not text:
            return
        if not self._chunks or len(self._chunks[-1].text) >= CHUNK:
            self._chunks.append(_Chunk(self.mark))
        self._chunks[-1].add(stream, text)
        self.mark += len(text)
        while self.mark - self._chunks[0].start - len(self._chunks[0].text) >= self._retained:
            self._chunks.popleft()
        self.floor = self._chunks[0].start
        earlier = self._unreported.get(stream, Tail("", 0))
        self._unreported[stream] = Tail((earlier.text + text)[-CHUNK:], earlier.total + len(text))

    def since(self, mark: int, stream: Stream | None = None) -> str:
        parts, mark = [], max(mark, self.cleared)
        for chunk in reversed(self._chunks):
            parts.append(chunk.since(mark, stream))
            if chunk.start <= mark:
                break
        return "".join(reversed(parts))

    def dropped_since(self, mark: int) -> int:
        """How many characters after a mark were too old to keep."""
        return max(0, self.floor - max(mark, self.cleared))

    def newest(self) -> Tail:
        return Tail(self.since(self.mark - CHUNK)[-CHUNK:], self.mark - self.cleared)

    def take_unreported(self) -> dict[str, Tail | None]:
        """Returns the `out` and `err` of a reply."""
        unreported, self._unreported, self.reported = self._unreported, {}, self.mark
        return {"out": unreported.get("stdout"), "err": unreported.get("stderr")}

    def withhold(self, start: str) -> None:
        """Keeps out of the next reply all that a stream has from this regex on. `state_output` still has it."""
        for stream in list(self._unreported):
            text = self.since(max(self.reported, self.mark - MAX_REPORT), stream)
            if found := re.search(start, text):
                total = self._unreported.pop(stream).total - len(text) + found.start()
                if found.start():
                    self._unreported[stream] = Tail(text[: found.start()][-CHUNK:], total)

    def clear(self, mark: int) -> None:
        """Forgets the output up to a mark. What came after it has not been seen, and stays."""
        while self._chunks and self._chunks[0].start + len(self._chunks[0].text) <= mark:
            self._chunks.popleft()
        self.cleared = max(self.cleared, mark)
        if mark == self.mark:
            self.take_unreported()


class ExpectedOutput:
    """Looks for a pattern in the output that no reply has shown, reading each part of it about once."""

    def __init__(self, output: Output, pattern: Pattern) -> None:
        self._output = output
        self._pattern = pattern
        self._searched = output.reported
        self._met = False
        self._unfinished: tuple[Stream, int] | None = None
        """The stream and the mark at which a match was found in the middle of a line."""
        # Each stream by itself: a log line on stderr can land in the middle of a prompt.
        self._recent: dict[Stream, str] = {"stdout": "", "stderr": ""}

    def met(self) -> bool:
        mark, self._searched = self._searched, self._output.mark
        for stream, recent in self._recent.items():
            if not self._met and (new := self._output.since(mark, stream)):
                # The first character of a full window is there so that ^ can tell where lines begin.
                self._met = self._pattern.found_in(recent + new, int(len(recent) > OVERLAP))
                self._recent[stream] = (recent + new)[-OVERLAP - 1 :]
                self._unfinished = (stream, self._searched) if self._met and not new.endswith("\n") else None
        return self._met

    def is_line_unfinished(self) -> bool:
        """Says whether it was met in a line that has not ended since. That is a prompt, or one written in pieces."""
        if not self._unfinished:
            return False
        stream, mark = self._unfinished
        return "\n" not in self._output.since(mark, stream)


def last_lines(text: str, count: int) -> str:
    start = len(text) - text.endswith("\n")
    for _ in range(count):
        start = text.rfind("\n", 0, start)
        if start < 0:
            return text
    return text[start + 1 :]
