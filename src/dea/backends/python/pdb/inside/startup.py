"""Starts the agent: in a program that dea has launched, or in a process that joins a session."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import json
import os
import signal
import sys
import threading
import warnings
from functools import partial
from time import sleep
from types import FrameType, TracebackType
from typing import Any, Callable

from ....inside.channel import Channel
from ....messages import Call, ForkedEvent, StopInfo, answer
from ...inside import failed_tests, files, program
from ...inside.collector import collector
from ...inside.descriptors import set_aside
from ...inside.isolation import real_sys
from ...inside.jobs import MAIN_THREAD, YIELD_TIME, Deadline, in_own_thread, own_threads
from ..messages import Event, ExitingEvent, Settings
from . import recorder
from .audit_hook import AuditHook
from .breakpoint_table import BreakpointTable
from .operations import AgentOperations
from .threads import Threads
from .tracer import Tracer

if sys.version_info >= (3, 12):
    from .monitoring import Monitoring as Events
else:
    from .settrace import SetTrace as Events


def launched(site: str, imported: set[str]) -> Agent:
    """Hides how the agent came in: through the folder `site` on PYTHONPATH, and with these imports."""
    settings: Settings = json.loads(os.environ.pop("DEA_AGENT"))
    entries = os.environ.pop("PYTHONPATH").split(os.pathsep)
    if path := [entry for entry in entries if settings["follow"] or os.path.abspath(entry) != site]:
        os.environ["PYTHONPATH"] = os.pathsep.join(path)
    program.unhide(imported, settings["program"])
    ends = [_take_descriptor(int(number)) for number in os.environ.pop("DEA_CHANNEL").split(",")]
    return Agent(Channel(ends[0], ends[-1]), settings)


def joined(connection: int, answer: str, in_test: bool, script: str | None, imported: set[str]) -> Agent:
    """Makes the agent of a process that has connected to the server, and has been answered with its settings."""
    settings: Settings = json.loads(answer)
    settings["program"] = script and os.path.abspath(script)
    program.unhide(imported, settings["program"])
    agent = Agent(Channel(kept := set_aside(connection), kept), settings)
    agent.tracer.in_test = in_test
    return agent


def _take_descriptor(number: int) -> int:
    """Gives a descriptor that the program's children will not inherit."""
    if sys.platform == "win32":
        import msvcrt

        number = msvcrt.open_osfhandle(number, os.O_BINARY)
    kept = set_aside(number)
    os.close(number)
    return kept


class Agent:
    """Hooks the tracer into the interpreter, and answers the server's calls in a thread of its own."""

    def __init__(self, channel: Channel[Event], settings: Settings) -> None:
        self._channel = channel
        self._threads = Threads()
        table = BreakpointTable(channel, libraries=settings["libraries"], recording=bool(settings["record"]))
        self.tracer = Tracer(channel, table, self._threads)
        self.tracer.engine = Events(self.tracer)
        self._operations = AgentOperations(self.tracer, settings)
        self._settings = settings
        self._thread_hook: Callable[[Any], object] | None = None
        self._forks_for_server = False
        self.tracer.follows = settings["follow"]
        self.on_test: Callable[[], None] = lambda: None
        self.after_fork: Callable[[], None] = lambda: None
        """Is called in a forked child, once the agent is off there."""

    def start(self) -> None:
        """Returns when the server lets the program go on."""
        self._threads.begin_stop()
        if "PYTHONBREAKPOINT" not in os.environ:
            real_sys.breakpointhook = lambda *_, **__: self.tracer.on_breakpoint_call(sys._getframe(1))
        if not self._thread_hook:  # a forked child has its parent's
            self._install_hooks()
        self.tracer.engine.start()  # before the wait, in which the threads of a late joiner could pass a breakpoint
        self._threads.park(None, lambda: in_own_thread(self._serve))
        collector.restore()

    def reconnect(self, connection: int, answer: str, in_test: bool) -> None:
        """Makes a forked child's copy of the agent its own, with no breakpoints yet. `start` follows."""
        self._settings["stop_on_entry"] = json.loads(answer)["stop_on_entry"]
        self._channel.open(kept := set_aside(connection), kept)
        own_threads.clear()
        self._threads.reset()
        self.tracer.breakpoints.clear()
        self.tracer.step, self.tracer.in_test = None, in_test
        self._operations = AgentOperations(self.tracer, self._settings)

    def note_sources(self, texts: dict[str, bytes]) -> None:
        """Takes over what the standby has read of the user's files."""
        files.note_sources(texts)
        texts.clear()

    def end_auditing(self) -> None:
        """Spares the program the standby's audit hook, which has done its work."""
        AuditHook({}).remove()

    def _install_hooks(self) -> None:
        if record := self._settings["record"]:  # `loading` has then imported this module
            tracer = self.tracer
            recording = recorder.starting.Recording(record, tracer.notify, tracer.breakpoints.load, tracer.catch_fatal)
            tracer.recording, self._threads.unrecorded = recording, recording.muted
        failed_tests.report_to(self._on_failed_test, lambda: self.on_test(), as_typed=self._settings["as_typed"])
        self._thread_hook, threading.excepthook = threading.excepthook, self._on_thread_death
        with contextlib.suppress(OSError, ValueError, RuntimeError, AttributeError):  # stderr may be no file by now
            faulthandler.enable(
                2, all_threads=False
            )  # a crash in C leaves no frame to stop in, but this names the line
        if sys.platform != "win32":
            with contextlib.suppress(ValueError):  # in another thread. The standby's handler then passes it on
                signal.signal(signal.SIGURG, self.on_sigurg)
            os.register_at_fork(before=self._before_fork, after_in_child=self._leave_parent)
        atexit.register(self._on_exit)

    def _on_failed_test(self, name: str, error: BaseException, traceback: TracebackType | None) -> None:
        named = {"test": name} if self._settings["as_typed"] else {"message": f"{name} failed"}
        self.tracer.on_failed_test(StopInfo("exception", **named), error, traceback)  # type: ignore[arg-type]

    def _serve(self) -> None:
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are all the program's
        for call in self._channel.calls():
            self._check_tracing()
            if call.timeout is None:
                self._answer(call)
            else:  # this thread stays free to read a call to interrupt it
                self._operations.deadline = Deadline(call.timeout)
                in_own_thread(partial(self._answer, call))
        self._threads.abandon()

    def _answer(self, call: Call) -> None:
        with self.tracer.unrecorded() if self._threads.stopped else contextlib.nullcontext():
            reply = answer(call, [self._operations])
        self._channel.send(reply)

    def _on_thread_death(self, death: Any) -> None:
        if death.exc_value is not None:
            self.tracer.on_fatal(death.exc_value, death.exc_traceback)
        if self._thread_hook:
            self._thread_hook(death)

    def on_sigurg(self, number: int, frame: FrameType | None) -> None:
        """Breaks into C code that keeps the GIL but heeds signals, as a regex match does."""
        parked = self._threads.parked.get(MAIN_THREAD)
        if parked and (job := parked.job):
            job.on_sigurg()
        elif frame and not parked:
            sleep(YIELD_TIME)
            self._threads.park_if_held(frame)

    def _before_fork(self) -> None:
        self._forks_for_server = self._threads.is_exempt() and not self._threads.abandoned
        if not self.tracer.follows:
            self._channel.send(ForkedEvent())
        if threading.active_count() == 1:  # then it is the agent's thread that Python would warn of
            warnings.filterwarnings("ignore", r"This process .* is multi-threaded", DeprecationWarning)

    def _leave_parent(self) -> None:
        """Turns the agent off in a forked child, which must neither wait nor write to its parent's channel."""
        self._channel.close()
        self.tracer.engine.stop()
        self._threads.abandoned = True
        collector.release()
        if not self._forks_for_server:  # an evaluation would wait for a child that had stopped
            self.after_fork()

    def _on_exit(self) -> None:
        self._check_tracing()
        self.tracer.breakpoints.unbind_unreachable()
        self._channel.send(ExitingEvent(self.tracer.breakpoints.hit_counts()))
        self.tracer.engine.stop()
        self.tracer.symptoms.update([])

    def _check_tracing(self) -> None:
        if self.tracer.engine.lost and self.tracer.breakpoints.points:
            message = "A RecursionError or a tracer in C ended tracing: breakpoints miss. Python 3.12+ is immune"
            self.tracer.notify(message)
