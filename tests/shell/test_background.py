"""Commands reach one private server for each project, which starts and ends by itself."""

import os
import shlex
import signal
import stat
import subprocess
import sys

import psutil
import pytest

from harness.shell import DEA, shell_in
from harness.systems import linux_only, posix_only

PROGRAM = """\
import os, sys
def main():
    pid, colour, here = os.getpid(), os.environ.get("COLOUR"), os.path.basename(os.getcwd())
    line = sys.stdin.readline() if "read" in sys.argv else ""
    return pid
main()
"""
RUN = ("run", "--break", "app.py:5", "--", sys.executable, "app.py")


def prepared(root):
    for folder in (root, root / "inner"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "app.py").write_text(PROGRAM)
    return shell_in(root)


@pytest.fixture
def fresh(tmp_path):
    with prepared(tmp_path) as shell:
        yield shell


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Its path is longer than that of a socket may be."""
    with prepared(tmp_path_factory.mktemp("shell") / ("prøjekt 項目 " * 9 + "x")) as shell:
        yield shell


def after(setup):
    """Returns a `dea` that runs this code first."""
    return sys.executable, "-c", f"import sys\n{setup}\nfrom dea.cli.main import main\nsys.exit(main())"


def wait_until_gone(*processes):
    """A process that nobody reaps has ended too."""
    for _ in range(600):
        if all(it.status() == psutil.STATUS_ZOMBIE for it in psutil.wait_procs(processes, timeout=0.05)[1]):
            return
    pytest.fail(f"{processes} live on")


@posix_only
def test_each_run_is_the_callers_and_becomes_the_current_one(shell):
    first = shell(*RUN, env={"COLOUR": "teal", "UNUSED": "mauve"})
    second = shell(*RUN, cwd=shell.root / "inner")
    assert (first["vars"]["colour"], second["vars"]["colour"]) == ("'teal'", "None")
    assert (second["at"], shell("eval", "here")["value"]) == ("inner/app.py:5 main", "'inner'")
    assert shell("eval", "colour", "--sid", first["sid"])["value"] == "'teal'"
    assert "mauve" not in (shell.root / shell("plan", "--action=export", "--sid", first["sid"])["path"]).read_text()

    pages = shell.pages("eval", "--pages", "list(range(150))")
    assert "".join(page["value"] for page in pages) == str(list(range(150)))
    assert shell("page", pages[0]["cursor"]) == pages[1]
    assert len(shell.pages("eval", "--pages", "list(range(9000))")) == 20

    assert shell("eval", "pid + 1", "fram=0")["hint"] == "Did you mean frame? `dea eval --frame 0 'pid + 1'`"
    assert shell("continue")["state"] == "exited"
    assert shell("step")["hint"] == "`dea restart` runs it again; `dea output` has its output"
    assert shell("stop") == {"state": "ended"}
    assert shell("eval", "colour")["value"] == "'teal'"


@linux_only
def test_input_that_has_an_end_is_passed_on(shell):
    def pipe(*, ended):
        reading, writing = os.pipe()
        os.write(writing, b"yes\n")
        return reading, (os.close(writing) if ended else writing)

    assert shell(*RUN, "read", stdin=pipe(ended=True)[0])["vars"]["line"] == "'yes\\n'"
    reading, writing = pipe(ended=False)
    assert "--stdin -" in shell(*RUN, stdin=reading)["warn"][0]
    waiting = shell.begin("run", "--stdin", "-", *RUN[1:], "read", stdin=reading)
    os.close(writing)
    assert shell.replies(waiting)[0]["vars"]["line"] == "'yes\\n'"


@posix_only
def test_a_script_on_stdin_keeps_its_later_lines(shell, tmp_path):
    (script := tmp_path / "script").write_text(f"{shlex.join([*DEA, *RUN])}\necho later\n")
    for line in (f"bash < {script}", f"cat {script} | bash"):
        assert subprocess.check_output(line, shell=True, cwd=shell.root).endswith(b"}\nlater\n")


@posix_only
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_an_interrupted_wait_loses_no_stop(shell, number, status, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    (shell.root / "gated.py").write_text(f"open({str(gate)!r}).read()\nopen({str(gate)!r}).read()\n")
    dea = after("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    waiting = shell.begin("run", "--break", "gated.py:2", "--", sys.executable, "gated.py", dea=dea)
    with gate.open("w"):  # the program is running
        waiting.send_signal(number)
        assert (*waiting.communicate(), waiting.returncode) == (b"", b"", status)
        assert shell("wait", "--timeout", "0")["state"] == "running"
    assert shell("continue")["at"].startswith("gated.py:2")


@posix_only
def test_a_terminal_gets_colour_and_a_warm_command_imports_little(shell):
    shell(*RUN)
    ours, theirs = os.openpty()
    shell.begin("eval", "6 * 7", stdout=theirs, env={"TERM": "xterm", "NO_COLOR": ""}).communicate()
    assert b"\x1b[1m42\x1b[0m\r\n" in os.read(ours, 1000)

    listing = "import atexit; before = set(sys.modules); atexit.register(lambda: print(*set(sys.modules) - before))"
    imported = shell.begin("eval", "1", dea=after(listing)).communicate()[0].decode().splitlines()[1].split()
    assert "dea.shell.client" in imported
    assert not {"asyncio", "json", "pathlib", "re", "socket", "subprocess", "typing"} & set(imported)


@posix_only
def test_first_commands_share_one_private_server_and_stop_all_ends_it(fresh):
    stops = [fresh.replies(it)[0] for it in [fresh.begin(*RUN) for _ in range(3)]]
    listed = [row for page in fresh.pages("sessions", "--pages") for row in page["sessions"]]
    assert {(row["child"], row["state"]) for row in listed} == {(stop["sid"], "stopped") for stop in stops}
    (server,) = fresh.servers()
    assert not server.net_connections("inet")
    (path,) = {it.laddr for it in server.net_connections("unix") if os.path.basename(it.laddr) not in ("", "socket")}
    assert stat.S_IMODE(os.stat(os.path.dirname(path)).st_mode) == 0o700

    programs = [psutil.Process(int(stop["vars"]["pid"])) for stop in stops]
    assert fresh("stop", "--all") == {"state": "ended"}
    wait_until_gone(server, *programs)
    assert not os.path.exists(path)


@posix_only
def test_the_next_command_tells_of_a_server_that_was_killed_or_idle(fresh):
    program = psutil.Process(int(fresh(*RUN)["vars"]["pid"]))
    os.mkfifo(gate := fresh.root / "gate")
    waiting = fresh.begin("eval", "open('gate').read()")
    with gate.open("w"):
        fresh.servers()[0].kill()
        assert fresh.replies(waiting)[0]["error"] == "backend_crashed"
    wait_until_gone(program)

    assert "was killed" in fresh(*RUN, env={"DEA_MAX_IDLE": "1"})["warn"][0]
    wait_until_gone(*fresh.servers())
    refusal = fresh("eval", "pid")
    assert (refusal["hint"], refusal["warn"]) == (
        "`dea run -- LINE` starts one",
        ["The last server was idle for 1 s, and ended its sessions"],
    )
    wait_until_gone(*fresh.servers())  # one that has had nothing to keep does not stay


@posix_only
def test_a_server_of_another_version_makes_way_once_no_session_is_live(fresh):
    newer = after("import dea; dea.__version__ = '99'")
    fresh(*RUN)
    (old,) = fresh.servers()
    assert "another dea version" in fresh(*RUN, dea=newer)["warn"][0]
    fresh("stop")
    assert fresh("continue", dea=newer)["state"] == "exited"

    assert "stop" in fresh(*RUN, env={"DEA_LOG": str(log := fresh.root / "log"), "UNUSED": "mauve"})
    wait_until_gone(old)
    assert "session_start" in log.read_text()
    assert "mauve" not in log.read_text()


NO_SOCKETS = """\
import _socket
class Forbidden(_socket.socket):
    def connect(self, path): raise PermissionError(1, "Operation not permitted")
import socket
_socket.socket = Forbidden
"""
NO_SERVER = """\
import subprocess
class Killed(subprocess.Popen):
    def __init__(self, argv, **how):
        super().__init__(argv, **how)
        if "dea.shell" in argv: self.kill()
subprocess.Popen = Killed
"""


@pytest.mark.parametrize(
    "sandbox", [pytest.param(NO_SOCKETS, marks=posix_only), NO_SERVER], ids=["no sockets", "no server"]
)
def test_a_sandbox_gets_its_one_answer_in_the_foreground(fresh, sandbox):
    stop = fresh("run", "--break", "app.py:5", "--program", "app.py", dea=after(sandbox))
    assert "could not be kept" in stop["warn"][0]
    assert not psutil.pid_exists(int(stop["vars"]["pid"]))
    assert not fresh.servers()


@posix_only
def test_a_bad_setting_is_named(fresh):
    assert "DEA_MAX_ROWS" in fresh(*RUN, env={"DEA_MAX_ROWS": "many"})["message"]
    assert "not a folder" in fresh(*RUN, env={"DEA_PROJECT": "nowhere"})["message"]


@posix_only
def test_a_folder_that_others_can_open_is_not_used(tmp_path):
    from dea.process.background import _require_private

    _require_private(str(private := tmp_path / "private"))
    (link := tmp_path / "link").symlink_to(private)
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o755)
    for folder in (link, shared):
        with pytest.raises(PermissionError, match="only you"):
            _require_private(str(folder))
