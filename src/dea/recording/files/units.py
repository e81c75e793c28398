"""Holds what is known of the recorded code before it runs, with references in the place of numbers."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dea.portable import recording as stored
from dea.portable.recording import CHANGES, Op

_OF_THE_LANGUAGE = {
    "builtin",
    "copy",
    "reverse",
    "select",
    "pick",
    "enumerate",
    "zip",
    "size",
    "identity",
    "self",
    "next",
}


@dataclass(eq=False, slots=True)
class Scope:
    unit: Unit
    number: int
    name: str
    kind: str
    line: int
    last_line: int
    role: str
    outer: Scope | None
    stored: stored.Scope

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def has_calls(self) -> bool:
        return self.kind in ("function", "generator")

    @property
    def is_lambda(self) -> bool:
        return self.kind == "inline" and bool(self.stored.parameters)

    @property
    def host(self) -> Scope:
        """The function, class or module that an inline scope is part of."""
        return self.outer.host if self.kind == "inline" and self.outer else self

    @property
    def enter(self) -> int:
        return self.unit.first_site + self.stored.enter

    @property
    def parameters(self) -> list[Node]:
        return self.unit.at(self.stored.parameters)

    @property
    def results(self) -> list[Node]:
        return self.unit.at(self.stored.results)

    @property
    def yields(self) -> list[Node]:
        return [it.children[0] if it.op == "spread" else it for it in self.unit.at(self.stored.yields)]


@dataclass(eq=False, slots=True)
class Statement:
    scope: Scope
    line: int
    last_line: int
    text: str
    context: int
    nodes: list[Node] = field(default_factory=list)
    roots: list[Node] = field(default_factory=list)

    @property
    def is_raise(self) -> bool:
        return self.text.partition(" ")[0] == "raise"

    @property
    def is_implied(self) -> bool:
        """Whether it stands for the end of a function that has no `return` there."""
        return self.text == "(no return)"


@dataclass(eq=False, slots=True)
class Node:
    site: int
    op: Op
    statement: Statement
    line: int
    text: str
    children: list[Node]
    detail: Any
    logged: bool
    parent: Node | None = None

    @property
    def scope(self) -> Scope:
        return self.statement.scope

    @property
    def unit(self) -> Unit:
        return self.statement.scope.unit

    @property
    def effect(self) -> str | None:
        return self.detail[3] if self.op == "call" else None

    @property
    def operator(self) -> str | None:
        return self.detail if self.op == "compute" else None

    @property
    def is_in_place(self) -> bool:
        """Whether it is the operator of an augmented assignment."""
        return self.operator in ("+=", "|=", "=")

    @property
    def is_of_the_language(self) -> bool:
        """Whether it calls one of the language's own functions, so that any recorded code ran on behalf of that."""
        return self.effect in _OF_THE_LANGUAGE

    @property
    def is_map(self) -> bool:
        return self.effect == "builtin" and self.detail[0] == "map" and len(self.children) > 2

    @property
    def is_called(self) -> bool:
        """Whether it is the function of a call, or what a field or a method is taken from."""
        return self.parent is not None and self.parent.op in ("call", "field") and self.parent.children[0] is self

    @property
    def is_a_name(self) -> bool:
        """Whether it only names a function, a class or a module, as that was defined."""
        if self.op == "constant":
            return isinstance(self.detail, list) and self.detail[0].isidentifier()
        writers = self.unit.variables[self.detail].writers if self.op == "variable" else []
        is_called = (
            self.is_called and self.parent is not None and self.parent.op == "call" and not self.parent.detail[1]
        )
        return bool(writers) and all(it.op == "definition" or (is_called and it.op == "imported") for it in writers)

    def passes(self, name: str) -> bool:
        """Says whether a call is given a lambda or a function of this name, which it may then call with anything."""
        return any(it.op == "definition" for it in self.children[1:]) or name in self.passed_names()

    def passed_names(self) -> list[str]:
        """Gives the last names of a call's arguments, of which any may be a function's."""
        return [it.text.rpartition(".")[2] for it in self.children[1:] if it.op in ("variable", "field")]

    def test_around(self) -> Node | None:
        node = self
        while node.parent and node.parent.statement is node.statement and node.op != "test":
            node = node.parent
        return node if node.op == "test" else None

    def last_logged(self) -> Node | None:
        """Gives the node whose event is the last of this one's evaluation."""
        found = (self,) if self.logged else filter(None, map(Node.last_logged, self.children))
        return max(found, key=lambda it: it.site, default=None)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def __repr__(self) -> str:
        return f"<{self.op} {self.text!r} line {self.line}>"


@dataclass(eq=False, slots=True)
class Variable:
    scope: Scope
    name: str
    writers: list[Node]
    shared: bool


class Unit:
    """One source file, as a process has loaded it. Its nodes are made when the first is needed."""

    def __init__(self, data: UnitFile, first_site: int) -> None:
        self.stored, self.first_site = data, first_site
        self.path: str = data.path
        self.name: str = data.name
        self.scopes: list[Scope] = []
        for number, it in enumerate(map(stored.Scope._make, data.scopes)):
            outer = self.scopes[it.outer] if number else None
            self.scopes.append(Scope(self, number, it.name, it.kind, it.line, it.last_line, it.role, outer, it))

    @cached_property
    def statements(self) -> list[Statement]:
        listed = self.stored.statements
        statements = [Statement(self.scopes[it[0]], *it[1:5]) for it in listed]
        nodes: list[Node] = []
        for site, (op, number, line, text, below, detail, logged) in enumerate(self.stored.nodes, self.first_site):
            node = Node(site, op, statements[number], line, text, [nodes[it] for it in below], detail, logged)
            for child in node.children:
                if child.parent is None or op in ("store", "comprehension"):
                    child.parent = node
            nodes.append(node)
            node.statement.nodes.append(node)
        for statement, it in zip(statements, listed, strict=True):
            statement.roots = [nodes[root] for root in it[5]]
        self._nodes = nodes
        return statements

    @cached_property
    def nodes(self) -> list[Node]:
        return self._nodes if self.statements else []

    @cached_property
    def variables(self) -> list[Variable]:
        return [
            Variable(self.scopes[scope], name, self.at(writers), shared)
            for scope, name, writers, shared in self.stored.variables
        ]

    @cached_property
    def _by_name(self) -> dict[tuple[int, str], int]:
        return {(it[0], it[1]): number for number, it in enumerate(self.stored.variables)}

    @cached_property
    def _cells(self) -> dict[tuple[int, int], list[Node]]:
        found = defaultdict(list)
        for node in (it for it in self.nodes if it.op == "cell"):
            found[node.detail[0], node.detail[1]].append(node)
        return found

    @cached_property
    def arrivals(self) -> dict[Scope, list[Node]]:
        """For each function or module, the nodes whose events say that an exception has come to it."""
        found = defaultdict(list)
        for node in (it for it in self.nodes if it.op == "raised"):
            found[node.scope.host].append(node)
        return dict(found)

    @cached_property
    def readers(self) -> dict[Node, list[Node]]:
        """For each node that gives a variable its value, the reads of that variable."""
        reads = defaultdict(list)
        for node in (it for it in self.nodes if it.op == "variable"):
            reads[node.detail].append(node)
        return {writer: found for number, found in reads.items() for writer in self.variables[number].writers}

    @cached_property
    def cases(self) -> dict[Node, list[Node]]:
        """For each subject of a `match`, the conditions of its cases."""
        found = defaultdict(list)
        for node in (it for it in self.nodes if it.op == "condition"):
            if (subject := node.children[0].children[0]).statement is not node.statement:
                found[subject].append(node)
        return dict(found)

    @cached_property
    def changing(self) -> list[int]:
        """The numbers of the nodes whose values their statements change."""
        return [number for number, role in enumerate(self.stored.roles) if role != "0" and int(role, 16) & CHANGES]

    @cached_property
    def called(self) -> set[str]:
        """The names by which its code calls functions."""
        return {it[5][0] for it in self.stored.nodes if it[0] == "call"}

    @cached_property
    def real_path(self) -> str:
        return os.path.realpath(self.path)

    def at(self, numbers: list[int]) -> list[Node]:
        return [self.nodes[it] for it in numbers]

    def variable(self, scope: Scope, name: str) -> int | None:
        return self._by_name.get((scope.number, name))

    def cells(self, user: Scope, owner: Scope) -> list[Node]:
        """Gives the nodes that identify the owner's variables, for a scope or the nearest around it that has some."""
        found = self._cells.get((user.number, owner.number))
        return found or (self.cells(user.outer, owner) if user.outer and user is not owner else [])

    def statement_at(self, line: int, host: Scope | None = None) -> Statement | None:
        """Gives the statement that a line is part of. With a host, only one that runs in that scope itself."""
        found = (it for it in self.statements if it.line <= line <= it.last_line and it.scope.kind != "inline")
        listed = [it for it in found if it.scope is (host or it.scope) and not it.is_implied]
        return next((it for it in listed if it.roots), listed[0] if listed else None)

    def deciders(self, statement: Statement) -> list[Node]:
        return self.at(self.stored.contexts[statement.context][2])

    def needs(self, statement: Statement) -> Iterator[tuple[Node, bool]]:
        """Yields each branch that the statement depends on, innermost first, with the outcome that leads to it."""
        context = statement.context
        while context:
            context, needs, _ = self.stored.contexts[context]
            yield from ((self.nodes[branch], outcome) for branch, outcome in needs)


class UnitFile:
    """Has the fields of a `portable.recording.Unit`, each parsed when it is first read. Records are plain lists."""

    def __init__(self, path: Path) -> None:
        self._lines = dict(zip(stored.Unit._fields, path.read_bytes().split(b"\n"), strict=True))

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = value = json.loads(self._lines[name])
        return value
