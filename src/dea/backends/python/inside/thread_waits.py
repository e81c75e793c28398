"""Works out what a blocked thread waits for, and which locks it holds.

A running frame shows nothing of its stack, and a plain lock has no owner. So the locks are read from the `with`
statements that a thread is in, where those name them in a way that takes none of the program's code to follow.
"""

from __future__ import annotations

import ast
import contextlib
import os
import re
from _thread import LockType, RLock
from collections.abc import Iterator
from dis import get_instructions
from functools import lru_cache
from itertools import takewhile
from types import FrameType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from .classes import defines, dict_descriptor, namespace_of, of_type
from .files import file_of
from .outline import NOT_PYTHON, compile_quietly
from .scopes import drop_locals_copy, is_local
from .stacks import callers
from .task_waits import Blocker, lock_of

_KINDS = {
    "queue.get": "queue (empty)",
    "queue.put": "queue (full)",
    "queue.join": "queue (join)",
    "threading.join": "thread",
    "threading._shutdown": "thread",
    **dict.fromkeys(("_base.result", "_base.exception", "_base.wait", "_base.as_completed"), "future"),
    "threading.acquire": "semaphore",
    "threading._wait": "barrier",
}
"""By the standard library's file and function. Each of them ends up in `threading`."""
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class _Position(NamedTuple):
    """Where a line is in the syntax of its file."""

    blocks: list[ast.With]
    """The `with` statements of its own function that it is in, the outermost first."""
    statement: ast.stmt | None
    owner: str
    """The name of the class around it, which private names are mangled with."""


def blocker_of(ident: int, tops: dict[int, FrameType]) -> Blocker | None:
    """Gives what a thread is blocked on, if that is a lock or another of `threading`'s means of waiting."""
    top = tops[ident]
    if any(it.f_code.co_name == "do_wait_suspend" for it in callers(top)):  # it is pydevd that holds it
        return None
    library = {_name(it): it for it in takewhile(lambda it: file_of(it.f_code).standard, callers(top))}
    if _name(top) in ("threading.wait", "threading.join", "threading._wait_for_tstate_lock", "threading._shutdown"):
        return _library_wait(library, tops)
    lock, certain = _acquired(top)
    if type(lock) is RLock:
        owner = int(found[1]) if (found := re.search(r"owner=(\d+)", repr(lock))) else 0
        return Blocker("lock", others=(owner,) * (owner in tops), certain=certain) if owner not in (0, ident) else None
    return Blocker("lock", lock, certain=certain) if type(lock) is LockType and lock.locked() else None


def held_by(top: FrameType) -> list[Any]:
    """Lists the locks that a thread has taken by `with`."""
    held, released = [], None
    for frame in callers(top):
        if _name(frame) == "threading.wait" and released is None:
            released = lock_of(_value(frame, ast.Name("self"), ""))
        blocks, _, owner = _position(frame)
        for block in blocks:
            stored = {it.id for part in block.body for it in _names(part) if not isinstance(it.ctx, ast.Load)}
            entered = block.items if _line(frame) >= block.body[0].lineno else []
            if (index := _entering(frame, block)) is not None:
                entered = block.items[:index]
            unchanged = (it.context_expr for it in entered if stored.isdisjoint(n.id for n in _names(it.context_expr)))
            held += [lock_of(_value(frame, it, owner)) for it in unchanged]
    return [it for it in held if type(it) is LockType and it is not released]


def _library_wait(library: dict[str, FrameType], tops: dict[int, FrameType]) -> Blocker:
    name = next((it for it in _KINDS if it in library), "threading.wait")
    waited, timeout = (_value(library[name], ast.Name(it), "") for it in ("self", "timeout"))
    others: tuple[int, ...] = ()
    if name == "threading.join":
        others = (waited.ident,) * (waited.ident in tops)
    elif name in ("_base.result", "_base.exception"):
        work = ((ident, it) for ident, top in tops.items() for it in callers(top) if _name(it) == "thread.run")
        future = ast.Attribute(ast.Name("self"), "future")
        others = tuple(ident for ident, frame in work if _value(frame, future, "") is waited)
    return Blocker(_KINDS.get(name) or type(waited).__name__.lower(), others=others, certain=timeout is None)


def _acquired(top: FrameType) -> tuple[Any, bool]:
    """Gives what a frame is taking just now, and whether it will wait for that without end."""
    blocks, statement, owner = _position(top)
    if blocks and (index := _entering(top, blocks[-1])) is not None:
        return _value(top, blocks[-1].items[index].context_expr, owner), True
    head = getattr(statement, "test", None) or getattr(statement, "value", None)
    calls = [it for it in ast.walk(head) if isinstance(it, ast.Call)] if head else []
    method = calls[0].func if len(calls) == 1 else None
    if isinstance(method, ast.Attribute) and method.attr in ("acquire", "__enter__"):
        return lock_of(_value(top, method.value, owner)), not (calls[0].args or calls[0].keywords)
    return None, False


def _entering(frame: FrameType, block: ast.With) -> int | None:
    """Says which item of a `with` statement a frame is entering just now, if it is."""
    header = range(block.lineno, (block.items[-1].context_expr.end_lineno or block.lineno) + 1)
    if _line(frame) not in header:
        return None
    line, entered, enters, previous = 0, 0, False, ""
    for it in takewhile(lambda it: it.offset <= frame.f_lasti, get_instructions(frame.f_code)):
        line = getattr(it, "line_number", it.starts_line) or line
        enters = it.opname in ("SETUP_WITH", "BEFORE_WITH") or (it.opname == "CALL" and previous == "__enter__")
        entered += enters and line in header
        previous = it.argrepr if it.opname == "LOAD_SPECIAL" else previous if it.opname == "SWAP" else ""
    return (entered - 1) % len(block.items) if enters else None  # a `finally` block is compiled more than once


def _position(frame: FrameType) -> _Position:
    blocks: list[ast.With] = []
    line, statement, owner = _line(frame), None, ""
    try:
        node: ast.AST | None = _tree(file_of(frame.f_code).source(), frame.f_code.co_filename)
    except NOT_PYTHON:
        node = None
    scope = "<module>"
    while node := node and next((it for it in _blocks_in(node) if _spans(it, line)), None):
        if isinstance(node, _SCOPES):
            scope, blocks = getattr(node, "name", ""), []
            owner = scope if isinstance(node, ast.ClassDef) else owner
        blocks += [node] if isinstance(node, ast.With) else []
        statement = node if isinstance(node, ast.stmt) else statement
    return _Position(blocks, statement, owner) if scope == frame.f_code.co_name else _Position([], None, "")


def _blocks_in(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.stmt, ast.ExceptHandler)):
            yield child
        elif type(child).__name__ == "match_case":
            yield from _blocks_in(child)


def _value(frame: FrameType, node: ast.expr, owner: str) -> Any:
    """Reads a name, an attribute or an element. Gives None for whatever would take the program's code."""

    def mangled(name: str) -> str:
        return f"_{owner.lstrip('_')}{name}" if owner and name.startswith("__") and not name.endswith("__") else name

    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        value = (frame.f_locals if is_local(frame, name := mangled(node.id)) else frame.f_globals).get(name)
        drop_locals_copy(frame)
        return value
    if isinstance(node, ast.Attribute):
        return _attribute(_value(frame, node.value, owner), mangled(node.attr))
    if isinstance(node, ast.Subscript):
        holder, key = _value(frame, node.value, owner), _value(frame, node.slice, owner)
        with contextlib.suppress(LookupError, TypeError):
            if type(key) in (int, str):
                return holder[key] if type(holder) in (list, tuple) else dict.get(holder, key)
    return None


def _attribute(holder: Any, name: str) -> Any:
    kind = type(holder)
    if issubclass(kind, (ModuleType, type)):
        return namespace_of(holder).get(name) if issubclass(kind, ModuleType) else defines(holder, name)
    shared, fields = defines(kind, name), dict_descriptor(kind)
    if type(shared) is MemberDescriptorType:
        with contextlib.suppress(AttributeError):
            return shared.__get__(holder)
    if "__set__" in of_type(type(shared), "__dict__"):
        return None
    return fields.__get__(holder).get(name, shared) if fields else shared


@lru_cache(32)
def _tree(source: bytes, path: str) -> ast.AST:
    tree: ast.AST = compile_quietly(source, path, ast.PyCF_ONLY_AST)
    return tree


def _name(frame: FrameType) -> str:
    file = file_of(frame.f_code)
    return f"{os.path.basename(file.real).removesuffix('.py')}.{frame.f_code.co_name}" if file.standard else ""


def _names(node: ast.AST) -> Iterator[ast.Name]:
    return (it for it in ast.walk(node) if isinstance(it, ast.Name))


def _line(frame: FrameType) -> int:
    return frame.f_lineno or 0


def _spans(node: Any, line: int) -> bool:
    return bool(node.lineno <= line <= node.end_lineno)
