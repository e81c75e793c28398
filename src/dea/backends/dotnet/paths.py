"""Follows a path through the parts that dea shows of a value, with no help from the adapter's evaluator."""

import re
from collections.abc import Sequence

from dea.api import DeaError
from dea.backends.dotnet.containers import MAX_ENTRIES
from dea.backends.dotnet.expressions import masked
from dea.backends.dotnet.members import Item, Members

_PATH = re.compile(r'[^\W\d]\w*(?:\.(?:ElementAt|ToArray|AsTask)\([\d" ]*\)|\.\w+|\[[-\w", ]+\])*')
_KEY_COMMENT = re.compile(r"(?<=\d)/\*.*?\*/(?=[\])]\.[Vv]alue)")
_INDEX = re.compile(r"(?:\.ToArray\(\)\[|(?:\.UnorderedItems)?\.ElementAt\(|\[)(\d+)[\])]")


def is_path(expression: str) -> bool:
    return bool(_PATH.fullmatch(masked(expression)))


async def follow(members: Members, variables: Sequence[Item], path: str) -> Item:
    """Raises if the path leads through anything that is computed."""
    wanted, parts = _KEY_COMMENT.sub("", path), variables
    while item := next((it for it in parts if re.match(rf"{re.escape(it.path)}(?!\w)", wanted)), None):
        if item.path == wanted:
            return Item(path, item.found, item.frame)
        kind = members.kind(item)
        index = _INDEX.match(wanted, len(item.path))
        is_nth = index and (kind == "sequence" or ".ElementAt" in index[0])
        start, count = (int(index[1]), 1) if index and is_nth else (0, MAX_ENTRIES)
        parts = [] if kind == "plain" else (await members.parts(item, start, count))[0]
    raise not_stored(path)


def not_stored(path: str) -> DeaError:
    return DeaError("eval_failed", f"{path} is not a path of stored values", "state_inspect lists this frame's names")
