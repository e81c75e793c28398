"""Registers this installation of dea with an MCP client."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import platformdirs

from dea.api import DeaError
from dea.cli import variables
from dea.cli.configs import Json, Toml

BOM = "\ufeff"
_BY_HAND = "Run this without --write, and add what it prints by hand"
_TRUST = " It starts servers only in a folder that you have told it to trust."
_canonical = partial(json.dumps, sort_keys=True, default=repr)
"""Spells data so that it can be compared: `==` takes `true` for 1, and NaN for a change."""


@dataclass(frozen=True)
class Client:
    """Where and how an MCP client lists its servers."""

    file: Path
    """The user's own configuration, which holds for every project."""
    syntax: Json | Toml = Json()  # noqa: RUF009
    section: str = "mcpServers"
    typed: bool = False
    """Whether an entry names its transport."""
    withholds: bool = False
    """Whether a server gets only a few of its variables, and those that the entry names in `env_vars`."""
    then: str = ""
    """What else the user has to do before it starts a server."""

    def entry(self) -> dict[str, Any] | None:
        """Returns dea's entry in the client's file. Raises `ValueError` or `OSError` if that cannot be read."""
        found = self.syntax.read(self.file.read_text("utf-8-sig")) if self.file.exists() else None
        for key in (self.section, "dea"):
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else None

    def withheld(self, entry: Mapping[str, Any]) -> list[str]:
        """Lists the variables that dea needs, and would not get with this entry."""
        passed = [it.get("name") if isinstance(it, dict) else it for it in _list(entry.get("env_vars"))]
        return [name for name in variables.needed() if name not in passed] if self.withholds else []

    def configuration(self, old: str = "") -> str:
        """Returns the text with dea's entry in it. Raises `ValueError` unless all else reads as it did."""
        entry = expected = self.syntax.read(old)
        for key in (self.section, "dea"):
            entry = entry.setdefault(key, {}) if isinstance(entry, dict) else None
        if not isinstance(entry, dict):
            raise ValueError(f"{self.section} is not a table of servers")
        given = _list(entry.get("args"))
        flags = given[given.index("serve") + 1 :] if "serve" in given else []
        # The interpreter's own path, since a client seldom has the PATH of the user's shell.
        ours = {"command": sys.executable, "args": ["-m", "dea", "serve", *flags]}
        ours |= {"type": "stdio"} if self.typed else {}
        if withheld := self.withheld(entry):
            ours["env_vars"] = [*_list(entry.get("env_vars")), *withheld]
        new = self.syntax.update(
            old, (self.section, "dea"), {key: it for key, it in ours.items() if entry.get(key) != it}
        )
        entry.update(ours)
        if _canonical(self.syntax.read(new)) != _canonical(expected):
            raise ValueError("adding dea's entry would change other settings")
        return new

    def write(self) -> None:
        """Puts dea's entry into the client's file."""
        file = Path(os.path.realpath(self.file))
        try:
            old = file.read_bytes().decode() if file.exists() else ""
            new = BOM * old.startswith(BOM) + self.configuration(old.removeprefix(BOM))
            if new != old:
                _rewrite(file, old.encode(), new.encode())
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else error
            raise DeaError("bad_argument", f"{self.file} was left as it is: {cause}", _BY_HAND) from None
        except OSError as error:
            message = "; ".join([f"Cannot write {file}: {error.strerror}", *getattr(error, "__notes__", ())])
            raise DeaError("unavailable", message, _BY_HAND) from None


def clients() -> dict[str, Client]:
    home, settings = Path.home(), platformdirs.user_config_path(roaming=True)
    if sys.platform == "darwin":
        settings = home / "Library/Application Support"
    antigravity = [home / ".gemini" / folder / "mcp_config.json" for folder in ("antigravity", "config")]
    return {
        "claude-code": Client(
            Path(os.environ.get("CLAUDE_CONFIG_DIR") or home, ".claude.json"), Json(()), typed=True, then=_TRUST
        ),
        "claude-desktop": Client(_as_packaged("Claude_*", settings, "Claude/claude_desktop_config.json"), Json(())),
        "cursor": Client(home / ".cursor/mcp.json"),
        "vscode": Client(settings / "Code/User/mcp.json", section="servers", typed=True),
        "codex": Client(
            Path(os.environ.get("CODEX_HOME") or home / ".codex", "config.toml"), Toml(), "mcp_servers", withholds=True
        ),
        "antigravity": Client(antigravity[antigravity[1].exists()]),  # its versions differ
        "windsurf": Client(home / ".codeium/windsurf/mcp_config.json"),
        "gemini": Client(
            Path(os.environ.get("GEMINI_CLI_HOME") or home, ".gemini/settings.json"), Json(["comments"]), then=_TRUST
        ),
    }


def _as_packaged(package: str, roaming: Path, name: str) -> Path:
    """Returns the file that an application reads under that name, if Windows has it installed as an MSIX package.

    Windows opens the package's own copy, else the one in the user's roaming folder. A new file is the package's own.
    """
    local = os.environ.get("LOCALAPPDATA")
    own = [it / "LocalCache/Roaming" / name for it in sorted(Path(local, "Packages").glob(package))] if local else []
    files = [*own, roaming / name]
    return next(filter(os.path.exists, files), files[0])


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _rewrite(file: Path, old: bytes, new: bytes) -> None:
    """Writes in place, which alone keeps a file's owner, permissions and hard links.

    A copy of the old content lies beside the file for as long as that is neither whole and old nor whole and new.
    """
    if file.exists() and file.read_bytes() != old:
        raise ValueError("another program has just changed it")
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, copy = tempfile.mkstemp(dir=file.parent, prefix=f"{file.name}.", suffix=".old")
    os.close(descriptor)
    try:
        _overwrite(Path(copy), old)
        _overwrite(file, new)
    except BaseException as error:
        if file.exists() and file.read_bytes() != old:
            try:
                _overwrite(file, old)
            except OSError:
                error.add_note(f"its old content is in {copy}")
                raise error from None
        os.unlink(copy)
        raise
    os.unlink(copy)


def _overwrite(file: Path, content: bytes) -> None:
    """Does not empty the file first, so a full disk cannot take the room that the old content needs."""
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "wb") as stream:
        stream.write(content)
        stream.truncate()
        os.fsync(stream)
