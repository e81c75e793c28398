"""Reaches a server that outlives the command that started it, on a named pipe. It has the names of `..background`.

Anyone may take a pipe's name once that is free. So the name is random, and lies in a file of the user's profile, which
its server keeps locked: a pipe counts only while that lock is held.
"""

import os
import sys
import time

assert sys.platform == "win32"

import _winapi
import msvcrt

LOCK_DEADLINE = 60
_LOCKED_BYTE = 1 << 20
"""It lies beyond the text, since Windows lets nobody read what another has locked."""
_ANONYMOUS = 0x100000
"""SECURITY_SQOS_PRESENT alone, with which a pipe's server cannot act as its client."""
_BUSY_WAIT = 1000


class Line:
    """The client's end of a pipe, with the methods of a socket that the client uses."""

    def __init__(self, handle: int) -> None:
        self._handle, self._patience = handle, _winapi.INFINITE
        self._reading: _winapi.Overlapped | None = None
        """It outlasts a Ctrl-C, so that no byte is lost."""

    def settimeout(self, seconds: float | None) -> None:
        self._patience = _winapi.INFINITE if seconds is None else int(1000 * seconds)

    def sendall(self, data: bytes) -> None:
        try:
            self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0])
        except TimeoutError:
            raise
        except OSError:
            raise BrokenPipeError from None

    def recv(self, size: int) -> bytes:
        try:
            self._reading = reading = self._reading or _winapi.ReadFile(self._handle, size, overlapped=True)[0]
            self._finish(reading)
        except TimeoutError:
            raise
        except OSError:
            return b""
        self._reading = None
        return reading.getbuffer() or b""

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)

    def _finish(self, operation: _winapi.Overlapped) -> None:
        if _winapi.WaitForMultipleObjects([operation.event], False, self._patience) == _winapi.WAIT_TIMEOUT:
            raise TimeoutError
        operation.GetOverlappedResult(True)


def address(name: str) -> str:
    """Returns the path of the file that names the pipe. Its folder exists."""
    folder = os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "dea", "servers")
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, name)


def publish(path: str, pipe: str) -> int:
    """Names a server's pipe to its clients. The descriptor that is returned holds the lock."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.write(file, pipe.encode())
    if not _locks(file, LOCK_DEADLINE):
        raise TimeoutError
    return file


def withdraw(file: int) -> None:
    """Empties the file, which says that its server has ended by itself. Windows removes none that a client reads."""
    os.ftruncate(file, 0)
    os.close(file)


def connect(path: str) -> Line | None:
    """Returns None if nobody listens there."""
    if not os.path.exists(path):
        return None
    with open(path, "rb", buffering=0) as file:
        pipe = file.read(256).decode()
        line = _open(pipe) if pipe and not _locks(file.fileno(), 0) else None
        if line and _locks(file.fileno(), 0):  # its server has died meanwhile
            line.close()
            return None
    return line


def start(path: str, argv: list[str]) -> tuple[Line, bool]:
    """Connects to a new server, unless another command has just started one. Also tells whether one had died there.

    The server reads the path from its stdin, and prints a line once it listens.
    """
    with open(f"{path}.lock", "wb") as turn:
        if not _locks(turn.fileno(), LOCK_DEADLINE):
            raise TimeoutError
        if line := connect(path):
            return line, False
        died = os.path.exists(path) and bool(os.path.getsize(path))
        if not (_spawn(argv, path) and (line := connect(path))):
            raise OSError("its server ends as soon as it starts")
        return line, died


def remove_if_stale(path: str) -> None:
    """Does nothing: the next server overwrites the file."""


def _spawn(argv: list[str], path: str) -> bool:
    import subprocess

    def popen(flags: int) -> "subprocess.Popen[bytes]":
        flags |= subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        pipe = subprocess.PIPE
        return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, creationflags=flags)

    try:  # a terminal or an agent may keep each command in a job, which ends with it
        server = popen(subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:
        server = popen(0)
    server.returncode = 0  # nobody is to wait for it
    assert server.stdin
    assert server.stdout
    with server.stdout:
        with server.stdin:
            server.stdin.write(os.fsencode(path))
        return bool(server.stdout.readline())


def _open(pipe: str) -> Line | None:
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUS
    deadline = time.monotonic() + LOCK_DEADLINE
    while time.monotonic() < deadline:
        try:
            _winapi.WaitNamedPipe(pipe, _BUSY_WAIT)
            return Line(_winapi.CreateFile(pipe, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL))
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.winerror not in (_winapi.ERROR_PIPE_BUSY, _winapi.ERROR_SEM_TIMEOUT):
                raise
    raise TimeoutError


def _locks(file: int, seconds: float) -> bool:
    """Takes a file's lock until that is closed. Returns False if another process holds it for so long."""
    os.lseek(file, _LOCKED_BYTE, os.SEEK_SET)
    deadline = time.monotonic() + seconds
    while True:
        try:
            msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
        except OSError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        else:
            return True
