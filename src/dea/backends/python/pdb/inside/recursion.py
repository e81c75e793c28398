"""Makes room for the agent's work in a thread that is close to the recursion limit."""

from __future__ import annotations

import sys
from functools import wraps
from operator import index
from typing import Any, Callable

from ...inside.isolation import real_sys

HEADROOM = 100

_get, _set = sys.getrecursionlimit, sys.setrecursionlimit
_extra = 0


def allow_for(frames: int) -> None:
    """Raises the limit by what dea's calls in the program's code take, and hides that from the program."""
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


def with_headroom(work: Callable[..., Any], *arguments: Any, room: int = HEADROOM) -> Any:
    """Calls `work` with more entries of recursion to spare than the program has left."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + room)
    try:
        return work(*arguments)
    finally:
        try:  # noqa: SIM105 - there may be no room for another frame
            sys.setrecursionlimit(sys.getrecursionlimit() - room)
        except RecursionError:
            pass


def require_room() -> None:
    """Raises `RecursionError` if `with_headroom`, called from the same place, could not put the limit back."""
    sys.setrecursionlimit(sys.getrecursionlimit())


def at_any_depth(work: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `work`, and again with headroom if it runs out. It must have no effect until it is all but done."""
    try:
        return work(*arguments)
    except RecursionError:
        return with_headroom(work, *arguments)
