"""Spells values as replies show them: short, marked where they are cut, and with their true size."""

from dataclasses import dataclass

from dea.api import PREVIEW_WIDTH, Value
from dea.portable.snapshot import CONTEXT, differing_offsets

ELLIPSIS = "…"
SHORT = 40
"""Bytes kept of a value that has to be cut. Bytes follow tokens more closely than characters do."""


@dataclass(frozen=True)
class Preview:
    """A value in two lengths. A reply uses the tight ones when the roomy ones do not all fit."""

    roomy: str
    tight: str
    whole: bool = True
    """Whether `roomy` reaches to both ends of the value."""


def preview(value: Value) -> Preview:
    roomy = spelled(value, PREVIEW_WIDTH)
    return Preview(roomy, spelled(value, SHORT + 16), roomy == value.text)


def spelled(value: Value, width: int, skip: int = 0) -> str:
    """The value's text, if it has at most `width` bytes past the first `skip` characters; else its start."""
    if value.error is not None:
        return f"<{clip(value.error, PREVIEW_WIDTH)}>"
    text = value.text[skip:]
    cut = value.cut or len(text) > width or len(text.encode(errors="replace")) > width
    if cut and not value.cut and "Path" in value.type and text.isascii():  # a file's name tells most
        text = text[: SHORT // 3] + ELLIPSIS + text[SHORT // 3 - SHORT :]
    elif cut:
        kept = max(SHORT, width * 2 // 3) if value.record else SHORT  # its fields differ more than elements do
        text = text[:kept].encode(errors="replace")[:kept].decode(errors="ignore") + ELLIPSIS
    if skip or value.start:
        text = ELLIPSIS + text
    elif not cut:
        return text
    return text + size_note(value)


def size_note(value: Value) -> str:
    if value.length is None:
        return "" if value.cut else f" ({len(value.text)} chars)"
    size = f"{value.length} fields" if value.record else f"len {value.length}"
    return f" ({size}, from {value.start})" if value.start else f" ({size})"


def contrast(before: Value, after: Value) -> list[Preview]:
    """Previews of a value before and after a change, chosen so that the change shows in them."""
    roomy, tight = _apart(before, after, PREVIEW_WIDTH), _apart(before, after, SHORT + 16)
    return [Preview(roomy[side], tight[side], roomy[side] == it.text) for side, it in enumerate((before, after))]


def _apart(before: Value, after: Value, width: int) -> tuple[str, str]:
    old, new = spelled(before, width), spelled(after, width)
    if old != new:
        return old, new
    if before.text != after.text and before.error is None:
        shorter = min(len(before.text), len(after.text))
        skip = max(0, next(differing_offsets(before.text, after.text), shorter) - CONTEXT)
        return spelled(before, width, skip), spelled(after, width, skip)
    if before.type != after.type:
        return f"{old} ({clip(before.type, SHORT)})", f"{new} ({clip(after.type, SHORT)})"
    return old, f"{new} (differs)"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + ELLIPSIS
