"""Tracks the scripts that V8 has loaded, and finds the original of each place in them."""

import contextlib
import copy
import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from dea.api import DeaError, is_user_source
from dea_node.inspector import AGENT, Inspector, Json
from dea_node.originals import Originals
from dea_node.sourcemaps import Segment, SourceMap
from dea_node.syntax import Source, source_of
from dea_node.texts import Text

MAX_GAP = 500
"""Pieces of generated code that are nearer than this are searched as one."""
OURS = ("dea:", str(AGENT))
"""How the names of dea's own scripts begin."""
_JEST_WRAPPER = re.compile(r'\(\{"Object\.<anonymous>":function\([^)]*\)\{')
"""Jest puts this before the first line, and tells neither V8 nor the map."""
_COUNTER = re.compile(r"cov_\w+\(\)")
"""Istanbul adds these for coverage, and they take the place in the map of whatever comes before them."""


@dataclass(frozen=True)
class Origin:
    """A place in a source file."""

    source: Source
    offset: int
    returns: bool = False
    """Whether it is a return, which V8 puts just past its expression."""

    @property
    def line(self) -> int:
        return self.source.editor_line(self.offset)

    @cached_property
    def function(self) -> Node | None:
        return self.source.function_at(self.offset - self.returns)


class Script:
    """One script. All that needs its text waits for `Scripts.load`."""

    def __init__(self, parsed: Json, originals: Originals) -> None:
        self.id: str = parsed["scriptId"]
        self.url: str = parsed["url"]
        self.hash: str = parsed.get("hash", "")
        self.is_module = bool(parsed.get("isModule"))
        self.file = originals.path(self.url)
        self.is_library = not self.url or self.file.startswith(("node:", *OURS)) or "node_modules" in self.file
        """Whether it is Node's, dea's or a package's. The source maps of those are not read."""
        self.is_node = not self.url or self.url.startswith("node:")
        self.text = Text("")
        self.is_loaded = False
        self.map: SourceMap | None = None
        self.files = [self.file]
        """Those that it was made from."""
        self._originals = originals
        self._parsed = time.time()
        self._start = (parsed.get("startLine", 0), parsed.get("startColumn", 0))
        self._built: float | None = None
        self._sources: dict[int, Source | None] = {}
        self._raw = ""
        self._wrapper = 0
        url = "" if self.is_library else parsed.get("sourceMapURL")
        if url and (found := originals.read_map(self.file, url)):  # now, since a rebuild may replace its file
            self.map, self.files, self._built = found
        elif not self.is_library and os.path.isabs(self.file):
            self.files = [os.path.realpath(self.file)]

    def take_text(self, text: str) -> None:
        self._raw, self.text, self.is_loaded = text, Text(text), True
        self._wrapper = found.end() if (found := _JEST_WRAPPER.match(text)) else 0

    def without_map(self) -> "Script":
        """Returns the script as its own source, for a breakpoint in the generated file."""
        plain = copy.copy(self)
        plain.map, plain.files, plain._sources = None, [self.file], {}
        return plain

    def source(self, index: int) -> Source | None:
        """Returns one of its `files`, unless that one's lines cannot be found in it."""
        if index not in self._sources:
            file, originals = self.files[index], self._originals
            if self.map:
                found = originals.mapped(file, self.map.contents[index], self._built, self._parsed)
            else:
                trusted = self.is_library or self._start[0]
                found = source_of(file, self._raw) if trusted else originals.unmapped(file, self._raw, self._parsed)
            self._sources[index] = found
        return self._sources[index]

    def origin(self, location: Json) -> Origin | None:
        """Returns None for code that a compiler has added, and where no line can be trusted."""
        returns = location.get("type") == "return" and self.text_from(location, 1) != "}"
        if not self.map:
            source = self.source(0)
            return Origin(source, self.offset(location), returns) if source else None
        line, column = location["lineNumber"], location.get("columnNumber", 0)
        segment = self.map.at(line, column - returns - (0 if line else self._wrapper))
        if not (segment and (source := self.source(segment.source))) or _COUNTER.match(self.text_from(location, 40)):
            return None
        return Origin(source, source.offset(segment.source_line, segment.source_column))

    def line(self, location: Json) -> int | None:
        origin = self.origin(location)
        return origin.line + (0 if self.map else self._start[0]) if origin else None

    def spans(self, index: int, span: range) -> list[tuple[Json, Json]]:
        """Lists the starts and ends of the code that was made from a span of a source."""
        if not self.map:
            return [(self.location(span.start), self.location(min(span.stop, len(self.text.units))))]
        runs: list[list[tuple[int, int]]] = []
        for segment in self.segments(index, span):
            if runs and self.offset(self.generated(*segment[:2])) - self.offset(self.generated(*runs[-1][1])) < MAX_GAP:
                runs[-1][1] = self.map.end_of(segment)
            else:
                runs.append([segment[:2], self.map.end_of(segment)])
        return [(self.generated(*start), self.generated(end[0], end[1] + 1)) for start, end in runs]

    def segments(self, index: int, span: range) -> list[Segment]:
        source = self.source(index)
        assert self.map and source  # noqa: PT018
        return self.map.within(index, source.position(span.start), source.position(span.stop))

    def generated(self, line: int, column: int) -> Json:
        """Returns the location of a place that its map names."""
        return {"scriptId": self.id, "lineNumber": line, "columnNumber": column + (0 if line else self._wrapper)}

    def offset(self, location: Json) -> int:
        line, column = location["lineNumber"] - self._start[0], location.get("columnNumber", 0)
        return self.text.offset(line, column - (0 if line else self._start[1]))

    def location(self, offset: int) -> Json:
        line, column = self.text.position(offset)
        column = max(0, column + (0 if line else self._start[1]))
        return {"scriptId": self.id, "lineNumber": line + self._start[0], "columnNumber": column}

    def text_from(self, location: Json, size: int = 2000) -> str:
        return self.text.units[(start := self.offset(location)) : start + size]

    def rest_of_line(self, location: Json) -> str:
        return self.text_from(location).partition("\n")[0]

    def text_between(self, start: Json | None, end: Json) -> str:
        return self.text.units[self.offset(start) if start else 0 : self.offset(end)]


class Scripts:
    """Holds the scripts of one thread."""

    def __init__(self, inspector: Inspector, originals: Originals) -> None:
        self._inspector = inspector
        self.originals = originals
        self._by_id: dict[str, Script] = {}
        self.named: list[Script] = []
        """Those that have a URL, in the order in which they came."""
        self.has_users = False

    def parsed(self, event: Json) -> None:
        if event["url"] and not (event["scriptId"] in self._by_id and self.at(event).url):
            script = self._by_id[event["scriptId"]] = Script(event, self.originals)
            self.named.append(script)
            self.has_users = self.has_users or (not script.is_library and any(map(is_user_source, script.files)))

    def at(self, location: Json) -> Script:
        if (id := location["scriptId"]) not in self._by_id:  # an `eval`, or one that Node did not announce
            self._by_id[id] = Script({"scriptId": id, "url": ""}, self.originals)
        return self._by_id[id]

    def latest(self, url: str) -> Script | None:
        file = self.originals.path(url)
        return next((it for it in reversed(self.named) if it.file == file), None)

    async def load(self, script: Script) -> Script:
        if not script.is_loaded:
            text = ""
            with contextlib.suppress(DeaError):  # V8 keeps back some of Node's own, and forgets what is unused
                text = (await self._inspector.ask("Debugger.getScriptSource", scriptId=script.id))["scriptSource"]
            script.take_text(text)
        return script

    async def load_users(self, calls: Iterable[Json]) -> None:
        for script in {self.at(call["location"]) for call in calls}:
            if not script.is_library:
                await self.load(script)

    async def of(self, call: Json) -> Script:
        """Returns a frame's script, with its text."""
        return await self.load(self.at(call["location"]))
