"""Works out what a suspended task waits for, and which locks it holds."""

from __future__ import annotations

import gc
import math
import sys
from collections.abc import Iterator
from itertools import takewhile
from types import BuiltinFunctionType, FrameType, FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple

from .files import file_of
from .scopes import drop_locals_copy
from .tasks import Link, held_by_callbacks, is_future, is_task, links_of

_KINDS = {
    "Lock.acquire": "lock",
    "Semaphore.acquire": "semaphore",
    "_wait_for_one": "task",
    "Queue.get": "queue (empty)",
    "Queue.put": "queue (full)",
    "Queue.join": "queue (join)",
    "Barrier.wait": "barrier",
    "Condition.wait": "condition",
    "Process.wait": "subprocess",
    "Process.communicate": "subprocess",
    **dict.fromkeys(("sock_recv", "sock_recv_into", "sock_recvfrom", "sock_sendall", "sock_accept"), "socket"),
    **dict.fromkeys(("sock_connect", "create_connection", "Server.serve_forever", "Server.wait_closed"), "socket"),
    **dict.fromkeys(("StreamReader._wait_for_data", "StreamWriter.drain", "SocketStream.receive"), "socket"),
    "Event.wait": "event",
    "sleep": "sleep",
}
"""By the end of a library coroutine's name. The first that a task is in counts: `Queue.join` waits for an event."""
_EXITS = ("__aexit__", "__exit__")


class Blocker(NamedTuple):
    """What a task or a thread waits for."""

    on: str
    lock: Any = None
    others: tuple[Any, ...] = ()
    """Tasks, or the idents of threads."""
    certain: bool = False
    """Whether nothing else, such as a timeout, would end the wait."""


def examine(task: Any) -> tuple[Blocker | None, list[Any]]:
    """Gives what a suspended task waits for, or None if it is ready to run; and the locks that it holds."""
    links = list(links_of(task))
    entered = [it for link, inner in zip(links, [*links[1:], None]) for it in _entered(link.owner, inner)]
    held = [lock_of(it) for it in entered if type(it).__name__ in ("Lock", "lock", "Condition")]
    future = task._fut_waiter
    if future is None or future.done():
        return None, held
    library = list(takewhile(lambda it: not (it.frame and file_of(it.frame.f_code).user), reversed(links)))
    for link in library:
        if link.name == "Condition.wait":  # which has released its lock
            released = lock_of(_local(link.frame, "self"))
            held = [it for it in held if it is not released]
    blocker = _blocker(future, library)
    return blocker._replace(certain=blocker.certain and not any(map(_has_deadline, entered))), held


def lock_of(manager: Any) -> Any:
    """Gives a condition's lock, and a lock as it is."""
    return getattr(manager, "_lock", None) if type(manager).__name__ == "Condition" else manager


def _blocker(future: Any, library: list[Link]) -> Blocker:
    """`library` has the coroutines below the user's code, the innermost first."""
    names = {part for link in library for part in (link.name, link.name.rpartition(".")[2])}
    on = next((kind for name, kind in _KINDS.items() if name in names), None)
    innermost = next((it for it in library if not it.name.endswith("__await__")), Link(None, "", None))
    if innermost.name == "Lock.acquire":
        return Blocker("lock", _local(innermost.frame, "self"), certain=True)
    awaited, certain = _awaited(future, innermost)
    if tasks := tuple(it for it in awaited if is_task(it) and not it.done()):
        return Blocker("task", others=tasks, certain=certain)
    if on == "socket" and innermost.name.startswith("StreamReader") and _reads_pipe(_local(innermost.frame, "self")):
        return Blocker("pipe")
    if on is None and any(type(it).__module__ == "concurrent.futures._base" for it in held_by_callbacks(future)):
        return Blocker("executor")
    return Blocker(on or (f"future in {innermost.name}" if innermost.name else "future"))


def _awaited(future: Any, innermost: Link) -> tuple[list[Any], bool]:
    """Gives the futures behind the one that a task waits for, and whether it needs all of them, however late."""
    name, frame = innermost.name, innermost.frame
    if name == "wait_for":
        return _within(_local(frame, "fut")), _local(frame, "timeout") is None
    if name == "_wait":
        patient = _local(frame, "timeout") is None and _local(frame, "return_when") == "ALL_COMPLETED"
        return [it for part in _local(frame, "fs") or () for it in _within(part)], patient
    if name.startswith("TaskGroup."):
        return list(getattr(_local(frame, "self"), "_tasks", ())), True
    if is_task(future) or hasattr(future, "_children"):
        return _within(future), True
    shielded = (it for it in held_by_callbacks(future) if is_task(it) and it._fut_waiter is not future)
    return list(shielded), False


def _within(future: Any) -> list[Any]:
    """Gives the parts of a `gather`, and any other future as it is."""
    parts = getattr(future, "_children", None) if is_future(future) else None
    return [future] if parts is None else [it for part in parts for it in _within(part)]


def _entered(owner: Any, inner: Link | None = None) -> Iterator[Any]:
    """Yields the context managers that a suspended coroutine or generator is inside.

    The interpreter keeps the method that will leave each on the frame's stack, where the collector sees it.
    """
    holder = owner if sys.version_info >= (3, 11) else next(filter(_is_frame, gc.get_referents(owner)), None)
    managers, values = [], gc.get_referents(holder)
    for value, following in zip(values, [*values[1:], None]):
        if type(value) in (MethodType, BuiltinFunctionType) and getattr(value, "__name__", "") in _EXITS:
            managers.append(value.__self__)
        elif type(value) in (FunctionType, type(str.join)) and value.__name__ in _EXITS:  # 3.14 leaves it unbound
            managers.append(following)
    if inner and inner.name.endswith("__aenter__"):
        del managers[-1:]
    for manager in managers:
        yield from _opened(manager)


def _opened(manager: Any) -> Iterator[Any]:
    """Yields a context manager, and those that it has entered if it is one of `contextlib`'s."""
    yield manager
    if type(manager).__module__ == "contextlib":
        if type(generator := getattr(manager, "gen", None)) is GeneratorType or hasattr(generator, "ag_frame"):
            yield from _entered(generator)
        for _, callback in list(getattr(manager, "_exit_callbacks", ())):
            yield from _opened(getattr(callback, "__self__", None))


def _has_deadline(manager: Any) -> bool:
    """Knows asyncio's `timeout`, anyio's scopes, and the like."""
    kind = type(manager).__name__
    if kind == "CancelScope":
        return bool(getattr(manager, "_deadline", 0) != math.inf)
    return kind.startswith(("Timeout", "Timer")) and getattr(manager, "_when", 0) is not None


def _reads_pipe(reader: Any) -> bool:
    kind = type(getattr(reader, "_transport", None)).__name__
    return "Pipe" in kind or kind == "ReadUnixTransport"


def _is_frame(value: object) -> bool:
    return type(value) is FrameType


def _local(frame: FrameType | None, name: str) -> Any:
    if not frame:
        return None
    value = frame.f_locals.get(name)
    drop_locals_copy(frame)
    return value
