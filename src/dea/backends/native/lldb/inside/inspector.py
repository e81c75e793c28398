"""Reads threads, frames, values and memory through LLDB's SB API."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Callable

import lldb

from .....portable.sources import is_user_source
from .....portable.values import Value
from ....messages import FrameInfo, PlaceInfo, RefusalError, ThreadInfo
from ...inside.kinds import FixedTextView, UnreadableView
from ...inside.machine import MachineInspector
from ...inside.names import call_expression, is_main, is_system, short_type
from ...inside.raw import RawValue, Type, UnreadableError
from ...inside.reader import ValueReader
from ...inside.scopes import Declared
from ...inside.spelling import preview
from ...inside.views import Item, Reader, View
from ...inside.waits import InterruptedWaits
from . import stacks, values
from .values import error_text, strict

_GENERAL = re.compile(r"r[a-d]x|r[sd]i|r[bsi]p|[rx]\d+|[re]flags|[fs]p|lr|pc|cpsr")
TIMEOUT = 10
"""Seconds for the program's code in a condition."""
_NO_RESULT = 0x1001
"""The "error" of an expression whose type is void."""


class LldbInspector(MachineInspector):
    def __init__(self, target: Any) -> None:
        super().__init__()
        self._target = target
        self.timeout: float | None = None
        """Seconds after which LLDB itself interrupts the program's code, in the place of `TIMEOUT`."""
        self._traps: dict[str, list[Any]] = {}
        self._waits = InterruptedWaits()
        self._hits: dict[str, int] = {}

    def threads(self) -> list[ThreadInfo]:
        return sorted(ThreadInfo(thread.GetIndexID(), thread.GetName() or "") for thread in self._target.GetProcess())

    def frames(self, thread: int, start: int, count: int) -> list[FrameInfo]:
        described = []
        frames = list(islice(stacks.stack(self._target, thread), start + count + 1))
        for index, (frame, caller) in enumerate(islice(zip(frames, [*frames[1:], None]), start + count)):
            function = frame.GetFunctionName()
            if index < start and "main" not in (function or ""):
                continue
            place = stacks.place(self._target, frame.GetPC(), frame.GetModule(), frame.GetLineEntry(), function)
            # With the return address, the frame's own address tells `f(1); f(2);` apart.
            returns_to = caller.GetPC() if caller and not frame.IsInlined() else ""
            if index >= start:
                activation = f"{frame.GetCFA()} {function} {returns_to}"
                described.append(FrameInfo(place, is_user_source(place.file), activation))
            if is_main(place):
                break
        return described

    def frame_addresses(self, thread: int) -> Iterator[tuple[int, int]]:
        return ((frame.GetPC(), frame.GetSP()) for frame in stacks.stack(self._target, thread))

    def place_at(self, address: int) -> PlaceInfo:
        return stacks.place_at(self._target, self._target.ResolveLoadAddress(address))

    def is_rust(self, thread: int, index: int) -> bool:
        source = stacks.frame_of(self._target, thread, index).GetLineEntry().GetFileSpec().GetFilename()
        return bool(source and source.endswith(".rs"))

    def formatted(self, raw: RawValue, reader: Reader) -> View | None:
        return values.formatted(raw, reader)

    def word_size(self) -> int:
        return int(self._target.GetAddressByteSize())

    def void(self) -> Type:
        return values.type_of(self._target, self._target.GetBasicType(lldb.eBasicTypeVoid))

    def type_named(self, name: str) -> Type | None:
        candidates = self._target.FindTypes(name if "<" in name else name.rpartition("::")[2])
        alike = [it for it in candidates if it.IsTypeComplete()]
        found = [it for it in alike if it.GetName() == name] or (alike if len(alike) == 1 else [])
        return values.type_of(self._target, found[0]) if found else None

    def declared(self, thread: int, index: int) -> list[Declared]:
        frame = stacks.frame_of(self._target, thread, index)
        has_value = stacks.declaration_test(frame)
        return [self._declared(it, has_value) for it in stacks.variables(frame)]

    def globals(self, thread: int, index: int) -> list[Declared]:
        found = stacks.frame_of(self._target, thread, index).GetVariables(
            False, False, True, True, lldb.eNoDynamicValues
        )
        return [self._declared(it, bool) for it in found if it.GetName()]

    def global_named(self, thread: int, index: int, name: str, reader: Reader) -> Item | None:
        frame = stacks.frame_of(self._target, thread, index)
        found = stacks.global_named(self._target, frame.GetPCAddress(), name)
        return self._read(found, reader) if found else None

    def static_at(self, address: int, reader: Reader) -> list[RawValue]:
        symbol = self._target.ResolveLoadAddress(address).GetSymbol()
        if not (name := symbol.GetName()) or symbol.GetType() != lldb.eSymbolTypeData:
            return []
        items = (
            self._read(it, reader) for it in self._target.FindGlobalVariables(re.sub(r".*::|\.\d+$", "", name), 64)
        )
        return [it for it in items if isinstance(it, RawValue) and it.address()]

    def mapping_at(self, address: int) -> range | None:
        region = lldb.SBMemoryRegionInfo()
        self._target.GetProcess().GetMemoryRegionInfo(address, region)
        is_own = region.IsWritable() and region.GetName() not in ("[heap]", "[stack]")
        return range(region.GetRegionBase(), region.GetRegionEnd()) if is_own else None

    def declarations_at(self, address: int, name: str) -> list[tuple[Type, int]]:
        where = self._target.ResolveLoadAddress(address)
        found = [it for it in stacks.variables_at(self._target, where) if it.GetName() == name]
        if not found and (outer := stacks.global_named(self._target, where, name)):
            return [(values.type_of(self._target, outer.GetType()), 0)]
        return [
            (values.type_of(self._target, it.GetType()), it.GetDeclaration().GetLine() * (not stacks.is_argument(it)))
            for it in found
        ]

    def spell(self, raw: RawValue) -> str:
        type = raw.type
        if type.kind == "other" and type.cases:  # the name of an enum may be one that the parser does not know
            return f"({raw.integer()})" if "::" in type.canonical else f"(({type.canonical}){raw.integer()})"
        if raw.address():
            return f"(*(__typeof__({type.canonical}) *){raw.offset:#x})"
        number = ValueReader(self, rust=False).view(raw).text() if type.kind == "float" else raw.integer()
        return f"(({type.canonical}){number})"

    def compute(self, thread: int, index: int, expression: str) -> View:
        value = self._run(stacks.frame_of(self._target, thread, index), expression)
        if value.GetError().GetError() == _NO_RESULT:
            return FixedTextView("void")
        reader = self.reader(thread, index)
        return reader.view(values.to_raw(self._target, value, reader))

    def result(self, thread: int, value: Any) -> Value | None:
        """Previews what a step out has returned. `value` is what LLDB makes of it."""
        reader = self.reader(thread, 0)
        if self._expected or not value.IsValid():
            return self.rust_result(thread)
        return preview(reader.view(self._read(value, reader, variable=False)))

    def before_step_out(self, thread: int, index: int) -> None:
        frame, self._expected = stacks.frame_of(self._target, thread, index), None
        type = values.type_of(self._target, frame.GetFunction().GetType().GetFunctionReturnType())
        if self.is_rust(thread, index) and type.kind in ("struct", "array") and not frame.IsInlined():
            self.expect_return(thread, index, type)

    def restart_waits(self) -> None:
        process = self._target.GetProcess()
        for thread in process:
            if thread.GetStopReason() not in (lldb.eStopReasonBreakpoint, lldb.eStopReasonPlanComplete):
                self._waits.restart(process.GetProcessID(), thread.GetThreadID(), _Registers(thread))

    def register_bytes(self, thread: int, name: str) -> bytes:
        register = stacks.frame_of(self._target, thread, 0).FindRegister(name)
        if not register.IsValid():
            raise UnreadableError(f"No register {name}")
        return bytes(register.GetData().ReadRawData(lldb.SBError(), 0, 8))

    def store(self, thread: int, index: int, place: RawValue | str, expression: str) -> None:
        frame = stacks.frame_of(self._target, thread, index)
        if isinstance(place, str):
            self._run(frame, f"({place}) = ({expression})")
            return
        # Its type may have no name that the expression parser knows, so the new value goes in as bytes.
        simple = place.type.kind in ("signed", "unsigned", "float")
        new = self._run(frame, f"({place.type.canonical})({expression})" if simple else expression)
        if place.type.kind in ("pointer", "other") and new.GetValue():
            data = new.GetValueAsUnsigned().to_bytes(8, "little")[: place.type.size]
        elif values.type_of(self._target, new.GetType()).canonical == place.type.canonical:
            data = new.GetData().ReadRawData(lldb.SBError(), 0, place.type.size)
        else:
            raise UnreadableError(f"Cannot assign {new.GetTypeName()} to {place.type.name}")
        self.write(place.address() or 0, data)

    def read(self, address: int, size: int) -> bytes:
        error, data = lldb.SBError(), b""
        if size and 0 <= address < 1 << 64:
            data = self._target.GetProcess().ReadMemory(address, size, error) or b""
            if len(data) < size:  # a core leaves out what the program's file has
                data = self._target.ReadMemory(self._target.ResolveLoadAddress(address), size, error) or b""
        if len(data) < size:
            raise UnreadableError(f"Cannot access memory at address {address:#x}")
        return data

    def write(self, address: int, data: bytes) -> None:
        if self._target.GetProcess().WriteMemory(address, data, lldb.SBError()) != len(data):
            raise UnreadableError(f"Cannot write memory at address {address:#x}")

    def symbol(self, address: int) -> str | None:
        name: str | None = self._target.ResolveLoadAddress(address).GetSymbol().GetName()
        if name and name.startswith("_Z"):  # LLDB leaves one with a version, such as `_ZTIi@CXXABI_1.3`, as it is
            result, mangled = lldb.SBCommandReturnObject(), re.sub(r"\W.*", "", name)
            interpreter = self._target.GetDebugger().GetCommandInterpreter()
            interpreter.HandleCommand(f"language cplusplus demangle {mangled}", result)
            return (result.GetOutput() or "").partition("---> ")[2].strip() or name
        return name

    def address_of(self, name: str) -> int | None:
        for context in (*self._target.FindFunctions(name), *self._target.FindSymbols(name)):
            symbol = context.GetSymbol()
            address: int = symbol.GetStartAddress().GetLoadAddress(self._target)
            if address != lldb.LLDB_INVALID_ADDRESS and symbol.GetType() != lldb.eSymbolTypeTrampoline:
                return address
        return None

    def call(self, thread: int, function: str, *arguments: int) -> int:
        expression = call_expression(str(self.address_of(function)), arguments)
        return int(self._run(stacks.frame_of(self._target, thread, 0), expression).GetValueAsUnsigned())

    def instructions(self, address: int, count: int) -> list[tuple[int, str]]:
        target, found = self._target, []
        for it in target.ReadInstructions(target.ResolveLoadAddress(address), count):
            note = it.GetComment(target) if "0x" in it.GetOperands(target) else ""
            text = f"{it.GetMnemonic(target)} {it.GetOperands(target)}"
            found.append((it.GetAddress().GetLoadAddress(target), f"{text} <{note.strip('<>')}>" if note else text))
        return found

    def registers(self, thread: int, index: int) -> dict[str, str]:
        general = stacks.frame_of(self._target, thread, index).GetRegisters().GetValueAtIndex(0)
        found = (it for it in general if _GENERAL.fullmatch(it.GetName()) and it.GetByteSize() >= 4 and it.GetValue())
        return {it.GetName(): hex(it.GetValueAsUnsigned()) for it in found}

    def set_trap(self, key: str, where: int | str) -> None:
        self._traps[key] = [
            self._target.BreakpointCreateByAddress(where) if isinstance(where, int) else self._break_at_start(where)
        ]

    def set_buffer_trap(self, key: str, functions: Iterable[str], watched: range) -> None:
        self._traps[key] = [self._break_at_start(name) for name in functions]
        for trap in self._traps[key]:
            trap.SetCondition(f"(long)$arg2 < {watched.stop}l && (long)$arg2 + (long)$arg3 > {watched.start}l")

    def set_watch_trap(self, key: str, pieces: list[tuple[int, int]]) -> None:
        self._traps[key] = []
        for address, size in pieces:
            error = lldb.SBError()
            watchpoint = self._target.WatchAddress(address, size, False, True, error)
            if error.Fail() or any(watchpoint.GetID() == it.GetID() for it in self._watchpoints()):
                self.remove_trap(key)
                message = f"LLDB cannot watch that: {error_text(error) if error.Fail() else 'it is watched already'}"
                raise RefusalError("limit", message, "Remove another watch")
            self._traps[key].append(watchpoint)

    def remove_trap(self, key: str) -> None:
        self._hits.pop(key, None)
        for trap in self._traps.pop(key, ()):
            watches = isinstance(trap, lldb.SBWatchpoint)
            (self._target.DeleteWatchpoint if watches else self._target.BreakpointDelete)(trap.GetID())

    def traps_hit(self) -> set[str]:
        before = self._hits
        self._hits = {key: sum(trap.GetHitCount() for trap in traps) for key, traps in self._traps.items()}
        return {key for key, hits in self._hits.items() if hits > before.get(key, 0)}

    def threads_at_trap(self, key: str, thread: int) -> list[int]:
        ids = {trap.GetID() for trap in self._traps.get(key, ())}
        return [
            it.GetIndexID()
            for it in self._target.GetProcess()
            if it.GetStopReason() == lldb.eStopReasonBreakpoint
            and not ids.isdisjoint(map(it.GetStopReasonDataAtIndex, range(0, it.GetStopReasonDataCount(), 2)))
        ] or [thread]

    def fault_address(self, thread: int) -> int | None:
        stopped = stacks.thread_of(self._target, thread)
        code = stopped.GetSiginfo().GetChildMemberWithName("si_code")
        if code.IsValid() and not 0 < code.GetValueAsSigned() < 0x80:
            return None
        found = re.search(r"address[:=] ?(0x[0-9a-f]+|0)\b", stopped.GetStopDescription(400))
        return int(found[1], 16) if found else None

    def module_paths(self) -> list[str]:
        return [path for module in self._target.modules if (path := stacks.path_of(module.file)) and path != "[vdso]"]

    def source_files(self) -> dict[str, list[str]]:
        files = {}
        for module in self._target.modules:
            if (binary := stacks.path_of(module.file)) and not is_system(binary):
                units = module.compile_units
                specs = (unit.GetSupportFileAtIndex(n) for unit in units for n in range(unit.GetNumSupportFiles()))
                files[binary] = list({path for spec in specs if (path := stacks.path_of(spec))})
        return files

    def _break_at_start(self, function: str) -> Any:
        """Breaks on a function's first instruction, where the arguments are still in their registers."""
        self._target.GetDebugger().HandleCommand("settings set target.skip-prologue false")
        trap = self._target.BreakpointCreateByName(
            function, lldb.eFunctionNameTypeFull, lldb.SBFileSpecList(), lldb.SBFileSpecList()
        )
        self._target.GetDebugger().HandleCommand("settings clear target.skip-prologue")
        return trap

    def _watchpoints(self) -> list[Any]:
        return [trap for traps in self._traps.values() for trap in traps if isinstance(trap, lldb.SBWatchpoint)]

    def _declared(self, variable: Any, has_value: Callable[[Any], bool]) -> Declared:
        name = variable.GetName().removeprefix("::")
        return Declared(name, stacks.is_argument(variable), partial(has_value, variable), partial(self._read, variable))

    def _read(self, value: Any, reader: Reader, *, variable: bool = True) -> Item:
        try:
            return values.to_raw(self._target, value, reader, variable=variable)
        except UnreadableError as error:
            return UnreadableView(str(error), short_type(value.GetTypeName() or ""))

    def _run(self, frame: Any, expression: str) -> Any:
        options, timeout = lldb.SBExpressionOptions(), self.timeout or TIMEOUT
        options.SetTimeoutInMicroSeconds(max(1, min(int(timeout * 1e6), 2**32 - 1)))
        options.SetIgnoreBreakpoints(True)
        options.SetUnwindOnError(True)
        options.SetTrapExceptions(True)
        options.SetAutoApplyFixIts(False)
        options.SetSuppressPersistentResult(True)
        watchpoints = [it for it in self._watchpoints() if it.IsEnabled()] if "(" in expression else []
        for watchpoint in watchpoints:
            watchpoint.SetEnabled(False)
        runs = "core" not in (self._target.GetProcess().GetPluginName() or "")
        value = frame.EvaluateExpression(strict(expression) if runs else expression, options)
        for watchpoint in watchpoints:
            watchpoint.SetEnabled(True)
        error = value.GetError()
        if error.Success() or error.GetError() == _NO_RESULT:
            return value
        if "interrupted" in (error.GetCString() or "") and "SIGFPE" not in error.GetCString():
            if re.search(r"SIG(?!STOP|INT)|EXC_|[Ee]xception", error.GetCString()):
                raise RefusalError(
                    "eval_failed", "The function crashed, and its call was undone", "Check its arguments"
                )
            raise RefusalError("timeout", f"The evaluation ran for {timeout:g} s, and was interrupted", "Raise timeout")
        raise UnreadableError(error_text(error))


class _Registers:
    def __init__(self, thread: Any) -> None:
        self._thread = thread

    def get(self, name: str) -> int:
        register = self._thread.GetFrameAtIndex(0).FindRegister(name)
        if not register.IsValid():
            raise UnreadableError(f"No register {name}")
        return int.from_bytes(register.GetValueAsUnsigned().to_bytes(8, "little"), "little", signed=True)

    def set(self, name: str, number: int) -> None:
        self._thread.GetFrameAtIndex(0).FindRegister(name).SetValueFromCString(hex(number % (1 << 64)))
