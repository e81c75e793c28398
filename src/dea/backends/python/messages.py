"""Declares the messages that `pdb` and `debugpy` share. `backends.messages` says how they are used."""

from __future__ import annotations

from typing import NamedTuple

from ..messages import PlaceInfo


class TaskInfo(NamedTuple):
    """A `dea.api.Task`, with its place and whether that is the user's given by an index into `WaitsInfo.places`."""

    id: int
    name: str
    stack: int
    thread: int | None
    running: bool


class WaitInfo(NamedTuple):
    """A `dea.api.Wait`."""

    on: str
    others: tuple[int, ...] = ()
    certain: bool = False


class WaitsInfo(NamedTuple):
    """A `dea.api.Waits`."""

    places: list[tuple[PlaceInfo, bool]]
    tasks: list[TaskInfo]
    by_id: dict[int, WaitInfo]


class AwaitersInfo(NamedTuple):
    """A `dea.api.Awaiters`."""

    depth: int
    tasks: list[int]
