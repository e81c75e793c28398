"""Puts questions to a session's recording: where a value came from, which calls were made, and how two differ."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dea.api import Backend, DeaError, Feature, Line
from dea.sessions.process import DebuggedProcess
from dea.sessions.recorded import Recorded
from dea.sessions.running.last_writes import last_writes
from dea.sessions.states import State
from dea.sessions.traces.filters import Filter, UntestableError
from dea.source import locations
from dea.source.patterns import Pattern
from dea.wire.previews import clip
from dea.wire.reply import Reply, entries, words

if TYPE_CHECKING:
    from dea.recording.call_lists import CallRow
    from dea.recording.run import Recording
    from dea.recording.subjects import Place

EXCEPTION_WIDTH = 64
_NAME = re.compile(r"[A-Za-z_][\w.\[\]']{0,60}")


@dataclass(frozen=True)
class Why:
    value: str | None = None
    expr: str | None = None
    output: str | None = None
    line: str | None = None
    call: str | None = None
    expected: str | None = None


def recorded(process: DebuggedProcess) -> Recorded:
    session = process.session
    if session.recorded:
        return session.recorded
    if Feature.RECORDING in session.backend.features:
        raise _not_recorded(process)
    raise refusal(session.backend, session.installed)


def _not_recorded(process: DebuggedProcess) -> DeaError:
    hint = "Start it with session_start(record=true, command=LINE)"
    return DeaError("wrong_state", f"Session {process.main.sid} is not recorded", hint)


def refusal(backend: Backend, installed: Iterable[Backend]) -> DeaError:
    """Says what a backend without `Feature.RECORDING` offers instead, and which other records its language."""
    if _logs_instructions(backend):
        hint = "With record=true, trace_why(expr=NAME) at a stop gives the last writes to a variable"
        return DeaError("unsupported", f"The {backend.name} backend records only instructions", hint)
    hint = "A breakpoint at watch:NAME stops at each write, and a capture records values for trace_query"
    for other in installed:
        if "record" in other.options and set(other.suffixes) & set(backend.suffixes) and other is not backend:
            hint += f'. backend="{other.name}" can record'
    return DeaError("unsupported", f"The {backend.name} backend cannot record a run", hint)


def _logs_instructions(backend: Backend) -> bool:
    features = backend.features
    return Feature.REVERSE in features and Feature.RECORDING not in features and "record" in backend.options


async def why(process: DebuggedProcess, asked: Why) -> Reply:
    if _logs_instructions(process.session.backend) and asked.expr and asked == Why(expr=asked.expr):
        if not process.session.target.flag("record"):
            raise _not_recorded(process)
        return _warned(await last_writes(process, asked.expr), process.session.unrecorded.take())
    kept, stop = recorded(process), _stop_of(process)
    search = Pattern(asked.output, "output").last_match if asked.output is not None else None
    line = _line(process, asked.line) if asked.line else None
    if process.is_busy and not (asked.call or asked.value or asked.output or line) and asked.expr:
        raise DeaError("wrong_state", "The program is running", "Pass call, or run_pause first")

    def answer(recording: "Recording") -> Reply:
        from dea.recording import why

        return why.why(
            recording,
            why.Question(asked.value, asked.expr, search, line, asked.call, asked.expected, stop and _place(*stop)),
        )

    try:
        return _warned(await kept.ask(answer), process.session.unrecorded.take())
    except DeaError as error:
        if error.code == "not_found" and _NAME.fullmatch(asked.value or ""):
            error.hint += f'. For a variable: trace_why(expr="{asked.value}")'
        raise


def _warned(reply: Reply, warnings: Sequence[str]) -> Reply:
    earlier = reply.fields["warn"].items if "warn" in reply.fields else []
    return reply.add(warn=entries([*warnings, *earlier]))


async def first_answer(process: DebuggedProcess) -> Reply | None:
    """Answers the question that the session was started with, if this is its first stop or its exit."""
    question = None if process.session.answered else process.session.question
    if not question or not (process.status.stop or (process.is_main and process.state is State.EXITED)):
        return None
    try:
        return await why(process, Why(None if question[0] == "?" else question[0], expected=question[1]))
    except DeaError as error:
        return Reply.of(warn=entries([f"why: {error.message}. {error.hint}"]))


def add_answer(reply: Reply, answer: Reply, warn: Callable[[str], None]) -> None:
    """Puts it ahead of the variables. Of an exception, such as a test's long comparison, only the start is kept."""
    if exception := reply.fields.get("exception") if "why" in answer.fields else None:
        reply.add(exception=words(clip(exception.text.partition("\n")[0], EXCEPTION_WIDTH)))
    for warning in answer.fields.pop("warn").items if "warn" in answer.fields else ():
        warn(warning)
    later = {name: reply.fields.pop(name) for name in ("callers", "vars") if name in reply.fields}
    reply.add(**answer.fields).add(**later)


def _stop_of(process: DebuggedProcess) -> tuple[int | None, str, int, str | None, bool, str | None] | None:
    stop = process.status.stop
    frame = stop and next((it for it in stop.frames if it.user), stop.shown)
    if not (stop and frame and frame.place.file and frame.place.line):
        return None
    has_begun = bool(stop.exception or frame.index or stop.returned)
    return process.pid, frame.place.file, frame.place.line, frame.place.function, has_begun, frame.place.text


def _place(pid: int | None, file: str, line: int, function: str | None, has_begun: bool, text: str | None) -> "Place":
    from dea.recording.subjects import Place

    return Place(pid, file, line, function, has_begun, text)


def _line(process: DebuggedProcess, text: str) -> tuple[str, int]:
    location = locations.resolve(locations.parse(text).where, process.sources)
    if not isinstance(location, Line):
        raise DeaError("bad_argument", f"line is not FILE:LINE: {text}", "For example, cart.py:31")
    return location.file, location.line


async def calls(
    process: DebuggedProcess, function: str | None, where: str | None, call: str | None, *, by_time: bool
) -> Reply:
    skipped: list[str] = []

    def matching(columns: Sequence[str], rows: Iterator["CallRow"]) -> Iterator["CallRow"]:
        test, previous = Filter(where or "", columns), None
        for row in rows:
            try:
                yield from [row] if test(row, previous) else []
            except UntestableError as error:
                skipped.append(str(error))
            previous = row

    def answer(recording: "Recording") -> Reply:
        from dea.recording import call_lines, call_lists, call_tree

        if call:
            return call_lines.lines_of(recording, call)
        if function:
            return call_lists.of_function(recording, function, matching if where else None, by_time=by_time)
        return call_tree.by_own_time(recording) if by_time else call_tree.tree(recording)

    reply = await recorded(process).ask(answer)
    untested = [f"{len(skipped)} calls could not be tested: {why}" for why in skipped[:1]]
    return _warned(reply, [*untested, *process.session.unrecorded.take()])


async def compare_calls(process: DebuggedProcess, a: str, b: str | None) -> Reply:
    def answer(recording: "Recording") -> Reply:
        from dea.recording import comparing

        if b is None:
            return comparing.only(recording, a)
        return comparing.first_difference(comparing.of_call(recording, a), comparing.of_call(recording, b))

    return _warned(await recorded(process).ask(answer), process.session.unrecorded.take())


async def compare_runs(a: DebuggedProcess, b: DebuggedProcess) -> Reply:
    first = await recorded(a).read()

    def answer(second: "Recording") -> Reply:
        from dea.recording import comparing

        return comparing.of_runs(first, second)

    return _warned(await recorded(b).ask(answer), [*a.session.unrecorded.take(), *b.session.unrecorded.take()])
