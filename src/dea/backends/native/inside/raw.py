"""What a debugger has to tell of a type and of a value. All reading of values is built on these two."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from .cells import Cell, UnreadableError

if TYPE_CHECKING:
    from .reader import Reader

Kind = Literal["array", "record", "pointer", "reference", "signed", "unsigned", "float", "code", "other"]
"""`code` is for functions and `void`, which have no value to read."""


class Type(ABC):
    name: str
    """As the source spells it."""
    canonical: str
    """Without typedefs and qualifiers."""
    kind: Kind
    size: int

    @abstractmethod
    def target(self) -> Type:
        """What an array holds, or what a pointer points to."""

    @abstractmethod
    def argument(self, index: int) -> Type:
        """A type that a template was given."""

    @abstractmethod
    def fields(self) -> list[Type] | None:
        """The types of a record's members and bases; None if they depend on the value, as in a Rust enum."""

    @abstractmethod
    def at(self, address: int) -> Raw: ...

    @abstractmethod
    def decode(self, data: bytes) -> Raw: ...


class Raw(ABC):
    """A value as it lies in the program. Any method may raise UnreadableError."""

    type: Type

    @abstractmethod
    def address(self) -> int | None:
        """None for what lives in a register, in a bit field or only in the debugger."""

    @abstractmethod
    def text(self) -> str:
        """The debugger's own spelling of a scalar."""

    @abstractmethod
    def integer(self) -> int: ...

    @abstractmethod
    def members(self) -> Iterator[tuple[str, Raw]]:
        """Those of base classes and of nameless members are the record's own, as they are in the source."""

    @abstractmethod
    def element(self, index: int) -> Raw: ...

    @abstractmethod
    def referent(self) -> Raw:
        """What a pointer or a reference leads to, as what it is and not as its base class."""

    @abstractmethod
    def variant(self) -> tuple[str, Raw] | None:
        """The name and the fields of the case that a Rust enum holds."""

    @abstractmethod
    def formatted(self, reader: Reader) -> Cell | None:
        """A record as the debugger's own formatters show it, if one knows its type."""

    def member(self, *names: str) -> Raw:
        found = self
        for name in names:
            inner = next((member for own, member in found.members() if own == name), None)
            if inner is None:
                raise UnknownLayoutError(f"{found.type.name} has no {name}")
            found = inner
        return found

    def pointer(self) -> Raw:
        """The first pointer in it. Libraries wrap theirs in layers that differ from version to version."""
        if self.type.kind == "pointer":
            return self
        for _, member in self.members() if self.type.kind == "record" else ():
            try:
                return member.pointer()
            except UnknownLayoutError:
                continue
        raise UnknownLayoutError(f"{self.type.name} holds no pointer")


class UnknownLayoutError(UnreadableError):
    """A library type is not built as dea expects."""
