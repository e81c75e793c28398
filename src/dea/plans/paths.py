"""Follows paths into a reply, and fills in what a plan refers to: earlier replies, and its secrets."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from dea.api import DeaError
from dea.settings import settings

_INDEX = re.compile(r"-?[0-9]{1,9}")
_SECRET = re.compile(r"\$\{(\w+)\}")
_CLOSED_QUOTES = re.compile(r"""(?>(?:[^'"\\]|\\.|'[^']*'|"(?>(?:[^"\\]|\\.)*)")*)""", re.DOTALL)
_REFERENCE = re.compile(r"(?P<escape>\$*)\$\{(?P<step>[^.{}]+)\.(?P<path>.+)\}")


class Missing(Enum):
    ABSENT = "absent"


ABSENT = Missing.ABSENT


def field_of(path: str) -> str:
    return dotted(path).partition(".")[0]


def dotted(path: str) -> str:
    return ".".join(_pointer(path)) if path.startswith("/") else path


def lookup(data: Any, path: str) -> Any:
    """A dotted path or a JSON Pointer. A key may hold dots, so the longest one that fits is taken."""
    if path.startswith("/"):
        for key in _pointer(path):
            data = _child(data, key)
        return data
    key = path
    while (found := _child(data, key)) is ABSENT and "." in key:
        key = key.rpartition(".")[0]
    return found if key == path or found is ABSENT else lookup(found, path[len(key) + 1 :])


def substitute(data: Any, resolve: Callable[[str, str], Any], secrets: Mapping[str, str] | None = None) -> Any:
    """Replaces each string that is, as a whole, `${STEP.PATH}`, and each `${NAME}` of a secret within a string.

    One more `$` before the first kind keeps it as text.
    """
    room, values = settings().max_arguments, secrets or {}

    def counted(value: Any) -> Any:
        nonlocal room
        if (room := room - len(json.dumps(value, ensure_ascii=False))) < 0:
            raise DeaError("limit", f"Its references stand for more than {settings().max_arguments:,} characters", "")
        return value

    def secret(found: re.Match[str], key: str) -> Any:
        value = values.get(found[1], found[0])
        return counted(
            _quoted(value, found.string[: found.start()]) if key == "command" and found[1] in values else value
        )

    def filled(part: Any, key: str = "") -> Any:
        if isinstance(part, dict):
            return {key: filled(it, key) for key, it in part.items()}
        if isinstance(part, list):
            return list(map(filled, part))
        if isinstance(part, str) and (found := _REFERENCE.fullmatch(part)):
            return part[1:] if found["escape"] else counted(resolve(found["step"], found["path"]))
        if isinstance(part, str) and values and "${" in part:
            return _SECRET.sub(lambda it: secret(it, key), part)
        return part

    return filled(data)


def escape(data: Any) -> Any:
    """What `substitute` turns back into the data."""
    if isinstance(data, dict):
        return {key: escape(part) for key, part in data.items()}
    if isinstance(data, list):
        return list(map(escape, data))
    return f"${data}" if isinstance(data, str) and _REFERENCE.fullmatch(data) else data


def _quoted(text: str, before: str) -> str:
    """Keeps a text from the shell, within whichever quotes are open at the end of `before`."""
    match _CLOSED_QUOTES.sub("", before, count=1)[:1]:
        case "'":
            return text.replace("'", "'\\''")
        case '"':
            return re.sub(r'([\\"$`])', r"\\\1", text)
    return shlex.quote(text)


def _pointer(path: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in path[1:].split("/")]


def _child(data: Any, key: str) -> Any:
    if isinstance(data, dict):
        return data.get(key, ABSENT)
    if isinstance(data, list) and _INDEX.fullmatch(key) and -len(data) <= int(key) < len(data):
        return data[int(key)]
    return ABSENT
