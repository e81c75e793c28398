"""A crash below Python: from the line that `pdb` names to the stack of both languages."""

import ast
import re
import subprocess
import sysconfig

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import FULL
from harness.subject import need

PARCEL = "{'to': 'Zoë →', 'size': (1.5, -2**70), 'tags': [b'x', None, {7}, frozenset()], 3: int, 'one': (0,)}"
SHIP = f"""import scale, threading
def ship(parcel):
    count = len(parcel)
    return scale.weigh(parcel)
def ship_all(parcels):
    return list(map(lambda it: ship(it), parcels))
worker = threading.Thread(target=ship_all, args=[[{PARCEL}]])
worker.start()
worker.join()
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_the_hint_of_a_crash_leads_to_both_languages_frames_and_values(dea, backend, build, version):
    if not FULL and version not in {"gdb": ("3.9", "3.14"), "lldb": ("3.11",)}[backend]:
        pytest.skip("The other versions are part of the soak")
    python = need(find_python(version), f"Python {version}")
    headers = subprocess.check_output(
        [python, "-c", "import sysconfig; print(sysconfig.get_path('include'))"], text=True
    )
    output = f"scale.cpython-{version.replace('.', '')}-{sysconfig.get_config_var('MULTIARCH')}.so"
    scale = build("extension.c", "-shared", "-fPIC", f"-I{headers.strip()}", output=output)
    (dea.project / "ship.py").write_text(SHIP)

    crash = dea.session_start(command=f"{python} ship.py", timeout=60)
    assert (crash["signal"], crash["at"], crash["callers"][0]) == ("SIGSEGV", "ship.py:4 ship", "ship.py:6 <lambda>")
    assert "err" not in crash
    command = ast.literal_eval(re.fullmatch(r'session_start\(command=(".*"), backend="gdb"\) .*', crash["hint"])[1])

    stop = dea.session_start(command=command, backend=backend, breakpoints=[scale.at("mark")], timeout=90)
    assert (scale.is_at(stop, "mark"), stop["vars"]["grams"], "warn" in stop) == (True, "0x0", False)
    assert dea.value("parcel").partition(" → ")[2] == repr(eval(PARCEL))
    assert dea.value("parcel->ob_type->tp_name").endswith('"dict"')
    assert list(dea.run_step()["changed"]) == ["parcel"]
    stop = dea.run_continue()
    assert (stop["signal"], scale.is_at(stop, "crash")) == ("SIGSEGV", True)
    frames = {at: index for index, at in dea.whole(dea.state_stack())["frames"].items() if at.startswith("ship.py")}
    assert list(frames) == ["ship.py:4 ship", "ship.py:6 <lambda>", "ship.py:6 ship_all"]
    assert dea.value("count", frame=int(frames["ship.py:4 ship"])) == "5"
    if backend == "gdb":  # LLDB may not unwind as far as the interpreter
        assert dea.value("worker", thread=1) == "<Thread object>"
