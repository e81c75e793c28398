"""What a tool is, and what its handler has to work with."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from dea.sessions.catalog import Catalog
from dea.sessions.roster import Roster
from dea.tools.arguments import Arguments
from dea.wire.guard import Answer, Guard
from dea.wire.reply import Reply


@dataclass
class Workspace:
    """The state of one server."""

    root: Path
    guard: Guard
    sessions: Roster = field(default_factory=Roster)
    catalog: Catalog = field(default_factory=Catalog)


Handler = Callable[[Workspace, Any], Awaitable[Reply | Answer]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    handler: Handler
    read_only: bool


def tool(*, read_only: bool = False) -> Callable[[Handler], Tool]:
    """Makes a tool of a handler: the agent reads its name, its docstring and the type of its `args`."""

    def make(handler: Handler) -> Tool:
        description = " ".join((inspect.getdoc(handler) or "").split())
        return Tool(handler.__name__, description, get_type_hints(handler)["args"], handler, read_only)

    return make
