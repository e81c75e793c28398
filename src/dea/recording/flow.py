"""Follows a value back through its copies: variables, arguments, results, fields and elements."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from dea.recording.calls import Call, Stretch
from dea.recording.history import Histories, backwards, within
from dea.recording.moments import Link, Moment, Moments, Step
from dea.recording.parts import ABSENT, UNSEEN, Parts
from dea.recording.samples import MANY
from dea.recording.units import Node
from dea.recording.values import Value
from dea.recording.variables import Variables

MAX_DEPTH = 30
"""How many holders of holders are traced to their origins, as along a linked list."""
MAX_COPIES = 5000
MAX_PRODUCED = 20_000
DROPPED = Link(None, note="dropped")


class Flow:
    def __init__(self, moments: Moments) -> None:
        self.moments, self.events, self.calls = moments, moments.events, moments.calls
        self.variables = Variables(moments)
        self.histories = Histories(moments, self.key)
        self.parts = Parts(self)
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
        keys = (
            tuple(map(self.key, self.moments.children(made)))
            if made and not path and made.node.op == "sequence"
            else (...,)
        )
        return ... if ... in keys else keys

    def origin(self, moment: Moment) -> Link:
        """Gives the moment that made a value, or the value that it is a part of. It has no source if none is known."""
        if self._depth > MAX_DEPTH:
            return Link(None)
        self._depth += 1
        try:
            passed, found = list[Moment](), Link(None)
            while len(passed) < MAX_COPIES:
                if known := self._origins.get(moment):
                    found = known
                    break
                passed.append(moment)
                link = self.link(moment)
                if not (link and link.source) or link.path:
                    is_made = not link or link.note == "absent"
                    found = Link(moment) if is_made else link._replace(via=())  # type: ignore[union-attr]
                    break
                moment = link.source
            self._origins.update(dict.fromkeys(passed, found))
            return found
        finally:
            self._depth -= 1

    def link(self, moment: Moment) -> Link | None:
        """Gives what a moment's value is a copy of; None if the moment has made it."""
        if moment not in self._links:
            self._links[moment] = None  # a search that comes back to it ends here
            rule = getattr(self, f"_link_{moment.node.op}", None)
            self._links[moment] = rule(moment) if rule else None
        return self._links[moment]

    # By the kind of node.

    def _link_variable(self, read: Moment) -> Link:
        variable, owner = self.variables.read_by(read)
        seen, write = self.moments.recorded(read), self.variables.last_write(variable, owner, read.at)
        if variable.scope.kind in ("module", "class") and (not write or (seen and seen.differs(self.value(write)))):
            return self._from_module(variable.name, "", read.at, seen, variable.scope.unit.name) or self._missing(write)
        return Link(write) if write else self._missing(None)

    def _link_imported(self, moment: Moment) -> Link | None:
        ending, name = moment.node.detail
        return self._from_module(name, ending, moment.at, self.moments.recorded(moment), ending)

    def _from_module(self, name: str, ending: str, at: int, seen: Value | None, module: str) -> Link | None:
        """Finds the write to a module's variable, in its own code or as a field of it, that has left this value."""
        found = [
            Link(it)
            for one in self.variables.of_modules(name, ending)
            if (it := self.variables.last_write(one, None, at))
        ]
        found += self.histories.stores_to_modules(module, name, at)
        agreeing = [it for it in found if it.source and not (seen and seen.differs(self.value(it.source)))]
        last = max(agreeing, key=lambda it: it.source.at if it.source else 0, default=None)
        return last and last._replace(
            sure=bool(ending or last.via or (seen and seen.is_identified) or len(agreeing) == 1)
        )

    def _missing(self, write: Moment | None) -> Link:
        return DROPPED if self.events.dropped and not write else UNSEEN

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
        if value and value.family in ("list", "map", "set") and moment.node.detail in ("+=", "|=", "="):
            return Link(self.moments.children(moment)[0])
        return self._from_callee(moment, value, "operates") if value and value.family == "object" else None

    def read_at(self, read: Moment) -> int:
        """Gives the position at which a field or an item was read. An augmented assignment reads before it changes."""
        holder = read.node.children[0]
        return read.at if read.node.logged or not holder.logged else self.moments.child(read, holder).at

    def step_of(self, read: Moment) -> Step:
        if read.node.op == "field":
            return Step("field", read.node.detail, self.read_at(read))
        key = self.key(self.moments.child(read, read.node.children[1]))
        return Step("value" if key is ... else "key", key, self.read_at(read))

    def _link_field(self, read: Moment) -> Link | None:
        holder, seen = self.moments.child(read, read.node.children[0]), self.moments.recorded(read)
        if computed := self._from_callee(read, seen, "reads"):
            return computed
        value = self.value(holder)
        if value and value.family in ("string", "spelled", "integer", "float"):
            return None
        return self.parts.follow(holder, (self.step_of(read),), seen)

    _link_item = _link_field

    def _link_part(self, part: Moment) -> Link:
        whole, position = self.moments.children(part)[0], part.node.detail
        step = Step("value" if position is None else "index", position, part.at)
        return self.parts.follow(whole, (step,), self.moments.recorded(part))

    def _link_element(self, element: Moment) -> Link | None:
        iterable, seen = self.moments.children(element)[0], self.moments.recorded(element)
        if yielded := self._from_callee(element, seen, "yields", iterable):
            return yielded
        value = self.value(iterable)
        if value and value.family in ("string", "spelled"):
            return None
        rounds = len(element.call.between(element.node.site, iterable.at, element.at))
        step = Step("round", rounds, element.at) if iterable.call is element.call else Step("value", None, element.at)
        return self.parts.follow(iterable, (step,), seen)

    def _link_received(self, moment: Moment) -> Link | None:
        seen, awaited = self.moments.recorded(moment), self.moments.children(moment)
        if awaited and (value := self.value(awaited[0])) and value.family == "generator":
            results = [it for it in self.produced(self.origin(awaited[0]).source or awaited[0]) if it.at < moment.at]
            return Link(results[-1]) if results and not (seen and seen.differs(self.value(results[-1]))) else None
        if entered := self._from_callee(moment, seen, "yields"):
            return entered
        return self._among_members(awaited[0], moment.at, seen) if awaited else None

    def _link_call(self, call: Moment) -> Link | None:
        seen, effect = self.moments.recorded(call), call.node.effect
        if returned := self._from_callee(call, seen, "yields" if effect == "next" else "returns"):
            return returned
        if effect == "self":
            parameters = call.node.scope.host.parameters
            return Link(self.moments.child(call, parameters[0])) if parameters else None
        receiver, *arguments = self.moments.children(call)
        if effect in ("get", "pop", "shift", "default", "get_field"):
            return self._looked_up(call, receiver, arguments, seen)
        if effect in ("pick", "next") and arguments:
            if chosen := next(
                (it for it in arguments[len(arguments) < 2 :] if seen and seen.equals(self.value(it))), None
            ):
                return Link(chosen)
            return self._among_members(arguments[0], call.at, seen)
        if effect == "unknown" and seen and not self.moments.callees(call):
            return self._among_members(
                receiver if call.node.detail[1] and not arguments else [*arguments, receiver][0], call.at, seen
            )
        return None

    def _among_members(self, holder: Moment, at: int, seen: Value | None) -> Link | None:
        link = self.parts.follow(holder, (Step("value", None, at),), seen) if seen else None
        return link if link and link.source and not link.path else None

    def _looked_up(self, call: Moment, holder: Moment, arguments: list[Moment], seen: Value | None) -> Link | None:
        effect, at = call.node.effect, holder.at if holder.has_event else call.at
        if effect == "get_field" and arguments:
            holder, *arguments = arguments
        value = self.value(holder)
        if not value or (value.family not in ("list", "map") and effect != "get_field"):
            return self._among_members(holder, at, seen) if value and value.is_identified else None
        key = self.key(arguments[0]) if arguments else 0 if effect == "shift" else -1
        step = Step("value" if key is ... else "field" if effect == "get_field" else "key", key, at)
        link = self.parts.follow(holder, (step,), seen)
        if link.source and not link.path:
            return link
        default = self.value(arguments[1]) if len(arguments) > 1 else Value.of(None)
        unchecked = self.parts.follow(holder, (step,))
        may_be_default = value.family != "list" and not (seen and seen.differs(default))
        if may_be_default and (unchecked.note == "absent" or (seen and link.path)):
            return ABSENT._replace(via=unchecked.via if unchecked.note else (), sure=bool(unchecked.note))
        return link

    def _link_parameter(self, parameter: Moment) -> Link | None:
        seen, call = self.moments.recorded(parameter), self.caller_of(parameter)
        if not call:
            return self._given_implicitly(parameter, seen) or (DROPPED if self.events.dropped else None)
        name, position, stars, has_default = parameter.node.detail
        if stars:
            return None
        receiver, arguments = self.moments.child(call, call.node.children[0]), list(self.moments.arguments(call))
        if named := next((it for keyword, it in arguments if keyword == name), None):
            return Link(named) if not (seen and seen.differs(self.value(named))) else None
        shift = self.bound_parameters(parameter, call)
        if position is not None and position < shift:
            return self._receiver(parameter, call, receiver, seen)
        positional = [it for keyword, it in arguments if not keyword]
        link = ABSENT if position is None else self.parts.of_sequence(positional, position - shift) or UNSEEN
        spreads = (it for keyword, it in arguments if keyword == "**")
        found = [link, *(Link(it, (Step("key", name, call.at),)) for it in spreads)]
        for it in (self.parts.follow(it.source, it.path, seen) for it in found if it.source):
            if (
                it.source
                and not (seen and not it.path and seen.differs(self.value(it.source)))
                and not (it.path and has_default)
            ):
                return it
        return None if has_default and link is ABSENT else self._given_implicitly(parameter, seen)

    def _receiver(self, parameter: Moment, call: Moment, receiver: Moment, seen: Value | None) -> Link | None:
        if seen and seen.equals(self.value(receiver)):
            return Link(receiver)
        return (
            Link(call)
            if parameter.node.scope.role == "constructs" and seen and seen.equals(self.moments.recorded(call))
            else None
        )

    def bound_parameters(self, parameter: Moment, call: Moment) -> int:
        """Gives 1 if the first parameter took the receiver, and so no argument; else 0."""
        scope = parameter.node.scope
        first = self.value(self.moments.child(parameter._replace(at=parameter.at), scope.parameters[0]))
        given = next((it for keyword, it in self.moments.arguments(call) if not keyword), None)
        is_method = scope.outer is not None and scope.outer.kind == "class"
        if not (is_method and first and first.family not in ("nothing", "truth", "float")):
            return 0
        if call.node.detail[1] and first.equals(self.value(self.moments.child(call, call.node.children[0]))):
            return 1
        is_own = first.family == "class" or (scope.outer is not None and scope.outer.name in first.kind.bases)
        return int(
            is_own
            and not (given and given.node.op != "spread" and first.equals(self.value(given)))
            and not self._spreads(given, first)
        )

    def _spreads(self, given: Moment | None, first: Value) -> bool:
        """Says whether `*arguments` begins with this value."""
        if not given or given.node.op != "spread":
            return False
        link = self.parts.follow(given, (Step("index", 0, given.at),))
        return bool(link.source and not link.path and first.equals(self.value(link.source)))

    def _given_implicitly(self, parameter: Moment, seen: Value | None) -> Link | None:
        """Looks for a value among the operands of the statement for which the language or a library made the call."""
        if not seen or not (statement := self.statement_around(parameter)):
            return None
        operands = [it for root in statement for it in self._operands(root)]
        for operand in reversed(operands):
            value = self.moments.recorded(operand) if operand.node.logged else self.value(operand)
            is_earlier = operand.at < parameter.at or not operand.node.logged
            if seen.equals(value) and (is_earlier or parameter.node.scope.role == "constructs"):
                return Link(operand, sure=seen.is_identified or bool(parameter.node.scope.role))
        holders = (
            it for it in reversed(operands) if it.node.op in ("comprehension", "variable", "field", "call", "sequence")
        )
        for holder in (it for it in holders if it.at < parameter.at or not it.node.logged):
            if link := self._among_members(holder, parameter.at, seen):
                return link
        return None

    def _operands(self, moment: Moment) -> Iterator[Moment]:
        for child in self.moments.children(moment)[: 1 if moment.node.op == "comprehension" else None]:
            yield from self._operands(child)
        if moment.node.op not in ("store", "delete", "test", "condition") and (
            moment.has_event or not moment.node.logged
        ):
            yield moment

    # Accumulations.

    def is_previous_value(self, moment: Moment, operand: Moment) -> bool:
        """Says whether an operand reads what the moment is about to replace."""
        return _reads_itself(moment.node, operand.node)

    def accumulation(self, moment: Moment) -> Sequence[int]:
        """Gives the positions of a run of writes, up to this one, of which each builds on the one before."""
        old = next((it for it in self.moments.children(moment) if _reads_itself(moment.node, it.node)), None)
        if not old or moment.node.op != "compute":
            return ()
        if old.node.op == "variable":
            variable, owner = self.variables.read_by(old)
            building = [it for it in variable.writers if any(_reads_itself(it, child) for child in it.children)]
            fresh = replace(variable, writers=[it for it in variable.writers if it not in building])
            start = write.at if (write := self.variables.last_write(fresh, owner, moment.at)) else -1
            if variable.shared and owner:
                return ()
            found = [
                owner.between(it.site, start, moment.at + 1)
                if owner
                else within(self.events.positions(it.site), start, moment.at + 1)
                for it in building
            ]
            return np.sort(np.concatenate([np.asarray(it, np.intp) for it in found])).data
        holder = self.value(self.moments.child(old, old.node.children[0]))
        if not (holder and holder.is_mutable):
            return ()
        step, history = self.step_of(old), self.histories.of(holder)
        stores = (
            history.fields.get(str(step.key), ())
            if step.by == "field"
            else history.keys.get(step.key, {}).get("puts", ())
        )
        run = list(
            takewhile(
                lambda it: (
                    (new := history.change(it).action.value) is not None
                    and new.op == "compute"
                    and _reads_itself(new, new.children[0])
                ),
                backwards(stores, -1, moment.at),
            )
        )
        return [self.histories.moment(history.change(it)).at for it in run[::-1]] if len(run) > MANY else ()

    # Calls.

    def failure(self, raised: Moment) -> list[Moment]:
        """Gives the roots of the statement that has raised an exception, from an event by which it came to a call."""
        for _ in range(MAX_COPIES):
            rows = self.calls.rows(raised.call, raised.call.previous(raised.at), raised.at)
            inner = self.moments.raised(self.calls.stretch(rows[-1]).call) if rows else None
            if not inner or self.events.preview(inner.at) != self.events.preview(raised.at):
                break
            raised = inner
        statement = raised.node.unit.statement_at(self.events.payload[raised.at], raised.node.scope.host)
        return [self.moments.unfinished(raised.call, it, raised.at) for it in statement.roots] if statement else []

    def statement_around(self, inner: Moment) -> list[Moment]:
        """Gives the roots of the statement during which a function or a lambda began."""
        is_inline = inner.node.scope.kind == "inline"
        outer, began = (
            (inner.call, self._before_lambda(inner)) if is_inline else (self.calls.caller(inner.call), inner.call.start)
        )
        if not outer:
            return []
        following = self._next_outside(outer, began, inner.node.scope)
        if following < self.events.count and self.events.node_at(following).op != "raised":
            found = [
                self.moments.completed(outer, it, following) for it in self.events.node_at(following).statement.roots
            ]
        else:
            found = []
        return [*found, *filter(None, [self.moments.under_way(outer, began)])]

    def _next_outside(self, call: Call, position: int, scope: object) -> int:
        while (position := call.next(position)) < self.events.count and self.events.node_at(position).scope is scope:
            pass
        return position

    def _before_lambda(self, inner: Moment) -> int:
        """Gives the position of the first event in this run of calls of a lambda."""
        position = inner.at
        for _ in range(MAX_PRODUCED):
            earlier = inner.call.previous(position)
            if earlier < 0 or self.events.node_at(earlier).scope is not inner.node.scope:
                break
            position = earlier
        return position

    def caller_of(self, inner: Moment) -> Moment | None:
        """Gives the call expression whose arguments a function took, unless a library or the language called it."""
        scope = inner.node.scope
        if scope.kind == "inline":
            call = self.moments.under_way(inner.call, self._before_lambda(inner))
        elif scope.kind == "generator":
            return self._creator(inner.call)
        else:
            outer = self.calls.caller(inner.call)
            call = self.moments.under_way(outer, inner.call.start) if outer else None
        if not call or call.node.effect in _OF_THE_LANGUAGE:
            return None
        is_named = call.node.detail[0] == scope.short_name
        if scope.role and not is_named:
            return call if scope.short_name in ("__init__", "__call__", "__new__") else None
        return call if is_named or not self._passes(call, scope.short_name) else None

    def _passes(self, call: Moment, name: str) -> bool:
        """Says whether a call is given a function, which it may then have called with anything."""
        return any(it.op == "definition" or it.text.rpartition(".")[2] == name for it in call.node.children[1:])

    def _creator(self, generator: Call) -> Moment | None:
        for position in self.calls.made_at(self.events.payload[generator.start], generator.start):
            made = self.moments.at(position)
            if made.node.op == "call" and made.node.effect not in _OF_THE_LANGUAGE and not self.link(made):
                return made
        return None

    def _from_callee(self, moment: Moment, seen: Value | None, how: str, iterable: Moment | None = None) -> Link | None:
        """Gives the result of the recorded code that ran for a moment, if that is the moment's value.

        `how` is `returns`, `yields`, or the role of a function that the language calls by itself.
        """
        if moment.since is not None:
            return None
        after, before = self.moments.window(moment)
        name = moment.node.detail[0] if moment.node.op == "call" else moment.node.detail
        if how == "returns" and moment.node.effect in _OF_THE_LANGUAGE:
            return None
        for row in self.calls.rows(moment.call, after, before)[-_LAST_CALLEES:][::-1]:
            stretch = self.calls.stretch(row)
            scope, result = stretch.call.scope, self.moments.result(stretch)
            if not (scope and result) or (seen and seen.differs(self.value(result))):
                continue
            if self._fits(stretch, how, name, seen, moment):
                return Link(result)
        return self._from_inline(moment, seen, how, after, before) if how in ("returns", "yields") else None

    def _fits(self, stretch: Stretch, how: str, name: object, seen: Value | None, moment: Moment) -> bool:
        scope = stretch.call.scope
        assert scope
        if how == "yields":
            is_direct = bool(seen) or moment.node.op != "element" or self._is_generator(moment)
            return is_direct and (
                scope.kind == "generator"
                or scope.short_name in _PRODUCERS
                or (bool(seen) and moment.node.op == "element")
            )
        if scope.short_name == name:
            return scope.kind == "function"
        if how == "returns":
            is_indirect = scope.role in ("", "operates") and not self._passes(moment, scope.short_name)
            return (
                is_indirect
                and (scope.short_name == "__call__" or not scope.role)
                and (bool(seen) or scope.kind == "function")
            )
        return scope.role == how

    def _is_generator(self, element: Moment) -> bool:
        value = self.value(self.moments.children(element)[0])
        return bool(value and value.family == "generator")

    def _from_inline(self, moment: Moment, seen: Value | None, how: str, after: int, before: int) -> Link | None:
        """The same for a lambda or a generator expression, whose events are among those of the call that runs it."""
        last = after if moment.node.logged else self._end_of_inline(moment.call, before)
        node = self.events.node_at(last) if 0 <= last < self.events.count else None
        if not node or node.scope.kind != "inline" or node.scope is moment.node.scope:
            return None
        is_element = how == "yields" and node.parent is not None and node.parent.op == "comprehension"
        is_result = node in node.scope.results and not (how == "returns" and self._passes(moment, ""))
        result = self.moments.at(last)
        is_direct = bool(seen) or moment.node.op != "element" or self._is_generator(moment)
        return (
            Link(result)
            if (is_element or is_result) and is_direct and not (seen and seen.differs(self.value(result)))
            else None
        )

    def _end_of_inline(self, call: Call, position: int) -> int:
        if position < self.events.count and (results := self.events.node_at(position).scope.results):
            found = call.between(results[0].site, position - 1, self.events.count)
            return found[0] if found and results[0].scope.kind == "inline" else -1
        return -1

    def produced(self, moment: Moment) -> list[Moment]:
        """Gives all that recorded code has handed to a library's call; for a generator, all that it has given."""
        value = self.moments.recorded(moment)
        if value and value.family == "generator" and moment.node.op == "call":
            generator = self.calls.of_frame(value.data, moment.at)
            if generator and generator.scope:
                nodes = [
                    it.children[0] if it.op == "spread" else it
                    for it in (*generator.scope.yields, *generator.scope.results)
                ]
                return [
                    self.moments.at(it)
                    for it in sorted(at for node in nodes for at in generator.by_site.get(node.site, ()))
                ]
        rows = self.moments.callees(moment)[-MAX_PRODUCED:]
        results = (
            self.moments.result(it)
            for it in map(self.calls.stretch, rows)
            if not (it.call.scope and it.call.scope.role == "constructs")
        )
        found = list(filter(None, results))
        lambdas: list[Node] = [it for it in moment.node.children if it.op == "definition" and it.detail is not None]
        for result in (it for node in lambdas for it in node.unit.scopes[node.detail].results):
            since = moment.call.last(moment.node.site, moment.at)
            found += map(self.moments.at, moment.call.between(result.site, since, moment.at)[-MAX_PRODUCED:])
        return found


def _reads_itself(written: Node, operand: Node) -> bool:
    if written.op != "compute" or operand.op not in ("variable", "field", "item"):
        return False
    if written.detail in ("+=", "|=", "="):
        return operand is written.children[0]
    return operand.op == "variable" and written in operand.unit.variables[operand.detail].writers


_LAST_CALLEES = 4
_PRODUCERS = ("__next__", "__enter__", "__aenter__", "__anext__", "__getitem__")
_OF_THE_LANGUAGE = (
    "builtin",
    "copy",
    "reverse",
    "select",
    "pick",
    "enumerate",
    "zip",
    "size",
    "identity",
    "self",
    "next",
)
