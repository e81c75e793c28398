"""Reads a command's words as a call. Flags and names come from the tools' own schemas."""

import os
import re
import shlex
import shutil
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dea.api import DeaError
from dea.source import locations
from dea.tools import short_forms
from dea.tools.table import TOOLS
from dea.tools.tool import Tool

SHORT_NAMES = short_forms.short_names(TOOLS)
PAGES, HELP, ALL = "pages", "help", "all"
"""The switches that are the shell's own."""
_TOOLS = {name: tool for tool in TOOLS for name in (SHORT_NAMES[tool.name], tool.name)}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(?!=)(.*)", re.DOTALL)
_SHORT_FLAG = re.compile(r"-[A-Za-z][\w-]*")
_OWN_FLAGS = ("--why", "--break", "--breakpoints")
"""Those that are more likely dea's than a command's."""


@dataclass
class ShellCall:
    tool: Tool
    arguments: dict[str, Any] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def read(words: Sequence[str], folder: Path, root: Path) -> ShellCall:
    """`folder` is the caller's. Paths start there, and become the paths from the root that a tool takes."""
    if not (tool := _TOOLS.get(words[0])):
        nearest = get_close_matches(words[0][:64], _TOOLS, n=1, cutoff=0.7)
        if nearest:
            raise DeaError("not_found", f"Unknown command {words[0]}", f"Did you mean `dea {nearest[0]}`?")
        hint = f"`dea --help` lists them. To debug it: `dea run -- {shlex.join(words)}`"
        raise DeaError("not_found", f"Unknown command {words[0]}", hint)
    call = _Reader(tool, folder).read(deque(words[1:]))
    _rebase(call, folder, root)
    return call


class _Reader:
    def __init__(self, tool: Tool, folder: Path) -> None:
        self._call, self._folder = ShellCall(tool), folder
        self._types = {name: it["type"] for name, it in tool.arguments.flat_schema()["properties"].items()}
        self._switches = (PAGES, HELP, *[ALL] * short_forms.ends_session(tool))
        self._help = f"`dea {SHORT_NAMES[tool.name]} --help` lists its arguments"

    def read(self, words: deque[str]) -> ShellCall:
        """A command to debug takes all the words after its first, which have their own flags, unless it is quoted."""
        takes_command, unnamed = short_forms.starts_session(self._call.tool), list[str]()
        takes_name = any(it in short_forms.NAMES for it in short_forms.unnamed(self._call.tool))
        while words:
            named = _ASSIGNMENT.fullmatch(word := words.popleft())
            if word == "--":
                break
            if word.startswith("--") or word == "-h":
                self._flag("--help" if word == "-h" else word, words)
            elif named and (named[1] in self._types or (not takes_command and self._is_misspelt(named[1]))):
                self._set(named[1], named[2])
            elif takes_name and not unnamed and _SHORT_FLAG.fullmatch(word):
                meant = [flag(it) for it in self._types if it.startswith(word[1:].replace("-", "_"))]
                hint = f"Did you mean {' or '.join(meant)}?" if meant else self._help
                raise DeaError("bad_argument", f"Unknown flag {word}", hint)
            else:
                unnamed.append(word)
                if takes_command and not _is_line(word, self._folder):
                    late = (it for it in words if it.partition("=")[0] in _OWN_FLAGS)
                    self._call.warnings += (f"{it} went to the command: dea's flags come before it" for it in late)
                    break
        unnamed += words
        if takes_command and unnamed:
            self._start(unnamed)
        else:
            self._fill(unnamed)
        return self._call

    def _flag(self, word: str, rest: deque[str]) -> None:
        spelled, has_value, value = word[2:].partition("=")
        name = self._flag_name(spelled.replace("-", "_"), word)
        if name in self._switches:
            self._call.switches.add(name)
        elif has_value or self._types[name] == "boolean":
            self._set(name, value if has_value else "true")
        elif name in short_forms.BARE_FLAGS and (not rest or rest[0].startswith("--")):
            self._set(name, short_forms.BARE_FLAGS[name])
        elif not rest or rest[0] == "--":
            raise DeaError("bad_argument", f"{word} takes a value", self._help)
        elif name in short_forms.BARE_FLAGS and self._starts_command(rest):
            hint = f"`dea run {word} -- {shlex.join(rest)}` asks about its failure; for a value, write {word}=VALUE"
            raise DeaError("bad_argument", f"{word} would take the command's first word, {rest[0]}, as a value", hint)
        else:
            self._set(name, rest.popleft())

    def _starts_command(self, rest: deque[str]) -> bool:
        """Says whether the first of these words is a program, or the others could be no command without it."""
        if "--" in rest or any(it.startswith(("--program", "--module", "--command")) or "=" in it for it in rest):
            return False
        following = rest[1] if len(rest) > 1 else ""
        if _SHORT_FLAG.fullmatch(following) and rest[0][:1].isalpha():
            return True
        is_command = shutil.which(following) or following.startswith("--") or _is_line(following, self._folder)
        return bool(shutil.which(rest[0]) and not is_command)

    def _flag_name(self, spelled: str, word: str) -> str:
        """The start of a name will do, if no other begins so."""
        known = [*self._types, *self._switches]
        fitting = [spelled] if spelled in known else [name for name in known if name.startswith(spelled)]
        if len(fitting) == 1:
            return fitting[0]
        nearest = fitting or get_close_matches(spelled[:64], known, n=1, cutoff=0.6)
        hint = f"Did you mean {' or '.join(map(flag, nearest))}?" if nearest else self._help
        raise DeaError("bad_argument", f"Unknown flag {word.partition('=')[0]}", hint)

    def _is_misspelt(self, name: str) -> bool:
        """Then the tool refuses it by that name. Any other `a=b` is text, as in `dea why total=5`."""
        return bool(get_close_matches(name[:64], self._types, n=1, cutoff=0.85))

    def _set(self, name: str, value: str) -> None:
        arguments = self._call.arguments
        if name not in arguments:
            arguments[name] = value
        elif self._types.get(name) == "array":
            arguments[name] = [*_listed(arguments[name]), value]
        else:
            raise DeaError("bad_argument", f"{name} is given twice", self._help)

    def _start(self, words: list[str]) -> None:
        """A file that the shell could not run, as in `dea run app.py`, is the program."""
        if os.path.isfile(file := self._folder / words[0]) and not os.access(file, os.X_OK):
            self._set("program", words[0])
            self._call.arguments["args"] = words[1:]
        else:
            self._fill([_command_line(words, self._folder)])

    def _fill(self, words: list[str]) -> None:
        """The last unnamed argument takes all the words that are left."""
        names = short_forms.unnamed(self._call.tool)
        if words and not names:
            raise DeaError("bad_argument", f"Unexpected word {words[0]}", self._help)
        for place, name in enumerate(names[: len(words)]):
            self._set(name, words[place] if name != names[-1] else " ".join(words[place:]))


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _is_line(word: str, folder: Path) -> bool:
    """Says whether a word is a command line in quotes, and neither a path nor a variable's value."""
    return " " in word and not (_ASSIGNMENT.fullmatch(word) or os.path.exists(folder / word))


def _command_line(words: Sequence[str], folder: Path) -> str:
    """Each word stays one word. But one alone, or a first with spaces, is a line, which may have pipes and the like."""
    if _is_line(words[0], folder) or (len(words) == 1 and not os.path.exists(folder / words[0])):
        return " ".join([words[0], *map(shlex.quote, words[1:])])
    spelled: list[str] = []
    while words and (named := _ASSIGNMENT.fullmatch(words[0])):
        spelled, words = [*spelled, f"{named[1]}={shlex.quote(named[2])}"], words[1:]
    return " ".join([*spelled, *map(shlex.quote, words)])


def _rebase(call: ShellCall, folder: Path, root: Path) -> None:
    if folder == root:
        return

    def from_root(path: str) -> str:
        if not path or os.path.isabs(path) or not os.path.exists(full := os.path.normpath(folder / path)):
            return path
        return os.path.relpath(full, root) if Path(full).is_relative_to(root) else full

    def location(text: str) -> str:
        file = locations.file_of(text)
        return from_root(file) + text.removeprefix(file) if file else text

    arguments = call.arguments
    if short_forms.starts_session(call.tool):
        arguments.setdefault("cwd", ".")
    arguments |= {name: from_root(it) for name in short_forms.PATHS if isinstance(it := arguments.get(name), str)}
    if places := arguments.get(call.tool.locations):
        arguments[call.tool.locations] = location(places) if isinstance(places, str) else list(map(location, places))


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
