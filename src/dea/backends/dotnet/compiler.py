"""Talks to dea's C# compiler (`cs/Compiler`), which keeps the SDK's Roslyn warm for expressions and reloads."""

import asyncio
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from dea.api import Command, DeaError, Launcher, Process, Requests
from dea.backends.dotnet.csharp import DEADLINE, SOURCES, compiled, find_sdk
from dea.backends.dotnet.runtimes import INSTALL

NAME = "dea's C# compiler"


class Compiler:
    """Starts the compiler at the first request, and again if it has ended."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._line: tuple[Process, Requests[dict[str, Any]], asyncio.Task[None]] | None = None
        self._starting = asyncio.Lock()

    @cached_property
    def folder(self) -> Path:
        """Where the files go that are made for one program."""
        return self._launcher.private_folder()

    async def ask(self, command: str, **arguments: object) -> Any:
        async with self._starting:
            if not self._line or self._line[2].done():
                process, fresh = await self._start(), Requests[dict[str, Any]](NAME)
                self._line = process, fresh, asyncio.create_task(_listen(process, fresh))
        process, requests, _ = self._line

        def send(id: int) -> None:
            process.writer.write(json.dumps({"id": id, "command": command, **arguments}).encode() + b"\n")

        reply = await requests.ask(send, DEADLINE)
        if "error" in reply:
            raise DeaError(**reply["error"])
        return reply["result"]

    def close(self) -> None:
        if self._line:
            self._line[0].writer.close()

    async def _start(self) -> Process:
        sdk = find_sdk()
        roslyn = [sdk.roslyn / f"Microsoft.CodeAnalysis{part}.dll" for part in ("", ".CSharp")]
        if not (watch := next(sdk.folder.glob("DotnetTools/dotnet-watch/*/tools/*/any"), None)):
            raise DeaError("unavailable", f"SDK {sdk.folder.name} lacks dotnet-watch, whose Roslyn dea uses", INSTALL)
        roslyn.append(watch / "Microsoft.CodeAnalysis.Workspaces.dll")
        program = await compiled(SOURCES / "Compiler", self._launcher, program=True, references=roslyn)
        argv = [str(sdk.dotnet), str(program), str(sdk.roslyn), str(watch), str(sdk.folder)]
        # Roslyn is precompiled. Left to optimize it again, the runtime spends more on that than on the requests.
        env = {**os.environ, "DOTNET_TC_CallCountThreshold": "ffff", "DOTNET_EnableDiagnostics": "0"}
        return await self._launcher.start_debugger(Command(argv, env=env))


async def _listen(process: Process, requests: Requests[dict[str, Any]]) -> None:
    try:
        while line := await process.reader.readline():
            reply = json.loads(line)
            requests.answer(reply["id"], reply)
    finally:
        process.writer.close()
        requests.close(DeaError("unavailable", f"{NAME} has ended: {process.complaints()[:200]}", "Try again"))
