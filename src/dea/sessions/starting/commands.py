"""Runs a command line in a shell, and reads from its output why it failed."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dea.api import Backend, Command, DeaError, Exited, Host, Target

NOT_FOUND = 127
MAX_ERRORS = 20
_MISSING = re.compile(r"^.*?([^\s:]+): (?:command not found|not found|No such file or directory)$", re.MULTILINE)
_COMPILER_ERROR = re.compile(
    r"^(?P<c>\S+?\.(?:[chCS]|cc|hh|[chi]pp|[ch]xx|inc|cu|mm?):\d+:(?:\d+:)? (?:fatal )?error: .*"
    r"|.*: undefined reference to .*)$"
    r"|^(?P<rust>error(?:\[E\d+\])?: .*)\n *--> (?P<place>\S+)$",
    re.MULTILINE,
)
_MSBUILD_ERROR = re.compile(
    r"^ *(\S.*?)(?:\((\d+)[\d,]*\))? ?: error ([A-Z]+\d+): (.*?)(?: \[/.*\])?\r?$", re.MULTILINE
)
_GO_ERROR = re.compile(r"^# \S.*\n((?:\S+\.go:\d+:\d+: .*\n(?:\t.*\n)*)+)", re.MULTILINE)


def with_project_path(root: Path, cwd: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Puts the project's virtual environment and its npm commands first on the PATH, as activating them would."""
    folders = [it for it in (cwd, *cwd.parents) if it == cwd or it.is_relative_to(root)] + [root]
    venvs = (folder / name for folder in folders for name in (".venv", "venv", "env"))
    venv = next((it for it in venvs if (it / "pyvenv.cfg").is_file()), None)
    first = [venv and venv / ("Scripts" if os.name == "nt" else "bin"), *(it / "node_modules/.bin" for it in folders)]
    path = [*dict.fromkeys(str(it) for it in first if it and it.is_dir()), env.get("PATH", os.defpath)]
    return {**env, "PATH": os.pathsep.join(path)} | ({"VIRTUAL_ENV": str(venv)} if venv else {})


def in_shell(target: Target, *flags: str) -> Command:
    assert target.command
    return Command([shutil.which("bash") or "/bin/sh", *flags, "-c", target.command], target.cwd, target.env)


async def prepare(backend: Backend, target: Target, host: Host) -> Target:
    """Has the shell check the command's syntax, and the backend set it up."""
    target = replace(target, env=with_project_path(target.root, target.cwd, target.env))
    checked = await host.launcher.run(in_shell(target, "-n"))
    if checked.code:
        complaint = re.sub(r"^\S*sh: (-c: )?(line )?\d+: ", "", checked.output.strip().partition("\n")[0])
        raise DeaError("bad_argument", f"The shell cannot read the command: {complaint}", "Type it as in bash")
    return await backend.prepare(target, host)


def failure(exited: Exited, output: str, root: Path, found: Sequence[str] = ()) -> DeaError | None:
    """Returns the error for a command that did not get as far as running its program.

    `found` are the build errors that the backend has read in the output.
    """
    if not exited.code:
        return None
    if exited.code == NOT_FOUND and (missing := _MISSING.findall(output)):
        hint = "Check its spelling and cwd. The project's .venv and node_modules/.bin are on its PATH"
        return DeaError("not_found", f"Command not found: {missing[-1]}", hint)
    errors = [it["c"] or f"{it['place']}: {it['rust']}" for it in _COMPILER_ERROR.finditer(output)]
    errors += found
    errors += (line for block in _GO_ERROR.findall(output) for line in block.splitlines() if line[0] != "\t")
    errors += dict.fromkeys(  # its summary repeats them
        f"{file.removeprefix(f'{root}/')}{line and f':{line}'} {code} {text}"
        for file, line, code, text in _MSBUILD_ERROR.findall(output)
    )
    if errors:
        message = f"The build failed, and the command exited with {exited.code}"
        return DeaError("build_failed", message, "Fix it, then session_restart", errors[:MAX_ERRORS])
    return None


def nothing_debugged(backend: Backend, why: str | None) -> str:
    return f"Nothing was debugged: {why or f'the command started no {backend.command_process}'}"
