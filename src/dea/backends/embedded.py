"""The server's half of a debuggee whose values are read by dea's own Python code, embedded beside them."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from dea.api import (
    DEADLINE,
    Captured,
    Change,
    DeaError,
    Debuggee,
    Delta,
    Frame,
    Observation,
    Place,
    Scope,
    Stopped,
    Summary,
    Thread,
    Value,
    Variable,
)

LOADER = Path(__file__).with_name("loader.py")


class EmbeddedDebuggee(Debuggee):
    @abstractmethod
    async def ask(self, operation: str, *, deadline: float = DEADLINE, **arguments: Any) -> Any:
        """Calls the embedded code, and returns its result."""

    @abstractmethod
    async def run_code(self, operation: str, timeout: float, **arguments: Any) -> Any:
        """The same for an operation that runs the program's code, and so may need interrupting."""

    async def threads(self) -> Sequence[Thread]:
        return [Thread(id, name) for id, name in await self.ask("threads")]

    async def frames(self, thread: int, start: int, count: int) -> Sequence[Frame]:
        found = await self.ask("frames", thread=thread, start=start, count=count)
        return [
            Frame(thread=thread, index=index, place=Place(**place), user=user, activation=activation)
            for index, (place, user, activation) in enumerate(found, start)
        ]

    async def variables(self, frame: Frame, scope: Scope) -> Sequence[Variable]:
        return list(map(Variable.from_json, await self.ask("variables", **_at(frame), scope=scope)))

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        return list(map(Variable.from_json, await self.ask("children", handle=handle, start=start, count=count)))

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return Observation.from_json(await self.ask("observe", **_at(frame), base=base, keep=list(keep)))

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        found = await self.run_code("track", DEADLINE, **_at(frame), id=id, expression=expression)
        return Delta.from_json(found)

    async def summarise(self, handle: int) -> Summary:
        return Summary(*await self.ask("summarise", handle=handle))

    async def holds(self, frame: Frame, condition: str) -> bool:
        return bool(await self.run_code("test", DEADLINE, **_at(frame), condition=condition))

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        found = await self.run_code("evaluate", timeout, **_at(frame), expression=expression, whole=whole)
        return Variable.from_json(found)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        return Variable.from_json(
            await self.run_code("assign", timeout, **_at(frame), path=path, expression=expression)
        )


def result_of(reply: Mapping[str, Any]) -> Any:
    if "error" in reply:
        raise DeaError(*reply["error"])
    return reply["result"]


def stopped(fields: Mapping[str, Any]) -> Stopped:
    returned, by = fields.get("returned"), fields.get("by")
    decoded = {
        "breakpoints": tuple(fields.get("breakpoints", ())),
        "returned": returned and Value(*returned),
        "changes": tuple(map(Change.from_json, fields.get("changes", ()))),
        "by": by and Place(**by),
    }
    return Stopped(**{**fields, **decoded})


def captured(row: Sequence[Any]) -> Captured:
    id, thread, values, *call = row
    return Captured(id, thread, [Variable(path, Value(*value)) for path, value in values.items()], *call)


def _at(frame: Frame) -> dict[str, int]:
    return {"thread": frame.thread, "index": frame.index}
