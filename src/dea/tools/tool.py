"""What a tool is, and what its handler has to work with."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from dea.plans.journal import Journal
from dea.sessions.roster import Roster
from dea.sessions.starting.catalog import Catalog
from dea.tools.arguments import Arguments
from dea.wire.guard import Answer, Guard
from dea.wire.reply import Reply

if TYPE_CHECKING:
    from dea.plans.runs import Runs


@dataclass
class Workspace:
    """The state of one server."""

    root: Path
    guard: Guard
    sessions: Roster = field(default_factory=Roster)
    catalog: Catalog = field(default_factory=Catalog)
    sets: Collection[str] | None = None
    """The tool sets that it offers; None for all."""
    journal: Journal = field(default_factory=Journal)

    @cached_property
    def runs(self) -> "Runs":
        from dea.plans.runs import Runs

        return Runs()

    def apart(self, root: Path) -> "Workspace":
        """One with no session, in which a plan can run."""
        sets = None if self.sets is None else {"core", *self.sets}
        return Workspace(root, Guard(self.guard.budget), catalog=self.catalog, sets=sets)

    async def close(self) -> None:
        await asyncio.gather(self.sessions.close(), *([self.runs.aclose()] if "runs" in vars(self) else []))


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
