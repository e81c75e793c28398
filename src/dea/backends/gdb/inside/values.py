"""GDB's values as cells."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import gdb

from ...native.inside.cells import MAX_MEMORY, Cell, Memory, Part, String, UnreadableError

_RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
_NOT_DATA = (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD)
_OWNERS = ("std::", "alloc::", "core::")
PAGE = 4096
MAX_C_STRING = 1 << 16
MAX_TYPE = 200
FEW_POINTERS = 32
"""An array of pointers up to this size is read one by one, so that they are followed."""


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """Pretty-printers raise anything at all on memory that is not yet an object."""
    try:
        yield
    except UnreadableError:
        raise
    except Exception as error:  # noqa: BLE001
        raise UnreadableError(str(error) or type(error).__name__) from None


def cell_of(value: Any, *, live: bool = True) -> Cell:
    """`live` is false for a copy of old bytes, whose pointers no longer say what they pointed to."""
    if not isinstance(value, gdb.Value):  # a printer may give plain Python values
        return Literal(str(value))
    name = str(value.type)[:MAX_TYPE]
    try:
        with reading():
            if value.type.strip_typedefs().code in _REFERENCES:
                value = value.referenced_value()
            return _classify(value, name, live)
    except UnreadableError as error:
        return Unreadable(name, str(error))


def _classify(value: gdb.Value, name: str, live: bool) -> Cell:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return Array(value, name, live)
    if kind.code not in _RECORDS:
        return Scalar(value, name, live)
    printer: Any = gdb.default_visualizer(value) if live else None
    if printer is None:
        return Record(value, name, live)
    if not hasattr(printer, "children"):
        return Printed(value, name, printer)
    if name.startswith(("std::unique_ptr", "std::shared_ptr", "std::weak_ptr")):
        return Scalar(dict(printer.children())["get()"], name, live)
    return Container(value, name, printer)


def _read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def _is_plain(kind: gdb.Type) -> bool:
    """Whether its bytes are all there is to it."""
    kind = kind.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return _is_plain(kind.target())
    if kind.code not in _RECORDS:
        return True
    members = (field.type for field in kind.fields() if hasattr(field, "bitpos") and field.type)
    return not (kind.name or "").startswith(_OWNERS) and all(map(_is_plain, members))


def _elements(address: int, element: gdb.Type, count: int) -> Memory | None:
    if not element.sizeof or not _is_plain(element):
        return None
    data = _read(address, min(count, MAX_MEMORY // element.sizeof) * element.sizeof)
    return Memory(data, element.sizeof, lambda old: cell_of(gdb.Value(old, element), live=False))  # type: ignore[call-overload,unused-ignore]


class GdbCell(Cell):
    composite = False

    def __init__(self, value: gdb.Value, name: str, live: bool = True) -> None:
        self.value, self.type, self.live = value, name, live

    def text(self) -> str:
        with reading():
            if self.value.is_optimized_out:
                raise UnreadableError("optimized out")
            return str(self.value) if self.live else self.value.format_string(max_elements=1).partition(' "')[0]

    def length(self) -> int | None:
        return None

    def parts(self, start: int, count: int) -> list[Part]:
        return []

    def memory(self, count: int) -> Memory | None:
        return None

    def string(self, limit: int) -> String | None:
        return None

    def target(self) -> Cell | None:
        return None


class Literal(GdbCell):
    def __init__(self, text: str) -> None:
        super().__init__(gdb.Value(0), "")
        self._text = text

    def text(self) -> str:
        return self._text


class Unreadable(GdbCell):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(gdb.Value(0), name)
        self._cause = cause

    def text(self) -> str:
        raise UnreadableError(self._cause)


class Scalar(GdbCell):
    def string(self, limit: int) -> String | None:
        pointee = self._pointee()
        if pointee is None or pointee.name != "char":
            return None
        address, data = int(self.value), b""
        with contextlib.suppress(gdb.MemoryError):
            while b"\0" not in data and len(data) < min(limit, MAX_C_STRING):  # never past a page that may be the last
                data += _read(address + len(data), PAGE - (address + len(data)) % PAGE)
        text, ended, _ = data.partition(b"\0")
        return String(text, len(text) if ended else None, f"{address:#x} ") if data else None

    def target(self) -> Cell | None:
        pointee = self._pointee()
        if pointee is None or pointee.name == "char" or pointee.code in _NOT_DATA:
            return None
        try:
            _read(int(self.value), 1)
        except gdb.MemoryError:
            return None
        pointer = self.value
        with contextlib.suppress(gdb.error):  # the object as what it is, not as its base class
            pointer = pointer.cast(pointer.dynamic_type)
        return cell_of(pointer.dereference())

    def _pointee(self) -> gdb.Type | None:
        kind = self.value.type.strip_typedefs()
        with reading():
            if kind.code != gdb.TYPE_CODE_PTR or not self.live or self.value.is_optimized_out or not int(self.value):
                return None
        return kind.target().strip_typedefs().unqualified()


class Record(GdbCell):
    composite = True

    def length(self) -> int | None:
        return len(list(self._members(self.value)))

    def parts(self, start: int, count: int) -> list[Part]:
        members = islice(self._members(self.value), start, start + count)
        return [Part(f".{name}", f"{name} = ", cell_of(value, live=self.live)) for name, value in members]

    def _members(self, record: gdb.Value) -> Iterator[tuple[str, gdb.Value]]:
        """Those of base classes and of nameless members are the record's own, as they are in the source."""
        with reading():
            for field in record.type.strip_typedefs().fields():
                if not hasattr(field, "bitpos") or field.artificial:  # static, or the compiler's
                    continue
                if field.name and not field.is_base_class:
                    yield field.name, record[field]
                elif field.type and field.type.strip_typedefs().code in _RECORDS:
                    yield from self._members(record[field])


class Array(GdbCell):
    composite = indexed = True

    def length(self) -> int:
        with reading():
            low, high = self.value.type.strip_typedefs().range()
        return max(0, high - low + 1)

    def parts(self, start: int, count: int) -> list[Part]:
        with reading():
            indices = range(start, min(start + count, self.length()))
            return [Part(f"[{index}]", "", cell_of(self.value[index], live=self.live)) for index in indices]

    def memory(self, count: int) -> Memory | None:
        element = self.value.type.strip_typedefs().target()
        pointers = element.strip_typedefs().code == gdb.TYPE_CODE_PTR
        with reading():
            if self.value.address is None or (pointers and self.length() <= FEW_POINTERS):
                return None
            return _elements(int(self.value.address), element, min(count, self.length()))


class Printed(GdbCell):
    """A value whose pretty-printer gives a text and no parts, as for a string."""

    def __init__(self, value: gdb.Value, name: str, printer: Any) -> None:
        super().__init__(value, name)
        self.printer = printer

    def string(self, limit: int) -> String | None:
        with reading():
            lazy = self.printer.to_string()
            if not hasattr(lazy, "encoding") or lazy.length < 0 or lazy.type.strip_typedefs().target().sizeof != 1:
                return None
            return String(_read(lazy.address, min(lazy.length, limit)), lazy.length)


class Container(GdbCell):
    composite = True

    def __init__(self, value: gdb.Value, name: str, printer: Any) -> None:
        super().__init__(value, name)
        self._printer = printer
        self._hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        first = next(iter(printer.children()), ("[0]",))[0]
        self.indexed = self._hint == "array" or (self._hint != "map" and first == "[0]")

    def length(self) -> int | None:
        with reading():
            found = re.search(r"(?:with |length |size=)(-?\d+)", str(self._printer.to_string()))
        if found and int(found[1]) < 0:
            raise UnreadableError("not constructed")
        return int(found[1]) if found else None

    def parts(self, start: int, count: int) -> list[Part]:
        with reading():
            if (first := self._vector_start()) is not None:
                indices = range(start, min(start + count, self.length() or 0))
                return [Part(f"[{index}]", "", cell_of(first[index])) for index in indices]
            children = iter(self._printer.children())
            if self._hint == "map":
                entries = islice(zip(children, children), start, start + count)
                return [Part(f"[{_key(key)}]", f"[{_key(key)}] = ", cell_of(item)) for (_, key), (_, item) in entries]
            listed = enumerate(islice(children, start, start + count), start)
            return [self._part(index, name, item) for index, (name, item) in listed]

    def memory(self, count: int) -> Memory | None:
        with reading():
            first = self._vector_start()
            if first is None:
                return None
            return _elements(int(first), first.type.strip_typedefs().target(), min(count, self.length() or 0))

    def _part(self, index: int, name: str, item: Any) -> Part:
        if self.indexed:
            return Part(f"[{index}]", "", cell_of(item))
        return Part(name if name.startswith("[") else f".{name}", f"{name} = ", cell_of(item))

    def _vector_start(self) -> gdb.Value | None:
        name = self.value.type.strip_typedefs().unqualified().name or ""
        if name.startswith("std::vector<") and not name.startswith("std::vector<bool"):
            return self.value["_M_impl"]["_M_start"]
        return None


def _key(key: Any) -> str:
    return re.sub(r'^0x[0-9a-f]+ (?=")', "", str(key))
