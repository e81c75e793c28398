"""The `dea` command in GDB, through which the server reads threads, frames and values."""

from __future__ import annotations

import contextlib
import json
import os
import signal
from collections.abc import Iterator
from itertools import islice
from typing import Any

import gdb

from ....api.sources import is_user_source
from ....api.values import WHOLE_WIDTH, Value
from ...native.inside.cells import Cell, UnreadableError
from ...native.inside.copies import preview
from ...native.inside.inspector import Inspector, RefusalError
from .values import GdbCell, Literal, Unreadable, cell_of, reading

MAX_ELEMENTS = 2_000_000


class GdbInspector(Inspector):
    def __init__(self) -> None:
        super().__init__()
        self.conditions: dict[int, str] = {}

    def threads(self) -> list[tuple[int, str]]:
        return sorted((thread.global_num, thread.name or "") for thread in gdb.selected_inferior().threads())

    def frames(self, thread: int, start: int, count: int) -> list[tuple[dict[str, Any], bool, str]]:
        described = []
        for frame in islice(_stack(thread), start, start + count):
            place = _place(frame)
            caller = _older(frame) if frame.type() != gdb.INLINE_FRAME else None
            # The frame's id is a stack address. With the return address, it tells `f(1); f(2);` apart.
            activation = f"{frame}{caller.pc() if caller else ''}"
            described.append((place, is_user_source(place["file"]), activation))
        return described

    def cells(self, thread: int, index: int, scope: str) -> dict[str, Cell]:
        frame = _select(thread, index)
        cells: dict[str, Cell] = {}
        for symbol in _symbols(frame, scope):
            try:
                cells[symbol.name] = cell_of(symbol.value(frame))
            except gdb.error as error:
                cells[symbol.name] = Unreadable(str(symbol.type), str(error))
        return cells

    def compute(self, thread: int, index: int, expression: str) -> Cell:
        _select(thread, index)
        with reading(), _without_breakpoints(may_call="(" in expression or "[" in expression):
            return cell_of(gdb.parse_and_eval(expression))

    def store(self, thread: int, index: int, place: Cell | str, expression: str) -> None:
        if isinstance(place, GdbCell):
            gdb.set_convenience_variable("dea_place", place.value.address)
            place = "*$dea_place"
        self.compute(thread, index, f"({place}) = ({expression})")

    def whole(self, cell: Cell) -> Value:
        assert isinstance(cell, GdbCell)
        shown = preview(cell)
        if shown.error or isinstance(cell, Literal):
            return shown
        with reading():
            text = cell.value.format_string(max_elements=MAX_ELEMENTS, repeat_threshold=0)
        cut = len(text) > WHOLE_WIDTH or (shown.length or 0) > MAX_ELEMENTS
        return shown._replace(text=text[:WHOLE_WIDTH], cut=cut)

    def describe_throw(self, thread: int) -> str:
        """The type of the C++ exception that is being thrown, and its message if it is a standard one."""
        _select(thread, 0)
        thrown = self.compute(thread, 0, "$_exception")
        for member in ("_M_msg._M_dataplus._M_p", "_M_msg._M_p"):
            with contextlib.suppress(gdb.error, UnicodeError):
                return f"{thrown.type}: {gdb.parse_and_eval(f'$_exception.{member}').string()}"
        return f"{thrown.type}: {preview(thrown).text}"

    def returned(self) -> Value:
        return preview(cell_of(gdb.history(0)))

    def fault_address(self, thread: int) -> int:
        _select(thread, 0)
        with reading():
            return int(gdb.parse_and_eval("$_siginfo._sifields._sigfault.si_addr"))

    def defer_condition(self, id: int, condition: str) -> None:
        self.conditions[id] = condition

    def interrupt(self) -> None:
        """SIGSTOP, since a program can block the SIGINT of `-exec-interrupt`. GDB holds the pid, as its tracer."""
        if pid := gdb.selected_inferior().pid:
            os.kill(pid, signal.SIGSTOP)


def _stack(thread: int) -> Iterator[gdb.Frame]:
    found = [it for it in gdb.selected_inferior().threads() if it.global_num == thread]
    if not found:
        raise RefusalError("not_found", f"No thread {thread}", "state_stack lists the threads")
    found[0].switch()
    with reading():
        frame: gdb.Frame | None = gdb.newest_frame()
    while frame:
        yield frame
        frame = _older(frame)


def _older(frame: gdb.Frame) -> gdb.Frame | None:
    try:
        return frame.older()
    except gdb.error:  # a corrupt stack ends here
        return None


def _select(thread: int, index: int) -> gdb.Frame:
    for frame in islice(_stack(thread), index, index + 1):
        frame.select()
        return frame
    raise RefusalError("not_found", f"No frame {index}", "state_stack lists the frames")


def _place(frame: gdb.Frame) -> dict[str, Any]:
    position, library = frame.find_sal(), gdb.solib_name(frame.pc())
    file: str | None = position.symtab.fullname() if position.symtab else None
    if library and file and not os.path.isfile(file):  # a system library's debug package, without its source
        file = None
    return {
        "file": file and os.path.normpath(file),
        "line": position.line if file else None,
        "function": frame.name(),
        "address": frame.pc(),
        "binary": library or gdb.current_progspace().filename,  # type: ignore[union-attr,unused-ignore]
    }


def _symbols(frame: gdb.Frame, scope: str) -> list[gdb.Symbol]:
    """Outermost first, so that an inner variable takes the name from one that it hides."""
    try:
        block: Any = frame.block()
    except RuntimeError:  # no debug information
        return []
    if scope == "globals":
        return [symbol for outer in (block.global_block, block.static_block) for symbol in outer if symbol.is_variable]
    symbols = list(block)
    while not block.function and block.superblock:
        block = block.superblock
        symbols[:0] = block
    arguments = [symbol for symbol in symbols if symbol.is_argument]
    if scope == "args":
        return arguments
    line = frame.find_sal().line  # a variable that is declared further down holds only garbage so far
    return arguments + [it for it in symbols if it.is_variable and it.line <= line and not it.name.startswith("__")]


@contextlib.contextmanager
def _without_breakpoints(*, may_call: bool) -> Iterator[None]:
    """A hit inside a called function would abandon the expression, and leave the program in that function."""
    enabled = [point for point in gdb.breakpoints() if point.enabled] if may_call else []
    for point in enabled:
        point.enabled = False
    try:
        yield
    finally:
        for point in enabled:
            if point.is_valid():
                point.enabled = True


class _Command(gdb.Command):
    def __init__(self, inspector: GdbInspector) -> None:
        super().__init__("dea", gdb.COMMAND_DATA)
        self._inspector = inspector

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write(f"\ndea:{json.dumps(self._inspector.answer(*json.loads(argument)))}\n")


class _Holds(gdb.Function):
    """`$dea_holds(ID)`: a condition that is parsed at each hit.

    GDB cannot check the condition of a breakpoint whose library is not loaded, and when it can and finds
    a mistake, it disables the breakpoint. This way the mistake stops the program.
    """

    def __init__(self, inspector: GdbInspector) -> None:
        super().__init__("dea_holds")
        self._inspector = inspector

    def invoke(self, id: gdb.Value) -> bool:  # type: ignore[override,unused-ignore]
        try:
            with reading():
                return bool(gdb.parse_and_eval(self._inspector.conditions[int(id)]))
        except UnreadableError as error:
            raise gdb.GdbError(str(error)) from None


def install() -> None:
    inspector = GdbInspector()
    _Command(inspector)
    _Holds(inspector)
    gdb.events.cont.connect(lambda _: inspector.forget_handles())
