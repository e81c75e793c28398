"""Shows the rows of a table so that a page is spent on what tells them apart."""

import re
from dataclasses import replace
from typing import Any

from dea.portable.snapshot import differing_offsets
from dea.wire.previews import ELLIPSIS, SHORT, Preview, clip
from dea.wire.reply import Entries

CONTEXT = 8
"""The characters kept of what two long texts begin with."""
_RECORD = re.compile(r"([^\"'({]*[({])(.*?)([)}]?)", re.DOTALL)
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|, |.""", re.DOTALL)
_NAME = re.compile(r"""(?:[\w.$]+|'[^']*'|"[^"]*")(?: ?=|:)""")


class Rows(Entries):
    """A list of rows. Where they do not all fit, a long cell leaves out what it shares with the first row's."""

    def shown(self, amount: int) -> list[list[Any]]:
        return [
            list(map(_narrowed, row, self.items[0])) if number else row
            for number, row in enumerate(super().shown(amount), self.start)
        ]


def _narrowed(cell: Any, first: Any) -> Any:
    if not (isinstance(cell, Preview) and isinstance(first, Preview) and len(cell.roomy) > SHORT // 2):
        return cell
    text = _differing_fields(cell, first) or _differing_end(cell, first)
    return replace(cell, tight=text) if text else cell


def _differing_fields(cell: Preview, first: Preview) -> str | None:
    """For two records with the same fields: `Item(qty=2, …)`."""
    ours, theirs = _RECORD.fullmatch(cell.roomy), _RECORD.fullmatch(first.roomy)
    if not (cell.whole and first.whole and ours and theirs and ours[3] and ours[1] == theirs[1]):
        return None
    fields, others = _fields(ours[2]), _fields(theirs[2])
    if not fields or list(fields) != list(others):
        return None
    differing = [text for name, text in fields.items() if text != others[name]]
    if len(differing) == len(fields):
        return None
    return f"{ours[1]}{', '.join([*(clip(it, SHORT) for it in differing), ELLIPSIS])}{ours[3]}"


def _differing_end(cell: Preview, first: Preview) -> str | None:
    """For a text that is cut anyway, the part from where it differs."""
    if cell.tight == cell.roomy or not cell.whole:
        return None
    if cell.roomy == first.roomy:
        return clip(cell.roomy, 2 * CONTEXT)
    skip = next(differing_offsets(cell.roomy, first.roomy), min(len(cell.roomy), len(first.roomy))) - CONTEXT
    return ELLIPSIS + clip(cell.roomy[skip:], SHORT) if skip > CONTEXT else None


def _fields(text: str) -> dict[str, str]:
    """Each `name=value` or `key: value` by its name. Empty, unless all the parts have names of their own."""
    parts, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == ", " and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    fields = {name[0]: part.strip() for part in parts if (name := _NAME.match(part.strip()))}
    return fields if len(fields) == len(parts) else {}
