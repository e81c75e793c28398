"""Narrows a question to the part of a value that is wrong: some characters, an element or a field."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from dea.recording.files.moments import Path, Step
from dea.recording.files.values import Value

MAX_ALIGNED = 3000
"""The most words that are aligned one by one."""
ALIKE = 0.4
_OPENINGS = {"list": r"\[", "tuple": r"[\[(]", "map": r"\{", "set": r"\{", "object": r"\{"}
_WORDS = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)


class Span(NamedTuple):
    """Some characters of a text. An empty one is where something is missing."""

    text: str
    start: int
    end: int

    def within(self, start: int, end: int) -> "Span | None":
        """Gives what falls into a piece of the text, as a span of that piece."""
        touches = start <= self.start <= end if self.start == self.end else self.start < end and start < self.end
        return Span(self.text[start:end], max(0, self.start - start), min(end, self.end) - start) if touches else None

    def is_inside(self, start: int, end: int) -> bool:
        return start < self.start < end if self.start == self.end else start <= self.start and self.end <= end


Want = Span | Literal["whole", "shape", "identity", "order"]
"""How much of a value matters. A container's shape is which parts it has, and not what they are.

`order` is for a call that sorts or picks: what it went by.
"""


class Focus(NamedTuple):
    path: Path = ()
    want: Want = "whole"


def difference(actual: str, expected: str) -> Span | None:
    """Gives the first words of a text that are not as expected."""
    if actual == expected:
        return None
    mine, theirs = _WORDS.findall(actual), _WORDS.findall(expected)
    same = _alike(mine, theirs)
    ending = _alike(mine[same:][::-1], theirs[same:][::-1])
    rest = [it[same : len(it) - ending][:MAX_ALIGNED] for it in (mine, theirs)]
    anchors = (it for it in SequenceMatcher(None, rest[0], rest[1], False).get_matching_blocks() if it.size > 2)
    start, wrong = len("".join(mine[:same])), next((it.a for it in anchors), len(rest[0]))
    return Span(actual, start, start + len("".join(rest[0][:wrong])))


def closest_difference(text: str, ranges: list[tuple[int, int]], expected: str) -> tuple[int, int] | None:
    """Compares what was expected with whichever of some parts of a text is most like it; if none is, the first."""
    expected = expected.rstrip("\n")

    def likeness(part: tuple[int, int]) -> float:
        matcher = SequenceMatcher(None, text[part[0] : part[1]].rstrip("\n"), expected)
        return matcher.real_quick_ratio() if matcher.real_quick_ratio() < 0.2 else matcher.quick_ratio()

    start, end = best if likeness(best := max(ranges, key=likeness)) >= ALIKE else ranges[0]
    opening = text.find("".join(_WORDS.findall(expected)[:3]), start, end)
    if opening > start and not text.startswith(expected, opening):  # it leaves out a prefix, such as a log's time
        start = opening
    span = difference(text[start:end].rstrip("\n"), expected)
    return span and (start + span.start, start + span.end)


def focus_on(value: Value | None, expected: str | None, at: int) -> Focus:
    if not value or expected is None:
        return Focus()
    if value.family == "string" and not value.is_cut:
        return Focus((), difference(value.data, unquoted(expected)) or "whole")
    return between(value.preview, expected, at) if value.preview else Focus()


def unquoted(text: str) -> str:
    value = _parsed(text) if text[:1] in "'\"" else None
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else text


def words_of(text: str) -> list[str]:
    return [it for it in _WORDS.findall(text.lower()) if not it.isspace()]


def missing_words(actual: str | None, expected: str | None) -> frozenset[str]:
    return frozenset(Counter(words_of(expected or "")) - Counter(words_of(actual or "")))


def _alike(mine: list[str], theirs: list[str]) -> int:
    return next(
        (at for at, it in enumerate(zip(mine, theirs, strict=False)) if it[0] != it[1]), min(len(mine), len(theirs))
    )


def between(actual: str, expected: str, at: int) -> Focus:
    """Takes the spellings of two containers or objects, and leads to the first part in which they differ."""
    mine, theirs, path = _parsed(actual), _parsed(expected), list[Step]()
    if not (mine and theirs):
        span = difference(actual, expected)
        return part_at(span, at) if span else Focus()
    while type(mine) is type(theirs) and (parts := _parts(mine, at)) is not None:
        others = _parts(theirs, at) or {}
        differing = next((it for it in {**parts, **others} if _dump(parts.get(it)) != _dump(others.get(it))), None)
        if differing is None or (differing not in parts and differing.by == "index"):
            return Focus(tuple(path), "shape" if differing else "whole")
        path.append(differing)
        if differing not in parts or differing not in others:
            return Focus(tuple(path))
        mine, theirs = parts[differing], others[differing]
    texts = [getattr(it, "value", None) for it in (mine, theirs)]
    is_text = all(isinstance(it, str) for it in texts)
    return Focus(tuple(path), (is_text and difference(*texts)) or "whole")  # type: ignore[arg-type]


def part_at(span: Span, at: int) -> Focus:
    """Takes characters in the spelling of a container or an object, and leads to the innermost part that holds them."""
    encoded, path = span.text.rstrip().encode("utf-8", "replace"), list[Step]()
    offsets = [0, *accumulate(map(len, encoded.splitlines(keepends=True)))]
    start, end = (len(span.text[:it].encode("utf-8", "replace")) for it in (span.start, span.end))

    def holding(tree: ast.expr) -> tuple[Step, ast.expr] | None:
        """A part's text begins after the one before it, and so has its key."""
        after = offsets[tree.lineno - 1] + tree.col_offset + 1
        for step, part in (_parts(tree, at) or {}).items():
            last = offsets[(part.end_lineno or 1) - 1] + (part.end_col_offset or 0)
            if after <= start < last + (start == end):
                return None if encoded[last:end].strip(b", \r\n") else (step, part)
            after = last
        return None

    tree = _parsed(span.text.rstrip())
    while tree and (inner := holding(tree)):
        path.append(inner[0])
        tree = inner[1]
    return Focus(tuple(path))


def spelled_at(text: str, value: Value) -> tuple[int, int] | None:
    """Finds a container or an object whose spelling was not recorded, by its brackets."""
    openings = re.finditer(rf"\b{re.escape(value.kind.name)}\(|{_OPENINGS[value.family]}", text)
    for found in islice(openings, 3):
        end = text.rfind({"(": ")", "[": "]", "{": "}"}[found[0][-1]]) + 1
        if (tree := _parsed(text[found.start() : end])) and _parts(tree, 0) is not None:
            return found.start(), end
    return None


def located(span: Span, pieces: Sequence[Value | None]) -> list[tuple[int, int] | None]:
    """Says where each of some values stands in the text that was put together from them, in their order."""
    text, cursor, places = span.text, 0, list[tuple[int, int] | None]()
    for piece in pieces:
        place = piece and (_place(text, piece, cursor) or (_place(text, piece, 0) if (piece.size or 0) > 3 else None))
        places.append(place)
        cursor = max(cursor, place[1]) if place else cursor
    return places


def realigned(span: Span, value: Value) -> Span | None:
    """Finds the same characters in a string that the text was made from, by cutting, replacing or escaping."""
    if value.family != "string" or value.is_cut:
        return None
    other: str = value.data
    if (offset := other.find(span.text)) >= 0:
        return Span(other, offset + span.start, offset + span.end)
    if max(len(other), len(span.text)) > MAX_ALIGNED:
        return None
    blocks = SequenceMatcher(None, span.text, other, autojunk=False).get_matching_blocks()
    if sum(it.size for it in blocks) * 2 < min(len(other), len(span.text)):
        return None
    start = max((it.b + min(it.size, span.start - it.a) for it in blocks if it.a <= span.start and it.size), default=0)
    end = min((it.b + max(0, span.end - it.a) for it in blocks if it.a + it.size >= span.end), default=len(other))
    return Span(other, min(start, end), max(start, end))


def _place(text: str, piece: Value, cursor: int) -> tuple[int, int] | None:
    printed = piece.printed
    if printed is None:
        return None
    if piece.is_cut:
        half, size = len(printed) // 2, piece.size or 0
        start = text.find(printed[:half], cursor)
        return (start, start + size) if start >= 0 and text.endswith(printed[half:], start, start + size) else None
    if piece.is_identified and printed.endswith("…"):  # it runs on to its closing bracket
        start = text.find(printed[:20], cursor)
        return (start, max(map(text.rfind, ")]}")) + 1) if start >= 0 else None
    return (start, start + len(printed)) if (start := text.find(printed, cursor)) >= 0 else None


def _parsed(text: str) -> ast.expr | None:
    """Reads literals and calls of classes, and so JSON too. Nothing is evaluated."""
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parts(tree: ast.expr, at: int) -> dict[Step, ast.expr] | None:
    match tree:
        case ast.List(elements) | ast.Tuple(elements):
            return {Step("index", index, at): it for index, it in enumerate(elements)}
        case ast.Dict(keys, values):
            return {Step("key", key_of(key), at): it for key, it in zip(keys, values, strict=True) if key}
        case ast.Call(_, [], keywords) if keywords:
            return {Step("field", it.arg, at): it.value for it in keywords}
    return None


def key_of(tree: ast.expr) -> object:
    """Gives `Value.key` for a literal, or `...`."""
    try:
        key = ast.literal_eval(tree)
        hash(key)
    except (ValueError, TypeError, SyntaxError):
        return ...
    return Value.of(key).key if isinstance(key, str) else key


def _dump(tree: ast.expr | None) -> str:
    match tree:
        case ast.Dict(keys, values):
            return repr(sorted((_dump(key), _dump(value)) for key, value in zip(keys, values, strict=True)))
        case ast.Set(elements):
            return repr(sorted(map(_dump, elements)))
    return ast.dump(tree) if tree else ""
