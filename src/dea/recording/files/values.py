"""Defines a recorded value, and how one is compared and spelled."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from dea.portable.recording import LARGE, Kind

TEXTS = ("string", "spelled", "module", "class")
CONTAINERS = ("list", "tuple", "map", "set")
IDENTIFIED = (*CONTAINERS, "object", "generator")
MUTABLE = ("list", "map", "set", "object", "module", "class")

_CONSTANT_KINDS = {
    type(None): Kind(-1, "nothing", "None", [], []),
    bool: Kind(-1, "truth", "bool", [], []),
    int: Kind(-1, "integer", "int", [], []),
    float: Kind(-1, "float", "float", [], []),
    str: Kind(-1, "string", "str", [], []),
}
_SOURCE = Kind(-1, "spelled", "{}", [], [])


class Value(NamedTuple):
    kind: Kind
    data: Any
    """A number, a text, or an identity."""
    size: int | None = None
    """The length of a string, or of a container at the moment at which it was recorded."""
    preview: str | None = None

    @classmethod
    def of(cls, constant: Any) -> "Value":
        """Takes the detail of a constant's node."""
        if isinstance(constant, list):
            return cls(_SOURCE, constant[0])
        return cls(_CONSTANT_KINDS[type(constant)], constant, len(constant) if isinstance(constant, str) else None)

    @property
    def family(self) -> str:
        return self.kind.family

    @property
    def is_mutable(self) -> bool:
        return self.kind.family in MUTABLE

    @property
    def is_identified(self) -> bool:
        """Whether an equal value is the very same one."""
        return self.kind.family in IDENTIFIED

    @property
    def is_cut(self) -> bool:
        """Whether `data` has only the start and the end of a string, each half of it."""
        return self.kind.family == "string" and self.size != len(self.data)

    @property
    def known_size(self) -> int | None:
        return None if self.size == LARGE and self.family in CONTAINERS else self.size

    @property
    def key(self) -> Hashable:
        """What it is looked up by in a map."""
        family = self.kind.family
        if family == "string":
            return self.data if len(self.data) < 200 else (self.size, self.data[:100], self.data[-100:])
        return self.data if family in ("nothing", "truth", "integer", "float") else (family, self.kind.name, self.data)

    def differs(self, other: "Value | None") -> bool:
        """Says whether the two are known to be different values."""
        if other is None or _SOURCE in (self.kind, other.kind):
            return False
        mine, theirs = self.key, other.key
        return self.family != other.family or (mine != theirs and mine == mine)  # NaN

    def equals(self, other: "Value | None") -> bool:
        return other is not None and _SOURCE not in (self.kind, other.kind) and not self.differs(other)

    @property
    def spelling(self) -> str:
        family, name = self.kind.family, self.kind.name
        if self.preview is not None:
            return self.preview
        if family == "string":
            return repr(self.data[: len(self.data) // 2])[:-1] + "…" if self.is_cut else repr(self.data)
        if family == "spelled":
            return name.replace("{}", self.data)
        if family in ("module", "class"):
            return str(self.data.rpartition("/")[2])
        if family in CONTAINERS and self.known_size is not None:
            return f"<{name} of {self.size}>"
        return f"<{name}>" if self.is_identified else repr(self.data)

    @property
    def printed(self) -> str | None:
        """How it stands in a text, if that is known."""
        if self.is_identified:
            return self.preview
        return self.data if self.family in TEXTS else repr(self.data)
