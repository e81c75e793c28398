"""Sees the text that the program prints or logs, in the thread that does so and while its line is still running."""

from __future__ import annotations

import ast
import contextlib
import sys
from _thread import get_ident
from functools import lru_cache
from types import FrameType
from typing import Any, Callable, NamedTuple

from ...inside.files import File, file_of
from ...inside.isolation import real_sys
from ...inside.outline import NOT_PYTHON, compile_quietly

MAX_LINE = 10_000
"""How much is kept of a line that is written in pieces."""


class Text(NamedTuple):
    text: str
    on_console: bool
    """Whether it is in the session's output, unlike what goes to a file or is captured by a test runner."""
    seen: str = ""
    """The start of it that has been reported before."""


class PrintedText:
    """Stands in for `write` on the standard streams, and for the method that hands a log record to its handlers."""

    def __init__(self, report: Callable[[list[Text], FrameType], None]) -> None:
        self._report = report
        self._on = False
        self._logs = False
        self._writing: set[int] = set()
        """The threads that are inside a text stream's `write`, which calls its buffer's."""
        self._lines: dict[int, Text] = {}
        """By thread, the line that is not finished."""
        self._records: dict[int, list[Text]] = {}
        """By thread, what handlers have written of the record that is being logged."""

    def switch(self, on: bool) -> None:
        self._on = on
        self.follow()

    def follow(self) -> None:
        """Takes in the streams that the program has by now, and `logging` once that is imported."""
        if not self._on:
            return
        for stream in (real_sys.stdout, real_sys.stderr):
            with contextlib.suppress(AttributeError, TypeError):  # it has no attributes of its own
                on_console = stream is real_sys.__stdout__ or stream is real_sys.__stderr__
                if (
                    self._watch(stream, on_console) and stream.write_through
                ):  # else the bytes would come late, and again
                    self._watch(stream.buffer, on_console)
        if not self._logs and hasattr(logger := getattr(sys.modules.get("logging"), "Logger", None), "callHandlers"):
            self._logs = True
            self._watch_logging(logger)

    def _watch(self, stream: Any, on_console: bool) -> bool:
        theirs = stream.write

        def write(data: Any) -> Any:
            if not self._on or get_ident() in self._writing:
                return theirs(data)
            self._writing.add(get_ident())
            try:
                written = theirs(data)
            finally:
                self._writing.discard(get_ident())
            self._add(
                data if isinstance(data, str) else bytes(data).decode(errors="replace"), on_console, sys._getframe(1)
            )
            return written

        is_new = getattr(vars(stream).get("write"), "__code__", None) is not write.__code__
        if is_new:
            vars(stream)["write"] = write
        return is_new

    def _watch_logging(self, logger: Any) -> None:
        theirs = logger.callHandlers

        def call_handlers(logger: Any, record: Any) -> None:
            """Reports a record once, however many handlers write it, and when none of them holds its lock."""
            if not self._on or get_ident() in self._records:
                theirs(logger, record)
                return
            written = self._records[get_ident()] = []
            try:
                theirs(logger, record)
            finally:
                del self._records[get_ident()]
            with contextlib.suppress(Exception):  # the handlers have complained of such a record
                message = vars(record).get("message") or record.getMessage()
                written.append(Text(message, any(it.on_console for it in written)))
            self._report(written, sys._getframe(1))

        logger.callHandlers = call_handlers

    def _add(self, piece: str, on_console: bool, writer: FrameType) -> None:
        begun = self._lines.pop(get_ident(), Text("", on_console))
        line = Text(begun.text + piece, on_console, begun.seen)
        if get_ident() in self._records:
            self._records[get_ident()].append(line)
            return
        waits = not piece.endswith("\n") and _will_end_line(writer)
        if rest := line.text.rpartition("\n")[2][-MAX_LINE:]:
            self._lines[get_ident()] = line if waits else Text(rest, on_console, rest)
        if not waits:
            self._report([line], writer)


def _will_end_line(writer: FrameType) -> bool:
    """Says whether the writer is a plain `print`, which writes each argument by itself, and then a newline."""
    return "print" in writer.f_code.co_names and writer.f_lineno in _plain_prints(file_of(writer.f_code))


@lru_cache(256)
def _plain_prints(file: File) -> set[int]:
    """Lists the lines that call `print` with no `end`."""
    try:
        tree = compile_quietly(file.source(), file.path, ast.PyCF_ONLY_AST)
    except NOT_PYTHON:
        return set()
    calls = (it for it in ast.walk(tree) if isinstance(it, ast.Call) and getattr(it.func, "id", None) == "print")
    return {it.lineno for it in calls if all(keyword.arg not in ("end", None) for keyword in it.keywords)}
