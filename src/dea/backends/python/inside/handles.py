"""Holds the values whose parts the server may ask for, until the program resumes."""

from __future__ import annotations

from typing import Any

from ....portable.summaries import Opaque, Summary, literal, summarise
from ....portable.values import Variable
from ...messages import RefusalError
from .nodes import Branch, attribute_path, part_path
from .readers import CLASS, Readers
from .shapes import OBJECT, Reader
from .snapshots import preview, shallow_copy
from .tables import Table

MAX_SUMMARISED = 2_000_000
MAX_DESCRIBED = 50_000
"""Of those, how many may be other than numbers and strings."""
_ORDERED = frozenset(map(id, (type(None), bool, int, float, str, bytes)))
_MISSING = ("NaT", "<NA>", "masked")
_NOT_NUMBERS = ("Decimal('NaN')", "Decimal('sNaN')")


class Handles:
    def __init__(self) -> None:
        self._held: list[tuple[str, Any]] = []

    def release(self) -> None:
        self._held = []

    def variable(self, path: str, value: Any) -> Variable:
        node = shallow_copy(value)
        if not (isinstance(node, Branch) and (node.length or _attributes(value))):
            return Variable(path, node.show())
        self._held.append((path, value))
        return Variable(path, node.show(), len(self._held))

    def children(self, handle: int, start: int, count: int) -> list[Variable]:
        """Lists a value's elements or fields. Its other attributes follow them, where one call can give all."""
        path, value, reader = self._opened(handle)
        keys, items, length = reader.read(value, start, start + count) if reader.read else (None, [], 0)
        keys = keys and shallow_copy(keys, 3 * count + 3).items
        parts = [(part_path(path, reader.shape, start + n, keys, n), it) for n, it in enumerate(items[:])]
        attributes = _attributes(value).items()
        if length + len(attributes) < count:
            parts += [(attribute_path(path, name), it) for name, it in attributes][max(0, start - length) :]
        return [self.variable(*part) for part in parts]

    def summarise(self, handle: int) -> Summary:
        path, value, reader = self._opened(handle)
        if reader.read and isinstance(grid := reader.shape.grid, Table):
            columns = reader.read(value, 0, grid.shape[1])[1]
            return Summary(grid.shape[0], column_types=tuple(it.reader.shape.grid.dtype for it in columns))
        if not reader.read or _is_record(value, reader):
            parts = [it for it in self.children(handle, 0, 100) if it.handle and not it.value.record]
            hint = f"Name one of its parts, such as {parts[0].path}" if parts else "state_inspect lists its fields"
            raise RefusalError("bad_argument", f"{path} is an object, not a collection", hint)
        items = list(reader.read(value, 0, MAX_SUMMARISED)[1][:])
        others = [index for index, item in enumerate(items) if id(type(item)) not in _ORDERED]
        if len(others) > MAX_DESCRIBED:
            items = items[: others[MAX_DESCRIBED]]
        for index in others[:MAX_DESCRIBED]:
            items[index] = _stand_in(items[index])
        return summarise(items)

    def _opened(self, handle: int) -> tuple[str, Any, Reader]:
        path, value = self._held[handle - 1]
        return path, value, Readers().of(value)


def _is_record(value: Any, reader: Reader) -> bool:
    """Says whether its parts are fields, or the one object that it stands for. A named tuple is also a sequence."""
    return bool(reader.label) or (reader.shape.kind == OBJECT and not issubclass(type(value), tuple))


def _attributes(value: Any) -> dict[str, Any]:
    """Gives the attributes that are worth listing: not those of an array, or of a value that is shown whole."""
    try:
        reader = Readers().of(value)
        listed = reader.attributes and not reader.shape.grid and (reader.read or reader.by_identity)
        found = reader.attributes(value) if reader.attributes and listed else {}
    except Exception:  # noqa: BLE001 - its preview says that it cannot be read
        return {}
    return {name: it for name, it in found.items() if name != CLASS and not (reader.read and it is None)}


def _stand_in(item: Any) -> Any:
    """Gives a value to compare in an object's place, from its preview: its own `==` is the program's code."""
    shown = preview(item)
    if shown.text in _MISSING or shown.text in _NOT_NUMBERS:
        return None if shown.text in _MISSING else float("nan")
    vague = shown.cut or "..." in shown.text or "<" in shown.text
    return Opaque(id(item)) if vague else literal(shown.text)
