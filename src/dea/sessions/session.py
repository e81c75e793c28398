"""Holds what the processes of a session share: the console and its output, the breakpoints, and captured rows."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import cached_property

from dea.api import Backend, Crash, Feature, Target
from dea.process.console import Console, Stream
from dea.sessions.breakpoints.requested import RequestedBreakpoints
from dea.sessions.output import Output
from dea.sessions.recorded import Recorded
from dea.sessions.traces.rows import Trace
from dea.sessions.warnings import Warnings
from dea.source.files import Sources
from dea.source.locations import Request
from dea.wire.escapes import EscapeFilter
from dea.wire.masks import mask
from dea.wire.previews import clip

MAX_TITLE = 60


class Session:
    """One launch, attach or command. Its main `DebuggedProcess` holds any others."""

    def __init__(
        self,
        backend: Backend,
        installed: Collection[Backend],
        target: Target,
        requests: Mapping[int, Request],
        new_sid: Callable[[], str],
    ) -> None:
        self.backend = backend
        self.installed = installed
        self.target = target
        self.runs_command = bool(target.command)
        """Whether the target is a command, or its build has given one."""
        self.new_sid = new_sid
        self.output = Output()
        self.trace = Trace()
        self.warnings = Warnings()
        self.sources = Sources(target, self.warnings.once)
        self.sources.freshness.can_reload = Feature.RELOAD in backend.features
        self.breakpoints = RequestedBreakpoints(backend, installed, self.sources, self.trace, requests)
        self.question: tuple[str, str | None] | None = None
        """A value, or `?`, and what was expected: the first stop or the exit says where it came from."""
        self.answered = False
        """Whether one has."""
        self.unrecorded = Warnings()
        """What evaluations have changed, for the next answer from the recording."""
        self.runs = 0
        """How many have begun, under `repeat`."""
        self.debugged = 0
        """How many children there have been."""
        self.skipped: str | None = None
        """Why the latest program that could not be debugged could not."""
        self.wakers: set[Callable[[], Awaitable[None]]] = set()
        """What brings in the processes that have run without a debugger so far."""
        self.crash: Crash | None = None
        """What the output tells of the signal that has ended it."""
        self.stopped = False
        """Whether any of its processes has."""
        self._escapes = {"stdout": EscapeFilter(), "stderr": EscapeFilter()}
        self._changed = asyncio.Event()

    @cached_property
    def recorded(self) -> Recorded | None:
        is_recorded = self.target.flag("record") and Feature.RECORDING in self.backend.features
        return Recorded(self.sources.name) if is_recorded else None

    def forget(self) -> None:
        """Deletes what it has kept past its exit."""
        if recorded := vars(self).get("recorded"):
            recorded.close()

    @cached_property
    def console(self) -> Console:
        console = Console(self.print, terminal=self.target.flag("tty"))
        if self.target.stdin is not None:
            console.write(self.target.stdin)
            console.end_input()
        return console

    @property
    def is_supervised(self) -> bool:
        """Whether its main process only stands for a command or a series of runs, and all debugging is in children."""
        return self.runs_command or self.target.repeat > 1

    @property
    def title(self) -> str | None:
        if self.target.command:
            return clip(mask().command(self.target.command), MAX_TITLE)
        file = self.target.program or self.target.build or self.target.core
        return self.target.module or (self.sources.name(str(file)) if file else None)

    def renew_console(self) -> None:
        """Gives the next run its own input. The output so far stays, but no reply shows it unasked."""
        self.console.close()
        del self.console
        self.output.take_unreported()

    def print(self, stream: Stream, text: str) -> None:
        self.output.append(stream, self._escapes[stream].feed(text))
        self.notify()

    async def wait(self, done: Callable[[], bool], timeout: float) -> None:
        """Tests `done` whenever a state or the output changes, for up to `timeout` seconds."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not done():
                    await self._changed.wait()

    def notify(self) -> None:
        """Wakes the calls that wait on it."""
        self._changed.set()
        self._changed = asyncio.Event()
