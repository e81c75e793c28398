"""Says how the values of each type are read, without running any of the user's code or keeping the type alive."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable
from enum import Enum
from functools import partial
from itertools import count
from operator import attrgetter
from types import AsyncGeneratorType, BuiltinFunctionType, CoroutineType, FunctionType, GeneratorType, ModuleType
from typing import Any, Callable, NamedTuple
from weakref import ref

from ......portable.recording import FLOAT, INTEGER, NOTHING, STRING, TRUTH, UNTOLD, Family, Kind
from ....inside.classes import defines, dict_descriptor, field_reader, is_static, namespace_of, of_type, package_of
from .recursion_limit import require_room

# A kind's number says which way the recorder takes for it, so that the commonest cost one comparison.
FIRST_CONTAINER, FIRST_OTHER, FIRST_OBJECT = 16, 4096, 8192
"""Containers are those that `len` measures without running the user's code."""
LAST = 0xFFFF
WIDEST_TEXT = 200

_CONTAINERS: dict[type, Family] = {
    list: "list",
    deque: "list",
    tuple: "tuple",
    dict: "map",
    set: "set",
    frozenset: "set",
}
CONTAINER_FAMILIES = frozenset(_CONTAINERS.values())
_FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}
_SPELLED_BY_STR = {
    *("decimal.Decimal", "fractions.Fraction", "uuid.UUID", "numpy.number", "numpy.bool", "numpy.bool_"),
    *("datetime.date", "datetime.time", "datetime.timedelta", "pathlib.PurePath"),
}
_UNKNOWN = Kind(FIRST_OBJECT, "object", "object", [], [])
_PLAIN = [
    (None, Kind(UNTOLD, "untold", "", [], [])),
    (type(None), Kind(NOTHING, "nothing", "None", [], [])),
    (bool, Kind(TRUTH, "truth", "bool", [], [])),
    (int, Kind(INTEGER, "integer", "int", [], [])),
    (float, Kind(FLOAT, "float", "float", [], [])),
    (str, Kind(STRING, "string", "str", [], [])),
]


class Way(NamedTuple):
    """How the values of one type are read."""

    kind: Kind
    read: Callable[[Any], Any] | None = None
    """Gives the payload's text or number; for a container or an object, its parts."""


class Kinds:
    """Numbers the types as they are met. It keeps none of them alive."""

    def __init__(self, note: Callable[[Kind], None]) -> None:
        self._note = note
        self.numbers: dict[int, int] = {}
        """By the id of the type."""
        self.ways: dict[int, Way] = {}
        """The same."""
        self._known: dict[str, int] = {}
        self._watches: dict[int, ref[type]] = {}
        self._free = {it: count(it + 1) for it in (FIRST_CONTAINER, FIRST_OTHER, FIRST_OBJECT)}
        for owner, kind in _PLAIN:
            self.numbers[id(owner)], self.ways[id(owner)] = kind.number, Way(kind)
            note(kind)
        self.huge = self._numbered(Kind(FIRST_OTHER, "spelled", "{}", [], []))
        """The kind of an integer that no payload holds."""
        note(_UNKNOWN)

    def way(self, owner: type) -> Way:
        if not (way := self.ways.get(key := id(owner))):
            require_room()
            way = _way_of(owner)
            kind = self._numbered(way.kind)
            way = self.ways[key] = Way(kind, None if kind is _UNKNOWN else way.read)
            self._watches[key] = ref(owner, partial(self._forget, key))
            self.numbers[key] = way.kind.number
        return way

    def _numbered(self, kind: Kind) -> Kind:
        """Types that are alike share a number: each mock has a class of its own."""
        if (key := repr(kind)) not in self._known:
            number = next(self._free[kind.number])
            if number > LAST or kind.number < FIRST_OTHER <= number or kind.number < FIRST_OBJECT <= number:
                return _UNKNOWN
            self._note(kind._replace(number=number))
            self._known[key] = number
        return kind._replace(number=self._known[key])

    def _forget(self, key: int, _: object) -> None:
        for table in (self.numbers, self.ways, self._watches):
            table.pop(key, None)


def unit_name(path: str) -> str:
    """Gives `Unit.name` for a file."""
    return path.replace("\\", "/").removesuffix(".py").removesuffix("/__init__")


def lives_with(value: Any, name: str) -> Any:
    """Gives an object that a value lives as long as, if it is a class, a module or the member of an enum."""
    owner = type(value)
    if issubclass(owner, (type, ModuleType)):
        return value
    members = defines(owner, "_member_map_") if type.__subclasscheck__(Enum, owner) else None
    return owner if type(members) is dict and members.get(name) is value else None


def _way_of(owner: type) -> Way:
    """The kind has the first number of its range."""
    bases, name = of_type(owner, "__mro__"), of_type(owner, "__name__")
    if not bases:  # it is not ready yet
        return Way(Kind(FIRST_OBJECT, "object", name, [], []))

    def way(first: int, family: Family, read: Any, name: str = name) -> Way:
        own = [of_type(it, "__qualname__").replace("<locals>.", "") for it in bases if not is_static(it)]
        return Way(Kind(first, family, name, own, _positional_fields(owner)), read)

    def inherits(base: type) -> bool:
        return any(it is base for it in bases)

    if inherits(Enum):
        return way(FIRST_OTHER, "spelled", _member_name, f"{name}.{{}}")
    for base, family in _CONTAINERS.items():
        if inherits(base):
            plain = defines(owner, "__len__") is vars(base)["__len__"]
            return way(
                FIRST_CONTAINER if plain else FIRST_OTHER, family, vars(base)["items" if base is dict else "__iter__"]
            )
    for base, family, read in _ATOMS:
        if inherits(base):
            return way(FIRST_OTHER, family, read, "{}" if family == "spelled" else name)
    if frame := next((it for base, it in _FRAMES.items() if base is owner), None):
        return way(FIRST_OTHER, "generator", attrgetter(frame))
    for base in bases:
        if f"{package_of(base)}.{of_type(base, '__name__')}" in _SPELLED_BY_STR:
            return way(FIRST_OTHER, "spelled", partial(_as_text, base), f"{name}('{{}}')")
    return way(FIRST_OBJECT, "object", None if inherits(FunctionType) else _field_reader(owner))


def _field_reader(owner: type) -> Callable[[Any], Iterable[tuple[Any, Any]]] | None:
    """What `field_reader` gives holds the class. So it is made anew for each object, unless `__dict__` has all."""
    if not (reader := field_reader(owner, of_type(owner, "__mro__"))):
        return None
    descriptor = dict_descriptor(owner)
    has_only_dict = getattr(reader, "__self__", None) is descriptor is defines(owner, "__dict__") is not None
    return _fields_in_dict if has_only_dict else _fields


def _fields_in_dict(value: Any) -> Iterable[tuple[Any, Any]]:
    return dict.items(object.__getattribute__(value, "__dict__"))


def _fields(value: Any) -> Iterable[tuple[Any, Any]]:
    reader = field_reader(owner := type(value), of_type(owner, "__mro__"))
    return dict.items(reader(value)) if reader else ()


def _as_text(base: type, value: Any) -> str:
    """Calls the `__str__` of the last class that the type's own package has in its ancestry."""
    owner = type(value)
    theirs = next(it for it in of_type(owner, "__mro__") if package_of(it) == package_of(base))
    if theirs is not owner and not is_static(base):
        return f"at {id(value):#x}"  # the library's code would read attributes, which a subclass may compute
    if package_of(base) == "datetime" and hasattr(theirs, "isoformat"):  # `str` would call that of a subclass
        zone = theirs.tzinfo.__get__(value) if hasattr(theirs, "tzinfo") else None
        naive = value if zone is None or is_static(type(zone)) else theirs.replace(value, tzinfo=None)
        return theirs.isoformat(naive).replace("T", " ")  # type: ignore[no-any-return]
    try:
        return theirs.__str__(value)  # type: ignore[no-any-return]
    except (AttributeError, ValueError):  # it is still being made, or has too many digits
        return "..."


def _member_name(member: Any) -> str:
    fields = dict_descriptor(type(member)).__get__(member)
    name, value = fields.get("_name_"), fields.get("_value_")
    return name if type(name) is str else str(value) if type(value) is int else "..."


def _module_name(module: Any) -> str:
    names = namespace_of(module) or {}
    return next((unit_name(it) for it in (names.get("__file__"), names.get("__name__")) if type(it) is str), "")


def _positional_fields(owner: type) -> list[str]:
    for attribute in ("_fields", "__match_args__", "__dataclass_fields__"):
        if type(names := defines(owner, attribute)) in (tuple, dict) and all(type(it) is str for it in names):
            return list(names)
    return []


def _bytes(value: bytes) -> str:
    size = bytes.__len__(value)
    return repr(bytes.__getitem__(value, slice(WIDEST_TEXT))) + f"… {size} bytes" * (size > WIDEST_TEXT)


def _builtin(function: Any) -> str:
    return function.__name__  # type: ignore[no-any-return]


_ATOMS: list[tuple[type, Family, Callable[[Any], Any]]] = [
    (str, "string", lambda it: str.__getitem__(it, slice(sys.maxsize))),
    (int, "integer", int.__index__),
    (float, "float", float.__float__),
    (bytes, "spelled", _bytes),
    (complex, "spelled", complex.__repr__),
    (range, "spelled", range.__repr__),
    (BuiltinFunctionType, "spelled", _builtin),
    (ModuleType, "module", _module_name),
    (type, "class", lambda it: of_type(it, "__qualname__").replace("<locals>.", "")),
]
