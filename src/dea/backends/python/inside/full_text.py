"""Spells the whole of a value, for an evaluation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....portable.snapshot import spell
from ....portable.values import WHOLE_WIDTH, Value
from .nodes import Branch, pieces_of
from .readers import Readers
from .shapes import OBJECT
from .snapshots import preview, shallow_copy
from .tables import Table

STRUCTURE_WIDTH = 4000
TABLE_WIDTH = 200_000
_ROWS_AT_ONCE = 500
_ADDRESS = " at 0x"


def whole(value: Any) -> Value:
    """Shows a value by its repr; or by its contents, if the repr fails, gives only addresses, or leaves out cells.

    A table always comes as rows, since its repr spends most of its tokens on lining them up.
    """
    node = shallow_copy(value, STRUCTURE_WIDTH)
    shown: Value = node.show(width=STRUCTURE_WIDTH)
    if isinstance(node, Branch) and isinstance(node.shape.grid, Table):
        return _all_cells(value, node, shown)
    if getattr(type(value), "__repr__", None) is object.__repr__:
        return shown
    try:
        text = repr(value)
    except Exception as error:  # noqa: BLE001
        return shown._replace(text=f"{shown.text} <its repr raised {type(error).__name__}>")
    if isinstance(node, Branch):
        if any(mark in text for mark in ("...", "…", "┌")) and node.holds_array():
            return _all_cells(value, node, shown)
        if _ADDRESS in text and node.shape.kind != OBJECT and not (shown.cut or _ADDRESS in shown.text):
            return shown
    return shown._replace(text=text[:WHOLE_WIDTH], cut=len(text) > WHOLE_WIDTH)


def _all_cells(value: Any, node: Branch, shown: Value) -> Value:
    if hasattr(node.shape.grid, "labels"):
        text, cut = spell(_rows(value), TABLE_WIDTH)
        return shown._replace(text=text, cut=cut, length=node.shape.grid.shape[0])
    return preview(value, TABLE_WIDTH)


def _rows(value: Any) -> Iterator[str]:
    """Spells a table, or a series with labels, a row to a line."""
    reader = Readers().of(value)
    grid, columns, names = reader.shape.grid, [reader], [reader.shape.grid.dtype]
    index = reader.attributes(value).get("index") if reader.attributes else None
    if isinstance(grid, Table) and reader.read:
        keys, found, _ = reader.read(value, 0, grid.shape[1])
        columns, names = [it.reader for it in found], list(map(_cell, keys or ()))
    yield f"{reader.shape.name} {grid.shape}\n" + ", ".join(["index"] * (index is not None) + names)
    for start in range(0, grid.shape[0], _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        labels = [] if index is None else [index[start:stop].tolist()]
        for row in zip(*labels, *(it.read(value, start, stop)[1][:] for it in columns if it.read)):
            yield "\n" + ", ".join(map(_cell, row))


def _cell(cell: Any) -> str:
    return "".join(pieces_of(shallow_copy(cell, STRUCTURE_WIDTH), (), TABLE_WIDTH))
