"""Finds the async methods that await the code on a thread, by asking `Dea.Awaiters` in the start-up hook."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, pairwise, takewhile
from pathlib import Path

from dea.api import Awaiters, DeaError, Frame, Place, is_user_source
from dea.backends.dotnet.assemblies import Assemblies
from dea.backends.dotnet.containers import length_of, named, number_of
from dea.backends.dotnet.members import Item
from dea.backends.dotnet.metadata.assembly import read_assembly
from dea.backends.dotnet.names import source_name
from dea.backends.dotnet.start_hook import ASSEMBLY
from dea.backends.dotnet.texts import unquote
from dea.backends.dotnet.values import DotnetValues
from dea.dap import DapDebuggee

_TASK_BEGINS = re.compile(r"AsyncStateMachineBox\.|Task\.ExecuteWithThreadLocal")
"""Matches the frames by which the runtime resumes an async method, or runs what `Task.Run` was given."""
THREADS_SEARCHED = 32
_NONE = Awaiters(0, ())


@dataclass(frozen=True)
class Link:
    """Stands for one async call in a chain."""

    number: int
    """By which the hook knows it."""
    assembly: str
    method: int
    state: int
    is_awaited: bool


class AsyncCallers:
    """Lasts for one stop. It gives each awaiting call a stack of one frame, under an id that no thread has."""

    def __init__(self, debuggee: DapDebuggee, assemblies: Assemblies, values: DotnetValues) -> None:
        self._debuggee = debuggee
        self._assemblies = assemblies
        self.values = values
        self._found: dict[int, Awaiters] = {}
        self._paths = [module.path for module in debuggee.loaded.values()]
        self._ids = count(-1, -1)
        self._described: int | None = None
        """The frame in which the hook was last asked. It numbers its links anew each time."""

    async def of(self, thread: int) -> Awaiters:
        if thread not in self._found:
            try:
                self._found[thread] = await self._find(thread)
            except DeaError as error:
                if error.code != "eval_failed":  # else no code can run in that thread now
                    raise
                self._found[thread] = _NONE
        return self._found[thread]

    async def _find(self, thread: int) -> Awaiters:
        if not any(path.endswith(ASSEMBLY) for path in self._paths):
            return _NONE
        frames = await self._debuggee.frames(thread, 0, 1 << 20)
        if not ((own := _own_frames(frames)) and any(map(_begins_task, frames))):
            return _NONE
        host = await self._debuggee.frame_id(own[-1])
        chains = await self._describe(host)
        if len(chains) > 1:  # the same method runs in other threads too
            chains = [chain for chain in chains if await self._may_be(chain[0], host)]
        shared = []
        for links in zip(*(chain[1:] for chain in chains), strict=False):
            if len({replace(link, number=0) for link in links}) > 1:
                break
            shared += self._add_frame(links[0], host, is_certain=len(chains) == 1)
        if len(chains) == 1 and not chains[0][-1].is_awaited:
            last = self._debuggee.stacks[shared[-1]][0][0] if shared else own[-1]
            shared += await self._about_to_await(last.place, thread)
        return Awaiters(own[-1].index + 1, shared)

    async def _about_to_await(self, callee: Place, thread: int) -> list[int]:
        """Finds the thread that has started a call, and is still on its way to the `await` of it in that statement."""
        others = [it.id for it in await self._debuggee.threads() if it.id != thread]
        stacks = [await self._debuggee.frames(other, 0, 1 << 20) for other in others[:THREADS_SEARCHED]]
        found = [own for own in map(_own_frames, stacks) if own and await self._awaits(own[0], callee)]
        if len(found) != 1:
            return []
        self._debuggee.stacks[id := next(self._ids)] = [(it, await self._debuggee.frame_id(it)) for it in found[0]]
        return [id]

    async def _awaits(self, frame: Frame, callee: Place) -> bool:
        place, name = frame.place, (callee.function or "").rpartition(".")[2]
        file = self._assemblies.compiled(place.file)
        _, column = self.values.frames[await self._debuggee.frame_id(frame)]
        if not (file and place.function != callee.function and (here := file.statement_at(place.line, column))):
            return False
        text = "\n".join(file.lines[here.first - 1 : here.last])
        holds_lambda = place.file == callee.file and here.first <= (callee.line or 0) <= here.last
        calls = holds_lambda if name == "lambda" else re.search(rf"\b{re.escape(name)}\s*[(<]", text)
        return bool(calls and re.search(r"\bawait\b", text))

    async def _describe(self, host: int) -> list[list[Link]]:
        text, self._described = unquote((await self.values.read(host, "Dea.Awaiters.Describe()"))["value"]), host
        numbers = count()
        return [
            [
                Link(next(numbers), assembly, int(token) & 0xFFFFFF, int(state), is_awaited=bool(following))
                for link, following in pairwise([*chain.split("/"), "end"])
                if link
                for token, state, assembly in [link.split(":")]
            ]
            for chain in filter(None, text.split("|"))
        ]

    async def _may_be(self, link: Link, host: int) -> bool:
        """Says whether a running call's variables read as those of the frame."""
        shown = {it.path: it.found["value"] for it in await self.values.locals(host)}
        found = [item for item, _ in await self._locals(link, host)]
        values = {it.path: {other.found["value"] for other in found if other.path == it.path} for it in found}
        return all(value in values[name] for name, value in shown.items() if name in values)

    def _add_frame(self, link: Link, host: int, *, is_certain: bool) -> list[int]:
        """Returns the id of its stack; or nothing, for a call without symbols."""
        debuggee = self._debuggee
        path = next((it for it in map(Path, self._paths) if it.name == link.assembly), None)
        if not (path and (assembly := read_assembly(path)) and (symbols := assembly.symbols)):
            return []
        offset = dict(enumerate(symbols.awaits_in(link.method))).get(link.state)
        if offset is None or not (statement := symbols.statement_at(link.method, offset)):
            return []
        file, id = debuggee.paths.ours(statement.file), next(self._ids)
        function = source_name(f"{assembly.type_name('TypeDef', assembly.owner_of(link.method))}.MoveNext")
        place = Place(file=file, line=debuggee.lines.ours(file, statement.first), function=function)
        frame = Frame(thread=id, index=0, place=place, user=is_user_source(file), activation=id)
        slots = {0, *(slot for slot, scope in enumerate(symbols.hoisted_scopes(link.method), 1) if offset in scope)}
        if symbols.is_stale(statement.file, Path(file)):  # after a reload, the call may run either version
            frame, slots = replace(frame, place=replace(place, line=None)), {0}
        debuggee.stacks[id] = [(frame, id)]
        self.values.frames[id] = frame, statement.column
        self.values.awaiting[id] = partial(self._in_scope, link, host, slots, is_certain=is_certain)
        return [id]

    async def _in_scope(self, link: Link, host: int, slots: set[int], *, is_certain: bool) -> list[Item]:
        if not is_certain:
            message = "Several calls wait at that line, and dea cannot tell which of them is for this thread"
            raise DeaError("ambiguous", message, "Use run_step with kind out")
        if self._described != host:
            await self._describe(host)
        return [item for item, slot in await self._locals(link, host) if slot in slots]

    async def _locals(self, link: Link, host: int) -> list[tuple[Item, int]]:
        members, code = self.values.members, f"Dea.Awaiters.Locals({link.number})"
        array = await self.values.read(host, code) | {"evaluateName": code}
        found = []
        for local in await members.elements(array, 0, length_of(array)) if length_of(array) else ():
            name, slot, value = await named(members, local, "Name", "Slot", "Value")
            found.append((Item(unquote(name["value"]), value, host), number_of(slot)))
        return found


def _begins_task(frame: Frame) -> bool:
    return bool(_TASK_BEGINS.match(frame.place.function or ""))


def _own_frames(stack: Sequence[Frame]) -> list[Frame]:
    """Lists the user's frames in the innermost task on a stack."""
    return [it for it in takewhile(lambda it: not _begins_task(it), stack) if it.user]
