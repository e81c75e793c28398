"""One server and one build of the programs in `programs/cases`, for all but the conformance suite.

With DEA_SOAK, the tests also run on each JDK in the folder DEA_TEST_JDKS, which has Gradle and Kotlin too.
"""

import contextlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from dea.testing import Dea, need, serve
from dea_java.jdk import find_jdk

PROGRAMS = Path(__file__).parent / "programs"
OTHERS = Path(os.environ["DEA_TEST_JDKS"]) if os.environ.get("DEA_SOAK") and "DEA_TEST_JDKS" in os.environ else None


@dataclass
class Project:
    dea: Dea
    java: str
    release: int

    def start(self, name, *breakpoints, args="", **arguments):
        command = f"{self.java} -cp classes {name.replace('/', '.')} {args}"
        return self.dea.whole(
            self.dea.session_start(command=command, breakpoints=breakpoints, timeout=100, **arguments)
        )

    def at(self, mark):
        """Gives FILE:LINE for the one line of the project that has the comment `@mark`."""
        files = (it for suffix in ("java", "kt") for it in self.dea.project.rglob(f"*.{suffix}"))
        (found,) = (
            f"{file.relative_to(self.dea.project)}:{number}"
            for file in files
            for number, line in enumerate(file.read_text().splitlines(), 1)
            if re.search(rf"//.* @{mark}\b", line)
        )
        return found

    def is_at(self, stop, mark):
        return stop.get("at", "").split()[:1] == [self.at(mark)]

    def jvms(self):
        """Lists those that the server has started, the helpers included."""
        program = psutil.Process(self.dea.session_list()["sessions"][-1]["pid"])
        server, found = next(it for it in program.parents() if "serve" in it.cmdline()), []
        for process in server.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [process] if process.name() == "java" and process.cmdline() else []
        return found

    def compile(self, *arguments):
        command = find_jdk().command("javac", ["-Xlint:-options", "-encoding", "UTF-8", *arguments])
        subprocess.run(command.argv, cwd=self.dea.project, check=True)

    def copy(self, folder):
        return shutil.copytree(PROGRAMS / folder, self.dea.project / folder, dirs_exist_ok=True)


@pytest.fixture(scope="package")
def java_server(tmp_path_factory):
    need(shutil.which("java") and shutil.which("javac"), "a JDK")
    with serve(tmp_path_factory.mktemp("java").resolve()) as dea:
        project = Project(dea, "java", 17)
        project.compile("-g", "--release", "8", "-d", "classes", *project.copy("cases").iterdir())
        yield dea


@pytest.fixture
def project(java_server):
    """It runs programs on the JDK that is on the PATH."""
    yield Project(java_server, "java", find_jdk().major)
    java_server.end_sessions()


@pytest.fixture(params=["default", *(("8", "25") if OTHERS else ())])
def on_each_jdk(project, request):
    if request.param != "default":
        project.java, project.release = str(OTHERS / request.param / "bin/java"), int(request.param)
    return project


@pytest.fixture
def other_tools():
    if not OTHERS:
        pytest.skip("the soak runs it")
    return OTHERS / "25"
