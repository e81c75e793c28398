"""What debugging costs, in calls and tokens."""

import statistics

from dea.testing.client import Dea
from dea.testing.subject import Subject


def test_the_reference_task_takes_four_cheap_calls(dea: Dea, subject: Subject) -> None:
    demo = subject.demo(dea.project)
    stop = dea.session_start(**demo.start, breakpoints=[f"{demo.source}:9 if index == 4096"], timeout=100)
    value = dea.state_eval(expr="index - 1")
    step = dea.run_step()
    end = dea.session_terminate()

    assert stop["vars"] == {"index": "4096", "item": "4096", "total": "8386560"}
    assert value["value"] == "4095"
    assert (step["base"], step["changed"]) == (1, {"item": ["4096", "4095"]})
    assert end == {"state": "ended"}
    assert sum(reply.tokens for reply in (stop, value, step, end)) <= subject.reference_tokens


def test_the_median_step_costs_at_most_fifty_tokens(dea: Dea, subject: Subject) -> None:
    demo = subject.demo(dea.project)
    dea.session_start(**demo.start, breakpoints=[f"{demo.source}:10 if index == 40"])
    assert statistics.median(dea.run_step().tokens for _ in range(50)) <= subject.reference_tokens / 3
