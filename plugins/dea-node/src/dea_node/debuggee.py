"""The session protocol in terms of V8's: moves, and what each pause means."""

import asyncio
import contextlib
import re
from collections.abc import Coroutine, Sequence
from dataclasses import replace
from typing import Any

from dea.api import (
    PREVIEW_WIDTH,
    WHOLE_WIDTH,
    Binding,
    Breakpoint,
    Crashed,
    DeaError,
    Debuggee,
    Forked,
    Frame,
    Host,
    Move,
    Notice,
    Process,
    Scope,
    Stopped,
    Target,
    Thread,
    Value,
    Variable,
)
from dea_node.breakpoints import Breakpoints, guarded
from dea_node.inspector import Inspector, Json, Remote
from dea_node.scripts import THREAD, Scripts, call_of, is_module
from dea_node.values import Values

_COMMANDS = {"continue": "resume", "over": "stepOver", "into": "stepInto", "out": "stepOut"}
_PASSING = Stopped(reason="pause", thread=THREAD)
"""A stop that nobody need hear of. The session goes on from it with whatever it was doing."""


class NodeDebuggee(Debuggee):
    def __init__(self, process: Process, host: Host, target: Target) -> None:
        self.pid = process.pid
        self._process = process
        self._emit = host.emit
        self._inspector = Inspector(process)
        self._scripts = Scripts(self._inspector)
        self._breakpoints = Breakpoints(self._inspector, self._scripts, host.emit)
        self._values = Values(self._inspector, self._scripts)
        self._tasks: set[asyncio.Task[None]] = set()
        self._calls: list[Json] = []
        """The stack; empty while the program runs."""
        self._move = Move("continue")
        self._returns: list[str] = []
        """V8's ids for breakpoints on the returns of a function that is being left."""
        self._returned: Value | None = None
        self._entering = target.stop_on_entry
        self._begun = self._pausing = False

    async def open(self) -> None:
        self._run(self._inspector.listen(self._receive))
        self._run(self._watch())
        try:
            await self._inspector.open()
            await self._inspector.ask("Debugger.setBlackboxPatterns", patterns=["^node:"])
            await self._breakpoints.watch_exceptions()
        except BaseException:
            await self.close()
            raise

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        return await self._breakpoints.add(breakpoint)

    async def remove_breakpoint(self, id: int) -> None:
        await self._breakpoints.remove(id)

    async def resume(self, move: Move) -> None:
        if not self._begun:
            self._begun = True
            await self._inspector.ask("Dea.begin", entry=self._entering)
            return
        self._move, self._returned = move, None
        await self._inspector.call("forget")
        if move.kind == "out" and move.frame and move.frame.index == 0:
            await self._catch_return()
        await self._go(move.kind)

    async def pause(self) -> None:
        if not self._calls and not self._pausing:
            self._pausing = True
            self._run(self._interrupt())

    async def threads(self) -> Sequence[Thread]:
        return [Thread(THREAD, "main")]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        return [self._scripts.frame(self._calls, index) for index in range(len(self._calls))[start : start + count]]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        call = self._calls[frame.index]
        return [] if self._scripts.agent_function(call) else await self._values.variables(call, scope)

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return await self._values.children(handle, start, count)

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        width = WHOLE_WIDTH if whole else PREVIEW_WIDTH
        return await self._values.evaluate(self._calls[frame.index], expression, width, timeout)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        # In strict mode, a misspelt name or a frozen object is an error, and not a new global or nothing.
        await self.evaluate(frame, f"'use strict'; void ({path} = ({expression}\n))", whole=False, timeout=timeout)
        return await self.evaluate(frame, path, whole=True, timeout=timeout)

    async def close(self) -> None:
        self._inspector.close(_exited())
        for task in self._tasks:
            task.cancel()

    def _receive(self, method: str, params: Json) -> None:
        match method:
            case "Debugger.scriptParsed":
                self._scripts.parsed(params)
            case "Debugger.breakpointResolved":
                self._breakpoints.resolved(params)
            case "Debugger.paused":
                self._calls, self._values = params["callFrames"], Values(self._inspector, self._scripts)
                self._run(self._paused(params))
            case "Dea.forked":
                self._emit(Forked())
            case "Dea.worker":
                self._emit(Notice("The program started a worker thread: breakpoints do not hit there"))

    async def _paused(self, pause: Json) -> None:
        pausing, self._pausing = self._pausing, False
        try:
            stop = await self._explain(pause) or (_PASSING if pausing else await self._advance(pause))
            if stop:
                await self._release_returns()
        except DeaError as error:
            stop = replace(_PASSING, message=error.message)
        if stop:
            self._emit(stop)

    async def _explain(self, pause: Json) -> Stopped | None:
        """The stop, if the pause has a cause other than a move."""
        top = self._calls[0]
        if hit := self._breakpoints.hit(pause):
            self._entering = False
            return await self._unless_failed(Stopped(reason="breakpoint", thread=THREAD, breakpoints=hit))
        if pause["reason"] in ("exception", "promiseRejection"):
            return await self._exception(pause)
        if ours := self._scripts.agent_function(top):
            return await self._dying() if ours == "dying" else None
        if re.match(r"debugger(?![\w$])", await self._scripts.text_from(top["location"])):
            return Stopped(reason="breakpoint", thread=THREAD)
        return None

    async def _advance(self, pause: Json) -> Stopped | None:
        """Goes on with a move that V8 has ended too soon, or else gives its stop."""
        top, origin, kind = self._calls[0], self._move.frame, self._move.kind
        here = self._scripts.frame(self._calls, 0)
        if self._entering:
            self._entering = not here.user
            return Stopped(reason="entry", thread=THREAD) if here.user else await self._go("into")
        if not origin:
            return _PASSING
        same_call = call_of(self._calls, 0) == origin.activation
        if kind == "out" and same_call and "returnValue" in top:
            self._returned = (await self._values.describe("", Remote(top["returnValue"]))).value
            await self._release_returns()
            return await self._go(kind)
        if pause.get("hitBreakpoints"):  # a deeper call's return, or a breakpoint that has just been removed
            return _PASSING
        # V8 steps by statements and parts of them, and makes a last stop past the end of each file.
        if (same_call and here.place.line == origin.place.line) or (is_module(top) and "returnValue" in top):
            return await self._go(kind)
        return Stopped(reason="step", thread=THREAD, returned=self._returned)

    async def _exception(self, pause: Json) -> Stopped:
        error = Remote(pause["data"])
        uncaught = error.pop("uncaught", False)
        thrown = await self._inspector.call("exception", error, uncaught)
        stop = Stopped(reason="exception", thread=THREAD, exception=thrown["text"])
        if uncaught:
            return _PASSING if thrown["again"] else stop
        frames = await self.frames(THREAD, 0, len(self._calls))
        if not (nearest := next((frame for frame in frames if frame.user), None)):
            return _PASSING
        hit = [
            it.id
            for it in self._breakpoints.catching(thrown["lineage"])
            if not it.condition or (await self._values.compute(self._calls[nearest.index], guarded(it)))["value"]
        ]
        return await self._unless_failed(replace(stop, breakpoints=tuple(hit))) if hit else _PASSING

    async def _dying(self) -> Stopped:
        thrown = await self._inspector.call("exception", await self._values.compute(self._calls[0], "error"), True)
        if thrown["again"]:
            return _PASSING
        message = "Its frames have already unwound. A throw breakpoint stops while they are alive"
        return Stopped(reason="exception", thread=THREAD, exception=thrown["text"], message=message)

    async def _unless_failed(self, stop: Stopped) -> Stopped:
        for id, message in await self._inspector.call("takeFailures"):
            return Stopped(reason="condition_error", thread=THREAD, breakpoints=(id,), message=message)
        return stop

    async def _catch_return(self) -> None:
        """V8 tells what a function returns only while it is paused on the way out."""
        top = self._calls[0]
        if "returnValue" in top:
            self._returned = (await self._values.describe("", Remote(top["returnValue"]))).value
        elif self._scripts.frame(self._calls, 0).user and not is_module(top):
            start = top["functionLocation"]
            found = await self._inspector.ask("Debugger.getPossibleBreakpoints", start=start, restrictToFunction=True)
            for location in found["locations"]:
                if location.pop("type", None) == "return":
                    with contextlib.suppress(DeaError):  # the step works without it
                        reply = await self._inspector.ask("Debugger.setBreakpoint", location=location)
                        self._returns.append(reply["breakpointId"])

    async def _release_returns(self) -> None:
        while self._returns:
            await self._inspector.ask("Debugger.removeBreakpoint", breakpointId=self._returns.pop())

    async def _go(self, kind: str) -> Stopped | None:
        self._calls = []
        await self._inspector.ask(f"Debugger.{_COMMANDS[kind]}")
        return None

    async def _interrupt(self) -> None:
        """Runs in the background: during a synchronous call, such as a read, Node answers nothing."""
        await self._inspector.ask("Debugger.pause", float("inf"))
        await self._inspector.ask("Dea.wake")

    async def _watch(self) -> None:
        exited = await self._process.wait()
        if self._begun:
            self._emit(exited)
            self._inspector.close(_exited())
        else:
            hint = "state_output has what it printed; check runtime and NODE_OPTIONS"
            self._inspector.close(DeaError("launch_failed", "Node ended before the program began", hint))

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, DeaError):  # else the session would wait for ever
            self._emit(Crashed(f"Node sent something that dea cannot follow: {error!r}"))


def _exited() -> DeaError:
    return DeaError("wrong_state", "The program has exited", "session_wait says how")
