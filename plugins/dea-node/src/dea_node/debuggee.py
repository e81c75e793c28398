"""Implements the session protocol for one Node process, whose threads all stop when one does."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from dea.api import (
    PREVIEW_WIDTH,
    WHOLE_WIDTH,
    Binding,
    Breakpoint,
    Crashed,
    DeaError,
    Debuggee,
    Delta,
    Exited,
    Forked,
    Frame,
    Function,
    Host,
    Line,
    Move,
    Notice,
    Observation,
    Rebound,
    Scope,
    Snapshots,
    Stopped,
    Target,
    Thread,
    Variable,
    refuse_assignment,
)
from dea_node.channels import Channel, Relay
from dea_node.inspector import AGENT, Json
from dea_node.names import translate
from dea_node.originals import Originals
from dea_node.placement import check_line
from dea_node.threads import PAUSE_DELAY, NodeThread, Owner
from dea_node.values import HANDLES, Values

log = logging.getLogger(__name__)

MAIN = 1
HOLD_DEADLINE = 2
"""Seconds that the other threads get to pause. One that is in a system call does so when that returns."""
_UNBOUND = {Line: "Node has loaded no code at that line", Function: "No script of yours that is loaded defines it"}


class NodeDebuggee(Debuggee):
    def __init__(
        self, channel: Channel, host: Host, target: Target, ended: Callable[[], Awaitable[Exited]] | None = None
    ) -> None:
        """`ended` waits for the exit of a process that dea is the parent of."""
        self._channel = channel
        self._target = target
        self._emit = host.emit
        self._ended = ended
        originals = Originals(target, lambda message: host.emit(Notice(message)))
        self._owner = Owner(originals, host.emit, self._rebound, self._stopped, self._receive, self._run)
        self.main = NodeThread(MAIN, "main", channel.send, self._owner)
        self._workers: dict[str, NodeThread] = {}
        """By their sessions in the `NodeWorker` domain."""
        self._joining: set[NodeThread] = set()
        self._ids = count(MAIN + 1)
        self._breakpoints: dict[int, Breakpoint] = {}
        self._bindings: dict[int, Binding] = {}
        self._snapshots = Snapshots()
        self._tasks: set[asyncio.Task[None]] = set()
        self._undelivered: list[Stopped] = []
        """Stops that threads made by themselves while another's was under way."""
        self._begun = self._is_stopped = self._pauses_as_entry = False
        self.follows = False
        """Whether its children are debugged too."""

    @property
    def runs_tests(self) -> bool:
        return any(it.exceptions.has_runner for it in self._threads())

    async def open(self) -> None:
        self._run(self._listen())
        inspector = self.main.inspector
        try:
            await inspector.ask("NodeRuntime.notifyWhenWaitingForDisconnect", enabled=True)
            if not isinstance(self._channel, Relay):
                started = await inspector.ask("Runtime.evaluate", expression="typeof process")
                if started["result"].get("value") == "undefined":
                    await self.main.run_to_start()
            await self.main.open()
            await inspector.ask("NodeWorker.enable", waitForDebuggerOnStart=True)
        except BaseException:
            await self.close()
            raise

    async def check_read(self, expression: str) -> None:
        refuse_assignment(expression)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        condition = breakpoint.condition and translate(breakpoint.condition)
        if condition and (error := await self.main.inspector.call("syntaxError", condition)):
            raise DeaError("bad_argument", f"The condition cannot be parsed: {error}", "Give a JavaScript expression")
        if isinstance(breakpoint.location, Line):
            check_line(breakpoint.location)
        why = _UNBOUND.get(type(breakpoint.location))
        self._breakpoints[breakpoint.id], self._bindings[breakpoint.id] = breakpoint, Binding(not why, why=why)
        await self._in_each(self._threads(), lambda it: it.add_breakpoint(breakpoint))
        return self._bindings.get(breakpoint.id, Binding(bound=False))

    async def remove_breakpoint(self, id: int) -> None:
        self._breakpoints.pop(id, None)
        self._bindings.pop(id, None)
        await self._in_each(self._threads(), lambda it: it.remove_breakpoint(id))

    async def resume(self, move: Move) -> None:
        if not self._begun:
            return await self._begin()
        stepped = self._thread(move.frame.thread) if move.frame else None
        if stepped:
            stepped.check(move)
            await self._in_each(self._threads(), NodeThread.end_step)
        self._undelivered = [it for it in self._undelivered if it.thread in (it.id for it in self._threads())]
        if self._undelivered:
            return self._report(self._undelivered.pop(0))
        self._is_stopped = False
        for thread in self._threads():
            thread.cancel_pause()
        held = [it for it in self._threads() if it.held.is_set()]
        for thread in held:
            thread.held.clear()
        return await self._in_each(held, lambda it: it.resume(move if it is stepped else Move("continue")))

    async def pause(self) -> None:
        """A stop that comes by itself during the delay is sure to be what it seems."""
        if not self._is_stopped:
            self.main.pause(PAUSE_DELAY)

    async def threads(self) -> Sequence[Thread]:
        return [Thread(it.id, it.name) for it in self._listed()]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        found = self._thread(thread)
        calls = await found.stack(start + count) if found.held.is_set() else []
        return [found.frames.describe(calls, index) for index in range(len(calls))[start : start + count]]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        values, call = self._at(frame)
        return await values.variables(call, scope)

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return await self._thread(handle // HANDLES).values.children(handle, start, count)

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        if not whole:  # a path
            refuse_assignment(expression)
        values, call = self._at(frame)
        return await values.evaluate(call, expression, WHOLE_WIDTH if whole else PREVIEW_WIDTH, timeout)

    async def holds(self, frame: Frame, condition: str) -> bool:
        values, call = self._at(frame)
        return bool((await values.read(call, f"!!({condition}\n)"))["value"])

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        values, call = self._at(frame)
        return self._snapshots.observe(await values.snapshot(call), base, keep)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        values, call = self._at(frame)
        return self._snapshots.track(id, expression, await values.copy_of(call, expression))

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        # In strict mode, a misspelt name or a frozen object is an error, and not a new global or nothing.
        await self.evaluate(frame, f"'use strict'; void ({path} = ({expression}\n))", whole=True, timeout=timeout)
        return await self.evaluate(frame, path, whole=True, timeout=timeout)

    async def kill(self) -> None:
        self.main.inspector.prompt("kill")

    async def close(self) -> None:
        for thread in self._threads():
            if not self._target.launches:
                thread.inspector.prompt("leave")
            thread.inspector.close(DeaError.exited())
        for task in self._tasks:
            task.cancel()
        if not self._ended:  # else it would run on for a moment, before it is killed
            await self._channel.close()

    def _threads(self) -> list[NodeThread]:
        return [self.main, *(it for it in self._workers.values() if it not in self._joining)]

    def _listed(self) -> list[NodeThread]:
        """Leaves out the workers that run only a library's code."""
        return [it for it in self._threads() if it is self.main or it.scripts.has_users or it.held.is_set()]

    def _thread(self, id: int) -> NodeThread:
        if found := next((it for it in self._threads() if it.id == id), None):
            return found
        raise DeaError("not_found", f"Thread {id} has ended", 'state_stack with thread "all" lists the others')

    def _at(self, frame: Frame) -> tuple[Values, Json]:
        thread = self._thread(frame.thread)
        return thread.values, thread.calls[frame.index]

    async def _in_each(self, threads: Iterable[NodeThread], work: Callable[[NodeThread], Awaitable[None]]) -> None:
        async def attempt(thread: NodeThread) -> None:
            try:
                await work(thread)
            except DeaError:
                if thread in self._threads():  # else the worker has ended meanwhile
                    raise

        await asyncio.gather(*map(attempt, threads))

    async def _begin(self) -> None:
        self._begun = True
        if self._target.stop_on_entry and not self._target.launches:
            self._pauses_as_entry = True
            self.main.pause(0)
        if isinstance(self._channel, Relay):
            await self.main.inspector.ask("Dea.begin")
        else:
            await self.main.inspector.ask("Runtime.runIfWaitingForDebugger")
        self.main.begin()

    def _rebound(self, id: int, binding: Binding) -> None:
        if (known := self._bindings.get(id)) and not known.bound and binding != known:
            self._bindings[id] = binding
            self._emit(Rebound(id, binding))

    def _stopped(self, thread: NodeThread, stop: Stopped) -> None:
        if not self._is_stopped:
            self._is_stopped = True
            self._run(self._stop_all(stop))
        elif stop.reason not in ("pause", "step"):  # the session sees for itself how far a step has come
            self._undelivered.append(stop)

    async def _stop_all(self, stop: Stopped) -> None:
        others = [it for it in self._listed() if not it.held.is_set()]
        for thread in others:
            thread.pause(0)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(HOLD_DEADLINE):
                for thread in others:
                    await thread.held.wait()
        if stop.reason == "pause" and not stop.message:
            stop = replace(
                stop, thread=self._busiest(stop.thread), reason="entry" if self._pauses_as_entry else "pause"
            )
        self._pauses_as_entry = False
        self._report(stop)

    def _busiest(self, paused: int) -> int:
        """Chooses the thread that a pause is shown in: at best, one that is running the user's code."""
        threads = sorted((it for it in self._listed() if it.held.is_set()), key=lambda it: it.id != paused)
        return next((it.id for it in threads if any(map(it.frames.is_users, it.calls))), paused)

    def _report(self, stop: Stopped) -> None:
        waits = any(it.step_waits for it in self._threads())
        self._emit(replace(stop, thread_count=len(self._listed()), step_waits=waits))

    def _receive(self, method: str, params: Json) -> None:
        match method:
            case "NodeWorker.attachedToWorker":
                self._adopt(params["sessionId"], params["workerInfo"])
            case "NodeWorker.receivedMessageFromWorker" if worker := self._workers.get(params["sessionId"]):
                worker.inspector.receive(params["message"])
            case "NodeWorker.detachedFromWorker" if worker := self._workers.pop(params["sessionId"], None):
                worker.cancel_pause()
                worker.inspector.close(DeaError.exited())
                worker.held.set()  # so that nothing waits for it
            case "NodeRuntime.waitingForDisconnect" if not isinstance(self._channel, Relay):
                self._run(self._channel.close())
            case "Dea.forked" if not self.follows:
                self._emit(Forked())

    def _adopt(self, session: str, info: Json) -> None:
        def send(text: str) -> None:
            self.main.inspector.tell("NodeWorker.sendMessageToWorker", sessionId=session, message=text)

        if info["url"].startswith("node:") or self._owner.originals.path(info["url"]) == str(AGENT / "relay.cjs"):
            send('{"id":0,"method":"Runtime.runIfWaitingForDebugger"}')
            return
        worker = self._workers[session] = NodeThread(next(self._ids), info["title"], send, self._owner)
        worker.exceptions.crashes_stop = self.main.exceptions.crashes_stop
        self._joining.add(worker)
        self._run(self._join(worker))

    async def _join(self, worker: NodeThread) -> None:
        try:
            await worker.open()
            self._joining.discard(worker)
            for breakpoint in list(self._breakpoints.values()):
                if breakpoint.id in self._breakpoints:
                    await worker.add_breakpoint(breakpoint)
        except DeaError as error:
            if worker in self._workers.values():
                self._emit(Notice(f"A worker thread is not debugged: {error.message}"))
        finally:
            worker.inspector.tell("Runtime.runIfWaitingForDebugger")

    async def _listen(self) -> None:
        async for message in self._channel.messages():
            self.main.inspector.receive(message)
        exited = await self._ended() if self._ended else Exited()
        if self._begun:
            self._emit(exited)
        for thread in (self.main, *self._workers.values()):
            thread.inspector.close(DeaError.exited())

    def _run(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, DeaError):  # else the session would wait for ever
            log.error("a thread could not be followed", exc_info=error)
            self._emit(Crashed(f"Node sent something that dea cannot follow: {error!r}"))
