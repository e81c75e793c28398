"""A backend, and the programs in its language that the conformance suite debugs with it."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pytest

TESTS = Path(__file__).parents[1]
DEMOS = TESTS.parent / "demos"


def need(found, what):
    """What can be installed must be there in CI. Anywhere else, its absence is a skip."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@dataclass(frozen=True)
class Program:
    start: dict
    """The arguments of `session_start` that run it."""
    source: str
    """Its file, from the project root."""
    text: str

    def line(self, mark):
        """The line that ends in the comment `@mark`."""
        (found,) = (n for n, line in enumerate(self.text.splitlines(), 1) if re.search(rf"@{mark}\b", line))
        return found

    def at(self, mark):
        return f"{self.source}:{self.line(mark)}"

    def is_at(self, reply, mark):
        return reply.get("at", "").split()[:1] == [self.at(mark)]


class Subject:
    """Subclass it in tests/subjects/NAME.py, and put the instances in `SUBJECTS` there.

    tests/programs/python shows what each program does, and has the marks and names that scenarios use.
    """

    backend: str
    language: str
    """The folder under tests/programs, and the prefix of the one under demos."""
    suffix: str
    large = 100_000
    """The furthest element of `numbers` whose change a delta names is the one before this."""
    reference_tokens = 150
    fault = "exception"
    """The reason that `crash` stops with."""
    lacks: ClassVar = {}
    """Scenarios that it cannot pass, by name, each with the reason."""

    @property
    def id(self):
        return self.backend

    def require(self):
        """Calls `need` for each thing that must be installed."""

    def build(self, source):
        """The arguments of `session_start` for a source file."""
        return {"program": str(source)}

    def program(self, project, name):
        return self.prepare(project, TESTS / "programs" / self.language / f"{name}{self.suffix}")

    def prepare(self, project, original):
        source = project / original.name
        if not source.exists():
            shutil.copy(original, source)
        return Program({"backend": self.backend, **self.build(source)}, source.name, source.read_text())

    def demo(self, project):
        return self.prepare(project, DEMOS / f"{self.language}_offbyone" / f"buggy{self.suffix}")


class CSubject(Subject):
    language, suffix, fault = "c", ".c", "signal"

    def require(self):
        need(shutil.which("cc"), "a C compiler")

    def build(self, source):
        binary = source.with_suffix("")
        if not binary.exists():
            subprocess.run(["cc", "-g", "-O0", "-pthread", "-o", binary, source], check=True)
        return {"program": binary.name}
