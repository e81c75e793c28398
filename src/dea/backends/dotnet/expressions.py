"""Takes C# expressions apart, as far as is needed to tell and fill in what an adapter cannot evaluate."""

import re

_TEXT = re.compile(r"""@"(?:""|[^"])*"|(["'])(?:\\.|(?!\1).)*\1|/\*.*?\*/""")
_SYNTAX = re.compile(
    r"""=>|\$@?"|\.\.|\[\s*\^|(?<!\?)\?(?![.\[?])|(?<![\w>)\]])\(\s*[^\W\d][\w.<>,\[\] ]*\)\s*[\w("@]"""
    r"|(?<![.@])\b(?:new|typeof|nameof|default|switch|await|checked|unchecked|is(?! (?:not )?null\b(?! or| and)))\b"
    r"|\bwith\s*\{|\bfrom\s.*\sin\s"
)
"""Finds a lambda, an interpolation, a range, `?:`, a cast, a pattern, a query or an operator that is a word."""
_LINQ = re.compile(
    r"\.(?:Any|Append|Average|Cast|Chunk|Concat|Contains|Count|DefaultIfEmpty|Distinct|ElementAt|Except|First|Index"
    r"|Intersect|Last|LongCount|Max|Min|OfType|Order|Prepend|Reverse|SequenceEqual|Single|Skip|Sum|Take|ToDictionary"
    r"|ToHashSet|ToList|Union|Zip)(?:OrDefault|Last|Descending)?\s*[(<]"
)
"""Finds the methods of LINQ that need no lambda. netcoredbg would call the first overload of that name."""
_CALL = re.compile(r"(?<!GetValueOrDefault)(?<!ToArray)(?<=[\w>])\(")
_BINDING = re.compile(r"(?:(\w+)|\(([\w\s,]*)\))\s*=>|\b(?:from|let|join|into)\s+(\w+)")
_INITIALIZER = re.compile(r"(?:[{,]|\blet\b|\bvar\b)\s*\w+\s*=(?![=>])")


def masked(expression: str) -> str:
    """Blanks the insides of strings, characters and comments. Every offset stays as it was."""
    return _TEXT.sub(lambda found: '"' + " " * (len(found[0]) - 2) + '"', expression)


def needs_compiler(expression: str) -> bool:
    """Says whether an expression has syntax that netcoredbg lacks."""
    return bool(_SYNTAX.search(masked(expression)))


def is_simple(expression: str) -> bool:
    """Says whether an adapter may try an expression first: if it fails, it has made no call yet."""
    code = masked(expression).strip()
    calls = [found.start() for found in _CALL.finditer(code)]
    is_last = len(calls) == 1 and _closes_at_end(code[calls[0] :]) and not needs_parentheses(code)
    return not (needs_compiler(expression) or is_query(expression)) and (not calls or is_last)


def is_query(expression: str) -> bool:
    """Says whether an expression has a lambda or uses LINQ."""
    return bool(_BINDING.search(code := masked(expression)) or _LINQ.search(code))


def free_names(expression: str) -> set[str]:
    """Lists the names in an expression, but for those of its own lambdas and queries."""
    code = masked(expression)
    own = re.findall(r"\w+", " ".join(names for found in _BINDING.findall(code) for names in found))
    return set(re.findall(r"\w+", code)).difference(own)


def without_initializers(expression: str) -> str:
    """Takes out each `=` that names a new member or variable, as in `new { Id = 1 }`, and so changes nothing."""
    return _INITIALIZER.sub(",", expression) if re.search(r"\{|\blet\b", masked(expression)) else expression


def operand_start(code: str, end: int) -> int:
    """Finds the start of the operand that ends at an offset of masked code, such as `rows[i + 1].Name()`."""
    start, depth = end, 0
    while start and (depth or re.match(r'[\w$@.)\]"]|\?[.[]', code[start - 1 : start + 1])):
        start -= 1
        depth += (code[start] in ")]") - (code[start] in "([")
        start = code.rindex('"', 0, start) if code[start] == '"' else start
    return start


def needs_parentheses(expression: str) -> bool:
    """Says whether `.name` would apply to only a part of an expression."""
    return operand_start(masked(expression), len(expression)) > 0


def split_logical(expression: str) -> tuple[str, list[str]] | None:
    """Gives the `||` or `&&` that is applied last, with its operands; None if that is some other operator."""
    outer = code = masked(expression)
    while (flatter := re.sub(r"[(\[][^][()]*[)\]]", lambda found: "_" * len(found[0]), outer)) != outer:
        outer = flatter
    if re.search(r"\?(?![._])", outer):
        return None
    for operator in ("||", "&&"):
        if cuts := [found.start() for found in re.finditer(re.escape(operator), outer)]:
            return operator, [expression[a + 2 : b].strip() for a, b in zip([-2, *cuts], [*cuts, None], strict=True)]
    enclosed = re.fullmatch(r"\s*_+\s*", outer) and re.match(r"\s*\(", code) and _closes_at_end(code.strip())
    return split_logical(expression.strip()[1:-1]) if enclosed else None


def _closes_at_end(code: str) -> bool:
    return all(code.count("(", 0, at) > code.count(")", 0, at) for at in range(1, len(code)))
