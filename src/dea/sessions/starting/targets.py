"""Checks the arguments of `session_start`, and turns them into a target."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dea.api import Backend, DeaError, Feature, Target
from dea.sessions import features
from dea.sessions.starting import elsewhere
from dea.settings import inherited_environment

_TRUTH = {"true": "true", "1": "true", "yes": "true", "on": "true"} | dict.fromkeys(
    ("false", "0", "no", "off"), "false"
)


def find_folder(root: Path, cwd: str | None) -> Path:
    folder = _absolute(root, cwd) if cwd else root
    if not os.path.isdir(folder):
        raise DeaError("not_found", f"cwd {cwd or folder} is not a folder", f"Relative paths start at {root}")
    return folder


def find_program(root: Path, cwd: Path, program: str, env: Mapping[str, str]) -> Path:
    """Where it is; or where it would be, if it does not exist."""
    for folder in (root, cwd):
        if os.path.exists(path := _absolute(folder, program)):
            return path
    on_path = None if os.path.dirname(program) else shutil.which(program, path=env.get("PATH"))
    return Path(on_path).absolute() if on_path else _absolute(root, program)


def require_program(path: Path | None, program: str, root: Path) -> Path:
    if not (path and os.path.exists(path)):
        hint = (
            f"Use session_start(command={json.dumps(program)})" if " " in program else f"Relative paths start at {root}"
        )
        raise DeaError("not_found", f"No program {program}", hint)
    return path


def find_file(root: Path, cwd: Path, name: str, argument: str) -> Path:
    for folder in (root, cwd):
        if os.path.exists(path := _absolute(folder, name)):
            return path
    raise DeaError("not_found", f"No {argument} file {name}", f"Relative paths start at {root}")


def find_pid(attach: str) -> int:
    from dea.sessions.starting.pids import find_process  # psutil is slow to import, and only this needs it

    return find_process(attach.strip())


def parse_address(connect: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]:|([\w.-]*):)?([0-9]{1,5})", connect.strip())
    if not found or not 0 < int(found[3]) < 65536:
        raise DeaError("bad_argument", f"connect is not host:port: {connect}", "For example, localhost:5678")
    return found[1] or found[2] or "127.0.0.1", int(found[3])


def variable_name(change: str) -> str:
    """Windows ignores case in these, and `os.environ` keeps them in capitals there."""
    name = change.partition("=")[0]
    return name.upper() if os.name == "nt" else name


def environment(changes: Sequence[str]) -> dict[str, str]:
    env = dict(inherited_environment.get())
    for change in changes:
        _, sets, value = change.partition("=")
        if not (name := variable_name(change)):
            raise DeaError("bad_argument", f"env entry {change!r} has no name", "Use NAME=value; NAME removes it")
        if sets:
            env[name] = value
        else:
            env.pop(name, None)
    return env


def fit(target: Target, backend: Backend, options: Sequence[str]) -> Target:
    """Adds the options, and refuses whatever the backend would have to ignore."""
    if target.program and target.launches and not target.build and backend.is_project(target.program):
        target = replace(target, build=target.program)
    for feature in map(Feature, ("command", "module", "runtime", "attach", "connect", "core", "build")):
        if getattr(target, feature):
            features.require(backend, feature)
    known = features.options(backend)
    chosen: dict[str, str] = {}
    for option in options:
        key, sets, value = option.partition("=")
        if key not in known:
            hint = f"Its options: {', '.join(known) or 'none'}"
            raise DeaError("unsupported", f"The {backend.name} backend has no option {key}", hint)
        if known[key].flag:
            value = _TRUTH.get(value.lower(), "") if sets else "true"
        if not value:
            form = "true or false" if known[key].flag else "a value"
            raise DeaError("bad_argument", f"Option {key} takes {form}", known[key].help)
        if key == "source_map":
            value = "\n".join(filter(None, (chosen.get(key), _mapping(value, target.root))))
        chosen[key] = value
    if chosen.get("tty") == "true" and not target.launches:
        raise DeaError("bad_argument", "Only a program that dea starts can get a terminal", "Leave tty out")
    elsewhere.check(target := replace(target, options=chosen))
    return target


def _mapping(value: str, root: Path) -> str:
    theirs, _, ours = value.partition("=")
    if not (theirs and ours) or len(value.splitlines()) > 1:
        raise DeaError("bad_argument", f"source_map is not THEIRS=OURS: {value}", "For example, source_map=/app=.")
    if not os.path.isdir(folder := _absolute(root, ours)):
        raise DeaError("not_found", f"source_map: {ours} is not a folder", f"Relative paths start at {root}")
    return f"{theirs}={folder}"


def _absolute(base: Path, path: str) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(path)))
