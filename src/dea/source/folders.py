"""Finds a project's root, and the folders in it that hold its own source."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from dea.source import roots

MAX_FOLDERS = 5000
NOT_SOURCE = {"node_modules", "site-packages", "__pycache__"}


def nearest_root(start: Path) -> Path:
    return Path(roots.nearest(str(start)))


def files_under(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Yields each folder, up to `MAX_FOLDERS`, with the names of its files."""
    for folder, subfolders, files in islice(os.walk(root), MAX_FOLDERS):
        subfolders[:] = [sub for sub in subfolders if sub[0] != "." and sub not in NOT_SOURCE]
        yield folder, files
