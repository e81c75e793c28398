"""Finds a value by its spelling: in the output, among the recorded values, or as part of a string."""

import re
import struct
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from dea.portable.recording import FIRST_SITE, PREVIEW
from dea.recording.copies.flow import Flow
from dea.recording.files.events import Events, Positions
from dea.recording.files.moments import Moment
from dea.recording.files.values import TEXTS
from dea.recording.slicing.focus import Span, closest_difference, focus_on, missing_words, unquoted
from dea.recording.slicing.goals import Goal
from dea.recording.slicing.ranking import Symptom
from dea.recording.subjects import Subject
from dea.recording.subjects.output import Output

MAX_TRACED = 200
"""How many of a value's last occurrences are traced, to count the places where it arose."""
MAX_TEXTS = 2000
_VALUELESS = ("test", "mark", "raised", "cell")
_FLOAT = re.compile(r"-?(?:\d+\.\d*|\d+(?:\.\d+)?e[-+]?\d+|inf|nan)")
_WRAPPED = re.compile(r"\w+\('(.*)'\)|[A-Z]\w*\.(\w+)")
"""As in `Decimal('1.5')` or `Color.RED`."""


def subject(flow: Flow, text: str, expected: str | None, *, has_exited: bool) -> Subject | None:
    """Takes the last occurrence; after the exit, the last that was printed."""
    bare = unquoted(text)
    before, after = (
        r"(?<![\w.-])" * bare[:1].isdigit() or r"\b" * bare[:1].isalpha(),
        r"(?!\.?\d|\w)" * bare[-1:].isalnum(),
    )
    pattern = re.compile(before + re.escape(bare) + after)

    def last_match(output: str) -> tuple[int, int] | None:
        return max((it.span() for it in pattern.finditer(output)), default=None) if bare else None

    printed = Output(flow).subject(last_match, expected and unquoted(expected), lines=False)
    found = list(islice(_values(flow.events, _occurrences(flow.events, text, bare)), MAX_TRACED))
    places = len({it.node for at in found if (it := flow.origin(flow.moments.at(at)).source)}) or 1
    if printed and (has_exited or not found or printed.position > found[0]):
        return printed._replace(places=places)
    if found:
        return of_moment(flow, flow.moments.at(found[0]), expected)._replace(places=places)
    return _within_string(flow, bare, pattern, expected) if len(bare) > 1 else None


def of_moment(flow: Flow, moment: Moment, expected: str | None, at: int | None = None) -> Subject:
    """`at` is when its contents were looked at, if later."""
    value, at = flow.value(moment), at or moment.at
    is_as_spelled = value and (moment.has_event or not (value.is_mutable and flow.histories.of(value).between(-1, at)))
    focus = focus_on(value if is_as_spelled else None, expected, at)
    symptom = Symptom(missing_words(value.printed, expected and unquoted(expected))) if value else Symptom()
    return Subject([Goal(moment, want=focus.want, path=focus.path, at=at)], moment.at, symptom)


def _occurrences(events: Events, text: str, bare: str) -> Positions:
    inner = wrapped.groups("") if (wrapped := _WRAPPED.fullmatch(text)) else ()
    spellings = {bare, text, *filter(None, inner)}
    found = [_having(events, TEXTS, (at for it in spellings for at in events.texts_with(it, whole=True)))]
    if text in ("None", "True", "False"):
        found.append(_having(events, ["nothing" if text == "None" else "truth"], [int(text == "True")]))
    elif re.fullmatch(r"-?\d{1,18}", text):
        found.append(_having(events, ["integer"], [int(text)]))
    elif _FLOAT.fullmatch(text):
        found.append(_having(events, ["float"], struct.unpack("<q", struct.pack("<d", float(text)))))
    return np.unique(np.concatenate(found))


def _having(events: Events, families: Iterable[str], payloads: Iterable[int]) -> Positions:
    """Gives the positions of the events with such a value."""
    if not (wanted := list(islice(payloads, MAX_TEXTS))):
        return np.empty(0, np.intp)
    found = np.flatnonzero((events.payloads >= min(wanted)) & (events.payloads <= max(wanted)))
    return found[events.kinds_of(*families)[events.kind_numbers[found]] & np.isin(events.payloads[found], wanted)]


def _values(events: Events, positions: Positions) -> Iterator[int]:
    """Yields those that are the values of nodes, the last first. A preview stands for the value after it."""
    for position in (it + (events.site[it] == PREVIEW) for it in positions[::-1].data):
        if events.site[position] >= FIRST_SITE and events.node_at(position).op not in _VALUELESS:
            yield position


def _within_string(flow: Flow, bare: str, pattern: re.Pattern[str], expected: str | None) -> Subject | None:
    events = flow.events
    for position in _values(events, _having(events, ["string"], events.texts_with(bare, whole=False))):
        value = events.value(position)
        if value and value.family == "string" and (match := pattern.search(value.data)):
            ranges = [match.span(), (0, len(value.data))]
            wrong = closest_difference(value.data, ranges, unquoted(expected)) if expected else None
            span = Span(value.data, *(wrong or match.span()))
            return Subject([Goal(flow.moments.at(position), want="whole" if value.is_cut else span)], position)
    return None
