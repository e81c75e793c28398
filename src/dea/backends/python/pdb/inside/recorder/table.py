"""Builds a module's unit while the module is rewritten."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ......portable.recording import ENTERS, LEAVES, PASSED, UNTOLD, Context, Node, Op, Scope, Statement, Unit, Variable
from .effects import role_of
from .kinds import unit_name
from .names import Names
from .trees import PLACEHOLDER, call

WIDEST = 120


class Rewritten(NamedTuple):
    """An expression as it will be compiled, and its node."""

    tree: Any
    node: int


class Table:
    def __init__(self, path: str, source: str) -> None:
        self._path = path
        self._lines = source.encode("utf-8", "surrogatepass").splitlines()
        self.nodes: list[Node] = []
        self._roles: list[int] = []
        self._statements: list[Statement] = []
        self.contexts = [Context(0, [], [])]
        self.scopes: list[Scope] = []
        self._variables: dict[tuple[int, str], int] = {}
        self.variables: list[Variable] = []
        self.previewed: list[int] = []
        # Where the rewriting stands.
        self.names: Names
        self.statement = self.context = 0
        self.depth = 1
        """How many frames lie between the recorder and the function's own."""

    def unit(self) -> bytes:
        roles = "".join(f"{it:x}" for it in self._roles)
        parts = (self.nodes, self._statements, self.contexts, self.scopes, self.variables)
        unit = Unit(self._path, unit_name(self._path), roles, *parts)
        return "\n".join(json.dumps(it, separators=(",", ":")) for it in unit).encode()

    def add(self, op: Op, at: Any, children: Iterable[int] = (), detail: Any = None, text: str | None = None) -> int:
        line = at.end_lineno if op == "field" else at.lineno
        text = self.text(at) if text is None else text
        self.nodes.append(Node(op, self.statement, line, text, list(children), detail, logged=False))
        self._roles.append(0)
        return len(self.nodes) - 1

    def begin_statement(self, first: Any, last: Any = None, text: str | None = None) -> list[int]:
        """Returns the list for its roots. `last` is the end of a compound statement's head."""
        roots: list[int] = []
        last, self.statement = last or first, len(self._statements)
        text = self.text(first, last) if text is None else text
        self._statements.append(Statement(self.names.scope, first.lineno, last.end_lineno, text, self.context, roots))
        return roots

    def add_context(self, needs: list[tuple[int, bool]], deciders: list[int], outer: int | None = None) -> int:
        self.contexts.append(Context(self.context if outer is None else outer, needs, deciders))
        return len(self.contexts) - 1

    def add_scope(self, tree: Any, name: str, kind: Any, *, detached: bool) -> Scope:
        """Makes it the current one, until `names` is set back."""
        outer = getattr(self, "names", None)
        around = self.scopes[outer.scope].name if outer and outer.outer else ""
        first, last = (tree.lineno, tree.end_lineno) if outer else (1, len(self._lines))
        role = role_of(name) if outer and outer.is_class else ""
        name = ".".join(filter(None, (around, name)))
        self.scopes.append(Scope(name, kind, first, last, -1, [], [], [], [], role, outer.scope if outer else 0))
        self.names = Names(tree, outer, len(self.scopes) - 1, detached=detached)
        return self.scopes[-1]

    def variable(self, name: str) -> int:
        key = self.names.owner(name).scope, name
        if key not in self._variables:
            self._variables[key] = len(self.variables)
            self.variables.append(Variable(*key, [], shared=False))
        return self._variables[key]

    def bind(self, name: str, node: int) -> None:
        """Notes that each event of the node gives the variable its value."""
        number = self.variable(name)
        variable = self.variables[number]
        variable.writers.append(node)
        if self.names.user(self.names.owner(name)):
            self.variables[number] = variable._replace(shared=True)

    def enclosing(self) -> Names:
        """Gives the function, class or module that the current comprehension is part of."""
        names = self.names
        while names.is_comprehension and names.outer:
            names = names.outer
        return names

    def is_in_generator(self) -> bool:
        return self.scopes[self.enclosing().scope].kind == "generator"

    def text(self, first: Any, last: Any = None) -> str:
        last = last or first
        lines = self._lines[first.lineno - 1 : min(last.end_lineno, first.lineno + 8)] or [b""]
        if last.end_lineno - first.lineno < len(lines):
            lines[-1] = lines[-1][: last.end_col_offset]
        lines[0] = lines[0][first.col_offset :]
        text = b" ".join(it.strip() for it in lines).decode("utf-8", "replace")
        return text if len(text) <= WIDEST else text[:WIDEST] + "…"

    # The calls that record.

    def log(self, part: Rewritten, method: str = "value", role: int = 0, *, preview: bool = False) -> Rewritten:
        """Has the value pass through a method of the recorder."""
        tree, node = part
        self.previewed += [node] * preview
        if method == "value" and self.nodes[node].op == "constant":
            return Rewritten(self.mark(node, tree, role=role), node)
        return Rewritten(call(method, tree, self.site(node, role), tree), node)

    def mark(self, node: int, tree: Any, outcome: bool = False, role: int = 0) -> ast.expr:
        """Makes an event that has no value, or only the outcome of a test. It costs a third of one with a value."""
        self.site(node, role)
        event = f"{PASSED} 1" if outcome else f"{UNTOLD} 0"
        return call("mark", tree, f"{PLACEHOLDER}{node} {event}", tree)

    def suspending(self, tree: ast.expr, at: Any = None) -> ast.expr:
        """Has a generator or a coroutine pause once it has this value. `at` is its place, if the tree has none."""
        return call("suspend", tree, self.site(self.add("mark", at or tree, text=""), LEAVES), self.depth, tree)

    def resuming(self, tree: ast.expr, at: Any = None) -> ast.expr:
        return call("resume", tree, self.site(self.add("mark", at or tree, text=""), ENTERS), self.depth, tree)

    def site(self, node: int, role: int = 0) -> str:
        self.nodes[node] = self.nodes[node]._replace(logged=True)
        self._roles[node] |= role
        return f"{PLACEHOLDER}{node}"

    def has_events(self, nodes: Sequence[int]) -> bool:
        return any(self.nodes[it].logged or self.has_events(self.nodes[it].children) for it in nodes)
