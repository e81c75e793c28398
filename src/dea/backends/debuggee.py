"""The base of a debuggee whose values are read by dea's own Python code, inside the program or its debugger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict, TypeVar

from dea.api import Binding, Debuggee, Frame, Observation, Place, Scope, Stopped, Summary, Thread, Variable
from dea.backends.client import Caller
from dea.backends.messages import BindingInfo, Inspection, PlaceInfo, StopInfo

LOADER = Path(__file__).with_name("loader.py")

Ops = TypeVar("Ops", bound=Inspection)


class EmbeddedDebuggee(Caller[Ops], Debuggee):
    """Answers the session's questions about a stopped program by calling the operations of `Inspection`."""

    async def threads(self) -> Sequence[Thread]:
        return [Thread(it.id, it.name) for it in await self.ask(Inspection.threads)]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        found = await self.ask(Inspection.frames, thread=thread, start=start, count=count)
        return [
            Frame(thread=thread, index=index, place=to_place(it.place), user=it.user, activation=it.activation)
            for index, it in enumerate(found, start)
        ]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        return await self.ask(Inspection.variables, **at(frame), scope=scope)

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return await self.ask(Inspection.children, handle=handle, start=start, count=count)

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return await self.ask(Inspection.observe, **at(frame), base=base, keep=list(keep))

    async def summarise(self, handle: int) -> Summary:
        return await self.ask(Inspection.summarise, handle=handle)

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        return await self.run_code(timeout, Inspection.evaluate, **at(frame), expression=expression, whole=whole)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        return await self.run_code(timeout, Inspection.assign, **at(frame), path=path, expression=expression)


@dataclass(frozen=True, kw_only=True)
class MovedFrame(Frame):
    """A frame on a stack to which dea has added others."""

    own_index: int
    """The one that the debugger knows it by."""


class FrameArguments(TypedDict):
    thread: int
    index: int


def at(frame: Frame) -> FrameArguments:
    """Gives the arguments by which an operation names a frame."""
    return {"thread": frame.thread, "index": frame.own_index if isinstance(frame, MovedFrame) else frame.index}


def to_place(place: PlaceInfo) -> Place:
    return Place(**place._asdict())


def to_binding(binding: BindingInfo) -> Binding:
    return Binding(binding.bound, binding.place and to_place(binding.place), binding.why)


def to_stopped(stop: StopInfo) -> Stopped:
    return replace(Stopped(**stop._asdict()), by=stop.by and to_place(stop.by))
