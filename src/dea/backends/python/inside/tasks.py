"""Finds asyncio's tasks, their frames and who awaits them. It works from any thread, and with any event loop."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any, NamedTuple
from weakref import WeakSet

from .files import file_of
from .stacks import StackEntry, callers, live_stack, other_threads

CO_COROUTINE = 0x80
_PREFIXES = {CoroutineType: "cr", GeneratorType: "gi", AsyncGeneratorType: "ag"}
_REGISTRIES = ("_all_tasks", "_scheduled_tasks", "_eager_tasks")
_KEEPS_TASKS_IN_C = sys.version_info >= (3, 14)

_loops: WeakSet[Any] = WeakSet()
"""The event loops that have been seen. From 3.14, asyncio lists tasks only for a given one."""


class Link(NamedTuple):
    """A coroutine or a generator among those that a suspended task is in."""

    owner: Any
    name: str
    """Its qualified name."""
    frame: FrameType | None
    """None for compiled code, such as uvloop's."""


def uses_asyncio() -> bool:
    return _asyncio() is not None


def all_tasks() -> list[Any]:
    """Lists the tasks that have not ended, in every loop."""
    if not (asyncio := _asyncio()):
        return []
    registries = (vars(asyncio.tasks).get(name, ()) for name in _REGISTRIES)
    found = [task for registry in registries for task in _members(registry)]
    if _KEEPS_TASKS_IN_C:
        _find_loops()
        found += [task for loop in _members(_loops) for task in asyncio.all_tasks(loop)]
    return [task for task in {id(it): it for it in found}.values() if not task.done()]


def task_on(stack: Iterable[FrameType]) -> Any:
    """Gives the innermost task that these frames run, or None."""
    coroutines = [it for it in stack if it.f_code.co_flags & CO_COROUTINE]
    if not (coroutines and (asyncio := _asyncio())):
        return None

    def search() -> Any:
        if _KEEPS_TASKS_IN_C:
            running = [asyncio.current_task(loop) for loop in _members(_loops)]
        else:
            running = list(asyncio.tasks._current_tasks.values())
        roots = {root_of(task): task for task in running if task is not None}
        return next((roots[frame] for frame in coroutines if frame in roots), None)

    if (task := search()) is None and _KEEPS_TASKS_IN_C:
        _find_loops()
        return search()
    return task


def root_of(task: Any) -> FrameType | None:
    """Gives a task's outermost frame."""
    return next((link.frame for link in links_of(task) if link.frame), None)


def links_of(task: Any) -> Iterator[Link]:
    """Yields what a task is in, the outermost first. A running coroutine does not tell what it awaits."""
    awaited = task.get_coro()
    while awaited is not None:
        if prefix := _PREFIXES.get(type(awaited)):
            yield Link(awaited, awaited.__qualname__, getattr(awaited, f"{prefix}_frame"))
            awaited = awaited.gi_yieldfrom if prefix == "gi" else getattr(awaited, f"{prefix}_await")
        elif hasattr(type(awaited), "cr_await"):
            yield Link(awaited, getattr(awaited, "__qualname__", ""), None)
            awaited = awaited.cr_await
        else:  # a wrapper, such as the one that `async for` awaits
            inner = (it for it in gc.get_referents(awaited) if type(it) in _PREFIXES or hasattr(type(it), "cr_await"))
            awaited = next(inner, None)


def is_running(task: Any) -> bool:
    return any(getattr(link.owner, "cr_running", False) for link in links_of(task))


def thread_running(task: Any) -> int | None:
    root = root_of(task)
    return next((ident for ident, top in other_threads().items() if root in set(callers(top))), None)


def stack_of(task: Any) -> list[StackEntry]:
    """Lists a task's frames, the innermost first."""
    frames = [link.frame for link in links_of(task) if link.frame]
    if is_running(task):
        for top in other_threads().values():
            if frames[0] in (live := list(callers(top))):
                inside = set(live[: live.index(frames[0]) + 1])
                return [it for it in live_stack(top) if it.frame in inside and not _is_pydevd(it.frame)]
    return [StackEntry(it, it.f_lineno or it.f_code.co_firstlineno) for it in reversed(frames)]


def awaiters_of(task: Any) -> list[Any]:
    """Lists the task that awaits this one, then the task that awaits that, and so on."""
    found = [task]
    while (awaiter := _awaiter(found[-1])) is not None and not any(awaiter is it for it in found):
        found.append(awaiter)
    return found[1:]


def goes_to_user(frame: FrameType) -> bool | None:
    """Says whether an exception that ends a coroutine goes on to the user's code, by `wait_for` or in another task.

    Gives None if it is not asyncio that passes it on.
    """
    if not frame.f_code.co_flags & CO_COROUTINE or (task := task_on(callers(frame))) is None:
        return None
    root = root_of(task)
    while frame is not root and frame.f_back:
        frame = frame.f_back
        if frame.f_globals.get("__name__") != "asyncio.tasks":
            return file_of(frame.f_code).user or None
    frames = (link.frame for awaiter in awaiters_of(task) for link in links_of(awaiter))
    return any(it and file_of(it.f_code).user for it in frames)


def is_future(value: object) -> bool:
    asyncio = _asyncio()
    return issubclass(type(value), (asyncio.Future, asyncio.futures._PyFuture))


def is_task(value: object) -> bool:
    asyncio = _asyncio()
    return issubclass(type(value), (asyncio.Task, asyncio.tasks._PyTask))


def held_by_callbacks(future: Any) -> Iterator[Any]:
    """Yields the objects that a future's callbacks are bound to. That is how `gather` and its like link futures."""
    for callback, _ in list(future._callbacks or ()):
        if type(callback) is FunctionType:
            for cell in callback.__closure__ or ():
                with contextlib.suppress(ValueError):  # it is empty
                    yield cell.cell_contents
        elif type(callback) is partial:
            yield from callback.args
        else:
            yield getattr(callback, "__self__", None)


def _awaiter(task: Any) -> Any:
    futures = [task]
    for future in futures:
        for it in held_by_callbacks(future):
            if type(it).__name__ == "TaskGroup":  # asyncio's, or anyio's
                return getattr(it, "_parent_task", None) or getattr(getattr(it, "cancel_scope", it), "_host_task", None)
            if is_task(it):
                if it._fut_waiter is future:
                    return it
            elif is_future(it) and not it.done() and not any(it is seen for seen in futures):
                futures.append(it)
    return None


def _asyncio() -> Any:
    """Gives the program's asyncio, once that has been imported in full."""
    asyncio: Any = sys.modules.get("asyncio")
    return asyncio if hasattr(asyncio, "all_tasks") else None


def _find_loops() -> None:
    """Searches the heap, unless the calling thread runs a loop that is new. Each task refers to its class."""
    asyncio = _asyncio()
    if (own := asyncio._get_running_loop()) is not None and own not in _loops:
        _loops.add(own)
    else:
        tasks = gc.get_referrers(asyncio.Task, *asyncio.Task.__subclasses__())
        _loops.update(task.get_loop() for task in tasks if is_task(task))


def _members(registry: Any) -> list[Any]:
    """Copies a set, or a weak one, in a way that another thread cannot disturb."""
    if not hasattr(registry, "data"):
        return list(registry)
    return [it for it in (reference() for reference in list(registry.data)) if it is not None]


def _is_pydevd(frame: FrameType) -> bool:
    return "pydev" in frame.f_code.co_filename
