"""Summarises many values: their range, order, nulls and duplicates."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Hashable, Sequence
from operator import gt, lt
from typing import Any, NamedTuple

from .values import PREVIEW_WIDTH

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("None", "null", "nil", "undefined", "nullptr", "NULL", "0x0")),
    **dict.fromkeys(("True", "true"), True),
    **dict.fromkeys(("False", "false"), False),
}
_NUMBER = re.compile(
    r"(?:[a-zA-Z]\w*\()?(?P<digits>[-+]?(?:\d[\d.]*(?:e[-+]?\d+)?|nan|inf(?:inity)?))(?:n|\(0x\w+\)| '.+')?\)?",
    re.IGNORECASE,
)
_STRING = re.compile(r"""(?:0x[0-9a-f]+ |b)?(['"])(?P<inside>.*)\1""", re.DOTALL)


class Opaque(NamedTuple):
    """A value that is only equal or unequal to others."""

    token: Hashable


class Summary(NamedTuple):
    """Indices count from 0. Nulls and NaNs take no part in the range, the order or the duplicates."""

    examined: int
    nulls: int = 0
    nans: int = 0
    duplicates: int = 0
    """Elements that equal an earlier one."""
    min: str | None = None
    max: str | None = None
    mean: str | None = None
    order: str | None = None
    """`ascending` or `descending`, if at least three in four neighbours go that way; else `mixed` or `constant`."""
    first_null: int | None = None
    first_nan: int | None = None
    first_duplicate: int | None = None
    first_out_of_order: int | None = None
    at_min: int | None = None
    """With `at_max`: where the least and the greatest string are, since their names say if they are credentials."""
    at_max: int | None = None
    column_types: tuple[str, ...] | None = None
    """Given for a table, with only its rows in `examined`. Its parts are its columns, and dea summarises each."""


def literal(text: str) -> Any:
    """What a preview stands for, in any language: None, a number, a string without its quotes, or an Opaque."""
    with contextlib.suppress(ValueError):
        return int(text)
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(number["digits"])
    string = _STRING.fullmatch(text)
    return string["inside"] if string else Opaque(text)


def summarise(items: Sequence[Any]) -> Summary:
    """Each item is None, a number, a string, bytes or an Opaque."""
    nulls = [index for index, item in enumerate(items) if item is None]
    nans = [index for index, item in enumerate(items) if item != item]
    absent = {*nulls, *nans}
    places: Sequence[int] = [index for index in range(len(items)) if index not in absent]
    present = [items[index] for index in places]
    duplicates = len(present) - len(set(present))
    summary = Summary(
        len(items),
        len(nulls),
        len(nans),
        duplicates,
        first_null=next(iter(nulls), None),
        first_nan=next(iter(nans), None),
        first_duplicate=places[_first_repeat(present)] if duplicates else None,
    )
    kinds = set(map(type, present))
    numeric = kinds <= {bool, int, float}
    if not present or not (numeric or kinds in ({str}, {bytes})):
        return summary
    order, out_of_order = _order(present)
    least, greatest = min(present), max(present)
    return summary._replace(
        min=_spell(least),
        max=_spell(greatest),
        at_min=None if numeric else places[present.index(least)],
        at_max=None if numeric else places[present.index(greatest)],
        mean=_mean(present) if numeric else None,
        order=order,
        first_out_of_order=out_of_order and places[out_of_order],
    )


def _order(items: Sequence[Any]) -> tuple[str, int | None]:
    """Also gives the first item that goes against that order; in a mixed one, against the way that they began."""
    falls, rises = (list(map(test, items[1:], items)) for test in (lt, gt))
    down, up = sum(falls), sum(rises)
    if not (down or up):
        return "constant", None
    if 3 * min(down, up) > max(down, up):
        return "mixed", max(falls.index(True), rises.index(True)) + 1
    order, breaks = ("descending", rises) if down > up else ("ascending", falls)
    return order, breaks.index(True) + 1 if down and up else None


def _first_repeat(items: Sequence[Any]) -> int:
    first: dict[Any, int] = {}
    return next(index for index, item in enumerate(items) if first.setdefault(item, index) != index)


def _mean(numbers: Sequence[float]) -> str | None:
    try:
        return f"{math.fsum(numbers) / len(numbers):.6g}"
    except (OverflowError, ValueError):
        return None


def _spell(item: Any) -> str:
    text = hex(item) if isinstance(item, int) and item.bit_length() > 4 * PREVIEW_WIDTH else repr(item)
    return text if len(text) <= PREVIEW_WIDTH // 3 else text[: PREVIEW_WIDTH // 3] + "…"
