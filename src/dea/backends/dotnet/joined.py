"""Debugs a process of a command, which the start-up hook holds until the adapter has attached."""

from collections.abc import Sequence
from dataclasses import replace

from dea.api import Frame, Move, Notice, Stopped, Target
from dea.backends.dotnet.debuggee import DotnetDebuggee
from dea.backends.dotnet.failures import Failure, decode
from dea.dap import Adapter, Body

_STOP = "Dea.Stop.At("
"""The hook's method that stops at a failing test."""
_DISPATCH = ("Dea.", "System.AppContext.", "System.Runtime.EH.", "[")
"""How the frames begin that lie between it and the one that has thrown."""
_ELSEWHERE = 255
_REMARK = "You are debugging a Release build"


class JoinedDebuggee(DotnetDebuggee):
    """Adds failing tests to an adapter's own debuggee, before which it goes in a class's bases."""

    def __init__(self, adapter: Adapter, target: Target) -> None:
        super().__init__(adapter, target)
        self.under_test = False
        """Whether a test has started it, and so may expect it to crash."""
        self._stops = 0
        self._hook_frame: int | None = None
        """The adapter's id for the frame of `_STOP`, while it is stopped there."""
        self._reported: set[str] = set()

    def stop_for(self, thread: int | None) -> int:
        """Tells a thread the number of this stop, if dea may be evaluating there. It is 0 while the program runs."""
        if self._thread is None:
            return 0
        return self._stops % (_ELSEWHERE - 1) + 1 if thread is None or thread in self.stacks else _ELSEWHERE

    def note_failed(self, report: Sequence[str]) -> None:
        """Warns of a test whose exception has reached the runner without a stop."""
        if (failure := Failure.read(report, self.paths)).id not in self._reported:
            self.emit(Notice(failure.warning()))

    async def stop_on_entry(self) -> None:
        if entry := self.assemblies.entry():
            await self.stop_at([entry], "entry")
        else:
            self.emit(Notice("There is no Main of yours to stop in. Set a breakpoint"))

    def receive(self, event: str, body: Body) -> None:
        """Leaves out what the adapter adds to the output: `Debug.WriteLine`, and a remark on each library."""
        self._stops += event == "stopped"
        if not (event == "output" and (body.get("category") == "stdout" or body["output"].startswith(_REMARK))):
            super().receive(event, body)

    async def fetch_stack(self, thread: int) -> list[Body]:
        """Leaves out the hook's frames at a failing test, so that the stack begins at the throw."""
        found = await super().fetch_stack(thread)
        names = [it["name"].rpartition("!")[2] for it in found]
        depth = next((depth for depth, name in enumerate(names) if not name.startswith(_DISPATCH)), 0)
        for frame, name in zip(found[:depth], names, strict=False):
            if name.startswith(_STOP):
                self._hook_frame = frame["id"] if thread == self._thread else self._hook_frame
                return found[depth:]
        return found

    async def explain(self, event: Body) -> Stopped:
        self._hook_frame = None
        if event["reason"] == "pause" and (thread := event.get("threadId")):
            await self.frames(thread, 0, 1)
            if self._hook_frame is not None:
                return await self._explain_failure(thread)
        stop = await super().explain(event)
        is_crash = stop.reason == "exception" and not stop.breakpoints
        return self.passing(stop) if is_crash and self.under_test else stop

    async def resume(self, move: Move) -> None:
        """Continues from the hook, where there is no next line to step to."""
        await super().resume(move if self._hook_frame is None else Move("continue"))

    async def _explain_failure(self, thread: int) -> Stopped:
        asked = {"expression": "report", "frameId": self._hook_frame, "context": "watch"}
        doubts, *report = decode((await self.request("evaluate", asked))["result"].strip('"'))
        failure = Failure.read(report, self.paths)
        frames = [frame for frame in await self.frames(thread, 0, 1 << 20) if frame.user]
        stop = Stopped(reason="exception", thread=thread, thread_count=len(await self.threads()))
        if failure.id in self._reported or (doubts and await self._is_caught(frames, doubts.splitlines())):
            return self.passing(stop)
        self._reported.add(failure.id)
        message = failure.message(frames[0].place if frames else None)
        return replace(stop, exception=str(failure.exception), message=message, test=failure.test)

    async def _is_caught(self, frames: Sequence[Frame], blocks: Sequence[str]) -> bool:
        """Says whether a frame is in one of the `try` blocks that the hook has its doubts about."""
        tries = [block.split(" ", 2) for block in blocks]
        seen = set()  # behind a running handler, netcoredbg lists its method again, at the place in the `try`
        for frame in frames:
            _, column = self.values.frames[await self.frame_id(frame)]
            for assembly, statement in self.assemblies.statements_at(frame.place, column):
                method = f"{statement.method} {assembly.path.name}"
                spans = [(int(start), int(end)) for start, end, owner in tries if owner == method]
                if method not in seen and any(start <= statement.offset < end for start, end in spans):
                    return True
                seen.add(method)
        return False
