"""Finds `go` and `dlv`, and starts `dlv dap`."""

import asyncio
import os
import sys

from dea.api import DEADLINE, Command, Connection, DeaError, Host, Process, Target, find_debugger
from dea.dap import Adapter, Client
from dea_delve.debuggee import DelveAdapter
from dea_delve.loopback import Loopback, Streams
from dea_delve.traps import AttachedClient

FIXES = {
    "dlv": "Run go install github.com/go-delve/delve/cmd/dlv@latest, or set DEA_DLV to its path",
    "go": "Install Go from go.dev, or set DEA_GO to its path",
}
HAS_UNIX_SOCKETS = sys.platform != "win32"
SETTINGS = {"stackTraceDepth": 5001, "hideSystemGoroutines": True}
"""Delve would cut each stack at 50 frames, and only its depth tells one call from another."""


def find_tool(tool: str) -> str:
    workspaces = os.environ.get("GOPATH") or os.path.expanduser("~/go")
    installed = os.pathsep.join(os.path.join(it, "bin") for it in workspaces.split(os.pathsep))
    chosen = os.environ.get(f"DEA_{tool.upper()}") or tool
    if found := find_debugger(chosen) or find_debugger(chosen, installed):
        return found
    raise DeaError("unavailable", f"{chosen} was not found", FIXES[tool])


async def start_delve(target: Target, host: Host) -> Adapter:
    """Starts `dlv dap`, which cannot speak on stdio. It calls back, on a line that takes no other user's call."""
    try:
        async with asyncio.timeout(DEADLINE):
            process, streams = await (_on_socket if HAS_UNIX_SOCKETS else _on_port)(target, host)
    except TimeoutError:
        raise DeaError("launch_failed", "dlv dap did not connect", "It must be Delve 1.24 or later") from None
    is_guarded = target.attach and sys.platform == "linux"
    client = AttachedClient(target.attach or 0, *streams) if is_guarded else Client("delve", *streams)
    return DelveAdapter(client, host, process)


async def _on_socket(target: Target, host: Host) -> tuple[Process, Streams]:
    calls = asyncio.Queue[Connection]()
    process = await _spawn(target, host, f"unix:{await host.launcher.listen(calls.put_nowait)}")
    call = await calls.get()
    return process, (call.reader, call.writer)


async def _on_port(target: Target, host: Host) -> tuple[Process, Streams]:
    async with Loopback().open() as port:
        process = await _spawn(target, host, port.address)
        return process, await port.call_from(process.pid)


async def _spawn(target: Target, host: Host, address: str) -> Process:
    argv = [find_tool("dlv"), "dap", "--check-go-version=false", f"--client-addr={address}"]
    if target.launches and not target.command:  # the program inherits its console and environment
        return await host.launcher.start_program(Command(argv, target.cwd, target.env))
    return await host.launcher.start_debugger(Command(argv), grace=2 if target.attach else 0)
