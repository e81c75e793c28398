"""Shows .NET values as their contents: a list as its elements, and an object as what it stores."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from dea.api import (
    DEADLINE,
    PREVIEW_WIDTH,
    WHOLE_WIDTH,
    Composed,
    Copier,
    CopyLimits,
    DeaError,
    Frame,
    Node,
    Scope,
    Value,
    Variable,
)
from dea.backends.dotnet.display import displayed
from dea.backends.dotnet.expressions import masked, needs_parentheses
from dea.backends.dotnet.members import NO_CODE_RUNS, UNREAD, Item, Members, sizes
from dea.backends.dotnet.names import short_type
from dea.backends.dotnet.paths import follow, is_path, not_stored
from dea.backends.dotnet.task_status import declared_type
from dea.backends.dotnet.texts import CALLED, STORED
from dea.dap import Body, Client, Values

SNAPSHOT = CopyLimits(depth=5, width=1000, values=100)
GLANCE = CopyLimits(depth=2, width=40, values=6)
REALS = ("double", "float", "double?", "float?")
MAX_KEY = 100
_CALL = re.compile(r"(?<!GetValueOrDefault)(?<!ToArray)(?<=[\w>])\s*\(")
_BRACKETS = {"sequence": ("[", "]"), "map": ("{", "}"), "tuple": ("(", ")")}
_CLOSURE = re.compile(r"\.<>c__DisplayClass\w+(<.*>)?$")
_DELEGATE_FIELDS = ("_methodPtr", "_methodPtrAux", "_invocationCount")


class Copy(Composed):
    """Holds one .NET value."""

    __slots__ = ("display", "item", "kind", "rounded")

    def __init__(self, item: Item, kind: str, label: str = "") -> None:
        text, type = item.found["value"], short_type(declared_type(item.type) if kind == "task" else item.type)
        text = re.sub(r"^\d+ (?=')", "", text) if text.endswith("'") else text  # a char comes with its number
        is_string = text.startswith('"') and item.type in ("string", "object")
        length = string_length(text) if is_string else None
        error = "It could not be read" if text == UNREAD["value"] else None
        value = Value(text if kind == "plain" else f"{{{type}}}", type, length, error=error)
        super().__init__(value, label, closed=kind != "plain")
        self.item, self.kind = item, kind
        self.rounded = False
        """Whether it is a number whose last digits are not known."""
        self.display: str | None = None
        """Its type's `DebuggerDisplay`."""

    def differs(self, other: Node) -> bool:
        if isinstance(other, Copy) and (self.rounded or other.rounded):
            return bool(self.item.found["value"] != other.item.found["value"])
        return super().differs(other)

    def _pieces(self) -> Iterator[str]:
        text = self.display and displayed(self.display, self)
        return iter([text]) if text else super()._pieces()


def string_length(text: str) -> int:
    """Counts the UTF-16 units of a string that an adapter has quoted."""
    return len(re.sub(r"\\(?:u....|.)", "_", text).encode("utf-16-le", "replace")) // 2 - 2


@lru_cache(maxsize=4096)
def _number(text: str, type: str, label: str) -> Copy:
    """Makes a shared copy of a number, since arrays hold many and nothing opens or changes one."""
    return Copy(Item("", {"value": text, "type": type}, 0), "plain", label)


class DotnetValues(Values, Copier[Copy]):
    """Reads the values of one stop, by copying them to a small depth for a preview or a larger one for a delta."""

    def __init__(
        self, client: Client, members: Members, find: Callable[["DotnetValues", int, str, float], Awaitable[Item]]
    ) -> None:
        """`find` evaluates the user's expression in a frame, within a timeout."""
        super().__init__(client)
        self.find = partial(find, self)
        self.members = members
        self.ended: set[int] = set()
        """Frames that are only an exception's record of where it has been."""
        self.frames: dict[int, tuple[Frame, int]] = {}
        """Each frame by its id, with the column of its statement."""
        self.awaiting: dict[int, Callable[[], Awaitable[list[Item]]]] = {}
        """What lists the variables of each call that awaits another. The adapter knows nothing of those frames."""
        self._items: list[Item] = []

    async def variables(self, frame: int, scope: Scope) -> Sequence[Variable]:
        return await self._previews(await self.locals(frame, scope))

    async def snapshot(self, frame: int) -> dict[str, Node]:
        items = await self.locals(frame)
        return {item.path: copy for item, copy in zip(items, await self.copy(items, SNAPSHOT), strict=True)}

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        parts, _ = await self.members.parts(self._items[handle - 1], start, count)
        return await self._previews([await self._with_key(part) for part in parts])

    async def evaluate(self, frame: int, expression: str, *, whole: bool, timeout: float) -> Variable:
        copy = await self.copy_of(frame, expression, SNAPSHOT if whole else GLANCE, timeout)
        return self._variable_of(expression, copy, WHOLE_WIDTH if whole else PREVIEW_WIDTH)

    async def copy_of(
        self, frame: int, expression: str, limits: CopyLimits = SNAPSHOT, timeout: float = DEADLINE
    ) -> Copy:
        return (await self.copy([await self._item_for(frame, expression, timeout)], limits))[0]

    async def _item_for(self, frame: int, expression: str, timeout: float) -> Item:
        """Evaluates an expression. A path that the adapter cannot take is followed through the parts that dea shows."""
        if frame in self.awaiting:
            if not is_path(expression):
                message = "That call is not running, so only its variables and their fields can be read"
                raise DeaError("eval_failed", message, "Give a path, or use run_step with kind out")
            return await self.follow(frame, expression)
        if is_path(expression) and (".ElementAt(" in expression or ".AsTask()" in expression):
            with contextlib.suppress(DeaError):
                return await self.follow(frame, expression)
        try:
            return await self.find(frame, expression, timeout)
        except DeaError as error:
            if error.code != "eval_failed" or not is_path(expression):
                raise
            try:
                item = await self.follow(frame, expression)
            except DeaError:
                raise error from None
            if item.found["value"] == UNREAD["value"]:
                raise DeaError("eval_failed", f"{expression} cannot be read here", NO_CODE_RUNS) from None
            return item

    async def follow(self, frame: int, path: str) -> Item:
        variables = await self.locals(frame)
        if not (this := next((it for it in variables if it.path == "this"), None)):
            return await follow(self.members, variables, path)
        with contextlib.suppress(DeaError):
            return await follow(self.members, variables, path)
        if re.split(r"\W", path)[0] in {it.path for it in variables}:
            raise not_stored(path)
        return replace(await follow(self.members, [this], f"this.{path}"), path=path)

    async def may_be_lazy(self, frame: int, path: str) -> bool:
        """Says whether going through a value may run code, as it does for an iterator or a query."""
        try:
            item = await self._item_for(frame, path, DEADLINE)
        except DeaError as error:
            return error.code != "eval_failed"  # else it names a type, or a lambda's parameter
        kind, lineage = self.members.kind(item), self.members.assemblies.lineage(item.type)
        is_enumerable = any(home.methods_named(row, "GetEnumerator") for _, home, row in lineage)
        return kind == "foreign" or (kind == "object" and is_enumerable)

    async def compute(self, command: str, timeout: float, **arguments: object) -> Body:
        self.members.forget()  # it may change anything
        return await super().compute(command, timeout, **arguments)

    async def listed(self, frame: int, scope: Scope) -> list[Body]:
        """Opens each closure, whose fields are the variables that lambdas and local functions have captured."""
        found: list[Body] = []
        for it in await super().listed(frame, scope):
            found += (await self.members.fields(it)).values() if _CLOSURE.search(it.get("type") or "") else [it]
        return found

    async def locals(self, frame: int, scope: Scope = "locals") -> list[Item]:
        if frame in self.ended:
            raise DeaError("stale", "this call had ended; throw stops while it is alive", "Evaluate $exception")
        hidden = {"$exception", *self.members.assemblies.undeclared_at(*self.frames[frame])}
        if frame in self.awaiting:
            return [item for item in await self.awaiting[frame]() if item.path not in hidden]
        found = {it["name"]: it for it in await self.listed(frame, scope)}
        return [Item(name, it, frame) for name, it in found.items() if name not in hidden]

    async def _previews(self, items: Sequence[Item]) -> list[Variable]:
        copies = [(await self.fill([Copy(item, self.members.kind(item))], GLANCE))[0] for item in items]
        await self.refine(copies)
        return [self._variable_of(item.path, copy) for item, copy in zip(items, copies, strict=True)]

    def _variable_of(self, path: str, copy: Copy, width: int = PREVIEW_WIDTH) -> Variable:
        if copy.kind in ("plain", "code"):
            return Variable(path, copy.show())
        self._items.append(copy.item)
        return Variable(path, copy.show(width=width), len(self._items))

    async def copy(self, items: Sequence[Item], limits: CopyLimits) -> Sequence[Copy]:
        copies = await self.fill([Copy(item, self.members.kind(item)) for item in items], limits)
        await self.refine(copies)
        return copies

    async def refine(self, copies: Sequence[Copy]) -> None:
        """Corrects what the adapter spells wrongly, in these copies and in their parts."""

    def can_open(self, copy: Copy) -> bool:
        return copy.kind not in ("plain", "foreign")

    async def open(self, copy: Copy, width: int) -> list[Copy]:
        path = copy.item.path
        try:
            if copy.kind in ("boxed", "nullable"):
                await self._unwrap(copy)
            if copy.kind in ("text", "code"):
                await (self._print(copy) if copy.kind == "text" else self._identify(copy))
            if copy.kind not in ("object", "task", *_BRACKETS):
                return []
            items, length = await self.members.parts(copy.item, 0, width)
            items = [await self._with_key(item) for item in items]
        except DeaError as error:
            if error.code in ("timeout", "backend_crashed"):
                raise
            return []  # it stays partial, and the other values are still read
        label = {"map": "{}: ", "object": "{} = ", "task": "{} = "}.get(copy.kind, "")
        parts = {item.path: self._copy_part(item, label.format(item.label)) for item in items}
        copy.set_parts(path, _brackets(copy, length), parts, length)
        copy.display = self.members.display_of(copy.item) if copy.kind == "object" else None
        copy.partial |= self.members.has_more(copy.item)
        copy.value = copy.value._replace(record=copy.kind not in ("sequence", "map"))
        return list(parts.values())

    def _copy_part(self, item: Item, label: str) -> Copy:
        if item.found["value"].isdecimal() and not item.found.get("variablesReference") and item.type not in REALS:
            return _number(item.found["value"], item.type, label)
        return Copy(item, self.members.kind(item), label)

    async def _with_key(self, item: Item) -> Item:
        """Puts a dictionary's key in its value's path. It goes in a comment, as the adapters can make few keys."""
        if not item.key:
            return item
        key = (await self.copy([item.key], GLANCE))[0].show(width=MAX_KEY)
        text = key.text[:MAX_KEY] + "…" * (key.cut or len(key.text) > MAX_KEY)
        index, bracket, member = item.path[:-7], item.path[-7], item.path[-6:]  # it ends in `].value` or `).Value`
        return replace(item, path=f"{index}/*{text.replace('*/', '* /')}*/{bracket}{member}", label=text)

    async def _unwrap(self, copy: Copy) -> None:
        """Puts the value in the place of its box or its `Nullable`."""
        if copy.kind == "boxed":
            item = copy.item.part("", next(iter(await self.members.fetch(copy.item.found, 0, 1)), copy.item.found))
        else:
            item = copy.item.part(".GetValueOrDefault()", await self.members.inside_nullable(copy.item))
        inner = Copy(item, self.members.kind(item))
        copy.item, copy.kind, copy.value = item, inner.kind, inner.value
        if inner.kind == "plain":
            copy.set_text(inner.value.text)

    async def read(self, frame: int, code: str) -> Body:
        """Evaluates code of dea's own, which changes nothing."""
        return await super().compute("evaluate", DEADLINE, expression=code, frameId=frame, context="watch")

    async def _print(self, copy: Copy) -> None:
        """Shows a date or the like as its text."""
        name = next(it for it in (copy.item.type, *self.members.names_of(copy.item.found)) if it in STORED | CALLED)
        if name in CALLED:
            member, spell = CALLED[name]
            if not (text := (await self.members.call(copy.item, member))["value"]).startswith('"'):
                return  # it has thrown, as an element of a JsonDocument does once that is disposed of
            copy.set_text(spell(text))
        else:
            try:
                copy.set_text(await STORED[name](self.members, copy.item.found))
            except (LookupError, ValueError, OverflowError):
                return
        copy.kind = "plain"

    async def _identify(self, copy: Copy) -> None:
        """Lets a delegate compare by the method that it calls."""
        fields, shown = await self.members.fields(copy.item.found, _DELEGATE_FIELDS), copy.value
        copy.set_text(" ".join(it["value"] for it in fields.values()))
        copy.value = shown


def item_of(expression: str, found: Body, frame: int) -> Item:
    """Makes an item of what an expression gave, with a path that `.name` can follow."""
    path = f"({expression})" if needs_parentheses(expression) else expression
    return Item(path, found, frame, repeatable=not _CALL.search(masked(expression)))


def _brackets(copy: Copy, length: int) -> tuple[str, str]:
    if copy.item.type.endswith("]") and len(dimensions := sizes(copy.item.found)) > 1:
        return f"{'x'.join(map(str, dimensions))} [", "]"
    return _BRACKETS.get(copy.kind) or (f"{copy.value.type} {{ ".lstrip(), " }" if length else "}")
