"""Keeps dea's work in a stop from setting off the garbage collector, and with it the program's finalizers.

Python collects in whichever thread takes the count of new objects over a threshold. So that is 0, which means never,
during a stop. If dea has then added much to the count, the threshold is as much higher until the next collection.
"""

from __future__ import annotations

import gc
from contextlib import suppress


class Collector:
    def __init__(self) -> None:
        self._own = self._raised = 0
        """The program's threshold, and the one that stands in for it."""
        self._room: int | None = None
        """During a stop: how many new objects the program was short of a collection."""

    def hold(self) -> None:
        if threshold := gc.get_threshold()[0]:
            self._own = self._own if threshold == self._raised else threshold
            self._room = max(0, threshold - gc.get_count()[0])
            gc.set_threshold(0)

    def release(self) -> None:
        room, self._room = self._room, None
        if room is None or gc.get_threshold()[0]:  # an evaluation may have set its own
            return
        count = gc.get_count()[0]
        if self._own - count >= max(room, self._own // 2) // 2:
            self._raised = 0
        else:
            self._raised = count + max(room, self._own // 4)  # dea's thread has yet to send its reply
            if self._on_collection not in gc.callbacks:
                gc.callbacks.append(self._on_collection)
        gc.set_threshold(self._raised or self._own)

    def restore(self) -> None:
        """Puts the program's threshold back. The next new object may then set off a collection."""
        if self._room is None:
            with suppress(ValueError):  # a collection that starts just here removes it first
                if gc.callbacks[-1:] == [self._on_collection]:  # else Python, if it is calling them, would skip one
                    gc.callbacks.remove(self._on_collection)
            raised, self._raised = self._raised, 0
            if raised and gc.get_threshold()[0] == raised:
                gc.set_threshold(self._own)

    def _on_collection(self, phase: str, _: object) -> None:
        if phase == "stop":
            self.restore()


collector = Collector()
