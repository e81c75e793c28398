"""Debugs one thread, which is one V8 isolate: it makes the moves, and says what each pause means."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from dea.api import Binding, Breakpoint, DeaError, Event, Frame, Move, Reason, Stopped, Value
from dea_node import runners
from dea_node.breakpoints import ENTRY, Return, V8Breakpoints
from dea_node.calls import CallCaptures
from dea_node.exceptions import Exceptions
from dea_node.frames import Frames, context_of
from dea_node.inspector import Inspector, Json, Remote
from dea_node.originals import Originals
from dea_node.runners import Deferred, Phase, Runner, Tests
from dea_node.scripts import Scripts
from dea_node.sites import Site, Sites, Traps
from dea_node.syntax import is_async
from dea_node.values import Values

_COMMANDS = {"continue": "resume", "over": "stepOver", "into": "stepInto", "out": "stepOut"}
PAUSE_DELAY = 0.05
"""Seconds between the requests to pause."""
START_DEADLINE = 3


@dataclass(frozen=True)
class Owner:
    """What a thread needs of its process."""

    originals: Originals
    emit: Callable[[Event], None]
    rebound: Callable[[int, Binding], None]
    stopped: Callable[["NodeThread", Stopped], None]
    other_event: Callable[[str, Json], None]
    run: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class NodeThread:
    def __init__(self, id: int, name: str, send: Callable[[str], None], owner: Owner) -> None:
        self.id, self.name = id, name
        self._owner = owner
        self.inspector = inspector = Inspector(send, self._receive)
        self.scripts = scripts = Scripts(inspector, owner.originals)
        self.frames = frames = Frames(id, scripts)
        self.values = Values(inspector, scripts, frames)
        self._sites = Sites(inspector, scripts)
        self._traps = Traps(inspector)
        self.breakpoints = V8Breakpoints(inspector, scripts, self._sites, owner.rebound)
        self.exceptions = Exceptions(inspector, scripts, frames, self.breakpoints)
        self._tests = Tests(inspector, scripts, frames, self._sites, self.exceptions)
        self._captures = CallCaptures(inspector, frames, owner.emit)
        self._passing = Stopped(reason="pause", thread=id)
        """A stop that is not reported. The session goes on from it with whatever it was doing."""
        self.held = asyncio.Event()
        """Set from when its process is told of a stop until the next move."""
        self.calls: list[Json] = []
        """The stack; empty while it runs."""
        self._binding = asyncio.Lock()
        self._bound = 0
        """How many of its scripts have been searched for breakpoints."""
        self._holds: Json | None = None
        self._move = Move("continue")
        self._origin: Json = {}
        """The innermost frame when that move began."""
        self._returned: Value | None = None
        self._interrupting: asyncio.Task[None] | None = None
        self._trapped_as: Reason | None = None
        """What a stop at a trap is to be called."""
        self._interrupted = self._awaits = self._has_callers = False
        self._paused_at = 0.0
        self._first_pause: asyncio.Future[Json] | None = None

    @property
    def step_waits(self) -> bool:
        return self._trapped_as == "step"

    async def open(self) -> None:
        await self.inspector.open()
        await self._bind()

    async def run_to_start(self) -> None:
        """Lets a thread that `--inspect-brk` holds run as far as its first line, since Node has yet to start up."""
        self._first_pause = asyncio.get_running_loop().create_future()
        await self.inspector.ask("Debugger.enable")
        await self.inspector.ask("Runtime.runIfWaitingForDebugger")
        await asyncio.wait([self._first_pause], timeout=START_DEADLINE)  # with `--inspect-wait`, none comes
        self._first_pause.cancel()

    def begin(self) -> None:
        if self._first_pause and not self._first_pause.cancelled():
            self._owner.run(self._paused(self._first_pause.result()))

    async def add_breakpoint(self, breakpoint: Breakpoint) -> None:
        async with self._binding:
            self.breakpoints.by_id[breakpoint.id] = breakpoint
        await self._bind()

    async def remove_breakpoint(self, id: int) -> None:
        async with self._binding:
            await self.breakpoints.remove(id)
        await self._bind()

    async def stack(self, wanted: int) -> list[Json]:
        """Returns the frames, followed by those that await them if so many are wanted."""
        if self.calls and wanted > len(self.calls) and not self._has_callers:
            self._has_callers = True
            scripts = {self.scripts.at(it["location"]) for it in self.calls}
            if "kept" not in self.calls[0] and any(it.is_library or "await" in it.text.units for it in scripts):
                self.calls = [*self.calls, *await self.frames.awaiting(await self.inspector.call("awaiting"))]
        return self.calls

    def check(self, move: Move) -> None:
        if move.frame and self.calls and self.frames.label(self.calls[0]) == "idle":
            raise DeaError("wrong_state", "The program is waiting for an event", "Set a breakpoint, and run_continue")

    async def resume(self, move: Move) -> None:
        top = self.calls[0]
        move = Move("continue") if "kept" in top or "label" in top else move  # such a frame has ended, and cannot step
        self._move, self._origin, self._returned = move, top, None
        line = (await self.scripts.of(top)).rest_of_line(top["location"]) if move.frame else ""
        self._awaits = bool(re.search("await|yield", line))
        await self.inspector.call("forget")
        if move.frame:
            await self.end_step()
        if move.kind == "out" and move.frame and move.frame.index == 0 and move.frame.user:
            if "returnValue" in top:
                await self._note_return()
            elif not self.frames.is_module(top):
                await self._traps.set(top, lambda location: location.get("type") == "return")
        await self._go(move.kind)

    async def end_step(self) -> None:
        self._trapped_as = None
        await self._traps.clear()

    def pause(self, delay: float) -> None:
        if not self.held.is_set() and not self._interrupting:
            self._interrupting = self._owner.run(self._interrupt(delay))

    def cancel_pause(self) -> None:
        if self._interrupting:
            self._interrupting.cancel()
        self._interrupting = None

    def _receive(self, method: str, params: Json) -> None:
        if method == "Debugger.scriptParsed":
            self.scripts.parsed(params)
        elif method == "Debugger.paused":
            self.calls, self.values = params["callFrames"], Values(self.inspector, self.scripts, self.frames)
            if "returnValue" in self.calls[0]:
                self.calls[0]["location"]["type"] = "return"  # as V8 lists that place
            self._has_callers, self._paused_at = False, time.monotonic()
            if self._first_pause and not self._first_pause.done():
                self._first_pause.set_result(params)
            else:
                self._owner.run(self._paused(params))
        else:
            self._owner.other_event(method, params)

    async def _bind(self) -> None:
        """Brings V8 and the agent up to date with the breakpoints and the scripts."""
        async with self._binding:
            await self._hold()  # first, so that no script comes between the search and this
            new, self._bound = self.scripts.named[self._bound :], len(self.scripts.named)
            self.exceptions.note(new)
            await self._tests.bind(new)
            await self.breakpoints.bind(new)
            await self._hold()
            await self.exceptions.watch()

    async def _hold(self) -> None:
        holds = self.breakpoints.holds()
        holds.update(runners=runners.SCRIPTS, words=[*holds["words"], *self._tests.words])
        holds["all"] |= not self.scripts.has_users  # the first tells which exceptions to look at
        if holds != self._holds:
            self._holds = holds
            await self.inspector.call("holdFor", holds)

    async def _paused(self, pause: Json) -> None:
        interrupted, self._interrupted = self._interrupted, False
        try:
            await self.scripts.load_users(self.calls)
            if interrupted and len(self.calls) == 1 and self.scripts.at(self.calls[0]["location"]).is_node:
                self.calls[0]["label"] = "idle"  # it is only just entering a callback
            stop = await self._explain(pause, interrupted)
            if stop is self._passing or (stop and stop.breakpoints and self._is_suspended()):  # the session may pass it
                await self._keep_step()
            elif stop:
                await self.end_step()
            if stop is self._passing and not self._interrupting and (not self._move.frame or self.step_waits):
                stop = None
                await self._go("continue")
        except DeaError as error:
            stop = replace(self._passing, message=error.message)
        if stop:
            self.cancel_pause()
            self.held.set()
            self._owner.stopped(self, stop)

    async def _explain(self, pause: Json, interrupted: bool) -> Stopped | None:
        """Returns the stop; or None, if it has gone on with a step."""
        top, has_loaded = self.calls[0], self._bound < len(self.scripts.named)
        sites = self._sites.hit(pause)
        if interrupted and not any(site.is_at(top["location"]) for site in sites):
            sites, pause["hitBreakpoints"] = [], []  # V8 names those of a statement that it was already in
        was_held = has_loaded and await self.inspector.call("takeHold") if self._move.frame else has_loaded
        was_held = was_held or pause["reason"] == "Break on start"
        await self._bind()
        if pause["reason"] in ("exception", "promiseRejection"):
            return await self._unless_failed(await self._explain_exception(pause) or self._passing)
        if was_held:
            sites += [
                it for it in self._sites.take_fresh(top["location"]) if it not in sites and await self._holds_here(it)
            ]
        if sites and (stop := await self._explain_sites(sites)):
            return stop
        if self._trapped_as and self._traps.hit(pause):
            return Stopped(reason=self._trapped_as, thread=self.id)
        if re.match(r"debugger(?![\w$])", (await self.scripts.of(top)).text_from(top["location"], 9)):
            return await self._explain_statement()
        return self._passing if was_held or interrupted else await self._advance(pause)

    async def _holds_here(self, site: Site) -> bool:
        return not site.condition or bool((await self.values.compute(self.calls[0], site.condition)).get("value"))

    async def _explain_sites(self, sites: list[Site]) -> Stopped | None:
        if await self.inspector.enter(context_of(self.calls[0])):  # until now, no condition could report a failure
            sites = [it for it in sites if await self._holds_here(it)]
        owners, known = [site.owner for site in sites], self.breakpoints.by_id
        hit = {it: known[it] for it in owners if isinstance(it, int) and it in known}
        stopping = tuple(id for id, it in hit.items() if not it.capture)
        stop = Stopped(reason="breakpoint", thread=self.id, breakpoints=stopping) if stopping else None
        if any(site.condition for site in sites) and (failed := await self._unless_failed(stop)) is not stop:
            return failed
        for breakpoint in (it for it in hit.values() if it.capture):
            try:
                await self._captures.enter(breakpoint, self.calls, self.values)
            except DeaError as error:
                ids = (breakpoint.id,)
                return Stopped(reason="condition_error", thread=self.id, breakpoints=ids, message=error.message)
        for owner in owners:
            stop = await self._explain_own(owner) or stop
        return stop

    async def _explain_own(self, owner: object) -> Stopped | None:
        """Acts on a site that is none of the user's breakpoints."""
        if isinstance(owner, Return):
            await self._captures.leave(owner.id, self.calls, self.values)
        elif isinstance(owner, Phase):
            self.exceptions.testing = owner.testing
        elif isinstance(owner, Deferred):
            await self._tests.note_deferred(owner, self.calls)
        elif isinstance(owner, Runner) and (failure := await self._tests.explain(owner, self.calls, self.values)):
            stop, self.calls = failure
            return stop
        elif owner == ENTRY:
            await self._sites.remove(lambda site: site.owner == ENTRY)
            return Stopped(reason="entry", thread=self.id)
        return None

    async def _explain_exception(self, pause: Json) -> Stopped | None:
        if self._captures.open and (left := (await self.exceptions.unwinding(self.calls)).left):
            text = await self.inspector.call("headline", Remote(pause["data"]))
            await self._captures.unwind(left, self.calls, text, self.values)
        return await self.exceptions.explain(pause, self.values)

    async def _explain_statement(self) -> Stopped:
        """Explains a `debugger` statement: the program's own, or the agent's when the program is dying."""
        top = self.calls[0]
        if not self.frames.label(top):
            return Stopped(reason="breakpoint", thread=self.id)
        error = await self.values.compute(top, "error")
        kept = await self.exceptions.kept.frames_of(error, top, self.values)
        self.calls = kept or self.calls
        return await self.exceptions.explain_death(error, kept=bool(kept)) or self._passing

    async def _advance(self, pause: Json) -> Stopped | None:
        """Goes on with a move that V8 has ended too soon, or else gives its stop."""
        top, origin, kind = self.calls[0], self._move.frame, self._move.kind
        if not origin:
            return self._passing
        same_call = self.frames.activation(self.calls, 0) == origin.activation
        if kind == "out" and "returnValue" in top and (same_call or (self._traps.hit(pause) and self._is_resumed())):
            await self._note_return()
        elif pause.get("hitBreakpoints") and not self._is_step_end(same_call):
            await self._traps.clear()
            return self._passing
        elif not self._is_passed(origin, same_call):
            return Stopped(reason="step", thread=self.id, returned=self._returned)
        # An async function that was compiled to a generator ends in a helper, and its caller goes on in the next job.
        await self._go(kind if any(map(self.frames.is_users, self.calls)) else "into")
        return None

    def _is_resumed(self) -> bool:
        """Says whether an async function is running that no call of the user's is waiting for on the stack."""
        origin = self.frames.origin(self.calls[0])
        return bool(origin and is_async(origin.function)) and not any(map(self.frames.is_users, self.calls[1:]))

    def _is_passed(self, origin: Frame, same_call: bool) -> bool:
        """V8 steps by statements and parts of them, and makes a last stop past the end of each file."""
        top = self.calls[0]
        here = self.frames.place(top)
        same_line = same_call and (here.file, here.line) == (origin.place.file, origin.place.line)
        return same_line or self.frames.is_added(top) or (self.frames.is_module(top) and "returnValue" in top)

    def _is_step_end(self, same_call: bool) -> bool:
        """Says whether a step would have ended here, had it not hit a breakpoint that makes no stop."""
        return self._move.kind == "into" or (self._move.kind == "over" and same_call)

    async def _keep_step(self) -> None:
        """Sets traps to end a step that waits at an `await`, since any pause makes V8 forget it."""
        if self._is_suspended() and self._move.kind in ("over", "into") and not self._trapped_as:
            self._trapped_as = "step"
            script = self.scripts.at(left := self._origin["location"])
            await self._traps.set(self._origin, lambda it: script.line(it) not in (None, script.line(left)))

    def _is_suspended(self) -> bool:
        """Says whether the call that the last step began in is off the stack."""
        gone = all(call.get("functionLocation") != self._origin.get("functionLocation") for call in self.calls)
        return gone and (self.step_waits or (self._awaits and not self._trapped_as))

    async def _unless_failed(self, stop: Stopped | None) -> Stopped | None:
        if any(it.condition for it in self.breakpoints.by_id.values()):
            for id, message in await self.inspector.call("takeFailures"):
                return Stopped(reason="condition_error", thread=self.id, breakpoints=(id,), message=message)
        return stop

    async def _note_return(self) -> None:
        """Notes what a function returns, which V8 tells only while it is paused on the way out."""
        self._returned = await self.values.returned(self.calls[0])
        await self._traps.clear()

    async def _go(self, kind: str) -> None:
        if "returnValue" in self.calls[0]:
            self.frames.note_return(self.calls)
        await self._bind()  # an evaluation may have loaded a module
        self._sites.take_fresh()
        await self._captures.tell_agent()
        await self._tests.stood(time.monotonic() - self._paused_at)
        self.calls = []
        self.held.clear()
        try:
            await self.inspector.ask(f"Debugger.{_COMMANDS[kind]}")
        except DeaError as error:
            if not re.search("Session was closed|has exited", error.message):  # else its end has overtaken the reply
                raise

    async def _interrupt(self, delay: float) -> None:
        """Keeps asking for a pause until one comes. During a synchronous read, Node answers nothing."""
        await asyncio.sleep(delay)
        while True:  # V8 drops a request that comes while it tests a condition
            if not self.calls:
                self._interrupted = True
                with contextlib.suppress(DeaError):
                    await self.inspector.ask("Debugger.pause", float("inf"))
            await asyncio.sleep(PAUSE_DELAY / 10)
            if not self.calls:
                self.inspector.prompt("wake")
            await asyncio.sleep(PAUSE_DELAY)
