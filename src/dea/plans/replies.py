"""Turns a reply into the plain data that its pages would join into."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any

from dea.api import DeaError
from dea.source.expressions import QUOTED
from dea.wire.previews import ELLIPSIS, Preview
from dea.wire.reply import Entries, Field, Tail, Words
from dea.wire.tables import Rows

MAX_FETCHED = 100_000

_ELISION = re.compile(rf"{QUOTED}|(\.\.\.|…)")


class Abridged(str):
    """A text that may leave something out: a preview, a message, or the newest output."""

    shorter: tuple[str, ...] = ()
    """The forms that a reply may have shown."""
    whole = True

    @property
    def start(self) -> str:
        """What the value is known to begin with."""
        return re.split(r"\.\.\.|…|^[<?]", self)[0]


def unpacked(part: Any) -> Any:
    """A field with all of it that is at hand."""
    match part:
        case Preview(roomy, tight, whole):
            return _abridged(roomy, whole and not any(_ELISION.findall(roomy)), tight)
        case Words(text):
            return _abridged(text, ELLIPSIS not in text)
        case Tail(_, total):
            return _abridged(part.shown(part.size), part.size == total)
        case Rows():
            plain, narrowed = unpacked(Entries.shown(part, part.size)), unpacked(part.shown(part.size))
            for cell, other in zip(chain(*plain), chain(*narrowed), strict=True):
                if isinstance(cell, Abridged):
                    cell.shorter += other.shorter
            return plain
        case Field():
            return unpacked(part.shown(part.size))
        case dict():
            return {str(name): unpacked(it) for name, it in part.items()}
        case list() | tuple():
            return [unpacked(it) for it in part]
    return str(part) if isinstance(part, str) else part


async def fetched(name: str, part: Any) -> Any:
    """A field with the entries that its later pages would fetch from the program."""
    if not (isinstance(part, Entries) and part.unfetched):
        return part
    if part.omitted(0) > MAX_FETCHED:
        raise DeaError("limit", f"{name} has more than {MAX_FETCHED:,} entries: check one with state_eval", "")
    items, page = list(part.items), part
    while page.unfetched and page.fetch:
        page = await page.rest(page.size).refilled()
        items += page.items
    return replace(part, items=items, unfetched=0, fetch=None)


def _abridged(text: str, whole: bool, *shorter: str) -> Abridged:
    abridged = Abridged(text)
    abridged.whole, abridged.shorter = whole, shorter
    return abridged
