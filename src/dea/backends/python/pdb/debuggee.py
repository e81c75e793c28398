"""The server's half of the `pdb` backend: it calls the agent, and turns the agent's events into the session's."""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import get_args

from dea.api import (
    Awaiters,
    Binding,
    Breakpoint,
    Captured,
    Connection,
    Crashed,
    DeaError,
    Escape,
    Forked,
    Frame,
    Function,
    Growth,
    Host,
    Line,
    Lost,
    Move,
    Notice,
    Output,
    Process,
    Rebound,
    Reloaded,
    Returned,
    Sample,
    Throw,
    Variable,
    Waits,
    Watch,
)
from dea.backends.client import JsonLines, UnreadableMessageError
from dea.backends.debuggee import EmbeddedDebuggee, at, to_binding, to_place, to_stopped
from dea.backends.messages import BindingInfo, Call, ForkedEvent, ReboundEvent, Reply
from dea.backends.python.gil import signalling
from dea.backends.python.pdb.inside import sampler
from dea.backends.python.pdb.messages import (
    BreakpointSettings,
    CapturedEvent,
    Event,
    ExitingEvent,
    InterpreterInfo,
    NoticeEvent,
    Operations,
    ReturnedEvent,
    SampleInfo,
    StoppedEvent,
)
from dea.backends.python.tasks import to_waits

URGENT_DEADLINE = 4.5
"""Seconds that the agent gets to pause the program, or to interrupt an evaluation."""
HEAP_DEADLINE = 120
RELOAD_DEADLINE = 25
"""A change of branch may have edited a hundred files."""
EXIT_GRACE = 2
"""Seconds between the channel closing and the process ending, past which they are not the same event."""


class PdbDebuggee(EmbeddedDebuggee[Operations]):
    def __init__(self, process: Process | Connection, host: Host) -> None:
        self.pid = process.pid
        self._process = process
        self._emit = host.emit
        self._agent: JsonLines[Event] = JsonLines(process, "The program", get_args(Event))
        self._hits: dict[int, int] = {}
        self._interpreter: InterpreterInfo | None = None
        self._started = False
        self._exiting = False
        self._has_breakpoints = False
        self._listening = asyncio.create_task(self._listen())
        self._exit = asyncio.create_task(process.wait())
        self._reporting = asyncio.create_task(self._report_exit())

    async def start(self) -> None:
        """Waits until the agent is ready, and has found that the program can run."""
        try:
            self._interpreter = await self.ask(Operations.check_program)
        except BaseException:
            await self.close()
            raise
        self._started = True

    async def exchange(self, call: Call, deadline: float) -> Reply:
        with signalling(call, self._process.signal):
            return await self._agent.exchange(call, deadline)

    async def interrupt_code(self) -> None:
        await self.ask_within(URGENT_DEADLINE, Operations.interrupt)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        binding = await self._add(breakpoint)
        self._has_breakpoints = True
        if isinstance(location := breakpoint.location, Function) and not binding.bound:
            for nearest in get_close_matches(location.name, await self.ask(Operations.function_names), n=1):
                binding = binding._replace(why=f"{binding.why}; did you mean {nearest}?")
        return to_binding(binding)

    async def remove_breakpoint(self, id: int) -> None:
        await self.ask(Operations.remove_breakpoint, id=id)

    async def hit_counts(self) -> Mapping[int, int]:
        with contextlib.suppress(DeaError):  # after the exit, the counts that came last stand
            self._hits = await self.ask_within(2, Operations.hit_counts)
        return self._hits

    async def check_reload(self, file: str | None) -> None:
        await self.ask_within(RELOAD_DEADLINE, Operations.check_reload, file=file)

    async def reload(self, file: str | None, lines: Mapping[int, int]) -> Reloaded:
        done = await self.run_code(RELOAD_DEADLINE, Operations.reload, file=file, lines=list(lines.items()))
        return Reloaded(
            files=done.files,
            functions=list(map(to_place, done.functions)),
            under_way=list(map(to_place, done.under_way)),
            bindings={id: to_binding(it) for id, it in done.bindings.items()},
            notes=done.notes,
        )

    async def waits(self) -> Waits:
        return to_waits(await self.ask(Operations.waits))

    async def awaiters(self, thread: int) -> Awaiters:
        return Awaiters(*await self.ask(Operations.awaiters, thread=thread))

    async def resume(self, move: Move) -> None:
        if move.frame and move.expression:
            await self.ask(Operations.enter, expression=move.expression, **at(move.frame))
        elif move.frame:
            await self.ask(Operations.step, kind=move.kind, **at(move.frame))
        else:
            await self.ask(Operations.resume)

    async def proceed(self) -> None:
        await self.ask(Operations.proceed)

    async def pause(self) -> None:
        await self.ask_within(URGENT_DEADLINE, Operations.pause)

    async def sample(self, seconds: float) -> Sequence[Sample] | None:
        found = await self._sample(self._interpreter, seconds) if self._interpreter else None
        return (
            None
            if found is None
            else [Sample(it.place and to_place(it.place), it.inside, it.share, it.waiting) for it in found]
        )

    async def _sample(self, interpreter: InterpreterInfo, seconds: float) -> Sequence[SampleInfo] | None:
        ended = threading.Event()
        try:
            return await asyncio.to_thread(sampler.sample, self._process.pid, interpreter, seconds, ended)
        finally:
            ended.set()

    async def only_reads(self, frame: Frame, expression: str) -> bool:
        return await self.ask(Operations.only_reads, **at(frame), expression=expression)

    async def heap(self) -> Sequence[Growth]:
        return await self.ask_within(HEAP_DEADLINE, Operations.heap)

    async def close(self) -> None:
        self._agent.close(DeaError.exited())
        for task in (self._listening, self._exit, self._reporting):
            task.cancel()

    async def _add(self, breakpoint: Breakpoint) -> BindingInfo:
        rule, capture, frame = breakpoint.hits, breakpoint.capture, breakpoint.frame
        settings = BreakpointSettings(
            id=breakpoint.id,
            condition=breakpoint.condition,
            rule=(rule.test, rule.count) if rule else (">=", 1),
            capture=capture.expressions if capture else (),
            frame=(frame.thread, frame.index) if frame else None,
        )
        match breakpoint.location:
            case Line(file, line):
                return await self.ask(Operations.break_at_line, settings=settings, file=file, line=line)
            case Function(name):
                return await self.ask(Operations.break_at_function, settings=settings, name=name)
            case Throw(type):
                return await self.ask(Operations.break_at_throw, settings=settings, type=type)
            case Escape():
                return await self.ask(Operations.break_at_escape, settings=settings)
            case Output(pattern):
                return await self.ask(Operations.break_at_output, settings=settings, pattern=pattern)
            case Watch(expression):
                return await self.ask(Operations.break_at_change, settings=settings, expression=expression)
        return await self.ask(Operations.break_within_call, settings=settings)

    async def _listen(self) -> None:
        try:
            async for event in self._agent.events():
                self._receive(self.received(event))
        except UnreadableMessageError:
            cause = "The program wrote to the debugger's private channel"
            self._emit(Crashed(cause))
            self._agent.close(DeaError("backend_crashed", cause, "session_restart runs the program again"))

    def _receive(self, event: Event) -> None:
        match event:
            case CapturedEvent():
                values = [Variable(*item) for item in event.values.items()]
                caller = event.caller and to_place(event.caller)
                self._emit(Captured(event.id, event.thread, values, event.call, event.depth, caller))
            case ReturnedEvent():
                self._emit(Returned(event.call, event.value, event.exception))
            case StoppedEvent():
                self._hits = event.hits
                self._emit(to_stopped(event.stop))
            case ReboundEvent():
                self._emit(Rebound(event.id, to_binding(event.binding)))
            case ForkedEvent():
                self._emit(Forked())
            case NoticeEvent():
                self._emit(Notice(event.message))
            case ExitingEvent():
                self._hits, self._exiting = event.hits, True

    async def _report_exit(self) -> None:
        await asyncio.wait([self._listening, self._exit], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([self._listening, self._exit], timeout=EXIT_GRACE)
        lost = None
        if not self._exit.done() and not self._exiting:
            self._emit(lost := Lost.because("it called exec, or closed descriptors not its own"))
            self._agent.close(lost.error)
        exited = await self._exit
        if self._started and exited.signal is None and not (self._exiting or lost) and self._has_breakpoints:
            self._emit(Notice("It ended by os._exit or exec, or closed dea's descriptor: hits may be missing"))
        if self._started:
            self._emit(exited)
            self._agent.close(DeaError.exited())
        else:
            hint = "state_output has what it printed; check runtime and env"
            self._agent.close(DeaError("launch_failed", "Python ended before the program began", hint))


class JoinedDebuggee(PdbDebuggee):
    """A process that has connected by itself. It counts as gone when its connection is: after `exec` it joins anew."""

    def __init__(self, connection: Connection, host: Host) -> None:
        super().__init__(connection, host)
        self._connection = connection

    async def close(self) -> None:
        await super().close()
        if self._started and sys.platform != "win32":
            self._connection.signal(signal.SIGKILL)
        self._connection.close()

    async def _report_exit(self) -> None:
        await asyncio.wait([self._listening])
        self._connection.close()
        exited = await self._exit
        self._agent.close(DeaError.exited())
        if self._started:
            self._emit(exited)
