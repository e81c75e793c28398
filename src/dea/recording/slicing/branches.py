"""Finds the branches that a value depends on: those that led to a statement, and those that passed a write by."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from math import inf

import numpy as np
from numpy.typing import NDArray

from dea.recording.copies.flow import Flow
from dea.recording.files.calls import Call
from dea.recording.files.moments import Moment, Moments
from dea.recording.files.units import Node, Statement, Unit, Variable
from dea.recording.files.values import Value

MAX_SCANNED = 100_000
"""How many events before a read are searched for branches that passed a write by."""
MAX_CHECKED = 60
"""Of how many of those it is asked which holder the write was to."""


class Detours:
    """The events by which the program goes past some statements."""

    def __init__(self, nodes: Iterable[Node], site_count: int) -> None:
        self.by_key: dict[int, list[Node]] = defaultdict(list)
        """By `Events.key`, the nodes that are then not reached."""
        for node in nodes:
            keys = {it for branch, outcome in node.unit.needs(node.statement) for it in keys_of(branch, not outcome)}
            for key in keys.union(it.site * 2 for it in node.unit.arrivals.get(node.scope.host, ())):
                self.by_key[key].append(node)
        self.sites = sorted({key // 2 for key in self.by_key})
        self.spared: dict[int, set[Hashable]] = {}
        """By position, what `Branches` has found of the nodes' values."""
        self._site_count = site_count

    def skipped(self, moments: Moments, position: int) -> list[Node]:
        """Gives the nodes that an event has led past. An exception skips the lines from its own to its handler's."""
        events = moments.events
        nodes = self.by_key.get(events.key(position), [])
        if not nodes or events.node_at(position).op != "raised":
            return nodes
        if moments.is_closing(position):
            return []
        following = moments.calls.at(position).next(position)
        after = events.node_at(following) if following < events.count else None
        end = after.line if after and after.op == "handler" else inf
        return [it for it in nodes if events.payload[position] <= it.statement.last_line < end]

    @cached_property
    def table(self) -> NDArray[np.bool_]:
        table = np.zeros(self._site_count, np.bool_)
        table[self.sites] = True
        return table

    @cached_property
    def key_table(self) -> NDArray[np.bool_]:
        table = np.zeros(self._site_count * 2, np.bool_)
        table[list(self.by_key)] = True
        return table


def keys_of(branch: Node, outcome: bool) -> list[int]:
    """Gives `Events.key` for each event by which a branch has this outcome."""
    if branch.op == "condition":
        keys = [it.site * 2 + truth for it in branch.children for truth in (0, 1) if it.detail[truth] is outcome]
        # A pattern that fails has no event, so another case of the same subject tells.
        rivals = () if outcome else branch.unit.cases.get(branch.children[0].children[0], ())
        return keys + [key for it in rivals if it is not branch for key in keys_of(it, True)]
    if outcome:
        return [branch.site * 2]
    return [branch.unit.nodes[branch.detail].site * 2] if branch.op == "element" and branch.detail else []


class Branches:
    def __init__(self, flow: Flow) -> None:
        self._flow, self._moments, self._events = flow, flow.moments, flow.events
        self._detours: dict[Hashable, Detours] = {}
        self._deciders: dict[Statement, list[Node]] = {}

    def guard(self, moment: Moment) -> Moment | None:
        """Gives the branch that has sent its call to a moment's statement, if any had to."""
        statement = moment.node.statement
        if (deciders := self._deciders.get(statement)) is None:
            deciders = self._deciders[statement] = statement.scope.unit.deciders(statement)
        position = moment.call.latest(deciders, moment.at + (moment.node.op not in ("test", "element", "done")))
        return self._moments.at(position) if position >= 0 and position != moment.at else None

    def past_variable(self, variable: Variable, owner: Call | None, after: int, before: int) -> list[int]:
        """Gives the positions of the branches, between a write and a read, that have passed another write by."""
        detours = self._known(variable, lambda: variable.writers)
        if not detours.sites:
            return []
        if owner and not variable.shared:
            found: Iterable[int] = (at for site in detours.sites for at in owner.between(site, after, before))
        else:
            found = self._scanned(detours, after, before)
        return sorted(at for at in found if detours.skipped(self._moments, at))

    def past_field(self, holder: Value, name: str, after: int, before: int) -> list[int]:
        return self._past(
            holder, self._known(("field", name), lambda: self._holders.get(("field", name), ())), after, before
        )

    def past_changes(self, holder: Value, names: Iterable[str], after: int, before: int) -> list[int]:
        """The same for changes to a container. `names` are some that the code knows it by."""
        known = (self._known(("", it), lambda it=it: self._holders.get(("", it), ())) for it in set(names))  # type: ignore[misc]
        return sorted({at for detours in known for at in self._past(holder, detours, after, before)})

    def past_raises(self, after: int, before: int) -> list[int]:
        """The same for the `raise` statements of the functions that were called between two positions."""
        starts = self._moments.calls.starts
        sites = np.unique(self._events.sites[starts[starts.searchsorted(after) : starts.searchsorted(before)]])
        scopes = {self._events.scope_of(it) for it in sites.tolist()}
        statements = (it for unit in {it.unit for it in scopes} for it in unit.statements if it.scope in scopes)
        return self.past_nodes((node for it in statements if it.is_raise for node in it.roots), after, before)

    def past_nodes(self, nodes: Iterable[Node], after: int, before: int) -> list[int]:
        detours = Detours(nodes, self._events.site_count)
        return [it for it in self._scanned(detours, after, before) if detours.skipped(self._moments, it)]

    def _past(self, holder: Value, detours: Detours, after: int, before: int) -> list[int]:
        found, key = self._scanned(detours, after, before)[-MAX_CHECKED:] if detours.sites else [], holder.key
        return [it for it in found if key in self._spared(detours, it)]

    def _spared(self, detours: Detours, position: int) -> set[Hashable]:
        """Gives `Value.key` for the holders that would have been changed, but for an event."""
        if position not in detours.spared:
            call = self._moments.calls.at(position)
            skipped = {it.text: it for it in detours.skipped(self._moments, position)}
            values = (self._flow.value(Moment(call, it, position, position)) for it in skipped.values())
            detours.spared[position] = {it.key for it in values if it}
        return detours.spared[position]

    def _scanned(self, detours: Detours, after: int, before: int) -> list[int]:
        start = max(after + 1, before - MAX_SCANNED)
        found = np.flatnonzero(detours.table.take(self._events.sites[start:before]))[-2000:] + start
        listed: list[int] = found[detours.key_table.take(self._events.keys(found))].tolist()
        return listed

    def _known(self, key: Hashable, nodes: Callable[[], Iterable[Node | tuple[Unit, int]]]) -> Detours:
        if key not in self._detours:
            listed = (it if isinstance(it, Node) else it[0].nodes[it[1]] for it in nodes())
            self._detours[key] = Detours(listed, self._events.site_count)
        return self._detours[key]

    @cached_property
    def _holders(self) -> dict[tuple[str, str], list[tuple[Unit, int]]]:
        """The nodes whose values their statements change: by the field that is stored, or by their own last name.

        The receiver of a method that stores a field counts as one.
        """
        found, storing = defaultdict(list), defaultdict(set)
        receivers: dict[str, list[tuple[Unit, int]]] = defaultdict(list)
        for unit in filter(self._events.has_calls, self._events.units):
            nodes = unit.stored.nodes
            stores = {it[4][0]: it[5] for it in nodes if it[0] in ("store", "delete") and it[5]}
            for number in unit.changing:
                holder = nodes[number][4][0] if nodes[number][0] == "compute" else number  # which works in place
                key = ("field", stores[holder]) if holder in stores else ("", last_name(nodes[holder][3]))
                found[key].append((unit, holder))
                if (
                    holder in stores
                    and (scope := self._events.scope_of(unit.first_site + holder)).has_calls
                    and not scope.role
                ):
                    storing[scope.short_name].add(key)
            for node in (it for it in nodes if it[0] == "call" and it[5][1]):
                receivers[node[5][0]].append((unit, node[4][0]))
        for method, keys in storing.items():
            for key in keys:
                found[key] += receivers[method]
        return found


def last_name(text: str) -> str:
    """Gives `items` for `self.items` or `items[3]`."""
    return text.partition("[")[0].rpartition(".")[2]
