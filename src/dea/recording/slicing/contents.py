"""The rules for containers and objects: the changes that have left their mark on one."""

from collections.abc import Generator, Sequence

import numpy as np

from dea.portable.recording import FIRST_SITE, SIZE_SHIFT
from dea.recording.copies.history import REMOVING, Change, Life, within
from dea.recording.files.events import IDENTITY
from dea.recording.files.moments import Moment, Step
from dea.recording.files.values import Value
from dea.recording.slicing import control, libraries
from dea.recording.slicing.branches import last_name
from dea.recording.slicing.focus import Want
from dea.recording.slicing.goals import Context, Finding, Goal, Leads, guarded, stores
from dea.recording.slicing.samples import MANY

MAX_CHANGES = 3000
"""How many of an object's last changes are searched for calls of a library's methods."""
MAX_ALIASED = 2000
"""How many events after a container's making are searched for its other names."""


def of_part(context: Context, goal: Goal) -> Leads:
    """Takes one step of the goal's path."""
    holder, parts, (step, *rest) = goal.moment, context.flow.parts, goal.path
    link = parts.follow(holder, (step,))
    yield from control.past_part(context, holder, step, link)
    yield Goal(holder, "holder", "identity")
    yield from libraries.ordering(context, holder, step.at, "key")
    if link.source and not link.path:
        yield from stores(context.flow, link, aside=bool(rest))
        yield Goal(link.source, "copy", goal.want, tuple(rest), goal.at, sure=link.sure)
    elif (link := parts.follow(holder, goal.path)).source:
        yield from stores(context.flow, link)
        yield Goal(link.source, "copy", "whole" if link.path else goal.want, at=goal.at, sure=link.sure)
    else:
        yield from stores(context.flow, link)
        yield from [] if link.via else [Goal(holder, "copy", "shape", at=step.at)]


def of_membership(context: Context, key: Moment, holder: Moment) -> list[Goal | Finding] | None:
    """Follows `key in holder` to what put that key there or removed it, if the holder is a map or a set."""
    flow = context.flow
    value, found = flow.value(holder), flow.key(key)
    if not value or value.family not in ("map", "set") or found is ...:
        return None
    link = flow.parts.follow(holder, (step := Step("key", found, holder.at),))
    rest = Goal(holder, "operand", "identity" if link.via or link.note else "shape")
    return [Goal(key, "operand"), *stores(flow, link), *control.past_part(context, holder, step, link), rest]


def of_whole(
    context: Context, holder: Moment, value: Value, at: int, want: Want
) -> Generator[Goal | Finding, None, bool]:
    """Returns whether nothing is left of what it was made with, or that has been yielded too."""
    life = context.flow.parts.life(holder, value, at)
    changes = life.history.between(life.known, at)
    if not context.is_new("contents", value.key, want, changes[-1] if changes else life.known):
        return False
    if len(changes) > MANY and not context.is_new("sampled", value.key, want, len(changes).bit_length()):
        return False  # about the same changes have been sampled already, as a queue's are in each round
    if value.family == "object":
        yield from _of_object(context, holder, life, at, want)
    if value.family not in ("list", "map", "set"):
        return False
    events = context.flow.events
    nodes = [holder.node, *map(events.node_at, (*changes[:3], *changes[-3:]))]
    names = {last_name(it.text) for it in nodes} | (set() if changes else _aliases(context, value, life.known, at))
    yield from control.skips(context, context.branches.past_changes(value, names, life.known, at))

    was_empty = np.flatnonzero(events.payloads[np.asarray(changes, np.intp)] >> SIZE_SHIFT == 0)
    emptied = (
        int(was_empty[-1])
        if len(was_empty) and life.history.change(changes[was_empty[-1]]).action.effect != "merge"
        else 0
    )
    is_shuffled = value.family == "list" and want == "whole" and within(life.history.not_appends, life.known, at)
    size = context.flow.parts.size(life, value, at) if is_shuffled else None
    by_index = size is not None and size <= MANY
    for index in range(size or 0) if by_index else ():
        yield Goal(holder, "copy", path=(Step("index", index, at),), at=at)
    yield from _of_changes(context, life, value, changes[max(0, emptied - 1) :], at, None if by_index else want)
    return by_index or emptied > 0


def _aliases(context: Context, value: Value, start: int, stop: int) -> set[str]:
    """Gives the names of the variables and fields that have taken a container, soon after it was made."""
    events, start, names = context.flow.events, max(start, 0), set()
    found = np.flatnonzero(events.payloads[start : min(stop, start + MAX_ALIASED)] & IDENTITY == value.data) + start
    for node in {events.node_at(it) for it in found.tolist() if events.site[it] >= FIRST_SITE}:
        names |= {it.text for it in node.unit.readers.get(node, ())[:1]}
        if node.parent and node.parent.op == "store" and node.parent.detail:
            names.add(node.parent.detail)
    return names


def _of_changes(
    context: Context, life: Life, value: Value, changes: Sequence[int], at: int, want: Want | None
) -> Leads:
    """With no `want`, what puts something in is left out."""
    chosen = context.sampler.sample(changes, life.known)
    for change, moment in life.history.done(chosen, -1, at):
        effect = change.action.effect
        puts = effect not in (*REMOVING, "reorder", "unknown")
        is_idle = not want or (want == "shape" and effect == "set" and value.family == "list")
        if not (puts and (is_idle or _is_replaced(context, life, change, at, value))):
            leads = _of_change(context, change, moment, want if puts and want else "whole", at)
            yield from (it._replace(sampled=len(chosen) < len(changes)) for it in leads)


def _is_replaced(context: Context, life: Life, change: Change, at: int, value: Value) -> bool:
    if value.family != "map" or change.action.effect != "set":
        return False
    key = context.flow.histories.key(change.position, change.action)
    return key is not ... and any(
        within(life.history.keys[key].get(it, ()), change.position, at) for it in ("puts", "removes")
    )


def _of_change(context: Context, change: Change, moment: Moment, want: Want, at: int) -> Leads:
    effect = change.action.effect
    yield Finding(moment, "removed" if effect in REMOVING else "stored")
    yield guarded(moment)
    for child in context.flow.moments.children(moment)[1:]:
        if effect in ("extend", "update", "merge"):
            yield Goal(child, "copy", want, at=moment.at)
        elif child.node is change.action.key and child.node is not change.action.value:
            yield Goal(child, "key")
        elif want == "whole":
            yield Goal(child, "copy", at=at)
    for result in context.flow.callees.produced(moment)[-control.MAX_SKIPS :] if effect == "reorder" else ():
        yield Goal(result, "operand")


def _of_object(context: Context, holder: Moment, life: Life, at: int, want: Want) -> Leads:
    history = life.history
    for name, positions in history.fields.items() if want == "whole" else ():
        if within(positions, life.known, at):
            yield Goal(holder, "operand", path=(Step("field", name, at),), at=at)
    others = [it for it in history.between(life.known, at)[-MAX_CHANGES:] if not history.change(it).action.field]
    for change, moment in history.done(context.sampler.sample(others), -1, at):
        is_library = not context.flow.moments.callees(moment)
        if is_library and (want == "whole" or change.action.effect != "unknown"):
            yield from _of_change(context, change, moment, "whole", at)
