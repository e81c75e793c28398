"""Answers `trace_calls` with the lines of one call: what each changed, and whom it called."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from dea.recording.call_lists import CallRow, worded_call
from dea.recording.files.calls import Call
from dea.recording.files.events import Positions
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node, Statement
from dea.recording.naming import find_call
from dea.recording.run import Recording, Run
from dea.recording.wording import OPERAND_WIDTH, Wording
from dea.wire.reply import Reply

MAX_NAMED = 3
"""How many functions an entry names, of those that its statement has called."""
MAX_CALLEES = 100_000


def lines_of(recording: Recording, name: str) -> Reply:
    run, call = find_call(recording, name)
    lines = _Lines(recording, run, call)
    entries = recording.listed(lines.passes(), lines.worded)
    return Reply.of(call=worded_call(recording, CallRow(run, call.number)), lines=entries)


class _Lines:
    def __init__(self, recording: Recording, run: Run, call: Call) -> None:
        self._recording, self._run, self._call = recording, run, call
        self._flow, self._events, self._wording = run.flow, run.events, Wording(recording, run)
        self._callees: dict[Statement, dict[int, None]] = defaultdict(dict)
        """The numbers of the calls that each statement has made."""
        calls = run.flow.calls
        for row in calls.rows(call, call.start, call.end)[:MAX_CALLEES]:
            if statement := self._statement_at(int(calls.starts[row])):
                self._callees[statement][int(calls.numbers[row])] = None

    def passes(self) -> list[Positions]:
        """Each statement stands once, where it first ran; again for its exceptions, and a branch for its other way."""
        found: dict[Hashable, list[Positions]] = defaultdict(list)
        for position in self._call.exceptions:
            if not self._flow.moments.is_closing(position) and not self._is_passed_on(position):
                found[self._events.payload[position]].append(np.array([position]))
        for site, listed in self._call.by_site.items():
            node, positions = self._events.node(site), np.asarray(listed)
            for truth in (0, 1) if node.op == "test" else ():
                if node.detail[truth] is not None and len(some := positions[self._events.payloads[positions] == truth]):
                    found[node.statement, node.detail[truth]].append(some)
            if node is _telling(node.statement) and not node.statement.is_raise:
                found[node.statement, None].append(positions)
        return sorted((np.sort(np.concatenate(it)) for it in found.values()), key=lambda it: it[0])

    def _is_passed_on(self, position: int) -> bool:
        """Says whether an exception has come again, because no handler took it."""
        before, preview = self._call.previous(position), self._events.preview
        return before >= 0 and self._events.node_at(before).op == "raised" and preview(before) == preview(position)

    def worded(self, passes: Positions) -> str:
        """It shows the last pass, and the value that the first had."""
        first, last = (self._flow.moments.at(int(passes[it])) for it in (0, -1))
        statement, ending = last.node.statement, f" ×{len(passes)}" * (len(passes) > 1)
        if last.node.op == "raised":
            return self._failure(last) + ending
        if last.node.op == "handler":  # the entry before it has the exception
            return f"{self._wording.place(last.node)} {statement.text}{ending}"
        value, final = self._flow.value(first), self._flow.value(last)
        if value and final and last.node.op != "test" and value.spelling != final.spelling:
            ending += f", first {self._wording.spelled(statement.text, value, OPERAND_WIDTH)}"
        subject = last if last.node.op in ("test", "element") else self._flow.moments.around(last, statement.roots[-1])
        is_brief = subject.node.op != "test" and (subject.node.logged or subject.node.op != "call")
        return self._wording.entry(subject, ending=ending, label=False, brief=is_brief) + self._called(
            list(self._callees[statement])
        )

    def _failure(self, raised: Moment) -> str:
        statement = raised.node.unit.statement_at(self._events.payload[raised.at], raised.node.scope.host)
        roots = (
            self._flow.moments.unfinished(raised.call, it, raised.at)
            for it in (statement.roots[-1:] if statement else ())
        )
        place = next((self._wording.entry(it, label=False) for it in roots), self._wording.place(raised.node))
        return f"{place} raised {self._wording.exception(raised.at)}"

    def _statement_at(self, position: int) -> Statement | None:
        """Gives the statement during which a callee began. A call whose result is unused has no event after it."""
        events, before, after = self._events, self._call.previous(position), self._call.next(position)
        last = events.node_at(before) if before >= 0 else None
        following = events.node_at(after) if after < events.count else None
        is_opened = last and any(
            it.op == "call" and not it.logged and it.last_logged() is last for it in last.statement.nodes
        )
        node = last if is_opened or not following or following.op == "raised" else following
        return node.statement if node else None

    def _called(self, numbers: Sequence[int]) -> str:
        by_function = defaultdict(list)
        for number in numbers:
            by_function[self._events.site[number]].append(number)
        firsts = ((self._flow.calls.numbered(it[0]), len(it)) for it in list(by_function.values())[:MAX_NAMED])
        labels = (self._recording.label(self._run, call) + f" ×{count}" * (count > 1) for call, count in firsts)
        return f" [{', '.join(labels)}]" if numbers else ""


def _telling(statement: Statement) -> Node | None:
    """Gives the node of which each pass through a statement has one event, unless that is a branch."""
    element = next((it for it in statement.nodes if it.op == "element"), None)
    root = statement.roots[-1] if statement.roots else None
    return element or (root.last_logged() if root and root.op not in ("condition", "definition") else None)
