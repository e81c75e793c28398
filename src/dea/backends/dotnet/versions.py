"""Names the version of each adapter that dea was tested against, and says how `dea setup` gets it."""

import platform
import sys

from dea.api import Command, Release
from dea.backends.dotnet.runtimes import find_dotnet

NETCOREDBG = "3.1.2-1"
"""As its `--version` says."""
SHARPDBG = "0.1.16"
_REPOSITORY, _TAG = "Samsung/netcoredbg", "3.1.2-1054"
_ASSETS = {
    ("linux", "amd64"): ("linux-amd64.tar.gz", "4f58ae90aacbccdf85dc7d6a0d8893796dd3750d6867fe31396a6b7bee09c9cb"),
    ("linux", "arm64"): ("linux-arm64.tar.gz", "4dc745eecf694f2151ecf1635229a0cc97e9f00868b14916aea7785b0184cc05"),
    ("darwin", "amd64"): ("osx-amd64.tar.gz", "a958c50be5fd3bec5804657fef49935cd819830e700797044519594fee17a1a1"),
    ("win32", "amd64"): ("win64.zip", "09b4385fd556014a8a96df7a368d4937f4fc9e06f031365d41a288aabd2d78f9"),
}


def netcoredbg_release() -> Release:
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine().lower())
    system = (sys.platform, machine)
    if system in _ASSETS:
        asset, digest = _ASSETS[system]
        return Release(_REPOSITORY, f"netcoredbg-{asset}", _TAG, digest)
    # Only later releases have a build for Apple silicon.
    return Release(_REPOSITORY, "netcoredbg-osx-arm64.zip" if system == ("darwin", "arm64") else None)


def sharpdbg_command() -> Command:
    """Uses `update`, which also installs, and replaces any other version."""
    tool = ["-g", "SharpDbg.Cli", "--version", SHARPDBG, "--allow-downgrade"]
    return Command([str(find_dotnet()), "tool", "update", *tool])
