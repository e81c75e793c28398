"""Compares two syntax trees of a file: which definitions are the same ones, and what else has changed."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, Callable, NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NAMED = (*FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)

Slot = tuple[str, int]
"""A definition's name and first line, by which its code is known. Only lambdas can share one."""


class Pair:
    """A function, a lambda, a class or the module, before and after the edit."""

    def __init__(self, old: Any, new: Any, parent: Pair | None) -> None:
        self.old, self.new, self.parent = old, new, parent

    @property
    def qualified_name(self) -> str:
        if not (self.parent and self.parent.parent):
            return name_of(self.new) if self.parent else ""
        between = "." if isinstance(self.parent.new, ast.ClassDef) else ".<locals>."
        return self.parent.qualified_name + between + name_of(self.new)

    @property
    def is_local(self) -> bool:
        """Whether a function defines it, anew at each call."""
        return bool(self.parent and (self.parent.is_local or not is_namespace(self.parent.new)))

    @cached_property
    def is_edited(self) -> bool:
        """Whether its own text differs, apart from its layout and the bodies of the definitions in it."""
        return shape([self.old, self.old.body]) != shape([self.new, self.new.body])


class Statement(NamedTuple):
    """A definition or an import that only one of the trees has."""

    node: Any
    scope: Pair


class Obstacle(NamedTuple):
    """A change that takes effect only by running a module or a class again."""

    line: int
    what: str
    scope: Pair


class Comparison:
    def __init__(self, old: ast.Module, new: ast.Module) -> None:
        self.pairs: dict[Slot, list[Pair]] = {}
        """By the old slot."""
        self.added: list[Statement] = []
        """To modules and classes, in the order in which they are to run."""
        self.removed: list[Statement] = []
        self.obstacles: list[Obstacle] = []
        self._compare(Pair(old, new, None))
        self.added.sort(key=lambda it: (not isinstance(it.node, _IMPORTS), it.node.lineno))

    def _compare(self, scope: Pair) -> None:
        matched, removed, added = _match(list(_definitions(scope.old)), list(_definitions(scope.new)))
        for old, new in matched:
            self.pairs.setdefault(slot_of(old), []).append(pair := Pair(old, new, scope))
            self._compare(pair)
        self.removed += [Statement(it, scope) for it in removed if isinstance(it, _NAMED)]
        if is_namespace(scope.new):
            imports = {shape(it) for it in _imports(scope.old)}
            added = [it for it in added if it in scope.new.body]
            added += [it for it in _imports(scope.new) if shape(it) not in imports]
            self.added += [Statement(it, scope) for it in added]
            self.obstacles += [Obstacle(*it, scope) for it in _obstacles(scope, matched, removed, added)]


def is_namespace(node: ast.AST) -> bool:
    return isinstance(node, (ast.Module, ast.ClassDef))


def name_of(node: Any) -> str:
    return getattr(node, "name", "<lambda>")


def slot_of(node: Any) -> Slot:
    return name_of(node), min(it.lineno for it in (node, *getattr(node, "decorator_list", ())))


def shape(node: Any) -> Hashable:
    """Gives what a node says, without its position and without the body of any definition."""
    if isinstance(node, list):
        return tuple(map(shape, node))
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (value for name, value in ast.iter_fields(node) if name != "body" or not isinstance(node, _NAMED))
    return type(node), *map(shape, fields)


def _definitions(node: ast.AST) -> Iterator[Any]:
    """Yields those of one scope."""
    for child in ast.iter_child_nodes(node):
        yield from [child] if isinstance(child, (*_NAMED, ast.Lambda)) else _definitions(child)


def _match(old: list[Any], new: list[Any]) -> tuple[list[tuple[Any, Any]], list[Any], list[Any]]:
    """Pairs those that are the same throughout, and then namesakes, where both trees have as many."""
    counts = Counter(map(name_of, old)) | Counter(map(name_of, new))

    def whole(node: Any) -> Hashable:
        return ast.dump(node) if counts[name_of(node)] > 1 else (isinstance(node, ast.ClassDef), name_of(node))

    keys: tuple[Callable[[Any], Hashable], ...] = (
        whole,
        shape,
        lambda it: (isinstance(it, ast.ClassDef), name_of(it), shape(getattr(it, "decorator_list", None))),
        lambda it: (isinstance(it, ast.ClassDef), name_of(it)),
    )
    matched: dict[Any, Any] = {}
    for key in keys:
        groups: dict[Hashable, tuple[list[Any], list[Any]]] = {}
        for side, nodes in enumerate((old, new)):
            for node in nodes:
                groups.setdefault(key(node), ([], []))[side].append(node)
        for before, after in groups.values():
            matched.update(zip(before, after) if len(before) == len(after) or key is whole else ())
        taken = set(matched.values())
        old, new = [it for it in old if it not in matched], [it for it in new if it not in taken]
    return sorted(matched.items(), key=lambda it: it[1].lineno), old, new


def _imports(scope: Any) -> Iterator[ast.stmt]:
    """Yields a statement for each name that a scope imports."""
    for node in scope.body:
        for alias in node.names if isinstance(node, _IMPORTS) else ():
            single = (
                ast.Import([alias])
                if isinstance(node, ast.Import)
                else ast.ImportFrom(node.module, [alias], node.level)
            )
            yield ast.copy_location(single, node)


def _obstacles(scope: Pair, matched: list[Any], removed: list[Any], added: list[Any]) -> Iterator[tuple[int, str]]:
    before, after = (_statements(it) for it in (scope.old, scope.new))
    kind = f"a statement of class {scope.qualified_name}" if scope.parent else "a top-level statement"
    for old, new in zip([*before, None], [*after, None]):
        if shape(old) != shape(new):
            yield getattr(new or old, "lineno", 1), f"{kind} has changed"
            break
    for old, new in matched:
        if isinstance(new, ast.ClassDef) and shape([old.bases, old.keywords]) != shape([new.bases, new.keywords]):
            yield new.lineno, f"the bases of {new.name} have changed"
        elif isinstance(new, _NAMED) and shape(old.decorator_list) != shape(new.decorator_list):
            yield new.lineno, f"the decorators of {new.name} have changed"
    last = {it.name: it for it in scope.new.body if isinstance(it, _NAMED)}
    for node in (it for it in (*removed, *added) if isinstance(it, _NAMED)):
        if last.get(node.name, node) is not node and not (node.name == "_" and node in added):
            yield last[node.name].lineno, f"the definitions of {node.name} have changed in number"


def _statements(scope: Any) -> list[ast.stmt]:
    """Lists those that have had their effect once and for all."""

    def can_change(node: ast.stmt) -> bool:
        if isinstance(node, ast.ImportFrom):
            return node.module != "__future__" and node.names[0].name != "*"
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return is_text or isinstance(node, (*_NAMED, ast.Import, ast.Pass))

    return [it for it in scope.body if not can_change(it)]
