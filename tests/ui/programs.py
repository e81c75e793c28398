"""The GUI programs: GTK's under GDB, and Qt's under pdb."""

import ctypes.util
import importlib.util
import shutil
import subprocess
import sys

from harness.subject import TESTS, Program, need

SOURCES = TESTS / "programs" / "ui"
GTK = {
    3: ["-l:libgtk-3.so.0", "-l:libgdk-3.so.0", "-l:libgobject-2.0.so.0", "-l:libatk-1.0.so.0", "-l:libglib-2.0.so.0"],
    4: ["-l:libgtk-4.so.1", "-l:libglib-2.0.so.0"],
}
SLOW_START = 90


def gtk(project, name="form", version=3):
    need(ctypes.util.find_library(f"gtk-{version}"), f"GTK {version}")
    need(shutil.which("gdb"), "gdb")
    source = f"{name}.c"
    if not (project / name).exists():
        for file in SOURCES.glob(f"{name}.*"):
            shutil.copy(file, project)
        compiler = need(shutil.which("cc"), "a C compiler")
        subprocess.run([compiler, "-g", "-O0", "-o", name, source, *GTK[version]], cwd=project, check=True)
    return Program({"backend": "gdb", "program": name}, source, (project / source).read_text())


def qt(project, *args, source=SOURCES / "form.py", name="form.py"):
    need(importlib.util.find_spec("PySide6"), "PySide6")
    shutil.copy(source, project / name)
    start = {"backend": "pdb", "program": name, "runtime": sys.executable, "args": list(args)}
    return Program(start, name, source.read_text())


def show(dea, desktop, program, last="role=window nth=0"):
    """Starts it, and waits for the element that it shows last."""
    dea.session_start(**program.start, env=desktop | {"WAYLAND_DISPLAY": None, "AT_SPI_BUS_ADDRESS": None}, timeout=0)
    dea.ui_inspect(selector=last, wait="appears", depth=0, timeout=SLOW_START)
    return program


def lines(dea, **arguments):
    return dea.whole(dea.ui_inspect(**arguments))["elements"]


def printed(dea, reply, last, times=1):
    """The lines that an action made the program print, up to that many with `last`."""
    text = reply.get("out", "")
    while text.count(last) < times:
        more = dea.session_wait(wait_for=r"\n")
        text += more["out"]
    return text.splitlines()
