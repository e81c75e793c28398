"""Declares the messages between the server and dea's code inside a debugger or a program.

Both sides import this module, so it keeps to Python 3.9's standard library. A backend has a `messages.py` of its
own that builds on it, and mypy checks both sides against that:

1. It declares its operations as methods of a `Protocol`, with keyword-only parameters. An argument is of one of
   JSON's own types, or a `TypedDict`. A result may also hold named tuples, which the server rebuilds from the
   annotation.
2. The code inside subclasses that protocol, and passes each `Call` to `answer`. It raises `RefusalError` for a call
   that it cannot meet.
3. The server's half subclasses `client.Caller` or `debuggee.EmbeddedDebuggee`, and implements `exchange`, which
   carries one `Call` there and its `Reply` back, and `interrupt_code`. It then writes
   `await self.ask(Operations.frames, thread=1, start=0, count=20)`, or `run_code` if the program's code is to run.
4. An event is a named tuple. Over JSON lines, `inside.channel.Channel` sends it and `client.JsonLines` yields it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from ..portable.summaries import Summary
from ..portable.values import Change, Observation, Value, Variable

if TYPE_CHECKING:
    from ..api import ErrorCode

Scope = Literal["locals", "args", "globals"]
StopReason = Literal["entry", "breakpoint", "step", "pause", "exception", "signal", "watch", "condition_error"]


class Call(NamedTuple):
    """A request for one operation."""

    operation: str
    arguments: dict[str, Any]
    timeout: float | None = None
    """Given if the operation runs the program's code: the seconds after which that is interrupted."""
    number: int = 0
    """Matches the reply to the call, where the transport does not."""


class Reply(NamedTuple):
    """The result of a call, or the arguments of the `RefusalError` that it raised."""

    number: int
    result: Any = None
    error: Any = None


class RefusalError(Exception):
    """A call cannot be met. The server raises it again as a `DeaError`."""

    def __init__(self, code: ErrorCode, message: str, hint: str) -> None:
        super().__init__(code, message, hint)


class PlaceInfo(NamedTuple):
    """A `dea.api.Place`."""

    file: str | None = None
    line: int | None = None
    function: str | None = None
    address: int | None = None
    binary: str | None = None
    text: str | None = None


class ThreadInfo(NamedTuple):
    """A `dea.api.Thread`."""

    id: int
    name: str


class FrameInfo(NamedTuple):
    """A `dea.api.Frame`, without the thread and the index that it was asked for by."""

    place: PlaceInfo
    user: bool
    activation: int | str


class BindingInfo(NamedTuple):
    """A `dea.api.Binding`."""

    bound: bool
    place: PlaceInfo | None = None
    why: str | None = None


class StopInfo(NamedTuple):
    """A `dea.api.Stopped`."""

    reason: StopReason
    thread: int = 0
    thread_count: int = 1
    breakpoints: tuple[int, ...] = ()
    returned: Value | None = None
    exception: str | None = None
    signal: str | None = None
    message: str | None = None
    changes: tuple[Change, ...] = ()
    by: PlaceInfo | None = None
    test: str | None = None
    back_to: StopReason | None = None


class ReboundEvent(NamedTuple):
    """A breakpoint was bound, moved or unbound after it was added."""

    id: int
    binding: BindingInfo


class ForkedEvent(NamedTuple):
    """The program has started a child that nothing debugs."""


class HandleOperations(Protocol):
    """Reads the value behind a `Variable.handle`. Each method is that of `dea.api.Debuggee`."""

    def children(self, *, handle: int, start: int, count: int) -> list[Variable]: ...

    def summarise(self, *, handle: int) -> Summary: ...


class Inspection(HandleOperations, Protocol):
    """Reads a stopped program. Each method is that of `dea.api.Debuggee`, with a frame's thread and index."""

    def threads(self) -> list[ThreadInfo]: ...

    def frames(self, *, thread: int, start: int, count: int) -> list[FrameInfo]: ...

    def variables(self, *, thread: int, index: int, scope: Scope) -> list[Variable]: ...

    def observe(self, *, thread: int, index: int, base: int | None, keep: list[int]) -> Observation: ...

    def evaluate(self, *, thread: int, index: int, expression: str, whole: bool) -> Variable: ...

    def assign(self, *, thread: int, index: int, path: str, expression: str) -> Variable: ...


def answer(call: Call, parts: Iterable[object]) -> Reply:
    """Performs a call on the first of the parts that has its operation."""
    try:
        perform = next(getattr(part, call.operation) for part in parts if hasattr(part, call.operation))
        return Reply(call.number, perform(**call.arguments))
    except RefusalError as refusal:
        return Reply(call.number, error=refusal.args)
    except Exception as error:  # noqa: BLE001 - a fault of dea's must not end the program or its debugger
        return Reply(call.number, error=("internal", f"{call.operation}: {error!r}", "This is a fault in dea"))
