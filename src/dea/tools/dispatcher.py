"""Takes a call to its answer: reads its arguments, runs its handler, and has the reply cut to the budget."""

import contextlib
import logging
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.sessions.process import DebuggedProcess
from dea.sessions.registry import SessionRegistry
from dea.source import locations
from dea.source.files import without_source
from dea.tools.arguments import Arguments
from dea.tools.tool import Tool, Workspace
from dea.wire.budget import Answer
from dea.wire.calls import Call
from dea.wire.reply import Reply

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, workspace: Workspace, adapt: Callable[[Reply], Reply] = lambda reply: reply) -> None:
        """`adapt` lets a transport reword a reply, before that is cut to the budget."""
        self.workspace = workspace
        self._adapt = adapt
        self.tools = {tool.name: tool for tool in workspace.tools if tool.set in workspace.sets}

    @property
    def sessions(self) -> SessionRegistry:
        return self.workspace.sessions

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        return (await self.exchange(name, arguments)).answer

    async def exchange(self, name: str, arguments: Mapping[str, Any]) -> Call:
        """Makes a call, and never raises: a failure is an answer too."""
        asked = None
        try:
            tool, args = self._read(name, arguments)
            arguments = args.model_dump(exclude_unset=True)
            with contextlib.suppress(DeaError):  # the handler says so, after it has checked the other arguments
                sessions = args.sessions(self.sessions) if tool.about_session else {}
                asked = next(reversed(sessions.values()), None)
                arguments |= {key: session.sid for key, session in sessions.items() if key != "sid"}
            result = await tool.handler(self.workspace, args)
        except DeaError as error:
            result = Reply.failure(error)
        except Exception as error:
            log.exception("%s failed", name)
            hint = "This is a fault in dea; dea serve --log FILE records it, as DEA_LOG=FILE does in a shell"
            result = Reply.failure(DeaError("internal", repr(error), hint))
        call = self._answered(name, dict(arguments), result, asked)
        if log.isEnabledFor(logging.INFO):
            log.info("%s", call.log_line())
        return call

    def check(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the arguments as the tool would read them. Raises what can be told without making the call."""
        tool, args = self._read(name, arguments)
        args.check()
        read = args.model_dump(exclude_unset=True)
        places = read.get(tool.locations, [])
        for place in [places] if isinstance(places, str) else places:
            locations.parse(place)
        return read

    def traits(self, name: str) -> Traits:
        return self._find(name).traits

    def _answered(
        self, name: str, arguments: dict[str, Any], result: Reply | Answer, asked: DebuggedProcess | None
    ) -> Call:
        if isinstance(result, Answer):
            return Call(name, arguments, None, result)
        named = self.sessions.named(result.fields.get("sid", ""))
        answering = named.main if named else asked
        answer = self.workspace.budget.answer(self._adapt(result))
        call = Call(name, arguments, result, answer, answering.sid if answering else None)
        if answering and not result.error:
            self.workspace.journal.add(call, self.traits(name), asked, answering)
        return call

    def _read(self, name: str, arguments: Mapping[str, Any]) -> tuple[Tool, Arguments]:
        tool = self._find(name)
        args = tool.arguments.read(arguments, name)
        if given := getattr(args, tool.locations, None):
            bare = partial(without_source, root=self.workspace.root)
            places = bare(given) if isinstance(given, str) else list(map(bare, given))
            args = args.model_copy(update={tool.locations: places})
        return tool, args

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            nearest = get_close_matches(name[:64], self.tools, n=3, cutoff=0)
            raise DeaError("not_found", f"Unknown tool {name}", f"The nearest are {', '.join(nearest)}")
        return self.tools[name]
