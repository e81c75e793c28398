"""Which of the debugger's stops are worth reporting, once the rules, captures and watches that dea emulates apply."""

from dataclasses import replace

from dea.api import DeaError, Debuggee, Function, Move, Stopped
from dea.sessions.breakpoints import DESTINATION, THROWS, Breakpoints
from dea.sessions.emulation.captures import Recorder
from dea.sessions.emulation.conditions import is_unbound
from dea.sessions.emulation.watches import Watcher
from dea.sessions.halts import Halt, find, look
from dea.source.files import Sources


class Referee:
    def __init__(self, breakpoints: Breakpoints, recorder: Recorder, sources: Sources) -> None:
        self._breakpoints = breakpoints
        self._recorder = recorder
        self._watcher = Watcher(sources)

    async def rebase(self, debuggee: Debuggee, halt: Halt) -> None:
        """What an evaluation has changed during a stop is no news at the next."""
        await self._watcher.check(debuggee, self._breakpoints.stepped_watches(), halt)

    async def shorten(self, debuggee: Debuggee, move: Move, halt: Halt) -> Move:
        """The part of a move that runs past nothing which dea has to see."""
        if watches := self._breakpoints.stepped_watches():
            return await self._watcher.shorten(debuggee, watches, move, halt)
        return await self._recorder.shorten(debuggee, move, halt)

    async def judge(self, debuggee: Debuggee, halt: Halt, *, pausing: bool) -> Halt | None:
        """None for a stop that, by itself, is no reason to end the run."""
        await self._recorder.settle(debuggee, halt)
        seen = await self._watcher.check(debuggee, self._breakpoints.stepped_watches(), halt)
        if seen and seen.message and not await find(debuggee, halt, None):
            await self._breakpoints.retire(seen)  # `main` or a thread has ended, and there is nothing left to show
            seen = None
        watched = await self._weigh(debuggee, await look(debuggee, seen), pausing) if seen else None
        own = await self._weigh(debuggee, halt, pausing)
        return _merged(own, watched.event) if own and watched else own or watched

    async def _weigh(self, debuggee: Debuggee, halt: Halt, pausing: bool) -> Halt | None:
        event = halt.event
        if event.reason == "step" or (event.reason == "pause" and not pausing):
            return halt if event.message else None
        if event.reason == "condition_error":
            return None if await self._is_early(debuggee, halt) else halt
        if not event.breakpoints or not (event.reason in ("breakpoint", "exception") or event.changes):
            await self._breakpoints.retire(event)
            return halt
        due, stopping = self._breakpoints.stopping(event.breakpoints), list[int]()
        for id in due:
            entry = self._breakpoints.get(id)
            if entry and entry.request.capture:
                try:
                    await self._recorder.record(
                        debuggee, halt, id, entry.request, call=isinstance(entry.location, Function)
                    )
                except DeaError as error:
                    event = replace(event, reason="condition_error", message=error.message)
                    stopping.insert(0, id)
            elif id != THROWS:
                stopping.append(id)
        spent = [id for id in due if event.reason != "condition_error" or id != stopping[0]]
        await self._breakpoints.retire(replace(halt.event, breakpoints=tuple(spent)))
        if stopping == [DESTINATION] and event.reason == "breakpoint":
            return replace(halt, event=replace(event, reason="until", breakpoints=()))
        return replace(halt, event=replace(event, breakpoints=tuple(stopping))) if stopping else None

    async def _is_early(self, debuggee: Debuggee, halt: Halt) -> bool:
        """Whether what failed is an `until` that names something not yet bound."""
        entry, complaint = self._breakpoints.get(DESTINATION), halt.event.message or ""
        if not (entry and entry.request.until and halt.shown and halt.event.breakpoints == (DESTINATION,)):
            return False
        if early := await is_unbound(debuggee, halt.shown, entry.request.condition or "", complaint):
            self._breakpoints.tested(complaint)
        return early


def _merged(own: Halt, watched: Stopped) -> Halt:
    """One place, so one stop."""
    event = replace(own.event, changes=watched.changes, by=watched.by, message=own.event.message or watched.message)
    if event.reason == "breakpoint" and event.changes:
        event = replace(event, reason="watch", breakpoints=watched.breakpoints + event.breakpoints)
    return replace(own, event=event)
