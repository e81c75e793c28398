"""Defines the target: what is to be debugged, and with which options."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Target:
    """The request behind a session. Its paths are absolute, and exist."""

    root: Path
    """The project root."""
    cwd: Path
    cwd_given: bool = False
    """Whether the user chose `cwd`. If not, a project's own settings may."""
    program: Path | None = None
    invocation: str | None = None
    """The program as the user spelled it, if that names it from `cwd`: what belongs in its argv."""
    module: str | None = None
    command: str | None = None
    """A line for the shell: see `Backend.prepare`."""
    repeat: int = 1
    """How often dea runs it at most. A backend need do nothing for that."""
    attach: int | None = None
    """The id of a running process. With this, `connect` or `core`, a `program` is only for its symbols."""
    connect: tuple[str, int] | None = None
    """The host and port at which a debugger already listens."""
    core: Path | None = None
    build: Path | None = None
    """A project file to build first: see `Backend.build`."""
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """The program's whole environment."""
    env_given: Collection[str] = ()
    """The names in it that the user set or removed."""
    stdin: str | None = None
    """All of its input; None leaves its stdin open."""
    runtime: str | None = None
    """The interpreter that the user asked for: a path, or a name to look up."""
    stop_on_entry: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    """Only those that the backend declares."""
    conditions: Sequence[str] = ()
    """Those of the stopping breakpoints that it starts with, for a backend that can prepare to test them fast."""

    @property
    def launches(self) -> bool:
        """Whether dea starts the program, and so owns its input, its output and its life."""
        return self.attach is None and self.connect is None and self.core is None

    @property
    def via(self) -> list[str]:
        """For `Feature.VIA`: the words that run a program where the command is to run. Empty if that is here."""
        return shlex.split(self.options.get("via", ""))

    def source_map(self) -> list[tuple[str, str]]:
        """Pairs of a folder as the program knows it and that folder here, for `Feature.SOURCE_MAP`."""
        pairs = (line.partition("=") for line in self.options.get("source_map", "").splitlines())
        return [(theirs, ours) for theirs, _, ours in pairs]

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
