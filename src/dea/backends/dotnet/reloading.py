"""Answers `session_reload` for a .NET program, through an adapter that can apply deltas."""

import asyncio
import contextlib
import os
import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dea.api import Binding, DeaError, Frame, Function, Launcher, Line, Notice, Option, Place, Reloaded, Target
from dea.backends.dotnet import csharp, runtimes
from dea.backends.dotnet.assemblies import Assemblies, Lambda
from dea.backends.dotnet.debuggee import DotnetDebuggee
from dea.backends.dotnet.edits import RESTART, Change, Edits, Prepared
from dea.backends.dotnet.evaluator import Site
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.dap import Body, Plan, Point

OPTIONS = {"reload": Option("Start so that session_reload can apply edits")}
CACHES_DEADLINE = 10
_EDITABLE = "DOTNET_MODIFIABLE_ASSEMBLIES"
_PIPE = "DEA_RELOAD_PIPE"


async def taking_edits(target: Target, launcher: Launcher) -> Target:
    """Gives a target that has the option `reload` the environment for that: see `cs/Caches.cs`."""
    if not target.flag("reload"):
        return target
    if target.attach:
        if runtimes.environment_of(target.attach).get(_EDITABLE, "").lower() != "debug":
            hint = f"Start it with {_EDITABLE}=debug, or attach without the option reload"
            raise DeaError("unsupported", f"Process {target.attach} was not started to take edits", hint)
        return target
    runtime = runtimes.oldest(csharp.find_sdk().dotnet)
    hook = await csharp.compiled(csharp.SOURCES / "Caches.cs", launcher, runtime=runtime)
    folder = launcher.private_folder()
    added = {
        _EDITABLE: "debug",
        _PIPE: f"{folder.name if os.name == 'nt' else folder / 'caches'}-",
        "DOTNET_STARTUP_HOOKS": os.pathsep.join(filter(None, (str(hook), target.env.get("DOTNET_STARTUP_HOOKS")))),
    }
    return replace(target, env={**target.env, **added})


async def clear_caches(env: Mapping[str, str], pid: int | None, *, wait: bool) -> bool:
    """Asks the hook in a program to, and says whether it could. A stopped program does so when it goes on."""
    try:
        name = f"{env[_PIPE]}{pid}"
        async with asyncio.timeout(CACHES_DEADLINE):  # it hangs up when it is done
            if sys.platform == "win32":
                with open(rf"\\.\pipe\{name}", "rb", 0) as pipe:  # noqa: ASYNC230
                    await asyncio.to_thread(pipe.read, int(wait))
            else:
                reader, writer = await asyncio.open_unix_connection(name)
                with contextlib.closing(writer):
                    await reader.read(int(wait))
    except (OSError, KeyError):
        return False
    return True


class ReloadedAssemblies(Assemblies):
    """Reads an edited assembly's lines and members from a whole build of its new text."""

    @cached_property
    def _lambdas(self) -> dict[tuple[str, int, int], str]:
        """The names that lambdas have in the program, by where they begin. That build has numbered them anew."""
        return {}

    def adopt(self, change: Change) -> None:
        built = read_assembly(change.version.assembly)
        for path in (*self._candidates, *self._loaded):
            if path.name == change.version.assembly.name:
                self._assemblies[path] = built
        self._sources.clear()
        self._lineages.clear()
        for it in change.lambdas:
            file = self._paths.ours(it["file"])
            self._lambdas[os.path.realpath(file), self._lines.ours(file, it["line"]), it["column"]] = it["name"]

    def sites_on(self, line: Line) -> list[Line | Lambda]:
        sites = super().sites_on(line)
        for index, site in enumerate(sites):
            key = os.path.realpath(line.file), line.line, getattr(site, "column", 0)
            if isinstance(site, Lambda) and (name := self._lambdas.get(key)):
                outer = site.name.partition(".<")[0] + "." if name.startswith("<") else ""  # of a closure
                sites[index] = replace(site, name=outer + name)
        return sites


class ReloadingDebuggee(DotnetDebuggee):
    """Adds reloads. The adapter marks a frame of replaced code as `stale`, and gives its `version`, counted from 1."""

    @abstractmethod
    def holding(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Keeps the program still for the while, if it is running, and reports no stop for that."""

    @abstractmethod
    async def apply(self, assembly: str, deltas: Sequence[str]) -> bool:
        """Applies one assembly's deltas, and says whether the frameworks have dropped their caches too."""

    @cached_property
    def assemblies(self) -> ReloadedAssemblies:
        return ReloadedAssemblies(self.target.program, self.paths, self.lines, lambda it: self.emit(Notice(it)))

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.compiler, self.paths)

    @cached_property
    def _stale(self) -> dict[int, Body]:
        """The frames of replaced code by id, as the adapter last gave them."""
        return {}

    async def prepare(self) -> None:
        if self.target.flag("reload"):
            self.edits.keep(map(Path, self.assemblies.builds()))

    def receive(self, event: str, body: Body) -> None:
        super().receive(event, body)
        if event == "module" and self.target.flag("reload") and self.loaded[body["module"]["id"]].symbols:
            self.edits.keep([Path(body["module"]["path"])])

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        """Puts a frame of replaced code on the line to which its statement has gone."""
        moved, texts = list(found), {}
        for index, it in enumerate(found):
            self._stale.pop(it["id"], None)
            file = self.paths.ours(it["source"]["path"]) if it.get("stale") and it.get("source") else None
            if file and (followed := self.edits.follow(file, it["line"], it["version"])):
                moved[index], texts[index], self._stale[it["id"]] = it | {"line": followed[0]}, followed[1], it
        return [
            (replace(frame, place=replace(frame.place, text=texts[frame.index])) if frame.index in texts else frame, id)
            for frame, id in super().read_stack(thread, moved)
        ]

    def site_of(self, id: int) -> Site:
        site = super().site_of(id)
        if not ((frame := self._stale.get(id)) and (build := self.edits.find(self.paths.ours(site.file)))):
            return site
        old = build.versions[frame["version"] - 1].assembly
        return replace(site, line=frame["line"], replaced=str(old))

    async def builds(self) -> dict[str, list[str]]:
        """Names the assemblies that were loaded, and not the builds that stand for them since a reload."""
        loaded = {name: str(it.original.path) for name, it in self.edits.builds.items()}
        return {loaded.get(Path(it).name, it): files for it, files in (await super().builds()).items()}

    async def check_reload(self, file: str | None) -> None:
        await self._prepare(file)

    async def reload(self, file: str | None, lines: Mapping[int, int]) -> Reloaded:
        prepared = await self._prepare(file)
        if not prepared.files:
            return Reloaded()
        async with self.holding():
            cleared = [await self.apply(it.build.original.path.name, it.deltas) for it in prepared.changes if it.deltas]
            await self.edits.commit(prepared)
            self.lines.forget(prepared.files)
            for change in prepared.changes:
                self.assemblies.adopt(change)
            bindings = await self._rebind(prepared.files, lines)
            under_way = await self._under_way()
        notes = [*prepared.notes, *["Breakpoints do not hit in a call's old code"] * bool(under_way)]
        if not all(cleared) and not await clear_caches(self.target.env, self.pid, wait=self._thread is None):
            notes.append("Frameworks may not see added members, as their caches could not be cleared")
        return Reloaded(
            files=prepared.files, functions=prepared.functions, under_way=under_way, bindings=bindings, notes=notes
        )

    async def _prepare(self, file: str | None) -> Prepared:
        if not self.target.flag("reload"):
            hint = 'Start it again with options=["reload"]; or use session_restart'
            raise DeaError("unsupported", "The program was not started to take edits", hint)
        prepared = await self.edits.prepare(file)
        loaded = {os.path.basename(it.path) for it in self.loaded.values()}
        for name in (it.build.original.path.name for it in prepared.changes if it.deltas):
            if name not in loaded:
                hint = f"Reload once the program has used it; or {RESTART.lower()}"
                raise DeaError("unsupported", f"{name} has not been loaded yet", hint)
        return prepared

    async def _rebind(self, files: Sequence[str], lines: Mapping[int, int]) -> dict[int, Binding]:
        """Plans the breakpoints in edited files again, and those on functions, which may be new or have moved."""
        edited, points = set(map(os.path.realpath, files)), []
        for id, point in list(self.breakpoints.points.items()):
            where = point.breakpoint.location
            if isinstance(where, Line) and id in lines and os.path.realpath(where.file) in edited:
                where = Line(where.file, lines[id])
            elif not isinstance(where, Function):
                continue
            points.append(replace(point.breakpoint, location=where))
            await self.breakpoints.remove(id)
        bindings = {}
        for breakpoint in points:
            try:
                plan = await self.plan(breakpoint)
            except DeaError as error:
                plan = Plan(why=error.message)
            bindings[breakpoint.id] = await self.breakpoints.add(Point(breakpoint, plan, trusted=False))
        return bindings

    async def _under_way(self) -> list[Place]:
        self.stacks, self.values = {}, self.read_values()
        frames = [frame for thread in await self.threads() for frame in await self.frames(thread.id, 0, 1 << 20)]
        return [frame.place for frame in frames if frame.place.text is not None]
