"""The other versions of Python on this machine."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14")


@cache
def find_python(version):
    """This one, one under a folder in DEA_TEST_PYTHONS or pyenv's, or one on PATH."""
    if sys.version.startswith(f"{version}."):
        return sys.executable
    homes = [*filter(None, os.environ.get("DEA_TEST_PYTHONS", "").split(os.pathsep)), Path.home() / ".pyenv/versions"]
    pattern = f"{version}*/python.exe" if os.name == "nt" else f"*/bin/python{version}"
    installed = (str(python) for home in homes for python in sorted(Path(home).glob(pattern)))
    for python in filter(None, (*installed, shutil.which(f"python{version}"))):
        if subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return python
    return None
