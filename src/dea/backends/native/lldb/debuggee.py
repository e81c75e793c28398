"""Runs a program under LLDB, by calls to dea's script there, and turns that script's events into the session's."""

import asyncio
import contextlib
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from dea.api import (
    DEADLINE,
    Address,
    Binding,
    Breakpoint,
    Command,
    DeaError,
    Exited,
    Frame,
    Function,
    Host,
    Line,
    Move,
    Process,
    Rebound,
    Target,
)
from dea.backends.client import JsonLines, UnreadableMessageError
from dea.backends.debuggee import at, to_binding, to_stopped
from dea.backends.messages import Call, ForkedEvent, ReboundEvent, Reply
from dea.backends.native import procfs
from dea.backends.native.debuggee import LOAD_DEADLINE, ROUTINE_SIGNALS, NativeDebuggee
from dea.backends.native.lldb.messages import (
    PREFIX,
    ExitedEvent,
    LldbEvent,
    LldbOperations,
    LostEvent,
    ResumedEvent,
    StoppedEvent,
)
from dea.backends.native.programs import program_command, start_failure
from dea.backends.native.raw_commands import refuse_takeover
from dea.backends.native.state import Phase

log = logging.getLogger(__name__)

WAIT_FOR_ATTACH = Path(__file__).with_name("wait_for_attach.py")
STARTS_SUSPENDED = sys.platform == "darwin"
_TAKEOVERS = """
    q[uit], exi[t], r[un], k[ill], at[tach], det[ach], fil[e], gu[i], gd[b-remote], process l[aunch],
    process k[ill], process a[ttach], process d[etach], process conn[ect], target c[reate], target d[elete],
    she[ll], platform sh[ell]
"""


class LldbDebuggee(NativeDebuggee[LldbOperations]):
    def __init__(self, process: Process, target: Target, host: Host) -> None:
        super().__init__(target, host)
        self._process, self._launcher = process, host.launcher
        self._program: Process | None = None
        self._client: JsonLines[LldbEvent] = JsonLines(process, "LLDB", get_args(LldbEvent), PREFIX)
        self._signal: str | None = None
        """The signal of the last stop."""
        self._exit_told = asyncio.Event()
        self._listening = asyncio.create_task(self._listen())

    async def load(self) -> None:
        target, follow = self._target, self._target.flag("follow")
        try:
            await self.ask_within(
                LOAD_DEADLINE,
                LldbOperations.load,
                program=None if target.launches or not target.program else str(target.program),
                folder=str(target.program.parent) if target.program else None,
                source_map=[[theirs, str(target.root / ours)] for theirs, ours in target.source_map()],
                follow=follow,
            )
            await self._start_or_attach()
        except DeaError as error:
            if error.code != "launch_failed":  # there may be a program to let go of
                raise
            self._state.ended()
            raise start_failure(target, error.message) from None
        pid, self._thread = await self.ask_within(
            LOAD_DEADLINE,
            LldbOperations.prepare,
            routine=list(ROUTINE_SIGNALS),
            report_forks=not (follow or target.command),
            has_waits=self._binary.has_waits,
        )
        self._on_process(pid)
        await self._finish_loading()

    async def pause(self) -> None:
        await self.ask(LldbOperations.pause)

    async def kill(self) -> None:
        self._state.ended()
        await self.ask(LldbOperations.kill)

    async def builds(self) -> dict[str, list[str]]:
        return await self.ask_within(LOAD_DEADLINE, LldbOperations.source_files)

    async def _send(self, call: Call, deadline: float) -> Reply:
        return await self._client.exchange(call, deadline)

    async def _interrupt(self) -> None:
        await self._send(Call(LldbOperations.interrupt.__name__, {}), DEADLINE)

    async def _start_or_attach(self) -> None:
        target = self._target
        if target.attach:
            keep_open = self._rescue.path if self._rescue else None
            await self.ask_within(
                LOAD_DEADLINE, LldbOperations.attach, pid=target.attach, foreign=True, keep_open=keep_open
            )
        elif target.connect:
            await self.ask_within(
                LOAD_DEADLINE, LldbOperations.connect, url="connect://[{}]:{}".format(*target.connect)
            )
        elif target.core:
            await self.ask_within(LOAD_DEADLINE, LldbOperations.open_core, path=str(target.core))
        else:
            await self._launch()

    async def _launch(self) -> None:
        command = await program_command(self._target, self._launcher)
        argv = [sys.executable, "-I", "-S", str(WAIT_FOR_ATTACH), *["suspended"] * STARTS_SUSPENDED]
        self._program = program = await self._launcher.start_program(
            Command(argv, command.cwd, os.environ), channel=True
        )
        order = json.dumps([command.argv, command.env]).encode() + b"\n"
        async with asyncio.timeout(DEADLINE):
            await program.reader.readline()
        if STARTS_SUSPENDED:
            program.writer.write(order)
            await _until_suspended(program.pid)
        await self.ask_within(LOAD_DEADLINE, LldbOperations.attach, pid=program.pid, foreign=False)
        if not STARTS_SUSPENDED:
            program.writer.write(order)
            await self.ask_within(LOAD_DEADLINE, LldbOperations.run_to_exec)

    async def _add(self, breakpoint: Breakpoint) -> Binding:
        id, condition, ask = breakpoint.id, breakpoint.condition, self.ask_within
        async with self._halted():  # else it could be hit before it has its condition
            match breakpoint.location:
                case Line(file, line):
                    added = ask(
                        LOAD_DEADLINE, LldbOperations.break_at_line, id=id, file=file, line=line, condition=condition
                    )
                case Function(name):
                    rust = bool(self._binary.panic)
                    added = ask(
                        LOAD_DEADLINE,
                        LldbOperations.break_at_function,
                        id=id,
                        name=name,
                        rust=rust,
                        condition=condition,
                    )
                case Address(address):
                    added = ask(DEADLINE, LldbOperations.break_at_address, id=id, address=address, condition=condition)
            return to_binding(await added)

    async def _addresses(self, id: int) -> Sequence[int]:
        return await self.ask(LldbOperations.addresses, id=id)

    async def _remove(self, id: int) -> None:
        async with self._halted():
            await self.ask(LldbOperations.remove_breakpoint, id=id)

    async def _break_at_main(self) -> bool:
        return await self.ask_within(LOAD_DEADLINE, LldbOperations.break_at_main, name=self._binary.main)

    async def _move(self, move: Move) -> None:
        thread, index = (move.frame.thread, at(move.frame)["index"]) if move.frame else (None, 0)
        await self.ask(LldbOperations.resume, kind=move.kind, thread=thread, index=index)

    async def _command(self, command: str, frame: Frame | None) -> str:
        refuse_takeover(command, _TAKEOVERS)
        if command in ("sc", "scr", "script"):
            raise DeaError("bad_argument", "script alone would wait for a keyboard", "Put the code after it")
        thread, index = (frame.thread, at(frame)["index"]) if frame else (None, 0)
        return await self.run_code(DEADLINE, LldbOperations.command, command=command, thread=thread, index=index)

    async def _detach(self) -> None:
        await self.ask(LldbOperations.restart_waits)
        await self.ask(LldbOperations.detach)

    def _hang_up(self) -> None:
        self._client.close(DeaError.exited())
        self._listening.cancel()

    async def _listen(self) -> None:
        try:
            async for event in self._client.events():
                await self._receive(event)
            cause = f"LLDB ended unexpectedly. {self._process.complaints()[-300:]}".strip()
        except UnreadableMessageError:
            log.exception("unreadable output from LLDB")
            cause = "LLDB sent something that dea cannot follow"
        if self._state.phase is Phase.LOADING:
            self._client.close(DeaError("unavailable", cause, "dea doctor says what LLDB lacks"))
        else:
            self._client.close(self._on_crash(cause))

    async def _receive(self, event: LldbEvent) -> None:
        match event:
            case StoppedEvent(pid, [first, *others]):
                self._on_process(pid)
                self._signal = first.signal
                self._queued.extend(map(to_stopped, others))
                self._on_stop(to_stopped(first))
            case ExitedEvent(code):  # LLDB reports death by signal 11 as exit code 11
                by_signal = self._signal and code == getattr(signal, self._signal, None)
                await self._exited(Exited(signal=self._signal) if by_signal else Exited(code))
                self._exit_told.set()
            case LostEvent() if self._traced_here and self.pid and procfs.fate(self.pid) == "killed":
                await self._on_death()
            case LostEvent(cause):
                self._on_crash(f"LLDB lost the program: {cause}")
            case ReboundEvent(id, binding):
                self._on_event(Rebound(id, to_binding(binding)))
            case ResumedEvent():
                self._on_raw_resume()
            case ForkedEvent():
                self._on_fork()

    async def _on_death(self) -> None:
        """Under a stub, LLDB can tell of a stop while the program runs to its end. The true exit then follows."""
        if self._target.connect:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._exit_told.wait()
                return
        await self._exited(Exited(signal="SIGKILL"))

    async def _exited(self, exited: Exited) -> None:
        """Reports the exit as the program's parent saw it, where dea started that process."""
        if self._program and not self._target.flag("follow"):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2):
                    exited = await self._program.wait()
        self._on_exit(exited)


async def _until_suspended(pid: int) -> None:
    """Waits for a process to have turned into its program, or raises if it ends. No event tells of that."""
    import psutil

    with contextlib.suppress(psutil.Error, TimeoutError):
        async with asyncio.timeout(LOAD_DEADLINE):  # macOS may scan a new program first
            while (status := psutil.Process(pid).status()) not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        if status == psutil.STATUS_STOPPED:
            return
    raise DeaError("launch_failed", "the system would not run it", "")
