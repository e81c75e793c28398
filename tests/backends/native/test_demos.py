import subprocess

import pytest

from backends.native import builds
from harness.subject import DEMOS


@pytest.fixture
def demo(dea, backend):
    def build(name, twin="buggy"):
        (folder := dea.project / name).mkdir(exist_ok=True)
        builds.build(folder, backend, DEMOS / name / f"{twin}.c")
        return {"backend": backend, "program": str(folder / twin)}

    return build


def test_a_watch_finds_the_heap_overwrite(dea, demo):
    dea.session_start(**demo("c_heap_overwrite"), breakpoints=["c_heap_overwrite/buggy.c:14"])
    dea.breakpoint_set(at="watch:account->balance")
    stop = dea.run_continue()
    assert (stop["by"], stop["src"]) == ("c_heap_overwrite/buggy.c:8", "strcpy(account->owner, name);")
    assert stop["changed"]["account->balance"][0] == "1000"
    assert stop["vars"]["name"].endswith('"Augusta Ada Byron"')


def test_one_reply_shows_the_deadlock(dea, demo):
    dea.session_start(**demo("c_deadlock"), breakpoints=["usleep"])
    dea.breakpoint_remove(id=1)
    waiting = {}
    while len(waiting) < 2:
        dea.run_continue(timeout=0.2)
        dea.run_pause()
        reply = dea.state_stack(thread="all")
        waiting = {it["at"].split()[1]: it["src"] for it in reply["threads"] if "mutex_lock" in it.get("in", "")}
    assert waiting == {"sell": "pthread_mutex_lock(&ledger);", "audit": "pthread_mutex_lock(&stock);"}
    assert "cursor" not in reply


@pytest.mark.parametrize(("name", "printed"), [("c_heap_overwrite", "has 1000\n"), ("c_deadlock", "books closed\n")])
def test_the_fixed_twin_works(demo, name, printed):
    assert subprocess.check_output([demo(name, "fixed")["program"]], text=True, timeout=60).endswith(printed)
