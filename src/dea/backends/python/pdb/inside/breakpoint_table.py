"""Keeps the breakpoints, and works out which of them apply to each code object."""

from __future__ import annotations

import contextlib
from types import CodeType, FrameType
from typing import Callable

from ....inside.channel import Channel
from ....messages import BindingInfo, ReboundEvent
from ...inside.files import File, file_of, loaded_modules
from ...inside.flow import lines_of
from ...inside.outline import NOT_PYTHON, outline_of
from ...inside.stacks import callers
from ..messages import Event
from .breakpoints import (
    Breakpoint,
    EscapeBreakpoint,
    FunctionBreakpoint,
    LineBreakpoint,
    ThrowBreakpoint,
    WithinBreakpoint,
)
from .inline_conditions import InlineConditions, RewrittenCode
from .recorder import is_recording
from .trap import TrappedCode
from .watches import WatchBreakpoint

CO_OPTIMIZED = 1
"""The flag of a function's code."""
MAX_CODES = 200_000
_SPAWNERS = ("_execute_child", "spawnv_passfds")
_OUTERMOST = ("<module>", "_run_module_as_main")


class CodeInfo:
    """What the tracer needs to know of one code object."""

    __slots__ = (
        "calls",
        "code",
        "entry",
        "file",
        "hits",
        "hits_first_line",
        "loads",
        "quiet",
        "rewritten",
        "shares",
        "silent_line",
        "spawns",
        "tests",
        "trapped",
        "user",
    )

    def __init__(
        self,
        code: CodeType,
        points: list[Breakpoint],
        user: bool,
        rewritten: RewrittenCode | None,
        trapped: TrappedCode | None,
        recording: bool,
    ) -> None:
        self.code = code  # held, so that its id names nothing else
        self.file = file_of(code)
        self.user = user
        self.rewritten, self.trapped = rewritten, trapped
        self.calls = [it for it in points if isinstance(it, FunctionBreakpoint) and it.name.matches(code)]
        """The breakpoints on its calls."""
        self.entry: int | None = None
        """The offset of a call's first line event, once those breakpoints have met one."""
        self.spawns = self.file.standard and code.co_name in _SPAWNERS
        """Whether it starts a child process."""
        self.loads = code.co_name == "<module>" and any(it.place and it.place.file == self.file.path for it in points)
        """Whether it is a module with breakpoints, which are checked again when it has run."""
        self.shares = bool(code.co_cellvars or code.co_freevars)
        """Whether other calls can change its variables."""
        self.hits: dict[int, list[LineBreakpoint]] = {}
        """By offset, the breakpoints that a line event there is a hit of."""
        for point in points:
            if isinstance(point, LineBreakpoint) and point.is_found_in(self.file):
                ignored = rewritten.testing if rewritten else ()
                offsets = point.offsets_in(trapped.plain if trapped else code, self.file, ignored)
                for offset in (new for it in offsets for new in trapped.offsets.get(it, ())) if trapped else offsets:
                    self.hits.setdefault(offset, []).append(point)
        self.hits_first_line = any(
            self.file.line_then(it.line) == code.co_firstlineno for hit in self.hits.values() for it in hit
        )
        self.silent_line = _recorders_line(code) if recording and not self.hits_first_line else None
        """The line whose events are only the recorder's, as a call begins or ends."""
        self.tests = {
            offset: first.condition
            for offset, (first, *others) in self.hits.items()
            if first.condition
            and not (others or self.calls or rewritten or recording)
            and first.condition.is_direct_in(code)
        }
        """For an offset with one breakpoint: its condition. While that is false, an engine need not call the tracer."""
        self.quiet = not (self.hits or self.calls or self.spawns or code.co_name in _OUTERMOST)
        """Whether its calls can pass unseen, unless a step or a stop is under way."""

    def is_entry_trap(self, offset: int) -> bool:
        trap = self.trapped and self.trapped.traps.get(offset)
        return bool(trap and trap.is_entry)


def _recorders_line(code: CodeType) -> int | None:
    if code.co_name == "<module>":
        return 0
    has_own_line = code.co_flags & CO_OPTIMIZED and not code.co_name.startswith("<") and len(lines_of(code)) > 1
    return code.co_firstlineno if has_own_line and is_recording(code) else None


class BreakpointTable:
    def __init__(self, channel: Channel[Event], *, libraries: bool, recording: bool = False) -> None:
        self.recording = recording
        """Whether the run is recorded. The tracer then tests each condition itself, unrecorded."""
        self._channel = channel
        self._libraries = libraries
        self.points: list[Breakpoint] = []
        self.infos: dict[int, CodeInfo] = {}
        """By the id of the code object: two of those from different files can be equal."""
        self.throws: list[ThrowBreakpoint] = []
        self.escapes: list[EscapeBreakpoint] = []
        self.watches: list[WatchBreakpoint] = []
        self.until: WithinBreakpoint | None = None
        self.needs_every_call = False
        """Whether any call of the user's may matter."""
        self.testing: dict[int, frozenset[int]] = {}
        """By the id of the code, the offsets of the conditions that have been compiled into it."""
        self.inlined = InlineConditions(self.testing)
        self.trapped: dict[int, TrappedCode] = {}
        """By the id of the code."""
        self.on_change: Callable[[list[Breakpoint]], None] = lambda _: None
        self._loaded = dict.fromkeys(file for _, file in loaded_modules())

    def add(self, point: Breakpoint) -> BindingInfo:
        self._replace([*self.points, point])
        if point.why and any(point.is_found_in(file) for file in list(self._loaded)):
            point.why = point.why_unreachable()
        return point.binding()

    def remove(self, id: int) -> None:
        self._replace([point for point in self.points if point.id != id])

    def clear(self) -> None:
        self._replace([])

    def follow_reload(self, files: list[File], lines: dict[int, int]) -> dict[int, BindingInfo]:
        """Moves line breakpoints to these lines, and finds functions anew. Returns the bindings of all those."""
        bindings, reloaded = {}, {file.real for file in files}
        for point in self.points:
            if isinstance(point, LineBreakpoint) and (point.id in lines or point.file.real in reloaded):
                point.move(lines.get(point.id, point.line), loaded=any(map(point.is_found_in, list(self._loaded))))
                bindings[point.id] = point.binding()
            elif isinstance(point, FunctionBreakpoint) and (
                place := next(filter(None, map(point.name.find_in, files)), None)
            ):
                point.place, point.why = place, None
                bindings[point.id] = point.binding()
        self._replace(list(self.points))
        return bindings

    def is_testing(self, frame: FrameType) -> bool:
        """Says whether a condition in the code has called this frame, as a property or an operator would be."""
        testing = self.testing
        return bool(testing) and any(it.f_lasti in testing.get(id(it.f_code), ()) for it in callers(frame.f_back))

    def note_traps(self, trapped: TrappedCode) -> None:
        self.trapped[id(trapped.code)] = trapped
        if trapped.testing:
            self.testing[id(trapped.code)] = trapped.testing

    def hit_counts(self) -> dict[int, int]:
        return {point.id: point.counter.hits for point in self.points}

    def function_names(self) -> list[str]:
        """Lists the functions in the user's loaded files."""
        names = []
        for file in list(self._loaded):
            with contextlib.suppress(*NOT_PYTHON):
                names += [".".join(it.names) for it in outline_of(file).functions] if file.user else []
        return names

    def info(self, code: CodeType) -> CodeInfo:
        info = self.infos.get(id(code))
        while info is None:
            points, file = self.points, file_of(code)
            self.load(file)
            if len(self.infos) > MAX_CODES:  # a program that makes code without end
                self.infos.clear()
            user = file.user or (self._libraries and not file.own and not file.path.startswith("<"))
            info = self.infos[id(code)] = CodeInfo(
                code, points, user, self.inlined.installed.get(id(code)), self.trapped.get(id(code)), self.recording
            )
            if points is not self.points:  # the agent's thread changed them meanwhile
                info = None
        return info

    def load(self, file: File) -> None:
        """Notes that the program has loaded a file, and binds the breakpoints that were waiting for it."""
        if file not in self._loaded and not file.is_earlier:
            self._loaded[file] = None
            for point in self.points:
                if point.why and point.is_found_in(file):
                    self.bind(point)

    def bind(self, point: Breakpoint) -> None:
        """Makes a breakpoint bound, if it was pending."""
        if point.why:
            point.why = None
            self.announce(point)

    def unbind_unreachable(self) -> None:
        """Makes pending again the breakpoints in functions that have by now been replaced with C code."""
        for point in self.points:
            if not point.counter.hits and (why := point.why_unreachable()) and why != point.why:
                point.why = why
                self.announce(point)

    def announce(self, point: Breakpoint) -> None:
        """Tells the server that a breakpoint's binding has changed."""
        self._channel.send(ReboundEvent(point.id, point.binding()))

    def _replace(self, points: list[Breakpoint]) -> None:
        self.points = points
        self.throws = [point for point in points if isinstance(point, ThrowBreakpoint)]
        self.escapes = [point for point in points if isinstance(point, EscapeBreakpoint)]
        self.watches = [point for point in points if isinstance(point, WatchBreakpoint)]
        self.until = next((point for point in points if isinstance(point, WithinBreakpoint)), None)
        self.needs_every_call = bool(self.throws or self.escapes or self.watches)
        self.inlined.update([point for point in points if isinstance(point, LineBreakpoint) and not self.recording])
        self.on_change(points)
        self.infos.clear()
