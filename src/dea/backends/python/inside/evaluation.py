"""Runs the user's expressions and statements in a frame."""

from __future__ import annotations

import ast
from collections.abc import Coroutine
from types import FrameType
from typing import Any

from ....portable.values import Variable
from ...messages import RefusalError
from . import exceptions
from .class_scope import tree_within
from .expressions import refuse_assignment
from .jobs import Job, OverdueError
from .namespaces import FrameNames
from .scopes import is_local
from .stacks import locals_of
from .templates import template_variables

_FILE = "<expression>"


def parse(source: str) -> ast.Module:
    try:
        return ast.parse(source, _FILE)
    except (SyntaxError, ValueError, RecursionError) as error:
        cause = f"SyntaxError: {getattr(error, 'msg', error)}"
        raise RefusalError("eval_failed", cause, "Write it in Python") from None


def reading(source: str) -> ast.Module:
    """Parses a path or a capture, which is one expression that assigns nothing."""
    expression = only_expression(source)
    refuse_assignment(expression, source)
    return ast.Module([ast.Expr(expression)], [])


def assignment(path: str, expression: str) -> ast.Module:
    """Builds `path = expression`, and then `path`, to read it back."""
    target, value = only_expression(path), only_expression(expression)
    if not isinstance(target, (ast.Name, ast.Attribute, ast.Subscript)):
        raise RefusalError("bad_argument", f"Cannot assign to {path}", "expr must be a name, a field or an element")
    target.ctx = ast.Store()
    return ast.Module([ast.Assign([target], value), ast.Expr(only_expression(path))], [])


def as_path(source: str) -> str:
    """Gives the expression in a form that `.name` or `[0]` can follow."""
    body = parse(source).body
    postfix = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)
    return source if body and isinstance(getattr(body[-1], "value", None), postfix) else f"({source})"


def run(tree: ast.Module, frame: FrameType, exception: BaseException | None, scratch: Any) -> Any:
    """Executes statements, and gives the value of the last if it is an expression.

    `scratch` keeps the new names, which a function's frame has no room for.
    """
    tree = ast.fix_missing_locations(tree_within(frame.f_code, tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del) and is_local(frame, node.id):
            raise RuntimeError(f"the debugger cannot delete the variable {node.id}")
    last = tree.body[-1] if tree.body else None
    statements = tree.body[:-1] if isinstance(last, ast.Expr) else tree.body
    codes = [compile(ast.Module(statements, []), _FILE, "exec", dont_inherit=True)]
    if isinstance(last, ast.Expr):
        codes.append(compile(ast.Expression(last.value), _FILE, "eval", dont_inherit=True))
    given = {**(template_variables(frame) or {}), "__exception__": exception, "__locals__": locals_of}
    return FrameNames(frame, scratch, given).run(codes, tree)


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Runs a coroutine to its end, unless it has to wait."""
    try:
        while coroutine.send(None) is None:
            pass
    except StopIteration as end:
        return end.value
    coroutine.close()
    raise RuntimeError("it has to wait for the event loop, which is stopped")


def is_expression(frame: FrameType) -> bool:
    """Says whether a frame runs an expression of the debugger's, or the coroutine that one has made."""
    return frame.f_code.co_filename == _FILE or frame.f_code is finish.__code__


def result_of(job: Job[Variable]) -> Variable:
    """Waits for an evaluation, and turns whatever it raises into a refusal."""
    try:
        return job.result()
    except BaseException as error:  # noqa: BLE001
        raise failure(error, job.deadline.seconds, blocked=job.overdue) from None


def failure(error: BaseException, timeout: float, *, blocked: bool = False) -> RefusalError:
    """Describes an evaluation's failure. Even SystemExit is only that."""
    if isinstance(error, OverdueError):
        message = f"The evaluation ran for {timeout:g} s, and {'is still blocked' if blocked else 'was interrupted'}"
        return RefusalError("timeout", message, "Raise timeout. If it needs another thread: those are stopped too")
    return RefusalError("eval_failed", exceptions.describe(error), "state_inspect lists this frame's names")


def only_expression(source: str) -> ast.expr:
    body = parse(source.strip()).body
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        raise RefusalError("eval_failed", f"{source} is not one expression", "Write it in Python")
    return body[0].value
