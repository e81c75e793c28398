"""Defines what a slice is made of: goals, which are still to be explained, and findings, which an answer lists."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dea.recording.copies.flow import Flow
from dea.recording.files.moments import Link, Moment, Path
from dea.recording.slicing.branches import Branches
from dea.recording.slicing.focus import Want
from dea.recording.slicing.samples import Sampler

Role = Literal["made", "stored", "removed", "chose", "passed by", "looked up", "copied"]
"""What a statement has done for the value."""

Lead = Literal["copy", "operand", "key", "guard", "skip", "holder", "caller", "inside", "aside"]
"""How a goal follows from another. `aside` is a guard of a statement that only handed the wrong part on."""


class Goal(NamedTuple):
    moment: Moment
    lead: Lead = "copy"
    want: Want = "whole"
    path: Path = ()
    """Leads to the part of the value that matters."""
    at: int = 0
    """When its contents were read, if it is a container or an object. 0 stands for the moment itself."""
    role: Role = "made"
    """For a branch, why it matters. With `copied`, the moment is only a place whose guards do."""
    sure: bool = True
    sampled: bool = False
    """Whether it stands for other passes too."""
    is_direct: bool = True
    """Whether only copies lie between it and what was asked about."""


class Finding(NamedTuple):
    moment: Moment
    role: Role
    note: str = ""
    sure: bool = True
    sampled: bool = False


Leads = Iterator[Goal | Finding]


@dataclass
class Context:
    """What the rules share during one question."""

    flow: Flow
    branches: Branches
    sampler: Sampler
    _done: set[Hashable] = field(default_factory=set)

    def is_new(self, *key: Hashable) -> bool:
        size = len(self._done)
        self._done.add(key)
        return len(self._done) > size


def guarded(moment: Moment, lead: Lead = "copy") -> Goal:
    """Makes the goal of finding why a statement ran at all."""
    return Goal(moment, lead, role="copied")


def stores(flow: Flow, link: Link, *, aside: bool = False) -> Leads:
    """Yields the statements that stored a part or removed it, and what chose their holders and keys."""
    for store in link.via:
        yield Finding(store, "removed" if not link.source else "copied" if aside else "stored", sure=link.sure)
        yield guarded(store, "aside" if aside else "copy")
        yield Goal(flow.moments.child(store, store.node.children[0]), "holder", "identity")
        is_keyed = store.node.op in ("store", "delete") or store.node.effect in ("pop", "remove", "insert", "default")
        for key in store.node.children[2 if store.node.op == "store" else 1 :][: int(is_keyed)]:
            yield Goal(flow.moments.child(store, key), "key")
