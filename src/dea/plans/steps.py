"""Making one call of a plan, and holding its reply to what the step expects."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dea.api import DeaError
from dea.plans import expectations, paths
from dea.plans.caller import Caller
from dea.plans.plan import Step
from dea.wire import tokens
from dea.wire.records import Call, unpacked
from dea.wire.reply import Entries, Pairs

MAX_FETCHED = 100_000


@dataclass
class Check:
    path: str
    expected: Any
    actual: Any
    held: bool


@dataclass
class Outcome:
    """Of one step."""

    part: str
    """`step` or `cleanup`."""
    number: int
    step: Step
    result: Literal["passed", "failed", "skipped", "stopped"] = "skipped"
    started: float | None = None
    """Seconds into the run."""
    seconds: float = 0
    call: Call | None = None
    reply: dict[str, Any] = field(default_factory=dict)
    tokens: int = 0
    checks: list[Check] = field(default_factory=list)
    message: str | None = None
    """Why it failed, if no check says so."""
    source: dict[str, str] = field(default_factory=dict)
    """The lines around its stop, by number."""

    def fail(self, message: str) -> None:
        self.result, self.message = "failed", self.message or message


async def perform(outcome: Outcome, caller: Caller, earlier: Mapping[str, dict[str, Any]]) -> None:
    """`earlier` has the replies of the steps that have a name."""

    def resolve(name: str, path: str) -> Any:
        if (found := paths.lookup(earlier.get(name), path)) is paths.ABSENT:
            raise DeaError("not_found", f"Step {name} gave no {path}", "")
        return found

    step = outcome.step
    try:
        arguments, expect = (paths.substitute(part, resolve) for part in (step.arguments, step.expect))
        call = outcome.call = await caller.exchange(step.call, arguments)
        asked = set(map(paths.field_of, expect))
        for name, part in call.reply.fields.items():
            outcome.reply[name] = await _all_pages(name, part) if name in asked else unpacked(part)
        await _follow_cursor(outcome.reply, caller)
        await asyncio.to_thread(_measure, outcome, call, expect)
    except DeaError as error:
        outcome.fail(error.message)
        return
    outcome.result = "passed" if all(check.held for check in outcome.checks) else "failed"
    if call.reply.error and "error" not in asked:
        outcome.checks.clear()
        outcome.fail("{error}: {message}. {hint}".format_map(outcome.reply))


def _measure(outcome: Outcome, call: Call, expect: dict[str, Any]) -> None:
    """A vocabulary may have to load, and a regex may be slow."""
    outcome.tokens = tokens.count(call.answer.text)
    for path, expected in expect.items():
        actual = paths.lookup(outcome.reply, path)
        outcome.checks.append(Check(path, expected, actual, expectations.holds(expected, actual)))


async def _follow_cursor(reply: dict[str, Any], caller: Caller) -> None:
    """For a tool that packs its reply by itself."""
    while cursor := reply.pop("cursor", None):
        del reply["omitted"]
        for name, part in (await caller.exchange("state_page", {"cursor": cursor})).reply.fields.items():
            before = reply.get(name, type(part)())
            reply[name] = before | part if isinstance(part, dict) else before + part


async def _all_pages(name: str, part: Any) -> Any:
    if not (isinstance(part, Entries) and part.unfetched):
        return unpacked(part)
    if part.omitted(0) > MAX_FETCHED:
        raise DeaError("limit", f"{name} has more than {MAX_FETCHED:,} entries: check one with state_eval", "")
    items = list(part.items)
    while part.unfetched and part.fetch:
        part = await part.rest(part.size).refilled()
        items += part.items
    return unpacked(Pairs(items) if isinstance(part, Pairs) else Entries(items))
