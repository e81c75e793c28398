"""Tells from each language's syntax tree whether a name is a definition or a use."""

import importlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from tree_sitter import Language, Node


class Role(IntEnum):
    """What a name is at one place. A symbol search lists them in this order."""

    DEFINITION = 0
    """It defines a function, a type, a property, a macro or a namespace."""
    VARIABLE = 1
    """A global, a field or a constant, where it is declared or assigned. Not a local."""
    GUESS = 2
    """What reads like a definition, in a file that has no grammar."""
    PROTOTYPE = 3
    USE = 4


@dataclass(frozen=True)
class Syntax:
    """How one language is parsed and its names are classified."""

    grammars: Sequence[str]
    """The modules of its grammars. A later one is tried if the file does not parse with the first."""
    classify: Callable[[Node], tuple[Role, Node]]
    """Returns a name's role, and the node of all that it defines."""
    defining: str
    """A regex that every definition of NAME matches, which spares parsing most files that only use it."""
    is_local: Callable[[Sequence[str], int], bool] = lambda lines, index: False
    """Tells whether a line plainly defines only locals, which spares parsing more files."""


@cache
def grammar(module: str) -> Language:
    return Language(importlib.import_module(module).language())


def _is_field(node: Node, field: str) -> bool:
    return node.parent is not None and node in node.parent.children_by_field_name(field)


def _enclosing(node: Node, *types: str) -> Node | None:
    parent = node.parent
    while parent and parent.type not in types:
        parent = parent.parent
    return parent


def _python(name: Node) -> tuple[Role, Node]:
    parent = name.parent or name
    if parent.type in ("function_definition", "class_definition") and _is_field(name, "name"):
        return Role.DEFINITION, parent
    owner = parent.child_by_field_name("object") if _is_field(name, "attribute") else None
    target = parent if owner and owner.text in (b"self", b"cls") else name
    while target.parent and target.parent.type in ("pattern_list", "tuple_pattern", "type"):
        target = target.parent
    if target.parent and target.parent.type in ("assignment", "type_alias_statement") and _is_field(target, "left"):
        scope = _enclosing(name, "function_definition", "class_definition")
        if owner or not scope or scope.type == "class_definition":
            return Role.VARIABLE, target.parent
    return Role.USE, name


def _is_python_local(lines: Sequence[str], index: int) -> bool:
    if re.search(r"\b(?:def|class|type) |\b(?:self|cls)\.\w+ *(?:[:,)]|=(?!=))", lines[index]):
        return False
    depth = len(lines[index]) - len(lines[index].lstrip())
    for above in range(index - 1, max(index - 200, -1), -1):
        text = lines[above].lstrip()
        if text[:1] not in ("", "#", ")") and (indent := len(lines[above]) - len(text)) < depth:
            if text.startswith(("def ", "async def ", "class ")):
                return not text.startswith("class ")
            depth = indent
    return False


_C_TYPES = ("struct_specifier", "union_specifier", "enum_specifier", "class_specifier")
_C_NAMED = ("preproc_def", "preproc_function_def", "namespace_definition", "alias_declaration", "concept_definition")
_C_NAME_PARTS = ("qualified_identifier", "template_function", "template_type")
_C_WRAPPERS = ("reference_declarator", "parenthesized_declarator", "attributed_declarator")  # with no field names


def _c(name: Node) -> tuple[Role, Node]:
    while name.parent and name.parent.type in _C_NAME_PARTS and _is_field(name, "name"):
        name = name.parent
    parent = name.parent or name
    if _is_field(name, "name"):
        if parent.type in _C_NAMED or (parent.type in _C_TYPES and parent.child_by_field_name("body")):
            return Role.DEFINITION, parent
        if parent.type == "enumerator":
            return Role.VARIABLE, parent
    whole = name
    while whole.parent and (_is_field(whole, "declarator") or whole.parent.type in _C_WRAPPERS):
        whole = whole.parent
    if whole.type in ("function_definition", "type_definition"):
        return Role.DEFINITION, whole
    if whole.type == "field_declaration" or (
        whole.type == "declaration" and not _enclosing(whole, "compound_statement")
    ):
        extern = any(part.text == b"extern" for part in whole.children if part.type == "storage_class_specifier")
        return Role.PROTOTYPE if extern or parent.type == "function_declarator" else Role.VARIABLE, whole
    return Role.USE, name


def _csharp(name: Node) -> tuple[Role, Node]:
    while name.parent and name.parent.type == "qualified_name" and _is_field(name, "name"):
        name = name.parent
    if (parent := name.parent) and _is_field(name, "name"):
        if parent.type == "enum_member_declaration":
            return Role.VARIABLE, parent
        if parent.type.endswith("_declaration") or parent.type == "local_function_statement":
            return Role.DEFINITION, parent
        holder = parent.parent and parent.parent.parent
        if holder and holder.type in ("field_declaration", "event_field_declaration"):
            return Role.VARIABLE, holder
        if holder and (parent.type, holder.type) == ("parameter", "record_declaration"):
            return Role.VARIABLE, parent
    return Role.USE, name


def _java(name: Node) -> tuple[Role, Node]:
    if (parent := name.parent) and _is_field(name, "name"):
        if parent.type == "enum_constant":
            return Role.VARIABLE, parent
        if parent.type.endswith("_declaration"):
            return Role.DEFINITION, parent
        if (holder := parent.parent) and holder.type in ("field_declaration", "constant_declaration"):
            return Role.VARIABLE, holder
        if holder and holder.parent and holder.parent.type == "record_declaration":
            return Role.VARIABLE, parent
    return Role.USE, name


_PYTHON = Syntax(
    ["tree_sitter_python"],
    _python,
    r"\b(?:def|class|type)\s+NAME\b|(?:^|[;:]|= )[ \t(]*(?:[\w.]+, *)*(?:self\.|cls\.)?NAME[\w., ]*\)? *(?::|=(?!=))",
    _is_python_local,
)
_NO_MEMBER = r"(?<!\.|->)NAME"
_CPP = Syntax(["tree_sitter_cpp"], _c, _NO_MEMBER)
_CSHARP = Syntax(["tree_sitter_c_sharp"], _csharp, r"(?<!\.)NAME|^[^=(]*[\w>?\]] +[\w.<>, ]+\.NAME")

_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi", ".pyw"), _PYTHON),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tpp"), _CPP),
    **dict.fromkeys((".cs", ".csx"), _CSHARP),
    ".java": Syntax(["tree_sitter_java"], _java, r"(?<!\.)NAME|\.\.\.NAME"),
    ".c": Syntax(["tree_sitter_c"], _c, _NO_MEMBER),
    ".h": Syntax(["tree_sitter_cpp", "tree_sitter_c"], _c, _NO_MEMBER),
}

GUESSED_DEFINITION = (
    r"\b(?:def|class|fn|func|fun|function|struct|enum|interface|trait|type|record|module|mod|object|sub|const|let|var"
    r"|val|static|define|macro_rules!)[ \t*]+(?:\([^()\n]*\) *|mut +|self\.)?NAME\b"
    r"|^[ \t]*(?!(?:if|while|for|switch|return|else|new)\b)(?:[\w<>\[\],.*&?]+ +)*NAME *\([^()\n]*\)[^;=(){}\n]*\{"
    r"|\bNAME *[:=] *(?:async +)?(?:function\b|\([^()\n]*\) *=>)"
)


def syntax_of(file: str) -> Syntax | None:
    return _BY_SUFFIX.get(os.path.splitext(file)[1].lower())
