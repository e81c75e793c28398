"""Says where a frame is, as the user should see it."""

from __future__ import annotations

from types import FrameType

from .....portable.sources import cell_number
from ....messages import PlaceInfo
from ...inside.files import file_named
from ...inside.stacks import StackEntry, callers, place_at
from ...inside.templates import place_in_template
from .breakpoint_table import BreakpointTable
from .call_state import state_of


def place_of_frame(breakpoints: BreakpointTable, frame: FrameType, line: int) -> tuple[PlaceInfo, bool]:
    """Also says whether that is in the user's code. A frame that renders a template is at the template's line."""
    if place := place_in_template(frame, line):
        return place, file_named(place.file or "").user
    return place_at(StackEntry(frame, line)), breakpoints.info(frame.f_code).user


def activation_of(frame: FrameType) -> int:
    """A notebook's cells count as one call, so that a step from one to the next has a delta."""
    is_cell = frame.f_code.co_name == "<module>" and cell_number(frame.f_code.co_filename)
    return 0 if is_cell else state_of(frame).serial


def nearest_caller(breakpoints: BreakpointTable, frame: FrameType) -> PlaceInfo | None:
    """Finds the user's line that has led to a call."""
    for caller in callers(frame.f_back):
        place, is_users = place_of_frame(breakpoints, caller, caller.f_lineno)
        if is_users:
            return place
    return None
