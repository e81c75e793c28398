"""Running a program under GDB, and turning its records into events."""

import asyncio
import contextlib
import json
import re
import shlex
import signal
from collections.abc import Mapping, Sequence
from typing import Any

from dea.api import (
    DEADLINE,
    Binding,
    Breakpoint,
    Crashed,
    DeaError,
    Exited,
    Forked,
    Host,
    Move,
    Notice,
    Process,
    Stopped,
    Target,
    Throw,
    Value,
)
from dea.backends.embedded import LOADER, EmbeddedDebuggee, result_of
from dea.backends.gdb.breakpoints import Breakpoints
from dea.backends.gdb.mi import Mi, MiError, Record

LOAD_DEADLINE = 120
"""For reading the symbols of a large program."""

SETTINGS = (
    "mi-async on",
    "confirm off",
    "pagination off",
    "width 0",
    "host-charset UTF-8",
    "max-value-size 67108864",
    "print frame-arguments none",
    "print null-stop on",
    "print thread-events off",
    "print static-members off",
    "breakpoint always-inserted on",
    "unwindonsignal on",
)
ROUTINE_SIGNALS = "SIGPIPE SIGUSR1 SIGUSR2 SIGHUP SIGTERM SIGCONT " + " ".join(f"SIG{n}" for n in range(32, 65))

_MOVES = {
    "continue": "-exec-continue",
    "over": "-exec-next",
    "into": "-exec-step",
    "out": "-exec-finish",
    "instruction": "-exec-step-instruction",
}
_FAULTS = ("SIGSEGV", "SIGBUS")
_CONDITION_ERROR = re.compile(r"Error in testing [^\n]*?(?: (\d+)[.\d]*)?:\n([^\n]*)")


class GdbDebuggee(EmbeddedDebuggee):
    def __init__(self, process: Process, target: Target, host: Host) -> None:
        self._process = process
        self._target = target
        self._emit = host.emit
        self._mi = Mi(process, self._notified, lambda cause: self._emit(Crashed(cause)))
        self._breakpoints = Breakpoints(self._mi, host.emit, self._defer_condition)
        self._threads: set[str] = set()
        self._log = ""
        """What GDB has complained of since the program last resumed."""
        self._held = asyncio.Event()
        self._started = False
        self._entry: str | None = None
        self._moving = False
        """False while only an evaluation runs the program: its stops are no events."""
        self._describing: asyncio.Task[None] | None = None

    async def load(self, wrapper: Sequence[str]) -> None:
        """Starts the program, and holds it at its first instruction."""
        assert self._target.program
        name = self._target.program.name
        try:
            loading = (await self._mi.command("-list-features", LOAD_DEADLINE)).console
            if "No debugging symbols found" in loading:
                self._emit(Notice(f"{name} has no debug information: build it with -g for lines and variables"))
            await asyncio.gather(*(self._mi.command(f"-gdb-set {setting}") for setting in SETTINGS))
            await self._embed()
            await self._mi.console(f"handle {ROUTINE_SIGNALS} nostop noprint pass")
            await self._mi.console("handle SIGINT stop print pass")
            await self._mi.console("handle SIGSTOP stop print nopass")
            await self._mi.console(f"set exec-wrapper {shlex.join(wrapper)}")
            await self._mi.console("starti", LOAD_DEADLINE)
            await asyncio.wait_for(self._held.wait(), LOAD_DEADLINE)
        except (MiError, TimeoutError) as error:
            hint = "Check that it runs by itself on this machine, and that ptrace is allowed"
            raise DeaError("launch_failed", f"GDB could not start {name}: {error} {self._log}".strip(), hint) from None

    async def ask(self, operation: str, *, deadline: float = DEADLINE, **arguments: Any) -> Any:
        try:
            printed = await self._mi.console(f"dea {json.dumps([operation, arguments])}", deadline)
        except MiError as error:
            raise DeaError("internal", f"{operation}: {error}", "This is a fault in dea, or in GDB") from None
        return result_of(json.loads(printed.rpartition("\ndea:")[2].partition("\n")[0]))

    async def run_code(self, operation: str, timeout: float, **arguments: Any) -> Any:
        # GDB reads no command while it calls a function. It passes this signal on, and unwinds the call.
        loop = asyncio.get_running_loop()
        alarm = loop.call_later(timeout, self._process.signal, signal.SIGINT)
        asking = asyncio.ensure_future(self.ask(operation, deadline=timeout + 4, **arguments))
        asking.add_done_callback(lambda _: alarm.cancel())
        try:
            return await asyncio.shield(asking)
        except DeaError as error:
            if loop.time() >= alarm.when() and error.code in ("eval_failed", "internal"):
                message = f"The evaluation ran for {timeout:g} s, and was interrupted"
                raise DeaError("timeout", message, "Raise timeout") from None
            if "signaled while in a function called" in error.message:
                raise DeaError(
                    "eval_failed", "The function crashed, and its call was undone", "Check its arguments"
                ) from None
            raise

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        try:
            return await self._breakpoints.add(breakpoint)
        except MiError as error:
            raise DeaError("bad_argument", str(error), "Use FILE:LINE, or a function's name") from None

    async def remove_breakpoint(self, id: int) -> None:
        await self._breakpoints.remove(id)

    async def hit_counts(self) -> Mapping[int, int]:
        return self._breakpoints.hit_counts()

    async def resume(self, move: Move) -> None:
        first, self._started = not self._started, True
        if first and self._target.stop_on_entry and not await self._break_at_main():
            self._emit(Stopped(reason="entry", thread=1))
            return
        await self._breakpoints.rearm()
        frame = move.frame
        command = _MOVES[move.kind] + (f" --thread {frame.thread} --frame {frame.index}" if frame else "")
        self._log, self._moving = "", True
        try:
            await self._mi.command(command)
        except MiError as error:
            self._moving = False
            if "outermost frame" not in str(error):
                raise DeaError(
                    "unsupported", f"GDB cannot do that here: {error}", "Use another step, or run_continue"
                ) from None
            await self.resume(Move("continue"))

    async def pause(self) -> None:
        await self.ask("interrupt")

    async def close(self) -> None:
        self._mi.close(DeaError("wrong_state", "The program has exited", "session_wait says how"))
        if self._describing:
            self._describing.cancel()

    async def _embed(self) -> None:
        folder = {"folder": str(LOADER.parent.parent)}
        try:
            await self._mi.console(f"python exec(open({str(LOADER)!a}, 'rb').read(), {folder!a})")
            await self._mi.console("python __import__('_dea.backends.gdb.inside.inspector', fromlist='*').install()")
        except MiError as error:
            message = f"This GDB cannot run dea's Python code: {self._log.strip()[-200:] or error}"
            raise DeaError("unavailable", message, "Use a GDB built with Python 3.9+; see dea doctor") from None

    async def _break_at_main(self) -> bool:
        with contextlib.suppress(MiError):
            self._entry = (await self._mi.command("-break-insert -t --qualified main")).fields["bkpt"]["number"]
        return self._entry is not None

    async def _defer_condition(self, id: int, condition: str) -> None:
        await self.ask("defer_condition", id=id, condition=condition)

    def _notified(self, kind: str, record: Record) -> None:
        match kind:
            case "stopped":
                self._stopped(record)
            case "breakpoint-modified":
                self._breakpoints.modified(record["bkpt"])
            case "library-loaded":
                self._breakpoints.library_loaded(record["id"])
            case "thread-group-started":
                self.pid = int(record["pid"])
            case "thread-created":
                self._threads.add(record["id"])
            case "thread-exited":
                self._threads.discard(record["id"])
            case "log":
                self._log = (self._log + record["text"])[-2000:]
            case "console" if record["text"].startswith("[Detaching after fork"):
                self._emit(Forked())

    def _stopped(self, record: Record) -> None:
        reasons = record.get("reason", [])
        reasons = [reasons] if isinstance(reasons, str) else reasons
        if "exited-signalled" in reasons:
            self._emit(Exited(signal=record["signal-name"]))
        elif "exited" in reasons or "exited-normally" in reasons:
            self._emit(Exited(int(record.get("exit-code", "0"), 8)))
        elif self._moving:
            self._moving = False
            self._describing = asyncio.create_task(self._announce(reasons, record))
        self._held.set()

    async def _announce(self, reasons: Sequence[str], record: Record) -> None:
        thread = int(record.get("thread-id", 1))
        fields: dict[str, Any] = self._cause(reasons, record)
        with contextlib.suppress(DeaError):  # the stop is reported even if its details cannot be had
            if fields["reason"] == "exception":
                fields["exception"] = await self.ask("describe_throw", thread=thread)
            elif fields.get("signal") in _FAULTS:
                fields["message"] = f"at address {await self.ask('fault_address', thread=thread):#x}"
            elif "return-value" in record:
                fields["returned"] = Value(*await self.ask("returned"))
        self._emit(Stopped(thread=thread, thread_count=len(self._threads), **fields))

    def _cause(self, reasons: Sequence[str], record: Record) -> dict[str, Any]:
        if due := self._breakpoints.due():
            if failed := _CONDITION_ERROR.search(self._log):
                id = self._breakpoints.id_of(failed[1] or record["bkptno"])
                return {
                    "reason": "condition_error",
                    "breakpoints": (due[0].id if id is None else id,),
                    "message": failed[2],
                }
            thrown = isinstance(due[0].location, Throw)
            return {
                "reason": "exception" if thrown else "breakpoint",
                "breakpoints": tuple(it.id for it in due),
            }
        if "signal-received" in reasons:
            name = record["signal-name"]
            return {"reason": "pause"} if name in ("SIGSTOP", "0") else {"reason": "signal", "signal": name}
        if "breakpoint-hit" in reasons:  # if not main's, one that has been removed since
            return {"reason": "entry" if record.get("bkptno") == self._entry else "pause"}
        return {"reason": "step"}
