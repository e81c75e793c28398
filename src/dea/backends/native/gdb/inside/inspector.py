"""Reads threads, frames, values and memory through GDB's Python API."""

from __future__ import annotations

import contextlib
import os
import re
import signal
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any, Callable

import gdb

from .....portable.sources import is_user_source
from .....portable.values import Value
from ....messages import FrameInfo, PlaceInfo, RefusalError, ThreadInfo
from ...inside.kinds import UnreadableView
from ...inside.machine import MachineInspector
from ...inside.names import call_expression, is_main
from ...inside.raw import RawValue, Type, UnreadableError
from ...inside.scopes import Declared
from ...inside.spelling import preview
from ...inside.views import Item, Reader, View
from ...inside.waits import InterruptedWaits
from ..messages import ControlOperations
from . import calls, stacks, values
from .values import reading

_MAPPING = re.compile(r"(?m)^ *(0x\w+) +(0x\w+)(.*)")
_UNINTERESTING = re.compile(r"[c-gs]s|[fg]s_base|k\d|orig_.*|fp[sc]r|vg|tpidr\d?|pauth_.*|[A-Z].*")


class GdbInspector(MachineInspector, ControlOperations):
    def __init__(self) -> None:
        super().__init__()
        self.at_hit = False
        """Whether GDB is deciding on a breakpoint, during which none may be changed."""
        self._spelled = count()
        self._waits = InterruptedWaits()
        self._traps: dict[str, list[_Trap]] = {}
        self._traps_hit: set[str] = set()

    def threads(self) -> list[ThreadInfo]:
        return sorted(ThreadInfo(thread.global_num, thread.name or "") for thread in gdb.selected_inferior().threads())

    def frames(self, thread: int, start: int, count: int) -> list[FrameInfo]:
        described = []
        for index, frame in enumerate(islice(stacks.stack(thread), start + count)):
            if index < start and not (frame.name() or "").endswith("main"):
                continue
            place = stacks.place(frame.pc(), frame.find_sal(), frame.name())
            caller = stacks.older(frame) if frame.type() != gdb.INLINE_FRAME else None
            # The frame's id is a stack address. With the return address, it tells `f(1); f(2);` apart.
            activation = f"{frame}{caller.pc() if caller else ''}"
            if index >= start:
                described.append(FrameInfo(place, is_user_source(place.file), activation))
            if is_main(place):
                break
        return described

    def frame_addresses(self, thread: int) -> Iterator[tuple[int, int]]:
        with reading():
            yield from ((frame.pc(), int(frame.read_register("sp"))) for frame in stacks.stack(thread))

    def place_at(self, address: int) -> PlaceInfo:
        return stacks.place(address, gdb.find_pc_line(address), self.symbol(address))

    def is_rust(self, thread: int, index: int) -> bool:
        source = stacks.select(thread, index).find_sal().symtab
        return bool(source and source.filename.endswith(".rs"))

    def formatted(self, raw: RawValue, reader: Reader) -> View | None:
        return values.formatted(raw, reader)

    def word_size(self) -> int:
        return values.word_size()

    def void(self) -> Type:
        with _in_c():
            return values.type_of(gdb.lookup_type("void"))

    def type_named(self, name: str) -> Type | None:
        try:
            return values.type_of(gdb.lookup_type(name))
        except gdb.error:
            return None

    def declared(self, thread: int, index: int) -> list[Declared]:
        frame = stacks.select(thread, index)
        return [_declared(symbol, frame) for symbol in stacks.declared(frame)]

    def globals(self, thread: int, index: int) -> list[Declared]:
        frame = stacks.select(thread, index)
        return [_declared(symbol, frame) for symbol in stacks.globals(frame)]

    def global_named(self, thread: int, index: int, name: str, reader: Reader) -> Item | None:
        frame = stacks.select(thread, index)
        symbol = stacks.global_named(frame.pc() - bool(index), name)
        return symbol and _read(symbol, frame, reader)

    def static_at(self, address: int, reader: Reader) -> list[RawValue]:
        found = re.match(r"(.+?)( \+ \d+)? in section", gdb.execute(f"info symbol {address:#x}", to_string=True))
        named = [gdb.lookup_global_symbol(found[1]), *gdb.lookup_static_symbols(found[1])] if found else []
        items = (_read(it, None, reader) for it in named if it and it.is_variable and not it.needs_frame)
        return [it for it in items if isinstance(it, RawValue) and it.address()]

    def mapping_at(self, address: int) -> range | None:
        with contextlib.suppress(gdb.error):
            for start, stop, rest in _MAPPING.findall(gdb.execute("info proc mappings", to_string=True)):
                if address in (found := range(int(start, 16), int(stop, 16))):
                    return None if re.search(r"\s[r-]-[x-][ps]\s|\[(heap|stack)\]", rest + " ") else found
        return None

    def declarations_at(self, address: int, name: str) -> list[tuple[Type, int]]:
        found = [it for block in stacks.blocks_at(address)[::-1] for it in block if it.name == name]
        if not found and (outer := stacks.global_named(address, name)) and outer.type:
            return [(values.type_of(outer.type), 0)]
        return [(values.type_of(it.type), it.line * it.is_variable) for it in found]

    def spell(self, raw: RawValue) -> str:
        name, value = f"dea_{next(self._spelled) % 64}", values.to_value(raw)
        gdb.set_convenience_variable(name, value.address if raw.address() else value)
        return f"(*${name})" if raw.address() else f"${name}"

    def compute(self, thread: int, index: int, expression: str) -> View:
        reader = self.reader(thread, index)
        may_call = not self.at_hit and ("(" in expression or "[" in expression)
        with reading(), calls.safe_calls(thread), _without_breakpoints(may_call=may_call):
            return reader.view(values.to_raw(gdb.parse_and_eval(expression), reader))

    def store(self, thread: int, index: int, place: RawValue | str, expression: str) -> None:
        self.compute(thread, index, f"({place if isinstance(place, str) else self.spell(place)}) = ({expression})")

    def read(self, address: int, size: int) -> bytes:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""
        except (gdb.error, OverflowError, MemoryError):
            raise UnreadableError(f"Cannot access memory at address {address:#x}") from None

    def write(self, address: int, data: bytes) -> None:
        with reading():
            gdb.selected_inferior().write_memory(address, data)

    def symbol(self, address: int) -> str | None:
        with reading(), _in_c():
            found = re.search(r"<(.+?)(?:\+\d+)?>$", str(gdb.parse_and_eval(f"(void *) {address:#x}")))
        return found[1] if found else None

    def address_of(self, name: str) -> int | None:
        if re.fullmatch(r"[\w:]+", name):
            with contextlib.suppress(gdb.error), _in_c():
                return int(gdb.parse_and_eval(f"(unsigned long) &'{name}'"))
        return None

    def call(self, thread: int, function: str, *arguments: int) -> int:
        stacks.select(thread, 0)
        with reading(), _in_c(), _without_breakpoints(may_call=True):
            return int(gdb.parse_and_eval(call_expression(function, arguments)))

    def instructions(self, address: int, count: int) -> list[tuple[int, str]]:
        found: list[tuple[int, str]] = []
        architecture = gdb.selected_frame().architecture()
        with contextlib.suppress(gdb.MemoryError):
            while len(found) < count:
                instruction: Any = architecture.disassemble(address)[0]
                found.append((address, instruction["asm"]))
                address += instruction["length"]
        return found

    def registers(self, thread: int, index: int) -> dict[str, str]:
        frame, registers = stacks.select(thread, index), {}
        for register in frame.architecture().registers("general"):
            with contextlib.suppress(gdb.error):  # a caller's frame has lost some
                value = frame.read_register(register.name)
                if not _UNINTERESTING.fullmatch(register.name):
                    registers[register.name] = hex(int(value) % (1 << 8 * value.type.sizeof))
        return registers

    def set_trap(self, key: str, where: int | str) -> None:
        with reading():
            spec = f"*{where:#x}" if isinstance(where, int) else where
            self._traps[key] = [_Trap(key, self._traps_hit, spec)]

    def set_watch_trap(self, key: str, pieces: list[tuple[int, int]]) -> None:
        spec = f"*(char (*)[{sum(size for _, size in pieces)}]) {pieces[0][0]:#x}"
        try:
            with reading(), _in_c():
                self._traps[key] = [_Trap(key, self._traps_hit, spec, gdb.BP_WATCHPOINT)]
        except UnreadableError as error:
            if not re.search("hardware|debug register", str(error)):
                raise
            raise RefusalError("limit", "The processor has no debug register for it", "Remove another watch") from None

    def set_buffer_trap(self, key: str, functions: Iterable[str], watched: range) -> None:
        def overlaps() -> bool:
            frame = gdb.newest_frame()
            names = ("x1", "x2") if "aarch64" in frame.architecture().name() else ("rsi", "rdx")
            buffer, size = (int(frame.read_register(name)) for name in names)
            return watched.start - size < buffer < watched.stop

        with reading(), _in_c():
            self._traps[key] = [_Trap(key, self._traps_hit, f"-qualified {name}", test=overlaps) for name in functions]

    def remove_trap(self, key: str) -> None:
        for trap in self._traps.pop(key, ()):
            if trap.is_valid():
                trap.delete()

    def traps_hit(self) -> set[str]:
        traps_hit = set(self._traps_hit)
        self._traps_hit.clear()
        return traps_hit

    @contextlib.contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Disables the breakpoints for the while, and keeps the handles that running would drop."""
        handles = self._handles
        with _without_breakpoints(may_call=True):
            yield
        self._handles = handles

    def returned(self, thread: int) -> Value | None:
        reader = self.reader(thread, 0)
        with reading():
            return preview(reader.view(values.to_raw(gdb.history(0), reader)))

    def unsafe_return(self, thread: int, index: int) -> int | None:
        frame = stacks.select(thread, index)
        function, caller = frame.function(), stacks.older(frame)
        if not (function and function.type and caller) or frame.type() == gdb.INLINE_FRAME:
            return None
        type = values.type_of(function.type.target())
        if type.kind not in ("struct", "array") or not self.is_rust(thread, index):
            return None
        self.expect_return(thread, index, type)
        return caller.pc()

    def restart_waits(self) -> None:
        program, selected = gdb.selected_inferior(), gdb.selected_thread()
        for thread in program.threads():
            self._waits.restart(program.pid, thread.ptid[1], _Registers(thread))
        if selected and selected.is_valid():
            selected.switch()

    def register_bytes(self, thread: int, name: str) -> bytes:
        with reading():
            value = stacks.select(thread, 0).read_register(name)
            number = value["v2_int64"][0] if name.startswith("xmm") else value
            return (int(number) % (1 << 64)).to_bytes(8, "little")

    def fault_address(self, thread: int) -> int | None:
        stacks.select(thread, 0)
        with reading():
            details = gdb.parse_and_eval("$_siginfo")
            known = 0 < int(details["si_code"]) < 0x80
            return int(details["_sifields"]["_sigfault"]["si_addr"]) if known else None

    def module_paths(self) -> list[str]:
        return [
            it.filename.removeprefix("target:")
            for it in gdb.objfiles()
            if it.filename and not it.owner and "system-supplied" not in it.filename
        ]

    def execute(self, command: str, thread: int | None, index: int) -> str:
        if thread is not None:
            stacks.select(thread, index)
        try:
            gdb.execute(command)  # not to a string, in which GDB 18 would put its MI records too
        except gdb.error as error:
            raise RefusalError("eval_failed", str(error), "The command help lists GDB's commands") from None
        return ""  # the server takes what was printed from the console stream

    def signal_program(self, name: str) -> None:
        if pid := gdb.selected_inferior().pid:
            os.kill(pid, getattr(signal, name))

    def hold_open(self, path: str) -> None:
        with contextlib.suppress(OSError):
            os.open(path, os.O_WRONLY)


def _declared(symbol: gdb.Symbol, frame: gdb.Frame) -> Declared:
    return Declared(
        symbol.name, symbol.is_argument, partial(stacks.has_value, symbol, frame), partial(_read, symbol, frame)
    )


def _read(symbol: gdb.Symbol, frame: gdb.Frame | None, reader: Reader) -> Item:
    try:
        with reading():
            return values.to_raw(symbol.value(frame) if frame else symbol.value(), reader, symbol.type)
    except UnreadableError as error:
        return UnreadableView(str(error), str(symbol.type))


@contextlib.contextmanager
def _in_c() -> Iterator[None]:
    """Has GDB read dea's own expressions as C, whatever the language of the frame."""
    language = gdb.parameter("language")
    gdb.execute("set language c", to_string=True)
    try:
        yield
    finally:
        gdb.execute(f"set language {language}", to_string=True)


@contextlib.contextmanager
def _without_breakpoints(*, may_call: bool) -> Iterator[None]:
    """Disables the breakpoints, since a hit inside a called function would leave the program in that function."""
    enabled = [it for it in gdb.breakpoints() if it.enabled] if may_call else []
    for it in enabled:
        it.enabled = False
    try:
        yield
    finally:
        for it in enabled:
            if it.is_valid():
                it.enabled = True


class _Registers:
    def __init__(self, thread: gdb.InferiorThread) -> None:
        self._thread = thread

    def get(self, name: str) -> int:
        with reading():
            self._thread.switch()
            return int(gdb.newest_frame().read_register(name))

    def set(self, name: str, number: int) -> None:
        with reading(), _in_c():
            gdb.newest_frame().select()
            gdb.parse_and_eval(f"${name} = {number}")


class _Trap(gdb.Breakpoint):
    """Adds its key to `hit` and stops the program, each time that it is reached and `test` passes."""

    def __init__(
        self, key: str, hit: set[str], spec: str, kind: int = gdb.BP_BREAKPOINT, test: Callable[[], bool] | None = None
    ) -> None:
        try:
            super().__init__(spec, kind, internal=True)  # type: ignore[call-overload,unused-ignore]
        except gdb.error:
            with contextlib.suppress(RuntimeError):
                self.delete()  # GDB keeps one that it could not insert, and would refuse every move for it
            raise
        self._key, self._hit, self._test = key, hit, test

    def stop(self) -> bool:
        if due := not self._test or self._test():
            self._hit.add(self._key)
        return due
