"""Defines a tool, and the server's state that its handler works on."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from dea.plans.journal import Journal
from dea.plans.traits import Traits
from dea.sessions.registry import SessionRegistry
from dea.sessions.starting.catalog import Catalog
from dea.tools.arguments import Arguments
from dea.tools.sets import ToolSet
from dea.wire.budget import Answer, ReplyBudget
from dea.wire.reply import Reply

if TYPE_CHECKING:
    from dea.plans.runs import Runs


@dataclass
class Workspace:
    """The state of one server."""

    root: Path
    tools: Sequence["Tool"]
    budget: ReplyBudget = field(default_factory=ReplyBudget)
    sets: Collection[str] = tuple(ToolSet)
    """Those whose tools it offers."""
    catalog: Catalog = field(default_factory=Catalog)
    journal: Journal = field(default_factory=Journal)

    @cached_property
    def sessions(self) -> SessionRegistry:
        return SessionRegistry(self.catalog)

    @cached_property
    def runs(self) -> "Runs":
        from dea.plans.runs import Runs

        return Runs()

    @property
    def holds_more(self) -> bool:
        """Whether a later call may ask for something besides its sessions: a page, or the run of a plan."""
        return self.budget.has_cursors or "runs" in vars(self)

    def for_plan(self, root: Path) -> "Workspace":
        """Makes a workspace with no session. It has the tools that this one offers, and the core."""
        sets = {ToolSet.CORE, *self.sets}
        return Workspace(root, self.tools, ReplyBudget(self.budget.tokens), sets, catalog=self.catalog)

    async def close(self) -> None:
        await asyncio.gather(self.sessions.close(), *([self.runs.aclose()] if "runs" in vars(self) else []))


Handler = Callable[[Workspace, Any], Awaitable[Reply | Answer]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    handler: Handler
    set: ToolSet
    traits: Traits
    read_only: bool = False
    locations: str = ""
    """The argument that holds one or more locations."""
    about_session: bool = True
    """False if it makes no use of the session that it may name, and so is no part of that session's export."""


def tool(set: ToolSet = ToolSet.CORE, traits: Traits | None = None, **facts: Any) -> Callable[[Handler], Tool]:
    """Makes a tool of a handler: the agent reads its name, its docstring and the type of its `args`."""

    def make(handler: Handler) -> Tool:
        description = " ".join((inspect.getdoc(handler) or "").split())
        arguments = get_type_hints(handler)["args"]
        return Tool(handler.__name__, description, arguments, handler, set, traits or Traits(), **facts)

    return make
