"""Turns this process into a command: `become.py FD`, where the file FD holds the marshalled spec."""

import fcntl
import marshal
import os
import sys
import termios

assert sys.platform != "win32"

TYPE_CHECKING = False  # as in guardian.py, for a quick start
if TYPE_CHECKING:
    import signal
    from typing import Any, NoReturn
else:
    import _signal as signal


def read_spec(descriptor: int) -> "dict[str, Any]":
    spec: dict[str, Any] = marshal.loads(os.pread(descriptor, os.fstat(descriptor).st_size, 0))
    os.close(descriptor)
    return spec


def become(spec: "dict[str, Any]") -> "NoReturn":
    if os.getpgrp() == os.getpid():
        os.setpgid(0, os.getpgid(os.getppid()))  # a group's leader cannot start a session
    os.setsid()
    for standard, descriptor in enumerate(spec["stdio"]):
        os.dup2(descriptor, standard)
    for descriptor in set(spec["stdio"]):
        os.close(descriptor)
    if os.isatty(0):
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    if spec["cwd"]:
        os.chdir(spec["cwd"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(spec["argv"][0], spec["argv"], spec["env"])


if __name__ == "__main__":
    try:
        become(read_spec(int(sys.argv[1])))
    except OSError as error:
        sys.exit(f"cannot run the program: {error.strerror}")
