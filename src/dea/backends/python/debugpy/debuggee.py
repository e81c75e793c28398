"""Describes debugpy's quirks to the DAP base, and calls dea's code in the program where DAP says too little."""

import asyncio
import contextlib
import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from dea.api import (
    DEADLINE,
    Awaiters,
    Binding,
    Breakpoint,
    Command,
    DeaError,
    Debuggee,
    Delta,
    Forked,
    Frame,
    Function,
    Host,
    Line,
    Move,
    Notice,
    Observation,
    Place,
    Spawned,
    Stopped,
    Summary,
    Target,
    Thread,
    Throw,
    Waits,
)
from dea.backends.debuggee import to_place
from dea.backends.messages import FrameInfo, PlaceInfo
from dea.backends.python.debugpy.messages import CONDITION_FAILED, FORKED, LOADED, TRACING_ENDED, Operations
from dea.backends.python.debugpy.values import PythonValues
from dea.backends.python.inside.files import file_named
from dea.backends.python.inside.outline import NOT_PYTHON, outline_of
from dea.backends.python.interpreters import python_arguments
from dea.backends.python.tasks import to_waits
from dea.dap import Adapter, Body, Client, DapDebuggee, Plan, Point

CALLERS_AWAITED = 3
FRAMES_SEARCHED = 100
INJECTOR_DEADLINE = 3
_GONE = ("disconnected unexpectedly", "Server is not available")


class Secrets(NamedTuple):
    """What the ports of an adapter that dea has started ask for. `private_adapter` explains them."""

    token: str = ""
    password: str = ""


class DebugpyDebuggee(DapDebuggee):
    either = "or"
    uncaught_filters = ("uncaught",)
    throw_filters = ("raised",)
    escape_filters = ("userUnhandled",)
    hides_condition_errors = False
    steps_hide_hits = False
    silent_pause = 0.3  # while every thread is blocked in C; each stops as soon as it comes back to Python
    false_continued = True  # from a slow thread that leaves one stop after another thread has made the next
    values: PythonValues

    def __init__(
        self, adapter: Adapter, target: Target, secrets: Secrets, python: Sequence[str] = (), child: int | None = None
    ) -> None:
        """Takes the command that runs debugpy in the program's `python`, or the pid of a `child` that is waiting."""
        super().__init__(adapter, target)
        self.pid = child or self.pid
        self._secrets = secrets
        self._python = python
        self._child = child
        self._origin: Frame | None = None
        """Where the step under way began."""
        self._calls: dict[Hashable, int] = {}
        """For a place on a stack, how often one call is known to have replaced another there."""
        self._thrown: str | None = None
        """The exception of the last stop."""
        self._may_hide_hits = False
        self._loaded: set[str] = set()
        """The user's files that the program has loaded during the session."""
        self._tasks: set[int] = set()
        """The ids that have been given to tasks."""
        adapter.client.handlers["startDebugging"] = self._on_child

    def read_values(self) -> PythonValues:
        return PythonValues(self.adapter.client, self._send_signal)

    def receive(self, event: str, body: Body) -> None:
        text = body.get("output", "") if event == "output" else ""
        if event == "debugpyWaitingForServer" and self._python:
            self.adapter.run(self._start_program(f"{body['host']}:{body['port']}"))
        elif event == "stopped" and body["reason"] == "pause" and not self.pausing:
            pass  # a blocked thread has woken during a pause that was reported without it, and may be over
        elif text.startswith(LOADED):
            self._loaded.add(os.path.realpath(self.paths.ours(text.removeprefix(LOADED).rstrip("\n"))))
            self._bind_loaded()
        elif text.strip() == FORKED:
            self.emit(Forked())
        elif text.strip() == CONDITION_FAILED:
            self.condition_failed = True
        elif text.strip() == TRACING_ENDED:
            self.emit(Notice("An exception ended the tracing of a thread: breakpoints miss. Python 3.12+ is immune"))
        elif self.target.attach and text.startswith("Attach to PID failed"):  # it would go on waiting
            hint = "It injects itself with gdb, which needs leave to ptrace. Or call debugpy.listen(PORT), and connect"
            self.adapter.fail(DeaError("launch_failed", f"debugpy could not attach to process {self.pid}", hint))
        elif not (self.target.attach and text and "source" not in body):  # that is the injector's own output
            super().receive(event, body)

    async def prepare(self) -> None:
        # By default it runs past a condition that raises.
        await self.request(
            "setDebuggerProperty", {"skipSuspendOnBreakpointException": [], "skipPrintBreakpointException": []}
        )
        await self.values.install()
        if self._python:
            target, file = self.target, str(self.target.program) if self.target.program else None
            await self.values.ask(
                Operations.prepare_launch, file=file, module=target.module, stop_on_entry=target.stop_on_entry
            )
        if not (self.target.connect or self.target.flag("follow")):
            await self.values.ask(Operations.let_children_run)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        try:
            binding = await super().add_breakpoint(breakpoint)
        except DeaError as error:
            if error.message.endswith(_GONE):  # the adapter has seen the program's end before dea has
                raise DeaError.exited() from None
            raise
        self._bind_loaded()
        return binding

    async def check_read(self, expression: str) -> None:
        await self.values.ask(Operations.check_expression, text=expression)

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        match breakpoint.location:
            case Line(file) if not os.path.isfile(file):
                raise DeaError("not_found", f"No source file {file}", "Give its path from the project root")
            case Line() | Function() as site:
                return await self._plan_site(site)
            case Throw(type) if not await self.values.ask(Operations.find_exception, type=type):
                why = f"no exception {type} was defined when it was set, nor raised since"
                return Plan(filters=self.throw_filters, why=why)
        return await super().plan(breakpoint)

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        own = [
            it for it in found if not it["name"].startswith("[Chained Exc") and it.get("presentationHint") != "label"
        ]
        named = [it | {"name": it["name"].removesuffix(" (Current frame)")} for it in own]
        return [(self._amend(frame), id) for frame, id in super().read_stack(thread, named)]

    async def hit(self, frame: Frame, event: Body) -> list[Point]:
        """Asks the program, since a statement may start on a later line than its first. The stop is shown at that."""
        number, called = await self.frame_id(frame), event["reason"] == "function breakpoint"
        found, points = await self.values.ask(Operations.hits_at, frame=number), []
        for line in [] if called else sorted(found.lines, reverse=True):
            frame = replace(frame, place=replace(frame.place, line=line))
            self.stacks[frame.thread][0] = frame, number
            here = await super().hit(frame, {"reason": "breakpoint"})
            points += [it for it in here if isinstance(it.plan.sites[0], Line)]
        for point in list(self.breakpoints.points.values()) if called or found.call else ():
            where = point.breakpoint.location
            if isinstance(where, Function) and await self.values.ask(Operations.is_in, frame=number, name=where.name):
                points.append(point)
        return points

    async def busy_thread(self, first: int, threads: Sequence[Thread]) -> int:
        """Passes over a thread that only waits for others, if one of those is in the user's code."""
        awaiting = await self.values.ask(Operations.awaiting_threads) if len(threads) > 1 else ()
        if first in awaiting and (others := [it for it in threads if it.id not in awaiting]):
            chosen = await super().busy_thread(others[0].id, others)
            if any(frame.user for frame in await self.frames(chosen, 0, FRAMES_SEARCHED)):
                return chosen
        return await super().busy_thread(first, threads)

    async def holds(self, frame: Frame, condition: str) -> bool:
        test = f"True if (\n{condition}\n) else False"
        return (await self.evaluate(frame, test, whole=True, timeout=DEADLINE)).value.text == "True"

    async def explain(self, event: Body) -> Stopped:
        self.condition_failed |= "untested" in event
        thrown, self._thrown = self._thrown, None
        stop, origin = await super().explain(event), self._origin
        self._may_hide_hits = stop.thread_count > 1 or stop.reason == "pause" or "untested" in event
        frames = await self.frames(stop.thread, 0, 1) if origin and stop.reason in ("step", "breakpoint") else ()
        if origin and frames and frames[0].activation == origin.activation:
            await self._notice_later_call(frames[0], origin)
        if origin and frames and _depth(frames[0]) < _depth(origin):
            value, raised = await self.values.ask(
                Operations.returned, frame=await self.frame_id(frames[0]), function=origin.place.function or ""
            )
            return replace(stop, returned=value, exception=(thrown or "An exception") if raised else None)
        return stop

    async def explain_exception(self, stop: Stopped, event: Body) -> Stopped:
        found = None
        throws = [
            (it, where.type)
            for it in self.breakpoints.points.values()
            if isinstance(where := it.breakpoint.location, Throw)
        ]
        for frame in await self.frames(stop.thread, 0, 1):
            types = [type for _, type in throws]
            found = await self.values.ask(Operations.exception, frame=await self.frame_id(frame), types=types)
        if not found:
            return await super().explain_exception(stop, event)
        stop, self._thrown = replace(stop, exception=found.text, message=found.causes), found.text
        if not found.stops:
            return self.passing(stop)
        if found.stage != "raised":
            return stop if found.stage == "uncaught" else await self.judge(stop, self.escaping())
        points = [point for point, type in throws if type in found.caught_by]
        for point in points:  # its type has turned out to exist
            point.plan = replace(point.plan, why=None)
        return await self.judge(stop, points)

    async def waits(self) -> Waits:
        found = await self.values.ask(Operations.waits)
        waits = to_waits(found._replace(places=[(self._ours(place), user) for place, user in found.places]))
        self._tasks = {task.id for task in waits.tasks}
        return waits

    async def awaiters(self, thread: int) -> Awaiters:
        await self.frames(thread, 0, 1)
        frames = [number for _, number in self.stacks[thread]]
        found = await self.values.ask(Operations.awaiters, thread=thread, frames=frames)
        self._tasks.update(found.tasks)
        return Awaiters(*found)

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        if thread in self._tasks and thread not in self.stacks:
            self.values.holding = True
            found = await self.values.ask(Operations.task_frames, task=thread)
            self.stacks[thread] = [self._task_frame(thread, index, it, len(found)) for index, it in enumerate(found)]
        return await super().frames(thread, start, count)

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return await self.values.ask(Operations.observe, frame=await self.frame_id(frame), base=base, keep=list(keep))

    async def only_reads(self, frame: Frame, expression: str) -> bool:
        return await self.values.ask(Operations.only_reads, frame=await self.frame_id(frame), expression=expression)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        return await self.values.ask(Operations.track, frame=await self.frame_id(frame), id=id, expression=expression)

    async def summarise(self, handle: int) -> Summary:
        return await self.values.ask(Operations.summarise, handle=handle)

    async def resume(self, move: Move) -> None:
        if self.values.holding:
            await self.values.ask(Operations.release_handles)
            self.stacks = {id: stack for id, stack in self.stacks.items() if id not in self._tasks}
        await self._find_unreported_hits()
        self._origin = frame = move.frame
        if frame and not await self.values.ask(Operations.begin_step, frame=await self.frame_id(frame)):
            # A thread that is blocked in C takes no request to step, so its next line is awaited.
            frames = await self.frames(frame.thread, frame.index + (move.kind == "out"), CALLERS_AWAITED)
            if lines := [line for it in frames if it.user for line in _lines_around(it.place)]:
                await self.stop_at(lines, "step", frame.thread)
            move = Move("continue")
        await super().resume(move)

    async def close(self) -> None:
        try:
            if self._child and self.target.launches:
                await self.kill()
            elif self.target.attach:
                await self._outlast_injector(self.target.attach)
        finally:
            await super().close()

    def _send_signal(self, number: int) -> None:
        if self.pid and not self.target.connect:  # else that id may be of another machine
            with contextlib.suppress(OSError):
                os.kill(self.pid, number)

    async def _outlast_injector(self, pid: int) -> None:
        """Waits for the gdb that injects debugpy. Ending it before the program runs would crash the program."""
        with contextlib.suppress(DeaError, OSError, TimeoutError):
            async with asyncio.timeout(INJECTOR_DEADLINE):
                if not self._begun:
                    await self.adapter.begin()
                while "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text(errors="replace"):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)

    def _ours(self, place: PlaceInfo) -> PlaceInfo:
        return place._replace(file=place.file and self.paths.ours(place.file))

    def _task_frame(self, task: int, index: int, found: FrameInfo, size: int) -> tuple[Frame, int]:
        place, call = to_place(self._ours(found.place)), (task, found.place.function, size - index)
        frame = Frame(thread=task, index=index, place=place, user=found.user, activation=call)
        return self._amend(frame), int(found.activation)

    def _amend(self, frame: Frame) -> Frame:
        user = frame.user and not _is_standard(frame.place.file or "")
        return replace(frame, user=user, activation=(self._calls.get(frame.activation, 0), frame.activation))

    async def _notice_later_call(self, frame: Frame, origin: Frame) -> None:
        """Tells two calls apart: a step off the end of `f(1)` in `f(1) + f(2)` ends in one that looks the same."""
        if (frame.place.line or 0) <= (origin.place.line or 0) and await self.values.ask(
            Operations.is_later_call, frame=await self.frame_id(frame)
        ):
            number, call = cast(tuple[int, Hashable], frame.activation)
            self._calls[call] = number + 1
            del self.stacks[frame.thread]

    async def _find_unreported_hits(self) -> None:
        """Queues a stop for each thread that came to a breakpoint during a stop. debugpy holds it, and says nothing."""
        if not self._may_hide_hits:
            return
        for thread in await self.values.ask(Operations.threads_before_lines):
            self.stacks.pop(thread, None)  # it may have been blocked when that was fetched
            event = {"reason": "breakpoint", "threadId": thread, "untested": True}
            if (frames := await self.frames(thread, 0, 1)) and await self.hit(frames[0], event):
                self.waiting.append(event)

    async def _start_program(self, address: str) -> None:
        """Starts the program without debugpy's launcher, which would turn death by a signal into an exit code."""
        target = self.target
        options = ["--connect", address, "--wait-for-client", "--configure-subProcess", str(target.flag("follow"))]
        env = {name: value for name, value in target.env.items() if name != "DEBUGPY_RUNNING"}
        env["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # else it warns of frozen modules
        env["DEBUGPY_EXTRA_ARGV"] = f"--adapter-access-token {self._secrets.token}"  # others can read a command line
        if os.name == "nt":  # as on a console; a pipe would get the local code page
            env.setdefault("PYTHONIOENCODING", "utf-8")
        # With -m, debugpy would import the module's packages before it connects. `inside/launch.py` runs it.
        arguments = [f"module:{target.module}", *target.args] if target.module else python_arguments(target)
        try:
            await self.adapter.start_program(Command([*self._python, *options, *arguments], target.cwd, env))
        except DeaError as error:
            self.adapter.fail(error)

    async def _plan_site(self, site: Line | Function) -> Plan:
        """Asks the program. debugpy would move a line with no code backwards, and calls everything verified."""
        if isinstance(site, Function):  # it matches any function by its bare name
            found = await self.values.ask(Operations.find_function, name=site.name)
            site = Function(site.name.removesuffix("()").replace(":", ".").rpartition(".")[2])
            return Plan([site], why=found.why, doubtful=not found.bound)
        found = await self.values.ask(Operations.find_line, file=self.paths.theirs(site.file), line=site.line)
        place, why = found.place or PlaceInfo(), found.why
        if why and self.target.connect:
            why += "; if it runs a copy, pass source_map=THEIRS=OURS"
        return Plan([Line(site.file, place.line or site.line)], function=place.function, why=why, doubtful=bool(why))

    def _bind_loaded(self) -> None:
        """Binds the breakpoints that were waiting for a file which the program has by now loaded."""
        for point in list(self.breakpoints.points.values()):
            site = point.breakpoint.location
            if point.plan.doubtful and isinstance(site, Line) and os.path.realpath(site.file) in self._loaded:
                self.breakpoints.settle(point)

    async def _on_child(self, arguments: Body) -> Body:
        configuration = arguments["configuration"]
        address, pid = configuration["connect"], configuration["subProcessId"]

        async def start(host: Host) -> Debuggee:
            if self.target.connect:
                adapter = await Adapter.connect("debugpy", self.target.connect, host)
            else:
                adapter = await _connect_privately(address["host"], address["port"], self._secrets.password, host)
            child = DebugpyDebuggee(adapter, replace(self.target, stop_on_entry=False), self._secrets, child=pid)
            await child.open("attach", configuration)
            return child

        async def release() -> None:
            """Lets a child run that is not followed. A program that listens holds each child for a debugger."""
            with contextlib.suppress(DeaError):
                child = await start(Host(self.adapter.host.launcher, lambda event: None))
                try:
                    await child.resume(Move("continue"))
                finally:
                    await child.close()

        if self.target.flag("follow"):
            self.emit(Spawned(pid, start))
        else:
            self.emit(Forked())
            self.adapter.run(release())
        return {}


async def _connect_privately(address: str, port: int, password: str, host: Host) -> Adapter:
    try:
        reader, writer = await asyncio.open_connection(address, port)
    except OSError:
        raise DeaError("launch_failed", "The child's debugger has ended", "session_restart runs it again") from None
    writer.write(f"{password}\n".encode())
    return Adapter(Client("debugpy", reader, writer), host)


def _depth(frame: Frame) -> int:
    """Reads how deep a frame is from its activation, which `read_stack` and then `_amend` have made."""
    _, (*_, depth) = cast(Any, frame.activation)
    return int(depth)


def _lines_around(place: Place) -> list[Line]:
    """Lists every line with code in the function at a place."""
    file, line = place.file or "", place.line or 0
    try:
        outline = outline_of(file_named(file))
    except NOT_PYTHON:
        return []
    spans = [range(it.body, it.last + 1) for it in outline.functions if it.body <= line <= it.last]
    return [Line(file, number) for number in outline.lines if not spans or number in spans[-1]]


@cache
def _is_standard(file: str) -> bool:
    """Says whether a file is of any Python's own library, wherever that is installed."""
    return any(it.name.lower().startswith(("python3", "lib")) and (it / "os.py").is_file() for it in Path(file).parents)
