"""How Delve reaches dea on Windows. Here it is made to take the same way."""

import asyncio
import os
import shutil
import socket

import psutil

from dea.api import Host, Target
from dea.process.console import Console
from dea.process.launcher import SessionLauncher
from dea.testing import need
from dea_delve import tools


def test_only_delve_is_let_in_and_the_port_then_closes(tmp_path, monkeypatch):
    need(shutil.which(os.environ.get("DEA_DLV", "dlv")), "Delve")
    monkeypatch.setattr(tools, "HAS_UNIX_SOCKETS", False)
    addresses, early = [], socket.socket()

    class Launcher(SessionLauncher):
        async def start_debugger(self, command, **settings):
            addresses.append(command.argv[-1].removeprefix("--client-addr=").split(":"))
            early.connect((addresses[0][0], int(addresses[0][1])))
            return await super().start_debugger(command, **settings)

    async def greet():
        launcher = Launcher(console := Console(lambda *_: None, terminal=False))
        adapter = await tools.start_delve(
            Target(root=tmp_path, cwd=tmp_path, command="go run ."), Host(launcher, print)
        )
        try:
            adapter.run(adapter.client.listen(lambda *_: None))
            hello = {"adapterID": "go", "pathFormat": "path", "linesStartAt1": True, "columnsStartAt1": True}
            assert (await adapter.client.request("initialize", hello))["supportsConditionalBreakpoints"]
            assert [it for it in psutil.Process().net_connections("tcp4") if it.status == psutil.CONN_LISTEN] == []
        finally:
            adapter.close()
            await launcher.close()
            console.close()

    with early:
        asyncio.run(greet())
        assert (addresses[0][0], early.recv(1)) == ("127.0.0.1", b"")
