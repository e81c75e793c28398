"""The server's side of `standalone/guardian.py`."""

import asyncio
import contextlib
import marshal
import os
import signal
import subprocess
import sys
import tempfile

from dea.process.orders import Channel, Order, script

assert sys.platform != "win32"


class Guardian:
    def __init__(self, line: Channel, order: Order, grace: float) -> None:
        self._line = line
        with open(write_order(order), "rb") as file:
            self._process = subprocess.Popen(
                [*script("guardian.py"), str(line.far[0]), str(file.fileno()), str(grace)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds={line.far[0], file.fileno(), *order["stdio"], *order["inherited"]},
                start_new_session=True,  # a client that kills the server's whole group must spare it
            )

    async def end(self, hung_up: asyncio.Event) -> bool:
        """False if the guardian was killed, and so could not say that nothing is left."""
        if not hung_up.is_set():
            self._line.writer.write(bytes([signal.SIGKILL]))  # grace is for when the server cannot see it off
            with contextlib.suppress(OSError):
                self._line.writer.write_eof()
        await hung_up.wait()
        return self._process.wait() == 0  # only its exit closes the line


def write_order(order: Order) -> int:
    """A nameless file, which no other user can read."""
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(marshal.dumps(order))
        return os.dup(file.fileno())
