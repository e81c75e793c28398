"""Runs a command on the other side, and hands its Pythons to the session as if they ran here."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

from dea.api import Binding, Breakpoint, Connection, DeaError, Exited, Host, Line, Mirrored, Notice, Printed, Target
from dea.backends.client import UnreadableMessageError
from dea.backends.messages import Call, PlaceInfo, Reply
from dea.backends.python.pdb import commands
from dea.backends.python.pdb.children import Children
from dea.backends.python.pdb.debuggee import JoinedDebuggee
from dea.backends.python.pdb.inside.relay.messages import (
    PATIENCE,
    ConnectedEvent,
    EndedEvent,
    PrintedEvent,
    ReceivedEvent,
    RelayEvent,
    RelayOperations,
)
from dea.backends.python.pdb.messages import InterpreterInfo, ReloadInfo, SampleInfo, Settings
from dea.backends.python.pdb.via.link import FarConnection, Link, connect
from dea.backends.python.pdb.via.mirror import Mirror
from dea.backends.python.pdb.via.paths import Paths


async def start(target: Target, host: Host) -> "FarCommand":
    command = FarCommand(await connect(target, host.launcher), target, host)
    try:
        await command.start()
    except BaseException:
        await command.end()
        raise
    return command


class FarCommand:
    """Implements `dea.api.RemoteCommand`."""

    def __init__(self, link: Link, target: Target, host: Host) -> None:
        self._link, self._target, self._host = link, target, host
        self._paths = Paths(target, lambda message: host.emit(Notice(message)))
        self._mirror = Mirror(link, self._paths, host.recording) if host.recording else None
        self._children = _FarChildren(target, host, link, self._paths)
        self._connections: dict[int, FarConnection] = {}
        self._outcome: asyncio.Future[Exited | DeaError] = asyncio.get_running_loop().create_future()
        self._tasks = [asyncio.create_task(it) for it in (self._listen(), self._keep_alive())]

    async def start(self) -> None:
        target = self._target
        site, self._children.recording = await self._link.ask(RelayOperations.folders)
        command, env = (
            commands.keeping_site(target.command or "", site),
            {it: target.env.get(it) for it in target.env_given},
        )
        await self._link.ask(RelayOperations.run, command=command, env=env)
        self._tasks.append(asyncio.create_task(self._feed()))
        if self._mirror:
            self._host.emit(Mirrored(self._update_mirror))

    async def wait(self) -> Exited:
        if isinstance(outcome := await asyncio.shield(self._outcome), DeaError):
            raise outcome
        return outcome

    async def end(self) -> None:
        await self._update_mirror()
        self._mirror = None
        await self._link.close()
        for task in self._tasks:
            task.cancel()
        self._hang_up(DeaError.exited())

    async def _update_mirror(self) -> None:
        try:
            if self._mirror:
                await self._mirror.update()
        except DeaError:
            self._host.emit(Notice("The end of the recording was lost with the link"))

    async def _listen(self) -> None:
        with contextlib.suppress(UnreadableMessageError):
            async for event in self._link.lines.events():
                self._receive(event)
        said = " ".join(self._link.process.complaints().replace(">>>", "").split())[-200:]
        message = f"The link through {self._target.via[0]} has dropped" + f": {said}" * bool(said)
        self._hang_up(
            DeaError("backend_crashed", message, "That ends the command there. session_restart runs it again")
        )

    def _hang_up(self, error: DeaError) -> None:
        self._link.lines.close(error)
        if not self._outcome.done():
            self._outcome.set_result(error)
        while self._connections:
            self._connections.popitem()[1].receive(None)

    def _receive(self, event: RelayEvent) -> None:
        match event:
            case ReceivedEvent(number, data) if number in self._connections:
                (self._connections.pop(number) if data is None else self._connections[number]).receive(data)
            case PrintedEvent(stream, text):
                self._host.emit(Printed(stream, text))
            case ConnectedEvent(number, pid):
                self._connections[number] = FarConnection(self._link, number, pid)
                self._children.accept(self._connections[number])
            case EndedEvent(code, signal) if not self._outcome.done():
                self._outcome.set_result(Exited(code, signal))

    async def _feed(self) -> None:
        async with contextlib.aclosing(self._host.launcher.console_input()) as typed:
            async for data in typed:
                self._link.tell(RelayOperations.feed, data=data.decode("latin-1"))
        self._link.tell(RelayOperations.feed, data=None)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(PATIENCE / 6)
            self._link.tell(RelayOperations.ping)


class _FarChildren(Children):
    """Each joins as soon as it runs the user's code, since none can be woken from here."""

    join_at_once = 1 << 62

    def __init__(self, target: Target, host: Host, link: Link, paths: Paths) -> None:
        super().__init__(target, host, follow=target.options.get("follow") != "false")
        self._link, self._paths = link, paths
        self.recording = ""
        self._listings: dict[tuple[str, ...], asyncio.Task[None]] = {}

    async def _make(self, connection: Connection, folders: Sequence[str], host: Host) -> JoinedDebuggee:
        if (key := tuple(folders)) not in self._listings:
            self._listings[key] = asyncio.create_task(self._learn(connection.pid, folders))
        await asyncio.shield(self._listings[key])
        return _FarDebuggee(connection, host, self._link, self._paths)

    async def _learn(self, pid: int, folders: Sequence[str]) -> None:
        await self._paths.learn(await self._link.ask(RelayOperations.digests, pid=pid, folders=list(folders)))

    def _settings(self) -> Settings:
        settings = super()._settings()
        if record := settings["record"]:
            settings["record"] = {**record, "folder": self.recording, "cache": self.recording + "/../site"}
        return settings


class _FarDebuggee(JoinedDebuggee):
    """Turns the project's paths into those of the other side, and back."""

    def __init__(self, connection: Connection, host: Host, link: Link, paths: Paths) -> None:
        super().__init__(connection, host)
        self._link, self._paths = link, paths

    async def exchange(self, call: Call, deadline: float) -> Reply:
        if file := call.arguments.get("file"):
            call = call._replace(arguments=call.arguments | {"file": self._paths.far(file)})
        return await super().exchange(call, deadline)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        try:
            return await super().add_breakpoint(breakpoint)
        except DeaError as error:
            if isinstance(breakpoint.location, Line) and error.message.startswith("No source file"):
                message = "no copy of its file was found there; the option source_map=THEIRS=OURS says where one is"
                raise DeaError("not_found", message, error.hint) from None
            raise

    def received(self, message: Any) -> Any:
        if isinstance(message, PlaceInfo):
            return message._replace(file=message.file and self._paths.local(message.file))
        if isinstance(message, ReloadInfo):
            message = message._replace(files=list(map(self._paths.local, message.files)))
        if isinstance(message, dict):
            return {key: self.received(it) for key, it in message.items()}
        if isinstance(message, list | tuple):
            return getattr(message, "_make", type(message))(map(self.received, message))
        return message

    async def _sample(self, interpreter: InterpreterInfo, seconds: float) -> Sequence[SampleInfo] | None:
        found = await self._link.ask_within(
            seconds + PATIENCE,
            RelayOperations.sample,
            pid=self._connection.pid,
            minor=interpreter.minor,
            agent=interpreter.agent,
            seconds=seconds,
        )
        return found and [self.received(it) for it in found]
