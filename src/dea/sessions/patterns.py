"""Users' regular expressions, which may be invalid or may never finish."""

import regex

from dea.api import DeaError

SEARCH_DEADLINE = 1.0


class Pattern:
    def __init__(self, text: str, argument: str) -> None:
        self._argument = argument
        try:
            self._compiled = regex.compile(text, regex.MULTILINE)
        except (regex.error, RecursionError) as error:
            message = f"{argument} is not a regular expression: {error}"
            raise DeaError("bad_argument", message, "Escape ( [ * + ? and \\ with a backslash") from None

    def found_in(self, text: str, start: int = 0) -> bool:
        try:
            return self._compiled.search(text, start, timeout=SEARCH_DEADLINE) is not None
        except TimeoutError:
            raise self._too_slow() from None

    def matching_lines(self, text: str) -> str:
        lines, end = [], 0
        try:
            for match in self._compiled.finditer(text, timeout=SEARCH_DEADLINE):
                if match.start() >= end and match.start() < len(text):
                    start = text.rfind("\n", 0, match.start()) + 1
                    end = text.find("\n", max(match.start(), match.end() - 1)) + 1 or len(text)
                    lines.append(text[start:end])
        except TimeoutError:
            raise self._too_slow() from None
        return "".join(lines)

    def _too_slow(self) -> DeaError:
        message = f"{self._argument} took more than {SEARCH_DEADLINE:g} s to search"
        return DeaError("timeout", message, "Use a narrower pattern, without nested repeats")
