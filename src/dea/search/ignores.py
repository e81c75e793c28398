"""Applies the rules of a .gitignore file.

A rule is tested on one entry, as git does while it walks. pathspec also tests the folders above an entry, and so
differs from git wherever a rule takes a folder back in, as `!*/` does.
"""

import contextlib
import os
import sys
from collections.abc import Iterable

import regex

_PART = regex.compile(r"(?<=^|/)\*{2,}(?:/|$)|\*|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\?.", regex.DOTALL)
_FLAGS = regex.DOTALL | (regex.IGNORECASE if sys.platform in ("win32", "darwin") else 0)  # as git is set up there


class Ignores:
    """The rules of one ignore file. They apply below `folder`, which ends in a separator."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._prefix = len(folder)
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

    def matches(self, path: str, *, folder: bool = False) -> bool | None:
        """Tells whether a path is ignored. Returns None if no rule is about it."""
        relative = path[self._prefix :].replace(os.sep, "/")
        match = (self._folders if folder else self._files).fullmatch(relative, concurrent=True, timeout=1)
        return match.lastgroup == "ignored" if match else None


def _translate(glob: str) -> str:
    parts = [] if "/" in glob else ["(?>(?:.*/)?)"]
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
