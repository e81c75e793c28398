import resource
import subprocess

import pytest

from harness.subject import need


def assert_names_the_null_pointer(stop, faults):
    assert (stop["signal"], stop["message"]) == ("SIGSEGV", "at address 0x0")
    assert faults.is_at(stop, "null")
    assert stop["vars"]["next"] == "0x0"
    assert stop["vars"]["list"].endswith("→ {value = 1, next = 0x0}")


@pytest.fixture
def core_of(dea, build, tmp_path):
    """The kernel's own core if it writes one here, and else GDB's."""

    def dump(argument):
        program = dea.project / build("faults.c").start["program"]
        limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
        allow = lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))  # noqa: E731
        subprocess.run([program, argument], cwd=tmp_path, preexec_fn=allow, capture_output=True, check=False)
        if not any(tmp_path.glob("core*")):
            script = ["-ex", f"run {argument}", "-ex", "generate-core-file core"]
            subprocess.run(["gdb", "-nx", "-batch", *script, program], cwd=tmp_path, capture_output=True, check=False)
        return str(need(next(tmp_path.glob("core*"), None), "a way to dump core"))

    return dump


def test_one_call_names_the_signal_the_line_and_the_null_pointer(dea, build):
    faults = build("faults.c")
    stop = dea.session_start(**faults.start, args=["null"])
    assert stop["reason"] == "signal"
    assert_names_the_null_pointer(stop, faults)
    assert dea.run_continue()["signal"] == "SIGSEGV"


def test_a_core_file_says_the_same_and_finds_its_program(dea, build, backend, core_of):
    stop = dea.session_start(backend=backend, core=core_of("null"))
    assert stop["reason"] == "core"
    assert_names_the_null_pointer(stop, build("faults.c"))
    dea.refuses("unsupported", "run_continue")
    dea.refuses("unsupported", "breakpoint_set", at="main")
    assert dea.value("list->value + 1") == "2"


def test_a_core_file_keeps_the_failed_assertion(dea, build, core_of):
    stop = dea.session_start(**build("faults.c").start, core=core_of("assert"))
    assert (stop["signal"], stop["vars"]) == ("SIGABRT", {"balance": "-5"})
    assert "Assertion `balance >= 0' failed" in stop["message"]


def test_a_core_of_another_program_is_refused(dea, build, core_of):
    bank = build("bank.c")
    assert (
        "another build id" in dea.refuses("launch_failed", "session_start", **bank.start, core=core_of("n"))["message"]
    )
    for wrong in ("bank", "bank.c"):
        assert "not a core file" in dea.refuses("launch_failed", "session_start", **bank.start, core=wrong)["message"]


def test_a_failed_assertion_shows_the_users_frame(dea, build):
    faults = build("faults.c")
    stop = dea.session_start(**faults.start, args=["assert"])
    assert (stop["signal"], stop["vars"]) == ("SIGABRT", {"balance": "-5"})
    assert faults.is_at(stop, "assert")
    assert stop["frame"] > 0
    assert "balance >= 0" in stop["err"]


def test_an_address_sanitizer_report_is_summed_up(dea, build):
    faults = build("faults.c", "-fsanitize=address", output="sanitized")
    stop = dea.session_start(**faults.start, args=["overflow"])
    assert stop["message"].startswith("AddressSanitizer heap-buffer-overflow: write of 4 bytes at 0x")
    assert faults.is_at(stop, "overflow")
    assert "; allocated at faults.c:" in stop["message"]
    assert ("err" in stop, "Shadow bytes" in dea.output()) == (False, True)
    assert stop["vars"]["count"] == "4"
    assert "warn" not in stop


def test_a_stack_overflow_folds(dea, build):
    assert dea.session_start(**build("faults.c").start, args=["deep"])["signal"] == "SIGSEGV"
    assert dea.state_stack()["frames"]["5000+"] == "not read"


def test_a_corrupt_stack_leaves_the_session_usable(dea, build):
    stop = dea.session_start(**build("faults.c").start, args=["smash"])
    assert stop["signal"] in ("SIGSEGV", "SIGBUS")
    assert stop.get("message") != "at address 0x0"
    assert "main" not in str(dea.state_stack()["frames"])
    assert dea.value("1 + 1") == "2"


def test_a_stripped_program_says_so(dea, build):
    stop = dea.session_start(**build("faults.c", "-s", output="stripped").start, args=["null"])
    assert (stop["signal"], stop["at"][:3]) == ("SIGSEGV", "*0x")
    assert "no debug information" in stop["warn"][0]
    assert dea.state_machine(what="modules", at="stripped")["modules"] == {"stripped": "no symbols"}
    assert len(dea.state_machine(what="disassembly", count=2)["disassembly"]) == 2


def test_throws_stop_by_their_type_or_a_base_of_it(dea, build):
    throws = build("throws.cpp")
    stop = dea.session_start(**throws.start, breakpoints=["throw if count == 1", "throw:runtime_error"])
    assert (stop["reason"], stop["bp"], stop["exception"]) == ("exception", 1, "int")
    assert throws.is_at(stop, "int")
    stop = dea.run_continue()
    assert (stop["bp"], stop["exception"], stop["vars"]) == (2, "shop::SoldOut: none left", {"count": "3"})
    dea.breakpoint_remove(id="all")
    uncaught = dea.run_continue()
    assert (uncaught["signal"], uncaught["vars"]) == ("SIGABRT", {"count": "4"})
    assert "none left" in uncaught["err"]


def test_a_panic_stops_with_its_message(dea, build):
    values = build("values.rs")
    assert dea.session_start(**values.start, stop_on_entry=True)["at"].endswith(" values::main")
    stop = dea.run_continue()
    assert stop["exception"] == "panic: index out of bounds: the len is 3 but the index is 9"
    assert values.is_at(stop, "panic")
    assert stop["vars"] == {"numbers": "[1, 20, 3]", "index": "9"}
    assert dea.run_continue()["exit_code"] == 101


def test_a_throw_stops_by_any_of_several_bases(dea, build):
    stop = dea.session_start(**build("bases.cpp").start, breakpoints=["throw:runtime_error", "throw:logic_error"])
    assert (stop["bp"], stop["exception"]) == (1, "Late: too late")
    stop = dea.run_continue()
    assert (stop["bp"], stop["exception"]) == (2, "Shared: no logic")


def test_a_condition_that_reads_through_a_null_this_stops(dea, build):
    bases = build("bases.cpp")
    stop = dea.session_start(**bases.start, breakpoints=[f"{bases.at('read')} if value == 5"])
    assert stop["reason"] == "condition_error"
