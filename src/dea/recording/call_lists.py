"""Answers `trace_calls`: with the calls of one function, their arguments and their results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dea.api import Value as Shown
from dea.recording.files.events import Positions
from dea.recording.files.units import Node
from dea.recording.files.values import Value
from dea.recording.naming import find_function
from dea.recording.run import Recording, Run
from dea.recording.wording import OPERAND_WIDTH, RESULT_WIDTH, Wording
from dea.wire.masks import mask
from dea.wire.previews import clip
from dea.wire.reply import Reply

OWN_COLUMNS = ("returned", "exception", "ms")


@dataclass
class CallRow:
    """One call, as a `where` reads it."""

    run: Run
    number: int

    def __post_init__(self) -> None:
        self.call = self.run.flow.calls.numbered(self.number, keep=False)

    @property
    def ms(self) -> float:
        began, ended = self.run.flow.calls.nanoseconds(np.array([self.call.start, self.call.end]))
        return round(float(ended - began) / 1e6, 3)

    def argument(self, parameter: Node) -> Value | None:
        position = self.call.first(parameter.site)
        return self.run.events.value(position) if position >= 0 else None

    @property
    def returned(self) -> Value | None:
        events, end = self.run.events, self.call.end
        if end < events.count and events.node_at(end).op not in ("mark", "raised") and (value := events.value(end)):
            return value  # without a moment, which would keep each of very many calls
        result = self.run.flow.moments.ending(self.call)
        return result and self.run.flow.value(result)

    @property
    def exception(self) -> str | None:
        raised = self.run.flow.moments.raised(self.call)
        return raised and (self.run.events.preview(raised.at) or "?")

    def cell(self, column: str) -> str | int | Shown | None:
        if column in ("ms", "exception"):
            return repr(found) if (found := getattr(self, column)) is not None else None
        assert self.call.scope
        if column == "returned":
            value = self.returned
        else:
            value = next((self.argument(it) for it in self.call.scope.parameters if it.detail[0] == column), None)
        if value is None or value.family == "integer":  # which saves spelling and parsing each of very many
            return int(value.data) if value else None
        is_whole = not (value.is_cut or value.spelling.endswith("…") or (value.is_identified and not value.preview))
        number = value.data if value.family == "spelled" and value.kind.name.startswith("Decimal") else None
        return number or value.spelling if is_whole else Shown(value.spelling, cut=True)


Filter = Callable[[Sequence[str], Iterator[CallRow]], Iterator[CallRow]]
"""Takes the columns and the rows, and yields those that match."""


def of_function(recording: Recording, name: str, matching: Filter | None, *, by_time: bool) -> Reply:
    function = find_function(recording, name)
    listed = recording.calls(function)
    rows: Sequence[tuple[Run, int]] = [(run, it) for run, numbers in listed for it in numbers.tolist()]
    if by_time:
        durations = np.concatenate([_durations(*it) for it in listed])
        rows = [rows[it] for it in np.argsort(-durations, kind="stable").tolist()]
    if matching:
        scopes = (it for run, _ in listed for it in run.functions() if (it.unit.path, it.name) == function)
        columns = [*dict.fromkeys(it.detail[0] for scope in scopes for it in scope.parameters), *OWN_COLUMNS]
        rows = [(it.run, it.number) for it in matching(columns, (CallRow(*it) for it in rows))]
    return Reply.of(
        total=len(rows), calls=recording.listed(rows, lambda it: worded_call(recording, CallRow(*it), timed=by_time))
    )


def _durations(run: Run, numbers: Positions) -> np.ndarray:
    calls = run.flow.calls
    ends = np.array([calls.end_of(it) for it in numbers.tolist()], np.intp)
    return calls.nanoseconds(ends) - calls.nanoseconds(numbers)


def worded_call(recording: Recording, row: CallRow, *, timed: bool = False) -> str:
    wording, call = Wording(recording, row.run), row.call
    assert call.scope
    values = ((it.detail[0], row.argument(it)) for it in call.scope.parameters)
    shown = ((name, it) for name, it in values if it and not (name in ("self", "cls") and not it.preview))
    arguments = ", ".join(f"{name}={wording.spelled(name, it, OPERAND_WIDTH * 2)}" for name, it in shown)
    if returned := row.returned:
        outcome = f"→ {wording.spelled(call.scope.short_name, returned, RESULT_WIDTH * 2)}"
    elif call.exceptions and row.run.flow.moments.is_closing(call.exceptions[-1]):
        outcome = "was closed"
    elif exception := row.exception:
        outcome = f"raised {clip(mask().text(exception), RESULT_WIDTH * 2)}"
    else:
        outcome = "has not returned"
    return f"{recording.label(row.run, call)} ({arguments}) {outcome}" + f" in {row.ms:g} ms" * timed
