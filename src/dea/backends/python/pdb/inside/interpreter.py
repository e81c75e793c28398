"""Says where the server can begin to read this Python's memory."""

from __future__ import annotations

import sys

from ...inside.scopes import ctypes  # type: ignore[attr-defined]
from ..messages import InterpreterInfo


def describe_interpreter() -> InterpreterInfo | None:
    """Gives None for a build whose layout dea does not know. The calling thread has to last as long as the session."""
    is_known = sys.maxsize > 1 << 32 and not getattr(sys, "abiflags", "?")
    if not (is_known and ctypes and sys.implementation.name == "cpython" and sys.byteorder == "little"):
        return None
    return InterpreterInfo(
        sys.version_info[1], ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))()
    )
