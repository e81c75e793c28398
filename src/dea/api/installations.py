"""Finds a debugger, and says how `dea setup` gets one that no package manager has."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Release:
    """An archive of a project's release on GitHub. It is unpacked into `data_folder(NAME)`."""

    repository: str
    """As `owner/name`."""
    asset: str | None
    """The file for this platform; None if the project publishes none."""
    tag: str | None = None
    """None for the latest release."""
    sha256: str | None = None
    """The archive's digest. GitHub lists none for a file from before June 2025."""


def data_folder(backend: str) -> Path:
    """Where a backend's own files go, in the user's data folder. It may not exist."""
    import platformdirs

    return platformdirs.user_data_path("dea", appauthor=False) / backend


def find_debugger(name: str, path: str | None = None) -> str | None:
    """As `shutil.which`, but never from the current folder, which is the debugged project's and which Windows tries."""
    if os.path.dirname(name):
        files = [os.path.abspath(name)]
    else:
        folders = os.get_exec_path() if path is None else path.split(os.pathsep)
        files = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    spellings = (file + suffix for file in files for suffix in ((".exe", "") if os.name == "nt" else ("",)))
    return next((file for file in spellings if os.path.isfile(file) and os.access(file, os.X_OK)), None)
