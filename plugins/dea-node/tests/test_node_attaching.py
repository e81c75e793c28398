"""Programs that dea did not start."""

import contextlib
import re
import socket
import subprocess

import psutil

TICKS = "let ticks = 0;\nsetInterval(() => {\n  ticks++;\n}, 10);\nconsole.log('up');\n"


@contextlib.contextmanager
def running(dea, *flags):
    (dea.project / "ticks.js").write_text(TICKS)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["node", *flags, "ticks.js"], cwd=dea.project, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_attaching_leaves_no_port_open_and_can_be_repeated(shop):
    with running(shop, "--inspect-port=0") as process:
        process.stdout.readline()
        for _ in range(3):
            stop = shop.session_start(attach=process.pid, breakpoints=["ticks.js:3"], timeout=60)
            assert (stop["at"], psutil.Process(process.pid).net_connections("tcp")) == ("ticks.js:3 (anonymous)", [])
            assert shop.session_terminate() == {"state": "detached"}
        shop.session_start(attach=process.pid)
        shop.session_terminate(kill=True)
        assert process.wait(60) == -9


def test_connecting_to_a_program_that_waits_for_a_debugger(shop):
    with running(shop, "--inspect-brk=127.0.0.1:0") as process:
        address = re.search(r"ws://([^/]+)", process.stderr.readline())[1]
        stop = shop.session_start(backend="node", connect=address, breakpoints=["ticks.js:1", "ticks.js:3 hits 3"])
        assert stop["at"] == "ticks.js:1 (module)"
        assert (shop.run_continue()["bp"], shop.value("ticks")) == (2, "2")
        assert (shop.session_terminate(), process.poll()) == ({"state": "detached"}, None)


def test_what_is_no_node_is_refused(shop):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other, socket.socket() as closed:
        shop.refuses("unsupported", "session_start", backend="node", attach=other.pid)
        assert other.poll() is None
        closed.bind(("127.0.0.1", 0))
        shop.refuses("launch_failed", "session_start", backend="node", connect=f"127.0.0.1:{closed.getsockname()[1]}")
