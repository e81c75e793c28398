"""Works out from a source file's syntax where a breakpoint can be."""

from __future__ import annotations

import ast
import contextlib
import os
import sys
import warnings
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from ....portable.sources import cell_number
from ...messages import PlaceInfo, RefusalError
from .files import File, nested
from .flow import flow_of, lines_of

NOT_PYTHON = (OSError, SyntaxError, ValueError, RecursionError)
"""What reading and compiling a file may raise."""
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_DECLARATIONS = (ast.Global, ast.Nonlocal, ast.Pass, ast.AnnAssign)
"""Statements for which the compiler may make no code, though the program comes to them."""


class Definition(NamedTuple):
    """A function, and the lines that it lies on."""

    names: tuple[str, ...]
    """The classes and functions around it, then its own name."""
    first: int
    """The line of its first decorator, or of its `def`: the one that its code object records."""
    header: int
    body: int
    last: int


class Statement(NamedTuple):
    """What a breakpoint on a line stands for: the first statement there, or a clause such as `except`."""

    lines: range
    """All of its lines, with those of its body."""
    loop: range | None = None
    """The lines of its body, if it is a loop."""
    function: Definition | None = None
    """The function that it is the body of, if it shares its line with the `def`."""
    optional: bool = False
    """Whether it may have no code, though the program comes to it."""
    bare: bool = True
    """Whether it may compute nothing."""


class Outline:
    """The lines, statements and functions of one source file."""

    def __init__(self, source: bytes, path: str) -> None:
        """Raises one of `NOT_PYTHON` if the source is not Python."""
        tree = compile_quietly(source, path, ast.PyCF_ONLY_AST)
        self.codes = list(nested(compile_quietly(tree, path)))
        self.lines = sorted({line for code in self.codes for line in lines_of(code)})
        lambdas = [it for it in self.codes if it.co_name == "<lambda>"]
        self._lambda_lines = {line for it in lambdas for line in (it.co_firstlineno, *lines_of(it))}
        self.functions: list[Definition] = []
        self._statements: dict[int, Statement] = {}
        self._after_blocks: set[int] = set()
        """The lines of each `break` and `continue` that comes right after the end of a block."""
        self._visit(tree, ())

    def landing(self, line: int) -> int | None:
        """Gives the line at which a breakpoint on `line` stops. One on a `def` means the calls, not the definition.

        One on a line with no code moves forwards, but neither out of its function nor past code that cannot run.
        """
        line = next((function.body for function in self.functions if function.header <= line < function.body), line)
        around = self.around(line)
        for number in range(line, (around.last if around else max(self.lines, default=0)) + 1):
            entered = [it.body for it in self.functions if number != line and it.first <= number < it.body]
            if entered:
                return self.landing(entered[0])
            statement = self._statements.get(number)
            if any(self.starts(code, number) for code in self.codes):
                return number
            if statement and not statement.optional:
                break
        return None

    def around(self, line: int) -> Definition | None:
        return next((it for it in reversed(self.functions) if it.body <= line <= it.last), None)

    def statement_at(self, line: int) -> Statement:
        """Gives the statement that begins on a line. A line within a statement stands for itself."""
        return self._statements.get(line) or Statement(range(line, line + 1))

    def starts(self, code: CodeType, line: int, ignored: Iterable[int] = ()) -> set[int]:
        """Gives the offsets in this code at which a line event is a hit of a breakpoint on that line.

        A hit is the start of the statement, a further round if it is a loop, or a call of a lambda on the line.
        """
        lines, loop, function, _, bare = self.statement_at(line)
        if code.co_firstlineno > line and code.co_name != "<module>":
            return set()
        if code.co_name == "<lambda>":
            lines, loop = lines if code.co_firstlineno == line else range(line, line + 1), None
        elif function:
            if (code.co_name, code.co_firstlineno) != (function.names[-1], function.first):
                return set()
        elif code.co_name == "__annotate__" or (code.co_firstlineno == line and code.co_name != "<module>"):
            return set()  # a class body or a comprehension is part of a statement that has had the hit
        if lines_of(code).isdisjoint(lines):  # far cheaper than the flow
            return set()
        flow = flow_of(code)
        return flow.starts(lines, ignored, bare=bare) | (flow.rounds(range(line, loop.start), loop) if loop else set())

    def hits(self, code: CodeType, line: int, names: set[str], ignored: Iterable[int] = ()) -> set[int]:
        """Gives `starts`, for a breakpoint whose condition and captures read these names.

        Where lambdas share the line, the breakpoint is only for the code that has those variables.
        """
        offsets = self.starts(code, line, ignored)
        if not (offsets and names and line in self._lambda_lines):
            return offsets
        scopes = [_variables(it) for it in self.codes if self.starts(it, line)]
        wanted = names & set().union(*scopes)
        return offsets if wanted <= _variables(code) or not any(wanted <= it for it in scopes) else set()

    def is_bypassed(self, line: int) -> bool:
        """Says whether a line is a jump that other jumps lead to. Python 3.9 points those at its target."""
        if sys.version_info >= (3, 10) or line not in self._after_blocks:
            return False
        return any(flow_of(code).is_jump(offset) for code in self.codes for offset in self.starts(code, line))

    def _visit(self, node: ast.AST, names: tuple[str, ...]) -> None:
        children = list(ast.iter_child_nodes(node))
        for before, child in zip([None, *children], children):
            if isinstance(child, (ast.Break, ast.Continue)) and hasattr(before, "body"):
                self._after_blocks.add(child.lineno)
            if isinstance(child, ast.expr):
                continue
            if isinstance(child, (ast.stmt, ast.ExceptHandler)):
                self._note(child, names)
            named = isinstance(child, (*_DEFINITIONS, ast.ClassDef))
            self._visit(child, (*names, getattr(child, "name", "")) if named else names)

    def _note(self, node: ast.stmt | ast.ExceptHandler, names: tuple[str, ...]) -> None:
        loop = range(_lines(node.body[0]).start, _lines(node.body[-1]).stop) if isinstance(node, _LOOPS) else None
        constant = isinstance(node, (ast.Expr, ast.Return)) and isinstance(node.value, (ast.Constant, type(None)))
        optional = isinstance(node, _DECLARATIONS) or (constant and isinstance(node, ast.Expr))
        bare = optional or constant or isinstance(node, (ast.Break, ast.Continue, ast.While))
        lines = _lines(node)
        self._statements.setdefault(lines.start, Statement(lines, loop, None, optional, bare))
        if isinstance(node, _DEFINITIONS):
            documented = ast.get_docstring(node, clean=False) is not None and len(node.body) > 1
            body = _lines(node.body[documented])
            function = Definition((*names, node.name), lines.start, node.lineno, body.start, lines[-1])
            self.functions.append(function)
            header = [it for part in (node.args, node.returns) if part for it in ast.walk(part)]
            if body.start <= max([node.lineno, *(getattr(it, "end_lineno", 0) for it in header)]):
                self._statements[body.start] = Statement(range(body.start, lines.stop), function=function)


def outline_of(file: File) -> Outline:
    return _outline(file.source(), file.real)


def place_of(file: File, line: int) -> PlaceInfo:
    """Gives the place at which a breakpoint on a line stops. Refuses one that cannot."""
    name = os.path.basename(file.path)
    try:
        outline = outline_of(file)
    except NOT_PYTHON as error:
        raise RefusalError("bad_argument", f"{name} is not valid Python: {error}", "Fix it first") from None
    landing = outline.landing(line)
    if landing is None:
        raise RefusalError("not_found", f"{name} has no code that can run at line {line}", "Choose a line with code")
    if outline.is_bypassed(landing):
        raise RefusalError("unsupported", f"Python 3.9 may jump past line {landing}", "Choose the line before it")
    function = outline.around(landing)
    return PlaceInfo(file.path, landing, function.names[-1] if function else "<module>")


def names_in(expressions: Iterable[str]) -> set[str]:
    """Gives the variables that expressions read."""
    found = [it for text in expressions for it in ast.walk(ast.parse(text.strip())) if isinstance(it, ast.Name)]
    return {it.id for it in found} - {it.id for it in found if isinstance(it.ctx, ast.Store)}


def compile_quietly(source: bytes | str | ast.Module, path: str, flags: int = 0) -> Any:
    """Compiles a file without its warnings. `catch_warnings` would affect other threads, and repeat old warnings."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if cell_number(path) else 0
    filters: Any = warnings.filters
    silence = ("ignore", None, Warning, path.removesuffix(".py"), 0)
    filters.insert(0, silence)
    try:
        return compile(source, path, "exec", flags, dont_inherit=True)
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(silence)


_outline = lru_cache(256)(Outline)


def _variables(code: CodeType) -> set[str]:
    return {*code.co_varnames, *code.co_cellvars, *code.co_freevars}


def _lines(node: ast.stmt | ast.ExceptHandler) -> range:
    first = min(it.lineno for it in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or node.lineno) + 1)
