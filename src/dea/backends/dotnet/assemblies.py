"""Finds in a program's assemblies where a breakpoint belongs, why it cannot bind, and what a type derives from."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path, PureWindowsPath

from dea.api import LINE_END, DeaError, Frame, Function, Line, LineNumbers, Place
from dea.backends.dotnet.declarations import undeclared
from dea.backends.dotnet.expressions import masked
from dea.backends.dotnet.metadata.assembly import Assembly, read_assembly
from dea.backends.dotnet.metadata.symbols import Statement, Symbols
from dea.backends.dotnet.names import MethodPattern, metadata_name, source_name
from dea.dap import Plan, SourceMap

_ROOTS = (None, "System.Object", "System.ValueType")
_HEADER = re.compile(rb"\s*[\w\[][^;}]*")
"""Matches the lines from a method's attributes or name down to its body."""
_LOOP_HEADER = re.compile(r"(?:await\s+)?for(?:each)?\s*\(.*\)\s*\{?")


@dataclass(frozen=True)
class Lambda(Function):
    """Names a lambda as the compiler does, for a breakpoint on its line."""

    column: int
    parameters: tuple[str, ...]
    line: Line


@dataclass(frozen=True)
class CompiledFile:
    """Holds a source file's statements, with their lines as dea counts them."""

    assembly: Assembly
    symbols: Symbols
    statements: list[Statement]
    lines: list[str]
    """Its text, if it is C# and as it was compiled."""

    def statement_at(self, line: int | None, column: int) -> Statement | None:
        return next((it for it in self.statements if (it.first, it.column) == (line, column)), None)


class Assemblies:
    """Searches the assemblies that a program has loaded, and those beside its main one."""

    def __init__(self, main: Path | None, paths: SourceMap, lines: LineNumbers, warn: Callable[[str], None]) -> None:
        self.main = read_assembly(main) if main else None
        self._paths = paths
        self._lines = lines
        self._warn = warn
        self._assemblies: dict[Path, Assembly | None] = {}
        self._candidates = [main, *sorted(main.parent.glob("*.dll"))] if main else []
        self._loaded: list[Path] = []
        self._by_file: dict[tuple[Symbols, str], list[Statement]] = {}
        self._sources: dict[str, list[str]] = {}
        self._lineages: dict[str, list[tuple[str, Assembly, int]]] = {}

    def load(self, path: Path) -> None:
        """Notes a module of the process. It is read only when something is looked for."""
        self._loaded.append(path)
        if path.with_suffix(".pdb").exists():
            self._candidates.append(path)

    def plan_line(self, line: Line) -> Plan:
        name = os.path.basename(line.file)
        for assembly, symbols, file in self._built_from(line.file):
            stale = symbols.is_stale(file, Path(line.file))
            changed = f"{name} has changed since {assembly.path.name} was built"
            if not (found := _landing(self._statements(symbols, file), line.line)):
                cause = f"{changed}, and had" if stale else f"{name} has"
                hint = "Build it again" if stale else "Choose a line with code"
                raise DeaError("not_found", f"{cause} no code at or after line {line.line}", hint)
            if stale:
                self._warn(f"{changed}: its lines may not match")
            elif found.first > line.line and self._begins_method(symbols, found) and not _is_header(line, found.first):
                message = f"Line {line.line} of {name} has no code, and the next is in another method"
                raise DeaError("not_found", message, f"That method's first line is {found.first}")
            return Plan([Line(line.file, found.first)], why=f"{assembly.path.name} has not been loaded")
        return Plan([line], why=self._why_unknown(name))

    def sites_on(self, line: Line) -> list[Line | Lambda]:
        """Lists a line, unless only lambdas have code there, and then each lambda that it holds."""
        for assembly, symbols, file in self._built_from(line.file):
            statements = self._statements(symbols, file)
            here = {it.method: it for it in reversed(statements) if it.first == line.line}
            lambdas = {
                method: Lambda(f"{owner}.{name}", here[method].column, tuple(assembly.parameter_names(method)), line)
                for method, owner, name in assembly.methods()
                if method in here and ">b__" in name and self._begins_method(symbols, here[method])
            }
            if here.keys() <= lambdas.keys():
                return list(lambdas.values()) or [line]
            longer = {it.method for it in statements if it.last > line.line}
            return [line, *(site for method, site in lambdas.items() if method not in longer)]
        return [line]

    def compiled(self, local: str | None) -> CompiledFile | None:
        for assembly, symbols, file in self._built_from(local or ""):
            return CompiledFile(assembly, symbols, self._statements(symbols, file), self._source(symbols, file))
        return None

    def entry_columns(self, place: Place) -> list[int]:
        """Lists where on a line methods begin. A state machine comes back to its start, and so does a top level."""
        return [
            it.column
            for assembly, symbols, file in self._built_from(place.file or "")
            for it in self._statements(symbols, file)
            if it.first == place.line and self._begins_method(symbols, it)
            if it.method not in symbols.kickoffs and it.method != assembly.entry_point
        ]

    def statements_at(self, place: Place, column: int) -> Iterator[tuple[Assembly, Statement]]:
        for assembly, symbols, file in self._built_from(place.file or ""):
            here = (it for it in self._statements(symbols, file) if (it.first, it.column) == (place.line, column))
            yield from ((assembly, it) for it in here)

    def keeps_parameter(self, name: str) -> bool:
        return any(name in assembly.captured_names for assembly, _ in self._with_symbols())

    def computes(self, name: str) -> bool:
        return any(name in assembly.computed_names for assembly, _ in self._with_symbols())

    def plan_function(self, function: Function) -> Plan:
        """Plans it as lines, since the adapters miss async methods and local functions, and netcoredbg overloads."""
        pattern = MethodPattern.parse(function.name)
        found: dict[Line, tuple[str, Assembly]] = {}
        others = []
        for assembly, symbols in self._with_symbols():
            for method, owner, name in assembly.methods():
                if pattern.names(owner, name) and (start := symbols.start_of(method)):
                    arity, parameters = assembly.signature(method, owner)
                    label = source_name(f"{owner}.{name}")
                    others.append(f"{label}({', '.join(parameters)})")
                    if pattern.takes(arity, parameters):
                        found[self._line_of(start)] = label, assembly
        for label, assembly in found.values():
            return Plan(list(found), function=label, why=f"{assembly.path.name} has not been loaded")
        if others:
            raise DeaError("not_found", f"No overload is {function.name}", f"There is {'; '.join(others[:4])}")
        # It may be in an assembly that is loaded from elsewhere, which only the adapter will see in time.
        known = {name for assembly, _ in self._with_symbols() for _, _, name in assembly.methods()}
        guess = "".join(f"; did you mean {it}?" for it in get_close_matches(pattern.name, known, n=1))
        why = self._why_no_symbols() or f"no method {function.name} has been loaded{guess}"
        return Plan([Function("".join(function.name.split()))], why=why)

    def entry(self) -> Line | None:
        if not (self.main and self.main.symbols):
            return None
        # An async Main is called by an entry point that has no lines.
        mains = [method for method, _, name in self.main.methods() if name in ("Main", "<Main>$")]
        starts = (self.main.symbols.start_of(method) for method in (self.main.entry_point, *mains))
        return next((self._line_of(start) for start in starts if start), None)

    def parameters_at(self, place: Place) -> list[str] | None:
        for assembly, symbols, file in self._built_from(place.file or ""):
            if found := _landing(self._statements(symbols, file), place.line or 0):
                return ["this", *assembly.parameter_names(symbols.kickoffs.get(found.method, found.method))]
        return None

    def undeclared_at(self, frame: Frame, column: int) -> set[str]:
        """Lists the locals whose declaration has not run, in a frame whose statement starts at that column."""
        place = frame.place
        for _, symbols, file in self._built_from(place.file or ""):
            statements = self._statements(symbols, file)
            if found := next((it for it in statements if (it.first, it.column) == (place.line, column)), None):
                own = [it for it in statements if it.method == found.method]
                first, last = min(it.first for it in own), max(it.last for it in own)
                lines = self._source(symbols, file)[first - 1 : last]
                names = undeclared(lines, found.first - first, column, begun=frame.index > 0)
                return names.difference(self.parameters_at(place) or ())
        return set()

    def is_loop_header(self, place: Place) -> bool:
        """Says whether a line holds the head of a `for` or a `foreach`, and none of its body."""
        sources = (self._source(symbols, file) for _, symbols, file in self._built_from(place.file or ""))
        texts = next(sources, [])[(place.line or 0) - 1 : place.line]
        return any(_LOOP_HEADER.fullmatch(masked(text).partition("//")[0].strip()) for text in texts)

    def lines_around(self, place: Place) -> list[Line]:
        """Lists every line with code in the method at a place."""
        for _, symbols, file in self._built_from(place.file or ""):
            statements = self._statements(symbols, file)
            if found := _landing(statements, place.line or 0):
                lines = {it.first for it in statements if it.method == found.method}
                return [Line(place.file or "", line) for line in sorted(lines)]
        return []

    def builds(self) -> dict[str, list[str]]:
        return {str(it.path): list(map(self._paths.ours, symbols.files)) for it, symbols in self._with_symbols()}

    def lineage(self, type: str) -> list[tuple[str, Assembly, int]]:
        """Lists a type and then its bases, each by name, assembly and row. It is empty for an unknown type."""
        if not self._lineages.get(type):
            name: str | None = metadata_name(type)
            found: list[tuple[str, Assembly, int]] = []
            while name and name not in _ROOTS and (home := self._home(name)) and len(found) < 64:
                found.append((name, home, home.types[name]))
                name = home.base_of(home.types[name])
            self._lineages[type] = found
        return self._lineages[type]

    def _source(self, symbols: Symbols, file: str) -> list[str]:
        """Reads the lines of a C# file, if it is as it was compiled."""
        if file not in self._sources:
            path = Path(self._paths.ours(file))
            usable = path.suffix == ".cs" and path.is_file() and not symbols.is_stale(file, path)
            self._sources[file] = re.split(LINE_END, path.read_bytes().decode("utf-8-sig", "replace")) if usable else []
        return self._sources[file]

    def _line_of(self, statement: Statement) -> Line:
        file = self._paths.ours(statement.file)
        return Line(file, self._lines.ours(file, statement.first))

    def _begins_method(self, symbols: Symbols, statement: Statement) -> bool:
        start = symbols.start_of(statement.method)
        return bool(start and (self._line_of(start).line, start.column) == (statement.first, statement.column))

    def _statements(self, symbols: Symbols, file: str) -> list[Statement]:
        """Lists a file's statements, with their lines as dea counts them."""
        if (key := (symbols, file)) not in self._by_file:
            ours = partial(self._lines.ours, self._paths.ours(file))
            self._by_file[key] = [
                it._replace(first=ours(it.first), last=ours(it.last)) for it in symbols.statements_in(file)
            ]
        return self._by_file[key]

    def _home(self, name: str) -> Assembly | None:
        return next((assembly for assembly in self._read(self._loaded) if name in assembly.types), None)

    def _read(self, paths: Iterable[Path]) -> Iterator[Assembly]:
        for path in paths:
            if path not in self._assemblies:
                self._assemblies[path] = read_assembly(path)
            if assembly := self._assemblies[path]:
                yield assembly

    def _with_symbols(self) -> Iterator[tuple[Assembly, Symbols]]:
        return (
            (assembly, assembly.symbols) for assembly in self._read(dict.fromkeys(self._candidates)) if assembly.symbols
        )

    def _built_from(self, local: str) -> Iterator[tuple[Assembly, Symbols, str]]:
        name, real = os.path.basename(local), os.path.normcase(os.path.realpath(local))
        for assembly, symbols in self._with_symbols():
            for file in symbols.files:
                if file.endswith(name) and os.path.normcase(os.path.realpath(self._paths.ours(file))) == real:
                    yield assembly, symbols, file

    def _why_unknown(self, name: str) -> str:
        for assembly, symbols in self._with_symbols():
            for file in symbols.files:
                if PureWindowsPath(file).name == name:
                    return f"{assembly.path.name} was built from {file}: pass options source_map=THEIRS=OURS"
        return self._why_no_symbols() or f"no assembly with symbols was built from {name}: is the build stale?"

    def _why_no_symbols(self) -> str | None:
        if self.main and not self.main.symbols:
            return f"{self.main.path.name} has no symbols: {self.main.symbols_status}"
        return None


def _is_header(line: Line, body: int) -> bool:
    lines = Path(line.file).read_bytes().splitlines()[line.line - 1 : body - 1] if Path(line.file).is_file() else [b"_"]
    return bool(lines and lines[0].strip() and _HEADER.fullmatch(b" ".join(lines)))


def _landing(statements: list[Statement], line: int) -> Statement | None:
    """Finds the statement that begins on the line; else the innermost that spans it; else the next."""
    spanning = [it for it in statements if it.first <= line <= it.last]
    following = [it for it in statements if it.first > line]
    inner = max(spanning, key=lambda it: it.first, default=None)
    after = min(following, key=lambda it: it.first, default=None)
    in_lambda = inner and after and inner.first < line and after.first <= inner.last
    return after if in_lambda or not inner else inner
