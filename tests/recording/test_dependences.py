"""Holds `trace_why` against a program whose comments say what each result depends on."""

import ast
import shutil
from pathlib import Path

import pytest

from harness.answers import lines, marked
from harness.pythons import ends, find_python

PROGRAM = Path(__file__).parents[1] / "programs/recorded/dependences.py"
CASES = [it for it in ast.parse(PROGRAM.read_bytes()).body if getattr(it, "name", "").startswith("case_")]


@pytest.fixture(scope="module", params=ends())
def recorded(shared, request):
    shutil.copy(PROGRAM, shared.project / "app.py")
    assert shared.session_start(command=f"{find_python(request.param)} app.py", record=True).get("exit_code") == 0
    yield shared
    shared.end_sessions()


@pytest.mark.parametrize("case", CASES, ids=lambda it: it.name.removeprefix("case_"))
def test_a_result_depends_on(recorded, case):
    own = range(max((it.end_lineno for it in CASES if it.lineno < case.lineno), default=0) + 1, case.end_lineno + 1)
    yes, no, guessed = (marked(PROGRAM, it).intersection(own) for it in ("yes", "no", "guess"))
    entries = recorded.whole(recorded.trace_why(call=f"{case.name}#1"))["why"]
    assert yes | guessed <= set(lines(entries)), "\n".join(entries)
    assert not no & set(lines(entries)), "\n".join(entries)
    assert set(lines(it for it in entries if it.endswith(" ?"))) == guessed, "\n".join(entries)
