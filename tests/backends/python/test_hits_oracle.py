"""On generated control flow, a breakpoint is hit exactly as often as a counter put before its statement counts."""

import json
import random
import subprocess

import pytest

from harness.control_flow import Generator
from harness.pythons import VERSIONS, ends, find_python
from harness.soak import size
from harness.subject import need

COUNTED_BY_PROGRAM = "if not count(LINE)"
OPTIONS = ("hits 9999", "hits 9999 if len('a') == 1", "capture 1", COUNTED_BY_PROGRAM)
"""Each takes another way through the agent. The condition with `len` is compiled into the function."""


def generate(version, seed, functions, **how):
    """Returns the Python, the program, and how often each of its statements starts."""
    python = need(find_python(version), f"Python {version}")
    program = Generator(seed, tuple(map(int, version.split(".")))).generate(functions, **how)
    counting = subprocess.run([python, "-"], input="\n".join(program.counting), capture_output=True, text=True)
    return python, program, {int(line): count for line, count in json.loads(counting.stdout).items()}


def set_breakpoints(dea, source, wanted, options, counts):
    """Returns their lines by their ids. A line may be refused only if it never runs."""
    lines = {}
    for line in wanted:
        reply = dea.call(
            "breakpoint_set", at=f"{source}:{line} {options[line % len(options)]}".replace("LINE", str(line))
        )
        if f":{line} " in reply.get("at", ""):
            lines[reply["bp"]] = line
        else:
            assert line not in counts, f"{source.name}: {reply}"
            "bp" in reply and dea.breakpoint_remove(id=reply["bp"])
    return lines


def hits_of(dea, lines):
    hits = {lines[it["bp"]]: it["hits"] for it in dea.whole(dea.breakpoint_list())["breakpoints"] if it["hits"]}
    return hits | {int(line): count for line, count in json.loads(dea.output(stream="stdout")).items()}


def check(dea, folder, backend, version, seed, functions, options, **how):
    python, program, counts = generate(version, seed, functions)
    source = folder / f"generated{seed}.py"
    source.write_text("\n".join(program.plain))
    dea.session_start(program=str(source), backend=backend, runtime=python, stop_on_entry=True, timeout=60, **how)
    lines = set_breakpoints(dea, source, program.lines, options, counts)
    assert dea.run_continue(timeout=600)["exit_code"] == 0
    assert hits_of(dea, lines) == counts, f"seed {seed}"
    dea.end_sessions()


@pytest.mark.parametrize("version", VERSIONS)
def test_pdb(dea, tmp_path, version):
    for seed in range(size(1, 20)):
        check(dea, tmp_path, "pdb", version, seed, 3, OPTIONS)


GATED = """\
import sys
print("ready", file=sys.stderr)
input()
import {module}
print(sys._getframe().f_trace is None, file=sys.stderr)
"""
"""Loads the program once the breakpoints are set, and says whether the trace function was needed for them."""


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11"])
@pytest.mark.parametrize("interrupted", [False, True], ids=["untraced", "with steps"])
def test_pdb_with_breakpoints_compiled_in(dea, tmp_path, version, interrupted):
    """With steps, tracing starts and ends at many places. 3.9 keeps it from the first stop."""
    for seed in range(size(2, 30)):
        python, program, counts = generate(version, seed, 3, top_level=False)
        (source := tmp_path / f"generated{seed}.py").write_text("\n".join(program.plain))
        (main := tmp_path / "main.py").write_text(GATED.format(module=source.stem))
        dea.session_start(program=str(main), backend="pdb", runtime=python, wait_for="ready", timeout=60)
        options = (*OPTIONS, "hits 9999 if 1 / len('a') < 1 < 2 or True", *["hits %5"] * interrupted)
        inside = [it for it in program.lines if program.plain[it - 1].startswith(" ")]
        lines = set_breakpoints(dea, source, inside, options, counts)
        reply, chance = dea.run_continue(input="\n", timeout=600), random.Random(seed)
        while "stop" in reply:
            kind = chance.choice([None, None, None, "over", "into", "out"])
            reply = dea.run_step(kind=kind, timeout=600) if kind else dea.run_continue(timeout=600)
        assert hits_of(dea, lines) == {it: counts[it] for it in counts.keys() & inside}, f"seed {seed}"
        assert interrupted or dea.output(stream="stderr") == "ready\nTrue\n", f"seed {seed}"
        dea.end_sessions()


@pytest.mark.parametrize("version", ends())
def test_pdb_while_recording(dea, tmp_path, version):
    for seed in range(size(1, 20)):
        check(dea, tmp_path, "pdb", version, seed, 3, OPTIONS, record=True)


@pytest.mark.parametrize("version", size(("3.11", "3.13"), VERSIONS))
def test_debugpy(dea, tmp_path, version):
    # On 3.9, `while True` shares a stop with the next line, at which dea tests the conditions again.
    options = OPTIONS[:-1] if version == "3.9" else (*OPTIONS, *[COUNTED_BY_PROGRAM] * 4)
    for seed in range(size(1, 4)):
        check(dea, tmp_path, "debugpy", version, seed, 1, options)
