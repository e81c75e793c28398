"""Chooses a few passes to stand for very many: the first and the last, and those in which something rare happened."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dea.portable.recording import FIRST_SITE, FLOAT, INTEGER
from dea.recording.files.events import Events

MANY = 300
"""Up to so many passes are all followed."""
RARE_KEYS = 60
MAX_TALLIED = 8_000_000
"""How many events are looked through for rare ones, in one question."""


class Sampler:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._tallied = 0
        self.ranges: list[tuple[int, int, NDArray[np.intp]]] = []
        """Where passes were left out, each with how many events of each key it has."""

    def sample(self, positions: Sequence[int], start: int | None = None) -> Sequence[int]:
        """`start` is where the work for the first pass began."""
        if len(positions) <= MANY:
            return positions
        passes, events = np.asarray(positions), self._events
        chosen = [
            np.arange(3),
            np.linspace(0, len(passes) - 1, 12).astype(np.intp),
            np.arange(len(passes) - 5, len(passes)),
        ]
        start, stop = int(passes[0] if start is None else start), int(passes[-1]) + 1
        if self._tallied + stop - start <= MAX_TALLIED or not self.ranges:
            self._tallied += stop - start
            counts = events.tally(start, stop)
            self.ranges.append((start, stop, counts))
            counts = np.where(np.arange(len(counts)) >= FIRST_SITE * 2, counts, 0)
            rare = np.flatnonzero((counts > 0) & (counts <= len(passes) // 20))
            rare = rare[np.argsort(counts[rare], kind="stable")[:RARE_KEYS]]
            table = np.zeros(events.site_count, np.bool_)
            table[rare // 2] = True
            found = events.where(table, start, stop)
            found = found[np.isin(events.keys(found), rare)]
            # The first and the last of each key. Such an event belongs to the pass before it or to the one after.
            for some in (found, found[::-1]):
                following = passes.searchsorted(some[np.unique(events.keys(some), return_index=True)[1]])
                chosen += [following, following - 1]
        chosen.append(self._outliers(passes))
        return passes[np.unique(np.concatenate(chosen).clip(0, len(passes) - 1))].tolist()  # type: ignore[no-any-return]

    def _outliers(self, passes: NDArray[np.intp]) -> NDArray[np.intp]:
        """Gives the passes whose numbers are the least and the greatest, and those that changed theirs most."""
        kinds, payloads = self._events.kind_numbers[passes], self._events.payloads[passes]
        numbers = np.where(kinds == FLOAT, payloads.view(np.float64), np.where(kinds == INTEGER, payloads, 0))
        with np.errstate(all="ignore"):
            steps = np.diff(numbers, prepend=numbers[0])
        return np.array([numbers.argmin(), numbers.argmax(), steps.argmin(), steps.argmax()])

    def count(self, position: int) -> int:
        """Gives how often the like of an event came in the widest range around it that was sampled."""
        key = self._events.key(position)
        return max((int(counts[key]) for start, stop, counts in self.ranges if start <= position < stop), default=0)
