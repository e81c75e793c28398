"""The rules of a .gitignore file.

Each is tested on one entry, as git does while it walks. Libraries also test the folders above an entry, and so differ
from git wherever a rule takes a folder back in.
"""

import contextlib
import sys
from collections.abc import Iterable

import regex

_PART = regex.compile(r"(?<=^|/)\*{2,}(?:/|$)|\*|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\?.", regex.DOTALL)
_FLAGS = regex.DOTALL | (regex.IGNORECASE if sys.platform in ("win32", "darwin") else 0)  # as git is set up there


class Ignores:
    def __init__(self, lines: Iterable[str]) -> None:
        for_files, for_folders = [], []
        for line in lines:
            rule = regex.sub(r"(?<!\\) +$", "", line)
            glob = rule.removeprefix("!").removesuffix("/")
            if glob and not rule.startswith("#"):
                with contextlib.suppress(regex.error):  # git passes over a line that is no pattern
                    option = regex.compile(f"(?P<{'kept' if rule[0] == '!' else 'ignored'}>{_translate(glob)})").pattern
                    for_folders.append(option)
                    for_files += [] if rule.endswith("/") else [option]
        # The last rule that matches decides, so it is tried first.
        self._files, self._folders = (regex.compile("|".join(it[::-1]), _FLAGS) for it in (for_files, for_folders))

    def verdict(self, path: str, *, folder: bool) -> bool | None:
        """Whether a path, relative and with slashes, is ignored. None if no rule is about it."""
        match = (self._folders if folder else self._files).fullmatch(path, concurrent=True, timeout=1)
        return match.lastgroup == "ignored" if match else None


def _translate(glob: str) -> str:
    parts = [] if "/" in glob else ["(?:.*/)?+"]
    for part in _PART.findall(glob.removeprefix("/")):
        if part.startswith("**") and "/" in glob:
            parts.append("(?:.*/)?" if part.endswith("/") else ".+")
        elif part[0] in "*?":
            parts.append("[^/]*" if part[0] == "*" else "[^/]")
        elif part[0] == "[" and len(part) > 1:
            parts.append("(?!/)" + regex.sub(r"^\[!", "[^", part))
        else:
            parts.append(regex.escape(part[-1]))
    return "".join(parts)
