"""Text files, in whichever encoding and with whichever line ends they were saved."""

import codecs
import contextlib
import os
import re
from pathlib import Path

MAX_BYTES = 20_000_000
HEAD = 8000
"""A NUL among this many first bytes makes a file binary, as it does for git."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark is the start of this one
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNMARKED = ((re.compile(rb"(?:[\t-~]\0){4}"), "utf-16-le"), (re.compile(rb"(?:\0[\t-~]){4}"), "utf-16-be"))
_DECLARED = re.compile(rb"(?:[^\n]*\n)?[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")  # as Python reads it
_WESTERN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0x100)}


def read_text(file: str | Path, *, is_source: bool = False) -> str | None:
    """With a line feed at the end of each line. None for what is missing, unreadable, or binary and no source."""
    try:
        if not os.path.isfile(file):
            return None
        with open(file, "rb") as source:
            head = source.read(HEAD)
            encoding = _wide_encoding(head)
            if not is_source and "\0" in head.decode(encoding or "latin-1", "replace"):
                return None
            data = head + source.read(MAX_BYTES - HEAD) if len(head) == HEAD else head
    except OSError:
        return None
    text = data.decode(encoding, "replace") if encoding else _decode_narrow(data)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _wide_encoding(head: bytes) -> str | None:
    marked = (encoding for mark, encoding in _MARKS if head.startswith(mark))
    return next(marked, None) or next((encoding for start, encoding in _UNMARKED if start.match(head)), None)


def _decode_narrow(data: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    if declared := _DECLARED.match(data, 0, HEAD):
        with contextlib.suppress(LookupError, UnicodeError):
            return data.decode(declared[1].decode())
    # Byte by byte, since a file that two editors have saved holds both UTF-8 and Latin-1.
    return data.decode("utf-8-sig", "surrogateescape").translate(_WESTERN)
