"""Records the user's code as it runs, in the format of `portable.recording`.

- `starting`, `importing` and `assertions` step in wherever Python or pytest loads the user's code.
- `compiling` has a module rewritten, or finds that in its cache.
- `rewriting`, `expressions` and `assignments` put calls of the recorder into the tree, and describe it in a `table`.
- `events` answers those calls, with `values` for the rarer ones. The `writer` puts the events into the `log`.
- `tracebacks`, `recursion_limit` and `audit_hooks` keep all that from the program.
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

    def check(self, code: CodeType) -> None:
        """Warns if a module of the user's is about to run without recording."""

    def muted(self) -> AbstractContextManager[None]:
        """Leaves out what this thread and dea's own do meanwhile: it is the debugger that runs the user's code."""


def is_recording(code: CodeType) -> bool:
    return "Recorder" in [type(it).__name__ for it in code.co_consts]
