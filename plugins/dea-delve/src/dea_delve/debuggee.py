"""Overrides the DAP base wherever Delve differs from other adapters."""

import asyncio
import contextlib
import math
import re
import signal
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from dea.api import (
    Binding,
    Breakpoint,
    Crashed,
    DeaError,
    Delta,
    Exited,
    Frame,
    Function,
    Line,
    Move,
    Observation,
    Place,
    Snapshots,
    Stopped,
    Value,
    Variable,
    refuse_assignment,
)
from dea.dap import Adapter, Body, DapDebuggee, Plan, Point, RefusedError
from dea_delve.functions import FunctionCode, read_function
from dea_delve.traps import AttachedClient
from dea_delve.values import GoValues

CALL_PATIENCE = 2
"""Seconds for which a request waits for a call that was cancelled or timed out."""


class DelveAdapter(Adapter):
    """Asks Delve for the exit status, and holds requests back while it is busy with a call."""

    asked = False
    call: asyncio.Task[Variable] | None = None
    """The last call of one of the program's functions. It runs on even if nobody waits for it any more."""

    async def require_program(self) -> None:
        """Also refuses while a call runs on, since Delve answers nothing until that ends."""
        await super().require_program()
        if self.call and not self.call.done() and (await asyncio.wait([self.call], timeout=CALL_PATIENCE))[1]:
            message = "A call is still running, and Delve cannot interrupt it"
            raise DeaError("timeout", message, "Try again, or use session_restart")

    def finish(self) -> None:
        """Disconnects first, since Delve tells the exit status only then."""
        if self.asked or self.exit != Exited():
            super().finish()
        else:
            self.asked = True
            self.run(self._ask_status())

    async def _ask_status(self) -> None:
        with contextlib.suppress(DeaError):
            await self.client.request("disconnect", timeout=2)
        self.finish()


class DelveDebuggee(DapDebuggee):
    adapter: DelveAdapter
    values: GoValues
    line_ends = {"*.go": "\n"}  # noqa: RUF012
    uncaught_filters = ("unrecovered-panic", "runtime-fatal-throw")
    _stepping: int | None = None
    """The goroutine whose step is unfinished. Delve keeps it through hits in others, and starts none meanwhile."""
    _switches: int | None = None
    """The program's count of context switches at the last stop. Any run changes it."""
    _returning: FunctionCode | None = None
    """The function whose return instructions have breakpoints, during a step out of it."""
    _returned: Value | None = None
    """What was read at one of those, until that step ends."""

    def read_values(self) -> GoValues:
        return GoValues(self.adapter.client)

    def receive(self, event: str, body: Body) -> None:
        if event == "output" and (status := re.match(r"Process \d+ has exited with status (-?\d+)", body["output"])):
            code = int(status[1])
            self.adapter.exit = Exited(code) if code >= 0 else Exited(signal=signal.Signals(-code).name)
        super().receive(event, body)

    async def prepare(self) -> None:
        self._addresses: dict[Place, set[str]] = {}
        """Where the breakpoints on each line have been seen to be. Delve does not say."""
        self._functions: dict[str | None, FunctionCode] = {}
        self._snapshots = Snapshots()
        if self.target.stop_on_entry and self.target.launches:  # Delve's own is before the runtime has started
            await self.stop_at([Function("main.main")], "entry")

    async def check_read(self, expression: str) -> None:
        refuse_assignment(expression)

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        """Moves a breakpoint from a comment to the next line of code, which Delve does not."""
        if isinstance(site := breakpoint.location, Line) and Path(site.file).is_file():
            lines = Path(site.file).read_bytes().splitlines()[site.line - 1 :]
            skipped = next((n for n, text in enumerate(lines) if not re.match(rb"\s*(//|$)", text)), 0)
            if skipped and lines[skipped].startswith(b"func"):
                message = f"Line {site.line} of {Path(site.file).name} is outside any function"
                raise DeaError("not_found", message, f"The next function begins at line {site.line + skipped}")
            return Plan([replace(site, line=site.line + skipped)])
        return await super().plan(breakpoint)

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        binding = await super().add_breakpoint(breakpoint)
        if isinstance(breakpoint.location, Line) and not binding.bound:  # a Go program loads no more code
            await self.remove_breakpoint(breakpoint.id)
            raise DeaError("not_found", f"Delve {binding.why}", "Choose a statement that is built into the program")
        return binding

    async def pause(self) -> None:
        """Waits for a gap between hits, since a pause that meets those of several goroutines may lose one."""
        async with self.between_hits():
            await super().pause()

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        """Marks the standard library's frames. It may be anywhere, but every stack ends in its package `runtime`."""
        stack = super().read_stack(thread, found)
        last = stack[-1][0].place if stack else Place()
        if not (last.file and (last.function or "").startswith("runtime.")):
            return stack
        library = PurePath(last.file).parent.parent

        def is_users(file: PurePath) -> bool:
            return library not in file.parents and file.name != "_testmain.go"  # which `go test` generates

        return [(replace(it, user=it.user and is_users(PurePath(it.place.file or ""))), id) for it, id in stack]

    async def resume(self, move: Move) -> None:
        if move.frame and not self.waiting:
            self._stepping = self._stepping or move.frame.thread
            if move.kind == "out" and move.frame.user and not move.frame.index and not self._returned:
                with contextlib.suppress(RefusedError):
                    await self._trap_returns(move.frame)
        if move.kind != "out":
            self._returned = None
        await super().resume(move)

    async def is_entry(self, frame: Frame) -> bool:
        """The body of a loop over a function is a function to Delve, but each pass is no new call to the user."""
        return "-range" not in (frame.place.function or "") and frame.place.line == (await self._code(frame)).first_line

    async def explain(self, event: Body) -> Stopped:
        if isinstance(self.adapter.client, AttachedClient):
            await self.adapter.client.lift_traps()
        function, self._returning = self._returning, None
        returned, self._returned = self._returned, None
        if function:
            await self.request("setInstructionBreakpoints", {"breakpoints": []})
            if event["reason"] == "instruction breakpoint":
                event = {"reason": "goto", "threadId": event["threadId"]}
                self._returned = await self._results(event["threadId"], function)
        if event.get("hitBreakpointIds") and event["reason"] != "exception":
            event = event | {"reason": "pause"} if self._halt_is_pending() else event
        self.pausing |= event["reason"] == "pause"  # Delve also pauses to change its breakpoints
        text = event.get("text", "")
        if "error evaluating expression" in text or event.get("overlooked"):
            event, self.condition_failed = event | {"reason": "breakpoint"}, True
        stop = await super().explain(event)
        if not event.get("overlooked"):
            await self._find_other_hits(stop, event)
        if event.get("description") == "invalid command":
            message = "Delve cannot step while its last step, in another goroutine, is unfinished: use run_continue"
            return replace(self.passing(stop), message=message)
        if not event.get("overlooked") and (stop.thread == self._stepping or "breakpoint" not in event["reason"]):
            self._stepping = None
        stop = self.passing(stop) if self._returned else replace(stop, returned=returned)
        return replace(stop, step_waits=self._stepping is not None)

    async def explain_exception(self, stop: Stopped, event: Body) -> Stopped:
        text = re.sub(r'^"(.*)"$', r"\1", event.get("text", ""))
        if event.get("description") == "runtime error":  # Delve's own. The program's come as panics
            return replace(self.passing(stop), message=f"Delve could not go on: {text}")
        if "all goroutines are asleep" in text:  # any that is blocked in the user's code explains it
            stop = replace(stop, thread=await self.busy_thread(stop.thread, await self.threads()))
        return replace(stop, exception=f"{event.get('description')}: {text}")

    async def observe(self, frame: Frame, base: int | None, keep: Collection[int]) -> Observation:
        return self._snapshots.observe(await self.values.snapshot(await self.frame_id(frame)), base, keep)

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        return self._snapshots.track(id, expression, await self.values.copy_of(await self.frame_id(frame), expression))

    async def evaluate(self, frame: Frame, expression: str, *, whole: bool, timeout: float) -> Variable:
        if not whole:  # a path
            refuse_assignment(expression)
        try:
            return await super().evaluate(frame, expression, whole=whole, timeout=timeout)
        except DeaError as error:
            if "without using 'call'" not in error.message:
                raise
        return (await self._call(frame, expression, timeout))._replace(path=expression)

    async def assign(self, frame: Frame, path: str, expression: str, *, timeout: float) -> Variable:
        await self._call(frame, f"{path} = {expression}", timeout)
        return await self.evaluate(frame, path, whole=True, timeout=timeout)

    async def _code(self, frame: Frame) -> FunctionCode:
        """Reads the function of a goroutine's innermost frame."""
        if frame.place.function not in self._functions:
            (top,) = (await self.request("stackTrace", {"threadId": frame.thread, "levels": 1}))["stackFrames"]
            code = await read_function(self.adapter.client, top["instructionPointerReference"], frame.place.file or "")
            self._functions[frame.place.function] = code
        return self._functions[frame.place.function]

    async def _trap_returns(self, frame: Frame) -> None:
        """Makes a call stop once more as it returns, where its results can still be read."""
        function, id = await self._code(frame), await self.frame_id(frame)
        if function.results(await self.values.listed(id, "locals")):
            offset = await self.request("evaluate", {"expression": "runtime.frameoff", "frameId": id})
            this_call = f"runtime.curg.goid == {frame.thread} && runtime.frameoff == {offset['result']}"
            traps = [{"instructionReference": address, "condition": this_call} for address in function.returns]
            await self.request("setInstructionBreakpoints", {"breakpoints": traps})
            self._returning = function

    async def _results(self, thread: int, function: FunctionCode) -> Value:
        id = await self.frame_id((await self.frames(thread, 0, 1))[0])
        return (await self.values.results(id, function.results(await self.values.listed(id, "locals")))).show()

    async def _call(self, frame: Frame, code: str, timeout: float) -> Variable:
        """Calls a function with the breakpoints out, since Delve cannot abandon a call that stops or hangs."""
        here = await self.hit(frame, {"reason": "breakpoint"})  # set anew, these would be hit again at once
        self.adapter.call = self.adapter.run(self._run_call(await self.frame_id(frame), code, here))
        await asyncio.wait([self.adapter.call], timeout=timeout)
        await self.adapter.require_program()
        return self.adapter.call.result()

    async def _run_call(self, frame: int, code: str, here: Sequence[Point]) -> Variable:
        points = [point for point in self.breakpoints.points.values() if point not in here]
        for point in points:
            await self.breakpoints.remove(point.breakpoint.id)
        try:
            return await self.values.evaluate(frame, f"call {code}", whole=True, timeout=math.inf)
        except DeaError as error:
            if "call stopped" in error.message:
                self.emit(Crashed(f"The call did not return, and Delve cannot abandon it: {code}"))
            raise
        finally:
            for point in points:
                await self.breakpoints.add(point)

    async def _find_other_hits(self, stop: Stopped, event: Body) -> None:
        """Finds the hits that Delve keeps quiet about, and would run past.

        It reports only one of the goroutines that reach breakpoints together, and none when it is asked to pause.
        """
        paused = event["reason"] == "pause"
        before, self._switches = self._switches, self._status("voluntary_ctxt_switches")
        if paused and self._switches == before:  # Delve paused before it had resumed, so these are the last stop's
            return
        if stop.thread_count == 1 and not (event.get("hitBreakpointIds") or paused):
            return
        comes_again = paused and self._halt_is_pending()
        running = [it.id for it in await self.threads() if "(Thread " in it.name]
        for thread in sorted(running, key=lambda id: id != stop.thread):
            top = (await self.request("stackTrace", {"threadId": thread, "levels": 1}))["stackFrames"]
            frame, address = self.read_stack(thread, top)[0][0], top[0]["instructionPointerReference"]
            if thread == stop.thread and not paused:
                if event.get("hitBreakpointIds"):
                    self._addresses.setdefault(frame.place, set()).add(address)
            elif address in self._addresses.get(frame.place, [address]):
                hit = {"reason": "breakpoint", "threadId": thread, "overlooked": True}
                points = await self.hit(frame, hit)
                if points and (frame.place in self._addresses or any(self._is_at(it, frame) for it in points)):
                    self.waiting += [] if comes_again else [hit]
                    comes_again = False
                    self._addresses.setdefault(frame.place, {address})

    def _is_at(self, point: Point, frame: Frame) -> bool:
        """Says whether a frame is on a breakpoint's line, and not only somewhere in its function."""
        return any(self.breakpoints.line_of(site) == frame.place.line for site in point.plan.sites)

    def _halt_is_pending(self) -> bool:
        """Says whether the SIGTRAP with which Delve pauses a program came too late to stop it.

        Delve then mistakes that signal for the end of its step off a breakpoint, and the same hit comes again.
        """
        return sys.platform == "linux" and bool(self._status("ShdPnd") >> (signal.Signals["SIGTRAP"] - 1) & 1)

    def _status(self, field: str) -> int:
        """Reads a number from the kernel's account of the program, as hexadecimal. It is 0 where there is none."""
        with contextlib.suppress(OSError, IndexError):
            return int(Path(f"/proc/{self.pid}/status").read_bytes().split(f"\n{field}:".encode())[1].split()[0], 16)
        return 0
