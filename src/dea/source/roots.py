"""Finds a project's root. Each command from a shell does, so this imports nothing that Python has not loaded."""

import os

MARKERS = (".git", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "package.json")
MARKING_SUFFIXES = (".sln", ".csproj")


def nearest(start: str) -> str:
    """Returns the nearest folder upward that has a marker, or else `start`."""
    folder = start
    while not _is_marked(folder):
        if folder == (folder := os.path.dirname(folder)):
            return start
    return folder


def is_network_path(path: str) -> bool:
    """Tells whether it is a UNC path. Merely looking at one makes Windows send the user's credentials to its host."""
    return path.replace("\\", "/").startswith("//")


def named(text: str) -> str:
    """Returns the root that a user has set. Raises `ValueError` if it cannot be one."""
    if is_network_path(text):
        raise ValueError(f"the project {text} is a network path: use a local folder")
    if not os.path.isdir(path := os.path.expanduser(text)):
        raise ValueError(f"the project {text} is not a folder")
    return os.path.realpath(path)


def _is_marked(folder: str) -> bool:
    if any(os.path.exists(os.path.join(folder, marker)) for marker in MARKERS):
        return True
    try:
        return any(name.endswith(MARKING_SUFFIXES) for name in os.listdir(folder))
    except OSError:
        return False
