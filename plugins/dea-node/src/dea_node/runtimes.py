"""Finds Node, and the flags with which it runs a TypeScript file as the project does."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dea.api import Command, DeaError, Launcher, find_debugger

OLDEST = 20
FIX = f"Install Node.js {OLDEST} or later from nodejs.org, or set DEA_NODE to its path"
_STRIPS_TYPES = (22, 7)


def find_node(runtime: str | None, env: Mapping[str, str]) -> str:
    chosen = runtime or os.environ.get("DEA_NODE")
    for name in [chosen] if chosen else ["node", "nodejs"]:
        if found := find_debugger(name, env.get("PATH")):
            return found
    raise DeaError("unavailable", f"{chosen or 'node'} was not found", FIX)


async def version_of(node: str, launcher: Launcher) -> tuple[int, ...]:
    said = (await launcher.run(Command([node, "--version"]))).output.strip()
    if not (found := re.match(r"v(\d+)\.(\d+)\.(\d+)", said)):
        raise DeaError("unavailable", f"node --version says {said[:60]!r}", FIX)
    return tuple(map(int, found.groups()))


async def typescript_flags(program: Path, node: str, launcher: Launcher) -> list[str]:
    """Goes by the project's scripts, else by what it has installed, else by what Node can do itself."""
    package = _package_of(program)
    scripts = " ; ".join(map(str, package.get("scripts", {}).values()))
    installed = {name: folder for name in ("tsx", "ts-node") if (folder := _installed(name, program))}
    used = [name for name in installed if re.search(rf"(?<![\w.-]){name}\b", scripts)]
    by_itself = not used and program.suffix != ".tsx" and re.search(r"\bnode\s[^;&|]*\.[cm]?ts\b", scripts)
    loader = next(iter(used or installed), None)
    if (by_itself or not loader) and program.suffix != ".tsx" and await version_of(node, launcher) >= _STRIPS_TYPES:
        mode = "strip" if by_itself and "transform-types" not in scripts else "transform"
        return [f"--experimental-{mode}-types", "--disable-warning=ExperimentalWarning"]
    if loader == "tsx":
        return ["--import", (installed[loader] / "dist/loader.mjs").as_uri()]
    if loader and (program.suffix == ".mts" or (package.get("type") == "module" and program.suffix != ".cts")):
        return ["--loader", (installed[loader] / "esm.mjs").as_uri(), "--disable-warning=ExperimentalWarning"]
    if loader:
        return ["--require", str(installed[loader] / "register")]
    hint = "npm install --save-dev tsx; or pass the command that builds and runs it"
    raise DeaError("unavailable", f"Nothing here runs {program.name}: no tsx or ts-node, and this Node cannot", hint)


def _package_of(program: Path) -> dict[str, Any]:
    for file in (folder / "package.json" for folder in program.parents):
        try:
            return dict(json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            continue
    return {}


def _installed(name: str, program: Path) -> Path | None:
    return next(filter(Path.is_dir, (folder / "node_modules" / name for folder in program.parents)), None)
