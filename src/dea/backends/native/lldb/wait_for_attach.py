"""Waits for LLDB to attach, and then turns into the program.

LLDB closes every descriptor in what it starts, so it cannot put a program on the session's console. dea's own
Python runs this script there. It says `ready` on its channel, and reads its command from there.

macOS lets no debugger into a protected or hardened Python. With the argument `suspended`, the script turns into the
program first, and the kernel holds that before its first instruction. LLDB starts a program in a terminal in that way.
"""

import ctypes
import json
import os
import signal
import sys

assert sys.platform != "win32"

PR_SET_PTRACER, PR_SET_PTRACER_ANY = 0x59616D61, -1
ADDR_NO_RANDOMIZE = 0x40000
POSIX_SPAWN_SETEXEC, POSIX_SPAWN_START_SUSPENDED, POSIX_SPAWN_DISABLE_ASLR = 0x40, 0x80, 0x100


def main() -> None:
    if sys.platform == "linux":  # either may be forbidden, and the program runs all the same
        libc = ctypes.CDLL(None)
        libc.prctl(PR_SET_PTRACER, ctypes.c_long(PR_SET_PTRACER_ANY), 0, 0, 0)  # LLDB is not its ancestor
        libc.personality(libc.personality(0xFFFFFFFF) | ADDR_NO_RANDOMIZE)  # addresses hold from run to run
    with open(int(os.environ["DEA_CHANNEL"]), "r+b", buffering=0) as channel:
        channel.write(b"ready\n")
        argv, env = json.loads(channel.readline())
    if sys.platform == "linux":
        libc.prctl(PR_SET_PTRACER, 0, 0, 0, 0)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    try:
        (_exec_suspended if "suspended" in sys.argv[1:] else os.execve)(argv[0], argv, env)
    except OSError as error:
        sys.exit(f"cannot run the program: {error.strerror}")


def _exec_suspended(path: str, argv: "list[str]", env: "dict[str, str]") -> None:
    """Calls macOS's `posix_spawn`, whose own flags `os.posix_spawn` does not offer."""

    def strings(texts: "list[str]") -> object:
        return (ctypes.c_char_p * (len(texts) + 1))(*map(os.fsencode, texts))

    libc, attributes = ctypes.CDLL(None), ctypes.byref(ctypes.c_void_p())
    flags = ctypes.c_short(POSIX_SPAWN_SETEXEC | POSIX_SPAWN_START_SUSPENDED | POSIX_SPAWN_DISABLE_ASLR)
    variables = [f"{name}={value}" for name, value in env.items()]
    error = (
        libc.posix_spawnattr_init(attributes)
        or libc.posix_spawnattr_setflags(attributes, flags)
        or libc.posix_spawn(None, os.fsencode(path), None, attributes, strings(argv), strings(variables))
    )
    raise OSError(error, os.strerror(error))


if __name__ == "__main__":
    main()
