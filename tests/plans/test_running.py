import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import psutil

from dea.cli.main import main
from harness.subject import TESTS

DEMO = TESTS.parent / "demos/python_offbyone"
ECHO = "print('ready')\nwhile line := input():\n    print('got', line)\n"
START = ("session_start", {"program": "echo.py", "wait_for": r"ready\n"}, {"state": "running"})
FOREVER = ("session_wait", {"timeout": 600})


def test_a_plan_fails_on_the_fault_and_passes_on_the_fix(dea, folder, record):
    shutil.copytree(DEMO, folder, dirs_exist_ok=True)
    failed = dea.plan_run(plan=f"{folder.name}/buggy.plan.yaml")
    said = {"verdict": "failed", "step": 1, "path": "vars.item", "expected": "4096", "actual": "4095"}
    assert said.items() <= failed.items()
    assert [step["result"] for step in record(failed)["steps"]] == ["failed", "skipped"]
    assert record(failed)["version"] == 1
    shutil.copy(folder / "fixed.py", folder / "buggy.py")
    assert dea.plan_run(plan=f"{folder.name}/buggy.plan.yaml")["verdict"] == "passed"


def test_dea_check_exits_with_the_verdict_and_writes_junit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    buggy, fixed = (str(DEMO / f"{name}.plan.yaml") for name in ("buggy", "fixed"))
    assert main(["check", buggy, fixed, "--junit", "out/junit.xml", "--evidence", "runs"]) == 1
    assert 'vars.item: expected 4096, got "4095"' in capsys.readouterr().out
    suites = ElementTree.parse("out/junit.xml").getroot()
    counts = [(it.get("name"), it.get("tests"), it.get("failures")) for it in suites]
    assert counts == [("buggy", "2", "1"), ("fixed", "2", "0")]
    assert "4095" in suites.find(".//failure").get("message")
    assert main(["check", fixed, "--evidence", "runs"]) == 0
    (tmp_path / "bad.json").write_text('{"steps": [{"call": "run_step\\u0001"}]}')
    assert main(["check", fixed, "bad.json", "--junit", "junit.xml", "--evidence", "runs"]) == 2
    assert "bad.json: step 1, call: " in capsys.readouterr().err
    assert ElementTree.parse("junit.xml").getroot().get("errors") == "1"
    assert len(list((tmp_path / "runs").iterdir())) == 3


def test_nothing_runs_of_a_plan_that_is_invalid(dea, folder):
    (folder / "touch.py").write_text("open(__file__ + '.ran', 'w')")
    steps = [{"call": "session_start", "with": {"program": f"{folder.name}/touch.py"}}]
    assert dea.plan_run(plan={"steps": steps}, action="validate") == {"verdict": "valid", "steps": 1}
    assert "step 2" in dea.refuses("bad_argument", "plan_run", plan={"steps": [*steps, {"call": "x"}]})["message"]
    assert not (folder / "touch.py.ran").exists()
    assert dea.plan_run(plan={"steps": steps})["verdict"] == "passed"
    assert (folder / "touch.py.ran").exists()


def test_output_since_a_mark_is_required_and_forbidden(run, folder):
    (folder / "echo.py").write_text(ECHO)
    reply = run(
        START,
        ("state_output", {}, {}, "before"),
        ("run_continue", {"input": "error\n\n"}, {"exit_code": "0"}),
        ("state_output", {"since": "${before.mark}"}, {"text": {"contains": "got", "lacks": "ready"}}),
        ("state_output", {"since": "${before.mark}"}, {"text": {"lacks": ["warning", "error"]}}),
    )
    assert (reply["verdict"], reply["step"], reply["actual"]) == ("failed", 5, "got error\n")


def test_expectations_see_every_page_and_a_failure_keeps_both_values(run, folder):
    (folder / "big.py").write_text("rows = list(range(3000))\ntext = 'word ' * 2000 + 'end'\npass")
    reply = run(
        ("session_start", {"program": "big.py", "breakpoints": ["big.py:3"]}),
        ("state_inspect", {"path": "rows"}, {"vars": {"length": 3000}, "vars.rows[2999]": 2999}),
        ("state_eval", {"expr": "ghost"}, {"error": "eval_failed"}),
        ("state_eval", {"expr": "text"}, {"value": {"pattern": "end'$"}}),
        ("state_eval", {"expr": "text"}, {"value": "other " * 2000, "type": "int"}),
    )
    assert (reply["step"], reply["expected"][:12], reply["actual"][:11]) == (5, "other other ", "'word word ")
    assert reply["warn"] == ['step 5 state_eval: type: expected "int", got "str"']


def test_a_plan_has_sessions_of_its_own_and_ends_them(dea, run, folder, record):
    (folder / "echo.py").write_text(ECHO)
    own = dea.session_start(program=f"{folder.name}/echo.py", wait_for="ready")["sid"]
    reply = run(("session_list", {}, {"sessions": []}), START, ("run_step",))
    assert (reply["step"], reply["message"][:11]) == (3, "wrong_state")
    assert not psutil.pid_exists(record(reply)["steps"][1]["reply"]["pid"])
    assert [(it["sid"], it["state"]) for it in dea.session_list()["sessions"]] == [(own, "running")]


def test_the_cleanup_runs_after_a_timeout_and_can_fail_a_run(run, folder, record):
    (folder / "echo.py").write_text(ECHO)
    cleanup = [("state_eval", {"expr": "1", "sid": "gone"}), ("session_list",)]
    reply = run(("session_list",), cleanup=cleanup)
    assert (reply["verdict"], reply["cleanup"]) == ("failed", 1)
    assert [step["result"] for step in record(reply)["steps"]] == ["passed", "failed", "passed"]
    reply = run(START, FOREVER, cleanup=cleanup[1:], timeout=0.5)
    assert "timeout of 0.5 s" in reply["message"]
    assert record(reply)["steps"][-1]["result"] == "passed"


def test_a_long_run_gives_each_event_once_and_can_be_stopped(dea, run, folder, record):
    (folder / "echo.py").write_text(ECHO)
    reply = run(START, FOREVER, cleanup=[("run_continue", {"input": "\n"}, {"exit_code": 0})], wait=0)
    while "events" not in reply:
        assert reply["verdict"] == "running"
        reply = dea.plan_run(action="status", run=reply["run"], timeout=0.1)
    assert reply["events"] == ["step 1 session_start passed: running"]
    assert "events" not in dea.plan_run(action="status")
    stopped = dea.plan_run(action="stop")
    assert stopped["verdict"] == "stopped"
    assert stopped["events"] == ["step 2 session_wait stopped", "cleanup 1 run_continue passed: exited 0"]
    assert record(stopped)["verdict"] == "stopped"
    dea.refuses("not_found", "plan_run", action="status", run="zz999")


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


def test_the_page_shows_the_run_and_program_text_stays_text(dea, run, folder):
    markup = "</pre><script>alert(1)</script><a href=x onclick=y>"
    (folder / "a.py").write_text(f"text = 'plain'\ntext = {markup!r}\nprint(text, '\\x01[31m')\n")
    reply = run(
        ("session_start", {"program": "a.py", "breakpoints": ["a.py:2"]}, {}, markup),
        ("run_step",),
        ("run_continue", {}, {f"vars.{markup}": markup}),
        name=markup,
        description=markup,
    )
    page = Page(dea.project / reply["evidence"])
    assert page.tags.isdisjoint({"script", "a", "href", "src", "onclick"})
    for shown in (
        "Stop 2: step a.py:3",
        f"text = {markup!r}",
        f"'plain' → {markup!r}",
        f"{markup} \\x01[31m",
        "tokens",
    ):
        assert shown in page.text


def test_the_manuals_example_of_output_and_trace_rows(dea, folder):
    shutil.copytree(DEMO, folder, dirs_exist_ok=True)
    text = re.findall(r"```yaml\n(.*?)```", (TESTS.parent / "docs/plans.md").read_text("utf-8"), re.DOTALL)[0]
    assert dea.plan_run(plan=f"root: {folder.name}\n{text}", timeout=60)["verdict"] == "passed"
    (folder / "fixed.py").write_text((folder / "fixed.py").read_text().replace("item = index", "item = index ^ 1"))
    failed = dea.plan_run(plan=f"root: {folder.name}\n{text}", timeout=60)
    assert (failed["call"], failed["path"], failed["actual"]) == ("trace_query", "total", "100")
