"""Declares what plans know of a tool. Each tool states its own traits, so nothing here asks for a tool's name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Traits:
    effect: Literal["start", "restart", "continue", "step", "pause", "set breakpoint"] | None = None
    marks: Literal["output", "rows", "windows", "stops"] | None = None
    """What its argument `since` counts."""
    listing: str = "rows"
    """The list in its reply whose first entries an exported plan expects."""
    is_timed: Callable[[Mapping[str, Any]], bool] | None = None
    """Says of a call's arguments whether its answer depends on how long the program took."""
    not_in_plans: str | None = None
    """Why a plan cannot call it."""
