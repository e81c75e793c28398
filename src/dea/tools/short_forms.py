"""Says how a tool is called in few words, as from a shell: by a short name, and with arguments that go unnamed."""

from collections.abc import Sequence

from dea.tools.tool import Tool

_NAMES = {
    "session_start": "run",
    "session_terminate": "stop",
    "session_list": "sessions",
    "breakpoint_set": "break",
    "breakpoint_list": "breakpoints",
    "plan_run": "plan",
}
_UNNAMED = {
    "session_wait": ("wait_for",),
    "session_restart": (),
    "state_output": ("search",),
    "trace_query": ("where",),
    "trace_diff": ("a", "b"),
    "trace_why": ("value",),
    "trace_calls": ("function",),
    "ui_act": ("action", "selector", "value"),
    "session_terminate": ("sid",),
}
BARE_FLAGS = {"why": "?"}
"""What a flag means that is given no value."""
NAMES = ("command", "sid", "thread", "function", "a", "cursor", "file", "kind", "plan", "at")
"""The unnamed arguments that never start with `-`, as a value or an expression may."""
PATHS = ("cwd", "program", "core", "build", "plan", "file")
"""The arguments that may name a file or a folder."""


def short_names(tools: Sequence[Tool]) -> dict[str, str]:
    """By each tool's name: the last word of it, unless an earlier tool has that."""
    names: dict[str, str] = {}
    for tool in tools:
        short = _NAMES.get(tool.name, tool.name.rpartition("_")[2])
        names[tool.name] = tool.name if short in names.values() else short
    return names


def unnamed(tool: Tool) -> Sequence[str]:
    """The arguments that words without a name fill, in order. Mostly that is the first one alone."""
    return _UNNAMED.get(tool.name, [name for name in tool.arguments.model_fields if name != "sid"][:1])


def starts_session(tool: Tool) -> bool:
    return tool.traits.effect == "start"


def ends_session(tool: Tool) -> bool:
    return tool.name == "session_terminate"
