"""Programs and tests that Maven or Gradle starts."""

import os
import shutil
from pathlib import Path

import psutil
import pytest

from dea.testing import need

DEBIANS_MAVEN = Path("/usr/share/maven-repo")


def check_failing_tests(project, stop):
    dea, stops = project.dea, {}
    (jvm,) = (it for it in project.jvms() if any(word.startswith("-agentlib") for word in it.cmdline()))
    assert psutil.CONN_LISTEN not in [it.status for it in jvm.net_connections("tcp")]
    while "stop" in stop:
        assert stop["test"] not in stops
        stops[stop["test"]] = stop
        stop = dea.whole(dea.run_continue(timeout=300))
    marks = {"TillTest#rounds": "jupiter", "TillTest#nobodyPays": "share", "OldTillTest#prints": "vintage"}
    assert {test: it["at"].split()[0] for test, it in stops.items()} == {it: project.at(marks[it]) for it in marks}
    assert stops["TillTest#rounds"]["vars"]["each"] == "33"
    assert stops["OldTillTest#prints"]["exception"] == "ComparisonFailure: expected:<3[4]> but was:<3[3]>"
    assert stop["exit_code"] == 1


@pytest.mark.timeout(400)
def test_maven_stops_at_each_failing_test_and_at_no_expected_exception(project, tmp_path):
    need(shutil.which("mvn") and (DEBIANS_MAVEN / "org/junit").is_dir(), "Maven with Debian's JUnit")
    project.copy("shop")
    repository = shutil.copytree(
        DEBIANS_MAVEN, tmp_path / "repository", ignore_dangling_symlinks=False, copy_function=os.symlink
    )
    command = f"cd shop && mvn --offline --quiet -Dmaven.repo.local={repository} test"
    stop = project.dea.session_start(command=command, env=["MAVEN_OPTS=-XX:TieredStopAtLevel=1"], timeout=300)
    check_failing_tests(project, project.dea.whole(stop))


def test_gradle_debugs_its_tests_and_its_program_and_keeps_no_daemon(project, other_tools, tmp_path):
    dea = project.dea
    project.copy("shop")
    start = {
        "cwd": "shop",
        "env": [f"PATH={other_tools}/bin:/usr/bin:/bin", f"GRADLE_USER_HOME={tmp_path}"],
        "timeout": 300,
    }
    check_failing_tests(project, dea.whole(dea.session_start(command="gradle --offline -q test", **start)))
    stop = dea.session_start(command="gradle --offline -q run", breakpoints=["Till.share"], **start)
    started = project.jvms()
    assert stop["vars"] == {"cents": "100", "people": "3"}
    assert dea.run_continue(timeout=300)["out"] == "33\n"
    assert not psutil.wait_procs(started, timeout=30)[1]
