"""Paths into a reply, and references to the reply of an earlier step."""

import re
from collections.abc import Callable
from enum import Enum
from typing import Any

_INDEX = re.compile(r"-?[0-9]{1,9}")
_REFERENCE = re.compile(r"(?P<escape>\$*)\$\{(?P<step>[^.{}]+)\.(?P<path>.+)\}")


class Missing(Enum):
    ABSENT = "absent"


ABSENT = Missing.ABSENT


def field_of(path: str) -> str:
    return _pointer(path)[0] if path.startswith("/") else path.partition(".")[0]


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


def substitute(data: Any, resolve: Callable[[str, str], Any]) -> Any:
    """Replaces each string that is, as a whole, `${STEP.PATH}`. One more `$` before it keeps it as text."""
    if isinstance(data, dict):
        return {key: substitute(part, resolve) for key, part in data.items()}
    if isinstance(data, list):
        return [substitute(part, resolve) for part in data]
    if isinstance(data, str) and (found := _REFERENCE.fullmatch(data)):
        return data[1:] if found["escape"] else resolve(found["step"], found["path"])
    return data


def escape(data: Any) -> Any:
    """What `substitute` turns back into the data."""
    if isinstance(data, dict):
        return {key: escape(part) for key, part in data.items()}
    if isinstance(data, list):
        return list(map(escape, data))
    return f"${data}" if isinstance(data, str) and _REFERENCE.fullmatch(data) else data


def _pointer(path: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in path[1:].split("/")]


def _child(data: Any, key: str) -> Any:
    if isinstance(data, dict):
        return data.get(key, ABSENT)
    if isinstance(data, list) and _INDEX.fullmatch(key) and -len(data) <= int(key) < len(data):
        return data[int(key)]
    return ABSENT
