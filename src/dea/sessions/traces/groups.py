"""Counts rows by the values in some of their columns."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from dea.api import DeaError
from dea.sessions.traces.rows import CALLER, Row
from dea.source.locations import parse_capture


def columns_named(group: str, possible: Sequence[str]) -> Sequence[str]:
    """`group` is one column, or several with commas between them."""
    names = [group] if group in possible else parse_capture([group])
    for name in names:
        if name not in possible:
            nearest = get_close_matches(name, possible, n=6, cutoff=0)
            raise DeaError("bad_argument", f"The trace has no column {name}", f"It has {', '.join(nearest)}")
    return names


def count_by(rows: Sequence[Row], columns: Sequence[str]) -> list[tuple[Row, int]]:
    """Gives the first row of each group and its size, the largest group first."""
    if CALLER in columns and rows and all(row.depth is None and CALLER not in row.names for row in rows):
        raise DeaError(
            "bad_argument", "Only a capture on a function knows its caller", "For example: load capture path"
        )
    keys = [tuple(map(row.cell, columns)) for row in rows]
    first = dict(zip(reversed(keys), reversed(rows), strict=True))
    return [(first[key], count) for key, count in Counter(keys).most_common()]
