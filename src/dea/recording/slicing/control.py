"""The rules for branches: why a statement ran, why a test went as it did, and why a write was passed by."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from dea.recording.copies.history import Life, within
from dea.recording.files.moments import Link, Moment, Step
from dea.recording.slicing.branches import last_name
from dea.recording.slicing.goals import Context, Finding, Goal, Lead, Leads, Role, guarded

MAX_SKIPS = 12
"""How many passes of one branch are followed, of those that went past a write."""


def why_reached(context: Context, moment: Moment) -> Leads:
    """Yields the branch that led to a statement; or if none had to, the place from which its function was called."""
    calls = context.flow.calls
    if not moment.node.line:  # the question's own expression, which the program never ran
        return
    if guard := context.branches.guard(moment):
        yield Goal(guard, "guard", role="chose")
    elif (
        moment.node.scope.kind != "inline"
        and moment.call.number >= 0
        and (caller := calls.caller(moment.call, moment.at))
    ):
        position = caller.previous(calls.began(moment.call, moment.at))
        if position >= 0:
            place = context.flow.moments.at(position)
            is_branch = place.node.op in ("element", "handler") or (
                place.node.op == "test" and place.node.detail[context.flow.events.payload[position]] is not None
            )
            yield Goal(place, "caller", role="chose" if is_branch else "copied")


def why_taken(context: Context, branch: Moment, role: Role) -> Leads:
    moments, op = context.flow.moments, branch.node.op
    if op == "test":
        assert branch.node.parent
        *earlier, deciding = moments.evaluated(branch._replace(node=branch.node.parent))
        yield Finding(deciding, role)
        yield Goal(moments.children(deciding)[0], "operand", "shape")
        for test in earlier:
            yield Finding(test, role)
            yield Goal(moments.children(test)[0], "key", "shape")
        branch = [*earlier, deciding][0]
    elif op in ("element", "done"):
        yield from [Finding(branch, role)] * (op == "done")
        yield Goal(moments.children(branch)[0], "holder", "shape", at=branch.at)
    else:
        yield from [Finding(branch, role)] * (op == "handler")
        for arrival in within(branch.call.exceptions, -1, branch.at + 1)[-1:]:
            for root in context.flow.callees.failure(moments.at(arrival)):
                yield Finding(root, "made", "raised")
                yield Goal(root, "operand")
    yield from why_reached(context, branch)


def skips(context: Context, positions: Sequence[int], lead: Lead = "skip") -> Leads:
    """Takes the events of branches that went past a write."""
    by_key = defaultdict(list)
    for position in positions:
        by_key[context.flow.events.key(position)].append(position)
    for found in by_key.values():
        is_sampled = len(found) > MAX_SKIPS
        for position in [*found[:-MAX_SKIPS:-1], found[0]] if is_sampled else found[::-1]:
            yield Goal(context.flow.moments.at(position), lead, role="passed by", sampled=is_sampled)


def past_variable(context: Context, read: Moment, written: int) -> Leads:
    variable, owner = context.flow.variables.read_by(read)
    if context.is_new("past", variable, owner, read.at):
        yield from skips(context, context.branches.past_variable(variable, owner, written, read.at))


def past_part(context: Context, holder: Moment, step: Step, link: Link) -> Leads:
    """Yields the branches that went past another store to this part, after the one that `link` names."""
    value = context.flow.value(holder)
    if not (value and value.is_mutable):
        return
    after = link.via[0].at if link.via else context.flow.parts.life(holder, value, step.at).known
    if not context.is_new("past", value.key, step.key, after, step.at):
        return
    if step.by == "field":
        yield from skips(context, context.branches.past_field(value, str(step.key), after, step.at))
        if (
            link.source
            and (part := context.flow.value(link.source))
            and part.is_mutable
            and context.is_new("methods", value.key, after)
        ):
            found = context.branches.past_changes(value, names_of(holder, ()), after, step.at)
            yield from skips(context, found, "inside")  # a method that was not called might have changed that
    else:
        found = context.branches.past_changes(value, names_of(holder, link.via[:1]), after, step.at)
        yield from skips(context, found, "inside" if value.family == "list" else "skip")
        if link.note == "absent" and not link.via and value.family != "list":
            yield from _near_miss(context, context.flow.parts.life(holder, value, step.at), step)


def _near_miss(context: Context, life: Life, step: Step) -> Leads:
    """Yields the store that has put a missing key there in another form, such as `'2'` for `2`."""
    for change, store in islice(life.history.done(life.history.puts_like(step.key), life.known, step.at), 1):
        assert change.action.key
        yield Finding(store, "stored", "near")
        yield Goal(context.flow.moments.child(store, change.action.key), "key")


def names_of(holder: Moment, changes: Iterable[Moment]) -> set[str]:
    """Gives some of the names that the code knows a container by."""
    return {last_name(it.text) for it in (holder.node, *(change.node.children[0] for change in changes))}


def selection(context: Context, made: Moment) -> Leads:
    """Yields what has decided which elements a comprehension has."""
    moments, (first, element, *_) = context.flow.moments, made.node.children
    iterable = moments.child(made, first)
    yield Goal(iterable, "operand", "shape", at=made.at)
    for branch, _ in element.unit.needs(element.statement):
        if branch.op == "element" and branch.children[0] is not first:
            inner = made.call.between(branch.children[0].site, iterable.at, made.at)
            yield from (Goal(moments.at(it), "operand", "shape") for it in inner[-MAX_SKIPS:])
        for test in branch.children if branch.op == "condition" else ():
            passes = context.sampler.sample(made.call.between(test.site, iterable.at, made.at))
            decided = (it for it in passes if test.detail[context.flow.events.payload[it]] is not None)
            yield from skips(context, list(decided), "guard")
    yield guarded(made)
