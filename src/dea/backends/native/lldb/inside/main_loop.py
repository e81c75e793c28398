"""Answers the server's calls and handles LLDB's events, in turn and on one thread."""

from __future__ import annotations

import os
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from typing import NoReturn

import lldb

from ....inside.channel import Channel
from ....messages import Call, Reply, answer
from ...inside.crash_details import CrashDetails
from ...inside.python_frames import PythonFrames
from ...inside.traps import TrapBreakpoints
from ..messages import PREFIX, LldbEvent, LldbOperations
from .connection import Connection
from .control import ProcessControl


class MainLoop:
    """Serves until the server has gone, and then lets go of the program. A second thread only reads the calls."""

    def __init__(self, channel: Channel[LldbEvent]) -> None:
        self._channel = channel
        self._waiting: deque[Call | None] = deque()
        """The calls that have not been answered. None means that the server has gone."""
        self._connection = Connection()
        self._wakeup = lldb.SBBroadcaster("dea")
        self._connection.listener.StartListeningForEvents(self._wakeup, 1)

    def serve(self) -> None:
        calls = self._channel.calls()
        self._channel.send(answer(next(calls), [self._connection]))  # `load`, which makes the target
        threading.Thread(target=self._read, args=[calls], daemon=True).start()
        control = ProcessControl(self._connection, self._channel.send)
        inspector = control.inspector
        parts = [
            self._connection,
            control,
            control.breakpoints,
            inspector,
            TrapBreakpoints(inspector),
            CrashDetails(inspector),
            PythonFrames(inspector),
        ]
        try:
            while control.run or None not in self._waiting:
                event = lldb.SBEvent()
                if self._connection.listener.WaitForEvent(1, event):
                    control.handle(event)
                control.repeat_pause()
                while self._waiting and (call := self._waiting[0]):
                    inspector.timeout = call.timeout and call.timeout + 2  # the server interrupts it sooner
                    reply = answer(call, parts)
                    self._waiting.popleft()
                    if call.timeout:  # the program's code may have ended it
                        control.report_exit()
                    self._channel.send(reply)
                if None in self._waiting and control.run and not control.run.pause_asked:
                    control.pause()  # a detach would pause it too, but LLDB may drop that request and wait for ever
        finally:
            self._connection.detach()

    def _read(self, calls: Iterator[Call]) -> None:
        for call in calls:
            if call.operation == LldbOperations.interrupt.__name__:
                self._interrupt()
                self._channel.send(Reply(call.number))
            else:
                self._queue(call)
        self._interrupt()
        self._queue(None)

    def _queue(self, call: Call | None) -> None:
        self._waiting.append(call)
        self._wakeup.BroadcastEventByType(1)

    def _interrupt(self) -> None:
        if any(call and call.timeout for call in list(self._waiting)[:1]):
            self._connection.target.GetProcess().SendAsyncInterrupt()


def main() -> NoReturn:
    """Moves the server's connection off the standard descriptors, which LLDB and its scripts feel free to use."""
    channel: Channel[LldbEvent] = Channel(os.dup(0), os.dup(1), PREFIX)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        MainLoop(channel).serve()
    except BaseException:  # noqa: BLE001
        os.write(2, traceback.format_exc().encode())
    os._exit(0)
