"""Runs a program elsewhere, under a gdbserver that speaks to GDB over the stdin and stdout of the user's command."""

import asyncio
import codecs
import contextlib
import os
import re
import shlex
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from dea.api import Crashed, DeaError, Debuggee, Event, Exited, Host, Printed, Spawned, Target, programs_in
from dea.backends.native.gdb.startup import FarStub

_CHATTER = re.compile(
    r"^(Remote debugging using stdio|stdin/stdout redirected|Process .* created; pid = \d+"
    r"|Remote side has terminated .*|Killing process.*|gdbserver: .*)\n"
    r"|\nChild (exited with status|terminated with signal) .*\n",
    re.MULTILINE,
)

Start = Callable[[Target, Host, FarStub], Awaitable[Debuggee]]


class FarProgram:
    """Implements `dea.api.RemoteCommand`."""

    def __init__(self, target: Target, host: Host, start: Start) -> None:
        self._host, self._start_debugger = host, start
        self._target = replace(target, connect=(target.via[0], 0))  # GDB treats it as any other stub
        output = host.launcher.private_folder() / "output"
        self._stub = _stub_for(target, output)
        self._output = _open_pipe(output)
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._said = ""
        self._debuggee: Debuggee | None = None
        self._outcome: asyncio.Future[Exited | DeaError] = asyncio.get_running_loop().create_future()
        asyncio.get_running_loop().add_reader(self._output, self._read_output)
        host.emit(Spawned(None, self._start))

    async def wait(self) -> Exited:
        if isinstance(outcome := await asyncio.shield(self._outcome), DeaError):
            raise outcome
        return outcome

    async def end(self) -> None:
        if self._debuggee and not self._outcome.done():
            with contextlib.suppress(DeaError):
                await self._debuggee.kill()
        self._read_output()
        asyncio.get_running_loop().remove_reader(self._output)
        os.close(self._output)
        self._output = -1

    async def _start(self, host: Host) -> Debuggee:
        def emit(event: Event) -> None:
            self._read_output()
            host.emit(event)
            if isinstance(event, Exited):
                self._settle(event)
            elif isinstance(event, Crashed):
                self._settle(DeaError("backend_crashed", event.message, "session_restart runs it again"))

        try:
            self._debuggee = await self._start_debugger(self._target, replace(host, emit=emit), self._stub)
        except DeaError as error:
            self._read_output()
            cause = " ".join(self._said.split())[-200:] or error.message.partition(": ")[2] or error.message
            hint = "It needs gdbserver there, and must pass stdin on, as docker exec does with -i"
            self._settle(DeaError("launch_failed", f"Cannot start {self._stub.argv[0]} there: {cause}", hint))
            raise DeaError.exited() from None
        return self._debuggee

    def _settle(self, outcome: Exited | DeaError) -> None:
        if not self._outcome.done():
            self._outcome.set_result(outcome)

    def _read_output(self) -> None:
        """gdbserver gives the program its own stderr for both streams."""
        with contextlib.suppress(OSError):
            text = self._decoder.decode(os.read(self._output, 1 << 20))
            self._said = (self._said + text)[-1000:]
            self._host.emit(Printed("stdout", _CHATTER.sub("", text)))


def _open_pipe(path: Path) -> int:
    if sys.platform == "win32":
        raise NotImplementedError
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def _stub_for(target: Target, output: Path) -> FarStub:
    command = target.command or ""
    programs = list(programs_in(command))
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with contextlib.suppress(ValueError):
        if len(programs) == 1 and not any(set(it) <= set("<>|&;()") for it in words if it):
            assignments, argv = shlex.split(command[: programs[0].start]), shlex.split(command[programs[0].start :])
            if all(re.match(r"\w+=", it) for it in assignments) and target.stdin is None:
                env = {name: target.env.get(name) for name in target.env_given} | dict(
                    it.split("=", 1) for it in assignments
                )
                return FarStub(target.via, argv, env, output)
    hint = "Give only its path and arguments, with no stdin, pipe or redirection"
    raise DeaError("unsupported", "Through via, gdb runs a single program", hint)
