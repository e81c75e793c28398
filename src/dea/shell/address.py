"""Says where the background server listens, and takes that address away when it ends."""

import contextlib
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from dea.api import Connection
from dea.process import listener

if sys.platform == "win32":
    from dea.process.windows import background

    class Address:
        """A named pipe, whose name is in the file that stdin names."""

        def __init__(self) -> None:
            self.path = Path(os.fsdecode(sys.stdin.buffer.read()))
            self._file = -1

        async def listen(self, accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> None:
            self._file = background.publish(str(self.path), await listener.listen(accept, cleanup))
            os.write(1, b"listening\n")

        def is_ours(self) -> bool:
            return True  # nobody can remove a file that is open

        def withdraw(self) -> None:
            background.withdraw(self._file)

else:

    class Address:
        """The socket that is the server's stdin."""

        def __init__(self) -> None:
            self._socket = socket.socket(fileno=os.dup(0))
            with open(os.devnull, "rb") as nothing:
                os.dup2(nothing.fileno(), 0)
            self.path = Path(self._socket.getsockname())
            self._inode = self.path.stat().st_ino

        async def listen(self, accept: Callable[[Connection], None], cleanup: contextlib.ExitStack) -> None:
            await listener.serve(self._socket, accept, cleanup)

        def is_ours(self) -> bool:
            """Else a cleaner has removed the socket, and this one is another server's."""
            return self.path.stat().st_ino == self._inode

        def withdraw(self) -> None:
            self.path.unlink()
