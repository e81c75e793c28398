"""Declares the operations and events of the `pdb` backend. `backends.messages` says how they are used."""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol, TypedDict, Union

from ....portable.values import Growth, Value
from ...messages import BindingInfo, ForkedEvent, Inspection, PlaceInfo, ReboundEvent, StopInfo
from ..messages import AwaitersInfo, WaitsInfo

StepKind = Literal["continue", "over", "into", "out", "instruction"]


class RecordSettings(TypedDict):
    folder: str
    cache: str
    """A folder for rewritten modules."""
    version: str
    """Changes whenever the recorder's code does."""
    include: list[str]
    """Installed packages that count as the user's."""
    limit: int
    """The bytes that are kept of each process."""


class Settings(TypedDict):
    """What the agent finds in the environment variable `DEA_AGENT`, or is told as it joins."""

    program: str | None
    module: str | None
    stop_on_entry: bool
    libraries: bool
    follow: bool
    """Whether its children are debugged too."""
    as_typed: bool
    """Whether a test runner keeps its own options, such as its workers."""
    record: RecordSettings | None


class BreakpointSettings(TypedDict):
    """The fields of a `dea.api.Breakpoint` that every kind of location has."""

    id: int
    condition: str | None
    rule: tuple[str, int]
    capture: tuple[str, ...]
    frame: tuple[int, int] | None
    """The thread and the index of the frame that is shown."""


class InterpreterInfo(NamedTuple):
    minor: int
    agent: int
    """The address of the state of the agent's thread."""


class SampleInfo(NamedTuple):
    """A `dea.api.Sample`."""

    place: PlaceInfo | None
    inside: str | None
    share: float
    waiting: bool


class ReloadInfo(NamedTuple):
    """A `dea.api.Reloaded`."""

    files: list[str]
    functions: list[PlaceInfo]
    under_way: list[PlaceInfo]
    bindings: dict[int, BindingInfo]
    notes: list[str]


class Operations(Inspection, Protocol):
    """What the server can ask of the agent. A method with no docstring is that of `dea.api.Debuggee`."""

    def check_program(self) -> InterpreterInfo | None:
        """Refuses a program that cannot run. It is the first call. None is for a Python that only it can read."""

    def break_at_line(self, *, settings: BreakpointSettings, file: str, line: int) -> BindingInfo: ...

    def break_at_function(self, *, settings: BreakpointSettings, name: str) -> BindingInfo: ...

    def break_at_throw(self, *, settings: BreakpointSettings, type: str | None) -> BindingInfo: ...

    def break_at_escape(self, *, settings: BreakpointSettings) -> BindingInfo: ...

    def break_at_change(self, *, settings: BreakpointSettings, expression: str) -> BindingInfo: ...

    def break_at_output(self, *, settings: BreakpointSettings, pattern: str) -> BindingInfo: ...

    def break_within_call(self, *, settings: BreakpointSettings) -> BindingInfo: ...

    def remove_breakpoint(self, *, id: int) -> None: ...

    def function_names(self) -> list[str]:
        """Lists the functions in the user's loaded files."""

    def hit_counts(self) -> dict[int, int]: ...

    def check_reload(self, *, file: str | None) -> None: ...

    def reload(self, *, file: str | None, lines: list[tuple[int, int]]) -> ReloadInfo: ...

    def waits(self) -> WaitsInfo: ...

    def awaiters(self, *, thread: int) -> AwaitersInfo: ...
    def only_reads(self, *, thread: int, index: int, expression: str) -> bool: ...

    def heap(self) -> list[Growth]: ...

    def resume(self) -> None: ...

    def step(self, *, kind: StepKind, thread: int, index: int) -> None: ...

    def enter(self, *, expression: str, thread: int, index: int) -> None:
        """Makes a move with an expression."""

    def proceed(self) -> None:
        """Goes on with the step that a pause interrupted."""

    def pause(self) -> None: ...

    def interrupt(self) -> None:
        """Ends the evaluation that is under way, as its timeout would."""


class StoppedEvent(NamedTuple):
    stop: StopInfo
    hits: dict[int, int]
    """By breakpoint. They come with each stop, since a program that has crashed cannot be asked."""


class CapturedEvent(NamedTuple):
    """A `dea.api.Captured`, with its values by expression."""

    id: int
    thread: int
    values: dict[str, Value]
    call: int | None = None
    depth: int | None = None
    caller: PlaceInfo | None = None


class ReturnedEvent(NamedTuple):
    """A `dea.api.Returned`."""

    call: int
    value: Value | None
    exception: str | None


class NoticeEvent(NamedTuple):
    """A `dea.api.Notice`."""

    message: str


class ExitingEvent(NamedTuple):
    """Python has begun to shut down, so the channel will close a while before the process ends."""

    hits: dict[int, int]


Event = Union[StoppedEvent, CapturedEvent, ReturnedEvent, ReboundEvent, ForkedEvent, NoticeEvent, ExitingEvent]
