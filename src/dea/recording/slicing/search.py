"""Collects the statements and branches that a value depends on, the nearest first."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from math import inf, log2

from dea.recording.copies.flow import Flow
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node
from dea.recording.slicing import contents, control
from dea.recording.slicing.branches import Branches
from dea.recording.slicing.focus import Span
from dea.recording.slicing.goals import Context, Finding, Goal, Lead, Leads, Role
from dea.recording.slicing.samples import MANY, Sampler
from dea.recording.slicing.values import Values

MAX_GOALS = 5000
MAX_SMALL_GOALS, SMALL = 40_000, 30
"""A slice of few lines is one of a few loops, whose passes are followed further."""
MAX_VISITS = 2 * MANY
"""Of one node."""

COSTS: dict[Lead, float] = {
    "copy": 0, "operand": 1, "key": 1, "guard": 1, "skip": 1, "caller": 2.5, "inside": 2, "holder": 3, "aside": 3.5,
}  # fmt: skip
"""How far each kind of dependence leads away from the value."""
FAN_OUT = 0.5
"""What each doubling of the number of leads of one kind adds to that."""
REPEAT = 1.5
"""How much later a node's turn comes with each doubling of its passes, so that many different lines are reached."""
ROUND = 2
"""How much further than that any other pass of a loop can be. In a running total, each is an operand of the next."""
_TELLING: tuple[Role, ...] = ("copied", "looked up", "stored", "passed by", "chose", "made", "removed")


@dataclass
class Entry:
    """The passes through one line, or through one branch in one direction."""

    moment: Moment
    """The nearest of them."""
    role: Role
    distance: float
    sure: bool
    outcome: bool | None
    is_direct: bool
    """Whether only copies lie between it and the value."""
    note: str = ""
    sampled: bool = False
    passes: set[tuple[int, int]] = field(default_factory=set)
    """Each is a site and a position."""
    noted: set[tuple[int, int]] = field(default_factory=set)
    """Those that the note is about."""
    count: int = 1
    is_count_whole: bool = True
    elsewhere: int = 0
    """How many of those counted were in other processes."""

    @property
    def times(self) -> int:
        """How many passes were like the one that is shown. Another part of its line may have had more."""
        if self.note != "raised" and (self.sampled or not self.is_count_whole):
            return self.count
        return self.elsewhere + sum(site == self.moment.node.site for site, _ in self.noted or self.passes)


class Search:
    def __init__(self, flow: Flow, branches: Branches) -> None:
        self._flow = flow
        self._context = Context(flow, branches, Sampler(flow.events))
        self._values = Values(self._context)
        self._waiting: list[tuple[float, int, float, Goal]] = []
        self._order = count()
        self._horizon = 0
        self._best: dict[Hashable, float] = {}
        self._nearest: dict[Hashable, float] = {}
        """By node and call, the distance of the first pass that was met."""
        self._visits: Counter[Node] = Counter()
        self._pushes: Counter[Node] = Counter()
        self._entries: dict[Hashable, Entry] = {}
        self.named: dict[str, str] = {}
        """Strings that were passed on the way, each with a name that it had. Some may be credentials."""

    @property
    def is_whole(self) -> bool:
        return not self._waiting

    def run(self, goals: Sequence[Goal], distance: float = 0) -> list[Entry]:
        self._horizon = max((max(it.at, it.moment.at) for it in goals), default=0)
        for goal in goals:
            self._push(goal, distance + COSTS[goal.lead])
        done = 0
        while (
            self._waiting
            and self._flow.effort.left > 0
            and done < (MAX_SMALL_GOALS if len(self._entries) <= SMALL else MAX_GOALS)
        ):
            *_, distance, goal = heappop(self._waiting)
            if distance <= self._best[self._key(goal)]:
                done += goal.role != "copied"
                self._visit(goal, distance)
        for entry in self._entries.values():
            self._count(entry)
        return list(self._entries.values())

    def _visit(self, goal: Goal, distance: float) -> None:
        if goal.role == "made":
            distance = min(distance, self._nearest.setdefault((goal.moment.node, goal.moment.call), distance) + ROUND)
        leads = list(self._leads(goal))
        kinds = Counter(it.lead for it in leads if isinstance(it, Goal) and it.role != "copied" and not it.sampled)
        for lead in leads:
            if not goal.sure or goal.sampled:
                lead = lead._replace(sure=lead.sure and goal.sure, sampled=lead.sampled or goal.sampled)
            if lead.moment.at > self._horizon:  # as a generator's later values are
                continue
            if isinstance(lead, Finding):
                self._note(lead, distance, is_direct=goal.is_direct)
            else:
                rivals = kinds[lead.lead] if lead.role != "copied" else 1
                is_direct = goal.is_direct and lead.lead == "copy" and lead.role == "made"
                self._push(
                    lead if is_direct else lead._replace(is_direct=False),
                    distance + COSTS[lead.lead] + FAN_OUT * log2(rivals or 1),
                )

    def _leads(self, goal: Goal) -> Leads:
        moment, node = goal.moment, goal.moment.node
        if goal.role == "copied":
            return control.why_reached(self._context, moment)
        self._visits[node] += 1
        if self._visits[node] > MAX_VISITS and not isinstance(goal.want, Span):
            return iter(())
        if goal.role != "made" or node.op in ("test", "handler"):
            return control.why_taken(self._context, moment, "chose" if goal.role == "made" else goal.role)
        if goal.path:
            return contents.of_part(self._context, goal)
        if (
            node.op in ("variable", "field", "item", "parameter")
            and (it := self._flow.moments.recorded(moment))
            and it.family == "string"
        ):
            self.named.setdefault(it.data, node.text)
        return self._values.of(goal)

    def _key(self, goal: Goal) -> Hashable:
        moment = goal.moment
        if goal.role == "copied":
            return moment.call, moment.node.statement, moment.at
        is_timeless = (
            goal.want == "identity"
            or goal.role != "made"
            or (moment.has_event and not self._flow.events.is_identified(moment.at))
        )
        return moment, goal.role == "made", goal.sure, goal.want, goal.path, 0 if is_timeless else goal.at or moment.at

    def _push(self, goal: Goal, distance: float) -> None:
        is_known = not goal.sure and self._key(goal._replace(sure=True)) in self._best
        if not is_known and distance < self._best.get(key := self._key(goal), inf):
            self._best[key] = distance
            self._pushes[goal.moment.node] += 1
            repeated = 0 if isinstance(goal.want, Span) else REPEAT * log2(self._pushes[goal.moment.node])
            heappush(self._waiting, (distance + repeated, next(self._order), distance, goal))

    def _note(self, finding: Finding, distance: float, *, is_direct: bool) -> None:
        """What is part of a test is shown with that."""
        moments, moment = self._flow.moments, finding.moment
        if not finding.note and (test := moment.node.test_around()):
            moment = moments.around(moment, test)
        node = moment.node
        outcome = (
            moments.outcome(moments.condition_of(moment)) if node.op == "test" else False if node.op == "done" else None
        )
        if not (entry := self._entries.get(key := (node.unit, node.line, outcome))):
            entry = self._entries[key] = Entry(moment, finding.role, distance, finding.sure, outcome, is_direct)
        elif (
            entry.role in ("copied", "looked up", "stored")
            and _TELLING.index(finding.role) > _TELLING.index(entry.role)
            and distance <= entry.distance + 1
        ):
            entry.moment, entry.role, entry.is_direct = moment, finding.role, is_direct
        if node.scope.is_lambda and not entry.moment.node.scope.is_lambda and finding.note in ("", "given"):
            return  # the call that it was given to says more
        if finding.note and not entry.note:
            entry.moment, entry.note = moment, finding.note
        if finding.note and finding.note == entry.note:
            entry.noted.add((node.site, moment.at))
        entry.distance = min(entry.distance, distance)
        entry.sure |= finding.sure
        entry.sampled |= finding.sampled
        entry.passes.add((node.site, moment.at))

    def _count(self, entry: Entry) -> None:
        ((_, entry.count),) = Counter(site for site, _ in entry.passes).most_common(1)
        ran = self._context.sampler.count(entry.moment.at) if entry.sampled else 0
        entry.is_count_whole = bool(ran) or not (entry.sampled or self._visits[entry.moment.node] > MAX_VISITS)
        entry.count = max(entry.count, ran)
