"""Reads and evaluates values through netcoredbg, and fills in what it hides, rounds or cannot evaluate."""

import asyncio
import contextlib
import math
import re
from collections.abc import Collection, Sequence
from itertools import groupby

from dea.api import DeaError, Variable
from dea.backends.dotnet.expressions import masked, needs_parentheses, operand_start, split_logical
from dea.backends.dotnet.members import UNREAD, Item, Members, sizes
from dea.backends.dotnet.names import short_type, source_field
from dea.backends.dotnet.values import REALS, Copy, DotnetValues, item_of, string_length
from dea.dap import Body, RefusedError

MAX_REFLECTED = 20
"""Hidden fields read for one view, at about 10 ms each."""
MAX_REALS = 200
"""Floating-point numbers whose last digits are read for one view."""
REALS_AT_ONCE = 50
_PART = re.compile(
    r"(?P<dot>(?: as (?P<base>\w+)\))?\.)?(?<![\w$@])(?P<name>[^\W\d]\w*)\b(?!\s*\()|(?<=[\w\])])(?=\[[^][]*\])"
)
"""Matches a name, a member or an index."""
_NULL_TEST = re.compile(r"(.+?)\s*(==|!=|\bis|\bis not)\s*null")
_CANNOT = "netcoredbg alone evaluates no lambdas, LINQ, casts or ?:. With the .NET SDK installed, dea compiles them"


class NetcoredbgMembers(Members):
    _reflected = 0

    def forget(self) -> None:
        super().forget()
        self._reflected = 0

    async def fields(self, holder: Body, names: Collection[str] | None = None) -> dict[str, Body]:
        """Fetches only ranges that hold no computed property, since listing a range runs each getter in it."""
        layout = self.layout(holder)
        wanted = [stored and (names is None or name in names) for name, stored in layout]
        found: list[Body] = [] if layout else await self.fetch(holder)
        for is_wanted, run in groupby(range(len(layout)), wanted.__getitem__):
            if is_wanted:
                indices = list(run)
                found = found + await self.fetch(holder, indices[0], len(indices))
        return {it["name"]: next(first for first in found if first["name"] == it["name"]) for it in found}

    async def hidden_field(self, item: Item, depth: int, name: str) -> Body:
        self._reflected += 1
        if self._reflected > MAX_REFLECTED or not item.repeatable:
            return UNREAD
        code = _reflection(item, depth, name)
        try:
            found = await self._client.request("evaluate", {"expression": code, "frameId": item.frame})
        except RefusedError:
            return UNREAD
        return found | {"value": found["result"], "evaluateName": code}

    async def elements(self, array: Body, start: int, count: int) -> list[Body]:
        return await self.fetch(array, start, count)  # with no filter: it counts them all as named


class NetcoredbgValues(DotnetValues):
    async def compute(self, command: str, timeout: float, **arguments: object) -> Body:
        frame, read = int(str(arguments["frameId"])), "expression" if command == "evaluate" else "value"
        if command == "evaluate" and (truth := await self._test(frame, str(arguments[read]), timeout)) is not None:
            return {"value": str(truth).lower(), "type": "bool"}
        code = await self._rewritten(frame, str(arguments[read]), timeout)
        found = await self._send(command, timeout, **arguments | {read: code})
        return found | {"evaluateName": f"({code})" if needs_parentheses(str(arguments[read])) else code}

    async def refine(self, copies: Sequence[Copy]) -> None:
        """Reads floating-point numbers again as text, since netcoredbg rounds off their last digit."""
        level, reals = list(copies), []
        while level:
            reals += [it for it in level if it.item.type in REALS and re.match(r"-?\d", it.value.text)]
            level = [part for it in level for part in (it.parts or {}).values() if isinstance(part, Copy)]
        for copy in reals:
            copy.rounded = copy.partial = True
        plain = [it for it in reals if self._is_stored(it.item)]
        for start in range(0, min(len(plain), MAX_REALS), REALS_AT_ONCE):
            batch = plain[start : start + REALS_AT_ONCE]
            codes = [it.item.code + ".GetValueOrDefault()" * it.item.type.endswith("?") for it in batch]
            with contextlib.suppress(DeaError):
                texts = (await self.read(batch[0].item.frame, '"" + ' + ' + ";" + '.join(codes)))["value"][1:-1]
                for copy, text in zip(batch, texts.split(";"), strict=False):
                    copy.set_text(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))  # whatever the culture
                    copy.rounded = False

    async def _test(self, frame: int, expression: str, timeout: float) -> bool | None:
        """Works out `||`, `&&` or a comparison with null. netcoredbg reads every operand, and fails on some nulls."""
        if logical := split_logical(expression):
            for operand in logical[1]:
                value = (await self._item(frame, operand, timeout)).found["value"]
                if value not in ("true", "false"):
                    raise DeaError("eval_failed", f"{operand} is not true or false", "Compare it with something")
                if (value == "true") == (logical[0] == "||"):
                    break
            return bool(value == "true")
        if (test := _NULL_TEST.fullmatch(expression.strip())) and not needs_parentheses(test[1]):
            return bool((await self._item(frame, test[1], timeout)).found["value"] == "null") == (
                test[2] in ("==", "is")
            )
        return None

    async def _item(self, frame: int, expression: str, timeout: float) -> Item:
        found = await self.compute("evaluate", timeout, expression=expression, frameId=frame)
        return item_of(expression, found, frame)

    async def _rewritten(self, frame: int, expression: str, timeout: float) -> str:
        """Replaces what netcoredbg cannot find: lengths, characters, constructor parameters and hidden members."""
        code = masked(expression)
        done = len(code)
        for part in reversed(list(_PART.finditer(code))):
            name, base, end = part["name"] or "", part["base"], part.end()
            if end > done or not (
                base or not name or (part["dot"] and name == "Length") or self.members.assemblies.keeps_parameter(name)
            ):
                continue
            if part["dot"] or not name:
                start = operand_start(code, part.start())
                operand = expression[start : part.start()]
            elif {"this", name}.intersection(it["name"] for it in await self.listed(frame, "locals")) == {"this"}:
                start, operand = part.start(), "this"
            else:
                continue
            if not (holder := await self._operand(frame, operand, name, timeout)):
                continue
            if name:
                found = await (
                    self._length(holder) if name == "Length" and not base else self._field(holder, name, base)
                )
            elif holder.type == "string":
                end = masked(expression).index("]", end) + 1
                found = f"{holder.code}.get_Chars({expression[part.end() + 1 : end - 1]})"
            else:
                continue
            if found:
                start -= bool(base)
                expression, done = expression[:start] + found + expression[end:], start
        return expression

    async def _operand(self, frame: int, operand: str, name: str, timeout: float) -> Item | None:
        """Evaluates what a part belongs to, unless that would make a call twice."""
        holder = item_of(operand.removesuffix("?"), {}, frame)
        if not (name == "Length" or self._is_stored(holder)):
            return None
        try:
            return await self._item(frame, holder.path, timeout)
        except DeaError:
            if not holder.repeatable:
                raise
            return None  # a type's name, or a mistake that netcoredbg will report

    def _is_stored(self, item: Item) -> bool:
        """Says whether a value can be read again without running any of the program's methods or properties."""
        names = re.findall(r"\w+", masked(item.path))
        return item.repeatable and not any(map(self.members.assemblies.computes, names))

    async def _field(self, holder: Item, name: str, base: str | None) -> str | None:
        """Gives code for a base's member or a constructor's parameter; None if netcoredbg finds that name itself."""
        for depth, (owner, home, row) in enumerate(self.members.assemblies.lineage(holder.type)):
            if not base and name in dict(home.members_of(row)):
                break
            for field in home.fields_of(row) if base in (None, short_type(owner.partition("`")[0])) else ():
                if source_field(field) == name:
                    found = holder.part("", await self.members.hidden_field(holder, depth, field))
                    return _reflection(holder, depth, field) + ".m_value" * (self.members.kind(found) == "boxed")
        return None

    async def _length(self, holder: Item) -> str | None:
        """Gives a number, so that the operand is not evaluated again."""
        if holder.found["value"] == "null":
            return None
        if holder.type == "string":
            return str(string_length(holder.found["value"]))
        if holder.type.endswith("]"):
            return str(math.prod(sizes(holder.found)))
        names = [name for name, _ in self.members.layout(holder.found)]
        if holder.repeatable or "Length" not in names:
            return None
        return str((await self.members.fetch(holder.found, names.index("Length"), 1))[0]["value"])

    async def _send(self, command: str, timeout: float, **arguments: object) -> Body:
        try:
            found = await super().compute(command, timeout, **arguments)
        except asyncio.CancelledError:
            self._interrupt()
            raise
        except DeaError as error:
            if error.code == "timeout":
                self._interrupt()
                message = f"The evaluation ran for {timeout:g} s, and was interrupted"
                raise DeaError("timeout", message, "Raise timeout: netcoredbg allows up to 5 s") from None
            if "timed out" in error.message:
                raise DeaError("timeout", "netcoredbg ends an evaluation after 5 s", "Step through it") from None
            if error.code == "eval_failed" and re.search(
                r"not implemented|0x8000400[15]|not supported", error.message, re.I
            ):
                raise DeaError("eval_failed", error.message.rpartition("Exception: ")[2], _CANNOT) from None
            if error.message == "error: 0x80070057":
                raise DeaError(error.code, "An index or an argument does not fit (0x80070057)", error.hint) from None
            raise
        await self._raise_if_thrown(found, str(arguments["expression"]))
        return found

    async def assign(self, frame: int, path: str, expression: str, *, timeout: float) -> Variable:
        element = re.fullmatch(r"(.+)\[(.+)\]", path)
        if element and not (await self.compute("evaluate", timeout, expression=element[1], frameId=frame))[
            "type"
        ].endswith("]"):
            # It would set a copy of what the indexer gives, and report success.
            call = f"{element[1]}.set_Item({element[2]}, {expression})"
            await self.compute("evaluate", timeout, expression=call, frameId=frame)
            return await self.evaluate(frame, path, whole=True, timeout=timeout)
        return await super().assign(frame, path, expression, timeout=timeout)

    def _interrupt(self) -> None:
        """Aborts a running evaluation, which only a move does. A move that names no thread is then refused."""
        self.client.tell("next")

    async def _raise_if_thrown(self, found: Body, expression: str) -> None:
        """Raises for an expression that threw, which netcoredbg reports as a success with the exception as value."""
        lineage = [name for name, _, _ in self.members.assemblies.lineage(found.get("type") or "")]
        is_name = re.fullmatch(r"[\w$@]+|.*(?:Exception|Error)s?(?:\[\d+\]|\(\))?", expression.strip(), re.I)
        if "System.Exception" in lineage and found["value"] != "null" and not is_name:
            text = (await self.members.fields(found, ["_message"])).get("_message", {}).get("value", "")
            message = f"{lineage[0].rpartition('.')[2]}: {text.strip(chr(34))}"
            raise DeaError("eval_failed", message, "If that is its value and was not thrown, ask for its .Message")


def _reflection(item: Item, depth: int, name: str) -> str:
    """Gives code that reads any field. It goes through a delegate, as netcoredbg passes no argument as an `object`."""
    field = f'{item.code}.GetType(){".BaseType" * depth}.GetDeclaredField("{name}")'
    type = re.sub(r"\bobject\b", "System.Object", item.type)
    reader = f"System.Func<System.Reflection.RtFieldInfo, {type}, System.Object>"
    return f'{field}.GetType().GetMethod("GetValue").CreateDelegate<{reader}>().Invoke({field}, {item.code})'
