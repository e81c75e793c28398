"""Snapshots for a debugger that cannot compare values itself: its variables, expanded to a bound."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dea.api import DEADLINE, DeaError, Debuggee, Delta, Frame, Node, Observation, Snapshots, Variable

DEPTH = 4
WIDTH = 200
"""Parts fetched of one value."""
FETCHES = 64
"""Values expanded in one snapshot."""


class _Copy(Node):
    """Its parts are keyed by their whole paths, as the debugger spelled them."""

    __slots__ = ()
    bare = True

    def path(self, own: str, key: Any) -> str:
        return str(key)


class Copier:
    def __init__(self, debuggee: Debuggee) -> None:
        self._debuggee = debuggee
        self._snapshots = Snapshots()
        self._plain: dict[str, tuple[Sequence[Variable], Mapping[str, Node]]] = {}
        """By path, the last parts of values that hold only bare ones. Most arrays stay as they are at most stops."""

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return self._snapshots.observe(await self._take(await self._debuggee.variables(frame, "locals")), base, keep)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        variable = await self._debuggee.evaluate(frame, expression, whole=False, timeout=DEADLINE)
        (node,) = (await self._take([variable])).values()
        return self._snapshots.track(id, expression, node)

    async def _take(self, variables: Sequence[Variable]) -> dict[str, Node]:
        level = [(variable, _copy(variable)) for variable in variables]
        snapshot = {variable.path: node for variable, node in level}
        fetches = FETCHES
        for _ in range(DEPTH):  # level by level, so that one deep value cannot use up the fetches
            holders = [(variable, node) for variable, node in level if variable.handle][:fetches]
            fetches -= len(holders)
            expanded = await asyncio.gather(*(self._expand(*holder) for holder in holders))
            level = [part for parts in expanded for part in parts]
        return snapshot

    async def _expand(self, variable: Variable, node: Node) -> list[tuple[Variable, Node]]:
        try:
            children = await self._debuggee.children(variable.handle, 0, WIDTH + 1)
        except DeaError:
            return []
        node.partial = len(children) > WIDTH
        if (known := self._plain.get(variable.path)) and known[0] == children:
            node.parts = known[1]
            return []
        parts = [(child, _copy(child)) for child in children[:WIDTH]]
        node.parts = {child.path: copy for child, copy in parts}
        if not any(copy.partial for _, copy in parts):
            if len(self._plain) >= FETCHES:
                self._plain.clear()
            self._plain[variable.path] = children, node.parts
        return parts


def _copy(variable: Variable) -> Node:
    value = variable.value
    return _Copy(value, partial=bool(variable.handle) or value.cut or value.error is not None)
