"""Starts the command, and passes its output and the connections of its Pythons on to the server."""

from __future__ import annotations

import codecs
import contextlib
import os
import select
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any, Callable, Literal

assert sys.platform != "win32"

from .....inside.channel import Channel
from .....messages import RefusalError
from ...messages import InterpreterInfo, SampleInfo
from .. import sampler
from . import listing
from .messages import ConnectedEvent, EndedEvent, FilePart, PrintedEvent, ReceivedEvent, RelayEvent, RelayOperations
from .mirror import Changes

CHUNK = 1 << 16
_SITE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "site")


class Relay(RelayOperations):
    def __init__(self, folder: str, channel: Channel[RelayEvent]) -> None:
        self._channel = channel
        self._site, self._recording = os.path.join(folder, "site"), os.path.join(folder, "recording")
        for it in (self._site, self._recording):
            os.mkdir(it)
        os.symlink(os.path.join(_SITE, "sitecustomize.py"), os.path.join(self._site, "sitecustomize.py"))
        self._changes = Changes(self._recording)
        self._connections: dict[int, tuple[int, _Writer]] = {}
        """By number: the process, and what writes to it."""
        self._outputs: dict[int, tuple[Literal["stdout", "stderr"], codecs.IncrementalDecoder]] = {}
        self._reading = threading.Lock()
        self._command: subprocess.Popen[bytes] | None = None
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(os.path.join(self._site, "socket"))
        listener.listen(1024)
        in_thread(self._accept, listener)

    def folders(self) -> tuple[str, str]:
        return self._site, self._recording

    def run(self, command: str, env: dict[str, str | None]) -> int:
        shell, pipe = shutil.which("bash") or shutil.which("sh"), subprocess.PIPE
        try:
            argv = [shell, "-c", command] if shell else shlex.split(command)
            started: Any = subprocess.Popen(
                argv,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=self._environment(env),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            hint = "There is no shell there, so give a program and its arguments alone"
            raise RefusalError("launch_failed", f"Cannot run the command: {error}", hint) from None
        self._command = started
        self._input = _Writer(partial(_write_all, started.stdin.fileno()), started.stdin.close)
        decoder = codecs.getincrementaldecoder("utf-8")
        self._outputs[started.stdout.fileno()] = "stdout", decoder("backslashreplace")
        self._outputs[started.stderr.fileno()] = "stderr", decoder("backslashreplace")
        in_thread(self._pass_output_on)
        in_thread(self._reap, started.pid)
        return int(started.pid)

    def feed(self, data: str | None) -> None:
        self._input.put(data)

    def write(self, connection: int, data: str | None) -> None:
        if found := self._connections.get(connection):
            found[1].put(data)

    def signal(self, connection: int, name: str) -> None:
        """A connection that is still open shows that no other process has taken the id."""
        if found := self._connections.get(connection):
            with contextlib.suppress(OSError):
                os.kill(found[0], getattr(signal, name))

    def digests(self, pid: int, folders: list[str]) -> dict[str, str]:
        start = os.path.realpath(it) if os.path.isdir(it := f"/proc/{pid}/cwd") else os.getcwd()
        named = (os.path.normpath(os.path.join(start, it)) for it in folders)
        spellings = [spelled for it in named for spelled in (it, os.path.realpath(it))]
        return {path: digest for path in listing.python_files(spellings) if (digest := listing.digest(path))}

    def sample(self, pid: int, minor: int, agent: int, seconds: float) -> list[SampleInfo] | None:
        return sampler.sample(pid, InterpreterInfo(minor, agent), seconds, threading.Event())

    def recorded(self) -> list[FilePart]:
        return self._changes.next_batch()

    def ping(self) -> None:
        pass

    def end_group(self) -> None:
        """Does what can be done on a system that lists no children."""
        if self._command and not os.path.isdir("/proc/self"):
            with contextlib.suppress(OSError):
                os.killpg(self._command.pid, signal.SIGKILL)

    def _environment(self, changes: dict[str, str | None]) -> dict[str, str]:
        env = {name: it for name, it in {"PYTHONUNBUFFERED": "1", **os.environ, **changes}.items() if it is not None}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (self._site, env.get("PYTHONPATH"))))
        if venv := next((it for it in (".venv", "venv", "env") if os.path.isfile(f"{it}/pyvenv.cfg")), None):
            path = os.pathsep.join((os.path.abspath(f"{venv}/bin"), env.get("PATH", os.defpath)))
            env.update(VIRTUAL_ENV=os.path.abspath(venv), PATH=path)
        return env

    def _pass_output_on(self) -> None:
        while outputs := list(self._outputs):
            select.select(outputs, [], [], 1)
            self._drain()

    def _drain(self) -> None:
        """Sends what has been printed so far, so that it comes ahead of the stop or the exit that follows it."""
        with self._reading:
            for _ in range(32):
                if not (ready := select.select(list(self._outputs), [], [], 0)[0]):
                    return
                for end in ready:
                    data, (stream, decoder) = os.read(end, CHUNK), self._outputs[end]
                    self._channel.send(PrintedEvent(stream, decoder.decode(data, final=not data)))
                    if not data:
                        del self._outputs[end]

    def _reap(self, command: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == command:
                    self._drain()
                    code, names = os.waitstatus_to_exitcode(status), {it.value: it.name for it in signal.Signals}
                    self._channel.send(
                        EndedEvent(None, names.get(-code, f"SIG{-code}")) if code < 0 else EndedEvent(code, None)
                    )

    def _accept(self, listener: socket.socket) -> None:
        for number in count(1):
            peer, _ = listener.accept()
            self._connections[number] = (
                (pid := _pid_of(peer)),
                _Writer(peer.sendall, partial(peer.shutdown, socket.SHUT_RDWR)),
            )
            self._channel.send(ConnectedEvent(number, pid))
            in_thread(self._receive, number, peer)

    def _receive(self, number: int, peer: socket.socket) -> None:
        with peer, contextlib.suppress(OSError):
            while data := peer.recv(CHUNK):
                self._drain()
                self._channel.send(ReceivedEvent(number, data.decode("latin-1")))
        self._connections.pop(number)[1].put(None)
        self._channel.send(ReceivedEvent(number, None))


class _Writer:
    """Writes in a thread of its own, since the reader may be stopped."""

    def __init__(self, write: Callable[[bytes], object], close: Callable[[], object]) -> None:
        self._waiting: SimpleQueue[str | None] = SimpleQueue()
        self.put = self._waiting.put
        in_thread(self._run, write, close)

    def _run(self, write: Callable[[bytes], object], close: Callable[[], object]) -> None:
        with contextlib.suppress(OSError):
            while (data := self._waiting.get()) is not None:
                write(data.encode("latin-1"))
            close()


def in_thread(work: Callable[..., object], *arguments: Any) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _write_all(end: int, data: bytes) -> None:
    while data:
        data = data[os.write(end, data) :]


def _pid_of(peer: socket.socket) -> int:
    if sys.platform == "linux":
        return int(struct.unpack_from("i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    sol_local, local_peerpid = 0, 2  # macOS's
    return peer.getsockopt(sol_local, local_peerpid)
