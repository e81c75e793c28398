"""Decides how dea enters a Python that is starting: at once if dea launched it, or on standby if a command did."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys

from . import loading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from .startup import Agent


def prepare(site: str) -> Callable[[], None] | None:
    """Returns what to call once the program's own `sitecustomize` has run. `site` is the folder that has dea's."""
    standby = None
    if sys.platform != "win32" and os.path.exists(os.path.join(site, "socket")):
        from .standby import Standby

        standby = Standby(site)
    loading.hide_package()
    if "DEA_AGENT" not in os.environ:
        return standby.start if standby and _is_main_interpreter() else None
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.stdin, sys.stdout, sys.stderr):  # as on a console; a pipe would get the local code page
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # type: ignore[union-attr,unused-ignore]
    startup, imported = loading.import_agent(settings=os.environ["DEA_AGENT"])
    agent: Agent = startup.launched(site, imported)
    return (lambda: standby.start(agent)) if standby else agent.start


def _is_main_interpreter() -> bool:
    """A subinterpreter imports `sitecustomize` again. Only the main one may set a signal's handler."""
    try:
        _signal.signal(_signal.SIGURG, _signal.getsignal(_signal.SIGURG) or _signal.SIG_DFL)
    except ValueError:
        return False
    return True
