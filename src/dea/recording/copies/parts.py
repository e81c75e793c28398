"""Finds what put a part into a container or an object: a change to it, or else the expression that made it."""

from itertools import islice

from dea.recording.copies.callees import Callees
from dea.recording.copies.following import ABSENT, DROPPED, UNSEEN, Following
from dea.recording.copies.history import Change, Life, within
from dea.recording.copies.initial import COPYING, initial
from dea.recording.copies.members import Members
from dea.recording.files.moments import Link, Moment, Path, Step
from dea.recording.files.values import CONTAINERS, Value

MAX_HOPS, MAX_UPDATES = 200, 50
MAX_MOVES = 5000
"""How many insertions and removals an element of a list is followed back through, before its value has to tell."""
_MAKING = ("sequence", "mapping", "comprehension", "compute")


class Parts:
    def __init__(self, flow: Following, callees: Callees) -> None:
        self._flow, self._moments, self._histories = flow, flow.moments, flow.histories
        self._callees = callees
        self.members = Members(flow, callees, self.life)

    def follow(self, holder: Moment, path: Path, wanted: Value | None = None) -> Link:
        """`wanted` is what the part was seen to be. A link to any other value is never given."""
        link = Link(holder, path)
        for _ in range(MAX_HOPS):
            if not (link.source and link.path) or not self._flow.effort.spend():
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
        life = self._life(holder, value, at)
        return life._replace(history=life.history.around(life.born, at)) if value.family in CONTAINERS else life

    def _life(self, holder: Moment, value: Value, at: int) -> Life:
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
            node.op in _MAKING or node.effect in COPYING or (node.op == "call" and node.detail[0] == value.kind.name)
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
            path = (*origin.path, found)
            link = initial(self._flow, origin.source, path) or self._of_map(origin.source, path)
        if not link and value and step.by == "field":
            link = self._of_class(value, step)
            is_declared = link and link.source and link.source.node.op == "call"  # as by `field(default_factory=list)`
            link = None if is_declared and not self._flow.agrees(link, wanted) else link
        if wanted and not self._flow.agrees(link, wanted):
            matched = None if step.by == "field" and link else self.members.matching(holder, step.at, wanted)
            return matched or (UNSEEN if link and link.source else None)
        return link or (DROPPED if origin.note == "dropped" else None)

    def _of_map(self, made: Moment, path: Path) -> Link | None:
        results, (step, *rest) = self._callees.mapped(made), path
        index = step.key if type(step.key) is int and step.by in ("round", "index") else -1
        return Link(results[index], tuple(rest)) if 0 <= index < len(results) else None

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
        for change, moment in islice(history.done(history.wholesale, after, step.at), MAX_UPDATES):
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
            return link if is_absent or (found is step and self._flow.agrees(link, wanted)) else found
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
                if self._flow.agrees(link, wanted):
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
        return life.history.size(value, life.born, at)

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
