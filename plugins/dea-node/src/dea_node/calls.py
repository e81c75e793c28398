"""Captures the calls of a function: their arguments at the entry, and how each ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from tree_sitter import Node

from dea.api import ALL_LOCALS, DEADLINE, PREVIEW_WIDTH, Breakpoint, Captured, DeaError, Event, Returned, Variable
from dea_node.frames import Frames
from dea_node.inspector import Inspector, Json
from dea_node.syntax import is_async
from dea_node.values import Values

MAX_OPEN = 10_000
_NUMBERS = count(1)


@dataclass(frozen=True)
class _Call:
    number: int
    id: int
    function: Node | None
    depth: int
    """That of the stack."""
    arguments: dict[str, str]


class CallCaptures:
    """Holds the calls of one thread that have not ended.

    V8 does not say which call of an async function is running, so such a call is known by its arguments.
    """

    def __init__(self, inspector: Inspector, frames: Frames, emit: Callable[[Event], None]) -> None:
        self._inspector = inspector
        self._frames = frames
        self._emit = emit
        self.open: list[_Call] = []
        self._is_capturing = False

    async def tell_agent(self) -> None:
        if self._is_capturing != bool(self.open):
            self._is_capturing = bool(self.open)
            await self._inspector.call("capture", self._is_capturing)

    async def enter(self, breakpoint: Breakpoint, calls: Sequence[Json], values: Values) -> None:
        """Raises if a value cannot be read."""
        assert breakpoint.capture
        top, function = calls[0], self._function(calls[0])
        arguments = await values.variables(top, "args")
        read = list(arguments)
        for expression in (it for it in breakpoint.capture.expressions if it != ALL_LOCALS):
            try:
                read.append((await values.evaluate(top, expression, PREVIEW_WIDTH, DEADLINE))._replace(path=expression))
            except DeaError as error:
                raise DeaError(error.code, f"capture {expression}: {error.message}", error.hint) from None
        for gone in [it for it in self.open if it.depth > len(calls) and not is_async(it.function)]:
            self._end(gone, Returned(gone.number))
        captured = {it.function for it in self.open}
        depth = sum(self._function(call) in captured for call in calls[1:] if self._frames.is_users(call))
        depth = min(depth, sum(it.depth < len(calls) for it in self.open))
        caller = next((self._frames.place(it) for it in calls[1:] if self._frames.is_users(it)), None)
        call = _Call(next(_NUMBERS), breakpoint.id, function, len(calls), _texts(arguments))
        self.open = [*self.open[-MAX_OPEN:], call]
        self._emit(Captured(breakpoint.id, self._frames.thread, read, call.number, depth, caller))

    async def leave(self, id: int, calls: Sequence[Json], values: Values) -> None:
        if "returnValue" in calls[0] and (call := await self._find(id, calls[0], len(calls), values)):
            self._end(call, Returned(call.number, await values.returned(calls[0])))

    async def unwind(self, left: Sequence[Json], calls: Sequence[Json], exception: str, values: Values) -> None:
        """Ends the calls of the frames that an exception leaves."""
        depths = {id(call): len(calls) - index for index, call in enumerate(calls)}
        for frame in left:
            for captured in {it.id for it in self.open}:
                if call := await self._find(captured, frame, depths.get(id(frame), 0), values):
                    self._end(call, Returned(call.number, exception=exception))

    async def _find(self, id: int, frame: Json, depth: int, values: Values) -> _Call | None:
        function = self._function(frame)
        alike = [it for it in self.open if it.id == id and it.function == function]
        if not is_async(function):
            return next((it for it in reversed(alike) if it.depth == depth), None)
        if len(alike) > 1:
            now = _texts(await values.variables(frame, "args"))
            shared = [len(it.arguments.items() & now.items()) for it in alike]
            alike = [it for it, same in zip(alike, shared, strict=True) if same == max(shared)]
        return alike[0] if alike and all(it.arguments == alike[0].arguments for it in alike) else None

    def _end(self, call: _Call, event: Returned) -> None:
        self.open.remove(call)
        self._emit(event)

    def _function(self, call: Json) -> Node | None:
        origin = self._frames.origin(call)
        return origin.function if origin else None


def _texts(arguments: Sequence[Variable]) -> dict[str, str]:
    return {it.path: it.value.text for it in arguments}
