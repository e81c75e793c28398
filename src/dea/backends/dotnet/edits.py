"""Keeps what a program's assemblies were built from, and has the compiler turn later edits into deltas."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from dea.api import DeaError, Place, is_user_source
from dea.backends.dotnet.compiler import Compiler
from dea.backends.dotnet.csharp import find_sdk
from dea.backends.dotnet.metadata.assembly import Assembly, read_assembly
from dea.dap import Body, SourceMap
from dea.portable.edits import follow

RESTART = "Use session_restart"
_NOT_SOURCES = ("bin", "obj", "node_modules")


@dataclass(frozen=True)
class Version:
    """Holds an assembly as it was after some number of reloads."""

    assembly: Path
    texts: Mapping[str, bytes]
    """By local path."""


@dataclass
class Build:
    """Holds one of the user's assemblies. Its files are copied at the start, as a build may replace them."""

    original: Assembly
    versions: list[Version]
    stale: Sequence[str]
    """The sources that already differed from what was compiled."""
    project: Path | None
    others: set[str]
    """The C# files in the project's folder that it was not built from."""

    def edited(self) -> Iterator[tuple[str, bytes]]:
        """Yields the sources that have changed or are new, with their text. One that is gone has none."""
        texts = self.versions[-1].texts
        for file in {*texts, *(_sources_in(self.project) - self.others)}:
            text = Path(file).read_bytes() if os.path.isfile(file) else b""
            if text != texts.get(file) and "obj" not in Path(file).parts[len((self.project or Path()).parts) :]:
                yield file, text


@dataclass(frozen=True)
class Change:
    """Says what one reload does to one assembly."""

    build: Build
    version: Version
    deltas: Sequence[str]
    """The files of its metadata, IL, symbols and moved lines; none if no code differs."""
    lambdas: Sequence[Body]
    """Where each lambda now is, with the name that it has in the program."""


@dataclass(frozen=True)
class Prepared:
    files: Sequence[str] = ()
    changes: Sequence[Change] = ()
    functions: Sequence[Place] = ()
    notes: list[str] = field(default_factory=list)


class Edits:
    """Follows one process's code through its reloads."""

    def __init__(self, compiler: Compiler, paths: SourceMap) -> None:
        self.builds: dict[str, Build] = {}
        """By the assembly's file name."""
        self._compiler = compiler
        self._paths = paths
        self._editable: list[str] | None = None
        self._numbers = count(1)

    def keep(self, assemblies: Iterable[Path]) -> None:
        """Copies those of these assemblies that are the user's, with their sources."""
        for assembly in filter(None, map(read_assembly, (it for it in assemblies if it.name not in self.builds))):
            files = {self._paths.ours(it): it for it in assembly.symbols.files} if assembly.symbols else {}
            if not (assembly.symbols and (own := list(filter(is_user_source, files)))):
                continue
            copy = self._new_folder() / assembly.path.name
            for file in filter(Path.exists, (assembly.path, assembly.pdb)):
                copy.with_name(file.name).write_bytes(file.read_bytes())
            texts = {file: Path(file).read_bytes() for file in files if os.path.isfile(file)}
            stale = [file for file in texts if assembly.symbols.is_stale(files[file], Path(file))]
            project = next((it for it in Path(own[0]).parents if any(it.glob("*.csproj"))), None)
            others = _sources_in(project) - texts.keys()
            self.builds[assembly.path.name] = Build(assembly, [Version(copy, texts)], stale, project, others)

    async def prepare(self, only: str | None) -> Prepared:
        """Compiles the edits to one file, or to all. Raises if the program cannot take them."""
        edited = {
            name: texts
            for name, build in self.builds.items()
            if (texts := {file: text for file, text in sorted(build.edited()) if not only or _is_same(file, only)})
        }
        if not edited:
            return Prepared()
        await self._check(edited)
        folder = self._new_folder()
        edits = [
            {"assembly": str(self.builds[name].versions[0].assembly), "path": path, "copy": copy}
            for name, texts in edited.items()
            for path, copy in self._write(texts).items()
        ]
        found = await self._compiler.ask("prepare", edits=edits, output=str(folder))
        changes = []
        for it in found["changes"]:
            build = self.builds[name := Path(it["assembly"]).name]
            version = Version(Path(it["built"]), {**build.versions[-1].texts, **edited[name]})
            changes.append(Change(build, version, it["deltas"], it["lambdas"]))
        functions = [
            Place(file=self._paths.ours(it["file"]), line=it["line"], function=it["name"]) for it in found["functions"]
        ]
        return Prepared([file for texts in edited.values() for file in texts], changes, functions, found["notes"])

    async def commit(self, prepared: Prepared) -> None:
        """Notes that the program has taken the edits. The runtime counts a version only if code has changed."""
        for change in prepared.changes:
            versions = change.build.versions
            if change.deltas:
                versions.append(change.version)
            else:
                versions[-1] = Version(versions[-1].assembly, change.version.texts)
        await self._compiler.ask("commit")

    def find(self, file: str) -> Build | None:
        return next((it for it in self.builds.values() if file in it.versions[-1].texts), None)

    def follow(self, file: str, line: int, version: int) -> tuple[int, str] | None:
        """Gives the line to which one of an earlier version has gone, and the text that it had."""
        if not (build := self.find(file)):
            return None
        before, after = (_lines(build.versions[it].texts.get(file, b"")) for it in (version - 1, -1))
        return (follow(line, before, after).line, before[line - 1].strip()) if 0 < line <= len(before) else None

    async def _check(self, edited: Mapping[str, Mapping[str, bytes]]) -> None:
        for name, texts in edited.items():
            build = self.builds[name]
            for file in (it for it in texts if not it.endswith(".cs")):
                raise DeaError("unsupported", f"Only C# is reloaded, and {os.path.basename(file)} has changed", RESTART)
            if build.original.optimized:
                raise DeaError("unsupported", f"{name} is optimized, and takes no edits", "Build it for Debug")
        if self._editable is None:
            self._editable = await self._open()
        for name in (it for it in edited if str(self.builds[it].versions[0].assembly) not in self._editable):
            stale = [f"{os.path.basename(it)} had changed before the start" for it in self.builds[name].stale]
            why = stale[0] if stale else "not all of its sources are here, or it was loaded after the first reload"
            raise DeaError("unsupported", f"{name} takes no edits: {why}", RESTART)

    async def _open(self) -> list[str]:
        builds = [
            {
                "assembly": str(it.versions[0].assembly),
                "folder": str(it.original.path.parent),
                "sources": self._write(
                    {file: text for file, text in it.versions[0].texts.items() if file not in it.stale}
                ),
            }
            for it in self.builds.values()
        ]
        packages = Path(os.environ.get("NUGET_PACKAGES") or Path.home() / ".nuget" / "packages")
        packs = [*find_sdk().dotnet.parent.glob("packs/*.Ref/*/ref/*"), *packages.glob("*.app.ref/*/ref/*")]
        return list(await self._compiler.ask("open", builds=builds, packs=sorted(map(str, packs))))

    def _write(self, texts: Mapping[str, bytes]) -> dict[str, str]:
        """Writes texts to files, and gives those by the paths that the assembly knows."""
        folder, copies = self._new_folder(), {}
        for number, (file, text) in enumerate(texts.items()):
            (copy := folder / f"{number}.cs").write_bytes(text)
            copies[self._paths.theirs(file)] = str(copy)
        return copies

    def _new_folder(self) -> Path:
        (folder := self._compiler.folder / str(next(self._numbers))).mkdir()
        return folder


def _sources_in(project: Path | None) -> set[str]:
    """Lists the C# files that a project takes by default."""
    found: set[str] = set()
    for folder, folders, files in os.walk(project) if project else ():
        if folder != str(project) and any(it.endswith(".csproj") for it in files):
            folders.clear()
        else:
            folders[:] = [it for it in folders if it not in _NOT_SOURCES and not it.startswith(".")]
            found.update(os.path.join(folder, it) for it in files if it.endswith(".cs"))
    return found


def _is_same(file: str, other: str) -> bool:
    return os.path.realpath(file) == os.path.realpath(other)


def _lines(text: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in text.splitlines()]
