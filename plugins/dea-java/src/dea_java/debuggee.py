"""Implements the session protocol for one JVM, by passing each call on to the helper."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from dea.api import (
    DEADLINE,
    DETACH_GRACE,
    PREVIEW_WIDTH,
    WHOLE_WIDTH,
    Awaiters,
    Binding,
    Breakpoint,
    Captured,
    Change,
    Crashed,
    DeaError,
    Debuggee,
    Delta,
    Escape,
    Exited,
    Frame,
    Function,
    Host,
    Line,
    Move,
    Notice,
    Observation,
    Opaque,
    Place,
    Process,
    Rebound,
    Reloaded,
    Scope,
    Snapshots,
    Stopped,
    Summary,
    Target,
    Thread,
    Throw,
    Value,
    Variable,
    Wait,
    Waits,
    Watch,
    literal,
    read_snapshot,
    refuse_assignment,
    summarise,
)
from dea_java.client import Client, Json
from dea_java.jdk import helper_command
from dea_java.reloading import compile_edits

OPEN_DEADLINE = 60
_MAY_CHANGE = re.compile(r"[\w>]\s*\(|\+|(?<![=!<>])=(?!=)|<<=|>>=")
"""Matches a call, an assignment, or a `+`, which may call `toString`."""


class JavaDebuggee(Debuggee):
    def __init__(self, helper: Process, target: Target, host: Host) -> None:
        self._target, self._host = target, host
        self._client = Client(helper, self._receive, lambda cause: host.emit(Crashed(cause)))
        self._snapshots = Snapshots()
        self._pauses_at_once = target.stop_on_entry and not target.launches
        self._over = asyncio.Event()
        self._exiting: asyncio.Task[None] | None = None
        self.wait_for_exit: Callable[[], Awaitable[Exited]] | None = None
        """Set for a JVM that dea is the parent of, and so learns the exit code of."""

    @classmethod
    async def start(cls, target: Target, host: Host) -> Self:
        """Starts the helper. `open` comes next."""
        command = await helper_command(host.launcher)
        grace = 0 if target.launches else DETACH_GRACE
        return cls(await host.launcher.start_debugger(command, grace=grace), target, host)

    async def listen(self) -> str:
        """Returns an address on loopback, at which the helper waits for one JVM."""
        return str(await self._client.ask("listen", timeout=OPEN_DEADLINE))

    async def open(self, *, crashes_stop: bool = True, sources: Sequence[str] = (), **where: Any) -> Self:
        """Takes the JVM that comes to `listen`'s address; or reaches one by its `host` and `port`, or its `pid`.

        `sources` are files that it is known to run, which may lie outside the project.
        """
        target, program = self._target, self._target.program
        settings = {
            "launched": target.launches,
            "entry": target.launches and target.stop_on_entry,
            "crashes_stop": crashes_stop,
            "folders": [str(it) for it in (target.cwd, target.root, program and program.parent) if it],
            "files": [str(program)] if program and program.suffix == ".java" else sources,
        }
        try:
            await self._client.ask("open", timeout=OPEN_DEADLINE, **settings, **where)
        except BaseException:
            self._client.close()
            raise
        return self

    async def check_read(self, expression: str) -> None:
        refuse_assignment(expression)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        captured = breakpoint.capture.expressions if breakpoint.capture else ()
        details = {"condition": breakpoint.condition, "capture": captured, "reads": breakpoint.reads}
        return _binding(await self._ask("add_breakpoint", breakpoint=breakpoint.id, **_where(breakpoint), **details))

    async def remove_breakpoint(self, id: int) -> None:
        await self._ask("remove_breakpoint", breakpoint=id)

    async def resume(self, move: Move) -> None:
        await self._ask("resume", kind=move.kind, thread=move.frame and move.frame.thread)
        if self._pauses_at_once:
            await self.pause()

    async def proceed(self) -> None:
        await self._ask("resume", kind="proceed")

    async def pause(self) -> None:
        await self._ask("pause")

    async def threads(self) -> Sequence[Thread]:
        return [Thread(**it) for it in await self._ask("threads")]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        frames = enumerate(await self._ask("frames", thread=thread, start=start, count=count), start)
        return [
            Frame(thread=thread, index=index, place=Place(**it["place"]), user=it["user"], activation=it["activation"])
            for index, it in frames
        ]

    async def waits(self) -> Waits:
        waits = await self._ask("waits")
        return Waits((), {it["thread"]: Wait(it["on"], it["others"], it["certain"]) for it in waits})

    async def awaiters(self, thread: int) -> Awaiters:
        return Awaiters(0, ())

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        return list(map(_variable, await self._ask("variables", **_at(frame), scope=scope)))

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return list(map(_variable, await self._ask("children", handle=handle, start=start, count=count)))

    async def summarise(self, handle: int) -> Summary:
        texts = await self._ask("texts", handle=handle)
        return summarise([Opaque(str(index)) if it is None else literal(it) for index, it in enumerate(texts)])

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        if not whole:  # a path
            refuse_assignment(expression)
        return await self._evaluate(frame, expression, timeout, width=WHOLE_WIDTH if whole else PREVIEW_WIDTH)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        return await self._evaluate(frame, path, timeout, width=WHOLE_WIDTH, assign=expression)

    async def only_reads(self, frame: Frame, expression: str) -> bool:
        return not _MAY_CHANGE.search(expression)

    async def holds(self, frame: Frame, condition: str) -> bool:
        return bool(await self._ask("holds", **_at(frame), expression=condition))

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return self._snapshots.observe(read_snapshot(await self._ask("snapshot", **_at(frame))), base, keep)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        (node,) = read_snapshot(await self._ask("track", **_at(frame), expression=expression)).values()
        return self._snapshots.track(id, expression, node)

    async def check_reload(self, file: str | None) -> None:
        await compile_edits(await self._ask("edits", file=file), self._target.root, self._host.launcher)

    async def reload(self, file: str | None, lines: Mapping[int, int]) -> Reloaded:
        edits = await self._ask("edits", file=file)
        if not (folder := await compile_edits(edits, self._target.root, self._host.launcher)):
            return Reloaded()
        moved = [{"breakpoint": id, "line": line} for id, line in lines.items()]
        done = await self._ask("reload", folder=str(folder), files=edits["files"], lines=moved)
        return Reloaded(
            files=edits["files"],
            functions=[Place(**it) for it in done["functions"]],
            under_way=[Place(**it) for it in done["under_way"]],
            bindings={it["breakpoint"]: _binding(it) for it in done["bindings"]},
        )

    async def kill(self) -> None:
        await self._ask("kill")

    async def close(self) -> None:
        try:
            if self._target.launches:
                self._client.tell("leave")
            else:
                await self._ask("leave")
        finally:
            self._over.set()
            self._client.close()
            if self._exiting:
                self._exiting.cancel()

    async def _ask(self, request: str, **arguments: Any) -> Any:
        """A call that finds the JVM gone fails only once the session knows that too."""
        try:
            return await self._client.ask(request, **arguments)
        except DeaError as error:
            if error.message == DeaError.exited().message:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(DEADLINE):
                        await self._over.wait()
            raise

    async def _evaluate(self, frame: Frame, expression: str, timeout: float, **details: object) -> Variable:
        asked = {"expression": expression, "millis": min(round(timeout * 1000), 2**31 - 1), **_at(frame), **details}
        try:
            return _variable(await self._ask("evaluate", timeout=timeout + DEADLINE, **asked))
        except asyncio.CancelledError:
            self._client.tell("cancel")
            raise

    def _receive(self, event: Json) -> None:
        match event.pop("event"):
            case "stopped":
                stop = _stopped(event)
                self._host.emit(
                    replace(stop, reason="entry") if self._pauses_at_once and not stop.breakpoints else stop
                )
                self._pauses_at_once = False
            case "captured":
                self._host.emit(Captured(event["breakpoint"], event["thread"], list(map(_variable, event["values"]))))
            case "rebound":
                self._host.emit(Rebound(event["breakpoint"], _binding(event)))
            case "notice":
                self._host.emit(Notice(event["message"]))
            case "exited":
                self._exiting = asyncio.create_task(self._report_exit())

    async def _report_exit(self) -> None:
        self._host.emit(await self.wait_for_exit() if self.wait_for_exit else Exited())
        self._over.set()


def _at(frame: Frame) -> Json:
    return {"thread": frame.thread, "frame": frame.index}


def _where(breakpoint: Breakpoint) -> Json:
    match breakpoint.location:
        case Line(file, line) if Path(file).is_file():
            return {"kind": "line", "file": file, "line": line}
        case Line(file):
            raise DeaError("not_found", f"No source file {file}", "Give its path from the project root")
        case Function(name):
            return {"kind": "function", "name": name}
        case Throw(type):
            return {"kind": "throw", "type": type}
        case Escape():
            return {"kind": "escape"}
        case Watch(expression):
            return {"kind": "watch", "expression": expression, **(_at(breakpoint.frame) if breakpoint.frame else {})}
    raise DeaError("unsupported", "The JVM has no such breakpoints", "session_capabilities lists what it has")


def _binding(binding: Json) -> Binding:
    return Binding(binding["bound"], Place(**place) if (place := binding.get("place")) else None, binding.get("why"))


def _variable(variable: Json) -> Variable:
    return Variable(variable["path"], Value(**variable["value"]), variable.get("handle", 0))


def _stopped(event: Json) -> Stopped:
    converted: Json = {
        "breakpoints": tuple(event["breakpoints"]),
        "changes": [Change(it["path"], Value(**it["before"]), Value(**it["after"])) for it in event["changes"]],
        "returned": Value(**event["returned"]) if "returned" in event else None,
        "by": Place(**event["by"]) if "by" in event else None,
    }
    return Stopped(**(event | converted))
