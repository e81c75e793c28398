"""Answers `trace_diff` on recordings: where two calls or two runs first part, or what one call alone has done."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dea.api import DeaError
from dea.portable.recording import FIRST_SITE
from dea.recording.files.calls import Call
from dea.recording.files.events import Positions
from dea.recording.files.moments import Moment
from dea.recording.files.units import Statement
from dea.recording.naming import find_call
from dea.recording.run import Recording, Run
from dea.recording.wording import OPERAND_WIDTH, Wording
from dea.wire.reply import Position, Reply, Words, pairs

MAX_OTHERS = 2000
"""How many other calls, evenly chosen, one is held against."""
MAX_COMPARED = 200_000
"""How many values are compared, when two have taken the same branches."""
RARE = 0.25
_TURNS = ("test", "element", "done", "handler")


class Side(NamedTuple):
    recording: Recording
    run: Run
    positions: Positions
    """Those of its events."""


def of_call(recording: Recording, name: str) -> Side:
    run, call = find_call(recording, name)
    return Side(recording, run, _extent(run, call))


def _extent(run: Run, call: Call) -> Positions:
    """Gives the positions of a call's events and of its callees'."""
    calls, events = run.flow.calls, run.events
    first, stop = calls.starts.searchsorted([call.start, call.end + 1])
    rows = (
        first + np.flatnonzero(calls.numbers[first:stop] == call.number)
        if call.scope and call.scope.kind == "generator"
        else [first]
    )
    spans = [
        np.arange(start, min(end + 1, events.count))
        for start, end in zip(calls.starts[rows], calls.ends[rows], strict=True)
    ]
    return np.concatenate([it[events.threads[it] == events.threads[it[0]]] for it in spans])


def of_runs(a: Recording, b: Recording) -> Reply:
    """Processes are paired in the order in which they began, and so are their threads."""
    same = 0
    for runs in zip(a.runs, b.runs, strict=False):
        for thread in range(max(int(it.events.threads.max(initial=0)) for it in runs) + 1):
            extents = (
                np.flatnonzero(it.events.threads[it.events.first_own :] == thread) + it.events.first_own for it in runs
            )
            reply = first_difference(*map(Side, (a, b), runs, extents))
            reply.fields["same"] = same = same + reply.fields["same"]
            if "at" in reply.fields:
                return reply
    return Reply.of(
        same=same,
        message=Words(f"They ran {len(a.runs)} and {len(b.runs)} processes") if len(a.runs) != len(b.runs) else None,
    )


def first_difference(a: Side, b: Side) -> Reply:
    """`same` counts the branches and the calls that were alike before it."""
    codes: dict[Hashable, int] = {}
    (ours, our_codes), (theirs, their_codes) = (_turns(it, codes) for it in (a, b))
    shared = min(len(ours), len(theirs))
    same = int(differing[0]) if len(differing := np.flatnonzero(our_codes[:shared] != their_codes[:shared])) else shared
    if same == len(ours) == len(theirs):
        return _first_other_value(a, b).add(same=same)
    turns = [
        side.run.flow.moments.at(int(it[same])) if same < len(it) else None for side, it in ((a, ours), (b, theirs))
    ]
    return Reply.of(same=same, **_contrast(a, b, *turns).fields)


def _turns(side: Side, codes: dict[Hashable, int]) -> tuple[Positions, NDArray[np.intp]]:
    """Numbers each branch by its text, so that an edit elsewhere in its file changes nothing."""
    events = side.run.events
    keys, table = events.keys(side.positions), np.zeros(events.site_count * 2, np.intp)
    for key in (it for it in np.flatnonzero(np.bincount(keys)).tolist() if it >= FIRST_SITE * 2):
        node = events.node(key // 2)
        if node.op in _TURNS or node.site == node.scope.enter:
            truth = key % 2 if node.op == "test" else None
            table[key] = codes.setdefault((node.unit.path, node.scope.name, node.op, node.text, truth), len(codes) + 1)
    found = table[keys]
    return side.positions[found > 0], found[found > 0]


def _contrast(a: Side, b: Side, ours: Moment | None, theirs: Moment | None) -> Reply:
    wordings = [Wording(it.recording, it.run) for it in (a, b)]
    known, wording = (ours, wordings[0]) if ours else (theirs, wordings[1])
    assert known
    reply = Reply.of(at=Position(f"{wording.place(known.node)} {known.node.scope.host.short_name}"))
    if ours and theirs and ours.node.op == theirs.node.op == "test" and ours.node.text == theirs.node.text:
        mine, others = (dict(it.operands(test)) for it, test in zip(wordings, (ours, theirs), strict=True))
        outcomes = [str(bool(it.run.events.payload[test.at])) for it, test in ((a, ours), (b, theirs))]
        operands = [(name, [text, others[name]]) for name, text in mine.items() if others.get(name, text) != text]
        calls = [it.recording.label(it.run, test.call) for it, test in ((a, ours), (b, theirs))]
        return reply.add(changed=pairs([(ours.node.text, outcomes), *operands]), calls=calls if all(calls) else None)
    steps = [_turn(it, moment) for it, moment in zip(wordings, (ours, theirs), strict=True)]
    return reply.add(changed=pairs([("next", steps)]))


def _turn(wording: Wording, moment: Moment | None) -> str:
    if moment and moment.node.site == moment.node.scope.enter:
        return f"{wording.place(moment.node)} {moment.node.scope.name} is called"
    return wording.entry(moment) if moment else "nothing more"


def _first_other_value(a: Side, b: Side) -> Reply:
    """With the same branches, both have the same events, unless the code was edited."""
    extents = (it.positions[it.run.events.sites[it.positions] >= FIRST_SITE][:MAX_COMPARED].tolist() for it in (a, b))
    for positions in zip(*extents, strict=False):
        ours, theirs = (it.run.flow.moments.at(at) for it, at in zip((a, b), positions, strict=True))
        mine, other = a.run.flow.moments.recorded(ours), b.run.flow.moments.recorded(theirs)
        if ours.node.text != theirs.node.text and ours.node.op != "constant":
            return _contrast(a, b, ours, theirs).add(message=Words("The branches are the same, but the code differs"))
        if (
            mine
            and other
            and ours.node.op != "raised"
            and (not mine.is_identified or (mine.preview and other.preview))
            and mine.spelling != other.spelling
        ):
            wordings = Wording(a.recording, a.run), Wording(b.recording, b.run)
            values = [
                it.spelled(ours.node.text, value, OPERAND_WIDTH * 2)
                for it, value in zip(wordings, (mine, other), strict=True)
            ]
            at = Position(f"{wordings[0].place(ours.node)} {ours.node.scope.host.short_name}")
            return Reply.of(
                same=0,
                at=at,
                changed=pairs([(ours.node.text, values)]),
                message=Words("The branches are the same; this is the first value that is not"),
            )
    return Reply.of(same=0)


def only(recording: Recording, name: str) -> Reply:
    run, call = find_call(recording, name)
    assert call.scope
    others, extent = _others(recording, run, call), _extent
    if apart := [(it, number) for it, number in others if it is not run or not _are_nested(run, call, number)]:
        others = apart
    else:  # all are one recursion, so their callees would make them alike
        extent = _own
    events, mine = run.events, extent(run, call)
    keys, firsts = np.unique(events.keys(mine), return_index=True)
    counts = np.zeros(len(keys), np.intp)
    for other_run, number in others:
        theirs = other_run.events.keys(extent(other_run, other_run.flow.calls.numbered(number, keep=False)))
        counts += np.isin(_as_in(keys, run, other_run), theirs, kind="table")
    moments = run.flow.moments
    found: dict[Statement, tuple[int, bool, int]] = {}
    for key, count, position in zip(keys.tolist(), counts.tolist(), mine[firsts].tolist(), strict=True):
        node = events.node(key // 2) if key >= FIRST_SITE * 2 and count <= len(others) * RARE else None
        if node and node.op not in ("mark", "cell", "raised", "parameter"):
            found[node.statement] = min(
                found.get(node.statement, (count, True, position)), (count, node.op in _TURNS, position)
            )
    wording = Wording(recording, run)

    def worded(entry: tuple[int, bool, int]) -> str:
        return wording.entry(moments.at(entry[2]), ending=f" (also in {entry[0]})" * (entry[0] > 0))

    message = None if found else Words("Its lines are all common. Pass b to compare its values with another call's")
    return Reply.of(others=len(others), only=recording.listed(sorted(found.values()), worded), message=message)


def _own(run: Run, call: Call) -> Positions:
    return np.asarray(call.own, np.intp)


def _others(recording: Recording, run: Run, call: Call) -> list[tuple[Run, int]]:
    assert call.scope
    listed = recording.calls((call.scope.unit.path, call.scope.name))
    stride = max(1, sum(len(it) for _, it in listed) // MAX_OTHERS)
    found = ((it, number) for it, numbers in listed for number in numbers[::stride].tolist())
    others = [(it, number) for it, number in found if it is not run or number != call.number]
    if not others:
        raise DeaError(
            "not_found",
            f"{call.scope.name} has no other call to compare with",
            f'trace_calls(call="{call.scope.name}#1") shows this one',
        )
    return others


def _are_nested(run: Run, call: Call, number: int) -> bool:
    is_around = number < call.start and run.flow.calls.end_of(number) >= call.end
    is_same_thread = run.events.threads[number] == run.events.threads[call.start]
    return bool(
        is_same_thread
        and call.scope
        and call.scope.kind == "function"
        and (is_around or call.start < number <= call.end)
    )


def _as_in(keys: NDArray[np.intp], run: Run, other: Run) -> NDArray[np.intp]:
    """Gives the keys that another process has for the same nodes, or 0."""
    if run is other:
        return keys
    theirs = {it.stored.path: it.first_site for it in other.events.units}
    firsts = np.array([it.first_site for it in run.events.units])
    shifts = np.array([theirs.get(it.stored.path, -(1 << 40)) - it.first_site for it in run.events.units])
    shifted: NDArray[np.intp] = keys + 2 * shifts[np.maximum(0, firsts.searchsorted(keys // 2, "right") - 1)]
    return np.maximum(0, shifted)
