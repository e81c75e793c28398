"""Makes the parts of a syntax tree that the rewriting adds, placed so that they lead the program to no new line."""

from __future__ import annotations

import ast
from typing import Any

PLACEHOLDER = f"\0{__name__} "
"""As a constant, it stands for the recorder; with `NODE` after it, for a site; with `NODE KIND PAYLOAD`, an event."""

Body = list[ast.stmt]


def call(method: str, at: Any, *arguments: Any) -> ast.expr:
    """Makes a call of the recorder, at the start of `at`. An argument that is no tree becomes a constant."""
    function = placed(ast.Attribute(placed(ast.Constant(PLACEHOLDER), at), method, ast.Load()), at)
    trees: list[Any] = [it if isinstance(it, ast.AST) else placed(ast.Constant(it), at) for it in arguments]
    return ast.copy_location(ast.Call(function, trees, []), at)


def is_recording_call(tree: Any, method: str | None = None) -> bool:
    receiver = getattr(getattr(tree, "func", None), "value", None)
    is_recorder = isinstance(receiver, ast.Constant) and type(receiver.value) is str and receiver.value == PLACEHOLDER
    return is_recorder and method in (None, tree.func.attr)


def placed(tree: Any, at: Any) -> Any:
    """Puts a new node at the start of another, or of a line."""
    line, column = (at, 0) if isinstance(at, int) else (at.lineno, at.col_offset)
    tree.lineno, tree.end_lineno, tree.col_offset, tree.end_col_offset = line, line, column, column
    return tree


def constant(value: Any, at: Any) -> Any:
    return placed(ast.Constant(value), at)


def load(name: str, at: Any) -> Any:
    return placed(ast.Name(name, ast.Load()), at)


def as_statement(tree: ast.expr) -> ast.stmt:
    return placed(ast.Expr(tree), tree)  # type: ignore[no-any-return]


def in_order(*trees: ast.expr) -> Any:
    """Makes a tuple, which evaluates its parts in order and is true."""
    return placed(ast.Tuple(list(trees), ast.Load()), trees[-1])


def last_of(*trees: ast.expr) -> ast.expr:
    subscript = ast.Subscript(in_order(*trees), constant(-1, trees[-1]), ast.Load())
    return placed(subscript, trees[-1]) if len(trees) > 1 else trees[0]


def try_block(body: Body, handlers: list[ast.ExceptHandler], final: Body) -> ast.stmt:
    """It has the line of the block that follows it, so that it is no step of its own."""
    return placed(ast.Try(body, handlers, [], final), (handlers or final)[0])  # type: ignore[no-any-return]


def passing_handler(noting: ast.expr) -> ast.ExceptHandler:
    """Makes an `except` clause whose type is a call of the recorder, and which lets every exception pass."""
    return placed(ast.ExceptHandler(noting, None, [placed(ast.Pass(), noting)]), noting)  # type: ignore[no-any-return]
