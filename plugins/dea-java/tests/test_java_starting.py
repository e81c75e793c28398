"""The ways to start or reach a JVM, the ports that they leave, and reloading."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from subprocess import PIPE

import pytest

from dea.testing import serve


def test_a_source_file_has_its_locals_and_leaves_no_port_open(project):
    dea = project.dea
    project.copy("modern")
    stop = dea.whole(dea.session_start(command="cd modern && java Recent.java", timeout=100))
    assert (stop["reason"], project.is_at(stop, "recent")) == ("exception", True)
    assert stop["vars"]["item"] == 'Item[name="tea", prices=[1, 2, 3]]'
    spelled = [dea.value(f"few[{index}]") for index in range(7)]
    assert spelled[:5] == ["[]", "[1]", "[1, 2]", "[1]", "{1=2}"]
    assert [sorted(re.findall(r"[\d=]+", it)) for it in spelled[5:]] == [["1", "2", "3"], ["1=2", "3=4"]]
    jvms = project.jvms()
    assert [[end.status for end in it.net_connections("tcp")] for it in jvms] == [["ESTABLISHED"]] * 2


def test_java_is_found_behind_a_script_by_its_home_and_gets_its_words_unchanged(project):
    dea, home = project.dea, Path(shutil.which("java")).resolve().parents[1]
    (dea.project / "start.sh").write_text(
        'java -version 2>/dev/null && "$JAVA_HOME/bin/java" -cp classes cases.Places "$@"'
    )
    start = {"breakpoints": [project.at("split")], "env": [f"JAVA_HOME={home}"], "timeout": 100}
    stop = dea.session_start(command="sh start.sh 'a b' '$x' ''", **start)
    assert (stop["vars"]["args"], dea.value('System.getenv("JAVA_HOME")')) == ('["a b", "$x", ""]', f'"{home}"')
    assert dea.run_continue().keys() == {"sid", "state", "exit_code", "out"}


def test_a_jvm_that_cannot_start_says_why(project):
    dea = project.dea
    end = dea.session_start(command="java --no-such-flag -cp classes cases.Echo")
    assert (end["exit_code"], "Unrecognized option" in end["err"]) == (1, True)
    (dea.project / "Broken.class").write_text("no class")
    dea.refuses("unsupported", "session_start", program="Broken.class")


@pytest.mark.parametrize("way", ["connect", "attach"])
def test_a_jvm_with_an_agent_is_reached_and_then_runs_on(project, way):
    dea = project.dea
    argv = [
        "java",
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0",
        "-cp",
        "classes",
        "cases.Echo",
    ]
    with subprocess.Popen(argv, cwd=dea.project, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        try:
            port = int(process.stdout.readline().split()[-1])
            assert process.stdout.readline() == b"ready\n"
            target = {"attach": process.pid} if way == "attach" else {"connect": f"127.0.0.1:{port}", "backend": "java"}
            dea.session_start(**target, timeout=60)
            dea.breakpoint_set(at=project.at("answer"))
            process.stdin.write(b"one\n")
            assert dea.session_wait(timeout=60)["vars"] == {"line": '"one"'}
            assert dea.session_terminate() == {"state": "detached"}
            assert b"heard two" in process.communicate(b"two\n", timeout=60)[0]
        finally:
            process.kill()


def test_a_reload_replaces_bodies_moves_breakpoints_and_refuses_the_rest(project):
    dea, file = project.dea, project.dea.project / "cases/Echo.java"
    text, times = file.read_text(), file.stat()
    project.start("cases.Echo", f'{project.at("answer")} if line == "stop"', wait_for="ready")
    try:
        file.write_text(text.replace('"heard "', "heard"))
        assert "cannot find symbol" in str(dea.refuses("build_failed", "session_reload"))
        file.write_text(text.replace("class Echo {", "class Echo { int added;"))
        dea.refuses("unsupported", "session_reload")
        file.write_text("\n" + text.replace('"heard "', '"got "').replace('"old"', '"new"'))
        assert dea.session_reload()["reloaded"] == [f"{project.at('answer')} answer"]
        stop = dea.run_continue(input="one\nlate\nstop\n")
        assert (stop["out"], project.is_at(stop, "answer"), "warn" in stop) == ("got one\nnew\n", True, False)
        file.write_text("\n" + text)
        assert f"old code: {project.at('answer')}" in dea.session_reload()["warn"][-1]
        assert dea.run_continue(input="two\n", eof=True)["out"] == "got stop\nheard two\n"
    finally:
        file.write_text(text)
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


def test_without_a_jdk_the_fix_is_named(tmp_path):
    (tmp_path / "Main.java").touch()
    with serve(tmp_path, env={"DEA_JDK": str(tmp_path)}) as dea:
        assert "Install a JDK 17" in dea.refuses("unavailable", "session_start", program="Main.java")["hint"]


def test_a_compilers_errors_are_a_failed_build(project):
    dea = project.dea
    (dea.project / "Broken.java").write_text("class Broken { int x = y; }")
    for said, expected in (
        ("javac -J-XX:TieredStopAtLevel=1 Broken.java", "Broken.java:1: cannot find symbol: variable y"),
        ('echo "[ERROR] $PWD/src/A.java:[7,12] missing return"; exit 1', "src/A.java:7: missing return"),
        ('echo "e: file://$PWD/a.kt:3:5 Unresolved reference"; exit 1', "a.kt:3: Unresolved reference"),
    ):
        refusal = dea.refuses("build_failed", "session_start", command=said, backend="java", timeout=100)
        assert refusal["errors"] == [expected]
