"""Runs one command, and ends it with all its descendants when the server lets go or dies.

`guardian.py CONTROL SPEC GRACE`: CONTROL is a socket to the server, and SPEC is as for `become.py`. The guardian
writes `pid N` or `error TEXT`, and later `exit STATUS`. Each byte that it reads is a signal for the
command. The socket's end, which the kernel delivers even if the server is killed, starts the cleanup: the
command has GRACE seconds to exit by itself.

Every child waits for its start, so it does without `typing`, `contextlib` and `signal`, which are slow to import.
"""

import os
import select
import sys
import time

assert sys.platform != "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import Any

    from .become import become, read_spec
    from .linux import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, prctl
else:
    import _signal as signal

    from become import become, read_spec
    from linux import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, prctl

ENDINGS = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT}


class Ignoring:
    """Does what `contextlib.suppress` does."""

    def __init__(self, *errors: type[Exception]) -> None:
        self._errors = errors

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return isinstance(error, self._errors)


def main(control: int, spec: "dict[str, Any]", grace: float) -> None:
    os.set_inheritable(control, False)
    # Orphans then become this process's children, whatever group or session they have moved to.
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *ENDINGS):
        signal.signal(number, lambda *_: None)
    child = Child(start(control, spec, needs_grace=grace > 0), control)
    try:
        watch(control, wakeups, child)
        deadline = time.monotonic() + grace
        child.signal(signal.SIGCONT if grace else 0)  # a debugger that was frozen can still detach
        while child.alive and time.monotonic() < deadline:
            time.sleep(0.01)
            child.reap()
    finally:
        end_all(child)


class Child:
    """The command's process."""

    def __init__(self, pid: int, control: int) -> None:
        self.pid = pid
        self.alive = True
        self._control = control

    def signal(self, number: int) -> None:
        if self.alive:  # until it is reaped here, its id is nobody else's
            with Ignoring(PermissionError):
                os.kill(self.pid, number)

    def reap(self) -> None:
        """Collects every child that has ended, adopted ones too."""
        with Ignoring(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self.pid:
                    self.end_group()
                    self.alive = False
                    report(self._control, b"exit %d" % os.waitstatus_to_exitcode(reaped[1]))

    def end_group(self) -> None:
        """Kills the command's group where there are no subreapers. Once the command is gone, its id may be reused."""
        if self.alive and sys.platform != "linux":
            with Ignoring(OSError):
                os.killpg(self.pid, signal.SIGKILL)


def start(control: int, spec: "dict[str, Any]", *, needs_grace: bool) -> int:
    failures, failure = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            if not needs_grace:  # in case this process and the server are both killed
                prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            become(spec)
        except (OSError, ValueError) as error:
            os.write(failure, str(getattr(error, "strerror", error)).encode())
        finally:
            os._exit(127)
    for descriptor in {failure, *spec["stdio"], *spec["inherited"]}:
        os.close(descriptor)
    cause = os.read(failures, 1024)  # a successful exec closes the pipe with nothing in it
    report(control, b"error " + cause if cause else b"pid %d" % child)
    return child


def watch(control: int, wakeups: int, child: Child) -> None:
    """Passes on signals and reaps children, until the server's socket closes or this process is told to end."""
    poll = select.poll()
    poll.register(control, select.POLLIN)
    poll.register(wakeups, select.POLLIN)
    while True:
        for descriptor, _ in poll.poll():
            try:
                numbers = os.read(descriptor, 256)
            except ConnectionError:
                return
            if not numbers or (descriptor == wakeups and ENDINGS.intersection(numbers)):
                return
            for number in numbers if descriptor == control else ():
                child.signal(number)
        child.reap()


def end_all(child: Child) -> None:
    """Kills children until none is left. Each death hands this process the next generation."""
    child.end_group()
    with Ignoring(ChildProcessError):
        while True:
            for pid in children() if sys.platform == "linux" else ():
                with Ignoring(PermissionError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
            child.reap()


def children() -> list[int]:
    """Looks through every process only if the kernel keeps no list. Nothing but this process removes from that."""
    with Ignoring(FileNotFoundError), open(f"/proc/self/task/{os.getpid()}/children", "rb") as listed:
        return list(map(int, listed.read().split()))
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with Ignoring(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def report(control: int, message: bytes) -> None:
    with Ignoring(OSError):
        os.write(control, message + b"\n")


if __name__ == "__main__":
    main(int(sys.argv[1]), read_spec(int(sys.argv[2])), float(sys.argv[3]))
    os._exit(0)  # the server is waiting
