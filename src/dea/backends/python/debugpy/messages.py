"""Declares the operations of the `debugpy` backend. `backends.messages` says how they are used.

A `frame` is the DAP id of one; or a negative number, which `task_frames` has given.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol

from ....portable.values import Delta, Observation, Value, Variable
from ...messages import BindingInfo, FrameInfo, HandleOperations, Scope
from ..messages import AwaitersInfo, WaitsInfo

CALL_PREFIX = "dea call: "
"""Starts the expression of an `evaluate` request that carries a `Call`."""
FORKED = "dea: forked"
"""The text of the `output` event which says that the program has started a child."""
LOADED = "dea: loaded "
"""Starts the one which says that it is loading a file of the user's. The path follows."""
CONDITION_FAILED = "dea: condition failed"
"""The text of the one that comes before a stop at a condition that has raised."""
TRACING_ENDED = "dea: tracing ended"
"""The text of the one which says that an exception has ended the tracing of a thread."""


class HitInfo(NamedTuple):
    """The breakpoints whose statements a frame is about to start."""

    lines: list[int]
    call: bool
    """Whether this stands for a call of a function that has a breakpoint."""


class ExceptionInfo(NamedTuple):
    """The exception that a thread has stopped at."""

    stage: Literal["raised", "escaping", "uncaught"]
    text: str
    causes: str | None
    stops: bool
    """Whether it is worth a stop at this stage, unlike one that ends the program or has had its stop already."""
    caught_by: list[str | None]
    """Those of the given types that it is of."""


class ReturnInfo(NamedTuple):
    """How the call that a step has left ended."""

    value: Value | None
    raised: bool


class Operations(HandleOperations, Protocol):
    """What the server can ask of dea's code in the program. A method with no docstring is `dea.api.Debuggee`'s."""

    def prepare_launch(self, *, file: str | None, module: str | None, stop_on_entry: bool) -> None:
        """Refuses a program that cannot run, and prepares one that can. It is for a program that dea starts."""

    def let_children_run(self) -> None:
        """Makes the program's children run undebugged, and each one known by `FORKED`."""

    def check_expression(self, *, text: str) -> None:
        """Refuses an expression that assigns or that this Python cannot compile."""

    def find_line(self, *, file: str, line: int) -> BindingInfo:
        """Says where a breakpoint on a line would stop, and whether the program has loaded that code."""

    def find_function(self, *, name: str) -> BindingInfo:
        """Says whether a loaded file has the function. If a library has it, libraries are traced from now on."""

    def hits_at(self, *, frame: int) -> HitInfo: ...

    def find_exception(self, *, type: str | None) -> bool:
        """Says whether the program has that class of exception, or its main file declares it."""

    def trace_libraries(self) -> None: ...

    def is_in(self, *, frame: int, name: str) -> bool:
        """Says whether a frame runs the function of that name."""

    def exception(self, *, frame: int, types: list[str | None]) -> ExceptionInfo | None: ...

    def begin_step(self, *, frame: int) -> bool:
        """Forgets the values that earlier steps saw returned. Gives False if the thread takes no request to step."""

    def is_later_call(self, *, frame: int) -> bool:
        """Says whether the call that the step began in has returned, and this is another of the same function."""

    def returned(self, *, frame: int, function: str) -> ReturnInfo: ...

    def threads_before_lines(self) -> list[int]:
        """Lists the threads that are suspended at the start of a line, and that neither this nor an event has named."""

    def awaiting_threads(self) -> list[int]:
        """Lists the threads that only wait for others to finish."""

    def waits(self) -> WaitsInfo: ...

    def task_frames(self, *, task: int) -> list[FrameInfo]:
        """Lists a task's frames, if there is such a task. The `activation` of each is its number for other calls."""

    def awaiters(self, *, thread: int, frames: list[int]) -> AwaitersInfo:
        """`frames` are those that the server has of the thread or the task."""

    def observe(self, *, frame: int, base: int | None, keep: list[int]) -> Observation: ...

    def variables(self, *, frame: int, scope: Scope) -> list[Variable]: ...

    def track(self, *, frame: int, id: int, expression: str) -> Delta: ...

    def release_handles(self) -> None:
        """Lets go of the values behind handles, which would otherwise outlive their last use."""

    def evaluate(self, *, frame: int, expression: str, whole: bool) -> Variable: ...

    def only_reads(self, *, frame: int, expression: str) -> bool: ...

    def assign(self, *, frame: int, path: str, expression: str) -> Variable: ...

    def interrupt(self) -> None:
        """Ends the evaluation that is under way, as its timeout would."""
