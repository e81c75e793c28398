"""Keeps the runs of one server, and builds what `plan_run` says of them."""

import asyncio
from pathlib import Path
from typing import Any

from dea.api import DeaError
from dea.plans import evidence, findings
from dea.plans.caller import Dependencies
from dea.plans.expectations import spell
from dea.plans.plan import Plan
from dea.plans.run import Run
from dea.plans.steps import Outcome
from dea.wire import ids
from dea.wire.reply import Essential, Reply, entries, words

MAX_RUNNING = 8
MAX_KEPT = 32


class Runs:
    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._events: dict[str, list[str]] = {}
        """Those that no reply has given."""

    def start(self, plan: Plan, dependencies: Dependencies, project: Path) -> str:
        ended = [id for id, run in self._runs.items() if run.task.done()]
        if len(self._runs) - len(ended) >= MAX_RUNNING:
            raise DeaError("limit", f"{MAX_RUNNING} plans are running", "Wait for one with status, or stop one")
        for old in ended[:-MAX_KEPT]:
            del self._runs[old], self._events[old]
        id, folder = ids.fresh(self._runs), evidence.make_folder(project, plan.name)
        events = self._events[id] = []
        self._runs[id] = Run(plan, dependencies, project, folder, lambda outcome: events.append(_event(outcome)))
        return id

    def find(self, id: str | None) -> str:
        """By default the only one that is running, else the latest."""
        running = [id for id, run in self._runs.items() if not run.task.done()]
        if id is None and len(running) > 1:
            raise DeaError("ambiguous", f"Several plans are running: {', '.join(running)}", "Pass run")
        id = id or next(reversed(running or list(self._runs)), None)
        if id is None or id not in self._runs:
            hint = f"The runs: {', '.join(self._runs)}" if self._runs else "plan_run(plan=FILE) starts one"
            raise DeaError("not_found", f"No run {id or 'has started'}", hint)
        return id

    def stop(self, id: str) -> None:
        self._runs[id].stop()

    async def status(self, id: str, project: Path, timeout: float, *, brief: bool = False) -> Reply:
        """Waits for the end of the run. With `brief`, a verdict comes without the events that led to it."""
        run, unread = self._runs[id], self._events[id]
        await asyncio.wait([run.task], timeout=timeout)
        events = unread.copy()
        if not run.task.done():
            unread.clear()
            return Reply.of(run=id, verdict="running", events=entries(events), hint="status with a timeout waits")
        run.task.result()
        if not brief:
            unread.clear()
        record, page = run.record, run.folder / evidence.PAGE
        return Reply(
            verbatim=True
        ).add(  # the record is masked already
            run=id,
            verdict=record["verdict"],
            **_first_failure(record),
            provenance=record.get("provenance", {}).get("verdict"),
            evidence=(page.relative_to(project) if page.is_relative_to(project) else page).as_posix(),
            warn=entries(findings.all_failures(record)[1:]),
            events=None if brief else entries(events),
        )

    async def aclose(self) -> None:
        for run in self._runs.values():
            run.stop()
        await asyncio.gather(*(run.task for run in self._runs.values()), return_exceptions=True)


def _event(outcome: Outcome) -> str:
    step = {"part": outcome.part, "number": outcome.number, "call": outcome.step.call}
    return f"{findings.title(step)} {outcome.result}: {findings.gist(outcome.reply)}".removesuffix(": ")


def _first_failure(record: dict[str, Any]) -> dict[str, Any]:
    step = next((step for step in record["steps"] if step["result"] == "failed"), None)
    if not step:
        return {"message": words(next(iter(record["faults"]), None))}
    fields = {step["part"]: step["number"], "call": step["call"], "name": words(step.get("name"))}
    if "message" in step:
        return fields | {"message": Essential(step["message"])}
    check = next(check for check in step["checks"] if not check["held"])
    fields |= {"path": Essential(check["path"]), "expected": Essential(spell(check["expected"]))}
    if "missing" in check:
        return fields | {"message": Essential(f"It cannot be checked: {check['missing']}")}
    if "actual" in check:
        return fields | {"actual": Essential(spell(check["actual"]))}
    return fields | {
        "message": words(f"It is absent. The reply: {findings.gist(step['reply']) or ', '.join(step['reply'])}")
    }
