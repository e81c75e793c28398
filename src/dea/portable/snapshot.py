"""Defines snapshots: copies of a frame's values that stay as they were while the program moves on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .values import PREVIEW_WIDTH, Delta, Value

CONTEXT = 8
"""How many equal characters are shown ahead of the first difference between two long texts."""

UNNAMED = object()
"""The key of a part that no path leads to. A change in it is reported as a change of its holder."""
SHARED = object()
"""The key of a part that many values have in common, such as their class. A change in it is reported once."""


class Node:
    """One value in a snapshot, with the values that it holds. Nodes may be shared, and form cycles.

    As it stands, a node is what any debugger can supply: a text, and parts keyed by what they add to a
    path, such as `.name` or `[3]`. A backend that sees more, like raw memory or live objects, subclasses
    it with a cheaper way to find the parts that differ.
    """

    __slots__ = ("identity", "partial", "parts", "value")
    bare = False
    """Whether nodes of this class keep nothing but their value and their parts."""

    def __init__(
        self,
        value: Value,
        parts: Mapping[str, Node] | None = None,
        *,
        partial: bool = False,
        identity: object = None,
    ) -> None:
        self.value = value
        self.parts = parts
        self.partial = partial
        """Whether it holds anything that was not copied, and so may change unseen."""
        self.identity = identity
        """Tells an object that was changed from one that was replaced, where the debugger can."""

    def address(self) -> int:
        """Tells it from the snapshot's other nodes. For a subclass that makes a value's node anew each time."""
        return id(self)

    def show(self, unlike: Node | None = None) -> Value:
        """Its preview. If it is long, of the region where it differs from `unlike`."""
        return self.value

    def differs(self, other: Node) -> bool:
        """Whether the two differ in a way that their parts cannot express."""
        if not (self.parts and other.parts):
            return self.value != other.value
        resized_unseen = (self.partial or other.partial) and self.value.length != other.value.length
        return self.value.type != other.value.type or resized_unseen

    def is_bare(self) -> bool:
        """Whether `value` is all there is to it. Most parts are, and that spares a closer look at them."""
        return type(self).bare and self.parts is None and not self.partial

    def pair(self, later: Node) -> Iterable[tuple[Any, Node | None, Node | None]]:
        """The key and both versions of each part that may differ; None for a version that is missing."""
        old, new = self.parts or {}, later.parts or {}
        if old is new:  # snapshots may share parts that are all bare
            return
        for key, part in old.items():
            other = new.get(key)
            if not (other and part.is_bare() and other.is_bare() and part.value == other.value):
                yield key, part, other
        yield from ((key, None, part) for key, part in new.items() if key not in old)

    def path(self, own: str, key: Any) -> str:
        """An expression for the part at `key`, given one for this node."""
        return f"{own}{key}"

    def overview(self, own: str, later: Node, *, whole: bool) -> Delta | None:
        """What to say ahead of a change in it, such as a table's rows. With `whole`, its parts will not be named."""
        return None


def spell(pieces: Iterable[str], width: int = PREVIEW_WIDTH) -> tuple[str, bool]:
    """Joins pieces of text, drawing no more of them than `width` needs. Also says whether it cut."""
    text = ""
    for piece in pieces:
        text += piece
        if len(text) > width:
            return text[:width], True
    return text, False


def differing_offsets(old: Any, new: Any, stride: int = 1) -> Iterator[int]:
    """The indices at which two strings or byte strings differ, in units of `stride`, over the shorter.

    Equal stretches are skipped by halving, so the cost is that of a few memory comparisons.
    """
    spans = [(0, min(len(old), len(new)) // stride)]
    while spans:
        low, high = spans.pop()
        if old[low * stride : high * stride] == new[low * stride : high * stride]:
            continue
        if high - low == 1:
            yield low
        else:
            middle = (low + high) // 2
            spans += [(middle, high), (low, middle)]


def window(text: Any, unlike: Any) -> int:
    """Where a preview of `text` has to start, to show how it differs from `unlike`."""
    if max(len(text), len(unlike)) < PREVIEW_WIDTH // 2:
        return 0
    first = next(differing_offsets(text, unlike), min(len(text), len(unlike)))
    return first - CONTEXT if first > 2 * CONTEXT else 0
