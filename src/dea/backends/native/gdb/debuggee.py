"""Runs a program under GDB, and turns GDB's records into events."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from dea.api import (
    DEADLINE,
    Binding,
    Breakpoint,
    DeaError,
    Exited,
    Frame,
    Host,
    Move,
    Printed,
    Process,
    Stopped,
    Target,
)
from dea.backends.debuggee import at, to_stopped
from dea.backends.messages import Call, Reply, StopInfo
from dea.backends.native import procfs
from dea.backends.native.debuggee import LOAD_DEADLINE, NativeDebuggee
from dea.backends.native.gdb import startup
from dea.backends.native.gdb.breakpoints import GdbBreakpoints
from dea.backends.native.gdb.messages import REPLY_PREFIX, GdbOperations
from dea.backends.native.gdb.mi import MiClient, MiError, MiRecord, quote
from dea.backends.native.gdb.reverse import ExecutionLog, Mark
from dea.backends.native.inside.names import is_system
from dea.backends.native.programs import start_failure
from dea.backends.native.raw_commands import refuse_takeover
from dea.backends.native.state import Phase

_MOVES = {
    "continue": "-exec-continue",
    "over": "-exec-next",
    "into": "-exec-step",
    "out": "-exec-finish",
    "instruction": "-exec-step-instruction",
}
_STEP_ENDS = {"end-stepping-range", "function-finished", "location-reached"}
_CONDITION_ERROR = re.compile(r"Error in testing [^\n]*?(?: (\d+)[.\d]*)?:\n([^\n]*)")
_DROPPED = re.compile(r"Remote (connection closed|communication error)")
_TAKEOVERS = """
    q[uit], exi[t], r[un], start, starti, k[ill], at[tach], det[ach], disc[onnect], fil[e], core[-file], tar[get],
    she[ll], !, |, pip[e], mak[e], ed[it], python-[interactive], pi, guile-r[epl], expl[ore], tu[i], la[yout], dea
"""
_RUNS = re.compile(
    r"(c|cont|continue|fg|[nsu]|next|step|[ns]i|nexti|stepi|until|advance|fin|finish|j|jump|signal|r[cns]|r[ns]i"
    r"|reverse-[a-z]+)(\s|$)"
)


class GdbDebuggee(NativeDebuggee[GdbOperations]):
    def __init__(self, process: Process, target: Target, host: Host, launch: startup.Launch) -> None:
        super().__init__(target, host)
        self._process, self._launch = process, launch
        self._has_stub = bool(target.connect) or isinstance(launch, startup.Stub)
        self._mi = MiClient(process, self._notified, self._lost)
        self._breakpoints = GdbBreakpoints(self._mi, self, self._on_event, target.program, has_stub=self._has_stub)
        self._execution_log = ExecutionLog(self._mi, host.emit)
        self._threads: set[str] = set()
        self._log = ""
        """What GDB has complained of since the program last resumed."""
        self._entry: str | None = None
        """GDB's number for the breakpoint at `main`, until that is hit."""
        self._returns_struct = False
        """Whether the last move was out of a Rust function whose result GDB cannot find."""
        self._may_be_waiting = True
        """Whether the last stop may have caught a thread in a system call."""
        self._signal: str | None = None
        """The one that the program has stopped with, and gets when it goes on."""
        self._raw_command: str | None = None
        """The one that GDB is carrying out at a stop, and that may resume the program."""

    async def load(self) -> None:
        target = self._target
        try:
            await startup.configure(self._mi, target)
            if self._rescue:
                await self.ask(GdbOperations.hold_open, path=self._rescue.path)
            await startup.start_or_attach(self._mi, target, self._launch)
            if target.core:
                self._thread = int((await self._mi.command("-thread-info")).fields["current-thread-id"])
            else:
                async with asyncio.timeout(LOAD_DEADLINE):
                    await self._state.at_rest.wait()
        except (MiError, TimeoutError, KeyError) as error:
            self._state.ended()
            raise start_failure(target, str(error) if isinstance(error, MiError) else self._log) from None
        if target.flag("record") and not ((target.launches or target.command) and await self._break_at_main()):
            await self._execution_log.begin()
        await self._finish_loading()

    async def _send(self, call: Call, deadline: float) -> Reply:
        try:
            console = await self._mi.console(f"dea {json.dumps(call)}", deadline)
        except MiError as error:
            return Reply(0, error=("internal", f"{call.operation}: {error}", "This is a fault in dea, or in GDB"))
        printed, _, line = console.rpartition(REPLY_PREFIX)
        reply = Reply(*json.loads(line.partition("\n")[0]))
        return reply._replace(result=printed) if call.operation == GdbOperations.execute.__name__ else reply

    async def _interrupt(self) -> None:
        """Sends a signal, since GDB reads no command while it calls a function. It then unwinds the call."""
        if self._traced_here and self.pid and procfs.is_running(self.pid) and sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGSTOP)  # GDB would pass SIGINT on, which a program can block or consume
        else:
            self._process.signal(signal.SIGINT)

    async def hit_counts(self) -> Mapping[int, int]:
        return self._breakpoints.hit_counts() | {id: counter.hits for id, counter in self._trap_hits.items()}

    @contextlib.asynccontextmanager
    async def looking_back(self, watch: Breakpoint) -> AsyncIterator[None]:
        await self.settled()
        mark, held = await self._execution_log.mark(), (self._queued, self._signal, self._thread)
        await self.ask(GdbOperations.set_aside)
        self._queued, self._only_watch = deque(), watch.id
        try:
            await self.add_breakpoint(watch)
            yield
        finally:
            (self._queued, self._signal, self._thread), self._only_watch = held, None
            await self._come_back(watch, mark)

    async def _come_back(self, watch: Breakpoint, mark: Mark) -> None:
        try:
            await self.remove_breakpoint(watch.id)
            await self._execution_log.return_to(mark)
            await self.ask(GdbOperations.put_back)
        except (MiError, DeaError) as error:
            if isinstance(error, DeaError) and error.code in ("wrong_state", "backend_crashed"):  # it is gone
                raise
            raise self._on_crash(f"GDB could not bring the program back to its stop: {error}") from None
        if self._signal:  # the first move has used it up
            with contextlib.suppress(MiError):  # it is one that is not passed on
                await self._mi.console(f"queue-signal {self._signal}")

    async def pause(self) -> None:
        if self._only_watch is not None:
            await self.ask(GdbOperations.halt_replay)
            return
        self._state.pause_asked()
        if self._target.connect or os.name == "nt":
            with contextlib.suppress(MiError):  # it has stopped by itself
                await self._mi.command("-exec-interrupt")
        else:  # a program can block the SIGINT of `-exec-interrupt`
            await self.ask(GdbOperations.signal_program, name="SIGSTOP")

    async def kill(self) -> None:
        async with self._halted():
            self._state.ended()
            await self._mi.console("kill")

    async def builds(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        binary = str(self._target.program)
        try:  # the filter drops the system libraries' thousands of relative names, which take a second to parse
            listing = await self._mi.console("info sources ^[^.]", LOAD_DEADLINE)
        except MiError:  # no symbols are loaded
            return {}
        for line in listing.splitlines():
            if line.endswith(":") and not line.startswith("Source files"):  # GDB 10 does not name the binaries
                binary = line.removeprefix("target:").removesuffix(":")
            elif not is_system(binary):
                files.setdefault(binary, []).extend(
                    os.path.normpath(it) for it in line.split(", ") if os.path.isabs(it)
                )
        return files

    async def _add(self, breakpoint: Breakpoint) -> Binding:
        try:
            async with self._reachable():
                if self._binary.panic:
                    breakpoint = await self._breakpoints.in_rust(breakpoint)
                return await self._breakpoints.add(breakpoint)
        except MiError as error:
            raise DeaError("bad_argument", str(error), "Use FILE:LINE, or a function's name") from None

    async def _addresses(self, id: int) -> Sequence[int]:
        return self._breakpoints.addresses(id)

    async def _remove(self, id: int) -> None:
        async with self._reachable():
            await self._breakpoints.remove(id)

    def _reachable(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Stops the program for the while under a stub, which answers nothing while that runs."""
        return self._halted() if self._has_stub else contextlib.nullcontext()

    async def _break_at_main(self) -> bool:
        if self._entry is None:
            with contextlib.suppress(MiError):
                where = quote(self._binary.main)
                inserted = await self._mi.command(f"-break-insert -t --qualified --function {where}")
                self._entry = inserted.fields["bkpt"]["number"]
        return self._entry is not None

    async def _move(self, move: Move) -> None:
        frame = move.frame
        command = _MOVES[move.kind] + (f" --thread {frame.thread} --frame {at(frame)['index']}" if frame else "")
        self._returns_struct = False
        if frame and move.kind == "out" and self._binary.panic and not move.reverse:
            back = await self.ask(GdbOperations.unsafe_return, **at(frame))
            self._returns_struct = back is not None
            command = (
                f"-exec-until --thread {frame.thread} --frame {at(frame)['index']} *{back:#x}" if back else command
            )
        try:
            await self._breakpoints.rearm(stepping=move.kind != "continue")
            await self._restart_waits()
            await self._execution_log.before_move(reverse=move.reverse)
            self._log = ""
            await self._mi.command(command + " --reverse" * move.reverse)
        except MiError as error:
            if "outermost frame" in str(error):
                await self._move(Move("continue", reverse=move.reverse))
            elif move.reverse and re.search("does not support this command|not currently supported", str(error)):
                raise DeaError("unsupported", self._execution_log.absence, 'Start with options ["record"]') from None
            else:
                hint = "Use another step, or run_continue"
                raise DeaError("unsupported", f"GDB cannot do that here: {error}", hint) from None

    async def _restart_waits(self) -> None:
        is_possible = self._may_be_waiting and self._traced_here and not self._target.flag("record")
        if is_possible and self.pid and procfs.in_system_call(self.pid):
            await self.ask(GdbOperations.restart_waits)

    async def _command(self, command: str, frame: Frame | None) -> str:
        refuse_takeover(command, _TAKEOVERS)
        if not frame:
            async with self._reachable():
                return await self.run_code(DEADLINE, GdbOperations.execute, command=command, thread=None, index=0)
        self._log, self._raw_command = "", command
        try:
            await self._breakpoints.rearm(stepping=True)
            if not _RUNS.match(command):
                printed = await self.run_code(DEADLINE, GdbOperations.execute, command=command, **at(frame))
                if self._state.phase is Phase.STOPPED:
                    await self._breakpoints.review()
                return printed
            # In the foreground, GDB would hear nothing more until the program stops.
            context = f"--thread {frame.thread} --frame {at(frame)['index']}"
            background = quote(command.removesuffix("&") + " &")
            return (await self._mi.command(f"-interpreter-exec {context} console {background}")).console
        except MiError as error:
            raise DeaError("eval_failed", str(error), "The command help lists GDB's commands") from None
        finally:
            self._raw_command = None

    async def _detach(self) -> None:
        if self._state.pause_pending and not (self._target.connect or os.name == "nt"):
            await self.ask(GdbOperations.signal_program, name="SIGCONT")  # else the SIGSTOP on its way would freeze it
        await self._restart_waits()
        try:
            await self._mi.command("-target-detach")
        except MiError as error:
            raise DeaError("cleanup_incomplete", f"GDB did not detach: {error}", "Check the program") from None

    def _hang_up(self) -> None:
        self._mi.close(DeaError.exited())

    async def _complete(self, stop: Stopped, *, at_main: bool, has_returned: bool) -> Stopped:
        if at_main and self._target.flag("record"):
            await self._execution_log.begin()
        if has_returned and stop.reason in ("step", "breakpoint"):
            return replace(stop, returned=await self.ask(GdbOperations.returned, thread=stop.thread))
        if self._returns_struct and (result := await self.ask(GdbOperations.rust_result, thread=stop.thread)):
            return replace(stop, returned=result)
        return self._execution_log.explain(stop, self._log)

    def _lost(self, cause: str) -> DeaError:
        fault = re.search(r"internal-error: .*", self._log)
        return self._on_crash(f"{cause} {fault[0]}" if fault else cause)

    def _notified(self, kind: str, record: MiRecord) -> None:
        self._breakpoints.notified(kind, record)
        match kind:
            case "stopped":
                self._stopped(record)
            case "aborted" if "msg" in record:
                self._aborted(record["msg"])
            case "running" if self._raw_command:
                self._on_raw_resume(reverse=self._raw_command.startswith("r"))
            case "thread-group-started":
                self._on_process(int(record["pid"]))
            case "thread-created":
                self._threads.add(record["id"])
            case "thread-exited":
                self._threads.discard(record["id"])
            case "log" if isinstance(self._launch, startup.FarStub) and _DROPPED.search(record["text"]):
                self._on_crash("The link to gdbserver has dropped")
            case "log":
                self._log = (self._log + record["text"])[-2000:]
            case "target" if self._state.phase is Phase.RUNNING:  # a stub relays the program's output
                self._emit(Printed("stdout", record["text"]))
            case "console" if record["text"].startswith("[Detaching after fork from child"):
                self._on_fork()
            case "console" if "reverse-execution history" in record["text"]:  # GDB 13 gives that stop no reason
                self._log += record["text"]

    def _aborted(self, cause: str) -> None:
        self._log += f"{cause}\n"
        stop = Stopped(reason="pause", thread=self._thread, thread_count=len(self._threads))
        message = f"GDB could not go on: {' '.join(self._log.split())[-200:]}"
        self._on_stop(replace(stop, message=message), partial(self._complete, at_main=False, has_returned=False))

    def _stopped(self, record: MiRecord) -> None:
        reasons = record.get("reason", [])
        reasons = [reasons] if isinstance(reasons, str) else reasons
        self._may_be_waiting = len(self._threads) > 1 or reasons != ["end-stepping-range"]
        if "exited-signalled" in reasons:
            self._on_exit(Exited(signal=record["signal-name"]))
        elif "exited" in reasons or "exited-normally" in reasons:
            self._on_exit(Exited(int(record.get("exit-code", "0"), 8)))
        else:
            if at_main := self._entry is not None and self._breakpoints.was_hit(self._entry):
                self._entry = None
            if _breaks_in(record):
                self._threads.discard(record.pop("thread-id"))
            thread = int(record.get("thread-id", self._thread))
            stop = to_stopped(
                self._cause(reasons, record, at_main)._replace(thread=thread, thread_count=len(self._threads))
            )
            self._signal = stop.signal
            self._on_stop(stop, partial(self._complete, at_main=at_main, has_returned="return-value" in record))
            self._state.loaded()

    def _cause(self, reasons: Sequence[str], record: MiRecord, at_main: bool) -> StopInfo:
        if due := self._breakpoints.due():
            if failed := _CONDITION_ERROR.search(self._log):
                id = self._breakpoints.id_of(failed[1] or record["bkptno"])
                return StopInfo("condition_error", breakpoints=(due[0] if id is None else id,), message=failed[2])
            return StopInfo("breakpoint", breakpoints=tuple(due))
        if "signal-received" in reasons:
            name = record["signal-name"]
            by_stub = name == "SIGINT" and self._target.connect and self._state.pause_pending
            if name in ("SIGSTOP", "0") or by_stub or _breaks_in(record):
                self._state.paused()
                return StopInfo("pause")
            return StopInfo("signal", signal=name)
        if "no-history" in reasons or "No more reverse-execution history" in self._log:
            return StopInfo("pause", message=self._execution_log.at_edge(reverse=self._state.reverse))
        if at_main:
            return StopInfo("entry" if self._target.stop_on_entry else "pause")
        number = record.get("bkptno") or record.get("wpt", {}).get("number")
        if number and self._breakpoints.is_foreign(number):
            return StopInfo("breakpoint", message=f"GDB's own breakpoint {number}")
        unexplained = not reasons and not self._trap_hits  # as at the end of some steps out, and at a trap
        return StopInfo("step" if _STEP_ENDS.intersection(reasons) or unexplained else "pause")


def _breaks_in(stop: MiRecord) -> bool:
    """Says whether a stop is a pause on Windows, which starts a thread that does nothing but trap."""
    function = stop.get("frame", {}).get("func", "")
    return stop.get("signal-name") == "SIGTRAP" and function.endswith(("DbgBreakPoint", "DbgUiRemoteBreakin"))
