"""Describes a backend, and the programs in its language that the scenarios debug with it."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import pytest

Found = TypeVar("Found")


def need(found: Found | None, what: str) -> Found:
    """What can be installed must be there in CI. Anywhere else, its absence is a skip."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


@dataclass(frozen=True)
class Program:
    start: dict[str, Any]
    """The arguments of `session_start` that run it."""
    source: str
    """Its file, from the project root."""
    text: str

    def line(self, mark: str) -> int:
        """The line that has the comment `@mark`."""
        (found,) = (n for n, line in enumerate(self.text.splitlines(), 1) if re.search(rf"@{mark}\b", line))
        return found

    def at(self, mark: str) -> str:
        return f"{self.source}:{self.line(mark)}"

    def is_at(self, reply: Mapping[str, Any], mark: str) -> bool:
        return str(reply.get("at", "")).split()[:1] == [self.at(mark)]


Load = Callable[[str], Program]
Needs = Callable[[str], None]


class Subject:
    backend: str
    programs: Path
    """The folder that holds them, each as its name followed by `suffix`."""
    suffix: str
    large = 100_000
    """How many leading elements of an array a delta must see into."""
    reference_tokens = 150
    """What the reference task may cost. A step may cost a third of it."""
    rounds = int(os.environ.get("DEA_TEST_ROUNDS", "45"))
    """How long the loop is in which the off-by-one must be found without knowing its index."""
    fault = "exception"
    """The reason that `crash` stops with: `exception` or `signal`."""
    attaches = True
    """False if its backend can attach, but not to this runtime."""
    dividing_by_zero = "100 % (5 - index) > 100"
    """A condition that is false until `index` is 5, and then fails for a division by zero."""
    lacks: ClassVar[Mapping[str, str]] = {}
    """The scenarios that it cannot pass, by name, each with the reason."""

    @property
    def id(self) -> str:
        return self.backend

    def require_attach(self) -> None:
        """Calls `need` for whatever only attaching takes."""

    def require(self) -> None:
        """Calls `need` for each thing that must be installed."""

    def build(self, source: Path) -> dict[str, Any]:
        """The arguments of `session_start` for a source file. It is asked at each use, so should build only once."""
        return {"program": str(source)}

    def interpreter(self) -> list[str]:
        """What goes before a built program, to run it without dea."""
        return []

    def command(self, program: Program) -> str:
        """The line that runs a program from a shell in the project root."""
        runtime = [program.start["runtime"]] if "runtime" in program.start else self.interpreter()
        return shlex.join([*runtime, os.path.join(".", program.start["program"])])

    def program(self, project: Path, name: str) -> Program:
        return self.prepare(project, self.programs / f"{name}{self.suffix}")

    def demo(self, project: Path) -> Program:
        return self.program(project, "buggy")

    def prepare(self, project: Path, original: Path) -> Program:
        """Copies a program into the project, and builds it. Without such a file, the scenario is skipped."""
        if not original.exists():
            pytest.skip(f"{self.id} has no program {original.name}")
        source = project / original.name
        if not source.exists():
            shutil.copy(original, source)
        return Program({"backend": self.backend, **self.build(source)}, source.name, source.read_text())
