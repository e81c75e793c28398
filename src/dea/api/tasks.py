"""Defines async tasks, and what tasks and threads wait for."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from dea.api.stops import Place


@dataclass(frozen=True, kw_only=True)
class Task:
    """A coroutine that an event loop runs."""

    id: int
    """No thread has it, and it lasts as long as the task. `Debuggee.frames` accepts it."""
    name: str
    place: Place
    """Its innermost line of the user's code; if it has none, of any."""
    user: bool
    stack: Hashable
    """Equal for tasks that came there the same way."""
    thread: int | None = None
    """The one that runs its event loop, if that is known."""
    running: bool = False


@dataclass(frozen=True)
class Wait:
    """What keeps a task or a thread from going on."""

    on: str
    """A few words, such as `lock`, `sleep` or `socket`. It is `task` or `thread` for the end of those."""
    others: Sequence[int] = ()
    """The tasks or threads that it waits for, or that are known to hold what it waits for."""
    certain: bool = False
    """Whether it needs each of the others, and has no timeout. dea calls only a circle of such waits a deadlock."""


@dataclass(frozen=True)
class Waits:
    """Every task that has not ended, and who waits for what."""

    tasks: Sequence[Task]
    by_id: Mapping[int, Wait]
    """For tasks and threads alike."""


@dataclass(frozen=True)
class Awaiters:
    """The tasks that await the one on a stack."""

    depth: int
    """How many frames of that stack are the task's own. Those of the event loop follow."""
    tasks: Sequence[int]
    """The nearest first: each awaits the one before."""
