"""Starts or connects to a debug adapter, makes the handshake, and reports the end of the adapter or the program."""

import asyncio
import contextlib
import os
import re
from collections.abc import Callable, Coroutine, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from dea.api import DEADLINE, DETACH_GRACE, Command, Crashed, DeaError, Exited, Host, Lost, Process
from dea.dap.client import Body, Client, RefusedError
from dea.dap.lifecycle import Lifecycle
from dea.dap.processes import end_of

START_DEADLINE = 60
"""Seconds for a launch or an attach, which may compile the program or inject a debugger into it."""
CONNECT_DEADLINE = 5
DETACH_DEADLINE = 4
EXIT_GRACE = 1
"""Seconds within which two signs of an end are taken to be the same event."""
POLL = 0.2
"""Seconds between two looks at a watched process."""
_SEE_OUTPUT = "state_output has what it printed"


class Adapter:
    """Stands for one debug adapter, from its start until it or its program ends."""

    def __init__(self, client: Client, host: Host, process: Process | None = None) -> None:
        self.client = client
        self.host = host
        self.capabilities: Body = {}
        self.program: Process | None = None
        """The program, if dea started it. Its own exit status then counts, and not the adapter's account."""
        self.environment: Mapping[str, str] = os.environ
        """What the adapter's `runInTerminal` adds to."""
        self.exit = Exited()
        self.process = process
        """The adapter's own, if dea started it."""
        self.log_entry = r"\A"
        """A regex for a routine entry on the adapter's stderr. A crash is explained by what follows the last."""
        self._watched: int | None = None
        self._initialized = asyncio.Event()
        self._request: asyncio.Task[Body] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._life = Lifecycle()
        client.handlers["runInTerminal"] = self._run_in_terminal

    @classmethod
    async def spawn(cls, name: str, command: Command, host: Host, *, grace: float = DETACH_GRACE) -> Self:
        """Starts an adapter that speaks on its stdin and stdout. One with nothing to detach from needs no `grace`."""
        process = await host.launcher.start_debugger(command, grace=grace)
        return cls(Client(name, process.reader, process.writer), host, process)

    @classmethod
    async def connect(cls, name: str, address: tuple[str, int], host: Host) -> Self:
        """Reaches an adapter that listens on TCP."""
        try:
            async with asyncio.timeout(CONNECT_DEADLINE):
                reader, writer = await asyncio.open_connection(*address)
        except (OSError, UnicodeError) as error:
            refused = isinstance(error, ConnectionRefusedError)  # which asyncio puts in words of its own
            cause = "Connection refused" if refused else getattr(error, "strerror", None) or str(error) or "no answer"
            message = f"Cannot connect to {address[0]}:{address[1]}: {cause}"
            raise DeaError("launch_failed", message, f"Check that {name} listens there") from None
        return cls(Client(name, reader, writer), host)

    async def open(self, request: str, configuration: Body, receive: Callable[[str, Body], None]) -> None:
        """Sends `launch` or `attach`, and returns when the adapter takes breakpoints."""
        self.run(self._listen(receive))
        with self._refusal_fails_launch():
            self.capabilities |= await self.client.request("initialize", self._initialize_arguments())
            self.client.cancels = bool(self.capabilities.get("supportsCancelRequest"))
            # Some adapters hold this reply until the configuration is done, and some answer before `initialized`.
            self._request = reply = self.run(self.client.request(request, configuration, 2 * START_DEADLINE))
            ready = self.run(self._initialized.wait())
            await asyncio.wait([reply, ready], timeout=START_DEADLINE, return_when=asyncio.FIRST_COMPLETED)
            if reply.done():
                reply.result()
                await asyncio.wait([ready], timeout=DEADLINE)
            if self._life.phase == "ended":
                await self.client.request("threads")  # raises the reason
            if not ready.done():
                message = f"{self.client.peer} never became ready for breakpoints"
                raise DeaError("timeout", message, _SEE_OUTPUT)

    async def begin(self) -> None:
        """Ends the configuration, which lets the program run."""
        assert self._request
        with self._refusal_fails_launch():
            if self._request.done():
                self._request.result()
            self._life.begin()
            if self.capabilities.get("supportsConfigurationDoneRequest"):
                await self.client.request("configurationDone", timeout=START_DEADLINE)
            await self._request

    async def start_program(self, command: Command) -> Process:
        """Starts the program on the session's console."""
        self.program = await self.host.launcher.start_program(command)
        self._watched = self.program.pid
        self.run(self._watch_program(self.program))
        return self.program

    async def watch_pid(self, pid: int, when: Callable[[], bool] = lambda: True) -> None:
        """Reports the end of a process that dea did not start itself, looking for it only `when` that says so.

        Some adapters miss the end of a stopped program, or of one whose parent has not reaped it yet.
        """
        self._watched = pid
        with contextlib.suppress(DeaError):
            while True:
                if when():
                    await self.require_program()
                await asyncio.sleep(POLL)

    async def require_program(self) -> None:
        """Raises if the watched process has ended, once that has been reported."""
        if self._watched and (exited := end_of(self._watched)):
            self.exit = exited if self.exit == Exited() else self.exit
            account = self._watch_program(self.program) if self.program else self._finish_after(POLL)
            await asyncio.wait([self.run(account)])  # the launcher, or else the adapter, may yet tell how it ended
            raise DeaError.exited()

    async def disconnect(self, *, kill: bool) -> None:
        """Asks the adapter to end the program, or to detach from it."""
        if self._life.leave():
            try:
                await self.client.request("disconnect", {"terminateDebuggee": kill}, DETACH_DEADLINE)
            except DeaError as error:
                if error.code == "timeout" or isinstance(error, RefusedError):  # else it has only hung up at once
                    raise

    def close(self) -> None:
        """Hangs up, and cancels the background work."""
        self._life.end()
        self.client.close(DeaError.exited())
        for task in self._tasks:
            task.cancel()

    def run(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Runs work in the background, until the adapter is closed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, DeaError):  # else the session would wait for ever
            self._crash(f"{self.client.peer} sent something that dea cannot follow: {error!r}")

    def _initialize_arguments(self) -> Body:
        return {
            "clientID": "dea",
            "adapterID": self.client.peer,
            "pathFormat": "path",
            "linesStartAt1": True,
            "columnsStartAt1": True,
            "supportsVariableType": True,
            "supportsVariablePaging": True,
            "supportsRunInTerminalRequest": True,
            "supportsStartDebuggingRequest": "startDebugging" in self.client.handlers,
        }

    @contextlib.contextmanager
    def _refusal_fails_launch(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as refusal:
            message = f"{self.client.peer} could not start debugging: {refusal.reason}"
            raise DeaError("launch_failed", message, _SEE_OUTPUT) from None

    async def _run_in_terminal(self, arguments: Body) -> Body:
        changed = {**self.environment, **(arguments.get("env") or {})}
        env = {name: value for name, value in changed.items() if value is not None}
        cwd = Path(arguments["cwd"]) if arguments.get("cwd") else None
        return {"processId": (await self.start_program(Command(arguments["args"], cwd, env))).pid}

    async def _listen(self, receive: Callable[[str, Body], None]) -> None:
        def note(event: str, body: Body) -> None:
            if event == "initialized":
                self._initialized.set()
            elif event == "capabilities":
                self.capabilities |= body["capabilities"]
            elif event == "terminated":
                patience = 0.1 if self.exit == Exited() else 0  # `exited` may come second
                self.run(self._report_loss() if self.program else self._finish_after(patience))
            receive(event, body)

        if self.process:
            self.run(self._watch_adapter(self.process))
        if garbage := await self.client.listen(note):
            self._crash(f"{self.client.peer} sent something that is not DAP: {garbage}")
        else:
            await self._report_hangup()

    async def _watch_adapter(self, process: Process) -> None:
        """Notices that the adapter has died, even if a child of it holds the connection open."""
        await process.wait()
        await asyncio.sleep(EXIT_GRACE)
        await self._report_hangup()

    async def _report_hangup(self) -> None:
        """Reports the end of the connection as a crash, unless it was expected or the program's exit explains it."""
        if self._life.phase in ("leaving", "lost"):
            self.client.close(DeaError.exited())
            return
        how = "closed the connection"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(EXIT_GRACE):
                if self.process and ((ended := await self.process.wait()).signal or ended.code):
                    how = f"was ended by {ended.signal}" if ended.signal else f"exited with code {ended.code}"
                else:
                    await asyncio.sleep(EXIT_GRACE)  # the program's own end may be about to explain it
        if self.exit != Exited():
            self.finish()
        said = re.split(self.log_entry, self.process.complaints())[-1].strip()[-300:] if self.process else ""
        self._crash(f"{self.client.peer} {how}" + (f": {said}" if said else ""))

    async def _watch_program(self, program: Process) -> None:
        self.exit = await program.wait()
        self.finish()

    async def _report_loss(self) -> None:
        """Reports a program as lost if it does not exit soon after the adapter has said `terminated`."""
        await asyncio.sleep(2 * EXIT_GRACE)
        if self._life.lose():
            self.host.emit(lost := Lost.because("it called exec, or is slow to exit"))
            self.client.close(lost.error)

    async def _finish_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self.finish()

    def finish(self) -> None:
        """Reports the program's end."""
        if self._life.phase in ("debugging", "lost"):
            self.host.emit(self.exit)
            self.fail(DeaError.exited())
        elif self._life.phase == "configuring":
            self.fail(DeaError("launch_failed", "The program ended before it began", _SEE_OUTPUT))

    def _crash(self, message: str) -> None:
        if self._life.end():
            self.host.emit(Crashed(message))
            self.fail(DeaError("backend_crashed", message, "The session has ended: session_restart runs it again"))

    def fail(self, error: DeaError) -> None:
        """Ends the conversation: whatever waits for the adapter gets this error."""
        self._life.end()
        self.client.close(error)
        self._initialized.set()
