import json
import os
import subprocess
import sys

import pytest

from dea.testing import serve
from extending.sites import pretend_installed

BACKEND = """
from dea.api import Availability, Backend, hookimpl
class Sample(Backend):
    name = {name!r}
    async def check(self, launcher): return {check}
    def suits(self, target): return {suits}
    async def start(self, target, host): raise AssertionError
@hookimpl
def dea_backends(): return [Sample()]
"""


def backend(name, check="Availability(True)", suits="0"):
    return BACKEND.format(name=name, check=check, suits=suits)


PLUGINS = {
    "missing": ("import no_such_module", "No module named 'no_such_module'"),
    "quitter": ("raise SystemExit(3)", "SystemExit"),
    "chatty": ("print('hello')" + backend("chatty"), "printed to stdout as it loaded: 'hello'"),
    "noisy": ("import os; os.write(1, b'raw')" + backend("noisy"), "printed to stdout as it loaded: 'raw'"),
    "thief": (backend("pdb", suits="99"), "The name pdb belongs to another backend"),
    "future": ("DEA_API = 2" + backend("future"), "wants API version 2"),
    "empty": ("", "no dea_backends hook"),
    "clumsy": (backend("clumsy", check="1 / 0", suits="1 / 0"), "ZeroDivisionError"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for name, (source, _) in {**PLUGINS, "sound": (backend("sound"), "")}.items():
        pretend_installed(site, name, f"dea_{name}", source)
    return site


def test_doctor_says_why_each_is_disabled(site):
    command = [sys.executable, "-m", "dea", "doctor", "--json"]
    found = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(site)}))["backends"]
    for name, (_, cause) in PLUGINS.items():
        assert not found[name]["available"]
        assert cause in found[name]["cause"]
    assert found["sound"]["available"]
    assert found["pdb"]["version"].startswith("Python")


def test_the_server_and_the_other_backends_work_beside_them(site, tmp_path):
    (tmp_path / "app.py").write_text("print('fine')")
    with serve(tmp_path, env={"PYTHONPATH": str(site)}) as dea:
        assert dea.session_start(program="app.py")["out"] == "fine\n"
        assert (
            "API version 2"
            in dea.refuses("unavailable", "session_start", program="app.py", backend="future")["message"]
        )
