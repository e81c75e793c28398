"""Acts on each event that a debugger reports."""

import json
import signal
from collections.abc import Callable

from dea.api import (
    Captured,
    Covered,
    Crashed,
    DeaError,
    Event,
    Exited,
    Forked,
    Lost,
    Mirrored,
    Notice,
    Printed,
    Rebound,
    Resumed,
    Returned,
    Skipped,
    Spawned,
    Stopped,
)
from dea.sessions.breakpoints import listing
from dea.sessions.output import MAX_REPORT
from dea.sessions.process import DebuggedProcess
from dea.sessions.recorded import NOTHING, WHAT_IS_RECORDED
from dea.sessions.running import runner
from dea.sessions.running.goals import AlreadyRunning
from dea.sessions.session import Session
from dea.sessions.states import ENDED, State
from dea.wire.previews import clip

MAX_COMMAND = 120
SIGNAL_EXIT = 128
"""What a shell adds to the number of the signal that has ended a program."""

Adopt = Callable[[DebuggedProcess, Spawned], object]
"""Begins to debug a child process."""


def receive(process: DebuggedProcess, adopt: Adopt, event: Event) -> None:  # noqa: C901 - one case an event
    session = process.session
    match event:
        case Stopped():
            process.stops.put(event)
        case Captured():
            process.breakpoints.rows.add(event)
        case Returned():
            process.breakpoints.rows.end(event)
        case Exited():
            note_exit(process, event)
        case Crashed(message):
            process.finish(Exited(), DeaError("backend_crashed", message, ENDED))
        case Lost(error):
            _lose(process, error)
        case Rebound(id, binding):
            process.breakpoints.rebind(id, binding)
        case Forked() if session.breakpoints.by_id or session.recorded:
            session.warnings.once(_children_run_free(session))
        case Notice(message):
            session.warnings.once(message)
        case Printed(stream, text):
            session.print(stream, text)
        case Resumed() if process.state is State.STOPPED:
            runner.start(process, AlreadyRunning())
        case Resumed():
            process.stops.withdraw()
        case Spawned():
            adopt(process, event)
        case Covered(wake):
            session.debugged += 1
            session.wakers |= {wake} if wake else set()
        case Mirrored(update) if session.recorded:
            session.recorded.update = update
        case Skipped(why):
            session.skipped = why


def note_exit(process: DebuggedProcess, exited: Exited, failure: DeaError | None = None) -> None:
    session = process.session
    process.breakpoints.captures.finish()
    if process.is_main and not failure and (session.debugged or not session.is_supervised):
        process.breakpoints.warn_of_destination(final=True)
        for warning in (*listing.unbound(session.breakpoints, final=True), *listing.missed(session.breakpoints)):
            session.warnings.add(warning)
    elif process.status.stop and process.is_named:
        session.warnings.add(f"Process {process.sid} has ended while it was stopped")
    if process.is_main and not failure and exited.code != 0:
        _note_crash(session, exited)
    says_so_itself = session.question and not session.answered
    if process.is_main and not (failure or says_so_itself) and session.recorded and session.recorded.is_empty:
        session.warnings.add(f"{NOTHING}. {WHAT_IS_RECORDED}")
    process.finish(exited, failure)


def _note_crash(session: Session, exited: Exited) -> None:
    session.console.drain()
    if not (
        crash := session.backend.find_crash(session.target, session.output.since(session.output.mark - MAX_REPORT))
    ):
        return
    number = getattr(signal, crash.signal, 0)
    if exited.signal or exited.code == SIGNAL_EXIT + number:
        session.crash = crash
        session.output.withhold(crash.sums_up)
    else:  # the command has outlived that process
        at = "".join(f" at {session.sources.label(it)}" for it in crash.stack[:1])
        session.warnings.add(f"A process got {crash.signal}{at}. {crash.hint}")


def _lose(process: DebuggedProcess, error: DeaError) -> None:
    process.lost = error
    process.session.warnings.add(error.message)
    process.stops.fail(error)
    if process.state is State.STOPPED:
        runner.start(process, AlreadyRunning())
    process.session.notify()


def _children_run_free(session: Session) -> str:
    loss, cure = "breakpoints do not hit there", "They do"
    if not session.breakpoints.by_id:
        loss, cure = "it is not recorded", "It is"
    warning, target = f"The program started a child process: {loss}", session.target
    if target.launches and not target.command and (command := session.backend.command_for(target)):
        return f"{warning}. {cure} with command={json.dumps(clip(command, MAX_COMMAND))}"
    return warning
