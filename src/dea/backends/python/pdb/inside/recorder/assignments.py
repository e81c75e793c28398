"""Rewrites the statements that write: to variables, to fields and to items."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from copy import copy
from typing import Any

from ......portable.recording import CHANGES
from .bindings import bindings, cell_for, parts
from .expressions import Expressions
from .kinds import unit_name
from .table import Rewritten, Table
from .trees import call, constant, load, placed

_IN_PLACE = {ast.Add: "+=", ast.BitOr: "|="}


class Assignments:
    """Each method changes its statement, and returns the calls that have to follow it. `roots` gets its nodes."""

    def __init__(self, table: Table, expressions: Expressions, path: str) -> None:
        self._table, self._expressions, self._path = table, expressions, path

    def assign(self, tree: Any, roots: list[int]) -> list[ast.expr]:
        targets, expressions = getattr(tree, "targets", None) or [tree.target], self._expressions
        if all(isinstance(it, (ast.Attribute, ast.Subscript)) for it in targets):
            tree.value, value = expressions.operand(tree.value, preview=True)
        else:
            tree.value, value = expressions.logged(expressions.bare(tree.value), preview=True)
        roots.append(value)
        names = (it for target in targets for it in ast.walk(target) if isinstance(it, ast.Name))
        rebound = {it.id for it in names if isinstance(it.ctx, ast.Store)}
        later: list[ast.expr] = []
        for target in targets:
            if isinstance(target, ast.Name):
                self.bind(target, value)
            else:
                later += self._store(target, value, rebound, roots)
        return later

    def bind(self, name: Any, node: int) -> None:
        self._table.bind(name.id, node)
        cell_for(self._table, name, self._table.names.owner(name.id))

    def _store(self, target: Any, value: int, rebound: set[str], roots: list[int]) -> Iterator[ast.expr]:
        table, expressions = self._table, self._expressions
        if isinstance(target, ast.Name):
            cell_for(table, target, table.names.owner(target.id))
            yield from bindings(table, target, value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for inner, part in list(parts(table, target, value)):
                yield from self._store(inner, part, rebound, roots)
        elif isinstance(target, ast.Subscript):
            holder, key = self._holder(target), self._key(target)
            roots.append(table.add("store", target, [holder, value, key]))
        else:
            if isinstance(target.value, ast.Name) and target.value.id not in rebound:
                # Afterwards, since the compiler lists what is assigned to `self.NAME`, and the store may be refused.
                later, holder = expressions.logged(expressions.bare(load(target.value.id, target)), role=CHANGES)
                yield later
            else:
                holder = self._holder(target)
            roots.append(table.add("store", target, [holder, value], table.names.mangled(target.attr)))

    def augment(self, tree: Any, roots: list[int]) -> list[ast.expr]:
        table, expressions, target = self._table, self._expressions, tree.target
        if isinstance(target, ast.Name):
            self.bind(target, new := self._operation(tree, expressions.bare(load(target.id, target)).node))
            roots.append(new)
            return [table.log(Rewritten(load(target.id, tree), new), role=CHANGES).tree]
        # The recorder reads the new value from the holder, which it keeps meanwhile unless a variable does.
        is_named = isinstance(target.value, ast.Name)
        part = expressions.bare(load(target.value.id, tree) if is_named else target.value)
        again, holder = expressions.logged(part, "value" if is_named else "hold", CHANGES)
        if not is_named:
            target.value, again = again, call("held", tree, table.site(holder))
        elif isinstance(target, ast.Subscript):
            target.value, again = again, load(target.value.id, tree)
        if isinstance(target, ast.Attribute):
            name = table.names.mangled(target.attr)
            new = self._operation(tree, table.add("field", target, [holder], name))
            roots.append(table.add("store", target, [holder, new], name))
            return [call("left", tree, table.site(new, CHANGES), again, name, True)]
        key_again, key = self._held_key(tree)
        new = self._operation(tree, table.add("item", target, [holder, key]))
        roots.append(table.add("store", target, [holder, new, key]))
        return [call("left", tree, table.site(new, CHANGES), again, key_again, False)]

    def _held_key(self, tree: Any) -> Rewritten:
        target = tree.target
        if any(isinstance(it, (ast.Slice, ast.Starred)) for it in ast.walk(target.slice)):
            return Rewritten(constant(..., tree), self._key(target))
        if isinstance(target.slice, (ast.Name, ast.Constant)):
            return Rewritten(placed(copy(target.slice), tree), self._key(target))
        target.slice, key = self._expressions.logged(self._expressions.bare(target.slice), "hold")
        return Rewritten(call("held", tree, self._table.site(key)), key)

    def _operation(self, tree: Any, old: int) -> int:
        tree.value, operand = self._expressions.operand(tree.value)
        return self._table.add("compute", tree, [old, operand], _IN_PLACE.get(type(tree.op), "="))

    def delete(self, tree: Any, roots: list[int]) -> list[ast.expr]:
        waiting = list(tree.targets)
        while waiting:
            target = waiting.pop(0)
            if isinstance(target, ast.Attribute):
                name = self._table.names.mangled(target.attr)
                roots.append(self._table.add("delete", target, [self._holder(target)], name))
            elif isinstance(target, ast.Subscript):
                roots.append(self._table.add("delete", target, [self._holder(target), self._key(target)]))
            waiting[:0] = getattr(target, "elts", ())
        return []

    def imports(self, tree: Any, roots: list[int]) -> list[ast.expr]:
        table, calls = self._table, []
        for alias in (it for it in tree.names if it.name != "*"):
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(tree, ast.ImportFrom):
                roots.append(table.add("imported", tree, (), [self._module(tree), alias.name], name))
            else:
                roots.append(table.add("definition", tree, text=name))
            table.bind(name, roots[-1])
            calls.append(table.log(Rewritten(load(name, tree), roots[-1])).tree)
        return calls

    def _module(self, tree: ast.ImportFrom) -> str:
        path = (tree.module or "").replace(".", "/")
        folder = os.path.join(self._path, *[os.pardir] * tree.level)
        return unit_name(os.path.normpath(os.path.join(folder, path))) if tree.level else f"/{path}"

    def _holder(self, target: Any) -> int:
        target.value, holder = self._expressions.logged(self._expressions.bare(target.value), role=CHANGES)
        return holder

    def _key(self, target: Any) -> int:
        """A key is recorded even if a variable has it, so that the server need not look that up for each store."""
        expressions = self._expressions
        is_name = isinstance(target.slice, ast.Name)
        target.slice, key = (
            expressions.logged(expressions.bare(target.slice)) if is_name else expressions.operand(target.slice)
        )
        return key
