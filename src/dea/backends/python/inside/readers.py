"""Works out how to read the objects of each class without running any of the program's code.

No property, `__getattr__`, `__iter__` or `__repr__` of the program's is called, and no iterator moves. An object
counts as read in full only if its fields, or a recipe for one of its bases, account for all of its memory.
"""

from __future__ import annotations

from types import WrapperDescriptorType
from typing import Any, Callable

from . import arrays, containers, known_types, tables, testing_types
from .classes import (
    defines,
    dict_descriptor,
    field_reader,
    has_state_in_c,
    is_lasting,
    is_special,
    is_static,
    is_users,
    names_in_repr,
    of_type,
    package_of,
    private_names,
)
from .shapes import Plain, Reader, Recipe, Shape, record

CLASS = "__class__"
"""The attribute under which an object has its class, if that is the user's, and so the class's variables."""
MAX_READERS = 5000

_RECIPES = {**containers.RECIPES, **known_types.RECIPES, **arrays.RECIPES, **tables.RECIPES, **testing_types.RECIPES}
_ONLY_IN_C = ("xml.Element", "asyncio.Future", "random.Random", "thread._local", "csv.Dialect", "socket.socket")
"""These have twins or subclasses in Python by the same names."""
_ALL_IN_MEMBERS = ("builtins.slice", "functools.partial")
_MEMBERS_ADD = ("builtins.tuple", "collections.defaultdict", "builtins.BaseException")
_DEFINITIONS = ("enum.Enum", "builtins.type")
"""What an enum is mixed with is its value, and what a metaclass keeps in C is no variable."""
_OWN_FIELDS = ("builtins.type", "builtins.module", "unittest.NonCallableMock", "pytest.LogCaptureFixture")
_NOT_COMPARED = {
    "logging.Logger": ("manager", "parent"),
    "threading.Thread": ("additional_info", "stop_reason", "_tracer", "_top_level_thread_tracer"),  # debugpy's
}

_lasting: dict[int, tuple[type, Reader]] = {}


class Readers(dict[int, Reader]):
    """The readers that one look at the program has used, by the id of the class.

    A reader holds its class, so only those of classes that live on anyway are kept for later looks.
    """

    def of(self, value: Any) -> Reader:
        reader = self.get(id(type(value))) or self.add(type(value))
        return reader.refine(value) if reader.refine else reader

    def add(self, kind: type) -> Reader:
        _, reader = _lasting.get(id(kind)) or (kind, _make_reader(kind))
        if id(kind) not in _lasting and (is_lasting(kind) or not (is_users(kind) or of_type(kind, "__dictoffset__"))):
            if len(_lasting) > MAX_READERS:
                _lasting.clear()
            _lasting[id(kind)] = kind, reader
        self[id(kind)] = reader
        return reader


def _make_reader(kind: type) -> Reader:
    name, bases, users = of_type(kind, "__name__"), of_type(kind, "__mro__"), is_users(kind)
    if kind is Plain:
        return Reader(Shape(""), label=lambda cell: cell)
    if kind is tables.Column:
        return Reader(Shape(name), refine=lambda column: column.reader)
    unread = [it for it in bases if has_state_in_c(it) and _key(it) not in _ALL_IN_MEMBERS]
    known, recipe = _recipe_for(bases)
    if recipe:
        reader, fields = recipe(name, known), _added_fields(kind, known)
        in_c = defines(kind, "n_sequence_fields") is not None
        names = defines(kind, "__match_args__" if in_c else "_fields") if known is tuple else None
        if type(names) is tuple and all(type(it) is str for it in names):
            reader = containers.named_tuple(name, names)
        covered = _key(known) in _DEFINITIONS
        unread = [it for it in unread if not (covered or package_of(it) == package_of(known) or _derives(known, it))]
    else:
        reader, fields = record(name, field_reader(kind, reversed(bases)) or (lambda _: {})), None
        if unread or kind is object:
            reader = reader._replace(label=lambda _: Plain(f"<{name}>"), by_identity=kind is object)
    hashes = defines(kind, "__hash__") is not vars(object)["__hash__"]
    hidden = bool(unread or (of_type(kind, "__dictoffset__") and not recipe and not dict_descriptor(kind)))
    named = names_in_repr(kind)
    linked = users and _key(known) not in _DEFINITIONS

    def complete(reader: Reader) -> Reader:
        shape = reader.shape._replace(type=id(kind), library=not users, hidden=hidden or reader.shape.hidden)
        shape = shape._replace(by_value=hashes and not reader.by_identity, named=named)
        return reader._replace(
            shape=shape, attributes=_joined(reader.attributes, fields, _class_of if linked else None)
        )

    if not recipe and unread and type(defines(kind, "__buffer__")) is WrapperDescriptorType:
        reader = containers.buffer(name)
    refine = reader.refine
    return reader._replace(refine=lambda value: complete(refine(value))) if refine else complete(reader)


def _recipe_for(bases: tuple[type, ...]) -> tuple[type, Recipe | None]:
    """Finds the nearest base that dea knows. An enum is that first, whatever it is mixed with."""
    for base in sorted(bases, key=lambda it: _key(it) != "enum.Enum"):
        key = _key(base)
        if key in _RECIPES and not is_users(base) and (key not in _ONLY_IN_C or has_state_in_c(base)):
            return base, _RECIPES[key]
        if key.startswith("builtins.") and key.endswith("iterator") and is_static(base):
            return base, known_types.by_memory
    return object, None


def _added_fields(kind: type, known: type) -> Callable[[Any], dict[str, Any]] | None:
    """Gives a function for the attributes that an object has beside those that the recipe for `known` reads."""
    key, bases = _key(known), of_type(kind, "__mro__")
    theirs = [it for it in bases if package_of(it) == package_of(known) or _derives(known, it)]
    own = [it for it in reversed(bases) if key in _MEMBERS_ADD or not any(it is other for other in theirs)]
    fields = None if key in _OWN_FIELDS else field_reader(kind, own)
    if not fields:
        return None
    skipped = {*private_names(it for it in theirs if not has_state_in_c(it)), *_NOT_COMPARED.get(key, ())}

    def added(value: Any) -> dict[str, Any]:
        return {name: it for name, it in dict.items(fields(value)) if not (is_special(name) or name in skipped)}

    if key != "builtins.BaseException":
        return added
    shown = dict_descriptor(kind).__get__
    return lambda error: {name: it for name, it in added(error).items() if name not in shown(error)}


def _joined(*functions: Callable[[Any], dict[str, Any]] | None) -> Callable[[Any], dict[str, Any]] | None:
    present = list(filter(None, functions))
    if len(present) < 2:
        return next(iter(present), None)
    return lambda value: {name: it for function in present for name, it in function(value).items()}


def _class_of(value: Any) -> dict[str, Any]:
    return {CLASS: type(value)}


def _derives(kind: type, base: type) -> bool:
    return any(it is base for it in of_type(kind, "__mro__"))


def _key(kind: type) -> str:
    return f"{package_of(kind)}.{of_type(kind, '__name__')}"
