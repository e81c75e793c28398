"""Defines how the objects of one type are read, and how they are spelled."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Callable, NamedTuple, Optional

ATOM_TYPES = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))
"""Atoms are immutable, and made of nothing else: a snapshot holds them as they are.

Their types are listed by id, since hashing a class can run its metaclass's code.
"""

SEQUENCE, SET, MAPPING, OBJECT = "sequence", "set", "mapping", "object"

Contents = tuple[Optional[list[Any]], Sequence[Any], int]
"""The keys, if it has any, and the items in a range; and how many there are in all."""


class Plain(NamedTuple):
    """A value that is shown as a whole."""

    content: Any
    """Its text, or an atom that stands for it."""
    template: str | None = None
    """With an atom, the text around its repr."""
    state: Any = None
    """Atoms that are compared, and not shown."""


class Shape(NamedTuple):
    """What a snapshot keeps of an object's type. It holds nothing of the program's."""

    name: str
    kind: str = OBJECT
    opener: str = ""
    closer: str = ""
    route: str = "{0}[{1}]"
    """Makes an element's path from its holder's and its index."""
    grid: Any = None
    """The layout of an array or a table: see `arrays`."""
    type: int = 0
    """The id of the class, since two may have one name."""
    library: bool = False
    hidden: bool = False
    """Whether it has state in C that cannot be read."""
    by_value: bool = False
    """Whether an equal object is the same key."""
    named: tuple[str, ...] = ()
    """The attributes that the class's own `__repr__` or `__str__` reads."""
    facts: Any = None
    """The `TableFacts` of a table, in a copy that will be compared."""


class Reader(NamedTuple):
    """Reads the objects of one type without running any of the program's code. Only `shape` is always there."""

    shape: Shape
    read: Callable[[Any, int, int], Contents] | None = None
    """Gives its elements or its fields, from a start to a stop."""
    label: Callable[[Any], Plain] | None = None
    """Gives what it is shown as, unless it has both an opener and something to list."""
    attributes: Callable[[Any], dict[str, Any]] | None = None
    """Gives the parts that have a path, but no place in its preview."""
    unnamed: Callable[[Any], list[Any]] | None = None
    """Gives the parts that no path leads to. A change in one is a change of the whole."""
    by_identity: bool = False
    """Whether another object that reads the same is a different value."""
    refine: Callable[[Any], Reader] | None = None
    """For a type whose objects each have a shape of their own."""
    is_users: Callable[[Any], bool] | None = None
    """For functions, classes and the like. A library's is only identified, unless it is itself a frame's variable."""
    facts: Callable[[], Any] | None = None
    """Works out `Shape.facts`, which a preview can do without."""


Recipe = Callable[[str, Any], Reader]
"""Makes a reader from the name of a class, and from that base of it which dea knows."""


def all_atoms(items: Iterable[Any]) -> bool:
    return ATOM_TYPES.issuperset(map(id, map(type, items)))


def listing(name: str, kind: str = SEQUENCE, brackets: str = "[]") -> Shape:
    """Gives the shape that is spelled like `deque([1, 2])`."""
    shape = Shape(name, kind, f"{name}({brackets[:1]}", f"{brackets[1:]})")
    return shape._replace(route="list({0})[{1}]") if kind == SET else shape


def record(name: str, fields: Callable[[Any], dict[Any, Any]]) -> Reader:
    """Gives the reader of an object that is spelled like `Point(x=1, y=2)`."""
    keys, values, size = dict.keys, dict.values, dict.__len__

    def read(value: Any, start: int, stop: int) -> Contents:
        found = fields(value)
        return list(keys(found))[start:stop], list(values(found))[start:stop], size(found)

    return Reader(listing(name, OBJECT, ""), read)
