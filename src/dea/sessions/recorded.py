"""Keeps the folder of a session's recording, and reads that for one question at a time."""

import asyncio
import contextlib
import gc
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from dea.api import DeaError
from dea.process.listener import private_folder
from dea.wire.reply import Reply, entries

if TYPE_CHECKING:
    from dea.recording.run import Recording

Result = TypeVar("Result")

NOTHING = "Nothing has been recorded"
WHAT_IS_RECORDED = "Only the project's Python files are. The option include=PACKAGE adds an installed package"


class Recorded:
    def __init__(self, name_file: Callable[[str], str]) -> None:
        self._cleanup = contextlib.ExitStack()
        self.folder = private_folder(self._cleanup)
        self._name_file = name_file
        self._lock = asyncio.Lock()
        self.update: Callable[[], Awaitable[None]] | None = None
        """Fetches what has been recorded elsewhere."""

    @property
    def is_empty(self) -> bool:
        """Whether that is known without fetching anything."""
        return not self.update and not any(self.folder.iterdir())

    @cached_property
    def _recording(self) -> "Recording":
        from dea.recording.run import Recording  # numpy is slow to import

        return Recording(self.folder, self._name_file)

    async def read(self) -> "Recording":
        async with self._lock:
            return await self._in_thread(self._refreshed)

    async def ask(self, question: Callable[["Recording"], Reply]) -> Reply:
        """Answers in a thread, since a first question on a long run takes seconds."""

        def answer() -> Reply:
            gc.disable()  # it would go through the code's many nodes again and again, as they are made
            try:
                recording = self._refreshed()
                return question(recording).add(warn=entries(recording.warnings()))
            finally:
                gc.enable()

        async def alone() -> Reply:
            async with self._lock:
                return await self._in_thread(answer)

        return await asyncio.shield(alone())  # the thread would outlast a cancelled call, and so must its lock

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        if self.update:
            await self.update()
        return await asyncio.to_thread(work)

    def _refreshed(self) -> "Recording":
        self._recording.refresh()
        if not self._recording.runs:
            raise DeaError("not_found", NOTHING, WHAT_IS_RECORDED)
        return self._recording

    def close(self) -> None:
        if (recording := vars(self).pop("_recording", None)) and not self._lock.locked():
            recording.close()
        self._cleanup.close()
