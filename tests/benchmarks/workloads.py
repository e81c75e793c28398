"""The two workloads, built for each backend."""

import difflib
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from subjects import all_subjects, plugin_subjects

PROGRAMS = Path(__file__).with_name("programs")
MATCHING = """
import matching

left, right = "the quick brown fox jumps over the lazy dog " * 3, "the quack brawn fix jumps over a hazy log " * 3
print(matching.SequenceMatcher(None, left, right).find_longest_match())
"""


@dataclass(frozen=True)
class Workload:
    name: str
    program: Path
    source: Path
    line: int
    condition: str
    steps: int


def subjects():
    """By backend, those whose debugger is on this machine."""
    found = {}
    for subject in [*all_subjects(), *plugin_subjects()]:
        try:
            subject.require()
            found.setdefault(subject.backend, subject)
        except (pytest.skip.Exception, pytest.fail.Exception) as absence:
            print(f"Not measured: {subject.id}. {absence}")
    return found


def reference(subject, folder):
    demo = subject.demo(folder)
    return Workload("reference", folder / demo.start["program"], folder / demo.source, 9, "index == 4096", 50)


def realistic(subject, folder):
    """In Python it is `difflib` itself, copied so that every debugger takes it for the user's code."""
    if subject.suffix != ".py":
        built = subject.prepare(folder, PROGRAMS / f"matching{subject.suffix}")
        line = built.line("start")
        return Workload("realistic", folder / built.start["program"], folder / built.source, line, "i == 0", 200)
    source = Path(shutil.copy(difflib.__file__, folder / "matching.py"))
    (folder / "compare.py").write_text(MATCHING)
    lines = enumerate(source.read_text().splitlines(), 1)
    line = next(number for number, text in lines if text.strip() == "j2lenget = j2len.get")
    return Workload("realistic", folder / "compare.py", source, line, "i == 1", 200)
