"""Recorded runs, and the questions that are put to them."""

import pytest

from dea.testing.client import Dea
from dea.testing.scenarios.questions import PATIENCE, off_by_one
from dea.testing.subject import Subject


def test_a_recording_finds_the_off_by_one_from_the_wrong_total(dea: Dea, subject: Subject) -> None:
    demo, _ = off_by_one(dea, subject)
    total = str(sum(range(subject.rounds)) - 1)
    end = dea.whole(dea.call("session_start", **demo.start, why=total, timeout=PATIENCE))
    if end.get("error") == "unsupported":
        assert dea.session_list()["sessions"] == []
        pytest.skip("no recording")
    assert (end["exit_code"], end["out"].strip()) == (0, total)
    for answer in (end, dea.trace_why(value=total)):
        places = [entry.split()[0] for entry in answer["why"]]
        assert places[0] == f"{demo.source}:10"
        assert f"{demo.source}:9" in places
    (call,) = dea.trace_calls(function="checksum", where=f"returned == {total}")["calls"]
    lines = dea.whole(dea.trace_calls(call=call.split()[0]))["lines"]
    assert any(line.startswith(f"{demo.source}:9 ") for line in lines)
