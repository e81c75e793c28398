"""From the arguments of `session_start` to a target that has been checked."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dea.api import Backend, DeaError, Feature, Target
from dea.sessions import features

_TRUTH = {"true": "true", "1": "true", "yes": "true", "on": "true"} | dict.fromkeys(
    ("false", "0", "no", "off"), "false"
)


def find_folder(root: Path, cwd: str | None) -> Path:
    folder = _absolute(root, cwd) if cwd else root
    if not os.path.isdir(folder):
        raise DeaError("not_found", f"cwd {cwd or folder} is not a folder", f"Relative paths start at {root}")
    return folder


def find_program(root: Path, cwd: Path, program: str, env: Mapping[str, str]) -> Path:
    for folder in (root, cwd):
        if os.path.exists(path := _absolute(folder, program)):
            return path
    if not os.path.dirname(program) and (on_path := shutil.which(program, path=env.get("PATH"))):
        return Path(on_path).absolute()
    hint = "Arguments go in args" if " " in program else f"Relative paths start at {root}"
    raise DeaError("not_found", f"No program {program}", hint)


def environment(changes: Sequence[str]) -> dict[str, str]:
    env = dict(os.environ)
    for change in changes:
        name, sets, value = change.partition("=")
        if not name:
            raise DeaError("bad_argument", f"env entry {change!r} has no name", "Use NAME=value; NAME removes it")
        if sets:
            env[name] = value
        else:
            env.pop(name, None)
    return env


def fit(target: Target, backend: Backend, options: Sequence[str]) -> Target:
    """Adds the options, and refuses whatever the backend would have to ignore."""
    if target.module:
        features.require(backend, Feature.MODULE)
    if target.runtime:
        features.require(backend, Feature.RUNTIME)
    known = features.options(backend)
    chosen = {}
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
        chosen[key] = value
    return replace(target, options=chosen)


def _absolute(base: Path, path: str) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(path)))
