"""GDB's threads, frames and scopes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import gdb

from ...native.inside.inspector import RefusalError
from ...native.inside.names import is_system, short_function
from .values import reading


def stack(thread: int) -> Iterator[gdb.Frame]:
    found = [it for it in gdb.selected_inferior().threads() if it.global_num == thread]
    if not found:
        raise RefusalError("not_found", f"No thread {thread}", "state_stack lists the threads")
    found[0].switch()
    with reading():
        frame: gdb.Frame | None = gdb.newest_frame()
    while frame:
        yield frame
        frame = older(frame)


def older(frame: gdb.Frame) -> gdb.Frame | None:
    try:
        return frame.older()
    except gdb.error:  # a corrupt stack ends here
        return None


def select(thread: int, index: int) -> gdb.Frame:
    for frame in islice(stack(thread), index, index + 1):
        frame.select()
        return frame
    raise RefusalError("not_found", f"No frame {index}", "state_stack lists the frames")


def place(address: int, position: gdb.Symtab_and_line, function: str | None) -> dict[str, Any]:
    library = (gdb.solib_name(address) or "").removeprefix("target:")
    file: str | None = position.symtab.fullname() if position.symtab and not is_system(library) else None
    binary = library or gdb.current_progspace().filename  # type: ignore[union-attr,unused-ignore]
    if not (library or function):  # an address that is nobody's, as on a corrupt stack
        binary = binary if file else None
    return {
        "file": file and os.path.normpath(file),
        "line": position.line if file else None,
        "function": function and short_function(function),
        "address": address,
        "binary": binary and os.path.abspath(binary.removeprefix("target:")),
    }


def symbols(frame: gdb.Frame, scope: str) -> list[gdb.Symbol]:
    """Outermost first, so that an inner variable takes the name from one that it hides."""
    try:
        block: Any = frame.block()
    except RuntimeError:  # no debug information
        return []
    if scope == "globals":
        return [symbol for outer in (block.global_block, block.static_block) for symbol in outer if symbol.is_variable]
    found = list(block)
    while not block.function and block.superblock:
        block = block.superblock
        found[:0] = block
    arguments = [symbol for symbol in found if symbol.is_argument]
    if scope == "args":
        return arguments
    line = frame.find_sal().line  # a variable that is declared further down holds only garbage so far
    return arguments + [it for it in found if it.is_variable and it.line <= line and not it.name.startswith("__")]
