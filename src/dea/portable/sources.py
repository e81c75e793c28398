"""Says which code is the user's own."""

from __future__ import annotations

import os

_SYSTEM_FOLDERS = (
    "/usr/include/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/share/",
    "/usr/local/include/",
    "/usr/local/lib/",
    "/lib/",
    "/Library/",
    "/System/",
    "/Applications/Xcode",
    "/opt/homebrew/",
    "/nix/store/",
)
_PACKAGE_FOLDERS = (
    "/site-packages/",
    "/dist-packages/",
    "/node_modules/",
    "/include/c++/",
    "-mingw32/include/",
    "/mingw-w64/include/",
    "/mingw64/include/",
    "/ucrt64/include/",
    "/.cargo/registry/",
    "/lib/rustlib/",
    "/pkg/mod/",
    "/.nuget/",
)


def is_user_source(path: str | None) -> bool:
    """Whether a file exists, and lies outside system folders and installed packages."""
    if not path:
        return False
    spelled = os.path.normpath(path).replace(os.sep, "/")
    if spelled.startswith(_SYSTEM_FOLDERS) or any(folder in spelled for folder in _PACKAGE_FOLDERS):
        return False
    return os.path.isfile(file_on_disk(path))


def cell_number(path: str) -> int | None:
    """A notebook's code cell counts as a file of its own, named like `report.ipynb:7`. Any other file gives None."""
    file, _, number = path.rpartition(":")
    return int(number) if file.endswith(".ipynb") and number.isdecimal() and len(number) < 10 else None


def file_on_disk(path: str) -> str:
    """Gives the notebook for a cell, and any other path as it is."""
    return path if cell_number(path) is None else path.rpartition(":")[0]
