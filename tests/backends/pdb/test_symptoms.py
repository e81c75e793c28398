"""Stops at a warning, and at what the program prints or logs."""

import subprocess
import sys

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need


@pytest.fixture(params=size((VERSIONS[0], VERSIONS[-1]), VERSIONS))
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


WARNINGS = """
import pickle, warnings
from warnings import warn
class Stale(UserWarning): pass
def load(n):
    warn("stale", Stale)
for n in range(3):
    load(n)
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    load(3)
    pickle.dumps(warnings.filters)
with warnings.catch_warnings(record=True) as seen:
    load(4)
print([str(it.message) for it in seen])
warnings.simplefilter("error", Stale)
try:
    load(5)
except Stale:
    print("raised")
def leak():
    open(__file__)
leak()
"""


def test_a_warning_stops_each_time_whatever_the_filters_and_then_fares_as_without_dea(dea, debug, python):
    program, stop = debug(WARNINGS, "throw:UserWarning", "throw:ResourceWarning")
    for n in range(6):
        assert (stop["at"], stop["exception"], dea.value("n")) == (f"{program.source}:5 load", "Stale: stale", str(n))
        stop = dea.run_continue()
    assert (stop["bp"], stop["at"]) == (2, f"{program.source}:21 leak")
    assert dea.run_continue()["exit_code"] == 0
    alone = subprocess.run([python, dea.project / program.source], capture_output=True, text=True)
    assert (dea.output(stream="stdout"), dea.output(stream="stderr")) == (alone.stdout, alone.stderr)


OUTPUT = """
import logging, os, sys
def main():
    for n in (7, 70):
        print("row", n, "lost")
    sys.stdout.write("row 1")
    sys.stdout.write(" lost")
    sys.stdout.write("\\n")
    sys.stderr.buffer.write(b"row 2 lost\\n")
    logging.warning("row %d lost", 3)
    logging.debug("row %d lost", 4)
    quiet = logging.Logger("quiet")
    quiet.addHandler(logging.FileHandler(os.devnull))
    quiet.info("row %d lost", 5)
    print("row", 6, "lost", "and found")
main()
"""


def test_output_stops_once_at_each_line_that_prints_or_logs_a_match(dea, debug):
    program, stop = debug(OUTPUT, r"output:/row \d lost$/")
    stops = []
    while "stop" in stop:
        stops.append((stop["at"].removeprefix(program.source), stop.get("message")))
        stop = dea.run_continue()
    assert stops == [*((f":{line} main", None) for line in (4, 6, 8, 9)), (":13 main", "row 5 lost")]


def test_output_that_pytest_captures_is_seen_and_can_be_captured(dea, write):
    test = write("def test_it():\n    for n in range(3):\n        print('try', n)\n", "test_it.py")
    command = f"{sys.executable} -m pytest -q -p no:cacheprovider {test.source}"
    stop = dea.session_start(command=command, breakpoints=["output:/try/ capture n", "output:/try 2/"], timeout=60)
    assert (stop["at"], stop["message"]) == (f"{test.source}:3 test_it", "try 2")
    assert [row[-1] for row in dea.trace_query()["rows"]] == ["0", "1", "2"]
    for location in ("output:lost", "output://", "output:/(/"):
        dea.refuses("bad_argument", "breakpoint_set", at=location)
