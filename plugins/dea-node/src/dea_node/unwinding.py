"""Predicts from the source which calls an exception will end, and who will catch it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from dea_node.frames import Frames
from dea_node.inspector import Json
from dea_node.scripts import Origin, Scripts
from dea_node.syntax import FUNCTIONS, is_async

MAX_PARSED = 1_000_000
"""A longer library is not read, and is taken to catch everything."""


@dataclass
class Unwinding:
    left: list[Json] = field(default_factory=list)
    """The user's frames that the exception ends, innermost first."""
    catcher: Literal["user", "library"] | None = None
    rejects: bool = False
    """Whether it leaves the last of them as a rejected promise."""


async def unwinding(calls: Sequence[Json], scripts: Scripts, frames: Frames) -> Unwinding:
    """`calls` may end with those that await the others."""
    top = calls[0]["location"]
    found = Unwinding(rejects=bool(re.match(r"reject\b", scripts.at(top).text_from(top, 7))))  # and so is no throw
    for call in calls:
        if not (frames.is_users(call) and (origin := frames.origin(call))):
            if not found.rejects and not frames.is_added(call) and await _library_catches(call, scripts):
                found.catcher = "library"
                break
            continue
        use = _use_of_promise(origin) if found.rejects or "awaits" in call else "await"
        if use == "keep" or (use == "await" and origin.source.catches(origin.offset)):
            found.catcher = "user"
            break
        if use == "await":
            found.left.append(call)
            found.rejects = is_async(origin.function)
    return found


async def _library_catches(call: Json, scripts: Scripts) -> bool:
    """Node's module loaders catch only to throw again."""
    if scripts.at(call["location"]).url.startswith("node:internal/modules/"):
        return False
    script = await scripts.of(call)
    if len(script.text.units) > MAX_PARSED:
        return True
    origin = script.origin(call["location"])
    return bool(origin and origin.source.catches(origin.offset))


def _use_of_promise(origin: Origin) -> Literal["await", "return", "keep"]:
    """Says what a caller does with the promise that the call at this place gives it."""
    called = False
    for node in origin.source.around(origin.offset):
        if node.type == "await_expression":
            return "keep" if ".catch(" in origin.source.text(node) else "await"
        if node.type == "return_statement" or node.type in FUNCTIONS:
            return "return"
        if node.type.endswith("statement") or (called and node.type == "member_expression"):  # such as `.catch`
            break
        called = called or node.type == "call_expression"
    return "keep"
