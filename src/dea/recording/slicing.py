"""Collects the statements and branches that a value depends on, the nearest first."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count, islice
from typing import Literal, NamedTuple

import numpy as np

from dea.recording.branches import Branches, last_name
from dea.recording.flow import Flow
from dea.recording.focus import Focus, Span, Want, located, part_at, realigned
from dea.recording.history import REMOVING, Change, within
from dea.recording.moments import Link, Moment, Path, Step
from dea.recording.parts import Life
from dea.recording.samples import MANY, Sampler
from dea.recording.units import Node
from dea.recording.values import Value

MAX_GOALS = 6000
MAX_SMALL_GOALS = 40_000
"""For a slice of at most `SMALL` lines, which is one of a few loops."""
SMALL = 30
MAX_PIECES = 3000
MAX_SKIPS = 12

Role = Literal["made", "stored", "removed", "chose", "passed by", "looked up", "copied"]
"""What a statement has done for the value."""

# How far each kind of dependence leads away from the value.
OPERAND, GUARD, SKIP, HOLDER, CALLER, INSIDE = 1.0, 1.0, 1.5, 2.0, 2.0, 2.0
WHOLE = Focus()


class Goal(NamedTuple):
    moment: Moment
    focus: Focus = WHOLE
    at: int = 0
    """When its contents were read, if it is a container or an object."""
    role: Role = "made"
    """For a branch, why it matters."""
    sure: bool = True
    sampled: bool = False


@dataclass
class Entry:
    """The passes through one line, or through one branch in one direction."""

    moment: Moment
    """The nearest of them."""
    role: Role
    distance: float
    sure: bool
    note: str = ""
    narrow: bool = False
    """Whether it was reached by the very characters that are wrong."""
    sampled: bool = False
    passes: set[tuple[int, int]] = field(default_factory=set)
    """Each is a site and a position."""
    count: int = 1
    capped: bool = False


def _test_around(node: Node) -> Node | None:
    while node.parent and node.parent.statement is node.statement and node.op != "test":
        node = node.parent
    return node if node.op == "test" else None


class Slicer:
    def __init__(self, flow: Flow, branches: Branches) -> None:
        self._flow, self._branches, self._moments, self._parts = flow, branches, flow.moments, flow.parts
        self._sampler = Sampler(flow.events)
        self._waiting: list[tuple[float, int, Goal]] = []
        self._order = count()
        self._best: dict[Hashable, float] = {}
        self._done: set[Hashable] = set()
        self._visits: Counter[int] = Counter()
        self._summed: dict[int, tuple[int, int]] = {}
        """By site, the range in which the passes of an accumulation have been sampled."""
        self._goal, self._distance = Goal(None), 0.0  # type: ignore[arg-type]
        self._entries: dict[Hashable, Entry] = {}
        self.named: dict[str, str] = {}
        """Strings that were passed on the way, each with a name that it had. Some may be credentials."""
        self.is_whole = True

    def slice(self, goals: Iterable[Goal]) -> list[Entry]:
        for self._goal in goals:
            self._push(self._goal.moment, 0, self._goal.focus, self._goal.at, self._goal.role)
        for done in count():
            if not self._waiting or done >= (MAX_SMALL_GOALS if len(self._entries) <= SMALL else MAX_GOALS):
                break
            self._distance, _, self._goal = heappop(self._waiting)
            self._visit(self._goal)
        self.is_whole = not self._waiting
        for entry in self._entries.values():
            site, entry.count = Counter(site for site, _ in entry.passes).most_common(1)[0]
            entry.capped = self._visits[site] > MANY * 2
            if entry.sampled and entry.moment.at < self._flow.events.count:
                entry.count = max(entry.count, self._sampler.count(entry.moment.at))
        return list(self._entries.values())

    def _push(
        self,
        moment: Moment,
        cost: float,
        focus: Focus = WHOLE,
        at: int = 0,
        role: Role = "made",
        *,
        sure: bool = True,
        sampled: bool = False,
    ) -> None:
        goal = Goal(moment, focus, at or moment.at, role, self._goal.sure and sure, self._goal.sampled or sampled)
        value = None if focus.path else self._moments.recorded(moment)
        is_timeless = (
            focus.want == "identity" or (value is not None and not value.is_identified) or moment.node.op == "test"
        )
        key, distance = (moment, focus, 0 if is_timeless else goal.at), self._distance + cost
        if distance < self._best.get(key, np.inf):
            if key not in self._best or distance < self._best[key] - 0.5:
                heappush(self._waiting, (distance, next(self._order), goal))
            self._best[key] = distance

    def _is_new(self, *key: Hashable) -> bool:
        size = len(self._done)
        self._done.add(key)
        return len(self._done) > size

    def _show(self, moment: Moment, role: Role, note: str = "", cost: float = 0, *, sure: bool = True) -> None:
        node, goal = moment.node, self._goal
        outcome = self._outcome(moment)
        if not note and (test := _test_around(node)):
            moment = self._moments.around(moment, test)
            node, outcome = test, self._outcome(moment)
        entry = self._entries.get(key := (node.unit, node.line, outcome))
        if not entry:
            entry = self._entries[key] = Entry(moment, role, self._distance + cost, sure and goal.sure, note)
            entry.narrow = isinstance(goal.focus.want, Span)
        elif entry.role in ("copied", "looked up") and role == "made" and self._distance <= entry.distance + 1:
            entry.role = role
        if note and not entry.note:
            entry.moment, entry.note = moment, note
        entry.sampled |= goal.sampled
        entry.passes.add((node.site, moment.at))

    def _outcome(self, moment: Moment) -> bool | None:
        if moment.node.op == "test":
            return self._moments.outcome(self._moments.condition_of(moment))
        return False if moment.node.op == "done" else None

    # Goals.

    def _visit(self, goal: Goal) -> None:
        moment, (path, want), at = goal[:3]
        self._visits[moment.node.site] += 1
        if self._visits[moment.node.site] > MANY * 2 and not isinstance(want, Span):
            return
        if moment.node.op in ("test", "done", "handler", "raised") or goal.role != "made":
            self._visit_branch(moment, goal.role)
            return
        if path:
            self._visit_part(moment, path, want, at)
            return
        self._guard(moment)
        value = self._flow.value(moment)
        if value and value.is_mutable and want in ("whole", "shape") and self._contents(moment, value, at, want):
            want = "identity"
        link = self._flow.link(moment)
        if link and value and value.family == "string" and len(value.data) > 5:
            self.named.setdefault(value.data, moment.node.text)
        self._beside(moment, link)
        if link:
            self._follow(moment, link, want, at)
        else:
            self._made(moment, Focus((), want), at)

    def _visit_part(self, holder: Moment, path: Path, want: Want, at: int) -> None:
        """Takes one step at a time, so that each holder on the way is looked at."""
        link = self._parts.follow(holder, path[:1])
        self._past_part(holder, path[0], link)
        self._push(holder, HOLDER, Focus((), "identity"))
        if link.source and not link.path:
            self._stores(link)
            self._push(link.source, 0, Focus(path[1:], want), at, sure=self._goal.sure and link.sure)
        elif (link := self._parts.follow(holder, path)).source or link.via:
            self._follow(holder, link, want, at)
        else:
            self._push(holder, 0, Focus((), "shape"), path[0].at)

    def _stores(self, link: Link) -> None:
        for place, store in enumerate(link.via):
            self._show(store, "stored" if link.source else "removed", cost=place * OPERAND, sure=link.sure)
            self._guard(store)
            if not link.source or store.node.op != "store" or len(store.node.children) > 2:
                keys = store.node.children[2 if store.node.op == "store" else 1 :][:1]
                for key in (it for it in keys if not link.source or it is not link.source.node):
                    self._push(self._moments.child(store, key), OPERAND)

    def _follow(self, moment: Moment, link: Link, want: Want, at: int) -> None:
        self._stores(link)
        if not link.source:
            is_default = link.note == "absent" and moment.node.op == "call"
            if link.note != "absent" or is_default or not link.via:
                self._show(moment, "made", "default" if is_default else link.note, sure=link.sure)
            for default in moment.node.children[2:] if is_default else ():
                self._push(self._moments.child(moment, default), OPERAND, Focus((), want), at)
        elif link.path:
            self._show(moment, "looked up")
            self._guard(link.source)
            self._goal = self._goal._replace(sure=self._goal.sure and link.sure)
            self._made(link.source, Focus(link.path, want), at)
        else:
            if (
                moment.node.op in ("item", "call")
                and moment.node.effect != "self"
                and link.source.call is not moment.call
                and (link.via or moment.node.op == "item")
            ):
                self._show(moment, "looked up", cost=OPERAND)
            self._push(link.source, 0, Focus((), want), at, sure=self._goal.sure and link.sure)

    def _beside(self, moment: Moment, link: Link | None) -> None:  # noqa: C901
        """Follows what has decided which value a moment copies."""
        op, flow = moment.node.op, self._flow
        source = link.source if link else None
        if op == "variable" and source:
            variable, owner = flow.variables.read_by(moment)
            if self._is_new("past", variable, owner, moment.at):
                self._skips(self._branches.past_variable(variable, owner, source.at, moment.at))
        elif op == "choice":
            self._tests(self._moments.children(moment)[0], GUARD, "chose")
        elif op == "first":
            for earlier in self._moments.evaluated(moment)[:-1]:
                self._show(moment, "made", cost=GUARD)
                self._push(earlier, GUARD, Focus((), "shape"))
        elif link and (op in ("field", "item") or moment.node.effect in ("get", "pop", "default", "get_field")):
            holder, *keys = self._moments.children(moment)
            self._push(holder, HOLDER if source else OPERAND, Focus((), "identity"))
            for key in keys[:1]:
                self._push(key, OPERAND)
            if op != "call" or keys:
                step = flow.step_of(moment) if op != "call" else Step("key", flow.key(keys[0]), moment.at)
                self._past_part(holder, step, link)
        elif link and op == "element":
            self._push(self._moments.children(moment)[0], HOLDER, Focus((), "identity"))
        elif link and op == "compute" and moment.has_event:
            self._guard(moment)
        elif link and op == "call" and source and source.call is not moment.call:
            target = self._moments.child(moment, moment.node.children[0])
            if not moment.node.detail[1] and target.node.op != "constant" and not self._is_static(target.node):
                self._push(target, HOLDER, Focus((), "identity"))

    def _is_static(self, node: Node) -> bool:
        """Says whether a node is the name that something was defined or imported with."""
        writers = node.unit.variables[node.detail].writers if node.op == "variable" else []
        return bool(writers) and all(it.op in ("definition", "imported") for it in writers)

    def _past_part(self, holder: Moment, step: Step, link: Link) -> None:
        value = self._flow.value(holder)
        if not (value and value.is_mutable):
            return
        after = link.via[0].at if link.via else self._parts.life(holder, value, step.at).known
        if self._is_new("past", value.key, step.key, after, step.at):
            if step.by == "field":
                self._skips(self._branches.past_field(value, str(step.key), after, step.at))
            else:
                names = [holder.node.text, *(it.node.children[0].text for it in link.via[:1])]
                self._skips(
                    self._branches.past_changes(value, map(last_name, names), after, step.at),
                    SKIP + HOLDER * (value.family == "list"),
                )

    def _skips(self, positions: Sequence[int], cost: float = SKIP) -> None:
        by_key: dict[int, list[int]] = {}
        for position in positions:
            by_key.setdefault(self._flow.events.key(position), []).append(position)
        for found in by_key.values():
            chosen = found if len(found) <= MAX_SKIPS else [found[0], *found[-MAX_SKIPS + 1 :]]
            for position in chosen[::-1]:
                self._push(self._moments.at(position), cost, role="passed by", sampled=self._goal.sampled)

    # Branches.

    def _guard(self, moment: Moment) -> None:
        if guard := self._branches.guard(moment):
            self._push(guard, GUARD, role="chose")
        elif moment.node.scope.kind != "inline" and self._is_new("caller", moment.call):
            caller = self._flow.calls.caller(moment.call, moment.at)
            position = caller.previous(self._flow.calls.began(moment.call, moment.at)) if caller else -1
            if caller and position >= 0:
                self._push(self._moments.at(position), CALLER, role="copied")

    def _tests(self, condition: Moment, cost: float, role: Role) -> None:
        self._push(self._moments.evaluated(condition)[-1], cost, role=role)

    def _visit_branch(self, moment: Moment, role: Role) -> None:
        """With the role `copied`, it is only the place from which a call was made."""
        op = moment.node.op
        if op == "test" and moment.node.parent and (role != "copied" or self._moments.outcome(moment) is not None):
            tests = self._moments.evaluated(moment._replace(node=moment.node.parent))
            for test in tests[::-1]:
                self._show(test, "chose" if role == "copied" else role)
                operand = self._moments.children(test)[0]
                self._push(operand, OPERAND * (1 if test is tests[-1] else 1.5), Focus((), "shape"))
            self._guard(tests[0])
            return
        if op in ("element", "done") and role != "copied":
            iterable = self._moments.children(moment)[0]
            if op == "done" or role == "passed by":
                self._show(moment, role, cost=HOLDER * (moment.call.previous(moment.at) != iterable.at))
            self._push(iterable, HOLDER, Focus((), "shape"), moment.at)
        elif op in ("handler", "raised") and role != "copied":
            self._caught(moment)
        self._guard(moment)

    def _caught(self, moment: Moment) -> None:
        """Follows an exception to the statement that raised it."""
        if moment.node.op == "handler":
            self._show(moment, "chose")
        arrived = within(moment.call.exceptions, -1, moment.at + 1)
        for root in self._flow.failure(self._moments.at(arrived[-1])) if arrived else ():
            self._show(root, "made", "raised", OPERAND)
            self._push(root, OPERAND)

    # Values that are no copies.

    def _made(self, moment: Moment, focus: Focus, at: int) -> None:
        node, want = moment.node, focus.want
        if (
            node.op == "definition"
            or self._is_static(node)
            or (node.op == "constant" and isinstance(node.detail, list) and node.parent)
        ):
            return
        if node.op in ("store", "delete", "condition", "test"):
            for child in self._moments.children(moment):
                self._push(child, 0)
            return
        if node.op == "parameter":
            self._parameter(moment, want, at)
            return
        operands = self._operands(moment, want)
        if isinstance(want, Span) and not focus.path and self._narrowed(moment, want, at):
            return
        self._show(moment, "made", cost=HOLDER * (want == "identity"))
        if want == "identity" or (
            want == "shape"
            and node.op in ("sequence", "mapping")
            and not any(it.op == "spread" for it in node.children)
        ):
            return
        if want == "shape" and node.op == "comprehension":
            self._selection(moment)
        elif not self._accumulates(moment, operands):
            for operand, wanted in operands:
                deep = INSIDE * ((value := self._moments.recorded(operand)) is not None and value.family == "object")
                is_kept = node.op in ("sequence", "mapping", "comprehension") or node.effect in (
                    "copy",
                    "slice",
                    "select",
                )
                self._push(
                    operand,
                    OPERAND + deep,
                    Focus((), wanted),
                    at if is_kept and node.op != "call" else moment.at,
                    sampled=self._goal.sampled or self._is_sampled(operand),
                )

    def _is_sampled(self, moment: Moment) -> bool:
        return (
            moment.has_event
            and any(start <= moment.at < stop for start, stop, _ in self._sampler.ranges[-1:])
            and moment.node.parent is not self._goal.moment.node
        )

    def _parameter(self, moment: Moment, want: Want, at: int) -> None:
        call = self._flow.caller_of(moment)
        stars, has_default = moment.node.detail[2:]
        if stars and call:
            for keyword, argument in self._moments.arguments(call):
                if bool(keyword) == (stars == "**") and want != "identity":
                    self._push(argument, OPERAND, at=at)
        elif want != "identity":
            self._show(moment, "made", "default" if call and has_default else "given")
            for root in self._flow.statement_around(moment)[-1:] if not call else ():
                for operand in (it for it in self._moments.children(root) if it.at < moment.at or not it.node.logged):
                    self._push(operand, HOLDER, sure=False)

    def _operands(self, moment: Moment, want: Want) -> list[tuple[Moment, Want]]:
        node, children = moment.node, self._moments.children(moment)
        if want == "identity":
            return []
        if node.op == "comprehension":
            return [(it, "whole") for it in self._elements(moment)] if want != "shape" else []
        wanted: Want = "whole"
        if node.effect in ("size", "identity") or node.detail in ("is", "not"):
            wanted = "identity" if node.effect == "identity" or node.detail == "is" else "shape"
        elif want == "shape" and node.effect in ("copy", "reverse", "enumerate", "zip", "items", "values"):
            wanted = "shape"
        elif node.op == "compute" and node.detail == "in" and len(children) == 2 and self._membership(*children):
            return [(children[0], "whole")]
        produced = (
            self._flow.produced(moment)
            if node.op in ("call", "received") or (node.op == "compute" and moment.has_event)
            else []
        )
        by_position = {it.at: it for it in produced}
        listed = [
            (by_position[it], "whole")
            for it in self._sampler.sample(sorted(by_position), self._moments.window(moment)[0])
        ]
        is_made_by_user = node.op == "call" and any(
            it.call.scope and it.call.scope.role == "constructs"
            for it in map(self._flow.calls.stretch, self._moments.callees(moment)[-2:])
        )
        return [*listed, *((it, wanted) for it in ([] if is_made_by_user else children))]  # type: ignore[list-item]

    def _membership(self, key: Moment, holder: Moment) -> bool:
        """Follows `key in holder` to what put that key there or removed it, where the holder is a map or a set."""
        value, found = self._flow.value(holder), self._flow.key(key)
        if not value or value.family not in ("map", "set") or found is ...:
            return False
        link = self._parts.follow(holder, (step := Step("key", found, holder.at),))
        self._stores(link._replace(source=link.source and key))
        self._past_part(holder, step, link)
        self._push(holder, OPERAND, Focus((), "identity" if link.via or link.note else "shape"))
        return True

    def _elements(self, made: Moment) -> list[Moment]:
        self._selection(made)
        start = self._moments.child(made, made.node.children[0]).at
        found = (self._parts.elements(made, it, max(self._goal.at, made.at)) for it in made.node.children[1:])
        return [self._moments.at(it) for positions in found for it in self._sampler.sample(positions, start)]

    def _selection(self, made: Moment) -> None:
        """Follows what has decided which elements a comprehension has."""
        iterable = self._moments.child(made, made.node.children[0])
        self._push(iterable, OPERAND, Focus((), "shape"), made.at)
        element = made.node.children[1]
        for branch, _ in element.unit.needs(element.statement):
            for test in branch.children if branch.op == "condition" else ():
                self._skips(
                    [
                        it
                        for it in made.call.between(test.site, iterable.at, made.at)
                        if self._moments.outcome(self._moments.at(it)) is not None
                    ][-MAX_PIECES:],
                    GUARD,
                )

    def _accumulates(self, moment: Moment, operands: list[tuple[Moment, Want]]) -> bool:
        """Takes all passes of a long accumulation at once, such as `total += item`, and samples them."""
        site = moment.node.site
        first, last = self._summed.get(site, (0, -1))
        if not first <= moment.at <= last:
            if not (moment.has_event and self._is_new("sum", site, moment.call)):
                return False
            passes = self._flow.accumulation(moment)
            if len(passes) <= MANY:
                return False
            first, last = passes[0], passes[-1]
            self._summed.update(
                dict.fromkeys(np.unique(self._flow.events.sites[np.asarray(passes)]).tolist(), (first, last))
            )
            for position in self._sampler.sample(
                passes, moment.call.previous(first) if moment.call.previous(first) > 0 else first
            ):
                self._push(self._moments.at(position), 0, sampled=True)
            self._goal = self._goal._replace(sampled=True)
            self._show(moment, "made")
        for operand, wanted in operands:
            if moment.at == first or not self._flow.is_previous_value(moment, operand):
                self._push(operand, OPERAND, Focus((), wanted), moment.at)
        return True

    # Text.

    def _narrowed(self, moment: Moment, span: Span, at: int) -> bool:
        """Follows only the operands that have given the wrong characters. Says whether it could tell which they are."""
        pieces = list(islice(self._pieces(moment, span), MAX_PIECES))
        values = [self._flow.value(it) if it else None for it, _ in pieces]
        places = located(span, values)
        covering = [index for index, it in enumerate(places) if it and span.is_inside(*it)]
        if not covering:
            self._show(moment, "made")
        else:
            self._show(moment, "copied", cost=HOLDER)
        for index, ((piece, link), value, place) in enumerate(zip(pieces, values, places, strict=True)):
            inner = span.within(*place) if place else None
            if (
                (covering and index != covering[0])
                or (place and not inner)
                or (not place and self._is_elsewhere(span, places, index, moment))
            ):
                continue
            if link:
                self._stores(link)
            if piece:
                self._push(piece, 0 if covering else OPERAND, self._focus_in(span, inner, value, moment.at), moment.at)
        if not covering or span.start == span.end:
            self._gaps(moment, span, pieces, places)
        return True

    def _is_elsewhere(self, span: Span, places: Sequence[tuple[int, int] | None], index: int, moment: Moment) -> bool:
        """Says whether a piece of unknown text lies between others, away from the span."""
        node = moment.node
        is_joined = (
            node.detail in ("+", "+=", "text")
            if node.op == "compute"
            else node.op == "call" and node.detail[0] in ("join", "print")
        )
        start = next((it[1] for it in places[:index][::-1] if it), 0)
        end = next((it[0] for it in places[index + 1 :] if it), len(span.text))
        return is_joined and start <= end and not span.within(start, end)

    def _focus_in(self, outer: Span, inner: Span | None, value: Value | None, at: int) -> Focus:
        if not value:
            return Focus()
        if value.family == "string":
            return Focus((), inner or realigned(outer, value) or "whole")
        return part_at(inner or outer, at) if value.is_identified else Focus()

    def _pieces(self, moment: Moment, span: Span) -> Iterator[tuple[Moment | None, Link | None]]:
        """Yields what a text was put together from, in order; for an element of a list, with how it came there."""
        node, children = moment.node, self._moments.children(moment)
        if node.op == "call" and node.detail[0] == "join" and len(children) == 2:
            yield from self._joined(children[1], moment.at)
            yield (children[0], None) if node.children[0].op != "constant" else (None, None)
            return
        yield from ((it, None) for it in (self._flow.produced(moment) if node.op == "call" else ()))
        for child in children[1:] + children[:1] if node.op == "call" else children:
            if child.node.op == "sequence" or (child.node.op == "compute" and not child.node.logged):
                yield from self._pieces(child, span)
            elif not (child.node.op == "constant" and isinstance(child.node.detail, list)) and not self._is_static(
                child.node
            ):
                yield child, None

    def _joined(self, holder: Moment, at: int) -> Iterator[tuple[Moment | None, Link | None]]:
        value, (made, path, *_) = self._flow.value(holder), self._flow.origin(holder)
        size = (
            value
            and value.family in ("list", "tuple")
            and self._parts.size(self._parts.life(holder, value, at), value, at)
        )
        self._push(holder, HOLDER, Focus((), "identity"))
        links = [self._parts.follow(holder, (Step("index", it, at),)) for it in range(min(size or 0, MAX_PIECES))]
        if not links or any(it.path or not it.source for it in links):
            links = list(islice(self._parts.members(holder, at), MAX_PIECES))[::-1]
            if made and not path and (found := self._flow.produced(made)) and value and value.family == "generator":
                links = list(map(Link, found))
        for link in links:
            yield (link.source, link) if link.source else (holder, None)

    def _gaps(
        self,
        moment: Moment,
        span: Span,
        pieces: Sequence[tuple[Moment | None, Link | None]],
        places: Sequence[tuple[int, int] | None],
    ) -> None:
        """Follows the branches that have passed an append by, just where the text is wrong."""
        if moment.node.op != "call" or moment.node.detail[0] != "join" or len(moment.node.children) != 2:
            return
        holder = self._moments.children(moment)[1]
        timed = [
            (place, link.via[0]) for (_, link), place in zip(pieces, places, strict=True) if place and link and link.via
        ]
        value, made = self._flow.value(holder), self._flow.origin(holder).source
        if made and made.node.op == "comprehension":
            self._selection(made)
        if value and value.family == "list":
            after = max((it.at for place, it in timed if place[1] <= span.start), default=made.at if made else -1)
            before = min((it.at for place, it in timed if place[0] >= span.end and it.at > after), default=moment.at)
            names = {holder.node.text, *(it.node.children[0].text for _, it in timed)}
            self._skips(self._branches.past_changes(value, map(last_name, names), after, before), GUARD)

    # Containers and objects.

    def _contents(self, holder: Moment, value: Value, at: int, want: Want) -> bool:
        """Follows the changes that have left their mark. Says whether that covers what it was made with too."""
        life = self._parts.life(holder, value, at)
        changes = life.history.between(life.known, at)
        if not self._is_new("contents", value.key, want, changes[-1] if changes else life.known):
            return False
        if value.family in ("object", "module", "class"):
            self._fields(holder, life, at, want) if value.family == "object" else None
            return False
        names = {holder.node.text, *(self._flow.events.node_at(it).text for it in (*changes[:3], *changes[-3:]))}
        self._skips(self._branches.past_changes(value, map(last_name, names), life.known, at))
        sizes = self._flow.events.payloads[np.asarray(changes, np.intp)] >> 48
        empty = int(np.flatnonzero(sizes == 0)[-1]) if (sizes == 0).any() else 0
        is_emptied = empty > 0 and life.history.change(changes[empty]).action.effect != "merge"
        changes = changes[empty - 1 if is_emptied else 0 :]
        size = (
            self._parts.size(life, value, at)
            if value.family == "list" and within(life.history.not_appends, life.known, at)
            else None
        )
        is_exact = want == "whole" and size is not None and size <= MANY
        for index in range(size or 0) if is_exact else ():
            self._push(holder, 0, Focus((Step("index", index, at),)), at)
        chosen = self._sampler.sample(changes, life.known)
        self._goal = self._goal._replace(sampled=self._goal.sampled or len(chosen) < len(changes))
        for change, moment in life.history.done(chosen, -1, at):
            effect = change.action.effect
            is_put = effect not in (*REMOVING, "reorder", "unknown")
            if (
                (is_exact and is_put)
                or (want == "shape" and effect == "set" and value.family == "list")
                or self._is_replaced(life, change, at, value)
            ):
                continue
            self._change(
                moment,
                "stored" if effect not in REMOVING else "removed",
                "shape" if want == "shape" and is_put else "whole",
                at,
                change.action.key,
            )
        return is_exact or is_emptied

    def _is_replaced(self, life: Life, change: Change, at: int, value: Value) -> bool:
        if value.family != "map" or change.action.effect != "set":
            return False
        ways = life.history.keys.get(self._flow.histories.key(change.position, change.action), {})
        return any(
            within(ways.get(it, ()), change.position, at) for it in ("puts", "removes")
        ) and ways is not life.history.keys.get(...)

    def _change(self, moment: Moment, role: Role, want: Want, at: int, key: Node | None) -> None:
        self._show(moment, role)
        self._guard(moment)
        is_bulk = moment.node.op == "compute" or moment.node.effect in ("extend", "update")
        for child in self._moments.children(moment)[1:]:
            if want == "whole" or is_bulk or (child.node is key and moment.node.op == "store"):
                self._push(
                    child,
                    OPERAND if role == "removed" or want != "whole" else 0,
                    Focus((), want if is_bulk else "whole"),
                    at,
                )
        if moment.node.effect == "reorder":
            for result in self._flow.produced(moment)[-MAX_SKIPS:]:
                self._push(result, OPERAND)

    def _fields(self, holder: Moment, life: Life, at: int, want: Want) -> None:
        for name, positions in life.history.fields.items() if want == "whole" else ():
            if within(positions, life.known, at):
                self._push(holder, OPERAND, Focus((Step("field", name, at),)), at)
        others = [
            it for it in life.history.between(life.known, at)[-MAX_PIECES:] if not life.history.change(it).action.field
        ]
        for change, moment in life.history.done(self._sampler.sample(others), -1, at):
            if not self._moments.callees(moment) and (want == "whole" or change.action.effect != "unknown"):
                self._change(moment, "stored", "whole", at, None)
