"""Implements the session protocol in terms of DAP."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from dea.api import Binding, Breakpoint, DeaError, Escape, Exited, Frame, Function, Line, Module, Printed, Target, Throw
from dea.dap.adapter import Adapter
from dea.dap.breakpoints import Plan, Point
from dea.dap.client import Body, RefusedError
from dea.dap.moves import MOVES, DapMoves
from dea.dap.processes import descends_from

_RESUMING = {*MOVES.values(), "stepBack", "reverseContinue", "goto", "restartFrame"}
_MANAGED = re.compile(
    r"initialize|launch|attach|configurationDone|disconnect|restart|set(Function|Exception)?Breakpoints"
)


class DapDebuggee(DapMoves):
    """Debugs one program through a debug adapter. A subclass overrides whatever its adapter does differently.

    Each layer does one job, and uses only those listed before it:

    - `DapInspection` reads stacks and values. Its hooks are `read_values`, `fetch_stack`, `read_stack` and `holds`.
    - `DapStops` says what a stop means: the attributes for exceptions and conditions, `explain`, `hit`
      and `is_entry`.
    - `DapMoves` resumes and pauses: `silent_pause`, `false_continued` and `between_hits`.
    - This class opens and closes the session, takes in events and sets breakpoints: `prepare`, `receive`, `plan`.
    """

    def __init__(self, adapter: Adapter, target: Target) -> None:
        self.pid = target.attach
        super().__init__(adapter, target)
        self.loaded: dict[object, Module] = {}
        """The program's modules, by the adapter's id."""
        adapter.environment = target.env

    async def open(self, request: str, configuration: Body) -> None:
        """Sends `launch` or `attach`, and returns when breakpoints can be set."""
        if self.target.attach:
            self.adapter.run(self.adapter.watch_pid(self.target.attach))
        try:
            await self.adapter.open(request, configuration, self.receive)
            await self.prepare()
        except BaseException:
            self.adapter.close()
            raise

    async def prepare(self) -> None:
        """Runs once the adapter takes breakpoints, before any is set."""

    def receive(self, event: str, body: Body) -> None:
        """Takes each of the adapter's events, in order."""
        match event:
            case "stopped":
                self._stopped(body)
            case "continued":
                self._continued(body)
            case "breakpoint" if body.get("reason") == "removed":
                self.breakpoints.removed(body["breakpoint"].get("id"))
            case "breakpoint":
                self.breakpoints.changed(body["breakpoint"])
            case "output" if body.get("category") in ("stdout", "stderr"):
                self.emit(Printed(body["category"], body["output"]))
            case "process":
                self.pid = self.pid or body.get("systemProcessId")
                self._watch_child()
            case "exited" if not self.adapter.program:
                self.adapter.exit = self.exit_of(body["exitCode"])
                self.adapter.finish()
            case "module" if body["reason"] == "removed":
                self.loaded.pop(body["module"]["id"], None)
            case "module":
                module, status = body["module"], body["module"].get("symbolStatus")
                symbols = status.lower().startswith("symbols loaded") if status else None
                self.loaded[module["id"]] = Module(module.get("path") or module["name"], symbols)

    def exit_of(self, code: int) -> Exited:
        """Interprets the code in an `exited` event."""
        return Exited(None if code == -1 else code)  # lldb-dap says -1 when it does not know

    async def plan(self, breakpoint: Breakpoint) -> Plan:
        """Says where the adapter is to stop for a breakpoint. Raises if that can never bind."""
        match breakpoint.location:
            case Line() | Function() as site:
                return Plan([site])
            case Throw():
                return Plan(filters=self.throw_filters)
            case Escape():
                return Plan(filters=self.escape_filters)
        raise DeaError("unsupported", f"{self.adapter.client.peer} has no such breakpoints", "Use FILE:LINE")

    async def add_breakpoint(self, breakpoint: Breakpoint) -> Binding:
        plan = await self.plan(breakpoint)
        async with self.between_hits():  # an adapter may take a whole list away for a moment, or halt to change it
            return await self.breakpoints.add(Point(breakpoint, plan, trusted=not self.hides_condition_errors))

    async def remove_breakpoint(self, id: int) -> None:
        async with self.between_hits():
            await self.breakpoints.remove(id)

    async def modules(self) -> Sequence[Module]:
        return list(self.loaded.values())

    async def command(self, command: str, arguments: Mapping[str, Any] | None, frame: Frame | None) -> str:
        if _MANAGED.fullmatch(command):
            message = f"After a raw {command}, the session would no longer know the program's state"
            raise DeaError("unsupported", message, "Use the session_* and breakpoint_* tools")
        here = {"threadId": frame.thread, "frameId": await self.frame_id(frame)} if frame else {}
        arguments = {**here, **(arguments or {})}
        try:
            if command in _RESUMING and self._thread is not None:
                body = await self._go(command, arguments, announce=True)
            elif command == "pause":  # as with dea's own, one that meets a hit may lose it or double it
                async with self.between_hits():
                    body = await self.request(command, arguments)
            else:
                body = await self.request(command, arguments)
        except RefusedError as refusal:
            raise DeaError("bad_argument", refusal.message, "Give a DAP request, with its arguments") from None
        return json.dumps(body, ensure_ascii=False, separators=(",", ":"))

    async def kill(self) -> None:
        await self.adapter.disconnect(kill=True)

    async def close(self) -> None:
        try:
            if not self.target.launches:  # else the launcher ends them all, and sooner
                await self.adapter.disconnect(kill=False)
        finally:
            self.adapter.close()

    def _watch_child(self) -> None:
        """Watches a program that the adapter started, at its stops. The end of a running one is never missed."""
        if self.pid and self.adapter.process and descends_from(self.pid, self.adapter.process.pid):
            self.adapter.run(self.adapter.watch_pid(self.pid, when=lambda: self._thread is not None))
