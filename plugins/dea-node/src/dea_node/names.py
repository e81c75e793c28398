"""Finds how generated code spells the names of its source, and rewrites an expression to match."""

import re
from collections.abc import Iterator
from itertools import islice
from weakref import WeakKeyDictionary

from tree_sitter import Node

from dea_node.inspector import AGENT_OBJECT
from dea_node.scripts import Origin, Script
from dea_node.syntax import FUNCTIONS, NAMES, Declaration, Source
from dea_node.texts import joined

MAX_USES = 12
"""How many uses of a name are looked up in the map, to find one that says how it is spelled."""
_REFERENCE = re.compile(r"""(?:\(0,\s*)?(?P<root>[A-Za-z_$][\w$]*)(?P<member>\.[\w$]+|\[["'][\w$]+["']\])?""")
_HOLDER = re.compile(r"[\w$]+\.\Z")
_TYPES = ("type_annotation", "type_arguments", "type_parameters")
_spellings: WeakKeyDictionary[Script, dict[tuple[str, int], str | None]] = WeakKeyDictionary()


class Names:
    """The names that are in scope at one place of a script that has a source map."""

    def __init__(self, script: Script, origin: Origin) -> None:
        self._script = script
        self._source = origin.source
        self._index = script.files.index(origin.source.file)
        self.declared = origin.source.visible(origin.offset)

    def spelling(self, name: str) -> str | None:
        """Returns the expression for a name; or None, if a minifier has dropped it or hidden it here."""
        if not (declaration := self.declared.get(name)):
            return name
        spelled = self._spelled(declaration)
        root = re.split(r"[.\[]", spelled or name)[0]
        for inner in self.declared.values():
            if inner.is_of_file or (spelled and inner is declaration):
                break
            if inner is not declaration and self._spelled(inner) == root:
                return None
        return spelled or name

    def original(self, spelled: str) -> str | None:
        """Finds a name whose spelling is, or starts with, this one."""
        return next((it for it in self.declared if (self.spelling(it) or "").partition(".")[0] == spelled), None)

    def listed(self, *, of_file: bool, local: bool) -> dict[str, str]:
        """Returns the names of the file or of the functions, or both, each by its spelling. Imports are left out."""
        wanted = (it for it in self.declared.values() if (of_file if it.is_of_file else local) and not it.imported)
        return {spelled: it.name for it in wanted if (spelled := self.spelling(it.name))}

    def _spelled(self, declaration: Declaration) -> str | None:
        known, key = _spellings.setdefault(self._script, {}), (declaration.name, declaration.scope.id)
        if key not in known:
            uses = islice(self._uses(declaration), MAX_USES)
            known[key] = next((it for use in uses for it in self._read(declaration, use)), None)
        return known[key]

    def _uses(self, declaration: Declaration) -> Iterator[int]:
        source = self._source
        for offset in source.occurrences(declaration.name, declaration.scope):
            nodes = list(source.around(offset))
            is_use = nodes[0].type in (*NAMES, "type_identifier") and all(it.type != "import_statement" for it in nodes)
            if is_use and source.lookup(declaration.name, offset) == declaration:
                yield offset

    def _read(self, declaration: Declaration, use: int) -> Iterator[str]:
        """Yields what the generated code has for one use of a name, if that can only stand for the name."""
        script, name = self._script, declaration.name
        for segment in script.segments(self._index, range(use, use + 1)):
            at = script.offset(script.generated(segment.line, segment.column))
            holder = _HOLDER.search(script.text.units, max(0, at - 200), at)
            if not (found := _REFERENCE.match(script.text.units, holder.start() if holder else at)):
                continue
            root, member = found["root"], found["member"] or ""
            is_renamed = segment.name == name or re.fullmatch(rf"_?{re.escape(name)}[_$]?\d*", root)
            is_bundled = declaration.imported and segment.name  # which is then the name in the other module
            if declaration.is_of_file and root != name and member.strip(".[]'\"") == (declaration.imported or name):
                yield root + member
            elif not holder and (is_renamed or is_bundled or declaration.imported in ("*", root)):
                yield root


def translate(expression: str, names: Names | None = None, *, awaits: bool = False) -> str:
    """Takes the types out of an expression, and spells its names as the generated code does.

    With `awaits`, each `await` becomes a call of the agent. What cannot be parsed is left for V8 to refuse.
    """
    source = Source(".ts", expression)
    if source.root.has_error:
        return expression
    return joined(_Translation(source, names, awaits).of(source.root))


class _Translation:
    def __init__(self, source: Source, names: Names | None, awaits: bool) -> None:
        self._source = source
        self._names = names
        self._awaits = awaits

    def of(self, node: Node) -> str:
        parts = node.named_children
        if node.type in _TYPES or (node.type == "?" and node.parent and node.parent.type == "optional_parameter"):
            return ""
        if node.type in ("as_expression", "satisfies_expression", "non_null_expression"):
            return self.of(parts[0])
        if node.type == "await_expression" and self._awaits and not self._is_in_function(node):
            return f"{AGENT_OBJECT}.settled({self.of(parts[0])})"
        if node.type in NAMES[:2]:
            return self._name(node)
        text, at = "", node.start_byte
        for child in node.children:
            text, at = text + self._source.units[at : child.start_byte] + self.of(child), child.end_byte
        return text + self._source.units[at : node.end_byte]

    def _name(self, node: Node) -> str:
        name = self._source.text(node)
        is_free = self._names and not self._source.lookup(name, node.start_byte)
        spelled = self._names.spelling(name) if self._names and is_free else name
        if spelled == name:
            return name
        spelled = spelled or f"(() => {{ throw new ReferenceError('{name} is not defined') }})()"
        return spelled if node.type == "identifier" else f"{name}: {spelled}"

    def _is_in_function(self, node: Node) -> bool:
        return any(it.type in FUNCTIONS for it in self._source.around(node.start_byte))
