"""How `dea setup` gets a debugger that no package manager has."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Release:
    """An archive of a project's latest release on GitHub. It is unpacked into `data_folder(NAME)`."""

    repository: str
    """As `owner/name`."""
    asset: str | None
    """The file for this platform; None if the project publishes none."""


def data_folder(backend: str) -> Path:
    """Where a backend's own files go, in the user's data folder. It may not exist."""
    import platformdirs

    return platformdirs.user_data_path("dea", appauthor=False) / backend
