"""A blocking client on a real `dea serve`. It holds every reply to the rules that all replies keep."""

import base64
import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, types

from dea.cli.client import connect, text_of
from dea.wire import tokens

_PAGING = ("cursor", "omitted")


class Reply(dict[str, Any]):
    tokens = 0
    image: bytes | None = None
    """The PNG of a screenshot."""


@dataclass
class Dea:
    """`dea.run_step(kind="into")` calls that tool, and fails the test if the reply is an error."""

    portal: BlockingPortal
    client: Client
    project: Path
    budget: int

    def __getattr__(self, tool: str) -> Callable[..., Reply]:
        return partial(self.succeeds, tool)

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        return self.begin(tool, **arguments).result()

    def begin(self, tool: str, /, *, on_progress: Any = None, **arguments: Any) -> Future[Reply]:
        """Cancelling the future cancels the call."""
        return self.portal.start_task_soon(self._call, tool, arguments, on_progress)

    def succeeds(self, tool: str, /, **arguments: Any) -> Reply:
        reply = self.call(tool, **arguments)
        assert "error" not in reply, reply
        return reply

    def refuses(self, code: str, tool: str, /, **arguments: Any) -> Reply:
        reply = self.call(tool, **arguments)
        assert reply.get("error") == code, reply
        return reply

    def value(self, expr: str, **arguments: Any) -> str:
        return str(self.whole(self.state_eval(expr=expr, **arguments))["value"])

    def output(self, **arguments: Any) -> str:
        return str(self.whole(self.state_output(**arguments))["text"])

    def whole(self, reply: Mapping[str, Any]) -> dict[str, Any]:
        """The reply with all its pages joined."""
        joined, page = {name: part for name, part in reply.items() if name not in _PAGING}, reply
        while "cursor" in page:
            page = self.state_page(cursor=page["cursor"])
            for name in page.keys() - _PAGING:
                joined[name] = join(joined[name], page[name]) if name in joined else page[name]
        return joined

    def end_sessions(self) -> None:
        while sessions := self.session_list()["sessions"]:
            self.session_terminate(sid=sessions[0]["sid"])

    async def _call(self, tool: str, arguments: dict[str, Any], on_progress: Any) -> Reply:
        result = await self.client.call_tool(tool, arguments, progress_callback=on_progress)
        text = text_of(result)
        reply = Reply(json.loads(text))
        reply.tokens = tokens.count(text)
        assert reply.tokens <= self.budget, text
        blocks = list(result.content)
        if tool == "ui_screenshot" and isinstance(picture := blocks[-1], types.ImageContent):
            assert picture.mime_type == "image/png"
            reply.image = base64.b64decode(picture.data)
            blocks.pop()
        assert len(blocks) == len(text.splitlines()) == 1
        assert result.structured_content is None
        assert result.is_error == ("error" in reply)
        assert None not in reply.values()
        assert ("cursor" in reply) == ("omitted" in reply)
        if result.is_error:
            assert reply["message"]
            assert reply["hint"]
        return reply


def join(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict):
        assert not earlier.keys() & later.keys(), "an entry came twice"
        return earlier | later
    return earlier + later


@contextlib.contextmanager
def serve(
    project: Path,
    *flags: str,
    budget: int = tokens.DEFAULT_BUDGET,
    env: Mapping[str, str] | None = None,
    **settings: Any,
) -> Iterator[Dea]:
    """Starts `dea serve` on a project. `settings` go to the MCP client."""
    flags = flags if budget == tokens.DEFAULT_BUDGET else (*flags, "--budget", str(budget))
    # `closing` keeps a test's failure or skip from the client, which would wrap it in an exception group.
    with start_blocking_portal() as portal, contextlib.closing(contextlib.ExitStack()) as stack:
        client = stack.enter_context(portal.wrap_async_context_manager(connect(project, *flags, env=env, **settings)))
        yield Dea(portal, client, project, budget)
