"""Finds the places in one file where a name occurs, and its role at each."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from tree_sitter import Node, Parser, Tree

from dea.api import DeaError
from dea.search.languages import GUESSED_DEFINITION, Role, Syntax, grammar, syntax_of
from dea.source.limits import check_length
from dea.source.patterns import Pattern

MAX_PARSED = 2_000_000
"""Characters. A larger file is searched as text."""
MAX_NAME = 1000
CHUNK = 4096

_SYMBOL = re.compile(r"((?:[\w$]+(?:\.|::))*~?(?!\d)[\w$]+)\s*(?:\([\w\s,.:<>\[\]*&?]*\))?")
_SEPARATOR = re.compile(r"\.|::")
_LINE_COMMENT = re.compile(r"\s*(?://|/?\*\s|#\s|--\s)")
_SCOPES = ("_definition", "_declaration", "_specifier")


@dataclass(frozen=True)
class Symbol:
    name: str
    owners: Sequence[str]
    """The classes, namespaces or modules that were written before it."""

    @classmethod
    def parse(cls, query: str) -> Self | None:
        """Parses a name as it is written in a function's location, and drops any parameters."""
        if not (found := _SYMBOL.fullmatch(query.strip())):
            return None
        *owners, name = _SEPARATOR.split(found[1])
        return cls(name, owners)

    @classmethod
    def require(cls, query: str) -> Self:
        if not (symbol := cls.parse(query)):
            raise DeaError("bad_argument", f"Not a name: {query}", "Give one such as Cart.total, or use kind text")
        check_length(symbol.name, "The name", MAX_NAME)
        return symbol


@dataclass(frozen=True)
class Occurrence:
    role: Role
    line: int
    last: int
    """The line on which what it defines ends."""


class Finder:
    """Finds a symbol's definitions, or else its references. Past the deadline it raises `TimeoutError`."""

    def __init__(self, symbol: Symbol, *, definitions: bool, deadline: float) -> None:
        self._symbol = symbol
        self._definitions = definitions
        self._deadline = deadline
        self._name = re.escape(symbol.name)
        # The name comes first, as a regex that starts with a literal is many times as fast.
        word = rf"{self._name}(?![\w$])(?<![\w$]{self._name})"
        self._word, self._word_in_bytes = re.compile(word), re.compile(word.encode())
        self._patterns: dict[str, Pattern] = {}

    def occurrences(self, file: str, text: str) -> Iterator[Occurrence]:
        if not self._word.search(text):
            return
        if self._definitions and not all(owner in text or owner in file for owner in self._symbol.owners):
            return
        syntax = syntax_of(file)
        if not syntax or len(text) > MAX_PARSED:
            yield from self._guess(file, text)
        elif not self._definitions or self._may_define(syntax, text):
            yield from self._by_syntax(syntax, file, text.encode(errors="replace"))

    def _may_define(self, syntax: Syntax, text: str) -> bool:
        lines = text.split("\n")
        return not all(syntax.is_local(lines, number - 1) for number, _ in self._lines_like(syntax.defining, text))

    def _by_syntax(self, syntax: Syntax, file: str, data: bytes) -> Iterator[Occurrence]:
        root, guessed = self._parse(syntax, data).root_node, None
        for match in self._word_in_bytes.finditer(data):
            self._check_time()
            node = root.descendant_for_byte_range(*match.span())
            if not node or not _is_name(node, match.span()):
                continue
            role, whole = syntax.classify(node)
            line = node.start_point[0] + data.count(b"\n", node.start_byte, match.start()) + 1
            if self._definitions and role is Role.USE and _is_damaged(node):
                if guessed is None:
                    guessed = {it.line for it in self._guess(file, data.decode())}
                role = Role.GUESS if line in guessed else role
            if self._definitions:
                wanted = role is not Role.USE and self._is_owned(file, _owners(node, whole))
            else:
                wanted = role is not Role.DEFINITION
            if wanted:
                yield Occurrence(role, line, max(line, whole.end_point[0] + bool(whole.end_point[1])))

    def _guess(self, file: str, text: str) -> Iterator[Occurrence]:
        defining = {
            number for number, line in self._lines_like(GUESSED_DEFINITION, text) if not _LINE_COMMENT.match(line)
        }
        if self._definitions:
            yield from (Occurrence(Role.GUESS, number, number) for number in sorted(defining))
        else:
            lines = (number for number, _ in self._lines_like("NAME", text) if number not in defining)
            yield from (Occurrence(Role.GUESS, number, number) for number in lines)

    def _lines_like(self, template: str, text: str) -> Iterator[tuple[int, str]]:
        """Yields the numbered lines that hold the name, and match a regex in which NAME stands for it."""
        if template not in self._patterns:
            self._patterns[template] = Pattern(template.replace("NAME", self._name), "query")
        number, start, end = 1, 0, 0
        while match := self._word.search(text, end):
            previous, start = start, text.rfind("\n", 0, match.start()) + 1
            end = text.find("\n", start) + 1 or len(text)
            number += text.count("\n", previous, start)
            if any(self._patterns[template].spans(text[start:end], self._deadline)):
                yield number, text[start:end]

    def _is_owned(self, file: str, owners: list[str]) -> bool:
        """Tells whether the owners in the query are among these, in order. Folders and the file count as modules."""
        remaining = iter([*PurePath(file).with_suffix("").parts, *owners])
        return all(owner in remaining for owner in self._symbol.owners)

    def _parse(self, syntax: Syntax, data: bytes) -> Tree:
        parsing = True

        def read(offset: int, point: object) -> bytes:
            # In pieces, so that other threads can run, and so that a parse can be ended.
            return b"" if parsing and time.monotonic() > self._deadline else data[offset : offset + CHUNK]

        trees = []
        for module in syntax.grammars:
            trees.append(Parser(grammar(module)).parse(read))
            if not trees[-1].root_node.has_error:
                break
        self._check_time()
        parsing = False  # a node's text is read in the same way
        return trees[0] if trees[-1].root_node.has_error else trees[-1]

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError


def _is_name(node: Node, span: tuple[int, int]) -> bool:
    """Tells a name from a word in a comment or a string. A C macro's body is not parsed, so all of it counts."""
    named = node.type.endswith("identifier") or node.type in ("destructor_name", "primitive_type")
    return node.type == "preproc_arg" or (named and node.byte_range == span)


def _is_damaged(node: Node) -> bool:
    """Tells whether it is in a statement that did not parse, as happens around macros and in unfinished code."""
    while node.parent and not node.type.endswith(("statement", *_SCOPES, "ERROR")):
        node = node.parent
    return node.has_error


def _owners(name: Node, whole: Node) -> list[str]:
    """Returns the scopes around a definition and those in its name, as in `Cart::total`, outermost first."""
    names, node = [], name
    while parent := node.parent:
        if parent.type == "qualified_identifier" or (parent != whole and parent.type.endswith(_SCOPES)):
            names.append(parent.child_by_field_name("scope") or parent.child_by_field_name("name"))
        node = parent
    names += (it.child_by_field_name("name") for it in node.children if it.type == "file_scoped_namespace_declaration")
    names += (it.named_children[-1] for it in node.children if it.type == "package_declaration" and it.named_children)
    spelled = ((it.text or b"").decode(errors="replace").partition("<")[0] for it in reversed(names) if it)
    return [part for text in spelled for part in _SEPARATOR.split(text)]
