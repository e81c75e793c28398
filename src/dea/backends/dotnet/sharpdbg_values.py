"""Reads values through SharpDbg, which shows each by its `ToString` or `DebuggerDisplay` and lists no ranges."""

import re
from collections import Counter
from collections.abc import Collection

from dea.api import DEADLINE, DeaError, Scope
from dea.backends.dotnet.assemblies import Assemblies
from dea.backends.dotnet.members import NO_CODE_RUNS, UNREAD, Item, Members
from dea.backends.dotnet.names import source_field
from dea.backends.dotnet.values import REALS, DotnetValues
from dea.dap import Body, Client, RefusedError

_GROUP = re.compile(r"(\d+)\.\.(\d+)\]")
_HOISTED = re.compile(r"<(.+)>5__(\d+)")
_INSTANCE_FIELDS = 52
"""The `BindingFlags` for them, public or not."""


class SharpdbgMembers(Members):
    def __init__(self, client: Client, assemblies: Assemblies) -> None:
        super().__init__(client, assemblies)
        self.scopes: dict[tuple[int, Scope], list[Body]] = {}
        """The variables of frames, as listed since code last ran."""

    def forget(self) -> None:
        super().forget()
        self.scopes.clear()

    def plain(self, found: Body) -> Body:
        """Undoes what the program's code has made of a variable: an object reads `{Type}`, as in netcoredbg."""
        text, type = found["value"], found.get("type") or ""
        if found.get("variablesReference"):
            is_spelt = type.endswith("]") or "System.Enum" in self.names_of({"type": type.removesuffix("?")})
            return found if is_spelt else found | {"value": f"{{{type}}}"}
        if has_failed(found):
            return found | UNREAD
        if type == "char" and len(text) == 1:  # these three are boxed
            text = f"'{text}'"
        text = text.lower() if type == "bool" else text.replace(",", ".") if type in REALS else text
        return found | {"value": text}

    async def fetch(self, holder: Body, *window: int) -> list[Body]:
        """Gives each part an expression, with casts, since SharpDbg binds names by their declared types."""
        code = _cast(holder) if holder.get("type") else holder.get("evaluateName")
        parts = []
        for it in await super().fetch(holder):
            is_group = not it.get("type") and it["variablesReference"]
            access = "" if is_group else it["name"] if it["name"].startswith("[") else f".{it['name']}"
            parts.append((it if is_group else self.plain(it)) | {"evaluateName": code and code + access})
        return parts

    async def fields(self, holder: Body, names: Collection[str] | None = None) -> dict[str, Body]:
        listed = await self._listed(holder)
        found = {it["name"]: next(first for first in listed if first["name"] == it["name"]) for it in listed}
        stored = [name for name, is_stored in self.layout(holder) if is_stored]
        for name in set(stored) - found.keys():  # it honours DebuggerBrowsable on fields
            if shown := found.get(name.lstrip("_").capitalize()):
                found[name] = shown
            elif name == "array":  # whose elements stand in its place
                found[name] = _array_of([it for it in listed if it["name"].startswith("[")])
        wanted = stored or found if names is None else names
        return {name: found[name] for name in wanted if name in found}

    async def elements(self, array: Body, start: int, count: int) -> list[Body]:
        """Flattens SharpDbg's groups of a hundred elements, and its rows."""
        found: list[Body] = []
        for part in array["parts"] if "parts" in array else await self.fetch(array):
            span = _GROUP.search(part["name"])
            if span and not found and (size := int(span[2]) - int(span[1]) + 1) <= start:
                start -= size
            elif len(found) < start + count:
                found += await self.elements(part, 0, 1 << 31) if ".." in part["name"] else [part]
        return found[start : start + count]

    async def hidden_field(self, item: Item, depth: int, name: str) -> Body:
        field = (
            f'.GetType(){".BaseType" * depth}.GetField("{name}", (System.Reflection.BindingFlags){_INSTANCE_FIELDS})'
        )
        try:
            return await self.call(item, f"{field}.GetValue({item.code})")
        except DeaError as error:
            if error.code in ("timeout", "backend_crashed"):
                raise
            return UNREAD

    async def inside_nullable(self, item: Item) -> Body:
        return (await self.fields(item.found, ["value"])).get("value", UNREAD)

    async def call(self, item: Item, member: str) -> Body:
        found = await super().call(item, member)
        if has_failed(found):
            raise DeaError("eval_failed", found["value"], NO_CODE_RUNS)
        return self.plain(found)

    def receiver(self, item: Item) -> str:
        return _cast(item.found | {"evaluateName": item.code}) or item.code

    async def _listed(self, holder: Body) -> list[Body]:
        """Lists an object's own members, and not those of its proxy. `Results` would use up an iterator."""
        listed = await self.fetch(holder)
        raw = next((it for it in listed if it["name"] == "Raw View"), None)
        return await self.fetch(raw) if raw else listed


class SharpdbgValues(DotnetValues):
    members: SharpdbgMembers

    async def listed(self, frame: int, scope: Scope) -> list[Body]:
        """Leaves out the locals of a state machine that are out of scope: it lists all that the method has."""
        in_scope, seen = self._hoisted(frame), Counter[str]()
        if (frame, scope) not in self.members.scopes:  # listing one runs the code that shows each of its variables
            self.members.scopes[frame, scope] = await super().listed(frame, scope)
        found = []
        for it in self.members.scopes[frame, scope]:
            seen[it["name"]] += 1
            if in_scope.get((it["name"], seen[it["name"]]), True):
                found.append(self.members.plain(it))
        return found

    async def compute(self, command: str, timeout: float, **arguments: object) -> Body:
        self.members.forget()
        return await self._evaluate(timeout, arguments)

    async def read(self, frame: int, code: str) -> Body:
        return await self._evaluate(DEADLINE, {"expression": code, "frameId": frame})

    async def _evaluate(self, timeout: float, arguments: Body) -> Body:
        """Takes a value as read if only its `DebuggerDisplay` has failed."""
        try:
            found = await self.client.request("evaluate", arguments, timeout)
        except RefusedError as refusal:
            found = {"result": refusal.reason, "presentationHint": {"attributes": ["failedEvaluation"]}}
        if has_failed(found):
            reason = re.sub(r"^error: (CIL execution failed at \w+ \(.*?\): )?", "", found["result"])
            hint = NO_CODE_RUNS if "0x80131C2" in reason else "state_inspect lists this frame's names"
            raise DeaError("eval_failed", reason, hint)
        return self.members.plain(found | {"value": found["result"], "evaluateName": f"({arguments['expression']})"})

    def _hoisted(self, frame: int) -> dict[tuple[str, int], bool]:
        """Says of each local that a state machine keeps, by its name and a count of that name, if it is in scope."""
        shown, column = self.frames[frame]
        compiled = self.members.assemblies.compiled(shown.place.file)
        if not (compiled and (here := compiled.statement_at(shown.place.line, column))):
            return {}
        scopes, seen = dict(enumerate(compiled.symbols.hoisted_scopes(here.method), 1)), Counter[str]()
        in_scope = {}
        for field in compiled.assembly.fields_of(compiled.assembly.owner_of(here.method)) if scopes else ():
            if local := _HOISTED.fullmatch(field):
                seen[name := source_field(field)] += 1
                in_scope[name, seen[name]] = here.offset in scopes.get(int(local[2]), ())
        return in_scope


def has_failed(found: Body) -> bool:
    attributes = (found.get("presentationHint") or {}).get("attributes") or ()
    return "failedEvaluation" in attributes and not found.get("variablesReference")


def _cast(value: Body) -> str | None:
    """Gives a value's expression as its own type, unless the compiler has made that type."""
    code, type = value.get("evaluateName"), value.get("type") or ""
    return f"(({type})({code}))" if code and not re.search(r"(?<!\w)<", type) else code


def _array_of(parts: list[Body]) -> Body:
    length = int(re.findall(r"\d+", parts[-1]["name"])[-1]) + 1 if parts else 0
    return {"value": f"[{length}]", "type": "[]", "parts": parts}
