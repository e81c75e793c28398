"""Finds in bytecode the instructions at which a statement starts.

Python reports a line whenever it comes to it from another: again after the arguments of a call that spans lines, at
the end of a `with`, and for a `return` after its `finally`. A statement may also start on a later line than its first,
and the compiler copies a `finally` block for each way out. So a hit goes by the instruction. A statement starts at
those of its instructions that can be reached without passing another of them.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
NEVER_GO_ON = {
    *("JUMP_ABSOLUTE", "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"),
    *("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"),
}
_STRAYS_HAVE_LINES = sys.version_info < (3, 12)
"""Whether the code that ends a block may have the line of the block's last statement, though that did not run."""
_NEVER_FIRST = {"RERAISE", "RETURN_VALUE", "COPY", "WITH_EXCEPT_START", "unbind", "end_call"}
_LEAVING = {"JUMP_ABSOLUTE", "JUMP_FORWARD", "JUMP_BACKWARD", "POP_BLOCK", "POP_EXCEPT"}
_DOUBTFUL = {"LOAD_CONST", "NOP", "END_ASYNC_FOR"}


class Flow:
    """The control flow of one code object. Instructions are named by their offsets."""

    def __init__(self, code: CodeType) -> None:
        bytecode = dis.Bytecode(code)
        instructions = list(bytecode)
        self.lines = lines_by_offset(code)
        self._next: dict[int, list[int]] = {it.offset: [] for it in instructions}
        self._names = _names(instructions)
        self._before = {after.offset: it.offset for it, after in zip(instructions, instructions[1:])}
        self._back_jumps: list[range] = []
        self._branches = {it.offset: it.argval for it in instructions if "_IF_" in it.opname}
        """Where each conditional jump leads."""
        for it, following in zip(instructions, [*instructions[1:], None]):
            if following and it.opname not in NEVER_GO_ON:
                self._next[it.offset].append(following.offset)
            if it.opcode in _JUMPS:
                self._next[it.offset].append(it.argval)
                if it.argval <= it.offset and it.opname != "JUMP_BACKWARD_NO_INTERRUPT":
                    self._back_jumps.append(range(it.argval, it.offset + 1))
        for handler in getattr(bytecode, "exception_entries", ()):
            for offset in self._next.keys() & range(handler.start, handler.end):
                self._next[offset].append(handler.target)
        # Since 3.11, what comes up to the first RESUME sets the call up, and has no line events.
        self.entry = next((self._next[it.offset][0] for it in instructions if it.opname == "RESUME"), 0)

    def starts(self, lines: range, ignored: Iterable[int] = (), *, bare: bool = False) -> set[int]:
        """Gives the instructions by which control first comes to these lines.

        `bare` is for a statement that computes nothing, such as `break`, and so looks like the end of a block.
        """
        passed = set(ignored)
        while True:
            found = self._first_in(lines, [self.entry], passed)
            strays = [it for it in found if _STRAYS_HAVE_LINES and self._is_stray(it, lines, min(found), bare)]
            if not strays:
                return found
            for offset in strays:
                passed.update(self._run_from(offset, lines))

    def first_with_line(self) -> set[int]:
        """Gives the instruction at which a call has its first line event."""
        return self._first_in(set(self.lines.values()), [self.entry])

    def rounds(self, header: range, body: range) -> set[int]:
        """Gives the instructions by which a loop's body comes back to its header, to try another round."""
        if not header:
            jumps = [it for it in self._back_jumps if self.lines.get(it.start) == self.lines.get(it[-1]) == body.start]
            return {it.start for it in jumps if not any(it.start in outer[1:] for outer in jumps)}
        found = self._first_in(header, [it for it in self._next if self.lines.get(it, 0) in body])
        elsewhere = set(self.lines.values()).difference(header)
        return {it for it in found if any(self.lines[end] in body for end in self._first_in(elsewhere, [it]))}

    def is_jump(self, offset: int) -> bool:
        return self._names[offset].startswith("JUMP")

    def _is_stray(self, offset: int, lines: range, first: int, bare: bool) -> bool:
        """Says whether an instruction ends a block, and has its line only because that was the last to be compiled."""
        name, before = self._names[offset], 0 if offset == self.entry else self.lines.get(self._before[offset], 0)
        skips = any(to == offset and self.lines.get(at + 2, 0) in lines for at, to in self._branches.items())
        unusual = skips or offset == first or name != self._names[first]
        if name in _LEAVING:
            return not bare or (before >= lines.start if sys.version_info < (3, 10) else before in lines and unusual)
        return name in _NEVER_FIRST or (name in _DOUBTFUL and before in lines and unusual)

    def _run_from(self, offset: int, lines: range) -> Iterator[int]:
        while self.lines.get(offset, 0) in lines:
            yield offset
            if self._branches.get(offset, 0) > offset:
                yield from self._run_from(self._branches[offset], lines)
            if self._names[offset] in NEVER_GO_ON:
                return
            offset = self._next[offset][0]

    def _first_in(self, lines: Container[int], origins: Iterable[int], ignored: Container[int] = ()) -> set[int]:
        found, waiting = set(), list(origins)
        seen = set(waiting)
        while waiting:
            offset = waiting.pop()
            if self.lines.get(offset, 0) in lines and offset not in ignored:
                found.add(offset)
            else:
                further = [it for it in self._next.get(offset, ()) if it not in seen]
                seen.update(further)
                waiting += further
        return found


def flow_of(code: CodeType) -> Flow:
    return _flow(code, id(code))


@lru_cache(64)
def _flow(code: CodeType, identity: int) -> Flow:
    """The id is part of the key, since code objects that differ in their lines can be equal."""
    return Flow(code)


def lines_of(code: CodeType) -> set[int]:
    return {line for _, line in dis.findlinestarts(code) if line}


def _names(instructions: list[dis.Instruction]) -> dict[int, str]:
    """Names what each instruction does.

    `unbind` starts the code that deletes the variable of an `except`, and `end_call` that which records a call's end.
    """
    names, later, next_operand = {}, ["", ""], None
    for it in reversed(instructions):
        if it.opname != "EXTENDED_ARG":
            unbinds = it.argval is None and later[0].startswith("STORE_") and later[1].startswith("DELETE_")
            later = ["unbind" if unbinds and it.opname == "LOAD_CONST" else it.opname, later[0]]
            if type(it.argval).__name__ == "Recorder" and next_operand == "end_call":
                later[0] = "end_call"
            next_operand = it.argval
        names[it.offset] = later[0]
    return names


def lines_by_offset(code: Any) -> dict[int, int]:
    if hasattr(code, "co_lines"):
        ranges = code.co_lines()
    else:
        starts = [*dis.findlinestarts(code), (len(code.co_code), 0)]
        ranges = [(start, end, line) for (start, line), (end, _) in zip(starts, starts[1:])]
    return {offset: line for start, end, line in ranges if line for offset in range(start, end, 2)}
