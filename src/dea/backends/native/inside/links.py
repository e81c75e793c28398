"""Finds where a value leads: to what its pointers point to, and to the containers and strings among its members."""

from __future__ import annotations

import sys
from enum import IntEnum
from functools import lru_cache

from .kinds import PointerView, is_handle
from .layouts import layout_of
from .python_objects import is_python_object
from .raw import RawValue, Type
from .views import PAGE


class Reach(IntEnum):
    """Says how much lies at the end of a link."""

    VALUE = 0
    """A value of exactly that type: a variable, or a container that is a member of something."""
    OBJECT = 1
    """One object, perhaps of a derived class."""
    ARRAY = 2
    """The target of a plain pointer, with the elements that follow it."""
    AROUND = 3
    """The same, for a pointer that is itself a variable. Its block is searched for, since it may point into one."""


Link = tuple[int, Type, Reach]


def link_of(pointer: PointerView, *, variable: bool = False) -> Link:
    reach = Reach.OBJECT if not pointer.to_array else Reach.AROUND if variable else Reach.ARRAY
    return pointer.address, pointer.points_to, reach


def links_in(first: RawValue, data: bytes) -> list[Link]:
    """Lists the links of one value or of several side by side, given their bytes."""
    found: list[Link] = []
    slots = slots_of(first.type)
    for start in range(0, len(data), first.type.size) if slots else ():
        for offset, size, type, reach in slots:
            if reach is Reach.VALUE:
                found.append((first.offset + start + offset, type, reach))
            elif (address := int.from_bytes(data[start + offset : start + offset + size], sys.byteorder)) >= PAGE:
                found.append((address, type, reach))
    return found


@lru_cache(maxsize=4096)
def slots_of(type: Type) -> list[tuple[int, int, Type, Reach]]:
    """Lists where a type has its links: the offset and the size of each, and what it leads to."""
    if type.kind in ("pointer", "reference") and not is_python_object(type):
        reach = Reach.ARRAY if type.kind == "pointer" else Reach.OBJECT
        return [] if is_handle(type.target) else [(0, type.size, type.target, reach)]
    if not type.size:
        return []
    if needs_view(type):
        return [(0, type.size, type, Reach.VALUE)]
    if type.kind == "array" and slots_of(type.target):
        inner = [(start, type.target) for start in range(0, type.size, type.target.size)]
    else:
        inner = [((field.position or 0) // 8, field.type) for field in type.fields]
    return [(start + offset, *rest) for start, part in inner for offset, *rest in slots_of(part)]  # type: ignore[misc]


@lru_cache(maxsize=4096)
def needs_view(type: Type) -> bool:
    """Says whether the fields of a type do not tell what a value of it holds, or are too many to list."""
    if type.kind == "array":
        return type.size > 64 * type.target.size and bool(slots_of(type.target))
    if type.kind != "struct":
        return is_python_object(type)
    return bool(type.cases or layout_of(type) or type.has_formatter or any(it.position is None for it in type.fields))
