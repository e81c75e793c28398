"""Rewrites a module's statements, so that they record the calls and the branches that the program takes.

What is added has no name, no variable and no line of its own. What begins a call stands at the function's first line,
whose events the tracer then ignores. So does what an exception passes as it leaves, and for a module that is line 0.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ......portable.recording import ENTERS, LEAVES
from .assignments import Assignments
from .bindings import arguments, begin_round, bindings, cells
from .bodies import first_line, last_line, may_pause, returns_late, split_head
from .expressions import Expressions
from .jumps import Jump, close_loop, context_after
from .names import FUNCTIONS, captured_name, parameters
from .table import Rewritten, Table
from .trees import (
    Body,
    as_statement,
    call,
    constant,
    in_order,
    is_recording_call,
    load,
    passing_handler,
    placed,
    try_block,
)

_HOOK_SETTERS = ("settrace", "setprofile")
"""A function that is given to one of these is called amid the recorder's own work, and so is not recorded."""


@dataclass
class Function:
    """Where the rewriting stands within a function, a class or the module."""

    line: int
    is_generator: bool = False
    returns_at_once: bool = True
    """Whether nothing runs after any of its `return`, so that those can record the end of the call."""
    arm: tuple[int, bool] | None = None
    jumps: list[Jump] = field(default_factory=list)
    in_try: bool = False

    @property
    def silent_line(self) -> int:
        """Gives the line for code that must be no step of the program's: none, where Python allows that."""
        return -1 if sys.version_info >= (3, 10) else self.line


def rewrite(tree: ast.Module, path: str, source: str) -> Table:
    """Changes the tree in place, and returns what is known of it."""
    table = Table(path, source)
    _Statements(table, tree, path).module(tree)
    return table


class _Statements:
    def __init__(self, table: Table, tree: ast.Module, path: str) -> None:
        self._table = table
        self._expressions = Expressions(table)
        self._assignments = Assignments(table, self._expressions, path)
        self._function = Function(0)
        calls = (it for it in ast.walk(tree) if isinstance(it, ast.Call) and it.args)
        hooks = (it.args[0] for it in calls if getattr(it.func, "attr", getattr(it.func, "id", "")) in _HOOK_SETTERS)
        self._hooks = {getattr(it, "id", getattr(it, "attr", None)) for it in hooks}

    def module(self, tree: ast.Module) -> None:
        self._table.add_scope(tree, "<module>", "module", detached=False)
        head, body = split_head(tree.body)
        if body:
            start = first_line(body[0])  # from 3.14, the function for the annotations takes this line
            tree.body = [*head, placed(try_block(self._block(body), [self._noting(0)], []), start)]

    def _block(self, body: Body, context: int | None = None, arm: tuple[int, bool] | None = None) -> Body:
        table, function, rewritten = self._table, self._function, list[ast.stmt]()
        outer = table.context, function.arm
        table.context, function.arm = table.context if context is None else context, arm or function.arm
        for tree in body:
            before, context = len(function.jumps), table.context
            rewritten += getattr(self, f"_on_{type(tree).__name__.lower()}", lambda it: [it])(tree)
            table.context = context_after(table, function.jumps[before:], context)
        table.context, function.arm = outer
        return rewritten

    def _arm(self, body: Body, branch: int, outcome: bool, deciders: list[int]) -> Body:
        context = self._table.add_context([(branch, outcome)], deciders) if body else None
        return self._block(body, context, (branch, outcome))

    # Simple statements.

    def _on_expr(self, tree: Any) -> Body:
        if not isinstance(tree.value, ast.Constant):
            roots = self._table.begin_statement(tree)
            tree.value, node = self._expressions.unused(tree.value)
            roots.append(node)
        return [tree]

    def _writing(self, tree: Any, rewrite: Any) -> Body:
        return [tree, *map(as_statement, rewrite(tree, self._table.begin_statement(tree)))]

    def _on_assign(self, tree: Any) -> Body:
        return self._writing(tree, self._assignments.assign) if tree.value else [tree]

    _on_annassign = _on_assign

    def _on_augassign(self, tree: Any) -> Body:
        rewritten = self._writing(tree, self._assignments.augment)
        calls: list[Any] = [it for it in ast.walk(rewritten[-1]) if is_recording_call(it, "held")]
        if held := [it.args[0].value for it in calls]:
            rewritten[0] = try_block([tree], [passing_handler(call("drop", tree, *held))], [])
        return rewritten

    def _on_delete(self, tree: Any) -> Body:
        return self._writing(tree, self._assignments.delete)

    def _on_import(self, tree: Any) -> Body:
        return [tree] if getattr(tree, "is_lazy", False) else self._writing(tree, self._assignments.imports)

    _on_importfrom = _on_import

    def _on_assert(self, tree: Any) -> Body:
        roots = self._table.begin_statement(tree, tree.test)
        is_opaque = any(isinstance(it, ast.NamedExpr) for it in ast.walk(tree.test))
        pauses_unseen = is_opaque and may_pause([tree])
        before = self._suspension(tree.lineno) if pauses_unseen else []
        tree.test, node = self._expressions.asserted(tree.test)
        roots.append(node)
        return [*before, tree, *self._resumption()] if before else [tree]

    def _on_raise(self, tree: Any) -> Body:
        roots = self._table.begin_statement(tree)
        if tree.exc:
            tree.exc, node = self._expressions.logged(self._expressions.bare(tree.exc))
            roots.append(node)
        return self._jump(tree) if self._function.in_try else [tree]

    def _on_return(self, tree: Any) -> Body:
        table, function = self._table, self._function
        roots = table.begin_statement(tree)
        how = ("leave", LEAVES) if function.returns_at_once else ("value", 0)
        value = self._expressions.bare(tree.value) if tree.value else self._nothing(tree)
        logged, node = self._expressions.logged(value, *how, preview=True)
        table.scopes[table.names.scope].results.append(node)
        roots.append(node)
        if not tree.value:  # an asynchronous generator may return no value
            return [as_statement(logged), *self._jump(tree)]
        tree.value = logged
        return self._jump(tree)

    def _on_pass(self, tree: Any) -> Body:
        self._table.begin_statement(tree)
        return [tree]

    def _on_break(self, tree: Any) -> Body:
        return self._jump(*self._on_pass(tree))

    _on_continue = _on_break

    def _jump(self, tree: Any) -> Body:
        self._function.jumps.append(Jump(tree, self._function.arm, self._table.context))
        return [tree]

    # Branches.

    def _on_if(self, tree: Any) -> Body:
        if isinstance(tree.test, ast.Constant) or self._table.text(tree.test).startswith("__name__ =="):
            tree.body, tree.orelse = self._block(tree.body), self._block(tree.orelse)
            return [tree]
        roots = self._table.begin_statement(tree, tree.test, f"if {self._table.text(tree.test)}")
        tree.test, node = self._expressions.condition(tree.test)
        roots.append(node)
        tests = self._table.nodes[node].children
        tree.body, tree.orelse = self._arm(tree.body, node, True, tests), self._arm(tree.orelse, node, False, tests)
        return [tree]

    def _on_while(self, tree: Any) -> Body:
        table = self._table
        with self._loop():
            if isinstance(tree.test, ast.Constant):
                tree.body = self._block(tree.body)
            else:
                roots = table.begin_statement(tree, tree.test, f"while {table.text(tree.test)}")
                tree.test, node = self._expressions.condition(tree.test)
                roots.append(node)
                tree.body = self._arm(tree.body, node, True, table.nodes[node].children)
        tree.orelse = self._block(tree.orelse)
        return [tree]

    def _on_for(self, tree: Any) -> Body:
        table, expressions = self._table, self._expressions
        with self._loop():
            roots = table.begin_statement(tree, tree.iter)
            tree.iter, iterable = expressions.logged(expressions.bare(tree.iter))
            element, calls = begin_round(table, tree.target, iterable)
            done = table.add("done", tree.target, [iterable])
            table.nodes[element] = table.nodes[element]._replace(detail=done)
            roots.append(iterable)
            last = as_statement(table.mark(done, constant(None, tree)))
            tree.body = [*map(as_statement, calls), *self._arm(tree.body, element, True, [element, done])]
        tree.orelse = [last, *self._block(tree.orelse)]
        return [tree]

    def _on_asyncfor(self, tree: Any) -> Body:
        self._on_for(tree)
        if not self._function.is_generator:
            return [tree]
        tree.iter = self._table.suspending(tree.iter)
        tree.orelse[:0] = self._resumption(tree.lineno)
        return self._pausing_around_body(tree)

    def _pausing_around_body(self, tree: Any) -> Body:
        """Has the call pause whenever it leaves the body of an `async for` or `async with`, by whichever way."""
        tree.body = [*self._resumption(tree.lineno), try_block(tree.body, [], self._suspension())]
        return [try_block([tree], [], self._resumption())]

    @contextmanager
    def _loop(self) -> Iterator[None]:
        """A loop's head has a context of its own: each round but the first also needs that nothing has broken out."""
        table, jumps = self._table, self._function.jumps
        outer, before = table.context, len(jumps)
        head = table.context = table.add_context([], list(table.contexts[outer].deciders))
        yield
        jumps[before:] = close_loop(table, jumps[before:], head)
        table.context = outer

    def _on_match(self, tree: Any) -> Body:
        table, expressions = self._table, self._expressions
        roots = table.begin_statement(tree, tree.subject)
        tree.subject, subject = expressions.logged(expressions.bare(tree.subject), preview=True)
        roots.append(subject)
        for case in tree.cases:
            outer, pattern = table.context, case.pattern
            roots = table.begin_statement(pattern, case.guard, f"case {table.text(pattern, case.guard)}")
            tests = [table.add("test", pattern, [subject], [None, None if case.guard else True])]
            calls = [table.mark(tests[0], constant(None, pattern), outcome=True)]
            for name in dict.fromkeys(filter(None, map(captured_name, ast.walk(pattern)))):
                calls += bindings(table, placed(ast.Name(name), pattern), table.add("part", pattern, [subject]))
            guard = in_order(*calls)
            if case.guard:
                rewritten, node = expressions.condition(case.guard)
                guard = placed(ast.BoolOp(ast.And(), [guard, rewritten]), pattern)
                tests += table.nodes[node].children
            roots.append(node := table.add("condition", pattern, tests))
            case.guard, case.body, table.context = guard, self._arm(case.body, node, True, tests), outer
        return [tree]

    # Exceptions.

    def _on_try(self, tree: Any) -> Body:
        function = self._function
        was_in_try, function.in_try = function.in_try, function.in_try or bool(tree.handlers)
        tree.body, function.in_try = self._block(tree.body), was_in_try
        if tree.handlers and isinstance(tree, ast.Try):
            tree.handlers = [self._noting(tree.handlers[0].lineno), *map(self._handler, tree.handlers)]
        elif tree.handlers:  # `except*` mixes with no other clause
            tree.body, tree.handlers = [self._catching(tree.body)], list(map(self._handler, tree.handlers))
        tree.orelse, final = self._block(tree.orelse), self._block(tree.finalbody)
        if final and function.is_generator:  # an exception that is thrown into it resumes it
            tree.finalbody = []
            body = [self._catching([tree] if tree.handlers else tree.body)]
            return [ast.copy_location(ast.Try(body, [], [], final), tree)]
        tree.finalbody = final
        return [tree]

    _on_trystar = _on_try

    def _handler(self, tree: Any) -> Any:
        table = self._table
        roots = table.begin_statement(tree, tree.type or placed(ast.Pass(), tree), None if tree.type else "except")
        roots.append(node := table.add("handler", tree, text=tree.name or ""))
        named = placed(ast.Name(tree.name), tree)
        calls = bindings(table, named, node) if tree.name else [table.mark(node, constant(None, tree))]
        tree.body = [*map(as_statement, calls), *self._arm(tree.body, node, True, [node])]
        return tree

    def _on_with(self, tree: Any) -> Body:
        table, expressions, function = self._table, self._expressions, self._function
        if len(tree.items) > 1:  # each name is recorded before the next item reads it
            tree.items, tree.body = tree.items[:1], [ast.copy_location(type(tree)(tree.items[1:], tree.body), tree)]
        (item,) = tree.items
        target = item.optional_vars
        roots = table.begin_statement(item.context_expr, target, f"with {table.text(item.context_expr, target)}")
        item.context_expr, manager = expressions.logged(expressions.bare(item.context_expr))
        roots.append(manager)
        calls = list(bindings(table, target, table.add("received", target, [manager]))) if target else []
        tree.body = [*map(as_statement, calls), *self._block(tree.body)]
        if function.is_generator and isinstance(tree, ast.With):
            tree.body = [self._catching(tree.body)]
        elif function.is_generator:
            item.context_expr = table.suspending(item.context_expr)
            return self._pausing_around_body(tree)
        return [tree]

    _on_asyncwith = _on_with

    def _catching(self, body: Body) -> ast.stmt:
        return try_block(body, [self._noting()], [])

    def _noting(self, line: int | None = None, role: int = 0) -> ast.ExceptHandler:
        """Makes an `except` clause that records the exception, and lets it pass."""
        table, (nothing, at) = self._table, self._place(line)
        resuming = table.site(table.add("mark", at, text=""), ENTERS) if self._function.is_generator else 0
        site = table.site(table.add("raised", at, text=""), role)
        return passing_handler(call("catch", nothing, resuming, site))

    def _suspension(self, line: int | None = None) -> Body:
        return [as_statement(self._table.suspending(*self._place(line)))] if self._function.is_generator else []

    def _resumption(self, line: int | None = None) -> Body:
        return [as_statement(self._table.resuming(*self._place(line)))]

    def _place(self, line: int | None = None) -> tuple[ast.expr, ast.expr]:
        """Gives a `None` for a call of the recorder, at this line or the silent one; and the place for its node."""
        if line is None:
            return constant(None, self._function.silent_line), constant(None, self._function.line)
        return constant(None, line), constant(None, line)

    # Definitions.

    def _on_functiondef(self, tree: Any) -> Body:
        if tree.name not in self._hooks:
            pauses = isinstance(tree, ast.AsyncFunctionDef) or may_pause(tree.body)
            function = Function(first_line(tree), pauses, returns_at_once=not returns_late(tree.body))
            self._within(tree, function, "generator" if pauses else "function", self._function_body)
        return [tree] if self._table.names.is_class else self._defining(tree)

    _on_asyncfunctiondef = _on_functiondef

    def _on_classdef(self, tree: Any) -> Body:
        self._within(tree, Function(first_line(tree)), "class", lambda _, body: self._block(body))
        return self._defining(tree)

    def _within(self, tree: Any, function: Function, kind: str, rewrite: Any) -> None:
        table = self._table
        outer = table.names, table.context, self._function
        table.add_scope(tree, tree.name, kind, detached=kind != "class")
        table.context, self._function = 0, function
        head, body = split_head(tree.body)
        tree.body = [*head, *rewrite(tree, body or [placed(ast.Pass(), tree.body[-1])])]
        table.names, table.context, self._function = outer

    def _defining(self, tree: Any) -> Body:
        table, at = self._table, placed(ast.Pass(), tree)
        table.begin_statement(at, text=f"{'def' if isinstance(tree, FUNCTIONS) else 'class'} {tree.name}")
        table.bind(tree.name, node := table.add("definition", at, text=tree.name))
        return [tree, as_statement(table.log(Rewritten(load(tree.name, at), node)).tree)]

    def _function_body(self, tree: Any, body: Body) -> Body:
        table, function = self._table, self._function
        at, last = constant(None, function.line), last_line(body)
        enter, *first = self._beginning(tree, at)
        body = self._block(body)

        table.context = context_after(table, function.jumps, 0)
        table.begin_statement(placed(ast.Pass(), last), text="(no return)")
        end = Rewritten(self._place()[0], self._nothing(last).node)
        table.scopes[table.names.scope].results.append(end.node)
        body[:0] = map(as_statement, [*first, *cells(table, table.names, at)])
        # Without a `return` of its own, the end would have the line of the last statement, whether or not that ran.
        returning = placed(ast.Return(None), end.tree)
        if function.returns_at_once:
            body += [as_statement(table.log(end, "end_call", LEAVES).tree), returning]
            return [as_statement(enter), try_block(body, [self._noting(function.line, LEAVES)], [])]
        leaving = table.log(Rewritten(self._place()[0], table.add("mark", at, text="")), "end_call", LEAVES).tree
        body += [as_statement(table.log(end, "end_call").tree), returning]
        whole = try_block(body, [self._noting()], [as_statement(leaving)])
        # A frame that an exception has left keeps the line of its last handler, and programs count on its having one.
        return [as_statement(enter), try_block([whole], [passing_handler(placed(ast.Tuple([], ast.Load()), at))], [])]

    def _beginning(self, tree: Any, at: ast.expr) -> list[ast.expr]:
        """Returns the calls that enter a function and record its arguments. The first argument serves for both."""
        table, is_generator = self._table, self._function.is_generator
        table.begin_statement(placed(ast.Pass(), tree), text=f"def {tree.name}")
        table.scopes[table.names.scope] = table.scopes[table.names.scope]._replace(enter=len(table.nodes))
        if parameters(tree.args) and not is_generator:
            return arguments(table, tree, at, "enter")
        mark = Rewritten(at, table.add("mark", at, text=""))
        return [table.log(mark, "begin" if is_generator else "enter", ENTERS).tree, *arguments(table, tree, at)]

    def _nothing(self, at: Any) -> Rewritten:
        return Rewritten(tree := constant(None, at), self._table.add("constant", tree, text="None"))
