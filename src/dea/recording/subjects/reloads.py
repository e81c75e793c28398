"""Finds a statement in the earlier texts of its file. Each reload adds a unit, and lines are those of the latest."""

from collections.abc import Iterator, Sequence

from dea.portable.edits import follow
from dea.recording.files.units import Statement, Unit


def before_reloads(units: Sequence[Unit], statement: Statement, text: str | None = None) -> Iterator[Statement]:
    """Yields the same statement of each earlier unit, the newest first.

    With `text`, the source line of code that has been edited since, it is the nearest statement that has that text.
    """
    scope = statement.scope
    own = _within(scope.unit, scope.name)
    for unit in reversed(units):
        if unit is scope.unit or unit.path != scope.unit.path or not (theirs := _within(unit, scope.name)):
            continue
        number, intact = follow(own.index(statement) + 1, [it.text for it in own], [it.text for it in theirs])
        fitting = [index for index, it in enumerate(theirs, 1) if text and text.startswith(it.text[: len(text)])]
        if fitting or intact or text is not None:
            yield theirs[min(fitting, key=lambda index: abs(index - number), default=number) - 1]


def _within(unit: Unit, scope: str) -> list[Statement]:
    return [it for it in unit.statements if it.scope.name == scope]
