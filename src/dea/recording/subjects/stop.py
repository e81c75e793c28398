"""Finds the call that a program is stopped in, the operands of its statement, and the variables that it can see."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from dea.api import DeaError
from dea.portable.recording import Op
from dea.recording.copies.flow import Flow
from dea.recording.files.calls import Call
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node, Scope, Statement
from dea.recording.files.values import Value
from dea.recording.slicing.branches import Branches, last_name
from dea.recording.slicing.control import MAX_SKIPS
from dea.recording.slicing.focus import key_of
from dea.recording.slicing.goals import Goal, guarded
from dea.recording.subjects import Place, Subject
from dea.recording.subjects.reloads import before_reloads
from dea.recording.subjects.value import of_moment

_LITERALS = ("constant", "sequence", "mapping")
_CHECKS_MOCK = ("assert_called", "assert_not_called", "assert_any_call", "assert_has_calls", "assert_awaited")
_EXPECTS_EXCEPTION = re.compile(r"\b(raises|assertRaises\w*)\(")


class Stop(NamedTuple):
    call: Call
    statement: Statement
    at: int
    """The position that the statement has come to."""
    has_begun: bool


def find(flow: Flow, place: Place) -> Stop | None:
    if not (statement := _statement_at(flow, place)):
        return None
    lines, now = range(statement.line, statement.last_line + 1), flow.events.count

    def failure(call: Call) -> int | None:
        arrivals = (it for it in reversed(call.exceptions) if flow.events.payload[it] in lines)
        return next(arrivals, None) if place.has_begun else None

    recent = _calls(flow, statement.scope)
    call = next((it for it in recent if it.end >= now or failure(it) is not None), None)
    if not call and flow.events.dropped:  # its beginning is gone
        call = _last_to_run(flow, statement.scope) or flow.calls.outermost()
    call = call or next(_calls(flow, statement.scope), None if statement.scope.has_calls else flow.calls.outermost())
    return Stop(flow.calls.numbered(call.number), statement, failure(call) or now, place.has_begun) if call else None


def _statement_at(flow: Flow, place: Place) -> Statement | None:
    if not (unit := flow.events.unit_at(place.file)):
        return None
    hosts = [it for it in unit.scopes if it.kind != "inline" and it.line <= place.line <= it.last_line]
    named = [it for it in hosts if it.short_name == place.function] or hosts
    statement = unit.statement_at(place.line, named[-1] if named else None) or unit.statement_at(place.line)
    if not statement or place.text is None:
        return statement
    earlier = before_reloads(flow.events.units, statement, place.text)
    return next(
        (it for it in earlier if any(call.end >= flow.events.count for call in _calls(flow, it.scope))), statement
    )


def _calls(flow: Flow, scope: Scope) -> Iterator[Call]:
    """Yields those that have run a scope, the last first. A module or a class runs within one."""
    if scope.has_calls:
        return (flow.calls.numbered(it, keep=False) for it in flow.calls.of(scope)[::-1].data)
    return filter(None, [_last_to_run(flow, scope)])


def _last_to_run(flow: Flow, scope: Scope) -> Call | None:
    sites = (it.site for it in scope.unit.nodes if it.logged and it.scope is scope)
    last = max((flow.events.last(it, flow.events.count) for it in sites), default=-1)
    return flow.calls.at(last) if last >= 0 else None


def of_statement(flow: Flow, branches: Branches, stop: Stop, expected: str | None) -> Subject:
    call, statement, at, has_begun = stop
    if has_begun and _EXPECTS_EXCEPTION.search(statement.text) and (unraised := _of_unraised(flow, branches, stop)):
        return Subject(unraised)
    roots = [flow.moments.unfinished(call, it, at) if has_begun else Moment(call, it, at, at) for it in statement.roots]
    if has_begun and (compared := next(filter(None, (_of_check(flow, it) for it in roots)), None)):
        return compared
    goals = [goal for root in roots for it in _operands(flow, root) for goal in of_moment(flow, it, expected, at).goals]
    goals += (goal for root in roots if has_begun for goal in _of_mock(flow, root.node, at))
    guard = guarded(Moment(call, Node(0, "mark", statement, statement.line, "", [], None, False), at, at))
    if statement.is_raise:  # what an exception was made of says less than why it was raised
        return Subject([guard, *(it._replace(lead="holder", is_direct=False) for it in goals)])
    return Subject([*goals, guard._replace(lead="aside")])


def _of_unraised(flow: Flow, branches: Branches, stop: Stop) -> list[Goal]:
    """Takes a test that has waited for an exception in vain. Gives what led past a `raise`, or else the results."""
    began = stop.call.latest(stop.statement.nodes, stop.at)
    if passed := branches.past_raises(began, stop.at)[-MAX_SKIPS:]:
        return [Goal(flow.moments.at(it), role="passed by") for it in passed[::-1]]
    stretches = map(flow.calls.stretch, flow.calls.rows(stop.call, began, stop.at)[-MAX_SKIPS:])
    return [Goal(result) for it in stretches if (result := flow.moments.result(it))]


def _of_mock(flow: Flow, check: Node, at: int) -> Iterator[Goal]:
    """Takes a check such as `api.send.assert_called_with(1)`, and yields the last calls that have the mock's name."""
    if check.op != "call" or not check.detail[0].startswith(_CHECKS_MOCK):
        return
    name = last_name(check.children[0].text).removeprefix("mock_").removesuffix("_mock")
    for node in (it for unit in flow.events.units if name in unit.called for it in unit.nodes if it.op == "call"):
        last = node.last_logged() if node.detail[0] == name else None
        if last and (position := flow.events.last(last.site, at)) >= 0:
            yield Goal(flow.moments.at(position)._replace(node=node), sure=False)


def _operands(flow: Flow, moment: Moment) -> Iterator[Moment]:
    """Yields the parts of an unfinished statement whose values are known, or could be."""
    op, children = moment.node.op, flow.moments.children(moment)
    is_read = op == "variable" or (op in ("field", "item") and all(map(flow.value, children)))
    if is_read or (moment.has_event and flow.moments.recorded(moment)):
        yield moment
    elif op != "comprehension":
        yield from (it for child in children for it in _operands(flow, child))
    elif (last := moment.call.previous(moment.at)) >= 0 and flow.events.node_at(last).scope.kind == "inline":
        yield from _operands(flow, flow.moments.unfinished(moment.call, moment.node.children[1], moment.at))


def _of_check(flow: Flow, root: Moment) -> Subject | None:
    """Takes a failed check that two values are equal. The side that is more of a literal is the one expected."""
    sides = flow.moments.children(root)[root.node.op == "call" :][:2]
    is_check = "expect" in (root.node.effect, root.node.op == "compute" and root.node.detail)
    if not is_check or len(sides) < 2 or any(it.node.logged and not it.has_event for it in sides):
        return None
    got, wanted = sorted(sides, key=lambda it: _literalness(flow, it))
    subject, other = (of_moment(flow, it, _spelled(flow.value(other))) for it, other in ((got, wanted), (wanted, got)))
    return subject if _literalness(flow, wanted) else subject._replace(goals=subject.goals + other.goals)


def _spelled(value: Value | None) -> str | None:
    return value and (repr(value.data) if value.family == "string" else value.spelling)


def _literalness(flow: Flow, side: Moment) -> int:
    if all(it.op in _LITERALS for it in side.node.walk()):
        return 3
    if re.search(r"expect|want", side.node.text, re.IGNORECASE):
        return 2
    made, value = flow.origin(side).source, flow.value(side)
    is_changed = value and value.is_mutable and made and flow.histories.of(value).between(made.at, side.at)
    if not made or is_changed:
        return 0
    return int(made.node.op == "parameter" or (made.call is side.call and made.node.op in _LITERALS))


def of_expression(flow: Flow, text: str, call: Call, scope: Scope, at: int, expected: str | None) -> Subject:
    """Is about a variable, or a path from one, as if the call were to read it at a position."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise DeaError("bad_argument", f"expr cannot be parsed: {text}", "For example, order.items[0]") from None
    moment = Moment(call, _node(flow, tree, Statement(scope, 0, 0, text, 0)), at, at)
    link = flow.link(moment)
    if link and not (link.source or link.via) and moment.node.op == "variable" and link.note != "dropped":
        raise DeaError("not_found", f"No recorded statement has set {text}", "state_inspect lists the variables")
    return of_moment(flow, moment, expected)


def _node(flow: Flow, tree: ast.expr, statement: Statement) -> Node:
    """Makes a node that has no line, and so shows in no answer."""

    def node(op: Op, parts: list[ast.expr], detail: object = None) -> Node:
        return Node(0, op, statement, 0, ast.unparse(tree), [_node(flow, it, statement) for it in parts], detail, False)

    match tree:
        case ast.Name(name) if found := flow.variables.named(statement.scope, name):
            return Node(0, "variable", statement, 0, name, found[1], found[0], False)
        case ast.Name(name):
            raise DeaError(
                "not_found", f"{statement.scope.name} has no variable {name}", "call=FUNCTION#N chooses another call"
            )
        case ast.Attribute(holder, name):
            return node("field", [holder], _mangled(name, statement.scope))
        case ast.Subscript(holder, key) if not isinstance(key, ast.Slice):
            return node("item", [holder, key])
        case ast.Tuple(elements):
            return node("sequence", elements)
        case _ if isinstance(value := key_of(tree), int | float | str | None):
            return node("constant", [], value)
    hint = "Ask for one of its operands, or pass its result as value"
    raise DeaError("bad_argument", f"expr is no variable, field or element: {statement.text}", hint)


def _mangled(name: str, scope: Scope | None) -> str:
    """Gives the name under which a class keeps a private field."""
    while scope and scope.kind != "class":
        scope = scope.outer
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{scope.short_name.lstrip('_')}{name}" if scope and is_private else name
