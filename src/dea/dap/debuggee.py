"""The session protocol in terms of DAP. The attributes and the hooks at the top are where adapters differ."""

import asyncio
import contextlib
import json
import re
from collections import deque
from collections.abc import AsyncIterator, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dea.api import (
    DEADLINE,
    Binding,
    Breakpoint,
    DeaError,
    Debuggee,
    Escape,
    Exited,
    Frame,
    Function,
    Line,
    Module,
    Move,
    Place,
    Printed,
    Reason,
    Resumed,
    Scope,
    Stopped,
    Target,
    Thread,
    Throw,
    Variable,
    is_user_source,
)
from dea.dap.adapter import Adapter
from dea.dap.breakpoints import Breakpoints, Plan, Point
from dea.dap.client import Body, RefusedError
from dea.dap.paths import SourceMap
from dea.dap.values import Values

STAND_IN = -1
"""The id of a breakpoint that stands in for a stop which the adapter cannot make."""
THREADS_SEARCHED = 32
QUIET = 0.1
"""Seconds without a stop, after which a request is unlikely to meet one."""
_MOVES = {"continue": "continue", "over": "next", "into": "stepIn", "out": "stepOut", "instruction": "next"}
_RESUMING = {*_MOVES.values(), "stepBack", "reverseContinue", "goto", "restartFrame"}
_MANAGED = re.compile(
    r"initialize|launch|attach|configurationDone|disconnect|restart|set(Function|Exception)?Breakpoints"
)


class DapDebuggee(Debuggee):
    either = "||"
    """The language's `or`, for the conditions of breakpoints that share a line."""
    uncaught_filters: Sequence[str] = ()
    throw_filters: Sequence[str] = ()
    escape_filters: Sequence[str] = ()
    hides_condition_errors = True
    """Whether it may pass a failing condition in silence. dea then tests each one's first hit itself."""
    steps_hide_hits = True
    """Whether it may say nothing of a breakpoint that a step ends on."""
    silent_pause: float | None = None
    """If `stopped` may not follow `pause`: the seconds after which the program counts as paused anyway."""

    def __init__(self, adapter: Adapter, target: Target) -> None:
        self.adapter = adapter
        self.target = target
        self.pid = target.attach
        self.request = adapter.client.request
        self.emit = adapter.host.emit
        self.paths = SourceMap(target.source_map())
        self.breakpoints = Breakpoints(adapter, self.paths, self.either, self.uncaught_filters)
        self.values = self.read_values()
        self.loaded: dict[object, Module] = {}
        self.condition_failed = False
        """Set it when the adapter complains of a condition: the stop that follows is then looked into."""
        self.stacks: dict[int, list[tuple[Frame, int]]] = {}
        """By thread, as fetched at this stop."""
        self._left: dict[Hashable, Place] = {}
        """Where each call in the thread was when the last step began."""
        self._thread: int | None = None
        """The thread that stopped; None while the program runs."""
        self._stop_came = asyncio.Event()
        self.waiting: deque[Body] = deque()
        """Stops of other threads, each to be reported in place of a move."""
        self._stand_in: tuple[Reason, int | None] = "entry", None
        self._moving = asyncio.Lock()
        """Keeps a stop from being reported ahead of the move that led to it."""
        self._begun = self.pausing = self._entering = False
        adapter.environment = target.env

    def read_values(self) -> Values:
        """Makes the reader of values for one stop."""
        return Values(self.adapter.client)

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        """Where the adapter is to stop for a breakpoint. Raises if that can never bind."""
        match breakpoint.location:
            case Line() | Function() as site:
                return Plan([site])
            case Throw():
                return Plan(filters=self.throw_filters)
            case Escape():
                return Plan(filters=self.escape_filters)
        raise DeaError("unsupported", f"{self.adapter.client.peer} has no such breakpoints", "Use FILE:LINE")

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        """A thread's frames, each with the adapter's id for it."""
        stack = []
        for index, frame in enumerate(found):
            file = self.paths.ours(path) if (path := (frame.get("source") or {}).get("path")) else None
            place = Place(file=file, line=(frame.get("line") or None) if file else None, function=frame["name"])
            call = (thread, frame["name"], len(found) - index)
            made = Frame(thread=thread, index=index, place=place, user=is_user_source(file), activation=call)
            stack.append((made, frame["id"]))
        return stack

    async def explain_exception(self, stop: Stopped, event: Body) -> Stopped:
        """Says what was thrown, and which breakpoints that hits. A stop that is nobody's business is a `pause`."""
        text = event.get("text") or event.get("description")
        info: Body = {}
        if self.adapter.capabilities.get("supportsExceptionInfoRequest"):
            info = await self.request("exceptionInfo", {"threadId": stop.thread})
            text = ": ".join(filter(None, (info["exceptionId"], info.get("description"))))
        stop = replace(stop, exception=text)
        if info.get("breakMode") == "always":
            return await self.judge(stop, self.catching(re.findall(r"[\w.]+", info["exceptionId"])[-1:]))
        return await self.judge(stop, self.escaping()) if info.get("breakMode") == "userUnhandled" else stop

    async def holds(self, frame: Frame, condition: str) -> bool:
        """Tests a condition. Raises `eval_failed` if it fails."""
        found = await self.values.compute(
            "evaluate", DEADLINE, expression=condition, frameId=await self.frame_id(frame), context="watch"
        )
        if found["value"].lower() not in ("true", "false"):
            raise DeaError("eval_failed", f"The condition gives {found['value'][:40]}, not true or false", "")
        return bool(found["value"].lower() == "true")

    def exit_of(self, code: int) -> Exited:
        """What the code in an `exited` event is worth."""
        return Exited(code)

    def receive(self, event: str, body: Body) -> None:
        """Takes each of the adapter's events, in order."""
        match event:
            case "stopped":
                self._stopped(body)
            case "breakpoint":
                self.breakpoints.changed(body["breakpoint"])
            case "output" if body.get("category") in ("stdout", "stderr"):
                self.emit(Printed(body["category"], body["output"]))
            case "process":
                self.pid = self.pid or body.get("systemProcessId")
            case "exited" if not self.adapter.program:
                self.adapter.exit = self.exit_of(body["exitCode"])
                self.adapter.finish()
            case "module" if body["reason"] == "removed":
                self.loaded.pop(body["module"]["id"], None)
            case "module":
                module, status = body["module"], body["module"].get("symbolStatus")
                symbols = status.lower().startswith("symbols loaded") if status else None
                self.loaded[module["id"]] = Module(module.get("path") or module["name"], symbols)

    async def open(self, request: str, configuration: Body) -> None:
        if self.target.attach:
            self.adapter.run(self.adapter.watch_pid(self.target.attach))
        try:
            await self.adapter.open(request, configuration, self.receive)
            await self.prepare()
        except BaseException:
            self.adapter.close()
            raise

    async def prepare(self) -> None:
        """Runs once the adapter takes breakpoints, before any is set."""

    async def stop_at(self, sites: Sequence[Line | Function], reason: Reason, thread: int | None = None) -> None:
        """Stands in for a stop on entry or a step. It lasts until the next stop that is reported."""
        self._stand_in = reason, thread
        await self.breakpoints.add(Point(Breakpoint(STAND_IN, sites[0]), Plan(sites), trusted=True))

    @contextlib.asynccontextmanager
    async def between_hits(self) -> AsyncIterator[None]:
        """For a request that goes wrong if it meets a hit: holds the program at its next stop, if one comes soon."""
        async with self._moving:
            if self._begun and self._thread is None:
                self._stop_came.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._stop_came.wait(), QUIET)
            yield

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        plan = await self.plan(breakpoint)
        async with self.between_hits():  # an adapter may take a whole list away for a moment, or halt to change it
            return await self.breakpoints.add(Point(breakpoint, plan, trusted=not self.hides_condition_errors))

    async def remove_breakpoint(self, id: int) -> None:
        async with self.between_hits():
            await self.breakpoints.remove(id)

    async def resume(self, move: Move) -> None:
        if not self._begun:
            self._begun = True
            await self.breakpoints.complete()
            await self.adapter.begin()
            self.pid = self.adapter.program.pid if self.adapter.program else self.pid
            if self.target.stop_on_entry and not self.target.launches:
                self.adapter.run(self.pause())
                self._entering = True
        elif self.waiting:  # another thread stopped at the same moment
            self._thread = None
            self._stopped(self.waiting.popleft())
        else:
            arguments: Body = {"threadId": move.frame.thread if move.frame else self._thread}
            if move.kind != "continue":  # which may yet bring the last step to its end
                self._left = {frame.activation: frame.place for frame, _ in self.stacks.get(arguments["threadId"], ())}
            await self._go(
                _MOVES[move.kind], arguments | ({"granularity": "instruction"} if move.kind == "instruction" else {})
            )

    async def pause(self) -> None:
        for _ in range(100):  # a program that is only just starting has no thread to name
            if (threads := await self.threads()) or self._thread is not None:
                break
            await asyncio.sleep(0.05)
        if self._thread is None and threads:
            self.pausing = True
            await self.request("pause", {"threadId": threads[0].id})
            if self.silent_pause is not None:
                self.adapter.run(self._assume_paused(threads[0].id, self.silent_pause))

    async def threads(self) -> Sequence[Thread]:
        return [Thread(it["id"], it.get("name") or "") for it in (await self.request("threads")).get("threads") or ()]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        return [frame for frame, _ in (await self._stack(thread))[start : start + count]]

    async def frame_id(self, frame: Frame) -> int:
        return (await self._stack(frame.thread))[frame.index][1]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        return await self.values.variables(await self.frame_id(frame), scope)

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return await self.values.children(handle, start, count)

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        return await self.values.evaluate(await self.frame_id(frame), expression, whole=whole, timeout=timeout)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        return await self.values.assign(await self.frame_id(frame), path, expression, timeout=timeout)

    async def modules(self) -> Sequence[Module]:
        return list(self.loaded.values())

    async def command(self, command: str, arguments: Mapping[str, Any] | None, frame: Frame | None) -> str:
        if _MANAGED.fullmatch(command):
            message = f"After a raw {command}, the session would no longer know the program's state"
            raise DeaError("unsupported", message, "Use the session_* and breakpoint_* tools")
        here = {"threadId": frame.thread, "frameId": await self.frame_id(frame)} if frame else {}
        arguments = {**here, **(arguments or {})}
        try:
            if command in _RESUMING and self._thread is not None:
                body = await self._go(command, arguments, announce=True)
            else:
                body = await self.request(command, arguments)
        except RefusedError as refusal:
            raise DeaError("bad_argument", refusal.message, "Give a DAP request, with its arguments") from None
        return json.dumps(body, ensure_ascii=False, separators=(",", ":"))

    async def kill(self) -> None:
        await self.adapter.disconnect(kill=True)

    async def close(self) -> None:
        try:
            if not self.target.launches:  # else the launcher ends them all, and sooner
                await self.adapter.disconnect(kill=False)
        finally:
            self.adapter.close()

    def catching(self, lineage: Sequence[str]) -> list[Point]:
        """The `throw` breakpoints for an exception, given the full names of its type and of that type's bases."""
        return [
            point
            for point in self.breakpoints.points.values()
            if isinstance(where := point.breakpoint.location, Throw)
            and (not where.type or any(f".{name}".endswith(f".{where.type}") for name in lineage))
        ]

    def escaping(self) -> list[Point]:
        return [point for point in self.breakpoints.points.values() if isinstance(point.breakpoint.location, Escape)]

    async def judge(self, stop: Stopped, points: Sequence[Point], *, tested: bool = False) -> Stopped:
        """The stop, with those of the breakpoints whose conditions hold. `tested` means that the adapter found so."""
        hit = []
        for point in points:
            id, condition = point.breakpoint.id, point.breakpoint.condition
            try:
                if not condition or tested or await self.holds(await self._subject(stop), condition):
                    hit.append(id)
            except DeaError as error:
                return replace(stop, reason="condition_error", breakpoints=(id,), message=error.message)
            await self.breakpoints.confirm(point)
        return replace(stop, breakpoints=tuple(hit)) if hit else self.passing(stop)

    def passing(self, stop: Stopped) -> Stopped:
        """A stop that nobody need hear of. The session goes on from it with whatever it was doing."""
        return Stopped(reason="pause", thread=stop.thread, thread_count=stop.thread_count)

    async def explain(self, event: Body) -> Stopped:
        """What a `stopped` event means."""
        if event["reason"] == "step" and event.get("threadId"):  # its stack is sure to be needed
            threads, _ = await asyncio.gather(self.threads(), self._stack(event["threadId"]))
        else:
            threads = await self.threads()
        stop = Stopped(reason="step", thread=event.get("threadId") or threads[0].id, thread_count=len(threads))
        reason, entering, self._entering = event["reason"], self._entering, False
        if reason == "exception":
            return await self.explain_exception(replace(stop, reason="exception"), event)
        if reason == "pause" and self.pausing:
            self.pausing = False
            thread = await self._busy_thread(stop.thread, threads)
            return replace(stop, reason="entry" if entering else "pause", thread=thread)
        if reason == "step" and (points := await self._stepped_onto(stop.thread)):
            judged = await self.judge(replace(stop, reason="breakpoint"), points)
            return judged if judged.breakpoints else stop
        if reason in ("step", "goto", "entry"):
            return replace(stop, reason="entry") if reason == "entry" else stop
        return await self._explain_hit(replace(stop, reason="breakpoint"), event)

    async def hit(self, frame: Frame, event: Body) -> list[Point]:
        """The breakpoints at the place of a stop."""
        function = re.sub(r"\(.*", "", frame.place.function or "")
        async with self.breakpoints.lock:
            points = self.breakpoints.hit(
                event, frame.place, lambda it: f".{function}".endswith("." + it.split("(")[0])
            )
        lines = [point for point in points if isinstance(point.plan.sites[0], Line)]
        return lines if lines and event["reason"] == "breakpoint" and "hitBreakpointIds" not in event else points

    async def _stepped_onto(self, thread: int) -> list[Point]:
        """Coming back to the middle of a line from a call is no hit."""
        for frame in await self.frames(thread, 0, 1) if self.steps_hide_hits and self._left else ():
            before = self._left.get(frame.activation)
            kinds = Line if before else Line | Function
            points = await self.hit(frame, {"reason": "step"}) if before != frame.place else []
            return [it for it in points if isinstance(it.plan.sites[0], kinds) and it.breakpoint.id != STAND_IN]
        return []

    async def _explain_hit(self, stop: Stopped, event: Body) -> Stopped:
        doubted, self.condition_failed = self.condition_failed, False
        frames = await self.frames(stop.thread, 0, 1)
        points = await self.hit(frames[0], event) if frames else []
        if not points:  # the program asked for this stop itself, unless a breakpoint has just gone
            stray = event["reason"] == "function breakpoint" or (frames and self.breakpoints.was_at(frames[0].place))
            return self.passing(stop) if stray else stop
        if (stand_in := self.breakpoints.points.get(STAND_IN)) in points:
            reason, thread = self._stand_in
            if thread in (None, stop.thread):
                return replace(stop, reason=reason)
            return await self.judge(stop, [point for point in points if point is not stand_in])
        sharing = sum(points[0].plan.sites[0] in it.plan.sites for it in self.breakpoints.points.values())
        return await self.judge(stop, points, tested=len(points) == sharing == 1 and points[0].trusted and not doubted)

    async def _assume_paused(self, thread: int, patience: float) -> None:
        run = self.values
        await asyncio.sleep(patience)
        if self.values is run:
            self._stopped({"reason": "pause", "threadId": thread})

    async def _subject(self, stop: Stopped) -> Frame:
        frames = [frame for frame, _ in await self._stack(stop.thread)]
        return next((frame for frame in frames if frame.user or stop.reason != "exception"), frames[0])

    async def _busy_thread(self, first: int, threads: Sequence[Thread]) -> int:
        """One that is in the user's code, if any is."""
        for thread in [first, *(it.id for it in threads[:THREADS_SEARCHED])]:
            if any(frame.user for frame, _ in await self._stack(thread)):
                return thread
        return first

    async def _stack(self, thread: int) -> list[tuple[Frame, int]]:
        """Fetched whole: only its depth tells one call of a function from another."""
        if thread not in self.stacks:
            try:
                found = (await self.request("stackTrace", {"threadId": thread}))["stackFrames"]
            except RefusedError:  # a thread that is starting, ending or in native code
                found = []
            self.stacks[thread] = self.read_stack(thread, found)
        return self.stacks[thread]

    async def _go(self, command: str, arguments: Mapping[str, Any], *, announce: bool = False) -> Body:
        # All is forgotten first, as the next stop may overtake the reply.
        before = self._thread, self.stacks, self.values
        self._thread, self.stacks, self.values = None, {}, self.read_values()
        try:
            async with self._moving:
                body = await self.request(command, arguments)
                if announce:
                    self.emit(Resumed())
        except RefusedError:
            self._thread, self.stacks, self.values = before
            raise
        return body

    def _stopped(self, event: Body) -> None:
        if self._thread is None:
            self._thread = event.get("threadId") or 0
            self._stop_came.set()
            self.adapter.run(self._report(event))
        elif event["reason"] not in ("pause", "step") and event.get("threadId") != self._thread:
            self.waiting.append(event)

    async def _report(self, event: Body) -> None:
        try:
            stop = await self.explain(event)
            if stop.reason != "pause" or event["reason"] == "pause":
                await self.breakpoints.remove(STAND_IN)
        except DeaError as error:
            if error.code == "backend_crashed" or (error.code == "wrong_state" and not isinstance(error, RefusedError)):
                return  # the end has been reported
            reason: Any = (
                event["reason"] if event["reason"] in ("step", "exception", "pause", "entry") else "breakpoint"
            )
            stop = Stopped(reason=reason, thread=self._thread or 0, message=error.message)
        self._thread = stop.thread
        async with self._moving:
            self.emit(stop)
