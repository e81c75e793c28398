"""Tells whether an expression only reads, by following it through the values without running the program's code."""

from __future__ import annotations

import ast
import dis
from collections import OrderedDict, defaultdict, deque
from gc import get_referents
from types import FrameType, FunctionType, MemberDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

from .class_scope import tree_within
from .classes import of_type
from .evaluation import only_expression
from .files import file_of
from .namespaces import FrameNames
from .shapes import ATOM_TYPES
from .templates import template_variables

REPR_DEPTH, REPR_WIDTH = 6, 1000
"""How many levels of a value, and objects in each, are searched for a `__repr__` that may change something."""
_SEQUENCES = (list, tuple, str, bytes, bytearray, deque)
_MAPS = (dict, defaultdict, OrderedDict)
_VIEWS = ("keys", "values", "items")
_COLLECTIONS: tuple[Any, ...] = (*_SEQUENCES, *_MAPS, set, frozenset, *(type(getattr({}, it)()) for it in _VIEWS))
_FUNCTIONS = {"len": len, "list": list, "tuple": tuple, "type": type, "id": id, "iter": iter, "next": next}
_EFFECTS = ("CALL", "DELETE_", "STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE", "STORE_GLOBAL", "STORE_DEREF")
_MISSING = object()


class _MayChangeError(Exception):
    """The next step would run code, or store something."""


def only_reads(source: str, frame: FrameType, scratch: Any) -> bool:
    """Is true of names, stored fields, parts of the built-in collections, and a few calls such as `len`.

    A property, or a key that a `defaultdict` lacks, looks the same in the source but may change something.
    """
    try:
        statement: Any = tree_within(frame.f_code, ast.Module([ast.Expr(only_expression(source))], [])).body[0]
        names = FrameNames(frame, scratch, template_variables(frame) or {})
        return _is_shown_plainly(_follow(statement.value, names))
    except Exception:  # noqa: BLE001 - if it is wrong, the evaluation will say how
        return False


def _follow(node: ast.expr, names: FrameNames) -> Any:
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.Attribute):
        return _field(_follow(node.value, names), node.attr)
    if isinstance(node, ast.Subscript):
        return _element(_follow(node.value, names), _follow(node.slice, names))
    if isinstance(node, ast.Slice):
        return slice(*(it and _key(_follow(it, names)) for it in (node.lower, node.upper, node.step)))
    if isinstance(node, ast.Tuple):
        return tuple(_follow(it, names) for it in node.elts)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        return _call(node.func.id, node.args, names)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.keywords:
        return _method(_follow(node.func.value, names), node.func.attr, [_follow(it, names) for it in node.args])
    return ast.literal_eval(node)


def _call(name: str, arguments: list[ast.expr], names: FrameNames) -> Any:
    (node,) = arguments
    argument = _follow(node, names)
    is_new_iterator = isinstance(node, ast.Call) and getattr(node.func, "id", None) == "iter"
    try:
        names[name]
    except KeyError:  # so it is the built-in
        if name in ("type", "id") or is_new_iterator or _is_one_of(argument, _COLLECTIONS):
            return _FUNCTIONS[name](argument)  # type: ignore[operator]
    raise _MayChangeError


def _method(holder: Any, name: str, arguments: list[Any]) -> Any:
    if _is_one_of(holder, (dict, defaultdict)) and name in (*_VIEWS, "get"):
        return getattr(holder, name)(*map(_key, arguments))
    raise _MayChangeError


def _field(holder: Any, name: str) -> Any:
    kind, is_class = type(holder), type(holder) is type
    found = _in_class(holder if is_class else kind, name)
    is_computed = type(found) is not MemberDescriptorType and _in_class(type(found), "__get__") is not _MISSING
    if is_computed or type(_in_class(kind, "__getattribute__")) is not WrapperDescriptorType:
        raise _MayChangeError
    return getattr(holder, name) if is_class and found is not _MISSING else object.__getattribute__(holder, name)


def _element(holder: Any, key: Any) -> Any:
    if _is_one_of(holder, _SEQUENCES):
        return holder[key if type(key) is slice else _key(key)]
    if _is_one_of(holder, _MAPS) and _key(key) in holder:
        return holder[key]
    raise _MayChangeError


def _key(key: Any) -> Any:
    """Refuses one whose `__hash__` or `__index__` could be the program's."""
    if not all(id(type(it)) in ATOM_TYPES for it in (key if type(key) is tuple else [key])):
        raise _MayChangeError
    return key


def _is_shown_plainly(value: Any) -> bool:
    level = [value]
    for _ in range(REPR_DEPTH):
        reprs = {id(kind): _in_class(kind, "__repr__") for kind in map(type, level)}
        if not all(map(_is_plain_repr, reprs.values())):
            return False
        opened = (it for it in level if reprs[id(type(it))] is not object.__repr__)
        level = get_referents(*(it for it in opened if not issubclass(type(it), (type, FunctionType, ModuleType))))
        del level[REPR_WIDTH:]
    return True


def _is_plain_repr(method: Any) -> bool:
    """Says whether it is in C or in the standard library, or else neither calls nor stores anything."""
    if type(method) is not FunctionType:
        return type(method) is WrapperDescriptorType
    code = method.__code__
    return file_of(code).standard or not any(it.opname.startswith(_EFFECTS) for it in dis.get_instructions(code))


def _in_class(kind: type, name: str) -> Any:
    namespaces = (of_type(base, "__dict__") for base in of_type(kind, "__mro__"))
    return next((it[name] for it in namespaces if name in it), _MISSING)


def _is_one_of(value: Any, kinds: tuple[type, ...]) -> bool:
    return any(type(value) is it for it in kinds)
