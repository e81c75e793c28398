"""Checks the option `via`, and tells a command that needs it which call to make."""

import json
import os
import re
import shlex
from collections.abc import Sequence

from dea.api import DeaError, Target, programs_in

_WITH_VALUE = {
    "ssh": "-[BbcDEeFIiJLlmOoPpQRSWw]",
    "docker": "-[ceflpuvwHh]|--(env|env-file|user|workdir|index|file|project-name|project-directory|profile|context"
    "|host|name|volume|mount|network|publish|entrypoint|platform|label|detach-keys)",
}
"""The flags of each tool that take the next word."""
_TERMINAL = re.compile(r"-[it]+|-T|--(interactive|stdin|tty|no-TTY)(=\w+)?")


def check(target: Target) -> None:
    """Refuses what cannot go with `via`."""
    try:
        via = target.via
    except ValueError as error:
        raise DeaError("bad_argument", f"via cannot be read: {error}", "For example, via=ssh host") from None
    if "via" not in target.options:
        return
    if not via:
        raise DeaError("bad_argument", "via is empty", "For example, via=docker exec -i web")
    if not target.command:
        raise DeaError("bad_argument", "via needs a command", "Pass the line as you would type it there")
    if target.cwd_given:
        raise DeaError("bad_argument", "cwd is a folder here, not there", "Start the command with cd FOLDER &&")
    if target.flag("tty"):
        raise DeaError("unsupported", "A command that runs through via gets no terminal", "Leave tty out")


def refuse_without_via(command: str) -> None:
    """Raises if the line is one call of a tool that runs a command elsewhere. dea would see nothing of that."""
    programs = list(programs_in(command))
    if len(programs) != 1 or os.path.basename(programs[0].text) not in (
        "docker",
        "docker-compose",
        "podman",
        "kubectl",
        "ssh",
    ):
        return
    try:
        words = shlex.split(command[programs[0].start :])
    except ValueError:  # the shell will say what is wrong
        return
    via, inner = _split(words)
    if inner:
        line = " ".join(inner) if os.path.basename(words[0]) == "ssh" else shlex.join(inner)
        hint = f"session_start(command={json.dumps(line)}, options={json.dumps([f'via={shlex.join(via)}'])})"
    else:
        hint = (
            'Start the service first. Then pass its own command, with options=["via=docker exec -i NAME"] or the like'
        )
    raise DeaError("unsupported", f"{words[0]} runs the program elsewhere, which takes the option via", hint)


def _split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Gives the words that lead there, with stdin open and no terminal, and the command that they run."""
    tool = os.path.basename(words[0])
    if tool == "ssh":
        end = _first_operand(words, 1, tool) + 1
        return [it for it in words[:end] if not re.fullmatch("-t+", it)], list(words[end:])
    verb = next((place for place, it in enumerate(words) if it in ("exec", "run")), None)
    if verb is None or (tool == "kubectl" and ("--" not in words or words[verb] != "exec")):
        return [], []
    end = (words.index("--") if tool == "kubectl" else _first_operand(words, verb + 1, "docker")) + 1
    is_compose = tool == "docker-compose" or "compose" in words[:verb]
    flags = [it for it in words[verb + 1 : end] if not _TERMINAL.fullmatch(it)]
    return [*words[: verb + 1], "-T" if is_compose else "-i", *flags], list(words[end:])


def _first_operand(words: Sequence[str], place: int, tool: str) -> int:
    while place < len(words) and words[place].startswith("-"):
        place += 2 if re.fullmatch(_WITH_VALUE[tool], words[place]) else 1
    return place
