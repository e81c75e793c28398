"""Answers `session_reload`: applies edited source in each of a session's processes, and moves the breakpoints."""

import contextlib
from collections.abc import Iterator, Sequence

from dea.api import DeaError, Feature, Reloaded
from dea.sessions import features
from dea.sessions.cancelling import uninterrupted
from dea.sessions.process import DebuggedProcess
from dea.sessions.running.report import take_warnings
from dea.sessions.running.waiting import until_all_joined, until_launched
from dea.sessions.states import State
from dea.sessions.stops.stop import with_frames
from dea.source import locations
from dea.wire.reply import Entries, Reply, entries

MAX_NAMED = 3
"""How many of the calls under way the warning names."""


async def reload(process: DebuggedProcess, name: str | None) -> Reply:
    features.require(process.session.backend, Feature.RELOAD)
    file = process.sources.find(name) if name else None
    if name and not file:
        raise locations.no_such_file(name)
    await until_launched(process)
    await until_all_joined(process)
    process = process if process.launched and process.state is not State.EXITED else process.current
    async with process.lock:
        process.require("reload")
        results = await uninterrupted(_reload_everywhere(process, file))
    session, label = process.session, process.sources.label
    if not any(it.files for it in results):
        session.warnings.add(f"There is no edit to {'that file' if file else 'any file'} that a reload applies to")
    if calls := list(dict.fromkeys(label(place) for it in results for place in it.under_way)):
        more = f" and {len(calls) - MAX_NAMED} more" * (len(calls) > MAX_NAMED)
        session.warnings.add(f"A call under way keeps its old code: {', '.join(calls[:MAX_NAMED])}{more}")
    functions = dict.fromkeys(label(place) for it in results for place in it.functions)
    warnings = [*dict.fromkeys(note for it in results for note in it.notes), *take_warnings(process)]
    session.console.drain()
    return Reply.of(reloaded=Entries(list(functions)), **session.output.take_unreported(), warn=entries(warnings))


async def _reload_everywhere(process: DebuggedProcess, file: str | None) -> Sequence[Reloaded]:
    """Takes no lock of the other processes, as setting a breakpoint does not."""
    session, results = process.session, {}
    family = [it for it in process.family if it.launched and it.state is not State.STARTING]
    warnings: list[str] = []
    moves = session.breakpoints.moves(file, warnings.append)
    for member in family if len(family) > 1 else ():
        with _unless_exited(member):
            await member.debuggee.check_reload(file)
    for member in family:
        with _unless_exited(member):
            results[member] = await member.debuggee.reload(file, member.breakpoints.lines_after(moves))
    session.breakpoints.move(moves)
    for warning in warnings:
        session.warnings.add(warning)
    for sources in {session.sources, process.main.sources, *(it.sources for it in family)}:
        sources.note_reload({path for it in results.values() for path in it.files})
    for member, result in results.items():
        member.breakpoints.follow_reload(result.bindings)
        if stop := member.status.stop:
            stop.frames = (await with_frames(member.debuggee, stop)).frames
            stop.edits += 1
    return list(results.values())


@contextlib.contextmanager
def _unless_exited(process: DebuggedProcess) -> Iterator[None]:
    """A child may end at any time."""
    try:
        yield
    except DeaError as error:
        if error.code != "wrong_state" or process.is_main:
            raise
