"""Looks into classes and modules without running the code of a metaclass, a descriptor or a lazy module."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, Callable

from .files import file_named

_HEAP_TYPE, _MANAGED_DICT = 1 << 9, 1 << 4
_POINTER = tuple.__itemsize__
_PYDANTIC_OVERFLOW = ("__pydantic_extra__", "__pydantic_private__")
_OF_TYPE = dict(vars(type))
_MODULE_NAMES = vars(ModuleType)["__dict__"]


def of_type(kind: type, attribute: str) -> Any:
    """Reads one of the attributes that every class has, such as `__mro__`."""
    try:
        return _OF_TYPE[attribute].__get__(kind)
    except AttributeError:
        return ""


def namespace_of(module: Any) -> dict[str, Any]:
    names: dict[str, Any] = _MODULE_NAMES.__get__(module)
    return names


def is_static(kind: type) -> bool:
    """Says whether a class is part of the interpreter's or an extension's own memory. Nothing can change one."""
    return not of_type(kind, "__flags__") & _HEAP_TYPE


def package_of(kind: type) -> str:
    """Names the package of a class. A module in C, such as `_io`, goes by the name of the one that it serves."""
    return _module_name(kind).partition(".")[0].lstrip("_")


def is_users_module(module: Any) -> bool:
    names = namespace_of(module)
    file = names.get("__file__")
    return file_named(file).user if type(file) is str else names.get("__name__") == "__main__"


def is_users(kind: type) -> bool:
    module = sys.modules.get(_module_name(kind))
    if issubclass(type(module), ModuleType):
        return is_users_module(module)
    methods = (it for it in of_type(kind, "__dict__").values() if type(it) is FunctionType)
    return any(file_named(it.__code__.co_filename).user for it in methods)


def is_lasting(kind: type) -> bool:
    """Says whether a class lives on in any case, as one does that its module has by name."""
    holder: Any = sys.modules.get(_module_name(kind))
    found = namespace_of(holder) if issubclass(type(holder), ModuleType) else {}
    for name in of_type(kind, "__qualname__").split("."):
        holder = found.get(name)
        found = of_type(holder, "__dict__") if issubclass(type(holder), type) else {}
    return holder is kind or is_static(kind)


def has_state_in_c(kind: type) -> bool:
    """Says whether a class makes its objects larger than its slots, their dict and their weak references explain."""
    base, own = of_type(kind, "__base__"), of_type(kind, "__dict__")
    if not isinstance(base, type) or "n_sequence_fields" in own:  # a named tuple in C has members for all it holds
        return False
    pointers = sum(type(it) is MemberDescriptorType for it in own.values()) if "__slots__" in own else 0
    pointers += of_type(kind, "__weakrefoffset__") > 0 >= of_type(base, "__weakrefoffset__")
    has_dict = of_type(kind, "__dictoffset__") and not of_type(kind, "__flags__") & _MANAGED_DICT
    pointers += bool(has_dict and not of_type(base, "__dictoffset__"))
    grown: int = of_type(kind, "__basicsize__") - of_type(base, "__basicsize__")
    return bool(grown > pointers * _POINTER or of_type(kind, "__itemsize__") != of_type(base, "__itemsize__"))


def defines(kind: type, name: str) -> Any:
    """Gives what a class or the nearest of its bases has under a name, or None."""
    return next((own[name] for it in of_type(kind, "__mro__") if name in (own := of_type(it, "__dict__"))), None)


def dict_descriptor(kind: type) -> Any:
    """Finds what gives an object's true `__dict__`. A proxy's class may have put something else in its place."""
    found = (of_type(base, "__dict__").get("__dict__") for base in of_type(kind, "__mro__"))
    return next((it for it in found if type(it) is GetSetDescriptorType or type(it) is MemberDescriptorType), None)


def field_reader(kind: type, bases: Iterable[type]) -> Callable[[Any], dict[Any, Any]] | None:
    """Gives a function for an object's `__dict__` and the slots of these bases, or None if it has neither."""
    descriptor = dict_descriptor(kind)
    members = [it for base in bases for it in _members(of_type(base, "__dict__"))]
    slots = [(name, it) for name, it in members if not name.startswith("__pydantic_")]
    overflow = [(name, it) for name, it in members if name in _PYDANTIC_OVERFLOW]
    if not members:
        return descriptor and descriptor.__get__  # type: ignore[no-any-return]

    def fields(value: Any) -> dict[Any, Any]:
        found = dict(filled(slots, value))
        found.update(dict.items(descriptor.__get__(value)) if descriptor else ())
        for _, more in filled(overflow, value):
            found.update(more if type(more) is dict else ())
        return found

    return fields


def filled(slots: list[tuple[str, Any]], value: Any) -> Iterator[tuple[str, Any]]:
    for name, slot in slots:
        try:
            yield name, slot.__get__(value)
        except AttributeError:
            continue


def private_names(bases: Iterable[type]) -> set[str]:
    """Lists the attributes that these classes keep for themselves: those they define, and private ones they use."""
    names: set[str] = set()
    for base in bases:
        own = of_type(base, "__dict__")
        methods = (it.fget if type(it) is property else it for it in own.values())
        used = (name for it in methods if type(it) is FunctionType for name in it.__code__.co_names)
        names.update(own, (name for name in used if name.startswith("_")))
    return names


def names_in_repr(kind: type) -> tuple[str, ...]:
    """Lists what a class's `__repr__` and `__str__` refer to, which is what its author knows its objects by."""
    methods = (defines(kind, name) for name in ("__repr__", "__str__"))
    return tuple(name for it in methods if type(it) is FunctionType for name in it.__code__.co_names)


def is_special(name: object) -> bool:
    """Says whether a name is one of those that Python and its `enum` keep for themselves."""
    return type(name) is not str or name[:1] == name[-1:] == "_"


def _members(own: Any) -> list[tuple[str, Any]]:
    """Lists a class's slots in their declared order, where Python sorts them by name; or its members in C."""
    declared = own.get("__slots__")
    order = {name: place for place, name in enumerate(declared)} if type(declared) in (tuple, list) else {}
    members = [(name, it) for name, it in own.items() if type(it) is MemberDescriptorType]
    named = [(name, it) for name, it in members if declared is not None or not name.startswith("__")]
    return sorted(named, key=lambda item: order.get(item[0], len(order)))


def _module_name(kind: type) -> str:
    name = of_type(kind, "__module__")
    return name if type(name) is str else ""
