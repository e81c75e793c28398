"""Spells values for their previews, without running any of the user's code."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ......portable.recording import Kind
from ......portable.snapshot import spell
from ....inside.snapshots import preview
from .kinds import WIDEST_TEXT, Kinds
from .recursion_limit import require_room

_BRACKETS = {"list": ("[", "]"), "tuple": ("(", ")"), "map": ("{", "}"), "set": ("{", "}")}
_arguments_of = vars(BaseException)["args"].__get__


def spelled(kinds: Kinds, value: Any, width: int, depth: int) -> str:
    """Spells a value as a literal, or as a call of its class, so that the server can parse it."""
    require_room()
    text, cut = spell(_pieces(kinds, value, width, depth), width)
    return text + "…" * cut


def spelled_exception(kinds: Kinds, error: BaseException) -> str:
    arguments = ", ".join([spelled(kinds, it, 100, 1) for it in _arguments_of(error)[:3]])
    return f"{kinds.way(type(error)).kind.name}({arguments})"


def _pieces(kinds: Kinds, value: Any, width: int, depth: int) -> Iterator[str]:
    kind, read = kinds.way(type(value))
    family = kind.family
    if family == "string":
        yield repr(str.__getitem__(value, slice(width)))
    elif family in ("nothing", "truth", "float") or (family == "integer" and int.bit_length(value) < 1000):
        yield repr(read(value) if read else value)
    elif family == "spelled":
        yield kind.name.replace("{}", read(value) if read else "")
    elif depth and read and (family in _BRACKETS or family == "object"):
        yield from _parts(kinds, kind, list(islice(read(value), width)), width, depth - 1)
    elif depth and family == "object":
        yield preview(value, min(width, WIDEST_TEXT)).text
    else:
        yield f"{kind.name}(...)"


def _parts(kinds: Kinds, kind: Kind, parts: list[Any], width: int, depth: int) -> Iterator[str]:
    family = kind.family
    if family == "set" and not parts:
        yield "set()"
        return
    if family == "tuple" and len(kind.fields) == len(parts) > 0:
        family, parts = "object", list(zip(kind.fields, parts))
    opener, closer = _BRACKETS.get(family) or (f"{kind.name}(", ")")
    yield opener
    for place, part in enumerate(parts):
        if place:
            yield ", "
        if family == "object":
            yield f"{part[0] if type(part[0]) is str else '_'}="
        elif family == "map":
            yield from _pieces(kinds, part[0], width, depth)
            yield ": "
        yield from _pieces(kinds, part[1] if family in ("object", "map") else part, width, depth)
    yield ",)" if family == "tuple" and len(parts) == 1 else closer
