"""Makes the calls that record variables as they get their values, and those that tell which call owns them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ......portable.recording import ENTERS
from .names import Names, parameters
from .table import Rewritten, Table
from .trees import call, constant, load, placed


def bindings(table: Table, target: Any, node: int) -> Iterator[ast.expr]:
    """Yields the calls that record the names in a target, to be run once they have their values."""
    if isinstance(target, ast.Name):
        table.bind(target.id, node)
        yield table.log(Rewritten(load(target.id, target), node), preview=True).tree
    elif isinstance(target, (ast.Tuple, ast.List)):
        for inner, part in parts(table, target, node):
            yield from bindings(table, inner, part)


def parts(table: Table, target: Any, whole: int) -> Iterator[tuple[Any, int]]:
    """Yields each target within a tuple of them, with a node for its part of the whole."""
    position: int | None = 0
    for index, inner in enumerate(target.elts):
        if isinstance(inner, ast.Starred):
            yield inner.value, table.add("compute", inner, [whole], "")
            position = None
        else:
            place = index - len(target.elts) if position is None else index
            yield inner, table.add("part", inner, [whole], place)


def begin_round(table: Table, target: Any, iterable: int) -> tuple[int, list[ast.expr]]:
    """Returns the node for the rounds of a loop, and the calls that begin one."""
    element = table.add("element", target, [iterable])
    marks = [] if isinstance(target, ast.Name) else [table.mark(element, constant(None, target))]
    return element, [*marks, *bindings(table, target, element)]


def arguments(table: Table, tree: Any, at: Any, first: str = "value") -> list[ast.expr]:
    """Returns the calls that record a function's arguments. `first` is the method for the first."""
    signature, calls = tree.args, list[ast.expr]()
    positional = [*signature.posonlyargs, *signature.args]
    optional = positional[len(positional) - len(signature.defaults) :]
    optional += [it for it, default in zip(signature.kwonlyargs, signature.kw_defaults) if default]
    defaults = dict(zip(optional, [*signature.defaults, *filter(None, signature.kw_defaults)]))
    for it in parameters(signature):
        stars = "*" if it is signature.vararg else "**" if it is signature.kwarg else ""
        detail = [it.arg, positional.index(it) if it in positional else None, stars, it in defaults]
        text = f"{it.arg}={table.text(defaults[it])}" if it in defaults else it.arg
        table.bind(it.arg, node := table.add("parameter", it, (), detail, text))
        table.scopes[table.names.scope].parameters.append(node)
        method, preview = "value" if calls else first, it.arg not in ("self", "cls")
        part = Rewritten(load(it.arg, at), node)
        calls.append(table.log(part, method, ENTERS * (method == "enter"), preview=preview).tree)
    return calls


def cells(table: Table, names: Names, at: Any) -> list[ast.expr]:
    """Returns the calls that identify the variables which a scope shares with others."""
    known = [*names.cells.values(), *names.shared.items()]
    nothing = ast.arguments([], [], None, [], [], None, [])
    return [call("cell", at, table.site(it), placed(ast.Lambda(nothing, load(name, at)), at)) for name, it in known]


def cell_for(table: Table, tree: Any, owner: Names) -> list[int]:
    """Gives the node by which the call that owns a variable is found, if that is not the current one."""
    user = table.names.user(owner)
    if not user or not owner.outer or owner.is_class or owner.is_comprehension:
        return []
    if owner not in user.cells:
        user.cells[owner] = tree.id, table.add("cell", tree, (), [user.scope, owner.scope])
        if tree.id not in owner.shared:
            owner.shared[tree.id] = table.add("cell", tree, (), [owner.scope] * 2)
            table.scopes[owner.scope].cells.append(owner.shared[tree.id])
    return [user.cells[owner][1]]
