"""Runs a compiled program, in all that does not depend on which debugger does it."""

import asyncio
import contextlib
import signal
import sys
from abc import abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from dea.api import (
    DEADLINE,
    Binding,
    Breakpoint,
    Captured,
    Crashed,
    DeaError,
    Event,
    Exited,
    Forked,
    Frame,
    Host,
    Line,
    Location,
    Move,
    Notice,
    Rebound,
    Resumed,
    Stopped,
    Target,
    Throw,
    Watch,
    refuse_assignment,
)
from dea.backends.debuggee import at, to_stopped
from dea.backends.messages import Call, Reply, StopInfo
from dea.backends.native import procfs
from dea.backends.native.binaries import read_binary, read_core
from dea.backends.native.inspection import NativeInspection, Ops
from dea.backends.native.messages import NativeOperations
from dea.backends.native.placement import misplacement
from dea.backends.native.rescue import Rescue
from dea.backends.native.state import Phase, RunState
from dea.portable.hits import HitCounter

LOAD_DEADLINE = 120
"""For reading the symbols of a large program."""
ROUTINE_SIGNALS = ("SIGPIPE", "SIGUSR1", "SIGUSR2", "SIGHUP", "SIGTERM", "SIGCONT", "SIGCHLD", "SIGALRM", "SIGWINCH")
"""These pass without a stop, and so do the real-time signals."""

_FAULTS = ("SIGSEGV", "SIGBUS", "EXC_BAD_ACCESS")
_SANITIZER_REPORT = r"(AddressSanitizer:DEADLYSIGNAL\n)?=+\r?\n==\d+==ERROR: AddressSanitizer"
_DETACH_TIME = 3
"""Seconds after which a debugger that has not detached is killed, where dea can clean the program by itself."""
_CHECK_INTERVAL = 0.1


class Failures(Protocol):
    """Says what counts as a failure in one process of a command."""

    async def set_traps(self) -> None: ...

    def is_framework(self, frame: Frame) -> bool:
        """Says whether a frame runs a test framework's code, which may have been copied into the project."""

    async def to_report(self, stop: Stopped) -> Stopped | None:
        """Returns None for a crash or a panic that is expected."""


class NativeDebuggee(NativeInspection[Ops]):
    """The base of GDB's and LLDB's debuggees. They supply its abstract methods, and call it back at each event."""

    def __init__(self, target: Target, host: Host) -> None:
        self._target = target
        self._emit = host.emit
        self._binary = read_binary(target.program)
        self._state = RunState()
        self._trap_hits: dict[int, HitCounter] = {}
        """The counters of the watches and throws, which the code inside the debugger looks after."""
        self._lines: dict[int, Line] = {}
        """Where the breakpoints on lines were asked for."""
        self._misplaced: set[int] = set()
        self._queued: deque[Stopped] = deque()
        """Stops that came at one instant with the last. Each is the answer to one resume."""
        self._only_watch: int | None = None
        """The id of the one breakpoint that counts, during `looking_back`."""
        self._thread = 1
        self._traced_here = False
        """Whether Linux shows the program as traced, so that `procfs` can tell how it fares."""
        self._rescue = Rescue() if target.attach and not target.command and sys.platform == "linux" else None
        self._failures: Failures | None = None
        self._note_binding: Callable[[Location, Sequence[int]], None] | None = None
        self._moving = asyncio.Lock()
        """Is held to keep a stop from being reported, and the program from being resumed."""
        self._evaluating = asyncio.Lock()
        """Is held while a call runs the program's code."""
        self._reporting: asyncio.Task[None] | None = None
        self._checking = asyncio.create_task(self._keep_checking())

    @abstractmethod
    async def load(self) -> None:
        """Starts the program or attaches to it, and leaves it stopped."""

    @abstractmethod
    async def _send(self, call: Call, deadline: float) -> Reply:
        """Carries a call to the code inside the debugger, and its reply back."""

    @abstractmethod
    async def _interrupt(self) -> None:
        """Interrupts the call that runs the program's code."""

    @abstractmethod
    async def _add(self, breakpoint: Breakpoint) -> Binding:
        """Adds a breakpoint on a line, a function or an address."""

    @abstractmethod
    async def _addresses(self, id: int) -> Sequence[int]: ...

    @abstractmethod
    async def _remove(self, id: int) -> None: ...

    @abstractmethod
    async def _break_at_main(self) -> bool:
        """Arranges for an `entry` stop. False if there is no `main`."""

    @abstractmethod
    async def _move(self, move: Move) -> None:
        """Sets the program running. `_on_stop` or `_on_exit` follows."""

    @abstractmethod
    async def _command(self, command: str, frame: Frame | None) -> str: ...

    @abstractmethod
    async def _detach(self) -> None: ...

    @abstractmethod
    def _hang_up(self) -> None:
        """Stops listening to the debugger."""

    async def _finish_loading(self) -> None:
        """Warns of a build that is hard to debug, and sets the trap for Rust's panics."""
        self._state.loaded()
        name = self._target.program and self._target.program.name
        if not (self._binary.debug_info or self._target.command):  # there, one of its libraries has it
            self._emit(Notice(f"{name} has no debug information: {self._binary.missing}"))
        elif self._binary.optimised and not (self._target.command and (name or "").startswith("python")):
            self._emit(Notice(f"{name} is optimised: steps jump and values go missing; -O0 avoids that"))
        if self._binary.panic and not self._target.core:
            await self.ask_within(LOAD_DEADLINE, NativeOperations.catch_panics, symbol=self._binary.panic)

    async def join(self, failures: Failures, note_binding: Callable[[Location, Sequence[int]], None]) -> None:
        """Takes the process as one of a command. `note_binding` gets the addresses of each new breakpoint."""
        self._failures, self._note_binding = failures, note_binding
        await failures.set_traps()

    async def leave(self) -> None:
        """Detaches from a process of a command, which runs on. For the session, it has ended."""
        with contextlib.suppress(DeaError):
            await self._let_go()
        self._emit(Exited())

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        frames, failures = await super().frames(thread, start, count), self._failures
        return [replace(it, user=False) if failures and failures.is_framework(it) else it for it in frames]

    async def exchange(self, call: Call, deadline: float) -> Reply:
        await self._check_program()
        reply = await (self._send(call, deadline) if call.timeout is None else self._send_timed(call, deadline))
        if reply.error:
            await self._check_program()
        return reply

    async def interrupt_code(self) -> None:
        try:  # an interrupt that just misses a quick call would hit the next one
            async with asyncio.timeout(0.1), self._evaluating:
                return
        except TimeoutError:
            await self._interrupt()

    async def check_read(self, expression: str) -> None:
        refuse_assignment(expression)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        if self._target.core:
            raise _is_a_core()
        await self._check_program()
        if not isinstance(breakpoint.location, Watch | Throw):
            return await self._add_in_place(breakpoint)
        async with self._halted():
            binding = await self._add_watch_or_throw(breakpoint)
            self._trap_hits[breakpoint.id] = hit_counter(breakpoint)
        return binding

    async def remove_breakpoint(self, id: int) -> None:
        self._lines.pop(id, None)
        self._misplaced.discard(id)
        if self._trap_hits.pop(id, None):
            async with self._halted():
                await self.ask(NativeOperations.remove_watch_or_throw, id=id)
        else:
            await self._remove(id)

    async def resume(self, move: Move) -> None:
        await self.settled()
        try:
            await self._check_program()
            await self._resume(move)
        except DeaError:
            if self._state.phase is not Phase.ENDED:  # else its exit is the answer
                raise

    async def _resume(self, move: Move) -> None:
        first, target = self._state.started(), self._target
        is_new = target.launches or target.command
        if target.core:
            if not first:
                raise _is_a_core()
            self._emit(await self._core_stop(target.core))
        elif first and target.stop_on_entry and not (is_new and await self._break_at_main()):
            self._emit(Stopped(reason="entry", thread=self._thread, thread_count=len(await self.threads())))
        elif self._queued:
            self._emit(self._queued.popleft())
        else:  # were it cancelled halfway, the program would count as running, and no pause would ever come
            await asyncio.shield(self._set_going(move))

    async def _set_going(self, move: Move) -> None:
        async with self._moving:
            await self._reset_watches()
            self._state.resumed(reverse=move.reverse)
            try:
                await self._move(move)
            except DeaError:
                self._state.stopped()
                await self._check_program()
                raise

    async def command(self, command: str, arguments: Mapping[str, Any] | None, frame: Frame | None) -> str:
        if arguments:
            raise DeaError("bad_argument", "arguments is for a debug adapter's requests", "Put all of it in command")
        if "\n" in command.strip():
            raise DeaError("bad_argument", "The command has several lines", "Send them one at a time")
        if frame:
            await self._reset_watches()
        return await self._command(command.strip(), frame)

    async def write_memory(self, frame: Frame, at: str, data: bytes) -> None:
        if self._target.core:
            raise _is_a_core()
        await super().write_memory(frame, at, data)

    async def close(self) -> None:
        detached, foreign = False, self._target.attach or self._target.connect
        if self._target.command and not procfs.runs_program(self._target.attach or 0, self._target.program):
            foreign = None  # it has been killed
        try:
            if foreign and self._state.phase not in (Phase.ENDED, Phase.CRASHED):
                await self._let_go()
                detached = True
        except (DeaError, TimeoutError) as error:
            if not self._rescue and getattr(error, "code", None) not in ("backend_crashed", "wrong_state"):
                raise
        finally:
            self._hang_up()
            for task in filter(None, (self._reporting, self._checking)):
                task.cancel()
            if self._rescue:
                await asyncio.to_thread(self._rescue.close, detached=detached)

    async def _let_go(self) -> None:
        if self._rescue:
            self._rescue.wake_debugger()
        async with asyncio.timeout(_DETACH_TIME if self._rescue else None), self._halted():
            self._state.ended()
            if self._rescue:
                self._rescue.disarm()
            await self._detach()

    @contextlib.asynccontextmanager
    async def _halted(self) -> AsyncIterator[None]:
        """Stops the program for the while, if it runs. The session then hears of a pause, and goes on."""
        await self.settled()
        async with self._moving:
            if self._state.phase is Phase.RUNNING:
                await self.pause()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(DEADLINE):
                        await self._state.at_rest.wait()
            await self._check_program()
            if self._state.phase is Phase.ENDED:
                raise DeaError.exited()
            if self._state.phase is Phase.RUNNING:
                raise DeaError("timeout", "The program did not pause for that", "Try again at a stop")
            yield

    def _on_process(self, pid: int) -> None:
        """Notes which process is debugged. That changes when a fork is followed."""
        is_local = procfs.runs_program(pid, self._target.program) if self._target.connect else not self._target.core
        if pid != self.pid and is_local:
            self._traced_here = bool(procfs.tracer(pid))
            if self._rescue:
                self._rescue.arm(pid)
        self.pid = pid

    def _on_event(self, event: Event) -> None:
        """Passes on news of a breakpoint. One that has bound in the wrong place, in a library, counts as unbound."""
        if isinstance(event, Rebound) and (line := self._lines.get(event.id)):
            self._misplaced.discard(event.id)
            if why := misplacement(line, event.binding.place, optimised=False):
                self._misplaced.add(event.id)
                event = Rebound(event.id, Binding(bound=False, why=why))
        if not (isinstance(event, Captured) and event.id in self._misplaced):
            self._emit(event)

    def _on_fork(self) -> None:
        if not self._target.command or self._target.via:
            self._emit(Forked())

    def _on_raw_resume(self, *, reverse: bool = False) -> None:
        if self._state.resumed(reverse=reverse):
            self._emit(Resumed())

    def _on_stop(self, stop: Stopped, complete: Callable[[Stopped], Awaitable[Stopped]] | None = None) -> None:
        """Takes a stop from the debugger. One at a trap is a `pause`. `complete` adds what has to be asked for."""
        self._thread = stop.thread
        if self._misplaced.intersection(stop.breakpoints):
            due = tuple(id for id in stop.breakpoints if id not in self._misplaced)
            stop = replace(stop, breakpoints=due, reason=stop.reason if due else "pause")
        if self._state.stopped():
            self._reporting = asyncio.create_task(self._report(stop, complete))

    def _on_exit(self, exited: Exited) -> None:
        if self._state.ended():
            self._emit(exited)

    def _on_crash(self, cause: str) -> DeaError:
        """Ends the session, and returns the error for the calls that still wait."""
        if self._state.crashed():
            if self._rescue:  # whoever hears of the crash may at once send the program work
                self._reporting = asyncio.create_task(asyncio.to_thread(self._rescue.close, detached=False))
                self._reporting.add_done_callback(lambda _: self._emit(Crashed(cause)))
            else:
                self._emit(Crashed(cause))
        return DeaError("backend_crashed", cause, "session_restart runs the program again")

    async def _on_death(self) -> None:
        """Reports that the program has died at a stop, which nothing but SIGKILL can make it do."""
        self._on_exit(Exited(signal="SIGKILL"))

    async def _check_program(self) -> None:
        """Raises if a stopped program has died, or has lost its tracer. A debugger notices neither by itself."""
        if self._traced_here and self.pid and self._state.phase is Phase.STOPPED and not self._evaluating.locked():
            if (fate := procfs.fate(self.pid)) == "killed":
                await self._on_death()
                raise DeaError.exited()
            if fate == "untraced":
                raise self._on_crash("The process that traced the program has ended unexpectedly")

    async def _keep_checking(self) -> None:
        with contextlib.suppress(DeaError):
            while True:
                await asyncio.sleep(_CHECK_INTERVAL)
                await self._check_program()

    async def _send_timed(self, call: Call, deadline: float) -> Reply:
        """Sends a call that runs the program's code, and interrupts it at its timeout."""
        async with self._evaluating:
            sending, interrupts = asyncio.ensure_future(self._send(call, deadline)), 0
            try:
                while not (await asyncio.wait([sending], timeout=1 if interrupts else call.timeout))[0]:
                    interrupts += 1
                    await self._interrupt()
            finally:
                sending.cancel()
        if (reply := sending.result()).error and interrupts:
            message = f"The evaluation ran for {call.timeout:g} s, and was interrupted"
            raise DeaError("timeout", message, "Raise timeout")
        return reply

    async def _report(self, stop: Stopped, complete: Callable[[Stopped], Awaitable[Stopped]] | None) -> None:
        async with self._moving:
            with contextlib.suppress(DeaError):  # the stop is reported even if its details cannot be had
                await self._check_program()
                stop = await complete(stop) if complete else stop
                if stop.signal:
                    message = await self._explain_signal(stop)
                    is_summary = message and message.startswith("AddressSanitizer")
                    stop = replace(stop, message=message, sums_up=_SANITIZER_REPORT if is_summary else None)
                if self._trap_hits or self._binary.panic or self._failures:
                    stop = await self._with_trap_stops(stop)
            if self._state.phase is Phase.STOPPED:
                self._emit(stop)

    async def _explain_signal(self, stop: Stopped) -> str | None:
        if stop.signal in _FAULTS:
            address = await self.ask(NativeOperations.fault_address, thread=stop.thread)
            return None if address is None else f"at address {address:#x}"
        if stop.signal != "SIGABRT":
            return stop.message
        report = await self.run_code(DEADLINE, NativeOperations.sanitizer_report, thread=stop.thread)
        if report or self._target.launches:  # glibc's words are then in `err`
            return report
        return await self.ask(NativeOperations.abort_message)

    async def _with_trap_stops(self, stop: Stopped) -> Stopped:
        """Returns the first of the stops that are due here, and queues the others."""
        found = await self.ask(
            NativeOperations.trap_stops, thread=stop.thread, reverse=self._state.reverse, only=self._only_watch
        )
        stops = [it for info in found if (it := self._count_hit(stop, info))]
        if stop.breakpoints or stop.message or stop.signal:
            stops.append(stop)
        if self._failures:
            stops = [it for each in stops if (it := await self._failures.to_report(each))]
            stop = replace(stop, reason="pause", signal=None, message=None) if stop.signal else stop
        if len(stops) == 2 and stops[0].changes and stops[1].reason == "breakpoint":  # one place, so one stop
            return replace(stops[0], breakpoints=stops[0].breakpoints + stop.breakpoints)
        self._queued.extend(stops[1:])
        return stops[0] if stops else stop

    def _count_hit(self, stop: Stopped, info: StopInfo) -> Stopped | None:
        """Counts the hit of a watch or a throw. Returns its stop, unless its hit rule passes over it."""
        ids = [id for id in info.breakpoints if id in self._trap_hits]
        if ids and (info.changes or info.exception) and not (ids := [id for id in ids if self._trap_hits[id].hit()]):
            return None
        info = info._replace(thread=info.thread or stop.thread, thread_count=stop.thread_count, returned=stop.returned)
        return to_stopped(info._replace(breakpoints=tuple(ids)))

    async def _add_in_place(self, breakpoint: Breakpoint) -> Binding:
        """Adds a breakpoint, unless the debugger moves it away from the code that was meant."""
        binding = await self._add(breakpoint)
        if isinstance(line := breakpoint.location, Line):
            if why := misplacement(line, binding.place, optimised=self._binary.optimised):
                await self._remove(breakpoint.id)
                raise DeaError("not_found", why, "Choose another line" + ", or build with -O0" * self._binary.optimised)
            self._lines[breakpoint.id] = line
        if self._note_binding and binding.bound:
            self._note_binding(breakpoint.location, await self._addresses(breakpoint.id))
        return binding

    async def _add_watch_or_throw(self, breakpoint: Breakpoint) -> Binding:
        id, location, condition, frame = breakpoint.id, breakpoint.location, breakpoint.condition, breakpoint.frame
        if isinstance(location, Throw):
            if self._binary.panic and location.type not in (None, "panic"):
                raise DeaError("bad_argument", "A Rust panic has no type to choose by", "Use throw")
            await self.ask(NativeOperations.add_throw, id=id, type=location.type, condition=condition)
            return Binding(self._binary.throws, why=None if self._binary.throws else "no C++ runtime is loaded")
        assert isinstance(location, Watch)
        await self.run_code(
            DEADLINE,
            NativeOperations.add_watch,
            id=id,
            thread=frame.thread if frame else self._thread,
            index=at(frame)["index"] if frame else 0,
            expression=location.expression,
            condition=condition,
            hardware=not self._target.flag("record"),
        )
        return Binding(bound=True)

    async def _reset_watches(self) -> None:
        if self._trap_hits:
            await self.ask(NativeOperations.reset_watches)

    async def _core_stop(self, path: Path) -> Stopped:
        core = read_core(path)
        name = {member.value: member.name for member in signal.Signals}.get(core.signal) if core else None
        message = await self.ask(NativeOperations.abort_message) if name == "SIGABRT" else None
        if core and name in _FAULTS and core.fault_address is not None:
            message = f"at address {core.fault_address:#x}"
        if core and core.truncated:
            self._emit(Notice(f"{path.name} is cut short: some memory is missing"))
        count = len(await self.threads())
        return Stopped(reason="core", thread=self._thread, thread_count=count, signal=name, message=message)


def hit_counter(breakpoint: Breakpoint) -> HitCounter:
    return HitCounter(rule.test, rule.count) if (rule := breakpoint.hits) else HitCounter()


def _is_a_core() -> DeaError:
    return DeaError("unsupported", "A core file cannot run or change", "Inspect it; session_start runs the program")
