"""Tells that a value has not changed, by comparing the memory of its containers. A snapshot takes far longer."""

from __future__ import annotations

import struct
import sys
from itertools import compress
from typing import Any

from ...inside.scopes import ctypes  # type: ignore[attr-defined]
from ...inside.shapes import ATOM_TYPES, all_atoms

_WORD = 8
_KNOWS_LAYOUT = bool(ctypes) and sys.maxsize > 1 << 32 and not getattr(sys, "abiflags", "")
_DICTS_HAVE_VERSIONS = sys.version_info < (3, 14)
"""Whether a dict's header changes with each change to its contents."""


class Fingerprint:
    """The memory of a value that is made of lists, tuples, dicts and atoms. It holds only the atoms."""

    def __init__(self, value: object) -> None:
        self._address = id(value)
        self._areas: list[Any] = []
        """Each comes after the one that points to it, so none is read once it has been freed."""
        self._contents: list[bytes] = []
        self._atoms: list[object] = []
        """While these live, no other value gets their addresses."""
        self.is_whole = (_KNOWS_LAYOUT or all_atoms([value])) and self._add_all(value)
        """Whether the value is of those kinds alone. If not, this is of no use."""

    def matches(self, value: object) -> bool:
        """Compares wholly in C, where no other thread can come between."""
        return id(value) == self._address and all(map(bytes.startswith, self._contents, self._areas))

    def _add_all(self, root: object) -> bool:
        waiting, seen = [root], set()
        for value in waiting:
            if id(type(value)) in ATOM_TYPES:
                self._atoms.append(value)
            elif id(value) not in seen:
                seen.add(id(value))
                if (parts := self._add(value)) is None:
                    return False
                waiting += parts
        return True

    def _add(self, value: Any) -> list[Any] | None:
        """Returns what a container holds, or None if its memory does not tell that."""
        kind = type(value)
        if not (kind is list or kind is tuple or kind is dict):
            return None
        header = _area(id(value) + _WORD, kind.__basicsize__ - _WORD)  # all but the count of references
        fields = header.raw
        self._note(header, fields)
        _, length, *pointers = memoryview(fields).cast("P")
        if kind is not dict:
            parts = list(value)
            start = pointers[0] if kind is list else id(value) + tuple.__basicsize__
            self._note(_area(start, _WORD * length), struct.pack(f"{len(parts)}P", *map(id, parts)))
            return parts if len(parts) == length else None
        *_, table, shared_values = pointers
        if not _DICTS_HAVE_VERSIONS:
            area = _area(table, value.__sizeof__() - dict.__basicsize__)
            self._note(area, b"".join(map(bytes, compress([area], map(bytes.startswith, [fields], [header])))))
        return None if shared_values else [it for pair in value.copy().items() for it in pair]

    def _note(self, area: Any, content: bytes) -> None:
        self._areas.append(area)
        self._contents.append(content)


def _area(address: int, size: int) -> Any:
    return (ctypes.c_char * size).from_address(address) if size else b""
