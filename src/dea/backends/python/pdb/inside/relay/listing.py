"""Lists the Python files that may be a project's, on either side of the link, with what tells their contents apart."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

MAX_ENTRIES = 50_000
MAX_SIZE = 4 << 20
_NOT_THE_PROJECT = re.compile(
    r".*/(\.[^/]*|__pycache__|node_modules|(site|dist)-packages|lib(64)?/python3[^/]*(/.*)?|dea-\w{8})"
    r"|/(proc|sys|dev|lib|usr/(lib|lib64|share|include))"
)


def python_files(folders: Iterable[str]) -> Iterator[str]:
    """Goes breadth first, since a folder may be `/` or a home."""
    waiting = [it for it in dict.fromkeys(folders) if "/lib/python3" not in it and "-packages" not in it]
    seen, room = set(waiting), MAX_ENTRIES
    for folder in waiting:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if (room := room - 1) < 0:
                    return
                if not entry.is_dir(follow_symlinks=False):
                    yield from [entry.path] * (entry.name.endswith(".py") and entry.is_file())
                elif not (entry.path in seen or _NOT_THE_PROJECT.fullmatch(entry.path)):
                    seen.add(entry.path)
                    waiting.append(entry.path)


def digest(path: str) -> str | None:
    """Gives None for a file that is empty or unreadable. Line ends do not count, since a checkout may change them."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        if data := file.read(MAX_SIZE).replace(b"\r\n", b"\n"):
            return sha256(data).hexdigest()[:16]
    return None
