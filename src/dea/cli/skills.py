"""Installs the skill that teaches an agent when and how to use dea from a shell."""

import os
import shutil
import sys
from importlib.resources import files
from pathlib import Path

from dea.api import DeaError

FOLDERS = {
    "claude-code": (".claude", ".claude"),
    "cursor": (".cursor", ".cursor"),
    "vscode": (".copilot", ".github"),
    "codex": (".agents", ".agents"),
    "antigravity": (".gemini/antigravity", ".agents"),
    "windsurf": (".codeium/windsurf", ".windsurf"),
    "gemini": (".gemini", ".gemini"),
}
"""By client, the folder that holds `skills`: in the user's home, and in a project."""


def text() -> str:
    return files("dea.cli").joinpath("SKILL.md").read_text("utf-8")


def setup(client: str | None, project: Path | None, *, write: bool) -> None:
    """Prints the skill, or writes it where the client looks: in the project if there is one, else for the user."""
    file = _file(client, project) if client else None
    if not (file and write):
        print(text(), end="")
        print(f"This belongs in {file}. --write puts it there." if file else _HOW, file=sys.stderr)
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text(), "utf-8", newline="\n")
    except OSError as error:
        raise DeaError(
            "unavailable", f"Cannot write {file}: {error.strerror}", "Without --write, it is printed"
        ) from None
    print(f"The skill is in {file}.")
    if not shutil.which("dea"):
        print(f"It needs dea on the PATH, which lacks {Path(sys.executable).parent}.", file=sys.stderr)


_HOW = "--client NAME --write puts this where that client looks."


def _file(client: str, project: Path | None) -> Path:
    if client not in FOLDERS:
        raise DeaError("not_found", f"No folder of skills is known for {client}", f"Choose from {', '.join(FOLDERS)}")
    for_user, for_project = FOLDERS[client]
    moved = os.environ.get("CLAUDE_CONFIG_DIR") if client == "claude-code" else None
    folder = project / for_project if project else Path(moved or Path.home() / for_user)
    return folder / "skills/dea/SKILL.md"
