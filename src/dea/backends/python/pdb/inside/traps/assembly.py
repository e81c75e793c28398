"""Takes the bytecode of Python 3.9 to 3.11 apart into instructions, and puts changed ones together again."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from itertools import accumulate, groupby
from types import CodeType
from typing import Any, NamedTuple

from ....inside.flow import NEVER_GO_ON, lines_by_offset

HAS_BLOCKS = sys.version_info < (3, 11)
"""Whether instructions set handlers up as they run. From 3.11 a table has them."""
_JUMP_UNIT = 2 if sys.version_info >= (3, 10) else 1
_CACHES = vars(dis).get("_inline_cache_entries", [0] * 256)
_CO_SUSPENDS = 0x20 | 0x80 | 0x200


class Handler(NamedTuple):
    target: Instruction
    depth: int
    lasti: bool = False


class Instruction:
    """One with its `EXTENDED_ARG`s and caches. A jump has its target as its argument."""

    def __init__(self, name: str, argument: Any = 0) -> None:
        self.name, self.argument = name, argument
        self.place: tuple[Any, ...] = (None,) * 4
        """Its line. From 3.11, the last line and the two columns follow."""
        self.handler: Handler | None = None
        self.offset = 0
        """Where it was last read or written."""

    @property
    def target(self) -> Instruction | None:
        return self.argument if isinstance(self.argument, Instruction) else None


def disassemble(code: CodeType) -> list[Instruction]:
    bytecode, lines = dis.Bytecode(code), lines_by_offset(code)
    found: dict[int, Instruction] = {}
    jumps, start = [], None
    for read in bytecode:
        start = read.offset if start is None else start
        if read.opname != "EXTENDED_ARG":
            it = found[start] = Instruction(read.opname, read.arg or 0)
            it.offset, it.place, start = start, tuple(getattr(read, "positions", [lines.get(read.offset)])), None
            jumps += [(it, read.argval)] if read.opcode in dis.hasjrel or read.opcode in dis.hasjabs else []
    for it, target in jumps:
        it.argument = found[target]
    for entry in getattr(bytecode, "exception_entries", ()):
        for offset in found.keys() & range(entry.start, entry.end):
            found[offset].handler = Handler(found[entry.target], entry.depth, entry.lasti)
    return list(found.values())


def stack_depths(code: CodeType, instructions: list[Instruction]) -> dict[Instruction, int]:
    """Gives the height of the value stack before each instruction, on Python 3.11."""
    following = dict(zip(instructions, instructions[1:]))
    depths, waiting = {}, [(instructions[0], int(bool(code.co_flags & _CO_SUSPENDS)))]
    while waiting:
        it, depth = waiting.pop()
        if it in depths:
            continue
        depths[it], opcode = depth, dis.opmap[it.name]
        argument = None if opcode < dis.HAVE_ARGUMENT else 0 if it.target else it.argument
        if it.handler:
            waiting.append((it.handler.target, it.handler.depth + 1 + it.handler.lasti))
        if it.target:
            waiting.append((it.target, depth + dis.stack_effect(opcode, argument, jump=True)))
        if it.name not in NEVER_GO_ON:
            waiting.append((following[it], depth + dis.stack_effect(opcode, argument, jump=False)))
    return depths


def assemble(code: CodeType, instructions: list[Instruction], **changes: Any) -> CodeType:
    """Gives a copy of `code` with these instructions, and sets their offsets."""
    sizes, pieces = [2 + 2 * _CACHES[dis.opmap[it.name]] for it in instructions], None
    while pieces is None or sizes != [len(it) for it in pieces]:  # a longer jump moves what follows it
        sizes = [len(it) for it in pieces] if pieces else sizes
        for it, offset in zip(instructions, accumulate(sizes, initial=0)):
            it.offset = offset
        pieces = [_encode(it, size) for it, size in zip(instructions, sizes)]
    if HAS_BLOCKS:
        runs = _runs([it.place[0] for it in instructions], sizes)
        name, table = ("co_lnotab", _lnotab) if sys.version_info < (3, 10) else ("co_linetable", _linetable)
        changes[name] = bytes(it & 255 for it in table(runs, code.co_firstlineno))
    else:
        changes["co_linetable"] = bytes(_locations(_runs([it.place for it in instructions], sizes), code))
        changes["co_exceptiontable"] = bytes(_handlers(_runs([it.handler for it in instructions], sizes)))
    return code.replace(co_code=b"".join(pieces), **changes)


def _encode(instruction: Instruction, size: int) -> bytes:
    opcode, argument = dis.opmap[instruction.name], instruction.argument
    if instruction.target:
        origin = 0 if opcode in dis.hasjabs else instruction.offset + size
        argument = abs(instruction.target.offset - origin) // _JUMP_UNIT
    *high, low = argument.to_bytes(max((argument.bit_length() + 7) // 8, size // 2 - _CACHES[opcode]), "big")
    return bytes([*(it for byte in high for it in (dis.EXTENDED_ARG, byte)), opcode, low, *[0, 0] * _CACHES[opcode]])


Runs = list[tuple[Any, int]]
"""Each value with the number of bytes in a row that have it."""


def _runs(values: list[Any], sizes: list[int]) -> Runs:
    return [(value, sum(size for _, size in run)) for value, run in groupby(zip(values, sizes), lambda it: it[0])]


def _lnotab(runs: Runs, line: int) -> Iterator[int]:
    passed = 0
    for next_line, size in runs:
        while passed > 254:
            yield from (254, 0)
            passed -= 254
        while line != next_line:
            step = max(-127, min(127, next_line - line))
            yield from (passed, step)
            line, passed = line + step, 0
        passed += size


def _linetable(runs: Runs, line: int) -> Iterator[int]:
    for next_line, size in runs:
        step = 0
        while next_line is not None and line != next_line:
            yield from (0, step) if step else ()
            step = max(-127, min(127, next_line - line))
            line += step
        for start in range(0, size, 254):
            yield from (min(254, size - start), -128 if next_line is None else 0 if start else step)


def _locations(runs: Runs, code: CodeType) -> Iterator[int]:
    """Writes each entry in the long form of CPython's `Objects/locations.md`."""
    line = code.co_firstlineno
    for (first, last, *columns), size in runs:
        for start in range(0, size // 2, 8):
            yield 128 | (15 if first is None else 14) << 3 | min(8, size // 2 - start) - 1
            if first is not None:
                step, line = first - line, first
                numbers = (abs(step) << 1 | (step < 0), last - first, *(0 if it is None else it + 1 for it in columns))
                for *low, high in map(_sixes, numbers):
                    yield from (*(it | 64 for it in low), high)


def _handlers(runs: Runs) -> Iterator[int]:
    for (handler, size), start in zip(runs, accumulate((size for _, size in runs), initial=0)):
        if handler:
            numbers = (start // 2, size // 2, handler.target.offset // 2, handler.depth << 1 | handler.lasti)
            first, *rest = (it for low, *high in map(_sixes, numbers) for it in (*(it | 64 for it in high[::-1]), low))
            yield from (first | 128, *rest)


def _sixes(number: int) -> list[int]:
    """Splits a number into groups of six bits, the lowest first."""
    return [number >> shift & 63 for shift in range(0, number.bit_length() or 1, 6)]
