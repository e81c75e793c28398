"""Orders the entries of a slice, so that its first page is the answer.

An entry's score is a weighted sum of some signs. The weights were fitted to seeded faults in real libraries, and then
rounded; docs/benchmark.md says how. Those for which such faults give no evidence are set by judgement.
"""

from collections.abc import Sequence
from functools import cache
from math import log2, sqrt
from typing import NamedTuple

import numpy as np

from dea.recording.copies.flow import Flow
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node, Scope, Statement
from dea.recording.slicing.focus import words_of
from dea.recording.slicing.rounds import Presence, Rounds
from dea.recording.slicing.search import Entry


class Signs(NamedTuple):
    steps: float
    """How many lie between it and the value."""
    often: float
    """How often it has contributed, as a logarithm."""
    rare: float
    """The same for the rounds of the work around it, against those in which it ran."""
    along: float
    """From 0 to 1: how well it has run in just those rounds whose output has the same wrong characters."""
    skips_expected: float
    """It is a branch, and what it went past has words that were expected and are missing."""
    near_expected: float
    """Its function has such words."""
    plain: float
    """It has no operator and no literal, and so decides nothing by itself."""
    asks: float
    """It only tests the truth of what something else has worked out."""
    hands_on: float
    fell_back: float
    again: float
    """Its line or its condition is listed already."""


WEIGHTS = Signs(
    steps=-0.3, often=-0.25, rare=0.55, along=2.2, skips_expected=1.2, near_expected=1.2,
    plain=-2.5, asks=-1.4, hands_on=-3.2, fell_back=1.5, again=-0.5,
)  # fmt: skip


class Symptom(NamedTuple):
    """What is known of how a value is wrong."""

    missing: frozenset[str] = frozenset()
    """The words that were expected, and are not there."""
    alike: Sequence[int] = ()
    """The positions of the writes to the output that have the same wrong characters."""


def scores(entries: Sequence[Entry], flow: Flow, subject: Moment, symptom: Symptom) -> list[float]:
    return [float(np.dot(WEIGHTS, it)) for it in signs(entries, flow, subject, symptom)]


def maker(entries: Sequence[Entry], *, or_writer: bool) -> Entry | None:
    """Gives the entry that comes first whatever its score: the statement that made the value, or last wrote it."""
    roles = ("made", "stored", "removed") if or_writer else ("made", "removed")
    return min(
        (it for it in entries if it.role in roles and it.is_direct), key=lambda it: int(it.distance), default=None
    )


def signs(entries: Sequence[Entry], flow: Flow, subject: Moment, symptom: Symptom) -> list[Signs]:
    presences, alike = Rounds(flow).presences([it.moment for it in entries], subject), np.asarray(symptom.alike)
    expected, found, listed = _Expected(symptom.missing), [], set()
    for entry, presence in zip(entries, presences, strict=True):
        node = entry.moment.node
        on_line = [it for it in node.statement.nodes if it.line == node.line]
        computes = (
            any(it.operator not in (None, "text", "not") for it in on_line)
            or sum(it.op == "test" for it in on_line) > 1
        )
        has_literal = any(it.op == "constant" and it.detail is not None and not it.is_a_name for it in on_line)
        outcome = flow.moments.outcome(flow.moments.condition_of(entry.moment)) if node.op == "test" else None
        found.append(
            Signs(
                steps=entry.distance,
                often=log2(entry.count),
                rare=log2((len(presence.present) + 1) / (presence.present.sum() + 1)) if presence else 0,
                along=_along(presence, alike) if presence and presence.are_peers else 0,
                skips_expected=log2(1 + len(expected.past(node, outcome))) if outcome is not None else 0,
                near_expected=log2(1 + sum(map(str.isalpha, expected.in_function(node.scope.host)))),
                plain=0
                if computes or has_literal or entry.note not in ("", "given")
                else 0.5
                if entry.role in ("stored", "removed")
                else 1,
                asks=node.op == "test" and not computes,
                hands_on=entry.role == "copied",
                fell_back=entry.note == "default" and node.op == "call",
                again=(node.parent if node.op == "test" else node.line, node.unit) in listed,
            )
        )
        listed.add((node.parent if node.op == "test" else node.line, node.unit))
    return found


def _along(presence: Presence, alike: np.ndarray) -> float:
    is_wrong = alike.searchsorted(presence.ends) > alike.searchsorted(presence.starts)
    return float(((is_wrong & presence.present).sum() + 1) / sqrt((is_wrong.sum() + 1) * (presence.present.sum() + 1)))


class _Expected:
    """Finds the missing words among the literals of the code."""

    def __init__(self, missing: frozenset[str]) -> None:
        self._missing = missing
        self._in_statement = cache(self._words)
        self._statements = cache(lambda scope: [it for it in scope.unit.statements if it.scope.host is scope])

    def _words(self, statement: Statement) -> set[str]:
        texts = (
            it.detail
            for it in statement.nodes
            if isinstance(it.detail, str)
            and len(it.detail) < 40
            and (it.op == "constant" or (it.op == "field" and it.detail.isupper()))
        )
        return {word for text in texts for word in words_of(text)} & self._missing

    def in_function(self, scope: Scope) -> set[str]:
        if not (self._missing and scope.has_calls):
            return set()
        return (set(words_of(scope.short_name)) & self._missing).union(
            *map(self._in_statement, self._statements(scope))
        )

    def past(self, test: Node, outcome: bool) -> set[str]:
        statements = (it for it in self._statements(test.scope.host) if self._in_statement(it)) if self._missing else ()
        skipped = (it for it in statements if any(need == (test.parent, not outcome) for need in test.unit.needs(it)))
        return set[str]().union(*map(self._in_statement, skipped))
