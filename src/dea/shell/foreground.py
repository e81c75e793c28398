"""Answers a command in its own process, where no server can be had. Its session ends with it."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from dea.api import DeaError
from dea.settings import settings
from dea.shell.calls import Command, Request, open_workspace
from dea.tools.log import log_if_asked
from dea.wire.layout import encode


def answer(
    data: Mapping[str, Any], cause: str, show: Callable[[str], None], read_input: Callable[[bool], str | bool]
) -> int:
    """`cause` is why there is no server. Returns the exit status."""
    try:
        settings()
        log_if_asked()
    except DeaError as error:  # which is also what keeps a server from starting
        show(encode({"error": error.code, "message": error.message[:200], "hint": error.hint}))
        return 1

    async def read(wait: bool) -> str | bool:
        return read_input(wait)

    async def run(request: Request) -> int:
        command = Command(request, open_workspace(request.root), show, read)
        if not command.stops_all:
            command.notices.append(f"The session could not be kept ({cause}): ask all in one `dea run --pages`")
        try:
            return await command.answer()
        finally:
            await command.workspace.close()

    return asyncio.run(run(Request.read(data)))
