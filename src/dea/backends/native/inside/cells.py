"""A live value inside a debugger, reduced to what snapshots and paths need of it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import Callable, NamedTuple

MAX_STRING = 1 << 20
"""Bytes read of a string whose length is known."""
MAX_MEMORY = 32 << 20
"""Bytes read of an array."""
MAX_SEARCHED = 5000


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


class String(NamedTuple):
    data: bytes
    length: int | None
    """None if its end was not reached."""
    prefix: str = ""


class Cell(ABC):
    """Any method may raise UnreadableError."""

    type: str
    composite: bool
    """Whether it is made of parts, and has no text of its own."""
    indexed = False
    """Whether its parts are `[0]`, `[1]` and so on."""
    brackets = ("{", "}")

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def length(self) -> int | None:
        """The number of its parts, if that is known without reading them."""

    @abstractmethod
    def parts(self, start: int, count: int) -> list[Part]: ...

    @abstractmethod
    def memory(self, count: int) -> Memory | None:
        """Up to `count` elements, if they lie side by side and own nothing elsewhere."""

    @abstractmethod
    def string(self, limit: int) -> String | None: ...

    @abstractmethod
    def target(self) -> Cell | None:
        """What it points to, if it is a pointer to data and is not null."""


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
        if rest.startswith("->"):
            target = cell.target()
            if target is None:
                return None
            cell, rest = target, "." + rest[2:]
        if not cell.composite:
            return None
        index = re.match(r"\[(\d+)\]", rest) if cell.indexed else None
        parts = cell.parts(int(index[1]), 1) if index else cell.parts(0, 0 if cell.indexed else MAX_SEARCHED)
        part = next((it for it in parts if re.match(re.escape(it.suffix) + r"($|[.\[]|->)", rest)), None)
        if part is None:
            return None
        cell, rest = part.cell, rest[len(part.suffix) :]
    return cell
