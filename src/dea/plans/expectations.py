"""Judges a value in a reply by what a plan requires of it."""

import contextlib
import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from difflib import get_close_matches
from enum import IntEnum
from typing import Any

from dea.api import DeaError
from dea.plans.documents import Numeral
from dea.plans.paths import ABSENT
from dea.plans.replies import Abridged
from dea.source.patterns import Pattern


class Truth(IntEnum):
    """A claim is `UNKNOWN` if what the reply leaves out could decide it either way."""

    NO = 0
    UNKNOWN = 1
    YES = 2


def judge(expected: Any, actual: Any, *, more: bool = False) -> Truth:
    """`expected` is a value to equal, or a map of tests. What is absent passes no test but `absent`.

    With `more`, the value is incomplete: a text, a list or a map may hold more, and a count may be higher.
    """
    if not is_test(expected):
        return _equals(expected, actual, more)
    if actual is ABSENT:
        return _unless(more, Truth.YES) if _is_true(expected.get("absent")) else Truth.NO
    return _all(TESTS[name](operand, actual, more) for name, operand in expected.items())


def is_test(expected: Any) -> bool:
    return isinstance(expected, dict) and bool(expected) and expected.keys() <= TESTS.keys()


def fault(expected: Any) -> str | None:
    """Why an expectation cannot be meant as it is written."""
    if isinstance(expected, list):
        return next(filter(None, map(fault, expected)), None)
    if is_test(expected):
        return next(filter(None, (_operand_fault(name, expected) for name in expected)), None)
    if not isinstance(expected, dict):
        return None
    for name in sorted(expected.keys() - TESTS.keys()):
        near = get_close_matches(name[:64], TESTS, n=1, cutoff=0.85) or [_SYNONYMS.get(name)]
        if (near[0] and len(expected) == 1) or expected.keys() & TESTS.keys():
            return f"{name} is no test: use {near[0] or ', '.join(TESTS)}; or put a plain map under equals"
    return fault(list(expected.values()))


def spell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _operand_fault(name: str, test: dict[str, Any]) -> str | None:
    operand = test[name]
    if name in ("min", "max") and _number(operand) is None:
        return f"{name} takes a number"
    if name == "absent" and spell(operand).lower() not in ("true", "false"):
        return "absent takes true or false"
    if name == "absent" and _is_true(operand) and len(test) > 1:
        return "absent goes with no other test"
    if name in ("contains", "lacks") and operand in ("", [], {}, None):
        return f"{name} takes something to look for"
    if name == "pattern":
        try:
            Pattern(operand, name)
        except DeaError as error:
            return error.message
        except TypeError:
            return "pattern takes a regex, in quotes"
    return None if name == "equals" else fault(operand)


def _equals(expected: Any, actual: Any, more: bool, compare: Callable[[Any, Any], Truth] = judge) -> Truth:
    if more:
        is_exceeded = isinstance(actual, int) and _ordered(expected, actual - 1)
        return _unless(not is_exceeded, Truth.NO)
    if isinstance(expected, dict):
        alike = isinstance(actual, dict) and expected.keys() == actual.keys()
        return _all(compare(part, actual[key]) for key, part in expected.items()) if alike else Truth.NO
    if isinstance(expected, list):
        alike = isinstance(actual, list) and len(expected) == len(actual)
        return _all(map(compare, expected, actual)) if alike else Truth.NO
    if actual is ABSENT or isinstance(actual, dict | list):
        return Truth.NO
    if _is_same(expected, actual):  # of a cut preview, the plan spells out the cut as well
        return Truth.YES
    return _unless(_is_cut(actual) and spell(expected).startswith(actual.start), Truth.NO)


def _is_same(expected: Any, actual: Any) -> bool:
    if spell(expected) in (spell(actual), *(actual.shorter if isinstance(actual, Abridged) else ())):
        return True
    if isinstance(expected, bool) or isinstance(actual, bool):  # each language spells them in its own way
        return spell(expected).lower() == spell(actual).lower()
    numeric = isinstance(expected, int | float | Numeral) or isinstance(actual, int | float)
    return numeric and _number(expected) is not None and _number(expected) == _number(actual)


def _literally(expected: Any, actual: Any, more: bool = False) -> Truth:
    return _equals(expected, actual, more, _literally)


def _has(part: Any, actual: Any) -> Truth:
    """Looks for text in a text; a key or some entries in a map; an element in a list, of which a part is enough."""
    if isinstance(actual, list):
        return _any(max(judge(part, it), _has_inside(part, it)) for it in actual)
    if isinstance(actual, dict):
        if isinstance(part, dict):
            return _all(judge(it, actual[key]) if key in actual else Truth.NO for key, it in part.items())
        return _truth(spell(part) in actual)
    return judge(part, actual) if is_test(part) else _found(spell(part) in spell(actual), _is_cut(actual))


def _has_inside(part: Any, element: Any) -> Truth:
    # Not of a number: "40" would be found among rows that hold 4096.
    can_hold = isinstance(part, dict) or (isinstance(part, str) and _number(part) is None)
    return _has(part, element) if can_hold and isinstance(element, dict | str) else Truth.NO


def _contains(operand: Any, actual: Any, more: bool, each: Callable[[Iterable[Truth]], Truth]) -> Truth:
    """A list stands for its elements, unless it is a row of a table."""
    in_table = isinstance(actual, list) and any(isinstance(row, list) for row in actual)
    several = isinstance(operand, list) and (not in_table or any(isinstance(part, list) for part in operand))
    return max(each(_has(part, actual) for part in (operand if several else [operand])), _found(False, more))


def _pattern(operand: Any, actual: Any, more: bool) -> Truth:
    pattern, texts = Pattern(spell(operand), "pattern"), actual if isinstance(actual, list) else [actual]
    more = more or _is_cut(actual)
    forbids = re.search(r"\(\?<?!|\\[AZz]", spell(operand))  # then a match says what the rest does not hold
    return _unless(more and bool(forbids), _found(any(pattern.found_in(spell(it)) for it in texts), more))


def _length(operand: Any, actual: Any, more: bool) -> Truth:
    if not isinstance(actual, str | list | dict):
        return Truth.NO
    return judge(operand, len(actual), more=more or (isinstance(actual, str) and _is_cut(actual)))


def _is_cut(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_is_cut, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Abridged) and not value.whole


def _truth(holds: bool) -> Truth:
    return Truth.YES if holds else Truth.NO


def _found(found: bool, more: bool) -> Truth:
    """What was not found may be in the rest."""
    return Truth.YES if found else _unless(more, Truth.NO)


def _unless(in_doubt: bool, truth: Truth) -> Truth:
    return Truth.UNKNOWN if in_doubt else truth


def _not(truth: Truth) -> Truth:
    return Truth(Truth.YES - truth)


def _all(truths: Iterable[Truth]) -> Truth:
    return min(truths, default=Truth.YES)


def _any(truths: Iterable[Truth]) -> Truth:
    return max(truths, default=Truth.NO)


def _ordered(low: Any, high: Any) -> bool:
    low, high = _number(low), _number(high)
    return low is not None and high is not None and bool(low <= high)


def _number(value: Any) -> Decimal | None:
    text = spell(value) if isinstance(value, str | int | float) else ""
    with contextlib.suppress(ArithmeticError, ValueError):
        number = Decimal(int(text, 16) if text.lstrip("+-")[:2].lower() == "0x" else text)
        return None if number.is_nan() else number
    return None


def _is_true(value: Any) -> bool:
    return spell(value).lower() == "true"


TESTS: dict[str, Callable[[Any, Any, bool], Truth]] = {
    "equals": _literally,
    "contains": lambda operand, actual, more: _contains(operand, actual, more, _all),
    "lacks": lambda operand, actual, more: _not(_contains(operand, actual, more, _any)),
    "pattern": _pattern,
    "min": lambda operand, actual, more: _found(_ordered(operand, actual), more or _is_cut(actual)),
    "max": lambda operand, actual, more: _unless(_is_cut(actual), _not(_found(not _ordered(actual, operand), more))),
    "length": _length,
    "absent": lambda operand, actual, more: _truth(not _is_true(operand)),
    "not": lambda operand, actual, more: _not(judge(operand, actual, more=more)),
}
_SYNONYMS = {
    **dict.fromkeys(("regex", "match", "matches"), "pattern"),
    **dict.fromkeys(("gt", "gte", "ge", "minimum"), "min"),
    **dict.fromkeys(("lt", "lte", "le", "maximum"), "max"),
    **dict.fromkeys(("not_contains", "excludes", "forbidden"), "lacks"),
    "eq": "equals",
    "exists": "absent",
}
