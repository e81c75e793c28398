"""The least that a server on the `mcp` SDK can be."""

import asyncio

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def serve():
    server = Server("empty")
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


asyncio.run(serve())
