"""A Job Object: Windows ends every process in it when its last handle closes."""

import ctypes
import sys
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

KILL_ON_JOB_CLOSE = 0x2000
BASIC_ACCOUNTING, EXTENDED_LIMITS = 1, 9

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("total", wintypes.DWORD),
        ("active", wintypes.DWORD),
        ("terminated", wintypes.DWORD),
    )


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


class Job:
    def __init__(self) -> None:
        self.handle: int = _checked(_kernel.CreateJobObjectW(None, None))
        limits = _Limits(_BasicLimits(flags=KILL_ON_JOB_CLOSE))  # and no process may break away
        self._call("SetInformationJobObject", EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))

    def add(self, process: int) -> None:
        """Takes the handle of a process. Whatever that starts from now on begins inside the job."""
        self._call("AssignProcessToJobObject", wintypes.HANDLE(process))

    def terminate(self) -> None:
        self._call("TerminateJobObject", 1)

    def population(self) -> int:
        counts = _Accounting()
        self._call("QueryInformationJobObject", BASIC_ACCOUNTING, ctypes.byref(counts), ctypes.sizeof(counts), None)
        return int(counts.active)

    def close(self) -> None:
        self._call("CloseHandle")

    def _call(self, function: str, *arguments: object) -> None:
        _checked(getattr(_kernel, function)(wintypes.HANDLE(self.handle), *arguments))


def _checked(result: Any) -> Any:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
