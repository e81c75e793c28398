"""Compiles a breakpoint's condition into its function, so that a false one costs no event. It needs Python 3.12.

This test goes in front of the breakpoint's statement:

    while True:
        try:
            if not (CONDITION):
                break              # on a line that does not exist
        except Exception:          # on that line too
            []; break              # the condition has failed
        pass                       # on that line too
        []; break                  # the condition is true
    STATEMENT                      # if the line event comes here, the condition is false

Each of the three ways comes back to the statement's line exactly once, and `sys.monitoring` reports that. The place
of the event tells the outcome, and the event for a false condition can be turned off by itself. Calls that are
already under way keep their code, and have the condition tested at each event.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ...inside.expressions import Expression
from ...inside.files import File, loaded_modules, nested
from ...inside.outline import NOT_PYTHON, Definition, compile_quietly, outline_of
from .breakpoints import LineBreakpoint, Tested

_TEST = """\
while True:
    try:
        if not (CONDITION):
            break
    except Exception:
        []; break
    pass
    []; break
"""
_NO_LINE = 1_000_000
_TESTING, _FAILED, _TRUE = 9997, 9998, 9999
"""Column numbers that mark the instructions of a test."""
_POSITIONS = {4: (_NO_LINE, _TESTING), 5: (_NO_LINE, _TESTING), 6: (0, _FAILED), 7: (_NO_LINE, _TESTING), 8: (0, _TRUE)}
"""The line and the column that a line of `_TEST` is compiled at. Line 0 stands for the statement's."""
_STRAIGHT = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.Return, ast.Raise, ast.Delete)
"""Statements that no loop jumps back into."""


class RewrittenCode(NamedTuple):
    """A function's code with tests compiled into it, and the offsets of their instructions."""

    code: CodeType
    conditions: dict[int, Expression]
    """By line."""
    testing: frozenset[int]
    failed: frozenset[int]
    true: frozenset[int]

    def tested(self, offset: int, line: int) -> Tested | None:
        """Gives the outcome of this line's test, at the event that follows it."""
        error = sys.exc_info()[1] if offset in self.failed else None
        condition = self.conditions.get(line)
        return Tested(condition, offset in self.true if error is None else error) if condition else None


class InlineConditions:
    """Swaps rewritten code into the functions that have conditional breakpoints, and out again."""

    def __init__(self, testing: dict[int, frozenset[int]]) -> None:
        """`testing` gets the offsets of the tests, by the id of the code."""
        self._testing = testing
        self.installed: dict[int, RewrittenCode] = {}
        """By the id of the code. They stay, since a call may be running it."""
        self.waiting: dict[str, dict[Definition, dict[int, Expression]]] = {}
        """By file, the conditions for functions that have not been defined yet."""
        self._replaced: list[tuple[FunctionType, CodeType]] = []

    def update(self, points: list[LineBreakpoint]) -> None:
        """Restores every function, and then rewrites those that these breakpoints are in."""
        if sys.version_info < (3, 12):
            return
        for function, original in self._replaced:
            if id(function.__code__) in self.installed:
                function.__code__ = original
        waiting: dict[str, dict[Definition, dict[int, Expression]]] = {}
        for point in points:
            with contextlib.suppress(*NOT_PYTHON):
                if point.condition and point.condition.simple and (around := outline_of(point.file).around(point.line)):
                    waiting.setdefault(point.file.real, {}).setdefault(around, {})[point.line] = point.condition
        self._replaced, self.waiting = [], waiting
        for module, file in loaded_modules() if waiting else ():
            if type(module) is ModuleType:
                self.install(file, vars(module))

    def install(self, file: File, names: dict[str, Any]) -> None:
        """Rewrites each waiting function of a file that can by now be reached from its module's `names`."""
        for definition, conditions in list(self.waiting.get(file.real, {}).items()):
            if function := _find(names, definition):
                self.waiting.get(file.real, {}).pop(definition, None)
                if rewritten := _compiled(file, function.__code__, conditions):
                    self.installed[id(rewritten.code)] = rewritten
                    self._testing[id(rewritten.code)] = rewritten.testing
                    self._replaced.append((function, function.__code__))
                    function.__code__ = rewritten.code


def _find(names: Any, definition: Definition) -> FunctionType | None:
    for name in definition.names[:-1]:
        holder = names.get(name)
        names = type.__dict__["__dict__"].__get__(holder) if issubclass(type(holder), type) else {}
    function = names.get(definition.names[-1])
    function = function.__func__ if type(function) in (staticmethod, classmethod) else function
    return function if type(function) is FunctionType and function.__code__.co_firstlineno == definition.first else None


def _compiled(file: File, running: CodeType, conditions: dict[int, Expression]) -> RewrittenCode | None:
    """Gives None unless the file still compiles to the code that is running, and the tests add no variable to it."""

    def counterpart(tree: ast.Module) -> CodeType:
        codes = nested(compile_quietly(tree, running.co_filename))
        return next(it for it in codes if (it.co_name, it.co_firstlineno) == (running.co_name, running.co_firstlineno))

    with contextlib.suppress(*NOT_PYTHON, StopIteration):
        tree = compile_quietly(file.source(), file.real, ast.PyCF_ONLY_AST)
        if counterpart(tree) != running:
            return None
        placed = {line: it for line, it in conditions.items() if _insert(tree, line, it.text)}
        code: Any = counterpart(tree)
        if placed and all(
            getattr(code, it) == getattr(running, it) for it in ("co_varnames", "co_freevars", "co_cellvars")
        ):
            columns = {2 * index: column for index, (_, _, column, _) in enumerate(code.co_positions())}
            marked = (frozenset(it for it in columns if columns[it] == mark) for mark in (_TESTING, _FAILED, _TRUE))
            return RewrittenCode(code, placed, *marked)
    return None


def _insert(tree: ast.Module, line: int, condition: str) -> bool:
    found = [(block, index) for block in _blocks(tree) for index, it in enumerate(block) if it.lineno == line]
    if len(found) != 1:
        return False
    block, index = found[0]
    if not isinstance(block[index], _STRAIGHT) or not _stays_on(block[index], line):
        return False
    test: Any = ast.parse(_TEST).body[0]
    test.body[0].body[0].test.operand = ast.parse(condition, mode="eval").body
    asked = set(ast.walk(test.body[0].body[0].test))
    for node in ast.walk(test):
        place, column = _POSITIONS.get(0 if node in asked else getattr(node, "lineno", 0), (0, _TESTING))
        vars(node).update(lineno=place or line, end_lineno=place or line, col_offset=column, end_col_offset=column)
    block.insert(index, test)
    return True


def _stays_on(statement: ast.stmt, line: int) -> bool:
    """Says whether a statement stays on one line. Any other may come to that line again, or start on the next."""
    head = statement.test if isinstance(statement, ast.If) else statement
    loops = (ast.comprehension, ast.Await, ast.Yield, ast.YieldFrom, ast.Lambda)
    return head.end_lineno == line and not any(isinstance(node, loops) for node in ast.walk(head))


def _blocks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    fields = (field for node in ast.walk(tree) for _, field in ast.iter_fields(node))
    return (field for field in fields if isinstance(field, list) and field and isinstance(field[0], ast.stmt))
