"""Finds a run of writes of which each builds on the one before, such as `total += item`, without following each."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from dea.recording.copies.flow import Flow
from dea.recording.copies.history import backwards, within
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node


def accumulation(flow: Flow, moment: Moment, least: int) -> Sequence[int]:
    """Gives the positions of the run that ends with a moment, if it has more than `least`."""
    old = next((it for it in flow.moments.children(moment) if reads_itself(moment.node, it.node)), None)
    if not old:
        return ()
    found = _in_variable(flow, old, moment.at) if old.node.op == "variable" else _in_part(flow, old, moment.at, least)
    return found if len(found) > least else ()


def reads_itself(written: Node, operand: Node) -> bool:
    """Says whether an operand reads what its operator's result is about to replace."""
    if written.op != "compute" or operand.op not in ("variable", "field", "item"):
        return False
    if written.is_in_place:
        return operand is written.children[0]
    return operand.op == "variable" and written in operand.unit.variables[operand.detail].writers


def _builds_on_itself(written: Node | None) -> bool:
    return written is not None and any(reads_itself(written, it) for it in written.children)


def _in_variable(flow: Flow, old: Moment, last: int) -> Sequence[int]:
    variable, owner = flow.variables.read_by(old)
    if variable.shared and owner:
        return ()
    fresh = replace(variable, writers=[it for it in variable.writers if not _builds_on_itself(it)])
    start = write.at if (write := flow.variables.last_write(fresh, owner, last)) else -1
    sites = [it.site for it in variable.writers if _builds_on_itself(it)]
    found = (within(owner.by_site.get(it, ()) if owner else flow.events.positions(it), start, last + 1) for it in sites)
    return np.sort(np.concatenate([np.asarray(it, np.intp) for it in found])).data


def _in_part(flow: Flow, old: Moment, last: int, least: int) -> Sequence[int]:
    holder = flow.moments.child(old, old.node.children[0])
    if not ((value := flow.value(holder)) and value.is_mutable):
        return ()
    step = flow.step_of(old)
    history, born, _ = flow.parts.life(holder, value, step.at)
    stores = (
        history.fields.get(str(step.key), ()) if step.by == "field" else history.keys.get(step.key, {}).get("puts", ())
    )
    if len(stores) <= least:
        return ()
    run = takewhile(lambda it: _builds_on_itself(it.action.value), map(history.change, backwards(stores, born, last)))
    return [flow.histories.end_of(it) for it in run][::-1]
