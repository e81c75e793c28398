"""Commands that run elsewhere: here, as another user in a private root, behind an sshd."""

import shutil
import subprocess

import psutil
import pytest

from dea.api import DeaError
from dea.sessions.starting.elsewhere import refuse_without_via
from dea.testing import serve
from harness.sshd import USER, far_side
from harness.subject import need

FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": "def gross(net):\n    tax = net // 5\n    return net + tax\n",
    "main.py": """import multiprocessing, os, sys
from shop.prices import gross
if __name__ == "__main__":
    print(os.getuid(), os.environ["SHOP"], gross(int(input())))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(gross, [50]))
    sys.exit(3)
""",
    "serve.py": """import subprocess
daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
items = list(range(500_000))
print("up")
while True:
    missing = -1 not in items
""",
    "count.c": """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int total = atoi(getenv("START")) + argc;
    printf("%s %d\\n", argv[1], total);
    fflush(stdout);
    while (argc > 2) total++;
    return 4;
}
""",
}


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    with far_side(tmp_path_factory.mktemp("far")) as far:
        yield far


@pytest.fixture(scope="module")
def server(tmp_path_factory, far):
    project = tmp_path_factory.mktemp("near").resolve()
    for name, text in FILES.items():
        for folder in (project / "service", far.app):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    with serve(project) as dea:
        yield dea


def running_there(name=""):
    found = (it for it in psutil.process_iter(["uids", "name"]) if it.info["uids"].real == USER)
    return [it for it in found if it.info["name"].startswith(name)]


def assert_nothing_is_left(processes, far):
    _, alive = psutil.wait_procs(processes, 20)
    assert processes
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []
    assert list(far.tmp.iterdir()) == []


def test_stops_captures_children_and_the_recording_have_the_projects_paths(dea, far):
    points = ["gross capture net", "prices.py:3"]
    arguments = {"options": [far.via], "env": ["SHOP=open"], "stdin": "10\n", "record": True, "timeout": 60}
    stop = dea.session_start(command="python3 main.py", breakpoints=points, **arguments)
    assert (stop["at"], stop["src"]) == ("service/shop/prices.py:3 gross", "return net + tax")
    assert (stop["vars"]["tax"], dea.value("__file__"), "warn" in stop) == ("2", "'/srv/app/shop/prices.py'", False)
    assert dea.trace_why(expr="tax")["why"][0].startswith("service/shop/prices.py:2 gross#1")
    child = dea.run_continue(timeout=60)
    assert (child["sid"] != stop["sid"], child["vars"]["net"], child["out"]) == (True, "50", f"{USER} open 12\n")
    assert dea.run_continue(timeout=60)["exit_code"] == 3
    assert dea.trace_query(group="caller")["rows"][0] == ["service/main.py:4 <module>", 1]
    assert dea.trace_calls(function="gross")["total"] == 2
    assert list(far.tmp.iterdir()) == []


@pytest.mark.parametrize("ending", ["terminate", "drop"])
def test_a_running_program_is_sampled_and_nothing_outlives_the_link(dea, far, ending):
    (far.app / "serve.py").write_text(FILES["serve.py"] + "# an older build\n")
    dea.session_start(command="python3 serve.py", options=[far.via], wait_for="up", timeout=60)
    assert "% service/serve.py:6 " in dea.state_stack(sample=0.3)["hot"][0]
    assert "service/serve.py differs from /srv/app/serve.py" in dea.run_pause()["warn"][0]
    processes = running_there("python") + running_there("sleep")
    if ending == "terminate":
        dea.session_terminate()
    else:
        (link,) = (it for it in psutil.Process().children(recursive=True) if it.name() == "ssh")
        link.kill()
    assert_nothing_is_left(processes, far)
    if ending == "drop":
        assert "dropped" in dea.refuses("backend_crashed", "session_wait")["message"]


def test_gdb_goes_through_gdbserver(dea, far):
    need(shutil.which("gdbserver"), "gdbserver")
    subprocess.run(
        ["cc", "-g", f"-fdebug-prefix-map={far.app}=/build", "-o", "count", "count.c"], cwd=far.app, check=True
    )
    arguments = {"options": [far.via], "breakpoints": ["count.c:5"], "timeout": 90}
    stop = dea.session_start(command="START=40 ./count 'two words'", **arguments)
    assert (stop["at"], stop["vars"]["total"]) == ("service/count.c:5 main", "42")
    end = dea.run_continue()
    assert (end["exit_code"], dea.output()) == (4, "two words 42\n")
    dea.session_start(command="START=1 ./count for ever", **arguments)
    dea.run_continue(wait_for="for 4")
    assert dea.run_pause()["at"] == "service/count.c:7 main"
    dea.run_continue(timeout=0)
    processes = running_there("count") + running_there("gdbserver")
    (link,) = (it for it in psutil.Process().children(recursive=True) if it.name() == "ssh")
    link.kill()
    assert_nothing_is_left(processes, far)
    assert "dropped" in dea.refuses("backend_crashed", "session_wait")["message"]
    assert (
        "Cannot start ./missing"
        in dea.refuses("launch_failed", "session_start", command="./missing", **arguments)["message"]
    )


@pytest.mark.parametrize(
    ("typed", "inner", "via"),
    [
        ("docker exec -it -u app web python -m shop 'a b'", "python -m shop 'a b'", "docker exec -i -u app web"),
        ("docker compose -f dev.yml exec web pytest -x", "pytest -x", "docker compose -f dev.yml exec -T web"),
        ("kubectl -n prod exec -ti api-0 -- python app.py", "python app.py", "kubectl -n prod exec -i api-0 --"),
        ("ssh -t -p 2222 box 'cd app && pytest'", "cd app && pytest", "ssh -p 2222 box"),
    ],
)
def test_a_command_that_needs_via_gets_the_call_as_its_hint(typed, inner, via):
    with pytest.raises(DeaError) as refusal:
        refuse_without_via(typed)
    assert refusal.value.hint == f'session_start(command="{inner}", options=["via={via}"])'
    refuse_without_via(f"{typed} && pytest")


def test_a_way_that_leads_nowhere_says_why(dea):
    failure = dea.refuses(
        "launch_failed", "session_start", command="python3 main.py", options=["via=sh -c 'echo locked out >&2'"]
    )
    assert "locked out" in failure["message"]
    dea.refuses("bad_argument", "session_start", program="service/main.py", options=["via=env"])
    dea.refuses("bad_argument", "session_start", command="python3 main.py", options=["via='"])
