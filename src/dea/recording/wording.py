"""Words a moment as an entry of an answer: where it was, in which call, and the values that it read and made."""

import re
from collections.abc import Iterator

from dea.api import Value as Shown
from dea.recording.files.moments import Moment
from dea.recording.files.units import Node
from dea.recording.files.values import Value
from dea.recording.run import Recording, Run
from dea.wire.masks import mask
from dea.wire.previews import clip

CODE_WIDTH, RESULT_WIDTH, OPERAND_WIDTH = 72, 44, 32
MAX_OPERANDS = 3
NOTES = {
    "default": "the default",
    "absent": "not there",
    "unseen": "set by code that is not recorded",
    "dropped": "set in a dropped part of the recording",
    "given": "passed by code that is not recorded",
    "raised": "raised",
}
_LITERALS = ("constant", "store", "sequence", "mapping", "parameter")
_READS = ("variable", "field", "item", "call")
_TARGET = re.compile(r"([\w.\[\]'\"]+)\s*(?::[^=]+)?[-+|]?=(?!=)")


class Wording:
    def __init__(self, recording: Recording, run: Run) -> None:
        self._recording, self._run, self._flow = recording, run, run.flow

    def place(self, node: Node) -> str:
        return f"{self._recording.name_file(node.unit.path)}:{node.line}"

    def entry(
        self,
        moment: Moment,
        *,
        note: str = "",
        count: str = "",
        sure: bool = True,
        label: bool = True,
        brief: bool = False,
    ) -> str:
        """With `brief`, the operands are left out."""
        subject, code, result = self._subject(moment)
        named = _TARGET.match(code)
        made = (
            result
            if isinstance(result, str)
            else result and self.spelled(named[1] if named else subject.node.text, result, RESULT_WIDTH)
        )
        is_literal = (
            not isinstance(result, str)
            and made
            and subject.node.op in _LITERALS
            and code.replace('"', "'").endswith(made)
        )
        pieces = [
            self.place(moment.node),
            self._recording.label(self._run, moment.call) if label and moment.node.scope.host.has_calls else "",
        ]
        pieces += [clip(mask().code(code), CODE_WIDTH), f"→ {made}" if made and not is_literal else ""]
        pieces += [f"({NOTES[note]})" if note else ""]
        operands = [] if brief else [f"{name}={text}" for name, text in self.operands(subject, made)]
        return (
            " ".join(filter(None, pieces)) + ("; " + " ".join(operands) if operands else "") + count + " ?" * (not sure)
        )

    def spelled(self, name: str, value: Value, width: int) -> str:
        text = value.spelling
        shown = mask().value(name, Shown(text.removesuffix("…"), value.kind.name, value.size, cut=text.endswith("…")))
        return clip(shown.text + "…" * shown.cut, width)

    def operands(self, subject: Moment, made: str | None = None) -> list[tuple[str, str]]:
        found: dict[str, str] = {}
        for read in self._reads(subject, top=subject.node.op in _READS):
            value = self._flow.value(read)
            if value and self._tells(read, value) and len(found) < MAX_OPERANDS:
                name = read.node.text if len(read.node.text) <= 24 else _abridged(read.node)
                found.setdefault(mask().code(name), self.spelled(read.node.text, value, OPERAND_WIDTH))
        return [it for it in found.items() if it[1] != made or len(found) > 1]

    def _tells(self, read: Moment, value: Value) -> bool:
        """A container's spelling is that of the moment at which it was recorded, so it may not have changed since."""
        if value.family in ("module", "class", "generator") or (value.family == "object" and not value.preview):
            return False
        if value.family == "spelled" and value.data.isidentifier() and read.node.text.endswith(value.data):
            return False
        if value.is_identified and not read.has_event:
            source = self._flow.link(read)
            since = source.source.at if source and source.source else -1
            return value.family != "object" and not self._flow.histories.of(value).between(since, read.at)
        return value.family != "object" or read.node.op == "call"

    def _reads(self, moment: Moment, *, top: bool = False) -> Iterator[Moment]:
        """Yields what an expression has read: its outermost variables, fields, items and calls, and their arguments."""
        node, moments = moment.node, self._flow.moments
        if node.op in _READS and not top:
            yield moment
        children = moments.evaluated(moment) if node.op in ("condition", "first") else moments.children(moment)
        if node.op == "choice":
            link = self._flow.link(moment)
            children = [children[0], *([link.source] if link and link.source else [])]
        elif (node.op == "compute" and node.detail in ("+=", "|=", "=")) or node.op == "store":
            children = children[1:]
        elif node.op in ("variable", "comprehension") or (node.op == "field" and not top):
            children = []
        elif node.op in ("item", "call"):
            is_text = (
                node.op == "call" and node.detail[1] and (it := self._flow.value(children[0])) and it.family == "string"
            )
            children = [*children[1:], *children[: int(bool(is_text) or (top and node.op == "item"))]]
        for child in children[::-1] if node.op == "condition" else children:
            yield from self._reads(child)

    def _subject(self, moment: Moment) -> tuple[Moment, str, Value | str | None]:
        """Gives the moment whose operands are shown, the code, and the result."""
        node, flow = moment.node, self._flow
        statement = node.statement
        is_one_line = statement.line == statement.last_line
        if node.op == "test" and node.parent:
            condition = flow.moments.condition_of(moment)
            is_whole = is_one_line and node.parent in statement.roots and len(statement.text) <= CODE_WIDTH
            if is_whole:
                return condition, statement.text, str(flow.moments.outcome(condition))
            return (
                moment,
                f"if {'… ' * (node is not node.parent.children[0])}{node.text}",
                str(bool(flow.events.payload[moment.at])),
            )
        if node.op in ("done", "element"):
            return moment, statement.text, self._rounds(moment) if node.op == "done" else flow.value(moment)
        if node.op == "parameter":
            return moment, node.text, flow.value(moment)
        if node.op == "handler":
            arrived = [it for it in moment.call.exceptions if it < moment.at]
            return (
                moment,
                statement.text,
                clip(mask().text(flow.events.preview(arrived[-1]) or ""), RESULT_WIDTH) if arrived else None,
            )
        if not (is_one_line and len(statement.text) <= CODE_WIDTH and statement.roots):
            while (
                (parent := node.parent)
                and parent.line == node.line
                and parent.statement is statement
                and len(parent.text) <= CODE_WIDTH
                and parent.op not in ("test", "condition")
            ):
                node = parent
            subject = flow.moments.around(moment, node)
            code = statement.text if node in statement.roots and statement.line == node.line else node.text
            return (
                subject,
                code,
                flow.value(subject)
                if node.op != "store"
                else flow.value(flow.moments.child(subject, node.children[1])),
            )
        root = next((it for it in statement.roots[::-1] if node in it.walk()), None)
        if not root or root.op in ("condition", "element") or statement.text.startswith(("for ", "with ", "match ")):
            top = node
            while top.parent and top.parent.op not in ("test", "element", "done", "received", "comprehension"):
                top = top.parent
            subject = flow.moments.around(moment, top)
            return subject, top.text, flow.value(subject)
        subject = flow.moments.around(moment, root)
        valued = flow.moments.child(subject, root.children[1]) if root.op == "store" else subject
        return subject, statement.text, flow.value(valued) if valued.node.logged or root.op != "call" else None

    def _rounds(self, done: Moment) -> str:
        iterable = self._flow.moments.children(done)[0]
        element = next(it for it in done.node.statement.nodes if it.op == "element")
        return f"ended after {len(done.call.between(element.site, iterable.at, done.at))}"


def _abridged(node: Node) -> str:
    if node.op == "call" and node.detail[0]:
        return f"{node.detail[0]}(…)"
    return f"….{node.detail}" if node.op == "field" else clip(node.text, 24)
