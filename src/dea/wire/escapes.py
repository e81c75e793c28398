"""Takes a terminal's escape codes out of text. They cost tokens, and keep a regex from matching what is shown."""

import re

MAX_CODE = 2000
_STRING = rf"[\]PX^_][^\x07\x1b\n]{{0,{MAX_CODE}}}"
"""The start of a code that holds text, such as a title or a link."""
_CODE = re.compile(rf"\x1b(?:\[[0-?]*[ -/]*[@-~]|{_STRING}(?:\x07|\x1b\\)|[ -/]*[0-~])?")
_UNFINISHED = re.compile(rf"\x1b(?:\[[0-?]{{0,64}}[ -/]{{0,4}}|{_STRING}\x1b?|[ -/]{{0,4}})\Z")


def without_escapes(text: str) -> str:
    return _CODE.sub("", text) if "\x1b" in text else text


class EscapeFilter:
    """Does the same for a stream, in which a code may come in pieces."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, text: str) -> str:
        text, self._held = self._held + text, ""
        if "\x1b" in text and (begun := _UNFINISHED.search(text, max(0, len(text) - MAX_CODE - 3))):
            text, self._held = text[: begun.start()], begun[0]
        return without_escapes(text)
