"""Evaluates the C# that an adapter cannot, by compiling it and having the program load and run it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from dea.api import DeaError
from dea.backends.dotnet.compiler import Compiler
from dea.backends.dotnet.csharp import SOURCES
from dea.backends.dotnet.expressions import is_query, is_simple, needs_compiler, needs_parentheses
from dea.backends.dotnet.members import Item
from dea.backends.dotnet.metadata.assembly import PRIMITIVES
from dea.backends.dotnet.values import DotnetValues, item_of
from dea.dap import Body

_LACKING = re.compile(r"^error|not implemented|not supported|0x8", re.IGNORECASE)
"""Matches an adapter's own complaint, as against an exception of the program's."""
_CANNOT_RUN = re.compile(r"side effects|0x801313(1a|23|24|25|26)|0x80131c2[3-6]|invalid state", re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    """Says where a frame is, in the terms of the assembly whose code it runs."""

    file: str
    line: int
    column: int
    own: tuple[str, ...]
    """The user's assemblies."""
    folders: tuple[str, ...]
    """Where the program finds all others."""
    replaced: str | None = None
    """The earlier version of an assembly, if the frame runs code that a reload has replaced."""


@dataclass
class Compiled:
    """Describes the assembly for one expression. Its name is also the namespace of its `Evaluation`."""

    path: Path
    inputs: Sequence[Body]
    only_reads: bool
    loaded: bool = False


class Evaluator:
    """Chooses between the adapter and the compiler, so that no call in an expression is made twice."""

    def __init__(self, compiler: Compiler, site_of: Callable[[int], Site], *, by_roslyn: bool) -> None:
        """An adapter that evaluates `by_roslyn` itself needs help only with queries, whose results it leaves lazy."""
        self._by_roslyn = by_roslyn
        self._compiler = compiler
        self._site_of = site_of
        self._numbers = count(1)
        self._known: dict[object, Compiled | DeaError] = {}
        """By expression, site and the types of its variables, so that a condition is compiled once."""

    async def evaluate(self, values: DotnetValues, frame: int, expression: str, timeout: float) -> Item:
        async def by_adapter() -> Item:
            found = await values.compute("evaluate", timeout, expression=expression, frameId=frame, context="watch")
            return item_of(expression, found, frame)

        complaint = None
        if self._suits_adapter(expression):
            try:
                return await by_adapter()
            except DeaError as error:
                if self._by_roslyn or not _may_compile(error):
                    raise
                complaint = error
        variables = _named(expression, await values.listed(frame, "locals"))
        compiled = await self._compile(expression, self._site_of(frame), variables)
        if isinstance(compiled, Compiled):
            return await self._run(values, frame, expression, compiled, variables, timeout)
        if complaint and compiled.code != "eval_failed":
            raise complaint
        if not complaint and (self._by_roslyn or not needs_compiler(expression)):
            try:
                return await by_adapter()  # which goes by the types at run time, and sees the framework's fields
            except DeaError as error:
                if compiled.code != "eval_failed" or not _may_compile(error):
                    raise
        raise compiled

    async def only_reads(self, values: DotnetValues, frame: int, expression: str) -> bool:
        """Says whether an expression is one for the compiler, and that has found that it changes nothing."""
        if self._suits_adapter(expression):
            return False
        variables = _named(expression, await values.listed(frame, "locals"))
        compiled = await self._compile(expression, self._site_of(frame), variables)
        return isinstance(compiled, Compiled) and compiled.only_reads

    def _suits_adapter(self, expression: str) -> bool:
        return not is_query(expression) if self._by_roslyn else is_simple(expression)

    async def _compile(self, expression: str, site: Site, variables: Mapping[str, Body]) -> Compiled | DeaError:
        types = {name: it.get("type") or "object" for name, it in variables.items()}
        if (key := (expression, site, *types.items())) not in self._known:
            output = self._compiler.folder / f"DeaExpression{next(self._numbers)}.dll"
            files = {"support": str(SOURCES / "Evaluation.cs"), "output": str(output)}
            try:
                found = await self._compiler.ask(
                    "expression", expression=expression, variables=types, **vars(site), **files
                )
                self._known[key] = Compiled(output, found["inputs"], found["onlyReads"])
            except DeaError as error:
                if error.code != "eval_failed":
                    return error
                self._known[key] = error
        return self._known[key]

    async def _run(
        self,
        values: DotnetValues,
        frame: int,
        expression: str,
        it: Compiled,
        variables: Mapping[str, Body],
        timeout: float,
    ) -> Item:
        evaluation = f"{it.path.stem}.Evaluation"
        passed = "".join(self._passing(values, input, variables[input["name"]]) for input in it.inputs)
        try:
            if not it.loaded:
                load = f"System.Reflection.Assembly.LoadFile({json.dumps(str(it.path))})"
                await values.compute("evaluate", timeout, expression=load, frameId=frame, context="watch")
                it.loaded = True
            run = f"{evaluation}.Begin(){passed}.Run()"
            said = (await values.compute("evaluate", timeout, expression=run, frameId=frame, context="watch"))["value"]
        except DeaError as error:
            if error.code != "eval_failed":
                raise
            if _CANNOT_RUN.search(error.message):
                message = "This expression has to run in the program, and the thread is waiting or in optimized code"
                raise DeaError(error.code, message, "run_step first, or evaluate plain paths such as a.b[0]") from None
            hint = "Evaluate its parts one at a time, as plain paths such as a.b[0]"
            raise DeaError(error.code, f"The program could not run it: {error.message}", hint) from None
        match said[1:-1]:
            case "true" | "false" as truth:
                return item_of(expression, {"value": truth, "type": "bool"}, frame)
            case "void":
                return item_of(expression, {"value": "void", "type": "void"}, frame)
            case "value" | "items" as kind:
                code = f"{evaluation}.{'Boxed' if self._by_roslyn else 'Result.Value'}"
                found = await values.read(frame, code)
                path = f"({expression})" if needs_parentheses(expression) else expression
                return Item(path + ".ToArray()" * (kind == "items"), found | {"evaluateName": code}, frame)
            case thrown:
                message = re.sub(r"\\([\"'\\])", r"\1", thrown[1:]).replace("\\n", " ")
                raise DeaError("eval_failed", message, "The expression threw this")

    def _passing(self, values: DotnetValues, input: Body, variable: Body) -> str:
        """Gives the calls that pass one variable. To netcoredbg, a value in the place of a type means its type."""
        name, type = input["name"], variable.get("type") or "object"
        code = name if name in ("this", "$exception") else f"@{name}"
        if variable["value"] == "null":
            return ".Null()"
        if input["byRef"] and re.fullmatch(r"-?\d+|true|false", variable["value"]) and self._by_roslyn:
            return f".Put(({type})({variable['value']}))"  # SharpDbg reads no `ref` parameter in an expression
        if input["span"] or type == "object" or self._by_roslyn:
            return f".Put({code}{'.ToArray()' * input['span']})"
        if input["byRef"]:
            return f".Of<{type}>()[{code}]"
        if any(base == "System.Enum" for base, _, _ in values.members.assemblies.lineage(type)):
            return f".Of<{code}.value__>()[{code}.value__].As<{code}>()"  # it would pass the address of a boxed one
        if type in PRIMITIVES.values() and variable["value"] == f"{{{type}}}":
            code += ".m_value"
        return f".Of<{'@this' if name == 'this' else code}>()[{code}]"


def _may_compile(error: DeaError) -> bool:
    """Says whether the compiler may do better. It is not started for what can only be a misspelt variable."""
    lacking = error.code == "eval_failed" and _LACKING.search(error.message)
    return bool(lacking and not re.search(r"The name '[a-z_$]\w*' does not", error.message))


def _named(expression: str, variables: Sequence[Body]) -> dict[str, Body]:
    words = {"this", *re.findall(r"\$exception|\w+", expression)}
    return {it["name"]: it for it in reversed(variables) if it["name"] in words}
