"""Runs one command, and ends it with all its descendants when the server lets go or dies.

`guardian.py LINE ORDER GRACE`: LINE is a socket to the server, and ORDER is as for `become.py`. The guardian
writes `pid N` or `error TEXT`, and later `exit STATUS`. Each byte that it reads is a signal for the
command. The line's end, which the kernel delivers even if the server is killed, starts the cleanup: the
command has GRACE seconds to exit by itself.
"""

import contextlib
import os
import select
import signal
import sys
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .become import become, read_order
else:
    from become import become, read_order

PR_SET_CHILD_SUBREAPER = 36


def main(line: int, order: dict[str, Any], grace: float) -> None:
    os.set_inheritable(line, False)
    if sys.platform == "linux":
        import ctypes

        # Orphans then become this process's children, whatever group or session they have moved to.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    child = start(line, order)
    try:
        deadline = watch(line, wakeups, child) and time.monotonic() + grace
        while time.monotonic() < deadline and not os.waitpid(child, os.WNOHANG)[0]:
            time.sleep(0.01)
    finally:
        end_all(child)


def start(line: int, order: dict[str, Any]) -> int:
    failures, failure = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            become(order)
        except (OSError, ValueError) as error:
            os.write(failure, str(getattr(error, "strerror", error)).encode())
        finally:
            os._exit(127)
    for descriptor in {failure, *order["stdio"], *order["inherited"]}:
        os.close(descriptor)
    cause = os.read(failures, 1024)  # a successful exec closes the pipe with nothing in it
    tell(line, b"error " + cause if cause else b"pid %d" % child)
    return child


def watch(line: int, wakeups: int, child: int) -> bool:
    """Serves the line until it ends. Says whether the command has outlived it."""
    alive = True
    poll = select.poll()
    poll.register(line, select.POLLIN)
    poll.register(wakeups, select.POLLIN)
    while True:
        for descriptor, _ in poll.poll():
            try:
                numbers = os.read(descriptor, 256)
            except ConnectionError:
                return alive
            if not numbers or (descriptor == wakeups and signal.SIGTERM in numbers):
                return alive
            if descriptor == line and alive:  # until it is reaped here, its id is nobody else's
                for number in numbers:
                    os.kill(child, number)
        with contextlib.suppress(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == child:
                    alive = False
                    tell(line, b"exit %d" % os.waitstatus_to_exitcode(reaped[1]))


def end_all(child: int) -> None:
    """Kills children until none is left. Each death hands this process the next generation."""
    if sys.platform != "linux":
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        return
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in children():
                with contextlib.suppress(PermissionError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def tell(line: int, message: bytes) -> None:
    with contextlib.suppress(OSError):
        os.write(line, message + b"\n")


if __name__ == "__main__":
    main(int(sys.argv[1]), read_order(int(sys.argv[2])), float(sys.argv[3]))
