"""Decides which of V8's pauses on an exception are stops."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dea.api import Breakpoint, DeaError, Escape, Stopped, Throw
from dea_node.breakpoints import V8Breakpoints, guarded
from dea_node.frames import Frames
from dea_node.inspector import Inspector, Json, Remote
from dea_node.kept import KeptFrames
from dea_node.scripts import Script, Scripts
from dea_node.unwinding import Unwinding, unwinding
from dea_node.values import Values

MAX_CAUGHT = 200
"""Caught exceptions that are looked at from one statement of such a program, at a few milliseconds each."""
MAX_CAUGHT_IN_ALL = 1000
"""The same for the whole program, since V8 cannot mute every statement."""


class Exceptions:
    """Chooses which exceptions V8 pauses on, and which of those pauses are stops.

    Node's loader catches what leaves an ES module's top level, only to end the program with it, and a compiler's helper
    catches what leaves an async function. V8 calls both caught. In such a program V8 therefore pauses on every
    exception, and the source says whether the program itself is going to catch it. A statement that
    keeps throwing caught ones is muted, which keeps the program fast.
    """

    def __init__(self, inspector: Inspector, scripts: Scripts, frames: Frames, breakpoints: V8Breakpoints) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._frames = frames
        self._breakpoints = breakpoints
        self.kept = KeptFrames(inspector, frames)
        self.looks_at_all = False
        """Whether V8 pauses on caught exceptions, in case V8 is wrong about one."""
        self.has_runner = self.testing = False
        """Whether the thread has a test runner, and whether that is running tests: any exception may fail one."""
        self.crashes_stop = True
        self._caught: Counter[tuple[object, ...]] = Counter()
        """By location, how many caught exceptions have been thrown there."""
        self._mutes: list[str] = []
        self._state = "none"

    @property
    def _needs_each(self) -> bool:
        listed = self._breakpoints.by_id.values()
        return self.testing or any(it.capture or isinstance(it.location, Throw | Escape) for it in listed)

    def note(self, scripts: Iterable[Script]) -> None:
        if self._caught.total() < MAX_CAUGHT_IN_ALL:
            self.looks_at_all |= any(not it.is_library and (it.is_module or it.map) for it in scripts)

    async def watch(self) -> None:
        """Tells V8 which exceptions to pause on."""
        while self._mutes and (self._needs_each or not self.looks_at_all):
            await self._inspector.ask("Debugger.removeBreakpoint", breakpointId=self._mutes.pop())
        state = (
            "all"
            if self._needs_each or (self.looks_at_all and self.crashes_stop and not self.has_runner)
            else "uncaught"
        )
        if state != self._state:
            self._state = state
            await self._inspector.ask("Debugger.setPauseOnExceptions", state=state)

    async def explain(self, pause: Json, values: Values) -> Stopped | None:
        calls, error = pause["callFrames"], Remote(pause["data"])
        ours = list(filter(self._frames.is_users, calls))
        uncaught, rejected = error.pop("uncaught", False), pause["reason"] == "promiseRejection"
        if not ours:  # if that ends the program, the agent stops it
            return await self._break(error, calls, values) if self._breakpoints.of_kind(Escape) else None
        path = (
            await self.unwinding(calls) if self.looks_at_all and not (uncaught or rejected or self.has_runner) else None
        )
        leavlooks_at_all = bool(path and not path.catcher and path.left and self._frames.is_module(path.left[-1]))
        fatal = self.crashes_stop and (leavlooks_at_all or (uncaught and not (rejected and self._may_be_handled(ours))))
        if fatal:
            return await self._stop(error)
        if self.has_runner or rejected or (path and (path.rejects or path.catcher != "user")):
            await self.kept.keep(error, calls)
        if self.looks_at_all and not self._needs_each:
            await self._count_caught(calls[0]["location"])
        return await self._break(error, calls, values) if self._breakpoints.of_kind(Throw, Escape) else None

    async def explain_death(self, error: Remote, *, kept: bool) -> Stopped | None:
        """Makes the stop for an exception that is ending the program, unless it has made one already."""
        origin = re.search(r"^ +at (.*)", error.get("description", ""), re.MULTILINE)
        message = f"Its frames have unwound{f', from {origin[1]}' if origin else ''}. To see them, break at throw"
        message = "Nothing handled this. The frames are as they were at the throw" if kept else message
        stop = await self._stop(error) if self.crashes_stop and self._scripts.has_users else None
        return stop and replace(stop, message=message)

    async def unwinding(self, calls: Sequence[Json]) -> Unwinding:
        path = await unwinding(calls, self._scripts, self._frames)
        if not path.catcher and (callers := await self._frames.awaiting(await self._inspector.call("awaiting"))):
            return await unwinding([*calls, *callers], self._scripts, self._frames)
        return path

    async def _stop(self, error: Remote) -> Stopped | None:
        thrown = await self._inspector.call("exception", error, True)
        stop = Stopped(reason="exception", thread=self._frames.thread, exception=thrown["text"])
        return None if thrown["again"] else stop

    async def _break(self, error: Remote, calls: Sequence[Json], values: Values) -> Stopped | None:
        """Makes the stop for the `throw` breakpoints that an exception hits."""
        thrown = await self._inspector.call("exception", error, False)
        path = await self.unwinding(calls) if self._breakpoints.of_kind(Escape) else Unwinding()
        wanted = self._breakpoints.catching(thrown["lineage"], escapes=self._escapes(path))
        call = next(filter(self._frames.is_users, calls), None)
        wanted = [it for it in wanted if call or isinstance(it.location, Escape)]
        hit = tuple([it.id for it in wanted if await self._holds(it, call or calls[0], values)])
        stop = Stopped(reason="exception", thread=self._frames.thread, exception=thrown["text"], breakpoints=hit)
        return stop if hit else None

    def _escapes(self, path: Unwinding) -> bool:
        """A promise that nobody awaits has gone to a library, unless the user's code calls that function by name."""
        if not path.left or path.catcher == "user":
            return False
        origin = self._frames.origin(path.left[-1])
        name = origin.source.name_of(origin.function) if path.rejects and origin and origin.function else ""
        handled = re.compile(rf"\b{re.escape(name)}\)?\([^;]*\)\s*\.(catch|then)\(")
        return not (name and any(handled.search(it.text.units) for it in self._scripts.named if not it.is_library))

    async def _holds(self, breakpoint: Breakpoint, call: Json, values: Values) -> bool:
        condition = guarded(breakpoint, self._scripts.at(call["location"]), self._frames.origin(call))
        return not condition or bool((await values.compute(call, condition))["value"])

    async def _count_caught(self, location: Json) -> None:
        """Mutes a statement in the end. V8 pauses for no exception where a breakpoint's condition is false."""
        self._caught[key := tuple(location.values())] += 1
        if self._caught.total() >= MAX_CAUGHT_IN_ALL:
            self.looks_at_all = False
            await self.watch()
        elif self._caught[key] == MAX_CAUGHT:
            with contextlib.suppress(DeaError):  # V8 has no place for one in some functions
                reply = await self._inspector.ask("Debugger.setBreakpoint", location=location, condition="false")
                self._mutes.append(reply["breakpointId"])

    def _may_be_handled(self, ours: Sequence[Json]) -> bool:
        """Says whether a rejected promise may be on its way to code that can then add a handler."""
        location = ours[0]["location"]
        return self.has_runner or len(ours) > 1 or "reject" in self._scripts.at(location).text_from(location, 80)
