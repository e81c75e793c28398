"""A step tells each change in what the frame's variables reach, or names the variable as unknown."""

import pytest

from harness import soak


def delta(dea):
    reply = dea.whole(dea.run_step())
    return {field: reply[field] for field in ("changed", "new", "gone", "unknown") if field in reply}


def test_changes_behind_the_pointers_of_c(dea, build, backend):
    reach = build("reach.c")
    dea.session_start(**reach.start, breakpoints=[reach.at(it) for it in ("start", "caller", "late", "beyond")])
    for path, before, after in [
        ("samples[33]", "0", "-8"),
        ("chain->next->next->weight", "0", "5"),
        ("chain->next{5}->weight", "0", "6"),
    ]:
        assert delta(dea) == {"changed": {path: [before, after]}}
        assert dea.value(path) == after
    assert [it.split()[-1] for it in delta(dea)["changed"]["words[2]"]] == ['"pear"', '"bear"']
    assert delta(dea) == {"changed": {"ratio": ["0.3", "0.30000000000000004"]}}
    assert delta(dea) == {"unknown": ["packet"]}, "no type gives the length of its body"
    assert delta(dea) == {}, "a FILE is compared by its address"

    assert reach.is_at(dea.run_continue(), "caller")
    assert delta(dea) == {"changed": {"cells[2]": ["0", "12"]}}
    assert delta(dea) == {"unknown": ["context"]}

    counts = dea.run_continue()["vars"]["counts"]
    if backend == "gdb":
        assert (counts, delta(dea)["changed"]) == ("{0, 0, 0}", {"counts[2]": ["0", "4"]})
    else:
        assert counts == "<LLDB cannot tell its length>"
        assert "counts" in delta(dea)["unknown"]
    assert dea.value("counts[2]") == "4"
    assert "mapped" in delta(dea)["unknown"]

    assert reach.is_at(dea.run_continue(), "beyond")
    assert delta(dea) == {"changed": {"small": ["0", "1"], "last->weight": ["0", "1"]}, "unknown": ["chain"]}


@pytest.mark.parametrize("library", [None, "libc++"])
def test_changes_in_the_objects_of_cpp(dea, build, library):
    meanings = build("meanings.cpp", library=library, output=f"meanings-{library}")
    dea.session_start(**meanings.start, breakpoints=[meanings.at("start")])
    for path, before, after in [("gear.Part::code", "1", "9"), ('bins["m3"]#2', "20", "21")]:
        assert delta(dea) == {"changed": {path: [before, after]}}
        assert dea.value(path) == after
    assert ["!" in it for it in delta(dea)["changed"]["manual"]] == [False, True]


@pytest.mark.parametrize("library", [None, "libc++"])
def test_changes_in_streams_and_wrappers(dea, build, backend, library):
    if backend == "gdb" and library and not soak.FULL:
        pytest.skip("the soak runs it on GDB")
    flags = ["-fstandalone-debug"] if library else []  # as Clang builds for macOS
    wrappers = build("wrappers.cpp", *flags, library=library, output=f"wrappers-{library}")
    assert dea.session_start(**wrappers.start, breakpoints=[wrappers.at("start")])["vars"]["input"] == '"7 8"'
    for path, before, after in [
        ("report.text", '""', '"sum 15"'),
        ("both", '"ab"', '"Xb"'),
        ("flags[66]", "false", "true"),
        ("users", "1", "2"),
        ("folder", '"/srv"', '"/srv/www"'),
        ("first->second", "10", "11"),
        ("any->second", "0.5", "2"),
    ]:
        assert delta(dea) == {"changed": {path: [before, after]}}
        assert dea.value(path) == after
    assert dea.value("users + 1") == "3"
    assert delta(dea) == {}, "a file is compared by its identity"
    assert delta(dea)["changed"]["first"][1] == "end"
    assert dea.state_eval(expr="users", assign="9")["changed"] == {"users": ["2", "9"]}
