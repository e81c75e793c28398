"""Builds the breakpoints on watches, throws and panics from traps, so that every debugger agrees on them."""

from __future__ import annotations

import contextlib
import sys
from itertools import islice
from math import inf

from ....portable.sources import is_user_source
from ...messages import RefusalError, StopInfo
from ..messages import Framework, TrapOperations
from .crash_details import CrashDetails
from .frameworks import FRAMEWORKS, TestFramework
from .kinds import StructView
from .machine import MachineInspector
from .raw import UnreadableError
from .views import View
from .watches import REGISTERS, WatchedMemory, owner_of

MAX_DEPTH = 2000
MAX_WATCHED = 4096
"""Bytes, where the debugger compares them after each instruction and needs no debug register."""
INPUT_CALLS = ("read", "pread" if sys.platform == "darwin" else "pread64", "recv", "recvfrom")
"""A debug register does not see the kernel write, so a watch is also compared when one of these has returned."""
_UNSEEN = "It changed since the last stop, and the processor did not tell where, as in a system call"


class TrapBreakpoints(TrapOperations):
    """Keeps the watches and the throws, and turns the traps that were hit into their stops."""

    def __init__(self, machine: MachineInspector) -> None:
        self._machine = machine
        self._watches: dict[int, WatchedMemory] = {}
        self._throws: dict[int, str | None] = {}
        self._conditions: dict[int, str | None] = {}
        self._framework: TestFramework | None = None

    def catch_panics(self, symbol: str) -> None:
        self._machine.set_trap("panic", symbol)

    def catch_failed_checks(self, framework: Framework, symbol: str, string_size: int) -> None:
        self._framework = FRAMEWORKS[framework](self._machine, string_size)
        self._machine.set_trap("check", symbol)

    def running_test(self, thread: int) -> str | None:
        return self._framework.running_test(thread) if self._framework else None

    def add_throw(self, id: int, type: str | None, condition: str | None) -> None:
        if not self._throws:
            self._machine.set_trap("throw", "__cxa_throw")
        self._throws[id], self._conditions[id] = type, condition

    def add_watch(
        self, id: int, thread: int, index: int, expression: str, condition: str | None, hardware: bool
    ) -> None:
        machine = self._machine
        try:
            view = machine.find(thread, index, expression)
            address = view.raw and view.raw.address()
            if not (view.raw and address and view.raw.type.size):
                message = f"{expression} does not lie in memory: it is computed, a bit field or in a register"
                raise RefusalError("unsupported", message, "Name a variable, a field or an element")
            if _owns_memory(view):
                message = f"{expression} keeps what it holds on the heap"
                raise RefusalError("unsupported", message, "Name one of its elements")
            if view.raw.type.size > MAX_WATCHED:
                message = f"{expression} is {view.raw.type.size} bytes, and at most {MAX_WATCHED} can be watched"
                raise RefusalError("limit", message, "Name one field or element")
            owner = owner_of(address, thread, islice(machine.frame_addresses(thread), MAX_DEPTH))
            watch = WatchedMemory(expression, machine, view.raw, owner, rust=machine.is_rust(thread, index))
        except UnreadableError as error:
            raise RefusalError("not_found", str(error), "Try at a stop where it is in scope and can be read") from None
        if hardware and sum(len(it.pieces()) for it in (watch, *self._watches.values())) > REGISTERS:
            raise _too_large(expression, watch.size)
        machine.set_watch_trap(f"watch {id}", watch.pieces() if hardware else [(watch.address, watch.size)])
        if owner:
            machine.set_trap(f"return {id}", owner.returns_to)
        if hardware and sys.platform != "win32":
            machine.set_buffer_trap(f"input {id}", INPUT_CALLS, range(watch.address, watch.address + watch.size))
            machine.set_trap(f"exit {id}", "_exit")  # the last chance to compare it
            if index:  # the thread may be waiting in such a call already
                self._trap_return(id, thread)
        self._watches[id], self._conditions[id] = watch, condition

    def remove_watch_or_throw(self, id: int) -> None:
        self._watches.pop(id, None)
        self._throws.pop(id, None)
        for kind in ("watch", "return", "input", "filled", "exit"):
            self._machine.remove_trap(f"{kind} {id}")
        if not self._throws:
            self._machine.remove_trap("throw")

    def reset_watches(self) -> None:
        self._machine.traps_hit()
        for watch in self._watches.values():
            with contextlib.suppress(UnreadableError):
                watch.change()

    def trap_stops(self, thread: int, reverse: bool, only: int | None) -> list[StopInfo]:
        hit, found = self._machine.traps_hit(), []
        for id in [it for it in self._watches if only in (None, it)]:
            with contextlib.suppress(UnreadableError):  # its memory has been unmapped
                found += [self._changed(id, thread, reverse, hit), self._ended(id, thread, reverse)]
        if "throw" in hit:
            found.append(self._thrown(thread, *CrashDetails(self._machine).thrown(thread)))
        if "panic" in hit:
            found += map(self._panicked, self._machine.threads_at_trap("panic", thread))
        if "check" in hit and self._framework:
            found += map(self._framework.failed_check, self._machine.threads_at_trap("check", thread))
        return [stop for stop in found if stop]

    def _panicked(self, thread: int) -> StopInfo:
        panic = CrashDetails(self._machine).panic(thread)
        stop = self._thrown(thread, ["panic"], panic, lowest=1) or StopInfo("exception", exception=panic)
        return stop._replace(thread=thread)

    def _changed(self, id: int, thread: int, reverse: bool, hit: set[str]) -> StopInfo | None:
        """Compares a watch, whatever the program has stopped for."""
        machine = self._machine
        if f"filled {id}" in hit:
            machine.remove_trap(f"filled {id}")
        if f"input {id}" in hit:
            self._trap_return(id, thread)
        seen = f"watch {id}" in hit or f"filled {id}" in hit
        reused = self._has_returned(id, thread, reverse) and (seen or f"return {id}" not in hit)  # as after a longjmp
        if reused or not (change := self._watches[id].change()):
            return None
        if not seen:
            return self._if_due(thread, [id], StopInfo("watch", changes=(change,), message=_UNSEEN))
        pc, _ = next(machine.frame_addresses(thread))
        by = machine.place_at(pc if reverse else pc - 1)  # the trap comes after the write, but backwards before it
        if not is_user_source(by.file) and (caller := machine.user_frame(thread)):  # as in memcpy
            by = caller[1]
        return self._if_due(thread, [id], StopInfo("watch", changes=(change,), by=by))

    def _ended(self, id: int, thread: int, reverse: bool) -> StopInfo | None:
        """Removes a watch on a local whose function has returned."""
        if not self._has_returned(id, thread, reverse):
            return None
        stop = StopInfo("watch", breakpoints=(id,), message=f"{self._watches[id].path} is gone with its frame")
        self.remove_watch_or_throw(id)
        return stop if self._machine.user_frame(thread) else None  # else `main` or a thread has ended

    def _has_returned(self, id: int, thread: int, reverse: bool) -> bool:
        """Backwards, no trap marks the call's start, so the program may be inside an earlier call by now."""
        owner, stack = self._watches[id].owner, self._machine.frame_addresses(thread)
        if not owner or owner.thread != thread:
            return False
        if reverse:
            return (owner.returns_to, owner.limit) not in islice(stack, 1, MAX_DEPTH)
        return next(stack)[1] >= owner.limit

    def _trap_return(self, id: int, thread: int) -> None:
        """Sets a trap for the return of the call that may fill watched memory."""
        self._machine.remove_trap(f"filled {id}")
        for pc, _ in islice(self._machine.frame_addresses(thread), 1, 2):
            self._machine.set_trap(f"filled {id}", pc)

    def _thrown(self, thread: int, classes: list[str], description: str, lowest: float = -inf) -> StopInfo | None:
        ids = [
            id
            for id, type in self._throws.items()
            if id >= lowest and (not type or any(f"::{name}".endswith(f"::{type}") for name in classes))
        ]
        return self._if_due(thread, ids, StopInfo("exception", exception=description))

    def _if_due(self, thread: int, ids: list[int], stop: StopInfo) -> StopInfo | None:
        """Gives a stop the breakpoints whose conditions hold. Returns None if none does."""
        due = []
        for id in ids:
            try:
                if not (condition := self._conditions[id]) or self._holds(id, thread, condition):
                    due.append(id)
            except UnreadableError as error:
                return StopInfo("condition_error", breakpoints=(id,), message=str(error))
        return stop._replace(breakpoints=tuple(due)) if due else None

    def _holds(self, id: int, thread: int, condition: str) -> bool:
        """Tests a condition in the frame that owns a watched variable, or else in the user's nearest."""
        if owner := self._watches[id].owner if id in self._watches else None:
            frames = enumerate(islice(self._machine.frame_addresses(owner.thread), MAX_DEPTH))
            thread, index = owner.thread, next((index - 1 for index, (_, sp) in frames if sp >= owner.limit), 0)
        else:
            index, _ = self._machine.user_frame(thread) or (0, None)
        return self._machine.holds(thread, index, condition)


def _owns_memory(view: View) -> bool:
    """Says whether a value is a container or a string, or has one among its fields."""
    if isinstance(view, StructView):
        return any(_owns_memory(part.view) for part in view.parts(0, MAX_WATCHED))
    return bool(view.raw and view.raw.type.kind == "struct" and (view.composite or view.string(0)))


def _too_large(expression: str, size: int) -> RefusalError:
    message = f"{expression} is {size} bytes; the processor watches {REGISTERS} words in all"
    return RefusalError("limit", message, "Watch one field or element, or remove another watch")
