"""Finds what put a part into a container or an object: a change to it, or the expression that made it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol

from dea.recording.history import Change, Histories, History, within
from dea.recording.moments import Link, Moment, Moments, Path, Step
from dea.recording.units import Node
from dea.recording.values import Value
from dea.recording.variables import Variables

MAX_HOPS = 200
MAX_MEMBERS = 20_000
MAX_MOVES = 5000
"""How many insertions and removals an element of a list is followed back through, before its value has to tell."""

ABSENT, UNSEEN = Link(None, note="absent"), Link(None, note="unseen")
_FRESH = ("sequence", "mapping", "comprehension", "compute")
_FRESH_EFFECTS = ("copy", "slice", "select")


class Flow(Protocol):
    """What `Parts` needs of `flow.Flow`, which in turn needs it."""

    moments: Moments
    variables: Variables
    histories: Histories

    def value(self, moment: Moment) -> Value | None: ...

    def key(self, moment: Moment) -> Hashable: ...

    def origin(self, moment: Moment) -> Link: ...

    def produced(self, moment: Moment) -> list[Moment]: ...


class Life(NamedTuple):
    """The changes to one container or object."""

    history: History
    born: int
    """Those before this position were to another that had the same identity."""
    known: int
    """Those before this one may have been: it then came from code that is not recorded."""


class Parts:
    def __init__(self, flow: Flow) -> None:
        self._flow, self._moments, self._histories = flow, flow.moments, flow.histories
        self._indexes: dict[Hashable, tuple[dict[Hashable, list[Link]], bool]] = {}

    def follow(self, holder: Moment, path: Path, wanted: Value | None = None) -> Link:
        """`wanted` is what the part was seen to be. A link to any other value is never given."""
        link = Link(holder, path)
        for _ in range(MAX_HOPS):
            if not (link.source and link.path):
                break
            holder, (step, *rest) = link.source, link.path
            found = self._step(holder, step, None if rest else wanted)
            if not found:
                origin = self._flow.origin(holder)
                source, path = (origin.source, origin.path) if origin.source else (holder, ())
                return link._replace(source=source, path=path + link.path)
            link = Link(found.source, (*found.path, *rest), found.via + link.via, found.sure and link.sure, found.note)
        return link

    def life(self, holder: Moment, value: Value, at: int) -> Life:
        made, path, *_ = self._flow.origin(holder)
        history, born = self._histories.of(value), self._histories.created(value, at)
        if not made or not value.is_identified:
            return Life(history, born, born)
        node = made.node
        if node.op == "parameter":
            is_new = not path and node.scope.role == "constructs" and node.detail[1] == 0
            return Life(history, max(born, made.at) if is_new else born, born)
        began = self._moments.window(made)[0] if node.op == "call" else made.at - 1
        is_new = (
            node.op in _FRESH
            or node.effect in _FRESH_EFFECTS
            or (node.op == "call" and node.detail[0] == value.kind.name)
        )
        if not (is_new or node.op == "call"):
            return Life(history, born, born)
        return Life(history, max(born, began) if is_new and not path else born, began)

    def _step(self, holder: Moment, step: Step, wanted: Value | None) -> Link | None:
        """Gives None if nothing more is known of the part than where its holder came from."""
        value, origin = self._flow.value(holder), self._flow.origin(holder)
        found: Link | Step = step
        if value and value.family in ("list", "tuple") and step.by == "key":
            found = step._replace(by="index") if type(step.key) is int else step._replace(by="value")
        if value and value.is_mutable and isinstance(found, Step):
            found = self._changed(self.life(holder, value, step.at), value, found, wanted)
        link = found if isinstance(found, Link) else None
        if isinstance(found, Step) and origin.source and found.by != "value":
            link = self._initial(origin.source, (*origin.path, found), wanted)
        if not link and value and step.by == "field":
            link = self._of_class(value, step)
        if wanted and not (link and self._agrees(link, wanted)):
            matched = None if step.by == "field" and link else self._matched(holder, step.at, wanted)
            return matched or (UNSEEN if link and link.source else None)
        return link

    def _agrees(self, link: Link, wanted: Value) -> bool:
        return bool(link.source and (link.path or not wanted.differs(self._flow.value(link.source))))

    # Changes.

    def _changed(self, life: Life, value: Value, step: Step, wanted: Value | None) -> Link | Step:
        """Gives the change that decided the part; or else the step that led to it in the holder as it was made."""
        if step.by == "field":
            found = self._last_field(life, value, step)
        elif value.family == "list" and step.by in ("index", "round"):
            found = self._in_list(life, value, step)
        elif step.by == "key":
            found = self._in_map(life, step, wanted)
        elif step.by == "round" and wanted and value.family == "map":
            found = self._key_of_map(life, step, wanted)
        else:
            return step._replace(by="value") if life.history.between(life.born, step.at) else step
        if isinstance(found, Link) and found.via and found.via[0].at < life.known:
            return found._replace(sure=False) if wanted else step
        return found

    def _put(self, change: Change, moment: Moment, *path: Step) -> Link:
        if change.action.effect in ("delete", "delete_field") or not change.action.value:
            return ABSENT._replace(via=(moment,))
        return Link(self._moments.child(moment, change.action.value), path, (moment,))

    def _last_field(self, life: Life, value: Value, step: Step) -> Link | Step:
        stores = life.history.done(life.history.fields.get(str(step.key), ()), life.born, step.at)
        found = next((self._put(*it) for it in stores), None)
        if value.family in ("module", "class") and (own := self._of_class(value, step)) and own.source:
            return found if found and found.via[0].at > own.source.at else own
        return found or step

    def _of_class(self, value: Value, step: Step) -> Link | None:
        variables, name = self._flow.variables, str(step.key)
        if value.family == "module":
            candidates = variables.of_modules(name, value.data)
        else:
            candidates = variables.of_classes(name, [value.data] if value.family == "class" else value.kind.bases)
        return next((Link(it) for one in candidates if (it := variables.last_write(one, None, step.at))), None)

    def _in_map(self, life: Life, step: Step, wanted: Value | None) -> Link | Step:
        history, ways = life.history, life.history.keys.get(step.key, {})
        put = next(history.done(ways.get("puts", ()), life.born, step.at), None)
        after, found = (put[0].position, self._put(*put)) if put else (life.born, step)
        for change, moment in islice(history.done(history.wholesale, after, step.at), MAX_HOPS):
            if change.action.effect == "clear":
                after, found = change.position, ABSENT._replace(via=(moment,))
                break
            if (link := self._in_arguments(change, moment, step, wanted)) and (not link.path or found is step):
                after, found = change.position, link
                if not link.path:
                    break
        # Of several removals the first counts, and so does the first default after the last of them.
        removals = within(ways.get("removes", ()), after, step.at)
        if removed := next(history.done(removals[:1], after, step.at), None):
            after, found = removals[-1], ABSENT._replace(via=(removed[1],))
        defaults = within(ways.get("default", ()), after, step.at)[:1]
        if default := next(history.done(defaults, after, step.at), None):
            link = self._put(*default)
            is_absent = isinstance(found, Link) and not found.source
            return link if is_absent or (found is step and (not wanted or self._agrees(link, wanted))) else found
        return found

    def _in_arguments(self, change: Change, moment: Moment, step: Step, wanted: Value | None) -> Link | None:
        """Looks for a key in what an update was given."""
        if change.action.effect not in ("update", "merge"):
            return None
        given = (
            self._moments.arguments(moment) if moment.node.op == "call" else [(None, self._put(change, moment).source)]
        )
        for keyword, argument in reversed(list(given)):
            if argument and keyword in (None, "**", step.key):
                link = Link(argument) if keyword == step.key else self.follow(argument, (step._replace(at=moment.at),))
                if link.source and (not wanted or self._agrees(link, wanted)):
                    return link._replace(via=(moment, *link.via))
        return None

    def _key_of_map(self, life: Life, step: Step, wanted: Value) -> Link | Step:
        ways = life.history.keys.get(wanted.key, {})
        puts = sorted(
            [*within(ways.get("puts", ()), life.born, step.at), *within(ways.get("default", ()), life.born, step.at)]
        )
        for change, moment in life.history.done(puts[:1], life.born, step.at):
            assert change.action.key
            return Link(self._moments.child(moment, change.action.key), via=(moment,))
        return step._replace(by="value")

    def size(self, life: Life, value: Value, at: int) -> int | None:
        last = next(life.history.done(life.history.positions, life.born, at), None)
        return life.history.size_after(last[0]) if last else value.known_size

    def _in_list(self, life: Life, value: Value, step: Step) -> Link | Step:
        history, index, before, lost = life.history, step.key, step.at, step._replace(by="value")
        assert isinstance(index, int)
        if index < 0:
            if (size := self.size(life, value, before)) is None:
                return lost
            index += size
        for move, moment in islice(history.done(history.moving, life.born, before), MAX_MOVES):
            if put := next(history.done(history.slots.get(index, ()), move.position, before), None):
                return self._put(*put)
            moved = self._before_move(move, moment, index)
            if not isinstance(moved, int):
                return moved or lost
            index, before = moved, move.position
        put = next(history.done(history.slots.get(index, ()), life.born, before), None)
        return self._put(*put) if put else step._replace(key=index)

    def _before_move(self, move: Change, moment: Moment, index: int) -> Link | int | None:
        """Gives the index that an element had before a change; or a link, if the change put it there."""
        effect, size = move.action.effect, move.size
        if effect in ("extend", "merge") and (added := self._put(move, moment).source):
            if effect == "merge":
                more = (it := self._flow.value(added)) and it.known_size
                if more is None or moment.node.detail != "+=":
                    return None
                size -= more
            return index if index < size else self._put(move, moment, Step("round", index - size, move.position))
        place = 0 if effect in ("prepend", "shift") else self._histories.key(move.position, move.action)
        if type(place) is not int or effect not in ("insert", "prepend", "pop", "shift", "delete"):
            return None
        place = max(0, place + size) if place < 0 else min(place, size)
        if effect in ("insert", "prepend"):
            return self._put(move, moment) if index == place else index - (index > place)
        return index + (index >= place)

    # What a holder was made with.

    def _initial(self, made: Moment, path: Path, wanted: Value | None) -> Link | None:
        """The link has what is left of the path."""
        op, step, rest = made.node.op, path[0], path[1:]
        if op == "call":
            return self._of_call(made, step, rest, wanted)
        if op == "parameter":
            return None
        found = None
        if op == "sequence" and step.by in ("index", "round", "key") and type(step.key) is int:
            found = self.of_sequence(self._moments.children(made), step.key)
        elif op == "mapping" and step.by == "key":
            found = self._of_mapping(made, step)
        elif op == "comprehension":
            found = self._of_comprehension(made, step)
        elif op == "compute" and made.node.detail in ("+", "|"):
            found = self._of_joined(made, step)
        elif (
            op == "compute"
            and made.node.detail == "*"
            and (value := self._flow.value(first := self._moments.children(made)[0]))
        ):
            size = value.family in ("list", "tuple") and value.known_size
            found = Link(first, (Step("index", step.key % size, made.at),)) if size and type(step.key) is int else None
        return found and found._replace(path=found.path + rest)

    def of_sequence(self, elements: list[Moment], index: int) -> Link | None:
        is_forward = index >= 0
        for element in elements if is_forward else elements[::-1]:
            spread = self._moments.children(element)[0] if element.node.op == "spread" else None
            size = ((it := self._flow.value(spread)) and it.known_size) if spread else 1
            if size is None:
                return None
            if -size <= index < size:
                return Link(spread, (Step("index", index % size, element.at),)) if spread else Link(element)
            index += -size if is_forward else size
        return ABSENT

    def _of_mapping(self, made: Moment, step: Step) -> Link | None:
        nodes, unknown = made.node.children, None
        for key, value in zip(nodes[-2::-2], nodes[::-2], strict=True):
            if key.op == "spread":
                link = self.follow(self._moments.child(made, key.children[0]), (step._replace(at=made.at),))
                if link.source and not link.path:
                    return link
                unknown = unknown or (link if link.source else None)
            elif (found := self._flow.key(self._moments.child(made, key))) == step.key:
                return Link(self._moments.child(made, value))
            elif found is ...:
                return None
        return None if unknown else ABSENT

    def _of_joined(self, made: Moment, step: Step) -> Link | None:
        left, right = self._moments.children(made)
        if made.node.detail == "|":
            link = self.follow(right, (step._replace(at=made.at),)) if step.by == "key" else None
            return (
                Link(left, (step._replace(at=made.at),))
                if link and not link.source
                else None
                if not link or link.path
                else link
            )
        value = self._flow.value(left)
        size = (
            value and value.family in ("list", "tuple") and self.size(self.life(left, value, made.at), value, made.at)
        )
        if type(size) is not int or type(step.key) is not int or step.key < 0:
            return None
        side, index = (left, step.key) if step.key < size else (right, step.key - size)
        return Link(side, (Step("index", index, made.at),))

    def elements(self, made: Moment, node: Node, before: int) -> list[int]:
        """Gives the positions at which a comprehension has evaluated its element, or its key."""
        first = self._moments.child(made, made.node.children[0]).at
        if made.node.detail != "generator" or (found := made.call.between(node.site, first, made.at + 1)):
            return list(made.call.between(node.site, first, made.at + 1) if made.node.detail != "generator" else found)
        again = within(self._moments.events.positions(made.node.children[0].site), first, before)
        return list(within(self._moments.events.positions(node.site), first, again[0] if again else before))

    def _of_comprehension(self, made: Moment, step: Step) -> Link | None:
        _, element, *key = made.node.children
        if key and step.by == "key":
            for position in self.elements(made, key[0], step.at)[: -MAX_MEMBERS - 1 : -1]:
                if self._flow.key(self._moments.at(position)) == step.key:
                    return Link(self._moments.at(made.call.between(element.site, position, made.at)[0]))
            return ABSENT if type(step.key) in (int, str) else None
        if made.node.detail in ("list", "generator") and type(step.key) is int:
            positions = self.elements(made, element, step.at)
            return Link(self._moments.at(positions[step.key])) if -len(positions) <= step.key < len(positions) else None
        return None

    def _of_call(self, made: Moment, step: Step, rest: Path, wanted: Value | None) -> Link | None:
        arguments, value = list(self._moments.arguments(made)), self._flow.value(made)
        positional = [it for keyword, it in arguments if not keyword]
        fields = value.kind.fields if value else []
        name = (
            fields[step.key]
            if step.by != "field" and type(step.key) is int and -len(fields) <= step.key < len(fields)
            else step.key
        )
        if step.by != "round" or fields:
            if named := next((it for keyword, it in arguments if keyword and keyword == name), None):
                return Link(named, rest)
            if name in fields[: len(positional)] and value and made.node.detail[0] == value.kind.name:
                link = self.of_sequence(positional, fields.index(name))
                return link._replace(path=link.path + rest) if link and link.source else None
        effect, has_receiver = made.node.effect, made.node.detail[1]
        is_method = has_receiver and (not positional or effect == "slice")
        sources = [self._moments.child(made, made.node.children[0])] if is_method else positional
        return (
            self._of_view(made, sources, step._replace(at=made.at) if effect in _FRESH_EFFECTS else step, rest, wanted)
            if sources
            else None
        )

    def _of_view(
        self, made: Moment, sources: list[Moment], step: Step, rest: Path, wanted: Value | None
    ) -> Link | None:
        """Looks through a call that hands on the parts of what it was given."""
        effect, first = made.node.effect, sources[0]
        in_order = step._replace(by="round") if type(step.key) is int and step.key >= 0 and step.by != "key" else step
        if effect == "copy":
            return Link(first, (in_order, *rest))
        if effect == "reverse" and type(step.key) is int:
            return Link(first, (Step("index", -1 - step.key, step.at), *rest))
        if effect == "slice" and type(step.key) is int and step.key >= 0:
            start, _, stride = (self._flow.value(it) for _, it in self._moments.arguments(made))
            if start and stride and stride.data is None and (start.data or 0) >= 0:
                return Link(first, (Step("index", step.key + (start.data or 0), step.at), *rest))
        if step.by != "round" or not rest or type(place := rest[0].key) is not int:
            return None
        if effect == "zip" and place < len(sources) and all(it.node.op != "spread" for it in sources):
            return Link(sources[place], (step, *rest[1:]))
        if (effect, place) in (("enumerate", 1), ("items", 0)):
            return Link(first, (step, *rest[1:]))
        return None

    # By value.

    def _matched(self, holder: Moment, at: int, wanted: Value) -> Link | None:
        made, path, *_ = self._flow.origin(holder)
        value = self._flow.value(holder)
        changes = len(self._histories.of(value).between(-1, at)) if value and value.is_mutable else 0
        is_lazy = bool(value and value.family == "generator")
        if (known := (made or holder, len(path), changes, at * is_lazy)) not in self._indexes:
            index: dict[Hashable, list[Link]] = defaultdict(list)
            is_whole = True
            for link in islice(self.members(holder, at), MAX_MEMBERS):
                if link.source and (found := self._flow.value(link.source)):
                    index[found.family, found.key].append(link)
                else:
                    is_whole = False
            self._indexes[known] = index, is_whole
        index, is_whole = self._indexes[known]
        if matches := index.get((wanted.family, wanted.key)):
            return matches[0]._replace(sure=wanted.is_identified or (is_whole and len(set(matches)) == 1))
        return None

    def members(self, holder: Moment, at: int, depth: int = 6) -> Iterator[Link]:
        """Yields all that has been put into a holder, the last first. A link with no source stands for unknown ones."""
        value, (made, path, *_) = self._flow.value(holder), self._flow.origin(holder)
        if value and value.is_mutable and depth:
            life = self.life(holder, value, at)
            for change, moment in life.history.done(life.history.positions, life.known, at):
                effect, put = change.action.effect, self._put(change, moment)
                given = [it for _, it in self._moments.arguments(moment)] if moment.node.op == "call" else [put.source]
                for source in filter(None, given if effect in ("extend", "update", "merge") else ()):
                    yield from (it._replace(via=(moment, *it.via)) for it in self.members(source, moment.at, depth - 1))
                if effect in ("append", "set", "insert", "prepend", "default", "set_field", "unknown"):
                    sources = given if effect == "unknown" else [put.source]
                    yield from (Link(it, via=(moment,)) for it in sources if it)
        yield from self._first_members(made, len(path), at, depth) if made and depth else [UNSEEN]

    def _first_members(self, made: Moment, below: int, at: int, depth: int) -> Iterator[Link]:
        """`below` is how deep within the value that was made the holder lies."""
        op, effect = made.node.op, made.node.effect
        if op == "comprehension":
            positions = (it for node in made.node.children[1:] for it in self.elements(made, node, at)[::-1])
            yield from (Link(self._moments.at(it)) for it in positions)
        elif op in ("sequence", "mapping"):
            for child in dict.fromkeys(self._moments.children(made)[::-1]):
                is_spread = child.node.op == "spread"
                yield from (
                    self.members(self._moments.children(child)[0], made.at, depth - 1) if is_spread else [Link(child)]
                )
        elif op in ("call", "compute", "received", "spread", "parameter"):
            is_view = effect in ("copy", "slice", "reverse", "select", "items", "values", "zip", "enumerate", "pick")
            yield from [] if is_view else [UNSEEN]
            yield from map(Link, [] if is_view and effect != "copy" else self._flow.produced(made)[::-1])
            for operand in self._moments.children(made)[::-1]:
                value = self._flow.value(operand)
                if operand.node.op in ("comprehension", "spread", "sequence") or (value and value.is_identified):
                    yield from self.members(operand, made.at if effect in _FRESH_EFFECTS else at, depth - 1)
                if (
                    not is_view
                    and op != "compute"
                    and (value and (value.is_identified or operand.node is not made.node.children[0]))
                ):
                    yield Link(operand)
        else:
            yield UNSEEN
