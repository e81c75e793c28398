"""Deltas agree with what a generated program itself says has changed."""

import json
import re
import sys

import pytest

from harness import mutations
from harness.pythons import VERSIONS, ends, find_python
from harness.soak import FULL, size
from harness.subject import need

SEEDS = range(size(1, 12))
_LITERAL = re.compile(r"-?[\d.]+|'\w*'|True")


def names_in(paths):
    return {re.search(r"\bv\d+", path)[0] for path in paths}


def check(dea, folder, kinds, steps, seed, prelude="", **launch):
    kinds = {f"v{number}": kind for number, kind in enumerate(kinds)}
    text, edits = mutations.program(kinds, steps, seed, prelude)
    (folder / "app.py").write_text(text)
    told, first = folder / "told.json", f"{folder / 'app.py'}:/@first/"
    started = dea.session_start(program=str(folder / "app.py"), args=[str(told)], breakpoints=[first], **launch)
    assert started.get("reason") == "breakpoint", started
    stop, opaque, faults = started, {name for name, kind in kinds.items() if kind.opaque}, []
    for edit in edits:
        line, said, unknown = stop["at"], set(), set()
        while stop["at"] == line:
            stop = dea.whole(dea.run_step())
            assert (stop.get("reason"), "base" in stop) == ("step", True), (edit, stop)
            said |= names_in([*stop.get("changed", ()), *stop.get("new", ()), *stop.get("gone", ())])
            unknown.update(stop.get("unknown", ()))
        changed = set(json.loads(told.read_text()))
        if not (said <= changed <= said | unknown and unknown <= opaque):
            wrong = [kinds[name].make for name in (said ^ changed | unknown) - opaque]
            faults.append(f"{edit}: {wrong} {sorted(changed)} changed, but dea said {stop}")
        for path, (_, shown) in list(stop.get("changed", {}).items())[:1]:
            value = dea.value(path)
            assert not _LITERAL.fullmatch(shown) or shown.strip("'")[:4] in value, (edit, stop)
    assert not faults, "\n".join(faults[:10])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("version", ends())
def test_standard_types(dea, tmp_path, version, seed):
    python = need(find_python(version), f"Python {version}")
    seed = 10 * seed + VERSIONS.index(version)
    check(dea, tmp_path, mutations.STANDARD, size(60, 500), seed, runtime=python, timeout=60)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("backend", ["pdb", "debugpy"])
def test_libraries_among_standard_types(dea, tmp_path, backend, seed):
    kinds = mutations.LIBRARIES + (mutations.STANDARD if FULL or backend == "debugpy" else [])
    launch = {"backend": backend, "runtime": sys.executable, "timeout": 60}
    check(dea, tmp_path, kinds, size(70, 500), seed, mutations.LIBRARY_PRELUDE, **launch)
