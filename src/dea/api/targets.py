"""What to debug."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Target:
    """The request behind a session. Its paths are absolute, and exist."""

    root: Path
    """The project root."""
    cwd: Path
    program: Path | None = None
    invocation: str | None = None
    """The program as the user spelled it, if that names it from `cwd`: what belongs in its argv."""
    module: str | None = None
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """The program's whole environment."""
    stdin: str | None = None
    """All of its input; None leaves its stdin open."""
    runtime: str | None = None
    """The interpreter that the user asked for: a path, or a name to look up."""
    stop_on_entry: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    """Only those that the backend declares."""

    def flag(self, option: str) -> bool:
        """Whether an option of the on-or-off kind is on."""
        return self.options.get(option) == "true"

    def head(self, size: int = 256) -> bytes:
        """The first bytes of the program's file, by which a backend knows its own kind."""
        try:
            if self.program and self.program.is_file():
                with self.program.open("rb") as file:
                    return file.read(size)
        except OSError:
            pass
        return b""


@dataclass(frozen=True)
class Option:
    """A `key=value` setting that a backend honours."""

    help: str
    flag: bool = True
    """Whether it is on or off. Its value then reaches the backend as `true` or `false`."""
