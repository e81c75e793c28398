"""Finds the recorded code that ran for an expression, and what that returned, yielded or raised."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from dea.recording.copies.following import Following
from dea.recording.files.calls import Call
from dea.recording.files.moments import Link, Moment
from dea.recording.files.units import Node, Scope
from dea.recording.files.values import Value

MAX_PRODUCED = 20_000
MAX_DEPTH = 5000
MAX_CACHED = 300
"""How many earlier calls are searched for the one that has filled a cache."""
LAST_FEW = 4
"""The callee is among the last to run: a destructor or the like may follow it."""

How = Literal["returns", "yields", "reads", "operates"]
"""How an expression can get a function's result. The last two are the roles of those that the language calls."""


class Callees:
    def __init__(self, flow: Following) -> None:
        self._flow, self._moments = flow, flow.moments
        self._events, self._calls = flow.moments.events, flow.moments.calls
        self._mapped: dict[Moment, list[Moment]] = {}

    def result_for(self, moment: Moment, seen: Value | None, how: How) -> Link | None:
        """Gives the result of the code that ran for a moment, if that is the moment's value."""
        if moment.since is not None or (how == "returns" and moment.node.is_of_the_language):
            return None
        if how == "yields" and not (seen or self._is_generator(moment)):
            return None
        after, before = self._moments.window(moment)
        for stretch in map(self._calls.stretch, self._calls.rows(moment.call, after, before)[-LAST_FEW:][::-1]):
            scope, result = stretch.call.scope, self._moments.result(stretch)
            if scope and result and _fits(scope, moment.node, how, seen) and self._flow.agrees(Link(result), seen):
                return Link(result)
        inline = self._inline(moment, how, after, before) if how in ("returns", "yields") else None
        return Link(inline) if inline and self._flow.agrees(Link(inline), seen) else None

    def cached_for(self, moment: Moment, seen: Value | None) -> Link | None:
        """Gives an equal result of an earlier call, where a recorded function was asked for and has not run."""
        name = moment.node.detail[0] if moment.node.op == "call" else moment.node.detail
        scopes = [it for it in self._events.functions_named(name) if it.kind == "function" and self._names(moment, it)]
        if not (seen and scopes) or self._moments.callees(moment):
            return None
        given = [it for it in map(self._flow.value, self._moments.children(moment)[1:]) if it]
        numbers = self._calls.of(scopes[-1])
        for number in numbers[: numbers.searchsorted(moment.at)][::-1][:MAX_CACHED].tolist():
            call = self._calls.numbered(number, keep=False)
            taken = [self._events.value(at) for it in scopes[-1].parameters if (at := call.first(it.site)) >= 0]
            if all(any(map(it.equals, taken)) for it in given):
                result = self._moments.ending(self._calls.numbered(number))
                if result and result.at < moment.at and seen.equals(self._flow.value(result)):
                    return Link(result, sure=seen.is_identified, note="cached")
        return None

    def _names(self, moment: Moment, function: Scope) -> bool:
        """Says whether a call or a field with a function's name means that function."""
        node = moment.node
        if node.op == "call" and not node.detail[1]:
            return node.children[0].op == "variable" and node.children[0].is_a_name
        holder = self._flow.value(self._moments.child(moment, node.children[0]))
        if holder and holder.family == "module":
            return node.op == "call" and function.unit.name.endswith(holder.data)
        return bool(holder and function.outer and function.outer.name in holder.kind.bases)

    def _is_generator(self, element: Moment) -> bool:
        value = self._flow.value(self._moments.children(element)[0]) if element.node.op == "element" else None
        return bool(value and value.family == "generator")

    def _inline(self, moment: Moment, how: How, after: int, before: int) -> Moment | None:
        """Does the same for a lambda or a generator expression, whose events are those of the call that runs it."""
        last = after if moment.node.logged else self._end_of_lambda(moment.call, before)
        node = self._events.node_at(last) if 0 <= last < self._events.count else None
        if not node or node.scope.kind != "inline" or node.scope is moment.node.scope:
            return None
        is_element = how == "yields" and node.parent is not None and node.parent.op == "comprehension"
        is_result = node in node.scope.results and not (how == "returns" and moment.node.passes(""))
        return self._moments.at(last) if is_element or is_result else None

    def _end_of_lambda(self, call: Call, first: int) -> int:
        scope = self._events.node_at(first).scope if first < self._events.count else None
        results = scope.results if scope and scope.kind == "inline" else []
        return next((at for it in results for at in call.between(it.site, first - 1, self._events.count)[:1]), -1)

    def is_constructor(self, call: Moment) -> bool:
        last = map(self._calls.stretch, self._moments.callees(call)[-2:])
        return any(it.call.scope and it.call.scope.role == "constructs" for it in last)

    def produced(self, moment: Moment) -> list[Moment]:
        """Gives all that recorded code has handed to a library's call; for a generator, all that it has given."""
        if mapped := self.mapped(moment):
            return mapped
        value = self._moments.recorded(moment)
        is_generator = value and value.family == "generator" and moment.node.op == "call"
        if value and is_generator and (generator := self._calls.of_frame(value.data, moment.at)) and generator.scope:
            nodes = [*generator.scope.yields, *generator.scope.results]
            positions = sorted(at for node in nodes for at in generator.by_site.get(node.site, ()))
            return list(map(self._moments.at, positions[-MAX_PRODUCED:]))
        stretches = map(self._calls.stretch, self._moments.callees(moment)[-MAX_PRODUCED:])
        results = (self._moments.result(it) for it in stretches if it.call.scope and it.call.scope.role != "constructs")
        return [*filter(None, results), *self._of_lambdas(moment)]

    def mapped(self, made: Moment) -> list[Moment]:
        """Takes `map(function, …)`, and gives the function's first results, which come as the iterator is used."""
        if made not in self._mapped and made.node.is_map:
            self._mapped[made] = list(islice(self._results_of_map(made), MAX_PRODUCED))
        return self._mapped.get(made, [])

    def _results_of_map(self, made: Moment) -> Iterator[Moment]:
        """They are those that the same call gets before it maps that function again."""
        call, function = made.call, made.node.children[1]
        maps = (it for it in function.unit.nodes if it.is_map and it.children[1].text == function.text)
        end = min((at for it in maps for at in call.between(it.site, made.at, call.end)[:1]), default=call.end + 1)
        if function.op == "definition":
            results = function.unit.scopes[function.detail].results
            yield from (self._moments.at(at) for it in results for at in call.between(it.site, made.at, end))
            return
        name = function.text.rpartition(".")[2]
        for row in self._calls.rows(call, made.at, end) if self._events.functions_named(name) else ():
            stretch = self._calls.stretch(row)
            if stretch.call.scope and stretch.call.scope.short_name == name:
                caller = self._moments.under_way(call, stretch.start)
                if not (caller and caller.node.detail[0] == name) and (result := self._moments.result(stretch)):
                    yield result

    def in_other_threads(self, call: Moment) -> list[Moment]:
        """Gives what the functions that a call was given have returned in other threads, since it began."""
        events, found = self._events, list[int]()
        if not events.has_threads or call.node.op != "call":
            return []
        thread = events.threads[call.at if call.has_event else call.call.previous(call.at + 1)]
        for scope in (it for name in call.node.passed_names() for it in events.functions_named(name)):
            numbers = self._calls.of(scope)
            numbers = numbers[(numbers > self._moments.window(call)[0]) & (events.threads[numbers] != thread)]
            found += numbers[:MAX_PRODUCED].tolist()
        return [it for number in sorted(found) if (it := self._moments.ending(self._calls.numbered(number)))]

    def _of_lambdas(self, call: Moment) -> list[Moment]:
        lambdas = [it.unit.scopes[it.detail] for it in call.node.children if it.op == "definition" and it.detail]
        after, before = self._moments.extent(call)
        found = (call.call.between(it.site, after, before)[-MAX_PRODUCED:] for scope in lambdas for it in scope.results)
        return [self._moments.at(at) for positions in found for at in positions]

    def failure(self, raised: Moment) -> list[Moment]:
        """Gives the roots of the statement that has raised an exception, from an event by which it came to a call."""
        for _ in range(MAX_DEPTH):
            rows = self._calls.rows(raised.call, raised.call.previous(raised.at), raised.at)
            inner = self._moments.raised(self._calls.stretch(rows[-1]).call) if rows else None
            if not inner or self._events.preview(inner.at) != self._events.preview(raised.at):
                break
            raised = inner
        statement = raised.node.unit.statement_at(self._events.payload[raised.at], raised.node.scope.host)
        return [self._moments.unfinished(raised.call, it, raised.at) for it in statement.roots] if statement else []


def _fits(callee: Scope, node: Node, how: How, seen: Value | None) -> bool:
    if how == "yields":
        return callee.kind == "generator" or callee.role in ("reads", "operates") or node.op == "element"
    if callee.short_name == (node.detail[0] if node.op == "call" else node.detail):
        return callee.kind == "function"
    if how != "returns":
        return callee.role == how
    # It may have been called through a variable, or be a decorator's wrapper.
    is_plain = callee.role in ("", "calls") and not node.passes(callee.short_name)
    return is_plain and (bool(seen) or callee.kind == "function")
