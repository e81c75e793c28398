"""Finds the argument that a parameter took."""

from collections.abc import Iterator

from dea.recording.copies.following import ABSENT, DROPPED, UNSEEN, Following
from dea.recording.copies.initial import of_sequence
from dea.recording.files.calls import Call
from dea.recording.files.moments import Link, Moment, Step
from dea.recording.files.units import Scope
from dea.recording.files.values import Value

MAX_PASSED = 400
"""How many events of a lambda's earlier calls are passed over, on the way to whoever made them."""
_HOLDERS = ("comprehension", "variable", "field", "item", "call", "sequence")


class Arguments:
    def __init__(self, flow: Following) -> None:
        self._flow, self._moments = flow, flow.moments
        self._events, self._calls = flow.moments.events, flow.moments.calls

    def link(self, parameter: Moment) -> Link | None:
        seen, call = self._moments.recorded(parameter), self.caller_of(parameter)
        if not call:
            return self._among_operands(parameter, seen) or (DROPPED if self._events.dropped else None)
        name, position, stars, has_default = parameter.node.detail
        if stars:
            return None
        arguments = list(self._moments.arguments(call))
        if named := next((Link(it) for keyword, it in arguments if keyword == name), None):
            return named if self._flow.agrees(named, seen) else None
        takes_receiver = self._takes_receiver(parameter, call)
        if position == 0 and takes_receiver:
            return self._receiver(parameter, call, seen)
        positional = [it for keyword, it in arguments if not keyword]
        first = ABSENT if position is None else of_sequence(self._flow, positional, position - takes_receiver) or UNSEEN
        spreads = (Link(it, (Step("key", name, call.at),)) for keyword, it in arguments if keyword == "**")
        for link in (self._flow.follow(it.source, it.path, seen) for it in (first, *spreads) if it.source):
            if self._flow.agrees(link, seen) and not (link.path and has_default):
                return link
        return None if has_default and first is ABSENT else self._among_operands(parameter, seen)

    def sent(self, received: Moment) -> Link | None:
        """Gives the argument of the `send` that has resumed a generator."""
        outer = self._calls.caller(received.call, received.at) if received.node.scope.kind == "generator" else None
        call = outer and self._moments.under_way(outer, self._calls.began(received.call, received.at))
        if not call or call.node.detail[0] != "send" or len(call.node.children) != 2:
            return None
        link = Link(self._moments.children(call)[1])
        return link if self._flow.agrees(link, self._moments.recorded(received)) else None

    def starred(self, parameter: Moment) -> list[tuple[str | None, Moment]] | None:
        """Gives the arguments that a parameter with stars has collected. Any may be a spread."""
        stars, scope = parameter.node.detail[2], parameter.node.scope
        if not stars or not (call := self.caller_of(parameter)):
            return None
        arguments, named = (
            list(self._moments.arguments(call)),
            [it.detail for it in scope.parameters if not it.detail[2]],
        )
        if stars == "**":
            return [(keyword, it) for keyword, it in arguments if keyword and keyword not in (one[0] for one in named)]
        taken = sum(it[1] is not None for it in named) - self._takes_receiver(parameter, call)
        positional = [(keyword, it) for keyword, it in arguments if not keyword]
        receiver = [(None, self._moments.child(call, call.node.children[0]))] * self._is_bound_wrapper(parameter, call)
        return None if any(it.node.op == "spread" for _, it in positional[:taken]) else [*receiver, *positional[taken:]]

    def _is_bound_wrapper(self, parameter: Moment, call: Moment) -> bool:
        """Says whether `*arguments` begins with the receiver, as in a decorator's wrapper around a method."""
        value, given = (
            self._moments.recorded(parameter),
            [it for keyword, it in self._moments.arguments(call) if not keyword],
        )
        is_counted = (
            all(it.node.op != "spread" for it in given) and parameter.node is parameter.node.scope.parameters[0]
        )
        return bool(call.node.detail[1] and is_counted and value and value.size == len(given) + 1)

    def caller_of(self, parameter: Moment) -> Moment | None:
        """Gives the call expression whose arguments a function took, unless a library or the language called it."""
        scope = parameter.node.scope
        if scope.kind == "generator":
            return self._maker(parameter.call) or self._namesake(parameter.call)
        outer, began = self._outside(parameter)
        call = self._moments.under_way(outer, began) if outer else None
        if not call or call.node.is_of_the_language:
            return None
        if call.node.detail[0] == scope.short_name:
            return call
        is_direct = scope.role in ("constructs", "calls") or not (scope.role or call.node.passes(scope.short_name))
        return call if is_direct else None

    def statement_around(self, parameter: Moment) -> list[Moment]:
        """Gives the roots of the statement during which a function or a lambda began."""
        outer, began = self._outside(parameter)
        if not outer:
            return []
        following = self._next_outside(outer, began, parameter.node.scope)
        node = self._events.node_at(following) if following < self._events.count else None
        roots = node.statement.roots if node and node.op != "raised" else []
        return [
            *(self._moments.completed(outer, it, following) for it in roots),
            *filter(None, [self._moments.under_way(outer, began)]),
        ]

    def _outside(self, parameter: Moment) -> tuple[Call | None, int]:
        """Gives the call during which a function began, and when. For a lambda, when its run of calls did."""
        call, scope, position = parameter.call, parameter.node.scope, parameter.at
        if scope.kind != "inline":
            return self._calls.caller(call), call.start
        for _ in range(MAX_PASSED):
            earlier = call.previous(position)
            if earlier < 0 or self._events.node_at(earlier).scope is not scope:
                break
            position = earlier
        return call, position

    def _next_outside(self, call: Call, position: int, scope: Scope) -> int:
        for _ in range(MAX_PASSED):
            position = call.next(position)
            if position >= self._events.count or self._events.node_at(position).scope is not scope:
                return position
        return self._events.count

    def _maker(self, generator: Call) -> Moment | None:
        made = map(self._moments.at, self._calls.made_at(self._events.payload[generator.start], generator.start))
        return next(
            (it for it in made if it.node.op == "call" and not (it.node.is_of_the_language or self._flow.link(it))),
            None,
        )

    def _namesake(self, generator: Call) -> Moment | None:
        """Gives the call just before a generator began, if that has its name: a library has wrapped the function."""
        outer = self._calls.caller(generator)
        position = outer.previous(generator.start) if outer else -1
        node = self._events.node_at(position) if position >= 0 else None
        is_named = node and generator.scope and node.op == "call" and node.detail[0] == generator.scope.short_name
        return self._moments.at(position) if is_named else None

    def _takes_receiver(self, parameter: Moment, call: Moment) -> bool:
        """Says whether the first parameter is the object or the class of a method, and so took no argument."""
        scope, value = parameter.node.scope, self._flow.value
        first = value(self._moments.child(parameter, scope.parameters[0]))
        if scope.parameters[0].detail[2] or not (first and scope.outer and scope.outer.kind == "class"):
            return False
        if call.node.detail[1] and first.equals(value(self._moments.child(call, call.node.children[0]))):
            return True
        positional = [it for keyword, it in self._moments.arguments(call) if not keyword]
        given = of_sequence(self._flow, positional, 0)
        given = self._flow.follow(given.source, given.path) if given and given.source else None
        is_given = bool(given and given.source and not given.path and first.equals(value(given.source)))
        return (first.family == "class" or scope.outer.name in first.kind.bases) and not is_given

    def _receiver(self, parameter: Moment, call: Moment, seen: Value | None) -> Link | None:
        """An object that is being made is the result of the call, once that has one."""
        receiver = self._moments.child(call, call.node.children[0])
        if seen and seen.equals(self._flow.value(receiver)):
            return Link(receiver)
        is_made = parameter.node.scope.role == "constructs" and seen and seen.equals(self._moments.recorded(call))
        return Link(call) if is_made else None

    def _among_operands(self, parameter: Moment, seen: Value | None) -> Link | None:
        """Looks for a value in the statement for which the language or a library has called a function."""
        if not seen:
            return None
        role = parameter.node.scope.role
        operands = [it for root in self.statement_around(parameter) for it in self._operands(root)][::-1]
        earlier = [it for it in operands if it.at < parameter.at or not it.node.logged]
        for operand in operands if role == "constructs" else earlier:
            if seen.equals(self._moments.recorded(operand) if operand.node.logged else self._flow.value(operand)):
                return Link(operand, sure=seen.is_identified or bool(role))
        anywhere = (Step("value", None, parameter.at),)
        links = (self._flow.follow(it, anywhere, seen) for it in earlier if it.node.op in _HOLDERS)
        return next((it for it in links if it.source and not it.path), None)

    def _operands(self, moment: Moment) -> Iterator[Moment]:
        for child in self._moments.children(moment)[: 1 if moment.node.op == "comprehension" else None]:
            yield from self._operands(child)
        has_value = moment.node.op not in ("store", "delete", "test", "condition")
        yield from [moment] * (has_value and (moment.has_event or not moment.node.logged))
