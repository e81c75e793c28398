"""Reaches a Node process that dea did not start: by its id, or at the port of `--inspect`."""

import asyncio
import contextlib
import json
import os
import re

import psutil

from dea.api import DEADLINE, Command, Connection, DeaError, Host, Target
from dea_node.channels import Relay, WebSocket
from dea_node.debuggee import NodeDebuggee
from dea_node.inspector import AGENT

USUAL_PORT = 9229
SIGNAL_INTERVAL = 1.0
"""Seconds after which a process is asked again to open its port, which another may have held."""
_INSPECT = re.compile(r"--inspect(?:-brk|-wait|-port)?=(?:\S*:)?(\d+)")


def runs_node(pid: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return bool(re.match(r"node(js)?\b", os.path.basename(psutil.Process(pid).exe())))
    return False


async def connect(target: Target, host: Host) -> NodeDebuggee:
    assert target.connect
    debuggee = NodeDebuggee(await WebSocket.open(*target.connect), host, target)
    await debuggee.open()
    return debuggee


async def attach(target: Target, host: Host) -> NodeDebuggee:
    """Has the process open its inspector's port for a moment, and join through that as a launched one does."""
    assert target.attach
    if not runs_node(target.attach):  # the signal would end anything else
        raise DeaError("unsupported", f"Process {target.attach} is not Node, or not yours", "Check the pid")
    joined: asyncio.Queue[Connection] = asyncio.Queue()
    path = await host.launcher.listen(joined.put_nowait)
    try:
        async with asyncio.timeout(DEADLINE):
            address, was_open = await _inspector_of(psutil.Process(target.attach), host)
            socket = await WebSocket.open(*address)
            try:
                code = f"require({json.dumps(str(AGENT / 'join.cjs'))}).join({json.dumps(path)}, {{}});"
                params = {
                    "expression": code + ("" if was_open else "process._debugEnd()"),
                    "includeCommandLineAPI": True,
                }
                socket.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": params}))
                relay = Relay(await joined.get())
            finally:
                await socket.close()
    except TimeoutError:
        hint = f"It cannot while it is in a synchronous system call, or while another process has port {USUAL_PORT}"
        raise DeaError("timeout", f"Process {target.attach} did not open its inspector", hint) from None
    except psutil.Error:
        raise DeaError.exited() from None
    await relay.facts()
    debuggee = NodeDebuggee(relay, host, target)
    debuggee.pid = target.attach
    await debuggee.open()
    return debuggee


async def _inspector_of(process: psutil.Process, host: Host) -> tuple[tuple[str, int], bool]:
    """Returns the address at which that very process listens for a debugger, and whether it already did."""
    flags = " ".join([process.environ().get("NODE_OPTIONS", ""), *process.cmdline()])
    if "--disable-sigusr1" in flags and "--inspect" not in flags:
        raise DeaError("unsupported", f"Process {process.pid} runs with --disable-sigusr1", "Start it with --inspect")
    port, before = int([USUAL_PORT, *_INSPECT.findall(flags)][-1]), _listening(process)
    if port in before:
        return (before[port], port), True
    while True:
        await host.launcher.run(Command([process.exe(), "-e", f"process._debugProcess({process.pid})"], env={}))
        for _ in range(50):
            for opened, address in _listening(process).items():
                if opened == port or (not port and opened not in before):
                    return (address, opened), False
            await asyncio.sleep(SIGNAL_INTERVAL / 50)


def _listening(process: psutil.Process) -> dict[int, str]:
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}
    sockets = (it.laddr for it in process.net_connections("tcp") if it.status == psutil.CONN_LISTEN)
    return {it.port: local.get(it.ip, it.ip) for it in sockets if it}
