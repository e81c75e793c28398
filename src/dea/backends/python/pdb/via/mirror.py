"""Keeps a copy here of the recording that is made on the other side."""

import asyncio
import base64
import json
import os
import re
import zlib
from pathlib import Path

from dea.backends.python.pdb.inside.relay.messages import FilePart, RelayOperations
from dea.backends.python.pdb.via.link import Link
from dea.backends.python.pdb.via.paths import Paths

DEADLINE = 60
_NAME = re.compile(r"[0-9a-f]+\.unit|[0-9]+-[0-9]+/(index|stopped|[0-9]+\.(events|texts))")
"""The other side chooses the names, so none may lead out of the folder."""


class Mirror:
    def __init__(self, link: Link, paths: Paths, folder: Path) -> None:
        self._link, self._paths, self._folder = link, paths, folder
        self._lock = asyncio.Lock()

    async def update(self) -> None:
        await asyncio.shield(self._update())  # a part that has been sent is not sent again

    async def _update(self) -> None:
        async with self._lock:
            while parts := await self._link.ask_within(DEADLINE, RelayOperations.recorded):
                for part in parts:
                    if _NAME.fullmatch(part.name):
                        self._store(part)

    def _store(self, part: FilePart) -> None:
        path = self._folder / part.name
        if part.size is None:
            path.unlink(missing_ok=True)
            return
        data = zlib.decompress(base64.b64decode(part.packed))
        if path.suffix == ".unit":
            source, _, rest = data.partition(b"\n")  # the first line of a `recording.Unit` is its path
            path.write_bytes(json.dumps(self._paths.local(json.loads(source))).encode() + b"\n" + rest)
            return
        path.parent.mkdir(exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.truncate(part.size)
            file.seek(part.offset)
            file.write(data)
