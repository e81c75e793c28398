"""Puts what dea says of its tools in the shell's form: hints that can be pasted, and each command's help."""

import json
import re
import shlex
import textwrap
from dataclasses import replace

from dea.shell.words import ALL, PAGES, SHORT_NAMES, flag
from dea.tools import short_forms
from dea.tools.table import TOOLS
from dea.tools.tool import Tool
from dea.wire.reply import Entries, Reply, Words

MAX_PAGES = 20
WIDTH = 100
_ARGUMENT = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|[^,()]*)')
_CALL = re.compile(
    rf"(?<![\w/.'\"`-])(?<!`dea )({'|'.join(SHORT_NAMES)})(?:\(((?:{_ARGUMENT.pattern}(?:, )?)*)\))?(?![\w(]|\.\w)"
)
_TOOLS = {tool.name: tool for tool in TOOLS}


def commands_in(text: str) -> str:
    """Rewrites each call: `state_stack(thread="all")` becomes `dea stack all`."""
    return _CALL.sub(lambda call: f"`{_command(_TOOLS[call[1]], call[2] or '')}`", text)


def for_shell(reply: Reply, notices: list[str]) -> Reply:
    """Rewrites the hint and the warnings, and adds the notices to those."""
    fields, warn = dict(reply.fields), reply.fields.get("warn")
    if isinstance(hint := fields.get("hint"), Words):
        fields["hint"] = replace(hint, text=commands_in(hint.text))
    if warnings := [*notices, *(warn.items if isinstance(warn, Entries) else ())]:
        fields["warn"] = Entries([commands_in(it) if isinstance(it, str) else it for it in warnings])
    return replace(reply, fields=fields)


def overview() -> str:
    """Lists the commands, each with the first sentence of its description."""
    lines = ['tools (each prints one line of JSON; "dea TOOL --help" has its arguments):']
    for tool in TOOLS:
        sentence = re.split(r"(?<=[a-z])[.:] ", commands_in(tool.description))[0].removesuffix(".")
        lines.append(_row(SHORT_NAMES[tool.name], sentence, 16))
    return "\n".join(lines)


def usage(tool: Tool) -> str:
    unnamed = " ".join(name.upper() for name in short_forms.unnamed(tool))
    rest = f"-- {unnamed}..." if short_forms.starts_session(tool) else f"[{unnamed}]" * bool(unnamed)
    lines = [f"usage: dea {SHORT_NAMES[tool.name]} [FLAG...] {rest}".rstrip(), ""]
    lines += [textwrap.fill(commands_in(tool.description), WIDTH), ""]
    for name, entry in tool.arguments.flat_schema()["properties"].items():
        value = "|".join(entry.get("enum", ())) or {"boolean": "", "string": "TEXT", "array": "TEXT"}.get(
            entry["type"], "N"
        )
        notes = [commands_in(entry.get("description", "")), "Repeatable" * (entry["type"] == "array")]
        lines.append(_row(f"{flag(name)} {value}", ". ".join(filter(None, notes)), 24))
    if short_forms.starts_session(tool):
        lines.append(_row("--stdin -", "Wait for all of this command's stdin, and pass it on", 24))
    if short_forms.ends_session(tool):
        lines.append(_row(flag(ALL), "End every session, and the server", 24))
    lines.append(_row(flag(PAGES), f"Print the further pages too, up to {MAX_PAGES} in all", 24))
    return "\n".join([*lines, "", f"NAME=VALUE is the same as --NAME VALUE. Over MCP, this is {tool.name}."])


def _row(name: str, text: str, indent: int) -> str:
    start = f"  {name}".ljust(indent - 2) + "  "
    return textwrap.fill(text, WIDTH, initial_indent=start, subsequent_indent=" " * indent) or start.rstrip()


def _command(tool: Tool, arguments: str) -> str:
    words, last = ["dea", SHORT_NAMES[tool.name]], list[str]()
    for name, spelled in _ARGUMENT.findall(arguments):
        value = _unquoted(spelled)
        if [name] != list(short_forms.unnamed(tool)):
            words += [flag(name)] if spelled == "true" else [flag(name), shlex.quote(value)]
        else:
            last = ["--", value] if short_forms.starts_session(tool) else [shlex.quote(value)]
    return " ".join(words + last)


def _unquoted(spelled: str) -> str:
    try:
        return str(json.loads(spelled)) if spelled.startswith('"') else spelled
    except ValueError:
        return spelled.strip('"')
