"""Raises the recursion limit by what the recorder's own calls take, and hides that from the program."""

from __future__ import annotations

import sys
from functools import wraps
from operator import index
from typing import Any

from ....inside.isolation import real_sys

NO_ROOM: Any = RecursionError if sys.version_info >= (3, 9, 10) else ()
"""What the recorder catches, to record less near the limit. An older Python would then abort at the next overflow."""
SLOW_FRAMES = 30
"""What it takes to look into a type, or to spell a value."""
CALL_FRAMES = 2 if sys.version_info >= (3, 12) else 3 if NO_ROOM else 2 * SLOW_FRAMES
"""`enter`, `value`, and before 3.12 a call into C. Without `NO_ROOM`, all that the recorder ever takes."""

_get, _set = sys.getrecursionlimit, sys.setrecursionlimit
_extra = 0


def allow_for(frames: int) -> None:
    global _extra
    _extra += frames
    _set(_get() + frames)
    vars(real_sys).update(getrecursionlimit=_get_limit, setrecursionlimit=_set_limit)


def require_room(frames: int = SLOW_FRAMES) -> None:
    """Raises `RecursionError` now, and not amid the work: Python would print one that comes as a generator closes."""
    if frames:
        require_room(frames - 1)


@wraps(_get)
def _get_limit() -> int:
    return _get() - _extra


@wraps(_set)
def _set_limit(limit: int, /) -> None:
    _set(min(limit + _extra, max(limit, 2**31 - 1)) if index(limit) > 0 else limit)
