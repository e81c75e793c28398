"""Launches a session: builds the program, starts it under its debugger, sets the breakpoints, and runs it."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from dea.api import DeaError, Debuggee, Exited, Host, Location, Spawned, Target
from dea.sessions.process import DebuggedProcess
from dea.sessions.running import events, runner, setting_breakpoints
from dea.sessions.running.goals import Continue
from dea.sessions.session import Session
from dea.sessions.starting import commands
from dea.sessions.states import State

ANNOUNCED = 3
"""How many of the children that `follow` finds are named in a warning."""
DRAIN = 0.3
"""Seconds that a run's children get to finish, once it has ended."""


def launch(session: Session, *, strict: bool) -> DebuggedProcess:
    """Returns the main process at once. Unless `strict`, a breakpoint that is refused costs only a warning."""
    main = DebuggedProcess(session)
    main.start_task(_build_and_run(main, strict))
    return main


async def _build_and_run(main: DebuggedProcess, strict: bool) -> None:
    target = await _built(main)
    main.session.runs_command = bool(target.command)
    await (_supervise if main.session.is_supervised else _launch)(main, target, strict)


async def _launch(main: DebuggedProcess, target: Target, strict: bool) -> None:
    await _take_over(main, partial(main.session.backend.start, target))
    await _add_breakpoints(main, strict)
    await runner.run_to_stop(main, Continue(), main.status.resume())


async def _supervise(main: DebuggedProcess, target: Target, strict: bool) -> None:
    """Runs a command, or a program that is repeated, until a run stops or fails. Only its children are debugged."""
    session = main.session
    await _add_breakpoints(main, strict)
    session.breakpoints.unchecked = set(session.breakpoints.by_id if strict else ())
    if target.command and not target.via:
        target = await commands.prepare(session.backend, target, _host(main))
    main.status.resume()
    while True:
        session.runs += 1
        mark = session.output.mark
        exited = await (_run_command if target.command else _run_program)(main, target)
        if exited.code != 0 or session.stopped or session.runs >= target.repeat:
            break
        session.renew_console()
    session.console.drain()
    failure = None
    if target.command and exited.code and not session.stopped:
        output = session.output.since(mark)
        failure = commands.failure(exited, output, target.root, session.backend.find_build_errors(target, output))
    if not (failure or session.debugged):
        session.warnings.add(commands.nothing_debugged(session.backend, session.skipped))
    events.note_exit(main, exited, failure)


async def _run_command(main: DebuggedProcess, target: Target) -> Exited:
    main.launcher.console = main.session.console
    if target.via:
        remote = await main.session.backend.start_via(target, _host(main))
        try:
            exited = await _outlast(main, remote.wait())
        finally:
            await remote.end()
    else:
        shell = await main.launcher.start_program(commands.in_shell(target))
        main.shell_pid = shell.pid
        exited = await _outlast(main, shell.wait())
        await main.launcher.end(shell)
    for child in list(main.children):
        await child.end()
    return exited


async def _outlast(main: DebuggedProcess, command: Awaitable[Exited]) -> Exited:
    """Waits for the command, and then for the children that are worth it."""
    exited = await command
    await main.session.wait(lambda: not main.children, DRAIN)
    # One that runs on in the background ends with the command, unless the agent is looking at it.
    await main.session.wait(lambda: not any(child.status.stops for child in main.children), math.inf)
    if left := len(main.family) - 1:
        main.session.warnings.once(f"The command left {left} of its processes running, which dea has ended")
    return exited


async def _run_program(main: DebuggedProcess, target: Target) -> Exited:
    child = _adopt(main, Spawned(None, partial(main.session.backend.start, target)))
    await main.session.wait(lambda: child not in main.children, math.inf)
    child.status.raise_failure()
    return child.exit


def _adopt(parent: DebuggedProcess, spawned: Spawned) -> DebuggedProcess:
    """Debugs a child process, with the session's breakpoints."""
    main, session = parent.main, parent.session
    child = DebuggedProcess(session, main, session.sources.since(spawned.loaded or time.time()))
    if session.is_supervised:
        main.sources = child.sources
        session.breakpoints.follow_edits(child.sources, session.warnings.add)
    session.debugged += 1
    session.breakpoints.several_processes = True
    if not session.is_supervised and session.debugged <= ANNOUNCED:
        session.warnings.add(f"A child process is session {child.sid}")
    child.start_task(_join(child, spawned))
    if main.state is State.EXITED:
        child.finish(Exited())
    return child


async def _join(child: DebuggedProcess, spawned: Spawned) -> None:
    await _take_over(child, spawned.start)
    await setting_breakpoints.bind_in_child(child)
    await runner.run_to_stop(child, Continue(), child.status.resume())


async def _built(main: DebuggedProcess) -> Target:
    session = main.session
    conditions = [it.condition for it in session.breakpoints.initial.values() if it.condition and not it.capture]
    target = replace(session.target, conditions=conditions)
    if target.build:
        target = await session.backend.build(target, _host(main))
        session.output.take_unreported()  # the log of a build that worked is only for whoever asks
        main.status.built()
    return target


async def _take_over(process: DebuggedProcess, start: Callable[[Host], Awaitable[Debuggee]]) -> None:
    process.take_over(await start(_host(process)))
    await process.sources.freshness.check_builds(process.debuggee)


async def _add_breakpoints(main: DebuggedProcess, strict: bool) -> None:
    for id, request in main.session.breakpoints.initial.items():
        try:
            await setting_breakpoints.add(main, request, id)
        except DeaError as error:
            if strict:
                raise
            main.session.warnings.add(f"bp {id} was dropped: {error.message}")


def _host(process: DebuggedProcess) -> Host:
    def locations() -> list[Location]:
        return [it.location for it in process.session.breakpoints.shared().values()]

    recorded = process.session.recorded
    return Host(
        process.launcher, partial(events.receive, process, _adopt), locations, recorded.folder if recorded else None
    )
