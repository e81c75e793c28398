"""Defines the `delve` backend: which targets it suits, and how it builds a program and starts debugging."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dea.api import (
    Availability,
    Backend,
    Command,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Option,
    Target,
    hookimpl,
)
from dea.dap import Body, DapBackend
from dea_delve.commands import BUILD_ID, Programs
from dea_delve.debuggee import DelveDebuggee
from dea_delve.tools import FIXES, SETTINGS, find_tool, start_delve

DEA_API = 1

BUILD_DEADLINE = 600


class Delve(Backend):
    name = "delve"
    suffixes = (".go",)
    commands = ("go", "gotestsum")
    markers = ("go.mod", "go.work")
    command_process = "Go program of the project by go run, go test, or a path in the command itself"
    addresses = r"0x[0-9a-f]{5,}"
    sample = Path(__file__).with_name("buggy.go")
    features = frozenset(
        {
            *DapBackend.features,
            Feature.COMMAND,
            Feature.ATTACH,
            Feature.TTY,
            Feature.ASSIGN,
            Feature.DELTAS,
            Feature.TRACK,
        }
    )
    options = {  # noqa: RUF012
        "test": Option("Debug the package's tests"),
        "tags": Option("Build tags, with commas between", flag=False),
        "follow": Option("For a command: debug what its programs start with go run or go test; on by default"),
    }

    async def check(self, launcher: Launcher) -> Availability:
        said = (await launcher.run(Command([find_tool("dlv"), "version"]))).output
        if version := re.search(r"Version: (\S+)", said):
            return Availability(available=True, version=f"Delve {version[1]}")
        return Availability(available=False, cause=f"dlv version says {said[:60]!r}", fix=FIXES["dlv"])

    def suits(self, target: Target) -> int:
        if target.connect or target.core:
            return 0
        if target.attach and not target.program:
            target = replace(target, program=_executable_of(target.attach))
        return 30 if _is_source(target.program) or BUILD_ID.search(target.head(16384)) else 0

    async def start(self, target: Target, host: Host) -> Debuggee:
        if target.flag("follow"):
            raise DeaError("unsupported", "Delve follows children only in a command", "Pass command")
        configuration: Body = dict(SETTINGS)
        if target.options and not (target.launches and _is_source(target.program)):
            _refuse_build_options(target, "Pass its package")
        if target.attach:
            configuration |= {"mode": "local", "processId": target.attach}
        else:
            binary, cwd = await _build(target, host.launcher)
            configuration |= {"mode": "exec", "program": str(binary), "args": list(target.args), "cwd": str(cwd)}
        debuggee = DelveDebuggee(await start_delve(target, host), target)
        await debuggee.open("launch" if target.launches else "attach", configuration)
        return debuggee

    async def prepare(self, target: Target, host: Host) -> Target:
        if sys.platform != "linux":
            raise DeaError("unsupported", "The delve backend debugs commands only on Linux", "Pass program")
        _refuse_build_options(target, "Give go its own flags in the command")
        return await Programs(target, host).prepare()


async def _build(target: Target, launcher: Launcher) -> tuple[Path, Path]:
    """Builds a package if need be. Returns the binary to run, and the folder to run it in."""
    source = target.program
    assert source
    if not _is_source(source):
        return source, target.cwd
    package = source if source.is_dir() else source.parent
    test = target.flag("test") or source.name.endswith("_test.go")
    alone = source.suffix == ".go" and (
        b"//go:build ignore" in target.head(4096) or not any((it / "go.mod").exists() for it in source.parents)
    )
    binary = launcher.private_folder() / (source.stem + ".exe" * (sys.platform == "win32"))
    argv = [find_tool("go"), *(["test", "-c"] if test else ["build"]), "-gcflags=all=-N -l", "-o", str(binary)]
    argv += [f"-tags={tags}"] if (tags := target.options.get("tags")) else []
    argv += [str(source) if alone and not test else "."]
    built = await launcher.run(Command(argv, package, target.env), BUILD_DEADLINE)
    if built.code != 0:
        errors = [line for line in built.output.splitlines() if not line.startswith("#")]
        raise DeaError("build_failed", f"go could not build {source.name}", "Fix it, and start again", errors)
    if not os.access(binary, os.X_OK):
        message = f"Package {package.name} has no {'tests' if test else 'main function'}"
        raise DeaError("build_failed", message, "Pass a main package, or a _test.go file")
    return binary, package if test and not target.cwd_given else target.cwd


def _refuse_build_options(target: Target, hint: str) -> None:
    for option in target.options.keys() & {"test", "tags"}:
        raise DeaError("bad_argument", f"Option {option} is for a program that dea builds", hint)


def _executable_of(pid: int) -> Path | None:
    if sys.platform == "linux":
        return Path(f"/proc/{pid}/exe")  # which can be read even after the file has been replaced
    import psutil

    with contextlib.suppress(OSError, psutil.Error):
        return Path(file) if (file := psutil.Process(pid).exe()) else None
    return None


def _is_source(path: Path | None) -> bool:
    return path is not None and (path.suffix == ".go" or path.name == "go.mod" or any(path.glob("*.go")))


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Delve()]
