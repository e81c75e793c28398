"""Chooses the kind of view through which a raw value is read."""

from __future__ import annotations

import contextlib
import sys
from functools import lru_cache
from typing import Protocol

from ...inside.cpython import CPython
from . import layouts
from .kinds import ArrayView, FixedTextView, PointerView, ScalarView, StructView, UnreadableView
from .names import in_rust, short_type
from .python_objects import PythonObjectView, is_python_object
from .raw import RawValue, Type, UnreadableError
from .views import Item, Reader, View


class Source(Protocol):
    """The part of a debugger that values are read through."""

    def __hash__(self) -> int:
        return id(self)

    def read(self, address: int, size: int) -> bytes: ...

    def symbol(self, address: int) -> str | None: ...

    def type_named(self, name: str) -> Type | None: ...

    def void(self) -> Type: ...

    def word_size(self) -> int: ...

    def python_version(self) -> int | None:
        """Gives the minor version of the CPython that the program has loaded, if dea knows its layout."""

    def formatted(self, raw: RawValue, reader: Reader) -> View | None:
        """Shows a struct as the debugger's own formatters do, if one knows its type."""


class ValueReader:
    """Makes the views of one frame's values, in that frame's language."""

    def __init__(self, source: Source, *, rust: bool) -> None:
        self.source, self.rust, self.word_size = source, rust, source.word_size()

    def read(self, address: int, size: int) -> bytes:
        return self.source.read(address, size)

    def peek(self, address: int, size: int) -> bytes:
        return self.source.read(address, size)

    def word(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), sys.byteorder)

    def symbol(self, address: int) -> str | None:
        return self.source.symbol(address)

    def at(self, type: Type, address: int) -> RawValue:
        return RawValue(type, self, address)

    def object_at(self, type: Type, address: int) -> RawValue:
        if type.polymorphic:
            with contextlib.suppress(UnreadableError):
                size = self.word_size
                if whole := _whole_object(self.source, type, self.word(address, size), size):
                    return self.at(whole[0], address + whole[1])
        return self.at(type, address)

    def view(self, item: Item) -> View:
        if isinstance(item, View):
            return item
        raw, name = item, _type_name(item.type, self.rust)
        try:
            if raw.type.kind == "reference":
                raw = self.object_at(raw.type.target, raw.integer())
            view = self._choose(raw)
        except UnreadableError as error:
            view = UnreadableView(str(error))
        view.type, view.raw, view.stored = name, raw, item
        return view

    def formatted(self, raw: RawValue) -> View | None:
        return self.source.formatted(raw, self)

    def _choose(self, raw: RawValue) -> View:
        type = raw.type
        if is_python_object(type) and raw.integer() and (minor := self.source.python_version()):
            with contextlib.suppress(UnreadableError):
                return PythonObjectView(CPython(self.read, minor), raw)
        if type.kind == "pointer":
            pointer = PointerView(self, type.target, raw.integer(), to_array=True)
            pointer.operand = raw
            return pointer
        if type.kind == "array":
            return ArrayView(self, raw.element(0), type.target.size and type.size // type.target.size, text=True)
        if type.kind == "code":
            if type.canonical in ("void", "()"):
                return FixedTextView("()" if self.rust else "void")
            return FixedTextView(PointerView(self, type, raw.offset).text())
        if type.kind != "struct":
            return ScalarView(self, raw)
        if type.cases:
            case, layout = type.variant(raw)
            return StructView(self, raw.part(layout), case) if layout.members else FixedTextView(case)
        if view := layouts.known(self, raw) or (type.has_formatter and self.formatted(raw)):
            return view
        if not type.size and not self.rust and "::" in type.canonical:
            raise UnreadableError("its type has no debug information")
        return StructView(self, raw)


@lru_cache(maxsize=4096)
def _type_name(type: Type, rust: bool) -> str:
    return in_rust(short_type(type.name)) if rust else short_type(type.name)


@lru_cache(maxsize=4096)
def _whole_object(source: Source, base: Type, table: int, word: int) -> tuple[Type, int] | None:
    """Finds the class that a table of virtual functions is for, and how far its object starts from the base's part."""
    name = source.symbol(table - word) or ""  # the table may end where it is pointed at
    derived = name.startswith("vtable for ") and source.type_named(name.removeprefix("vtable for ").partition("@")[0])
    if not (derived and derived.size):
        return None
    offset = int.from_bytes(source.read(table - 2 * word, word), base.order, signed=True)
    return base if derived.canonical == base.canonical else derived, offset
