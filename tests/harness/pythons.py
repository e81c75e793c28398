"""The other versions of Python on this machine."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from harness.soak import size

VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14")


def installed_pythons(version):
    """This one, those under a folder in DEA_TEST_PYTHONS or pyenv's, and those on PATH. Some may not work."""
    if sys.version.startswith(f"{version}."):
        yield sys.executable
    homes = [*filter(None, os.environ.get("DEA_TEST_PYTHONS", "").split(os.pathsep)), Path.home() / ".pyenv/versions"]
    pattern = f"{version}*/python.exe" if os.name == "nt" else f"*/bin/python{version}"
    yield from (str(python) for home in homes for python in sorted(Path(home).glob(pattern)))
    yield from filter(None, (shutil.which(f"python{version}", path=folder) for folder in os.get_exec_path()))


@cache
def find_python(version):
    working = (
        it for it in installed_pythons(version) if not subprocess.run([it, "-c", ""], capture_output=True).returncode
    )
    return next(working, None)


def ends():
    """The oldest and the newest version; outside CI, of those that are here. The soak has them all."""
    present = VERSIONS if os.environ.get("CI") else list(filter(find_python, VERSIONS)) or VERSIONS
    return size(sorted({present[0], present[-1]}, key=VERSIONS.index), VERSIONS)
