"""Decodes the instructions of a method's body (ECMA-335, partition II, 25.4, and partition III)."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

CALL, RET, SWITCH, CALLVIRT, NEWOBJ, STFLD, LDFTN = 0x28, 0x2A, 0x45, 0x6F, 0x73, 0x7D, 0xFE06
LEAVES = (0xDD, 0xDE)
BRANCHES = (*range(0x2B, 0x45), *LEAVES)
STORES = (*range(0x51, 0x58), 0x70, STFLD, 0x80, 0x81, *range(0x9B, 0xA3), 0xA4, 0xDF, 0xFE15, 0xFE17, 0xFE18)
"""Those that write anywhere but to a local or an argument."""
INDIRECT = (0x27, 0x29, 0xFE07)
"""Those that go to code which their operand does not name."""
_OPERANDS = {
    **dict.fromkeys((*range(0x0E, 0x14), 0x1F, *range(0x2B, 0x38), 0xDE, 0xFE12, 0xFE19), 1),
    **dict.fromkeys(range(0xFE09, 0xFE0F), 2),
    **dict.fromkeys(
        (0x20, 0x22, 0x27, 0x28, 0x29, *range(0x38, 0x46), *range(0x6F, 0x76), 0x79, *range(0x7B, 0x82)), 4
    ),
    **dict.fromkeys((0x8C, 0x8D, 0x8F, 0xA3, 0xA4, 0xA5, 0xC2, 0xC6, 0xD0, 0xDD), 4),
    **dict.fromkeys((0xFE06, 0xFE07, 0xFE15, 0xFE16, 0xFE1C), 4),
    **dict.fromkeys((0x21, 0x23), 8),
}
"""Their sizes in bytes."""


class Instruction(NamedTuple):
    offset: int
    code: int
    operand: int


def decode(data: bytes, at: int) -> Iterator[Instruction]:
    """Decodes the body whose header is at this place in a file."""
    is_tiny = data[at] & 3 == 2
    start = at + (1 if is_tiny else 4 * (data[at + 1] >> 4))
    end = start + (data[at] >> 2 if is_tiny else struct.unpack_from("<I", data, at + 4)[0])
    at = start
    while at < end:
        code, width = (0xFE00 | data[at + 1], 2) if data[at] == 0xFE else (data[at], 1)
        following = at + width + _OPERANDS.get(code, 0)
        operand = int.from_bytes(data[at + width : following], "little", signed=True)
        yield Instruction(at - start, code, operand)
        at = following + 4 * operand * (code == SWITCH)
