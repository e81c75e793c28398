"""Finds the template's file, line and variables behind a frame of Django's or Jinja's. Neither is imported."""

from __future__ import annotations

import re
from types import FrameType
from typing import Any

from ...messages import PlaceInfo

_JINJA_LOCAL = re.compile(r"l_\d+_(\w+)")


def place_in_template(frame: FrameType, line: int) -> PlaceInfo | None:
    """Gives None for a frame of plain Python."""
    code = frame.f_code
    if _is_djangos(frame):
        node = _fields(frame.f_locals.get("self"))
        token, file = _fields(node.get("token")), _fields(node.get("origin")).get("name")
        if isinstance(file, str) and token.get("lineno"):
            is_tag = _fields(token.get("token_type")).get("_name_") == "BLOCK"
            return PlaceInfo(file, token["lineno"], f"{{% {token['contents'].split()[0]} %}}" if is_tag else None)
    elif _is_jinjas(frame):  # it is compiled under the template's name, with a table from its lines to the code's
        pairs = (it.split("=") for it in frame.f_globals["debug_info"].split("&") if it)
        lines = [int(theirs) for theirs, ours in pairs if int(ours) <= line]
        return PlaceInfo(code.co_filename, lines[-1] if lines else 1, code.co_name)
    return None


def template_variables(frame: FrameType) -> dict[str, Any] | None:
    """Gives the names that the template's line can use, innermost first; or None for a frame of plain Python."""
    if not (_is_djangos(frame) or _is_jinjas(frame)):
        return None
    names = dict(frame.f_locals)
    context = _fields(names.get("context"))
    if _is_djangos(frame):
        scopes = context.get("dicts", [])[1:]  # the first has True, False and None
    else:
        own = {it[1]: names[it[0]] for it in map(_JINJA_LOCAL.fullmatch, sorted(names)) if it}
        builtin = _fields(context.get("environment")).get("globals", {})
        given = {name: it for name, it in dict(context.get("parent", {})).items() if name not in builtin}
        scopes = [
            given,
            context.get("vars"),
            {name: it for name, it in own.items() if type(it).__name__ != "MissingType"},
        ]
    found: dict[str, Any] = {}
    for scope in reversed(scopes):
        for name, value in dict.items(scope) if isinstance(scope, dict) else ():
            found.setdefault(name, value)
    return {name: value for name, value in found.items() if type(name) is str and name.isidentifier()}


def _is_djangos(frame: FrameType) -> bool:
    return frame.f_code.co_name == "render_annotated" and frame.f_globals.get("__name__") == "django.template.base"


def _is_jinjas(frame: FrameType) -> bool:
    return "__jinja_template__" in frame.f_globals and "debug_info" in frame.f_globals


def _fields(value: Any) -> dict[str, Any]:
    return getattr(value, "__dict__", {})
