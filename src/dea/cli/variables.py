"""Names the variables that dea, its debuggers and their programs need from a client. None holds a credential."""

import os
import sys
from dataclasses import fields

from dea.settings import Settings

_BY_PURPOSE = {
    "dea": "DEA_PROJECT DEA_GDB DEA_LLDB DEA_LLDB_PYTHON DEA_LLDB_MODULE_PATH DEA_DLV DEA_GO DEA_NODE"
    " DEA_JDK NETCOREDBG_PATH SHARPDBG_PATH",
    "Python": "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION",
    ".NET": "DOTNET_ROOT DOTNET_CLI_HOME NUGET_PACKAGES",
    "Go": "GOROOT GOPATH GOFLAGS GOMODCACHE GOTOOLCHAIN",
    "Java and Node": "JAVA_HOME GRADLE_USER_HOME NODE_OPTIONS NODE_PATH",
    "native code": "CC CXX CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN PKG_CONFIG_PATH",
    "via": "SSH_AUTH_SOCK DOCKER_HOST DOCKER_CONTEXT KUBECONFIG",
}
_BY_PLATFORM = {
    "linux": "DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS AT_SPI_BUS_ADDRESS LD_LIBRARY_PATH"
    " XDG_RUNTIME_DIR XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME",
    "darwin": "DEVELOPER_DIR SDKROOT DYLD_LIBRARY_PATH",
    "win32": "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES",
}


def needed() -> list[str]:
    names = " ".join([_BY_PLATFORM.get(sys.platform, ""), *_BY_PURPOSE.values()]).split()
    return [*names, *(f"DEA_{field.name.upper()}" for field in fields(Settings))]


def given() -> dict[str, str]:
    """Returns those that are set, and any other of dea's own, such as a plugin's."""
    names = set(needed())
    return {name: value for name, value in sorted(os.environ.items()) if name in names or name.startswith("DEA_")}
