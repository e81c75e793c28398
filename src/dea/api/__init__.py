"""Everything that a backend imports from dea. It imports nothing else of dea itself."""

from dea.api.backend import API_VERSION, Availability, Backend, Debuggee, Feature, Scope, hookimpl
from dea.api.breakpoints import Address, Binding, Breakpoint, Escape, Function, HitRule, Line, Location, Throw, Watch
from dea.api.delta import Snapshots, compare
from dea.api.errors import DeaError, ErrorCode
from dea.api.events import Crashed, Event, Exited, Forked, Notice, Printed, Rebound, Resumed, Spawned
from dea.api.host import CHANNEL_VARIABLE, DETACH_GRACE, Command, Completed, Host, Launcher, Process
from dea.api.installations import Release, data_folder
from dea.api.machine import Instruction, Module
from dea.api.requests import DEADLINE, Requests
from dea.api.snapshot import Node
from dea.api.sources import is_user_source
from dea.api.stops import Frame, Move, MoveKind, Place, Reason, Stopped, Thread
from dea.api.targets import Option, Target
from dea.api.values import PREVIEW_WIDTH, WHOLE_WIDTH, Change, Delta, Observation, Value, Variable

__all__ = [
    "API_VERSION",
    "CHANNEL_VARIABLE",
    "DEADLINE",
    "DETACH_GRACE",
    "PREVIEW_WIDTH",
    "WHOLE_WIDTH",
    "Address",
    "Availability",
    "Backend",
    "Binding",
    "Breakpoint",
    "Change",
    "Command",
    "Completed",
    "Crashed",
    "DeaError",
    "Debuggee",
    "Delta",
    "ErrorCode",
    "Escape",
    "Event",
    "Exited",
    "Feature",
    "Forked",
    "Frame",
    "Function",
    "HitRule",
    "Host",
    "Instruction",
    "Launcher",
    "Line",
    "Location",
    "Module",
    "Move",
    "MoveKind",
    "Node",
    "Notice",
    "Observation",
    "Option",
    "Place",
    "Printed",
    "Process",
    "Reason",
    "Rebound",
    "Release",
    "Requests",
    "Resumed",
    "Scope",
    "Snapshots",
    "Spawned",
    "Stopped",
    "Target",
    "Thread",
    "Throw",
    "Value",
    "Variable",
    "Watch",
    "compare",
    "data_folder",
    "hookimpl",
    "is_user_source",
]
