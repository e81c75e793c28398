"""Reads V8's call frames as frames of the original source."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from dea.api import Frame, Place, is_user_source
from dea_node.inspector import Json, Remote
from dea_node.scripts import OURS, Origin, Scripts

_EXPORT_GETTER = re.compile(r"\(\)\s*(=>\s*[\w$]+\s*[,}\n]|\{\s*(try\s*\{\s*)?return [\w$.]+;?\s*\})")
"""Matches the function through which a compiler exports a name. Its map may lead to that name's declaration."""


class Frames:
    """Describes the frames of one thread. The user's scripts among them must have been loaded."""

    def __init__(self, thread: int, scripts: Scripts) -> None:
        self.thread = thread
        self._scripts = scripts
        self._returns: Counter[Hashable] = Counter()

    def describe(self, calls: Sequence[Json], index: int) -> Frame:
        call = calls[index]
        place, activation = self.place(call), self.activation(calls, index)
        return Frame(thread=self.thread, index=index, place=place, user=self.is_users(call), activation=activation)

    def place(self, call: Json) -> Place:
        location = call["location"]
        script = self._scripts.at(location)
        if label := self.label(call):
            return Place(function=f"({label})")
        origin = self.origin(call)
        name = origin.source.name_of(origin.function) if origin and script.map and origin.function else ""
        name = "(module)" if self.is_module(call) else name if origin and script.map else call["functionName"]
        if origin:
            return Place(file=origin.source.file, line=script.line(location), function=name or "(anonymous)")
        in_memory = not script.is_library and (script.file in script.files or not script.map)
        line = location["lineNumber"] + 1 if script.url and not in_memory else None
        return Place(file=script.file or None, line=line, function=name or "(anonymous)")

    def origin(self, call: Json) -> Origin | None:
        """Returns None for a library's frame, and for one in code that a compiler has added."""
        script = self._scripts.at(call["location"])
        origin = None if script.is_library else script.origin(call["location"])
        if not (origin and script.map and "functionLocation" in call):
            return origin
        body = origin.function.child_by_field_name("body") if origin.function else None
        in_body = body and body.start_byte <= origin.offset
        return origin if in_body or not _EXPORT_GETTER.match(script.text_from(call["functionLocation"], 200)) else None

    def is_users(self, call: Json) -> bool:
        script = self._scripts.at(call["location"])
        if script.is_library or self.label(call):
            return False
        if origin := self.origin(call):
            return origin.source.is_users
        return not self.is_added(call) and is_user_source(script.file)

    def is_added(self, call: Json) -> bool:
        """Says whether a frame runs code that a compiler has put among the user's, such as `__awaiter`."""
        script = self._scripts.at(call["location"])
        if not script.map or self.origin(call):
            return False
        segment = script.map.at(call["location"]["lineNumber"], call["location"].get("columnNumber", 0))
        return not segment or script.source(segment.source) is not None

    def is_module(self, call: Json) -> bool:
        if self._scripts.at(call["location"]).map and (origin := self.origin(call)):
            return not origin.function
        return not call["functionName"] and starts_file(call.get("functionLocation", {}))

    def label(self, call: Json) -> str | None:
        """Names a frame that is dea's own, or that is not worth looking into."""
        script = self._scripts.at(call["location"])
        return call.get("label") or ("dea" if script.file.startswith(OURS) else None)

    def activation(self, calls: Sequence[Json], index: int) -> Hashable:
        """Tells a call from the others on a stack, and from one in the same place that was seen to return."""
        slot = _slot(calls, index)
        return slot, self._returns[slot]

    def note_return(self, calls: Sequence[Json]) -> None:
        self._returns[_slot(calls, 0)] += 1

    async def awaiting(self, sites: Sequence[Json]) -> list[Json]:
        """Makes frames of the calls that await the running one, as the agent lists them. They have no variables."""
        calls = [
            {
                "location": {"scriptId": script.id, "lineNumber": site["line"] - 1, "columnNumber": site["column"] - 1},
                "functionName": site["name"],
                "this": {"type": "undefined"},
                "scopeChain": [],
                "awaits": True,
            }
            for site in sites
            if (script := self._scripts.latest(site["url"]))
        ]
        await self._scripts.load_users(calls)
        return calls


def _slot(calls: Sequence[Json], index: int) -> Hashable:
    depth = len(calls)
    while depth and "awaits" in calls[depth - 1]:
        depth -= 1
    return depth - index, *calls[index].get("functionLocation", {}).values()


def context_of(call: Json) -> int | None:
    return next((Remote(scope["object"]).context for scope in call["scopeChain"]), None)


def starts_file(location: Json) -> bool:
    return (location.get("lineNumber"), location.get("columnNumber")) == (0, 0)
