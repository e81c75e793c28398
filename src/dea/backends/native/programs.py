"""Recognising a compiled program, and setting it up so that its output shows at each stop."""

import os
import re

from dea.api import Command, DeaError, Launcher, Target

_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_ELF64 = b"\x7fELF\x02"
_ASSIGNMENT = re.compile(r"(?<![=!<>\[])=(?![=>])")
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


def is_native(target: Target) -> bool:
    return target.head(4).startswith(_MAGIC)


async def program_command(target: Target, launcher: Launcher) -> Command:
    program = target.program
    assert program
    if not is_native(target):
        raise DeaError("launch_failed", f"{program.name} is not a compiled program", "Build it with -g, and pass that")
    if not os.access(program, os.X_OK):
        raise DeaError("launch_failed", f"{program.name} is not executable", "Run chmod +x on it, or link it")
    command = Command([str(program), *target.args], target.cwd, target.env)
    return command if target.flag("tty") else await _unbuffered(command, target, launcher)


def check_condition(condition: str) -> None:
    """`x = 5` is a valid condition in C, one that corrupts the program and is always true."""
    if _ASSIGNMENT.search(_QUOTED.sub("", condition)):
        raise DeaError("bad_argument", f"The condition {condition} assigns", "Compare with ==")


async def _unbuffered(command: Command, target: Target, launcher: Launcher) -> Command:
    """C holds back what it prints to a pipe. `stdbuf` knows the environment that makes it stop."""
    if not target.head().startswith(_ELF64):
        return command
    inherited = {name: target.env[name] for name in ("LD_PRELOAD",) if name in target.env}
    try:
        listed = await launcher.run(Command(["stdbuf", "-o0", "env"], env={"PATH": os.defpath, **inherited}))
    except DeaError:
        return command
    env = {**target.env, **dict(re.findall(r"^(LD_PRELOAD|_STDBUF_O)=(.*)$", listed.output, re.MULTILINE))}
    # AddressSanitizer would refuse to start behind a preloaded library.
    env["ASAN_OPTIONS"] = ":".join(filter(None, ("verify_asan_link_order=0", env.get("ASAN_OPTIONS"))))
    return Command(command.argv, command.cwd, env)
