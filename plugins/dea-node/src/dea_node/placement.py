"""Chooses the places in a script at which a breakpoint on a line or a function of its source belongs."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path

from tree_sitter import Node

from dea.api import LINE_END, DeaError, Line
from dea_node.inspector import Inspector, Json
from dea_node.scripts import Origin, Script
from dea_node.syntax import FUNCTIONS

MAX_MOVE = 50
"""How many lines further a breakpoint may go, from one that has no code."""
_MOST_LISTED = 1000
"""V8 lists no more places at a time."""
_NO_CODE = re.compile(r"\s*(//|/\*(?!.*\*/\s*\S)|\*(\s|/|$)|$)")
_MODIFIERS = r"\s*(?:(?:export|default|async|static|get|set|public|private|protected|override)\s+)*"
_HEADER = re.compile(rf"{_MODIFIERS}(?:function\b|(?!(?:if|for|while|switch|with)\b)[\w$#]+\([^()]*\)\s*(?::.*)?\{{)")

Spot = tuple[Json, Origin]
"""A place at which V8 can pause, and its original."""


class Placement:
    """Finds places for one source of one script."""

    def __init__(self, inspector: Inspector, script: Script, index: int) -> None:
        source = script.source(index)
        assert source
        self._inspector = inspector
        self._script = script
        self._index = index
        self.source = source

    async def on_line(self, line: int, names: Collection[str]) -> list[Spot]:
        """Finds the first place on a line, and that of each function whose body begins on it.

        `names` are those that a hit reads. They choose the functions that have them as parameters, or else the first.
        """
        source = self.source
        span = source.editor_span(line)
        if declared := self._declared_on(span):  # a compiler maps the export of a function to its first line too
            return (await self.in_function(declared))[:1]
        firsts: dict[Node | None, Spot] = {}
        for spot in await self._within(span):
            firsts.setdefault(spot[1].function, spot)
        if not firsts:
            return await self._next(line)
        inner = {it: spot for it, spot in firsts.items() if it and it.start_byte in span}
        own = [spot for it, spot in firsts.items() if it not in inner]
        chosen = [spot for it, spot in inner.items() if set(source.parameters(it)).intersection(names)]
        return (chosen or own[:1] if names else None) or [*own[:1], *inner.values()]

    async def in_function(self, function: Node) -> list[Spot]:
        """Lists the places in a function's own body, in the order of the generated code."""
        body = function.child_by_field_name("body") or function
        # V8 puts a return just past its expression, and so an arrow function's past the end of that function.
        spots = await self._within(range(body.start_byte, body.end_byte + 1))
        return [it for it in spots if it[1].function == function]

    async def in_statement(self, offset: int) -> list[Spot]:
        """Finds the first place of the statement that holds a character, or of the body of its arrow function."""
        function = self.source.function_at(offset)
        holder = next(
            it for it in self.source.around(offset) if it.type.endswith("statement") or it == function or not it.parent
        )
        spots = await self._within(range(holder.start_byte, holder.end_byte))
        return [it for it in spots if it[1].function == function][:1]

    async def first_statement(self) -> list[Spot]:
        for statement in self.source.root.named_children:
            if statement.type != "import_statement" and not self._declared_by(statement):
                spots = await self._within(range(statement.start_byte, statement.end_byte))
                if found := [it for it in spots if not it[1].function][:1]:
                    return found
        return []

    async def _next(self, line: int) -> list[Spot]:
        """Goes on to the next code of the same function, or of one whose header the line is part of."""
        source = self.source
        start = source.editor_span(line).start
        function = source.function_at(start)
        for spot in await self._within(range(start, source.editor_span(line + MAX_MOVE).start)):
            home = spot[1].function
            if home == function or (home and source.editor_line(home.start_byte) == line):
                return [spot]
        return []

    def _declared_on(self, span: range) -> Node | None:
        """Finds the function whose declaration a line begins with."""
        text = self.source.units[span.start : span.stop]
        first = span.start + len(text) - len(text.lstrip())
        starting = (it for it in self.source.around(first) if it.start_byte == first and it.parent)
        found = next(filter(None, map(self._declared_by, starting)), None)
        return found if found and not self.source.units[found.end_byte : span.stop].strip(" \t\r\n,;") else None

    def _declared_by(self, statement: Node) -> Node | None:
        declared = statement.child_by_field_name("declaration") or statement
        return declared if declared.type in FUNCTIONS[:3] else None

    async def _within(self, span: range) -> list[Spot]:
        """Lists the places that come from a span of the source, in the order of the generated code."""
        spots = []
        for start, end in self._script.spans(self._index, span):
            for location in await self._possible(start, end):
                origin = self._script.origin(location)
                if origin and origin.source is self.source and origin.offset in span:
                    spots.append((location, origin))
        return spots

    async def _possible(self, start: Json, end: Json) -> list[Json]:
        found: list[Json] = []
        with contextlib.suppress(DeaError):  # V8 has let go of a script that can no longer run
            while True:
                more = (await self._inspector.ask("Debugger.getPossibleBreakpoints", start=start, end=end))["locations"]
                found += more
                if len(more) < _MOST_LISTED:
                    break
                start = more[-1] | {"columnNumber": more[-1]["columnNumber"] + 1}
        return found


def check_line(line: Line) -> None:
    """Refuses a line without code, if the next code is in another function."""
    file = Path(line.file)
    source = re.split(LINE_END, file.read_bytes().decode(errors="replace")) if file.is_file() else []
    rest = source[line.line - 1 :] or [""]
    skipped = next((at for at, text in enumerate(rest) if not _NO_CODE.match(text)), 0)
    if skipped and _HEADER.match(rest[skipped]):
        message = f"Line {line.line} of {file.name} has no code, and the next is in another function"
        raise DeaError("not_found", message, f"That function begins at line {line.line + skipped}")
