"""Runs the MCP server on stdin and stdout."""

import asyncio
import base64
import contextlib
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server

from dea import __version__
from dea.api import DeaError
from dea.server import pipes
from dea.server.prompts import Prompts
from dea.server.resources import Resources
from dea.server.roots import ProjectRoot
from dea.source.folders import nearest_root
from dea.tools.dispatcher import Dispatcher
from dea.tools.sets import ToolSet
from dea.tools.table import INSTRUCTIONS, TOOLS
from dea.tools.tool import Tool, Workspace
from dea.wire.budget import ReplyBudget

PROGRESS_INTERVAL = 1


async def serve(root: Path | None, sets: Collection[str], budget: int) -> None:
    """Serves until the client closes stdin. With no `root`, the client's or the nearest is used."""
    workspace = Workspace(root or nearest_root(Path.cwd()), TOOLS, ReplyBudget(budget), sets)
    project = ProjectRoot(workspace, is_set=root is not None)
    dispatcher = Dispatcher(workspace, project.name_in)
    handlers = _ToolHandlers(dispatcher, project)
    resources, prompts = Resources(workspace), Prompts(dispatcher.tools)
    server = Server(
        "dea",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=resources.list,
        on_list_resource_templates=resources.list_templates,
        on_read_resource=resources.read,
        on_subscribe_resource=resources.subscribe,
        on_unsubscribe_resource=resources.unsubscribe,
        on_subscriptions_listen=resources.listen,
        on_list_prompts=prompts.list,
        on_get_prompt=prompts.get,
    )
    server.add_notification_handler("notifications/roots/list_changed", types.NotificationParams, project.list_changed)
    try:
        async with stdio_server(*pipes.claim()) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        resources.close()
        await workspace.close()


def describe(tool: Tool) -> types.Tool:
    described = types.Tool(name=tool.name, description=tool.description, input_schema=tool.arguments.flat_schema())
    if tool.read_only:
        described.annotations = types.ToolAnnotations(read_only_hint=True)
    return described


class _ToolHandlers:
    """Answers the client's requests to list and to call tools."""

    def __init__(self, dispatcher: Dispatcher, project: ProjectRoot) -> None:
        self._dispatcher = dispatcher
        self._project = project

    async def list_tools(self, context: ServerRequestContext, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[describe(tool) for tool in self._dispatcher.tools.values()])

    async def call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if question := await self._settle_root(context.session, params):
            return question
        with _reporting_progress(context.session):
            answer = await self._dispatcher.call(params.name, params.arguments or {})
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=answer.text)]
        if answer.image:
            data = base64.b64encode(answer.image).decode()
            content.append(types.ImageContent(type="image", data=data, mime_type="image/png"))
        return types.CallToolResult(content=content, is_error=answer.error)

    async def _settle_root(
        self, client: ServerSession, call: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        tool = self._dispatcher.tools.get(call.name)
        starts = tool is not None and tool.traits.effect == "start"
        if question := await self._project.ask(client, call, starts=starts):
            return question
        if tool and self._project.follows_calls and (starts or tool.set is ToolSet.SEARCH):
            with contextlib.suppress(DeaError):  # the call itself says what is wrong
                self._project.follow(self._dispatcher.check(call.name, call.arguments or {}))
        return None


@contextlib.contextmanager
def _reporting_progress(client: ServerSession) -> Iterator[None]:
    """Keeps a client that is waiting for a stop from giving up on the call. A quick call is spared the task."""
    pending: asyncio.TimerHandle | asyncio.Task[None]

    async def report() -> None:
        for seconds in itertools.count(PROGRESS_INTERVAL, PROGRESS_INTERVAL):
            await client.report_progress(seconds, message=f"Waiting for the program ({seconds} s)")
            await asyncio.sleep(PROGRESS_INTERVAL)

    def begin() -> None:
        nonlocal pending
        pending = asyncio.create_task(report())

    pending = asyncio.get_running_loop().call_later(PROGRESS_INTERVAL, begin)
    try:
        yield
    finally:
        pending.cancel()
