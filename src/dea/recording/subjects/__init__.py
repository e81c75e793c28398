"""Finds what a question is about: some `output`, a `value`, the statement or an expression at a `stop`, or a `line`."""

from typing import NamedTuple

from dea.recording.slicing.goals import Goal
from dea.recording.slicing.ranking import Symptom


class Subject(NamedTuple):
    goals: list[Goal]
    position: int = 0
    """When it was."""
    symptom: Symptom = Symptom()
    places: int = 1
    """In how many unrelated places such a value arose."""


class Place(NamedTuple):
    """Where a program is stopped."""

    pid: int | None
    file: str
    line: int
    function: str | None
    has_begun: bool
    """Whether part of its statement has run, as when that has raised an exception."""
    text: str | None = None
    """Its source line, if its code is older than a reload."""
