"""The agent of a program that dea has attached to. It sets only hooks that it can take out again, and does so."""

from __future__ import annotations

import atexit
import json
import os
import signal
import sys
import threading
from functools import partial
from types import FrameType
from typing import Any, Callable

from .....inside.channel import Channel
from ....inside import program, tasks
from ....inside.descriptors import set_aside
from ....inside.files import file_of, mark_as_own
from ....inside.isolation import real_sys
from ....inside.jobs import MAIN_THREAD
from ....inside.stacks import callers, other_threads
from ...messages import Event, Settings
from ..call_state import CallState
from ..monitoring import Monitoring
from ..reloading.reloader import keep_sources
from ..startup import Agent

assert sys.platform != "win32"


def attached(connection: int, line: bytes, imported: set[str]) -> Agent:
    """`line` has the settings, and the time at which the program started."""
    settings, started = json.loads(line)
    mark_as_own(sys._getframe(2).f_code)  # the script, which Python runs without its name
    program.unhide(imported, getattr(sys.modules["__main__"], "__file__", None))
    keep_sources(started)
    return AttachedAgent(connection, settings)


class AttachedAgent(Agent):
    def __init__(self, connection: int, settings: Settings) -> None:
        hooks = [(real_sys, "breakpointhook"), (real_sys, "excepthook"), (threading, "excepthook")]
        hooks += [(real_sys.modules["os"], "closerange")]
        self._hooks = [(holder, name, getattr(holder, name)) for holder, name in hooks]
        self._while_attached = [self]
        channel: Channel[Event] = Channel(kept := set_aside(connection), kept)
        super().__init__(channel, settings)

    def _install_hooks(self) -> None:
        self._thread_hook, threading.excepthook = threading.excepthook, self._on_thread_death
        if signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
            signal.signal(signal.SIGURG, self.on_sigurg)
        before, after = (partial(_call, self._while_attached, it) for it in (Agent._before_fork, Agent._leave_parent))
        os.register_at_fork(before=before, after_in_child=after)
        atexit.register(self._on_exit)

    def on_sigurg(self, number: int, frame: FrameType | None) -> None:
        if self._while_attached:
            super().on_sigurg(number, frame)
        else:
            signal.signal(signal.SIGURG, signal.SIG_DFL)  # which only the main thread may do

    def _serve(self) -> None:
        """The channel closes last, which tells the server that nothing is left."""
        super()._serve()
        self._while_attached.clear()
        self.tracer.step = None
        self.tracer.breakpoints.clear()
        assert isinstance(self.tracer.engine, Monitoring)
        self.tracer.engine.leave()
        atexit.unregister(self._on_exit)
        for holder, name, original in self._hooks:
            if _is_own(getattr(holder, name)):  # else the program has set one of its own since
                setattr(holder, name, original)
        if signal.getsignal(signal.SIGURG) == self.on_sigurg:
            signal.pthread_kill(MAIN_THREAD, signal.SIGURG)
        frames = [it for top in other_threads().values() for it in callers(top)]
        for frame in (*frames, *(it.frame for task in tasks.all_tasks() for it in tasks.stack_of(task))):
            if isinstance(frame.f_trace, CallState):
                frame.f_trace = frame.f_trace.displaced
        self._channel.close()


def _call(agents: list[AttachedAgent], method: Callable[[Agent], None]) -> None:
    """Python cannot unregister a fork's hook, so a detach leaves it with no agent to call."""
    for agent in agents:
        method(agent)


def _is_own(function: Any) -> bool:
    return hasattr(function, "__code__") and file_of(function.__code__).own
