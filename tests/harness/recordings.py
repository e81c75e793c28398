"""Reads a recording's files as plainly as can be, to check what the recorder has written."""

import json
import struct
from collections import defaultdict

from dea.portable.recording import ENTERS, EVENT, FIRST_SITE, LEAVES, Node, Scope, Statement, Unit


def functions_by_site(run):
    """Gives each site's function and role."""
    sites = {}
    for kind, *fields in map(json.loads, (run / "index").read_text().splitlines()):
        if kind == "Loaded":
            digest, first = fields
            unit = Unit(*map(json.loads, (run.parent / f"{digest}.unit").read_text().splitlines()))
            for site, (node, role) in enumerate(zip(unit.nodes, unit.roles, strict=True), first):
                scope = Scope(*unit.scopes[Statement(*unit.statements[Node(*node).statement]).scope])
                while scope.kind in ("inline", "class"):
                    scope = Scope(*unit.scopes[scope.outer])
                sites[site] = scope.name, int(role, 16)
    return sites


def bounds(run):
    """Yields the thread, the function and `ENTERS` or `LEAVES`, for each event that is one of those."""
    sites = functions_by_site(run)
    for path in sorted(run.glob("*.events"), key=lambda it: int(it.stem)):
        for site, _, thread, _ in struct.iter_unpack(EVENT, path.read_bytes()):
            if site >= FIRST_SITE and (role := sites[site][1] & (ENTERS | LEAVES)):
                yield thread, sites[site][0], role


def entered(run):
    return [function for _, function, role in bounds(run) if role == ENTERS]


def unbalanced(run):
    """Lists the calls that end without having begun, or never end."""
    stacks, wrong = defaultdict(list), []
    for thread, function, role in bounds(run):
        if role == ENTERS:
            stacks[thread].append(function)
        elif stacks[thread][-1:] == [function]:
            stacks[thread].pop()
        else:
            wrong.append(f"{function} ends within {stacks[thread][-3:]}")
    return wrong + [f"{function} never ends" for stack in stacks.values() for function in stack]
