"""What a plan may require of a value in a reply."""

import contextlib
import json
from collections.abc import Callable
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from dea.api import DeaError
from dea.plans.documents import Numeral
from dea.plans.paths import ABSENT
from dea.source.patterns import Pattern
from dea.wire.records import Abridged


def holds(expected: Any, actual: Any) -> bool:
    """`expected` is a value to equal, or a map of tests. What is absent passes no test but `absent`."""
    if not is_test(expected):
        return _equals(expected, actual)
    if actual is ABSENT:
        return _is_true(expected.get("absent"))
    return all(TESTS[name](operand, actual) for name, operand in expected.items())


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


def _equals(expected: Any, actual: Any, compare: Callable[[Any, Any], bool] = holds) -> bool:
    if isinstance(expected, dict):
        alike = isinstance(actual, dict) and expected.keys() == actual.keys()
        return alike and all(compare(part, actual[key]) for key, part in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(compare, expected, actual))
    if actual is ABSENT or isinstance(actual, dict | list):
        return False
    if spell(expected) in (spell(actual), actual.tight if isinstance(actual, Abridged) else None):
        return True
    if isinstance(expected, bool) or isinstance(actual, bool):  # each language spells them in its own way
        return spell(expected).lower() == spell(actual).lower()
    numeric = isinstance(expected, int | float | Numeral) or isinstance(actual, int | float)
    return numeric and _number(expected) is not None and _number(expected) == _number(actual)


def _literally(expected: Any, actual: Any) -> bool:
    return _equals(expected, actual, _literally)


def _has(part: Any, actual: Any) -> bool:
    """Text in a text; a key or some entries in a map; an element in a list, of which a part is enough."""
    if isinstance(actual, list):
        return any(holds(part, it) or (isinstance(part, dict | str) and _has_inside(part, it)) for it in actual)
    if isinstance(actual, dict):
        if isinstance(part, dict):
            return all(key in actual and holds(it, actual[key]) for key, it in part.items())
        return spell(part) in actual
    return holds(part, actual) if is_test(part) else spell(part) in spell(actual)


def _has_inside(part: Any, element: Any) -> bool:
    # Not of a number: "40" would be found among rows that hold 4096.
    return isinstance(element, dict | str) and (isinstance(part, dict) or _number(part) is None) and _has(part, element)


def _contains(operand: Any, actual: Any, each: Callable[[Any], bool] = all) -> bool:
    """A list stands for its elements, unless it is a row of a table."""
    if not isinstance(operand, list):
        return _has(operand, actual)
    rows = isinstance(actual, list) and any(isinstance(row, list) for row in actual)
    if rows and not any(isinstance(part, list) for part in operand):
        return _has(operand, actual)
    return each(_has(part, actual) for part in operand)


def _pattern(operand: Any, actual: Any) -> bool:
    pattern = Pattern(spell(operand), "pattern")
    return any(pattern.found_in(spell(it)) for it in (actual if isinstance(actual, list) else [actual]))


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


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _literally,
    "contains": _contains,
    "lacks": lambda operand, actual: not _contains(operand, actual, any),
    "pattern": _pattern,
    "min": _ordered,
    "max": lambda operand, actual: _ordered(actual, operand),
    "length": lambda operand, actual: isinstance(actual, str | list | dict) and holds(operand, len(actual)),
    "absent": lambda operand, actual: not _is_true(operand),
    "not": lambda operand, actual: not holds(operand, actual),
}
_SYNONYMS = {
    **dict.fromkeys(("regex", "match", "matches"), "pattern"),
    **dict.fromkeys(("gt", "gte", "ge", "minimum"), "min"),
    **dict.fromkeys(("lt", "lte", "le", "maximum"), "max"),
    **dict.fromkeys(("not_contains", "excludes", "forbidden"), "lacks"),
    "eq": "equals",
    "exists": "absent",
}
