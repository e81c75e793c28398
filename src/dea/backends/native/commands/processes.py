"""Answers the processes of a command, which ask from `hook.c`, and hands those that need a debugger to the session.

Attaching takes about a second. So most processes are on standby: they run by themselves until they crash, reach a
trap, or the session wakes them. The traps are where an earlier process of the program had its breakpoints, and on the
function that reports a failed test.
"""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from dea.api import Connection, Covered, DeaError, Debuggee, Host, Skipped, Spawned, Target
from dea.backends.native import procfs
from dea.backends.native.commands.failures import FailureFilter
from dea.backends.native.commands.images import Image, Images, Module
from dea.backends.native.debuggee import NativeDebuggee

FREE, ON_STANDBY, DEBUGGED, RETRY = b"f", b"s", b"d", b"r"
"""The answers. With `DEBUGGED`, the hook goes on asking at each fork, but catches no crash."""
JOIN_AT_ONCE = 8
"""How many processes may get a debugger as a precaution: the first of each program, and those with signal handlers."""
_CHECK_INTERVAL = 0.1

Attach = Callable[[Target, Host], Awaitable[Debuggee]]


@dataclass
class _Process:
    """One that runs the project's code."""

    pid: int
    image: Image
    started: int | None
    """Tells it from a later one with its id."""
    loaded: float
    is_child: bool
    """Whether another of these has started it."""
    under_test: bool
    """Whether a test has started it, and so may expect it to crash."""
    on_standby: bool = False
    traps: dict[int, bytes] = field(default_factory=dict)
    """The code at the address of each that it was given. A fork inherits them."""
    debuggee: NativeDebuggee[Any] | None = None
    joining: asyncio.Event | None = None
    """Is set once a debugger has attached, or failed to."""

    @property
    def is_alive(self) -> bool:
        return procfs.start_of(self.pid) == self.started and procfs.runs_program(
            self.pid, Path(self.image.program.path)
        )


class CommandProcesses:
    """The native processes of one session."""

    def __init__(self, target: Target, host: Host, attach: Attach) -> None:
        self._follow = target.options.get("follow") != "false"
        self._target = replace(target, options={name: it for name, it in target.options.items() if name != "follow"})
        self._host, self._attach = host, attach
        self._images = Images(target)
        self._known: dict[int, _Process] = {}
        self._numbered: list[_Process] = []
        """A fork names its parent by a place in this list, since that may have ended or become another program."""
        self._precautions: list[str] = []
        """The program of each process that got a debugger as one."""
        self._loading = asyncio.Semaphore(os.cpu_count() or 1)
        self._tasks: set[asyncio.Task[None]] = set()

    def accept(self, connection: Connection) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(connection)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: Connection) -> None:
        with contextlib.closing(connection), contextlib.suppress(OSError):  # the process has ended
            question, _, detail = os.fsdecode(await connection.reader.readline()).rstrip("\n").partition(" ")
            connection.writer.write(await self._answer(question, detail, connection.pid))

    async def _answer(self, question: str, detail: str, pid: int) -> bytes:
        process = self._find(pid)
        match question:
            case "start":
                await self._leave(process)
                return await self._on_start(pid, process)
            case "fork":
                return await self._on_fork(pid, self._numbered[int(detail)])
            case "exec":
                path = os.path.realpath(os.path.join(f"/proc/{pid}/cwd", detail))
                if self._images.is_in_project(path):
                    self._explain(await asyncio.to_thread(self._images.module, path))
            case "trap" if process and int(detail) in process.traps:
                await self._join(process)
                return RETRY
            case "join" | "untrap" if process and (process.traps if question == "untrap" else not process.under_test):
                await self._join(process)
            case "leave":
                await self._leave(process)
        return FREE

    async def _on_start(self, pid: int, before: _Process | None) -> bytes:
        """`before` is what the process was until its `exec`."""
        image = await asyncio.to_thread(self._images.of_process, pid)
        if not image.is_own:
            return FREE
        parent = None if before else next(filter(None, map(self._find, procfs.ancestors(pid))), None)
        is_child = before.is_child if before else bool(parent)
        under_test = before.under_test if before else bool(parent and (parent.under_test or parent.image.tests))
        under_test |= "/rustdoctest" in image.program.path  # nothing in it says whether it should panic
        process = _Process(pid, image, procfs.start_of(pid), time.time(), is_child, under_test)
        is_safer = image.program.path not in self._precautions or image.program.handles_signals
        if at_once := is_safer and not under_test and len(self._precautions) < JOIN_AT_ONCE:
            self._precautions.append(image.program.path)
        return await self._admit(process, at_once=at_once or (self._target.flag("record") and not under_test))

    async def _on_fork(self, pid: int, parent: _Process) -> bytes:
        under_test = parent.under_test or bool(parent.image.tests)
        process = _Process(pid, parent.image, procfs.start_of(pid), parent.loaded, True, under_test)
        procfs.write_code(pid, parent.traps)
        return await self._admit(process, at_once=False)

    async def _admit(self, process: _Process, *, at_once: bool) -> bytes:
        self._known[process.pid], number = process, b"%d" % len(self._numbered)
        self._numbered.append(process)
        if process.is_child and not self._follow:
            return FREE + number
        traps = None if at_once else process.image.traps(self._host.locations(), failures=not process.under_test)
        process.on_standby, process.traps = True, traps or {}
        if traps is None or not procfs.write_code(process.pid, dict.fromkeys(traps, procfs.TRAP)):
            await self._join(process)
            return DEBUGGED + number
        self._host.emit(Covered(self._wake))
        return (DEBUGGED if process.under_test and not traps else ON_STANDBY) + number

    async def _wake(self) -> None:
        for process in self._known.values():
            if process.on_standby and process.is_alive:
                self._spawn(process)
            process.on_standby = False

    async def _join(self, process: _Process) -> None:
        if process.on_standby:
            self._spawn(process)
        if process.joining:
            await process.joining.wait()

    async def _leave(self, process: _Process | None) -> None:
        if not process:
            return
        process.on_standby = False
        if process.joining:
            await process.joining.wait()
        if debuggee := process.debuggee:
            process.debuggee = None
            await debuggee.leave()

    def _spawn(self, process: _Process) -> None:
        procfs.write_code(process.pid, process.traps)
        process.on_standby, process.joining = False, asyncio.Event()
        target = replace(self._target, attach=process.pid, program=Path(process.image.program.path))
        self._target = replace(self._target, stop_on_entry=False)
        self._host.emit(Spawned(process.pid, partial(self._start, process, target), process.loaded))

    async def _start(self, process: _Process, target: Target, host: Host) -> Debuggee:
        """Attaches, and gives that up as soon as the process is killed."""
        assert process.joining
        loading = asyncio.create_task(self._load(process, target, host))
        try:
            while process.is_alive and not loading.done():
                await asyncio.wait([loading], timeout=_CHECK_INTERVAL)
            if not process.is_alive and not (loading.done() and loading.exception() is None):
                raise DeaError.exited()
            process.debuggee = loading.result()
            return process.debuggee
        finally:
            loading.cancel()
            await asyncio.wait([loading])
            process.joining.set()

    async def _load(self, process: _Process, target: Target, host: Host) -> NativeDebuggee[Any]:
        async with self._loading:
            debuggee = await self._attach(target, host)
            assert isinstance(debuggee, NativeDebuggee)
            failures = FailureFilter(debuggee, process.image, host.launcher, under_test=process.under_test)
            await debuggee.join(failures, process.image.note_binding)
            return debuggee

    def _find(self, pid: int) -> _Process | None:
        known = self._known.get(pid)
        return known if known and known.started == procfs.start_of(pid) else None

    def _explain(self, program: Module) -> None:
        """Tells the session why one of the project's executables cannot be debugged."""
        name = os.path.relpath(program.path, os.path.realpath(self._target.root))
        if program.is_own and program.is_static:
            self._host.emit(Skipped(f"{name} is linked statically. Use program={json.dumps(name)}"))
        elif program.has_debug_info and not program.is_own:
            self._host.emit(Skipped(f"{name} was built from sources outside the project. Use the option source_map"))
        elif program.is_native and not program.is_own:
            self._host.emit(Skipped(f"{name} has no debug information. Build it with -g, or Cargo's dev profile"))
