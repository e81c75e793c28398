"""Describes exceptions in words."""

from __future__ import annotations

import builtins
import os
import re
from typing import Any

from .files import file_named, file_of
from .jobs import OverdueError, run_within
from .snapshots import preview
from .stacks import unwound

STR_DEADLINE = 1
MAX_TEXT = 2000
KEPT_END = 500
MAX_CAUSES = 3
MAX_PLACES = 3
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?P<frames>(?: .*\n)+)(?P<error>.*)")
_FRAME = re.compile(r'^ +File "(.+)", line (\d+), in (.+)', re.MULTILINE)
_GROUPS = getattr(builtins, "BaseExceptionGroup", ())


def describe(error: BaseException) -> str:
    """Gives a text such as `KeyError: 'vat'`. `__str__` is the program's code, so it has a deadline and may fail."""
    try:
        text = run_within(STR_DEADLINE, lambda: str(error))
    except (Exception, OverdueError):  # noqa: BLE001
        text = preview(error.args).text
    if "Traceback (most recent call last)" in text:
        text = _TRACEBACK.sub(_condensed, text).strip('\n"')
    if len(text) > MAX_TEXT:
        text = f"{text[: MAX_TEXT - KEPT_END]}…{text[-KEPT_END:]} ({len(text)} chars)"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def causes(error: Any) -> str | None:
    """Says what led to an exception, and where each cause was raised."""
    parts: list[str] = []
    while len(parts) < MAX_CAUSES:
        if isinstance(error, _GROUPS):
            link, error = "holding", error.exceptions[0]
        elif error.__cause__ is not None:
            link, error = "caused by", error.__cause__
        elif error.__context__ is not None and not error.__suppress_context__:
            link, error = "while handling", error.__context__
        else:
            break
        parts.append(f"{link} {describe(error)}{origin(error)}")
    return "; ".join(parts) or None


def _condensed(traceback: re.Match[str]) -> str:
    """Puts first what a traceback in text, such as a worker's, has last: the error, and the user's innermost lines."""
    frames = _FRAME.findall(traceback["frames"])[::-1]
    shown = [it for it in frames if file_named(it[0]).user] or frames[:1]
    places = [f"{os.path.basename(file)}:{line} {function}" for file, line, function in shown[:MAX_PLACES]]
    return traceback["error"] + f" at {', from '.join(places)}" * bool(places)


def origin(error: BaseException) -> str:
    """Gives ` at FILE:LINE`, for the innermost line of the user's code that an exception has passed."""
    for entry in unwound(error.__traceback__):
        file = file_of(entry.frame.f_code)
        if file.user:
            return f" at {os.path.basename(file.path)}:{file.line_now(entry.line)[0]}"
    return ""
