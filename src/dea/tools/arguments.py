"""Reads a tool's arguments. The schema that clients see is strict, and the reading is forgiving."""

import contextlib
import json
import types
from collections.abc import Container, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dea.api import DeaError
from dea.sessions.process import DebuggedProcess
from dea.sessions.registry import SessionRegistry
from dea.settings import settings
from dea.source.patterns import Pattern

DEFAULT_TIMEOUT = 20.0
MAX_SPELLED = 100
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Index = Annotated[int, Field(ge=0, lt=2**31)]

_ALIASES = {"binary_path": "program", "session_id": "sid"}
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_KEYED_LISTS = ("env", "options")
_PATTERNS = ("wait_for", "search")
_MAY_HOLD_NUL = ("stdin", "input")


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def flat_schema(cls) -> dict[str, Any]:
        """One plain type a property: real clients reject `anyOf`, `$ref` and `title`."""
        properties = {}
        for name, field in cls.model_fields.items():
            kind = _plain(field.annotation)
            entry: dict[str, Any] = {"type": _JSON_TYPES[_json_kind(kind)]}
            if get_origin(kind) is Literal:
                entry["enum"] = list(get_args(kind))
            if get_origin(kind) is list:
                entry["items"] = {"type": "string"}
            if field.description:
                entry["description"] = field.description
            properties[name] = entry
        required = [name for name, field in cls.model_fields.items() if field.is_required()]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    @classmethod
    def read(cls, given: Mapping[str, Any], tool: str = "") -> Self:
        """With the tool's name, a hint can give the whole call that was meant."""
        if len(json.dumps(given, ensure_ascii=False, default=str)) > (most := settings().max_arguments):
            hint = "Put large input in a file, or raise DEA_MAX_ARGUMENTS"
            raise DeaError("limit", f"The arguments of a call are at most {most} characters", hint)
        known = cls.model_fields
        hint = f"Its arguments: {', '.join(known)}"
        data = {}
        for spelled, value in _unwrapped(given).items():
            name = _ALIASES.get(spelled, spelled)
            if value is None:
                continue
            if name not in known:
                nearest = get_close_matches(name[:64], known, n=1, cutoff=0.5)
                if nearest:
                    meant = {nearest[0] if key == spelled else key: it for key, it in _unwrapped(given).items()}
                    hint = f"Did you mean {nearest[0]}?{_spelled_call(tool, meant, known)}"
                raise DeaError("bad_argument", f"Unknown argument {spelled}", hint)
            data[name] = _coerced(name, value, _json_kind(_plain(known[name].annotation)))
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            if tool and first["type"] == "missing":
                hint = f"Call {tool}({first['loc'][0]}={str(first['loc'][0]).upper()}). {hint}"
            raise DeaError("bad_argument", f"{first['loc'][0]}: {first['msg']}", hint) from None

    def check(self) -> None:
        """Raises for what is wrong with them, as far as that shows without making the call."""
        for name in _PATTERNS:
            if pattern := getattr(self, name, None):
                Pattern(pattern, name)

    def sessions(self, registry: SessionRegistry) -> dict[str, DebuggedProcess]:
        """The main processes of the sessions that the call is about, by the argument that can name each."""
        return {}


class SessionArguments(Arguments):
    sid: str | None = None

    def sessions(self, registry: SessionRegistry) -> dict[str, DebuggedProcess]:
        return {"sid": registry.find(self.sid).main}


def _spelled_call(tool: str, arguments: Mapping[str, Any], known: Container[str]) -> str:
    """Returns the call after a space, or nothing unless it is short, flat and has no other unknown name."""
    flat = all(name in known and isinstance(it, str | int | float) for name, it in arguments.items())
    spelled = ", ".join(f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in arguments.items() if flat)
    return f" {tool}({spelled})" if tool and 0 < len(spelled) <= MAX_SPELLED else ""


def _plain(annotation: Any) -> Any:
    """The type without its `| None` and its bounds."""
    while get_origin(annotation) in (Union, types.UnionType, Annotated):
        annotation = get_args(annotation)[0]
    return annotation


def _json_kind(kind: Any) -> type:
    plain: type = str if get_origin(kind) is Literal else get_origin(kind) or kind
    return plain


def _unwrapped(given: Mapping[str, Any]) -> Mapping[str, Any]:
    inner = _from_json(given.get("request"), "{")
    if isinstance(inner, dict):
        return {name: value for name, value in given.items() if name != "request"} | inner
    return given


def _coerced(name: str, value: Any, kind: type) -> Any:
    """Numbers and booleans given as strings are left to pydantic."""
    if kind is str:
        return json.dumps(value) if name in ("arguments", "plan") and isinstance(value, dict) else _text(name, value)
    if kind is not list:
        return value
    value = _from_json(value, "[{" if name in _KEYED_LISTS else "[")
    if isinstance(value, dict) and name in _KEYED_LISTS:
        # For env, a bare name removes the variable. For an option it would turn it on.
        pairs = [(key, item) for key, item in value.items() if item is not None or name == "env"]
        value = [key if item is None else f"{key}={_text(name, item)}" for key, item in pairs]
    return [_text(name, item) for item in (value if isinstance(value, list) else [value])]


def _text(name: str, value: Any) -> Any:
    if isinstance(value, str) and "\0" in value and name not in _MAY_HOLD_NUL:
        raise DeaError("bad_argument", f"{name} holds a NUL character", "Remove it, or write it as an escape")
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _from_json(value: Any, openers: str) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(tuple(openers)):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
