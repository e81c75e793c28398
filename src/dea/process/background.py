"""Reaches a server that outlives the command that started it, on a socket in a folder that only its user can open.

Each command from a shell imports this, so what only a first command needs is imported when it is used.
"""

import _socket
import os
import stat
import sys

assert sys.platform != "win32"

BACKLOG = 128


def address(name: str) -> str:
    """Returns the socket's path, whose folder exists. /tmp comes first, since a user may set TMPDIR for one command."""
    problem = None
    for home in filter(None, ("/tmp", os.environ.get("TMPDIR"))):
        folder = os.path.join(os.path.abspath(home), f"dea-{os.geteuid()}")
        try:
            _require_private(folder)
        except OSError as error:
            problem = problem or error
        else:
            return os.path.join(folder, name)
    assert problem
    raise problem


def connect(path: str) -> _socket.socket | None:
    """Returns None if nobody listens there."""
    line = _socket.socket(_socket.AF_UNIX)
    try:
        line.connect(path)
    except OSError as error:
        line.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    return line


def start(path: str, argv: list[str]) -> tuple[_socket.socket, bool]:
    """Connects to a new server, unless another command has just started one. Also tells whether one had died there.

    The socket listens before the server exists, which gets it as its stdin. So nobody has to poll for it, and a
    server that fails to start hangs up on those who wait.
    """
    import contextlib
    import subprocess

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(os.close, _lock(path))
        if line := connect(path):
            return line, False
        if died := os.path.lexists(path):
            os.unlink(path)
        listening = cleanup.enter_context(contextlib.closing(_socket.socket(_socket.AF_UNIX)))
        listening.bind(path)
        try:
            listening.listen(BACKLOG)
            line, nowhere = connect(path), subprocess.DEVNULL
            assert line
            server = subprocess.Popen(
                argv, stdin=listening.fileno(), stdout=nowhere, stderr=nowhere, start_new_session=True
            )
        except OSError:
            os.unlink(path)
            raise
        server.returncode = 0  # nobody is to wait for it
        return line, died


def remove_if_stale(path: str) -> None:
    lock = _lock(path)
    try:
        if line := connect(path):
            line.close()
        elif os.path.lexists(path):
            os.unlink(path)
    finally:
        os.close(lock)


def _lock(path: str) -> int:
    """Keeps other commands from making or removing a socket in its folder, until the descriptor is closed."""
    import fcntl

    fcntl.flock(folder := os.open(os.path.dirname(path), os.O_RDONLY), fcntl.LOCK_EX)
    return folder


def _require_private(folder: str) -> None:
    if not os.path.lexists(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that only you can open")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} cannot be written")
