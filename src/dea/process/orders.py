"""What the scripts in `standalone` are told, and how they are started."""

import asyncio
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dea.api import Command

LINE_LIMIT = 256 * 1024 * 1024
"""The longest line that a debugger may send: a whole value, with every character escaped."""
CHUNK = 65536

Order = dict[str, Any]


@dataclass(frozen=True)
class Channel:
    """A private two-way line to a child."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    far: tuple[int, int]
    """The descriptors that the child reads and writes. They may be one and the same."""


def script(name: str) -> list[str]:
    """The command line for a script in `standalone`, deaf to the user's Python settings."""
    # The python.exe of a virtual environment only starts this one, as a second process.
    python = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
    return [python, "-E", "-S", str(Path(__file__).with_name("standalone") / name)]


def order(command: Command, stdio: Sequence[int], inherited: Sequence[int] = ()) -> Order:
    return {
        "argv": list(command.argv),
        "cwd": command.cwd and str(command.cwd),
        "env": dict(os.environ if command.env is None else command.env),
        "stdio": list(stdio),
        "inherited": list(inherited),
    }
