"""Lays out a reply for a person to read."""

import json
from collections.abc import Iterator
from typing import Any

_COLOURS = {
    **dict.fromkeys(("error", "exception", "signal", "err"), "1;31"),
    **dict.fromkeys(("at", "value"), "1"),
    **dict.fromkeys(("warn", "hint"), "33"),
    "src": "36",
    "changed": "32",
}
_DIM = "2"
_CHANGES = ("changed", "regs")


def lay_out(page: str, *, colour: bool) -> str:
    """Gives each field its name in the margin, and each of its entries a line."""

    def paint(text: str, code: str | None) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour and code else text

    reply = json.loads(page)
    if "rows" in reply and "columns" in reply:
        reply["rows"].insert(0, reply.pop("columns"))
    if "cursor" in reply:
        reply["cursor"] = f"dea page {reply['cursor']}"
    margin = max(map(len, reply), default=0) + 2
    return "\n".join(
        paint((name * (number == 0)).ljust(margin), _DIM) + paint(_printable(line), _COLOURS.get(name))
        for name, part in reply.items()
        for number, line in enumerate(list(_lines(name, part)) or [""])
    )


def _lines(name: str, part: Any) -> Iterator[str]:
    if isinstance(part, dict):
        for key, it in part.items():
            yield f"{key}: {' → '.join(it)}" if name in _CHANGES and isinstance(it, list) else f"{key} = {_inline(it)}"
    elif isinstance(part, list) and part and all(isinstance(row, list) for row in part):
        cells = [list(map(_inline, row)) for row in part]
        widths = [max(len(row[at]) for row in cells if at < len(row)) for at in range(max(map(len, cells)))]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    elif isinstance(part, list):
        yield from map(_inline, part)
    else:
        yield from _inline(part).removesuffix("\n").split("\n")


def _inline(part: Any) -> str:
    if isinstance(part, dict):
        return "  ".join(f"{key}={_inline(it)}" for key, it in part.items())
    if isinstance(part, list):
        return ", ".join(map(_inline, part))
    return part if isinstance(part, str) else json.dumps(part)


def _printable(text: str) -> str:
    """Escapes control characters, so that no program steers the terminal."""
    return "".join(it if it.isprintable() or it == "\t" else ascii(it)[1:-1] for it in text)
