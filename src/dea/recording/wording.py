"""Words a moment as an entry of an answer: where it was, in which call, and the values that it read and made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dea.api import Value as Shown
from dea.recording.copies.history import within
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node
from dea.recording.files.values import Value
from dea.recording.run import Recording, Run
from dea.wire.masks import mask
from dea.wire.previews import clip

CODE_WIDTH, RESULT_WIDTH, OPERAND_WIDTH, NAME_WIDTH = 64, 32, 24, 20
OPERANDS_WIDTH = 40
"""No further operand is shown once so many characters are."""
NOTES = {
    "default": "the default",
    "absent": "not there",
    "unseen": "set by code that is not recorded",
    "dropped": "set in a dropped part of the recording",
    "given": "passed by code that is not recorded",
    "raised": "raised",
    "elsewhere": "from other processes",
    "cached": "from a cache",
    "consumed": "took from it first",
    "stale": "changed there since",
    "near": "a similar key",
}
_READS = ("variable", "field", "item", "call")
_HEADS = ("test", "condition", "element", "done", "part", "comprehension")
"""An entry's code does not grow past these."""
_TARGET = re.compile(r"([\w.\[\]'\"]+)\s*(?::[^=]+)?[-+|]?=(?!=)")


class Subject(NamedTuple):
    moment: Moment
    """That whose operands are shown."""
    code: str
    result: str | None


class Wording:
    def __init__(self, recording: Recording, run: Run) -> None:
        self._recording, self._run, self._flow = recording, run, run.flow

    def place(self, node: Node) -> str:
        return f"{self._recording.name_file(node.unit.path)}:{node.line}"

    def entry(
        self, moment: Moment, *, note: str = "", ending: str = "", label: bool = True, brief: bool = False
    ) -> str:
        """With `brief`, the operands are left out."""
        subject, code, result = self._subject(moment)
        call = self._recording.label(self._run, moment.call) if label and moment.node.scope.host.has_calls else ""
        pieces = (
            self.place(moment.node),
            call,
            clip(mask().code(code), CODE_WIDTH),
            result and f"→ {result}",
            note and self._note(moment, note),
        )
        operands = [] if brief else [f"{name}={text}" for name, text in self.operands(subject, result)]
        return " ".join(filter(None, pieces)) + "; " * bool(operands) + " ".join(operands) + ending

    def spelled(self, name: str, value: Value, width: int) -> str:
        """`name` tells whether it is a credential."""
        text = value.spelling
        shown = mask().value(name, Shown(text.removesuffix("…"), value.kind.name, value.size, cut=text.endswith("…")))
        return clip(shown.text + "…" * shown.cut, width)

    def exception(self, raised: int, width: int = RESULT_WIDTH * 2) -> str:
        return clip(mask().text(self._flow.events.preview(raised) or ""), width)

    def _note(self, moment: Moment, note: str) -> str:
        arrival = moment.call.next_exception(moment.at - 1) if note == "raised" else self._flow.events.count
        has_exception = arrival < self._flow.events.count
        return f"(raised {self.exception(arrival, RESULT_WIDTH)})" if has_exception else f"({NOTES[note]})"

    # The code and its result.

    def _subject(self, moment: Moment) -> Subject:
        node, statement, flow = moment.node, moment.node.statement, self._flow
        if node.op == "test":
            return self._test(moment)
        if statement.is_implied:
            return Subject(moment, "ends with no return", "None")
        if node.op == "done":
            element = next(it for it in statement.nodes if it.op == "element")
            iterable = flow.moments.children(moment)[0]
            is_cut = iterable.since is not None  # its beginning is dropped
            rounds = moment.call.between(element.site, -1 if is_cut else iterable.at, moment.at)
            return Subject(moment, statement.text, f"{len(rounds)}{'+' * is_cut} rounds")
        if node.op == "handler":
            arrivals = within(moment.call.exceptions, -1, moment.at)
            return Subject(moment, statement.text, self.exception(arrivals[-1]) if arrivals else None)
        top, code = _widest(node)
        subject = flow.moments.around(moment, top)
        valued = flow.moments.child(subject, top.children[1]) if top.op == "store" else subject
        value = flow.value(valued) if top.logged or top.op != "call" else None
        is_written_out = all(it.op in ("constant", "sequence", "mapping") for it in valued.node.walk())
        is_iterable = top.parent is not None and top.parent.op in ("element", "done") and code == statement.text
        if (
            not value
            or is_written_out
            or is_iterable
            or (value.family in ("object", "generator") and not value.preview)
        ):
            return Subject(subject, code, None)
        result = self.spelled(named[1] if (named := _TARGET.match(code)) else top.text, value, RESULT_WIDTH)
        return Subject(subject, code, None if len(result) > 5 and code.endswith(result) else result)

    def _test(self, test: Moment) -> Subject:
        node, statement, moments = test.node, test.node.statement, self._flow.moments
        assert node.parent
        if (
            statement.line == statement.last_line
            and node.parent in statement.roots
            and len(statement.text) <= CODE_WIDTH
        ):
            condition = moments.condition_of(test)
            return Subject(condition, statement.text, str(moments.outcome(condition)))
        is_among_others = len(node.parent.children) > 1
        outcome = str(bool(self._flow.events.payload[test.at])) if test.has_event else None
        return Subject(test, f"if {'… ' * is_among_others}{node.text}", outcome)

    # Operands.

    def operands(self, subject: Moment, result: str | None = None) -> list[tuple[str, str]]:
        """A container of which only the size is known is shown if it is empty, or if nothing else is."""
        found, sized = dict[str, str](), dict[str, str]()
        for read in self._reads(subject, is_top=subject.node.op in _READS):
            if sum(map(len, (*found, *found.values()))) >= OPERANDS_WIDTH:
                break
            if (value := self._flow.value(read)) and self._tells(read, value):
                kept = sized if value.is_identified and value.size and not value.preview else found
                kept.setdefault(mask().code(_name(read.node)), self.spelled(read.node.text, value, OPERAND_WIDTH))
        found = found or ({} if result else dict(list(sized.items())[:1]))
        return [(name, text) for name, text in found.items() if name != text and (text != result or len(found) > 1)]

    def _tells(self, read: Moment, value: Value) -> bool:
        """A container is spelled as it was when it was recorded, so a variable's shows only if it has not changed."""
        if value.family in ("module", "class", "generator", "object"):
            return False
        if value.is_identified and not read.has_event:
            link = self._flow.link(read)
            return not self._flow.histories.of(value).between(link.source.at if link and link.source else -1, read.at)
        is_evident = read.node.op == "call" and value.spelling.startswith("range(")
        return not (value.family == "spelled" and (is_evident or read.node.text.endswith(value.data)))

    def _reads(self, moment: Moment, *, is_top: bool = False) -> Iterator[Moment]:
        """Yields what an expression has read: its outermost variables, fields, items and calls, and their arguments."""
        if moment.node.op in _READS and not is_top:
            yield moment
        for child in self._parts(moment, is_top=is_top):
            yield from self._reads(child)

    def _parts(self, moment: Moment, *, is_top: bool) -> list[Moment]:
        node, moments = moment.node, self._flow.moments
        if node.op in ("condition", "first"):
            return moments.evaluated(moment)[::-1]
        children = moments.children(moment)
        if node.op == "choice":
            link = self._flow.link(moment)
            return [children[0], *([link.source] if link and link.source else [])]
        if node.op in ("item", "call"):
            holder = self._flow.value(children[0])
            is_telling = holder and (holder.family == "string" or (is_top and node.op == "item"))
            return children[1:] + children[: bool(is_telling)]
        if node.op in ("variable", "field", "comprehension"):
            return []
        return children[1:] if node.is_in_place or node.op == "store" else children


def _widest(node: Node) -> tuple[Node, str]:
    """Gives as much of the code around a node as is on its line and fits, which is mostly the whole statement."""
    statement = node.statement
    while (parent := node.parent) and parent.op not in _HEADS and parent.statement is statement:
        if parent.line != node.line or len(parent.text) > CODE_WIDTH:
            break
        node = parent
    is_all = node in statement.roots or node.op in ("element", "part", "received")
    is_short = (
        len(statement.text) <= CODE_WIDTH
        or len(node.text) > CODE_WIDTH * 2 // 3
        or node.op in ("element", "part", "store")
    )
    return node, statement.text if is_all and statement.line == node.line and is_short else node.text


def _name(node: Node) -> str:
    if len(node.text) <= NAME_WIDTH:
        return node.text
    if node.op == "call" and node.detail[0]:
        return f"{node.detail[0]}(…)"
    return f"….{node.detail}" if node.op == "field" else clip(node.text, NAME_WIDTH)
