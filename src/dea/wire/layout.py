"""Chooses how much of each field goes on one page, by priority."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dea.wire import tokens
from dea.wire.previews import Preview
from dea.wire.reply import Entries, Field, Reply, Tail, shortened

OTHERS = "*"
# Fields get room in this order, in two rounds. In the first, none takes more than its share, given in
# characters or entries, so that no long one crowds out the rest. In the second each takes what it can.
SHARES = {
    "at": 160,
    "deadlock": 240,
    "exception": 120,
    "test": 80,
    "message": 160,
    "hint": 160,
    "value": 160,
    "errors": 1,
    "path": 80,
    "actual": 100,
    "expected": 100,
    "returned": 60,
    "by": 60,
    "warn": 1,
    "threads": 2,
    "tasks": 4,
    "changed": 2,
    "new": 1,
    "gone": 2,
    "unknown": 3,
    "regs": 3,
    "why": 12,
    "src": 80,
    "type": 40,
    "vars": 3,
    "callers": 2,
    OTHERS: 1,
    "err": 60,
    "out": 60,
}


@dataclass(frozen=True)
class Page:
    text: str
    rest: Reply | None = None
    """What the page's cursor stands for."""


def first_page(reply: Reply, budget: int, cursor: str) -> Page:
    """The page names `cursor` if there is more."""
    layout = _Layout(reply, budget, cursor)
    return layout.whole() or layout.partial()


def encode(data: Any, *, tight: bool = False) -> str:
    """Compact JSON on one line, which is valid UTF-8 whatever the strings hold."""

    def choose(preview: Preview) -> str:
        return preview.tight if tight else preview.roomy

    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=choose)
    if "\\u001b" in text:  # in a value it is data, and so is spelled out as a string's repr would
        text = _ESCAPE.sub(lambda it: r"\\x1b" if it[1] else it[0], text)
    # Lone surrogates, and the line breaks that JSON allows in a string, go out as escapes.
    return text.encode(errors="backslashreplace").decode().translate(_LINE_BREAKS)


_ESCAPE = re.compile(r"\\(?:(u001b)|.)")
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class _Layout:
    """How much of each field goes on the page."""

    def __init__(self, reply: Reply, budget: int, cursor: str) -> None:
        self._fields = dict(reply.fields)
        self._budget = budget
        self._cursor = cursor
        self._terse = False
        """Under a very small budget, the counts of what is omitted are added up to make room."""
        rank = {name: place for place, name in enumerate(SHARES)}
        self._flexible = {
            name: field
            for name, field in sorted(reply.fields.items(), key=lambda item: rank.get(item[0], rank[OTHERS]))
            if isinstance(field, Field)
        }
        self._amounts = {name: min(field.least, field.size) for name, field in self._flexible.items()}

    def whole(self) -> Page | None:
        amounts = {name: field.size for name, field in self._flexible.items()}
        if any(field.size > self._most(field) or field.omitted(field.size) for field in self._flexible.values()):
            return None
        for tight in (False, True):
            text = self._render(amounts, tight=tight)
            if tokens.fits(text, self._budget):
                return Page(text)
        return None

    def partial(self) -> Page:
        self._ensure_progress()
        self._terse = not self._fits(self._amounts)
        for name in self._flexible:
            self._grow(name, SHARES.get(name, SHARES[OTHERS]))
        for name, field in self._flexible.items():
            self._grow(name, self._most(field))
        rest = {
            name: field.rest(self._amounts[name])
            for name, field in self._flexible.items()
            if field.omitted(self._amounts[name])
        }
        return Page(self._render(self._amounts), Reply(rest) if rest else None)

    def _ensure_progress(self) -> None:
        """On a page of nothing but entries, shows at least one, shortened if it has to be."""
        if not all(isinstance(field, Entries) for field in self._fields.values()):
            return
        name = next((name for name, field in self._flexible.items() if field.size), None)
        if name is None:
            return
        self._amounts[name] = 1
        if self._fits(self._amounts):
            return
        field: Entries = self._fields[name]
        items = list(field.items)

        def fits_at(length: int) -> bool:
            items[field.start] = shortened(field.items[field.start], length)
            return self._fits(self._amounts)

        self._fields[name] = self._flexible[name] = replace(field, items=items)
        fits_at(_largest(fits_at, 0, self._budget * 8))

    def _grow(self, name: str, limit: int) -> None:
        limit = min(limit, self._flexible[name].size)
        self._amounts[name] = _largest(
            lambda amount: self._fits({**self._amounts, name: amount}), self._amounts[name], limit
        )

    def _most(self, field: Field) -> int:
        """An amount past which it is not worth counting tokens."""
        return self._budget if isinstance(field, Entries) else self._budget * 16

    def _fits(self, amounts: dict[str, int]) -> bool:
        return tokens.fits(self._render(amounts), self._budget)

    def _render(self, amounts: dict[str, int], *, tight: bool = True) -> str:
        data: dict[str, Any] = {}
        omitted: dict[str, int] = {}
        skipped = 0
        for name, field in self._fields.items():
            if not isinstance(field, Field):
                data[name] = field
                continue
            amount = amounts[name]
            if amount or not field.size:  # an empty answer is still an answer
                data[name] = field.shown(amount)
            if left := field.omitted(amount):
                omitted[name] = left
            if isinstance(field, Tail):
                skipped += field.total - amount
        if skipped:
            data["skipped"] = skipped
        if omitted:
            data |= {"omitted": {"all": sum(omitted.values())} if self._terse else omitted, "cursor": self._cursor}
        return encode(data, tight=tight)


def _largest(works: Callable[[int], bool], low: int, high: int) -> int:
    """The largest number up to `high` that was seen to work, else `low`."""
    if high <= low or works(high):
        return max(low, high)
    step = 1
    while low + step < high and works(low + step):  # mostly there is little room left, so start small
        low, step = low + step, step * 4
    high = min(high, low + step)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if works(middle) else (low, middle)
    return low
