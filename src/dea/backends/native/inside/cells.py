"""A live value inside a debugger, reduced to what snapshots and paths need of it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Callable, NamedTuple

if TYPE_CHECKING:
    from .raw import Raw

MAX_STRING = 1 << 20
"""Bytes read of a string whose length is known."""
MAX_MEMORY = 32 << 20
"""Bytes read of an array."""
SEARCHES = (200, 5000, 50_000)
"""How many entries of a map are read for a key, at each try."""


class UnreadableError(Exception):
    """The debugger could not read a value. The argument says why."""


class Part(NamedTuple):
    suffix: str
    """What it adds to a path: `.name`, `[3]` or `["key"]`."""
    label: str
    """What comes before it in a preview."""
    cell: Cell


class Memory(NamedTuple):
    """The elements of an array, as the bytes that they are."""

    data: bytes
    stride: int
    decode: Callable[[bytes], Cell]
    code: str = ""
    """The `struct` format of an element, if it is an integer or a double."""


class String(NamedTuple):
    data: bytes
    length: int | None
    """None if its end was not reached."""
    prefix: str = ""


class Cell:
    """Any method may raise UnreadableError."""

    type = ""
    raw: Raw | None = None
    composite = False
    """Whether it is made of parts, and has no text of its own."""
    indexed = False
    """Whether its parts are `[0]`, `[1]` and so on."""
    record = False
    """Whether its parts are fields."""
    brackets = ("{", "}")

    def text(self) -> str:
        raise NotImplementedError

    def length(self) -> int | None:
        """The number of its parts, if that is known without reading them."""
        return None

    def parts(self, start: int, count: int) -> list[Part]:
        return []

    def memory(self, count: int) -> Memory | None:
        """Up to `count` elements, if they lie side by side and own nothing elsewhere."""
        return None

    def string(self, limit: int) -> String | None:
        return None

    def target(self) -> Cell | None:
        """What it points to, if it is a pointer to data and is not null."""
        return None

    def holds_text(self) -> bool:
        """Whether it is an array of `char`."""
        return bool(re.fullmatch(r"(const )?char ?\[\d*\]", self.type))


def join(own: str, suffix: str) -> str:
    """`*p` and `.x` make `p->x`."""
    if not own.startswith("*"):
        return own + suffix
    return f"{own[1:]}->{suffix[1:]}" if suffix[0] == "." and own[1] != "*" else f"({own}){suffix}"


def follow(cell: Cell, rest: str) -> Cell | None:
    """The part that the rest of a path leads to.

    The debugger's own evaluator would call `operator[]`, which may have been inlined away, and on a map
    inserts the key.
    """
    while rest:
        if rest.startswith("->") or (rest[0] == "." and not cell.composite):  # Rust has no arrow
            target = cell.target()
            if target is None:
                return None
            cell, rest = target, "." + rest.removeprefix("->").removeprefix(".")
        if not cell.composite:
            return None
        part = _first_step(cell, rest)
        if part is None:
            return None
        cell, rest = part.cell, rest[len(part.suffix) :]
    return cell


def _first_step(cell: Cell, path: str) -> Part | None:
    if cell.indexed:
        index = re.match(r"\[(0|[1-9]\d*)\]", path)
        return next(iter(cell.parts(int(index[1]), 1)), None) if index else None
    for count in SEARCHES:
        parts = cell.parts(0, count)
        for part in parts:
            if path.startswith(part.suffix) and re.match(r"$|[.\[]|->", path[len(part.suffix) :]):
                return part
        if len(parts) < count:
            break
    return None
