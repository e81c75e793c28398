"""The rule for some characters of a text: only the pieces that gave them are followed."""

from collections.abc import Iterator, Sequence
from itertools import islice

from dea.recording.files.moments import Link, Moment, Step
from dea.recording.files.values import CONTAINERS, Value
from dea.recording.slicing import control
from dea.recording.slicing.focus import Focus, Span, located, part_at, realigned, spelled_at
from dea.recording.slicing.goals import Context, Finding, Goal, Leads, guarded, stores

MAX_PIECES = 3000
_SPELLED = (*CONTAINERS, "object")

Place = tuple[int, int] | None


def of_span(context: Context, moment: Moment, span: Span) -> Leads:
    pieces = list(islice(_pieces(context, moment), MAX_PIECES))
    values = [context.flow.value(it.source) if it.source else None for it in pieces]
    places = located(span, values)
    unplaced = [index for index, it in enumerate(values) if it and it.family in _SPELLED and not places[index]]
    if len(unplaced) == 1 and (sole := values[unplaced[0]]):
        places[unplaced[0]] = spelled_at(span.text, sole)
    covering = next((index for index, it in enumerate(places) if it and span.is_inside(*it)), None)
    is_copy = covering is not None and pieces[covering].source.node.op != "constant"  # type: ignore[union-attr]
    yield Finding(moment, "copied" if is_copy else "made")
    yield guarded(moment, "aside" if is_copy else "copy")
    for index, (piece, value, place) in enumerate(zip(pieces, values, places, strict=True)):
        inner = span.within(*place) if place else None
        is_wanted = (
            index == covering
            if covering is not None
            else bool(inner or not (place or _is_elsewhere(moment, span, places, index)))
        )
        if is_wanted and piece.source:
            path, want = _focus(span, inner, value, moment.at)
            yield from stores(
                context.flow,
                piece,
                aside=covering is not None and value is not None and value.size != span.end - span.start,
            )
            yield Goal(piece.source, "copy" if inner else "operand", want, path, moment.at)
    if _is_join(moment):
        holder = context.flow.moments.children(moment)[1]
        yield Goal(holder, "holder", "identity")
        yield from (
            _gaps(context, moment, holder, span, list(zip(pieces, places, strict=True))) if covering is None else ()
        )


def _is_join(moment: Moment) -> bool:
    return moment.node.op == "call" and moment.node.detail[0] == "join" and len(moment.node.children) == 2


def _is_elsewhere(moment: Moment, span: Span, places: Sequence[Place], index: int) -> bool:
    """Says whether a piece of unknown text lies between others, away from the span."""
    node = moment.node
    in_order = (
        node.detail in ("+", "+=", "text")
        if node.op == "compute"
        else node.op == "call" and node.detail[0] in ("join", "print")
    )
    start = next((it[1] for it in places[:index][::-1] if it), 0)
    end = next((it[0] for it in places[index + 1 :] if it), len(span.text))
    return in_order and start <= end and not span.within(start, end)


def _focus(outer: Span, inner: Span | None, value: Value | None, at: int) -> Focus:
    if value and value.family == "string":
        return Focus((), inner or realigned(outer, value) or "whole")
    return part_at(inner or outer, at) if value and value.is_identified else Focus()


def _pieces(context: Context, moment: Moment) -> Iterator[Link]:
    """Yields what a text was put together from, in order. An element of a list comes with how it got there."""
    flow, node = context.flow, moment.node
    children = flow.moments.children(moment)
    if _is_join(moment):
        yield from _joined(context, children[1], moment.at)
        yield from [Link(children[0])] * (node.children[0].op != "constant")
        return
    yield from map(Link, flow.callees.produced(moment) if node.op == "call" else ())
    if node.op == "call":  # a receiver that is only written to, as a logger is, gives none of the text
        receiver, *arguments = children
        children = arguments if arguments and not node.logged else [*arguments, receiver]
    for child in children:
        if child.node.op == "sequence" or (child.node.operator in ("+", "%", "text") and not child.node.logged):
            yield from _pieces(context, child)
        elif not child.node.is_a_name:
            yield Link(child)


def _joined(context: Context, holder: Moment, at: int) -> list[Link]:
    flow = context.flow
    value, (made, path, *_) = flow.value(holder), flow.origin(holder)
    is_lazy = made and value and (value.family == "generator" or made.node.is_map)
    if made and not path and is_lazy and (yielded := flow.callees.produced(made)):
        return list(map(Link, yielded))
    size = (
        flow.parts.size(flow.parts.life(holder, value, at), value, at)
        if value and value.family in ("list", "tuple")
        else 0
    )
    links = [flow.parts.follow(holder, (Step("index", it, at),)) for it in range(min(size or 0, MAX_PIECES))]
    if not links or any(it.path or not it.source for it in links):
        links = list(islice(flow.parts.members.of(holder, at), MAX_PIECES))[::-1]
    return [it if it.source else Link(holder) for it in links]


def _gaps(context: Context, moment: Moment, holder: Moment, span: Span, pieces: list[tuple[Link, Place]]) -> Leads:
    """Yields the branches that went past an append, just where the text is wrong."""
    value, made = context.flow.value(holder), context.flow.origin(holder).source
    if made and made.node.op == "comprehension":
        yield from control.selection(context, made)
    if value and value.family == "list":
        put = [(link.via[0], place) for link, place in pieces if place and link.via]
        after = max((it.at for it, place in put if place[1] <= span.start), default=made.at if made else -1)
        before = min((it.at for it, place in put if place[0] >= span.end and it.at > after), default=moment.at)
        names = control.names_of(holder, (it for it, _ in put))
        yield from control.skips(context, context.branches.past_changes(value, names, after, before), "guard")
