"""The rules for what a library does to a value unseen: it puts elements in order, and it uses an iterator up."""

from collections.abc import Iterator

import numpy as np

from dea.portable.recording import FIRST_SITE
from dea.recording.copies.flow import Flow
from dea.recording.files.events import IDENTITY
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node
from dea.recording.files.values import Value
from dea.recording.slicing.branches import MAX_SCANNED
from dea.recording.slicing.control import MAX_SKIPS
from dea.recording.slicing.goals import Context, Finding, Goal, Lead, Leads, guarded

_ITERATORS = ("iterator", "map", "filter", "zip", "enumerate", "reversed", "chain", "islice", "reader", "iowrapper")
"""How the names of their types end."""


def ordering(context: Context, holder: Moment, at: int, lead: Lead) -> Leads:
    """Yields the call that last put a list in order before a position, and so decided what is at an index."""
    flow = context.flow
    if not (value := flow.value(holder)) or value.family != "list":
        return
    history, _, known = flow.parts.life(holder, value, at)
    made, path, *_ = flow.origin(holder)
    if last := next(history.done(history.reorderings, known, at), None):
        yield Goal(last[1], lead, "order")
    elif made and not path and made.node.effect == "select":
        yield Goal(made, lead, "order")


def of_order(context: Context, call: Moment) -> Leads:
    """Takes a call that has sorted elements or picked one, and yields the keys and the options that it went by."""
    yield Finding(call, "chose")
    yield guarded(call)
    keys = context.flow.callees.produced(call)
    yield from (Goal(it, "key", sampled=len(keys) > MAX_SKIPS) for it in keys[-MAX_SKIPS:])
    yield from (Goal(it, "key") for keyword, it in context.flow.moments.arguments(call) if keyword)


def earlier_use(context: Context, read: Moment, value: Value) -> Leads:
    """Yields the last other statement that has taken elements from an iterator, before this one does."""
    is_iterator = value.family == "generator" or (
        value.family == "object" and value.kind.name.lower().endswith(_ITERATORS)
    )
    if not (is_iterator and read.node.op in ("variable", "field") and _is_consumed(read.node)):
        return
    flow, events = context.flow, context.flow.events
    made, written = (it and it.source for it in (flow.origin(read), flow.link(read)))
    # A generator loses its identity as it ends, so it goes by the one that it had before.
    identities = [it.data for copy in (made, written, read) if copy and (it := flow.value(copy)) and it.is_identified]
    start = max(made.at if made else 0, read.at - MAX_SCANNED)
    positions = np.flatnonzero(events.payloads[start : read.at] & IDENTITY == identities[0])[-MAX_SKIPS:] + start
    holders = (flow.moments.at(it) for it in positions.tolist() if events.site[it] >= FIRST_SITE)
    uses = (it for holder in holders for it in _uses(flow, holder, read))
    if last := max(uses, key=lambda it: it.at, default=None):
        yield Finding(last, "removed", "consumed")
        yield guarded(last)


def _uses(flow: Flow, holder: Moment, read: Moment) -> Iterator[Moment]:
    """Yields what has consumed an event's value, or a variable that took it. A variable's read has no event."""
    for node in filter(_is_consumed, [holder.node, *holder.node.unit.readers.get(holder.node, ())]):
        position = holder.call.latest(node.statement.nodes, read.at)
        if node.statement is not read.node.statement and position >= holder.at:
            use = flow.moments.at(position)
            if flow.origin(flow.moments.child(use, node)) == flow.origin(read):
                yield use if use.node.op in ("element", "done") else flow.moments.child(use, node.parent or node)


def _is_consumed(node: Node) -> bool:
    if not (user := node.parent):
        return False
    if user.op == "call":
        return user.effect not in ("identity", "append") and bool(user.effect or user.detail[1])
    return user.op in ("element", "done", "comprehension", "spread") or user.operator == "in"
