"""The rules for one value: what it is a copy of, or else what it was made from."""

from collections.abc import Generator

import numpy as np

from dea.recording.copies.accumulations import accumulation, reads_itself
from dea.recording.copies.flow import LOOKUPS
from dea.recording.copies.initial import elements
from dea.recording.files.moments import Link, Moment, Step
from dea.recording.slicing import contents, control, libraries, texts
from dea.recording.slicing.focus import Span, Want
from dea.recording.slicing.goals import Context, Finding, Goal, Leads, guarded, stores
from dea.recording.slicing.samples import MANY

_VIEWS = ("copy", "reverse", "enumerate", "zip", "items", "values")


class Values:
    def __init__(self, context: Context) -> None:
        self._context, self._flow, self._moments = context, context.flow, context.flow.moments
        self._summed: dict[int, tuple[int, int]] = {}
        """By site, the first and the last pass of an accumulation that has been sampled."""

    def of(self, goal: Goal) -> Leads:
        moment, want, at = goal.moment, goal.want, goal.at or goal.moment.at
        if want == "order":
            yield from libraries.of_order(self._context, moment)
            return
        if self._is_library_function(moment):
            return
        value, link = self._flow.value(moment), self._flow.link(moment)
        if value and value.is_identified and want != "identity":
            yield from libraries.earlier_use(self._context, moment, value)
        if value and value.is_mutable and want in ("whole", "shape"):
            is_covered = yield from contents.of_whole(self._context, moment, value, at, want)
            want = "identity" if is_covered else want
        if not link or (moment.node.is_a_name and not moment.node.is_called):
            yield from self._made(moment, want, at)
            return
        # That a statement has handed on a long text says little about some characters in it.
        is_aside = isinstance(want, Span) and (want.end - want.start) * 2 < len(want.text)
        yield guarded(moment, "aside" if is_aside else "copy")
        yield from stores(self._flow, link, aside=is_aside)
        yield from self._choice(moment, link)
        yield from self._copied(moment, link, want, at)

    def _copied(self, moment: Moment, link: Link, want: Want, at: int) -> Leads:
        node = moment.node
        if not link.source:
            is_default = link.note == "absent" and node.op == "call"
            if is_default or not link.via:
                yield Finding(moment, "made", "default" if is_default else link.note, link.sure)
            yield from (
                Goal(self._moments.child(moment, it), "operand", want, at=at) for it in node.children[2:] if is_default
            )
            return
        is_lookup = node.op == "item" or node.effect in LOOKUPS
        if link.note == "cached":
            yield Finding(moment, "looked up", link.note)
        elif is_lookup or link.path:
            yield Finding(moment, "looked up")
        elif node.op == "imported" and (later := self._flow.rebinding(moment, at)):
            yield Finding(moment, "stored", "stale")
            yield Finding(later, "passed by")
        if link.path:  # all that is known is which call of a library made its holder
            inner: Want = want if isinstance(want, Span) and link.source.node.op == "call" else "whole"
            yield from (
                it._replace(sure=it.sure and link.sure) for it in self._made(link.source, inner, link.source.at)
            )
        else:
            yield Goal(link.source, "copy", want, at=at, sure=link.sure)

    def _choice(self, moment: Moment, link: Link) -> Leads:
        """Yields what has decided which value a moment copies."""
        node, flow = moment.node, self._flow
        if node.op == "variable" and (link.source or link.note == "absent"):
            yield from control.past_variable(self._context, moment, link.source.at if link.source else -1)
        elif node.op == "choice":
            yield Goal(self._moments.evaluated(self._moments.children(moment)[0])[-1], "guard", role="chose")
        elif node.op == "first" and (earlier := self._moments.evaluated(moment)[:-1]):
            yield Finding(moment, "chose")
            yield from (Goal(it, "guard", "shape") for it in earlier)
        elif node.op == "element":
            yield Goal(iterable := self._moments.children(moment)[0], "holder", "identity")
            yield from libraries.ordering(self._context, iterable, moment.at, "holder")
        elif node.op == "part" and node.children[0].effect:  # a library has chosen the whole
            yield Goal(self._moments.children(moment)[0], "key", "identity")
        elif node.effect in ("pick", "unknown"):
            yield Goal(moment, "key", "order")
        elif node.op in ("field", "item") or node.effect in LOOKUPS:
            holder, *keys = self._moments.children(moment)[node.effect == "get_field" :]
            yield Goal(holder, "holder" if link.source else "key", "identity")
            yield from (Goal(it, "key") for it in keys[:1])
            yield from libraries.ordering(self._context, holder, moment.at, "key")
            if node.op != "call" or keys:
                step = flow.step_of(moment) if node.op != "call" else Step("key", flow.key(keys[0]), moment.at)
                yield from control.past_part(self._context, holder, step, link)
        elif node.op == "call" and not node.detail[1] and not node.children[0].is_a_name:
            yield Goal(self._moments.child(moment, node.children[0]), "holder", "identity")

    # Values that are no copies.

    def _made(self, moment: Moment, want: Want, at: int) -> Leads:
        node = moment.node
        is_code = node.op == "imported" and not (
            (it := self._moments.recorded(moment)) and it.family not in ("class", "object", "module")
        )
        if node.op == "definition" or node.is_a_name or is_code:
            if node.is_a_name and not node.is_called and node.op != "constant":  # it was chosen here, as a value
                yield guarded(moment)
                yield Finding(moment, "made")
            return
        if node.op in ("store", "delete", "condition", "test"):
            yield from (Goal(it) for it in self._moments.children(moment))
        elif node.op == "parameter":
            yield from self._given(moment, want, at)
        elif isinstance(want, Span) and node.operator != "*":
            yield from texts.of_span(self._context, moment, want)
        else:
            yield Finding(moment, "copied" if want == "identity" and node.op != "constant" else "made")
            yield guarded(moment)
            if want != "identity":
                yield from self._made_from(moment, "whole" if isinstance(want, Span) else want, at)
            elif node.op == "call" and not node.detail[1] and not node.children[0].is_a_name:  # what chose its class
                callee = self._moments.child(moment, node.children[0])
                yield from [] if self._is_class_name(callee) else [Goal(callee, "operand", "identity")]

    def _is_library_function(self, callee: Moment) -> bool:
        origin = self._flow.origin(callee).source if callee.node.is_called and callee.node.is_a_name else None
        return bool(origin and origin.node.op == "imported")

    def _is_class_name(self, callee: Moment) -> bool:
        """Says whether it names a class that a library has made, such as a named tuple, and never anything else."""
        if callee.node.op != "variable" or not callee.node.is_called:
            return False
        variable, value = callee.node.unit.variables[callee.node.detail], self._flow.value(callee)
        is_constant = variable.scope.kind == "module" and len(variable.writers) == 1
        return bool(is_constant and value and value.family == "class" and value.spelling == variable.name)

    def _made_from(self, moment: Moment, want: Want, at: int) -> Leads:
        node = moment.node
        if node.op == "comprehension":
            yield from control.selection(self._context, moment)
            yield from self._elements(moment, at) if want == "whole" else ()
        elif node.op in ("sequence", "mapping"):
            parts = (it for it in self._moments.children(moment) if want == "whole" or it.node.op == "spread")
            yield from (Goal(it, "operand", want, at=at) for it in parts)
        elif node.operator == "in" and (
            found := contents.of_membership(self._context, *self._moments.children(moment)[:2])
        ):
            yield from found
        else:
            yield from self._operands(moment, want)

    def _operands(self, moment: Moment, want: Want) -> Leads:
        node, flow = moment.node, self._flow
        if want == "shape" and (value := self._moments.recorded(moment)) and value.family == "generator":
            yield from (guarded(it, "guard") for it in flow.callees.produced(moment)[-control.MAX_SKIPS :])
            return
        if node.effect == "identity" or node.operator == "is":
            want = "identity"
        elif node.effect == "size" or node.operator == "not":
            want = "shape"
        elif node.effect not in _VIEWS:
            want = "whole"
        has_callees = node.op in ("call", "received") or (node.op == "compute" and moment.has_event)
        produced = {it.at: it for it in flow.callees.produced(moment)} if has_callees else {}
        chosen = self._context.sampler.sample(sorted(produced), self._moments.window(moment)[0]) if produced else ()
        yield from (Goal(produced[it], "operand", sampled=len(chosen) < len(produced)) for it in chosen)
        elsewhere = {it.at: it for it in flow.callees.in_other_threads(moment)}
        chosen = self._context.sampler.sample(sorted(elsewhere))
        yield from (Goal(elsewhere[it], "operand", sure=False, sampled=len(chosen) < len(elsewhere)) for it in chosen)
        if node.op == "call" and flow.callees.is_constructor(moment):  # its fields tell what has come of the arguments
            return
        is_summed = yield from self._accumulation(moment)
        for operand in self._moments.children(moment):
            if not (is_summed and reads_itself(node, operand.node)) and not self._is_class_name(operand):
                is_object = (value := self._moments.recorded(operand)) is not None and value.family == "object"
                yield Goal(operand, "inside" if is_object else "operand", want, at=moment.at)

    def _elements(self, made: Moment, at: int) -> Leads:
        start = self._moments.child(made, made.node.children[0]).at
        for node in made.node.children[1:]:
            positions = elements(self._flow, made, node, max(at, made.at))
            chosen = self._context.sampler.sample(positions, start)
            yield from (
                Goal(self._moments.at(it), "copy", at=at, sampled=len(chosen) < len(positions)) for it in chosen
            )

    def _accumulation(self, moment: Moment) -> Generator[Goal | Finding, None, bool]:
        """Samples the passes of a long one, such as `total += item`. Returns whether the pass before is covered."""
        first, last = self._summed.get(moment.node.site, (0, -1))
        if first <= moment.at <= last:
            return moment.at > first
        is_new = (
            moment.has_event and moment.node.op == "compute" and self._context.is_new("sum", moment.node, moment.call)
        )
        if not is_new or not (passes := accumulation(self._flow, moment, MANY)):
            return False
        sites = np.unique(self._flow.events.sites[np.asarray(passes)]).tolist()
        self._summed |= dict.fromkeys(sites, (passes[0], passes[-1]))
        chosen = self._context.sampler.sample(passes, max(moment.call.previous(passes[0]), 0) or passes[0])
        yield Finding(moment, "made", sampled=True)
        yield from (Goal(self._moments.at(it), sampled=True) for it in chosen)
        return True

    def _given(self, parameter: Moment, want: Want, at: int) -> Leads:
        """Takes a parameter that is no copy of one argument."""
        call, (stars, has_default) = self._flow.arguments.caller_of(parameter), parameter.node.detail[2:]
        is_shared = call and has_default and (value := self._moments.recorded(parameter)) and value.is_mutable
        if want == "identity" and not is_shared:
            return
        if stars and call:
            given = self._flow.starred(parameter)
            yield from (
                Goal(it, "copy", at=at) for _, it in (self._moments.arguments(call) if given is None else given)
            )
            return
        yield Finding(parameter, "made", "default" if call and has_default else "given")
        yield guarded(parameter)
        for root in self._flow.arguments.statement_around(parameter)[-1:] if not call else ():
            operands = (it for it in self._moments.children(root) if it.at < parameter.at or not it.node.logged)
            yield from (Goal(it, "holder", sure=False) for it in operands)
