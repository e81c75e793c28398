"""Makes room for the agent's work in a thread that is close to the recursion limit."""

from __future__ import annotations

import sys
from typing import Any, Callable

HEADROOM = 100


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
