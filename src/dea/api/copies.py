"""Turns the copies that an agent or a helper makes of a frame's values into the nodes of a snapshot."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from dea.portable.snapshot import Node
from dea.portable.values import Value

HOLDER = "\0"
"""In the path of a part, this stands for the path of what holds it."""


def read_snapshot(snapshot: Mapping[str, Any]) -> dict[str, Node]:
    """Reads a snapshot that was sent as JSON, in one piece, from where the values live.

    It has `names`, a list of `[name, reference]`, and `copies`. A reference is the index of a copy, or a whole value as
    `[text, type, length]`. A copy has `value`, with the fields of `Value`; and as they apply:

    - `parts`, a list of `[path, reference]`, where the path holds `HOLDER`;
    - `elements`, in its place for a large array of numbers: their type, and their texts joined by tabs;
    - `partial`, and `identity`, as in `Node`;
    - `stamp`, which differs if anything does that is not among its parts, as a long string's digest does.
    """
    copies = [(_Array if "elements" in it else _Copy)(it) for it in snapshot["copies"]]

    def nodes(references: list[Any]) -> dict[str, Node]:
        return {key: copies[it] if isinstance(it, int) else _primitive(*it) for key, it in references}

    for copy, copied in zip(copies, snapshot["copies"], strict=True):
        copy.parts = nodes(copied["parts"]) if "parts" in copied else None
    return nodes(snapshot["names"])


class _Copy(Node):
    """Holds an object or a long string."""

    __slots__ = ("stamp",)

    def __init__(self, copied: Mapping[str, Any]) -> None:
        super().__init__(Value(**copied["value"]), partial=bool(copied.get("partial")), identity=copied.get("identity"))
        self.stamp = copied.get("stamp")

    def differs(self, other: Node) -> bool:
        if not isinstance(other, _Copy) or self.value.type != other.value.type:
            return True
        if self.stamp and other.stamp and self.stamp != other.stamp:
            return True
        in_full = not (self.partial or other.partial or self.parts is None or other.parts is None)
        return bool(self.parts) != bool(other.parts) if in_full else self.value.length != other.value.length

    def pair(self, later: Node) -> Iterable[tuple[Any, Node | None, Node | None]]:
        return () if self.parts is None or later.parts is None else super().pair(later)

    def path(self, own: str, key: Any) -> str:
        return str(key).replace(HOLDER, own)


class _Array(_Copy):
    """Holds the elements as one text, and makes nodes only of those that differ."""

    __slots__ = ("element_type", "texts")

    def __init__(self, copied: Mapping[str, Any]) -> None:
        super().__init__(copied)
        self.element_type, self.texts = copied["elements"]

    def pair(self, later: Node) -> Iterable[tuple[Any, Node | None, Node | None]]:
        if isinstance(later, _Array) and self.texts and later.texts and self.texts != later.texts:
            for index, (old, new) in enumerate(zip(self.texts.split("\t"), later.texts.split("\t"), strict=False)):
                if old != new:
                    yield f"{HOLDER}[{index}]", _primitive(old, self.element_type), _primitive(new, self.element_type)


class _Primitive(Node):
    __slots__ = ()
    bare = True


@lru_cache(maxsize=8192)
def _primitive(text: str, type: str, length: int | None = None) -> Node:
    """Makes a shared node, since most of what a frame holds is the same at the next stop."""
    return _Primitive(Value(text, type, length))
