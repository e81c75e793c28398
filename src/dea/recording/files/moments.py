"""Defines a moment, which is one evaluation of one node, and finds its neighbours: its operands, and whom it called."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dea.recording.files.calls import Call, Calls, Stretch
from dea.recording.files.events import Events
from dea.recording.files.units import Node
from dea.recording.files.values import Value


class Moment(NamedTuple):
    call: Call
    node: Node
    at: int
    """The position of its event. If it has none, a position by which it had been evaluated."""
    since: int | None = None
    """In a statement that has not come this far: the last position before that statement."""

    @property
    def has_event(self) -> bool:
        return self.node.logged and self.since is None


class Step(NamedTuple):
    """Leads from a container or an object to one of its parts, as that was at a position."""

    by: Literal["field", "key", "index", "round", "value"]
    """A round is one of a loop over it. By `value`, only what the part was found to be tells which it is."""
    key: object
    at: int


Path = tuple[Step, ...]


class Link(NamedTuple):
    """Says that a value is a copy."""

    source: Moment | None
    """None if there was no such part, or if code that is not recorded has put it there."""
    path: Path = ()
    """The part of the source's value that it is, where nothing more is known of that part."""
    via: tuple[Moment, ...] = ()
    """The statements that stored it on the way, the last first; or the one that removed it."""
    sure: bool = True
    """False if only equal values show it."""
    note: Literal["", "absent", "unseen", "dropped", "cached"] = ""


class Moments:
    def __init__(self, events: Events) -> None:
        self.events, self.calls = events, Calls(events)

    def at(self, position: int) -> Moment:
        return Moment(self.calls.at(position), self.events.node_at(position), position)

    def child(self, parent: Moment, node: Node) -> Moment:
        call, _, at, since = parent
        if not node.logged:
            return Moment(call, node, at, since)
        found = call.last(node.site, at + 1)
        if found < 0 and node.scope is not parent.node.scope:  # a generator expression runs wherever it is asked
            found = self.events.last(node.site, at)
            return self.at(found) if found >= 0 else Moment(call, node, at, -1)
        return (
            Moment(call, node, found)
            if found > (since if since is not None else -1)
            else Moment(call, node, at, -1 if since is None else since)
        )

    def children(self, parent: Moment) -> list[Moment]:
        return [self.child(parent, it) for it in parent.node.children]

    def evaluated(self, parent: Moment) -> list[Moment]:
        """Gives the children of a condition or of a `first` that were reached."""
        first, *others = self.children(parent)
        return [first, *(it for it in others if it.has_event and it.at > first.at)]

    def condition_of(self, test: Moment) -> Moment:
        """Gives the evaluation of the whole condition that a test is part of."""
        condition = test.node.parent
        assert condition
        while self.outcome(test) is None:
            others = (it for it in condition.children if it.site > test.node.site)
            if not (
                later := [at for it in others for at in test.call.between(it.site, test.at, self.events.count)[:1]]
            ):
                break
            test = self.at(min(later))
        return test._replace(node=condition)

    def around(self, inner: Moment, node: Node) -> Moment:
        """Gives the evaluation of a node that another is part of."""
        if node is inner.node:
            return inner
        if inner.since is not None:
            return self.child(inner, node)
        last = node.last_logged()
        if not last or (not inner.node.logged and last.site <= self.events.site[inner.at]):
            return self.child(inner, node)
        return self.completed(inner.call, node, inner.at)

    def outcome(self, branch: Moment) -> bool | None:
        """Gives the way that a branch went; None for a test after which the next was needed."""
        op = branch.node.op
        if op == "condition":
            return self.outcome(self.evaluated(branch)[-1])
        if op == "test":
            return branch.node.detail[self.events.payload[branch.at]] if branch.has_event else None
        return op != "done"

    def completed(self, call: Call, node: Node, position: int) -> Moment:
        """Gives the evaluation of a node during which an event has come."""
        last, end = node.last_logged(), call.next_exception(position)
        if last and (found := call.between(last.site, position - 1, end)):
            return Moment(call, node, found[0])
        return self.unfinished(call, node, end)

    def unfinished(self, call: Call, node: Node, at: int) -> Moment:
        """Gives a node of the statement that a call was in the middle of."""
        position, highest = call.previous(at), self.events.site_count
        while position >= 0:
            other = self.events.node_at(position)
            if other.statement is node.statement and other.site < highest and other.op not in ("raised", "element"):
                highest = other.site
            elif other.scope.kind != "inline" or other.scope is node.scope:
                break
            position = call.previous(position)
        return self.child(Moment(call, node, at, position), node)

    def under_way(self, call: Call, position: int) -> Moment | None:
        """Gives the call that a function was making, when an event came that is not its own."""
        last = call.previous(position)
        node = self.events.node_at(last).parent if last >= 0 else None
        while node and node.op != "call":
            if node.op == "comprehension" and node.detail == "generator" and node.logged:  # it ran after it was made
                return self.under_way(call, call.last(node.site, last) + 1)
            node = node.parent
        return self.completed(call, node, last) if node else None

    def callees(self, moment: Moment) -> Sequence[int]:
        """Gives the rows of the stretches that ran for this node, once its operands had been evaluated."""
        return self.calls.rows(moment.call, *self.window(moment))

    def window(self, moment: Moment) -> tuple[int, int]:
        call, node, at, since = moment
        if node.op == "call" and not node.logged and since is None and (last := node.last_logged()):
            opened = call.last(last.site, at + 1)
            return opened, call.next(opened)
        return call.previous(at), at

    def extent(self, moment: Moment) -> tuple[int, int]:
        """Gives two positions between which a call has run the lambdas that it was given."""
        call, node, at, _ = moment
        logged = [self.child(moment, it).at for it in node.children if it.logged]
        if node.logged:
            return max(logged, default=call.last(node.site, at)), at
        start = end = self.window(moment)[0]
        while (end := call.next(end)) < self.events.count and self.events.node_at(end).scope.kind == "inline":
            pass
        return start, end

    def result(self, stretch: Stretch) -> Moment | None:
        """Gives what a stretch returned or yielded, if it did."""
        call, start, end = stretch
        if not call.scope or end >= self.events.count:
            return None
        if self.events.node_at(end).op not in ("mark", "raised"):
            return self.at(end)
        found = call.latest([*call.scope.results, *call.scope.yields], end)
        return self.at(found) if found >= start and call.next_exception(found) > end else None

    def ending(self, call: Call) -> Moment | None:
        """Gives what a call has returned."""
        return self.result(Stretch(call, call.start, call.end))

    def raised(self, call: Call) -> Moment | None:
        """Gives the event of the exception that has ended a call."""
        has_failed = call.end < self.events.count and not self.ending(call)
        return self.at(call.exceptions[-1]) if has_failed and call.exceptions else None

    def is_closing(self, raised: int) -> bool:
        """Says whether an exception only ends a generator that nobody asks any more."""
        return self.events.preview(raised) == "GeneratorExit()"

    def recorded(self, moment: Moment) -> Value | None:
        """Gives the value that a moment's own event or node holds."""
        if moment.node.op == "constant":
            return Value.of(moment.node.detail)
        is_own = moment.has_event and moment.node.op != "test" and moment.node.effect != "self"
        return self.events.value(moment.at) if is_own else None

    def arguments(self, call: Moment) -> Iterator[tuple[str | None, Moment]]:
        """Yields the arguments of a call, each with its keyword."""
        return zip(call.node.detail[2], (self.child(call, it) for it in call.node.children[1:]), strict=False)
