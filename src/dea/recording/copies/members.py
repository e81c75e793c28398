"""Lists all that has been put into a holder, so that a part can be found by its value where nothing else tells."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from dea.recording.copies.callees import MAX_PRODUCED, Callees
from dea.recording.copies.following import UNSEEN, Following
from dea.recording.copies.history import Life
from dea.recording.copies.initial import COPYING, elements
from dea.recording.files.moments import Link, Moment
from dea.recording.files.values import Value

MAX_DEPTH = 6
_VIEWS = (*COPYING, "reverse", "items", "values", "zip", "enumerate", "pick")
_PUTTING = ("append", "set", "insert", "prepend", "default", "set_field")


class Members:
    def __init__(self, flow: Following, callees: Callees, life: Callable[[Moment, Value, int], Life]) -> None:
        self._flow, self._moments, self._callees, self._life = flow, flow.moments, callees, life
        self._indexes: dict[Hashable, tuple[dict[Hashable, list[Link]], bool]] = {}

    def matching(self, holder: Moment, at: int, wanted: Value) -> Link | None:
        """The link is sure if the value has an identity, or if all members are known and only one is equal."""
        made, path, *_ = self._flow.origin(holder)
        value = self._flow.value(holder)
        changes = len(self._flow.histories.of(value).between(-1, at)) if value and value.is_mutable else 0
        is_lazy = bool(value and value.family == "generator")
        if (known := (made or holder, len(path), changes, at * is_lazy)) not in self._indexes:
            self._indexes[known] = self._index(holder, at)
        index, is_whole = self._indexes[known]
        matches = index.get((wanted.family, wanted.key))
        return (
            matches[0]._replace(sure=wanted.is_identified or (is_whole and len(set(matches)) == 1)) if matches else None
        )

    def _index(self, holder: Moment, at: int) -> tuple[dict[Hashable, list[Link]], bool]:
        index: dict[Hashable, list[Link]] = defaultdict(list)
        is_whole = True
        for link in self.of(holder, at):
            if not self._flow.effort.spend(sparingly=True):
                return index, False
            if link.source and (found := self._flow.value(link.source)):
                index[found.family, found.key].append(link)
            else:
                is_whole = False
        return index, is_whole

    def of(self, holder: Moment, at: int, depth: int = MAX_DEPTH) -> Iterator[Link]:
        """Yields the last first. A link with no source stands for unknown ones."""
        value, made = self._flow.value(holder), self._flow.origin(holder).source
        if value and value.is_mutable and depth:
            yield from self._added(self._life(holder, value, at), at, depth)
        yield from self._first(made, at, depth) if made and depth else [UNSEEN]

    def _added(self, life: Life, at: int, depth: int) -> Iterator[Link]:
        for change, moment in life.history.done(life.history.positions, life.known, at):
            effect, given = change.action.effect, self._moments.children(moment)[1:]
            if effect in ("extend", "update", "merge"):
                inner = (it for source in given for it in self.of(source, moment.at, depth - 1))
                yield from (it._replace(via=(moment, *it.via)) for it in inner)
            elif effect in _PUTTING or effect == "unknown":
                yield from (
                    Link(it, via=(moment,)) for it in given if effect == "unknown" or it.node is change.action.value
                )

    def _first(self, made: Moment, at: int, depth: int) -> Iterator[Link]:
        node, children = made.node, self._moments.children(made)[::-1]
        if node.op == "comprehension":
            positions = (it for part in node.children[1:] for it in elements(self._flow, made, part, at)[::-1])
            yield from (Link(self._moments.at(it)) for it in positions)
        elif node.op in ("sequence", "mapping") or (node.op == "parameter" and self._flow.starred(made) is not None):
            for child in dict.fromkeys(
                children or [it for _, it in (node.op == "parameter" and self._flow.starred(made)) or ()]
            ):
                yield from self.of(child, made.at, depth - 1) if child.node.op == "spread" else [Link(child)]
        elif mapped := self._callees.mapped(made):
            yield from map(Link, mapped[::-1])
            yield from [UNSEEN] * (len(mapped) == MAX_PRODUCED)
        elif node.op in ("call", "compute", "received"):
            yield from self._of_operands(made, children, made.at if node.effect in COPYING else at, depth)
        else:
            yield UNSEEN

    def _of_operands(self, made: Moment, operands: list[Moment], at: int, depth: int) -> Iterator[Link]:
        """What a library returns may hold what it was given, what that holds, or what its callbacks returned."""
        is_view = made.node.effect in _VIEWS
        yield from [] if is_view else [UNSEEN]
        yield from map(Link, self._callees.produced(made)[::-1] if not is_view or made.node.effect == "copy" else ())
        yield from map(Link, self._callees.in_other_threads(made)[::-1])
        for operand in operands:
            value = self._flow.value(operand)
            if operand.node.op in ("comprehension", "spread", "sequence") or (value and value.is_identified):
                for link in self.of(operand, at, depth - 1):
                    yield link
                    yield from self._awaited(link.source, at, depth) if link.source and not is_view else ()
            is_argument = operand.node is not made.node.children[0] and made.node.op == "call"
            yield from [Link(operand)] * bool(not is_view and value and (is_argument or value.is_identified))

    def _awaited(self, member: Moment, at: int, depth: int) -> Iterator[Link]:
        """A library that is given coroutines or tasks, as `gather` is, hands on their results."""
        value = self._flow.value(member)
        if value and (value.family == "generator" or value.kind.name == "Task"):
            yield from self.of(member, at, depth - 1)
