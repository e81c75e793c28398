"""Makes the parts of a syntax tree that the rewriting adds, placed so that they lead the program to no new line."""

from __future__ import annotations

import ast
import sys
from typing import Any

PLACEHOLDER = f"\0{__name__} "
"""As a constant, it stands for the recorder; with `NODE` after it, for a site; with `NODE KIND PAYLOAD`, an event."""

Body = list[ast.stmt]


def call(method: str, at: Any, *arguments: Any) -> ast.expr:
    """Makes a call of the recorder, at the place of `at`. An argument that is no tree becomes a constant.

    If `at` is its last argument and spans lines, the call begins on the line where that does, and ends where that does.
    """
    wraps_lines = arguments[-1] is at and at.lineno != at.end_lineno
    first, last = (_evaluated_first(at), _last_line(at)) if wraps_lines else (at, at.lineno)
    function = placed(ast.Attribute(constant(PLACEHOLDER, first), method, ast.Load()), first)
    if first.lineno != last:  # the call of a method would have the line of its name
        function = placed(ast.IfExp(constant(True, first), function, constant(None, first)), first)
    trees: list[Any] = [it if isinstance(it, ast.AST) else constant(it, first) for it in arguments]
    made = ast.Call(function, trees, [])
    return ast.copy_location(made, at) if last == at.lineno else placed(made, last)


def _evaluated_first(tree: Any) -> Any:
    while inner := _first_part(tree):
        tree = inner
    return tree


def _first_part(tree: Any) -> Any:
    if isinstance(tree, (ast.ListComp, ast.SetComp, ast.DictComp)):
        return tree.generators[0].iter if sys.version_info >= (3, 12) else None
    if isinstance(tree, ast.Dict):
        return tree.values and (tree.keys[0] or tree.values[0])
    if parts := getattr(tree, "elts", None) or (isinstance(tree, ast.BoolOp) and tree.values):
        return None if all(isinstance(it, ast.Constant) for it in parts) else parts[0]
    found = (getattr(tree, it, None) for it in ("func", "test", "left", "operand", "value"))
    return next((it for it in found if isinstance(it, ast.expr)), None)


def _last_line(tree: Any) -> int:
    """Gives the line of an expression's last instruction. That of a field or a method is the line of its name."""
    named: Any = tree.func if isinstance(tree, ast.Call) else tree
    is_named = isinstance(named, ast.Attribute) and sys.version_info >= (3, 10)
    return named.end_lineno if is_named else tree.lineno  # type: ignore[no-any-return]


def is_recording_call(tree: Any, method: str | None = None) -> bool:
    function = getattr(tree, "func", None)
    function = function.body if isinstance(function, ast.IfExp) else function
    if not (isinstance(function, ast.Attribute) and isinstance(function.value, ast.Constant)):
        return False
    return type(name := function.value.value) is str and name == PLACEHOLDER and method in (None, function.attr)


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
