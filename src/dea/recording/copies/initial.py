"""Finds a part of a container or an object in the expression that made it."""

from collections.abc import Iterator, Sequence

from dea.recording.copies.following import ABSENT, Following
from dea.recording.copies.history import within
from dea.recording.files.moments import Link, Moment, Path, Step
from dea.recording.files.units import Node

MAX_KEYS = 20_000
COPYING = ("copy", "slice", "select")
"""The effects of calls that make a container of what another holds at that moment."""
_REPLACING = ("replace", "_replace", "evolve")
"""These copy a record, but for the fields that they are given."""


def initial(flow: Following, made: Moment, path: Path) -> Link | None:
    """Takes the first steps of a path. The link has what is left of it."""
    node, (step, *rest) = made.node, path
    index = step.key if type(step.key) is int and step.by != "field" else None
    if node.op == "call":
        return _of_call(flow, made, step, tuple(rest))
    found = None
    if node.op == "mapping" and step.by == "key":
        found = _of_mapping(flow, made, step)
    elif node.op == "parameter" and (collected := flow.starred(made)) is not None:
        is_tuple = node.detail[2] == "*" and index is not None
        found = (
            of_sequence(flow, [it for _, it in collected], index or 0)
            if is_tuple
            else _of_keywords(flow, collected, step)
        )
    elif node.op == "comprehension":
        found = _of_comprehension(flow, made, step)
    elif node.op == "sequence" and index is not None:
        found = of_sequence(flow, flow.moments.children(made), index)
    elif node.op == "compute" and node.detail in ("+", "*") and index is not None:
        found = _of_lists(flow, made, index)
    elif node.op == "compute" and node.detail == "|" and step.by == "key":
        found = _of_maps(flow, flow.moments.children(made), step._replace(at=made.at))
    return found and found._replace(path=(*found.path, *rest))


def of_sequence(flow: Following, elements: list[Moment], index: int) -> Link | None:
    for element in elements if index >= 0 else elements[::-1]:
        spread = flow.moments.children(element)[0] if element.node.op == "spread" else None
        if (size := _size(flow, spread) if spread else 1) is None:
            return None
        if -size <= index < size:
            return Link(spread, (Step("round", index % size, element.at),)) if spread else Link(element)
        index += -size if index >= 0 else size
    return ABSENT


def _size(flow: Following, holder: Moment) -> int | None:
    value = flow.value(holder)
    if not value or value.family not in ("list", "tuple"):
        return None
    born = holder.at if holder.has_event else flow.histories.created(value, holder.at)
    return flow.histories.of(value).size(value, born, holder.at)


def _of_lists(flow: Following, made: Moment, index: int) -> Link | None:
    left, right = flow.moments.children(made)
    if (size := _size(flow, left)) is None or index < 0:
        return None
    if made.node.detail == "*":
        return Link(left, (Step("index", index % size, made.at),)) if size else None
    return Link(left if index < size else right, (Step("index", index - size * (index >= size), made.at),))


def _of_mapping(flow: Following, made: Moment, step: Step) -> Link | None:
    """Takes one that was written out, or made by a comprehension."""
    if made not in flow.keys:
        flow.keys[made] = {flow.key(key): value for key, value in _entries(flow, made) if key.node.op != "spread"}
    values, is_known = flow.keys[made], True
    found = values.get(step.key)
    spreads = [
        it for it in made.node.children[-2::-2] if it.op == "spread" and (not found or it.site > found.node.site)
    ]
    for spread in spreads:
        link = flow.follow(flow.moments.child(made, spread.children[0]), (step._replace(at=made.at),))
        if link.source and not link.path:
            return link
        is_known &= not link.source
    return Link(found) if found else ABSENT if is_known and ... not in values else None


def _entries(flow: Following, made: Moment) -> Iterator[tuple[Moment, Moment]]:
    moments = flow.moments
    if made.node.op == "mapping":
        children = moments.children(made)
        return zip(children[::2], children[1::2], strict=True)
    _, value, key = made.node.children
    keys, values = (elements(flow, made, it, made.at)[-MAX_KEYS:] for it in (key, value))
    return zip(map(moments.at, keys), map(moments.at, values), strict=False)


def _of_keywords(flow: Following, given: list[tuple[str | None, Moment]], step: Step) -> Link | None:
    if step.by != "key":
        return None
    spread = (flow.follow(it, (step._replace(at=it.at),)) for keyword, it in given if keyword == "**")
    links = [*(Link(it) for keyword, it in given if keyword == step.key), *(it for it in spread if it.source)]
    return ABSENT if not links else next((it for it in links if not it.path), None)


def _of_maps(flow: Following, sides: list[Moment], step: Step) -> Link | None:
    link = flow.follow(sides[1], (step,))
    return None if link.path else link if link.source else Link(sides[0], (step,))


def elements(flow: Following, made: Moment, node: Node, before: int) -> Sequence[int]:
    """Gives the positions at which a comprehension has evaluated its element, or its key."""
    events, iterable = flow.moments.events, made.node.children[0]
    first = flow.moments.child(made, iterable).at
    if (found := made.call.between(node.site, first, made.at + 1)) or made.node.detail != "generator":
        return found
    again = within(events.positions(iterable.site), first, before)
    return within(events.positions(node.site), first, again[0] if again else before)


def _of_comprehension(flow: Following, made: Moment, step: Step) -> Link | None:
    moments, (_, element, *key) = flow.moments, made.node.children
    if key and step.by == "key":
        found = _of_mapping(flow, made, step)
        return None if found is ABSENT and len(flow.keys[made]) >= MAX_KEYS else found
    if made.node.detail in ("list", "generator") and type(step.key) is int:
        positions = elements(flow, made, element, step.at)
        return Link(moments.at(positions[step.key])) if -len(positions) <= step.key < len(positions) else None
    return None


def _of_call(flow: Following, made: Moment, step: Step, rest: Path) -> Link | None:
    arguments, value = list(flow.moments.arguments(made)), flow.value(made)
    positional = [it for keyword, it in arguments if not keyword]
    fields = value.kind.fields if value else []
    is_numbered = step.by != "field" and type(step.key) is int and -len(fields) <= step.key < len(fields)
    name = fields[step.key] if is_numbered and isinstance(step.key, int) else step.key
    if named := next((it for keyword, it in arguments if keyword and keyword == name), None):
        return Link(named, rest)
    if value and name in fields and made.node.detail[0] in (value.kind.name, "cls"):
        link = of_sequence(flow, positional, fields.index(name))
        return link._replace(path=link.path + rest) if link and link.source else None
    if name in fields and made.node.detail[0] in _REPLACING and all(keyword != "**" for keyword, _ in arguments):
        original = positional[0] if positional else flow.moments.child(made, made.node.children[0])
        return Link(original, (step._replace(at=made.at), *rest))
    is_method = made.node.detail[1] and (not positional or made.node.effect == "slice")
    sources = [flow.moments.child(made, made.node.children[0])] if is_method else positional
    step = step._replace(at=made.at) if made.node.effect in COPYING else step
    return _of_view(flow, made, sources, step, rest) if sources else None


def _of_view(flow: Following, made: Moment, sources: list[Moment], step: Step, rest: Path) -> Link | None:
    """Looks through a call that hands on the parts of what it was given."""
    effect, first = made.node.effect, sources[0]
    index = step.key if type(step.key) is int and step.by in ("index", "round") else None
    if effect == "copy":
        return Link(first, (step._replace(by="round") if index is not None and index >= 0 else step, *rest))
    if effect == "reverse" and index is not None:
        return Link(first, (Step("index", -1 - index, step.at), *rest))
    if effect == "slice" and index is not None and index >= 0:
        start, _, stride = (flow.value(it) for _, it in flow.moments.arguments(made))
        if start and stride and stride.data is None and (start.data or 0) >= 0:
            return Link(first, (Step("index", index + (start.data or 0), step.at), *rest))
    if step.by != "round" or not rest or type(place := rest[0].key) is not int:
        return None
    if effect == "zip" and place < len(sources) and all(it.node.op != "spread" for it in sources):
        return Link(sources[place], (step, *rest[1:]))
    return Link(first, (step, *rest[1:])) if (effect, place) in (("enumerate", 1), ("items", 0)) else None
