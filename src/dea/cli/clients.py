"""Registering this installation of dea with an MCP client."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from dea.api import DeaError


@dataclass(frozen=True)
class Client:
    file: Path
    """The user's own configuration, which holds for every project."""
    section: str = "mcpServers"
    extra: dict[str, str] = field(default_factory=dict)

    def configuration(self, existing: str = "") -> str:
        """The text with dea's entry in it. Whatever else it has stays, as do other keys of that entry."""
        is_toml = self.file.suffix == ".toml"
        try:
            document: Any = tomlkit.parse(existing) if is_toml else json.loads(existing.strip() or "{}")
        except ValueError as error:
            raise self._unreadable(str(error)) from None
        table = document
        for key in (self.section, "dea"):
            table = table.setdefault(key, {}) if isinstance(table, MutableMapping) else None
        if not isinstance(table, MutableMapping):
            raise self._unreadable(f"{self.section} is not a table of servers")
        # The interpreter's own path, since a client seldom has the PATH of the user's shell.
        table.update({**self.extra, "command": sys.executable, "args": ["-m", "dea", "serve"]})
        return tomlkit.dumps(document) if is_toml else json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    def write(self) -> None:
        file = self.file.resolve()  # a link into a dotfiles repository stays a link
        try:
            existing = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
            merged = self.configuration(existing.replace("\r\n", "\n"))
            merged = merged.replace("\n", "\r\n") if "\r\n" in existing else merged
            _replace(file, merged.encode(errors="backslashreplace"))
        except UnicodeDecodeError:
            raise self._unreadable("it is not UTF-8") from None
        except OSError as error:
            raise DeaError("unavailable", f"Cannot write {file}: {error.strerror}", _BY_HAND) from None

    def _unreadable(self, cause: str) -> DeaError:
        return DeaError("bad_argument", f"{self.file} was left as it is, because it cannot be read: {cause}", _BY_HAND)


_BY_HAND = "Run this without --write, and add what it prints by hand"


def clients() -> dict[str, Client]:
    home, settings = Path.home(), platformdirs.user_config_path(roaming=True)
    if sys.platform == "darwin":
        settings = home / "Library/Application Support"
    antigravity = [home / ".gemini" / folder / "mcp_config.json" for folder in ("antigravity", "config")]
    return {
        "claude-code": Client(
            Path(os.environ.get("CLAUDE_CONFIG_DIR") or home, ".claude.json"), extra={"type": "stdio"}
        ),
        "claude-desktop": Client(settings / "Claude/claude_desktop_config.json"),
        "cursor": Client(home / ".cursor/mcp.json"),
        "vscode": Client(settings / "Code/User/mcp.json", "servers", {"type": "stdio"}),
        "codex": Client(Path(os.environ.get("CODEX_HOME") or home / ".codex", "config.toml"), "mcp_servers"),
        "antigravity": Client(antigravity[antigravity[1].exists()]),  # its versions differ
        "windsurf": Client(home / ".codeium/windsurf/mcp_config.json"),
        "gemini": Client(home / ".gemini/settings.json"),
    }


def _replace(file: Path, content: bytes) -> None:
    """In one step: the client may be reading it, and a full disk must not leave half of it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if file.exists():
            shutil.copymode(file, draft)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
