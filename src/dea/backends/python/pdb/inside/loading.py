"""Imports the agent into a program, whatever that has done to the names of the standard modules."""

from __future__ import annotations

import os
import sys

from ...inside.ownership import STANDARD, is_standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PACKAGE = sys.modules[__name__.partition(".")[0]]


def hide_package() -> None:
    """Takes dea's modules out of `sys.modules`, where the program would find them."""
    for name in [it for it in sys.modules if it.partition(".")[0] == _PACKAGE.__name__]:
        del sys.modules[name]


def import_agent(module: str = "startup", settings: str = "{}") -> tuple[Any, set[str]]:
    """Returns the module that makes the agent, and the names of the standard modules that it has brought in.

    `settings` is their JSON. Only if they ask for it is the recorder imported too.
    """
    path, shadowing = sys.path[:], {name: sys.modules.pop(name) for name in _shadowing()}
    before = set(sys.modules)
    compiled = os.path.join(STANDARD, "../DLLs" if sys.platform == "win32" else "lib-dynload")
    sys.path[:] = [STANDARD, compiled, *path]
    sys.modules[_PACKAGE.__name__] = package = type(sys)(_PACKAGE.__name__)
    package.__path__ = _PACKAGE.__path__
    try:
        isolation = __import__(f"{package.__name__}.backends.python.inside.isolation", fromlist=["import_isolated"])
        records = bool(__import__("json").loads(settings).get("record"))
        names = [module, "recorder.starting"] if records else [module]
        imported = isolation.import_isolated(*(f"{__package__}.{it}" for it in names), nameless=records)
        return imported, set(sys.modules) - before - set(shadowing)
    finally:
        sys.path[:] = path
        sys.modules.update(shadowing)


def _shadowing() -> list[str]:
    """Lists the program's own modules that are loaded under the name of a standard one."""
    names = {it.removesuffix(".py") for it in os.listdir(STANDARD)} & set(sys.modules)
    files = {name: getattr(sys.modules[name], "__file__", None) for name in names}
    return [name for name, file in files.items() if isinstance(file, str) and not is_standard(file)]
