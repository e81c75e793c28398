"""Tells of the processes that the program starts, while no trace function would see them."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any, Callable

from ...inside.isolation import real_sys


def before_spawning(tell: Callable[[object], None]) -> None:
    """`tell` gets the command line."""
    module, name, position = (
        ("_winapi", "CreateProcess", 1) if sys.platform == "win32" else ("_posixsubprocess", "fork_exec", 0)
    )
    __import__(module)
    spawn = getattr(real_sys.modules[module], name)

    @wraps(spawn)
    def tell_and_spawn(*arguments: Any) -> Any:
        tell(arguments[position])
        try:
            return spawn(*arguments)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise

    setattr(real_sys.modules[module], name, tell_and_spawn)
    if hasattr(subprocess := real_sys.modules.get("subprocess"), "_fork_exec"):
        vars(subprocess)["_fork_exec"] = tell_and_spawn
