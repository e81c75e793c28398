"""Notebooks as programs."""

import json
import sys

import pytest

from harness.pythons import VERSIONS, find_python
from harness.subject import need


@pytest.fixture
def notebook(write):
    def notebook(*texts, **metadata):
        cells = [{"cell_type": "markdown", "source": "# Sales"}]
        cells += [{"cell_type": "code", "source": it.splitlines(True)} for it in texts]
        return write(json.dumps({"nbformat": 4, "metadata": metadata, "cells": cells}), "sales.ipynb").source

    return notebook


CELLS = (
    "%%time\nimport asyncio, prices\nsold = [3]",
    "def share(part):\n    %time whole = sum(sold)\n    return part / whole\nsold.append(prices.TEA)",
    "await asyncio.sleep(0)\n'''\n%not a magic'''",
    "sold.clear()\nshare(1)",
    "print('too far')",
)


@pytest.mark.parametrize("version", [VERSIONS[0], VERSIONS[-1]])
def test_cells_run_in_order_and_stops_name_the_cell_and_the_line(dea, write, notebook, version):
    write("TEA = 4", "prices.py")
    name, python = notebook(*CELLS), need(find_python(version), f"Python {version}")
    before = (dea.project / name).read_bytes()
    stop = dea.session_start(program=name, runtime=python, breakpoints=[f"{name}:/sold.append/", f"{name}:4 if sold"])
    assert (stop["at"], stop["vars"], "warn" in stop) == (f"{name}:2:4 <module>", {"sold": "[3]"}, False)
    step = dea.run_step()
    assert (step["at"], step["src"]) == (f"{name}:3:1 <module>", "await asyncio.sleep(0)")
    assert step["new"] == {"sold[1]": "4"}
    stop = dea.run_continue()
    assert (stop["at"], stop["out"]) == (f"{name}:4:1 <module>", "'\\n%not a magic'\n")
    stop = dea.run_continue()
    assert (stop["exception"], stop["at"]) == ("ZeroDivisionError: division by zero", f"{name}:2:3 share")
    assert (stop["callers"], stop["vars"]) == ([f"{name}:4:2 <module>"], {"part": "1", "whole": "0"})
    assert dea.breakpoint_set(at=stop["at"])["at"] == stop["at"]
    assert "5 code cells" in dea.refuses("not_found", "breakpoint_set", at=f"{name}:6:1")["message"]
    assert dea.run_continue()["exit_code"] == 1
    first_frame = dea.output(stream="stderr").splitlines()[1:3]
    assert first_frame == [f'  File "{dea.project / name}:4", line 2, in <module>', "    share(1)"]
    assert "too far" not in dea.output()
    assert (dea.project / name).read_bytes() == before


def test_magics_go_to_the_projects_ipython(dea, notebook, tmp_path):
    pytest.importorskip("IPython")
    name = notebook(
        "word = 'tea'\nif word:\n    lines = !echo {word} \\\n      time\n%env SHOP=it's open",
        "%%writefile note.txt\nhello\n",
        "len?\ndisplay(lines[0])\npass",
    )
    arguments = {"runtime": sys.executable, "env": [f"IPYTHONDIR={tmp_path}"], "timeout": 60}
    stop = dea.session_start(program=name, breakpoints=[f"{name}:3:3"], **arguments)
    assert list(dea.whole(stop)["vars"]) == ["word", "lines"]
    assert dea.value("__import__('os').environ['SHOP'], open('note.txt').read()") == repr(("it's open", "hello\n"))
    assert "Return the number of items" in dea.output()
    assert dea.output().endswith("'tea time'\n")


def test_what_is_no_notebook_of_python_is_refused(dea, write, notebook):
    other = notebook("x <- 1", kernelspec={"language": "R"})
    assert "in R" in dea.refuses("launch_failed", "session_start", program=other)["message"]
    assert "no notebook" in dea.refuses("launch_failed", "session_start", **write("[]", "list.ipynb").start)["message"]


def test_no_reply_holds_escape_codes(dea, write):
    program = write(r"""
        class Badge:
            def __repr__(self):
                return "\x1b[1mnew"
        badge = Badge()
        print("\x1b]0;title\x07ready \x1b[3", end="")
        input()
        print("1mred\x1b[0m light\x1b(B")
        raise ValueError("\x1b[31mbad\x1b[0m")
    """)
    dea.session_start(**program.start, wait_for="ready")
    stop = dea.run_continue(input="\n")
    assert (dea.output(), stop["exception"]) == ("ready red light\n", "ValueError: bad")
    assert dea.value("badge") == r"\x1b[1mnew"


def test_a_recorded_notebook_says_in_which_cell_a_value_arose(dea, notebook):
    name = notebook(
        "import asyncio\nrate = 3 * 7", "def tax(net):\n    return net * rate", "await asyncio.sleep(0)\ntax(2)"
    )
    reply = dea.whole(dea.session_start(program=name, runtime=find_python(VERSIONS[-1]), why="42"))
    assert reply["out"] == "42\n"
    assert [it.split()[0] for it in reply["why"]][:2] == [f"{name}:2:2", f"{name}:1:2"]
    assert dea.trace_calls(function="tax")["total"] == 1
