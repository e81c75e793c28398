"""Calls the UI drivers for a session's process, and gives up on a call when the process stops."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Mapping

import psutil

from dea.api import DeaError
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import waiting
from dea.sessions.states import State
from dea.ui.worker_client import DriverMethod, P, R, WorkerClient
from dea.wire.reply import Reply

POLL = 0.1
EXIT_DELAY = 2
"""Seconds within which a debugger reports that its program has ended."""


class NotRunningError(Exception):
    """The program has stopped or exited, so its windows will not answer."""


class Program:
    """A debugged process, as the UI tools reach it."""

    def __init__(self, process: DebuggedProcess) -> None:
        try:
            self._system_process = _behind_launcher(psutil.Process(process.pid or -1))
        except (psutil.Error, ValueError):
            raise DeaError("unavailable", "The program's process cannot be found", "See session_list") from None
        self.process = process
        self.worker = WorkerClient(_environment(process, self._system_process), self._system_process.pid)

    @property
    def running(self) -> bool:
        return self.process.state is State.RUNNING

    async def call(self, method: DriverMethod[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Calls a method that does not need the program to run."""
        try:
            if not self._system_process.is_running():  # which also tells a new process with the same id
                raise DeaError.exited()
            return await self.worker.call(method, *args, **kwargs)
        except DeaError:
            if self.running and _has_ended(self._system_process):
                await self.pause(EXIT_DELAY)
            raise

    async def ask(self, method: DriverMethod[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Calls a method that needs the program to run. A stopped one gets nothing, as it would act on that later."""
        if not self.running:
            raise NotRunningError
        call = asyncio.create_task(self.call(method, *args, **kwargs))
        stop = asyncio.create_task(self.wait_for_stop(float("inf")))
        try:
            await asyncio.wait([call, stop], return_when=asyncio.FIRST_COMPLETED)
            if call.done() and not (call.exception() and not self.running):
                return call.result()
            raise NotRunningError
        finally:
            call.cancel()
            stop.cancel()

    async def pause(self, seconds: float) -> None:
        """Sleeps, but raises `NotRunningError` as soon as the program stops."""
        await self.wait_for_stop(seconds)
        if not self.running:
            raise NotRunningError

    async def wait_for_stop(self, seconds: float) -> None:
        await self.process.session.wait(lambda: not self.running, seconds)

    async def report_stop(self) -> Reply:
        """Delivers the stop or the exit that cut a call short."""
        return await waiting.wait(self.process, waiting.Wait(0), fresh=True)


async def require_process(process: DebuggedProcess, what: str, *, stopped_too: bool) -> DebuggedProcess:
    """Returns a local process that runs, once the session has one. `what` completes "Cannot ...", for a refusal."""
    if process.session.target.connect or process.session.target.core:
        raise DeaError("unsupported", f"Cannot {what}: the program is no local process", "Start it, or attach to it")
    await waiting.until_launched(process)
    if not process.launched:  # it stands for a command
        main = process
        await main.session.wait(lambda: main.current.launched or not main.is_busy, waiting.LAUNCH_DEADLINE)
        if (process := main.current).is_busy and not process.launched:
            raise DeaError("wrong_state", f"Cannot {what}: no process of the command is debugged", "See state_output")
    deadline = time.monotonic() + waiting.LAUNCH_DEADLINE
    while not process.pid and process.state is State.RUNNING and time.monotonic() < deadline:
        await process.session.wait(lambda: process.state is not State.RUNNING, POLL)  # a DAP adapter tells the id late
    if process.state is not State.RUNNING and not (stopped_too and process.state is State.STOPPED):
        raise not_running(process, what)
    return process


def not_running(process: DebuggedProcess, what: str) -> DeaError:
    if process.state is State.EXITED:
        return DeaError.exited()
    if process.state is not State.STOPPED:
        return DeaError("wrong_state", f"Cannot {what}: the program is {process.state}", "session_wait waits for it")
    hint = "session_wait shows the stop" if process.status.pending else "run_continue(timeout=0) resumes it"
    return DeaError("wrong_state", f"Cannot {what}: the program is stopped", f"{hint}. ui_screenshot works meanwhile")


def _behind_launcher(process: psutil.Process) -> psutil.Process:
    """Returns the real program where a virtual environment's python.exe has started it, as Windows has no exec."""
    if sys.platform == "win32":
        with contextlib.suppress(psutil.Error, OSError):
            arguments = process.cmdline()[1:]
            if arguments and len(same := [it for it in process.children() if it.cmdline()[1:] == arguments]) == 1:
                return same[0]
    return process


def _environment(process: DebuggedProcess, running: psutil.Process) -> Mapping[str, str]:
    if not process.session.target.launches:
        with contextlib.suppress(psutil.Error):
            return running.environ()
    return process.session.target.env


def _has_ended(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
