"""What is written down of calls, in the call log and in a plan's evidence."""

import json
from dataclasses import dataclass
from typing import Any

from dea.wire.guard import Answer
from dea.wire.masks import mask
from dea.wire.previews import Preview, clip
from dea.wire.reply import Field, Reply

MAX_TEXT = 20_000
MAX_ENTRIES = 1000


class Abridged(str):
    """A preview, which a reply may have shown in a shorter form."""

    tight: str


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    """Under their proper names, if they could be read; else as they came."""
    reply: Reply
    """Before packing."""
    answer: Answer
    sid: str | None = None
    """The session that the call was about."""

    def line(self) -> str:
        """For the log."""
        kept = stored({"call": self.tool, "with": self.arguments, "shown": json.loads(self.answer.text)})
        return f"{kept['call']:.100} {kept['with']!r:.500} -> {json.dumps(kept['shown'], ensure_ascii=False)}"


def stored(data: Any) -> Any:
    """Data as it may be written to a file. All that the log and the evidence hold passes through here."""
    return mask().data(_bounded(data))


def _bounded(data: Any) -> Any:
    if isinstance(data, str):
        return clip(str(data), MAX_TEXT)
    if isinstance(data, dict):
        kept = {name: _bounded(part) for name, part in list(data.items())[:MAX_ENTRIES]}
        return kept | ({"…": f"{len(data) - MAX_ENTRIES} more"} if len(data) > MAX_ENTRIES else {})
    if isinstance(data, list | tuple):
        more = [f"… {len(data) - MAX_ENTRIES} more"] if len(data) > MAX_ENTRIES else []
        return [_bounded(part) for part in data[:MAX_ENTRIES]] + more
    return data


def unpacked(field: Any) -> Any:
    """A field of a reply as plain data, with all of it that is at hand: what its pages would join into."""
    if isinstance(field, Field):
        return unpacked(field.shown(field.size))
    if isinstance(field, Preview):
        text = Abridged(field.roomy)
        text.tight = field.tight
        return text
    if isinstance(field, dict):
        return {str(name): unpacked(part) for name, part in field.items()}
    if isinstance(field, list | tuple):
        return [unpacked(part) for part in field]
    return str(field) if isinstance(field, str) else field
