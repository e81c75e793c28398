"""Finds the branches that sent the program to a line, or past it."""

from itertools import islice

import numpy as np

from dea.recording.copies.flow import Flow
from dea.recording.files.calls import Call
from dea.recording.files.events import Positions
from dea.recording.files.units import Statement
from dea.recording.slicing.branches import keys_of
from dea.recording.slicing.goals import Goal

MAX_PASSES = 200
MAX_CALLERS = 20


class Line:
    def __init__(self, flow: Flow, statement: Statement, within: Call | None) -> None:
        self._flow, self._events, self.statement, self._within = flow, flow.events, statement, within
        self._start, self._stop = (
            (within.start, min(within.end + 1, flow.events.count)) if within else (0, flow.events.count)
        )
        keys = [
            it.site * 2 + truth
            for it in statement.nodes
            if it.logged and it.op not in ("raised", "cell")
            for truth in (0, 1)
        ]
        need = next(statement.scope.unit.needs(statement), None)
        self._passes = self._having(keys or (keys_of(*need) if need else []))  # `break` has no events of its own
        self.ran = bool(self._passes)

    def goals(self) -> list[Goal]:
        at = self._flow.moments.at
        if self._passes:
            last = at(self._passes[-1])
            return [Goal(last, role="copied" if last.node.statement is self.statement else "chose")]
        if found := self._past(self.statement):
            return [Goal(at(it), role="passed by") for it in found[::-1]]
        scope = self.statement.scope
        if len(calls := self._calls()):  # an exception has come first
            return [Goal(at(it), role="chose") for it in self._flow.calls.numbered(int(calls[-1])).exceptions[-1:]]
        units = (it for it in self._events.units if scope.short_name in it.called)
        callers = (it for unit in units for it in unit.nodes if it.op == "call" and it.detail[0] == scope.short_name)
        return [
            Goal(at(last), role="passed by")
            for it in islice(callers, MAX_CALLERS)
            for last in self._past(it.statement)[-1:]
        ]

    def cause(self) -> str:
        """Words the answer where no branch is one."""
        scope = self.statement.scope
        if self.ran:
            return "no test stands before it"
        if self._events.dropped and not self._within:
            return "did not run in the part that is kept"
        if scope.has_calls and not len(self._calls()):
            return f"{scope.name} was not called" + " in that call" * bool(self._within)
        if (need := next(scope.unit.needs(self.statement), None)) and need[0].op == "handler":
            return f"no exception came to {need[0].statement.text}"
        return "the program has not come so far"

    def _calls(self) -> Positions:
        scope = self.statement.scope
        calls = self._flow.calls.of(scope) if scope.has_calls else np.empty(0, np.intp)
        return calls[(calls >= self._start) & (calls < self._stop)]

    def _past(self, statement: Statement) -> list[int]:
        """Gives the events of the innermost branch that has led past a statement."""
        found = (
            self._having(keys_of(branch, not outcome)) for branch, outcome in statement.scope.unit.needs(statement)
        )
        return next(filter(None, found), [])

    def _having(self, keys: list[int]) -> list[int]:
        """Gives the last events with these keys. A call's own come before those of its callees."""
        events = self._events
        if not (present := [it for it in keys if events.totals[it]]):
            return []
        table = np.zeros(events.site_count, np.bool_)
        table[[it // 2 for it in present]] = True
        found = events.where(table, self._start, self._stop)
        found = found[np.isin(events.keys(found), present)]
        is_recursive = self._within and self._within.scope is self.statement.scope
        own = found[self._flow.calls.owners[found] == self._within.number] if self._within and is_recursive else found
        return list(own[-MAX_PASSES:].data)
