"""Finds what a question is about: a value, some output, an expression, a line, or the statement at a stop."""

import ast
import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from dea.api import DeaError
from dea.portable.recording import OUTPUT, PREVIEW
from dea.recording.branches import keys_of, wrong_ways
from dea.recording.calls import Call
from dea.recording.events import Positions
from dea.recording.focus import Focus, Span, between, difference, key_of
from dea.recording.moments import Moment
from dea.recording.reloads import before_reloads
from dea.recording.run import Run
from dea.recording.slicing import Goal
from dea.recording.units import Node, Scope, Statement, Unit
from dea.recording.values import TEXTS, Value

MAX_WRITES = 400_000
"""How many of the last writes to the output are searched."""
MAX_PLACES = 200
"""How many of the last occurrences of a value are traced, to count the places where it arose."""

Search = Callable[[str], tuple[int, int] | None]
"""Gives where the last match in a text starts and ends."""


class Subject(NamedTuple):
    goals: list[Goal]
    position: int
    """When it was."""
    places: int = 1
    """In how many unrelated places such a value arose."""


class Place(NamedTuple):
    """Where a program is stopped."""

    pid: int | None
    file: str
    line: int
    function: str | None
    failed: bool
    """Whether its statement has begun, and raised an exception."""
    text: str | None = None
    """Its source line, if its code is older than a reload."""


class Subjects:
    def __init__(self, run: Run) -> None:
        self._run, self._flow, self._events, self._moments = run, run.flow, run.events, run.flow.moments

    # Output.

    def output(self, search: Search, expected: str | None, *, lines: bool) -> Subject | None:
        """With `lines`, it is about the whole lines that hold the match."""
        positions = (
            np.flatnonzero(self._events.sites[self._events.first_own :] == OUTPUT)[-MAX_WRITES:]
            + self._events.first_own
        )
        known = {it: (self._events.text(it) or ("",))[0] for it in np.unique(self._events.payloads[positions]).tolist()}
        texts = [known[it] for it in self._events.payloads[positions].tolist()]
        text, ends = "".join(texts), list(accumulate(map(len, texts)))
        if not (found := search(text)):
            return None
        start, end = found
        line = text.rfind("\n", 0, start) + 1, (text.find("\n", max(start, end - 1)) + 1 or len(text) + 1) - 1
        start, end = line if lines else found
        if expected is not None:
            first, last = (
                self._printing(positions, bisect_right(ends, it)) for it in (found[0], max(found[0], found[1] - 1))
            )
            whole = ends[first.start] - len(texts[first.start]), ends[last[-1]]
            start, end = _differing(text, [found, line, whole, (0, len(text))], expected) or (start, end)
        goals, index = list[Goal](), min(bisect_right(ends, start), len(ends) - 1)
        while index < len(ends) and (not goals or ends[index] - len(texts[index]) < end) and len(goals) < MAX_PLACES:
            writes = self._printing(positions, index)
            offset, position = ends[writes.start] - len(texts[writes.start]), int(positions[writes[-1]])
            span = Span(text[offset : ends[writes[-1]]], max(0, start - offset), min(end, ends[writes[-1]]) - offset)
            call = self._moments.under_way(self._flow.calls.at(position), position)
            goals += [Goal(call, Focus((), span), position)] if call else []
            index = writes.stop
        return Subject(goals, int(positions[index - 1])) if goals else None

    def _printing(self, positions: Positions, index: int) -> range:
        """Gives the writes that one call has made, such as a `print` of several values."""
        index = min(index, len(positions) - 1)
        call = self._flow.calls.at(position := int(positions[index]))
        after, before = call.previous(position), min(call.next(position), call.end + 1)
        owned = [
            it
            for it in range(*np.searchsorted(positions, [after, before]))
            if self._flow.calls.owner[positions[it]] == call.number
        ]
        return range(owned[0], owned[-1] + 1)

    # Values.

    def value(self, text: str, expected: str | None, *, exited: bool) -> Subject | None:
        bare = _unquoted(text)
        pattern = re.compile(
            rf"(?<![\w.-]){re.escape(bare)}(?!\.?\w)" if re.fullmatch(r"-?[\d.]+|\w+", bare) else re.escape(bare)
        )
        printed = (
            self.output(
                lambda it: next((found.span() for found in reversed(list(pattern.finditer(it)))), None),
                expected and _unquoted(expected),
                lines=False,
            )
            if bare
            else None
        )
        found = self._occurrences(text, bare)[-MAX_PLACES:]
        origins = {self._flow.origin(self._moments.at(it))[:2] for it in found}
        places = len({it[0].node for it in origins if it[0]}) or 1
        if printed and (exited or not found or printed.position > found[-1]):
            return printed._replace(places=places)
        if found:
            moment = self._moments.at(found[-1])
            return Subject(
                [Goal(moment, self.focus(self._flow.value(moment), expected, moment.at), moment.at)], moment.at, places
            )
        return self._within_string(bare, pattern, expected) if len(bare) > 1 else None

    def _occurrences(self, text: str, bare: str) -> list[int]:
        events = self._events
        wanted: list[tuple[tuple[str, ...], list[int]]] = []
        inner = found[1] if (found := re.fullmatch(r"\w+\('(.*)'\)|[A-Z]\w*\.(\w+)", text)) else None
        spellings = dict.fromkeys(filter(None, (bare, text, inner or (found and found[2])))) or [""]
        wanted.append((TEXTS, [at for it in spellings for at in events.texts_with(it, whole=True)]))
        if text in ("None", "True", "False"):
            wanted.append((("nothing" if text == "None" else "truth",), [int(text == "True")]))
        elif re.fullmatch(r"-?\d{1,18}", text):
            wanted.append((("integer",), [int(text)]))
        elif re.fullmatch(r"-?(?:\d+\.\d*|\d+(?:\.\d+)?e[-+]?\d+|inf|nan)", text):
            wanted.append((("float",), list(struct.unpack("<q", struct.pack("<d", float(text))))))
        positions = np.unique(np.concatenate([self._having(families, payloads) for families, payloads in wanted]))
        positions = np.where(events.sites[positions] == PREVIEW, positions + 1, positions)
        return [it for it in positions[-MAX_PLACES * 5 :].tolist() if self._is_value(it)]

    def _having(self, families: tuple[str, ...], payloads: list[int]) -> np.ndarray:
        events = self._events
        found = (
            np.flatnonzero(events.payloads == payloads[0] if len(payloads) == 1 else np.isin(events.payloads, payloads))
            if payloads
            else np.empty(0, np.intp)
        )
        return found[events.kinds_of(*families)[events.kind_numbers[found]]]

    def _is_value(self, position: int) -> bool:
        return self._events.site[position] > OUTPUT and self._events.node_at(position).op not in (
            "test",
            "mark",
            "raised",
            "cell",
        )

    def _within_string(self, bare: str, pattern: re.Pattern[str], expected: str | None) -> Subject | None:
        found = self._having(("string",), list(islice(self._events.texts_with(bare, whole=False), 2000)))
        for position in (it for it in found[::-1].tolist() if self._is_value(it)):
            value = self._events.value(position)
            if value and (match := pattern.search(value.data)):
                span = (
                    _differing(value.data, [match.span(), (0, len(value.data))], _unquoted(expected))
                    if expected
                    else None
                )
                want = Span(value.data, *(span or match.span())) if not value.is_cut else "whole"
                return Subject([Goal(self._moments.at(position), Focus((), want), position)], position)  # type: ignore[arg-type]
        return None

    def focus(self, value: Value | None, expected: str | None, at: int) -> Focus:
        if not value or expected is None:
            return Focus()
        if value.family == "string" and not value.is_cut:
            return Focus((), difference(value.data, _unquoted(expected)) or "whole")
        return between(value.preview, expected, at) if value.preview else Focus()

    # Places.

    def unit(self, file: str) -> Unit | None:
        return next((it for it in reversed(self._events.units) if it.path == file or it.real_path == file), None)

    def stopped_call(self, place: Place) -> tuple[Call, Statement, int] | None:
        """Gives the call that a program is stopped in, its statement, and the position that it has come to."""
        unit = self.unit(place.file)
        hosts = (
            [it for it in unit.scopes if it.kind != "inline" and it.line <= place.line <= it.last_line] if unit else []
        )
        named = [it for it in hosts if it.short_name == place.function] or hosts
        if not (
            unit and named and (statement := unit.statement_at(place.line, named[-1]) or unit.statement_at(place.line))
        ):
            return None
        if place.text is not None:
            earlier = before_reloads(self._events.units, statement, place.text)
            statement = next((it for it in earlier if self._is_under_way(it.scope)), statement)
        unit = statement.scope.unit
        scope, calls, now = statement.scope, self._flow.calls, self._events.count
        if not scope.has_calls:
            last = max(self._events.last(it.site, now) for it in unit.nodes if it.logged and it.scope is scope)
            call = calls.at(last) if last >= 0 else calls.outermost()
        else:
            recent = (calls.numbered(it) for it in calls.of(scope)[::-1].tolist())
            fitting = (
                it for it in recent if (self._failed_at(it, statement) is not None if place.failed else it.end >= now)
            )
            if not (found := next(fitting, None) or next(map(calls.numbered, calls.of(scope)[-1:].tolist()), None)):
                return None
            call = found
        failed = self._failed_at(call, statement) if place.failed else None
        return call, statement, now if failed is None else failed

    def _is_under_way(self, scope: Scope) -> bool:
        """A module counts as under way if it has run at all, which a reloaded text of it has not."""
        calls, now = self._flow.calls, self._events.count
        if scope.has_calls:
            return any(calls.numbered(it).end >= now for it in calls.of(scope)[::-1].tolist())
        return any(self._events.last(it.site, now) >= 0 for it in scope.unit.nodes if it.logged and it.scope is scope)

    def _failed_at(self, call: Call, statement: Statement) -> int | None:
        lines = range(statement.line, statement.last_line + 1)
        return next((it for it in reversed(call.exceptions) if self._events.payload[it] in lines), None)

    def stopped_line(
        self, call: Call, statement: Statement, at: int, expected: str | None, *, failed: bool
    ) -> list[Goal]:
        roots = [
            self._moments.unfinished(call, it, at) if failed else Moment(call, it, at, at) for it in statement.roots
        ]
        if failed and (sides := next(filter(None, map(self._expectation, roots)), None)):
            return sides
        goals = [
            Goal(it, self.focus(self._flow.value(it), expected, at), at)
            for root in roots
            for it in self._operands(root)
        ]
        guard = (
            self._run.branches.guard(Moment(call, statement.nodes[0], at, at))
            if statement.nodes
            else self._leading_to(call, statement, at)
        )
        return [
            *goals,
            *([Goal(guard, role="chose")] if guard and (not goals or statement.text.startswith("raise")) else []),
        ]

    def _operands(self, moment: Moment) -> Iterator[Moment]:
        """Yields the parts of an unfinished statement whose values are known, or could be."""
        op = moment.node.op
        is_read = op in ("variable", "field", "item") and all(
            self._flow.value(it) or it.node.op == "cell" for it in self._moments.children(moment)
        )
        if (moment.has_event and op != "test" and self._moments.recorded(moment)) or is_read:
            yield moment
        elif op != "comprehension":
            for child in self._moments.children(moment):
                yield from self._operands(child)

    def _expectation(self, root: Moment) -> list[Goal] | None:
        """Takes a failed check that two values are equal. The side that is more of a literal is the one expected."""
        if "expect" not in (root.node.effect, root.node.op == "compute" and root.node.detail):
            return None
        sides = self._moments.children(root)[root.node.op == "call" :][:2]
        values = [self._flow.value(it) for it in sides]
        if len(sides) < 2 or not all(it.has_event or not it.node.logged for it in sides):
            return None
        is_swapped = self._is_literal(sides[0]) > self._is_literal(sides[1])
        (got, wanted), (actual, expected) = sides[:: -1 if is_swapped else 1], values[:: -1 if is_swapped else 1]
        text = expected and (repr(expected.data) if expected.family == "string" else expected.preview)
        goals = [Goal(got, self.focus(actual, text, got.at), got.at)]
        return (
            goals
            if self._is_literal(wanted)
            else [
                *goals,
                Goal(
                    wanted,
                    self.focus(
                        expected,
                        actual and (repr(actual.data) if actual.family == "string" else actual.preview),
                        wanted.at,
                    ),
                    wanted.at,
                ),
            ]
        )

    def _is_literal(self, moment: Moment) -> int:
        made = self._flow.origin(moment).source
        if all(it.op in ("constant", "sequence", "mapping") for it in moment.node.walk()):
            return 3
        is_given = made and (
            made.node.op == "parameter"
            or (
                made.call is moment.call
                and made.node.op in ("constant", "sequence", "mapping")
                and not self._is_changed(moment)
            )
        )
        return 2 if re.search(r"expect|want", moment.node.text, re.IGNORECASE) else int(bool(is_given))

    def _is_changed(self, moment: Moment) -> bool:
        value = self._flow.value(moment)
        return bool(value and value.is_mutable and self._flow.histories.of(value).between(-1, moment.at))

    def expression(self, text: str, call: Call, scope: Scope, at: int) -> Moment:
        """Gives a moment for a variable, or a path from one, as if the call were to read it at a position."""
        statement = Statement(scope, scope.line, scope.line, text, 0)

        def node(tree: ast.expr) -> Node:
            match tree:
                case ast.Name(name) if found := self._flow.variables.named(scope, name):
                    return Node(0, "variable", statement, 0, name, found[1], found[0], False)
                case ast.Name(name):
                    raise DeaError(
                        "not_found", f"{scope.name} has no variable {name}", "Pass call=FUNCTION#N for another call"
                    )
                case ast.Attribute(holder, name):
                    return Node(0, "field", statement, 0, ast.unparse(tree), [node(holder)], name, False)
                case ast.Subscript(holder, key) if not isinstance(key, ast.Slice):
                    return Node(0, "item", statement, 0, ast.unparse(tree), [node(holder), node(key)], None, False)
                case ast.Tuple(elements):
                    return Node(0, "sequence", statement, 0, "", list(map(node, elements)), None, False)
                case _ if isinstance(value := key_of(tree), int | float | str | None):
                    return Node(0, "constant", statement, 0, "", [], value, False)
            raise DeaError(
                "bad_argument",
                f"expr is no variable, field or element: {text}",
                "Ask for one of its operands, or pass its result as value",
            )

        try:
            return Moment(call, node(ast.parse(text.strip(), mode="eval").body), at, at)
        except (SyntaxError, ValueError, RecursionError):
            raise DeaError("bad_argument", f"expr cannot be parsed: {text}", "For example, order.items[0]") from None

    def line(self, statement: Statement, within: Call | None) -> tuple[bool, list[Goal]]:
        """Says whether a statement ran, and gives the branches that led to it or past it."""
        start, stop = (within.start, within.end + 1) if within else (0, self._events.count)
        keys = [
            it.site * 2 + truth
            for it in statement.nodes
            if it.logged and it.op not in ("raised", "cell")
            for truth in (0, 1)
        ]
        if not keys and (needs := list(statement.scope.unit.needs(statement))):
            keys = keys_of(*needs[0])
        if ran := self._with_keys(keys, start, stop, within):
            moment = self._moments.at(ran[-1])
            is_own = moment.node.statement is statement
            return True, [Goal(moment, role="copied" if is_own else "chose")]
        for keys in wrong_ways(statement):
            if found := self._with_keys(keys, start, stop, within):
                return False, [Goal(self._moments.at(it), role="passed by") for it in found[: -MAX_PLACES - 1 : -1]]
        return False, self._never_reached(statement.scope, start, stop)

    def _never_reached(self, scope: Scope, start: int, stop: int) -> list[Goal]:
        """Gives the exception that ended the function's last call; or the branches that went past the calls of it."""
        calls = self._flow.calls.of(scope) if scope.has_calls else np.empty(0, np.intp)
        if len(calls := calls[(calls >= start) & (calls < stop)]):
            raised = self._flow.calls.numbered(int(calls[-1])).exceptions
            return [Goal(self._moments.at(it), role="chose") for it in raised[-1:]]
        callers = (
            it
            for unit in self._events.units
            if scope.short_name in unit.called
            for it in unit.nodes
            if it.op == "call" and it.detail[0] == scope.short_name
        )
        found = (
            next(filter(None, (self._with_keys(keys, start, stop, None) for keys in wrong_ways(it.statement))), [])
            for it in islice(callers, 20)
        )
        return [Goal(self._moments.at(it[-1]), role="passed by") for it in found if it]

    def _with_keys(self, keys: list[int], start: int, stop: int, within: Call | None) -> list[int]:
        present = [it for it in keys if self._events.totals[it]]
        table = np.zeros(self._events.site_count, np.bool_)
        table[[it // 2 for it in present]] = True
        found = self._events.where(table, start, min(stop, self._events.count)) if present else np.empty(0, np.intp)
        found = found[np.isin(self._events.keys(found), present)]
        own = found[self._flow.calls.owners[found] == within.number] if within else found
        return (own if len(own) else found)[-MAX_PLACES:].tolist()  # type: ignore[no-any-return]

    def _leading_to(self, call: Call, statement: Statement, at: int) -> Moment | None:
        position = call.latest(statement.scope.unit.deciders(statement), at)
        return self._moments.at(position) if position >= 0 else None


def _unquoted(text: str) -> str:
    try:
        value = ast.literal_eval(text) if text[:1] in "'\"" and len(text) > 1 else None
    except (SyntaxError, ValueError):
        value = None
    return value if isinstance(value, str) else text


def _differing(text: str, ranges: list[tuple[int, int]], expected: str) -> tuple[int, int] | None:
    """Compares what was expected with whichever of some parts of a text is most like it."""

    def likeness(part: tuple[int, int]) -> float:
        matcher = SequenceMatcher(None, text[part[0] : part[1]].rstrip("\n"), expected.rstrip("\n"))
        return matcher.real_quick_ratio() if matcher.real_quick_ratio() < 0.2 else matcher.quick_ratio()

    start, end = max(ranges, key=likeness)
    span = difference(text[start:end].rstrip("\n"), expected.rstrip("\n"))
    return span and (start + span.start, start + span.end)
