"""Fills in a `DebuggerDisplay` from values that have been read anyway, so that it runs none of the program's code."""

import re

from dea.api import Composed

_PIECE = re.compile(r"\\([{}])|\{([^{}]*)\}")
_HOLE = re.compile(r"\s*(?:this\.)?(\w+(?:\??\.\w+)*)\s*(,\s*nq)?\s*")


def displayed(template: str, value: Composed) -> str | None:
    """Gives None if the template names anything but stored members and the sizes of collections."""
    texts = {found[0]: found[1] or _fill(found[2], value) for found in _PIECE.finditer(template)}
    return None if None in texts.values() else _PIECE.sub(lambda found: texts[found[0]] or "", template)


def _fill(hole: str, value: Composed) -> str | None:
    if not (found := _HOLE.fullmatch(hole)):
        return None
    names = found[1].replace("?", "").split(".")
    for number, name in enumerate(names, 1):
        parts = (it for it in (value.parts or {}).values() if isinstance(it, Composed) and it.label == f"{name} = ")
        if not (part := next(parts, None)):
            is_size = name in ("Count", "Length") and number == len(names) and not value.value.record
            return str(value.value.length) if is_size and value.value.length is not None else None
        value = part
    shown = value.show()
    if shown.error:
        return None
    text = shown.text + "…" * shown.cut
    return text[1:].removesuffix('"') if found[2] and text.startswith('"') else text
