"""Defines a backend: what it can do, how it starts a debuggee, and the hook that registers it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType

import pluggy

from dea.api.debuggee import Debuggee
from dea.api.events import Host
from dea.api.installations import Release
from dea.api.launcher import Command, Launcher, RemoteCommand
from dea.api.stops import Crash
from dea.api.targets import Option, Target

hookimpl = pluggy.HookimplMarker("dea")
hookspec = pluggy.HookspecMarker("dea")

API_VERSION = 1
"""What a plugin's module gives as `DEA_API`. Within a version, `dea.api` and `dea.dap` only grow."""


class Feature(StrEnum):
    """What a debugger does by itself. dea emulates or refuses the rest."""

    COMMAND = "command"
    """It debugs the processes that a command line starts: `Backend.prepare`."""
    VIA = "via"
    """It debugs a command that runs elsewhere, through the user's own way there: `Backend.start_via`."""
    MODULE = "module"
    RUNTIME = "runtime"
    TTY = "tty"
    ATTACH = "attach"
    CONNECT = "connect"
    CORE = "core"
    BUILD = "build"
    SOURCE_MAP = "source_map"
    CONDITIONS = "conditions"
    HIT_COUNTS = "hit_counts"
    FUNCTION_BREAKPOINTS = "function_breakpoints"
    ADDRESS_BREAKPOINTS = "address_breakpoints"
    THROW = "throw"
    THROW_ESCAPING = "throw_escaping"
    OUTPUT_BREAKPOINTS = "output_breakpoints"
    INSTRUCTION_STEPS = "instruction_steps"
    WATCH = "watch"
    """A watch that it refuses as `unsupported` or over a `limit` is emulated too."""
    UNTIL = "until"
    """Breakpoints at `Within`."""
    CAPTURE = "capture"
    """On a line, it emits `Captured` in place of a stop."""
    CALL_CAPTURE = "call_capture"
    """The same on a function, with `Returned`."""
    STATS = "stats"
    """It summarises a collection where that lives: `Debuggee.summarise`."""
    SAMPLE = "sample"
    """It finds where a running program spends its time, without pausing it: `Debuggee.sample`."""
    HEAP = "heap"
    RECORDING = "recording"
    """With the option `record`, it writes the run to `Host.recording`. Not for plugins: the format is not public."""
    REVERSE = "reverse"
    ASSIGN = "assign"
    REGISTERS = "registers"
    MEMORY = "memory"
    DISASSEMBLY = "disassembly"
    MODULES = "modules"
    SOURCES = "sources"
    RAW_COMMAND = "raw_command"
    DELTAS = "deltas"
    """It takes and compares snapshots where the values live: `Debuggee.observe`."""
    TRACK = "track"
    """The same for one expression: `Debuggee.track`."""
    ACTIVATIONS = "activations"
    """`Frame.activation` is never reused, so deltas carry across a continue."""
    PROCEED = "proceed"
    """A step survives a pause: `Debuggee.proceed`."""
    RELOAD = "reload"
    """It applies edited source to a running or a stopped program: `Debuggee.reload`."""
    ENTER = "enter"
    """It steps into a call that an expression makes from a stop: `Move.expression`."""
    TASKS = "tasks"
    """It lists async tasks, and what they and the threads wait for: `Debuggee.waits` and `Debuggee.awaiters`."""
    AWAITERS = "awaiters"
    """It gives the callers across an `await`, though it lists no tasks: `Debuggee.awaiters`. `TASKS` includes this."""


@dataclass(frozen=True)
class Availability:
    available: bool
    version: str | None = None
    cause: str | None = None
    fix: str | None = None
    note: str | None = None
    """What else `dea doctor` should say of it."""


class Backend(ABC):
    """A kind of debugger. Making one must cost nothing: all are made whenever one is needed."""

    name: str
    features: Collection[Feature] = ()
    options: Mapping[str, Option] = MappingProxyType({})
    suffixes: Collection[str] = ()
    """Those of its languages' source files, in lower case and with the dot."""
    commands: Collection[str] = ()
    """Patterns such as `python3*`, for the names of the interpreters and tools that run its language."""
    markers: Collection[str] = ()
    """Files that mark a project as one in its language."""
    command_process = "process that this backend debugs"
    """Completes the warning "the command started no ..."."""
    sample: Path | None = None
    """For `dea demo` and `dea doctor --probe`: the demo's off-by-one in its language, as a file it can start."""
    addresses: str | None = None
    """A regex for an address in its previews, outside their strings. `trace_diff` ignores what it matches."""
    tested_live = True
    """False if it has only ever been run against a stand-in for its debugger."""
    tested_version: str | None = None
    """The `Availability.version` that it was tested against, if `dea setup` installs that one."""

    @abstractmethod
    async def check(self, launcher: Launcher) -> Availability: ...

    @abstractmethod
    def suits(self, target: Target) -> int:
        """0 if it cannot debug the target. Otherwise the highest that is available gets it."""

    @abstractmethod
    async def start(self, target: Target, host: Host) -> Debuggee:
        """Loads the program, and holds it before any of its code runs. One that is attached to may run on."""

    async def prepare(self, target: Target, host: Host) -> Target:
        """For `Feature.COMMAND`: returns the target with an `env` or a `command` by which its processes join.

        dea then runs the command in a shell. For each process that joins, the backend emits `Spawned`.
        """
        raise NotImplementedError

    async def start_via(self, target: Target, host: Host) -> RemoteCommand:
        """For `Feature.VIA`: starts the command through `target.via`, in the place of `prepare` and the shell.

        It emits the output as `Printed`, and `Spawned` for each process to debug.
        """
        raise NotImplementedError

    def command_for(self, target: Target) -> str | None:
        """For `Feature.COMMAND`: the command that runs a `program` or a `module`, and so debugs its children too."""
        return None

    def find_crash(self, target: Target, output: str) -> Crash | None:
        """Reads the end of a failed run's output, for a crash that the runtime has reported there."""
        return None

    def find_build_errors(self, target: Target, output: str) -> Sequence[str]:
        """For `Feature.COMMAND`: reads a failed command's output, for a compiler's errors. Each is one line."""
        return ()

    def installation(self) -> Release | Command | None:
        """How `dea setup NAME` gets its debugger."""
        return None

    def is_project(self, program: Path) -> bool:
        """For `Feature.BUILD`: whether a `program` is really a project file, and so is built first."""
        return False

    async def build(self, target: Target, host: Host) -> Target:
        """For `Feature.BUILD`: builds `target.build`, emits the log as `Printed`, and says what to start.

        With `Feature.COMMAND`, that may be a `command`.
        """
        raise NotImplementedError

    async def describe(self, target: Target, launcher: Launcher) -> Mapping[str, str]:
        """Facts about a target that decide whether it can be debugged, found without starting it."""
        return {}


@hookspec
def dea_backends() -> Iterable[Backend]:
    """The one hook. A module in the entry point group `dea` implements it, marked with `hookimpl`."""
    raise NotImplementedError
