"""Defines the `sharpdbg` backend, which drives Matt Parker's adapter and works around its quirks."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dea.api import (
    Availability,
    Backend,
    Binding,
    Breakpoint,
    Command,
    DeaError,
    Frame,
    Host,
    Launcher,
    Line,
    Move,
    Notice,
    Place,
    Stopped,
    Target,
    hookimpl,
)
from dea.backends.dotnet import versions
from dea.backends.dotnet.backend import DotnetBackend
from dea.backends.dotnet.containers import named
from dea.backends.dotnet.debuggee import MAX_CAUSES, DotnetDebuggee
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.backends.dotnet.runtimes import find_dotnet
from dea.backends.dotnet.sharpdbg_breakpoints import SharpdbgBreakpoints, line_of
from dea.backends.dotnet.sharpdbg_values import SharpdbgMembers, SharpdbgValues
from dea.backends.dotnet.texts import unquote
from dea.dap import Adapter, Body, Plan, Point

ATTACH_DEADLINE = 6
"""SharpDbg gives up on a runtime after 5 s."""
_LITERAL = re.compile(r"""(?<!\$)(["'])(?:\\.|(?!\1).)*\1""")
_MAY_THROW = re.compile(r"[^\W\d]\w*\s*[.(]|\)\s*[\w(.]|\[|[/%](?!\s*[1-9])|\b[A-Z]|\$|=>")
"""Finds a member, a call, a cast, an index, a division, a property's name or a lambda in a condition."""
_AS_TESTED = "It has run with dea only as built from its source, with stand-ins for its NuGet libraries"
_DETACH = Path(__file__).with_name("inside") / "detach.py"
_OTHERS_RUN = "While sharpdbg reads an object, other threads run on and pass their breakpoints. netcoredbg holds them"


class SharpdbgDebuggee(DotnetDebuggee):
    members = SharpdbgMembers
    reader = SharpdbgValues
    by_roslyn = True
    silent_pause = 0

    def __init__(self, adapter: Adapter, target: Target) -> None:
        super().__init__(adapter, target)
        self.breakpoints = SharpdbgBreakpoints(adapter, self.paths, self.lines, self.assemblies, self._can_take)
        self._attached = asyncio.Event()
        self._stepping = self._warned = False
        self._resumed = False
        """Whether the first move has been asked for. `_begun` follows later, and a breakpoint can come between."""

    async def prepare(self) -> None:
        if self.target.stop_on_entry and self.target.launches:  # it reads stopAtEntry, and ignores it
            if not (entry := self.assemblies.entry()):
                raise DeaError("unsupported", "Without symbols, sharpdbg cannot stop on entry", "Build it for Debug")
            await self.stop_at([entry], "entry")

    def receive(self, event: str, body: Body) -> None:
        if event in ("thread", "terminated"):
            self._attached.set()
        super().receive(event, body)

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        code = _LITERAL.sub("0", breakpoint.condition or "")
        plan = await super().plan(breakpoint)
        for line in filter(None, map(line_of, plan.sites)):
            self._require_first_of_its_name(line)
        return replace(plan, keeps_condition=bool(_MAY_THROW.search(code)))

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        return super().read_stack(thread, [it | {"name": self._full_name(it)} for it in found])

    def is_state_machine(self, name: str, place: Place, column: int) -> bool:
        """Asks the symbols, since a later SharpDbg names such a frame as the source does."""
        compiled = self.assemblies.compiled(place.file)
        here = compiled and compiled.statement_at(place.line, column)
        return bool(compiled and here and here.method in compiled.symbols.kickoffs)

    async def explain(self, event: Body) -> Stopped:
        stop = await super().explain(event)
        is_shared = stop.breakpoints and stop.thread_count > 1
        if is_shared and not self._warned and await self._are_others_at(self.breakpoints.points.values()):
            self._warned = True
            self.emit(Notice(_OTHERS_RUN))
        return stop

    async def explain_exception(self, stop: Stopped, event: Body) -> Stopped:
        """Adds the inner exceptions, which SharpDbg leaves out of its details."""
        stop = await super().explain_exception(stop, event)
        if stop.reason != "exception" or not (frames := await self.frames(stop.thread, 0, 1)):
            return stop
        causes = self.causes(await self._with_inner_exceptions(await self.frame_id(frames[0])))
        return replace(stop, message="; ".join(filter(None, (stop.message, causes))) or None)

    async def resume(self, move: Move) -> None:
        self._resumed, self._stepping = True, move.kind != "continue"
        if self._stepping:  # it ends a step at any breakpoint, and if the condition there is false, runs on for good
            await self.breakpoints.distrust()
        await super().resume(move)
        await self._require_attached()

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        """Waits for an attach that is under way, so that the program cannot pass a breakpoint once it is set."""
        if self._resumed:
            await self._require_attached()
        return await super().add_breakpoint(breakpoint)

    def _full_name(self, frame: Body) -> str:
        """Adds the class around a state machine or a closure, which SharpDbg 0.1.16 leaves out of a frame's name."""
        name: str = frame["name"]
        if "!<" not in name or not (path := (frame.get("source") or {}).get("path")):
            return name
        compiled = self.assemblies.compiled(file := self.paths.ours(path))
        if not (compiled and (here := compiled.statement_at(self.lines.ours(file, frame["line"]), frame["column"]))):
            return name
        owner = compiled.assembly.type_name("TypeDef", compiled.assembly.owner_of(here.method))
        return name.replace("!", f"!{owner.rpartition('.')[0]}.", 1)

    async def _require_attached(self) -> None:
        try:
            async with asyncio.timeout(ATTACH_DEADLINE):  # it attaches in the background, and swallows a failure
                await self._attached.wait()
        except TimeoutError:
            hint = "Another debugger may be attached, or DOTNET_EnableDiagnostics off"
            raise DeaError("launch_failed", f"sharpdbg could not attach to process {self.pid}", hint) from None

    async def _with_inner_exceptions(self, frame: int) -> Body:
        """Gives details as `exceptionInfo` should, as far as they can be read."""
        details: Body = {}
        outer, members = details, self.values.members
        with contextlib.suppress(DeaError, KeyError):
            exception = await self.values.read(frame, "$exception")
            for _ in range(MAX_CAUSES):
                (exception,) = await named(members, exception, "_innerException")
                message, trace = (
                    unquote(it["value"]) for it in await named(members, exception, "Message", "StackTrace")
                )
                inner = {"fullTypeName": exception["type"], "message": message, "stackTrace": trace}
                outer["innerException"], outer = [inner], inner
        return details

    async def _can_take(self, point: Point) -> bool:
        """Says whether a condition can be handed over now. That sends its breakpoint again, and drops queued hits."""
        return not (self._stepping or await self._are_others_at([point]))

    async def _are_others_at(self, points: Iterable[Point]) -> bool:
        """Says whether a thread besides the one that has stopped is on the line of one of these breakpoints."""
        lines = {line_of(site) for point in points for site in point.plan.sites}
        others = [it.id for it in await self.threads() if it.id != self._thread]
        asked = (self.request("stackTrace", {"threadId": it, "levels": 1}) for it in others)
        tops = [top for found in await asyncio.gather(*asked) for top in found["stackFrames"] if top.get("source")]
        files = [self.paths.ours(top["source"]["path"]) for top in tops]
        return any(Line(it, self.lines.ours(it, top["line"])) in lines for it, top in zip(files, tops, strict=True))

    def _require_first_of_its_name(self, line: Line) -> None:
        """Refuses a file that SharpDbg would take for another. It compares only their names, whatever the case."""
        name = os.path.basename(line.file).lower()
        files = (file for files in self.assemblies.builds().values() for file in files)
        first = next((it for it in files if re.split(r"[\\/]", it)[-1].lower() == name), line.file)
        if self.assemblies.compiled(line.file) and os.path.realpath(first) != os.path.realpath(line.file):
            message = f"sharpdbg would stop in {first} instead, which has the same name"
            raise DeaError("unsupported", message, "Use backend netcoredbg, or step into that code")


class Sharpdbg(DotnetBackend):
    name = "sharpdbg"
    tested_version = versions.SHARPDBG
    variable = "SHARPDBG_PATH"
    rank = 30
    always_hooks = True
    debuggee = SharpdbgDebuggee

    def installation(self) -> Command:
        return versions.sharpdbg_command()

    async def check(self, launcher: Launcher) -> Availability:
        found = await super().check(launcher)
        return replace(found, note=". ".join(filter(None, (found.note, _AS_TESTED))))

    async def version(self, adapter: Path, launcher: Launcher) -> str | None:
        """Reads the version from the name of its folder under `dotnet tool`, since it has no --version."""
        return max((folder.name for folder in adapter.resolve().parent.glob(".store/sharpdbg.cli/*")), default=None)

    def command(self, target: Target, host: Host) -> Command:
        env = {"DOTNET_ROOT": str(find_dotnet().parent), **self.adapter_environment(target)}
        detach = [] if target.launches or target.command else [sys.executable, "-I", "-S", str(_DETACH)]
        return Command([*detach, str(self.find()), "--interpreter=vscode"], env=env)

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
