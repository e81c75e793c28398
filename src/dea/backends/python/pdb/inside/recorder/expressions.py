"""Rewrites expressions, so that they record what cannot be worked out afterwards.

That is each value which comes from an object, a container, a global variable or a call. A local variable has the
value that was last written to it, and an operator's result is recorded only where something keeps it.
"""

from __future__ import annotations

import ast
import math
import sys
from collections.abc import Iterator
from typing import Any

from ......portable.recording import CHANGES, CREATES, Effect
from . import effects
from .bindings import arguments, begin_round, cell_for, cells
from .names import own_nodes
from .table import Rewritten, Table
from .trees import call, constant, in_order, last_of

_ALWAYS_LOGGED = ("field", "item", "call", "received", "mapping")
_OPERATORS = {ast.Add: "+", ast.Mod: "%", ast.Mult: "*", ast.BitOr: "|", ast.Not: "not"}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is",
    ast.In: "in",
    ast.NotIn: "in",
}
_COLLECTED = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "map", ast.GeneratorExp: "generator"}


class Expressions:
    def __init__(self, table: Table) -> None:
        self._table = table

    def natural(self, tree: Any) -> Rewritten:
        """Rewrites an expression whose value nothing keeps."""
        part = self.bare(tree)
        node = self._table.nodes[part.node]
        is_read = node.op == "variable" and not self._is_local(tree)
        is_mutable = isinstance(tree, (ast.List, ast.Set, ast.ListComp, ast.SetComp, ast.DictComp))
        return self.logged(part) if node.op in _ALWAYS_LOGGED or is_read or is_mutable else part

    def operand(self, tree: Any, *, preview: bool = False) -> Rewritten:
        """Rewrites an expression so that its value is known."""
        part = self.bare(tree)
        is_known = self._table.nodes[part.node].op in ("constant", "definition", "spread") or self._is_local(tree)
        return part if is_known or _has_slice(tree) else self.logged(part, preview=preview)

    def holder(self, tree: Any) -> Rewritten:
        """Rewrites what stands before a dot or a bracket. Most globals there are modules, classes and tables."""
        return self.bare(tree) if isinstance(tree, ast.Name) else self.operand(tree)

    def logged(self, part: Rewritten, method: str = "value", role: int = 0, *, preview: bool = False) -> Rewritten:
        node = self._table.nodes[part.node]
        if node.logged:  # a walrus has done it
            part = Rewritten(part.tree, self._table.add("first", part.tree, [part.node]))
        creates = node.op in ("sequence", "mapping", "comprehension")
        return self._table.log(part, method, role | CREATES * creates, preview=preview)

    def bare(self, tree: Any) -> Rewritten:
        """Rewrites the parts of an expression, and leaves it to the caller whether the whole is recorded."""
        rewrite = getattr(self, f"_on_{type(tree).__name__.lower()}", self._on_operation)
        return rewrite(tree)

    def condition(self, tree: Any) -> Rewritten:
        """Rewrites what a branch tests, so that each test between `and`, `or` and `not` records its outcome."""
        tests: list[int] = []
        rewritten = self._tests(tree, [False, True], tests)
        return Rewritten(rewritten, self._table.add("condition", tree, tests))

    def compared(self, tree: Any) -> Rewritten:
        """Rewrites one side of what a test expects to be equal."""
        part = self.bare(tree)
        is_plain = self._table.nodes[part.node].op in ("constant", "spread")
        return part if is_plain or isinstance(tree, (ast.Compare, ast.BoolOp)) else self.logged(part, "whole")

    # By the type of the tree.

    def _on_constant(self, tree: Any) -> Rewritten:
        return self._constant(tree, tree.value)

    def _on_name(self, tree: Any) -> Rewritten:
        table, owner = self._table, self._table.names.owner(tree.id)
        if self._is_builtin(tree):
            return Rewritten(tree, table.add("constant", tree, (), [tree.id]))
        cell = cell_for(table, tree, owner)
        return Rewritten(tree, table.add("variable", tree, cell, table.variable(tree.id), tree.id))

    def _on_attribute(self, tree: Any) -> Rewritten:
        tree.value, holder = self.holder(tree.value)
        return Rewritten(tree, self._table.add("field", tree, [holder], self._table.names.mangled(tree.attr)))

    def _on_subscript(self, tree: Any) -> Rewritten:
        tree.value, holder = self.holder(tree.value)
        if isinstance(tree.slice, ast.Slice):
            bounds = [self._bound(tree, name) for name in ("lower", "upper", "step")]
            return Rewritten(tree, self._table.add("call", tree, [holder, *bounds], ["", True, [None] * 3, "slice"]))
        tree.slice, key = self.operand(tree.slice)
        return Rewritten(tree, self._table.add("item", tree, [holder, key]))

    def _bound(self, tree: Any, name: str) -> int:
        if not (bound := getattr(tree.slice, name)):
            return self._table.add("constant", tree, text="")
        bound, node = self.operand(bound)
        setattr(tree.slice, name, bound)
        return node

    def _on_call(self, tree: Any, *, unused: bool = False) -> Rewritten:
        table, function = self._table, tree.func
        has_receiver = isinstance(function, ast.Attribute)
        name = function.attr if has_receiver else getattr(function, "id", "")
        target = function.value if has_receiver else function
        effect = self._effect(name, target, has_receiver, unused)
        changes_first = name in effects.CHANGING_FUNCTIONS and effect == effects.CHANGING_FUNCTIONS[name]
        changes_receiver = has_receiver and not changes_first and effect in effects.CHANGING_METHODS.values()
        receiver = self.logged(self.bare(target), role=CHANGES) if changes_receiver else self.holder(target)
        nodes = []
        for index, argument in enumerate(tree.args):
            if index == 0 and changes_first and not isinstance(argument, ast.Starred):
                tree.args[index], node = self.logged(self.bare(argument), role=CHANGES)
            elif effect == "expect" and index < 2:
                tree.args[index], node = self.compared(argument)
            elif isinstance(argument, ast.GeneratorExp) and name in effects.CONSUMERS:
                tree.args[index], node = self._comprehension(argument, at_once=True)
            else:
                tree.args[index], node = self.operand(argument)
            nodes.append(node)
        for keyword in tree.keywords:
            keyword.value, node = self.operand(keyword.value)
            nodes.append(node if keyword.arg else table.add("spread", keyword.value, [node]))
        if not table.has_events([receiver.node, *nodes]):  # the last event has to tell which call is under way
            receiver = Rewritten(table.mark(receiver.node, receiver.tree), receiver.node)
        if has_receiver:
            function.value = receiver.tree
        else:
            tree.func = receiver.tree
        keywords = [None] * len(tree.args) + [it.arg or "**" for it in tree.keywords]
        return Rewritten(tree, table.add("call", tree, [receiver.node, *nodes], [name, has_receiver, keywords, effect]))

    def unused(self, tree: Any) -> Rewritten:
        """Rewrites an expression that stands as a statement, or of which only the truth is used."""
        if not isinstance(tree, ast.Call) or any(isinstance(it, ast.GeneratorExp) for it in tree.args):
            return self.natural(tree)
        return self._on_call(tree, unused=True)

    def _effect(self, name: str, target: Any, has_receiver: bool, unused: bool) -> Effect | None:
        if name in effects.EXPECTING:
            return "expect"
        is_module = isinstance(target, ast.Name) and target.id not in self._table.names.owner(target.id).assigned
        if not has_receiver or (is_module and name not in effects.CHANGING_METHODS):
            known = effects.CHANGING_FUNCTIONS.get(name) or effects.READING_FUNCTIONS.get(name)
            return known or ("builtin" if not has_receiver and self._is_builtin(target) else None)
        is_own = isinstance(target, ast.Name) and target.id in ("self", "cls")
        other: Effect | None = "unknown" if unused and not is_own and not isinstance(target, ast.Constant) else None
        return effects.CHANGING_METHODS.get(name) or effects.READING_METHODS.get(name) or other

    def _on_binop(self, tree: Any) -> Rewritten:
        (tree.left, left), (tree.right, right) = self.natural(tree.left), self.natural(tree.right)
        return Rewritten(tree, self._table.add("compute", tree, [left, right], _OPERATORS.get(type(tree.op), "")))

    def _on_unaryop(self, tree: Any) -> Rewritten:
        if isinstance(tree.op, ast.USub) and type(number := getattr(tree.operand, "value", None)) in (int, float):
            return self._constant(tree, -number)  # type: ignore[operator]
        tree.operand, operand = self.natural(tree.operand)
        return Rewritten(tree, self._table.add("compute", tree, [operand], _OPERATORS.get(type(tree.op), "")))

    def _on_compare(self, tree: Any, side: Any = None) -> Rewritten:
        parts = [(side or self.natural)(it) for it in (tree.left, *tree.comparators)]
        tree.left, *tree.comparators = [it.tree for it in parts]
        operator = "expect" if side else _COMPARISONS[type(tree.ops[0])]
        return Rewritten(tree, self._table.add("compute", tree, [it.node for it in parts], operator))

    def asserted(self, tree: Any) -> Rewritten:
        if any(isinstance(it, ast.NamedExpr) for it in ast.walk(tree)):  # pytest looks for these where they stand
            return self._opaque(tree)
        is_equality = isinstance(tree, ast.Compare) and [type(it) for it in tree.ops] in ([ast.Eq], [ast.Is])
        return self._on_compare(tree, self.compared) if is_equality else self.natural(tree)

    def _on_boolop(self, tree: Any) -> Rewritten:
        return Rewritten(tree, self._table.add("first", tree, list(self._alternatives(tree))))

    def _alternatives(self, tree: Any) -> Iterator[int]:
        """A call around an inner `and` or `or` would have the truth of its result tested a second time."""
        for index, operand in enumerate(tree.values):
            if isinstance(operand, ast.BoolOp):
                yield from self._alternatives(operand)
            else:
                tree.values[index], node = self.logged(self.bare(operand))
                yield node

    def _on_ifexp(self, tree: Any) -> Rewritten:
        parts = self.condition(tree.test), self.natural(tree.body), self.natural(tree.orelse)
        tree.test, tree.body, tree.orelse = (it.tree for it in parts)
        return Rewritten(tree, self._table.add("choice", tree, [it.node for it in parts]))

    def _on_namedexpr(self, tree: Any) -> Rewritten:
        table = self._table
        tree.value, node = self.logged(self.bare(tree.value), preview=True)
        inner, table.names = table.names, table.enclosing()
        table.bind(tree.target.id, node)
        table.names = inner
        return Rewritten(tree, node)

    def _on_joinedstr(self, tree: Any) -> Rewritten:
        nodes = []
        for piece in tree.values:
            if isinstance(piece, ast.Constant):
                nodes.append(self._table.add("constant", tree, (), str(piece.value)[:1000], ""))
            else:
                piece.value, node = self.operand(piece.value, preview=True)
                nodes += [node, *([self._on_joinedstr(piece.format_spec).node] if piece.format_spec else [])]
        return Rewritten(tree, self._table.add("compute", tree, nodes, "text"))

    _on_templatestr = _on_joinedstr

    def _on_list(self, tree: Any) -> Rewritten:
        parts = [self.operand(it) for it in tree.elts]
        tree.elts = [it.tree for it in parts]
        return Rewritten(tree, self._table.add("sequence", tree, [it.node for it in parts]))

    _on_tuple = _on_set = _on_list

    def _on_starred(self, tree: Any) -> Rewritten:
        tree.value, node = self.operand(tree.value)
        return Rewritten(tree, self._table.add("spread", tree, [node]))

    def _on_dict(self, tree: Any) -> Rewritten:
        nodes = []
        for index, (key, value) in enumerate(zip(tree.keys, tree.values)):
            if key:
                (tree.keys[index], first), (tree.values[index], second) = self.operand(key), self.operand(value)
            else:
                tree.values[index], spread = self.operand(value)
                first = second = self._table.add("spread", value, [spread])
            nodes += [first, second]
        return Rewritten(tree, self._table.add("mapping", tree, nodes))

    def _on_lambda(self, tree: Any) -> Rewritten:
        table, number = self._table, None
        if not any(isinstance(it, (ast.Yield, ast.YieldFrom)) for it in own_nodes([tree.body])):
            number = len(table.scopes)
            outer = table.names, table.statement, table.context
            scope, table.context = table.add_scope(tree, "<lambda>", "inline", detached=True), 0
            roots = table.begin_statement(tree)
            first = arguments(table, tree, tree.body)
            body, result = self.logged(self.bare(tree.body))
            scope.results.append(result)
            roots.append(result)
            shared = cells(table, table.names, body) or [call("arrive", body, None)]
            tree.body = last_of(*shared, *first, body)
            table.names, table.statement, table.context = outer
        return Rewritten(tree, table.add("definition", tree, (), number))

    def _comprehension(self, tree: Any, *, at_once: bool = False) -> Rewritten:
        table, is_lazy = self._table, isinstance(tree, ast.GeneratorExp)
        waits = any(isinstance(it, ast.Await) for it in own_nodes([tree]))
        if any(getattr(it, "is_async", False) for it in ast.walk(tree)) or (waits and is_lazy):
            opaque = self._opaque(tree)
            if is_lazy or not table.is_in_generator():
                return opaque
            return opaque._replace(tree=table.resuming(last_of(table.suspending(constant(None, tree)), tree)))
        tree.generators[0].iter, first = self.logged(self.bare(tree.generators[0].iter))
        outer = table.names, table.statement, table.context, table.depth
        table.add_scope(tree, "", "inline", detached=is_lazy and not at_once)
        table.context = 0
        table.depth += sys.version_info < (3, 12)
        for clause in tree.generators:
            self._clause(clause, first if clause is tree.generators[0] else None)
        made = [tree.key, tree.value] if isinstance(tree, ast.DictComp) else [tree.elt]
        roots = table.begin_statement(made[0], made[-1])
        parts = [self.logged(self.bare(it)) for it in made]
        roots += [it.node for it in parts]
        if isinstance(tree, ast.DictComp):
            tree.key, tree.value = (it.tree for it in parts)
        else:
            tree.elt = parts[0].tree
        tree.generators[0].ifs[0].elts[:0] = cells(table, table.names, tree.generators[0].target)
        table.names, table.statement, table.context, table.depth = outer
        return Rewritten(tree, table.add("comprehension", tree, [first, *roots[::-1]], _COLLECTED[type(tree)]))

    _on_listcomp = _on_setcomp = _on_dictcomp = _on_generatorexp = _comprehension

    def _clause(self, clause: Any, iterable: int | None) -> None:
        table = self._table
        roots = table.begin_statement(clause.target, clause.iter, f"for {table.text(clause.target, clause.iter)}")
        if iterable is None:
            clause.iter, iterable = self.logged(self.bare(clause.iter))
        element, calls = begin_round(table, clause.target, iterable)
        roots.append(element)
        table.context = table.add_context([(element, True)], [element])
        for index, test in enumerate(clause.ifs):
            roots = table.begin_statement(test, text=f"if {table.text(test)}")
            clause.ifs[index], node = self.condition(test)
            roots.append(node)
            table.context = table.add_context([(node, True)], table.nodes[node].children)
        clause.ifs.insert(0, in_order(*calls))

    def _on_await(self, tree: Any) -> Rewritten:
        table = self._table
        given = self.bare(tree.value or constant(None, tree))
        tree.value, operand = self.logged(given, preview=isinstance(tree, ast.Yield))
        if not table.is_in_generator():
            return Rewritten(tree, table.add("received", tree, [operand]))
        if not isinstance(tree, ast.Await):
            spread = table.add("spread", tree, [operand]) if isinstance(tree, ast.YieldFrom) else operand
            table.scopes[table.enclosing().scope].yields.append(spread)
        tree.value = table.suspending(tree.value)
        resumed = table.resuming(tree)
        return Rewritten(resumed, table.add("received", tree, [] if isinstance(tree, ast.Yield) else [operand]))

    _on_yield = _on_yieldfrom = _on_await

    def _on_operation(self, tree: Any) -> Rewritten:
        """Is for a slice within a tuple, and for whatever a later Python brings."""
        return self._opaque(tree)

    def _opaque(self, tree: Any) -> Rewritten:
        """Leaves an expression as it is. It depends on the variables that it names."""
        inner = {it.id for it in ast.walk(tree) if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)}
        names = {it.id: it for it in ast.walk(tree) if isinstance(it, ast.Name) and it.id not in inner}
        nodes = [self._on_name(it).node for it in names.values() if self._is_local(it, own=True)]
        return Rewritten(tree, self._table.add("compute", tree, nodes, ""))

    def _tests(self, tree: Any, outcomes: list[bool | None], tests: list[int]) -> Any:
        """`outcomes` are those of the whole condition, if this part of it is false and if it is true."""
        if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not):
            tree.operand = self._tests(tree.operand, outcomes[::-1], tests)
        elif isinstance(tree, ast.BoolOp):
            early = [outcomes[0], None] if isinstance(tree.op, ast.And) else [None, outcomes[1]]
            tree.values = [self._tests(it, outcomes if it is tree.values[-1] else early, tests) for it in tree.values]
        else:
            is_call = isinstance(tree, ast.Call) and not any(isinstance(it, ast.GeneratorExp) for it in tree.args)
            test, operand = self.bare(tree) if is_call else self.natural(tree)
            tests.append(node := self._table.add("test", tree, [operand], outcomes))
            arms = (self._table.mark(node, constant(it, tree), it) for it in (True, False))
            return ast.copy_location(ast.IfExp(test, *arms), tree)
        return tree

    def _constant(self, tree: Any, value: Any) -> Rewritten:
        is_number = type(value) in (int, float) and abs(value) < 2**63 and math.isfinite(value)
        is_plain = is_number or value is None or type(value) in (str, bool)
        detail = value if is_plain else [self._table.text(tree)]
        return Rewritten(tree, self._table.add("constant", tree, (), detail))

    def _is_local(self, tree: Any, *, own: bool = False) -> bool:
        """Says whether a tree names a function's variable; with `own`, one of the current call."""
        if not isinstance(tree, ast.Name):
            return False
        owner = self._table.names.owner(tree.id)
        return bool(owner.outer) and not owner.is_class and not (own and self._table.names.user(owner))

    def _is_builtin(self, tree: Any) -> bool:
        name = getattr(tree, "id", "")
        return name in effects.BUILTINS and name not in self._table.names.owner(name).bound


def _has_slice(tree: Any) -> bool:
    return any(isinstance(it, ast.Slice) for it in (tree, *getattr(tree, "elts", ())))
