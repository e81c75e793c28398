import json

import pytest


@pytest.fixture
def folder(dea, request):
    """One of the test's own, in the project."""
    (folder := dea.project / "".join(filter(str.isalnum, request.node.name))[-24:]).mkdir()
    return folder


@pytest.fixture
def run(dea, folder):
    """Saves steps as a plan, each as its tool, its arguments, what it expects and its name, and runs it."""

    def written(steps):
        return [dict(zip(("call", "with", "expect", "name"), step, strict=False)) for step in steps]

    def run(*steps, cleanup=(), wait=60, **settings):
        plan = {"version": 1, **settings, "steps": written(steps), "cleanup": written(cleanup)}
        (folder / "plan.json").write_text(json.dumps(plan))
        return dea.whole(dea.plan_run(plan=f"{folder.name}/plan.json", timeout=wait))

    return run


@pytest.fixture
def record(dea):
    return lambda reply: json.loads((dea.project / reply["evidence"]).with_name("record.json").read_text("utf-8"))
