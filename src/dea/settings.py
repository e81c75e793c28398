"""The limits and switches that the environment sets for a whole server. docs/configuration.md has their table."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache

from dea.api import DeaError

_SWITCHES = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False}

inherited_environment = ContextVar[Mapping[str, str]]("inherited_environment", default=os.environ)
"""What a program's environment starts as: the server's own, or during a command from a shell, that shell's."""


@dataclass(frozen=True)
class Settings:
    """Each is the variable of its name in capitals, after `DEA_`."""

    max_sessions: int = 32
    max_exited: int = 100
    max_breakpoints: int = 1000
    max_output: int = 10_000_000
    max_stops: int = 1000
    max_rows: int = 200_000
    max_recording: int = 1_000_000_000
    max_reverse_writes: int = 300
    max_reverse_seconds: int = 10
    max_cursors: int = 4096
    max_arguments: int = 4_000_000
    max_idle: int = 1800
    mask: bool = True


@cache
def settings() -> Settings:
    """Raises if one is misspelt or malformed, so each command asks for them before it does anything else."""
    names = {f"DEA_{field.name.upper()}": field.name for field in fields(Settings)}
    given = {}
    for variable, text in os.environ.items():
        if variable in names and text.strip():
            given[names[variable]] = _read(variable, text.strip().lower())
        elif variable.startswith("DEA_MAX_") and variable not in names:
            nearest = get_close_matches(variable, names, n=1, cutoff=0)[0]
            raise DeaError("bad_argument", f"There is no setting {variable}", f"Did you mean {nearest}?")
    return Settings(**given)  # type: ignore[arg-type]


def _read(variable: str, text: str) -> int:
    if variable == "DEA_MASK":
        if text not in _SWITCHES:
            raise DeaError("bad_argument", f"{variable} is {text!r}", "Set it to on or off")
        return _SWITCHES[text]
    digits = text.replace("_", "").replace(",", "")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 13 and int(digits)):
        raise DeaError("bad_argument", f"{variable} is {text!r}", "Set it to a whole number above 0")
    return int(digits)
