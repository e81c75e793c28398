"""Finds the calls that printed some text."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, islice

import numpy as np

from dea.portable.recording import OUTPUT
from dea.recording.copies.flow import Flow
from dea.recording.files.units import Node
from dea.recording.slicing.branches import Branches
from dea.recording.slicing.control import MAX_SKIPS
from dea.recording.slicing.focus import Span, closest_difference, missing_words
from dea.recording.slicing.goals import Goal
from dea.recording.slicing.ranking import Symptom
from dea.recording.subjects import Subject

MAX_WRITES = 400_000
"""How many of the last writes are searched."""
MAX_CALLS, MAX_ALIKE = 200, 20_000
LONG_LINE = 200

Finder = Callable[[str], tuple[int, int] | None]
"""Gives where the last match in a text starts and ends."""


def last_line(text: str) -> tuple[int, int] | None:
    end = len(text.rstrip())
    return (text.rfind("\n", 0, end) + 1, end) if end else None


class Output:
    """What one process has written to its standard streams."""

    def __init__(self, flow: Flow) -> None:
        self._flow, events = flow, flow.events
        self._positions = np.flatnonzero(events.sites[events.first_own :] == OUTPUT)[-MAX_WRITES:] + events.first_own
        payloads = events.payloads[self._positions].tolist()
        known = {it: (events.text(it) or ("",))[0] for it in set(payloads)}
        self._text = "".join(map(known.__getitem__, payloads))
        self._starts = [0, *accumulate(len(known[it]) for it in payloads)]

    def subject(self, find: Finder, expected: str | None, *, lines: bool) -> Subject | None:
        """With `lines`, it is about the whole lines that hold the match, unless those are long."""
        text = self._text
        if not (found := find(text)):
            return None
        last = max(found[0], found[1] - 1)
        line = text.rfind("\n", 0, found[0]) + 1, (text.find("\n", last) + 1 or len(text) + 1) - 1
        printed = self._starts[self._of_call(found[0]).start], self._starts[self._of_call(last).stop]
        asked = line if lines and line[1] - line[0] <= LONG_LINE else found
        is_anchor = text[found[0] : found[1]] in (expected or "")  # it only says which line is meant
        ranges = [*[asked, found] * (not is_anchor), line, printed, (0, len(text))]
        wrong = closest_difference(text, ranges, expected) if expected is not None else None
        start, end = wrong or asked
        goals, offset, position = list[Goal](), start, 0
        while offset < len(text) and (offset == start or offset < end) and len(goals) < MAX_CALLS:
            writes = self._of_call(offset)
            first, offset, position = (
                self._starts[writes.start],
                self._starts[writes.stop],
                int(self._positions[writes[-1]]),
            )
            span = Span(text[first:offset], max(0, start - first), min(end, offset) - first)
            call = self._flow.moments.under_way(self._flow.calls.at(position), position)
            goals += [Goal(call, want=span, at=position)] if call else []
        if wrong and start == end and goals and "\n" in (expected or "").strip():
            goals[:0] = self._unprinted(start, goals[0].moment.node)
        symptom = Symptom(missing_words(text[printed[0] : printed[1]], expected), self._alike(*wrong) if wrong else ())
        return Subject(goals, position, symptom) if goals else None

    def _unprinted(self, offset: int, printer: Node) -> list[Goal]:
        """Gives the branches that went past a call like the printer, next to where some lines are missing."""
        writes, positions = self._of_call(offset), self._positions
        after = int(positions[writes.start - 1]) if writes.start else -1
        before = int(positions[writes.stop]) if writes.stop < len(positions) else self._flow.events.count
        alike = (it for it in printer.unit.nodes if it.op == "call" and it.detail[0] == printer.detail[0])
        passed = Branches(self._flow).past_nodes(alike, after, before)[-MAX_SKIPS:]
        return [Goal(self._flow.moments.at(it), role="passed by") for it in passed]

    def _alike(self, start: int, end: int) -> list[int]:
        """Gives the positions of the writes that have these characters too, with one more on each side."""
        found = re.finditer(re.escape(self._text[max(0, start - 1) : end + 1]), self._text)
        return [int(self._positions[bisect_right(self._starts, it.start()) - 1]) for it in islice(found, MAX_ALIKE)]

    def _of_call(self, offset: int) -> range:
        """Gives the writes of the call that has written a character. A `print` of several values makes several."""
        calls, positions = self._flow.calls, self._positions
        position = int(positions[min(bisect_right(self._starts, offset), len(positions)) - 1])
        call = calls.at(position)
        first, stop = positions.searchsorted([call.previous(position), min(call.next(position), call.end + 1)])
        own = first + np.flatnonzero(calls.owners[positions[first:stop]] == call.number)
        return range(own[0], own[-1] + 1)
