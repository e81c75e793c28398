"""Lists the states of a debugged process, and the calls that each allows."""

from enum import StrEnum
from typing import Literal

from dea.api import DeaError


class State(StrEnum):
    BUILDING = "building"
    STARTING = "starting"
    RUNNING = "running"
    STOPPED = "stopped"
    EXITED = "exited"


TRANSITIONS = {
    State.BUILDING: {State.STARTING, State.EXITED},
    State.STARTING: {State.RUNNING, State.EXITED},
    State.RUNNING: {State.STOPPED, State.EXITED},
    State.STOPPED: {State.RUNNING, State.EXITED},
    State.EXITED: set(),
}

Action = Literal[
    "continue",
    "pause",
    "step",
    "test until",
    "inspect",
    "look back",
    "evaluate",
    "sample",
    "look at the heap",
    "set a breakpoint",
    "list modules",
    "send a command",
    "reload",
]

# Waiting, reading output, listing, restarting and terminating are allowed in every state.
ALLOWED: dict[Action, set[State]] = {
    "continue": {State.BUILDING, State.STARTING, State.RUNNING, State.STOPPED},
    "pause": {State.BUILDING, State.STARTING, State.RUNNING, State.STOPPED},
    "step": {State.STOPPED},
    "test until": {State.STOPPED},
    "inspect": {State.STOPPED},
    "look back": {State.STOPPED},
    "evaluate": {State.RUNNING, State.STOPPED},
    "sample": {State.RUNNING},
    "look at the heap": {State.RUNNING, State.STOPPED},
    "set a breakpoint": {State.RUNNING, State.STOPPED},
    "list modules": {State.RUNNING, State.STOPPED},
    "reload": {State.RUNNING, State.STOPPED},
    "send a command": {State.RUNNING, State.STOPPED},
}

ENDED = "The session has ended. state_output has its output; session_restart runs it again"
"""The hint of an error that a session does not survive."""
_WAY_OUT = {
    State.BUILDING: ("is being built", "session_wait waits for it"),
    State.STARTING: ("is still starting", "session_wait waits for it"),
    State.RUNNING: ("is running", "run_pause stops it now; session_wait waits for its next stop"),
    State.STOPPED: ("is stopped", "run_continue with timeout 0 sets it running"),
    State.EXITED: ("has exited", "session_restart runs it again; state_output has its output"),
}


def require(state: State, action: Action) -> None:
    if state not in ALLOWED[action]:
        condition, hint = _WAY_OUT[state]
        if (state, action) == (State.EXITED, "set a breakpoint"):  # a restart would only run to the exit again
            hint = "Start again: session_start(breakpoints=LOCATION, command=LINE)"
        elif (state, action) == (State.EXITED, "look back"):
            hint = "Its recording has ended with it. session_restart runs it again: ask at a stop"
        raise DeaError("wrong_state", f"Cannot {action}: the program {condition}", hint)
