"""Parses and resolves locations: `WHERE[ hits N][ capture EXPR, EXPR][ if CONDITION]`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from dea.api import Address, DeaError, Escape, Function, HitRule, Line, Location, Output, Throw, Watch
from dea.portable.sources import cell_number, file_on_disk
from dea.source.expressions import at_top_level
from dea.source.files import Sources
from dea.source.limits import check_length
from dea.source.patterns import Pattern
from dea.source.texts import read_cells

FORMS = (
    "Use FILE:LINE, FILE:/text/, FUNCTION, throw[:TYPE], output:/regex/, watch:EXPR or *ADDRESS, "
    "then: hits N capture A, B if COND"
)
MAX_CAPTURED = 64

_GAP = r"(?<!\s)\s+"
"""Matches only from the start of white space, or a search would try a long run of it again from each character."""
_CLAUSE = rf"{_GAP}(?:hits|capture|if)(?=\s|$)"
_PATH_END = re.compile(r"(?<=..):(?:/|[0-9]+(?=[\s:]|$))", re.DOTALL)
_NOT_IN_PATH = re.compile(r"""[?"`=<>|*{]|(?<!\w)'|\blambda\b|\[[^\]]*$|\A(?:watch|throw):""")
"""An expression needs one of these before a colon, and a path has none."""
_BY_TEXT = re.compile(r"(?!watch:|throw:|output:/)(?P<file>.{2,}?):/(?P<text>.+)/", re.DOTALL)
_BY_LINE = re.compile(
    r"(?!output:/)(?P<file>(?:(?!:[0-9]).)+?\.ipynb:[0-9]+|.+?):(?P<line>-?[0-9]+)(?::[0-9]+)?(?:\s.*)?", re.DOTALL
)
_BY_ADDRESS = re.compile(r"\*\s*(0x[0-9a-fA-F]{1,16}|[0-9]{1,19})(?:\s.*)?", re.DOTALL)
_CLAUSES = re.compile(r"(?:\s+hits\s+(?P<hits>\S+(?:\s+[0-9]+)?))?(?:\s+capture\s+(?P<capture>\S.*))?", re.DOTALL)
_HITS = re.compile(r"(==?|>=|>|%)?\s*([0-9]{1,9})")
_SOURCE_FILE = re.compile(r"(?:[^/\\]*[/\\].*\.\w+|.*\.(?:py|cc|cpp|hpp|rs|cs|js|ts))(?::.*)?|.*:", re.DOTALL)


@dataclass(frozen=True)
class Request:
    """A breakpoint as it was asked for. `where` is resolved anew at a restart, since files change."""

    where: str
    """If it is empty, the breakpoint is on each line of the current call."""
    condition: str | None = None
    hits: HitRule | None = None
    once: bool = False
    group: str | None = None
    capture: tuple[str, ...] = ()
    depth: int = 1
    """How many levels of each captured value become columns."""
    until: bool = False
    """Whether a name in the condition that is not bound makes it false, and not fail."""


def parse(text: str) -> Request:
    check_length(text, "A location")
    text = text.strip()
    end = _end_of_where(text)
    keyword = next(_conditions(text, end), None)
    clauses = _CLAUSES.fullmatch(text, end, keyword.start() if keyword else len(text))
    condition = text[keyword.end() :].strip() if keyword else None
    if not text or not clauses or condition == "" or "\0" in text:
        raise DeaError("bad_argument", f"Not a location: {text!r}", FORMS)
    hits = parse_hits(clauses["hits"]) if clauses["hits"] else None
    capture = parse_capture([clauses["capture"]] if clauses["capture"] else [])
    if capture and condition and (comma := next(at_top_level(",", condition), None)):
        message = f"The condition may be {condition!r}, or {condition[: comma.start()]!r} with more to capture after it"
        raise DeaError("ambiguous", message, "List every capture before if, or put the condition in brackets")
    return Request(text[:end], condition, hits, capture=capture)


def file_of(where: str) -> str | None:
    """Returns the file that a location names, as it was spelled."""
    match = _BY_TEXT.fullmatch(where) or _BY_LINE.fullmatch(where)
    return match and match["file"]


def with_line(where: str, line: int) -> str | None:
    """Puts another line into a `FILE:LINE`. Returns None for any other kind of location."""
    match = None if _BY_TEXT.fullmatch(where) else _BY_LINE.fullmatch(where)
    return match and f"{match['file']}:{line}"


def _end_of_where(text: str) -> int:
    """Finds where the clauses start. A path, a line's text or a watched expression may hold their words too."""
    if text.startswith("watch:"):
        others = at_top_level(r"(?<=[\w)\]}'\"])\s+(?:hits|capture)(?=\s|$)", text)
        return min((it.start() for it in (*others, *_conditions(text, 0))), default=len(text))
    first, colon = re.search(_CLAUSE, text), _PATH_END.search(text)
    if colon and text.endswith(".ipynb", 0, colon.start()):  # that was the cell
        colon = _PATH_END.match(text, colon.end()) or colon
    if colon and not (first and first.start() < colon.start() and _NOT_IN_PATH.search(text, 0, colon.start())):
        if colon[0] == ":/":
            return _end_of_text(text, colon.end())
        first = re.compile(_CLAUSE).search(text, colon.end())
    return first.start() if first else len(text)


def _end_of_text(text: str, start: int) -> int:
    """Finds the end of `FILE:/text/`: a slash that a clause follows, or the last."""
    closing = rf"/(?={_CLAUSE}|$)"
    if not (first := re.compile(closing).search(text, start + 1)):
        return len(text)
    if other := next(at_top_level(closing, text, first.end()), None):
        message = f"The text may be {text[start : first.start()]!r} or {text[start : other.start()]!r}"
        raise DeaError("ambiguous", message, "Use less of the text, or FILE:LINE")
    return first.end()


def _conditions(text: str, start: int) -> Iterator[re.Match[str]]:
    """Yields each `if` that can start a condition. One in `a if b else c` cannot, nor one in brackets or quotes."""
    words = list(at_top_level(rf"{_GAP}if(?=\s|$)|\belse\b", text, start))
    for word, following in zip_longest(words, words[1:]):
        if word[0] != "else" and not (following and following[0] == "else"):
            yield word


def parse_capture(lists: Iterable[str]) -> tuple[str, ...]:
    expressions = tuple(dict.fromkeys(expression.strip() for text in lists for expression in _split(text)))
    if not all(expressions):
        raise DeaError("bad_argument", "capture has an empty expression", "For example: capture index, row.total")
    if len(expressions) > MAX_CAPTURED:
        raise DeaError("limit", f"A capture has at most {MAX_CAPTURED} expressions", "Use * for all the locals")
    return expressions


def _split(text: str) -> Iterator[str]:
    """Splits a list of expressions at each comma outside brackets and quotes."""
    check_length(text, "A capture")
    start = 0
    for comma in at_top_level(",", text):
        yield text[start : comma.start()]
        start = comma.end()
    yield text[start:]


def parse_hits(text: str) -> HitRule:
    match = _HITS.fullmatch(text.strip())
    count = int(match[2]) + (match[1] == ">") if match else 0
    if not match or count < 1:
        hint = "Use 5 (the fifth hit), >=5 (from the fifth on) or %5 (every fifth)"
        raise DeaError("bad_argument", f"Not a hit count: {text!r}", hint)
    return HitRule("%" if match[1] == "%" else ">=" if match[1] in (">=", ">") else "==", count)


def resolve(where: str, sources: Sources) -> Location:
    if match := _BY_TEXT.fullmatch(where):
        return _line_holding(match["text"], match["file"], sources)
    kind, _, detail = where.partition(":")
    if kind == "throw":
        return Escape() if detail == "escaping" else Throw(detail.strip() or None)
    if kind == "output" and not _BY_LINE.fullmatch(where):
        if not (len(detail) > len("//") and detail[0] == detail[-1] == "/"):
            raise DeaError("bad_argument", "output needs a regex between slashes", "For example, output:/timed out/")
        Pattern(detail[1:-1], "output")
        return Output(detail[1:-1])
    if kind == "watch":
        if not detail.strip():
            raise DeaError("bad_argument", "watch needs an expression", "For example, watch:total")
        return Watch(detail.strip())
    if match := _BY_ADDRESS.fullmatch(where):
        return Address(int(match[1], 16 if "x" in match[1] else 10))
    if match := _BY_LINE.fullmatch(where):
        return _numbered_line(match["line"], match["file"], sources)
    if where.startswith(("*", ":")) or where.isdigit() or _SOURCE_FILE.fullmatch(where):
        raise DeaError("bad_argument", f"Not a location: {where!r}", FORMS)
    return Function(where)


def no_such_file(name: str) -> DeaError:
    return DeaError("not_found", f"No source file {name}", "Give its path from the project root")


def unreadable(name: str) -> DeaError:
    hint = "Give a source file that you may read. Save it as UTF-8, or declare its encoding"
    return DeaError("bad_argument", f"{name} is binary, or cannot be read", hint)


def _numbered_line(digits: str, name: str, sources: Sources) -> Line:
    if len(digits) > 9 or (line := int(digits)) < 1:
        raise DeaError("bad_argument", f"There is no line {digits}", "Lines count from 1")
    if name.endswith(".ipynb"):  # a cell, from its start
        name, line = f"{name}:{line}", 1
    file = sources.find(name)
    if file and (number := cell_number(file)) is not None:
        _require_cell(name, number, len(read_cells(file_on_disk(file))))
    if file and 0 < (last := len(sources.lines(file))) < line:
        raise DeaError("not_found", f"{name} has no line {line}: it ends at line {last}", "Choose a line with code")
    return Line(file or name, line)


def _require_cell(name: str, number: int, count: int) -> None:
    if not 0 < number <= count:
        raise DeaError("not_found", f"{file_on_disk(name)} has {count} code cells", "Count only those, from 1")


def _line_holding(text: str, name: str, sources: Sources) -> Line:
    file = sources.find(name)
    if not file:
        raise no_such_file(name)
    if not sources.lines(file):
        raise unreadable(name)
    files = [f"{file}:{it + 1}" for it in range(len(read_cells(file)))] if file.endswith(".ipynb") else [file]
    found = [Line(it, number) for it in files for number, line in enumerate(sources.lines(it), 1) if text in line]
    if not found:
        hint = "The text between the slashes is literal, and must be on one line"
        raise DeaError("not_found", f"No line of {name} holds {text!r}", hint)
    if len(found) > 1:
        lines = ", ".join(f"{it.file}:{it.line}".removeprefix(f"{file}:") for it in found[:8]) + (
            " and more" if len(found) > 8 else ""
        )
        raise DeaError("ambiguous", f"Lines {lines} of {name} hold {text!r}", f"Use {name}:LINE, or more text")
    return found[0]
