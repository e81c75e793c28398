"""Masks all that leaves dea: each reply before it is cut, and each piece of data before it is written to a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from dea.api import Change, Variable
from dea.wire import masks
from dea.wire.escapes import without_escapes
from dea.wire.masks import Mask, StandIn
from dea.wire.previews import contrast, preview, spelled
from dea.wire.reply import Entries, Lazy, Pairs, Reply, Tail, Words

RETURNED_WIDTH = 80

_CODE = {
    *("src", "source", "at", "by", "callers", "deadlock", "frames", "gone", "unknown", "columns", "disassembly"),
    *("breakpoints", "to", "condition", "capture", "until", "where", "expr", "path", "query"),
}
"""The fields and the arguments that hold code."""
_WORD_LISTS = ("env", "args", "options")
_ANSWERS = ("value", "assign", "shown", "reply", "expect", "expected", "actual", "checks")
"""The keys of a stored call under which the value that it asked for may be."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class Redaction:
    """Applies a mask to every text in a reply or in plain data, each according to the key that it stands under."""

    mask: Mask = field(default_factory=masks.mask)
    stand_in: StandIn | None = None

    def reply(self, reply: Reply) -> Reply:
        """A `Text` was asked for, and stays as it is. Each `Variable` and `Change` becomes its previews here."""
        if reply.verbatim:
            return reply
        fields = self._twice(lambda: {name: self._field(name, part) for name, part in reply.fields.items()})
        return replace(reply, fields=fields)

    def data(self, data: Any) -> Any:
        return self._twice(partial(self._data, data, ""))

    def _twice(self, work: Callable[[], Result]) -> Result:
        """Does the work again if it met a new credential, since that may also stand in what came before."""
        learned, result = self.mask.learned, work()
        return result if self.mask.learned == learned else work()

    def _field(self, name: str, part: Any) -> Any:
        match part:
            case Variable(path, value):
                return Words(spelled(self.mask.value(path, value), RETURNED_WIDTH))
            case Words(text):
                return replace(part, text=self._data(without_escapes(text), name))
            case Tail(text, total):
                return Tail(masked := self.mask.text(text), total + len(masked) - len(text))
            case Entries(items, fetch=fetch):
                masked_entries = partial(self._entries, name, isinstance(part, Pairs))

                async def fetch_masked(start: int) -> Sequence[Any]:
                    assert fetch
                    return self._twice(partial(masked_entries, await fetch(start)))

                return replace(part, items=masked_entries(items), fetch=fetch and fetch_masked)
        return part

    def _entries(self, name: str, keyed: bool, items: Sequence[Any]) -> Sequence[Any]:
        if isinstance(items, Lazy):
            return Lazy(items, self.data)
        return [(self.mask.code(it[0]), self._data(it[1], name)) if keyed else self._data(it, name) for it in items]

    def _data(self, data: Any, name: str) -> Any:
        mask, stand_in = self.mask, self.stand_in
        match data:
            case Variable(path, value):
                return preview(mask.value(path, value))
            case Change(path, before, after):
                return contrast(mask.value(path, before), mask.value(path, after))
            case str() if name in ("command", "program"):
                return mask.command(data, stand_in)
            case str():
                return mask.code(data, stand_in) if name in _CODE else mask.text(data, name, stand_in)
            case dict():
                asked = _subject(data) or name
                return {
                    mask.code(key, stand_in): self._data(part, asked if key in _ANSWERS or key.isdecimal() else key)
                    for key, part in data.items()
                }
            case list() if name in _WORD_LISTS and all(isinstance(word, str) for word in data):
                return mask.words(data, stand_in)
            case list() | tuple():
                return [self._data(item, name) for item in data]
        return data


def _subject(call: Mapping[str, Any]) -> str | None:
    """What a stored call asked for by name, or what a plan checked."""
    arguments = call.get("with", call)
    named = map(arguments.get, ("expr", "selector", "path")) if isinstance(arguments, dict) else ()
    return next((name for name in named if isinstance(name, str) and name != "value"), None)
