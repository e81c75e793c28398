"""Asks the client for the project root."""

import asyncio
import logging
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.session import ServerSession
from pydantic import ValidationError

from dea.source.roots import is_network_path

log = logging.getLogger(__name__)

ROOTS_DEADLINE = 2


async def client_root(client: ServerSession) -> Path | None:
    """Returns the first of the client's roots that is a folder on this machine."""
    if not (client.can_send_request and client.client_capabilities and client.client_capabilities.roots):
        return None
    try:
        async with asyncio.timeout(ROOTS_DEADLINE):
            listed = await client.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, ValidationError, TimeoutError) as error:
        log.info("the client did not list its roots: %r", error)
        return None
    for root in listed.roots:
        url = urlsplit(str(root.uri))
        local = url.scheme == "file" and url.netloc in ("", "localhost") and not is_network_path(unquote(url.path))
        if local and os.path.isdir(path := url2pathname(url.path)):
            return Path(path).resolve()
    return None
