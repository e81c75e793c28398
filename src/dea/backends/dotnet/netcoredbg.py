"""Defines the `netcoredbg` backend, which drives Samsung's adapter and works around its quirks."""

import asyncio
import contextlib
import os
import re
import signal
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from dea.api import (
    Availability,
    Backend,
    Breakpoint,
    Command,
    DeaError,
    Debuggee,
    Exited,
    Feature,
    Frame,
    Host,
    Launcher,
    Move,
    Release,
    Stopped,
    Target,
    Within,
    hookimpl,
)
from dea.backends.dotnet import reloading, versions
from dea.backends.dotnet.backend import DotnetBackend
from dea.backends.dotnet.csharp import find_sdk
from dea.backends.dotnet.expressions import is_query, masked, needs_compiler
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.backends.dotnet.netcoredbg_mi import MiClient, quote
from dea.backends.dotnet.netcoredbg_values import NetcoredbgMembers, NetcoredbgValues
from dea.dap import Adapter, Body, Plan, Point, RefusedError

_CODES = {
    "0x80070057": "the process has no .NET runtime that can be debugged",
    "0x80004005": "the runtime did not answer: is DOTNET_EnableDiagnostics off, or is dbgshim missing?",
    "0x80070005": "access was denied",
    "0x8013132e": "another debugger is attached",
    "0x80131c08": "the runtime did not answer: another debugger may be attached",
    "0x80131c3c": "the runtime's debugging library is missing",
}
_CACHES_KEPT = ("0x80004001", "0x80131505")
"""How `-apply-deltas` fails after it has applied them: no thread could run code, or that code had to wait."""
_BEYOND_IT = re.compile(r"\.Length\b|(&&|\|\|).*\w\(")
"""Finds what dea has to test itself in a condition: a length, or a call that `&&` or `||` may skip."""
_ANY_THROW = Breakpoint(-2, Within())
"""Stands among the breakpoints while a pause is wanted. Its location matches no exception, so none is reported."""


class NetcoredbgDebuggee(reloading.ReloadingDebuggee):
    members = NetcoredbgMembers
    reader = NetcoredbgValues
    # It hides no errors, but takes long over its first condition, and a pause meanwhile finds no stack.
    hides_condition_errors = True

    def __init__(self, adapter: Adapter, target: Target) -> None:
        if target.flag("reload"):
            assert adapter.process
            adapter.client = self._mi = MiClient(adapter.client.peer, adapter.process)
        self._explaining = asyncio.Lock()
        super().__init__(adapter, target)

    async def prepare(self) -> None:
        await super().prepare()
        self.adapter.log_entry = r"/NETCOREDBG\(.*"

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        plan, condition = await super().plan(breakpoint), breakpoint.condition or ""
        beyond_it = needs_compiler(condition) or is_query(condition) or _BEYOND_IT.search(masked(condition))
        return replace(plan, keeps_condition=bool(beyond_it))

    async def fetch_stack(self, thread: int) -> list[Body]:
        """Gets the live frames behind an exception in a library, for which netcoredbg lists the exception's trace.

        It does so for any request whose first frame has no source, so the frames above the user's stay nameless.
        """
        trace = await super().fetch_stack(thread)
        skipped: list[Body] = []
        while trace and _is_recorded(trace[0]):
            skipped.append({"id": trace[len(skipped)]["id"], "name": "[External Code]"})
            asked = {"threadId": thread, "startFrame": len(skipped)}
            live = (await self.request("stackTrace", asked))["stackFrames"]
            if not (live and _is_recorded(live[0])):
                first: Body = next((it for it in live if it.get("source")), {})
                is_alive = (first.get("source"), first.get("line")) == (trace[0]["source"], trace[0]["line"])
                return skipped + live if is_alive else trace
        return trace

    def read_stack(self, thread: int, found: Sequence[Body]) -> list[tuple[Frame, int]]:
        """Notes the frames that have ended. Where `await` throws again, netcoredbg lists them under others' ids."""
        stack = super().read_stack(thread, found)
        self.values.ended.update(it["id"] for it in found if _is_recorded(it))
        return stack

    def receive(self, event: str, body: Body) -> None:
        if event == "output" and body.get("output", "").startswith("Breakpoint error: "):
            self.condition_failed = True
        else:
            super().receive(event, body)

    def exit_of(self, code: int) -> Exited:
        """Reads its log for a signal, since it reports death by any as exit code 1."""
        log = self.adapter.process.complaints() if self.adapter.process else ""
        if code == 1 and (killed := re.search(r"Killed by signal (\d+)", log)):
            return Exited(signal={it.value: it.name for it in signal.Signals}.get(int(killed[1]), f"SIG{killed[1]}"))
        return Exited(code) if self.target.launches else super().exit_of(code)

    async def _stop_at_anything(self) -> None:
        """Here a throw that nobody asked for freezes a pause too."""
        await super()._stop_at_anything()
        await self.breakpoints.add(Point(_ANY_THROW, Plan(filters=self.throw_filters), trusted=True))

    @contextlib.asynccontextmanager
    async def holding(self) -> AsyncIterator[None]:
        """Takes the same care as a pause does."""
        if self._mi.running:
            await self._stop_at_anything()
        async with self.between_hits():
            was_running = await self._mi.hold()
            async with self._explaining:
                try:
                    await self.breakpoints.remove(_ANY_THROW.id)
                    yield
                finally:
                    if was_running:
                        self.stacks, self.values = {}, self.read_values()
                        await self.request("continue", {"threadId": 0})

    async def apply(self, assembly: str, deltas: Sequence[str]) -> bool:
        try:
            await self._mi.send("-apply-deltas", *map(quote, (assembly, *deltas)))
        except RefusedError as refusal:
            if not refusal.reason.endswith(_CACHES_KEPT):
                message = f"The runtime failed to apply the edit to {assembly} ({refusal.reason})"
                raise DeaError("outcome_unknown", message, "Use session_restart") from None
            return False
        return True

    async def explain(self, event: Body) -> Stopped:
        async with self._explaining:
            await self.breakpoints.remove(_ANY_THROW.id)
            return await super().explain(event)

    async def resume(self, move: Move) -> None:
        try:
            await super().resume(move)
        except DeaError as error:  # a launch or an attach fails only here, with a bare code
            code = re.search(r"Failed command 'configurationDone' : (0x\w+)", error.message)
            if not code or code[1] not in _CODES:
                raise
            message = error.message.replace(code[0], f"{_CODES[code[1]]} ({code[1]})")
            raise DeaError(error.code, message, error.hint) from None


def _is_recorded(frame: Body) -> bool:
    """Says whether a frame comes from an exception's trace, and not from the stack."""
    return bool(frame.get("source")) and frame.get("moduleId") == ""


class Netcoredbg(DotnetBackend):
    name = "netcoredbg"
    variable = "NETCOREDBG_PATH"
    rank = 40
    tested_version = versions.NETCOREDBG
    features = DotnetBackend.features | {Feature.ASSIGN, Feature.RELOAD}
    options = MappingProxyType({**DotnetBackend.options, **reloading.OPTIONS})
    debuggee = NetcoredbgDebuggee

    def installation(self) -> Release:
        return versions.netcoredbg_release()

    async def check(self, launcher: Launcher) -> Availability:
        found = await super().check(launcher)
        return replace(found, note=". ".join(filter(None, (found.note, await self._reload_note(launcher)))))

    async def _reload_note(self, launcher: Launcher) -> str:
        """Tries the flag, which only a build with netcoredbg's own start-up hook lists in its help."""
        if (await launcher.run(Command([str(self.find()), "--hot-reload", "--version"]))).code != 0:
            return "This build cannot do Edit and Continue"
        try:
            find_sdk()
        except DeaError:
            return "Edit and Continue, lambdas and casts need the .NET SDK, which was not found"
        return "It can do Edit and Continue, with the option reload"

    async def prepare(self, target: Target, host: Host) -> Target:
        return await super().prepare(await reloading.taking_edits(target, host.launcher), host)

    async def start(self, target: Target, host: Host) -> Debuggee:
        return await super().start(await reloading.taking_edits(target, host.launcher), host)

    async def version(self, adapter: Path, launcher: Launcher) -> str:
        said = (await launcher.run(Command([str(adapter), "--version"]))).output
        if not (found := re.search(r"debugger (\S+)", said)):
            raise DeaError(
                "unavailable",
                f"{adapter} is not a working netcoredbg: {said.strip()[:100]}",
                "Run dea setup netcoredbg",
            )
        return found[1]

    def command(self, target: Target, host: Host) -> Command:
        # Never --server, which listens on every interface.
        protocol = ["--interpreter=mi", "--hot-reload"] if target.flag("reload") else ["--interpreter=vscode"]
        argv = [str(self.find()), *protocol]
        if target.launches and os.name == "nt":  # which has no exec, so the program inherits from the adapter
            if target.stdin is not None:
                raise DeaError("unsupported", "netcoredbg gives a program no stdin on Windows", "Start it, and attach")
            program = self.program_command(target)
            return Command([*argv, "--", *program.argv], program.cwd, program.env)
        if target.launches:
            # Its own launch has no stdin, ignores a bad cwd, and drops all of env for one removal.
            argv += ["--", *host.launcher.wrapper(self.program_command(target))]
        return Command(argv, env=self.adapter_environment(target) | {"LOG_OUTPUT": "stderr"})

    def configuration(self, target: Target) -> Body:
        if target.attach:
            return {"processId": target.attach}
        main = target.program and read_assembly(target.program)
        # Optimized code is not "my code", and would take no breakpoint.
        return {"stopAtEntry": target.stop_on_entry, "justMyCode": not (main and main.optimized)}


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Netcoredbg()]
