"""Works out which branches a statement depends on because a `return`, a `break` or the like could have skipped it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from .table import Table


class Jump(NamedTuple):
    """A statement that skips those after it."""

    tree: ast.stmt
    arm: tuple[int, bool] | None
    """The innermost branch that it stands in, with that outcome."""
    context: int


def context_after(table: Table, jumps: list[Jump], context: int) -> int:
    """Gives the context of what runs only if none of these jumps was taken."""
    needs = [(it.arm[0], not it.arm[1]) for it in jumps if it.arm and it.context != context]
    return table.add_context(needs, _deciders(table, jumps, context), context) if needs else context


def close_loop(table: Table, jumps: list[Jump], head: int) -> list[Jump]:
    """Has the context of a loop's head need that no jump in its body has left it. Returns those that go further."""
    leaving = [it for it in jumps if not isinstance(it.tree, ast.Continue)]
    for branch, outcome in (it.arm for it in leaving if it.arm and it.context > head):
        table.contexts[head].needs.append((branch, not outcome))
        if table.nodes[branch].op == "condition":
            table.contexts[head].deciders.extend(table.nodes[branch].children)
    return [it for it in leaving if not isinstance(it.tree, ast.Break)]


def _deciders(table: Table, jumps: list[Jump], outer: int) -> list[int]:
    found: set[int] = set()
    for context in (it.context for it in jumps):
        while context > outer:
            found.update(table.contexts[context].deciders)
            context = table.contexts[context].outer
    return sorted(found)
