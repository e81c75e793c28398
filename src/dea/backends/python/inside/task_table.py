"""Numbers the program's tasks, and describes them and the waits of its threads to the server."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterable
from contextvars import Context
from functools import partial
from types import FrameType
from typing import Any, Callable, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from ...messages import PlaceInfo
from ..messages import AwaitersInfo, TaskInfo, WaitInfo, WaitsInfo
from . import tasks, thread_waits
from .files import file_of
from .stacks import StackEntry, place_at
from .task_waits import Blocker, examine

Result = TypeVar("Result")


class TaskTable:
    """Keeps each task's id for as long as the task lives, without keeping it alive."""

    def __init__(self, new_id: Callable[[], int], thread_id: Callable[[int], int]) -> None:
        """`new_id` gives one that no thread will get, and `thread_id` that of a thread by its ident."""
        self._new_id, self._thread_id = new_id, thread_id
        self._ids: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._tasks: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def __contains__(self, id: int) -> bool:
        return id in self._tasks and not self._tasks[id].done()

    def stack(self, id: int) -> list[StackEntry]:
        return tasks.stack_of(self._tasks[id]) if id in self else []

    def thread(self, id: int) -> int | None:
        """Gives the ident of the thread that runs a task's loop, if that can be told."""
        return _thread_of(self._tasks[id]) if id in self else None

    def in_context(self, id: int, work: Callable[[], Result]) -> Callable[[], Result]:
        """Has work see the context variables of a suspended task. Any other id leaves it as it is."""
        if id in self and not tasks.is_running(task := self._tasks[id]):
            for context in (it for it in gc.get_referents(task) if type(it) is Context):
                return partial(context.copy().run, work)
        return work

    def awaiters(self, id: int, frames: Iterable[FrameType]) -> AwaitersInfo:
        """Finds who awaits the task with this id, or else the one that runs on this stack of a thread."""
        stack = list(frames) if tasks.uses_asyncio() else []
        task = self._tasks[id] if id in self else tasks.task_on(stack)
        if task is None or (root := tasks.root_of(task)) not in stack:
            return AwaitersInfo(0, [])
        suspended = (it for it in tasks.awaiters_of(task) if not (it.done() or tasks.is_running(it)))
        return AwaitersInfo(stack.index(root) + 1, [self._id(it) for it in suspended])

    def describe(self, tops: dict[int, FrameType]) -> WaitsInfo:
        """`tops` has the innermost frame of each of the program's threads."""
        described = WaitsInfo([], [], {})
        blockers: dict[int, Blocker | None] = {self._thread_id(it): thread_waits.blocker_of(it, tops) for it in tops}
        holders: dict[int, set[int]] = {}
        stacks: dict[tuple[PlaceInfo, ...], int] = {}
        for task in sorted(tasks.all_tasks(), key=_creation_order):
            number, running = self._id(task), tasks.is_running(task)
            if not running:
                blockers[number], held = examine(task)
                for lock in held:
                    holders.setdefault(id(lock), set()).add(number)
            stack = tasks.stack_of(task)
            users = [it for it in stack if file_of(it.frame.f_code).user]
            places = tuple(map(place_at, users or stack[:1])) or (PlaceInfo(),)
            if stacks.setdefault(places, len(stacks)) == len(described.places):
                described.places.append((places[0], bool(users)))
            thread = self._thread_id(ident) if (ident := _thread_of(task)) in tops else None
            described.tasks.append(TaskInfo(number, str(task.get_name()), stacks[places], thread, running))
        if any(it and it.lock is not None and not hasattr(it.lock, "_waiters") for it in blockers.values()):
            for ident, top in tops.items():
                for lock in thread_waits.held_by(top):
                    holders.setdefault(id(lock), set()).add(self._thread_id(ident))
        described.by_id.update((number, self._wait(it, holders)) for number, it in blockers.items() if it)
        return described

    def _wait(self, blocker: Blocker, holders: dict[int, set[int]]) -> WaitInfo:
        others = [self._thread_id(it) if type(it) is int else self._id(it) for it in blocker.others]
        claims = holders.get(id(blocker.lock), ()) if blocker.lock is not None and blocker.lock.locked() else ()
        if len(claims) == 1:  # of two, one has released it by a call
            others += claims
        return WaitInfo(blocker.on, tuple(sorted(others)), blocker.certain)

    def _id(self, task: Any) -> int:
        if task not in self._ids:
            self._ids[task] = number = self._new_id()
            self._tasks[number] = task
        return self._ids[task]


def _thread_of(task: Any) -> int | None:
    return tasks.thread_running(task) if tasks.is_running(task) else getattr(task.get_loop(), "_thread_id", None)


def _creation_order(task: Any) -> tuple[int, str]:
    """Puts the tasks that the program has named first, and the rest by the number in their name."""
    name = str(task.get_name())
    return (int(name[5:]), "") if re.fullmatch(r"Task-[0-9]{1,18}", name) else (0, name)
