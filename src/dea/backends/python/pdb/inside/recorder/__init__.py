"""Records the user's code as it runs, in the format of `portable.recording`.

`importing` hands each module to `rewriting`, which has it tell `events` what it does. Those go to a `log` on disk.
"""

from __future__ import annotations

import ast
from contextlib import AbstractContextManager
from types import CodeType
from typing import Any, Callable, Protocol

starting: Any
"""That module, which is imported only for a run that is recorded."""


class Recording(Protocol):
    """What the rest of the agent uses of `starting.Recording`."""

    def code_for(
        self, plain: CodeType, source: bytes, change: Callable[[ast.Module], None] | None = None, variant: str = ""
    ) -> CodeType: ...

    def plain_twin(self, code: CodeType) -> CodeType: ...

    def muted(self) -> AbstractContextManager[None]: ...


def is_recording(code: CodeType) -> bool:
    return any(type(it).__name__ == "Recorder" for it in code.co_consts)
