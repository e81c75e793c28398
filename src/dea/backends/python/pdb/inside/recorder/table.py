"""Builds a module's unit while the module is rewritten, and makes the calls that are put into its code."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ......portable.recording import PASSED, UNTOLD, Context, Node, Op, Scope, Statement, Unit, Variable
from .effects import role_of
from .kinds import unit_name
from .names import Names

PLACEHOLDER = "\0dea "
"""Starts each constant that stands for something of the process: `RECORDER`, `site N` or `event N KIND PAYLOAD`."""
RECORDER = PLACEHOLDER + "recorder"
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
        return call("mark", tree, f"{PLACEHOLDER}event {node} {event}", tree)

    def site(self, node: int, role: int = 0) -> str:
        self.nodes[node] = self.nodes[node]._replace(logged=True)
        self.add_role(node, role)
        return f"{PLACEHOLDER}site {node}"

    def add_role(self, node: int, role: int) -> None:
        self._roles[node] |= role

    def has_events(self, nodes: Sequence[int]) -> bool:
        return any(self.nodes[it].logged or self.has_events(self.nodes[it].children) for it in nodes)


def call(method: str, at: Any, *arguments: Any) -> ast.expr:
    """Makes a call of the recorder, at the start of `at`. An argument that is no tree becomes a constant."""
    function = placed(ast.Attribute(placed(ast.Constant(RECORDER), at), method, ast.Load()), at)
    trees: list[Any] = [it if isinstance(it, ast.AST) else placed(ast.Constant(it), at) for it in arguments]
    return ast.copy_location(ast.Call(function, trees, []), at)


def is_recording_call(tree: Any) -> bool:
    receiver = getattr(getattr(tree, "func", None), "value", None)
    return isinstance(receiver, ast.Constant) and isinstance(receiver.value, str) and receiver.value == RECORDER


def placed(tree: Any, at: Any) -> Any:
    """Puts a new node at the start of another, or of a line, so that it leads the program to no further line."""
    line, column = (at, 0) if isinstance(at, int) else (at.lineno, at.col_offset)
    tree.lineno, tree.end_lineno, tree.col_offset, tree.end_col_offset = line, line, column, column
    return tree


def constant(value: Any, at: Any) -> Any:
    return placed(ast.Constant(value), at)


def load(name: str, at: Any) -> Any:
    return placed(ast.Name(name, ast.Load()), at)


def as_statement(tree: ast.expr) -> ast.stmt:
    return placed(ast.Expr(tree), tree)  # type: ignore[no-any-return]


def in_order(*trees: ast.expr) -> Any:
    """Makes a tuple, which evaluates its parts in order and is true."""
    return placed(ast.Tuple(list(trees), ast.Load()), trees[-1])


def last_of(*trees: ast.expr) -> ast.expr:
    subscript = ast.Subscript(in_order(*trees), constant(-1, trees[-1]), ast.Load())
    return placed(subscript, trees[-1]) if len(trees) > 1 else trees[0]
