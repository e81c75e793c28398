"""What has been recorded outlasts the program however that ends, is private, and goes with the session."""

import os
import signal
import stat
import time

import psutil
import pytest

from dea.testing import serve
from harness import recordings
from harness.systems import posix_only

pytestmark = posix_only

COUNTING = """
    import ctypes, os, resource, signal, sys
    def step(number):
        return number + 1
    BEFORE
    for number in range(ROUNDS):
        step(number)
    print("counted", flush=True)
    AFTER
"""
ENDS = {
    "a kill": "os.kill(os.getpid(), signal.SIGKILL)",
    "a crash": "ctypes.string_at(0)",
    "an exit at once": "os._exit(3)",
}


def counting(rounds, before="pass", after="pass"):
    return COUNTING.replace("ROUNDS", str(rounds)).replace("BEFORE", before).replace("AFTER", after)


def last_call(dea):
    return dea.whole(dea.trace_calls(call="step#-1"))


@pytest.mark.parametrize("end", ENDS)
def test_a_sudden_end_loses_nothing(dea, write, runs, end):
    program = write("app.py", counting(5000, after=ENDS[end]))
    assert "stop" not in dea.session_start(program=str(program), record=True, timeout=60)
    assert recordings.entered(*runs()) == ["step"] * 5000
    assert "number=4999" in str(last_call(dea))


def test_a_full_disk_ends_the_recording_and_not_the_program(dea, write, runs):
    write("later.py", "print('imported')")
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))"
    program = write("app.py", counting(50_000, limit, "import later"))
    assert dea.session_start(program=str(program), record=True, timeout=60)["exit_code"] == 0
    assert dea.output() == "counted\nimported\n"
    assert 1000 < len(recordings.entered(*runs())) < 50_000
    assert "disk is full" in str(last_call(dea)["warn"])


def test_closing_every_descriptor_harms_neither_the_recording_nor_new_files(dea, write, runs, folder):
    before = "os.closerange(3, 1000); files = [open(f'{it}.log', 'w') for it in range(20)]"
    program = write("app.py", counting(20_000, before, "print({it.write('ok') + bool(it.flush()) for it in files})"))
    dea.session_start(program=str(program), cwd=str(folder), record=True, timeout=60)
    assert (dea.output(), len(recordings.entered(*runs()))) == ("counted\n{2}\n", 20_000)


def test_the_files_are_private_and_go_with_the_session(dea, write, runs, home):
    dea.session_start(program=str(write("app.py", counting(1))), record=True, timeout=60)
    (run,) = runs()
    assert {stat.S_IMODE(it.stat().st_mode) for it in (run.parent, *home.glob("cache/dea/recorded"))} == {0o700}
    dea.end_sessions()
    assert not run.parent.exists()


def test_a_damaged_entry_of_the_cache_does_no_harm(same, write, home, folder):
    write("words.py", "WORD = 'quince'")
    write("app.py", "import words\nprint(words.WORD)")
    same("python3 app.py")
    (entry,) = (it for it in home.glob("cache/dea/recorded/*") if b"quince" in it.read_bytes())
    entry.write_bytes(entry.read_bytes().replace(b"quince", b"damson"))
    assert same("python3 app.py") == ("quince\n", [])
    assert not any(b"recorder" in it.read_bytes().replace(bytes(folder), b"") for it in folder.glob("__pycache__/*"))


def test_past_the_limit_the_oldest_goes_and_a_killed_server_leaves_nothing(write, folder, home):
    write("app.py", counting(100_000, after="input()"))
    (own := home / "own").mkdir()
    with serve(folder, env={"DEA_MAX_RECORDING": "1000000", "TMPDIR": str(own)}) as dea:
        dea.session_start(program="app.py", record=True, wait_for="counted", timeout=60)
        dea.run_pause()
        assert sum(it.stat().st_size for it in own.glob("dea-*/*/*")) < 1_100_000
        answer = last_call(dea)
        assert "number=99999" in str(answer)
        assert "dropped" in str(answer["warn"])
        (server,) = (
            it for it in psutil.Process().children() if str(folder) in (it.as_dict(["cmdline"])["cmdline"] or ())
        )
        os.kill(server.pid, signal.SIGKILL)
    while list(own.glob("dea-*/*/index")):
        time.sleep(0.02)  # nothing is left that could tell
