"""dea's breakpoints in GDB's terms."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from dea.api import Address, Binding, Breakpoint, DeaError, Event, Function, Line, Place, Rebound, Throw
from dea.backends.gdb.mi import Mi, MiError, Record, quote
from dea.backends.native.programs import check_condition

NEVER = 2**31 - 1
_NO_RUNTIME = "no C++ runtime is loaded"


@dataclass
class _Entry:
    breakpoint: Breakpoint
    binding: Binding
    hits: int = 0
    stops_at: int | None = 1
    """The hit at which GDB will next stop."""


class Breakpoints:
    def __init__(
        self,
        mi: Mi,
        emit: Callable[[Event], None],
        defer_condition: Callable[[int, str], Awaitable[None]],
    ) -> None:
        self._mi = mi
        self._emit = emit
        self._defer_condition = defer_condition
        self._entries: dict[str, _Entry] = {}
        """By GDB's number."""
        self._throws_work = False

    async def add(self, breakpoint: Breakpoint) -> Binding:
        if breakpoint.condition:
            check_condition(breakpoint.condition)
        # It is made disabled and enabled last, since the program may be running.
        record, why = await self._insert(breakpoint)
        number = record["number"]
        entry = self._entries[number] = _Entry(breakpoint, self._binding(record, why))
        try:
            await self._set_condition(number, entry)
            await self._arm(number, entry)
            await self._mi.command(f"-break-enable {number}")
        except MiError as error:
            await self.remove(breakpoint.id)
            raise DeaError("bad_argument", f"The condition is refused: {error}", "Use names in scope there") from None
        return entry.binding

    async def remove(self, id: int) -> None:
        for number in [number for number, entry in self._entries.items() if entry.breakpoint.id == id]:
            del self._entries[number]
            await self._mi.command(f"-break-delete {number}")

    def hit_counts(self) -> dict[int, int]:
        return {entry.breakpoint.id: entry.hits for entry in self._entries.values()}

    def due(self) -> list[Breakpoint]:
        """Those that caused the stop. GDB names only the first of several on a line."""
        return [entry.breakpoint for entry in self._entries.values() if entry.hits >= (entry.stops_at or NEVER)]

    def id_of(self, number: str) -> int | None:
        return self._entries[number].breakpoint.id if number in self._entries else None

    async def rearm(self) -> None:
        for number, entry in list(self._entries.items()):
            if entry.hits >= (entry.stops_at or NEVER):
                await self._arm(number, entry)

    def modified(self, record: Record) -> None:
        if entry := self._entries.get(record["number"]):
            entry.hits = int(record.get("times", entry.hits))
            self._rebind(entry, self._binding(record, entry.binding.why or "its library was unloaded"))

    def library_loaded(self, path: str) -> None:
        if re.search(r"libstdc\+\+|libc\+\+abi", path):
            self._throws_work = True
            for entry in self._entries.values():
                if isinstance(entry.breakpoint.location, Throw):
                    self._rebind(entry, Binding(bound=True))

    async def _insert(self, breakpoint: Breakpoint) -> tuple[Record, str]:
        """GDB's record of it, and the reason to give if it is pending."""
        match breakpoint.location:
            case Throw(type):
                pattern = f" -r {quote(f'(^|::){re.escape(type)}$')}" if type else ""
                return (await self._mi.command(f"-catch-throw{pattern}")).fields["bkpt"], _NO_RUNTIME
            case Line(file, line):
                where, why = (
                    f"--source {quote(file)} --line {line}",
                    f"no loaded code was built from {Path(file).name}",
                )
            case Function(name):
                where, why = f"--function {quote(name)}", f"no function {name} has been loaded"
            case Address(address):
                await self._check_address(address)
                where, why = f"*{address:#x}", ""
        try:
            return (await self._mi.command(f"-break-insert -d {where}")).fields["bkpt"], why
        except MiError as error:
            self._refuse_unless_loadable(breakpoint, str(error))
        return (await self._mi.command(f"-break-insert -d -f {where}")).fields["bkpt"], why

    def _refuse_unless_loadable(self, breakpoint: Breakpoint, refusal: str) -> None:
        location = breakpoint.location
        if isinstance(location, Line) and refusal.startswith(("No line", "No compiled code")):
            message = f"{Path(location.file).name} has no code at or after line {location.line}"
            raise DeaError("not_found", message, "Choose a line with code")
        if not re.match(r"No source file|No symbol table|Function .* not defined|Can't find member", refusal):
            raise DeaError("bad_argument", refusal, "Use FILE:LINE, or a function's name")

    async def _check_address(self, address: int) -> None:
        try:
            await self._mi.command(f"-data-read-memory-bytes {address:#x} 1")
        except MiError:
            raise DeaError("not_found", f"Nothing is mapped at {address:#x}", "Use an address of this run") from None

    async def _set_condition(self, number: str, entry: _Entry) -> None:
        condition = entry.breakpoint.condition
        if condition and not entry.binding.place:
            await self._defer_condition(entry.breakpoint.id, condition)
            condition = f"$dea_holds({entry.breakpoint.id})"
        if condition:
            await self._mi.console(f"condition {number} {condition}")

    async def _arm(self, number: str, entry: _Entry) -> None:
        """Hit rules are GDB's ignore counts, set anew after each stop."""
        rule = entry.breakpoint.hits
        entry.stops_at = rule.next_stop(entry.hits) if rule else entry.hits + 1
        if ignored := (entry.stops_at or NEVER) - entry.hits - 1:
            await self._mi.command(f"-break-after {number} {ignored}")

    def _binding(self, record: Record, why: str) -> Binding:
        if record.get("type") == "catchpoint":
            return Binding(self._throws_work, why=None if self._throws_work else _NO_RUNTIME)
        first = (record.get("locations") or [record])[0]
        if not first.get("addr", "").startswith("0x"):
            return Binding(bound=False, why=why)
        place = Place(
            file=first.get("fullname"),
            line=int(first["line"]) if "line" in first else None,
            function=first.get("func") or first.get("at", "").strip("<>").partition("+")[0] or None,
            address=None if "line" in first else int(first["addr"], 16),
        )
        return Binding(bound=True, place=place)

    def _rebind(self, entry: _Entry, binding: Binding) -> None:
        if binding != entry.binding:
            entry.binding = binding
            self._emit(Rebound(entry.breakpoint.id, binding))
