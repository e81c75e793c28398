"""Follows a value back through its copies: variables, arguments, results, fields and elements."""

from collections.abc import Hashable

from dea.recording.copies.arguments import Arguments
from dea.recording.copies.callees import Callees
from dea.recording.copies.following import ABSENT, DROPPED, UNSEEN, Effort
from dea.recording.copies.history import Histories
from dea.recording.copies.parts import Parts
from dea.recording.copies.variables import Variables
from dea.recording.files.moments import Link, Moment, Moments, Path, Step
from dea.recording.files.values import Value

MAX_DEPTH = 30
"""How many holders of holders are traced to their origins, as along a linked list."""
MAX_COPIES = 5000
LOOKUPS = ("get", "pop", "shift", "default", "get_field")


class Flow:
    def __init__(self, moments: Moments) -> None:
        self.moments, self.events, self.calls = moments, moments.events, moments.calls
        self.effort = Effort()
        self.variables = Variables(moments)
        self.histories = Histories(moments, self.key)
        self.callees, self.arguments = Callees(self), Arguments(self)
        self.parts = Parts(self, self.callees)
        self.keys: dict[Moment, dict[Hashable, Moment]] = {}
        self._links: dict[Moment, Link | None] = {}
        self._origins: dict[Moment, Link] = {}
        self._depth = 0

    def value(self, moment: Moment) -> Value | None:
        """Gives what a moment evaluated to, if that was recorded for it or for what it is a copy of."""
        for _ in range(MAX_DEPTH):
            if value := self.moments.recorded(moment):
                return value
            if not ((link := self.link(moment)) and link.source) or link.path:
                return None
            moment = link.source
        return None

    def key(self, moment: Moment) -> Hashable:
        """Gives what a value is looked up by; or `...`, if that is not known. A tuple goes by its elements."""
        value = self.value(moment)
        if value and value.family != "tuple":
            return value.key
        made, path, *_ = self.origin(moment)
        if not made or path or made.node.op != "sequence":
            return ...
        keys = tuple(map(self.key, self.moments.children(made)))
        return ... if ... in keys else keys

    def agrees(self, link: Link | None, wanted: Value | None) -> bool:
        """Says whether a link leads to a value that may be this one."""
        return bool(link and link.source and (link.path or not (wanted and wanted.differs(self.value(link.source)))))

    def follow(self, holder: Moment, path: Path, wanted: Value | None = None) -> Link:
        return self.parts.follow(holder, path, wanted)

    def starred(self, parameter: Moment) -> list[tuple[str | None, Moment]] | None:
        return self.arguments.starred(parameter)

    def origin(self, moment: Moment) -> Link:
        """Gives the moment that made a value, or the value that it is a part of. It has no source if none is known."""
        if self._depth > MAX_DEPTH:
            return Link(None)
        self._depth += 1
        try:
            passed: list[Moment] = []
            while not (found := self._origins.get(moment)) and len(passed) < MAX_COPIES:
                passed.append(moment)
                link = self.link(moment)
                if not link or link.path or not link.source:
                    found = link._replace(via=()) if link and link.note != "absent" else Link(moment)
                    break
                moment = link.source
            self._origins |= dict.fromkeys(passed, found or Link(None))
            return found or Link(None)
        finally:
            self._depth -= 1

    def link(self, moment: Moment) -> Link | None:
        """Gives what a moment's value is a copy of; None if the moment has made it."""
        if moment not in self._links:
            self._links[moment] = None  # a search that comes back to it ends here
            rule = getattr(self, f"_link_{moment.node.op}", None)
            self._links[moment] = rule(moment) if rule else None
        return self._links[moment]

    def step_of(self, read: Moment) -> Step:
        """Takes the read of a field or an item. That of an augmented assignment comes before its own change."""
        holder = read.node.children[0]
        at = read.at if read.node.logged or not holder.logged else self.moments.child(read, holder).at
        if read.node.op == "field":
            return Step("field", read.node.detail, at)
        key = self.key(self.moments.child(read, read.node.children[1]))
        return Step("value" if key is ... else "key", key, at)

    def rebinding(self, imported: Moment, before: int) -> Moment | None:
        """Gives the write by which a module's variable has taken another value, since its value was imported."""
        module, name = imported.node.detail
        last = link.source if module and (link := self._of_module(name, module, before, None)) else None
        value = last and last.at > imported.at and self.value(last)
        return last if value and value.differs(self.moments.recorded(imported)) else None

    # By the kind of node.

    def _link_variable(self, read: Moment) -> Link:
        variable, owner = self.variables.read_by(read)
        seen, write = self._seen(read), self.variables.last_write(variable, owner, read.at)
        missing = DROPPED if self.events.dropped and not write else UNSEEN
        if variable.scope.kind not in ("module", "class"):
            return Link(write) if write else ABSENT if owner and not self.events.dropped else missing
        module = variable.scope.unit.name
        own = self._of_module(variable.name, module, read.at, seen, write)
        return own or self._of_module(variable.name, "", read.at, seen) or missing

    def _seen(self, read: Moment) -> Value | None:
        """Gives a read's value, to check its link by. A generator is none: it loses its identity as it ends."""
        value = self.moments.recorded(read)
        return value if value and value.family != "generator" else None

    def _link_imported(self, moment: Moment) -> Link | None:
        module, name = moment.node.detail
        return self._of_module(name, module, moment.at, self.moments.recorded(moment))

    def _of_module(self, name: str, module: str, at: int, seen: Value | None, own: Moment | None = None) -> Link | None:
        """Finds the last write to a variable, by a module's own code or as a field of it, that has left this value.

        `module` is the end of its name. Any will do for what `import *` has brought.
        """
        writes = (
            [own]
            if own
            else (self.variables.last_write(it, None, at) for it in self.variables.of_modules(name, module))
        )
        found = [*(Link(it) for it in writes if it), *self.histories.stores_to_modules(module, name, at)]
        agreeing = [(it.source.at, it) for it in found if it.source and self.agrees(it, seen)]
        if not agreeing:
            return None
        return max(agreeing, key=lambda it: it[0])[1]._replace(
            sure=bool(module or (seen and seen.is_identified)) or len(agreeing) == 1
        )

    def _link_parameter(self, parameter: Moment) -> Link | None:
        return self.arguments.link(parameter)

    def _link_choice(self, moment: Moment) -> Link:
        condition, *arms = moment.node.children
        return Link(self.moments.child(moment, arms[not self.moments.outcome(self.moments.child(moment, condition))]))

    def _link_first(self, moment: Moment) -> Link:
        return Link(self.moments.evaluated(moment)[-1])

    def _link_spread(self, moment: Moment) -> Link:
        return Link(self.moments.children(moment)[0])

    def _link_compute(self, moment: Moment) -> Link | None:
        """An operator that works in place gives the container that it has changed."""
        value = self.moments.recorded(moment)
        if value and value.family in ("list", "map", "set") and moment.node.is_in_place:
            return Link(self.moments.children(moment)[0])
        return self.callees.result_for(moment, value, "operates") if value and value.family == "object" else None

    def _link_field(self, read: Moment) -> Link | None:
        holder, seen = self.moments.child(read, read.node.children[0]), self._seen(read)
        if computed := self.callees.result_for(read, seen, "reads"):
            return computed
        is_member = seen and seen.family == "spelled" and seen.data == read.node.detail  # of an enumeration
        if is_member or self._is_atom(holder):
            return self._definition(holder, seen) if read.node.detail == "value" else None
        link = self.follow(holder, (self.step_of(read),), seen)
        is_found = link.source and not link.path
        return link if is_found or read.node.op != "field" else self.callees.cached_for(read, seen) or link

    _link_item = _link_field

    def _definition(self, member: Moment, seen: Value | None) -> Link | None:
        """Finds where an enumeration has given one of its members its value."""
        if not (value := self.value(member)) or value.family != "spelled":
            return None
        variables = self.variables.of_classes(value.data, value.kind.bases)
        writes = (self.variables.last_write(it, None, member.at) for it in variables)
        return next((Link(it) for it in writes if it and self.agrees(Link(it), seen)), None)

    def _link_part(self, part: Moment) -> Link | None:
        whole, position = self.moments.children(part)[0], part.node.detail
        if position == 1 and (entry := self._entry_of(whole, part)):
            return entry
        step = Step("value" if position is None else "index", position, part.at)
        return None if self._is_atom(whole) else self.follow(whole, (step,), self.moments.recorded(part))

    def _entry_of(self, element: Moment, part: Moment) -> Link | None:
        """Finds the value in `for key, value in table.items()` by its key."""
        items = self.moments.children(element)[0] if element.node.op == "element" else None
        if not items or items.node.effect != "items":
            return None
        first = next(it for it in part.node.statement.nodes if it.op == "part" and it.children[0] is element.node)
        if not first.logged or (key := self.key(self.moments.child(part, first))) is ...:
            return None
        return self.follow(self.moments.children(items)[0], (Step("key", key, part.at),), self.moments.recorded(part))

    def _link_element(self, element: Moment) -> Link | None:
        iterable, seen = self.moments.children(element)[0], self.moments.recorded(element)
        if yielded := self.callees.result_for(element, seen, "yields"):
            return yielded
        rounds = len(element.call.between(element.node.site, iterable.at, element.at))
        step = Step("round", rounds, element.at) if iterable.call is element.call else Step("value", None, element.at)
        return None if self._is_atom(iterable) else self.follow(iterable, (step,), seen)

    def _is_atom(self, moment: Moment) -> bool:
        """Says whether a value's parts are made as they are read, as those of a string or a range are."""
        value = self.value(moment)
        return value is not None and not (value.is_identified or value.is_mutable)

    def _link_received(self, moment: Moment) -> Link | None:
        seen, awaited = self.moments.recorded(moment), next(iter(self.moments.children(moment)), None)
        if awaited and (value := self.value(awaited)) and value.family == "generator":
            results = [it for it in self.callees.produced(self.origin(awaited).source or awaited) if it.at < moment.at]
            return Link(results[-1]) if results and self.agrees(Link(results[-1]), seen) else None
        if sent := self.arguments.sent(moment):
            return sent
        entered = self.callees.result_for(moment, seen, "yields")
        return entered or (self._member(awaited, moment.at, seen) if awaited else None)

    def _link_call(self, call: Moment) -> Link | None:
        seen, effect = self.moments.recorded(call), call.node.effect
        if returned := self.callees.result_for(call, seen, "yields" if effect == "next" else "returns"):
            return returned
        if effect == "self":
            return next((Link(self.moments.child(call, it)) for it in call.node.scope.host.parameters[:1]), None)
        receiver, *arguments = self.moments.children(call)
        if effect in LOOKUPS:
            return self._looked_up(call, [receiver, *arguments][effect == "get_field" :], seen)
        if effect in ("pick", "next") and arguments:
            equal = (Link(it) for it in arguments[len(arguments) < 2 :] if seen and seen.equals(self.value(it)))
            return next(equal, None) or self._member(arguments[0], call.at, seen)
        if effect == "unknown" and not self.moments.callees(call):
            return self._member([*arguments, receiver][0], call.at, seen)
        return None if effect else self.callees.cached_for(call, seen)

    def _member(self, holder: Moment, at: int, seen: Value | None) -> Link | None:
        link = self.follow(holder, (Step("value", None, at),), seen) if seen else None
        return link if link and link.source and not link.path else None

    def _looked_up(self, call: Moment, operands: list[Moment], seen: Value | None) -> Link | None:
        """`operands` are the holder, and the key and the default if there are any."""
        value, is_field = self.value(operands[0]) if operands else None, call.node.effect == "get_field"
        if not value:
            return None
        holder, *arguments = operands
        at = holder.at if holder.has_event else call.at
        if value.family not in ("list", "map") and not is_field:
            return self._member(holder, at, seen) if value.is_identified else None
        key = self.key(arguments[0]) if arguments else 0 if call.node.effect == "shift" else -1
        step = Step("value" if key is ... else "field" if is_field else "key", key, at)
        link = self.follow(holder, (step,), seen)
        default = self.value(arguments[1]) if len(arguments) > 1 else Value.of(None)
        if (link.source and not link.path) or value.family == "list" or (seen and seen.differs(default)):
            return link
        unchecked = self.follow(holder, (step,))
        return unchecked if unchecked.note == "absent" else ABSENT._replace(sure=False) if seen and link.path else link
