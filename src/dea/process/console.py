"""A program's own stdin, stdout and stderr: three pipes, or one terminal."""

import asyncio
import codecs
import os
from collections.abc import Callable
from typing import Literal

Stream = Literal["stdout", "stderr"]

CHUNK = 65536
ROWS, COLUMNS = 24, 120


class Outlet:
    """Reads a descriptor as text for as long as it is open, so that its writer never blocks."""

    def __init__(self, descriptor: int, receive: Callable[[str], None]) -> None:
        self._descriptor: int | None = descriptor
        self._receive = receive
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._loop = asyncio.get_running_loop()
        os.set_blocking(descriptor, False)
        self._loop.add_reader(descriptor, self._read)

    def drain(self) -> None:
        """Takes in what has been written so far. Bounded, since a child may be writing still."""
        for _ in range(32):
            if not self._read():
                return

    def close(self) -> None:
        self.drain()
        self._shut()

    def _read(self) -> bool:
        if self._descriptor is None:
            return False
        try:
            data = os.read(self._descriptor, CHUNK)
        except BlockingIOError:
            return False
        except OSError:  # how a terminal says that its other side has closed
            data = b""
        if data:
            self._receive(self._decoder.decode(data))
        else:
            self._shut()
        return bool(data)

    def _shut(self) -> None:
        if self._descriptor is not None:
            self._loop.remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None
            self._receive(self._decoder.decode(b"", final=True))


class Console:
    def __init__(self, receive: Callable[[Stream, str], None], *, terminal: bool) -> None:
        self._terminal = terminal
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self._at_line_start = True
        self.accepts_input = True
        self.ends: tuple[int, ...]
        """The program's side, as stdin, stdout and stderr."""
        self._input: int | None
        if terminal:
            near, far = _open_terminal()
            self.ends, self._input = (far, far, far), os.dup(near)
            self._outlets = [Outlet(near, lambda text: receive("stdout", text))]
        else:
            (stdin, self._input), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
            self.ends = (stdin, stdout, stderr)
            self._outlets = [
                Outlet(out, lambda text: receive("stdout", text)),
                Outlet(err, lambda text: receive("stderr", text)),
            ]
        os.set_blocking(self._input, False)

    def write(self, text: str) -> None:
        """Queues input. It goes out as fast as the program reads."""
        if text:
            self._unsent += text.encode(errors="replace")
            self._at_line_start = text.endswith("\n")
            self._send()

    def end_input(self) -> None:
        if self._terminal:  # the first Ctrl-D of two only sends an unfinished line
            self.write("\x04" if self._at_line_start else "\x04\x04")
        self.accepts_input = False
        self._send()

    def drain(self) -> None:
        for outlet in self._outlets:
            outlet.drain()

    def close(self) -> None:
        self._close_input()
        for outlet in self._outlets:
            outlet.close()
        for end in set(self.ends):
            os.close(end)
        self.ends = ()

    def _send(self) -> None:
        if self._input is None:
            return
        try:
            while self._unsent:
                del self._unsent[: os.write(self._input, self._unsent[:CHUNK])]
        except BlockingIOError:
            self._loop.add_writer(self._input, self._send)
            return
        except OSError:
            self.accepts_input = False
        self._loop.remove_writer(self._input)
        if not self.accepts_input:
            self._close_input()

    def _close_input(self) -> None:
        self.accepts_input = False
        if self._input is not None:
            self._loop.remove_writer(self._input)
            os.close(self._input)
            self._input = None


def _open_terminal() -> tuple[int, int]:
    import termios

    near, far = os.openpty()
    modes = termios.tcgetattr(far)
    modes[1] &= ~termios.ONLCR  # lines end as they do on a pipe, so that one pattern matches both
    termios.tcsetattr(far, termios.TCSANOW, modes)
    termios.tcsetwinsize(far, (ROWS, COLUMNS))
    return near, far
