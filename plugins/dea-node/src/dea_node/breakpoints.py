"""dea's breakpoints as V8 holds them."""

import re
from collections.abc import Callable, Collection

from dea.api import Binding, Breakpoint, DeaError, Event, Line, Place, Rebound, Throw
from dea_node.inspector import Inspector, Json
from dea_node.scripts import Scripts, url_pattern

_STRING = re.compile(r"""(['"`/])(?:\\.|(?!\1).)*\1""")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?![=>])")


class Breakpoints:
    def __init__(self, inspector: Inspector, scripts: Scripts, emit: Callable[[Event], None]) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._emit = emit
        self._lines: dict[str, int] = {}
        """dea's ids, by V8's."""
        self._resolved: dict[str, Json] = {}
        self._throws: dict[int, Breakpoint] = {}

    async def add(self, breakpoint: Breakpoint) -> Binding:
        if breakpoint.condition:
            await self._check(breakpoint.condition)
        if not isinstance(line := breakpoint.location, Line):
            self._throws[breakpoint.id] = breakpoint
            await self.watch_exceptions()
            return Binding(bound=True)
        reply = await self._inspector.ask(
            "Debugger.setBreakpointByUrl",
            # V8 refuses a second one with the same pattern and line, so each pattern is made unlike the rest.
            urlRegex=f"{url_pattern(line.file)}(?:{breakpoint.id}){{0}}",
            lineNumber=line.line - 1,
            condition=guarded(breakpoint),
        )
        self._lines[reply["breakpointId"]] = breakpoint.id
        if location := next(iter(reply["locations"]), self._resolved.get(reply["breakpointId"])):
            return self._binding(location)
        return Binding(bound=False, why="Node has loaded no code at that line")

    async def remove(self, id: int) -> None:
        if self._throws.pop(id, None):
            await self.watch_exceptions()
        for theirs in [theirs for theirs, ours in self._lines.items() if ours == id]:
            del self._lines[theirs]
            self._resolved.pop(theirs, None)
            await self._inspector.ask("Debugger.removeBreakpoint", breakpointId=theirs)

    async def watch_exceptions(self) -> None:
        await self._inspector.ask("Debugger.setPauseOnExceptions", state="all" if self._throws else "uncaught")

    def resolved(self, event: Json) -> None:
        self._resolved[event["breakpointId"]] = event["location"]  # it may overtake the reply that gives the id
        if (id := self._lines.get(event["breakpointId"])) is not None:
            self._emit(Rebound(id, self._binding(event["location"])))

    def hit(self, pause: Json) -> tuple[int, ...]:
        return tuple(self._lines[theirs] for theirs in pause.get("hitBreakpoints", ()) if theirs in self._lines)

    def catching(self, lineage: Collection[str]) -> list[Breakpoint]:
        """The `throw` breakpoints for an exception, given the names of its class and of that class's bases."""
        wanted = {Throw(), *map(Throw, lineage)}
        return [breakpoint for breakpoint in self._throws.values() if breakpoint.location in wanted]

    def _binding(self, location: Json) -> Binding:
        return Binding(True, Place(file=self._scripts.file(location), line=location["lineNumber"] + 1))

    async def _check(self, condition: str) -> None:
        if _ASSIGNMENT.search(_STRING.sub("", condition)):
            raise DeaError("bad_argument", f"The condition assigns: {condition}", "Compare with ===")
        if error := await self._inspector.call("syntaxError", condition):
            raise DeaError("bad_argument", f"The condition cannot be parsed: {error}", "Give a JavaScript expression")


def guarded(breakpoint: Breakpoint) -> str:
    """V8 takes a condition that throws to be false. This one stops then, and leaves word of why."""
    if not breakpoint.condition:
        return ""
    failure = f"globalThis[Symbol.for('dea')].fail({breakpoint.id}, error)"
    return f"try {{ !!({breakpoint.condition}\n) }} catch (error) {{ !!{failure} }}"
