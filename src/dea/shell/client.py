"""Sends a command's words to the project's server, and prints what comes back.

Its imports are most of a command's time, so it knows no tool: the server reads the words, and lays out the reply.
"""

import marshal
import os
import stat
import sys

from dea import __version__
from dea.shell import messages
from dea.source import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    if sys.platform == "win32":
        from dea.process.windows.background import Line
    else:
        from _socket import socket as Line  # noqa: N812

ATTEMPTS = 3
"""A server that is just ending hangs up, and so may one that another command has just started and has no use for."""
START_DEADLINE = 60
WRITER_DEADLINE = 1000
"""Milliseconds for which a pipe that holds input is given to end."""
INTERRUPTED = 130


def call(words: list[str]) -> int:
    """Returns the exit status."""
    try:
        request = _request(words)
    except (ValueError, OSError) as error:
        return _fail("bad_argument", f"The project cannot be found: {error}", "Check this folder, and DEA_PROJECT")
    try:
        try:
            return _in_background(request)
        except _UnreachableError as error:
            from dea.shell.foreground import answer

            return answer(request, str(error), show, read_input)
    except KeyboardInterrupt:
        return INTERRUPTED


def installation() -> str:
    """Spells what a server has fixed at its start, and so must be replaced for."""
    settings = sorted(f"{name}={it}" for name, it in os.environ.items() if name.startswith("DEA_"))
    return " ".join([__version__, os.path.dirname(__file__), *settings])


def show(text: str) -> None:
    if not sys.stdout:  # it was closed
        return
    try:
        sys.stdout.buffer.write(text.encode() + b"\n")
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as after `| head`. Python would try again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def read_input(wait: bool) -> str | bool:
    """Returns the text of stdin, or else whether some was left unread.

    Unless told to wait, it reads only what has an end, and takes nothing that another may need: an agent's shell often
    has a pipe there that nobody closes, or the rest of its own script.
    """
    if not sys.stdin:
        return False
    status = os.fstat(0)
    if not wait and stat.S_ISREG(status.st_mode):
        place, data = os.lseek(0, 0, os.SEEK_CUR), sys.stdin.buffer.read()
        os.lseek(0, place, os.SEEK_SET)
        return data.decode(errors="surrogateescape")
    if not wait:
        if sys.platform == "win32" or not stat.S_ISFIFO(status.st_mode):
            return False
        import select

        pipe = select.poll()
        pipe.register(0, select.POLLIN)
        if not any(events & select.POLLIN for _, events in pipe.poll(0)):
            return False
        pipe.modify(0, select.POLLHUP)
        if _parent_may_read(status) or not pipe.poll(WRITER_DEADLINE):
            return True
    return sys.stdin.buffer.read().decode(errors="surrogateescape")


def _parent_may_read(pipe: os.stat_result) -> bool:
    try:
        return os.path.samestat(pipe, os.stat(f"/proc/{os.getppid()}/fd/0"))
    except OSError:
        return True


class _UnreachableError(Exception):
    """No server can be had. Nothing has been done yet."""


def _request(words: list[str]) -> "dict[str, Any]":
    folder, configured, on_terminal = os.getcwd(), os.environ.get("DEA_PROJECT"), os.isatty(1)
    return {
        "words": list(words),
        "folder": folder,
        "root": roots.named(configured) if configured else roots.nearest(folder),
        "env": dict(os.environ),
        "on_terminal": on_terminal,
        "installation": installation(),
    }


def _in_background(request: "dict[str, Any]") -> int:
    from hashlib import blake2s

    if sys.platform == "win32":
        from dea.process.windows import background
    else:
        from dea.process import background

    root, died = request["root"], False
    try:
        path = background.address(blake2s(os.fsencode(root), digest_size=12).hexdigest())
        for attempt in range(ATTEMPTS):
            if not (line := background.connect(path)):
                line, stale = background.start(path, [sys.executable, "-P", "-m", "dea.shell", root])
                died = died or (stale and not attempt)
            if _offer(line, request | {"died": died}):
                break
        else:
            background.remove_if_stale(path)
            raise _UnreachableError("its server ends as soon as it starts")
    except TimeoutError:
        return _fail("timeout", "The project's server does not answer", f"End the process: -m dea.shell {root}")
    except OSError as error:
        raise _UnreachableError(error.strerror or str(error)) from None
    return _follow(line)


def _offer(line: "Line", request: "dict[str, Any]") -> bool:
    """Tells whether the server has taken the call."""
    line.settimeout(START_DEADLINE)
    _send(line, messages.CALL, request)
    if _receive(line)[0] == messages.BEGUN:
        line.settimeout(None)
        return True
    line.close()
    return False


def _follow(line: "Line") -> int:
    interrupted = False
    while True:
        try:
            kind, value = _receive(line)
            if kind == messages.EXIT:
                return int(value)
            if kind == messages.PRINT:
                show(value)
            elif kind == messages.INPUT:
                _send(line, messages.INPUT, read_input(value))
            elif kind is None:
                return _fail("backend_crashed", "dea's server has died, and its sessions with it", "Repeat dea run")
        except KeyboardInterrupt:
            if interrupted:
                raise
            interrupted = True
            _send(line, messages.CANCEL)


def _send(line: "Line", kind: str, value: object = None) -> None:
    try:  # noqa: SIM105
        line.sendall(messages.pack(kind, value))
    except ConnectionError:
        pass  # the next message to be received tells of it


def _receive(line: "Line") -> "tuple[str | None, Any]":
    """The kind is None once the server has hung up."""
    try:
        kind, value = marshal.loads(_exactly(line, int.from_bytes(_exactly(line, messages.HEADER))))
    except ConnectionError:
        return None, None
    return kind, value


def _exactly(line: "Line", size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (part := line.recv(size - len(data))):
            raise ConnectionResetError
        data += part
    return data


def _fail(code: str, message: str, hint: str) -> int:
    import json

    show(json.dumps({"error": code, "message": message[:200], "hint": hint[:200]}, separators=(",", ":")))
    return 1
