"""Orders the entries of a slice, so that its first page is the answer."""

from math import log2

from dea.recording.copies.flow import Flow
from dea.recording.slicing.search import Entry

ROLES = {"made": 0.0, "stored": 0.5, "removed": -0.5, "chose": 0.0, "passed by": 0.0, "looked up": 1.5, "copied": 3.0}
NOTES = {"default": -3.0, "unseen": -1.0, "dropped": -1.0}


def ranked(entries: list[Entry], flow: Flow, goals: object) -> list[Entry]:
    """The statement that made the value stays first."""
    first = next((it for it in entries if it.role in ("made", "stored", "removed") and it.distance == 0), None)
    others = sorted((it for it in entries if it is not first), key=lambda it: score(it, flow))
    return [first, *others] if first else others


def score(entry: Entry, flow: Flow) -> float:
    events = flow.events
    total = int(events.totals[events.key(entry.moment.at)]) if entry.moment.at < events.count else 1
    return (
        log2(entry.count) * 0.5
        + log2(max(total, 1)) * 0.5
        + log2(1 + entry.distance) * 1.5
        + ROLES[entry.role]
        + NOTES.get(entry.note, 0)
    )
