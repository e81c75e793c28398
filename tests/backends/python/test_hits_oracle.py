"""On generated control flow, a breakpoint is hit exactly as often as a counter put before its statement counts."""

import json
import subprocess

import pytest

from harness.control_flow import Generator
from harness.pythons import VERSIONS, ends, find_python
from harness.soak import size
from harness.subject import need

COUNTED_BY_PROGRAM = "if not count(LINE)"
OPTIONS = ("hits 9999", "hits 9999 if len('a') == 1", "capture 1", COUNTED_BY_PROGRAM)
"""Each takes another way through the agent. On 3.12+, the condition with `len` is compiled into the function."""


def check(dea, folder, backend, version, seed, functions, options, **how):
    python = need(find_python(version), f"Python {version}")
    program = Generator(seed, tuple(map(int, version.split(".")))).generate(functions)
    source = folder / f"generated{seed}.py"
    source.write_text("\n".join(program.plain))
    counting = subprocess.run([python, "-"], input="\n".join(program.counting), capture_output=True, text=True)
    counts = {int(line): count for line, count in json.loads(counting.stdout).items()}
    dea.session_start(program=str(source), backend=backend, runtime=python, stop_on_entry=True, timeout=60, **how)
    lines = {}
    for line in program.lines:
        reply = dea.call(
            "breakpoint_set", at=f"{source}:{line} {options[line % len(options)]}".replace("LINE", str(line))
        )
        if f":{line} " in reply.get("at", ""):
            lines[reply["bp"]] = line
        else:
            assert line not in counts, f"seed {seed}: {reply}"
            "bp" in reply and dea.breakpoint_remove(id=reply["bp"])
    assert dea.run_continue(timeout=600)["exit_code"] == 0
    hits = {lines[it["bp"]]: it["hits"] for it in dea.whole(dea.breakpoint_list())["breakpoints"] if it["hits"]}
    hits |= {int(line): count for line, count in json.loads(dea.output(stream="stdout")).items()}
    assert hits == counts, f"seed {seed}"
    dea.end_sessions()


@pytest.mark.parametrize("version", VERSIONS)
def test_pdb(dea, tmp_path, version):
    for seed in range(size(1, 20)):
        check(dea, tmp_path, "pdb", version, seed, 3, OPTIONS)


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
