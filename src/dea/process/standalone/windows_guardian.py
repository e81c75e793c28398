"""Runs one command, inside the kill-on-close job that this process is in and has a handle of.

`windows_guardian.py GRACE`: stdin and stdout are the line to the server, and carry what `guardian.py`'s does,
after the order. When the line ends, the command has GRACE seconds to exit by itself. Then this process
exits, and if the server has died, that closes the job.
"""

import contextlib
import ctypes
import marshal
import os
import signal
import sys
from _thread import start_new_thread
from typing import Any

assert sys.platform == "win32"

import _winapi
from subprocess import STARTUPINFO, list2cmdline

CREATE_SUSPENDED = 4
RELEASE = 0

kernel = ctypes.WinDLL("kernel32")


def main(grace: float) -> None:
    order = marshal.load(sys.stdin.buffer)
    kernel.SetConsoleCtrlHandler(None, False)  # a client that ignores Ctrl-C has handed that down
    try:
        process, thread, pid, _ = start(order)
    except (OSError, ValueError) as error:
        tell(f"error {getattr(error, 'strerror', error)}")
        return
    for handle in {*order["stdio"], *order["inherited"]}:
        _winapi.CloseHandle(handle)
    tell(f"pid {pid}")
    start_new_thread(report_exit, (process,))
    while numbers := sys.stdin.buffer.read(1):
        obey(numbers[0], pid, thread)
    _winapi.WaitForSingleObject(process, int(grace * 1000))


def start(order: dict[str, Any]) -> tuple[int, int, int, int]:
    stdin, stdout, stderr = order["stdio"]
    handles = list({*order["stdio"], *order["inherited"]})
    info = STARTUPINFO(
        dwFlags=_winapi.STARTF_USESTDHANDLES,
        hStdInput=stdin,
        hStdOutput=stdout,
        hStdError=stderr,
        lpAttributeList={"handle_list": handles},  # not the job's, which would then stay open
    )
    flags = _winapi.CREATE_NO_WINDOW | (CREATE_SUSPENDED if order.get("held") else 0)
    line = list2cmdline(order["argv"])
    return _winapi.CreateProcess(None, line, None, None, True, flags, order["env"], order["cwd"], info)


def obey(number: int, pid: int, thread: int) -> None:
    """The id is nobody else's while this process holds a handle of the command."""
    if number == RELEASE:
        kernel.ResumeThread(ctypes.c_void_p(thread))
    elif number == signal.SIGINT and kernel.AttachConsole(pid):  # a hidden one, which is the command's alone
        kernel.SetConsoleCtrlHandler(None, True)
        kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
        kernel.FreeConsole()


def report_exit(process: int) -> None:
    _winapi.WaitForSingleObject(process, _winapi.INFINITE)
    tell(f"exit {_winapi.GetExitCodeProcess(process)}")


def tell(message: str) -> None:
    with contextlib.suppress(OSError):
        os.write(1, message.encode(errors="replace") + b"\n")


if __name__ == "__main__":
    try:
        main(float(sys.argv[1]))
    finally:
        os._exit(0)
