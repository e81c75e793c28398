"""Runs users' regular expressions, which may be invalid or may never finish."""

import re
import time
from collections import deque
from collections.abc import Iterator

import regex

from dea.api import DeaError
from dea.source.limits import MAX_LENGTH

SEARCH_DEADLINE = 1.0
MAX_UNROLLED = 100_000
"""Compiling writes out each counted repeat, and has no deadline: `(a{65000}){100}` takes 7 s."""

_PART = re.compile(r"\\.|\[\^?\]?(?>(?:\\.|[^\]\\]+)*)\]|\{\s*(?P<least>[0-9]+)[0-9,\s]*\}|\S", re.DOTALL)


class Pattern:
    """A regex whose searches have a deadline. Its errors name the `argument` that it was given as."""

    def __init__(self, text: str, argument: str) -> None:
        self._argument = argument
        try:
            if len(text) > MAX_LENGTH or _unrolls_too_far(text):
                hint = f"Give at most {MAX_LENGTH:,} characters, and use + or * for long repeats"
                raise DeaError("bad_argument", f"{argument} is too long, with its repeats", hint)
            self._compiled = regex.compile(text, regex.MULTILINE)
        except (regex.error, RecursionError, ValueError, KeyError) as error:  # the last two: flags that clash
            message = f"{argument} is not a regular expression: {error}"
            raise DeaError("bad_argument", message, "Escape ( [ * + ? and \\ with a backslash") from None

    def found_in(self, text: str, start: int = 0) -> bool:
        try:
            return self._compiled.search(text, start, concurrent=True, timeout=SEARCH_DEADLINE) is not None
        except (TimeoutError, MemoryError):
            raise self._too_slow() from None

    def matching_lines(self, text: str) -> str:
        try:
            return "".join(text[start:end] for start, _, end in self.spans(text, time.monotonic() + SEARCH_DEADLINE))
        except TimeoutError:
            raise self._too_slow() from None

    def spans(self, text: str, deadline: float) -> Iterator[tuple[int, int, int]]:
        """Yields where each matching line starts, where its first match does, and where the match's last line ends.

        Other threads run meanwhile. Past the deadline it raises `TimeoutError`.
        """
        end = 0
        while end < len(text):
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            try:
                match = self._compiled.search(text, end, concurrent=True, timeout=left)
            except MemoryError:  # a pattern that recurses without end
                raise TimeoutError from None
            if not match or (match.start() == len(text) and text.endswith("\n")):
                return
            start = text.rfind("\n", 0, match.start()) + 1
            end = text.find("\n", max(match.start(), match.end() - 1)) + 1 or len(text)
            yield start, match.start(), end

    def last_match(self, text: str) -> tuple[int, int] | None:
        """Gives where the first match in the last matching line starts and ends."""
        try:
            lines = deque(self.spans(text, time.monotonic() + SEARCH_DEADLINE), maxlen=1)
            found = lines and self._compiled.search(text, lines[0][1], concurrent=True, timeout=SEARCH_DEADLINE)
        except TimeoutError:
            raise self._too_slow() from None
        return found.span() if found else None

    def _too_slow(self) -> DeaError:
        message = f"{self._argument} took more than {SEARCH_DEADLINE:g} s to search"
        return DeaError("timeout", message, "Use a narrower pattern, without nested repeats")


def _unrolls_too_far(text: str) -> bool:
    sizes, last = [0], 0  # of each open group; and of what a repeat here would apply to
    for part in _PART.finditer(text):
        if part[0] == "(":
            sizes.append(0)
            continue
        if part["least"]:
            added = last * max(int(part["least"][:12]) - 1, 0)
            last += added
        else:
            added = last = sizes.pop() if part[0] == ")" and len(sizes) > 1 else 1
        sizes[-1] += added
        if sizes[-1] > MAX_UNROLLED:
            return True
    return False
