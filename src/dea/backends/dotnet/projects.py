"""Builds a project, and works out how to start it as `dotnet run` would."""

import json
import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dea.api import Command, DeaError, Host, Launcher, Notice, Printed, Target
from dea.backends.dotnet.runtimes import find_dotnet, read_json
from dea.backends.dotnet.solutions import is_buildable, is_project, is_single_file, project_of

BUILD_DEADLINE = 900
_PROPERTIES = "TargetPath,TargetFrameworks,OutputType,IsTestProject,IsTestingPlatformApplication"
_NO_AOT = "-p:PublishAot=false"
_NO_AOT_PACKAGES = re.compile(r"error NU1(?:10\d\b.*\bMicrosoft\.DotNet\.ILCompiler|301)")
"""Finds that the packages are out of reach which a single file needs only to be published."""
_DIAGNOSTIC = re.compile(
    r"^\s*(?P<file>.*?)(?:\((?P<line>\d+)[\d,-]*\))?\s*: (?:\w+ )?(?P<level>error|warning) ?(?P<code>\w*): "
    r"(?P<text>.*?)(?: \[[^\[\]]*proj[^\[\]]*\])?\s*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Output:
    """Describes what a project builds."""

    assembly: Path
    has_tests: bool
    framework: str | None
    """The one that was chosen, if the project has several."""


async def build(target: Target, host: Host) -> Target:
    """Builds a target, and returns what to start: its assembly, or for a test project a command."""
    assert target.build
    named = target.program or target.build
    program = project_of(named, target.root)
    built = program if named == target.build else target.build
    # Build servers would only be killed along with the build.
    arguments = ["build", str(built), "--disable-build-servers", *_selection(target)]
    arguments += ["-t:Build"] * (built == program)  # else asking for its properties replaces building
    code, log, properties = await _msbuild(host.launcher, arguments, built, ask=built == program)
    if code != 0 and is_single_file(built) and _NO_AOT_PACKAGES.search(log):
        code, log, properties = await _msbuild(host.launcher, [*arguments, _NO_AOT], built, ask=built == program)
        host.emit(Notice("Built without PublishAot, whose packages could not be restored"))
    host.emit(Printed("stdout", log))
    if code != 0:
        raise _failure(target, log)
    if not is_buildable(program):
        if not program.exists():
            raise DeaError("not_found", f"The build did not make {program}", "state_output has its log")
        return as_run(target, built, program) if is_project(built) else target
    output = await locate(target, program, host.launcher, properties)
    return _as_tests(target, program, output) if output.has_tests else as_run(target, program, output.assembly)


async def as_built(target: Target, program: Path, launcher: Launcher) -> Target:
    """Returns what to start for a project that is not to be built again."""
    project = project_of(program, target.root)
    output = await locate(target, project, launcher)
    if not output.assembly.exists():
        raise DeaError("not_found", "The project has not been built", "Use session_restart(build=true)")
    if output.has_tests:
        hint = f"Use session_restart(build=true), or command={json.dumps(_as_tests(target, project, output).command)}"
        raise DeaError("unsupported", "A test project is always built first", hint)
    return as_run(target, project, output.assembly)


async def locate(target: Target, project: Path, launcher: Launcher, known: Mapping[str, str] | None = None) -> Output:
    """Asks MSBuild what a project builds, unless its properties are `known`."""

    async def ask(*arguments: str) -> Mapping[str, str]:
        verb = ["build", "--no-restore"] if is_single_file(project) else ["msbuild"]
        _, log, properties = await _msbuild(launcher, [*verb, str(project), *arguments], project, ask=True)
        if not properties:
            raise _failure(target, log)
        return properties

    found, framework = known or await ask(*_selection(target)), target.options.get("framework")
    if not found["TargetPath"]:  # it has several frameworks
        framework = found["TargetFrameworks"].split(";")[0].strip()
        found = await ask(*_selection(target), f"-p:TargetFramework={framework}")
    has_tests = "true" in (found["IsTestProject"].lower(), found["IsTestingPlatformApplication"].lower())
    if not has_tests and "exe" not in found["OutputType"].lower():
        raise DeaError("launch_failed", f"{project.name} builds a library", "Pass the project that uses it")
    return Output(Path(os.path.normpath(found["TargetPath"])), has_tests, framework)


def _as_tests(target: Target, project: Path, output: Output) -> Target:
    """Gives a target the command that runs a built test project, with `args` for its runner."""
    if os.name == "nt":
        hint = "Run dotnet test with VSTEST_HOST_DEBUG=1, and attach to the pid that it prints"
        raise DeaError("unsupported", f"{project.name} is a test project, which dea cannot start on Windows", hint)
    if "profile" in target.options:
        raise DeaError("bad_argument", "Tests are run without a launch profile", "Pass its variables in env")
    if output.assembly.with_name("testhost.dll").exists() and not _chooses_testing_platform(project):
        framework = ["--framework", output.framework] if output.framework else []
        words = ["test", str(project), "--no-build", *_selection(target), *framework]
    else:  # Microsoft.Testing.Platform and xUnit v3 make it a program
        words = [str(output.assembly)]
    return replace(
        target,
        command=shlex.join([str(find_dotnet(target.env)), *words, *target.args]),
        program=None,
        args=(),
        cwd=target.cwd if target.cwd_given else project.parent,
        options=_without_project_options(target),
    )


def _chooses_testing_platform(project: Path) -> bool:
    settings = next(filter(Path.is_file, (folder / "global.json" for folder in project.parents)), None)
    return bool(settings and re.search(rb'"runner"\s*:\s*"Microsoft\.Testing\.Platform"', settings.read_bytes()))


def _without_project_options(target: Target) -> dict[str, str]:
    return {key: value for key, value in target.options.items() if key not in PROJECT_OPTIONS}


def as_run(target: Target, project: Path, assembly: Path) -> Target:
    """Gives a target the project's folder and launch profile, wherever the user has not said otherwise."""
    name, profile = _profile(project, target.options.get("profile"))
    settings = {"DOTNET_LAUNCH_PROFILE": name, "ASPNETCORE_URLS": profile.get("applicationUrl")}
    settings |= profile.get("environmentVariables") or {}
    fold = str.upper if os.name == "nt" else str
    given = set(map(fold, target.env_given))
    added = {fold(key): str(value) for key, value in settings.items() if value is not None and fold(key) not in given}
    words = shlex.shlex(profile.get("commandLineArgs") or "", posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        args = target.args or list(words)
    except ValueError:
        raise DeaError("bad_argument", f"Profile {name} has an open quote in commandLineArgs", "Close it") from None
    return replace(
        target,
        program=assembly,
        cwd=target.cwd if target.cwd_given or is_single_file(project) else project.parent,
        args=args,
        env={**target.env, **added},
        options=_without_project_options(target),
    )


PROJECT_OPTIONS = {
    "profile": "The profile of launchSettings.json; by default the first",
    "configuration": "The project's configuration; by default Debug",
    "framework": "Which of the project's frameworks; by default the first",
}


def _selection(target: Target) -> list[str]:
    chosen = {"Configuration": target.options.get("configuration"), "TargetFramework": target.options.get("framework")}
    for value in filter(None, chosen.values()):
        if not re.fullmatch(r"[\w. -]+", value):  # MSBuild would read more properties out of it
            raise DeaError("bad_argument", f"{value} is not a configuration or a framework", "Use Release, or net10.0")
    return [f"-p:{name}={value}" for name, value in chosen.items() if value]


def _profile(project: Path, wanted: str | None) -> tuple[str | None, dict[str, Any]]:
    file = project.parent / ("My Project" if project.suffix == ".vbproj" else "Properties") / "launchSettings.json"
    if is_single_file(project) and not file.exists():
        file = project.with_suffix(".run.json")
    try:
        listed = read_json(file).get("profiles", {}) if file.exists() else {}
        profiles = {name: it for name, it in listed.items() if it.get("commandName") == "Project"}
    except (OSError, ValueError, AttributeError) as error:
        raise DeaError("launch_failed", f"{file.name} cannot be read: {error}", "Fix it, or pass the dll") from None
    for name, profile in profiles.items():
        if wanted is None or name.lower() == wanted.lower():
            return name, profile
    if wanted:
        raise DeaError(
            "not_found", f"No launch profile {wanted}", f"{project.name} has: {', '.join(profiles) or 'none'}"
        )
    return None, {}


async def _msbuild(
    launcher: Launcher, arguments: list[str], project: Path, *, ask: bool
) -> tuple[int | None, str, dict[str, str]]:
    """Runs MSBuild in the server's environment, not the program's. With `ask`, it also returns the properties."""
    env = {**os.environ, "DOTNET_CLI_UI_LANGUAGE": "en", "DOTNET_NOLOGO": "1", "MSBUILDTERMINALLOGGER": "off"}
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "properties.json")
        if ask:
            arguments = [*arguments, f"-getProperty:{_PROPERTIES}", f"-getResultOutputFile:{answer}"]
        cwd = project if project.is_dir() else project.parent  # where global.json is looked for
        done = await launcher.run(Command([str(find_dotnet()), *arguments], cwd, env), BUILD_DEADLINE)
        text = answer.read_text("utf-8-sig") if answer.exists() else ""
    return done.code, done.output, json.loads(text)["Properties"] if text.strip() else {}


def _failure(target: Target, log: str) -> DeaError:
    found: dict[str, dict[str, None]] = {"error": {}, "warning": {}}  # MSBuild repeats each in its summary
    for it in _DIAGNOSTIC.finditer(log):
        file = Path(it["file"])
        name = file.relative_to(target.root).as_posix() if file.is_relative_to(target.root) else file.name
        where = f"{name}:{it['line']}" if it["line"] else name
        found[it["level"]][" ".join(filter(None, (where, it["code"], it["text"])))] = None
    errors = list(found["error"]) or log.strip().splitlines()[-3:]
    message = f"The build failed with {len(found['error'])} error{'s' * (len(found['error']) != 1)}"
    return DeaError(
        "build_failed",
        message if found["error"] else "The build failed",
        "Fix it, then session_restart. state_output has the log",
        [*errors, *found["warning"]],
    )
