"""Reads a field or an item again, where that is sure to run none of the user's code."""

from __future__ import annotations

from collections import deque
from types import MemberDescriptorType
from typing import Any
from weakref import ref

from ....inside.classes import defines
from .recursion_limit import require_room

ABSENT: Any = object()
_SIMPLE_KEYS = {id(it) for it in (str, int, bool, float, bytes, type(None))}

_plain: dict[tuple[int, str], tuple[bool, ref[type]]] = {}
"""By the id of a type and a name: whether the field is only stored."""


def field_of(holder: Any, name: str) -> Any:
    key = id(owner := type(holder)), name
    if not (known := _plain.get(key)):
        known = _plain[key] = _is_plain(owner, name), ref(owner, lambda _: _plain.pop(key, None))
    if owner is type:
        return vars(holder).get(name, ABSENT)
    try:
        return object.__getattribute__(holder, name) if known[0] else ABSENT
    except AttributeError:
        return ABSENT


def item_of(holder: Any, key: Any) -> Any:
    owner = type(holder)
    if issubclass(owner, dict) and _is_simple(key):
        return dict.get(holder, key, ABSENT)
    if (owner is list or owner is deque or owner is bytearray) and type(key) is int:
        return holder[key] if -len(holder) <= key < len(holder) else ABSENT
    return ABSENT


def _is_plain(owner: type, name: str) -> bool:
    require_room()
    found = defines(owner, name)
    is_stored = type(found) is MemberDescriptorType or defines(type(found), "__get__") is None
    return is_stored and not issubclass(owner, type)


def _is_simple(key: Any) -> bool:
    return id(type(key)) in _SIMPLE_KEYS or (type(key) is tuple and all(map(_is_simple, key)))
