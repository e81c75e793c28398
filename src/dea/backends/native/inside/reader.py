"""Choosing the shape in which a raw value is read."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Callable

from . import layouts
from .cells import Cell, UnreadableError
from .names import in_rust, short_type
from .raw import Raw
from .shapes import Literal, Number, Record, Reference, Row, Span, Unreadable


@dataclass(frozen=True)
class Reader:
    read: Callable[[int, int], bytes]
    """Exactly so many bytes at an address."""
    symbol: Callable[[int], str | None]
    rust: bool
    live: bool = True

    def of_the_past(self) -> Reader:
        """For a copy of old bytes, whose pointers no longer say what they pointed to."""
        return replace(self, live=False)

    def word(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), sys.byteorder)

    def cell(self, raw: Raw) -> Cell:
        name = in_rust(short_type(raw.type.name)) if self.rust else short_type(raw.type.name)
        try:
            if raw.type.kind == "reference":
                raw = raw.referent()
            cell = self._shape(raw)
        except UnreadableError as error:
            cell = Unreadable(str(error))
        cell.type, cell.raw = name, raw
        return cell

    def _shape(self, raw: Raw) -> Cell:
        kind = raw.type.kind
        if kind == "pointer":
            return Reference(self, raw)
        if kind == "array":
            element, address = raw.type.target(), raw.address()
            count = raw.type.size // element.size if element.size else 0
            return Span(self, address, element, count) if address and self.live else Row(self, count, raw.element)
        if self.rust and kind == "code" and raw.type.canonical == "void":
            return Literal("()")
        if kind != "record":
            return Number(raw)
        if self.rust and (variant := raw.variant()):
            case = Record(self, variant[1], variant[0])
            return case if case.length() else Literal(variant[0])
        return (self.live and (layouts.known(self, raw) or raw.formatted(self))) or Record(self, raw)
