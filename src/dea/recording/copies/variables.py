"""Finds the writes to a variable: a call's own, one that it shares with inner functions, a module's or a class's."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import merge
from itertools import islice

from dea.recording.files.calls import Call
from dea.recording.files.moments import Moment, Moments
from dea.recording.files.units import Node, Scope, Unit, Variable

MAX_PASSED = 20_000
"""How many events that belong to other calls of the same function are passed over, in the search for one."""


class Variables:
    def __init__(self, moments: Moments) -> None:
        self._moments, self._events = moments, moments.events
        self._owners: dict[int, Call | None] = {}

    def read_by(self, read: Moment) -> tuple[Variable, Call | None]:
        """Gives the variable, and the call that owns it if it is a function's."""
        variable = read.node.unit.variables[read.node.detail]
        if variable.scope.kind in ("module", "class"):
            return variable, None
        return variable, self.owner(read.call, read.node.children, read.at) if read.node.children else read.call

    def last_write(self, variable: Variable, owner: Call | None, before: int) -> Moment | None:
        events = self._events
        if variable.scope.kind in ("module", "class"):
            found = max((events.last(it.site, before) for it in variable.writers), default=-1)
        elif not owner:
            return None
        else:
            found = owner.latest(variable.writers, before)
            if found < 0 and variable.scope.kind == "inline":  # a generator expression may have been begun elsewhere
                found = max((events.last(it.site, before) for it in variable.writers), default=-1)
            if variable.shared:
                found = max(found, self._shared_write(variable, owner, found, before))
        return self._moments.at(found) if found >= 0 else None

    def owner(self, call: Call, cells: list[Node], at: int) -> Call | None:
        """Gives the call that has defined the function, or one around it, which `call` runs."""
        if (position := call.latest(cells, at + 1)) < 0:
            return None
        if position not in self._owners:
            node, cell = self._events.node_at(position), self._events.payload[position]
            made = self._backwards(node.unit.at(node.unit.scopes[node.detail[1]].stored.cells), position)
            found = next((it for it in made if self._events.payload[it] == cell), None)
            self._owners[position] = None if found is None else self._moments.calls.at(found)
        return self._owners[position]

    def named(self, scope: Scope, name: str) -> tuple[int, list[Node]] | None:
        """Looks a name up from a scope outward, as its code would. Gives the detail and the children of its node."""
        unit, outer = scope.unit, scope
        while (number := unit.variable(outer, name)) is None or (outer.kind == "class" and outer is not scope):
            if not outer.outer:
                return None
            outer = outer.outer
        return number, unit.cells(scope, outer) if outer is not scope and outer.has_calls else []

    def of_modules(self, name: str, ending: str = "") -> Iterator[Variable]:
        """Yields the variables of this name in the modules whose names end so."""
        return _named(name, (it.scopes[0] for it in self._events.units if it.name.endswith(ending)))

    def of_classes(self, name: str, classes: Iterable[str]) -> Iterator[Variable]:
        return _named(name, (scope for it in classes for scope in self._classes.get(it, ())))

    @cached_property
    def _classes(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for scope in (it for unit in self._events.units for it in unit.scopes if it.kind == "class"):
            found[scope.name].append(scope)
        return found

    def _shared_write(self, variable: Variable, owner: Call, after: int, before: int) -> int:
        unit: Unit = variable.scope.unit
        others = [it for it in variable.writers if it.scope.host is not variable.scope]
        for position in self._backwards(others, before):
            if position < max(after, owner.start):
                break
            write = self._moments.at(position)
            if self.owner(write.call, unit.cells(write.node.scope, variable.scope), position) is owner:
                return position
        return -1

    def _backwards(self, nodes: list[Node], before: int) -> Iterator[int]:
        listed = (self._events.positions(it.site) for it in nodes)
        return islice(merge(*(it[: bisect_left(it, before)][::-1] for it in listed), reverse=True), MAX_PASSED)


def _named(name: str, scopes: Iterable[Scope]) -> Iterator[Variable]:
    numbers = ((it.unit, it.unit.variable(it, name)) for it in scopes)
    return (unit.variables[number] for unit, number in numbers if number is not None)
