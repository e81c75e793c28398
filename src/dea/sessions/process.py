"""Holds what belongs to one debugged process: its debugger, its state, its stops, and the breakpoints bound in it."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import Coroutine
from functools import cached_property
from typing import Any

from dea.api import DeaError, Debuggee, Exited, Frame
from dea.process.launcher import SessionLauncher
from dea.sessions import states
from dea.sessions.breakpoints.bound import BoundBreakpoints
from dea.sessions.cancelling import Evaluation
from dea.sessions.session import Session
from dea.sessions.states import State
from dea.sessions.stops.baselines import Baselines
from dea.sessions.stops.history import History
from dea.sessions.stops.queue import StopQueue
from dea.sessions.stops.status import Status
from dea.source.files import Sources

log = logging.getLogger(__name__)

CLOSE_DEADLINE = 5
KEPT_CHILDREN = 100
"""How many exited children that had a sid still answer to it."""


class DebuggedProcess:
    """The main process of a session, or a child of that, however deep. The session ends with its main process."""

    debuggee: Debuggee
    baselines: Baselines

    def __init__(self, session: Session, main: "DebuggedProcess | None" = None, sources: Sources | None = None) -> None:
        self.session = session
        self.sources = sources or session.sources
        self.main: DebuggedProcess = main or self
        self.children: list[DebuggedProcess] = []
        """For the main one: the others, oldest first, until each has been cleaned up."""
        self.ended: deque[DebuggedProcess] = deque(maxlen=KEPT_CHILDREN)
        self.status = Status(State.BUILDING if session.target.build and not main else State.STARTING, session.notify)
        self.breakpoints = BoundBreakpoints(session.breakpoints, self.sources, session.trace, session.warnings)
        self.history = History()
        self.stops = StopQueue()
        self.evaluation = Evaluation()
        self.lock = asyncio.Lock()
        """Held by each call that gives the debugger commands."""
        self.moves = 0
        """How many the current run has taken."""
        self.lost: DeaError | None = None
        """Why a program that runs on can no longer be stopped."""
        self.exit = Exited()
        self.shell_pid: int | None = None
        self.companions = contextlib.AsyncExitStack()
        """Whatever else has to end with it."""
        self._task: asyncio.Task[None] | None = None
        """Its launch or its run. That is no call's task, so no timeout or cancellation can lose a stop."""
        self._cleanup: asyncio.Task[bool] | None = None
        if main:
            main.children.append(self)

    @cached_property
    def sid(self) -> str:
        """Made when a reply first has to name the process."""
        return self.session.new_sid()

    @property
    def is_named(self) -> bool:
        return "sid" in vars(self)

    @cached_property
    def launcher(self) -> SessionLauncher:
        return SessionLauncher(self.session.console)

    @property
    def is_main(self) -> bool:
        return self.main is self

    @property
    def family(self) -> "list[DebuggedProcess]":
        """The session's processes that have not exited."""
        return [it for it in (self.main, *self.main.children) if it.state is not State.EXITED]

    @property
    def current(self) -> "DebuggedProcess":
        """The process that a call means if it names none: at best, the one whose stop was delivered last."""
        ready = [it for it in self.family if it.launched and it.state is not State.STARTING]
        if not self.session.is_supervised:  # a child that only runs is no rival of the program itself
            ready = [it for it in ready if it.is_main or it.state is State.STOPPED]
        return max(reversed(ready), key=lambda it: it.status.claim, default=self.main)

    @property
    def launched(self) -> bool:
        return hasattr(self, "debuggee")

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def is_busy(self) -> bool:
        return self.state not in (State.STOPPED, State.EXITED)

    @property
    def pid(self) -> int | None:
        return self.debuggee.pid if self.launched else self.shell_pid

    @property
    def frame(self) -> Frame | None:
        return self.status.stop.shown if self.status.stop else None

    def require(self, action: states.Action) -> None:
        states.require(self.state, action)
        if self.state is State.RUNNING and not self.launched and action not in ("continue", "set a breakpoint"):
            message = f"Cannot {action}: no process of the command is being debugged now"
            raise DeaError("wrong_state", message, "session_wait waits for a stop; state_output shows how far it is")

    def take_over(self, debuggee: Debuggee) -> None:
        """Takes the debuggee that the backend has started."""
        self.debuggee = self.breakpoints.debuggee = debuggee
        self.breakpoints.rows.pid = debuggee.pid
        self.baselines = Baselines(self.session.backend, debuggee)

    def start_task(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts a launch or a run. If that raises, the process is given up."""
        self._task = asyncio.create_task(work)
        self._task.add_done_callback(self._task_done)

    def finish(self, exited: Exited, failure: DeaError | None = None, *, kill: bool = False) -> None:
        """Notes that the program or its debugger is gone, and begins to clean up."""
        if self.state is State.EXITED:
            return
        self.session.console.drain()
        self.exit, self.breakpoints.debuggee = exited, None
        self.status.exit(failure)
        if failure and not self.is_main and failure.code != "wrong_state":  # else it was only killed, as tests do
            self.session.warnings.once(f"A child process is not debugged: {failure.message}")
        if self._task:
            self._task.cancel()
        self._cleanup = asyncio.create_task(self._clean_up(kill))

    async def end(self, *, kill: bool = False) -> None:
        """Ends all that was started for it. Without `kill`, a program that dea did not start runs on."""
        target = self.session.target
        self.finish(Exited(), kill=kill and not (target.launches or target.core))
        assert self._cleanup
        if not await asyncio.shield(self._cleanup):
            message = f"A process of session {self.main.sid} could not be ended or detached from"
            raise DeaError("cleanup_incomplete", message, "It may be waiting on a device, or run as another user")

    def _task_done(self, task: asyncio.Task[None]) -> None:
        error = None if task.cancelled() else task.exception()
        if isinstance(error, DeaError):
            self.finish(Exited(), error)
        elif error:
            log.error("session %s failed", self.main.sid, exc_info=error)
            self.finish(Exited(), DeaError("internal", f"The session ended: {error!r}", "Use session_restart"))

    async def _clean_up(self, kill: bool) -> bool:
        while self._task and not (await asyncio.wait([self._task], timeout=CLOSE_DEADLINE))[0]:
            self._task.cancel()  # a backend may have swallowed the first, and the run then waits for a stop for ever
        # A command is killed first: a child that its debugger had let go of would run on for a moment.
        first = [self.launcher.close()] if self.is_main and self.session.is_supervised else []
        await asyncio.gather(*first, *(child.end() for child in self.children), return_exceptions=True)
        await self.companions.aclose()
        released = not self.launched or await self._release(kill) or self.session.target.launches
        ended = await self.launcher.close()
        if self.is_main:
            self.session.console.close()
        else:
            self.main.children.remove(self)
            self.main.ended += [self] if self.is_named else []
            self.session.notify()
        return released and ended

    async def _release(self, kill: bool) -> bool:
        """Has the debugger let go of the program, and says whether it did."""
        try:
            async with asyncio.timeout(CLOSE_DEADLINE):
                if kill:
                    await self.debuggee.kill()
                await self.debuggee.close()
                if not self.is_main:
                    await self.breakpoints.update_hits(self.debuggee)
        except Exception:  # whatever became of the debugger, its processes are ended next
            log.exception("a debugger did not close")
            return False
        return True
