"""Says who waits for what at a stop: groups the tasks that are alike, and finds a deadlock."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from dea.api import Place, Task, Wait, Waits
from dea.source.files import Sources
from dea.wire.previews import ELLIPSIS, clip

MAX_IDS = 16
"""More would not let an entry fit a page."""
MAX_NAMED = 3
MAX_NAME = 30
MAX_SOURCE = 60


class WaitGraph:
    """The waits of a program's tasks and threads."""

    def __init__(self, waits: Waits, sources: Sources) -> None:
        self.tasks = {task.id: task for task in waits.tasks}
        self.waiting_threads = sorted(waits.by_id.keys() - self.tasks)
        self._waits = waits.by_id
        self._sources = sources
        self.circle = self._find_circle()
        """The ids of a deadlock, each waiting for the next; empty if there is none."""

    def kind(self, id: int) -> str | None:
        return wait.on if (wait := self._waits.get(id)) else None

    def describe_wait(self, ids: Sequence[int]) -> str | None:
        """Says what these wait for, which is of one kind for all."""
        if not (kind := self.kind(ids[0])):
            return None
        others = self._others(ids)
        behind = {self.kind(it) if it in self.tasks and not self.tasks[it].user else None for it in others}
        if kind == "task" and len(behind) == 1 and (inner := behind.pop()):  # as `wait_for` makes of a library's call
            kind, others = inner, self._others(others)
        if not others:
            return kind
        named = f"{self._noun(others[0])}{'s' * (len(others) > 1)} {_first(map(str, others), len(others))}"
        return named if kind in ("task", "thread") else f"{kind} {'held by' if kind == 'lock' else 'of'} {named}"

    def task_groups(self, *, only_users: bool = False) -> list[dict[str, Any]]:
        """Gives an entry for each group of like tasks. Those that say most about a hang come first."""
        groups: dict[object, list[Task]] = {}
        circle = set(self.circle)
        for task in self.tasks.values():
            if task.user or not only_users:
                groups.setdefault((task.stack, self.kind(task.id), task.running, task.id in circle), []).append(task)
        return [self._entry(group) for group in sorted(groups.values(), key=self._rank)]

    def deadlock(self, thread_places: dict[int, Place]) -> str | None:
        """Puts the circle into words. `thread_places` says where its threads are."""
        if not self.circle:
            return None
        places = {id: self.tasks[id].place if id in self.tasks else thread_places.get(id) for id in self.circle}
        first, *others = (
            f"{self._noun(id)} {id} at {self._sources.label(replace(place, function=None)) if place else '?'}"
            for id, place in places.items()
        )
        back = f"{self._noun(self.circle[0])} {self.circle[0]}" if others else "itself"
        return f"{first} waits for " + ", which waits for ".join([*others, back])

    def _entry(self, group: list[Task]) -> dict[str, Any]:
        task, ids = group[0], sorted(it.id for it in group)
        names = dict.fromkeys(clip(it.name, MAX_NAME) for it in group)
        name = ", ".join(names) if len(names) <= MAX_NAMED else f"{next(iter(names))}, {ELLIPSIS}"
        entry = {"ids": ids, "name": name, "at": self._sources.label(task.place)}
        if task.user and (source := self._sources.text_at(task.place)):
            entry["src"] = clip(source, MAX_SOURCE)
        return entry | {"on": self.describe_wait(ids) or ("running" if task.running else "ready")}

    def _rank(self, group: list[Task]) -> tuple[bool, ...]:
        task, kind = group[0], self.kind(group[0].id)
        in_circle = not {it.id for it in group}.isdisjoint(self.circle)
        holds_up = any(it.id in self._holders for it in group)
        return not in_circle, not task.user, not task.running, kind != "lock", not holds_up, kind in ("task", "sleep")

    @cached_property
    def _holders(self) -> set[int]:
        return {id for wait in self._waits.values() if wait.on == "lock" for id in wait.others}

    def _others(self, ids: Iterable[int]) -> list[int]:
        return sorted({other for id in ids for other in self._waits[id].others})

    def _noun(self, id: int) -> str:
        return "task" if id in self.tasks else "thread"

    def _needs(self, id: int) -> Iterator[int]:
        """Yields those without which it cannot go on. A task needs the thread of its loop too."""
        wait = self._waits.get(id, Wait(""))
        yield from wait.others if wait.certain else ()
        if id in self.tasks and (thread := self.tasks[id].thread) is not None:
            yield thread

    def _find_circle(self) -> list[int]:
        cleared: set[int] = set()
        for start in sorted(self._waits):
            path = {start: self._needs(start)} if start not in cleared else {}
            while path:
                last = next(reversed(path))
                if (needed := next(path[last], None)) is None:
                    cleared.add(path.popitem()[0])
                elif needed in path:
                    return list(path)[list(path).index(needed) :]
                elif needed not in cleared:
                    path[needed] = self._needs(needed)
        return []


def listed(group: dict[str, Any], *, full: bool = False) -> list[dict[str, Any]]:
    """Gives a large group by its count and its first ids; or with `full`, as several entries."""
    ids = group["ids"]
    if len(ids) > MAX_IDS and not full:
        return [group | {"ids": ids[:3], "count": len(ids)}]
    return [group | {"ids": ids[start : start + MAX_IDS]} for start in range(0, len(ids), MAX_IDS)]


def _first(names: Iterable[str], count: int) -> str:
    return ", ".join(islice(names, MAX_NAMED)) + f" and {count - MAX_NAMED} more" * (count > MAX_NAMED)
