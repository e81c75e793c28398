"""Raises the recursion limit by what the recorder's own calls take, and hides that from the program."""

from __future__ import annotations

import sys
from functools import wraps
from operator import index

from ....inside.isolation import real_sys

_get, _set = sys.getrecursionlimit, sys.setrecursionlimit
_extra = 0


def allow_for(frames: int) -> None:
    global _extra
    _extra += frames
    _set(_get() + frames)
    vars(real_sys).update(getrecursionlimit=_get_limit, setrecursionlimit=_set_limit)


@wraps(_get)
def _get_limit() -> int:
    return _get() - _extra


@wraps(_set)
def _set_limit(limit: int, /) -> None:
    _set(min(limit + _extra, max(limit, 2**31 - 1)) if index(limit) > 0 else limit)
