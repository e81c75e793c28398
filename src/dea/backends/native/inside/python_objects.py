"""Spells a Python object of a common type from its memory, as its repr would."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from ....portable.snapshot import spell
from ...inside.cpython import CPython
from .kinds import FixedTextView
from .raw import RawValue, Type, UnreadableError
from .views import PAGE

WIDTH = 4000
MAX_DEPTH = 8
MAX_DIGITS = 400
_OBJECT = re.compile(
    r"(?:const |struct |\w+::)*(?:_object|_typeobject|Py(?:Type|Long|Float|Bytes|Unicode|List|Tuple|Dict|Set)?Object)"
)
_TYPE, _SIZE, _TYPE_NAME, _TYPE_FLAGS = 8, 16, 24, 168
_BASES = {"int": 24, "list": 25, "tuple": 26, "bytes": 27, "str": 28, "dict": 29, "type": 31}
"""The bit that a type's flags have for each of these bases."""


@lru_cache(maxsize=4096)
def is_python_object(type: Type) -> bool:
    """Says whether it is `PyObject *`, or the like. An extension's own struct is better read by its fields."""
    return type.kind == "pointer" and any(map(_OBJECT.fullmatch, (type.target.name, type.target.canonical)))


class PythonObjectView(FixedTextView):
    """Raises `UnreadableError` if the pointer leads to no object."""

    def __init__(self, python: CPython, pointer: RawValue) -> None:
        self.operand = pointer
        text, cut = PythonObjects(python).text(pointer.integer())
        super().__init__(f"{pointer.integer():#x} → {text}" + "..." * cut)


class PythonObjects:
    def __init__(self, python: CPython) -> None:
        self._python, self._word = python, python.word

    def text(self, address: int) -> tuple[str, bool]:
        """Also says whether it is cut."""
        try:
            return spell(self._pieces(address, ()), WIDTH)
        except (ValueError, OverflowError, struct.error):
            raise UnreadableError("it is no Python object") from None

    def type_name(self, address: int) -> str:
        kind = self._word(address + _TYPE)
        if not self._word(self._word(kind + _TYPE) + _TYPE_FLAGS) >> _BASES["type"] & 1:
            raise UnreadableError("it is no Python object")
        return self._name(kind)

    def items(self, address: int) -> Iterator[tuple[int, int]]:
        """Yields the keys and the values of a dict."""
        python, word = self._python, self._word
        keys, values = python.words(address + 32, 2)
        if python.minor >= 11:
            index_bits, has_text_keys = python.read(keys + 9, 2)
            start, count, size = keys + 32 + (1 << index_bits), word(keys + 24), 16 if has_text_keys else 24
        else:
            slots = word(keys + 8)
            start, count, size = (
                keys + 40 + slots * (1 if slots <= 0xFF else 2 if slots <= 0xFFFF else 4),
                word(keys + 32),
                24,
            )
        for index in range(min(count, 100 * WIDTH)):
            key, value = python.words(start + (index + 1) * size - 16, 2)
            value = word(values + 8 * (index + (python.minor >= 13))) if values else value
            if key and value:
                yield key, value

    def _name(self, kind: int) -> str:
        start = self._word(kind + _TYPE_NAME)
        data = self._python.read(start, min(128, PAGE - start % PAGE))
        data += b"" if 0 in data else self._python.read(start + len(data), 128)
        return data.partition(b"\0")[0].decode()

    def _pieces(self, address: int, around: tuple[int, ...]) -> Iterator[str]:
        if not address or address in around or len(around) > MAX_DEPTH:
            yield "..." if address else "NULL"
            return
        name, flags = self.type_name(address), self._word(self._word(address + _TYPE) + _TYPE_FLAGS)
        base = next((it for it, bit in _BASES.items() if flags >> bit & 1), name)
        is_subclass = name != base and base != "type" and name != "bool"
        yield f"{name}(" * is_subclass
        if base in ("list", "tuple", "set", "frozenset", "dict"):
            yield from self._container(base, address, (*around, address))
        elif name == "cell":
            yield from self._pieces(self._word(address + 16), (*around, address))
        else:
            yield self._atom(name if name == "bool" else base, address)
        yield ")" * is_subclass

    def _container(self, base: str, address: int, around: tuple[int, ...]) -> Iterator[str]:
        python, count = self._python, min(self._word(address + _SIZE), WIDTH)
        entries: Iterable[tuple[int, ...]]
        if base == "dict":
            opener, closer, entries = "{", "}", self.items(address)
        elif base == "list":
            opener, closer, entries = "[", "]", zip(python.words(self._word(address + 24), count) if count else ())
        elif base == "tuple":
            opener, closer, entries = (
                "(",
                "," * (count == 1) + ")",
                zip(python.words(address + python.tuple_items, count)),
            )
        else:
            _, used, mask, table = python.words(address + 16, 4)
            slots = (python.words(table + 16 * index, 2) for index in range(min(mask + 1, 100 * WIDTH)))
            entries = islice(((key,) for key, hashed in slots if key and hashed != (1 << 64) - 1), used)
            opener, closer = (f"{base}(", ")") if not used else ("{", "}") if base == "set" else ("frozenset({", "})")
        yield opener
        for index, entry in enumerate(entries):
            for place, part in enumerate(entry):
                yield ": " if place else ", " * bool(index)
                yield from self._pieces(part, around)
        yield closer

    def _atom(self, base: str, address: int) -> str:
        python = self._python
        if base in ("int", "bool"):
            (size,) = struct.unpack("q", python.read(address + _SIZE, 8))
            count, is_negative = (size >> 3, size & 3 == 2) if python.minor >= 12 else (abs(size), size < 0)
            if count > MAX_DIGITS:
                return f"<int of {30 * count} bits>"
            digits = struct.unpack(f"{count}I", python.read(address + 24, 4 * count))
            number = sum(digit << 30 * place for place, digit in enumerate(digits))
            return str(bool(number) if base == "bool" else -number if is_negative else number)
        if base == "float":
            return repr(struct.unpack("d", python.read(address + 16, 8))[0])
        if base in ("str", "bytes"):
            return repr((python.text if base == "str" else python.data)(address, WIDTH))
        if base == "type":
            return f"<class {self._name(address)!r}>"
        return "None" if base == "NoneType" else f"<{base} object>"
