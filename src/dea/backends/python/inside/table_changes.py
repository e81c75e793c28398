"""Says how a table has changed as a whole: its rows, its columns, their types and their nulls."""

from __future__ import annotations

from typing import NamedTuple

from ....portable.values import Change, Delta, Value, Variable

NO_COLUMN = "no column"


class ColumnFacts(NamedTuple):
    dtype: str
    nulls: int | None
    """None in a table too large to count them at every stop."""


class TableFacts(NamedTuple):
    """What a snapshot notes of a table or a series beside its cells. It covers those that were not copied too."""

    rows: int
    columns: dict[str, ColumnFacts]
    """By what each adds to the table's path. A series is one column, which adds nothing."""
    count_nulls: str
    """What the library adds to a column's path to count them."""


def table_changes(path: str, old: TableFacts, new: TableFacts, *, list_columns: bool) -> Delta:
    """Each entry has a path that evaluates to it. Without `list_columns`, the caller names the added and dropped."""
    rows = [(f"len({path})", old.rows, new.rows)]
    types = [
        (f"{path}{key}.dtype", old.columns[key].dtype, it.dtype)
        for key, it in new.columns.items()
        if key in old.columns
    ]
    nulls = [
        (f"{path}{key}{new.count_nulls}", before, it.nulls)
        for key, it in new.columns.items()
        if it.nulls is not None
        and (before := old.columns[key].nulls if key in old.columns else NO_COLUMN if it.nulls else None) is not None
    ]
    facts = (*rows, *types, *nulls)
    changed = [Change(name, Value(str(was)), Value(str(now))) for name, was, now in facts if was != now]
    if not list_columns:
        return Delta(changed)
    added = [
        Variable(path + key, Value(f"{it.dtype} column")) for key, it in new.columns.items() if key not in old.columns
    ]
    return Delta(changed, added, [path + key for key in old.columns if key not in new.columns])
