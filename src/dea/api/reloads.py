"""Defines what a debugger says when it has applied edited source to a program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dea.api.breakpoints import Binding
from dea.api.stops import Place


@dataclass(frozen=True, kw_only=True)
class Reloaded:
    files: Sequence[str] = ()
    """Those whose new text the program now runs."""
    functions: Sequence[Place] = ()
    """Those that were edited or added, each at its first line."""
    under_way: Sequence[Place] = ()
    """Where the calls are that go on in the old code of an edited function."""
    bindings: Mapping[int, Binding] = field(default_factory=dict)
    """By id, for the breakpoints that were bound anew."""
    notes: Sequence[str] = ()
    """What would mislead if it went unsaid."""
