"""Reads the answers about a recording."""

import re
from textwrap import dedent


def write(file, text):
    file.write_text(dedent(text).lstrip("\n"), "utf-8")


def lines(entries, file="app.py"):
    """The lines of a file that some entries name, in their order."""
    return [int(found[1]) for it in entries if (found := re.match(rf"{re.escape(file)}:(\d+)", it))]


def marked(file, mark):
    """The lines of a file that end with this comment."""
    return {number for number, it in enumerate(file.read_text("utf-8").splitlines(), 1) if it.endswith(f"  # {mark}")}
