"""Debugs a .NET program through either adapter."""

import contextlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

from dea.api import (
    DEADLINE,
    LINE_END,
    Awaiters,
    Breakpoint,
    DeaError,
    Delta,
    Exited,
    Frame,
    Function,
    Line,
    Module,
    Move,
    Notice,
    Observation,
    Place,
    Scope,
    Snapshots,
    Stopped,
    Target,
    Throw,
    Variable,
    is_user_source,
    refuse_assignment,
)
from dea.backends.dotnet import escapes
from dea.backends.dotnet.assemblies import Assemblies, Lambda
from dea.backends.dotnet.awaiters import AsyncCallers
from dea.backends.dotnet.compiler import Compiler
from dea.backends.dotnet.evaluator import Evaluator, Site
from dea.backends.dotnet.expressions import free_names, is_simple, without_initializers
from dea.backends.dotnet.members import Members
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.backends.dotnet.names import short_type, source_name
from dea.backends.dotnet.returns import Returns
from dea.backends.dotnet.values import DotnetValues
from dea.dap import Adapter, Body, DapDebuggee, Plan, Point, RefusedError
from dea.portable.effects import assigns

MAX_CAUSES = 3
_RETHROW = "ExceptionDispatchInfo.Throw("
_ORIGIN = re.compile(r" in (.+):line (\d+)")


class DotnetDebuggee(DapDebuggee):
    """Adds what .NET needs to the DAP base: names from metadata, exceptions by base type, and deltas."""

    members: type[Members]
    reader = DotnetValues
    values: DotnetValues
    by_roslyn = False
    """Whether the adapter evaluates with Roslyn, and so knows all of C#'s syntax."""
    line_ends = dict.fromkeys(("*.cs", "*.vb"), f"{LINE_END}|\x85|\u2028|\u2029")
    throw_filters = ("all",)
    escape_filters = ("all", "user-unhandled")

    def __init__(self, adapter: Adapter, target: Target) -> None:
        self._escaped = False
        self._snapshots = Snapshots()
        self.compiler = Compiler(adapter.host.launcher)
        self.evaluator = Evaluator(self.compiler, self.site_of, by_roslyn=self.by_roslyn)
        super().__init__(adapter, target)
        self._returns = Returns(self, self.assemblies)
        self._callers: AsyncCallers | None = None

    @cached_property
    def assemblies(self) -> Assemblies:
        return Assemblies(self.target.program, self.paths, self.lines, lambda it: self.emit(Notice(it)))

    def read_values(self) -> DotnetValues:
        client = self.adapter.client
        return self.reader(client, self.members(client, self.assemblies), self.evaluator.evaluate)

    def site_of(self, id: int) -> Site:
        """Says where the frame with this id is, for the compiler."""
        frame, column = self.values.frames[id]
        file, line = frame.place.file or "", frame.place.line or 0
        own = [it for it, files in self.assemblies.builds().items() if file in files or any(map(is_user_source, files))]
        folders = dict.fromkeys(Path(it).parent for it in (*own, *(module.path for module in self.loaded.values())))
        others = (str(it) for it in folders if it.is_absolute() and it.is_dir() and it != self.compiler.folder)
        return Site(self.paths.theirs(file), self.lines.theirs(file, line), column, tuple(own), tuple(others))

    def exit_of(self, code: int) -> Exited:
        return Exited()  # both adapters say 0 for a process that is not their child

    def receive(self, event: str, body: Body) -> None:
        if event == "module" and body["reason"] == "new" and body["module"].get("path"):
            self.assemblies.load(Path(body["module"]["path"]))
        # A program that dea started has its own console. What is left is Debug.WriteLine, where loggers repeat that.
        if not (event == "output" and body.get("category") == "stdout" and self.target.launches):
            super().receive(event, body)

    async def check_read(self, expression: str) -> None:
        if assigns(without_initializers(expression)):
            refuse_assignment(expression)

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        match breakpoint.location:
            case Line() as line:
                return self._with_lambdas(self.assemblies.plan_line(line), breakpoint)
            case Function() as function:
                return self.assemblies.plan_function(function)
            case Throw(type) if type and not re.fullmatch(r"\w+(\.\w+)*", type):
                raise DeaError("bad_argument", f"{type} is not an exception's name", "Use throw:FormatException")
        return await super().plan(breakpoint)

    def _with_lambdas(self, plan: Plan, breakpoint: Breakpoint) -> Plan:
        """Adds a line's lambdas, since an adapter stops at one place on a line. What a hit reads chooses among them."""
        line, names = plan.sites[0], {name for it in breakpoint.reads for name in free_names(it)}
        assert isinstance(line, Line)
        sites = self.assemblies.sites_on(line)
        named = [it for it in sites if isinstance(it, Lambda) and names.intersection(it.parameters)]
        return replace(plan, sites=named or ([line] if names and line in sites else sites))

    async def hit(self, frame: Frame, event: Body) -> list[Point]:
        """Counts a stop in a lambda only for the breakpoints that have it as a site."""
        points, place = await super().hit(frame, event), frame.place
        if not (place.file and place.line and (place.function or "").endswith(".lambda")):
            return points
        here = Line(place.file, place.line)
        lambdas = [it for it in self.assemblies.sites_on(here) if isinstance(it, Lambda)]
        if not lambdas:
            return points
        column = await self.column_of(frame)
        site = max((it for it in lambdas if it.column <= column), key=lambda it: it.column, default=None)
        return [it for it in self.breakpoints.points.values() if site in it.plan.sites] if site else points

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        stack = []
        for frame, id in super().read_stack(thread, found):
            name = frame.place.function or ""
            frame = replace(frame, place=replace(frame.place, function=source_name(name)))
            column = found[frame.index].get("column") or 0
            if self.is_state_machine(name, frame.place, column):  # after an await, it goes on in another thread
                calls = sum(it["name"] == name and bool(it.get("source")) for it in found[frame.index :])
                frame = replace(frame, activation=(name, calls))
            self.values.frames[id] = frame, column
            stack.append((frame, id))
        return stack

    def is_state_machine(self, name: str, place: Place, column: int) -> bool:
        """Says whether a frame runs an async method or an iterator, given the adapter's name for it."""
        return ".MoveNext(" in name

    async def is_entry(self, frame: Frame) -> bool:
        columns = self.assemblies.entry_columns(frame.place)
        return bool(columns) and await self.column_of(frame) in columns

    async def column_of(self, frame: Frame) -> int:
        """Gives the column of a thread's innermost frame."""
        found = await self.request("stackTrace", {"threadId": frame.thread, "levels": 1})
        return int(found["stackFrames"][0].get("column") or 0)

    async def explain(self, event: Body) -> Stopped:
        """Passes a step that ends in the loop header where it began. Each part of one is a statement to .NET."""
        stop, origin = await self._returns.explain(await super().explain(event), event), self._stepped_from
        for top in await self.frames(stop.thread, 0, 1) if origin and stop.reason == "step" else ():
            stays = origin and (top.place, top.activation) == (origin.place, origin.activation)
            if stays and self.assemblies.is_loop_header(top.place):
                return self.passing(stop)
        return stop

    async def explain_exception(self, stop: Stopped, event: Body) -> Stopped:
        info = await self.request("exceptionInfo", {"threadId": stop.thread})
        details, frames = info["details"], await self.frames(stop.thread, 0, 1 << 20)
        stop = replace(stop, exception=_describe(details), message=self.causes(details))
        if info["breakMode"] == "unhandled":
            return replace(stop, message="; ".join(filter(None, ("unhandled", stop.message))))
        if info["breakMode"] == "userUnhandled":
            self._escaped = True
            return await self.judge(stop, await self._escaping(frames, has_left=True))
        trace = [line for line in (details.get("stackTrace") or "").splitlines() if not line.startswith("---")]
        if trace and _RETHROW in trace[-1]:
            # An async method catches all for its task, so the adapters see nothing escape from it. The sign is
            # that the first library method to await the task has failed in turn.
            left = len(trace) > 2 and _ORIGIN.search(trace[-3]) and not _ORIGIN.search(trace[-2]) and not self._escaped
            return await self.judge(stop, await self._escaping(frames, has_left=bool(left)))
        if not any(frame.user for frame in frames):
            return self.passing(stop)
        self._escaped = False
        # Left to the adapter, a type would miss its subclasses.
        lineage = [name.partition("`")[0] for name, _, _ in self.assemblies.lineage(details["fullTypeName"])]
        escaping = await self._escaping(frames, has_left=False)
        return await self.judge(stop, [*self.catching([details["fullTypeName"], *lineage]), *escaping])

    async def _escaping(self, frames: Sequence[Frame], *, has_left: bool) -> list[Point]:
        """Finds the `throw:escaping` breakpoints, once for an exception that has left the user's code or is sure to."""
        if not (points := self.escaping()):
            return []
        answer = await escapes.ask(self, "IsNew" if has_left else "WillLeave", frames, by_roslyn=self.by_roslyn)
        return points if (has_left if answer is None else answer) else []

    async def resume(self, move: Move) -> None:
        move = await self._returns.steer(move, self.values)
        if move.frame and await self._leaves_value_task(move, move.frame):
            move = Move("continue") if await self._stop_in_place_of(move, move.frame) else move
        try:
            await super().resume(move)
        except RefusedError:
            if not (move.frame and await self._stop_in_place_of(move, move.frame)):
                raise
            await super().resume(Move("continue"))

    async def pause(self) -> None:
        """Takes the next hit as the pause, if one comes soon.

        A pause that meets a hit stops the runtime twice, even at a false condition. Either adapter undoes only one of
        the two stops, which leaves the program frozen.
        """
        await self._stop_at_anything()
        async with self.between_hits():
            await super().pause()

    async def _stop_at_anything(self) -> None:
        await self.breakpoints.distrust()

    async def _leaves_value_task(self, move: Move, frame: Frame) -> bool:
        """Says whether a move is to lead from a resumed `ValueTask` method to its awaiter. No adapter can do that."""
        file = self.assemblies.compiled(frame.place.file) if move.kind == "out" else None
        here = file and file.statement_at(frame.place.line, self.values.frames[await self.frame_id(frame)][1])
        kickoff = file and here and file.symbols.kickoffs.get(here.method)
        if not (file and kickoff and file.assembly.result_type(kickoff).startswith("ValueTask")):
            return False
        return (await self.awaiters(frame.thread)).depth == frame.index + 1

    async def _stop_in_place_of(self, step: Move, frame: Frame) -> bool:
        """Sets a stop on the lines where a step may end. Returns False if there are none.

        No adapter steps a thread that waits in native code. netcoredbg also refuses to leave a `ValueTask` method,
        and SharpDbg any step after a pause has cut one short.
        """
        awaiters = await self.awaiters(frame.thread)
        if frame.index == awaiters.depth - 1 and awaiters.tasks:
            ends, thread = [(await self.frames(task, 0, 1))[0] for task in awaiters.tasks], None
        else:
            above = await self.frames(frame.thread, frame.index + 1, 1 << 20)
            ends, thread = [it for it in above if it.user][:1], frame.thread
        ends += [frame] * (frame.user and step.kind != "out")
        if lines := [line for end in ends for line in self.assemblies.lines_around(end.place)]:
            await self.stop_at(lines, "step", thread)
        return bool(lines)

    async def awaiters(self, thread: int) -> Awaiters:
        if not (self._callers and self._callers.values is self.values):
            self._callers = AsyncCallers(self, self.assemblies, self.values)
        return await self._callers.of(thread)

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        names = self.assemblies.parameters_at(frame.place) if scope == "args" else None
        if names is None:
            return await super().variables(frame, scope)
        return [variable for variable in await super().variables(frame, "locals") if variable.path in names]

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        if not whole:  # a path
            await self.check_read(expression)
        return await super().evaluate(frame, expression, whole=whole, timeout=timeout)

    async def only_reads(self, frame: Frame, expression: str) -> bool:
        return await self.evaluator.only_reads(self.values, await self.frame_id(frame), expression)

    async def holds(self, frame: Frame, condition: str) -> bool:
        value: str = (await self.values.find(await self.frame_id(frame), condition, DEADLINE)).found["value"]
        if value not in ("true", "false"):
            raise DeaError("eval_failed", f"The condition gives {value[:40]}, not true or false", "")
        return value == "true"

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        if not is_simple(expression):
            item = await self.values.find(await self.frame_id(frame), expression, timeout)
            expression = item.found["value"] if item.type == "bool" else item.code
        return await super().assign(frame, path, expression, timeout=timeout)

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return self._snapshots.observe(await self.values.snapshot(await self.frame_id(frame)), base, keep)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        return self._snapshots.track(id, expression, await self.values.copy_of(await self.frame_id(frame), expression))

    async def kill(self) -> None:
        """Kills the process directly, since netcoredbg would not answer until its parent had reaped it."""
        import psutil

        self.adapter.close()
        assert self.target.attach
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(self.target.attach).kill()

    async def close(self) -> None:
        self.compiler.close()
        await super().close()

    async def modules(self) -> Sequence[Module]:
        def has_symbols(module: Module) -> bool | None:
            assembly = read_assembly(Path(module.path)) if module.symbols is None else None
            return bool(assembly.symbols) if assembly else module.symbols

        modules = [replace(module, symbols=has_symbols(module)) for module in await super().modules()]
        return sorted(modules, key=lambda module: not module.symbols)

    async def sources(self) -> Sequence[str]:
        return sorted({file for files in self.assemblies.builds().values() for file in files})

    async def builds(self) -> dict[str, list[str]]:
        return self.assemblies.builds()

    def causes(self, details: Body) -> str | None:
        """Describes the inner exceptions in the details of an `exceptionInfo` reply."""
        causes: list[str] = []
        while (inner := details.get("innerException")) and len(causes) < MAX_CAUSES:
            details, origin = inner[0], ""
            if found := _ORIGIN.search(details.get("stackTrace") or ""):
                line = self.lines.ours(self.paths.ours(found[1]), int(found[2]))
                origin = f" at {PureWindowsPath(found[1]).name}:{line}"
            causes.append(f"caused by {_describe(details)}{origin}")
        return "; ".join(causes) or None


def _describe(details: Body) -> str:
    return ": ".join(filter(None, (short_type(details["fullTypeName"]), details.get("message"))))
