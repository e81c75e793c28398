"""What earlier stops showed, and what has changed from one of them to another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dea.api import Change, DeaError, Delta, Observation, Opaque, Value, Variable, literal
from dea.settings import settings

RECORD_WEIGHT = 200
"""The previews and changes that records may hold on average."""


@dataclass(frozen=True)
class Record:
    """One look at the frame of a stop. An evaluation that changes something makes another."""

    stop: int
    at: str
    view: Observation
    base: int | None
    """The snapshot that its delta is from."""

    @property
    def weight(self) -> int:
        return len(self.view.variables) + sum(map(len, self.view.delta or ()))


class History:
    def __init__(self, records: int | None = None) -> None:
        self._most = records or settings().max_stops
        self._records: dict[int, Record] = {}
        """By snapshot, oldest first."""
        self._weight = 0

    @property
    def latest(self) -> Record | None:
        return next(reversed(self._records.values()), None)

    def add(self, record: Record) -> None:
        self._records[record.view.snapshot] = record
        self._weight += record.weight
        while len(self._records) > self._most or (self._weight > self._most * RECORD_WEIGHT and len(self._records) > 1):
            self._weight -= self._records.pop(next(iter(self._records))).weight

    def at(self, stop: int) -> Record:
        stops = [record.stop for record in self._records.values()]
        if stop in stops:
            return list(self._records.values())[stops.index(stop)]
        hint = f"Stops {stops[0]} to {stops[-1]} are kept" if stops else "There has been no stop with variables"
        if stops and 0 < stop < stops[0]:
            raise DeaError("limit", f"Stop {stop} is too long ago", hint)
        raise DeaError("not_found", f"There is no record of stop {stop}", hint)

    def between(self, old: Record, new: Record) -> Delta:
        """As exact as the stops' own deltas, if a chain of those leads from one to the other."""
        chain: list[Delta] = []
        record: Record | None = new
        while record and record is not old and record.view.delta and record.base:
            chain.insert(0, record.view.delta)
            record = self._records.get(record.base)
        before, after = ({it.path: it.value for it in record.view.variables} for record in (old, new))
        changed: list[Change] = []
        added = [Variable(name, value) for name, value in after.items() if name not in before]
        gone = [name for name in before if name not in after]
        unknown: list[str] = []
        for name in filter(before.__contains__, after):
            delta = _folded(name, chain) if record is old else None
            delta = delta or _by_previews(name, before[name], after[name])
            for ours, theirs in zip((changed, added, gone, unknown), delta, strict=True):
                ours.extend(theirs)  # type: ignore[attr-defined]
        return Delta(changed, added, gone, unknown)


def is_under(path: str, holder: str) -> bool:
    """Whether a path is another, or leads on from it. Some begin with `*` or `list(`, so it is found anywhere."""
    start = path.find(holder)
    if start < 0 or not (start == 0 or path[start - 1] in "(*") or "[" in path[:start]:
        return False
    return path[start + len(holder) :][:1] in ("", ".", "[", "-", ")")


def _folded(name: str, chain: Iterable[Delta]) -> Delta | None:
    """Several deltas of one name as one. None if their paths overlap, as when a list and then its element change."""
    edits: dict[str, tuple[Value | None, Value | None]] = {}
    unknown = False
    for delta in chain:
        unknown |= name in delta.unknown
        for path, before, after in _edits(delta):
            if is_under(path, name):
                edits[path] = (edits[path][0] if path in edits else before, after)
    paths = sorted(edits)
    if any(is_under(inner, outer) for outer, inner in pairwise(paths)) or any(
        before is _UNTOLD and after for before, after in edits.values()
    ):
        return None
    kept = [Change(path, before, after) for path, (before, after) in edits.items() if before and after]
    unknown |= any(change.before == change.after and not _is_plain(change.after) for change in kept)
    return Delta(
        [change for change in kept if change.before != change.after],
        [Variable(path, after) for path, (before, after) in edits.items() if after and not before],
        [path for path, (before, after) in edits.items() if before and not after],
        [name] * unknown,
    )


_UNTOLD = Value("")
"""What a part was before it went: a delta gives only its path."""


def _edits(delta: Delta) -> Sequence[tuple[str, Value | None, Value | None]]:
    return [
        *delta.changed,
        *((it.path, None, it.value) for it in delta.new),
        *((it, _UNTOLD, None) for it in delta.gone),
    ]


def _by_previews(name: str, before: Value, after: Value) -> Delta:
    if before != after:
        return Delta([Change(name, before, after)])
    return Delta(unknown=[name] * (not _is_plain(after)))


def _is_plain(value: Value) -> bool:
    """Whether its preview is all that there is to it."""
    return not (value.cut or value.start or value.error or isinstance(literal(value.text), Opaque))
