"""Puts dea on the PYTHONPATH of a command, and keeps it there when the command sets that variable itself."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dea.api import Target

SITE = Path(__file__).with_name("inside") / "site"
MAX_SCRIPT = 1 << 20
_SCRIPTS = ("*[Mm]akefile", "*/[Mm]akefile", "*.mk", "[Jj]ustfile", "package.json", ".env*", "*.sh", "*/*.sh")
_BEFORE_ASSIGNMENT = r"""(?:^|[;&|(\n]|\b(?:export|env|g?make)(?: +[\w-]+)* )(?:\s*\w+=(?:"[^"]*"|'[^']*'|\S)*\s)*\s*"""
_ASSIGNMENT = re.compile(rf"""{_BEFORE_ASSIGNMENT}PYTHONPATH=(?P<empty>(?:""|'')?(?=[\s;]|$))?""")
_CLEARING = re.compile(r"\benv +(?:-i|-|--ignore-environment|-u +PYTHONPATH) ")
_ISOLATING = re.compile(r"\bpython[\d.]*(?: +-[^\WcmWX]+)*? +(-[^\WcmWX]*[IES][^\WWX]*)\s")
_INLINE = re.compile(r"\bpython[\d.]*(?: +-\w+)*? +(?:-\w*c|-\s|-$|<)")
_SHIM = """\
#!/bin/sh
case ":$PYTHONPATH:" in *:{site}:*) ;; *) export PYTHONPATH={site}${{PYTHONPATH:+:$PYTHONPATH}} ;; esac
exec {program} "$@"
"""


def with_site(target: Target, site: Path) -> Target:
    """Returns the command with which each Python in it imports the `sitecustomize` in `site`."""
    assert target.command
    env = {"PYTHONUNBUFFERED": "1", **target.env, "PYTHONPATH": first_on(target.env.get("PYTHONPATH"), site)}
    if any(b"PYTHONPATH" in script.read_bytes() for script in _scripts(target)):
        env["PATH"] = first_on(env.get("PATH"), _write_shims(target, site))
    return replace(target, command=keeping_site(target.command, str(site)), env=env)


def keeping_site(command: str, site: str) -> str:
    """Puts `site` back wherever the line itself sets or clears PYTHONPATH."""
    quoted = shlex.quote(site)
    command = _ASSIGNMENT.sub(lambda it: it[0] + quoted + ":" * (it["empty"] is None), command)
    return _CLEARING.sub(lambda it: f"{it[0]}PYTHONPATH={quoted} ", command)


def first_on(path: str | None, folder: Path) -> str:
    return os.pathsep.join(filter(None, (str(folder), path)))


def isolating_flag(command: str) -> str | None:
    """Finds a flag with which the command has Python ignore PYTHONPATH."""
    return found[1] if (found := _ISOLATING.search(command)) else None


def kept_out(flag: str) -> str:
    return f"Python was run with {flag}, which keeps dea out: breakpoints do not hit there"


def has_inline_code(command: str) -> bool:
    return bool(_INLINE.search(command))


def _scripts(target: Target) -> Iterator[Path]:
    """Yields the files that a command is likely to run through: those that it names, Makefiles and shell scripts."""
    named = (target.cwd / word for word in (target.command or "").split() if not word.endswith(".py"))
    usual = (file for folder in {target.cwd, target.root} for pattern in _SCRIPTS for file in folder.glob(pattern))
    readable = (it for it in (*named, *usual) if os.path.isfile(it) and os.access(it, os.R_OK))
    return (it for it in readable if it.stat().st_size < MAX_SCRIPT)


def _write_shims(target: Target, site: Path) -> Path:
    """Makes a folder of scripts that put `site` back, and then run the command of the same name."""
    (shims := site / "bin").mkdir()
    venv = Path(target.env.get("VIRTUAL_ENV", site), "bin")
    for folder in map(Path, target.env.get("PATH", os.defpath).split(os.pathsep)):
        patterns = ("*",) if folder == venv else ("python*", "pytest", "uv", "poetry")
        for program in (file for pattern in patterns for file in folder.glob(pattern)):
            if os.access(program, os.X_OK) and not (shim := shims / program.name).exists():
                text = _SHIM.format(site=shlex.quote(str(site)), program=shlex.quote(str(program.absolute())))
                shim.write_text(text, sys.getfilesystemencoding(), "surrogateescape")
                shim.chmod(0o700)
    return shims
