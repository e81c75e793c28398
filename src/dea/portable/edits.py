"""Follows a line of a source file through an edit."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple

MAX_COMPARED = 1000
"""Past this many edited lines, common ones such as `}` are not matched, since that takes quadratic time."""


class Followed(NamedTuple):
    line: int
    intact: bool
    """False if it was changed or removed: `line` is then only the likeliest one."""


def follow(line: int, before: Sequence[str], after: Sequence[str]) -> Followed:
    """Finds where a line is after the edit. A change of indentation is no change."""
    old, new = ([text.strip() for text in lines] for lines in (before, after))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    if (index := line - 1) < head:
        return Followed(line, True)
    if index >= len(old) - tail:
        return Followed(line + len(new) - len(old), True)
    if old.count(text := old[index]) == new.count(text) == 1:  # also if its function has moved past another
        return Followed(new.index(text) + 1, True)
    old, new, index = old[head : len(old) - tail], new[head : len(new) - tail], index - head
    edits = SequenceMatcher(None, old, new, autojunk=len(new) > MAX_COMPARED).get_opcodes()
    kind, start, _, first, end = next(edit for edit in edits if edit[1] <= index < edit[2])
    if kind == "equal":
        return Followed(head + first + index - start + 1, True)
    likeliest = max(range(first, end), key=lambda it: SequenceMatcher(None, text, new[it]).ratio(), default=first)
    return Followed(min(head + likeliest + 1, len(after)), False)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """Counts the lines that both start with."""
    return sum(takewhile(bool, map(eq, old, new)))
