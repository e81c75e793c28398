"""Converts between the names that C# programmers write and those that compilers and adapters use."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from dea.api import DeaError

_ALIASES = {
    "Boolean": "bool", "Char": "char", "SByte": "sbyte", "Byte": "byte", "Int16": "short", "UInt16": "ushort",
    "Int32": "int", "UInt32": "uint", "Int64": "long", "UInt64": "ulong", "Single": "float", "Double": "double",
    "String": "string", "Object": "object", "IntPtr": "nint", "UIntPtr": "nuint", "decimal": "Decimal",
    "dynamic": "object",
}  # fmt: skip
_ARGUMENTS = re.compile(r"(?<=\w)<([^<>]*)>")
_GENERATED = re.compile(r"(?<!\w)<([^<>]*)>")
"""Matches the brackets in a name that the compiler made, such as `<Total>d__3`, which enclose no arguments."""
_METHOD = re.compile(r"(?P<name>[\w`]+(?:\.+[\w`]+)*)\s*(?:\((?P<parameters>.*)\))?")


def metadata_name(name: str) -> str:
    """Gives ``Cart`1.Line`` for `Cart<int>.Line`."""
    while (plainer := _ARGUMENTS.sub(_count, _GENERATED.sub("\x01\\1\x02", name))) != name:
        name = plainer
    return name.translate({1: "<", 2: ">", ord("+"): "."})


def _count(arguments: re.Match[str]) -> str:
    return f"`{len(_split(arguments[1]))}"


@lru_cache(maxsize=4096)
def short_type(name: str) -> str:
    """Takes the namespaces out of a type's name."""
    return "" if "AnonymousType" in name[:20] else re.sub(r"(?:\w+\.)+(?=\w)", "", name)


def source_name(method: str) -> str:
    """Gives `Cart.Total` for `Shop.Cart.<Total>d__3.MoveNext()`, and likewise for lambdas and local functions."""
    bare = re.sub(r"(?<=\w)<[\w.+]+[.+]<.*>$", "", re.sub(r"^.*?!|\(.*", "", method))  # `Start<Cart.<Total>d__3>`
    plain = re.sub(r"`\d+", "", metadata_name(bare))
    owner, _, made = f".{plain}".partition(".<")  # SharpDbg may give a nested type without its outer one
    if not made:
        return ".".join(re.split(r"(?<!\.)\.", plain)[-2:]).replace("..", ".")
    local, outer = re.search(r">g__(\w+)\|", made), re.search(r"(\w+)>", made)
    name = local[1] if local else f"{outer[1] if outer else made}{'.lambda' if '>b__' in made else ''}"
    return f"{owner.rpartition('.')[2]}.{name}".lstrip(".")


def source_field(field: str) -> str:
    """Gives `Name` for `<Name>k__BackingField`, and `rate` for a primary constructor's `<rate>P`."""
    return re.sub(r"^<(.+)>\w+$", r"\1", field)


@dataclass(frozen=True)
class MethodPattern:
    """Matches the methods that a function breakpoint names: `Add`, `Cart.Add`, `Cart<T>.Add<U>(int, List<string>)`."""

    owner: list[str]
    name: str
    parameters: list[str] | None

    @classmethod
    def parse(cls, text: str) -> Self:
        head, opening, rest = text.strip().partition("(")
        if not (found := _METHOD.fullmatch(metadata_name("".join(head.split())) + opening + rest)):
            hint = "Use Add, Cart.Add, Cart.Add(int, string) or Cart.Map<T>"
            raise DeaError("bad_argument", f"{text} is not a method's name", hint)
        *owner, name = filter(None, found["name"].split("."))
        listed = found["parameters"]
        return cls(owner, name, None if listed is None else [_parameter(it) for it in _split(listed) if it.strip()])

    def names(self, owner: str, method: str) -> bool:
        types = [part for part in owner.split(".") if not part.startswith("<")]  # closures are the compiler's
        local = re.fullmatch(r"<(.*)>g__(\w+)\|.*", method)
        spellings = {local[2] if local else "Main" if method == "<Main>$" else method}
        if method == ".ctor" and types:
            spellings = {"ctor", types[-1].partition("`")[0]}
        spellings |= {method.rpartition(".")[2], re.sub("^[gs]et_", "", method)}
        homes = [types, [*types, local[1]]] if local else [types]
        return self.name.partition("`")[0] in spellings and any(map(self._lives_in, homes))

    def takes(self, arity: int, parameters: list[str]) -> bool:
        if self.name.partition("`")[2] not in ("", str(arity)):
            return False
        if self.parameters is None:
            return True
        # `string?` is only a note for the compiler, but `int?` is a type of its own.
        pairs = zip(self.parameters, parameters, strict=False)
        return len(parameters) == len(self.parameters) and all(
            re.fullmatch(re.escape(wanted).replace(r"\?", r"\??"), actual) for wanted, actual in pairs
        )

    def _lives_in(self, home: list[str]) -> bool:
        pairs = zip(reversed(self.owner), reversed(home), strict=False)
        return len(self.owner) <= len(home) and all(it in (part, part.partition("`")[0]) for it, part in pairs)


def _parameter(text: str) -> str:
    text = re.sub(r"^(?:(?:ref|out|in|params|this|readonly|scoped)\s+)+", "", text.strip())
    text = "".join(re.sub(r"(?<=[\w>\]?*])\s+\w+$", "", text).split())
    text = re.sub(r"\w+", lambda word: _ALIASES.get(word[0], word[0]), short_type(text))
    return re.sub(r"\bNullable<([^<>]*)>", r"\1?", text)


def _split(text: str) -> list[str]:
    """Splits at the commas that no bracket encloses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "<[(") - (character in ">])")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts
