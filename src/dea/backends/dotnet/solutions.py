"""Finds the project that a solution, a folder or a source file stands for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dea.api import DeaError

PROJECTS = (".csproj", ".fsproj", ".vbproj")
SOLUTIONS = (".sln", ".slnx")
DEPTH = 3
"""How far below a folder its projects are looked for."""
_LISTED = re.compile(r'"([^"\n]+\.(?:cs|fs|vb)proj)"', re.IGNORECASE)
_OUTPUT_TYPE = re.compile(r"<OutputType\b[^>]*>\s*(\w+)", re.IGNORECASE)
_APP_SDK = re.compile(r"""["'](?:Microsoft\.NET\.Sdk\.(?:Web|Worker)|Aspire\.AppHost\.Sdk)\b""", re.IGNORECASE)
_TESTS = re.compile(
    r"""<Is(?:TestProject|TestingPlatformApplication)>\s*true"""
    r"""|(?:Include|Sdk)=["'](?:Microsoft\.NET\.Test\.Sdk|xunit|NUnit|MSTest|TUnit)\b""",
    re.IGNORECASE,
)


def is_project(path: Path | None) -> bool:
    return bool(path and path.suffix.lower() in PROJECTS)


def is_single_file(path: Path) -> bool:
    return path.suffix.lower() == ".cs"


def is_buildable(path: Path) -> bool:
    if path.is_dir():
        return any(_below(path))
    return is_project(path) or is_single_file(path) or path.suffix.lower() in SOLUTIONS


def project_of(path: Path, root: Path) -> Path:
    """Chooses the one program, or else the one test project. A C# file that is in no project stands for itself."""
    if is_single_file(path):
        beside = [it for it in path.parent.iterdir() if is_project(it)]
        return beside[0] if len(beside) == 1 and not re.search(r"^#[:!]", _text(path), re.MULTILINE) else path
    if not (path.is_dir() or path.suffix.lower() in SOLUTIONS):
        return path
    projects = sorted(set(_below(path) if path.is_dir() else _listed(path)))
    tests = [it for it in projects if _TESTS.search(_text(it))]
    programs = [it for it in projects if it not in tests and _is_program(it)]
    match programs or tests or (projects if len(projects) == 1 else []):
        case [project]:
            return project
        case []:
            raise DeaError("not_found", f"{path.name} has no project that can be run", "Pass the project file")
        case several:
            names = ", ".join(os.path.relpath(it, root) for it in several)
            hint = "Pass one as program" + ("" if programs else ', or use command="dotnet test"')
            raise DeaError("ambiguous", f"{path.name} has {len(several)} projects that can be run: {names}", hint)


def _listed(solution: Path) -> list[Path]:
    files = (solution.parent / it.replace("\\", "/") for it in _LISTED.findall(_text(solution)))
    return [Path(os.path.normpath(it)) for it in files if it.is_file()]


def _below(folder: Path, depth: int = DEPTH) -> Iterator[Path]:
    """Yields a folder's own projects; or else those of its solutions; or else those further down."""
    entries = list(folder.glob("[!.]*"))
    if own := [it for it in entries if is_project(it)]:
        yield from own
    elif listed := [project for it in entries if it.suffix.lower() in SOLUTIONS for project in _listed(it)]:
        yield from listed
    elif depth:
        for it in entries:
            if it.name not in ("bin", "obj", "node_modules") and it.is_dir():
                yield from _below(it, depth - 1)


def _is_program(project: Path) -> bool:
    """Goes by the text, since MSBuild would take a second for each project."""
    text = _text(project)
    shared = next(filter(Path.is_file, (it / "Directory.Build.props" for it in project.parents)), None)
    if not (kind := _OUTPUT_TYPE.search(text)) and _APP_SDK.search(text):
        return True
    kind = kind or (_OUTPUT_TYPE.search(_text(shared)) if shared else None)
    return bool(kind and "exe" in kind[1].lower())


def _text(file: Path) -> str:
    try:
        return re.sub(r"<!--.*?-->", "", file.read_text("utf-8-sig", "replace"), flags=re.DOTALL)
    except OSError:
        return ""
