"""Says what a block of statements starts with, ends with and holds."""

from __future__ import annotations

import ast
from typing import Any

from .names import FUNCTIONS, own_nodes
from .trees import Body

_BLOCKS_FROM_THE_LAST = ("finalbody", "orelse", "handlers", "cases", "body")


def split_head(body: list[Any]) -> tuple[Body, Body]:
    """Parts a docstring and the imports from `__future__`, which have to stay first, from the rest."""
    first = getattr(body[0], "value", None) if body and isinstance(body[0], ast.Expr) else None
    count = int(isinstance(first, ast.Constant) and isinstance(first.value, str))
    while count < len(body) and isinstance(body[count], ast.ImportFrom) and body[count].module == "__future__":
        count += 1
    return body[:count], body[count:]


def first_line(tree: Any) -> int:
    return min(it.lineno for it in (tree, *getattr(tree, "decorator_list", ())))  # type: ignore[no-any-return]


def last_line(body: list[Any]) -> int:
    """Gives the line of the statement that is compiled last."""
    last = body[-1]
    blocks = () if isinstance(last, (*FUNCTIONS, ast.ClassDef)) else _BLOCKS_FROM_THE_LAST
    inner = next(filter(None, (getattr(last, it, None) for it in blocks)), None)
    return last_line(inner) if inner else last.lineno


def returns_late(body: Body) -> bool:
    """Says whether a `finally` or the end of a `with` or an `async for` may run after a `return`."""
    closing = (ast.With, ast.AsyncWith, ast.AsyncFor)
    blocks = (it for it in own_nodes(body) if getattr(it, "finalbody", None) or isinstance(it, closing))
    return any(isinstance(inner, ast.Return) for it in blocks for inner in own_nodes([it]))


def may_pause(body: Body) -> bool:
    return any(isinstance(it, (ast.Yield, ast.YieldFrom, ast.Await)) for it in own_nodes(body))
