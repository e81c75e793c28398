"""Turns this process into a command: `become.py FD`, where the file FD holds the marshalled order."""

import fcntl
import marshal
import os
import signal
import sys
import termios
from typing import Any, NoReturn

assert sys.platform != "win32"


def read_order(descriptor: int) -> dict[str, Any]:
    order: dict[str, Any] = marshal.loads(os.pread(descriptor, os.fstat(descriptor).st_size, 0))
    os.close(descriptor)
    return order


def become(order: dict[str, Any]) -> NoReturn:
    if os.getpgrp() == os.getpid():
        os.setpgid(0, os.getpgid(os.getppid()))  # a group's leader cannot start a session
    os.setsid()
    for standard, descriptor in enumerate(order["stdio"]):
        os.dup2(descriptor, standard)
    for descriptor in set(order["stdio"]):
        os.close(descriptor)
    if os.isatty(0):
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    if order["cwd"]:
        os.chdir(order["cwd"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(order["argv"][0], order["argv"], order["env"])


if __name__ == "__main__":
    try:
        become(read_order(int(sys.argv[1])))
    except OSError as error:
        sys.exit(f"cannot run the program: {error.strerror}")
