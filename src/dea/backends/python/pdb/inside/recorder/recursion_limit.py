"""Says how much of the recursion limit the recorder's own calls take."""

from __future__ import annotations

import sys
from typing import Any

NO_ROOM: Any = RecursionError if sys.version_info >= (3, 9, 10) else ()
"""What the recorder catches, to record less near the limit. An older Python would then abort at the next overflow."""
SLOW_FRAMES = 30
"""What it takes to look into a type, or to spell a value."""
CALL_FRAMES = 2 if sys.version_info >= (3, 12) else 3 if NO_ROOM else 2 * SLOW_FRAMES
"""`enter`, `value`, and before 3.12 a call into C. Without `NO_ROOM`, all that the recorder ever takes."""


def require_room(frames: int = SLOW_FRAMES) -> None:
    """Raises `RecursionError` now, and not amid the work: Python would print one that comes as a generator closes."""
    if frames:
        require_room(frames - 1)
