"""The worker process: `worker PID SIGNATURE` runs the drivers for one program until its stdin closes."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

from dea.api import DeaError
from dea.ui.drivers.frames import frame, messages

LANES = {"Watcher": "screen", "Screen": "screen", "Hands": "screen", "Camera": "screen", "Accessibility": "tree"}
"""Each lane is a thread. A stopped program blocks the tree's, and its windows can still be captured."""
PARTING = 1


class Parts:
    """Makes each part on first use, in the thread that will use it."""

    def __init__(self, pid: int, signature: int) -> None:
        self._pid = pid
        self._signature = signature
        self._made: dict[str, Any] = {}
        self.cleanup = contextlib.ExitStack()

    def get(self, name: str) -> Any:
        if name not in self._made:
            try:
                self._made[name] = part = self._make(name)
            except ImportError as error:
                hint = 'Install the extra ui: in a clone of dea, pip install ".[ui]"'
                raise DeaError("unavailable", f"The UI tools need the module {error.name}", hint) from None
            if hasattr(part, "close"):
                self.cleanup.callback(part.close)
        return self._made[name]

    def _make(self, name: str) -> object:
        if sys.platform == "linux":
            from dea.ui.drivers.linux.watcher import RecordWatcher

            return RecordWatcher(self._signature)
        raise DeaError("unavailable", f"There is no UI driver for {sys.platform}", "They exist for Linux and Windows")


def run_lane(parts: Parts, requests: "queue.SimpleQueue[Any]", answer: Callable[[object], None]) -> None:
    with parts.cleanup:
        for number, name, args, kwargs in iter(requests.get, None):
            part, method = name.split(".")
            try:
                answer((number, None, getattr(parts.get(part), method)(*args, **kwargs)))
            except DeaError as error:
                answer((number, (error.code, error.message, error.hint), None))
            except Exception as error:  # noqa: BLE001 (drivers raise whatever their platform does)
                hint = "It may have taken effect: look with ui_inspect before you repeat it"
                answer((number, ("outcome_unknown", f"The UI driver failed: {error!r}", hint), None))


def main(pid: int, signature: int) -> None:
    line, sys.stdout = sys.stdout.buffer, sys.stderr  # the libraries print warnings
    writing = threading.Lock()

    def answer(message: object) -> None:
        with writing, contextlib.suppress(OSError):
            line.write(frame(message))
            line.flush()

    lanes: dict[str, queue.SimpleQueue[Any]] = {lane: queue.SimpleQueue() for lane in LANES.values()}
    threads = [threading.Thread(target=run_lane, args=(Parts(pid, signature), it, answer)) for it in lanes.values()]
    for thread in threads:
        thread.start()
    with contextlib.suppress(ConnectionError):
        for request in messages(sys.stdin.buffer):
            lanes[LANES[request[1].partition(".")[0]]].put(request)
    for requests in lanes.values():
        requests.put(None)
    for thread in threads:
        thread.join(PARTING)
    os._exit(0)  # a lane may be blocked for good


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
