"""Gets a program under LLDB, by attaching, connecting or opening a core, and lets go of it."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from typing import Any, Literal

import lldb

from ....messages import RefusalError
from ..messages import ConnectionOperations
from .values import error_text

SETTINGS = (
    "auto-confirm true",
    "use-color false",
    "symbols.enable-background-lookup false",
    "target.load-cwd-lldbinit false",
    "target.load-script-from-symbol-file false",
    "target.preload-symbols false",
    "target.display-runtime-support-values true",  # the captures of GCC's lambdas count as such
    "target.prefer-dynamic-value no-dynamic-values",
    "target.inline-breakpoint-strategy always",
    "target.process.thread.step-out-avoid-nodebug false",
    "plugin.jit-loader.gdb.enable off",
)
HALTED = (lldb.eStateStopped, lldb.eStateCrashed)
OVER = (lldb.eStateExited, lldb.eStateDetached)


class Connection(ConnectionOperations):
    """Owns LLDB's debugger and its target."""

    def __init__(self) -> None:
        self.debugger = lldb.SBDebugger.Create(False)  # not the one that runs this script, which would take its events
        self.debugger.SetAsync(True)
        self.listener = self.debugger.GetListener()
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        """Receives LLDB's errors, such as that of a condition."""
        self.debugger.SetErrorFile(lldb.SBFile(self.log.fileno(), "w", False))
        for setting in SETTINGS:
            self.execute(f"settings set {setting}")
        self.target: Any = lldb.SBTarget()
        self._foreign = False

    def load(self, program: str | None, folder: str | None, source_map: list[list[str]], follow: bool) -> None:
        if sys.platform == "linux" and folder and not folder.startswith(("/usr/", "/bin", "/sbin")):
            # With glibc's debug package, LLDB 19 cannot unwind out of `fgets`. Debug files beside the program stay.
            self.execute("settings set symbols.enable-external-lookup false")
            self._set("target.debug-file-search-paths", [folder])
        if source_map:
            self._set("target.source-map", [path for pair in source_map for path in pair])
        if follow:
            self.execute("settings set target.process.follow-fork-mode child")
        error = lldb.SBError()
        self.target = self.debugger.CreateTarget(program or "", None, None, False, error)
        _check(error)

    def attach(self, pid: int, foreign: bool, keep_open: str | None = None) -> None:
        if keep_open:  # as its log, for a part of LLDB that lldb-server never runs
            os.environ.update(LLDB_DEBUGSERVER_LOG_FILE=keep_open, LLDB_SERVER_LOG_CHANNELS="lldb formatters")
        error = lldb.SBError()
        self.target.AttachToProcessWithID(self.listener, pid, error)
        _check(error)
        self._foreign = foreign
        self._await_stop(patience=0 if self.target.GetProcess().GetState() in HALTED else 1)

    def run_to_exec(self) -> None:
        while not any(thread.GetStopReason() == lldb.eStopReasonExec for thread in self.target.GetProcess()):
            _check(self.target.GetProcess().Continue())
            self._await_stop()

    def connect(self, url: str) -> None:
        error = lldb.SBError()
        self.target.ConnectRemote(self.listener, url, "gdb-remote", error)
        _check(error)
        self._foreign = True
        self._await_stop()
        version = re.search(r"version (\d+)", self.debugger.GetVersionString())
        # It would resume one byte past each breakpoint. Asking again what a stub supports changes nothing.
        question = "process plugin packet send qSupported:xmlRegisters=i386;multiprocess+"
        at_risk = version and int(version[1]) < 21 and re.match("x86|i.86", self.target.GetTriple() or "")
        if at_risk and "QStartupWithShell" in self.execute(question):
            message = "This LLDB loses its place at a breakpoint under gdbserver"
            raise RefusalError("unsupported", message, 'Use backend "gdb", or lldb-server')

    def open_core(self, path: str) -> None:
        error = lldb.SBError()
        self.target.LoadCore(path, error)
        _check(error)

    def kill(self) -> None:
        self._foreign = False
        self.target.GetProcess().Kill()

    def detach(self) -> None:
        """Lets a program that dea did not start run on. It is also called when the server has gone."""
        if self._foreign and self.target.GetProcess().GetState() not in OVER:
            self._foreign = False
            self.target.DeleteAllBreakpoints()
            self.target.DeleteAllWatchpoints()
            _check(self.target.GetProcess().Detach(False), "cleanup_incomplete")

    def execute(self, command: str) -> str:
        result = lldb.SBCommandReturnObject()
        self.debugger.GetCommandInterpreter().HandleCommand(command, result)
        return result.GetOutput() or ""

    def _await_stop(self, patience: int = 1) -> None:
        """`patience` is the seconds to wait for each event. An attach that has seen its stop has taken that one."""
        event = lldb.SBEvent()
        while True:
            if self.listener.WaitForEventForBroadcaster(patience, self.target.GetProcess().GetBroadcaster(), event):
                state = lldb.SBProcess.GetStateFromEvent(event)
                if state in HALTED and not lldb.SBProcess.GetRestartedFromEvent(event):
                    return
            elif self.target.GetProcess().GetState() in HALTED:
                return
            if self.target.GetProcess().GetState() in (*OVER, lldb.eStateInvalid):
                cause = self.target.GetProcess().GetExitDescription() or "it has ended"
                raise RefusalError("launch_failed", cause, "")

    def _set(self, setting: str, words: list[str]) -> None:
        """Changes a setting without the `settings` command, which would evaluate what lies between backticks."""
        value = " ".join("'" + word.replace("'", "'\"'\"'") + "'" for word in words)
        _check(lldb.SBDebugger.SetInternalVariable(setting, value, self.debugger.GetInstanceName()))


def _check(error: Any, code: Literal["launch_failed", "cleanup_incomplete"] = "launch_failed") -> None:
    if error.Fail():
        raise RefusalError(code, error_text(error), "Check the program")
