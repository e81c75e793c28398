"""Matches the files on the other side to the project's: by `source_map`, else by their content, else by their names."""

import asyncio
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import PurePath, PurePosixPath

from dea.api import Target
from dea.backends.python.pdb.inside.relay import listing

Pair = tuple[str, str]
"""A folder there, and the one here that it is a copy of."""


class Paths:
    def __init__(self, target: Target, warn: Callable[[str], None]) -> None:
        self._root, self._warn = str(target.root), warn
        self._given = [(theirs.rstrip("/") or "/", ours) for theirs, ours in target.source_map()]
        self._digests: dict[str, str] = {}
        """Those of the files there."""
        self._found: list[Pair] = []
        """The pair with most files first."""
        self._local: dict[str, str] = {}

    async def learn(self, digests: Mapping[str, str]) -> None:
        """Takes files that a process there may load."""
        self._digests |= digests
        self._found = await asyncio.to_thread(self._pairs, dict(self._digests))
        self._local.clear()

    def local(self, path: str) -> str:
        """Gives the project's file for one there; or that path, if there is none. Warns if the two differ."""
        if path not in self._local:
            twins = (_moved(path, theirs, ours) for theirs, ours in (*self._given, *self._found))
            self._local[path] = twin = next((it for it in twins if it and os.path.isfile(it)), path)
            if path in self._digests and listing.digest(twin) not in (None, self._digests[path]):
                self._warn(
                    f"{os.path.relpath(twin, self._root)} differs from {path}, which runs: its lines may be wrong"
                )
        return self._local[path]

    def far(self, path: str) -> str:
        given = (_moved(path, ours, theirs) for theirs, ours in self._given)
        found = [it for theirs, ours in self._found if (it := _moved(path, ours, theirs))]
        return next(filter(None, given), None) or max(found, key=self._digests.__contains__, default=path)

    @cached_property
    def _project(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in listing.python_files([self._root]):
            by_name[os.path.basename(path)].append(path)
        return by_name

    def _pairs(self, digests: Mapping[str, str]) -> list[Pair]:
        by_content: Counter[Pair] = Counter()
        by_name: Counter[Pair] = Counter()
        for path, digest in digests.items():
            namesakes = self._project.get(PurePosixPath(path).name, [])
            same = [it for it in namesakes if listing.digest(it) == digest]
            if pairs := [self._pair(path, it) for it in same or namesakes]:
                (by_content if same else by_name)[min(pairs, key=lambda it: len(it[0]))] += 1
        return [pair for pair, _ in (by_content or by_name).most_common()]

    def _pair(self, theirs: str, ours: str) -> Pair:
        """Takes off the end that two paths have in common, as far as the project's root."""
        there, here = PurePosixPath(theirs), PurePath(ours)
        while there.name and there.name == here.name and str(here) != self._root:
            there, here = there.parent, here.parent
        return str(there), str(here)


def _moved(path: str, source: str, destination: str) -> str | None:
    inside = PurePath(path).is_relative_to(source)
    return str(PurePath(destination, PurePath(path).relative_to(source))) if inside else None
