"""Spells the arguments with which `java` runs a file, and with which it lets a debugger in."""

import struct
from pathlib import Path

from dea.api import DeaError

PROGRAMS = (".java", ".jar", ".class")
_AGENT = "-agentlib:jdwp=transport=dt_socket,suspend=y"
_CONSTANT_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 17: 4, 18: 4}
"""By tag, for those of a class file's constants that are neither a text nor one index."""


def agent_flag(address: str) -> str:
    """Has the JVM connect to the helper. It opens no port of its own."""
    return f"{_AGENT},server=n,address={address}"


def waiting_agent_flag(script: Path) -> str:
    """Has the JVM wait at a free port on loopback, and run a script with that. The port closes at the first connection.

    It is for the JVMs of a build tool, which all get the same flags.
    """
    return f"{_AGENT},server=y,quiet=y,address=127.0.0.1:0,launch={script}"


def arguments_for(program: Path) -> list[str]:
    if program.suffix == ".jar":
        return ["-jar", str(program)]
    if program.suffix == ".java":
        return [str(program)]
    try:
        name = _class_name(program.read_bytes())
        return ["-cp", str(program.parents[name.count("/")]), name.replace("/", ".")]
    except (OSError, LookupError, ValueError, TypeError, struct.error):
        message = f"{program.name} is not a class, a jar or a Java source"
        raise DeaError("unsupported", message, "Pass the command that runs it") from None


def _class_name(data: bytes) -> str:
    """Reads it from a class file, as chapter 4 of the JVM Specification lays that out."""
    magic, _, count = struct.unpack_from(">4sIH", data)
    if magic != b"\xca\xfe\xba\xbe":
        raise ValueError(magic)
    starts, at = [0], 10
    while len(starts) < count:
        tag = data[at]
        starts += [at + 1] * (2 if tag in (5, 6) else 1)
        at += 1 + (2 + _short(data, at + 1) if tag == 1 else _CONSTANT_SIZES.get(tag, 2))
    name = starts[_short(data, starts[_short(data, at + 2)])]
    return data[name + 2 : name + 2 + _short(data, name)].decode()


def _short(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2])
