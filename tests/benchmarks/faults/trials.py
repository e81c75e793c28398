"""Puts one fault at a time into a copy of a library, and finds the first result that is then wrong."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

LIBRARIES = ("markdown_it", "pycparser", "sqlglot", "networkx", "tabulate", "jinja2")
ENV = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
"""Bytecode goes by the second in which its source was saved, so none is kept of a faulty file."""


def project_for(library, python, folder):
    """Makes a project whose own code the library is."""
    shutil.copytree(Path(__file__).with_name("programs"), folder, dirs_exist_ok=True)
    home = run(python, folder, "-c", f"import {library}; print({library}.__path__[0])").strip()
    if not (folder / library).exists():
        shutil.copytree(home, folder / library, ignore=shutil.ignore_patterns("__pycache__", "tests"))
        run(python, folder, "-m", "compileall", "-q", "--invalidation-mode=checked-hash", library)
    return folder


def run(python, folder, *arguments, timeout=None):
    env = os.environ | ENV
    return subprocess.check_output([python, *arguments], cwd=folder, env=env, text=True, timeout=timeout)


def faults(library, python, folder, seed, count):
    """Yields each with the first result that it makes wrong, and the right one.

    One that shows only in the chooser's fork, or with which the program does not end, gives way to the next.
    """
    right = results(library, python, folder)
    for fault in map(json.loads, run(python, folder, "choose.py", library, str(seed), str(count + 1)).splitlines()):
        pairs = []
        with with_fault(folder, fault), suppress(subprocess.SubprocessError):
            pairs = [it for it in zip(results(library, python, folder), right, strict=False) if it[0] != it[1]]
        if pairs and count:
            count -= 1
            yield fault, *pairs[0]


def results(library, python, folder):
    return re.split(r"\n(?=\d+: )", run(python, folder, "main.py", library, timeout=60).rstrip("\n"))


@contextmanager
def with_fault(folder, fault):
    file = folder / fault["file"]
    right = file.read_bytes()
    file.write_text(fault["source"], "utf-8")
    try:
        yield
    finally:
        file.write_bytes(right)
