"""Spells a chain of references as an expression."""

from __future__ import annotations

import contextlib
import sys
from collections import deque
from collections.abc import Sequence
from gc import get_referents
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from ..classes import dict_descriptor, field_reader, is_static, namespace_of, of_type
from ..nodes import MAX_KEY, attribute_path
from .walk import position

_ATTRIBUTES = {
    id(FunctionType): ("__closure__", "__defaults__", "__kwdefaults__"),
    id(MethodType): ("__self__", "__func__"),
    id(CellType): ("cell_contents",),
}
_SUSPENDED = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}


def module_path(name: str) -> str:
    """Gives an expression for a module that means the same in any frame."""
    top, *inner = name.split(".")
    found = sys.modules.get(top)
    for part in inner:
        found = namespace_of(found).get(part) if issubclass(type(found), ModuleType) else None
    if found is sys.modules[name] and all(map(str.isidentifier, (top, *inner))):
        return ".".join([f"__import__({top!r})", *inner])
    return f"__import__('sys').modules[{name!r}]"


def path_along(start: str, chain: Sequence[Any]) -> str:
    """`start` is the expression for the first of the chain, each of which holds the next."""
    path, owner = start, ""
    for holder, part in zip(chain, chain[1:]):
        name: Any = owner and not issubclass(type(part), (classmethod, staticmethod)) and _key_of(part, holder)
        owner, path = (
            path if _is_namespace(part, holder) else "",
            attribute_path(owner, name) if owner and type(name) is str else _step(path, holder, part),
        )
    return path


def _step(path: str, holder: Any, part: Any) -> str:
    kind = type(holder)
    if _is_namespace(part, holder):
        return f"vars({path})"
    if part is kind:
        return f"type({path})"
    if issubclass(kind, dict) and (index := position(part, dict.values(holder))) >= 0:
        key = _key_of(part, holder)
        is_short = (type(key) is str and len(key) < MAX_KEY) or (type(key) is int and abs(key) < 1 << 64)
        return f"{path}[{key!r}]" if is_short else f"list(dict.values({path}))[{index}]"
    for base in (list, tuple, deque, dict, set, frozenset):
        if issubclass(kind, base) and (index := position(part, base.__iter__(holder))) >= 0:  # type: ignore[arg-type,unused-ignore]
            return f"{path}[{index}]" if base in (list, tuple, deque) else f"list({path})[{index}]"
    frame = is_static(kind) and _SUSPENDED.get(kind.__name__)
    if frame and (name := _key_of(part, dict(getattr(getattr(holder, frame), "f_locals", {})))):
        return f"{path}.{frame}.f_locals[{name!r}]"
    index = position(part, get_referents(holder))  # before the fields, since reading those can give it a dict
    if type(name := _key_of(part, _fields(holder))) is str:
        return f"{path}.{name}" if name in _ATTRIBUTES.get(id(kind), ()) else attribute_path(path, name)
    return f"__import__('gc').get_referents({path})[{index}]"


def _fields(holder: Any) -> dict[Any, Any]:
    kind, fields = type(holder), {}
    with contextlib.suppress(ValueError, TypeError):  # an empty cell; a class
        fields = {name: getattr(holder, name) for name in _ATTRIBUTES.get(id(kind), ())}
        if read := field_reader(kind, of_type(kind, "__mro__")):
            fields.update(read(holder))
    return fields


def _key_of(part: Any, table: dict[Any, Any]) -> Any:
    index = position(part, dict.values(table))
    return list(dict.keys(table))[index] if index >= 0 else None


def _is_namespace(part: Any, holder: Any) -> bool:
    """Says whether a dict holds the attributes of an object, a class or a module."""
    if type(part) is not dict:
        return False
    if issubclass(type(holder), type):
        return get_referents(of_type(holder, "__dict__"))[0] is part
    descriptor = dict_descriptor(type(holder))
    return bool(descriptor) and descriptor.__get__(holder) is part
