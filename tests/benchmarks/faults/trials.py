"""Puts one fault at a time into a copy of a library, and finds the first result that is then wrong."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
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


def run(python, folder, *arguments):
    done = subprocess.run(
        [python, *arguments], cwd=folder, env=os.environ | ENV, capture_output=True, text=True, check=True
    )
    return done.stdout


def faults(library, python, folder, seed, count):
    return [json.loads(it) for it in run(python, folder, "choose.py", library, str(seed), str(count)).splitlines()]


def results(library, python, folder):
    return re.split(r"\n(?=\d+: )", run(python, folder, "main.py", library).rstrip("\n"))


@contextmanager
def with_fault(folder, fault):
    file = folder / fault["file"]
    right = file.read_bytes()
    file.write_text(fault["source"], "utf-8")
    try:
        yield
    finally:
        file.write_bytes(right)
