"""Turns what a question is about into the entries of `why`: sliced, ranked and worded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dea.api import Value as Shown
from dea.recording.files.units import Statement
from dea.recording.run import Recording, Run
from dea.recording.slicing import ranking
from dea.recording.slicing.goals import Goal
from dea.recording.slicing.samples import Sampler
from dea.recording.slicing.search import Entry, Search
from dea.recording.subjects import Subject
from dea.recording.wording import Wording
from dea.wire.masks import mask
from dea.wire.reply import Entries

MAX_ENTRIES = 100
MAX_WORKERS = 8
"""How many other processes a value is followed into."""


class _Ranked(NamedTuple):
    score: float
    entry: Entry
    run: Run


def entries(recording: Recording, run: Run, subject: Subject, shown: Statement | None = None) -> Entries:
    """`shown` is a statement that the reply names already."""
    found = _ranked(run, subject.goals, subject.symptom)
    found = [it for it in found if it.entry.moment.node.statement is not shown or it.entry.note] or found
    if not found:  # such as the name of a function
        origins = (run.flow.origin(it.moment).source for it in subject.goals if it.role == "made")
        return Entries([Wording(recording, run).entry(it) for it in origins if it and it.node.line][:1])
    values = (run.flow.value(it.moment) for it in subject.goals if not it.path)
    by_writer = any(not it.moment.node.line for it in subject.goals) or any(it and it.is_mutable for it in values)
    first = ranking.maker([it.entry for it in found], or_writer=by_writer)
    if subject.goals[0].role != "made":  # it is about why a line ran, so the test nearest to that comes first
        first = found[0].entry
    found = _folded([*found, *_in_workers(recording, run, found, subject.symptom)])
    found.sort(key=lambda it: (it.entry is not first, -it.score))
    return recording.listed(found[:MAX_ENTRIES], lambda it: _worded(Wording(recording, it.run), it.entry))


def _ranked(run: Run, goals: list[Goal], symptom: ranking.Symptom, distance: float = 0) -> list[_Ranked]:
    search = Search(run.flow, run.branches)
    found = [it for it in search.run(goals, distance) if it.moment.node.line]
    scores = ranking.scores(found, run.flow, goals[0].moment, symptom) if found else []
    for text, name in search.named.items():
        mask().value(name, Shown(repr(text), "str"))  # which learns a credential
    return [_Ranked(score, it, run) for score, it in zip(scores, found, strict=True)]


def _in_workers(recording: Recording, run: Run, found: list[_Ranked], symptom: ranking.Symptom) -> Iterator[_Ranked]:
    """Follows a library's call into the processes in which it has run a function that it was given."""
    others = [it for it in recording.runs if it is not run][-MAX_WORKERS:]
    for entry in (it.entry for it in found if others):
        nodes = [run.events.node(site) for site in {site for site, _ in entry.passes}]
        names = {name for it in nodes if it.op == "call" and not it.is_of_the_language for name in it.passed_names()}
        for other in others:
            numbers = [other.calls_of(it) for name in names for it in other.events.functions_named(name)]
            calls = Sampler(other.events).sample(np.sort(np.concatenate(numbers)).tolist()) if numbers else ()
            results = filter(None, (other.flow.moments.ending(other.flow.calls.numbered(it)) for it in calls))
            if goals := [Goal(it, sure=False) for it in results]:
                entry.note = "elsewhere"
                yield from _ranked(other, goals, symptom._replace(alike=()), entry.distance + 1)


def _folded(found: list[_Ranked]) -> list[_Ranked]:
    """Joins the entries that several processes have for one line, and those for the head of one loop."""
    joined: dict[tuple[str, int, bool | None], _Ranked] = {}
    for it in found:
        node = it.entry.moment.node
        if (known := joined.setdefault((node.unit.path, node.line, it.entry.outcome), it)) is not it:
            known.entry.count += it.entry.count
            known.entry.elsewhere += it.entry.times
    for (path, line, outcome), it in list(joined.items()):
        loop = joined.get((path, line, False)) if outcome is None else None
        if loop and loop.entry.moment.node.op == "done" and _is_loop_itself(it.entry):
            joined[path, line, False] = loop._replace(score=max(loop.score, it.score))
            del joined[path, line, outcome]
    return list(joined.values())


def _is_loop_itself(entry: Entry) -> bool:
    """Says whether an entry for the head of a loop tells no more than how many rounds that had."""
    return not (entry.note or entry.is_direct) and (entry.times > 1 or entry.moment.node.op not in ("element", "part"))


def _worded(wording: Wording, entry: Entry) -> str:
    count = f" ×{entry.times}{'' if entry.is_count_whole else '+'}" if entry.times > 1 else ""
    is_brief = entry.times > 3 and entry.role == "made" and not entry.note
    return wording.entry(entry.moment, note=entry.note, ending=count + " ?" * (not entry.sure), brief=is_brief)
