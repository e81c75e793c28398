"""Records the values that `events` has no short way for, and chooses those that get a preview."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable
from weakref import ref

from ......portable.recording import FIRST_SITE, INTEGER, LARGE, PREVIEW, SIZE_SHIFT, STRING, UNTOLD
from .kinds import CONTAINER_FAMILIES, FIRST_OTHER, Kinds, Way, lives_with
from .recursion_limit import require_room
from .spelling import spelled, spelled_exception
from .tracebacks import pass_on_signal
from .writer import WHOLE_ANSWER, Writer, pack, pack_float

PREVIEW_WIDTH = 160
PREVIEWS_AT_A_SITE, PREVIEWS_IN_ALL, PREVIEWS_ALWAYS = 1000, 10_000, 2
"""To spell a container or an object costs as much as fifty events. The first few at a site are outside the total."""
ANSWER_CHARACTERS = 1_000_000
"""How much is spelled for assertions, after which those that have run before get only a preview's width."""

_WITH_PARTS = {*CONTAINER_FAMILIES, "object"}
_NAMED = {"spelled", "module", "class"}


class Values:
    def __init__(self, writer: Writer, kinds: Kinds) -> None:
        self._writer, self.kinds = writer, kinds
        self.previews = [0] * FIRST_SITE
        """By site, how many more are due."""
        self._previews_left = PREVIEWS_IN_ALL
        self._answers_left = ANSWER_CHARACTERS
        self._answered: set[int] = set()

    def add_sites(self, count: int, previewed: list[int]) -> int:
        """Returns the first. `previewed` counts from there to those whose containers and objects are spelled."""
        due = [0] * count
        for node in previewed:
            due[node] = PREVIEWS_AT_A_SITE
        first = len(self.previews)
        self.previews.extend(due)
        return first

    def record(self, site: int, value: Any, *, whole: bool = False) -> None:
        """A value that cannot be read, such as one that is half made, is untold: the program must not fail for that."""
        try:
            way = self.kinds.way(type(value))
            if whole:
                events = self._whole(site, value, way)
            elif self.previews[site] and way.kind.family in _WITH_PARTS and self._takes_preview(site):
                events = self._preview(spelled, value, PREVIEW_WIDTH, 2) + self._event(site, value, way)
            else:
                events = self._event(site, value, way)
        except Exception as error:  # noqa: BLE001
            pass_on_signal(error)
            events = pack(site, UNTOLD, 0)
        self._writer.append(events)

    def record_exception(self, site: int, error: BaseException, line: int) -> None:
        self._writer.append(self._preview(spelled_exception, error) + pack(site, INTEGER, line))

    def _takes_preview(self, site: int) -> bool:
        if self._previews_left <= 0 and self.previews[site] <= PREVIEWS_AT_A_SITE - PREVIEWS_ALWAYS:
            self.previews[site] = 0
            return False
        self.previews[site] = max(0, self.previews[site] - 1)
        self._previews_left -= 1
        return True

    def _preview(self, spell: Callable[..., str], *arguments: Any) -> bytes:
        try:
            return pack(PREVIEW, STRING, self._writer.text(spell(self.kinds, *arguments)))
        except Exception as error:  # noqa: BLE001
            pass_on_signal(error)
            return b""

    def _whole(self, site: int, value: Any, way: Way) -> bytes:
        kind, read = way
        if kind.family == "string":
            return pack(site, kind.number, self._writer.text(read(value) if read else value, WHOLE_ANSWER))
        if not (read and kind.family in _WITH_PARTS):
            return self._event(site, value, way)
        width = WHOLE_ANSWER if self._answers_left > 0 or site not in self._answered else PREVIEW_WIDTH
        text = spelled(self.kinds, value, width, 8)
        self._answers_left -= len(text)
        self._answered.add(site)
        return pack(PREVIEW, STRING, self._writer.text(text, WHOLE_ANSWER + 1)) + self._event(site, value, way)

    def _event(self, site: int, value: Any, way: Way) -> bytes:
        kind, read = way
        number, family = kind.number, kind.family
        if family == "object":
            return pack(site, number, id(value))
        if family in CONTAINER_FAMILIES:
            size = min(len(value), LARGE) if number < FIRST_OTHER else LARGE
            return pack(site, number, id(value) | size << SIZE_SHIFT)
        if family in _NAMED:
            require_room()
        plain = read(value) if read else value
        if family == "string":
            return pack(site, number, self._writer.text(plain))
        if family == "generator":
            return pack(site, number, id(value if plain is None else plain))
        if family in _NAMED:
            return pack(site, number, self._name(value, plain))
        if family == "float":
            return pack_float(site, number, plain)
        if family == "integer" and plain.bit_length() > 63:
            digits = str(plain) if plain.bit_length() < 900 else f"<int of {plain.bit_length()} bits>"
            return pack(site, self.kinds.huge.number, self._writer.text(digits))
        return pack(site, number, plain or 0)

    def _name(self, value: Any, name: str) -> int:
        """Returns the payload, and remembers it for as long as the id cannot be another value's."""
        payload, named = self._writer.text(name), self._writer.named
        if (holder := lives_with(value, name)) is not None:
            named[id(value)] = payload, ref(holder, partial(named.pop, id(value)))
        return payload
