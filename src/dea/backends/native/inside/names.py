"""Shortens the names of types and functions to what the programmer wrote, and tells the system's code by name."""

from __future__ import annotations

import re
from functools import lru_cache

from ...messages import PlaceInfo

MAX_NAME = 60

_NOISE = re.compile(
    r"^::|__cxx11::|__1::|\[abi:\w+\]|::h[0-9a-f]{16}$|\(anonymous namespace\)::"
    r"|\b(?:alloc|core|std(?=::(?:collections|hash|sync|path|ffi)::))::(?:[a-z_]+::)+(?=[A-Z])"
)
_DEFAULT = re.compile(
    r", ?(?:std::(?:allocator|char_traits|less|hash|equal_to|default_delete)<|Global\b|RandomState\b)"
)


@lru_cache(maxsize=4096)
def short_type(name: str) -> str:
    """Drops default template arguments and inner namespaces, which leaves `std::vector<std::string>`."""
    name = _NOISE.sub("", name)
    while default := _DEFAULT.search(name):
        end = _closing(name, default.end() - 1) if default[0].endswith("<") else default.end()
        name = name[: default.start()] + name[end:]
    name = re.sub(r" +>", ">", name).replace("basic_string<char>", "string")
    name = name.replace("basic_string_view<char>", "string_view")
    for depth in (3, 2, 1):
        if len(name) > MAX_NAME:
            name = _fold(name, depth)
    return name


@lru_cache(maxsize=4096)
def short_function(name: str) -> str:
    """Drops a function's parameters, which one debugger gives and the other does not."""
    name = re.sub(r"(?:\b_)?\$(LT|GT|RF|C|u[0-9a-f]{2})\$", _unescaped, name)
    name = re.sub(r"\)(?: const| volatile| &&?)+$", ")", name)
    if name.endswith(")") and not name.endswith("operator()"):
        depth = 0
        for index in range(len(name) - 1, 0, -1):
            depth += (name[index] == ")") - (name[index] == "(")
            if not depth:
                name = name[:index]
                break
    return short_type(name)


def call_expression(function: str, arguments: tuple[int, ...]) -> str:
    """Spells in C the call of a function that has no debug information, and that takes words and returns one."""
    parameters = ", ".join(["unsigned long"] * len(arguments)) or "void"
    return f"((unsigned long (*)({parameters})) {function})({', '.join(map(hex, arguments))})"


def in_rust(name: str) -> str:
    """Gives Rust's number types their own names, where a debugger has used C's."""
    return re.sub(r"\b(unsigned )?(char|short|int|long)\b(?!32)|\b(float|double|char32_t)\b", _rust_number, name)


def _rust_number(found: re.Match[str]) -> str:
    if found[0] == "char":  # Rust's own
        return "char"
    bits = {"char": 8, "short": 16, "int": 32, "long": 64}.get(found[2])
    return (
        f"{'u' if found[1] else 'i'}{bits}" if bits else {"float": "f32", "double": "f64", "char32_t": "char"}[found[3]]
    )


def without_generics(name: str) -> str:
    return _fold(name, 1).replace("<…>", "")


def rust_function_pattern(name: str) -> str:
    """Makes a POSIX regex for the Rust functions whose path ends in `name`, whatever their generic arguments."""
    generics = r"(<.*>|\$LT\$.*\$GT\$)?"
    return "(^|::)" + "::".join(part + generics for part in name.split("::")) + "(::h[0-9a-f]{16})?$"


def is_system(binary: str | None) -> bool:
    """Says whether a library is the system's. Its sources are not here, or match the user's only by chance."""
    return bool(re.match(r"(/usr)?/lib(64|exec)?/|/System/Library/|(?i:[a-z]:[/\\]windows[/\\])", binary or ""))


def is_main(place: PlaceInfo) -> bool:
    """Says whether a place is in `main`. The runtime's start-up lies below that on the stack, and is not shown."""
    return bool(re.fullmatch(r"\w+::main" if (place.file or "").endswith(".rs") else "main", place.function or ""))


def _unescaped(escape: re.Match[str]) -> str:
    """Decodes an escape such as `$LT$`, which LLDB leaves in Rust's names."""
    return {"LT": "<", "GT": ">", "RF": "&", "C": ","}.get(escape[1]) or chr(int(escape[1][1:], 16))


def _closing(name: str, opening: int) -> int:
    """Returns the index after the bracket that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(name)):
        depth += (name[index] == "<") - (name[index] == ">" and name[index - 1] != "-")
        if not depth:
            return index + 1
    return len(name)


def _fold(name: str, depth: int) -> str:
    """Puts `<…>` for the template arguments that are nested this deep."""
    folded, index = "", 0
    while opening := re.compile(r"(?<=\w)(?<!operator)<").search(name, index):
        end = _closing(name, opening.start())
        inner = _fold(name[opening.end() : end - 1], depth - 1) if depth > 1 else "…"
        folded, index = f"{folded}{name[index : opening.start()]}<{inner}>", end
    return folded + name[index:]
