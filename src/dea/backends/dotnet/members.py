"""Works out the parts of a .NET value from its raw fields, so that none of the program's code runs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace

from dea.api import DeaError
from dea.backends.dotnet.assemblies import Assemblies
from dea.backends.dotnet.containers import CONTAINERS, Container, Entry, Listing, length_of, sizes
from dea.backends.dotnet.metadata.assembly import PRIMITIVES
from dea.backends.dotnet.names import short_type, source_field
from dea.backends.dotnet.task_status import TASKS, task_parts
from dea.backends.dotnet.texts import CALLED, STORED
from dea.dap import Body, Client, RefusedError

__all__ = ["UNREAD", "Item", "Members", "sizes"]

_ANONYMOUS = "<>f__AnonymousType"
_SPANS = ("System.Span`1", "System.ReadOnlySpan`1")
_KINDS = {
    **{name: container.kind for name, container in CONTAINERS.items()},
    **dict.fromkeys(_SPANS, "sequence"),
    **dict.fromkeys((*STORED, *CALLED), "text"),
    **dict.fromkeys(TASKS, "task"),
    **dict.fromkeys((f"System.{name}`{n}" for name in ("ValueTuple", "Tuple") for n in range(1, 9)), "tuple"),
    "System.Collections.Generic.KeyValuePair`2": "tuple",
    "System.Collections.Generic.SortedSet`1.TreeSubSet": "foreign",  # whose fields are brought up to date on use
    "System.Enum": "plain",
    "System.Delegate": "code",
    "System.Exception": "object",
}
_PLAIN_KEY = re.compile(r'".{0,80}"|-?\d+|true|false')
_EXCEPTION_FIELDS = {"_message": "Message", "_innerException": "InnerException"}
UNREAD = {"value": "<error>"}
NO_CODE_RUNS = "No getter can run in a thread that waits or is in optimized code: run_step to a line of yours"


@dataclass(frozen=True)
class Item:
    """Pairs a variable of the adapter's with an expression for it."""

    path: str
    found: Body
    """As the adapter sent it."""
    frame: int
    label: str = ""
    """Its name or key, in what holds it."""
    key: "Item | None" = None
    """For a dictionary's value: its key, where the path does not tell that yet."""
    repeatable: bool = True
    """Whether reading it again calls none of the program's methods."""

    @property
    def code(self) -> str:
        """An expression for it that goes by raw fields, where the adapter gives one."""
        return self.found.get("evaluateName") or self.path

    @property
    def type(self) -> str:
        return self.found.get("type") or ""

    def part(self, suffix: str, found: Body, label: str = "") -> "Item":
        return Item(self.path + suffix, found, self.frame, label, repeatable=self.repeatable)


class Members(ABC):
    """Lists the parts of values. A subclass says how fields and elements are fetched from its adapter."""

    def __init__(self, client: Client, assemblies: Assemblies) -> None:
        self.assemblies = assemblies
        self._client = client
        self._fetched: dict[tuple[int, ...], list[Body]] = {}

    @abstractmethod
    async def fields(self, holder: Body, names: Collection[str] | None = None) -> dict[str, Body]:
        """Fetches the named members of an object; by default, all that it stores."""

    @abstractmethod
    async def elements(self, array: Body, start: int, count: int) -> list[Body]: ...

    async def hidden_field(self, item: Item, depth: int, name: str) -> Body:
        """Fetches a field that the adapter does not list, of the type that many steps up from the value's own."""
        return UNREAD

    async def inside_nullable(self, item: Item) -> Body:
        return await self.call(item, ".GetValueOrDefault()")

    async def call(self, item: Item, member: str) -> Body:
        """Calls a method of the framework's that changes nothing."""
        if not item.repeatable:
            raise DeaError("unsupported", f"Reading {item.path} would make its call again", f"Add {member} to it")
        code = self.receiver(item) + member
        try:
            found = await self._client.request("evaluate", {"expression": code, "frameId": item.frame})
        except RefusedError as refusal:
            raise DeaError("eval_failed", refusal.reason, NO_CODE_RUNS) from None
        return found | {"value": found["result"], "evaluateName": code}

    def receiver(self, item: Item) -> str:
        """Gives code for a value that the members of its own type can follow."""
        return item.code

    async def fetch(self, holder: Body, *window: int) -> list[Body]:
        key = (holder["variablesReference"], *window)
        if key[0] and key not in self._fetched:
            arguments = dict(zip(("variablesReference", "start", "count"), key, strict=False))
            found = (await self._client.request("variables", arguments))["variables"]
            self._fetched[key] = [it for it in found if it["name"] != "Static members"]
        return self._fetched.get(key, [])

    def forget(self) -> None:
        self._fetched.clear()

    def layout(self, holder: Body) -> list[tuple[str, bool]]:
        if (holder.get("type") or "").startswith(_ANONYMOUS):  # every assembly has its own under the same names
            return []
        return [
            member
            for _, home, row in self.assemblies.lineage(holder.get("type") or "")
            for member in home.members_of(row)
        ]

    def kind(self, item: Item) -> str:
        """Classifies a value as `plain`, `sequence`, `map`, `tuple`, `object`, `task`, `text`, `boxed` or `nullable`.

        A delegate is `code`. Any other type of the framework's is `foreign`, and is opened only on request.
        """
        if item.found["value"] == "null" or item.type == "string":
            return "plain"
        if item.type.endswith("]"):
            return "sequence"
        if item.type.startswith(_ANONYMOUS):
            return "object"
        if item.type in CALLED:
            return "text"
        if item.type.endswith("?") and item.found["value"].startswith("{"):
            return "nullable"
        if item.found["value"] == f"{{{item.type}}}" and item.type in PRIMITIVES.values():
            return "boxed"
        if not item.found.get("variablesReference"):
            return (
                "plain"
                if not item.found["value"].startswith("{") or not self.assemblies.lineage(item.type)
                else "object"
            )
        lineage = self.assemblies.lineage(item.type)
        known = next((_KINDS[name] for name, _, _ in lineage if name in _KINDS), None)
        is_own = lineage and not lineage[0][1].of_framework and ">d__" not in lineage[0][0]  # an iterator is not
        return known or ("object" if is_own else "foreign")

    async def parts(self, item: Item, start: int, count: int) -> tuple[list[Item], int]:
        """Returns a range of a value's parts, and how many it has in all."""
        lineage = self.names_of(item.found)
        try:
            if lineage and lineage[0] in _SPANS:  # whose elements no adapter lists
                item = replace(item, found=await self.call(item, ".ToArray()"))
            if item.type.endswith("]"):
                found = await self.elements(item.found, start, count)
                return [item.part(it["name"], it) for it in found], length_of(item.found)
            if container := self._container(item.found):
                entries, size = await container.read(self, item.found, start, count)
                return [_part(item, container, index, it) for index, it in enumerate(entries, start)], size
            parts = await (self._outcome(item) if self.kind(item) == "task" else self._stored(item))
        except (LookupError, ValueError):
            message = f"The fields of {item.type} are not as dea knows them"
            raise DeaError("unsupported", message, "Use state_eval on its properties") from None
        return parts[start : start + count], len(parts)

    async def entries(self, collection: Body, start: int, count: int) -> Listing:
        """Lists a range of an array or a collection that another one wraps."""
        if collection["value"] == "null":  # as in an ImmutableArray that was never set
            return [], 0
        if (collection.get("type") or "").endswith("]"):
            size = length_of(collection)
            return list(map(Entry, await self.elements(collection, start, count) if start < size else [])), size
        if not (container := self._container(collection)):
            raise ValueError(collection["value"])
        return await container.read(self, collection, start, count)

    def names_of(self, holder: Body) -> list[str]:
        """Lists the names of a value's type and of its bases."""
        return [name for name, _, _ in self.assemblies.lineage(holder.get("type") or "")]

    def display_of(self, item: Item) -> str | None:
        """Gives the `DebuggerDisplay` of one of the program's types."""
        lineage = [] if item.type.startswith(_ANONYMOUS) else self.assemblies.lineage(item.type)
        return next(filter(None, (home.display_of(row) for _, home, row in lineage if not home.of_framework)), None)

    def has_more(self, item: Item) -> bool:
        """Says whether a value stores more than its parts: it mixes the program's fields with the framework's."""
        lineage = self.assemblies.lineage(item.type) if not item.type.startswith(_ANONYMOUS) else []
        homes = {home.of_framework for _, home, row in lineage if home.fields_of(row)}
        if any(name == "System.Exception" or name.startswith("<>z__") for name, _, _ in lineage):
            return False
        return (self.kind(item) == "object") in homes

    def _container(self, holder: Body) -> Container | None:
        return CONTAINERS.get(next((name for name in self.names_of(holder) if name in _KINDS), ""))

    async def _outcome(self, task: Item) -> list[Item]:
        access = ".AsTask()" * ("ValueTask" in task.type.partition("<")[0])
        found = await task_parts(self, task.found)
        return [task.part(f"{access}.{name}", it, name.partition(".")[0]) for name, it in found.items()]

    async def _stored(self, item: Item) -> list[Item]:
        lineage = self.assemblies.lineage(item.type)
        if self.kind(item) != "object" or item.type.startswith(_ANONYMOUS):
            return [item.part(f".{name}", it, name) for name, it in (await self.fields(item.found)).items()]
        labels = dict(_EXCEPTION_FIELDS) if any(name == "System.Exception" for name, _, _ in lineage) else {}
        hidden = []
        for depth, (owner, home, row) in enumerate(lineage):
            listed = {name for name, stored in home.members_of(row) if stored}
            for field in [] if home.of_framework else home.fields_of(row):  # the framework's are left out
                name, base = source_field(field), short_type(owner.partition("`")[0])
                if name in labels:
                    path, label = f"({item.path} as {base}).{name}", f"{base}.{name}"
                    hidden.append(replace(item.part("", await self.hidden_field(item, depth, field), label), path=path))
                elif name in listed:
                    labels[name] = name
                else:
                    hidden.append(item.part(f".{name}", await self.hidden_field(item, depth, field), name))
        found = await self.fields(item.found, labels)
        return [item.part(f".{label}", found[name], label) for name, label in labels.items() if name in found] + hidden


def _part(collection: Item, container: Container, index: int, entry: Entry) -> Item:
    path = entry.path or container.access.format(index)
    if not entry.key:
        return collection.part(path, entry.value)
    key = entry.key["value"]
    if _PLAIN_KEY.fullmatch(key) and re.match(r"[^<]*(<(string|int|bool),|$)", collection.type):
        return collection.part(f"[{key}]", entry.value, key)
    key_path = path.removesuffix(".value") + ".key" if entry.path else path.removesuffix(".Value") + ".Key"
    return replace(collection.part(path, entry.value), key=collection.part(key_path, entry.key))
