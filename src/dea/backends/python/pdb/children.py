"""Answers the Pythons that a command starts, and hands those that need a debugger to the session.

Each asks on a connection of its own, in one line, from `inside.standby`. Only the one for `join` stays open.
"""

import asyncio
import contextlib
import json
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from dea.api import (
    Connection,
    Covered,
    DeaError,
    Debuggee,
    Event,
    Function,
    Host,
    Line,
    Location,
    Notice,
    Spawned,
    Stopped,
    Target,
    is_user_source,
)
from dea.backends.python.pdb import commands, recording
from dea.backends.python.pdb.debuggee import JoinedDebuggee
from dea.backends.python.pdb.messages import Settings

WAKE_DEADLINE = 3
WAKE_INTERVAL = 0.05
JOIN_DEADLINE = 20
"""For a process that has answered. It has to import the agent, which takes seconds on a busy machine."""


class Children:
    """The Pythons of one session."""

    join_at_once = 8
    """How many processes join as soon as the user's code runs in them. The rest wait for a reason."""

    def __init__(self, target: Target, host: Host, *, follow: bool) -> None:
        self._target, self._host, self._follow = target, host, follow
        self._wants_entry = target.stop_on_entry and bool(target.command)
        self._record = recording.record_settings(target, host)
        self._users = 0
        """How many have run the user's code."""
        self._on_standby: dict[int, psutil.Process] = {}
        self._joining: set[int] = set()
        """Those that have asked to join, and are not yet ready."""
        self._tasks: set[asyncio.Task[None]] = set()

    async def listen(self) -> Path:
        """Returns the folder that has to be on their PYTHONPATH."""
        if os.name == "nt":
            raise DeaError("unsupported", "Python processes cannot join a session on Windows", "Run dea in WSL")
        site = Path(await self._host.launcher.listen(self.accept)).parent
        (site / "sitecustomize.py").symlink_to(commands.SITE / "sitecustomize.py")
        return site

    async def wake(self) -> None:
        """Has each process join that runs the user's code."""
        began = time.monotonic()
        while self._signal_all():
            deadline = JOIN_DEADLINE if self._joining & self._on_standby.keys() else WAKE_DEADLINE
            if time.monotonic() - began > deadline:
                pids = ", ".join(map(str, list(self._on_standby)[:3]))
                self._on_standby.clear()
                self._host.emit(Notice(f"Process {pids} does not answer, so it misses breakpoints and edits"))
                return
            await asyncio.sleep(WAKE_INTERVAL)

    def _signal_all(self) -> bool:
        for pid, process in list(self._on_standby.items()):
            with contextlib.suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE and _is_python(process):
                    if pid not in self._joining:  # else the agent's handler, which sleeps, would never be left
                        process.send_signal(signal.Signals["SIGURG"])
                    continue
            del self._on_standby[pid]
        return bool(self._on_standby)

    def accept(self, connection: Connection) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(connection)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: Connection) -> None:
        question, _, detail = os.fsdecode(await connection.reader.readline()).rstrip("\n").partition("\t")
        connection.writer.write(os.fsencode("\t".join(self._answer(question, detail, connection.pid))) + b"\n")
        if question == "join" and await self._is_ready(connection):
            self._on_standby.pop(connection.pid, None)
            loaded, *folders = detail.split("\t")
            self._host.emit(Spawned(connection.pid, partial(self._start, connection, folders), float(loaded)))
        else:
            connection.close()

    async def _is_ready(self, connection: Connection) -> bool:
        self._joining.add(connection.pid)
        try:
            return bool(await connection.reader.readline())
        finally:
            self._joining.discard(connection.pid)

    def _answer(self, question: str, detail: str, pid: int) -> list[str]:
        locations = self._host.locations()
        match question:
            case "started" if detail != "file" and commands.has_inline_code(self._target.command or ""):
                return ["user"]
            case "started":
                return ["join" if self._record or any(map(self._is_in_library, locations)) else "wait"]
            case "user" | "forked":
                return self._answer_user(locations, pid, forked=question == "forked")
            case "join":
                return [json.dumps(self._settings())]
            case "old":
                self._host.emit(Notice(f"Python {detail} is older than 3.9, and ran undebugged"))
            case "kept_out":
                self._host.emit(Notice(commands.kept_out(detail)))
            case "failed":
                self._host.emit(Notice(f"A Python process could not be debugged: {detail}"))
        return []

    def _answer_user(self, locations: Sequence[Location], pid: int, *, forked: bool) -> list[str]:
        """Names what a process has to load before it joins. A fork has loaded everything already."""
        self._users += 1
        names = [None if forked or self._is_in_library(it) else _name_of(it) for it in locations]
        if self._users <= self.join_at_once or self._record or self._wants_entry or not self._follow or None in names:
            return ["join"]
        with contextlib.suppress(psutil.Error):
            self._on_standby[pid] = psutil.Process(pid)
        self._host.emit(Covered(self.wake))
        return ["wait", *filter(None, names)]

    def _is_in_library(self, location: Location) -> bool:
        """Says whether a breakpoint may be outside the project, and so may hit before any of the user's code runs."""
        match location:
            case Line(file):
                return not (Path(file).is_relative_to(self._target.root) and is_user_source(file))
            case Function(name):
                return not name.removesuffix("()").isidentifier()
        return False

    def _settings(self) -> Settings:
        return Settings(
            program=None,
            module=None,
            stop_on_entry=self._wants_entry,
            libraries=self._target.flag("libraries"),
            follow=self._follow,
            as_typed=True,
            record=self._record,
        )

    async def _start(self, connection: Connection, folders: Sequence[str], host: Host) -> Debuggee:
        def emit(event: Event) -> None:
            self._wants_entry &= not isinstance(event, Stopped)
            host.emit(event)

        debuggee = await self._make(connection, folders, replace(host, emit=emit))
        await debuggee.start()
        return debuggee

    async def _make(self, connection: Connection, folders: Sequence[str], host: Host) -> JoinedDebuggee:
        """`folders` are those that the process imports from."""
        return JoinedDebuggee(connection, host)


def _name_of(location: Location) -> str | None:
    match location:
        case Line(file):
            return os.path.basename(os.path.realpath(file))
        case Function(name):
            return name.removesuffix("()")
    return None


def _is_python(process: psutil.Process) -> bool:
    """It may have become another program, by `exec`."""
    return "python" in os.path.basename(process.exe()).lower()
