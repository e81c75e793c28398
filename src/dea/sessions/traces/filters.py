"""Tests rows against a `where`. Python's parser reads it; only the operations listed here are ever carried out."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, Protocol

from dea.api import DeaError, Opaque, Value, literal
from dea.source.expressions import QUOTED

MAX_LENGTH = 1000
MAX_BITS = 4096
FORMS = (
    "Use columns, numbers and 'text' with == != < <= > >= in, + - * / // % ** & | ^ << >>, and or not, abs(), prev()"
)


class Row(Protocol):
    def cell(self, column: str) -> str | Value | int | None:
        """Gives a value that is whole as its bare text."""


Term = Callable[[Row, Row | None], Any]
"""Takes a row, and the one that its breakpoint recorded before it."""

_SPELLINGS = {"&&": " and ", "||": " or ", "!": " not ", "===": "==", "!==": "!="}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda part, whole: part in whole,
    ast.NotIn: lambda part, whole: part not in whole,
}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, power: base ** _small(power, base),
    ast.LShift: lambda number, places: number << _small(places, 1),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class UntestableError(Exception):
    """A row that the filter can say nothing of. The argument says why."""


class _Absent:
    """The value of a column that a row does not have. It fails every comparison, but for one with ''."""

    def __bool__(self) -> bool:
        return False


_ABSENT = _Absent()


class Filter:
    def __init__(self, text: str, columns: Sequence[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise DeaError("limit", f"where is longer than {MAX_LENGTH} characters", "Shorten it")
        self._columns = {f"_column{number}": column for number, column in enumerate(columns)}
        try:
            self._term = self._read(ast.parse(self._in_python(text), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise DeaError("bad_argument", f"where is not an expression over the columns: {text}", FORMS) from None

    def __call__(self, row: Row, previous: Row | None) -> bool:
        try:
            return bool(self._term(row, previous))
        except (ArithmeticError, TypeError, ValueError, RecursionError) as error:
            raise UntestableError(str(error)) from None

    def _in_python(self, text: str) -> str:
        """A column is named by an expression of any language, such as `p->next`, so each gets a plain name."""
        plain = {column: f" {name} " for name, column in self._columns.items()}
        names = "|".join(map(re.escape, sorted(plain, key=len, reverse=True)))
        pattern = rf"(?<![\w.])(?:{names})(?!\w)|{QUOTED}|&&|\|\||[=!]==|!(?!=)"
        return re.sub(pattern, lambda it: plain.get(it[0]) or _SPELLINGS.get(it[0], it[0]), text).strip()

    def _read(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=int() | float() | str() | None as value):
                return lambda row, previous: value
            case ast.Name(name):
                return self._name(name)
            case ast.Tuple(parts) | ast.List(parts):
                terms = list(map(self._read, parts))
                return lambda row, previous: [term(row, previous) for term in terms]
            case ast.BoolOp(kind, parts):
                join, terms = all if isinstance(kind, ast.And) else any, list(map(self._read, parts))
                return lambda row, previous: join(term(row, previous) for term in terms)
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._read(operand)
                return lambda row, previous: not inner(row, previous)
            case ast.UnaryOp(kind, operand) if type(kind) in _ARITHMETIC:
                return _calculation(_ARITHMETIC[type(kind)], self._read(operand))
            case ast.BinOp(left, kind, right) if type(kind) in _ARITHMETIC:
                return _calculation(_ARITHMETIC[type(kind)], self._read(left), self._read(right))
            case ast.Compare(left, kinds, rest):
                return _comparison([_COMPARISONS[type(kind)] for kind in kinds], list(map(self._read, [left, *rest])))
            case ast.Call(ast.Name("abs"), [argument], []):
                return _calculation(abs, self._read(argument))
            case ast.Call(ast.Name("prev"), [argument], []):
                inner = self._read(argument)
                return lambda row, previous: inner(previous, None) if previous else _ABSENT
        raise ValueError(node)

    def _name(self, name: str) -> Term:
        if column := self._columns.get(name):
            return lambda row, previous: _value(row, column)
        if isinstance(word := literal(name), Opaque):
            nearest = get_close_matches(name, self._columns.values(), n=6, cutoff=0)
            raise DeaError("bad_argument", f"The trace has no column {name}", f"It has {', '.join(nearest)}")
        return lambda row, previous: word


def _value(row: Row, column: str) -> Any:
    cell = row.cell(column)
    if cell is None or isinstance(cell, int):
        return _ABSENT if cell is None else cell
    if not isinstance(cell, str):
        raise UntestableError(f"{column} was not recorded whole")
    value = literal(cell)
    return cell if isinstance(value, Opaque) else value


def _calculation(operation: Callable[..., Any], *terms: Term) -> Term:
    def calculate(row: Row, previous: Row | None) -> Any:
        operands = [term(row, previous) for term in terms]
        for operand in operands:
            if operand is _ABSENT:
                return operand
            if not isinstance(operand, int | float):
                raise UntestableError(f"{operand!r:.40} is not a number")
        return operation(*operands)

    return calculate


def _comparison(tests: Sequence[Callable[[Any, Any], Any]], terms: Sequence[Term]) -> Term:
    def compare(row: Row, previous: Row | None) -> bool:
        values = [term(row, previous) for term in terms]
        if _ABSENT in values:
            if "" not in values:
                return False
            values = ["" if value is _ABSENT else value for value in values]
        return all(test(left, right) for test, left, right in zip(tests, values, values[1:], strict=False))

    return compare


def _small(power: float, base: float) -> float:
    if abs(power) * max(1, int(base).bit_length()) > MAX_BITS:
        raise UntestableError("a number is too large")
    return power
