"""Reads the user's text files."""

import contextlib
import io
import os
import tokenize
from pathlib import Path

from dea.portable.notebooks import code_cells
from dea.portable.sources import cell_number, file_on_disk

MAX_BYTES = 20_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252")
"""The few accented letters in a source file are too little to tell one code page from another, so there is only one."""


def read_text(file: str | Path) -> str | None:
    """Returns the text with line feeds for line ends, or None if the file is missing, unreadable or binary."""
    if number := cell_number(str(file)):
        return next(iter(read_cells(file_on_disk(str(file)))[number - 1 :]), None)
    if os.path.isfile(file):  # opening a named pipe would block
        with contextlib.suppress(OSError, SyntaxError, UnicodeError, LookupError):
            return _python_source(file) if str(file).endswith((".py", ".pyi", ".pyw")) else _other_text(file)
    return None


def read_cells(file: str) -> list[str]:
    """Returns the code cells of a notebook, or none if it cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        return code_cells(file) if os.path.isfile(file) else []
    return []


def read_lines(file: str | Path) -> list[str]:
    """Splits a file only where compilers count a line: not at form feeds or Unicode separators."""
    text = read_text(file)
    return [] if text is None else text.removesuffix("\n").split("\n")


def _python_source(file: str | Path) -> str:
    with tokenize.open(file) as source:
        source.reconfigure(errors="replace")  # type: ignore[attr-defined]
        return source.read(MAX_BYTES)


def _other_text(file: str | Path) -> str | None:
    with open(file, "rb") as source:
        data = source.read(MAX_BYTES)
    encoding: str | None = "ascii"
    if not data.isascii() or b"\0" in data:  # chardet takes 0.3 ms a file, which would slow a search fourfold
        import chardet

        encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=ENCODINGS)["encoding"]
    return encoding and io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()
