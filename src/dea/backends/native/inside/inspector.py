"""The operations on values that every native debugger offers the server, written once over cells."""

from __future__ import annotations

import contextlib
import re
from abc import ABC, abstractmethod
from typing import Any

from ....api.delta import Snapshots
from ....api.values import Observation, Value, Variable
from .cells import Cell, UnreadableError, follow, join
from .copies import Copier, preview

_POSTFIX = re.compile(r"\*?[\w:$]+(\.\w+|->\w+|\[[^\[\]]*\])*")


class RefusalError(Exception):
    """A request that cannot be met. Its arguments are an error code, the cause and a hint."""


class Inspector(ABC):
    def __init__(self) -> None:
        self._snapshots = Snapshots()
        self._handles: list[tuple[str, Cell]] = []

    @abstractmethod
    def cells(self, thread: int, index: int, scope: str) -> dict[str, Cell]: ...

    @abstractmethod
    def compute(self, thread: int, index: int, expression: str) -> Cell:
        """By the debugger's own evaluator."""

    @abstractmethod
    def store(self, thread: int, index: int, place: Cell | str, expression: str) -> None: ...

    @abstractmethod
    def whole(self, cell: Cell) -> Value: ...

    def answer(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": getattr(self, operation)(**arguments)}
        except RefusalError as refusal:
            return {"error": refusal.args}
        except UnreadableError as error:
            return {"error": ("eval_failed", str(error), "state_inspect lists this frame's names")}

    def forget_handles(self) -> None:
        self._handles = []

    def observe(self, thread: int, index: int, base: int | None, keep: list[int]) -> Observation:
        cells = self.cells(thread, index, "locals")
        return self._snapshots.observe(dict(zip(cells, Copier().copy(list(cells.values())))), base, keep)

    def variables(self, thread: int, index: int, scope: str) -> list[Variable]:
        return [self._variable(*item) for item in self.cells(thread, index, scope).items()]

    def children(self, handle: int, start: int, count: int) -> list[Variable]:
        path, cell = self._handles[handle - 1]
        if not cell.composite:
            return [self._variable(path, cell)][start:]
        return [self._variable(join(path, part.suffix), part.cell) for part in cell.parts(start, count)]

    def evaluate(self, thread: int, index: int, expression: str, whole: bool) -> Variable:
        cell = self._find(thread, index, expression) or self.compute(thread, index, expression)
        path = expression if _POSTFIX.fullmatch(expression) else f"({expression})"
        return Variable(path, self.whole(cell)) if whole else self._variable(path, cell)

    def assign(self, thread: int, index: int, path: str, expression: str) -> Variable:
        self.store(thread, index, self._find(thread, index, path) or path, expression)
        return self.evaluate(thread, index, path, whole=True)

    def _find(self, thread: int, index: int, expression: str) -> Cell | None:
        """An element of a container, by the path that a delta gave it."""
        path = re.fullmatch(r"(\*?)([A-Za-z_]\w*)(.*\[.*)", expression, re.DOTALL)
        if path:
            with contextlib.suppress(UnreadableError):
                cell = follow(self.compute(thread, index, path[2]), path[3])
                return cell.target() if cell and path[1] else cell
        return None

    def _variable(self, path: str, cell: Cell) -> Variable:
        value = preview(cell)
        holder: Cell | None = cell
        if not cell.composite and not value.error and (holder := cell.target()):  # its parts are its target's
            inner = preview(holder)
            value, holder = value._replace(length=inner.length), None if inner.error else holder
        if holder is None or value.error or (holder is cell and not cell.composite):
            return Variable(path, value)
        self._handles.append((path if holder is cell else "*" + path, holder))
        return Variable(path, value, len(self._handles))
