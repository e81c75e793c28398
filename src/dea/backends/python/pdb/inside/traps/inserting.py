"""Puts traps into one code object. A trap has the line of the instruction that it stands before, and does this:

    if trap.traced:
        trap(None)
    else:
        try:
            if CONDITION:
                trap(True)
        except BaseException as error:
            trap(error)

Without a condition that can be compiled in, only `trap(None)` is left.
"""

from __future__ import annotations

import dis
import sys
from functools import partial
from itertools import starmap
from types import CodeType
from typing import Any

from ....inside.expressions import Expression
from ....inside.flow import NEVER_GO_ON, flow_of
from ....inside.scopes import CO_OPTIMIZED
from ..trap import OnEnd, Report, Trap, TrappedCode
from .assembly import HAS_BLOCKS, Handler, Instruction, assemble, disassemble, stack_depths

MAX_BLOCKS = 20
"""One more nested block than this is a fatal error."""
_STACK_ROOM = 6
"""What an exception pushes, before 3.11."""
_IF = "POP_JUMP_IF_" if HAS_BLOCKS else "POP_JUMP_FORWARD_IF_"
_FOLLOWERS = ("PRECALL", "CALL", "RESUME", "SEND", "YIELD_FROM")
"""Instructions that must come right after the one before them."""


def with_traps(
    code: CodeType, hits: dict[int, Expression | None], report: Report, *, entry: bool, on_end: OnEnd | None
) -> TrappedCode | None:
    """`hits` has each offset with its one condition, if it has one. Gives None if a trap cannot stand there.

    `entry` adds a trap for the start of a call. With `on_end`, the code calls that as it returns or raises.
    """
    builder, plain = _Builder(code, report), disassemble(code)
    by_offset = {it.offset: it for it in plain}
    first = by_offset.get(min(flow_of(code).first_with_line(), default=-1))
    if not first or any(it not in by_offset or by_offset[it].name in _FOLLOWERS for it in hits):
        return None
    if sum(it.name.startswith("SETUP_") for it in plain if HAS_BLOCKS) + 2 > MAX_BLOCKS:
        hits = dict.fromkeys(hits)
        if on_end:
            return None
    depths = {} if HAS_BLOCKS else stack_depths(code, plain)
    traps = {by_offset[at]: builder.trap(by_offset[at], it, depths.get(by_offset[at], 0)) for at, it in hits.items()}
    previous = dict(zip(plain, [None, *plain]))
    for it in plain:
        if it.target in traps and _has_line_event(it, it.argument, previous[it.argument]):
            it.argument = traps[it.argument][0]
    instructions: list[Instruction] = []
    start = 0
    for it, before in previous.items():
        start = len(instructions) if it is first else start
        added = builder.trap(it, None, 0, is_entry=True) if entry and it is first else []
        goes_on = before if before and before.name not in NEVER_GO_ON and it is not first else None
        if it in traps and (added or (goes_on and not _has_line_event(goes_on, it, before))):
            added += _at(it, [Instruction("JUMP_FORWARD", it)])
        instructions += [*added, *traps.get(it, ()), it]
    for it in instructions:
        if it.handler and it.handler.target in traps:
            it.handler = it.handler._replace(target=traps[it.handler.target][0])
    if on_end:
        instructions[start:] = builder.with_ends(instructions[start:], on_end)
    return builder.finish(instructions, by_offset)


def _has_line_event(source: Instruction, target: Instruction, previous: Instruction | None) -> bool:
    """Says whether going from one instruction to another is a hit. `previous` stands before the target in the code."""
    if target.offset <= source.offset or source.name.startswith("SETUP_"):
        return True
    origin = previous if sys.version_info < (3, 10) else source  # 3.9 reports only the first instruction of a line
    return not origin or origin.place[0] != target.place[0]


def _at(where: Instruction, instructions: list[Instruction]) -> list[Instruction]:
    for it in instructions:
        it.place, it.handler = where.place, it.handler or where.handler
    return instructions


class _Builder:
    """Makes the instructions of traps, and collects the constants and names that they add to the code."""

    def __init__(self, code: CodeType, report: Report) -> None:
        self._code, self._report = code, report
        self._constants, self._names = list(code.co_consts), list(code.co_names)
        self._room = 0
        self._traps: dict[Instruction, list[tuple[Trap, Instruction]]] = {}
        """By the instruction that they stand before, each with its own first."""
        self._testing: list[tuple[Instruction, Instruction]] = []
        """The first instruction of each condition, and the one after its last."""

    def trap(
        self, where: Instruction, condition: Expression | None, depth: int, *, is_entry: bool = False
    ) -> list[Instruction]:
        has_scope = self._code.co_flags & CO_OPTIMIZED or self._code.co_name == "<module>"
        if not (condition and condition.simple and has_scope and condition.is_direct_in(self._code)):
            condition = None
        trap, untested = Trap(self._report, condition, is_entry=is_entry), self._constant(None)
        calling = self._call(trap)
        made = [untested, *calling]
        if condition:
            guard = [self._constant(trap), self._named("LOAD_ATTR", "traced"), Instruction(f"{_IF}TRUE", untested)]
            made = [*guard, *self._test(condition, depth, calling[0], where), *made]
        self._traps.setdefault(where, []).append((trap, made[0]))
        return _at(where, made)

    def with_ends(self, body: list[Instruction], on_end: OnEnd) -> list[Instruction]:
        """Has the body of a function call `on_end` with its result, or with the exception that leaves it."""
        duplicate = ("DUP_TOP", 0) if HAS_BLOCKS else ("COPY", 1)
        # Before 3.11 an exception is three values, with the object in the middle.
        get_error = [("DUP_TOP_TWO", 0), ("POP_TOP", 0)] if HAS_BLOCKS else [duplicate]
        raising = [*starmap(Instruction, get_error), *self._call(partial(on_end, True)), Instruction("RERAISE", 1)]
        made = _at(body[0], [Instruction("SETUP_FINALLY", raising[0])] * HAS_BLOCKS)
        for it in body:
            made.append(it)
            if it.name == "RETURN_VALUE":  # it stays the first, since jumps lead to it
                it.name, it.argument = ("POP_BLOCK", 0) if HAS_BLOCKS else ("NOP", 0)
                made += _at(it, [Instruction(*duplicate), *self._call(partial(on_end, False))])
                made += _at(it, [Instruction("RETURN_VALUE")])
            elif not HAS_BLOCKS:
                it.handler = it.handler or Handler(raising[0], 0, lasti=True)
        return [*made, *raising]

    def finish(self, instructions: list[Instruction], plain: dict[int, Instruction]) -> TrappedCode:
        changes = {"co_consts": tuple(self._constants), "co_names": tuple(self._names)}
        size = self._code.co_stacksize + self._room + _STACK_ROOM
        code = assemble(self._code, instructions, co_stacksize=size, **changes)
        traps = {first.offset: trap for made in self._traps.values() for trap, first in made}
        for offset, trap in traps.items():
            trap.offset = offset
        offsets = {at: [first.offset for _, first in self._traps.get(it, [(None, it)])] for at, it in plain.items()}
        testing = frozenset(it for first, after in self._testing for it in range(first.offset, after.offset, 2))
        return TrappedCode(code, self._code, traps, offsets, testing)

    def _test(self, condition: Expression, depth: int, calling: Instruction, after: Instruction) -> list[Instruction]:
        """Goes to `after` if the condition is false, and else to `calling`, with its outcome on the stack."""
        tested = self._value_of(condition.code)
        holds = [self._constant(True), Instruction("JUMP_FORWARD", calling)]
        self._testing.append((tested[0], holds[0]))
        if HAS_BLOCKS:
            failed = [Instruction(it) for it in ("POP_TOP", "ROT_TWO", "POP_TOP", "ROT_FOUR", "POP_EXCEPT")]
            ending = [Instruction("UNARY_NOT"), Instruction("POP_BLOCK"), Instruction(f"{_IF}TRUE", after)]
            tested = [Instruction("SETUP_FINALLY", failed[0]), *_continued(tested, ending)]
            return [*tested, *holds, *failed, Instruction("JUMP_FORWARD", calling)]
        tested = _continued(tested, [Instruction(f"{_IF}FALSE", after)])
        for it in tested:
            it.handler = Handler(calling, depth)
        return [*tested, *holds]

    def _value_of(self, expression: CodeType) -> list[Instruction]:
        """Translates code that was compiled for `eval`, so that it reads the variables of the code around it."""
        instructions = [it for it in disassemble(expression) if it.name != "RESUME"]
        self._room = max(self._room, expression.co_stacksize)
        for it in instructions:
            if it.name == "LOAD_NAME":
                same = self._variable(expression.co_names[it.argument])
            elif dis.opmap[it.name] in dis.hasname:
                same = self._named(it.name, expression.co_names[it.argument])
            elif dis.opmap[it.name] in dis.hasconst:
                same = self._constant(expression.co_consts[it.argument], it.name)
            else:
                continue
            it.name, it.argument = same.name, same.argument
        return instructions

    def _variable(self, name: str) -> Instruction:
        code = self._code
        shared = code.co_cellvars + code.co_freevars
        if name in shared:
            slots = shared if HAS_BLOCKS else tuple(dict.fromkeys(code.co_varnames + shared))
            return Instruction("LOAD_DEREF", slots.index(name))
        if name in code.co_varnames:
            return Instruction("LOAD_FAST", code.co_varnames.index(name))
        load = self._named("LOAD_GLOBAL" if code.co_flags & CO_OPTIMIZED else "LOAD_NAME", name)
        load.argument <<= load.name == "LOAD_GLOBAL" and not HAS_BLOCKS
        return load

    def _call(self, function: object) -> list[Instruction]:
        """Calls it with the value on top of the stack, which is gone afterwards."""
        call = [("ROT_TWO", 0), ("CALL_FUNCTION", 1)] if HAS_BLOCKS else [("SWAP", 2), ("PRECALL", 0), ("CALL", 0)]
        return [self._constant(function), *starmap(Instruction, call), Instruction("POP_TOP")]

    def _constant(self, value: Any, operation: str = "LOAD_CONST") -> Instruction:
        self._constants.append(value)
        return Instruction(operation, len(self._constants) - 1)

    def _named(self, operation: str, name: str) -> Instruction:
        self._names.append(name)
        return Instruction(operation, len(self._names) - 1)


def _continued(expression: list[Instruction], rest: list[Instruction]) -> list[Instruction]:
    """Has an expression's instructions go on with `rest`, where they would have returned."""
    last = expression[-1]
    vars(last).update(name=rest[0].name, argument=rest[0].argument)
    for it in expression:
        if it.name == "RETURN_VALUE":
            it.name, it.argument = "JUMP_FORWARD", last
    return [*expression, *rest[1:]]
