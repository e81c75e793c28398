"""Answers one command from a shell, in the background server or in the foreground."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from dea.api import DeaError
from dea.settings import inherited_environment
from dea.shell import terminal, wording, words
from dea.shell.words import ShellCall
from dea.tools import short_forms
from dea.tools.dispatcher import Dispatcher
from dea.tools.table import TOOLS
from dea.tools.tool import Workspace
from dea.wire.budget import Answer
from dea.wire.reply import Reply

UNREAD_INPUT = "stdin was not passed on: --stdin - does that"


@dataclass(frozen=True)
class Request:
    """A command, and what the client knows of where it was typed."""

    words: list[str]
    folder: str
    root: str
    env: dict[str, str]
    on_terminal: bool
    installation: str
    died: bool = False
    """Whether the client found the socket of a server that had not ended by itself."""

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Self:
        """Passes over what a later version's client may add."""
        return cls(**{it.name: data[it.name] for it in fields(cls) if it.name in data})


def open_workspace(root: str) -> Workspace:
    workspace = Workspace(Path(root), TOOLS)
    workspace.sessions.selects_newest = True
    return workspace


@dataclass
class Command:
    request: Request
    workspace: Workspace
    show: Callable[[str], None]
    read_input: Callable[[bool], Awaitable[str | bool]]
    notices: list[str] = field(default_factory=list)
    """What its reply is to warn of."""
    call: ShellCall | DeaError = field(init=False)

    def __post_init__(self) -> None:
        try:
            self.call = words.read(self.request.words, Path(self.request.folder), self.workspace.root)
            self.notices += self.call.warnings
        except DeaError as error:
            self.call = error

    def has(self, switch: str) -> bool:
        return isinstance(self.call, ShellCall) and switch in self.call.switches

    @property
    def starts_session(self) -> bool:
        call = self.call
        return isinstance(call, ShellCall) and short_forms.starts_session(call.tool) and not self.has(words.HELP)

    @property
    def stops_all(self) -> bool:
        return self.has(words.ALL) and not self.has(words.HELP)

    async def answer(self) -> int:
        """Returns the exit status."""
        if isinstance(self.call, DeaError):
            return self.say(Reply.failure(self.call))
        if self.has(words.HELP):
            self.show(wording.usage(self.call.tool))
            return 0
        inherited_environment.set(self.request.env)
        if self.stops_all:
            await self.workspace.close()
            return self.say(Reply.of(state="ended"))
        if self.starts_session:
            await self._pass_input(self.call.arguments)
        answer = await Dispatcher(self.workspace, self._adapt).call(self.call.tool.name, self.call.arguments)
        status = self._print(answer)
        for _ in range(wording.MAX_PAGES - 1 if self.has(words.PAGES) else 0):
            if not (cursor := json.loads(answer.text).get("cursor")):
                break
            try:
                answer = await self.workspace.budget.page(cursor)
            except DeaError as error:
                return self.say(Reply.failure(error))
            self._print(answer)
        return status

    def say(self, reply: Reply) -> int:
        return self._print(self.workspace.budget.answer(self._adapt(reply)))

    async def _pass_input(self, arguments: dict[str, Any]) -> None:
        given = arguments.get("stdin")
        if given not in (None, "-") or arguments.keys() & {"attach", "connect", "core"}:
            return
        text = await self.read_input(given == "-")
        if isinstance(text, str):
            arguments["stdin"] = text
        elif text:
            self.notices.append(UNREAD_INPUT)

    def _adapt(self, reply: Reply) -> Reply:
        notices, self.notices = self.notices, []
        return wording.for_shell(reply, notices)

    def _print(self, answer: Answer) -> int:
        env = self.request.env
        colour = not env.get("NO_COLOR") and env.get("TERM") != "dumb"
        self.show(terminal.lay_out(answer.text, colour=colour) if self.request.on_terminal else answer.text)
        return int(answer.error)
