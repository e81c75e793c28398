"""Reads the functions and declarations of a source file, in JavaScript or TypeScript."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from tree_sitter import Language, Node, Parser

from dea.api import is_user_source
from dea_node.texts import Text, joined

TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function"),
)
NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
"""The kinds of node that declare or use a variable."""
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_NAMED_STATEMENTS = (*FUNCTIONS[:2], *_CLASSES[:2], "enum_declaration", "internal_module")
_BLOCKS = ("program", "statement_block", "for_statement", "switch_body")
_NAME_FIELDS = {
    "variable_declarator": "name",
    "pair": "key",
    "assignment_expression": "left",
    "field_definition": "property",
    "public_field_definition": "name",
}
"""For what can give an anonymous function its name, the field that holds the name."""
_PATTERN_FIELDS = {
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "pair_pattern": "value",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "variable_declarator": "name",
}


@dataclass(frozen=True)
class Declaration:
    name: str
    scope: Node
    imported: str | None = None
    """For an import, its name in the other module: also `default`, or `*`."""
    module: str | None = None
    """What it is imported from."""
    ready: int = 0
    """For a `let`, a `const` or a `class`, the offset from which it has its value."""

    @property
    def is_of_file(self) -> bool:
        return self.scope.parent is None


class Source(Text):
    """One version of a file. Its nodes' byte offsets are indices into `units`."""

    def __init__(self, file: str, text: str) -> None:
        super().__init__(text)
        self.file = file
        self._declared: dict[int, dict[str, Declaration]] = {}

    @cached_property
    def is_users(self) -> bool:
        return is_user_source(self.file)

    @cached_property
    def root(self) -> Node:
        plain = re.sub("[^\0-\x7f]", "_", re.sub("[\ufeff\u2028\u2029\xa0]|\r", _blank, self.units))
        dialect = "tsx" if self.file.endswith(".tsx") else "ts" if self.file.endswith(TYPESCRIPT) else "js"
        return Parser(_language(dialect)).parse(plain.encode()).root_node

    def text(self, node: Node | None) -> str:
        return joined(self.units[node.start_byte : node.end_byte]) if node else ""

    def around(self, offset: int) -> Iterator[Node]:
        """Yields the nodes that hold a character, innermost first."""
        node: Node | None = self.root.descendant_for_byte_range(offset, offset + 1) or self.root
        while node:
            yield node
            node = node.parent

    def function_at(self, offset: int) -> Node | None:
        """Where a function begins, the code around it is still running: it is making that function."""
        return next((it for it in self.around(offset) if it.type in FUNCTIONS and it.start_byte < offset), None)

    def name_of(self, function: Node) -> str:
        """Returns the name that V8 gives a function of the original. It is empty for an anonymous one."""
        name = self._own_name(function)
        return self._owner(function) if name == "constructor" else name

    def functions_named(self, wanted: str) -> list[Node]:
        """Finds those that are called `total`, or `Cart.total`. A class's name stands for its constructor."""
        owner, _, name = wanted.replace(".prototype.", ".").rpartition(".")
        words = ["constructor", name] if re.search(rf"\bclass\s+{re.escape(name)}\b", self.units) else [name]
        found = {it.id: it for word in words for at in self.occurrences(word) if (it := self._function_by_name(at))}
        return [
            it
            for it in found.values()
            if name in (self.name_of(it), self._own_name(it)) and owner in ("", self._owner(it))
        ]

    def occurrences(self, word: str, within: Node | None = None) -> Iterator[int]:
        span = (within.start_byte, within.end_byte) if within else (0, len(self.units))
        pattern = re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")
        return (found.start() for found in pattern.finditer(self.units, *span))

    def parameters(self, function: Node | None) -> list[str]:
        listed = function and (function.child_by_field_name("parameters") or function.child_by_field_name("parameter"))
        return [self.text(it) for it in _bound_by(listed)]

    def visible(self, offset: int) -> dict[str, Declaration]:
        """Returns the declarations that are in scope at a place, innermost first."""
        found: dict[str, Declaration] = {}
        for node in self.around(offset):
            if node.type not in FUNCTIONS or node.start_byte < offset:
                found |= {name: it for name, it in self._declared_in(node).items() if name not in found}
        return found

    def undeclared(self, offset: int, function: Node | None) -> list[str]:
        """Lists the names of a function whose `let`, `const` or `class` has yet to run at a place.

        V8 gives them as `undefined`, or with what they held in the last pass of a loop.
        """
        start = function.start_byte if function else 0
        own = (
            it
            for it in self.visible(offset).values()
            if not function or (not it.is_of_file and it.scope.start_byte >= start)
        )
        return [it.name for it in own if offset < it.ready]

    def lookup(self, name: str, offset: int) -> Declaration | None:
        return next((found for it in self.around(offset) if (found := self._declared_in(it).get(name))), None)

    def catches(self, offset: int) -> bool:
        """Says whether the function that is at this place catches what is thrown there."""
        for node in self.around(offset):
            if node.type in FUNCTIONS and node.start_byte < offset:
                break
            guard = node.parent if node.type == "statement_block" else None
            if guard and guard.type == "try_statement" and guard.child_by_field_name("handler"):
                return True
        return False

    def _declared_in(self, scope: Node) -> dict[str, Declaration]:
        if scope.id not in self._declared:
            own = (Declaration(self.text(it), scope, ready=_ready(it, scope)) for it in _declared_by(scope))
            imports = [] if scope.parent else [it for it in scope.named_children if it.type == "import_statement"]
            found = (*own, *(it for statement in imports for it in self._imported(statement)))
            self._declared[scope.id] = {it.name: it for it in found}
        return self._declared[scope.id]

    def _imported(self, statement: Node) -> Iterator[Declaration]:
        module = self.text(statement.child_by_field_name("source")).strip("'\"")
        for clause in statement.named_children:
            for part in clause.named_children:
                if part.type == "identifier":  # `import name from`, or `import name = require()`
                    imported = "default" if clause.type == "import_clause" else "*"
                    yield Declaration(self.text(part), self.root, imported, module)
                elif part.type == "namespace_import":
                    yield Declaration(self.text(part.named_children[0]), self.root, "*", module)
                for names in (it.named_children for it in part.named_children if it.type == "import_specifier"):
                    yield Declaration(self.text(names[-1]), self.root, self.text(names[0]), module)

    def _function_by_name(self, offset: int) -> Node | None:
        """Finds the function that a word may be the name of."""
        for node in list(self.around(offset))[1:3]:
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            for candidate in (node, value if node.type in _NAME_FIELDS else None):
                if candidate and candidate.type in FUNCTIONS:
                    return candidate
        return None

    def _own_name(self, function: Node) -> str:
        return self._spelled(function).rpartition(".")[2]

    def _spelled(self, node: Node) -> str:
        """Returns the name of a function, a class or an object, or else what it is assigned to."""
        field = _NAME_FIELDS.get(node.parent.type) if node.parent else None
        given = node.parent.child_by_field_name(field) if node.parent and field else None
        return self.text(node.child_by_field_name("name") or given).strip("'\"")

    def _owner(self, function: Node) -> str:
        """Returns the name of the class or the object that a function is a member of."""
        if qualifier := self._spelled(function).replace(".prototype.", ".").rpartition(".")[0]:
            return qualifier.rpartition(".")[2]
        member = function if function.type == "method_definition" else function.parent
        holder = member and member.parent
        if holder and holder.type == "class_body":
            holder = holder.parent
        return self._spelled(holder) if holder and holder.type in (*_CLASSES, "object") else ""


def is_async(function: Node | None) -> bool:
    return bool(function and any(it.type == "async" for it in function.children))


@lru_cache(maxsize=256)
def source_of(file: str, text: str) -> Source:
    """Shares one tree among all the threads and processes that load the same text."""
    return Source(file, text)


def _declared_by(scope: Node) -> Iterator[Node]:
    if scope.type in FUNCTIONS:
        yield from _bound_by(scope.child_by_field_name("parameters") or scope.child_by_field_name("parameter"))
    if scope.type in FUNCTIONS or not scope.parent:
        yield from _hoisted(scope)
    if scope.type == "catch_clause":
        yield from _bound_by(scope.child_by_field_name("parameter"))
    elif scope.type == "for_in_statement" and scope.child_by_field_name("kind"):
        yield from _bound_by(scope.child_by_field_name("left"))
    elif scope.type in _BLOCKS:
        cases = scope.named_children if scope.type == "switch_body" else [scope]
        for child in (child for case in cases for child in case.named_children):
            statement = child.child_by_field_name("declaration") or child
            if statement.type == "lexical_declaration":
                yield from _bound_by(statement)
            elif statement.type in _NAMED_STATEMENTS and (name := statement.child_by_field_name("name")):
                yield name


def _ready(name: Node, scope: Node) -> int:
    if scope.type == "for_in_statement":
        return (scope.child_by_field_name("body") or scope).start_byte
    node = name
    while node.parent and node != scope:
        if node.type in _CLASSES or (node.type == "variable_declarator" and node.parent.type == "lexical_declaration"):
            return node.end_byte
        node = node.parent
    return 0


def _hoisted(scope: Node) -> Iterator[Node]:
    """Yields the names of the `var`s in a function or a file."""
    waiting = list(scope.named_children)
    while waiting:
        node = waiting.pop()
        kind = node.child_by_field_name("kind") if node.type == "for_in_statement" else None
        if node.type == "variable_declaration":
            yield from _bound_by(node)
        elif kind and kind.type == "var":
            yield from _bound_by(node.child_by_field_name("left"))
        if node.type.endswith(("_statement", "_block", "_clause", "switch_body", "switch_case", "switch_default")):
            waiting += node.named_children


def _bound_by(pattern: Node | None) -> Iterator[Node]:
    """Yields the names that a declaration, a list of parameters or a pattern binds."""
    if pattern and pattern.type in NAMES:
        yield pattern
    elif pattern and pattern.type in _PATTERN_FIELDS:
        yield from _bound_by(pattern.child_by_field_name(_PATTERN_FIELDS[pattern.type]))
    elif pattern:
        for part in pattern.named_children:
            yield from _bound_by(part)


def _blank(found: re.Match[str]) -> str:
    return "\n" if found[0] == "\r" else " "


@cache
def _language(dialect: str) -> Language:
    """Loads a grammar when it is first needed, since every backend is loaded with the server."""
    if dialect == "js":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    import tree_sitter_typescript

    return Language(
        tree_sitter_typescript.language_tsx() if dialect == "tsx" else tree_sitter_typescript.language_typescript()
    )
