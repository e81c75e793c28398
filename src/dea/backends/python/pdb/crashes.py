"""Reads the stack that `faulthandler` prints at a fatal signal, where no frame is left for the agent to stop in."""

import json
import re
import sys

from dea.api import Crash, Place, Target
from dea.backends.inside.cpython import is_users_python

_SIGNALS = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Floating-point exception": "SIGFPE",
}
_START = rf"Fatal Python error: ({'|'.join(_SIGNALS)})\r?\n"
_STACK = re.compile(r"^(?:Stack|Current thread \S+.*?) \(most recent call first\):\r?\n((?:  .*\n)*)", re.MULTILINE)
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (\S+)', re.MULTILINE)


def find_crash(target: Target, command: str | None, output: str) -> Crash | None:
    """`command` is the line that runs the target, if one does."""
    if not (reports := list(re.finditer(_START, output))):
        return None
    stack = _STACK.search(output, reports[-1].end())
    frames = [(_unescaped(file), int(line), name) for file, line, name in _FRAME.findall(stack[1] if stack else "")]
    places = [Place(file=file, line=line, function=name) for file, line, name in frames if is_users_python(file)]
    return Crash(signal=_SIGNALS[reports[-1][1]], stack=places, hint=_hint(target, command), sums_up=_START)


def _hint(target: Target, command: str | None) -> str:
    if not command:
        return 'To stop in the C code, run that line from a script, with command and backend="gdb"'
    if sys.platform != "linux":
        return "To stop in the C code, pass the interpreter as program, with backend gdb or lldb"
    cwd = f", cwd={json.dumps(str(target.cwd))}" * (target.cwd != target.root)
    also = " and ".join(["env"] * bool(target.env_given) + ["stdin"] * (target.stdin is not None))
    call = f'session_start(command={json.dumps(command)}{cwd}, backend="gdb")'
    return f"{call}{f', with the same {also},' * bool(also)} stops in the C code"


def _unescaped(path: str) -> str:
    """`faulthandler` writes only ASCII."""
    return re.sub(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})", lambda it: chr(int(it[1][1:], 16)), path)
