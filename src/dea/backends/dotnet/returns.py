"""Finds what a method returns when a step leaves it, which neither adapter reports.

The step is made to stop at the `return` that it comes to. The expression there is evaluated just before the program
evaluates it, if its compiled code shows that to be harmless.
"""

import contextlib
import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

from dea.api import DEADLINE, Breakpoint, DeaError, Frame, Line, Move, Stopped, Value
from dea.backends.dotnet.assemblies import Assemblies, CompiledFile
from dea.backends.dotnet.effects import Effects
from dea.backends.dotnet.expressions import free_names, masked, without_initializers
from dea.backends.dotnet.metadata.symbols import Statement
from dea.backends.dotnet.values import GLANCE, DotnetValues
from dea.dap import Body, DapDebuggee, Plan, Point
from dea.portable.effects import assigns

RETURNS = -3
"""The id of the breakpoint on a method's `return` statements."""
MAX_STOPS = 30
"""Stops that one step may spend on them: a loop or a recursion can pass one any number of times."""
_RETURN = re.compile(r"return\b\s*(?!ref\b)(\S.*);", re.DOTALL)
_EFFECT = re.compile(r"\b(?:out|ref|await|throw)\b")
_LOOP = re.compile(r"\b(?:for|foreach|while|goto)\b")
_WHOLE_NUMBERS = ("sbyte", "byte", "short", "ushort", "int", "uint", "long", "ulong")
_SUFFIXES = {"bool": "", "int": "", "long": "L", "double": "d", "decimal": "m"}
"""For literals of these types."""
_EXACT_UP_TO = 2**24
"""The largest whole number that every numeric type holds, and spells, as it is."""


@dataclass(frozen=True)
class Method:
    """Holds the statements of the method that a frame runs, in the order of their code."""

    file: CompiledFile
    statements: list[Statement]
    here: Statement

    def text(self, first: Statement, last: Statement | None = None) -> str:
        last = last or first
        lines = self.file.lines[first.first - 1 : last.last]
        lines[-1] = lines[-1][: last.end_column - 1]
        return "\n".join(lines)[first.column - 1 :]

    def code_from(self, first: Statement) -> str:
        return masked(self.text(first, max(self.statements, key=lambda it: (it.last, it.end_column))))

    def results(self) -> dict[Statement, str]:
        """Gives each statement that returns a value, with the expression for that."""
        found = {it: returned[1] for it in self.statements if (returned := _RETURN.fullmatch(self.text(it)))}
        first = self.statements[0]
        before = "\n".join(
            [*self.file.lines[: first.first - 1][-3:], self.file.lines[first.first - 1][: first.column - 1]]
        )
        is_expression = before.rstrip().endswith("=>") and self.text(first) != "{"
        return {first: self.text(first)} if is_expression else found

    def result_type(self) -> str | None:
        assembly, kickoff = self.file.assembly, self.file.symbols.kickoffs.get(self.here.method)
        type = assembly.result_type(kickoff or self.here.method)
        if kickoff:
            return found[1] if (found := re.fullmatch(r"(?:Value)?Task<(.*)>", type)) else None
        return None if type == "void" else type

    def offsets_of(self, statement: Statement) -> range:
        """Includes the statements inside it, such as the arms of a `switch` expression."""
        start, end = (statement.first, statement.column), (statement.last, statement.end_column)
        later = (it for it in self.statements if it.offset > statement.offset)
        outside = (it.offset for it in later if not start <= (it.first, it.column) < end)
        return range(statement.offset, next(outside, 1 << 31))


class Returns:
    """Steers each step out of a method, and gives the stop at its end the value."""

    def __init__(self, debuggee: DapDebuggee, assemblies: Assemblies) -> None:
        self._debuggee = debuggee
        self._assemblies = assemblies
        self._leaving: Hashable = None
        """The activation that the step is to leave."""
        self._stops = 0
        self._nearing = False
        """Whether the last move only went along a line, towards its `return`."""
        self._value: Value | None = None
        self._callee = ""
        """The name of the method that the step is to leave."""
        self._known: tuple[str, Value] | None = None
        """The method that has just returned, with its value, until the next move."""
        self._caller: Frame | None = None
        """Where the step has to end for that value to count, if that is known."""

    async def steer(self, move: Move, values: DotnetValues) -> Move:
        """Prepares a move, and returns the one to make in its place."""
        frame, self._value, self._nearing = move.frame, None, False
        known, self._known = self._known, None
        if move.kind == "out" and frame and frame.index == 0 and frame.user:
            self._stops = self._stops + 1 if frame.activation == self._leaving else 0
            self._leaving = frame.activation
            if self._stops < MAX_STOPS and (method := await self._method_at(frame, values)):
                return await self._approach(move, frame, method, values, known)
        elif move.kind == "out" and frame:  # on the way back from a deeper call that has hit one
            self._stops += 1
            if self._stops < MAX_STOPS:
                return move
        await self._disarm()
        return move

    async def explain(self, stop: Stopped, event: Body) -> Stopped:
        """Hides the stops that were made only for this, and adds the value to the last."""
        debuggee, value, self._value = self._debuggee, self._value, None
        if RETURNS in stop.breakpoints:
            stop = replace(stop, breakpoints=tuple(it for it in stop.breakpoints if it != RETURNS))
            if not stop.breakpoints and event["reason"] != "step":
                return debuggee.passing(stop)
            stop = stop if stop.breakpoints else replace(stop, reason="step")
        if self._nearing and stop.reason == "step":
            return debuggee.passing(stop)
        await self._disarm()
        for top in (
            await debuggee.frames(stop.thread, 0, 1) if value and "step" in (event["reason"], stop.reason) else ()
        ):
            self._leaving, caller = None, self._caller
            if not caller or (top.activation, top.place) == (caller.activation, caller.place):  # else a `finally` threw
                self._known = (self._callee, value) if value and caller else None
                return replace(stop, returned=value)
        return stop

    async def _method_at(self, frame: Frame, values: DotnetValues) -> Method | None:
        file = self._assemblies.compiled(frame.place.file) if frame.place.text is None else None  # else it is replaced
        _, column = values.frames[await self._debuggee.frame_id(frame)]
        if not (file and file.lines and (here := file.statement_at(frame.place.line, column))):
            return None
        method = Method(file, [it for it in file.statements if it.method == here.method], here)
        return method if method.result_type() and not file.assembly.optimized else None

    async def _approach(
        self, move: Move, frame: Frame, method: Method, values: DotnetValues, known: tuple[str, Value] | None
    ) -> Move:
        here, results, whole = method.here, method.results(), method.code_from(method.statements[0])
        is_plain_end = list(results) == method.statements[-2:-1] and not re.search(r"\b(?:using|finally)\b", whole)
        returning = method.statements[-2] if is_plain_end and here == method.statements[-1] else here
        if returning in results:
            await self._disarm()
            caller = next(iter(await self._debuggee.frames(frame.thread, 1, 1)), None)
            self._caller = caller if caller and caller.user else None
            self._callee = (frame.place.function or "").rpartition(".")[2]
            with contextlib.suppress(DeaError):
                self._value = known and await self._complete(frame, method, results[returning], values, *known)
                self._value = self._value or await self._evaluate(frame, method, returning, results[returning], values)
            return move
        loops = _LOOP.search(whole)
        ahead = [it for it in results if (loops or it.offset > here.offset) and self._effects(method, it, results[it])]
        # After an `await`, another call of the same method could not be told from this one.
        if not ahead or re.search(r"\bawait\b", whole if loops else method.code_from(here)):
            await self._disarm()
        elif any(it.first == here.first and it.column > here.column for it in ahead):
            self._nearing = True
            return replace(move, kind="over")
        else:
            plan = Plan(list(dict.fromkeys(Line(frame.place.file or "", it.first) for it in ahead)))
            if not ((armed := self._debuggee.breakpoints.points.get(RETURNS)) and armed.plan == plan):
                await self._disarm()
                await self._debuggee.breakpoints.add(Point(Breakpoint(RETURNS, plan.sites[0]), plan, trusted=True))
        return move

    def _effects(self, method: Method, statement: Statement, expression: str) -> Effects | None:
        """Returns None unless the expression can be evaluated one more time."""
        effects = Effects(self._assemblies)
        if _may_change(expression):
            return None
        is_harmless = effects.allow_return(method.file.assembly, statement.method, method.offsets_of(statement))
        return effects if is_harmless and not (effects.enumerates and effects.computes) else None

    async def _evaluate(
        self, frame: Frame, method: Method, statement: Statement, expression: str, values: DotnetValues
    ) -> Value | None:
        if not (effects := self._effects(method, statement, expression)):
            return None
        id = await self._debuggee.frame_id(frame)
        for path in _operands(expression) if effects.enumerates else ():
            if await values.may_be_lazy(id, path):
                return None
        copy = await values.copy_of(id, expression, GLANCE, DEADLINE)
        bases = [name.rpartition(".")[2].partition("`")[0] for name in values.members.names_of(copy.item.found)]
        return _converted(copy.show(), method.result_type() or "", bases)

    async def _complete(
        self, frame: Frame, method: Method, expression: str, values: DotnetValues, callee: str, value: Value
    ) -> Value | None:
        """Works out a `return` whose one call has just given a value, if the rest needs only numbers in locals."""
        code = masked(expression)
        call = re.search(rf"(?<![\w.])(?:\w+\.)*{re.escape(callee)}\([^()]*\)", code)
        if not call or re.search(r"[\w>]\s*\(|\.[^\W\d]|[\[$]", rest := code[: call.start()] + code[call.end() :]):
            return None
        if rest.strip():
            id = await self._debuggee.frame_id(frame)
            plain = {it.path for it in await values.locals(id) if it.type in _SUFFIXES}
            if (
                value.type not in _SUFFIXES
                or _may_change(expression)
                or not plain.issuperset(re.findall(r"\b[^\W\d]\w*", rest))
            ):
                return None
            literal = f"({value.text}{_SUFFIXES[value.type]})"
            filled = expression[: call.start()] + literal + expression[call.end() :]
            value = (await values.copy_of(id, filled, GLANCE)).show()
        return _converted(value, method.result_type() or "", ())

    async def _disarm(self) -> None:
        await self._debuggee.breakpoints.remove(RETURNS)


def _may_change(expression: str) -> bool:
    """Says whether the source itself shows an effect."""
    return assigns(without_initializers(expression)) or bool(_EFFECT.search(masked(expression)))


def _operands(expression: str) -> list[str]:
    """Finds the paths in an expression, without the methods that are called on them or its lambdas' parameters."""
    found = re.finditer(r"(?<![\w.])([^\W\d]\w*)\b(?:\??\.\w+\b(?!\s*[(<])|\[[^][]*\])*", masked(expression))
    return [expression[it.start() : it.end()] for it in found if it[1] in free_names(expression)]


def _converted(value: Value, declared: str, bases: Collection[str]) -> Value | None:
    """Gives a value as the method's own type, or None if the conversion to that may change it."""
    wanted, actual = (re.sub(r"[<?].*", "", it).replace("Decimal", "decimal") for it in (declared, value.type))
    if actual in _WHOLE_NUMBERS and wanted in (*_WHOLE_NUMBERS, "float", "double", "decimal") and wanted != actual:
        is_exact = wanted not in ("float", "double") or abs(int(value.text)) < _EXACT_UP_TO
        return value._replace(type=wanted) if is_exact else None
    if wanted == "ValueTuple":  # whose elements are converted one by one
        return value if declared == value.type.replace(" ", "") else None
    if value.text == "null" or wanted in (actual, "object"):
        return value
    is_interface_or_parameter = re.fullmatch(r"[IT][A-Z]\w*|[A-Z]", wanted)
    return value if is_interface_or_parameter or wanted in bases else None
