"""Works out which variable a name means, by Python's rules for scopes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Names:
    """The names of one module, class, function, lambda or comprehension."""

    def __init__(self, tree: Any, outer: Names | None, scope: int, *, detached: bool) -> None:
        self.outer, self.scope = outer, scope
        self.detached = detached
        """Whether it may run during another call than the one that defines it."""
        self.is_class = isinstance(tree, ast.ClassDef)
        self.is_comprehension = isinstance(tree, COMPREHENSIONS)
        self.class_name: str = tree.name if self.is_class else outer.class_name if outer else ""
        self.bound: set[str] = set()
        self.assigned: set[str] = set()
        """Those that are bound by more than `def`, `class` and `import`."""
        self._global: set[str] = set()
        self.cells: dict[Names, tuple[str, int]] = {}
        """For each enclosing function whose variables it uses: one of them, and the node that identifies its cell."""
        self.shared: dict[str, int] = {}
        """The same for those of its own variables that inner functions know it by."""
        self._collect(tree)

    def owner(self, name: str) -> Names:
        if not self.outer or name in self.bound:
            return self
        outer = self.outer
        while outer.outer and (outer.is_class or name in self._global):
            outer = outer.outer
        return outer.owner(name)

    def user(self, owner: Names) -> Names | None:
        """Gives the innermost scope that has to find its way back to the owner's call; None if this is that call."""
        inner = self
        while inner is not owner and inner.outer:
            if inner.detached:
                return inner
            inner = inner.outer
        return None

    def mangled(self, name: str) -> str:
        private = name.startswith("__") and not name.endswith("__") and self.class_name.strip("_")
        return f"_{self.class_name.lstrip('_')}{name}" if private else name

    def _collect(self, tree: Any) -> None:
        if self.is_comprehension:
            targets = (it for clause in tree.generators for it in ast.walk(clause.target))
            self.assigned = {it.id for it in targets if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
        else:
            self.assigned = {it.arg for it in parameters(tree.args)} if hasattr(tree, "args") else set()
            outside = self._collect_bindings(tree.body if isinstance(tree.body, list) else [tree.body])
            if self.outer:
                self.assigned -= outside
                self.bound -= outside
        self.bound |= self.assigned

    def _collect_bindings(self, body: list[Any]) -> set[str]:
        """Returns the names that are declared `global` or `nonlocal`."""
        outside: set[str] = set()
        for node in own_nodes(body):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                self.assigned.add(node.id)
            elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                self.bound.add(node.name)
            elif isinstance(node, ast.Import):
                self.bound.update(it.asname or it.name.partition(".")[0] for it in node.names)
            elif isinstance(node, ast.ImportFrom):
                self.assigned.update(it.asname or it.name for it in node.names)
            elif isinstance(node, (ast.Global, ast.Nonlocal)):
                outside.update(node.names)
                self._global.update(node.names if isinstance(node, ast.Global) else ())
            elif name := captured_name(node):
                self.assigned.add(name)
        return outside


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    listed = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return [it for it in listed if it]


def captured_name(node: Any) -> str | None:
    """Gives the name that an `except` clause or a pattern binds."""
    is_binding = isinstance(node, ast.ExceptHandler) or type(node).__name__.startswith("Match")
    return getattr(node, "name", None) or getattr(node, "rest", None) if is_binding else None


def own_nodes(nodes: Iterable[Any]) -> Iterator[Any]:
    """Walks what runs in the same scope: no bodies of functions and classes, and no targets of comprehensions."""
    waiting = list(nodes)
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, (*FUNCTIONS, ast.Lambda)):
            waiting += [*getattr(node, "decorator_list", ()), *node.args.defaults, *filter(None, node.args.kw_defaults)]
        elif isinstance(node, ast.ClassDef):
            waiting += [*node.decorator_list, *node.bases, *node.keywords]
        elif isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        else:
            waiting += ast.iter_child_nodes(node)
