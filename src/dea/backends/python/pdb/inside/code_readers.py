"""Tells the two kinds of code apart that read `function.__code__`.

Some want the bytecode as it was written. Others compare the object with a frame's, and so need the one that runs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import FrameType

from ...inside.isolation import real_sys

_OWN_PACKAGE = __name__.partition(".")[0]
_OF_FRAMES = frozenset(("f_code", "set_local_events"))
_OF_BYTECODE = frozenset(("co_code", "co_consts", "co_names", "marshal", "dis"))
_IMPORTS_DIS = re.compile(rb"(?:import|from) (?:dis|opcode)\b")


def needs_running_code(reader: FrameType) -> bool:
    """Goes by the names in the function that reads, and if they do not tell, by those in its package."""
    names, module = reader.f_code.co_names, reader.f_globals.get("__name__")
    package = module.partition(".")[0] if type(module) is str else ""
    if package == _OWN_PACKAGE or not _OF_FRAMES.isdisjoint(names):
        return True
    return _OF_BYTECODE.isdisjoint(names) and _reads_only_frames(package)


@cache
def _reads_only_frames(package: str) -> bool:
    reads_frames = False
    for path in _files_of(package):
        with suppress(OSError), open(path, "rb") as file:
            if _IMPORTS_DIS.search(text := file.read()):
                return False
            reads_frames = reads_frames or b".f_code" in text
    return reads_frames


def _files_of(package: str) -> Iterator[str]:
    path = getattr(real_sys.modules.get(package), "__dict__", {}).get("__file__") or ""
    if os.path.basename(path) != "__init__.py":
        yield path
        return
    for folder, _, names in os.walk(os.path.dirname(path)):
        yield from (os.path.join(folder, it) for it in names if it.endswith(".py"))
