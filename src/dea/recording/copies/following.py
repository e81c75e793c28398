"""Declares what the rules for copies need of `flow.Flow`, which in turn is made of them."""

from collections.abc import Hashable
from typing import Protocol

from dea.recording.copies.history import Histories
from dea.recording.copies.variables import Variables
from dea.recording.files.moments import Link, Moment, Moments, Path
from dea.recording.files.values import Value

MAX_EFFORT = 40_000
ABSENT, UNSEEN, DROPPED = Link(None, note="absent"), Link(None, note="unseen"), Link(None, note="dropped")


class Effort:
    """Bounds the search within containers, in which one step can lead to thousands more."""

    def __init__(self) -> None:
        self.left = MAX_EFFORT

    def spend(self, *, sparingly: bool = False) -> bool:
        """What can be done without takes only from the first half."""
        is_allowed = self.left > MAX_EFFORT // 2 * sparingly
        self.left -= is_allowed
        return is_allowed


class Following(Protocol):
    effort: Effort
    moments: Moments
    variables: Variables
    histories: Histories
    keys: dict[Moment, dict[Hashable, Moment]]
    """For each map that was written out or made by a comprehension: its values, by their keys."""

    def value(self, moment: Moment) -> Value | None: ...

    def key(self, moment: Moment) -> Hashable: ...

    def origin(self, moment: Moment) -> Link: ...

    def link(self, moment: Moment) -> Link | None: ...

    def follow(self, holder: Moment, path: Path, wanted: Value | None = None) -> Link: ...

    def starred(self, parameter: Moment) -> list[tuple[str | None, Moment]] | None: ...

    def agrees(self, link: Link | None, wanted: Value | None) -> bool: ...
