"""Recognises a .NET program or process, and finds the runtime that it needs."""

import asyncio
import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dea.api import DeaError, find_debugger
from dea.backends.dotnet.metadata.assembly import Assembly, read_assembly

CORE = "Microsoft.NETCore.App"
YOUNG = 2
"""Seconds that a new process gets to load its runtime."""
INSTALL = "Install the .NET SDK (https://dot.net), and put dotnet on PATH or set DOTNET_ROOT"
_FOLDERS = ("~/.dotnet", "/usr/share/dotnet", "/usr/lib/dotnet", "/usr/local/share/dotnet", r"C:\Program Files\dotnet")


@dataclass(frozen=True)
class App:
    """Describes a runnable assembly, and the runtime that it asks for."""

    assembly: Assembly
    framework: str
    """Such as `net10.0`."""
    needs: Mapping[str, str]
    """The versions of the shared frameworks that it runs on; none if it carries its own."""
    rolls_forward: bool

    def host(self, env: Mapping[str, str]) -> list[str]:
        """Returns the command line that runs it. Raises if its runtime is not installed."""
        path = self.assembly.path
        if not self.needs:
            return [str(path.with_suffix(".exe" if os.name == "nt" else ""))]
        dotnet = find_dotnet(env)
        for name, version in self.needs.items():
            if not self.runtime(dotnet, name, env):
                present = ", ".join(it.name for it in _installed(dotnet, name)) or "none"
                message = f"{path.name} needs {name} {version}; installed: {present}"
                raise DeaError("unavailable", message, "Install that runtime, or pass env DOTNET_ROLL_FORWARD=Major")
        return [str(dotnet), str(path)]

    def runtime(self, dotnet: Path, name: str, env: Mapping[str, str]) -> Path | None:
        """Finds the folder of the shared framework that it would get."""
        wanted = _numbers(self.needs[name])
        enough = [folder for folder in _installed(dotnet, name) if _numbers(folder.name) >= wanted]
        same = [folder for folder in enough if _numbers(folder.name)[0] == wanted[0]]
        rolls = self.rolls_forward or "major" in env.get("DOTNET_ROLL_FORWARD", "").lower()
        return same[-1] if same else enough[-1] if enough and rolls else None


def assembly_of(program: Path) -> Path:
    """Returns the dll that an apphost starts, or any other file itself."""
    if program.suffix.lower() == ".dll":
        return program
    beside = program.with_name(program.name.removesuffix(".exe") + ".dll")
    return beside if beside.with_suffix(".runtimeconfig.json").is_file() else program


def is_app(program: Path) -> bool:
    return bool(program.name) and assembly_of(program).suffix.lower() == ".dll"


def read_app(program: Path) -> App:
    path = assembly_of(program)
    if not (assembly := read_assembly(path)):
        hint = "Pass a dll, its apphost or a project. A single-file or native AOT build cannot be debugged as .NET"
        raise DeaError("unsupported", f"{path.name} is not a .NET assembly", hint)
    if not assembly.entry_point:
        raise DeaError("launch_failed", f"{path.name} is a library", "Pass the program that uses it")
    config = path.with_suffix(".runtimeconfig.json")
    try:
        options = read_json(config)["runtimeOptions"]
        needs = {
            it["name"]: it["version"] for it in options.get("frameworks") or filter(None, [options.get("framework")])
        }
        return App(assembly, options.get("tfm", "unknown"), needs, "major" in options.get("rollForward", "").lower())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        message = f"{path.name} has no readable {config.name} beside it"
        hint = "Pass the dll in bin/, not obj/. Programs for the .NET Framework cannot be debugged"
        raise DeaError("launch_failed", message, hint) from None


def assemblies_of(main: Path) -> list[Path]:
    """Lists a main assembly, and those of the projects and files that it was built with, but not of its packages."""
    try:
        libraries = read_json(main.with_suffix(".deps.json"))["libraries"]
        names = [name.partition("/")[0] for name, it in libraries.items() if it["type"] in ("project", "reference")]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        names = []
    return list(dict.fromkeys((main, *(main.with_name(f"{name}.dll") for name in names))))


def read_json(path: Path) -> Any:
    """Reads one of .NET's settings files, which may have comments, trailing commas and a byte order mark."""
    text = path.read_text("utf-8-sig")
    for noise in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(rf'("(?:\\.|[^"\\])*")|{noise}', r"\1", text, flags=re.DOTALL)
    return json.loads(text)


def find_dotnet(env: Mapping[str, str] = os.environ) -> Path:
    folders = [env.get("PATH"), env.get("DOTNET_ROOT"), os.environ.get("PATH"), *map(os.path.expanduser, _FOLDERS)]
    for found in filter(None, (find_debugger("dotnet", folder) for folder in folders if folder)):
        return Path(found).resolve()
    raise DeaError("unavailable", "dotnet was not found", INSTALL)


def main_assembly(pid: int) -> Path | None:
    """Finds the main assembly of a process from its command line."""
    import psutil

    try:
        process = psutil.Process(pid)
        words = [process.exe(), *process.cmdline()[1:]] if "dotnet" in process.name() else [process.exe()]
        return next((assembly_of(it) for it in (Path(process.cwd(), word) for word in words) if is_app(it)), None)
    except (psutil.Error, OSError):
        return None


def environment_of(pid: int) -> Mapping[str, str]:
    import psutil

    try:
        return psutil.Process(pid).environ()
    except psutil.Error:
        return os.environ


def ancestors(pid: int) -> list[int]:
    """Lists a process's parent, and then that one's."""
    import psutil

    try:
        return [it.pid for it in psutil.Process(pid).parents()]
    except psutil.Error:
        return []


def has_clr(pid: int) -> bool:
    import psutil

    try:
        if not hasattr(psutil.Process, "memory_maps"):  # macOS
            return main_assembly(pid) is not None
        return any("coreclr." in os.path.basename(it.path) for it in psutil.Process(pid).memory_maps())
    except psutil.Error:
        return False


async def require_clr(pid: int) -> None:
    import psutil

    try:
        process = psutil.Process(pid)
        process.cwd()  # as a debugger needs to, this takes the process's own user
        while not has_clr(pid):
            if time.time() - process.create_time() > YOUNG + 1:  # the clock of processes ticks in seconds
                message = f"Process {pid} ({process.name()}) has not loaded .NET"
                raise DeaError("unsupported", message, "Attach to the program itself, or leave backend out")
            await asyncio.sleep(0.05)
    except psutil.AccessDenied:
        raise DeaError("launch_failed", f"Process {pid} belongs to another user", "Run dea as that user") from None
    except psutil.Error:
        raise DeaError("not_found", f"Process {pid} has ended", "Give its current pid, or its name") from None


def oldest(dotnet: Path) -> Path | None:
    """Finds the oldest installed runtime that takes start-up hooks. What is compiled for it loads in all the later."""
    return next((folder for folder in _installed(dotnet, CORE) if _numbers(folder.name) >= [3]), None)


def _installed(dotnet: Path, name: str) -> list[Path]:
    return sorted((dotnet.parent / "shared" / name).glob("[0-9]*"), key=lambda folder: _numbers(folder.name))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
