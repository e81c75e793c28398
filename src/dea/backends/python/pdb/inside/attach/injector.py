"""Asks a running Python to run a script. It is run by that program's own executable, as `sys.remote_exec` demands.

A line on its input says that the script has begun. If the input ends first, it takes the request back.
"""

import contextlib
import ctypes
import errno
import os
import platform
import select
import sys
from typing import Any

PATIENCE = 0.2
"""Seconds after which a program that has not run the script is taken to be blocked."""
_PEEKUSER, _POKEUSER, _DETACH, _SEIZE, _INTERRUPT = 3, 6, 17, 0x4206, 0x4207
_ALL_CHILDREN = 0x40000000
_RAX, _ORIGINAL_RAX, _FUTEX = 80, 120, 202
_RESTARTING = (-512, -514, -516)
"""What Linux leaves in `rax` for a system call that it will start again, unless a signal is handled first."""


def interrupt_system_call(pid: int) -> None:
    """Ends the main thread's sleep or read with EINTR, as a handled signal would. Python then runs the script.

    No signal will do: the program may handle none, and its shell would see a SIGSTOP. Python repeats the call.
    """
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    if ptrace(_SEIZE, pid, 0, 0):
        return
    ptrace(_INTERRUPT, pid, 0, 0)  # which is enough for `epoll_wait`
    status = os.waitpid(pid, _ALL_CHILDREN)[1]
    is_signal = not status >> 16
    if platform.machine() == "x86_64" and not is_signal:
        call, result = (ptrace(_PEEKUSER, pid, it, 0) for it in (_ORIGINAL_RAX, _RAX))
        if call not in (-1, _FUTEX) and result in _RESTARTING:  # a lock would only wait again
            ptrace(_POKEUSER, pid, _RAX, -errno.EINTR)
    ptrace(_DETACH, pid, 0, status >> 8 if is_signal else 0)


def main(pid: int, script: str) -> None:
    remote_exec: Any = getattr(sys, "remote_exec", None)
    if not remote_exec:
        sys.exit("old {}.{}".format(*sys.version_info))
    try:
        remote_exec(pid, script)
    except (OSError, RuntimeError) as error:
        sys.exit(f"{type(error).__name__}: {error}")
    if sys.platform == "linux" and not select.select([sys.stdin], [], [], PATIENCE)[0]:
        interrupt_system_call(pid)
    if not sys.stdin.readline():
        with contextlib.suppress(OSError, RuntimeError):
            remote_exec(pid, os.devnull)  # else it would complain, whenever it wakes, that the script is gone


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
