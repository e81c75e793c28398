"""Recognises a Python program, and finds the interpreter that it belongs to."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dea.api import Command, DeaError, Launcher, Target, find_debugger

OLDEST = (3, 9)
VENV_NAMES = (".venv", "venv", "env")
_STORE = "\\Microsoft\\WindowsApps\\"
"""Where Windows keeps a python.exe that may only offer to install one."""
_HINT = "Pass runtime: the path of a Python 3.9 or newer, or of its virtual environment"
# It has no % and prints only ASCII, since on Windows it may pass through a batch file and a code page.
_PROBE = (
    "import sys; v, f = sys.version_info, sys.flags; "
    "print(('python', v[0], v[1], [ord(it) for it in sys.executable], f.ignore_environment + f.no_site))"
)


def is_python(target: Target) -> bool:
    if target.program is None:
        return bool(target.module)
    return (
        target.program.suffix.lower() in (".py", ".pyw", ".pyz")
        or (target.program / "__main__.py").is_file()
        or re.match(rb"#!.*python", target.head()) is not None
    )


def is_notebook(target: Target) -> bool:
    return bool(target.program and target.program.suffix == ".ipynb")


def python_arguments(target: Target) -> list[str]:
    """Gives the end of Python's command line: the script or the module, and its arguments."""
    script = target.invocation or str(target.program)
    what = ["-m", target.module] if target.module else [os.path.join(".", script) if script[0] == "-" else script]
    return [*what, *target.args]


class Interpreter(NamedTuple):
    path: str
    wrapped: bool = False
    """Whether it is a shim or a script, which may change the environment before it runs Python."""
    isolated: bool = False
    """Whether that runs Python with -I, -E or -S."""


async def find_interpreter(target: Target, launcher: Launcher) -> Interpreter:
    python = _requested(target, target.runtime) if target.runtime else next(_candidates(target))
    if python == sys.executable:
        return Interpreter(python)
    # Asked first, because a wrong runtime would otherwise be handed the user's script to run.
    answer = await launcher.run(Command([python, "-c", _PROBE], target.cwd, target.env))
    found = re.search(r"\('python', (\d+), (\d+), \[([\d, ]*)\], (\d+)\)", answer.output)
    if answer.code or not found:
        said = answer.output.strip()[-200:]
        raise DeaError("launch_failed", f"{python} is not a working Python" + (f": {said}" if said else ""), _HINT)
    if (int(found[1]), int(found[2])) < OLDEST:
        raise DeaError("unsupported", f"{python} is Python {found[1]}.{found[2]}, which is too old", _HINT)
    executable = "".join(chr(int(code)) for code in re.findall(r"\d+", found[3]))
    return Interpreter(python, wrapped=executable != python, isolated=found[4] != "0")


def _requested(target: Target, runtime: str) -> str:
    for folder in (target.root, target.cwd):
        path = folder / os.path.expanduser(runtime)
        if python := str(path) if path.is_file() else _in_environment(path):
            return python
    if python := shutil.which(runtime, path=target.env.get("PATH")):
        return python
    raise DeaError("not_found", f"No runtime {runtime}", _HINT)


def _candidates(target: Target) -> Iterator[str]:
    # An installed command, such as .venv/bin/flask, names its own.
    shebang = re.match(rb"#!\s*(/\S*python[\d.]*)\s", target.head())
    if shebang and target.program and not target.program.suffix and os.path.isfile(shebang[1]):
        yield os.fsdecode(shebang[1])
    start = target.program.parent if target.program else target.cwd
    inside = [folder for folder in start.parents if folder.is_relative_to(target.root)]
    environments = [folder / name for folder in (start, *inside, target.cwd, target.root) for name in VENV_NAMES]
    if active := target.env.get("VIRTUAL_ENV"):
        environments.append(Path(active))
    yield from filter(None, map(_in_environment, environments))
    on_path = (find_debugger(name, target.env.get("PATH")) for name in ("python3", "python"))
    yield from (python for python in on_path if python and _STORE not in python)
    yield sys.executable


def _in_environment(folder: Path) -> str | None:
    pythons = (folder / "bin" / "python", folder / "Scripts" / "python.exe", folder / "python.exe")
    return next((str(python) for python in pythons if os.path.isfile(python)), None)
