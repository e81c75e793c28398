"""Defines the `sharpdbg` backend, which drives Matt Parker's adapter and works around its quirks."""

import asyncio
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from dea.api import Backend, Breakpoint, Command, DeaError, Host, Launcher, Move, Target, hookimpl
from dea.backends.dotnet import versions
from dea.backends.dotnet.backend import DotnetBackend
from dea.backends.dotnet.debuggee import DotnetDebuggee
from dea.backends.dotnet.members import Members
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.backends.dotnet.runtimes import find_dotnet
from dea.dap import Body, Plan

ATTACH_DEADLINE = 6
"""SharpDbg gives up on a runtime after 5 s."""
_LITERAL = re.compile(r"""(?<!\$)(["'])(?:\\.|(?!\1).)*\1""")
_MAY_THROW = re.compile(r"[^\W\d]\w*\s*[.(]|\)\s*[\w(.]|\[|[/%](?!\s*[1-9])|\b[A-Z]|\$|=>")
"""Finds a member, a call, a cast, an index, a division, a property's name or a lambda in a condition."""


class SharpdbgMembers(Members):
    async def fields(self, holder: Body, names: Collection[str] | None = None) -> dict[str, Body]:
        """Fetches a whole object, as SharpDbg lists no range. `Results` stays shut: it would consume an iterator."""
        found = {it["name"]: it for it in await self.fetch(holder)}
        for group in ("Raw View", "Non-Public members"):
            if group in found:
                inner = {it["name"]: it for it in await self.fetch(found.pop(group))}
                found = inner if group == "Raw View" else found | inner
        stored = {name for name, is_stored in self.layout(holder) if is_stored} or found
        return {name: it for name, it in found.items() if name in (stored if names is None else names)}

    async def elements(self, array: Body, start: int, count: int) -> list[Body]:
        """Flattens SharpDbg's groups of a hundred elements, and its rows. It ignores `start` and `count`."""
        found: list[Body] = []
        for part in await self.fetch(array):
            span = re.search(r"(\d+)\.\.(\d+)\]", part["name"])
            if span and not found and (size := int(span[2]) - int(span[1]) + 1) <= start:
                start -= size
            elif len(found) < start + count:
                found += await self.elements(part, 0, 1 << 31) if ".." in part["name"] else [part]
        return found[start : start + count]


class SharpdbgDebuggee(DotnetDebuggee):
    members = SharpdbgMembers
    by_roslyn = True
    silent_pause = 0
    _attached = False

    async def prepare(self) -> None:
        if self.target.stop_on_entry and self.target.launches:  # it reads stopAtEntry, and ignores it
            if not (entry := self.assemblies.entry()):
                raise DeaError("unsupported", "Without symbols, sharpdbg cannot stop on entry", "Build it for Debug")
            await self.stop_at([entry], "entry")

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        code = _LITERAL.sub("0", breakpoint.condition or "")
        return replace(await super().plan(breakpoint), keeps_condition=bool(_MAY_THROW.search(code)))

    async def resume(self, move: Move) -> None:
        await super().resume(move)
        try:
            async with asyncio.timeout(ATTACH_DEADLINE):  # it attaches in the background, and swallows a failure
                while not self._attached and not await self.threads():  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
        except TimeoutError:
            hint = "Another debugger may be attached, or DOTNET_EnableDiagnostics off"
            raise DeaError("launch_failed", f"sharpdbg could not attach to process {self.pid}", hint) from None
        self._attached = True


class Sharpdbg(DotnetBackend):
    name = "sharpdbg"
    tested_version = versions.SHARPDBG
    variable = "SHARPDBG_PATH"
    rank = 30
    tested_live = False
    debuggee = SharpdbgDebuggee

    def installation(self) -> Command:
        return versions.sharpdbg_command()

    async def version(self, adapter: Path, launcher: Launcher) -> str | None:
        """Reads the version from the name of its folder under `dotnet tool`, since it has no --version."""
        return max((folder.name for folder in adapter.resolve().parent.glob(".store/sharpdbg.cli/*")), default=None)

    def command(self, target: Target, host: Host) -> Command:
        env = {"DOTNET_ROOT": str(find_dotnet().parent), **self.adapter_environment(target)}
        return Command([str(self.find()), "--interpreter=vscode"], env=env)

    def configuration(self, target: Target) -> Body:
        main = target.program and read_assembly(target.program)
        mine = {"justMyCode": not (main and main.optimized)}
        if target.attach:
            return {"processId": target.attach, **mine}
        # In a terminal, dea starts it. Else its stdin would be the DAP pipe, and an unknown exit code would read 0.
        program, *args = self.program_command(target).argv
        return {"program": program, "args": args, "cwd": str(target.cwd), "console": "integratedTerminal", **mine}


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Sharpdbg()]
