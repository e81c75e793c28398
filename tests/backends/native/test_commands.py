"""Compiled programs that a command line starts. From its second run on, a program is on standby."""

import os
import shutil
import signal
import subprocess

import pytest

from harness.subject import TESTS, Program, need


@pytest.fixture
def start(dea, backend):
    return lambda command, **arguments: dea.session_start(backend=backend, command=command, timeout=100, **arguments)


@pytest.fixture
def starter(build):
    return build("starter.c")


def go_on(dea):
    return dea.run_continue(timeout=100)


def test_breakpoints_hold_before_main_and_through_fork_and_exec(dea, start, starter):
    breakpoints = [f"{starter.at('early')} hits 1", f"{starter.at('work')} capture depth"]
    assert starter.is_at(start("cd . && env -i ./starter family 2>&1 | cat", breakpoints=breakpoints), "early")
    dea.breakpoint_remove(id="1")
    end = go_on(dea)
    assert (end["exit_code"], "warn" in end, dea.output()) == (0, False, "depth 0\ndepth 1\ndepth 2\ntool\n")
    assert [row[-1] for row in dea.trace_query()["rows"]] == ["0", "1", "2"]


def test_children_run_free_without_follow_and_with_program(dea, start, starter):
    end = start("./starter family", breakpoints=[f"{starter.at('work')} capture depth"], options=["follow=false"])
    assert (end["exit_code"], end["captured"]) == (7, 1)
    end = dea.session_start(**starter.start, args=["family"], breakpoints=[f"{starter.at('work')} capture depth"])
    assert end["warn"][0].endswith('command="./starter family"')


def test_a_script_stops_on_entry_and_shows_what_was_printed(dea, start, starter):
    (script := dea.project / "run.sh").write_text("#!/bin/sh\necho y | LD_PRELOAD= ./starter read\n")
    script.chmod(0o700)
    assert starter.is_at(start("./run.sh", stop_on_entry=True, breakpoints=["work"]), "entry")
    assert go_on(dea)["out"] == "reading\n"


def test_a_process_on_standby_is_debugged_once_it_crashes_or_is_needed(dea, start, starter):
    modes = "./starter assert; echo $?; ./starter forked; ./starter descend; echo $?; ./starter read; ./starter null"
    stop = start(f"./starter; ulimit -s 128; {modes}")
    assert (starter.is_at(stop, "assert"), stop["signal"], dea.value("stock")) == (True, "SIGABRT", "12")
    stop = go_on(dea)
    assert (starter.is_at(stop, "null"), stop["message"]) == (True, "at address 0x0")
    assert starter.is_at(go_on(dea), "descend")
    dea.run_continue(wait_for="reading", timeout=100)
    assert dea.output(stream="stdout") == "134\n139\nreading\n"
    assert starter.is_at(dea.run_pause(), "read")
    assert starter.is_at(dea.run_continue(input="y\n", timeout=100), "null")
    assert go_on(dea)["signal"] == "SIGSEGV"


def test_a_later_process_gets_a_debugger_only_when_it_reaches_a_breakpoint(dea, start, starter):
    end = start("./starter traced; ./starter traced; ./starter blocked", breakpoints=["work capture depth"])
    assert (end["exit_code"], end["captured"], dea.output()) == (0, 1, "0\n1\ndepth 2\n")


def test_a_process_that_is_killed_at_a_stop_harms_nothing(dea, start, starter):
    start("./starter work & echo $! > pid; wait $!; echo $?; ./starter work", breakpoints=["work"])
    os.kill(int((dea.project / "pid").read_text()), signal.SIGKILL)
    stop = dea.session_wait(wait_for="137", timeout=100)
    while "depth" not in dea.output():
        stop = go_on(dea)
    assert (stop["exit_code"], dea.output(stream="stdout")) == (0, "137\ndepth 2\n")


def test_a_sanitizer_keeps_its_exit_code_and_its_leak_check(dea, start, build):
    program = build("starter.c", "-fsanitize=address", output="checked")
    stop = start("./checked leak; echo $?; ASAN_OPTIONS=exitcode=9 ./checked overrun")
    assert (program.is_at(stop, "overrun"), "heap-buffer-overflow" in stop["message"]) == (True, True)
    assert (go_on(dea)["exit_code"], dea.output(stream="stdout")) == (9, "1\n")
    assert "12 byte(s) leaked" in dea.output()


def test_the_exit_says_why_nothing_was_debugged(dea, start, build):
    build("starter.c", "-static", output="static")
    build("starter.c", "-g0", output="bare")
    assert start("sh -c ./static")["warn"] == [
        'Nothing was debugged: static is linked statically. Use program="static"'
    ]
    assert "bare has no debug information" in start("./bare")["warn"][0]
    assert "started no dynamically linked program" in start("ls")["warn"][0]


def test_an_option_that_needs_a_launch_is_refused_with_that_call(dea, backend, starter):
    hint = dea.refuses("unsupported", "session_start", backend="gdb", command="./starter work", options=["gdbserver"])[
        "hint"
    ]
    assert hint == 'Use program="./starter", args=["work"]'


def test_make_builds_a_program_and_ctest_runs_it(dea, backend, start, starter):
    need(shutil.which("make") and shutil.which("ctest"), "make and cmake")
    (dea.project / "CTestTestfile.cmake").write_text("add_test(fine made)\nadd_test(stock made assert)\n")
    (dea.project / "Makefile").write_text("test:\n\tcc -g $(FLAGS) -o made starter.c\n\tctest -R stock\n")
    stop = start("make test")
    assert (starter.is_at(stop, "assert"), "stock == 0" in stop["message"], stop["test"]) == (True, True, "stock")
    assert go_on(dea)["exit_code"] == 2
    dea.refuses("build_failed", "session_start", backend=backend, command="make test FLAGS=-ansi", timeout=100)


def framework_program(dea, name, header, *libraries):
    need(os.path.exists(f"/usr/include/{header}"), header)
    source = dea.project / f"{name}.cpp"
    if not source.exists():
        shutil.copy(TESTS / "programs" / "cpp" / source.name, source)
        subprocess.run(["c++", "-g", "-o", name, source, *libraries, "-pthread"], cwd=dea.project, check=True)
    return Program({}, source.name, source.read_text())


def test_googletest_stops_only_where_a_test_fails(dea, start):
    program = framework_program(dea, "gtest_cart", "gtest/gtest.h", "-lgtest_main", "-lgtest")
    stop = start("./gtest_cart --gtest_list_tests; ./gtest_cart")
    assert (program.is_at(stop, "check"), stop["test"], stop["vars"]["total"]) == (True, "Cart.Sums_Prices", "41")
    assert stop["exception"] == "Expected equality of these values: total Which is: 41 42"
    stop = go_on(dea)
    assert (program.is_at(stop, "refuse"), stop["test"], stop["vars"]["code"]) == (True, "Cart.Crashes", "4")
    dea.end_sessions()
    stop = start("./gtest_cart --gtest_filter=*Dies", breakpoints=["refuse"])
    assert (stop["vars"]["code"], go_on(dea)["exit_code"]) == ("3", 0)


def test_catch2_stops_only_where_a_test_fails(dea, start):
    program = framework_program(dea, "catch_cart", "catch2/catch.hpp", "-lCatch2WithMain")
    stop = start("./catch_cart")
    assert (program.is_at(stop, "check"), stop["test"]) == (True, "sums the prices of a cart")
    assert (stop["exception"], stop["vars"]["total"]) == ("Failed: CHECK(total == 42)", "41")
    stop = go_on(dea)
    assert (program.is_at(stop, "assert"), stop["test"], go_on(dea)["signal"]) == (True, "crashes", "SIGABRT")


@pytest.fixture
def crate(dea):
    need(shutil.which("cargo"), "cargo")
    source = dea.project / "cart.rs"
    if not source.exists():
        shutil.copy(TESTS / "programs" / "rust" / source.name, source)
        manifest = (
            '[package]\nname = "shop"\nedition = "2021"\nversion = "0.1.0"\n[[bin]]\nname = "shop"\npath = "cart.rs"\n'
        )
        (dea.project / "Cargo.toml").write_text(manifest)
        (dea.project / "build.rs").write_text("fn main() { let _ = std::thread::spawn(|| panic!()).join(); }")
    return Program({}, source.name, source.read_text())


def test_cargo_test_stops_only_where_a_test_fails(dea, start, crate):
    stop = start("CARGO_PROFILE_DEV_BUILD_OVERRIDE_DEBUG=true cargo test -- --test-threads 4")
    stops = {it["test"]: it for it in (stop, go_on(dea), go_on(dea))}
    assert (crate.is_at(stops["tests::sums"], "check"), stops["tests::sums"]["vars"]["got"]) == (True, "41")
    assert crate.is_at(stops["tests::with_another_panic"], "index")
    returned = stops["tests::with_an_error"]
    assert (crate.is_at(returned, "error"), returned["exception"]) == (True, 'The test returned Err("no price")')
    assert go_on(dea)["exit_code"] == 101
    assert start("cargo test sums -- --test-threads 1")["test"] == "tests::sums"


def test_cargo_run_stops_at_a_breakpoint_and_at_a_panic_that_nothing_catches(dea, start, crate):
    assert start("cargo run", breakpoints=[crate.at("sum")])["vars"]["first"] == "20"
    dea.end_sessions()
    stop = start("cargo run; cargo run a b")
    assert (crate.is_at(stop, "index"), dea.output(stream="stdout"), go_on(dea)["exit_code"]) == (True, "41\n", 101)
