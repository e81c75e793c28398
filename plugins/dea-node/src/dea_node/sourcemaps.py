"""Reads source maps (ECMA-426), and looks up places in them in both directions."""

import base64
import json
import string
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

_DIGITS = {digit: at for at, digit in enumerate(string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/")}


class Segment(NamedTuple):
    """Says where the generated code from one place on comes from. Everything counts from 0."""

    line: int
    column: int
    source: int = -1
    """An index into `SourceMap.sources`. It is -1 for code that has no original."""
    source_line: int = 0
    source_column: int = 0
    name: str | None = None


class SourceMap:
    """Its mappings are decoded at the first look-up, since most maps get none."""

    def __init__(self, data: Any) -> None:
        self._sections = data.get("sections") or [{"offset": {"line": 0, "column": 0}, "map": data}]
        self.sources: list[str] = []
        self.contents: list[str | None] = []
        for part in (section["map"] for section in self._sections):
            root, contents = part.get("sourceRoot") or "", part.get("sourcesContent") or []
            self.sources += [f"{root.rstrip('/')}/{it}" if root else it or "" for it in part["sources"]]
            self.contents += [*contents, *[None] * len(part["sources"])][: len(part["sources"])]
            if set(part["mappings"]) - _DIGITS.keys() - {",", ";"}:
                raise ValueError("its mappings are not Base64")

    def at(self, line: int, column: int) -> Segment | None:
        """Finds the segment that covers a place in the generated code, if that has an original."""
        index = bisect_right(self._segments, (line, column + 1, -2)) - 1
        found = self._segments[index] if index >= 0 else None
        return found if found and found.line == line and 0 <= found.source < len(self.sources) else None

    def within(self, source: int, start: tuple[int, int], end: tuple[int, int]) -> list[Segment]:
        """Lists the segments that come from a span of a source, in the order of the generated code."""
        listed = self._by_source[source]
        return sorted(listed[bisect_left(listed, start, key=_origin) : bisect_left(listed, end, key=_origin)])

    def end_of(self, segment: Segment) -> tuple[int, int]:
        """Returns the place in the generated code where a segment ends."""
        index = bisect_right(self._segments, (segment.line, segment.column + 1, -2))
        return min([(segment.line + 1, 0), *(it[:2] for it in self._segments[index : index + 1])])

    @cached_property
    def _segments(self) -> list[Segment]:
        found, first_source = list[Segment](), 0
        for section in self._sections:
            found += _decode(section["map"], section["offset"], first_source)
            first_source += len(section["map"]["sources"])
        return sorted(found, key=lambda it: it[:2])

    @cached_property
    def _by_source(self) -> dict[int, list[Segment]]:
        found = defaultdict(list)
        for segment in sorted(self._segments, key=_origin):
            found[segment.source].append(segment)
        return found


@lru_cache(maxsize=256)
def parse(content: bytes | str) -> SourceMap:
    """Takes a map's file, or its `data:` URL. Raises `ValueError` for what is no map."""
    if isinstance(content, str):
        kind, _, payload = content.partition(",")
        content = base64.b64decode(payload + "==") if kind.endswith(";base64") else unquote_to_bytes(payload)
    try:
        return SourceMap(json.loads(content))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("it lacks a part") from error


def _decode(part: Any, start: dict[str, int], source: int) -> Iterator[Segment]:
    names, numbers = part.get("names") or [], cache(_numbers)
    source_line = source_column = name = 0
    for line, group in enumerate(part["mappings"].split(";"), start["line"]):
        column = start["column"] if line == start["line"] else 0
        for fields in filter(None, map(numbers, group.split(","))):
            column += fields[0]
            if len(fields) < 4:
                yield Segment(line, column)
                continue
            source, source_line, source_column = source + fields[1], source_line + fields[2], source_column + fields[3]
            name += sum(fields[4:])
            named = names[name] if len(fields) > 4 and 0 <= name < len(names) else None
            yield Segment(line, column, source, source_line, source_column, named)


def _numbers(encoded: str) -> list[int]:
    """Decodes Base64 VLQ: five bits a digit, lowest first, with the sign in the lowest bit of all."""
    found, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, encoded):
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            found.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return found


def _origin(segment: Segment) -> tuple[int, int]:
    return segment.source_line, segment.source_column
